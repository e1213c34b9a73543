//! Arithmetic on integers, in as few bits as give the result of [`crate::evaluate::operators`].
//!
//! The low bits of a sum, a product or a left shift depend only on the low bits of the operands. So each expression is
//! told how many bits its user needs, and only divisions, right shifts and comparisons ask for more.

use raise_scop::{self as scop, BinaryOp as Op, Comparison};

use super::Lowering;
use super::code::with;
use crate::check::tree::{Expr, ExprKind};
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::types::{Integer, Type};

impl Lowering<'_> {
    pub(super) fn index(&mut self, expr: &Expr) -> scop::Expr {
        self.integer(expr, Integer::LONG, Integer::MAX_BITS)
    }

    /// The value, in the narrowest type of the machine's arithmetic that holds it.
    pub(super) fn exact(&mut self, expr: &Expr) -> scop::Expr {
        let ty = self.holder(expr);
        self.integer(expr, ty, ty.bits)
    }

    fn holder(&self, expr: &Expr) -> Integer {
        self.interval(expr).machine().unwrap_or(Integer::LONG)
    }

    /// Both values, in one type.
    pub(super) fn exact_pair(&mut self, pair: [&Expr; 2]) -> [scop::Expr; 2] {
        match self.interval(pair[0]).hull(self.interval(pair[1])).machine() {
            Some(ty) => pair.map(|expr| self.integer(expr, ty, ty.bits)),
            None => pair.map(|expr| self.exact(expr).convert(scop::Type::WIDE)),
        }
    }

    /// A value of `ty`, which has 32 or 64 bits, whose lowest `needed` bits are those of the expression.
    pub(super) fn integer(&mut self, expr: &Expr, ty: Integer, needed: u32) -> scop::Expr {
        let value = match &expr.kind {
            ExprKind::Constant(value) => scop::Expr::int(ty.machine(), ty.wrap(value.as_int().unwrap_or(0))),
            ExprKind::Unary(UnaryOp::Negate, it) => {
                scop::Expr::unary(scop::UnaryOp::Negate, self.integer(it, ty, needed))
            }
            ExprKind::Unary(UnaryOp::Complement, it) => {
                scop::Expr::unary(scop::UnaryOp::Not, self.integer(it, ty, needed))
            }
            ExprKind::Binary(op, left, right) => self.arithmetic(*op, [left, right], ty, needed),
            ExprKind::Convert(operand) if let (Type::Int(_), &Type::Int(to)) = (&operand.ty, &expr.ty) => {
                match needed <= to.bits || self.interval(operand).fits(to) {
                    true => self.integer(operand, ty, needed),
                    false => wrap(self.integer(operand, promoted(to), to.bits), to),
                }
            }
            ExprKind::If(condition, then, otherwise) => {
                let condition = self.scalar(condition);
                self.choose(condition, |it| it.integer(then, ty, needed), |it| it.integer(otherwise, ty, needed))
            }
            ExprKind::Let(variables, body) => {
                self.declare(variables);
                self.integer(body, ty, needed)
            }
            _ => self.operand(expr),
        };
        value.convert(ty.machine())
    }

    fn arithmetic(&mut self, op: BinaryOp, [left, right]: [&Expr; 2], ty: Integer, needed: u32) -> scop::Expr {
        let op = match op {
            BinaryOp::Add => Op::Add,
            BinaryOp::Subtract => Op::Sub,
            BinaryOp::Multiply => Op::Mul,
            BinaryOp::BitAnd => Op::And,
            BinaryOp::BitOr => Op::Or,
            BinaryOp::BitXor => Op::Xor,
            BinaryOp::ShiftLeft => return self.shift_left(left, right, ty, needed),
            BinaryOp::ShiftRight => return self.shift_right(left, right, needed),
            BinaryOp::Power => return self.power(left, right, ty, needed),
            BinaryOp::Modulo => return self.divide(Op::Rem, [left, right], ty),
            _ => return self.divide(Op::Div, [left, right], ty),
        };
        let mask = right.as_int().filter(|mask| op == Op::And && *mask >= 0);
        let unmasked = mask.map_or(needed, |mask| needed.min(Integer::of(mask).bits));
        scop::Expr::binary(op, self.integer(left, ty, unmasked), self.integer(right, ty, needed))
    }

    fn shift_left(&mut self, value: &Expr, count: &Expr, ty: Integer, needed: u32) -> scop::Expr {
        let value = self.integer(value, ty, needed);
        self.shift(Op::Shl, value, count)
    }

    fn shift_right(&mut self, value: &Expr, count: &Expr, needed: u32) -> scop::Expr {
        let (ty, counts) = (self.holder(value), self.interval(count));
        let value = match counts.is_shift_in((Integer::INT.bits + 1).saturating_sub(needed)) {
            true => self.integer(value, Integer::INT, needed + counts.high as u32),
            false => self.integer(value, ty, ty.bits),
        };
        self.shift(Op::Shr, value, count)
    }

    /// A count that is negative or too large shifts every bit out.
    fn shift(&mut self, op: Op, value: scop::Expr, count: &Expr) -> scop::Expr {
        let (ty, bits) = (value.ty, 8 * value.ty.size());
        if self.interval(count).is_shift_in(bits) {
            return scop::Expr::binary(op, value, self.exact(count).convert(ty));
        }
        let unsigned = Integer::unsigned(self.holder(count).bits);
        let count = self.integer(count, unsigned, unsigned.bits);
        let last = scop::Expr::int(count.ty, (bits - 1).into());
        if op == Op::Shr && ty.is_signed() {
            return scop::Expr::binary(op, value, scop::Expr::binary(Op::Min, count, last).convert(ty));
        }
        let count = self.share(count);
        let shifted = scop::Expr::binary(op, value, count.clone().convert(ty));
        scop::Expr::select(scop::Expr::compare(Comparison::Le, count, last), shifted, scop::Expr::zero(ty))
    }

    /// The machine traps if the divisor is zero, or if the quotient overflows.
    fn divide(&mut self, op: Op, operands: [&Expr; 2], ty: Integer) -> scop::Expr {
        let [dividends, divisors] = operands.map(|operand| self.interval(operand));
        let [mut dividend, mut divisor] = self.exact_pair(operands);
        let least = dividend.ty.range().map_or(0, |(least, _)| least);
        let (may_overflow, may_be_zero) = (dividends.contains(least) && divisors.contains(-1), divisors.contains(0));
        if may_overflow || may_be_zero {
            (dividend, divisor) = (self.share(dividend), self.share(divisor));
        }
        let is = |value| scop::Expr::compare(Comparison::Eq, divisor.clone(), scop::Expr::int(divisor.ty, value));
        let zero = scop::Expr::zero(ty.machine());
        let mut result = scop::Expr::binary(op, dividend.clone(), divisor.clone()).convert(ty.machine());
        if may_overflow {
            let negated = scop::Expr::unary(scop::UnaryOp::Negate, dividend.convert(ty.machine()));
            result = scop::Expr::select(is(-1), if op == Op::Div { negated } else { zero.clone() }, result);
        }
        if may_be_zero { scop::Expr::select(is(0), zero, result) } else { result }
    }

    fn power(&mut self, base: &Expr, exponent: &Expr, ty: Integer, needed: u32) -> scop::Expr {
        let one = scop::Expr::int(ty.machine(), 1);
        if base.as_int() == Some(2) {
            return self.shift(Op::Shl, one, exponent);
        }
        let base = self.integer(base, ty, needed);
        if let Some(count @ 1..=4) = self.interval(exponent).as_constant() {
            let base = self.share(base);
            return (1..count).fold(base.clone(), |power, _| scop::Expr::binary(Op::Mul, power, base.clone()));
        }
        let exponent = self.exact(exponent);
        let (square, rest) = (self.define("square", base), self.define("exponent", exponent));
        let is =
            |comparison, value: &scop::Expr| scop::Expr::compare(comparison, value.clone(), scop::Expr::zero(value.ty));
        let power = self.define("power", is(Comparison::Ge, &rest).convert(ty.machine()));
        let step = |this: &mut Self| {
            let factor = scop::Expr::select(is(Comparison::Ne, &with(Op::And, rest.clone(), 1)), square.clone(), one);
            this.set(&power, scop::Expr::binary(Op::Mul, power.clone(), factor));
            this.set(&square, scop::Expr::binary(Op::Mul, square.clone(), square.clone()));
            this.set(&rest, with(Op::Shr, rest.clone(), 1));
        };
        self.repeat(|_| is(Comparison::Gt, &rest), step);
        power
    }
}

/// The type that C computes in for this one.
pub fn promoted(ty: Integer) -> Integer {
    if ty.container().bits < Integer::INT.bits { Integer::INT } else { ty.container() }
}

/// Cuts an integer to a type, and gives it in that type's container.
pub fn wrap(value: scop::Expr, ty: Integer) -> scop::Expr {
    let wide = promoted(ty);
    let spare = (wide.bits - ty.bits).into();
    match ty.is_signed {
        _ if ty == ty.container() => value,
        true => with(Op::Shr, with(Op::Shl, value.convert(wide.machine()), spare), spare),
        false => with(Op::And, value.convert(wide.machine()), ty.high()),
    }
    .convert(ty.machine())
}
