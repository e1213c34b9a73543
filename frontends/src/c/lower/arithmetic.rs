//! Builds expressions by C's rules, and folds those on integer constants.

use raise_clang::BinaryOperator;
use raise_scop::{BinaryOp, Comparison, Expr, ExprKind, Type, UnaryOp};

use super::syntax::{Class, INT};

/// The constant of an integer type, at most 64 bits wide, that is congruent to a value.
pub fn wrap(ty: Type, value: i128) -> Expr {
    let (low, high) = ty.range().unwrap_or((0, u64::MAX.into()));
    Expr::int(ty, value.wrapping_sub(low).rem_euclid(high - low + 1) + low)
}

pub fn zero(ty: Type) -> Expr {
    if ty.is_float() { Expr::float(ty, 0.0) } else { Expr::int(ty, 0) }
}

pub fn convert(value: Expr, ty: Type) -> Expr {
    match value.kind {
        _ if value.ty == ty => value,
        ExprKind::Int(constant) if !ty.is_float() => wrap(ty, constant),
        // A conversion that rounds is left to run time, when the rounding mode is known.
        ExprKind::Float(bits) if ty == Type::F64 || ty == Type::F32 && is_single(bits) => Expr::new(ty, value.kind),
        ExprKind::Convert(inner) if inner.ty == Type::Bool && ty != Type::Pointer => inner.convert(ty),
        _ if value.ty == Type::Pointer || ty == Type::Pointer => value.convert(Type::INDEX).convert(ty),
        _ => value.convert(ty),
    }
}

fn is_single(bits: u64) -> bool {
    f64::from(f64::from_bits(bits) as f32).to_bits() == bits
}

/// Converts as an assignment to a scalar of this class does.
pub fn cast(value: Expr, class: Class) -> Expr {
    let ty = class.scalar().unwrap_or(value.ty);
    convert(if class == Class::Flag { truth(value) } else { value }, ty)
}

pub fn truth(value: Expr) -> Expr {
    match value.kind {
        ExprKind::Convert(inner) if inner.ty == Type::Bool => *inner,
        _ => {
            let zero = zero(value.ty);
            compare(Comparison::Ne, value, zero)
        }
    }
}

pub fn not(condition: Expr) -> Expr {
    match condition.kind {
        ExprKind::Int(value) => Expr::truth(value == 0),
        ExprKind::Compare(Comparison::Ne, left, right) => Expr::compare(Comparison::Eq, *left, *right),
        ExprKind::Unary(UnaryOp::Not, inner) => *inner,
        _ => Expr::unary(UnaryOp::Not, condition),
    }
}

pub fn unary(op: UnaryOp, operand: Expr) -> Expr {
    match (op, &operand.kind) {
        (UnaryOp::Negate, &ExprKind::Int(value)) => wrap(operand.ty, -value),
        (UnaryOp::Not, &ExprKind::Int(value)) => wrap(operand.ty, !value),
        (UnaryOp::Negate, &ExprKind::Float(bits)) => Expr::float(operand.ty, -f64::from_bits(bits)),
        _ => Expr::unary(op, operand),
    }
}

pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    let fold = |(a, b): (i128, i128)| {
        let shift = (0..i128::from(left.ty.size() * 8)).contains(&b).then_some(b);
        match op {
            BinaryOp::Add => Some(a + b),
            BinaryOp::Sub => Some(a - b),
            BinaryOp::Mul => Some(a.wrapping_mul(b)),
            BinaryOp::Div => a.checked_div(b),
            BinaryOp::Rem => a.checked_rem(b),
            BinaryOp::And => Some(a & b),
            BinaryOp::Or => Some(a | b),
            BinaryOp::Xor => Some(a ^ b),
            BinaryOp::Shl => shift.map(|by| a << by),
            BinaryOp::Shr => shift.map(|by| a >> by),
            _ => None,
        }
    };
    match left.as_int().zip(right.as_int()).and_then(fold) {
        Some(value) => wrap(left.ty, value),
        None => Expr::binary(op, left, right),
    }
}

pub fn compare(comparison: Comparison, left: Expr, right: Expr) -> Expr {
    let Some((a, b)) = left.as_int().zip(right.as_int()) else { return Expr::compare(comparison, left, right) };
    Expr::truth(match comparison {
        Comparison::Eq => a == b,
        Comparison::Ne => a != b,
        Comparison::Lt => a < b,
        Comparison::Le => a <= b,
        Comparison::Gt => a > b,
        Comparison::Ge => a >= b,
    })
}

pub fn advance(pointer: Expr, bytes: Expr) -> Expr {
    if bytes.as_int() == Some(0) { pointer } else { binary(BinaryOp::Add, pointer, bytes) }
}

/// Applies an operator to two numbers, after the usual arithmetic conversions.
pub fn apply(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr);
    let rank = |ty: &Type| (ty.is_float(), ty.size(), !ty.is_signed());
    let ty =
        [left.ty, if is_shift { INT } else { right.ty }].into_iter().fold(INT, |a, b| std::cmp::max_by_key(a, b, rank));
    binary(op, convert(left, ty), convert(right, ty))
}

pub fn operation(operator: BinaryOperator) -> Option<BinaryOp> {
    Some(match operator {
        BinaryOperator::Add => BinaryOp::Add,
        BinaryOperator::Sub => BinaryOp::Sub,
        BinaryOperator::Mul => BinaryOp::Mul,
        BinaryOperator::Div => BinaryOp::Div,
        BinaryOperator::Rem => BinaryOp::Rem,
        BinaryOperator::And => BinaryOp::And,
        BinaryOperator::Or => BinaryOp::Or,
        BinaryOperator::Xor => BinaryOp::Xor,
        BinaryOperator::Shl => BinaryOp::Shl,
        BinaryOperator::Shr => BinaryOp::Shr,
        _ => return None,
    })
}

pub fn comparison(operator: BinaryOperator) -> Option<Comparison> {
    Some(match operator {
        BinaryOperator::Eq => Comparison::Eq,
        BinaryOperator::Ne => Comparison::Ne,
        BinaryOperator::Lt => Comparison::Lt,
        BinaryOperator::Le => Comparison::Le,
        BinaryOperator::Gt => Comparison::Gt,
        BinaryOperator::Ge => Comparison::Ge,
        _ => return None,
    })
}
