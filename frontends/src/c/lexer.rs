//! Splits preprocessed C into tokens. It accepts any bytes.

use raise_scop::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// An identifier or a keyword.
    Word,
    /// A number, a character or a string.
    Literal,
    /// One character of an operator or a bracket.
    Mark(u8),
    /// A whole line that starts with `#`.
    Directive,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

pub struct Lexer<'a> {
    text: &'a [u8],
    position: usize,
    starts_line: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, position: if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 }, starts_line: true }
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        loop {
            let (start, rest) = (self.position, &self.text[self.position..]);
            let (kind, length) = match rest {
                [] => return None,
                [b'\n', ..] => {
                    self.starts_line = true;
                    (None, 1)
                }
                [b' ' | b'\t'..=b'\r' | 0, ..] => (None, 1),
                [b'/', b'/', ..] => (None, line(rest)),
                [b'/', b'*', comment @ ..] => (None, 2 + through(comment, b"*/")),
                [b'#', ..] if self.starts_line => (Some(TokenKind::Directive), line(rest)),
                [b'"' | b'\'', ..] => (Some(TokenKind::Literal), quoted(rest)),
                [b'0'..=b'9', ..] => (Some(TokenKind::Literal), number(rest)),
                [b'<', b'%', ..] => (Some(TokenKind::Mark(b'{')), 2),
                [b'%', b'>', ..] => (Some(TokenKind::Mark(b'}')), 2),
                [first, ..] if is_word(*first) => match rest.split_at(rest.iter().take_while(|b| is_word(**b)).count())
                {
                    (prefix @ (b"R" | b"LR" | b"uR" | b"UR" | b"u8R"), [b'"', raw @ ..]) => {
                        (Some(TokenKind::Literal), prefix.len() + 1 + raw_string(raw))
                    }
                    (word, _) => (Some(TokenKind::Word), word.len()),
                },
                [mark, ..] => (Some(TokenKind::Mark(*mark)), 1),
            };
            self.position += length;
            if let Some(kind) = kind {
                self.starts_line = false;
                return Some(Token { kind, span: Span { start, end: self.position } });
            }
        }
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'\\' | 0x80..)
}

fn line(text: &[u8]) -> usize {
    text.iter().position(|&byte| byte == b'\n').unwrap_or(text.len())
}

fn through(text: &[u8], end: &[u8]) -> usize {
    text.windows(end.len()).position(|window| window == end).map_or(text.len(), |start| start + end.len())
}

fn quoted(text: &[u8]) -> usize {
    let mut length = 1;
    while let Some(&byte) = text.get(length).filter(|&&byte| byte != b'\n') {
        length += if byte == b'\\' { 2 } else { 1 };
        if byte == text[0] {
            break;
        }
    }
    length.min(text.len())
}

fn raw_string(text: &[u8]) -> usize {
    const LONGEST_DELIMITER: usize = 16;
    let delimiter = text.iter().take(LONGEST_DELIMITER).take_while(|&&byte| byte != b'(').count();
    through(text, &[b")", &text[..delimiter], b"\""].concat())
}

fn number(text: &[u8]) -> usize {
    let mut length = 0;
    loop {
        match text[length..] {
            [byte, ..] if byte == b'.' || is_word(byte) => length += 1,
            [b'\'', digit, ..] if digit.is_ascii_hexdigit() => length += 2,
            _ => return length,
        }
    }
}
