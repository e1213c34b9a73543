//! Takes affine choices out of sums, so that each case is a plain statement.

use itertools::Itertools;
use raise_scop::{Expr, ExprKind, Scop, Statement};

/// Each flag doubles the operations to compile.
const MAX_FLAGS: usize = 2;

pub fn split(scop: &mut Scop) {
    split_each(scop, starts);
    (0..MAX_FLAGS).for_each(|_| split_each(scop, flags));
}

fn split_each(scop: &mut Scop, split: fn(&mut Scop, &Statement) -> Option<[Statement; 2]>) {
    for statement in std::mem::take(&mut scop.statements) {
        let cases = (statement.loops.len() >= 2).then(|| split(scop, &statement)).flatten();
        scop.statements.extend(cases.map_or_else(|| vec![statement], Vec::from));
    }
}

/// Rewrites `c = (k == 0 ? start : c) + x` as `if (k == 0) c = start; c = c + x`.
fn starts(scop: &mut Scop, statement: &Statement) -> Option<[Statement; 2]> {
    let old = scop.read(statement.target.clone());
    let reads_target = |term: &Expr| term.elements().any(|element| element.array == statement.target.array);
    let terms = statement.value.terms().into_iter();
    let (_, choice) = terms.filter(|(_, term)| reads_target(term)).exactly_one().ok()?;
    let ExprKind::Select(test, then, otherwise) = &choice.kind else { return None };
    let holds = scop.variables.set(test).filter(|_| *choice != statement.value)?;
    let (start, condition) = match (**then == old, **otherwise == old) {
        (false, true) => (then, statement.condition.intersect(&holds)),
        (true, false) => (otherwise, statement.condition.subtract(&holds)),
        _ => return None,
    };
    let mut sum = statement.clone();
    sum.value.replace(&mut |part| (part == choice).then(|| old.clone()));
    Some([Statement { number: scop.fresh_number(), condition, value: Expr::clone(start), ..statement.clone() }, sum])
}

/// Splits a sum whose operand an affine test chooses, as in `transposed ? a[k][i] : a[i][k]` or `k <= i ? ... : ...`.
fn flags(scop: &mut Scop, statement: &Statement) -> Option<[Statement; 2]> {
    statement.addends()?;
    let sums = !crate::cost::kept_and_summed(statement, 0).1.is_empty();
    let (flag, holds) = statement.value.walk().find_map(|part| match &part.kind {
        ExprKind::Select(flag, ..) if part.elements().next().is_some() && (sums || !scop.variables.varies(flag)) => {
            Some((flag, scop.variables.set(flag)?))
        }
        _ => None,
    })?;
    let case = |(is_set, condition)| {
        let mut value = statement.value.clone();
        value.replace(&mut |part: &Expr| match &part.kind {
            ExprKind::Select(test, then, otherwise) if test == flag => {
                Some(Expr::clone(if is_set { then } else { otherwise }))
            }
            _ => None,
        });
        Statement { number: scop.fresh_number(), condition, value, ..statement.clone() }
    };
    Some([(true, statement.condition.intersect(&holds)), (false, statement.condition.subtract(&holds))].map(case))
}
