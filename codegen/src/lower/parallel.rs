//! Hands parallel loops to the runtime's threads.

use itertools::Itertools;
use melior::ir::operation::OperationLike;

use super::{
    USE_THREADS_IF, WAVEFRONT_IF, WORKER,
    code::{Code, Flag, Inlining, Int},
    edit, wavefront,
};
use crate::builder::{self, BlockRef, Op, Value};

/// Enough to even out a triangular loop or a busy core, and few enough that taking a chunk costs nothing.
const CHUNKS_PER_THREAD: i64 = 8;

/// Replaces the parallel loops and the wavefronts in `block`, from the inside out. No other pointer reaches the memory
/// of one of `exclusive`.
pub fn outline_loops<'c>(code: Code<'c>, block: BlockRef<'c>, exclusive: &[Value<'c>]) {
    let is_loop = |&operation: &Op| edit::is(operation, "scf.parallel") || edit::is(operation, "scf.for");
    for operation in edit::descendants(block).into_iter().rev().filter(is_loop).collect_vec() {
        // A loop with more operands has several dimensions or a reduction, and runs in order.
        let (Some(bounds), Some(body)) = (operation.operands().collect_array(), builder::body(&operation)) else {
            continue;
        };
        if edit::is(operation, "scf.parallel") {
            code.before(operation, || outline(code, bounds, body, exclusive));
        } else if let Some(worthwhile) = take_condition(code, body, WAVEFRONT_IF) {
            code.before(operation, || wavefront::outline(code, bounds, body, worthwhile, exclusive));
        } else {
            continue;
        }
        edit::erase(operation);
    }
}

fn outline<'c>(code: Code<'c>, bounds: [Value<'c>; 3], body: BlockRef<'c>, exclusive: &[Value<'c>]) {
    let worthwhile = take_condition(code, body, USE_THREADS_IF).unwrap_or(code.flag(1));
    let [lower, upper, step] = bounds.map(|bound| code.index(bound));
    let whole = [lower, upper, code.int(0)].map(Int::value);
    let chunk = code.function_over(exclusive, "chunk", Inlining::Never, &whole, |parameters| {
        let [start, end, worker] = [0, 1, 2].map(|position| code.int(parameters[position]).to_index());
        set_worker(body, worker);
        code.builder()
            .for_each([start, end, bounds[2]], |inside, counter| drop(edit::splice(inside, body, &[counter])));
        Vec::new()
    });
    code.if_else(
        worthwhile & upper.exceeds(lower + step),
        || {
            let trips = (upper - lower).div_ceil(step);
            let chunks = trips.min(code.threads() * CHUNKS_PER_THREAD);
            code.in_parallel("chunks", chunks, |index, worker| {
                let (first, count) = trips.share(index, chunks, 1);
                let start = lower + first * step;
                chunk.call(&[start, start + count * step, worker].map(Int::value));
            });
        },
        || drop(chunk.call(&whole)),
    );
}

/// Removes the call of `marker` from a loop's body, and gives its argument.
fn take_condition<'c>(code: Code<'c>, body: BlockRef<'c>, marker: &str) -> Option<Flag<'c>> {
    let call = edit::children(body).into_iter().find(|&operation| edit::calls(operation, marker))?;
    let condition = call.operand(0).ok()?;
    edit::erase(call);
    Some(code.flag(condition))
}

/// Answers the call of [`WORKER`] in a loop's body.
pub fn set_worker<'c>(body: BlockRef<'c>, worker: Value<'c>) {
    for call in edit::children(body).into_iter().filter(|&operation| edit::calls(operation, WORKER)) {
        builder::results(call).into_iter().for_each(|asked| edit::replace_uses(body, asked, worker));
        edit::erase(call);
    }
}
