//! Reads the file that `DOUBLE_LOG` names.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

/// A line of the log: the function's full name, and then words of the form `key=value`.
///
/// | Key | Value |
/// |---|---|
/// | `bytes` | The size of an allocation, a registration, a copy or a fill |
/// | `stream` | 0 for the default stream, and from 1 in the order of creation |
/// | `pinned` | 1 if the host's side of a copy is page-locked, or else 0 |
/// | `kernel`, `blocks`, `threads` | What is launched, and with how many threads in a block |
/// | `m`, `n`, `k`, `batch` | The sizes that a routine of cuBLAS takes |
/// | `math` | `default`, `tensor`, `pedantic` or `tf32` |
/// | `error` | The status, if the call failed |
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub name: String,
    pub fields: BTreeMap<String, String>,
}

impl Call {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.fields.get(key).map(String::as_str)
    }

    pub fn number(&self, key: &str) -> Option<u64> {
        self.text(key)?.parse().ok()
    }

    pub fn failed(&self) -> bool {
        self.fields.contains_key("error")
    }

    fn parse(line: &str) -> Self {
        let (name, fields) = line.split_once(' ').unwrap_or((line, ""));
        let fields = fields.split(' ').filter_map(|field| field.split_once('='));
        Self { name: name.into(), fields: fields.map(|(key, value)| (key.into(), value.into())).collect() }
    }
}

/// The calls in a log. A program that made none leaves no file.
pub fn read_log(path: &Path) -> io::Result<Vec<Call>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        text => Ok(text?.lines().map(Call::parse).collect()),
    }
}
