//! Why a tree could not be built, or a rewrite was not made.
//!
//! Sets and relations are kept as text in isl's notation, so that an error can leave its thread.

use crate::access::{LayoutError, SyntaxError};
use crate::dependences::Refusal;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Isl(#[from] raise_isl::Error),
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    /// The new tree would compute something else.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The new layout would compute something else.
    #[error(transparent)]
    Layout(#[from] LayoutError),
    /// A builder or a transformation was given something that it does not apply to.
    #[error("expected {expected}, found {found}")]
    Unfit { expected: String, found: String },
    #[error("the rules still change the tree after {0} rounds")]
    NoFixedPoint(usize),
}

impl Error {
    pub(crate) fn unfit(expected: impl ToString, found: impl ToString) -> Self {
        Self::Unfit { expected: expected.to_string(), found: found.to_string() }
    }
}
