//! Keeps vectors of the output in registers through all the reductions, as poolings and depthwise convolutions need.

use itertools::Itertools;

use super::{
    operand::{Lanes, Operand},
    problem::{Index, Problem},
};
use crate::{builder::Value, lower::code::Int};

/// They hide the latency of the formula, and share the loads of a filter.
const VECTORS: i64 = 4;

/// The index to take the vectors along, if the reductions look like the places of a window.
pub fn recognise(problem: &Problem) -> Option<Index> {
    let (output, reductions) = (problem.output(), problem.reductions());
    let inner = output.axes.iter().copied().rfind(|&axis| output.is_dense(axis))?;
    let slides = |input: &Operand| input.is_dense(inner) && reductions.iter().any(|&index| input.is_dense(index));
    let is_window = problem.inputs().iter().any(slides)
        || reductions.iter().all(|&index| problem.extents[index].known().is_some())
        || reductions.len().min(output.axes.len()) > 1;
    let is_dense = problem.inputs().iter().all(|input| input.is_dense(inner) || !input.motion.has(inner));
    let can_mask = problem.constraints.iter().all(|constraint| {
        problem.formula.is_harmless() && reductions.iter().filter(|&&index| constraint.motion.has(index)).count() <= 1
    });
    (!reductions.is_empty() && is_window && is_dense && can_mask).then_some(inner)
}

/// Computes a problem in which `inner` is the only index of the output that is left.
pub fn line<'c>(problem: &Problem<'c>, inner: Index, lanes: i64) {
    let (code, reductions) = (problem.code, problem.reductions());
    let line = reductions.iter().chain([&inner]).fold(problem.clone(), |part, &index| part.narrowed(index));
    let (extent, (start, length)) = (line.extents[inner], line.certain(inner));
    let narrowest = line.formula.nodes[..=line.formula.accumulator].iter().map(|node| node.bytes).min().unwrap_or(1);
    let masked_lanes = if code.isa().masks(narrowest) { lanes } else { 1 };
    let first = start.round_up(masked_lanes).min(extent);
    let middle = line.slice(inner, (first, (start + length - first).max(0) / lanes * lanes)).unconstrained();

    let has_work = line.points().exceeds(0);
    code.if_then(has_work, || {
        for (range, count) in code.strips(middle.extents[inner], &[VECTORS * lanes, lanes]) {
            let vectors =
                |at: Int<'c>| (0..count / lanes).map(|vector| middle.at(inner, at + vector * lanes)).collect_vec();
            range.each(|at| update(&vectors(at), Lanes::whole(inner, lanes)));
        }
        code.range(0, (extent - middle.extents[inner]).hidden()).by(masked_lanes).each(|at| {
            let at = at.at_least(first).select(at + middle.extents[inner], at);
            update(&[line.at(inner, at)], line.clipped(inner, masked_lanes, at));
        });
    });
}

fn update<'c>(vectors: &[Problem<'c>], lanes: Lanes<'c>) {
    let old = vectors.iter().map(|vector| vector.output().load(lanes)).collect_vec();
    let new = reduce(vectors, &vectors[0].reductions(), lanes, &old);
    vectors.iter().zip(new).for_each(|(vector, value)| vector.output().store(value, lanes));
}

fn reduce<'c>(vectors: &[Problem<'c>], indices: &[Index], lanes: Lanes<'c>, sums: &[Value<'c>]) -> Vec<Value<'c>> {
    let code = vectors[0].code;
    let [index, within @ ..] = indices else {
        let step = |(vector, &sum): (&Problem<'c>, _)| {
            let inside = vector.inside(lanes);
            let next = vector.step(sum, inside, &[]);
            inside
                .mask
                .filter(|_| !vector.constraints.is_empty())
                .map_or(next, |mask| code.builder().select(mask, next, sum))
        };
        return vectors.iter().zip(sums).map(step).collect();
    };
    code.range(0, vectors[0].extents[*index]).fold(sums, |at, sums| {
        reduce(&vectors.iter().map(|vector| vector.at(*index, at)).collect_vec(), within, lanes, sums)
    })
}
