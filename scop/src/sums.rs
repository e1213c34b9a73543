//! Expressions and statements as sums of terms.

use crate::{BinaryOp, Expr, ExprKind, Statement, Type, UnaryOp};

impl Expr {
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

impl Statement {
    /// If the statement adds terms that do not read its target to that target, those terms.
    ///
    /// The order of a dependence between two such statements matters only to rounding.
    pub fn addends(&self) -> Option<Vec<(bool, &Expr)>> {
        let reads_target = |(_, term): &(bool, &Expr)| term.elements().any(|element| *element == self.target);
        let (old, addends): (Vec<_>, Vec<_>) = self.value.terms().into_iter().partition(reads_target);
        matches!(old[..], [(false, Expr { kind: ExprKind::Element(_), .. })])
            .then_some(addends)
            .filter(|addends| !addends.is_empty())
    }
}
