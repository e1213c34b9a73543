//! One task of a product: a rectangle of the output, through the whole reduction.
//!
//! For each slice of the reduction it packs its columns into a block that stays in the second-level cache. It then
//! packs one tile's rows at a time into a panel that stays in the first, and sweeps that panel across the block.

use itertools::Itertools;

use super::{
    ahead::Ahead,
    group::Group,
    pack::Side,
    problem::Problem,
    tile::{MOST_DEPTH_BYTES, Tile},
    update::{self, Update},
};
use crate::lower::code::{CACHE_LINE, Flag, Int, Pointer};

/// So small a product has few enough pages for the TLB.
const FEW_POINTS: i64 = 1 << 21;

/// The sizes that all tasks share.
pub struct Blocking<'a, 'c> {
    pub tile: &'a Tile,
    /// The rows, the columns and the depth.
    pub groups: &'a [Group; 3],
    /// The most columns of a task: whole tiles.
    pub columns: Int<'c>,
    /// The most steps of a slice.
    pub depth: Int<'c>,
    /// Whether [`Problem::fused`] counts.
    pub is_fused: Flag<'c>,
}

/// The first rows of a task's sweeps.
pub struct Rows<'c> {
    pub start: Int<'c>,
    pub end: Int<'c>,
    pub step: Int<'c>,
}

/// A worker's memory.
pub struct Scratch<'c> {
    panel: Vec<Pointer<'c>>,
    block: Vec<Pointer<'c>>,
    /// The [`update::steps`] of each panel of a masked block.
    steps: Pointer<'c>,
    /// Memory and lengths for the tables of the rows, the rows below them, the columns and the depth.
    tables: [(Pointer<'c>, Int<'c>); 4],
}

