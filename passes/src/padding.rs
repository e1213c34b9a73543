//! Skips the terms of a sum in which padding makes one factor zero.
//!
//! Zero times a weight that is not finite is no zero, so a scan first checks the weights.

use itertools::Itertools;
use raise_matchers::Algebra;
use raise_scop::{BinaryOp, Comparison, Expr, ExprKind, Scop, Statement, UnaryOp};

use crate::cost::kept_and_summed;
use crate::scan::Scan;

pub fn skip_zeros(scop: &mut Scop, algebra: Algebra) -> Vec<Scan> {
    let mut scans = Vec::new();
    for position in 0..scop.statements.len() {
        let mut sum = scop.statements[position].clone();
        let Some(Padded { choice, inside, pixel, weight }) = Padded::of(scop, &sum) else { continue };
        if weight.ty.is_float() {
            if algebra == Algebra::Exact || weight.elements().any(|element| scop.is_written(element.array)) {
                continue;
            }
            scans.push(finite(scop, &sum, &weight));
        }
        sum.value.replace(&mut |part| (*part == choice).then(|| pixel.clone()));
        match scop.variables.set(&inside) {
            Some(holds) => sum.condition = sum.condition.intersect(&holds).coalesce(),
            None => sum.value = Expr::select(inside, sum.value, scop.read(sum.target.clone())),
        }
        scop.statements[position] = sum;
    }
    scans
}

/// The one term of a sum is `(inside ? pixel : 0) * weight`.
struct Padded {
    choice: Expr,
    inside: Expr,
    pixel: Expr,
    /// An element, perhaps converted.
    weight: Expr,
}

fn is_zero(arm: &Expr) -> bool {
    match &arm.kind {
        ExprKind::Select(_, then, otherwise) => is_zero(then) && is_zero(otherwise),
        _ => *arm == Expr::zero(arm.ty),
    }
}

impl Padded {
    fn of(scop: &Scop, sum: &Statement) -> Option<Self> {
        let [(_, term)] = sum.addends()?[..] else { return None };
        let factors = term.factors().into_iter().map(|factor| (!factor.inverse).then_some(factor.expr));
        let [a, b] = factors.collect::<Option<Vec<_>>>()?.into_iter().collect_array()?;
        let is_element = |factor: &Expr| matches!(factor.unconverted().kind, ExprKind::Element(_));
        let (choice, weight) = if is_element(&a) { (b.unconverted().clone(), a) } else { (a.unconverted().clone(), b) };
        let (ExprKind::Select(test, then, otherwise), true) = (&choice.kind, is_element(&weight)) else {
            return None;
        };
        let (inside, pixel) = match (is_zero(then), is_zero(otherwise)) {
            (false, true) => (Expr::clone(test), Expr::clone(then)),
            (true, false) => (Expr::unary(UnaryOp::Not, Expr::clone(test)), Expr::clone(otherwise)),
            _ => return None,
        };
        let is_window =
            inside.inequalities(true).1 && scop.variables.varies(&inside) && !kept_and_summed(sum, 0).1.is_empty();
        is_window.then_some(Self { choice, inside, pixel, weight })
    }
}

fn finite(scop: &mut Scop, sum: &Statement, weight: &Expr) -> Scan {
    let (loops, others): (Vec<_>, Vec<_>) =
        sum.loops.iter().copied().partition(|it| weight.variables().contains(&it.variable));
    let condition = scop.variables.project_out(&sum.condition, others.iter().map(|counter| counter.variable));
    let test = Expr::compare(
        Comparison::Eq,
        Expr::binary(BinaryOp::Sub, weight.clone(), weight.clone()),
        Expr::zero(weight.ty),
    );
    Scan::for_all(
        scop,
        Statement { loops, condition, value: test, ..sum.clone() },
        "the weights that padding multiplies by zero are finite",
    )
}
