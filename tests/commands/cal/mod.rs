//! `raise cal`, and the programs that it builds.

mod build;
mod examples;
mod explore;
mod firings;
mod gpu;
mod mappings;
mod programs;

use itertools::Itertools;

use crate::project::Project;

/// A project with the examples in `cal`.
fn project() -> Project {
    let project = Project::new();
    project.succeeds(&format!("cp -r '{}/examples/cal' .", env!("CARGO_MANIFEST_DIR")));
    project
}

/// Each partition is its attributes, and its instances with spaces between. Every element has a line of its own.
fn xcf(partitions: &[(&str, &str)]) -> String {
    let partitions = partitions.iter().map(|(attributes, names)| {
        let instances = names.split(' ').map(|name| format!("<Instance id='{name}'/>\n")).join("");
        format!("<Partition {attributes}>\n{instances}</Partition>\n")
    });
    format!("<Configuration><Partitioning>\n{}</Partitioning></Configuration>\n", partitions.format(""))
}
