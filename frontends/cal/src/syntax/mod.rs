//! From the text of CAL and NL to syntax trees.

pub mod ast;

/// How deep brackets and blocks may nest.
pub const MAX_NESTING: usize = 200;
/// How high the tree of an expression may be. Each operator of a chain adds one.
pub const MAX_HEIGHT: usize = 2000;
