//! The forms that one piece of arithmetic takes in an expression, and the form that suits a kernel.

use itertools::Itertools;
use raise_scop::{BinaryOp, Comparison, Expr, ExprKind, Factor, UnaryOp};

use super::{Algebra, Subject};
use crate::notation::Extreme;

/// A statement's value as an addition to its target.
pub struct Addition {
    /// Each with its sign.
    pub terms: Vec<Expr>,
    /// The terms that read the target.
    pub old: Vec<Expr>,
}

/// An expression, and the operand of each conversion around it, down to the first that is none.
fn conversions(expr: &Expr) -> impl Iterator<Item = &Expr> {
    std::iter::successors(
        Some(expr),
        |expr| if let ExprKind::Convert(operand) = &expr.kind { Some(&**operand) } else { None },
    )
}

pub fn negated_if(negates: bool, expr: &Expr) -> Expr {
    match &expr.kind {
        _ if !negates => expr.clone(),
        ExprKind::Unary(UnaryOp::Negate, operand) => Expr::clone(operand),
        _ => Expr::unary(UnaryOp::Negate, expr.clone()),
    }
}

/// The terms of a sum with their signs, where a fused multiply-add is a sum too.
pub fn signed_terms(sum: &Expr) -> Vec<Expr> {
    let terms = |(subtracted, term): (bool, &Expr)| match &term.kind {
        ExprKind::Math(function, arguments) if function.name() == "fma" && !subtracted => {
            let product = Expr::binary(BinaryOp::Mul, arguments[0].clone(), arguments[1].clone());
            [signed_terms(&arguments[2]), vec![product]].concat()
        }
        _ => vec![negated_if(subtracted, term)],
    };
    sum.terms().into_iter().flat_map(terms).collect()
}

/// A choice between two values, as the one that is taken when `[low, high]` are in that order and the other.
fn ordered_choice(expr: &Expr) -> Option<([&Expr; 2], [&Expr; 2])> {
    let ExprKind::Select(test, then, otherwise) = &expr.kind else { return None };
    let (mut test, mut arms) = (test.unconverted(), [&**then, &**otherwise]);
    while let ExprKind::Unary(UnaryOp::Not, opposite) = &test.kind {
        test = opposite.unconverted();
        arms.reverse();
    }
    match &test.kind {
        ExprKind::Compare(Comparison::Lt | Comparison::Le, low, high)
        | ExprKind::Compare(Comparison::Gt | Comparison::Ge, high, low) => Some(([low, high], arms)),
        _ => None,
    }
}

/// The two values of which an expression is the least or the greatest.
pub fn extreme(expr: &Expr) -> Option<(Extreme, [&Expr; 2])> {
    match &expr.kind {
        ExprKind::Binary(BinaryOp::Min, a, b) => Some((Extreme::Least, [a, b])),
        ExprKind::Binary(BinaryOp::Max, a, b) => Some((Extreme::Greatest, [a, b])),
        ExprKind::Math(function, both) if function.name() == "fmin" => Some((Extreme::Least, [&both[0], &both[1]])),
        ExprKind::Math(function, both) if function.name() == "fmax" => Some((Extreme::Greatest, [&both[0], &both[1]])),
        _ => {
            let (compared, arms) = ordered_choice(expr)?;
            let ([low, high], bare) = (compared.map(Expr::unconverted), arms.map(Expr::unconverted));
            let kinds = [(Extreme::Least, [low, high]), (Extreme::Greatest, [high, low])];
            kinds.into_iter().find(|(_, order)| *order == bare).map(|(kind, _)| (kind, arms))
        }
    }
}

/// The value of which an expression is the magnitude.
pub fn magnitude(expr: &Expr) -> Option<&Expr> {
    if let ExprKind::Math(function, arguments) = &expr.kind {
        return arguments.first().filter(|_| function.name() == "fabs");
    }
    let ([low, high], [then, otherwise]) = ordered_choice(expr)?;
    let is_zero = |expr: &Expr| *expr.unconverted() == Expr::zero(expr.unconverted().ty);
    let (value, kept, flipped) = if is_zero(high) { (low, otherwise, then) } else { (high, then, otherwise) };
    let is_same = |a: &Expr, b: &Expr| a.unconverted() == b.unconverted();
    let is_negation = matches!(&flipped.unconverted().kind, ExprKind::Unary(UnaryOp::Negate, of) if is_same(of, value));
    ((is_zero(low) || is_zero(high)) && is_same(kept, value) && is_negation).then_some(value)
}

