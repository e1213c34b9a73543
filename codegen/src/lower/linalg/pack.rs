//! Computes what depends on one side of a product only, and lays it out in the order in which tiles read it.

use itertools::Itertools;

use super::{
    formula::{Node, NodeId},
    problem::{Index, Lanes, Operand, Problem},
};
use crate::lower::code::{Int, Pointer};

/// The steps of the reduction that are read side by side, so that their misses overlap.
const STEPS_AT_ONCE: i64 = 8;
const VECTORS_AT_ONCE: i64 = 4;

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
    /// The inputs of `values` that have the most axes, and so hold nearly all the data.
    pub fn matrices<'a, 'c>(problem: &'a Problem<'c>, values: &[NodeId]) -> Vec<&'a Operand<'c>> {
        let inputs = problem.formula.sources(values).into_iter().map(|input| &problem.operands[input]);
        inputs.max_set_by_key(|input| input.axes.len())
    }

    pub fn is_contiguous(problem: &Problem, values: &[NodeId], index: Index) -> bool {
        Self::matrices(problem, values).iter().all(|matrix| matrix.is_contiguous(index))
    }

    /// The size of one of each value.
    pub fn bytes(&self, problem: &Problem) -> i64 {
        self.values.iter().map(|&value| problem.formula.nodes[value].bytes).sum()
    }

    /// Divides `memory` into `length` elements of each value. `length` is a multiple of a cache line.
    pub fn buffers<'c>(&self, problem: &Problem<'c>, memory: Pointer<'c>, length: Int<'c>) -> Vec<Pointer<'c>> {
        let nodes = self.values.iter().map(|&value| &problem.formula.nodes[value]);
        let buffer = |before: &mut i64, node: &Node<'c>| {
            let start = memory.offset(length * *before);
            *before += node.bytes;
            Some(start.cast(node.ty))
        };
        nodes.scan(0, buffer).collect()
    }

    /// Fills a panel in each of `buffers` for each tile's worth of this side of `block`.
    ///
    /// The last panel is padded with copies of the last row or column. Padding so repeats what a real lane computes,
    /// and cannot trap, raise a new floating-point flag or read outside an operand.
    pub fn pack<'c>(&self, block: &Problem<'c>, buffers: &[Pointer<'c>]) {
        let mut whole = block.code.int(0);
        if Self::is_contiguous(block, &self.values, self.index) {
            whole = block.extents[self.index] / self.width * self.width;
            self.pack_across(block, buffers, whole);
        }
        self.pack_along(block, buffers, whole);
    }

    /// Packs the rows or columns before `end`, a panel's width at a time.
    fn pack_across<'c>(&self, block: &Problem<'c>, buffers: &[Pointer<'c>], end: Int<'c>) {
        let (code, depth) = (block.code, block.extents[self.reduction]);
        code.range(0, depth).by(STEPS_AT_ONCE).each(|group| {
            code.range(0, end).by(self.width).each(|first| {
                code.range(group, depth.min(group + STEPS_AT_ONCE)).each(|step| {
                    let from = block.at(self.index, first).at(self.reduction, step);
                    for matrix in Self::matrices(&from.at(self.reduction, STEPS_AT_ONCE), &self.values) {
                        matrix.origin.prefetch_run(self.width);
                    }
                    let lanes = Lanes { along: self.index, count: self.width };
                    self.copy(&from, lanes, buffers, first * depth + step * self.along);
                });
            });
        });
    }

    /// Packs the rows or columns from `start` on, and the padding, one at a time.
    fn pack_along<'c>(&self, block: &Problem<'c>, buffers: &[Pointer<'c>], start: Int<'c>) {
        let (code, count, depth) = (block.code, block.extents[self.index], block.extents[self.reduction]);
        let is_vector = Self::is_contiguous(block, &self.values, self.reduction);
        let lanes = if is_vector { block.formula.lanes(code, &block.formula.cone(&self.values, &[])) } else { 1 };
        let most = if is_vector && self.along == 1 { lanes * VECTORS_AT_ONCE } else { lanes };
        code.range(start, count.round_up(self.width)).each(|position| {
            let line = block.at(self.index, position.min(count - 1));
            let offset = position / self.width * self.width * depth + position % self.width * self.across;
            for (range, count) in code.strips(depth, &[most, lanes, 1]) {
                let lanes = Lanes { along: self.reduction, count };
                range
                    .each(|step| self.copy(&line.at(self.reduction, step), lanes, buffers, offset + step * self.along));
            }
        });
    }

    fn copy<'c>(&self, from: &Problem<'c>, lanes: Lanes, buffers: &[Pointer<'c>], offset: Int<'c>) {
        let stride = if lanes.along == self.index { self.across } else { self.along };
        for (value, buffer) in from.evaluate(&self.values, lanes, &[]).into_iter().zip_eq(buffers) {
            buffer.offset(offset).store(value, stride);
        }
    }
}
