//! How the widths of integers grow.
//!
//! These are Orcc's rules, with a bit more wherever those could not hold the value. So nothing wraps below 64 bits.

use super::tree::{Expr, ExprKind};
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::types::{Integer, Type};

pub fn unary(op: UnaryOp, operand: &Expr, own: Integer) -> Integer {
    match op {
        UnaryOp::Negate => capped(Integer::signed(own.bits + 1), &[]),
        _ => capped(own.with_sign(), &[operand]),
    }
}

pub fn binary(op: BinaryOp, operands: [&Expr; 2], [left, right]: [Integer; 2]) -> Integer {
    let both = left.join(right);
    let grown = match op {
        BinaryOp::Add => Integer { bits: both.bits + 1, ..both },
        BinaryOp::Subtract => Integer::signed(both.bits + 1),
        BinaryOp::Multiply => Integer { bits: left.bits + right.bits, ..both },
        BinaryOp::Divide | BinaryOp::IntDivide if right.is_signed => Integer::signed(left.bits + 1),
        BinaryOp::Divide | BinaryOp::IntDivide | BinaryOp::ShiftRight => left,
        BinaryOp::Modulo if left.is_signed => Integer::signed(right.with_sign().bits.min(left.bits)),
        BinaryOp::Modulo => Integer::unsigned(right.bits.min(left.bits)),
        BinaryOp::BitAnd => {
            [left, right].into_iter().filter(|it| !it.is_signed).min_by_key(|it| it.bits).unwrap_or(both)
        }
        BinaryOp::ShiftLeft => {
            return capped(Integer { bits: left.bits + right.high().min(64) as u32, ..left }, &operands[..1]);
        }
        BinaryOp::Power => Integer { bits: Integer::MAX_BITS, ..left },
        _ => both,
    };
    capped(grown, &operands)
}

/// A type that holds both operands, as far as 64 bits can.
pub fn common(operands: [&Expr; 2], [left, right]: [Integer; 2]) -> Integer {
    capped(left.join(right), &operands)
}

/// As in C, an operand that is declared as 64 unsigned bits makes the result so too.
fn capped(grown: Integer, operands: &[&Expr]) -> Integer {
    match grown.bits > Integer::MAX_BITS {
        true if grown.is_signed && !operands.iter().any(|operand| is_unsigned_long(operand)) => Integer::LONG,
        true => Integer::UNSIGNED_LONG,
        false => grown,
    }
}

/// Whether it has that type from a declaration or a huge literal. `1 << n` only grows to it.
pub fn is_unsigned_long(expr: &Expr) -> bool {
    expr.ty == Type::Int(Integer::UNSIGNED_LONG)
        && match &expr.kind {
            ExprKind::Constant(_) => expr.as_int() > Some(Integer::LONG.high()),
            ExprKind::Binary(BinaryOp::ShiftLeft | BinaryOp::ShiftRight, left, _) => is_unsigned_long(left),
            ExprKind::Binary(..) | ExprKind::Unary(..) | ExprKind::If(..) => {
                expr.operands().into_iter().any(is_unsigned_long)
            }
            _ => true,
        }
}
