//! Types, factors, conditions and arbitrary arithmetic.

use super::Builder;
use crate::choices::Choices;
use crate::tree::Type::*;
use crate::tree::{Expr, Op, Role, Shape, Type};

pub fn element_type(choices: &mut Choices) -> Type {
    let types = [(18, F64), (14, F32), (4, I32), (2, I64), (1, U32), (1, U64), (1, I16), (1, U16), (1, I8), (1, U8)];
    choices.weighted("element type", &types)
}

pub fn other_type(choices: &mut Choices) -> Type {
    choices.pick("other type", &[F32, F64, I32, F32, F64, I8, U8, I16, U16, U32, I64, U64])
}

impl Builder<'_> {
    /// The type of an accumulator.
    pub fn sum_type(&mut self) -> Type {
        if self.choices.percent("own sum type", 15) { other_type(self.choices) } else { self.element }
    }

    pub fn constant(&mut self) -> Expr {
        if !self.element.is_float() {
            return self.choices.pick("integer", &[2, 3, -1, -2]).into();
        }
        let ty = if self.choices.percent("double constant", 20) { F64 } else { self.element };
        let constants = [2.0, 0.5, -1.0, 0.25, 3.0, 0.0, 0.1, -1.7];
        Expr::Float(self.choices.pick("float", &constants[..if self.exact { 6 } else { 8 }]), ty)
    }

    /// A number that no loop is meant to change.
    pub fn factor(&mut self) -> Expr {
        match self.choices.weighted("factor", &[(3, 0), (6, 1), (1, 2)]) {
            0 => self.constant(),
            1 => (&self.input("alpha", self.element, Shape::Scalar, Role::Number)).into(),
            _ => {
                let cell = self.array(&[]);
                self.read(&cell, &[])
            }
        }
    }

    pub fn affine_condition(&mut self) -> Expr {
        let (a, b) = (self.any_index(), self.any_index());
        let op = self.choices.pick("comparison", &[Op::Lt, Op::Ne, Op::Eq, Op::Ge, Op::Le, Op::Gt]);
        match self.choices.below("affine condition", 6) {
            0 => a.with(op, 2),
            1 | 2 if a != b => a.with(op, b),
            3 => (a + b).with(op, self.size()),
            4 => ((a - 2) % 3).with(op, 1),
            _ => (a % 2).with(Op::Eq, 0),
        }
    }

    pub fn condition(&mut self) -> Expr {
        let simple = |builder: &mut Self| {
            if !builder.choices.percent("test on data", 45) {
                return builder.affine_condition();
            }
            let op = builder.choices.pick("comparison", &[Op::Gt, Op::Ne, Op::Eq, Op::Le, Op::Lt]);
            let other = if builder.choices.percent("two elements", 40) { builder.any_element() } else { 0.into() };
            builder.any_element().with(op, other)
        };
        match self.choices.weighted("connective", &[(6, None), (1, Some(Op::And)), (1, Some(Op::Or))]) {
            Some(op) => simple(self).with(op, simple(self)),
            None => simple(self),
        }
    }

    /// Something other than adding `value` to `target`.
    pub(super) fn wrong_update(&mut self, target: &Expr, value: Expr) -> Expr {
        let (factor, index) = (self.constant(), self.any_index());
        let updates = [
            value.clone(),
            &value - target,
            target * &factor + &value,
            (target + &value) * &factor,
            target + &value + &factor,
            target + &value + target,
            target + &value * index,
            target + &value / 2,
            target + value.cast(F32),
            target + value.cast(I16),
            target.cast(F32) + &value,
            target.cast(I8) + &value,
            Expr::Negate((target + &value).into()),
            target.with(Op::Gt, &value).select(target, &value),
            target * value,
        ];
        self.choices.pick("wrong update", &updates)
    }

    /// A function of one value.
    pub fn activated(&mut self, value: Expr) -> Expr {
        let ty = if value.ty() == F32 { F32 } else { F64 };
        let math = |name, operand: Expr| Expr::Math(name, ty, operand.into());
        let is_rough = !self.exact && self.element.is_float();
        match self.choices.below("function", if is_rough { 8 } else { 5 }) {
            0 => Expr::Negate(value.into()),
            1 => value.with(Op::Gt, 0).select(&value, 0),
            2 => math("fabs", value),
            3 => value / 4,
            4 => value.cast(other_type(self.choices)),
            5 => math("sqrt", value),
            6 => math("exp", value),
            _ => value / self.factor(),
        }
    }

    /// Any arithmetic on elements, indices and `scalars`.
    pub fn arithmetic(&mut self, scalars: &[Expr], depth: usize) -> Expr {
        let inner = usize::from(depth > 0);
        let kinds = [(6, 0), (3, 1), (1, 2), (1, 3), (12 * inner, 4), (2 * inner, 5), (inner, 6)];
        match self.choices.weighted("arithmetic", &kinds) {
            1 if !scalars.is_empty() => self.choices.pick("scalar", scalars),
            2 => self.factor(),
            3 => self.any_index(),
            4 => {
                let op = self.choices.pick("operator", &[Op::Add, Op::Mul, Op::Sub]);
                self.arithmetic(scalars, depth - 1).with(op, self.arithmetic(scalars, depth - 1))
            }
            5 => {
                let operand = self.arithmetic(scalars, depth - 1);
                self.activated(operand)
            }
            6 => self.condition().select(self.arithmetic(scalars, depth - 1), self.arithmetic(scalars, 0)),
            _ => self.any_element(),
        }
    }
}
