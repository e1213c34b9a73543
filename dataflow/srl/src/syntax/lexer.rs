//! The tokens of the text form and of MLIR's generic form, and a cursor over them.

use raise_scop::Span;

use super::MOST_DEPTH;
use crate::{Error, Result};

const LONG_SIGNS: [&str; 12] = ["<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=", "->"];

pub fn is_letter(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

pub struct Tokens<'a> {
    text: &'a str,
    /// The next token, which is empty at the end, and where the one before it ended.
    pub span: Span,
    pub end: usize,
    depth: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut tokens = Self { text, span: Span::default(), end: 0, depth: 0 };
        tokens.next();
        tokens
    }

    pub fn peek(&self) -> &'a str {
        &self.text[self.span.start..self.span.end]
    }

    pub fn second(&self) -> &'a str {
        let mut ahead = Self { ..*self };
        ahead.next();
        ahead.peek()
    }

    pub fn next(&mut self) -> &'a str {
        let (token, mut rest) = (self.peek(), &self.text[self.span.end..]);
        loop {
            rest = rest.trim_start_matches(|it: char| it.is_whitespace() || it == '\u{feff}');
            rest = match (rest.strip_prefix("//"), rest.strip_prefix("/*").and_then(|it| it.split_once("*/"))) {
                (Some(comment), _) => comment.trim_start_matches(|it| it != '\n' && it != '\r'),
                (_, Some((_, after))) => after,
                _ => break,
            };
        }
        let start = self.text.len() - rest.len();
        (self.end, self.span) = (self.span.end, Span { start, end: start + token_length(rest) });
        token
    }

    pub fn take(&mut self, token: &str) -> bool {
        self.peek() == token && !self.next().is_empty()
    }

    pub fn unexpected(&self, expected: &str) -> Error {
        let found = if self.peek().is_empty() { "the end of the file".into() } else { format!("`{}`", self.peek()) };
        Error::at(self.span, format!("expected {expected}, but found {found}"))
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.take(token) { Ok(()) } else { Err(self.unexpected(&format!("`{token}`"))) }
    }

    /// Takes a token of which `read` can make something.
    pub fn read<T>(&mut self, what: &str, read: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        read(self.peek()).inspect(|_| _ = self.next()).ok_or_else(|| self.unexpected(what))
    }

    /// Items with commas between them, up to a closing token.
    pub fn list<T>(&mut self, closing: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.take(closing) {
            items.push(item(self)?);
            if !self.take(",") && self.peek() != closing {
                return Err(self.unexpected(&format!("`,` or `{closing}`")));
            }
        }
        Ok(items)
    }

    /// Runs `parse`, within which each call of [`Self::deepen`] counts towards the limit on nesting.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.depth;
        let parsed = self.deepen().and_then(|()| parse(self));
        self.depth = depth;
        parsed
    }

    pub fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MOST_DEPTH { Err(too_deep(self.span)) } else { Ok(()) }
    }

    pub fn since(&self, start: Span) -> Span {
        Span { start: start.start, end: self.end.max(start.start) }
    }
}

pub fn too_deep(span: Span) -> Error {
    Error::at(span, format!("loops and expressions nest more than {MOST_DEPTH} deep"))
}

fn token_length(text: &str) -> usize {
    let (mut previous, first) = (' ', text.chars().next().unwrap_or(' '));
    let mut run = |goes_on: &dyn Fn(char, char) -> bool| {
        text.find(|it| !goes_on(std::mem::replace(&mut previous, it), it)).unwrap_or(text.len())
    };
    if first.is_ascii_digit() {
        run(&|previous, it| is_letter(it) || it == '.' || matches!((previous, it), ('e' | 'E', '+' | '-')))
    } else if is_letter(first) {
        run(&|_, it| is_letter(it))
    } else if first == '"' {
        let mut is_escaped = true;
        let closes = |it| {
            !std::mem::replace(&mut is_escaped, false)
                && (it == '"' || it == '\n' || it == '\\' && std::mem::replace(&mut is_escaped, true))
        };
        text.find(closes).map_or(text.len(), |last| last + 1)
    } else {
        LONG_SIGNS
            .iter()
            .find(|sign| text.starts_with(*sign))
            .map_or(first.len_utf8().min(text.len()), |sign| sign.len())
    }
}
