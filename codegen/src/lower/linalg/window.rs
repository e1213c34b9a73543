//! Keeps vectors of the output in registers through all the reductions, as poolings and depthwise convolutions need.

use itertools::Itertools;

use super::{
    operand::{Lanes, Operand},
    problem::{Index, Problem},
};
use crate::{
    builder::Value,
    lower::code::{Flag, Int},
};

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
    let can_mask = problem.constraints.is_empty() || problem.formula.is_harmless();
    (!reductions.is_empty() && is_window && is_dense && can_mask).then_some(inner)
}

/// Whether the start and the finish can work on the vectors in registers, with lanes that are computed and dropped.
pub fn can_fuse(problem: &Problem) -> bool {
    problem.output_constraints().next().is_none() && problem.fused.iter().flatten().all(|it| it.formula.is_harmless())
}

/// Computes a problem in which `inner` is the only index of the output that is left.
///
/// If it `is_fused`, every element of the line has a start and a finish, even one without terms.
pub fn line<'c>(problem: &Problem<'c>, inner: Index, lanes: i64, is_fused: Flag<'c>) {
    let (code, mut narrowed) = (problem.code, problem.reductions());
    narrowed.extend((is_fused.known() == Some(false)).then_some(inner));
    let line = narrowed.iter().fold(problem.clone(), |part, &index| part.narrowed(index));
    let (extent, (start, length)) = (line.extents[inner], line.certain(inner));
    let narrowest = line.formula.nodes[..=line.formula.accumulator].iter().map(|node| node.bytes).min().unwrap_or(1);
    let masked_lanes = if code.isa().masks(narrowest) { lanes } else { 1 };
    let first = start.round_up(masked_lanes).min(extent);
    let middle = line.slice(inner, (first, (start + length - first).max(0) / lanes * lanes)).unconstrained();

    let has_work = line.points().exceeds(0) | is_fused;
    code.if_then(has_work, || {
        for (range, count) in code.strips(middle.extents[inner], &[VECTORS * lanes, lanes]) {
            let vectors =
                |at: Int<'c>| (0..count / lanes).map(|vector| middle.at(inner, at + vector * lanes)).collect_vec();
            range.each(|at| update(&vectors(at), Lanes::whole(inner, lanes), is_fused));
        }
        code.range(0, (extent - middle.extents[inner]).hidden()).by(masked_lanes).each(|at| {
            let at = at.at_least(first).select(at + middle.extents[inner], at);
            let (vector, lanes) = (line.at(inner, at), line.clipped(inner, masked_lanes, at));
            if line.constraints.is_empty() {
                update(&[vector], lanes, is_fused)
            } else {
                update_inside(&vector, lanes, is_fused)
            }
        });
    });
}

fn update<'c>(vectors: &[Problem<'c>], lanes: Lanes<'c>, is_fused: Flag<'c>) {
    let old = vectors.iter().map(|it| it.apply_if(is_fused, 0, it.output().load(lanes), lanes)).collect_vec();
    let new = reduce(vectors, &vectors[0].reductions(), &old, &|points, sums| {
        points.iter().zip(sums).map(|(point, &sum)| point.step(sum, lanes, &[])).collect()
    });
    vectors.iter().zip(new).for_each(|(it, value)| it.output().store(it.apply_if(is_fused, 1, value, lanes), lanes));
}

/// Unless it `is_fused`, a lane reads its element at the first point that meets the constraints, and writes it only if
/// there was one.
fn update_inside<'c>(vector: &Problem<'c>, lanes: Lanes<'c>, is_fused: Flag<'c>) {
    let (code, output) = (vector.code, vector.output());
    let unread = || [output.base.element, code.builder().integer_type(1)].map(|ty| code.zeros(ty, lanes.count)).into();
    let started = || [vector.apply(0, output.load(lanes), lanes)].into_iter().chain(lanes.mask).collect();
    let initial = code.choose(is_fused, started, unread);
    let last = reduce(std::slice::from_ref(vector), &vector.reductions(), &initial, &|points, state| {
        let (sum, is_read, inside) = (state[0], state[1], points[0].inside(lanes));
        let Some(mask) = inside.mask else { return state.to_vec() };
        let step = || {
            let b = code.builder();
            let old = b.select(is_read, sum, output.load(inside));
            vec![b.select(mask, points[0].step(old, inside, &[]), sum), b.binary("arith.ori", is_read, mask)]
        };
        code.choose(code.any(mask), step, || state.to_vec())
    });
    output.store(vector.apply_if(is_fused, 1, last[0], lanes), Lanes { mask: Some(last[1]), ..lanes });
}

type Step<'a, 'c> = &'a dyn Fn(&[Problem<'c>], &[Value<'c>]) -> Vec<Value<'c>>;

/// Folds `step` over the points of `indices`.
fn reduce<'c>(vectors: &[Problem<'c>], indices: &[Index], state: &[Value<'c>], step: Step<'_, 'c>) -> Vec<Value<'c>> {
    let [index, within @ ..] = indices else { return step(vectors, state) };
    vectors[0].code.range(0, vectors[0].extents[*index]).fold(state, |at, state| {
        reduce(&vectors.iter().map(|vector| vector.at(*index, at)).collect_vec(), within, state, step)
    })
}
