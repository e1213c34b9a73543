//! Runs a grid of tiles as a pipeline: each thread takes a row, and stays behind the thread that has the row above.
//!
//! There is no barrier between the diagonals, and a tile follows closely on the one whose results it needs. The runtime
//! starts tasks in order, so the row above is always finished or in some thread's hands.

use itertools::Itertools;
use melior::ir::operation::OperationLike;

use super::{
    code::{CACHE_LINE, Code, Flag, Inlining, Int, Pointer},
    edit,
    parallel::set_worker,
};
use crate::builder::{self, BlockRef, Op, Value};

/// The rows that are handed out at once. Each has a cache line on the stack for its progress.
const ROWS: i64 = 128;
const PITCH: i64 = CACHE_LINE / 8;
const NOT_STARTED: i64 = i64::MIN;
const FINISHED: i64 = i64::MAX;

/// Runs a loop over rows with this `body`. No other pointer reaches the memory of one of `exclusive`.
pub fn outline<'c>(
    code: Code<'c>,
    bounds: [Value<'c>; 3],
    body: BlockRef<'c>,
    worthwhile: Flag<'c>,
    exclusive: &[Value<'c>],
) {
    let [lower, upper, step] = bounds.map(|bound| code.index(bound));
    let progress = code.stack(code.builder().integer_type(64), (ROWS + 1) * PITCH);
    let row =
        code.function_over(&[], "row", Inlining::Never, &[bounds[0], bounds[0], progress.address], |parameters| {
            let above = Pointer { address: parameters[2], ..progress };
            set_worker(body, parameters[1]);
            for tiles in edit::children(body).into_iter().filter(|&operation| edit::is(operation, "scf.for")) {
                follow(code, body, tiles, above, exclusive);
            }
            edit::splice(code.builder(), body, &parameters[..1]);
            // So that a row's progress vouches for all the rows above it.
            above.await_signal(FINISHED);
            above.offset(PITCH).signal(FINISHED);
            Vec::new()
        });
    code.range(lower, upper).by(step * ROWS).each(|first| {
        let count = (upper - first).div_ceil(step).min(ROWS);
        progress.signal(FINISHED);
        code.range(1, count + 1).each(|number| progress.offset(number * PITCH).signal(NOT_STARTED));
        let run = |number: Int<'c>, worker: Int<'c>| {
            row.call(&[(first + number * step).to_index(), worker.to_index(), progress.offset(number * PITCH).address]);
        };
        let alone = || code.range(0, count).each(|number| run(number, code.int(0)));
        code.if_else(worthwhile, || code.in_parallel("rows", count, run), alone);
    });
}

/// Makes each iteration of `tiles` wait for the row above. The promise that nothing else writes an array holds only
/// between the waits, so a tile is a function.
fn follow<'c>(code: Code<'c>, row: BlockRef<'c>, tiles: Op<'c>, above: Pointer<'c>, exclusive: &[Value<'c>]) {
    let (Some(bounds), Some(body)) = (tiles.operands().collect_array(), builder::body(&tiles)) else { return };
    for private in edit::children(row).into_iter().filter(|&operation| edit::is(operation, "memref.alloca")) {
        edit::move_to_start(private, body);
    }
    code.before(tiles, || {
        let tile = code.function_over(exclusive, "tile", Inlining::Never, &bounds[..1], |counter| {
            edit::splice(code.builder(), body, counter)
        });
        let [lower, upper, step]: [Int; 3] = bounds.map(|bound| code.index(bound));
        code.range(lower, upper).by(step).each(|counter| {
            above.await_signal(counter);
            tile.call(&[counter.to_index()]);
            above.offset(PITCH).signal(counter);
        });
    });
    edit::erase(tiles);
}
