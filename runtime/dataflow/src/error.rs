//! The ways in which a program fails, and their exit statuses.

use std::fmt;
use std::io::{self, Write};
use std::path::PathBuf;

use crate::stream;

#[derive(Debug)]
pub enum Error {
    /// `-h` was given, so nothing is to run.
    Help(String),
    Usage(String),
    Description(String),
    /// What is wrong with the files of `-m`.
    Mapping(Vec<String>),
    Memory(usize),
    File {
        verb: &'static str,
        path: PathBuf,
        cause: io::Error,
    },
    /// Input that is malformed, or output that differs from its reference.
    Data(String),
    Deadlock {
        actors: usize,
        lines: Vec<String>,
    },
}

pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Help(text) | Error::Data(text) => formatter.write_str(text),
            Error::Usage(text) => write!(formatter, "{text} (-h lists the arguments)"),
            Error::Description(line) => write!(formatter, "the compiled network has a malformed line: {line:?}"),
            Error::Mapping(problems) => formatter.write_str(&problems.join("\nerror: ")),
            Error::Memory(bytes) => write!(formatter, "cannot allocate {bytes} bytes"),
            Error::File { verb, path, cause } => write!(formatter, "cannot {verb} {}: {cause}", path.display()),
            Error::Deadlock { actors, lines } => {
                write!(formatter, "deadlock of {}\n  {}", counted(*actors, "actor"), lines.join("\n  "))
            }
        }
    }
}

/// Prints an error, and gives its exit status.
pub fn report(error: Error) -> i32 {
    if let Error::Help(text) = &error {
        stream::print(text.as_bytes());
        stream::flush_all();
        return 0;
    }
    note(format_args!("error: {error}"));
    if matches!(error, Error::Usage(_) | Error::Mapping(_)) { 2 } else { 1 }
}

/// Writes a line to standard error, after all that the program has printed.
pub fn note(line: fmt::Arguments) {
    stream::flush_all();
    // There is nowhere left to report a failure.
    io::stderr().write_all(format!("{line}\n").as_bytes()).ok();
}

/// A number with its noun, as in `1 token` and `2 tokens`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