impl Subject<'_> {
    pub(super) fn is_target(&self, expr: &Expr) -> bool {
        matches!(&expr.unconverted().kind, ExprKind::Element(element) if *element == self.statement.target)
    }

    pub(super) fn reads_target(&self, expr: &Expr) -> bool {
        expr.elements().contains(&self.statement.target)
    }

    pub(super) fn addition(&self, value: &Expr) -> Addition {
        let (old, terms) = signed_terms(value.unconverted()).into_iter().partition(|term| self.reads_target(term));
        Addition { terms, old }
    }

    /// A scaled sum of products as a product for each. Anything else stays whole.
    pub(super) fn multiplied_out(&self, term: &Expr) -> Vec<Expr> {
        let (mut factors, whole) = (term.factors(), self.counters(term));
        let is_product = |(_, part): &(bool, &Expr)| {
            let spans_all = |read| self.counters(&self.scop.read(read)) == whole;
            self.counters(part) == whole && !part.elements().cloned().any(spans_all)
        };
        let widest = factors.iter().positions(|factor| self.counters(&factor.expr) == whole).exactly_one();
        let Some(sum) = widest.ok().filter(|at| !factors[*at].inverse).map(|at| factors.remove(at).expr) else {
            return vec![term.clone()];
        };
        if sum.terms().len() == 1 || !sum.terms().iter().all(is_product) {
            return vec![term.clone()];
        }
        let scaled = |(subtracted, part): (bool, &Expr)| {
            Expr::product(term.ty, [negated_if(subtracted, part).factors(), factors.clone()].concat())
        };
        sum.terms().into_iter().map(scaled).collect()
    }

    /// The statement's value with each operand computed on its own, as far as the algebra allows.
    pub(super) fn regrouped(&self) -> Expr {
        let value = self.value;
        let (sum, Addition { terms, old }) = (value.unconverted(), self.addition(value));
        let [old] = &old[..] else { return value.clone() };
        // Truncation commutes with addition, but rounding does not.
        let is_integer = [value, old]
            .into_iter()
            .flat_map(conversions)
            .all(|step| step.ty.is_integer() && step.ty.size() >= value.ty.size());
        let is_fused = sum
            .terms()
            .iter()
            .any(|(_, term)| matches!(term.kind, ExprKind::Math(function, _) if function.name() == "fma"));
        let may_round = sum == value && old == old.unconverted() && self.algebra == Algebra::Associative && !is_fused;
        if terms.is_empty() || !self.is_target(old) || !(is_integer || may_round) {
            return value.clone();
        }
        let products =
            terms.iter().flat_map(|term| self.multiplied_out(term)).map(|term| self.by_operand(&term)).collect_vec();
        let sign = products[0].0;
        let addend = Expr::sum(sum.ty, products.into_iter().map(|(subtracted, term)| (subtracted != sign, term)));
        Expr::sum(value.ty, [(false, old.unconverted().clone()), (sign, addend.convert(value.ty))])
    }

    /// A product with each factor next to the smallest one that varies with all that it does, and its sign.
    fn by_operand(&self, term: &Expr) -> (bool, Expr) {
        let (subtracted, term) = match &term.kind {
            ExprKind::Unary(UnaryOp::Negate, operand) => (true, &**operand),
            _ => (false, term),
        };
        let factors = term.factors();
        let sets =
            factors.iter().filter(|factor| !factor.inverse).map(|factor| self.counters(&factor.expr)).collect_vec();
        let home = |factor: &Factor| {
            let own = self.counters(&factor.expr);
            // A vector beside a matrix is an operand too: scaling it is cheaper.
            let is_operand = |set: &&u32| {
                **set != 0 && sets.iter().all(|other| *set & other != **set || other == *set || *other == self.all())
            };
            sets.iter().filter(is_operand).filter(|set| *set & own == own).min_by_key(|set| set.count_ones()).copied()
        };
        let Some(homes) = factors.iter().map(home).collect::<Option<Vec<_>>>() else {
            return (subtracted, term.clone());
        };
        let operands = homes.iter().unique().map(|set| {
            let members = factors.iter().zip(&homes).filter(|(_, home)| *home == set).map(|(factor, _)| factor.clone());
            Expr::product(term.ty, members.sorted_by_key(|factor| factor.inverse).collect())
        });
        (
            subtracted,
            operands.reduce(|left, right| Expr::binary(BinaryOp::Mul, left, right)).unwrap_or_else(|| term.clone()),
        )
    }
}
