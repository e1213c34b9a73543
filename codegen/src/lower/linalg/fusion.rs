//! Finds the operations just before and after a reduction that touch each element of its output once, and fuses them.

use itertools::{Itertools, izip};
use melior::ir::operation::OperationLike;

use super::{
    operand::{Motion, Operand},
    problem::{Index, Pointwise, Problem},
};
use crate::{
    builder::{Op, Value},
    lower::{code::Flag, edit},
};

/// Whether `second` comes after `first` with nothing between them that touches memory, and has a view of the same
/// array as its output.
pub fn follows(first: Op, second: Op) -> bool {
    let is_pure = |operation: &Op| {
        let name = edit::name(*operation);
        let kinds =
            ["arith.", "math.", "memref.reinterpret_cast", "builtin.", "llvm.extractvalue", "llvm.getelementptr"];
        kinds.iter().any(|kind| name.starts_with(kind))
    };
    let mut later = std::iter::successors(first.next_in_block(), |operation| operation.next_in_block());
    later.find(|operation| !is_pure(operation)).is_some_and(|next| next.to_raw().ptr == second.to_raw().ptr)
        && output_array(first) == output_array(second)
}

fn output_array(operation: Op<'_>) -> Option<Value<'_>> {
    let view = operation.operands().last()?;
    let cast = edit::definition(view).filter(|&it| edit::is(it, "memref.reinterpret_cast"));
    Some(cast.and_then(|cast| cast.operand(0).ok()).unwrap_or(view))
}

/// Whether a problem reduces to several elements, and [`Problem::tightened`] can tell which.
pub fn takes_steps(main: &Problem) -> bool {
    let is_idle = main.formula.result == main.formula.accumulator;
    !is_idle && !main.reductions().is_empty() && !main.output().axes.is_empty() && main.pairs().is_some()
}

/// Whether `step` can be fused into `main`, if it turns out to [`cover`] the same elements.
pub fn fits(step: &Problem, main: &Problem) -> bool {
    // Lanes that a constraint rules out are computed and dropped, unless calls take one element at a time.
    let may_speculate = main.constraints.is_empty() || step.formula.is_harmless() || step.formula.has_calls();
    step.reductions().is_empty()
        && step.output().axes.len() == main.output().axes.len()
        && step.output().base.element == main.output().base.element
        && step.constraints.len() == main.output_constraints().count()
        && may_speculate
}

/// Whether two problems that [`fits`] accepts have the same output elements, under the same indices.
pub fn cover<'c>(step: &Problem<'c>, main: &Problem<'c>) -> Flag<'c> {
    let numbers = |problem: &Problem<'c>| {
        let (output, constraints) = (problem.output(), problem.output_constraints());
        let motions = [&output.motion].into_iter().chain(constraints.clone().map(|constraint| &constraint.motion));
        let lists = motions.map(|motion| &motion.strides).chain([&problem.extents]);
        let by_axis = lists.flat_map(|list| output.axes.iter().map(|&axis| list[axis]));
        by_axis.chain(constraints.map(|constraint| constraint.offset)).chain([output.base.as_int()]).collect_vec()
    };
    izip!(numbers(step), numbers(main)).fold(main.code.flag(1), |all, (left, right)| all & left.equals(right))
}

/// `step`, in the indices of `main`.
pub fn pointwise<'c>(step: &Problem<'c>, main: &Problem<'c>) -> Pointwise<'c> {
    let pairs: Vec<(&Index, &Index)> = step.output().axes.iter().zip(&main.output().axes).collect();
    let renamed = |input: &Operand<'c>| {
        let (mut axes, mut strides) = (Vec::new(), vec![main.code.int(0); main.extents.len()]);
        for &(&own, &index) in pairs.iter().filter(|(own, _)| input.axes.contains(own)) {
            axes.push(index);
            strides[index] = input.motion.strides[own];
        }
        Operand { base: input.base, axes, motion: Motion::even(strides) }
    };
    let inputs = step.inputs().iter().map(renamed).collect();
    Pointwise { formula: step.formula.clone(), inputs, scalars: step.scalars.clone() }
}
