//! The CAL front end: from actors, networks and mappings to a flat [`raise_dpn::Network`].
//!
//! `syntax` reads RVC-CAL, CAL with NL, and XDF into one kind of tree, and `library` finds the files that names lead
//! to. `elaborate` walks the hierarchy under the top entity. For each actor and each choice of its parameters,
//! `rewrite` leaves only plain actions, `check` types them, `schedule` orders them and `lower` turns them into the
//! shared program form. `mapping` then applies XCF and BXDF.

mod check;
mod diagnostic;
mod driver;
mod elaborate;
mod evaluate;
mod generator;
mod library;
mod lower;
mod mapping;
mod ports;
mod rewrite;
mod schedule;
mod sources;
mod syntax;
mod top;
mod types;
mod value;

pub use diagnostic::{Diagnostic, Severity};
pub use driver::{Compiled, Request, actors, network};
pub use sources::{Location, Sources};
pub use types::Wrapping;
