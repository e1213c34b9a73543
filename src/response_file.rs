//! `@FILE` on a command line stands for the words in that file.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::{fs, mem};

use crate::files;

/// Files may name one another, even in a circle.
const MOST_FILES: usize = 2000;

/// Expands every response file. One that cannot be read, or read twice, stays as it is.
pub fn expand(words: &[OsString]) -> Vec<OsString> {
    let mut pending: Vec<_> = words.iter().rev().cloned().collect();
    let (mut expanded, mut files_read) = (Vec::new(), 0);
    while let Some(word) = pending.pop() {
        let path = word.as_bytes().strip_prefix(b"@").map(|name| Path::new(OsStr::from_bytes(name)));
        match path.filter(|path| files_read < MOST_FILES && !files::is_special(path)).map(fs::read) {
            Some(Ok(text)) => {
                files_read += 1;
                pending.extend(split(&text).into_iter().rev());
            }
            _ => expanded.push(word),
        }
    }
    expanded
}

/// These are not the shell's rules: a backslash escapes inside both kinds of quotes, and `#` starts no comment.
fn split(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), Vec::new(), None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word.extend(bytes.next()),
            (b'"' | b'\'', None) => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            (_, None) if byte.is_ascii_whitespace() => words.push(mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words.into_iter().chain([word]).filter(|word| !word.is_empty()).map(OsString::from_vec).collect()
}

#[test]
fn words_follow_the_rules_of_gcc() {
    let words = split(br#"-DA="b c"  'it\'s' #x a\ b"#);
    assert_eq!(words, ["-DA=b c", "it's", "#x", "a b"]);
}
