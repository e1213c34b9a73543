//! What can go wrong around the compilers.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot find `{name}`: {cure}")]
    Missing { name: String, cure: &'static str },
    #[error("cannot {action} `{}`: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("`{program}` failed: {}", gist(said).unwrap_or(&status.to_string()))]
    Failed { program: String, status: ExitStatus, said: String },
    #[error("`{program}` took longer than {seconds} s")]
    TimedOut { program: String, seconds: u64 },
    #[error("the quotes in ${0} do not pair up")]
    Quoting(&'static str),
    #[error("{place}: {message}")]
    Tactics { place: String, message: String },
    #[error("internal error; please report it")]
    Panicked,
}

impl Error {
    /// An adaptor for `map_err`.
    pub fn io(action: &'static str, path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.as_ref().to_owned(), source }
    }
}

/// The one line of a tool's messages that says most.
fn gist(said: &str) -> Option<&str> {
    let lines = || said.lines().map(str::trim).filter(|line| !line.is_empty());
    let line = lines().find(|line| line.to_lowercase().contains("error")).or_else(|| lines().next())?;
    Some(line.trim_start_matches("raise: error: "))
}

/// Prints a line on standard error, which may be closed.
pub fn complain(message: impl Display) {
    io::stderr().write_all(format!("{message}\n").as_bytes()).ok();
}
