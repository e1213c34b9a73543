//! Safe, owned types over libclang, which is loaded on first use.
//!
//! A [`TranslationUnit`] owns a syntax tree. Its [`Cursor`]s and [`Type`]s borrow from it, and every position is a
//! byte offset into the one text that was parsed.

#![allow(unsafe_code)]
// libclang's constants keep their C spelling in patterns.
#![allow(non_upper_case_globals)]

mod cursor;
mod kinds;
mod library;
mod types;
mod unit;

pub use cursor::{Constant, Cursor};
pub use kinds::{BinaryOperator, Kind, UnaryOperator};
pub use library::version;
pub use types::{Type, TypeKind};
pub use unit::{Diagnostic, TranslationUnit};

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("libclang 22 could not be loaded ({0}); install the package `libclang1-22`, or set LIBCLANG_PATH")]
    Missing(String),
    #[error("an argument for libclang holds a NUL byte")]
    Argument,
    #[error("libclang could not parse the file (error {0})")]
    Parse(i32),
}
