//! Safe, owned types over [pet](https://repo.or.cz/pet.git), the polyhedral extraction tool, loaded at run time.
//!
//! libpet has an isl of its own, so sets, relations and schedules come out as text in isl's notation.
//!
//! It also has its own LLVM, prints its diagnostics on standard error, and may abort on input that it does not expect.
//! Everything here can be serialised, so that a caller can give it a process to itself.

#![allow(unsafe_code, reason = "this crate is the boundary to a C library")]

mod library;
mod model;
mod read;
mod session;

pub use model::{Access, Array, Expr, Extraction, Part, Scop, Statement, Tree, input};
pub use session::{Options, extract};

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(
        "libpet could not be loaded ({0}); build pet 0.11 from https://repo.or.cz/pet.git, and set RAISE_LIBPET to \
         the path of its libpet.so"
    )]
    Missing(String),
    #[error("this libpet differs from pet 0.11 in {0}; set RAISE_LIBPET to the libpet.so of that release")]
    Incompatible(&'static str),
    #[error("pet failed to {0}")]
    Failed(&'static str),
}

type Result<T> = std::result::Result<T, Error>;
