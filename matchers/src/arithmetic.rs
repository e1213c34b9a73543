//! Matches the arithmetic of a statement, up to commutativity, association and conversions.

use std::collections::BTreeSet;

use raise_scop::{BinaryOp, Element, Expr, ExprKind, UnaryOp, VarId};

use crate::{Algebra, Tactic};

type Indices = BTreeSet<usize>;

/// A tactic whose indices have been given to counters.
pub struct Binding<'a> {
    pub tactic: &'a Tactic,
    /// The counter of each index.
    pub counters: &'a [VarId],
    pub target: &'a Element,
    pub algebra: Algebra,
}

/// A term that is added or subtracted, or a factor that multiplies or divides.
#[derive(Clone)]
struct Part {
    inverse: bool,
    expr: Expr,
}

impl Binding<'_> {
    /// The indices with which an expression varies.
    pub fn indices(&self, expr: &Expr) -> Indices {
        expr.variables().filter_map(|variable| self.counters.iter().position(|counter| *counter == variable)).collect()
    }

    /// If `value` is the tactic's update of the target, an equivalent in which each operand is computed on its own.
    pub fn update(&self, value: &Expr) -> Option<Expr> {
        let sum = unconverted(value);
        let (mut products, mut rest) = (Vec::new(), Vec::new());
        for term in terms(sum, false) {
            if self.reads_target(&term.expr) {
                rest.push(term);
            } else {
                products.push(Part { expr: self.product(&term.expr)?, ..term });
            }
        }
        if products.is_empty() {
            return None;
        }
        if !self.tactic.sums() {
            // Each element is written once, so it may be scaled or overwritten as well.
            let is_scaled_target =
                |term: &Part| term.expr.elements().all(|element| element == self.target || self.is_fixed(element));
            return rest.iter().all(is_scaled_target).then(|| value.clone());
        }
        let [Part { inverse: false, expr: old }] = rest.as_slice() else { return None };
        let accumulator = unconverted(old);
        if !matches!(accumulator.kind, ExprKind::Element(_)) {
            return None;
        }
        // Truncation commutes with addition, but rounding does not.
        let is_integer = [value, old]
            .into_iter()
            .flat_map(conversions)
            .all(|step| step.ty.is_integer() && step.ty.size() >= value.ty.size());
        if !is_integer && (sum != value || old != accumulator || self.algebra == Algebra::Exact) {
            return Some(value.clone());
        }
        let sign = products[0].inverse;
        let addend = combine(
            products.into_iter().map(|term| Part { inverse: term.inverse != sign, ..term }),
            BinaryOp::Add,
            BinaryOp::Sub,
        )?;
        Some(Expr::binary(
            if sign { BinaryOp::Sub } else { BinaryOp::Add },
            accumulator.clone(),
            addend.convert(value.ty),
        ))
    }

    fn reads_target(&self, expr: &Expr) -> bool {
        expr.elements().any(|element| element == self.target)
    }

    fn is_fixed(&self, element: &Element) -> bool {
        element.subscripts.iter().all(|subscript| self.indices(subscript).is_empty())
    }

    /// If `term` is the tactic's product, or a scaled sum of such products, the same with its factors regrouped.
    fn product(&self, term: &Expr) -> Option<Expr> {
        if let Some(regrouped) = self.regroup(term) {
            return Some(if term.ty.is_float() && self.algebra == Algebra::Exact { term.clone() } else { regrouped });
        }
        let mut copy = term.clone();
        let is_scale = |factor: &Expr| self.operand_for(&self.indices(factor)).is_some();
        match &mut copy.kind {
            ExprKind::Convert(inner) | ExprKind::Unary(UnaryOp::Negate, inner) => **inner = self.product(inner)?,
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, left, right) => {
                (**left, **right) = (self.product(left)?, self.product(right)?)
            }
            ExprKind::Binary(BinaryOp::Mul | BinaryOp::Div, left, right) => match self.product(left) {
                Some(product) if is_scale(right) => **left = product,
                _ if is_scale(left) && matches!(term.kind, ExprKind::Binary(BinaryOp::Mul, ..)) => {
                    **right = self.product(right)?
                }
                _ => return None,
            },
            _ => return None,
        }
        Some(copy)
    }

    /// The smallest operand of which a factor with these indices can be a part.
    fn operand_for(&self, indices: &Indices) -> Option<usize> {
        let factors = &self.tactic.factors;
        if indices.is_empty() && factors.iter().all(|operand| !operand.indices.is_empty()) {
            return None;
        }
        let fits = |at: &usize| {
            !factors[*at].indices.is_empty() && indices.iter().all(|index| factors[*at].indices.contains(index))
        };
        (0..factors.len()).filter(fits).min_by_key(|at| factors[*at].indices.len())
    }

    /// A product of factors as a product of the tactic's operands.
    fn regroup(&self, term: &Expr) -> Option<Expr> {
        let mut groups = vec![Vec::new(); self.tactic.factors.len()];
        for factor in factors(term, false) {
            groups[self.operand_for(&self.indices(&factor.expr))?].push(factor);
        }
        let operands = self.tactic.factors.iter().zip(groups).filter(|(operand, _)| !operand.indices.is_empty());
        let operands = operands.map(|(operand, mut group)| {
            let is_whole = |factor: &Part| !factor.inverse && self.indices(&factor.expr).len() == operand.indices.len();
            group.iter().any(is_whole).then_some(())?;
            group.sort_by_key(|factor| factor.inverse);
            combine(group, BinaryOp::Mul, BinaryOp::Div)
        });
        operands.reduce(|left, right| Some(Expr::binary(BinaryOp::Mul, left?, right?)))?
    }
}

/// An expression, and the operand of each conversion around it, down to the first that is none.
fn conversions(expr: &Expr) -> impl Iterator<Item = &Expr> {
    std::iter::successors(
        Some(expr),
        |expr| if let ExprKind::Convert(operand) = &expr.kind { Some(&**operand) } else { None },
    )
}

fn unconverted(expr: &Expr) -> &Expr {
    conversions(expr).last().unwrap_or(expr)
}

fn terms(sum: &Expr, inverse: bool) -> Vec<Part> {
    match &sum.kind {
        ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), left, right) => {
            [terms(left, inverse), terms(right, inverse != (*op == BinaryOp::Sub))].concat()
        }
        ExprKind::Unary(UnaryOp::Negate, operand) => terms(operand, !inverse),
        _ => vec![Part { inverse, expr: sum.clone() }],
    }
}

fn factors(product: &Expr, inverse: bool) -> Vec<Part> {
    match &product.kind {
        ExprKind::Binary(BinaryOp::Mul, left, right) => [factors(left, inverse), factors(right, inverse)].concat(),
        ExprKind::Binary(BinaryOp::Div, left, right) if product.ty.is_float() => {
            [factors(left, inverse), vec![Part { inverse: !inverse, expr: (**right).clone() }]].concat()
        }
        _ => vec![Part { inverse, expr: product.clone() }],
    }
}

/// Joins parts from left to right. The first is never an inverse.
fn combine(parts: impl IntoIterator<Item = Part>, op: BinaryOp, inverse_op: BinaryOp) -> Option<Expr> {
    let mut parts = parts.into_iter();
    let first = parts.next()?.expr;
    Some(parts.fold(first, |left, part| Expr::binary(if part.inverse { inverse_op } else { op }, left, part.expr)))
}
