//! The commands and the runtime, used as a build uses them.

mod builds;
mod database;
mod explain;
mod fallback;
mod keeping_out;
mod linking;
mod pet;
mod project;
mod raise;
mod runtime;
mod scale;
mod wrapper;
