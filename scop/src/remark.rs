//! Why a loop nest was left as written, and where.

use thiserror::Error;

/// A range of bytes in the text that a front end read. The front end turns it into a file and a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

/// A located reason.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[error("{cause}")]
pub struct Remark {
    pub span: Span,
    pub cause: Cause,
}

#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum Cause {
    /// Names the construct, with its article: "an `asm` statement".
    #[error("{0} cannot be analysed")]
    Unsupported(String),
    #[error("a volatile or atomic access must happen as written")]
    Volatile,
    #[error("`#pragma {0}` applies to this code")]
    Pragma(String),
    #[error("the function could not be parsed: {0}")]
    Unparsed(String),
    #[error("the call of `{0}` may have any effect")]
    Call(String),
}

impl Cause {
    /// A stable name for tools.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Unsupported(_) => "unsupported",
            Self::Volatile => "volatile",
            Self::Pragma(_) => "pragma",
            Self::Unparsed(_) => "unparsed",
            Self::Call(_) => "call",
        }
    }

    /// The edit that would help, if there is one.
    pub fn help(&self) -> Option<&'static str> {
        match self {
            Self::Call(_) => Some("move the call out of the loops"),
            _ => None,
        }
    }
}
