//! Makes a call whose value is unused only for the arguments with which it may set `errno`.

use std::collections::BTreeSet;

use itertools::Itertools;
use raise_scop::{ArrayId, BinaryOp, Comparison, Expr, ExprKind, Scop};

pub fn skip_harmless_calls(scop: &mut Scop) {
    let used = used_arrays(scop);
    for statement in scop.statements.iter_mut().filter(|statement| !used.contains(&statement.target.array)) {
        keep_errors(&mut statement.value);
    }
}

/// The arrays on whose values memory, a result, `errno` or a trap depends.
fn used_arrays(scop: &Scop) -> BTreeSet<ArrayId> {
    let parts = scop.statements.iter().flat_map(|statement| statement.value.walk());
    let deciding = parts.filter_map(|part| match &part.kind {
        ExprKind::Select(test, ..) if part.walk().any(Expr::may_set_errno) => Some(&**test),
        ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..) if !part.ty.is_float() => Some(part),
        _ => part.may_set_errno().then_some(part),
    });
    let observed = deciding.chain(scop.results.iter().map(|(_, value)| value)).flat_map(Expr::elements);
    let memory = (0..scop.arrays.len()).map(ArrayId).filter(|array| !scop.array(*array).is_owned());
    let (mut used, mut pending) = (BTreeSet::new(), observed.map(|element| element.array).chain(memory).collect_vec());
    while let Some(array) = pending.pop() {
        if used.insert(array) {
            let writes = scop.statements.iter().filter(|statement| statement.target.array == array);
            pending.extend(writes.flat_map(|write| write.value.elements()).map(|element| element.array));
        }
    }
    used
}

/// Changes the value of an expression in any way that leaves its errors.
fn keep_errors(expr: &mut Expr) {
    match &mut expr.kind {
        ExprKind::Math(function, arguments) if function.sets_errno() => {
            if let (Some([low, high]), [argument]) = (function.harmless_range(), &arguments[..]) {
                let is =
                    |comparison, bound| Expr::compare(comparison, argument.clone(), Expr::float(argument.ty, bound));
                let is_harmless = is(Comparison::Gt, low).and(is(Comparison::Lt, high));
                *expr = Expr::select(is_harmless, Expr::zero(expr.ty), expr.clone());
            }
        }
        ExprKind::Select(_, then, otherwise) => [then, otherwise].into_iter().for_each(|arm| keep_errors(arm)),
        // Another value could make an integer division trap.
        _ if !expr.ty.is_float() => {}
        _ => expr.operands_mut().into_iter().filter(|operand| operand.ty.is_float()).for_each(keep_errors),
    }
}
