//! The tokens of both dialects. Which words are keywords is the parser's business.

use raise_scop::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Int,
    Float,
    /// In either kind of quotes, which its text includes.
    Quoted,
    Symbol,
    /// With what is wrong.
    Invalid(&'static str),
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub span: Span,
}

/// Each comes before those that it starts with.
const LONG_SYMBOLS: [&str; 15] =
    ["==>", "-->", "<--", ":=", "->", "..", "**", "<<", ">>", "<=", ">=", "!=", "==", "&&", "||"];
const SHORT_SYMBOLS: &str = "()[]{},;:.=<>+-*/%&|^~!#?@`";

pub struct Lexer<'a> {
    rest: &'a str,
    offset: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, offset: usize) -> Self {
        Self { rest: text, offset }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.offset += length;
        taken
    }

    fn skip_blanks_and_comments(&mut self) {
        loop {
            // Editors for DOS end a file in a substitute character.
            let blanks = span_of(self.rest, |c| c.is_whitespace() || c == '\u{1a}');
            self.take(blanks);
            if self.rest.starts_with("//") {
                self.take(span_of(self.rest, |c| c != '\n'));
            } else if let Some(length) = self.rest.strip_prefix("/*").and_then(|comment| comment.find("*/")) {
                self.take(length + 4);
            } else {
                return;
            }
        }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.skip_blanks_and_comments();
        let (rest, start) = (self.rest, self.offset);
        let first = rest.chars().next()?;
        let (kind, length) = if rest.starts_with("/*") {
            (TokenKind::Invalid("this comment is never closed"), rest.len())
        } else if rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit()) {
            number(rest)
        } else if is_in_word(first) {
            (TokenKind::Word, span_of(rest, is_in_word))
        } else if matches!(first, '"' | '\'') {
            quoted(rest, first)
        } else if let Some(symbol) = LONG_SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
            (TokenKind::Symbol, symbol.len())
        } else if SHORT_SYMBOLS.contains(first) {
            (TokenKind::Symbol, 1)
        } else {
            (TokenKind::Invalid("this character belongs only in a comment or a string"), first.len_utf8())
        };
        Some(Token { kind, text: self.take(length), span: Span { start, end: start + length } })
    }
}

fn span_of(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$'
}

fn number(text: &str) -> (TokenKind, usize) {
    let digits = |from: usize| from + span_of(&text[from..], |c| c.is_ascii_digit());
    let whole = digits(0);
    let has_point = text[whole..].starts_with('.') && !text[whole..].starts_with("..");
    let mut end = if has_point { digits(whole + 1) } else { whole };
    if let Some(exponent) = text[end..].strip_prefix(['e', 'E']) {
        let start = end + 1 + usize::from(exponent.starts_with(['+', '-']));
        if digits(start) > start {
            end = digits(start);
        }
    }
    let word = span_of(text, is_in_word);
    if end > whole && end >= word {
        return (TokenKind::Float, end);
    }
    let (radix, digits) = radix(&text[..word]);
    // In Tycho a name may start with a digit.
    let is_number = word == whole || (radix != 8 && !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix)));
    (if is_number { TokenKind::Int } else { TokenKind::Word }, word)
}

/// The base of an integer, and its digits.
pub fn radix(text: &str) -> (u32, &str) {
    match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', _, ..] => (8, &text[1..]),
        _ => (10, text),
    }
}

fn quoted(text: &str, quote: char) -> (TokenKind, usize) {
    let mut is_escaped = false;
    for (at, c) in text.char_indices().skip(1) {
        match c {
            '\n' => break,
            _ if c == quote && !is_escaped => return (TokenKind::Quoted, at + 1),
            _ => is_escaped = c == '\\' && !is_escaped,
        }
    }
    (TokenKind::Invalid("this string is not closed on its line"), span_of(text, |c| c != '\n'))
}

/// What stands between the quotes, with Java's escapes replaced. Any other backslash stays.
pub fn unquote(token: &str) -> String {
    let mut text = String::new();
    let mut rest = &token[1..token.len() - 1];
    while let Some((before, escape)) = rest.split_once('\\') {
        text.push_str(before);
        let code = |digits: &str, radix| u32::from_str_radix(digits, radix).ok().and_then(char::from_u32);
        let (c, length) = match escape.chars().next() {
            Some('n') => Some(('\n', 1)),
            Some('t') => Some(('\t', 1)),
            Some('r') => Some(('\r', 1)),
            Some('b') => Some(('\u{8}', 1)),
            Some('f') => Some(('\u{c}', 1)),
            Some(c @ ('\\' | '"' | '\'')) => Some((c, 1)),
            Some('u') => escape.get(1..5).and_then(|digits| code(digits, 16)).map(|c| (c, 5)),
            Some(first @ '0'..='7') => {
                let length = span_of(escape, |c| c.is_digit(8)).min(if first < '4' { 3 } else { 2 });
                code(&escape[..length], 8).map(|c| (c, length))
            }
            _ => None,
        }
        .unwrap_or(('\\', 0));
        text.push(c);
        rest = &escape[length..];
    }
    text + rest
}
