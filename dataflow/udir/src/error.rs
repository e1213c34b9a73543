//! The ways in which a function is refused, or a run fails.

use std::fmt;

/// A line of the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    pub line: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("the file defines no function `{0}`")]
    NoFunction(String),
    #[error("{at}: {reason}")]
    Unsupported { at: Place, reason: String },
    #[error("{at}: {machine} cannot run {reason}")]
    Refused { at: Place, machine: &'static str, reason: &'static str },
    #[error("the graph has been lowered to {0}")]
    Lowered(&'static str),
    #[error("line {line}: {reason}")]
    Syntax { line: usize, reason: String },
    #[error("{at}: the graph is invalid: {operator} {reason}")]
    Invalid { at: Place, operator: String, reason: &'static str },
    #[error("{0}")]
    Arguments(String),
    #[error("{at}: {fault}, at {operator}")]
    Fault { at: Place, operator: String, fault: Box<Fault> },
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    #[error("deadlock, waiting for {0}")]
    Deadlock(String),
    #[error("a token is left over")]
    LeftOver,
    #[error("two tokens with one tag meet at one input")]
    Collision,
    #[error("an access out of bounds, of {bytes} bytes at offset {offset} of `{object}`, which has {size}")]
    OutOfBounds { object: String, offset: i64, bytes: usize, size: usize },
    #[error("an access out of bounds, through a pointer to no object ({0:#x})")]
    Stray(u64),
    #[error("a division by zero")]
    Division,
    #[error("the program aborts")]
    Abort,
    #[error("the program has allocated more than 1 GiB at once, or 2^22 objects in all")]
    Memory,
    #[error("the run has passed the cycle limit, of {0}")]
    Cycles(u64),
    #[error("more than {0} tokens are alive, since a loop runs far ahead of what it feeds")]
    Tokens(usize),
}

pub type Result<T> = std::result::Result<T, Error>;
