//! What the commands share, and all of the compiler wrapper. It is not an interface for other crates.
//!
//! Nothing here uses MLIR, so that `raise-cc` stays small and starts quickly.

#![doc(hidden)]

pub mod compiler;
mod error;
pub mod files;
pub mod flags;
pub mod handoff;
pub mod invocation;
pub mod options;
pub mod process;
mod response_file;
pub mod tactics;
pub mod wrapper;

pub use error::{Error, complain};
