//! Unary and binary operators.

use raise_scop::Span;

use super::constant::list_type;
use super::tree::{Expr, ExprKind};
use super::{Checker, Names, Result, widths};
use crate::syntax::ast::{self, BinaryOp, UnaryOp};
use crate::types::{Integer, Type};
use crate::value::Value;

impl Checker {
    pub(super) fn unary(&mut self, names: &Names, op: UnaryOp, operand: &ast::Expr, span: Span) -> Result<Expr> {
        if op == UnaryOp::Length
            && let Some(length) = self.declared_length(names, operand)?
        {
            return Ok(Expr::of(Value::Int(length as i128), span));
        }
        let operand = self.expression(names, operand)?;
        let ty = match (op, &operand.ty) {
            (UnaryOp::Length, Type::List(_, Some(length))) => return Ok(Expr::of(Value::Int(*length as i128), span)),
            (UnaryOp::Length, Type::List(..) | Type::String) => Type::Int(Integer::INT),
            (UnaryOp::Not, Type::Bool) | (UnaryOp::Negate, Type::Float(_)) => operand.ty.clone(),
            (UnaryOp::Negate | UnaryOp::Complement, Type::Int(own)) => Type::Int(widths::unary(op, &operand, *own)),
            (_, found) => {
                let (symbol, wanted) = match op {
                    UnaryOp::Negate => ("-", "a number"),
                    UnaryOp::Not => ("not", "a `bool`"),
                    UnaryOp::Complement => ("~", "an integer"),
                    UnaryOp::Length => ("#", "a list"),
                };
                return Err(names.error(operand.span, format!("`{symbol}` needs {wanted}, but this is `{found}`")));
            }
        };
        Ok(self.fold(ExprKind::Unary(op, operand.into()), ty, span))
    }

    pub(super) fn binary(
        &mut self,
        names: &Names,
        op: BinaryOp,
        [left, right]: [&ast::Expr; 2],
        span: Span,
    ) -> Result<Expr> {
        let left = self.expression(names, left);
        let decides = matches!(
            (op, left.as_ref().ok().and_then(Expr::constant)),
            (BinaryOp::And, Some(Value::Bool(false))) | (BinaryOp::Or, Some(Value::Bool(true)))
        );
        let right = self.unreachable_if(decides, |this| this.expression(names, right));
        let (left, right) = (left?, right?);
        if decides && right.ty == Type::Bool {
            return Ok(Expr { span, ..left });
        }
        self.operate(names, op, left, right, span)
    }

    pub(super) fn operate(&mut self, names: &Names, op: BinaryOp, left: Expr, right: Expr, span: Span) -> Result<Expr> {
        use BinaryOp::*;
        let is_comparison = matches!(op, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual);
        let is_division = matches!(op, Divide | IntDivide | Modulo);
        let is_arithmetic = is_division || matches!(op, Add | Subtract | Multiply | Power);
        let (ty, left, right) = match (left.ty.clone(), right.ty.clone(), left.ty.join(&right.ty)) {
            (Type::Int(_), Type::Int(_), _) if is_comparison => (Type::Bool, left, right),
            (Type::Int(first), Type::Int(second), _) if is_division => {
                return Ok(self.divide(names, op, [left, right], [first, second], span));
            }
            (Type::Int(first), Type::Int(second), _) if !matches!(op, And | Or) => {
                (Type::Int(widths::binary(op, [&left, &right], [first, second])), left, right)
            }
            (_, _, Some(both @ Type::Float(_))) if is_arithmetic || is_comparison => {
                let (left, right) = (self.convert(left, &both), self.convert(right, &both));
                (if is_comparison { Type::Bool } else { both }, left, right)
            }
            (_, _, Some(Type::Bool)) if matches!(op, And | Or | Equal | NotEqual) => (Type::Bool, left, right),
            (_, _, Some(Type::String)) if is_comparison => (Type::Bool, left, right),
            (Type::String, _, _) | (_, Type::String, _) if op == Add => {
                (Type::String, self.text(left), self.text(right))
            }
            (Type::List(_, first), Type::List(_, second), Some(Type::List(element, _))) if op == Add => {
                let length = first.zip(second).map(|(first, second)| first + second);
                let left = self.convert(left, &Type::List(element.clone(), first));
                let right = self.convert(right, &Type::List(element.clone(), second));
                (list_type(names, (*element).clone(), length, span)?, left, right)
            }
            (first, second, _) => {
                return Err(names.error(span, format!("`{}` does not apply to `{first}` and `{second}`", symbol(op))));
            }
        };
        Ok(self.fold(ExprKind::Binary(op, left.into(), right.into()), ty, span))
    }

    fn divide(&mut self, names: &Names, op: BinaryOp, operands: [Expr; 2], types: [Integer; 2], span: Span) -> Expr {
        if operands[1].as_int() == Some(0) {
            self.warn(names, span, "this divides by zero, which gives zero".into());
        }
        let common = widths::common(operands.each_ref(), types);
        let types = types.map(|own| if common.holds(own) { own } else { common });
        let ty = Type::Int(widths::binary(op, operands.each_ref(), types));
        let [left, right] = operands;
        let (left, right) = (self.convert(left, &Type::Int(types[0])), self.convert(right, &Type::Int(types[1])));
        self.fold(ExprKind::Binary(op, left.into(), right.into()), ty, span)
    }

    fn text(&self, value: Expr) -> Expr {
        let span = value.span;
        if value.ty == Type::String { value } else { self.fold(ExprKind::Text(value.into()), Type::String, span) }
    }
}

fn symbol(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Or => "or",
        BinaryOp::And => "and",
        BinaryOp::BitOr => "|",
        BinaryOp::BitXor => "^",
        BinaryOp::BitAnd => "&",
        BinaryOp::Equal => "=",
        BinaryOp::NotEqual => "!=",
        BinaryOp::Less => "<",
        BinaryOp::LessEqual => "<=",
        BinaryOp::Greater => ">",
        BinaryOp::GreaterEqual => ">=",
        BinaryOp::ShiftLeft => "<<",
        BinaryOp::ShiftRight => ">>",
        BinaryOp::Add => "+",
        BinaryOp::Subtract => "-",
        BinaryOp::Multiply => "*",
        BinaryOp::Divide => "/",
        BinaryOp::IntDivide => "div",
        BinaryOp::Modulo => "mod",
        BinaryOp::Power => "**",
    }
}
