//! The commands and the runtime, used as a build uses them.

mod bench;
mod blas;
mod builds;
mod cal;
mod database;
#[path = "../support/gpu.rs"]
mod double;
mod explain;
mod fallback;
mod gpu;
mod keeping_out;
#[path = "../support/libraries.rs"]
mod libraries;
mod linking;
mod pet;
mod project;
mod raise;
mod runtime;
mod scale;
mod srl;
mod tactics;
mod udir;
mod wrapper;
