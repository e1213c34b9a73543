//! The `arith` operation for each operator of an expression, on scalars and vectors alike.

use melior::dialect::arith::CmpfPredicate;
use melior::ir::ValueLike;
use raise_passes::FloatMode;
use raise_scop::{BinaryOp, Comparison, Expr, ExprKind, MathFunction, Type};

use crate::builder::{self, Builder, Pending, Value};

/// The operation that computes `function` without the mathematics library, for those that only move a sign.
pub fn sign_operation(function: MathFunction) -> Option<&'static str> {
    match function.name() {
        "fabs" => Some("math.absf"),
        "copysign" => Some("math.copysign"),
        _ => None,
    }
}

/// Whether the outermost operation of `expr` can neither trap nor set `errno`. It may give poison.
pub fn is_harmless(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Load(_) | ExprKind::Element(_) => false,
        ExprKind::Math(function, _) => sign_operation(*function).is_some(),
        ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) if expr.ty.is_integer() => {
            divisor.as_int().is_some_and(|divisor| divisor > 0)
        }
        _ => true,
    }
}

/// How MLIR spells the `f64` with these bits as a constant of type `ty`.
pub fn float_literal(bits: u64, ty: Type) -> String {
    if ty == Type::F32 { format!("{:#x}", (f64::from_bits(bits) as f32).to_bits()) } else { format!("{bits:#x}") }
}

pub fn binary<'c>(b: Builder<'c>, op: BinaryOp, ty: Type, mode: FloatMode, [left, right]: [Value<'c>; 2]) -> Value<'c> {
    if !ty.is_float() {
        return integer_binary(b, op, ty.is_signed(), left, right);
    }
    let name = match op {
        BinaryOp::Add => "arith.addf",
        BinaryOp::Sub => "arith.subf",
        BinaryOp::Mul => "arith.mulf",
        BinaryOp::Div => return b.binary("arith.divf", left, right),
        _ => unreachable!("{op:?} is an integer operator"),
    };
    // Not `reassoc`, with which LLVM would simplify a compensated sum.
    let flags = b.parse_attribute(match mode {
        FloatMode::Relaxed => "#arith.fastmath<contract>",
        FloatMode::Strict => "#arith.fastmath<none>",
    });
    b.op(name).operands(&[left, right]).attribute("fastmath", flags).value(left.r#type())
}

fn integer_binary<'c>(b: Builder<'c>, op: BinaryOp, signed: bool, left: Value<'c>, right: Value<'c>) -> Value<'c> {
    let by_sign = |if_signed, if_unsigned| if signed { if_signed } else { if_unsigned };
    let name = match op {
        BinaryOp::Add => "arith.addi",
        BinaryOp::Sub => "arith.subi",
        BinaryOp::Mul => "arith.muli",
        BinaryOp::Div => by_sign("arith.divsi", "arith.divui"),
        BinaryOp::Rem => by_sign("arith.remsi", "arith.remui"),
        BinaryOp::FloorDiv => "arith.floordivsi",
        BinaryOp::FloorMod => return b.sub(left, b.mul(b.binary("arith.floordivsi", left, right), right)),
        BinaryOp::Min => by_sign("arith.minsi", "arith.minui"),
        BinaryOp::Max => by_sign("arith.maxsi", "arith.maxui"),
        BinaryOp::And => "arith.andi",
        BinaryOp::Or => "arith.ori",
        BinaryOp::Xor => "arith.xori",
        BinaryOp::Shl => "arith.shli",
        BinaryOp::Shr => by_sign("arith.shrsi", "arith.shrui"),
    };
    b.binary(name, left, right)
}

/// The comparison of two operands of type `ty`. It still needs the type of its result.
pub fn compare<'c>(b: Builder<'c>, comparison: Comparison, ty: Type, operands: [Value<'c>; 2]) -> Pending<'c> {
    let (name, predicate) = if ty.is_float() {
        ("arith.cmpf", float_predicate(comparison) as i64)
    } else {
        ("arith.cmpi", integer_predicate(comparison, ty.is_signed()) as i64)
    };
    b.op(name).operands(&operands).attribute("predicate", b.i64_attribute(predicate))
}

/// The operation that converts to anything but a truth value.
pub fn conversion(from: Type, to: Type) -> &'static str {
    let widens = from == Type::Bool || from.size() < to.size();
    match (from.is_float(), to.is_float()) {
        (true, true) if widens => "arith.extf",
        (true, true) => "arith.truncf",
        (true, false) if to.is_signed() => "arith.fptosi",
        (true, false) => "arith.fptoui",
        (false, true) if from.is_signed() => "arith.sitofp",
        (false, true) => "arith.uitofp",
        (false, false) if !widens => "arith.trunci",
        (false, false) if from.is_signed() => "arith.extsi",
        (false, false) => "arith.extui",
    }
}

fn float_predicate(comparison: Comparison) -> CmpfPredicate {
    match comparison {
        Comparison::Eq => CmpfPredicate::Oeq,
        Comparison::Ne => CmpfPredicate::Une,
        Comparison::Lt => CmpfPredicate::Olt,
        Comparison::Le => CmpfPredicate::Ole,
        Comparison::Gt => CmpfPredicate::Ogt,
        Comparison::Ge => CmpfPredicate::Oge,
    }
}

fn integer_predicate(comparison: Comparison, signed: bool) -> builder::Comparison {
    use builder::Comparison::*;
    match (comparison, signed) {
        (Comparison::Eq, _) => Equal,
        (Comparison::Ne, _) => NotEqual,
        (Comparison::Lt, true) => Less,
        (Comparison::Le, true) => LessOrEqual,
        (Comparison::Gt, true) => Greater,
        (Comparison::Ge, true) => GreaterOrEqual,
        (Comparison::Lt, false) => UnsignedLess,
        (Comparison::Le, false) => UnsignedLessOrEqual,
        (Comparison::Gt, false) => UnsignedGreater,
        (Comparison::Ge, false) => UnsignedGreaterOrEqual,
    }
}
