//! The memory that a read covers when tests for padding keep it inside an image.

use itertools::Itertools;
use raise_scop::{ArrayId, Expr, ExprKind, Polynomial, Scop};

use super::interval::Interval;
use crate::Result;

/// The offset of an array's only access, as factors of intervals that are narrower than those of its subscripts.
///
/// With `0 <= y * stride + u < h` known, that whole sum is one term.
pub fn clipped_offset(scop: &Scop, array: ArrayId) -> Result<Option<Vec<(Expr, Interval)>>> {
    let Ok(access) = scop.accesses(array).into_iter().exactly_one() else { return Ok(None) };
    let (slacks, _) = access.statement.guarded();
    let (slacks, varies) = (slacks.iter().map(|slack| scop.expand(&slack.to_expr())).collect_vec(), |atom: &Expr| {
        scop.variables.varies(atom)
    });
    if slacks.is_empty() || scop.is_written(array) || access.element.subscripts.len() != scop.array(array).strides.len()
    {
        return Ok(None);
    }
    let parts = access.element.subscripts.iter().zip(&scop.array(array).strides);
    let mut offset = parts.fold(Polynomial::default(), |sum, (subscript, stride)| {
        &sum + &(&scop.expand(subscript) * &scop.expand(stride))
    });
    let mut terms = Vec::new();
    for (low, high) in slacks.iter().tuple_combinations() {
        let (length, steps) = (low + high, low.collect(varies));
        let Some((counter, step)) = steps.iter().find(|(counter, _)| !counter.is_empty()) else { continue };
        let Some((factor, rest)) = offset.collect(varies).get(counter).map(|own| own.divide(step, |_| true)) else {
            continue;
        };
        if rest.is_zero() && !length.atoms().any(varies) {
            offset = &offset - &(&factor * low);
            terms.push((factor.to_expr(), [Expr::index(0), length.to_expr()]));
        }
    }
    for (atoms, factor) in offset.collect(varies) {
        terms.push(match &atoms[..] {
            [] => (Expr::index(1), [factor.to_expr(), factor.to_expr()]),
            [counter @ Expr { kind: ExprKind::Variable(_), .. }] => {
                (factor.to_expr(), scop.bounds(counter, &access.condition, access.statement.counters())?)
            }
            _ => return Ok(None),
        });
    }
    Ok(Some(terms))
}
