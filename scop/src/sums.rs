//! Expressions and statements as sums of terms, and terms as products.

use crate::{BinaryOp, Comparison, Element, Expr, ExprKind, Statement, Type, UnaryOp};

/// An expression that multiplies or divides.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Factor {
    pub inverse: bool,
    pub expr: Expr,
}

/// A way to combine terms whose order matters, if at all, only to rounding or to the sign of a zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    Sum,
    Least,
    Greatest,
}

impl Expr {
    /// The factors of a product, where a negation is one too. Anything else is one factor.
    pub fn factors(&self) -> Vec<Factor> {
        let plain = |expr| vec![Factor { inverse: false, expr }];
        match &self.kind {
            ExprKind::Binary(BinaryOp::Mul, left, right) => [left.factors(), right.factors()].concat(),
            ExprKind::Binary(BinaryOp::Div, left, right) if self.ty.is_float() => {
                [left.factors(), vec![Factor { inverse: true, expr: Self::clone(right) }]].concat()
            }
            ExprKind::Unary(UnaryOp::Negate, operand) if operand.elements().next().is_some() => {
                [plain(Self::unary(UnaryOp::Negate, Self::index(1).convert(self.ty))), operand.factors()].concat()
            }
            _ => plain(self.clone()),
        }
    }

    /// Multiplies and divides from left to right.
    pub fn product(ty: Type, factors: Vec<Factor>) -> Self {
        let one = || Self::index(1).convert(ty);
        let join = |product: Option<Self>, Factor { inverse, expr }| match (product, inverse) {
            (None, false) => Some(expr),
            (product, _) => Some(Self::binary(
                if inverse { BinaryOp::Div } else { BinaryOp::Mul },
                product.unwrap_or_else(one),
                expr,
            )),
        };
        factors.into_iter().fold(None, join).unwrap_or_else(one)
    }

    /// The terms of a sum, each with whether it is subtracted. Anything else is one term.
    pub fn terms(&self) -> Vec<(bool, &Self)> {
        fn negated(terms: Vec<(bool, &Expr)>) -> Vec<(bool, &Expr)> {
            terms.into_iter().map(|(subtracted, term)| (!subtracted, term)).collect()
        }
        match &self.kind {
            ExprKind::Binary(BinaryOp::Add, left, right) => [left.terms(), right.terms()].concat(),
            ExprKind::Binary(BinaryOp::Sub, left, right) => [left.terms(), negated(right.terms())].concat(),
            ExprKind::Unary(UnaryOp::Negate, operand) => negated(operand.terms()),
            _ => vec![(false, self)],
        }
    }

    /// What changes no sum. For floating point that is negative zero.
    pub fn nothing(ty: Type) -> Self {
        if ty.is_float() { Self::float(ty, -0.0) } else { Self::zero(ty) }
    }

    /// Adds and subtracts terms from left to right.
    pub fn sum(ty: Type, terms: impl IntoIterator<Item = (bool, Self)>) -> Self {
        let add = |sum, (subtracted, term)| match (sum, subtracted) {
            (None, false) => Some(term),
            (None, true) => Some(Self::unary(UnaryOp::Negate, term)),
            (Some(sum), _) => Some(Self::binary(if subtracted { BinaryOp::Sub } else { BinaryOp::Add }, sum, term)),
        };
        terms.into_iter().fold(None, add).unwrap_or_else(|| Self::zero(ty))
    }
}

impl Expr {
    /// If this adds terms that do not read an element to that element, those terms.
    pub fn addends(&self, target: &Element) -> Option<Vec<(bool, &Self)>> {
        let reads_target = |(_, term): &(bool, &Self)| term.elements().any(|element| element == target);
        let (old, addends): (Vec<_>, Vec<_>) = self.terms().into_iter().partition(reads_target);
        matches!(old[..], [(false, Self { kind: ExprKind::Element(_), .. })])
            .then_some(addends)
            .filter(|addends| !addends.is_empty())
    }
}

impl Statement {
    /// If the statement adds terms that do not read its target to that target, those terms.
    ///
    /// The order of a dependence between two such statements matters only to rounding.
    pub fn addends(&self) -> Option<Vec<(bool, &Expr)>> {
        self.value.addends(&self.target)
    }

    /// How the statement combines its target with terms that do not read it, if it does.
    pub fn fold(&self) -> Option<Fold> {
        let is_old = |part: &Expr| matches!(&part.kind, ExprKind::Element(element) if *element == self.target);
        let updates = |old: &Expr, term: &Expr| is_old(old) && !term.walk().any(is_old);
        let (fold, [first, second]) = match &self.value.kind {
            _ if self.addends().is_some() => return Some(Fold::Sum),
            ExprKind::Binary(BinaryOp::Min, a, b) => (Fold::Least, [&**a, &**b]),
            ExprKind::Binary(BinaryOp::Max, a, b) => (Fold::Greatest, [&**a, &**b]),
            ExprKind::Math(function, both) if function.name() == "fmin" => (Fold::Least, [&both[0], &both[1]]),
            ExprKind::Math(function, both) if function.name() == "fmax" => (Fold::Greatest, [&both[0], &both[1]]),
            // A NaN among the terms must never replace the target, or their order would decide whether it stays.
            ExprKind::Select(test, then, otherwise) if self.value.ty.is_integer() || is_old(otherwise) => {
                (choice(test, [then, otherwise])?, [&**then, &**otherwise])
            }
            _ => return None,
        };
        (updates(first, second) || updates(second, first)).then_some(fold)
    }
}

/// Which of two arms a test chooses, if it compares them.
fn choice(test: &Expr, arms: [&Expr; 2]) -> Option<Fold> {
    let (low, high) = match &test.kind {
        ExprKind::Convert(truth) => return choice(truth, arms),
        ExprKind::Compare(Comparison::Lt | Comparison::Le, low, high)
        | ExprKind::Compare(Comparison::Gt | Comparison::Ge, high, low) => (&**low, &**high),
        _ => return None,
    };
    [(Fold::Least, [low, high]), (Fold::Greatest, [high, low])]
        .into_iter()
        .find(|(_, it)| *it == arms)
        .map(|(fold, _)| fold)
}
