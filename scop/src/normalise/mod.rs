//! Rewrites the program form so that more of it is static control. The sites stay those of the source.

mod breaks;
mod clears;
mod flat;
mod inline;
mod jumps;
mod members;

use crate::program::Program;

impl Program {
    /// Prepares every function for extraction.
    pub fn normalise(&mut self) {
        self.functions.iter_mut().for_each(jumps::structure);
        self.inline_calls();
        self.name_counters_in_memory();
        self.fold_breaks();
        self.functions.iter_mut().for_each(|function| flat::unflatten(function, &mut self.variables));
    }
}
