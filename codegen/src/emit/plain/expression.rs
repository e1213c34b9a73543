//! The expressions of plain code.

use std::fmt::Display;

use raise_scop::{BinaryOp, Comparison, Expr, ExprKind, Type, UnaryOp};

use super::{Frame, value_type};
use crate::builder::{Builder, Value};
use crate::emit::operators;

impl<'c> Frame<'_, 'c> {
    pub(super) fn value(&self, b: Builder<'c>, expr: &Expr) -> Value<'c> {
        let ty = value_type(b, expr.ty);
        match &expr.kind {
            ExprKind::Int(address) if expr.ty == Type::Pointer => {
                b.cast("llvm.inttoptr", self.constant(address, Type::INDEX), ty)
            }
            ExprKind::Int(value) => self.constant(value, expr.ty),
            ExprKind::Float(bits) => self.constant(operators::float_literal(*bits, expr.ty), expr.ty),
            ExprKind::Variable(variable) => self.read(b, *variable),
            ExprKind::Address(variable) => self.address(b, *variable),
            ExprKind::Load(address) => b.load(self.value(b, address), ty),
            ExprKind::Element(_) => unreachable!("a program has no arrays of the model"),
            ExprKind::Unary(UnaryOp::Negate, operand) if expr.ty.is_float() => {
                b.op("arith.negf").operands(&[self.value(b, operand)]).value(ty)
            }
            ExprKind::Unary(UnaryOp::Negate, operand) => b.sub(self.constant(0, expr.ty), self.value(b, operand)),
            ExprKind::Unary(UnaryOp::Not, operand) => b.binary(
                "arith.xori",
                self.value(b, operand),
                self.constant(if expr.ty == Type::Bool { 1 } else { -1 }, expr.ty),
            ),
            ExprKind::Binary(BinaryOp::Add, address, bytes) if expr.ty == Type::Pointer => {
                b.moved(self.value(b, address), self.number(b, bytes))
            }
            ExprKind::Binary(op, left, right) => {
                let operands = [left, right].map(|operand| self.number(b, operand));
                b.cast("llvm.inttoptr", operators::binary(b, *op, expr.ty, self.unit.mode, operands), ty)
            }
            ExprKind::Compare(comparison, left, right) => self.compare(b, *comparison, [left, right]),
            ExprKind::Convert(operand) if expr.ty == Type::Bool => {
                self.compare(b, Comparison::Ne, [operand, &Expr::zero(operand.ty)])
            }
            ExprKind::Convert(operand) => {
                let number = value_type(b, if expr.ty == Type::Pointer { Type::INDEX } else { expr.ty });
                let converted = b.cast(operators::conversion(operand.ty, expr.ty), self.number(b, operand), number);
                b.cast("llvm.inttoptr", converted, ty)
            }
            ExprKind::Select(test, then, otherwise) => {
                let condition = self.value(b, test);
                if then.walk().chain(otherwise.walk()).all(operators::is_harmless) {
                    b.select(condition, self.value(b, then), self.value(b, otherwise))
                } else {
                    b.choose(condition, |b| vec![self.value(b, then)], |b| vec![self.value(b, otherwise)])[0]
                }
            }
            ExprKind::Math(function, arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|argument| self.value(b, argument)).collect();
                match operators::sign_operation(*function) {
                    Some(name) => b.op(name).operands(&arguments).value(ty),
                    None => self.unit.declarations.call_mathematics(b, *function, expr.ty, &arguments),
                }
            }
        }
    }

    /// The value, as an integer if it is an address.
    fn number(&self, b: Builder<'c>, expr: &Expr) -> Value<'c> {
        let value = self.value(b, expr);
        if expr.ty == Type::Pointer { b.cast("llvm.ptrtoint", value, b.integer_type(64)) } else { value }
    }

    fn compare(&self, b: Builder<'c>, comparison: Comparison, sides: [&Expr; 2]) -> Value<'c> {
        operators::compare(b, comparison, sides[0].ty, sides.map(|side| self.number(b, side))).value(b.integer_type(1))
    }

    /// The function's one copy of the constant that MLIR writes as `literal`.
    pub(super) fn constant(&self, literal: impl Display, ty: Type) -> Value<'c> {
        let (start, ty) = (self.top.at_start(self.top.block()), value_type(self.top, ty));
        let mut constants = self.constants.borrow_mut();
        *constants
            .entry(format!("{literal} : {ty}"))
            .or_insert_with_key(|text| start.constant(ty, start.parse_attribute(text)))
    }
}
