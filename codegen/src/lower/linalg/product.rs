//! Fits a matrix product to the caches and the threads.
//!
//! Each task owns a rectangle of the output. For each slice of the reduction it packs its columns into a block that
//! stays in the second-level cache, and then packs one tile's rows at a time into a panel that stays in the first, and
//! sweeps that panel across the block. Tasks share nothing, so they never wait and their order cannot change a result.

use itertools::Itertools;

use super::{
    pack::Side,
    problem::{Index, Problem},
    tile::{Ahead, MOST_DEPTH_BYTES, Tile},
};
use crate::lower::code::{CACHE_LINE, Flag, Inlining, Int, Pointer};

/// A thread must get this many vectors of results to earn its waking.
const VECTORS_PER_THREAD: i64 = 128 << 10;
/// Packing a value costs about as much as this many uses of it in a tile.
const PACKING_COST: i64 = 16;
/// With a block this large, packing rows takes under 3% of the time.
const AMPLE_BLOCK_BYTES: i64 = 384 << 10;
/// Bounds the scratch memory of a shallow product.
const MOST_COLUMNS: i64 = 2048;

pub struct Product<'a, 'c> {
    problem: &'a Problem<'c>,
    tile: Tile,
    indices: [Index; 3],
}

impl<'a, 'c> Product<'a, 'c> {
    pub fn recognise(problem: &'a Problem<'c>) -> Option<Self> {
        let (&[row, column], &[reduction]) = (&problem.output().axes[..], &problem.reductions()[..]) else {
            return None;
        };
        if !problem.constraints.is_empty() {
            return None;
        }
        let is_transposed = problem.output().is_contiguous(row) && !problem.output().is_contiguous(column);
        let indices = if is_transposed { [column, row, reduction] } else { [row, column, reduction] };
        Some(Self { problem, tile: Tile::fit(problem, indices)?, indices })
    }

    /// `unpacked` computes the product if packing would not pay, or there is no memory for it.
    pub fn compute_or(&self, unpacked: impl FnOnce()) {
        let code = self.problem.code;
        let done = code.choose(self.pays(), || vec![self.compute().value()], || vec![code.flag(0).value()]);
        code.if_then(!code.flag(done[0]), unpacked);
    }

    fn extents(&self) -> [Int<'c>; 3] {
        self.indices.map(|index| self.problem.extents[index])
    }

