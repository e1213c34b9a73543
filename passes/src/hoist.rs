//! Moves calls of the mathematics library out of the loops that do not change their arguments.
//!
//! LLVM cannot, because a call may set `errno`. Here it moves only to where the source is sure to make it.

use std::collections::BTreeSet;

use itertools::Itertools;
use raise_scop::{ArrayId, Definition, Element, Expr, ExprKind, Origin, Role, Scop, Statement};

/// The most temporaries that are written out in the arguments of one call.
const MAX_RESOLVED: usize = 16;

pub fn hoist_calls(scop: &mut Scop) {
    let mut position = 0;
    while position < scop.statements.len() {
        let mut value = scop.statements[position].value.clone();
        use_constants(scop, position, &mut value);
        for depth in 0..scop.statements[position].loops.len() {
            let mut hoisted = Vec::new();
            take_invariant_calls(scop, position, depth, &mut value, &mut hoisted);
            let start = scop.loop_around(position, depth).start;
            position += hoisted.len();
            scop.statements.splice(start..start, hoisted);
        }
        scop.statements[position].value = value;
        position += 1;
    }
}

/// Folds each call as its constant arguments allow. One that has no others, and cannot fail, joins the definitions.
fn use_constants(scop: &mut Scop, position: usize, expr: &mut Expr) {
    expr.operands_mut().into_iter().for_each(|operand| use_constants(scop, position, operand));
    let ExprKind::Math(_, arguments) = &mut expr.kind else { return };
    for argument in arguments {
        if let Some(value) = resolve(scop, position, argument, &|_| false).as_ref().and_then(Expr::as_float) {
            *argument = Expr::float(argument.ty, value);
        }
    }
    *expr = expr.clone().fold_call();
    if let ExprKind::Math(function, arguments) = &expr.kind
        && let Some([Some(only)]) = arguments.iter().map(Expr::as_float).collect_array()
        && (!function.sets_errno() && only.is_finite()
            || function.harmless_range().is_some_and(|[low, high]| low < only && only < high))
    {
        let variable = scop.variables.add(function.name(), expr.ty, Role::Value);
        let value = std::mem::replace(expr, scop.variables.read(variable));
        scop.definitions.push(Definition { variable, value });
    }
}

/// Replaces the calls that the loop at `depth` does not change by scalars, and adds the statements that set those.
fn take_invariant_calls(scop: &mut Scop, position: usize, depth: usize, expr: &mut Expr, hoisted: &mut Vec<Statement>) {
    if let ExprKind::Math(function, _) = expr.kind
        && function.is_costly()
        && let Some(value) = invariant(scop, position, depth, expr)
    {
        let array = scop.add_array(function.name(), expr.ty, Origin::TEMPORARY);
        let (number, user) = (scop.fresh_number(), &scop.statements[position]);
        let condition = scop.variables.project_out(&user.condition, user.counters().skip(depth)).coalesce();
        let target = Element { array, subscripts: Vec::new() };
        *expr = scop.read(target.clone());
        hoisted.push(Statement {
            number,
            span: user.span,
            loops: user.loops[..depth].to_vec(),
            condition,
            target,
            value,
        });
        return;
    }
    let always_evaluated = if matches!(expr.kind, ExprKind::Select(..)) { 1 } else { usize::MAX };
    for operand in expr.operands_mut().into_iter().take(always_evaluated) {
        take_invariant_calls(scop, position, depth, operand, hoisted);
    }
}

/// An expression that has the same value before the loop at `depth`.
fn invariant(scop: &Scop, position: usize, depth: usize, expr: &Expr) -> Option<Expr> {
    let written: BTreeSet<ArrayId> =
        scop.statements[scop.loop_around(position, depth)].iter().map(|statement| statement.target.array).collect();
    let inner = scop.statements[position].counters().skip(depth).collect_vec();
    resolve(scop, position, expr, &|array| !written.contains(&array))
        .filter(|value| !value.variables().any(|variable| inner.contains(&variable)))
}

/// Writes out the scalars in an expression of the statement at `position`, until it reads only `stable` arrays.
fn resolve(scop: &Scop, position: usize, expr: &Expr, stable: &impl Fn(ArrayId) -> bool) -> Option<Expr> {
    let (mut resolved, mut budget) = (expr.clone(), MAX_RESOLVED);
    let mut pending = vec![(position, &mut resolved)];
    while let Some((reader, part)) = pending.pop() {
        match &part.kind {
            ExprKind::Element(element) if !stable(element.array) => {
                budget = budget.checked_sub(1)?;
                let writer = source(scop, reader, element)?;
                *part = scop.statements[writer].value.clone();
                pending.push((writer, part));
            }
            _ => pending.extend(part.operands_mut().into_iter().map(|operand| (reader, operand))),
        }
    }
    Some(resolved)
}

/// The position of the statement whose value every instance of `reader` finds in a scalar.
fn source(scop: &Scop, reader: usize, scalar: &Element) -> Option<usize> {
    let writes = |statement: &Statement| statement.target.array == scalar.array;
    let writer = scop.statements[..reader].iter().rposition(writes).filter(|_| scalar.subscripts.is_empty())?;
    let (write, read) = (&scop.statements[writer], &scop.statements[reader]);
    let depth = write.loops.len();
    let end = if read.loops.len() > depth { scop.loop_around(reader, depth).end } else { reader };
    let reaches = read.loops.starts_with(&write.loops) && read.condition.is_subset(&write.condition) == Ok(true);
    (reaches && !scop.statements[reader..end].iter().any(writes)).then_some(writer)
}
