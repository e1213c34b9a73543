//! What a tile fetches for those after it, while its own arithmetic hides the wait.

use super::{operand::Operand, pack::Side, problem::Problem, tile::Tile};
use crate::lower::code::{self, CACHE_LINE, Int};

/// The steps from one fetch to the next. A burst of prefetches would be dropped.
pub const GROUP: i64 = 4;

#[derive(Clone)]
pub struct Ahead<'a, 'c> {
    pub tile: &'a Tile,
    /// The next tile.
    pub output: Operand<'c>,
    /// The next sweep.
    pub below: &'a Problem<'c>,
    /// The position of this tile in its sweep.
    pub number: Int<'c>,
}

impl<'c> Ahead<'_, 'c> {
    /// Runs at the first `step` of each group. A loop's groups are `counted` from zero.
    pub fn fetch(&self, step: Int<'c>, counted: Int<'c>) {
        let (code, Tile { rows, columns, .. }) = (self.below.code, self.tile);
        code.if_then(!counted.at_least(rows.width), || {
            let start = self.output.at(rows.index, counted).origin();
            let length = columns.width * self.output.motion.strides[columns.index].known().unwrap_or(1);
            start.prefetch_run(length);
            start.offset(length - 1).prefetch(1);
        });

        for matrix in Side::matrices(self.below, &rows.values) {
            // If several groups of steps share a line, each fetches another row. If one has several, tiles take turns.
            let (row, step) = match matrix.motion.strides[rows.reduction].known() {
                Some(stride @ 1..) => {
                    let bytes = stride * GROUP * code::bytes(matrix.base.element).unwrap_or(1);
                    let groups = (CACHE_LINE / bytes).max(1);
                    (self.number * groups + step / GROUP % groups, step)
                }
                _ => {
                    let spacing = if matrix.is_dense(rows.index) { rows.width } else { 1 };
                    (self.number / GROUP * spacing, step + self.number % GROUP)
                }
            };
            let step = if matrix.motion.table(rows.reduction).is_some() {
                step.min(self.below.extents[rows.reduction] - 1)
            } else {
                step
            };
            matrix.at(rows.index, row.min(rows.width - 1)).at(rows.reduction, step).origin().prefetch(2);
        }
    }
}
