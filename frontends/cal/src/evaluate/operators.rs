//! What the operators give. Lowering must agree with this, bit for bit.

use std::cmp::Ordering;

use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::types::{Integer, Type};
use crate::value::Value;

pub fn unary(op: UnaryOp, operand: &Value, ty: &Type) -> Option<Value> {
    Some(match (op, operand, ty) {
        (UnaryOp::Not, Value::Bool(value), _) => Value::Bool(!value),
        (UnaryOp::Negate, Value::Float(bits), _) => Value::float(-f64::from_bits(*bits)),
        (UnaryOp::Negate, Value::Int(value), Type::Int(integer)) => Value::Int(integer.wrap(-value)),
        (UnaryOp::Complement, Value::Int(value), Type::Int(integer)) => Value::Int(integer.wrap(!value)),
        (UnaryOp::Length, Value::List(list), _) => Value::Int(list.len() as i128),
        (UnaryOp::Length, Value::String(text), _) => Value::Int(text.len() as i128),
        _ => return None,
    })
}

/// Of scalars.
pub fn binary(op: BinaryOp, left: &Value, right: &Value, ty: &Type) -> Option<Value> {
    Some(match (left, right, ty) {
        (Value::Int(left), Value::Int(right), Type::Int(result)) => {
            Value::Int(result.wrap(integers(op, *left, *right)?))
        }
        (Value::Float(left), Value::Float(right), Type::Float(precision)) => {
            // An `f64` has so many more bits than an `f32` that rounding twice does no harm.
            Value::float(precision.round(floats(op, f64::from_bits(*left), f64::from_bits(*right))?))
        }
        (Value::String(left), Value::String(right), Type::String) => Value::String(format!("{left}{right}").into()),
        (_, _, Type::Bool) => Value::Bool(test(op, left, right)?),
        _ => return None,
    })
}

fn integers(op: BinaryOp, left: i128, right: i128) -> Option<i128> {
    let count = u32::try_from(right).map_or(Integer::MAX_BITS, |count| count.min(Integer::MAX_BITS));
    Some(match op {
        BinaryOp::Add => left + right,
        BinaryOp::Subtract => left - right,
        BinaryOp::Multiply => left.wrapping_mul(right),
        BinaryOp::Divide | BinaryOp::IntDivide => left.checked_div(right).unwrap_or(0),
        BinaryOp::Modulo => left.checked_rem(right).unwrap_or(0),
        BinaryOp::BitAnd => left & right,
        BinaryOp::BitOr => left | right,
        BinaryOp::BitXor => left ^ right,
        BinaryOp::ShiftLeft => left << count,
        BinaryOp::ShiftRight => left >> count,
        BinaryOp::Power if right < 0 => 0,
        BinaryOp::Power => (0..Integer::MAX_BITS).rev().fold(1, |power: i128, bit| {
            power.wrapping_mul(power).wrapping_mul(if right >> bit & 1 == 1 { left } else { 1 })
        }),
        _ => return None,
    })
}

/// Powers are left to the C library of the machine that runs the program.
fn floats(op: BinaryOp, left: f64, right: f64) -> Option<f64> {
    Some(match op {
        BinaryOp::Add => left + right,
        BinaryOp::Subtract => left - right,
        BinaryOp::Multiply => left * right,
        BinaryOp::Divide | BinaryOp::IntDivide => left / right,
        BinaryOp::Modulo => left % right,
        _ => return None,
    })
}

fn test(op: BinaryOp, left: &Value, right: &Value) -> Option<bool> {
    let order = match (left, right) {
        (Value::Bool(left), Value::Bool(right)) if op == BinaryOp::And => return Some(*left && *right),
        (Value::Bool(left), Value::Bool(right)) if op == BinaryOp::Or => return Some(*left || *right),
        (Value::Bool(left), Value::Bool(right)) => left.partial_cmp(right),
        (Value::Int(left), Value::Int(right)) => left.partial_cmp(right),
        (Value::Float(left), Value::Float(right)) => f64::from_bits(*left).partial_cmp(&f64::from_bits(*right)),
        (Value::String(left), Value::String(right)) => left.partial_cmp(right),
        _ => return None,
    };
    Some(match op {
        BinaryOp::Equal => order.is_some_and(Ordering::is_eq),
        BinaryOp::NotEqual => order.is_none_or(Ordering::is_ne),
        BinaryOp::Less => order.is_some_and(Ordering::is_lt),
        BinaryOp::LessEqual => order.is_some_and(Ordering::is_le),
        BinaryOp::Greater => order.is_some_and(Ordering::is_gt),
        BinaryOp::GreaterEqual => order.is_some_and(Ordering::is_ge),
        _ => return None,
    })
}