impl<'c> Blocking<'_, 'c> {
    /// Divides `memory`, and says how much it takes.
    pub fn scratch(&self, problem: &Problem<'c>, memory: Pointer<'c>) -> (Scratch<'c>, Int<'c>) {
        let (code, Tile { rows, columns, row_bytes, .. }) = (problem.code, self.tile);
        let mut used = code.int(0);
        let mut take = |bytes: Int<'c>| {
            let start = memory.offset(used);
            used = used + bytes;
            start
        };
        let mut buffers = |side: &Side, length: Int<'c>| {
            let length = length.round_up(CACHE_LINE);
            side.buffers(problem, take(length * side.bytes(problem)), length)
        };
        let length = code.int((MOST_DEPTH_BYTES + CACHE_LINE) / row_bytes * rows.width);
        let panel = if self.tile.packs_rows { buffers(rows, length) } else { Vec::new() };
        let block = buffers(columns, self.columns * self.depth);
        let steps = take(self.columns / columns.width * if columns.is_masked { CACHE_LINE } else { 0 });
        let height = code.int(rows.width);
        let entries = [(0, height), (0, height), (1, self.columns + columns.width), (2, self.depth)];
        let tables = entries.map(|(group, entries)| (take(self.groups[group].table_bytes(problem, entries)), entries));
        (Scratch { panel, block, steps: steps.cast(code.builder().integer_type(64)), tables }, used)
    }

    pub fn compute(&self, problem: &Problem<'c>, rows: Rows<'c>, columns: (Int<'c>, Int<'c>), scratch: &Scratch<'c>) {
        let (code, [row_group, column_group, depth_group]) = (problem.code, self.groups);
        let (height, depth) = (self.tile.rows.width, depth_group.extent(problem));
        let part = column_group.slice(problem, columns, scratch.tables[2]);
        code.range(0, depth).by(self.depth).each(|step| {
            let block = depth_group.slice(&part, (step, self.depth.min(depth - step)), scratch.tables[3]);
            let due = [step.equals(0), (step + self.depth).at_least(depth)];
            let due = [0, 1].map(|end| due[end] & self.is_fused & code.flag(i64::from(problem.fused[end].is_some())));
            self.unless_empty(&block, due, || {
                self.pack_columns(&block, scratch);
                code.range(rows.start, rows.end).by(rows.step).each(|row| {
                    let sweep = row_group.slice(&block, (row, (rows.end - row).min(height)), scratch.tables[0]);
                    self.unless_empty(&sweep, due, || {
                        let below = row_group.slice(&block, (row + rows.step, code.int(height)), scratch.tables[1]);
                        code.if_then(problem.points().exceeds(FEW_POINTS), || self.touch_pages(&below));
                        if self.tile.packs_rows {
                            self.pack_rows(&sweep, scratch);
                        }
                        self.sweep(&sweep, &below, due, scratch);
                    });
                });
            });
        });
    }

    /// Skips a part that lies outside a triangle or a band.
    fn unless_empty(&self, part: &Problem<'c>, due: [Flag<'c>; 2], work: impl FnOnce()) {
        let code = part.code;
        if part.constraints.is_empty() || part.constraints.iter().any(|it| !it.motion.tables.is_empty()) {
            return work();
        }
        let has_fused_work = (due[0] | due[1]) & code.flag(i64::from(self.tile.masks_steps()));
        code.if_then(part.possible(self.tile.rows.reduction).1.exceeds(0) | has_fused_work, work);
    }

    /// Leaves out the steps that no row takes. Even a load with an empty mask waits for its line.
    fn pack_rows(&self, sweep: &Problem<'c>, scratch: &Scratch<'c>) {
        let rows = &self.tile.rows;
        if !rows.is_masked {
            return rows.pack(sweep, &scratch.panel);
        }
        let (start, length) = sweep.possible(rows.reduction);
        let panels = scratch.panel.iter().map(|panel| panel.offset(start * rows.along)).collect_vec();
        rows.pack(&sweep.slice(rows.reduction, (start, length)), &panels);
    }

    fn pack_columns(&self, block: &Problem<'c>, scratch: &Scratch<'c>) {
        let columns = &self.tile.columns;
        columns.pack(block, &scratch.block);
        if columns.is_masked {
            self.each_tile(block, |panel, first| {
                let steps = update::steps(panel, columns).map(Int::value);
                scratch.steps.offset(first / columns.width * 4).store(block.code.vector(&steps), 1);
            });
        }
    }

    fn sweep(&self, sweep: &Problem<'c>, below: &Problem<'c>, due: [Flag<'c>; 2], scratch: &Scratch<'c>) {
        let (code, tile @ Tile { rows, columns, .. }) = (sweep.code, self.tile);
        let (zero, depth) = (code.int(0), sweep.extents[rows.reduction]);
        let row_steps = if rows.is_masked { update::steps(sweep, rows) } else { [zero, zero, depth, depth] };
        self.each_tile(sweep, |part, first| {
            let stored = |number| code.int(scratch.steps.offset(first / columns.width * 4 + number).load(1, 1));
            let steps = if columns.is_masked { [0, 1, 2, 3].map(stored) } else { row_steps };
            let (mut part, mut has_work) = (part.clone(), code.flag(1));
            if tile.masks_steps() {
                (part, has_work) = (part.unconstrained(), steps[3].exceeds(steps[0]) | due[0] | due[1]);
            } else if !part.constraints.is_empty() {
                let (start, length) = part.possible(columns.index);
                (part.extents[columns.index], has_work) = (start + length, length.exceeds(0));
            }
            code.if_then(has_work, || {
                let is_last = (first + columns.width).at_least(sweep.extents[columns.index]);
                let output = below.output().or_else(is_last, part.at(columns.index, columns.width).output());
                let panels =
                    [scratch.panel.clone(), scratch.block.iter().map(|it| it.offset(first * depth)).collect_vec()];
                let ahead = Ahead { tile, output, below, number: first / columns.width };
                Update { tile, part, panels, steps, due, ahead }.run();
            });
        });
    }

    /// `body` takes each tile's worth of columns, and where it starts.
    fn each_tile(&self, problem: &Problem<'c>, body: impl FnOnce(&Problem<'c>, Int<'c>)) {
        let Side { index, width, .. } = self.tile.columns;
        let extent = problem.extents[index];
        let tiles = problem.code.range(0, extent).by(width);
        tiles.each(|first| body(&problem.slice(index, (first, (extent - first).min(width))), first));
    }

    /// Prefetches both ends of each row of a sweep's input and output. A prefetch that misses the TLB stalls a tile,
    /// whereas the misses of a burst overlap.
    fn touch_pages(&self, sweep: &Problem<'c>) {
        let Tile { rows, columns, .. } = self.tile;
        sweep.code.range(0, rows.width).each(|number| {
            let first = sweep.at(rows.index, number);
            let indices = [columns.index, rows.reduction];
            let last = indices.iter().fold(first.clone(), |end, &index| end.at(index, end.extents[index] - 1));
            for end in [first, last] {
                let inputs = Side::matrices(&end, &rows.values);
                inputs.into_iter().chain([end.output()]).for_each(|operand| operand.origin().prefetch(1));
            }
        });
    }
}
