//! Design-space exploration of dataflow networks.

pub mod findings;
pub mod show;
