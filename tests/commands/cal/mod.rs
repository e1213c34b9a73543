//! `raise cal`, and the programs that it builds.

mod build;
mod examples;
mod firings;
mod programs;

use crate::project::Project;

/// A project with the examples in `cal`.
fn project() -> Project {
    let project = Project::new();
    project.succeeds(&format!("cp -r '{}/examples/cal' .", env!("CARGO_MANIFEST_DIR")));
    project
}
