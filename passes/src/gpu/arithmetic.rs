//! What the GPU computes as the CPU does.

use raise_scop::{Cause, Comparison, Expr, ExprKind, MathFunction, Statement, Type};

use crate::{FloatMode, Result};

/// Each has one right answer.
const EXACT: &str = "ceil copysign fabs floor fma nearbyint rint round sqrt trunc";
/// These may differ from the C library's in the last bits, or in the sign of a zero.
const CLOSE: &str = "exp fmax fmin log tanh";

pub fn check(statement: &Statement, mode: FloatMode) -> Result<()> {
    let is_among = |names: &str, function: MathFunction| names.split(' ').any(|name| name == function.name());
    let objection = |part: &Expr| match part.kind {
        ExprKind::Math(function, _) if is_among(EXACT, function) => None,
        ExprKind::Math(function, _) if is_among(CLOSE, function) => (mode == FloatMode::Strict)
            .then(|| format!("`{}` would not have the C library's bits there", function.symbol(part.ty))),
        ExprKind::Math(function, _) => Some(format!("`{}` has no version for it", function.symbol(part.ty))),
        ExprKind::Load(_) => Some("a statement follows a pointer".into()),
        _ => (part.ty.size() > Type::INDEX.size()).then(|| "a statement has integers of 128 bits".into()),
    };
    statement.value.walk().find_map(objection).map_or(Ok(()), |reason| Err(Cause::NotOnGpu(reason)))
}

/// A test that holds wherever a call would, and at the edges of its range. The GPU leaves those cases to the CPU.
pub fn would_set_errno(call: &Expr) -> Option<Expr> {
    let ExprKind::Math(function, arguments) = &call.kind else { return None };
    let test = |comparison, bound| Expr::compare(comparison, arguments[0].clone(), Expr::float(call.ty, bound));
    let is_single = call.ty == Type::F32;
    match function.name() {
        "sqrt" => Some(test(Comparison::Lt, 0.0)),
        "log" => Some(test(Comparison::Lt, if is_single { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE })),
        "exp" => {
            let [low, high] = if is_single { [-87.0, 88.0] } else { [-708.0, 709.0] };
            let underflows = test(Comparison::Lt, low).and(test(Comparison::Gt, f64::NEG_INFINITY));
            Some(underflows.or(test(Comparison::Gt, high)))
        }
        _ => None,
    }
}
