//! From a span of preprocessed text back to what the user wrote.

use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use raise_scop::Span;
use serde::{Deserialize, Serialize};

use crate::analysis::Analysis;

/// A range in a user's file. Lines and columns count from 1, columns count characters, and the end is exclusive.
#[derive(Clone, Deserialize, Serialize)]
pub struct Place {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
    /// Absent if the file cannot be read, as `#line` may arrange.
    #[serde(skip)]
    pub excerpt: Option<Excerpt>,
}

#[derive(Clone)]
pub struct Excerpt {
    pub file: Arc<Text>,
    /// The bytes to underline: the part of the range that is on its first line.
    pub range: Range<usize>,
}

/// A file in UTF-8, without a byte-order mark or carriage returns.
pub struct Text {
    pub contents: String,
    lines: Vec<Range<usize>>,
}

impl Text {
    pub fn decode(bytes: &[u8]) -> Self {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let mut contents = String::new();
        for chunk in bytes.utf8_chunks() {
            contents.push_str(chunk.valid());
            // What is not UTF-8 is most likely Latin-1.
            contents.extend(chunk.invalid().iter().copied().map(char::from));
        }
        let contents = contents.replace("\r\n", "\n").replace('\r', "\n");
        let lines = contents.split('\n').scan(0, |start, line| {
            let range = *start..*start + line.len();
            *start = range.end + 1;
            Some(range)
        });
        Self { lines: lines.collect(), contents }
    }

    /// The line with this number, and the offset at which it starts.
    fn line(&self, number: usize) -> Option<(&str, usize)> {
        let range = self.lines.get(number.checked_sub(1)?)?;
        Some((&self.contents[range.clone()], range.start))
    }
}

/// Finds the spans of a front end in the user's files.
pub trait Places {
    fn place(&mut self, span: Span) -> Place;
}

pub struct Sources<'a> {
    analysis: &'a Analysis,
    files: HashMap<PathBuf, Option<Arc<Text>>>,
}

impl<'a> Sources<'a> {
    pub fn new(analysis: &'a Analysis) -> Self {
        let stdin = (PathBuf::from("<stdin>"), Some(Arc::new(Text::decode(&analysis.stdin))));
        Self { analysis, files: HashMap::from([stdin]) }
    }
}

impl Places for Sources<'_> {
    fn place(&mut self, span: Span) -> Place {
        let found = self.analysis.unit.locate(span);
        let mut place = Place {
            file: found.file.display().to_string(),
            line: found.line,
            column: found.column,
            end_line: found.end_line,
            end_column: found.end_column,
            excerpt: None,
        };
        let read = |path: &Path| path.is_file().then(|| fs::read(path).ok()).flatten();
        let file = self.files.entry(found.file).or_insert_with_key(|path| Some(Arc::new(Text::decode(&read(path)?))));
        if let Some(file) = file
            && let (Some((first, offset)), Some((last, _))) = (file.line(place.line), file.line(place.end_line))
        {
            let start = align(&self.analysis.preprocessed, span.start, first).start;
            let end = align(&self.analysis.preprocessed, span.end, last).end;
            let first_end = if place.line == place.end_line && start < end { end } else { code_end(first).max(start) };
            place.column = first[..start].chars().count() + 1;
            place.end_column = last[..if place.line == place.end_line { first_end } else { end }].chars().count() + 1;
            place.excerpt = Some(Excerpt { file: file.clone(), range: offset + start..offset + first_end });
        }
        place
    }
}

/// Where in the original `line` a range starts if it starts at `offset` in `preprocessed`, and ends if it ends there.
///
/// Spaces and comments differ between the two, and macros are expanded. So this matches the other characters from both
/// ends of the line, and takes an offset between the two matches to be anywhere in what differs.
fn align(preprocessed: &[u8], offset: usize, line: &str) -> Range<usize> {
    let (before, after) = preprocessed.split_at(offset.min(preprocessed.len()));
    let visible = |text: Option<&[u8]>| -> Vec<char> {
        String::from_utf8_lossy(text.unwrap_or_default()).chars().filter(|c| !c.is_whitespace()).collect()
    };
    let before = visible(before.rsplit(|&byte| byte == b'\n').next());
    let after = visible(after.split(|&byte| byte == b'\n').next());
    let code = code(line);
    let from_left = code.iter().zip(&before).take_while(|((_, written), seen)| written == *seen).count();
    let from_right =
        code.iter().rev().zip(after.iter().rev()).take_while(|((_, written), seen)| written == *seen).count();
    let (first, past) = match code.len() - from_right {
        _ if from_left == before.len() => (from_left, from_left),
        exact if from_right == after.len() => (exact, exact),
        past => (from_left, past),
    };
    let start = code.get(first).map_or(line.len(), |(at, _)| *at);
    let end = past.checked_sub(1).map_or(0, |last| code[last].0 + code[last].1.len_utf8());
    start..end
}

/// The characters of a line that are neither spaces nor in a comment, with their offsets.
fn code(line: &str) -> Vec<(usize, char)> {
    let (mut code, mut at) = (Vec::new(), 0);
    while let Some(next) = line[at..].chars().next() {
        let rest = &line[at..];
        at += if rest.starts_with("//") {
            rest.len()
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/").map_or(rest.len(), |end| end + 4)
        } else {
            code.extend((!next.is_whitespace()).then_some((at, next)));
            next.len_utf8()
        };
    }
    code
}

fn code_end(line: &str) -> usize {
    code(line).last().map_or(0, |(at, last)| at + last.len_utf8())
}

#[test]
fn spans_find_their_place_in_the_original_line() {
    let original = |preprocessed: &str, part: &str, line: &'static str| {
        let start = preprocessed.find(part).unwrap();
        let align = |offset| align(preprocessed.as_bytes(), offset, line);
        &line[align(start).start..align(start + part.len()).end]
    };
    assert_eq!(original("x = f(a) + b;", "f(a)", "\tx  =  /* é */ f( a ) + b; // c"), "f( a )");
    assert_eq!(original("c[(i)*n] += g(1);", "g(1)", "AT(c, i) += g(1);"), "g(1)");
    assert_eq!(original("y = (g(1) * 2);", "g(1)", "y = TWICE;"), "TWICE");
}
