//! The tokens of a translation unit, which tell what libclang's tree does not.

use raise_scop::Span;

use super::lexer::{Lexer, Token, TokenKind};
use super::lines::{Lines, Marker};
use super::pragma::Pragma;

pub struct Source {
    pub text: Vec<u8>,
    pub lines: Lines,
    /// Without directives.
    pub tokens: Vec<Token>,
    pub pragmas: Vec<Pragma>,
    /// The directives that libclang is not shown.
    pub hidden_directives: Vec<Span>,
}

impl Source {
    pub fn new(text: Vec<u8>) -> Self {
        let (mut tokens, mut markers, mut pragmas, mut hidden) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for token in Lexer::new(&text) {
            if token.kind != TokenKind::Directive {
                tokens.push(token);
            } else if let Some(marker) = Marker::parse(&text, token.span) {
                markers.push(marker);
            } else {
                let pragma = Pragma::parse(&text, token.span);
                if !pragma.as_ref().is_some_and(Pragma::shapes_declarations) {
                    hidden.push(token.span);
                }
                pragmas.extend(pragma);
            }
        }
        Self { lines: Lines::new(&text, markers), text, tokens, pragmas, hidden_directives: hidden }
    }

    pub fn spelling(&self, token: &Token) -> &[u8] {
        &self.text[token.span.start..token.span.end]
    }

    /// The position of the first token that starts at or after an offset.
    pub fn position(&self, offset: usize) -> usize {
        self.tokens.partition_point(|token| token.span.start < offset)
    }

    /// The first token that starts at or after an offset, or nothing at the end of the text.
    pub fn spelling_at(&self, offset: usize) -> &[u8] {
        self.tokens.get(self.position(offset)).map_or(&[], |token| self.spelling(token))
    }

    pub fn tokens_in(&self, span: Span) -> &[Token] {
        &self.tokens[self.position(span.start)..self.position(span.end.max(span.start))]
    }

    pub fn words_in(&self, span: Span) -> impl Iterator<Item = &[u8]> {
        self.tokens_in(span).iter().filter(|token| token.kind == TokenKind::Word).map(|token| self.spelling(token))
    }

    /// The position after a token or, if it opens a bracket, after the one that closes it.
    pub fn group_end(&self, start: usize) -> usize {
        let mut depth = 0;
        for (position, token) in self.tokens.iter().enumerate().skip(start) {
            match token.kind {
                TokenKind::Mark(b'(' | b'{') => depth += 1,
                TokenKind::Mark(b')' | b'}') => depth -= 1,
                _ => {}
            }
            if depth <= 0 {
                return position + 1;
            }
        }
        self.tokens.len()
    }

    /// The positions of the tokens from `start` on that are not inside brackets opened since.
    pub fn outer_positions(&self, start: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(start), |&position| Some(self.group_end(position)))
            .take_while(|&position| position < self.tokens.len())
    }

    pub fn asks_for_strict_floats(&self) -> bool {
        self.pragmas.iter().any(Pragma::asks_for_strict_floats)
    }

    /// The pragmas between the token at an offset and the one before it.
    pub fn pragmas_before(&self, offset: usize) -> &[Pragma] {
        let previous = self.tokens[..self.position(offset)].last().map_or(0, |token| token.span.end);
        self.pragmas_in(Span { start: previous.min(offset), end: offset })
    }

    pub fn pragmas_in(&self, span: Span) -> &[Pragma] {
        let position = |offset| self.pragmas.partition_point(|pragma| pragma.span.start < offset);
        &self.pragmas[position(span.start)..position(span.end)]
    }
}

/// Whether a word heads a loop, or ends a `do` loop other than a macro's `do ... while (0)`.
pub fn starts_loop(word: &[u8], rest: &[u8]) -> bool {
    let next = || rest.iter().filter(|byte| !byte.is_ascii_whitespace()).take(3);
    word == b"for" || word == b"while" && !next().eq(b"(0)")
}
