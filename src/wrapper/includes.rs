//! Gathers the user's own text without the preprocessor, whose run can cost a third of a small file's compilation.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::flags::Role;
use crate::invocation::Invocation;

/// A source, the macros of the command line, and every header of the user's that it includes under any condition.
///
/// Returns nothing if only the preprocessor can tell what those are.
pub fn gather(invocation: &Invocation, source: &Path) -> Option<Vec<u8>> {
    if source == "-" || env::var_os("CPATH").is_some() {
        return None;
    }
    let (mut gathered, mut folders, mut forced) = (Vec::new(), Vec::new(), Vec::new());
    let mut define = |text: &[u8]| gathered.extend([b"#define ", text, b"\n"].concat());
    for argument in invocation.arguments.iter().filter(|argument| argument.role == Role::Preprocess) {
        let word = argument.word.as_bytes();
        let after = |flag: &str| {
            let joined = OsStr::from_bytes(word.strip_prefix(flag.as_bytes())?);
            Some(if joined.is_empty() { argument.value() } else { joined })
        };
        if let Some(folder) = after("-I").or_else(|| after("-iquote")) {
            folders.push(Path::new(folder));
        } else if let Some(header) = after("-include").or_else(|| after("-imacros")) {
            forced.push([b"\"", header.as_bytes()].concat());
        } else if let Some(definition) = after("-D") {
            define(definition.as_bytes());
        } else if let Some(passed) = word.strip_prefix(b"-Wp,") {
            for flag in passed.split(|byte| *byte == b',').filter(|flag| !flag.starts_with(b"-U")) {
                define(flag.strip_prefix(b"-D")?);
            }
        } else if ["-U", "-isystem", "-idirafter"].into_iter().all(|flag| after(flag).is_none()) {
            return None;
        }
    }
    let (mut pending, mut seen, mut resolved) = (vec![source.to_owned()], HashSet::new(), HashSet::new());
    for header in forced {
        pending.extend(resolve(&header, Path::new("."), &folders)?);
    }
    while let Some(path) = pending.pop() {
        let file = fs::metadata(&path).ok()?;
        if !seen.insert((file.dev(), file.ino())) {
            continue;
        }
        let text = fs::read(&path).ok()?;
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        for operand in text.split(|byte| b"\r\n".contains(byte)).filter_map(included) {
            let beside = path.parent()?;
            if resolved.insert((beside.to_owned(), operand.to_owned())) {
                pending.extend(resolve(operand, beside, &folders)?);
            }
        }
        gathered.extend_from_slice(text);
        gathered.extend(b"\n\n");
    }
    Some(gathered)
}

/// What follows `#include` on a line.
fn included(line: &[u8]) -> Option<&[u8]> {
    let directive = line.trim_ascii_start().strip_prefix(b"#")?.trim_ascii_start();
    directive.strip_prefix(b"include").map(<[u8]>::trim_ascii_start)
}

/// Every file of the user's that an `#include` may mean. A system header means none.
fn resolve(operand: &[u8], beside: &Path, folders: &[&Path]) -> Option<Vec<PathBuf>> {
    let (is_quoted, rest) = match operand {
        [b'"', rest @ ..] => (true, rest),
        [b'<', rest @ ..] => (false, rest),
        _ => return None,
    };
    let name = OsStr::from_bytes(rest.split(|byte| b"\">".contains(byte)).next()?);
    let folders = folders.iter().copied().chain(is_quoted.then_some(beside));
    Some(folders.map(|folder| folder.join(name)).filter(|path| path.is_file()).collect())
}
