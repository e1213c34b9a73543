//! The ways in which an exploration fails.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is not a trace")]
    NotATrace,
    #[error("it is a trace of version {0}, and this release reads version {known}", known = crate::trace::VERSION)]
    TraceVersion(String),
    #[error("the trace is truncated, after {firings} firings")]
    Truncated { firings: u64 },
    #[error("the trace is damaged: {0}")]
    Damaged(String),
    #[error("the trace is of another version of the program: {0}")]
    OtherProgram(String),
    #[error("the trace is too large: {0}")]
    TooLarge(&'static str),
    #[error("line {line}: {message}")]
    Weights { line: usize, message: String },
    #[error("the buffer sizes lead to a deadlock; these channels are full: {0}")]
    Deadlock(String),
    /// Holds all that the program said.
    #[error("{0}")]
    Run(String),
    #[error("it was interrupted")]
    Interrupted,
}

pub type Result<T> = std::result::Result<T, Error>;
