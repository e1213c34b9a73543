//! Replaces `linalg` operations by vector code, by their maps and regions and never by their names.
//!
//! An operation is read as a [`Problem`]: a box of indices, strided operands, and the [`Formula`] that gives an output
//! element's next value. Any problem can be [`stream`]ed straight from memory. One that reuses its inputs as a matrix
//! product does is worth [`pack`]ing, and becomes a [`product`] of register [`tile`]s.
//!
//! Each output element takes its terms in the source's order, starting from its value in memory, so the formula need
//! have no identity and the bits are the source's. The one exception is a plain sum along memory; see [`stream`].

mod bounds;
mod formula;
mod pack;
mod problem;
mod product;
mod read;
mod stream;
mod tile;

use std::collections::HashMap;

use raise_passes::FloatMode;

use self::{
    problem::{Problem, Shape},
    product::Product,
};
use super::{
    code::{Code, Function, Inlining},
    edit,
};
use crate::{Isa, builder::BlockRef};

/// The functions generated so far. Operations of one shape share one.
pub struct Library<'c> {
    code: Code<'c>,
    mode: FloatMode,
    functions: HashMap<(Isa, Shape<'c>), Function<'c>>,
}

impl<'c> Library<'c> {
    pub fn new(code: Code<'c>, mode: FloatMode) -> Self {
        Self { code, mode, functions: HashMap::new() }
    }

    /// An operation that cannot be vectorised stays, and becomes plain loops later.
    pub fn replace_operations(&mut self, block: BlockRef<'c>) {
        let (code, mode) = (self.code, self.mode);
        let mut operations = edit::descendants(block);
        operations.retain(|&operation| edit::is(operation, "linalg.generic"));
        for operation in operations {
            let Some(problem) = code.before(operation, || read::problem(code, operation)) else { continue };
            let function = self.functions.entry((code.isa(), problem.shape())).or_insert_with(|| {
                code.function("operation", Inlining::Allowed, &problem.values(), |values| {
                    solve(&problem.with_values(values), mode);
                })
            });
            code.before(operation, || function.call(&problem.values()));
            edit::erase(operation);
        }
    }
}

fn solve(problem: &Problem, mode: FloatMode) {
    if problem.formula.result == problem.formula.accumulator {
        return;
    }
    match Product::recognise(problem) {
        Some(product) => product.compute_or(|| stream::compute(problem, mode)),
        None => stream::compute(problem, mode),
    }
}
