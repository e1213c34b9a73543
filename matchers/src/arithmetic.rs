//! Matches the arithmetic of a statement, up to commutativity, association and conversions.

use std::collections::BTreeSet;

use raise_scop::{BinaryOp, Element, Expr, ExprKind, UnaryOp, VarId};

use crate::{Algebra, Tactic};

type Indices = BTreeSet<usize>;

/// A tactic whose indices have been given to counters.
pub struct Binding<'a> {
    pub tactic: &'a Tactic,
    /// The counters of each index.
    pub counters: &'a [Vec<VarId>],
    pub target: &'a Element,
    pub algebra: Algebra,
}

/// An expression that multiplies or divides.
#[derive(Clone)]
struct Factor {
    inverse: bool,
    expr: Expr,
}

impl Binding<'_> {
    /// The indices with which an expression varies.
    pub fn indices(&self, expr: &Expr) -> Indices {
        expr.variables()
            .filter_map(|variable| self.counters.iter().position(|counters| counters.contains(&variable)))
            .collect()
    }

    /// If `value` is the tactic's update of the target, an equivalent in which each operand is computed on its own.
    pub fn update(&self, value: &Expr) -> Option<Expr> {
        let sum = unconverted(value);
        let (mut products, mut rest) = (Vec::new(), Vec::new());
        for (subtracted, term) in sum.terms() {
            match self.product(term).filter(|_| !self.reads_target(term)) {
                Some(product) => products.push((subtracted, product)),
                None => rest.push((subtracted, term)),
            }
        }
        if products.is_empty() {
            return None;
        }
        if !self.tactic.sums() {
            // Each element is written once, so anything may take the place of its old value.
            return Some(value.clone());
        }
        let [(false, old)] = rest[..] else { return None };
        let accumulator = unconverted(old);
        if !matches!(&accumulator.kind, ExprKind::Element(element) if element == self.target) {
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
        let sign = products[0].0;
        let addend = Expr::sum(sum.ty, products.into_iter().map(|(subtracted, term)| (subtracted != sign, term)));
        Some(Expr::sum(value.ty, [(false, accumulator.clone()), (sign, addend.convert(value.ty))]))
    }

    fn reads_target(&self, expr: &Expr) -> bool {
        expr.elements().any(|element| element == self.target)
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
        let mut operands = Vec::new();
        for (operand, mut group) in
            self.tactic.factors.iter().zip(groups).filter(|(operand, _)| !operand.indices.is_empty())
        {
            group.iter().find(|factor| self.indices(&factor.expr).len() == operand.indices.len())?;
            group.sort_by_key(|factor| factor.inverse);
            operands.push(group);
        }
        // An operand that only divides cannot be computed on its own without a reciprocal, which rounds.
        if operands.iter().any(|group| group[0].inverse) {
            return Some(term.clone());
        }
        operands.into_iter().map(multiply).reduce(|left, right| Some(Expr::binary(BinaryOp::Mul, left?, right?)))?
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

fn factors(product: &Expr, inverse: bool) -> Vec<Factor> {
    match &product.kind {
        ExprKind::Binary(BinaryOp::Mul, left, right) => [factors(left, inverse), factors(right, inverse)].concat(),
        ExprKind::Binary(BinaryOp::Div, left, right) if product.ty.is_float() => {
            [factors(left, inverse), vec![Factor { inverse: !inverse, expr: (**right).clone() }]].concat()
        }
        _ => vec![Factor { inverse, expr: product.clone() }],
    }
}

/// Joins factors from left to right. The first is never a divisor.
fn multiply(factors: Vec<Factor>) -> Option<Expr> {
    let mut factors = factors.into_iter();
    let first = factors.next()?.expr;
    Some(factors.fold(first, |left, next| {
        Expr::binary(if next.inverse { BinaryOp::Div } else { BinaryOp::Mul }, left, next.expr)
    }))
}
