//! The CAL front end: from actors, networks and mappings to a flat [`raise_dpn::Network`].

mod check;
mod diagnostic;
mod evaluate;
mod library;
mod lower;
mod schedule;
mod sources;
mod syntax;
mod types;
mod value;

pub use diagnostic::{Diagnostic, Severity};
pub use sources::{Location, Sources};
