//! Arithmetic on the indices of a plan, for bounds and sizes that isl does not write.

use std::ops::{Add, Div, Mul, Sub};

use raise_scop::{BinaryOp, Comparison, Expr, ExprKind, Polynomial, Role, Scop, Type, VarId};

use crate::plan::Node;

/// Whatever is constant is folded. Division is for numbers that are not negative.
#[derive(Clone)]
pub struct Number(pub Expr);

impl From<Expr> for Number {
    fn from(expr: Expr) -> Self {
        Self(expr)
    }
}

impl From<i64> for Number {
    fn from(value: i64) -> Self {
        Self(Expr::index(value.into()))
    }
}

impl From<VarId> for Number {
    fn from(variable: VarId) -> Self {
        Self(Expr::variable(Type::INDEX, variable))
    }
}

impl From<&Self> for Number {
    fn from(number: &Self) -> Self {
        number.clone()
    }
}

impl From<Number> for Expr {
    fn from(number: Number) -> Self {
        number.0
    }
}

impl Number {
    fn combine(self, op: BinaryOp, other: impl Into<Self>, fold: fn(i128, i128) -> Option<i128>) -> Self {
        let other = other.into().0;
        let known = self.0.as_int().zip(other.as_int()).and_then(|(left, right)| fold(left, right));
        Self(known.map_or_else(|| Expr::binary(op, self.0, other), Expr::index))
    }

    pub fn min(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        if self.0 == other.0 { self } else { self.combine(BinaryOp::Min, other, |a, b| Some(a.min(b))) }
    }

    pub fn max(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        if self.0 == other.0 { self } else { self.combine(BinaryOp::Max, other, |a, b| Some(a.max(b))) }
    }

    pub fn select(condition: Expr, then: impl Into<Self>, otherwise: impl Into<Self>) -> Self {
        let (then, otherwise) = (then.into(), otherwise.into());
        if then.0 == otherwise.0 { then } else { Self(Expr::select(condition, then.0, otherwise.0)) }
    }

    pub fn div_ceil(self, divisor: impl Into<Self>) -> Self {
        let divisor = divisor.into();
        (self + &divisor - 1) / divisor
    }

    pub fn at_least(self, other: impl Into<Self>) -> Expr {
        let other = other.into();
        match (self.clone() - &other).0.as_int() {
            Some(excess) => Expr::truth(excess >= 0),
            None => Expr::compare(Comparison::Ge, self.0, other.0),
        }
    }
}

macro_rules! polynomial_operator {
    ($operator:ident, $method:ident) => {
        impl<T: Into<Number>> $operator<T> for Number {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                Self(Polynomial::of(&self.0).$method(&Polynomial::of(&other.into().0)).to_expr())
            }
        }
    };
}

polynomial_operator!(Add, add);
polynomial_operator!(Sub, sub);
polynomial_operator!(Mul, mul);

impl<T: Into<Self>> Div<T> for Number {
    type Output = Self;

    fn div(self, divisor: T) -> Self {
        let divisor = divisor.into();
        let op = if divisor.0.as_int().is_some() { BinaryOp::FloorDiv } else { BinaryOp::Div };
        self.combine(op, divisor, i128::checked_div_euclid)
    }
}

/// A constant or a variable that has this value. It may take one more of the `nodes` to define.
pub fn define(scop: &mut Scop, hint: &str, value: Number, nodes: &mut Vec<Node>) -> Number {
    if matches!(value.0.kind, ExprKind::Int(_) | ExprKind::Variable(_)) {
        return value;
    }
    let variable = scop.variables.add(hint, Type::INDEX, Role::Counter);
    nodes.push(Node::Define { variable, value: value.0 });
    variable.into()
}
