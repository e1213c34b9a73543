//! The CAL front end: from actors, networks and mappings to a flat [`raise_dpn::Network`].

mod diagnostic;
mod library;
mod schedule;
mod sources;
mod syntax;

pub use diagnostic::{Diagnostic, Severity};
pub use sources::{Location, Sources};