    /// Packed columns must serve several rows, a row's work must outweigh copying a partial tile, and the whole must
    /// outweigh setting up.
    fn pays(&self) -> Flag<'c> {
        let ([rows, columns, depth], width) = (self.extents(), self.tile.columns.width);
        let is_reused = rows.at_least(4) & depth.at_least(2);
        is_reused & (columns * depth).at_least(16 * width) & self.problem.points().at_least(256 * width)
    }

    /// Gives whether there was memory for it.
    fn compute(&self) -> Flag<'c> {
        let (problem, code, tile) = (self.problem, self.problem.code, &self.tile);
        let [rows, columns, depth] = self.extents();

        let deepest = code.cache_bytes(1) / 4 / (tile.rows.width * tile.rows.bytes(problem));
        let slices = depth.div_ceil(deepest.min(MOST_DEPTH_BYTES / tile.row_bytes).max(1));
        let slice = depth.div_ceil(slices);
        let widest = (block_bytes(code.cache_bytes(2)) / (slice * tile.columns.bytes(problem))).min(MOST_COLUMNS);
        let panels = (widest / tile.columns.width).max(1);

        let threads = code.threads_for(problem.points(), VECTORS_PER_THREAD * tile.lanes);
        let [down, across] = self.grid(threads, panels);
        let block_columns = columns.div_ceil(tile.columns.width).div_ceil(across) * tile.columns.width;
        let block_length = (block_columns * slice).round_up(CACHE_LINE);
        let panel_length =
            code.int((MOST_DEPTH_BYTES + CACHE_LINE) / tile.row_bytes * tile.rows.width).round_up(CACHE_LINE);
        let panel_bytes = panel_length * tile.rows.bytes(problem);
        let worker_bytes = panel_bytes + block_length * tile.columns.bytes(problem);

        let together = threads.exceeds(1);
        let scratch = code.reserve(worker_bytes * together.select(code.threads(), 1));
        let task = code.function("product", Inlining::Never, &[down.value(), down.value()], |parameters| {
            let [task, worker] = [parameters[0], parameters[1]].map(|number| code.int(number));
            let part = problem
                .slice(tile.rows.index, rows.share(task / across, down, tile.rows.width))
                .slice(tile.columns.index, columns.share(task % across, across, tile.columns.width));
            let memory = scratch.offset(worker * worker_bytes);
            let panel = tile.rows.buffers(problem, memory, panel_length);
            let block = tile.columns.buffers(problem, memory.offset(panel_bytes), block_length);
            self.rectangle(&part, slice, &panel, &block);
        });
        let run = |index: Int<'c>, worker: Int<'c>| drop(task.call(&[index.value(), worker.value()]));
        code.if_then(scratch.is_set(), || {
            let alone = || code.range(0, down * across).each(|index| run(index, code.int(0)));
            code.if_else(together, || code.in_parallel("products", down * across, run), alone);
            code.release(scratch);
        });
        scratch.is_set()
    }

    /// How many rectangles to cut the output into, down and across, so that the busiest thread finishes soonest.
    /// None is wider than `panels` tiles.
    fn grid(&self, threads: Int<'c>, panels: Int<'c>) -> [Int<'c>; 2] {
        let (code, [rows, columns, _]) = (self.problem.code, self.extents());
        let (height, width) = (self.tile.rows.width, self.tile.columns.width);
        let (row_tiles, column_tiles) = (rows.div_ceil(height), columns.div_ceil(width));
        let least_across = column_tiles.div_ceil(panels);
        let initial = [i64::MAX, 1, 1].map(|number| code.int(number).value());
        let best = code.range(1, threads.min(row_tiles) + 1).fold(&initial, |down, best| {
            let rounds = (down * least_across).div_ceil(threads);
            let across = (rounds * threads / down).min(column_tiles);
            let (rows, columns) = (row_tiles.div_ceil(down) * height, column_tiles.div_ceil(across) * width);
            let time = rounds * (rows * columns + (rows + columns) * PACKING_COST);
            let is_better = code.int(best[0]).exceeds(time);
            [time, down, across].into_iter().zip(best).map(|(new, &old)| is_better.select(new, old).value()).collect()
        });
        [code.int(best[1]), code.int(best[2])]
    }

    fn rectangle(&self, part: &Problem<'c>, slice: Int<'c>, panel: &[Pointer<'c>], block: &[Pointer<'c>]) {
        let (tile, [row, column, reduction]) = (&self.tile, self.indices);
        let number = |number| part.code.int(number);
        each_slice(part, reduction, slice, |part, _| {
            tile.columns.pack(part, block);
            each_slice(part, row, number(tile.rows.width), |rows, _| {
                let below = rows.at(row, tile.rows.width);
                self.touch_pages(&below);
                tile.rows.pack(rows, panel);
                each_slice(rows, column, number(tile.columns.width), |part, first| {
                    let columns = block.iter().map(|block| block.offset(first * part.extents[reduction])).collect_vec();
                    let is_last = (first + tile.columns.width).at_least(rows.extents[column]);
                    let right = part.at(column, tile.columns.width);
                    let ahead = Ahead {
                        output: below.output().origin.or_else(is_last, right.output().origin),
                        inputs: tile.share_of_panel(&below, first / tile.columns.width),
                    };
                    tile.update(part, panel, &columns, &ahead);
                });
            });
        });
    }

    /// Prefetches both ends of each row of a sweep's input and output. A prefetch that misses the TLB stalls a tile,
    /// whereas the misses of a burst overlap.
    fn touch_pages(&self, sweep: &Problem<'c>) {
        let (code, [row, column, reduction]) = (sweep.code, self.indices);
        code.range(0, self.tile.rows.width).each(|number| {
            let first = sweep.at(row, number);
            let last =
                [column, reduction].iter().fold(first.clone(), |end, &index| end.at(index, end.extents[index] - 1));
            for end in [first, last] {
                let inputs = Side::matrices(&end, &self.tile.rows.values);
                inputs.into_iter().chain([end.output()]).for_each(|operand| operand.origin.prefetch(1));
            }
        });
    }
}

/// A block leaves half of a large cache to another hardware thread. It takes more of a small one, because the larger
/// it is, the less often rows are packed.
fn block_bytes(cache: Int) -> Int {
    (cache / 2).max((cache * 3 / 4).min(AMPLE_BLOCK_BYTES))
}

/// A loop over slices of `problem`. `body` takes each, and where it starts.
fn each_slice<'c>(problem: &Problem<'c>, index: Index, length: Int<'c>, body: impl FnOnce(&Problem<'c>, Int<'c>)) {
    let extent = problem.extents[index];
    let slices = problem.code.range(0, extent).by(length);
    slices.each(|start| body(&problem.slice(index, (start, length.min(extent - start))), start));
}
