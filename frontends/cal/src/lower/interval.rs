//! The values that an integer may have, which are often far fewer than its type says.

use itertools::iproduct;

use super::{Binding, Lowering};
use crate::check::tree::{Expr, ExprKind};
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::types::{Integer, Type};

/// Both ends are included.
#[derive(Clone, Copy)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub fn only(value: i128) -> Self {
        Self { low: value, high: value }
    }

    pub fn as_constant(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn contains(self, value: i128) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub fn fits(self, ty: Integer) -> bool {
        ty.low() <= self.low && self.high <= ty.high()
    }

    pub fn is_shift_in(self, bits: u32) -> bool {
        0 <= self.low && self.high < bits.into()
    }

    pub fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The first of the types that the machine computes in that holds it.
    pub fn machine(self) -> Option<Integer> {
        [Integer::INT, Integer::unsigned(32), Integer::LONG, Integer::UNSIGNED_LONG]
            .into_iter()
            .find(|ty| self.fits(*ty))
    }

    /// For an operation that has its extremes at the ends of its operands.
    fn at_corners(self, other: Self, op: impl Fn(i128, i128) -> i128) -> Option<Self> {
        iproduct!([self.low, self.high], [other.low, other.high]).map(|(a, b)| Self::only(op(a, b))).reduce(Self::hull)
    }

    fn combine(self, op: BinaryOp, other: Self) -> Option<Self> {
        let naturals = [self, other].into_iter().filter(|it| it.low >= 0).map(|it| it.high);
        match op {
            BinaryOp::Add => self.at_corners(other, |a, b| a + b),
            BinaryOp::Subtract => self.at_corners(other, |a, b| a - b),
            BinaryOp::Multiply => self.at_corners(other, i128::saturating_mul),
            BinaryOp::Divide | BinaryOp::IntDivide if other.low > 0 => self.at_corners(other, |a, b| a / b),
            BinaryOp::Modulo if other.low > 0 => {
                Some(Self { low: self.low.clamp(1 - other.high, 0), high: self.high.clamp(0, other.high - 1) })
            }
            BinaryOp::ShiftLeft if other.is_shift_in(Integer::MAX_BITS) => self.at_corners(other, |a, b| a << b),
            BinaryOp::ShiftRight if other.is_shift_in(Integer::MAX_BITS) => self.at_corners(other, |a, b| a >> b),
            BinaryOp::ShiftRight => Some(self.hull(Self::only(if self.low < 0 { -1 } else { 0 }))),
            BinaryOp::BitAnd => naturals.min().map(|high| Self { low: 0, high }),
            BinaryOp::BitOr | BinaryOp::BitXor if self.low >= 0 && other.low >= 0 => {
                naturals.max().map(|high| Self { low: 0, high: Integer::of(high).high() })
            }
            _ => None,
        }
    }
}

impl Lowering<'_> {
    /// Of an integer. Anything else counts as a truth value.
    pub(super) fn interval(&self, expr: &Expr) -> Interval {
        let Type::Int(ty) = expr.ty else { return Interval { low: 0, high: 1 } };
        let narrower = match &expr.kind {
            ExprKind::Constant(value) => value.as_int().map(Interval::only),
            ExprKind::Variable(id) if let Some(Binding::Scalar(_, values)) = self.bindings.get(id) => *values,
            ExprKind::Convert(operand) if !matches!(operand.ty, Type::Float(_)) => Some(self.interval(operand)),
            ExprKind::Unary(UnaryOp::Negate, it) => Interval::only(0).combine(BinaryOp::Subtract, self.interval(it)),
            ExprKind::Binary(op, left, right) => self.interval(left).combine(*op, self.interval(right)),
            ExprKind::If(_, then, otherwise) => Some(self.interval(then).hull(self.interval(otherwise))),
            _ => None,
        };
        narrower.filter(|values| values.fits(ty)).unwrap_or(Interval { low: ty.low(), high: ty.high() })
    }
}
