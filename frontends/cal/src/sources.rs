//! The text of every file that was read, in one space of byte offsets, so that a span names a file too.

use std::ops::Range;
use std::path::{Path, PathBuf};

use raise_scop::Span;

#[derive(Debug, Default)]
pub struct Sources {
    /// In the order of their offsets.
    files: Vec<Source>,
}

#[derive(Debug)]
struct Source {
    path: PathBuf,
    text: String,
    start: usize,
    /// Where each line starts in the text.
    lines: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Location<'a> {
    pub path: &'a Path,
    /// The whole file. Every line ends in a line feed.
    pub text: &'a str,
    /// In the text.
    pub range: Range<usize>,
    /// Counted from one.
    pub line: usize,
    /// Likewise, in characters.
    pub column: usize,
}

impl Sources {
    /// Returns the offset at which the text starts.
    pub(crate) fn add(&mut self, path: &Path, text: &str) -> usize {
        // The gap keeps the end of one file apart from the start of the next.
        let start = self.files.last().map_or(0, |last| last.start + last.text.len() + 1);
        let lines = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        self.files.push(Source { path: path.to_owned(), text: text.to_owned(), start, lines });
        start
    }

    /// The path and the text of each.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.files.iter().map(|file| (file.path.as_path(), file.text.as_str()))
    }

    /// A span that runs past the end of its file is cut there.
    pub fn locate(&self, span: Span) -> Location<'_> {
        let Some(file) = self.files[..self.files.partition_point(|file| file.start <= span.start)].last() else {
            return Location { path: Path::new(""), text: "", range: 0..0, line: 1, column: 1 };
        };
        let start = file.text.floor_char_boundary(span.start - file.start);
        let end = file.text.ceil_char_boundary(span.end.saturating_sub(file.start).clamp(start, file.text.len()));
        let line = file.lines.partition_point(|&line| line <= start);
        let column = file.text[file.lines[line - 1]..start].chars().count() + 1;
        Location { path: &file.path, text: &file.text, range: start..end, line, column }
    }
}

/// Drops a byte order mark, reads what is not UTF-8 as Latin-1, and ends every line in a line feed.
pub fn decode(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().copied().map(char::from));
    }
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// From the start of one span to the end of another.
pub fn join(first: Span, last: Span) -> Span {
    Span { start: first.start, end: last.end.max(first.start) }
}

pub fn span_of(Range { start, end }: Range<usize>) -> Span {
    Span { start, end }
}
