//! Maps offsets in preprocessed text to the user's files, through line markers.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use raise_scop::Span;

use super::Location;
use super::lexer::{Lexer, Token, TokenKind};

/// A line such as `# 12 "file.c" 1 3`, which describes the lines after it.
#[derive(Clone, Debug)]
pub struct Marker {
    end: usize,
    line: usize,
    /// With its quotes and escapes.
    file: Option<Span>,
    pub is_system: bool,
}

impl Marker {
    pub fn parse(text: &[u8], directive: Span) -> Option<Self> {
        let start = directive.start + 1;
        let body = &text[start..directive.end];
        let spelling = |token: &Token| &body[token.span.start..token.span.end];
        let mut tokens = Lexer::new(body).peekable();
        tokens.next_if(|token| spelling(token) == b"line");
        let line: u32 = str::from_utf8(spelling(&tokens.next()?)).ok()?.parse().ok()?;
        let file = tokens.next_if(|token| token.kind == TokenKind::Literal && spelling(token).starts_with(b"\""));
        Some(Self {
            end: directive.end,
            line: line as usize,
            file: file.map(|token| Span { start: start + token.span.start, end: start + token.span.end }),
            is_system: tokens.any(|flag| spelling(&flag) == b"3"),
        })
    }
}

pub struct Lines {
    starts: Vec<usize>,
    markers: Vec<Marker>,
}

impl Lines {
    pub fn new(text: &[u8], mut markers: Vec<Marker>) -> Self {
        for next in 1..markers.len() {
            if markers[next].file.is_none() {
                markers[next].file = markers[next - 1].file;
                markers[next].is_system = markers[next - 1].is_system;
            }
        }
        let breaks = text.iter().enumerate().filter(|(_, byte)| **byte == b'\n').map(|(offset, _)| offset + 1);
        Self { starts: std::iter::once(0).chain(breaks).collect(), markers }
    }

    fn marker(&self, offset: usize) -> Option<&Marker> {
        self.markers[..self.markers.partition_point(|marker| marker.end < offset)].last()
    }

    fn row(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset) - 1
    }

    pub fn is_system(&self, offset: usize) -> bool {
        self.marker(offset).is_some_and(|marker| marker.is_system)
    }

    pub fn line(&self, offset: usize) -> usize {
        let row = self.row(offset);
        self.marker(offset).map_or(row + 1, |marker| (marker.line + row).saturating_sub(self.row(marker.end) + 1))
    }

    pub fn locate(&self, text: &[u8], span: Span) -> Location {
        let file = |offset| self.marker(offset)?.file.map(|name| &text[name.start..name.end]);
        let position = |offset| (self.line(offset).max(1), offset - self.starts[self.row(offset)] + 1);
        let (line, column) = position(span.start);
        // What ends in an included file, or earlier because of a `#line`, is cut to its start.
        let end = Some(position(span.end)).filter(|&end| file(span.start) == file(span.end) && end >= (line, column));
        let (end_line, end_column) = end.unwrap_or((line, column));
        Location { file: file(span.start).map(unquote).unwrap_or_default(), line, column, end_line, end_column }
    }
}

fn unquote(quoted: &[u8]) -> PathBuf {
    let mut rest = &quoted[1..];
    let mut name = Vec::new();
    loop {
        let (byte, length) = match *rest {
            [] | [b'"'] => return OsString::from_vec(name).into(),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        name.push(byte);
        rest = &rest[length..];
    }
}
