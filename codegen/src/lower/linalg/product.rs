//! Recognises a matrix product, and fits it to the caches and the threads.
//!
//! Its rows, its columns, its depth and its batch may each be several indices, so contractions and convolutions are
//! products too. Each task owns a [`rectangle`](super::rectangle) of the output. Tasks share nothing, so they never wait
//! and their order cannot change a result.

use itertools::Itertools;
use raise_passes::FloatMode;

use super::{
    group::Group,
    problem::{Index, Problem},
    rectangle::{Blocking, Rows},
    tile::{MOST_DEPTH_BYTES, Tile},
};
use crate::lower::code::{Flag, Inlining, Int};

/// A thread must get this many vectors of results to earn its waking.
const VECTORS_PER_THREAD: i64 = 32 << 10;
/// Packing a value costs about as much as this many uses of it in a tile.
const PACKING_COST: i64 = 16;
/// With a block this large, packing rows takes under 3% of the time.
const AMPLE_BLOCK_BYTES: i64 = 384 << 10;
/// Bounds the scratch memory of a shallow product.
const MOST_COLUMNS: i64 = 2048;
/// Evens out tasks that differ in size, or whose number is no multiple of that of the threads.
const TASKS_PER_THREAD: i64 = 4;
/// Threads take the tasks of a large batch several at a time.
const CHUNKS_PER_THREAD: i64 = 32;

pub struct Product {
    tile: Tile,
    /// The rows, the columns and the depth.
    groups: [Group; 3],
    batch: Group,
}

impl Product {
    /// Some two inputs say which indices are which: rows move one of them, and columns the other.
    pub fn recognise(problem: &Problem, mode: FloatMode) -> Option<Self> {
        let output = problem.output();
        let axes = output.axes.iter().copied().sorted_by_key(|&axis| output.is_dense(axis)).collect_vec();
        problem.inputs().iter().permutations(2).find_map(|pair| {
            let moving = |wanted: &dyn Fn([bool; 2]) -> bool| {
                let moves = |axis: &Index| wanted([0, 1].map(|side| pair[side].axes.contains(axis)));
                Group(axes.iter().copied().filter(moves).collect())
            };
            let [rows, columns] = [[true, false], [false, true]].map(|sides| moving(&|moved| moved == sides));
            let (groups, batch) =
                ([rows, columns, Group(problem.reductions())], moving(&|[left, right]| left == right));
            let is_product = groups.iter().all(|group| !group.0.is_empty()) && groups[1].0.last() == axes.last();
            let tile =
                (is_product && can_mask(problem, &groups, &batch)).then(|| Tile::fit(problem, &groups, mode))??;
            Some(Self { tile, groups, batch })
        })
    }

