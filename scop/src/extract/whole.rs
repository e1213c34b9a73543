//! Floating-point expressions that hold integers, such as the bound in `i < fmin(start + 32, n)`.

use raise_isl::PwAff;

use super::{Builder, Result};
use crate::{BinaryOp, Cause, Expr, ExprKind, Polynomial, Type};

/// What a part of such an expression is.
enum Whole<'a> {
    Constant(i32),
    Integer(&'a Expr),
    Operation(BinaryOp, &'a Expr, &'a Expr),
    Float(&'a Expr),
}

fn classify(expr: &Expr) -> Option<Whole<'_>> {
    Some(match &expr.kind {
        _ if !expr.ty.is_float() => return None,
        ExprKind::Float(bits) => {
            let value = f64::from_bits(*bits);
            Whole::Constant(Some(value as i32).filter(|integer| f64::from(*integer) == value)?)
        }
        ExprKind::Convert(operand) if operand.ty.is_integer() => Whole::Integer(operand),
        ExprKind::Convert(operand) => Whole::Float(operand),
        ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), left, right) => Whole::Operation(*op, left, right),
        ExprKind::Math(function, arguments) => match (function.name(), &arguments[..]) {
            ("fmin", [left, right]) => Whole::Operation(BinaryOp::Min, left, right),
            ("fmax", [left, right]) => Whole::Operation(BinaryOp::Max, left, right),
            _ => return None,
        },
        _ => return None,
    })
}

pub fn is_whole(expr: &Expr) -> bool {
    match classify(expr) {
        Some(Whole::Operation(_, left, right)) => is_whole(left) && is_whole(right),
        Some(Whole::Float(operand)) => is_whole(operand),
        other => other.is_some(),
    }
}

impl Builder<'_> {
    /// The value of an expression that [is whole](is_whole), as an affine index. No part of it may round.
    pub(super) fn whole(&mut self, expr: &Expr) -> Result<Polynomial> {
        let index = match classify(expr).ok_or(Cause::DataDependent(self.purpose))? {
            Whole::Constant(value) => return Ok(Polynomial::constant(value.into())),
            Whole::Integer(operand) => self.exact_affine(operand)?,
            Whole::Float(operand) => self.whole(operand)?.to_expr(),
            Whole::Operation(op, left, right) => {
                Expr::binary(op, self.whole(left)?.to_expr(), self.whole(right)?.to_expr())
            }
        };
        let limit = 1 << if expr.ty == Type::F32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
        let value = self.scop.variables.function(&index).ok_or_else(|| self.not_affine())?;
        let valid = PwAff::constant(-limit).le_set(&value).intersect(&value.le_set(&PwAff::constant(limit)));
        self.assume(&valid, self.not_affine(), format!("an index is exact as a value of type {}", expr.ty))?;
        self.simplify(&Polynomial::of(&index))
    }
}
