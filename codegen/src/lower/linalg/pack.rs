//! Computes what depends on one side of a product only, and lays it out in the order in which tiles read it.

use itertools::Itertools;

use super::{
    formula::NodeId,
    problem::{Index, Lanes, Problem},
};
use crate::lower::code::{Int, Pointer};

pub const CACHE_LINE: i64 = 64;

/// The rows or the columns of a product.
#[derive(Clone)]
pub struct Side {
    pub index: Index,
    pub reduction: Index,
    /// What the tiles need from this side.
    pub values: Vec<NodeId>,
    /// The rows or columns of a tile, and so of a panel.
    pub width: i64,
    /// In a panel, the elements from one row or column to the next.
    pub across: i64,
    /// In a panel, the elements from one step of the reduction to the next.
    pub along: i64,
}

impl Side {
    /// Whether the inputs of `values` are contiguous along `index`. The one with the most axes decides.
    pub fn is_contiguous(problem: &Problem, values: &[NodeId], index: Index) -> bool {
        let inputs = problem.formula.sources(values).into_iter().map(|input| &problem.operands[input]);
        inputs.max_by_key(|input| input.axes.len()).is_some_and(|input| input.is_contiguous(index))
    }

    /// The size of one of each value.
    pub fn bytes(&self, problem: &Problem) -> i64 {
        self.values.iter().map(|&value| problem.formula.nodes[value].bytes).sum()
    }

    /// Divides `memory` into `length` elements of each value. `length` is a multiple of a cache line.
    pub fn buffers<'c>(&self, problem: &Problem<'c>, memory: Pointer<'c>, length: Int<'c>) -> Vec<Pointer<'c>> {
        let nodes = self.values.iter().map(|&value| &problem.formula.nodes[value]);
        let buffer = |before: &mut i64, node: &super::formula::Node<'c>| {
            let start = memory.offset(length * *before);
            *before += node.bytes;
            Some(start.cast(node.ty))
        };
        nodes.scan(0, buffer).collect()
    }

    /// Fills a panel in each of `buffers` for each tile's worth of this side of `block`.
    ///
    /// The last panel is padded with copies of the last row or column. Padding so repeats what a real lane computes, and
    /// cannot trap, raise a new floating-point flag or read outside an operand.
    pub fn pack<'c>(&self, block: &Problem<'c>, buffers: &[Pointer<'c>]) {
        let (code, count, depth) = (block.code, block.extents[self.index], block.extents[self.reduction]);
        let copy = |from: Problem<'c>, lanes: Lanes, offset: Int<'c>, stride: i64| {
            for (value, buffer) in from.evaluate(&self.values, lanes, &[]).into_iter().zip_eq(buffers) {
                buffer.offset(offset).store(value, stride);
            }
        };

        let mut done = code.int(0);
        if Self::is_contiguous(block, &self.values, self.index) {
            done = count / self.width * self.width;
            let lanes = Lanes { along: self.index, count: self.width };
            code.range(0, depth).each(|step| {
                code.range(0, done).by(self.width).each(|first| {
                    let from = block.at(self.reduction, step).at(self.index, first);
                    copy(from, lanes, first * depth + step * self.along, self.across);
                });
            });
        }

        let is_vector = Self::is_contiguous(block, &self.values, self.reduction);
        let lanes = if is_vector { block.formula.lanes(code, &block.formula.cone(&self.values, &[])) } else { 1 };
        code.range(done, count.round_up(self.width)).each(|position| {
            let line = block.at(self.index, position.min(count - 1));
            let start = position / self.width * self.width * depth + position % self.width * self.across;
            for (range, count) in code.strips(depth, &[lanes, 1]) {
                let lanes = Lanes { along: self.reduction, count };
                range.each(|step| copy(line.at(self.reduction, step), lanes, start + step * self.along, self.along));
            }
        });
    }
}
