//! Tests of indices as inequalities, whose coefficients may be parameters.

use crate::{Comparison, Expr, ExprKind, Polynomial, Statement, Type, UnaryOp};

impl Expr {
    /// Values that are not negative where a test has this outcome, and whether the converse holds too.
    pub fn inequalities(&self, outcome: bool) -> (Vec<Polynomial>, bool) {
        let both = |[(a, x), (b, y)]: [(&Self, bool); 2]| {
            let ((first, is_first_exact), (second, is_second_exact)) = (a.inequalities(x), b.inequalities(y));
            ([first, second].concat(), is_first_exact && is_second_exact)
        };
        let never = Self::truth(!outcome);
        match &self.kind {
            ExprKind::Convert(test) if test.is_truth() => test.inequalities(outcome),
            ExprKind::Unary(UnaryOp::Not, opposite) if self.ty == Type::Bool => opposite.inequalities(!outcome),
            ExprKind::Select(first, second, other) if **other == never => both([(first, true), (second, outcome)]),
            ExprKind::Select(first, other, second) if **other == never => both([(first, false), (second, outcome)]),
            ExprKind::Compare(comparison, left, right)
                if left.ty == Type::INDEX && self.elements().next().is_none() =>
            {
                let difference = &Polynomial::of(left) - &Polynomial::of(right);
                let slack = match comparison {
                    Comparison::Ge => difference,
                    Comparison::Gt => &difference - &Polynomial::constant(1),
                    Comparison::Le => difference.scale(-1),
                    Comparison::Lt => &Polynomial::constant(-1) - &difference,
                    Comparison::Eq | Comparison::Ne => return (Vec::new(), false),
                };
                (vec![if outcome { slack } else { &Polynomial::constant(-1) - &slack }], true)
            }
            _ => (Vec::new(), false),
        }
    }

    /// Whether it is a test that some inequalities decide, or their opposite.
    pub fn tests_indices(&self) -> bool {
        self.is_truth() && [false, true].iter().any(|outcome| self.inequalities(*outcome).1)
    }

    /// Whether it is a truth value, perhaps held in another type.
    fn is_truth(&self) -> bool {
        self.ty == Type::Bool || matches!(&self.kind, ExprKind::Convert(operand) if operand.is_truth())
    }
}

impl Statement {
    /// Values that are all not negative exactly where the statement stores something new, and what it then stores.
    ///
    /// This is how `if (y * stride + u < h)` arrives, which isl cannot hold in a domain.
    pub fn guarded(&self) -> (Vec<Polynomial>, &Expr) {
        let (mut slacks, mut value) = (Vec::new(), &self.value);
        let is_old = |arm: &Expr| matches!(&arm.kind, ExprKind::Element(element) if *element == self.target);
        while let ExprKind::Select(test, then, otherwise) = &value.kind
            && is_old(then) != is_old(otherwise)
            && let (own, true) = test.inequalities(is_old(otherwise))
        {
            slacks.extend(own);
            value = if is_old(otherwise) { then } else { otherwise };
        }
        (slacks, value)
    }
}
