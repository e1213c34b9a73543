//! Why a loop nest was left as written, and where.

use thiserror::Error;

use crate::Type;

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
    #[error("control may leave the loop before its end")]
    EarlyExit,
    /// Names the part, with its article: "a subscript".
    #[error("{0} depends on data that the loops read or compute")]
    DataDependent(&'static str),
    #[error("{0} is not an affine function of the loop counters")]
    NotAffine(&'static str),
    #[error("`{0}` is used as an index, but does not advance by the same step in every iteration")]
    Irregular(String),
    #[error("an index of type {0} wraps around")]
    Wraps(Type),
    #[error("the loop does not end unless its counter wraps around")]
    Endless,
    #[error("a bound or an address is loaded from memory that the loops may change")]
    Unstable,
    #[error("the nest has more than {limit} {what}")]
    TooLarge { limit: usize, what: &'static str },
    #[error("the analysis ran out of its budget")]
    OverBudget,
    #[error("the analysis failed: {0}")]
    Failed(String),
    #[error("the loops store nothing")]
    NoEffect,
    #[error("no tactic matches, and no loop with enough work in it can run in parallel")]
    NoGain,
    #[error("your compiler makes code for this that is as fast as a kernel")]
    AsFast,
    #[error("the sizes are too small to gain from a kernel")]
    TooSmall,
    /// Says why, as a clause.
    #[error("it cannot run on the GPU, because {0}")]
    NotOnGpu(String),
}

impl From<raise_isl::Error> for Cause {
    fn from(error: raise_isl::Error) -> Self {
        match error {
            raise_isl::Error::OverBudget => Self::OverBudget,
            other => Self::Failed(other.to_string()),
        }
    }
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
            Self::EarlyExit => "early-exit",
            Self::DataDependent(_) => "data-dependent",
            Self::NotAffine(_) => "not-affine",
            Self::Irregular(_) => "irregular",
            Self::Wraps(_) => "wraps",
            Self::Endless => "endless",
            Self::Unstable => "unstable",
            Self::TooLarge { .. } => "too-large",
            Self::OverBudget => "over-budget",
            Self::Failed(_) => "failed",
            Self::NoEffect => "no-effect",
            Self::NoGain | Self::AsFast => "no-gain",
            Self::TooSmall => "too-small",
            Self::NotOnGpu(_) => "not-on-gpu",
        }
    }

    /// The edit that would help, if there is one.
    pub fn help(&self) -> Option<&'static str> {
        match self {
            Self::Call(_) => Some("move the call out of the loops"),
            Self::EarlyExit => Some("put the test in the loop's bounds, or before the loops"),
            Self::Wraps(_) | Self::Endless => Some("use a signed counter that is wide enough for every value"),
            Self::Unstable => Some("copy it to a local variable before the loops"),
            Self::TooLarge { .. } | Self::OverBudget => Some("split the nest into smaller ones"),
            _ => None,
        }
    }
}
