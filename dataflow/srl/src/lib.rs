//! SRL: loops whose accesses are streams, apart from their arithmetic. `docs/srl.md` states the language.
//!
//! A [`Program`] is read from text, JSON or MLIR, or [extracted](extract) from a function. Checking it gives a [`Kernel`],
//! which becomes vector code, UVE assembly or hardware.

mod check;
mod dialect;
mod extract;
mod hardware;
mod json;
mod kernel;
mod native;
mod syntax;
mod uve;

use raise_scop::Span;

pub use dialect::DIALECT;
pub use extract::{Extracted, extract};
pub use kernel::Kernel;
pub use native::Vectors;
pub use syntax::Program;
pub use uve::Encoding;

/// The span is in the text that the program came from. For JSON, [`Program::path_of`] explains it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub span: Span,
    pub message: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    fn at(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }
}

#[cfg(test)]
mod tests;
