//! What compilers know about the mathematics library without `-ffast-math`. A kernel must give their bits.

use crate::{BinaryOp, Expr, ExprKind, MathFunction, Type, UnaryOp};

impl MathFunction {
    /// Whether compilers keep a call whose value is unused. gcc ignores that `sin` of an infinity sets `errno`.
    pub fn sets_errno(self) -> bool {
        const SILENT: &str = "asinh atan cbrt cos erf sin tan tanh";
        self.is_costly() && !SILENT.split(' ').any(|silent| silent == self.name())
    }

    /// Two bounds between which, exclusively, the only argument causes no error in either precision.
    pub fn harmless_range(self) -> Option<[f64; 2]> {
        const BELOW_ONE: f64 = 1.0 - f32::EPSILON as f64;
        Some(match self.name() {
            "exp" | "exp2" | "expm1" | "cosh" | "sinh" => [-87.0, 88.0],
            "exp10" => [-37.0, 38.0],
            "log" | "log2" | "log10" | "logb" | "sqrt" => [0.0, f64::INFINITY],
            "log1p" => [-BELOW_ONE, f64::INFINITY],
            "acos" | "asin" | "atanh" => [-1.0, 1.0],
            "acosh" => [1.0, f64::INFINITY],
            "erfc" => [f64::NEG_INFINITY, 9.0],
            "tgamma" => [0.0625, 35.0],
            _ => return None,
        })
    }
}

impl Expr {
    /// The value of floating-point arithmetic on constants.
    pub fn as_float(&self) -> Option<f64> {
        let value = match &self.kind {
            _ if !self.ty.is_float() => return None,
            ExprKind::Float(bits) => f64::from_bits(*bits),
            ExprKind::Convert(operand) => match operand.as_int() {
                Some(integer) => i32::try_from(integer).ok()?.into(),
                None => operand.as_float()?,
            },
            ExprKind::Unary(UnaryOp::Negate, operand) => -operand.as_float()?,
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (left.as_float()?, right.as_float()?);
                match op {
                    BinaryOp::Add => left + right,
                    BinaryOp::Sub => left - right,
                    BinaryOp::Mul => left * right,
                    BinaryOp::Div => left / right,
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(if self.ty == Type::F32 { f64::from(value as f32) } else { value })
    }

    /// If this is a call that compilers rewrite because of a constant argument, what they make of it.
    pub fn fold_call(self) -> Self {
        /// Keeps squares of squares from growing without bound.
        const MAX_SQUARED: usize = 1024;
        let ExprKind::Math(function, arguments) = &self.kind else { return self };
        let [first, second] = &arguments[..] else { return self };
        let one = Self::float(self.ty, 1.0);
        // An argument that calls the library may set `errno`, so it cannot be dropped.
        let is_silent = |argument: &Self| !argument.walk().any(Self::may_set_errno);
        match (function.name(), first.as_float(), second.as_float()) {
            ("pow", _, Some(2.0)) if first.walk().count() <= MAX_SQUARED => {
                Self::binary(BinaryOp::Mul, first.clone(), first.clone())
            }
            ("pow", _, Some(1.0)) => first.clone(),
            ("pow", _, Some(-1.0)) => Self::binary(BinaryOp::Div, one, first.clone()),
            ("pow", _, Some(0.0)) if is_silent(first) => one,
            ("pow", Some(1.0), _) if is_silent(second) => one,
            // The order decides which of two zeros is the result.
            ("fmax" | "fmin", Some(_), None) => {
                Self::new(self.ty, ExprKind::Math(*function, vec![second.clone(), first.clone()]))
            }
            _ => self,
        }
    }

    /// Whether this is itself a call that [sets `errno`](MathFunction::sets_errno).
    pub fn may_set_errno(&self) -> bool {
        matches!(self.kind, ExprKind::Math(function, _) if function.sets_errno())
    }
}
