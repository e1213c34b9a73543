//! The commands and the runtime, used as a build uses them.

mod explain;
mod fallback;
mod linking;
mod project;
mod raise;
mod runtime;
mod wrapper;
