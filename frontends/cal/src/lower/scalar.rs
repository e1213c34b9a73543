//! Scalar expressions, and the conversions between them.

use raise_scop::{self as scop, Comparison, MathFunction};

use super::integer::{promoted, wrap};
use super::{Binding, Lowering};
use crate::check::tree::{Expr, ExprKind};
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::types::{Integer, Precision, Type};
use crate::value::Value;

impl Lowering<'_> {
    /// The value, in the machine's type for the expression's.
    pub(super) fn scalar(&mut self, expr: &Expr) -> scop::Expr {
        let value = match (&expr.kind, &expr.ty) {
            (ExprKind::Variable(_) | ExprKind::Index(..) | ExprKind::Call(..), _) => self.operand(expr),
            (_, Type::Int(ty)) => self.integer(expr, promoted(*ty), ty.container().bits),
            _ => self.operand(expr),
        };
        value.convert(expr.ty.machine())
    }

    /// Anything but arithmetic on integers. An integer has some type that holds it.
    pub(super) fn operand(&mut self, expr: &Expr) -> scop::Expr {
        match &expr.kind {
            ExprKind::Constant(value) => self.constant(value, &expr.ty),
            ExprKind::Variable(id) if let Binding::Scalar(value, _) = &self.bindings[id] => value.clone(),
            ExprKind::Index(string, index) if string.ty == Type::String => self.character(string, index),
            ExprKind::Index(..) => {
                let place = self.place(expr);
                self.load(place)
            }
            ExprKind::Call(id, arguments) if let Some(result) = self.call(*id, arguments, None) => result,
            ExprKind::Unary(UnaryOp::Length, string) if string.ty == Type::String => self.string_length(string),
            ExprKind::Unary(UnaryOp::Length, list) => scop::Expr::index(self.place(list).length().unwrap_or(0) as i128),
            ExprKind::Unary(UnaryOp::Negate, float) => scop::Expr::unary(scop::UnaryOp::Negate, self.scalar(float)),
            ExprKind::Unary(_, truth) => scop::Expr::unary(scop::UnaryOp::Not, self.scalar(truth)),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right),
            ExprKind::Convert(operand) => {
                let value = if let Type::Int(_) = operand.ty { self.exact(operand) } else { self.scalar(operand) };
                self.convert(value, &operand.ty, &expr.ty)
            }
            ExprKind::Text(scalar) => self.text(scalar),
            ExprKind::If(condition, then, otherwise) => {
                let condition = self.scalar(condition);
                self.choose(condition, |this| this.scalar(then), |this| this.scalar(otherwise))
            }
            ExprKind::Let(variables, body) => {
                self.declare(variables);
                self.scalar(body)
            }
            _ => unreachable!("a list is no scalar"),
        }
    }

    pub(super) fn constant(&mut self, value: &Value, ty: &Type) -> scop::Expr {
        match value {
            Value::Bool(value) => scop::Expr::truth(*value),
            Value::Int(value) => scop::Expr::int(ty.machine(), *value),
            Value::Float(bits) => scop::Expr::float(ty.machine(), f64::from_bits(*bits)),
            Value::String(text) => self.string(text),
            Value::List(_) => unreachable!("a list is no scalar"),
        }
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> scop::Expr {
        if let BinaryOp::And | BinaryOp::Or = op {
            let (left, rest) = (self.scalar(left), |this: &mut Self| this.scalar(right));
            return match op {
                BinaryOp::And => self.choose(left, rest, |_| scop::Expr::truth(false)),
                _ => self.choose(left, |_| scop::Expr::truth(true), rest),
            };
        } else if let (Some(comparison), Type::Int(_)) = (comparison(op), &left.ty) {
            let [left, right] = self.exact_pair([left, right]);
            return scop::Expr::compare(comparison, left, right);
        }
        let [first, second] = [self.scalar(left), self.scalar(right)];
        let library = |name| {
            let function = MathFunction::named(name).unwrap_or_else(|| unreachable!("C has `{name}`"));
            scop::Expr::new(first.ty, scop::ExprKind::Math(function, vec![first.clone(), second.clone()]))
        };
        match (op, comparison(op), &left.ty) {
            (_, Some(comparison), Type::String) => self.compare_strings(comparison, [first, second]),
            (_, Some(comparison), _) => scop::Expr::compare(comparison, first, second),
            (_, _, Type::String) => self.join([first, second]),
            (BinaryOp::Add, ..) => scop::Expr::binary(scop::BinaryOp::Add, first, second),
            (BinaryOp::Subtract, ..) => scop::Expr::binary(scop::BinaryOp::Sub, first, second),
            (BinaryOp::Multiply, ..) => scop::Expr::binary(scop::BinaryOp::Mul, first, second),
            (BinaryOp::Modulo, ..) => library("fmod"),
            (BinaryOp::Power, ..) => library("pow"),
            _ => scop::Expr::binary(scop::BinaryOp::Div, first, second),
        }
    }

    /// As [`Value::convert`] does it.
    pub(super) fn convert(&mut self, value: scop::Expr, from: &Type, to: &Type) -> scop::Expr {
        match (from, to) {
            (Type::Float(precision), Type::Int(ty)) => self.saturate(value, *precision, *ty),
            (Type::Int(_) | Type::Bool, Type::Int(ty)) if !to.holds(from) => wrap(value, *ty),
            _ => value.convert(to.machine()),
        }
    }

    fn saturate(&mut self, value: scop::Expr, precision: Precision, ty: Integer) -> scop::Expr {
        let (value, int) = (self.share(value), |value| scop::Expr::int(ty.machine(), value));
        let is = |comparison, bound: i128| {
            scop::Expr::compare(comparison, value.clone(), scop::Expr::float(value.ty, precision.round(bound as f64)))
        };
        let above =
            scop::Expr::select(is(Comparison::Lt, ty.high()), value.clone().convert(ty.machine()), int(ty.high()));
        let below_or_nan = scop::Expr::select(is(Comparison::Le, ty.low()), int(ty.low()), int(0));
        scop::Expr::select(is(Comparison::Gt, ty.low()), above, below_or_nan)
    }
}

fn comparison(op: BinaryOp) -> Option<Comparison> {
    Some(match op {
        BinaryOp::Equal => Comparison::Eq,
        BinaryOp::NotEqual => Comparison::Ne,
        BinaryOp::Less => Comparison::Lt,
        BinaryOp::LessEqual => Comparison::Le,
        BinaryOp::Greater => Comparison::Gt,
        BinaryOp::GreaterEqual => Comparison::Ge,
        _ => return None,
    })
}