    /// Packed columns must serve several rows, a row's work must outweigh copying a partial tile, and the whole must
    /// outweigh setting up.
    pub fn pays<'c>(&self, problem: &Problem<'c>) -> Flag<'c> {
        let ([rows, columns, depth], lanes) = (self.extents(problem), self.tile.lanes);
        let is_reused = rows.at_least(4) & depth.at_least(2) & (columns * depth).at_least(8 * lanes);
        is_reused & (rows * columns * depth).at_least(64 * lanes) & self.batch.extent(problem).exceeds(0)
    }

    /// Gives whether there was memory for it. [`Problem::fused`] counts only if `is_fused`.
    pub fn compute<'c>(&self, problem: &Problem<'c>, is_fused: Flag<'c>) -> Flag<'c> {
        let (code, tile) = (problem.code, &self.tile);
        let ([rows, columns, depth], batches) = (self.extents(problem), self.batch.extent(problem));

        let [first_cache, second_cache] = [1, 2].map(|level| code.cache_bytes(level, problem.points()));
        let deepest = first_cache / 4 / (tile.rows.width * tile.rows.bytes(problem));
        let slices = depth.div_ceil(deepest.min(MOST_DEPTH_BYTES / tile.row_bytes).max(1));
        let slice = depth.div_ceil(slices);
        let widest = (block_bytes(second_cache) / (slice * tile.columns.bytes(problem))).min(MOST_COLUMNS);
        let panels = (widest / tile.columns.width).max(1);

        let threads = problem.threads(VECTORS_PER_THREAD * tile.lanes);
        let [down, across] = self.grid(problem, (threads * TASKS_PER_THREAD).div_ceil(batches).min(threads), panels);
        let block_columns = columns.div_ceil(tile.columns.width).div_ceil(across) * tile.columns.width;
        let blocking = Blocking { tile, groups: &self.groups, columns: block_columns, depth: slice, is_fused };
        let (_, worker_bytes) = blocking.scratch(problem, problem.output().base);

        let together = threads.exceeds(1);
        let workers = code.choose(together, || vec![code.threads().value()], || vec![code.int(1).value()]);
        let scratch = code.reserve(worker_bytes * workers[0]);
        let task = code.function("product", Inlining::Never, &[down.value(), down.value()], |parameters| {
            let [task, worker] = [parameters[0], parameters[1]].map(|number| code.int(number));
            let (row, height) = (task % down, tile.rows.width);
            let rows = if self.is_triangular(problem) {
                Rows { start: row * height, end: rows, step: down * height }
            } else {
                let (start, length) = rows.share(row, down, height);
                Rows { start, end: start + length, step: code.int(height) }
            };
            let columns = columns.share(task / down % across, across, tile.columns.width);
            let (memory, _) = blocking.scratch(problem, scratch.offset(worker * worker_bytes));
            blocking.compute(&self.batch.fixed(problem, task / (down * across)), rows, columns, &memory);
        });
        let tasks = batches * down * across;
        let run = |(first, count): (Int<'c>, Int<'c>), worker: Int<'c>| {
            code.range(first, first + count).each(|index| drop(task.call(&[index.value(), worker.value()])));
        };
        code.if_then(scratch.is_set(), || {
            let chunks = tasks.min(threads * CHUNKS_PER_THREAD);
            let shared =
                || code.in_parallel("products", chunks, |chunk, worker| run(tasks.share(chunk, chunks, 1), worker));
            code.if_else(together, shared, || run((code.int(0), tasks), code.int(0)));
            code.release(scratch);
        });
        scratch.is_set()
    }

    fn extents<'c>(&self, problem: &Problem<'c>) -> [Int<'c>; 3] {
        self.groups.each_ref().map(|group| group.extent(problem))
    }

    /// Whether constraints cut off much of it, and not just a border. Tasks then take their rows in turns.
    fn is_triangular(&self, problem: &Problem) -> bool {
        let is_single = |index| self.groups.iter().any(|group| group.0 == [index]);
        problem.constraints.first().is_some_and(|constraint| constraint.indices().into_iter().all(is_single))
    }

    /// How many rectangles to cut the output into, down and across, so that the busiest thread finishes soonest.
    /// None is wider than `panels` tiles.
    fn grid<'c>(&self, problem: &Problem<'c>, threads: Int<'c>, panels: Int<'c>) -> [Int<'c>; 2] {
        let (code, [rows, columns, _]) = (problem.code, self.extents(problem));
        let (height, width) = (self.tile.rows.width, self.tile.columns.width);
        let (row_tiles, column_tiles) = (rows.div_ceil(height), columns.div_ceil(width));
        let least_across = column_tiles.div_ceil(panels);
        if self.is_triangular(problem) {
            let down = threads.min(rows.div_ceil(4 * PACKING_COST));
            let across = threads.exceeds(down).select(threads * TASKS_PER_THREAD / down, 1);
            return [down, across.min(column_tiles).max(least_across)];
        }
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
}

/// Whether all constraints lie between the same two groups, so that masks on one matrix say it all, and whether the
/// formula may run in lanes that are dropped.
fn can_mask(problem: &Problem, groups: &[Group; 3], batch: &Group) -> bool {
    let involved = problem.constraints.iter().map(|constraint| {
        let has = |group: &Group| group.0.iter().any(|&index| constraint.motion.has(index));
        (groups.each_ref().map(has), has(batch))
    });
    match involved.dedup().at_most_one() {
        Ok(None) => true,
        Ok(Some((groups, false))) => {
            groups.iter().filter(|&&has| has).count() == 2 && problem.pairs().is_some() && problem.formula.is_harmless()
        }
        _ => false,
    }
}

/// A block leaves half of a large cache to another hardware thread. It takes more of a small one, because the larger
/// it is, the less often rows are packed.
fn block_bytes(cache: Int) -> Int {
    (cache / 2).max((cache * 3 / 4).min(AMPLE_BLOCK_BYTES))
}
