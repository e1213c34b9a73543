//! Hands parallel loops to the runtime's threads.

use itertools::Itertools;
use melior::ir::operation::OperationLike;

use super::{
    USE_THREADS_IF,
    code::{Code, Inlining},
    edit,
};
use crate::builder::{self, BlockRef, Value};

/// Enough to even out a triangular loop or a busy core, and few enough that taking a chunk costs nothing.
const CHUNKS_PER_THREAD: i64 = 8;

/// Replaces the parallel loops in `block`. No other pointer reaches the memory of one of `exclusive`.
pub fn outline_loops<'c>(code: Code<'c>, block: BlockRef<'c>, exclusive: &[Value<'c>]) {
    for operation in
        edit::descendants(block).into_iter().filter(|&operation| edit::is(operation, "scf.parallel")).collect_vec()
    {
        // A loop with more operands has several dimensions or a reduction, and runs in order.
        if let (Some(bounds), Some(body)) = (operation.operands().collect_array(), builder::body(&operation)) {
            code.before(operation, || outline(code, bounds, body, exclusive));
            edit::erase(operation);
        }
    }
}

fn outline<'c>(code: Code<'c>, bounds: [Value<'c>; 3], body: BlockRef<'c>, exclusive: &[Value<'c>]) {
    let marker = edit::children(body).into_iter().find(|&operation| edit::calls(operation, USE_THREADS_IF));
    let worthwhile =
        marker.and_then(|call| call.operand(0).ok()).map_or(code.flag(1), |condition| code.flag(condition));
    marker.into_iter().for_each(edit::erase);

    let [lower, upper, step] = bounds.map(|bound| code.index(bound));
    let chunk = code.function_over(exclusive, "chunk", Inlining::Never, &[lower.value(), upper.value()], |ends| {
        let [start, end] = [ends[0], ends[1]].map(|end| code.int(end).to_index());
        code.builder()
            .for_each([start, end, bounds[2]], |inside, counter| drop(edit::splice(inside, body, &[counter])));
        Vec::new()
    });
    code.if_else(
        worthwhile & upper.exceeds(lower + step),
        || {
            let trips = (upper - lower).div_ceil(step);
            let chunks = trips.min(code.threads() * CHUNKS_PER_THREAD);
            code.in_parallel("chunks", chunks, |index, _| {
                let (first, count) = trips.share(index, chunks, 1);
                let start = lower + first * step;
                chunk.call(&[start.value(), (start + count * step).value()]);
            });
        },
        || drop(chunk.call(&[lower.value(), upper.value()])),
    );
}
