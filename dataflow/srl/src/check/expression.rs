//! Types expressions, and spells them with the few operators that every back end has, none of which can fail.

use raise_scop::{BinaryOp, Comparison, Expr, ExprKind, MathFunction, Span, Type, UnaryOp};

use super::{Checker, Meaning};
use crate::Result;
use crate::kernel::Action;
use crate::syntax::lexer::too_deep;
use crate::syntax::{self, Form, MOST_DEPTH, Operator};

/// `min`, `max` and a division repeat their operands, so nesting them multiplies.
const MOST_PARTS: usize = 10_000;
const INT: Type = Type::Int { bits: 32, signed: true };

pub fn comparison(operator: Operator) -> Option<Comparison> {
    Some(match operator {
        Operator::Lt => Comparison::Lt,
        Operator::Le => Comparison::Le,
        Operator::Gt => Comparison::Gt,
        Operator::Ge => Comparison::Ge,
        Operator::Eq => Comparison::Eq,
        Operator::Ne => Comparison::Ne,
        _ => return None,
    })
}

fn number(text: &str, wanted: Option<Type>) -> Option<Expr> {
    let whole = text.parse::<i128>().ok();
    match wanted.unwrap_or(if whole.is_some() { INT } else { Type::F64 }) {
        _ if let Ok(truth) = text.parse() => Some(Expr::truth(truth)),
        // Rust reads more words for these, which the text form would take for names.
        _ if !["inf", "nan"].contains(&text.trim_start_matches('-'))
            && !text.trim_start_matches('-').starts_with(|it: char| it.is_ascii_digit()) =>
        {
            None
        }
        Type::F32 => Some(Expr::float(Type::F32, text.parse::<f32>().ok()?.into())),
        Type::F64 => Some(Expr::float(Type::F64, text.parse().ok()?)),
        ty => whole
            .zip(ty.range().filter(|_| ty.is_integer()))
            .filter(|(it, (low, high))| (low..=high).contains(&it))
            .map(|it| Expr::int(ty, it.0)),
    }
}

impl Checker {
    pub(super) fn typed(&mut self, expr: &mut syntax::Expr, ty: Type) -> Result<Expr> {
        self.exactly(expr, ty, false)
    }

    pub(super) fn exactly(&mut self, expr: &mut syntax::Expr, ty: Type, is_in_dim: bool) -> Result<Expr> {
        expr.ty.get_or_insert(ty);
        let value = self.expression(expr, Some(ty), is_in_dim)?;
        if value.ty == ty { Ok(value) } else { Err(self.mismatch(ty, value.ty)) }
    }

    fn mismatch(&self, wanted: Type, found: Type) -> crate::Error {
        self.error(format!("expected a value of type {wanted}, but this is {found}; `{wanted}(...)` converts it"))
    }

    /// A number takes the `wanted` type. In a dimension, every integer that has a name is made an `i64`.
    pub(super) fn expression(
        &mut self,
        expr: &mut syntax::Expr,
        wanted: Option<Type>,
        is_in_dim: bool,
    ) -> Result<Expr> {
        let outer = self.span;
        self.span = if expr.span == Span::default() { outer } else { expr.span };
        self.depth += 1;
        let value = match &mut expr.form {
            _ if self.depth > MOST_DEPTH => return Err(too_deep(self.span)),
            Form::Name(name) => self.read(name, is_in_dim)?,
            Form::Number(text) => {
                let ty = wanted.map(|ty| format!(" of type {ty}")).unwrap_or_default();
                number(text, wanted).ok_or_else(|| self.error(format!("`{text}` is no number{ty}")))?
            }
            Form::Apply { operator, operands } => self.apply(*operator, operands, wanted, is_in_dim)?,
        };
        if let Some(claimed) = expr.ty.replace(value.ty).filter(|&it| it != value.ty) {
            return Err(self.mismatch(claimed, value.ty));
        } else if value.walk().nth(MOST_PARTS).is_some() {
            return Err(self.error("the expression is too large: give its parts names with `let`"));
        }
        (self.span, self.depth) = (outer, self.depth - 1);
        Ok(value)
    }

    fn read(&mut self, name: &str, is_in_dim: bool) -> Result<Expr> {
        let variable = match self.meaning(name)? {
            Meaning::Constant(variable, _) => variable,
            Meaning::Dimension(_) => return Err(self.error(format!("`{name}` is a dimension, and has no value"))),
            _ if is_in_dim => {
                return Err(self
                    .error(format!("`{name}` may change, so a dimension cannot use it; a `let` can keep its value")));
            }
            Meaning::Variable(variable) => variable,
            Meaning::Stream(stream) if self.streams[stream].is_output => {
                return Err(self.error(format!("`{name}` is an output stream, and cannot be read")));
            }
            Meaning::Stream(stream) => {
                let (number, variable) = (self.take_element(stream)?, self.variable(name, self.streams[stream].ty));
                self.emit(Action::Read(variable, number));
                variable
            }
        };
        let value = Expr::variable(self.kernel.ty(variable), variable);
        Ok(if is_in_dim && value.ty.is_integer() { value.convert(Type::INDEX) } else { value })
    }

    /// Operands that have one type, which the first that is no bare number decides.
    fn alike(&mut self, operands: &mut [syntax::Expr], wanted: Option<Type>, is_in_dim: bool) -> Result<Vec<Expr>> {
        let first = operands.iter().position(|it| !it.is_untyped()).unwrap_or(0);
        let decided = self.expression(&mut operands[first], wanted, is_in_dim)?;
        let each = |(position, operand)| {
            if position == first { Ok(decided.clone()) } else { self.exactly(operand, decided.ty, is_in_dim) }
        };
        operands.iter_mut().enumerate().map(each).collect()
    }

    fn apply(
        &mut self,
        operator: Operator,
        operands: &mut [syntax::Expr],
        wanted: Option<Type>,
        is_in_dim: bool,
    ) -> Result<Expr> {
        let name = String::from(operator);
        if operands.len() != operator.arity() {
            return Err(self.error(format!(
                "`{name}` takes {} operands, but has {}",
                operator.arity(),
                operands.len()
            )));
        } else if operator == Operator::Select {
            let (condition, arms) = (
                self.exactly(&mut operands[0], Type::Bool, is_in_dim)?,
                self.alike(&mut operands[1..], wanted, is_in_dim)?,
            );
            return Ok(Expr::select(condition, arms[0].clone(), arms[1].clone()));
        }
        let wanted = match operator {
            Operator::Convert(ty) => Some(ty).filter(|&it| it != Type::Bool),
            _ if comparison(operator).is_some() => is_in_dim.then_some(Type::INDEX),
            _ => wanted,
        };
        let values = self.alike(operands, wanted, is_in_dim)?;
        let (first, last) = (values[0].clone(), values[values.len() - 1].clone());
        let ty = first.ty;
        let is_allowed = match operator {
            Operator::Convert(to) => to != Type::Pointer && (ty != Type::Pointer || to == Type::INDEX),
            Operator::Not | Operator::And | Operator::Or | Operator::Xor => ty.is_integer() || ty == Type::Bool,
            Operator::Rem | Operator::Shl | Operator::Shr => ty.is_integer(),
            Operator::Sqrt => ty.is_float(),
            _ => ty.is_integer() || ty.is_float(),
        };
        if is_allowed {
            Ok(spell(operator, first, last))
        } else {
            Err(self.error(format!("`{name}` does not apply to a value of type {ty}")))
        }
    }
}

fn spell(operator: Operator, first: Expr, last: Expr) -> Expr {
    let ty = first.ty;
    let math =
        |name, operand| Expr::new(ty, ExprKind::Math(MathFunction::named(name).expect("math.h has it"), vec![operand]));
    let less = |a: &Expr, b: &Expr| Expr::compare(Comparison::Lt, a.clone(), b.clone());
    let op = match operator {
        _ if let Some(comparison) = comparison(operator) => return Expr::compare(comparison, first, last),
        Operator::Convert(Type::Bool) if ty != Type::Bool => {
            return Expr::compare(Comparison::Ne, first, Expr::zero(ty));
        }
        Operator::Convert(to) if ty == Type::Bool && to != ty => {
            return Expr::select(first, Expr::index(1).convert(to), Expr::zero(to));
        }
        Operator::Convert(to) => return first.convert(to),
        Operator::Neg => return Expr::unary(UnaryOp::Negate, first),
        Operator::Not => return Expr::unary(UnaryOp::Not, first),
        Operator::Sqrt => return math("sqrt", first),
        Operator::Abs if ty.is_float() => return math("fabs", first),
        Operator::Abs => return Expr::select(less(&first, &Expr::zero(ty)), Expr::unary(UnaryOp::Negate, first), last),
        Operator::Min => return Expr::select(less(&last, &first), last, first),
        Operator::Max => return Expr::select(less(&first, &last), last, first),
        Operator::Div | Operator::Rem if ty.is_integer() => return division(operator == Operator::Div, first, last),
        Operator::Shl | Operator::Shr => {
            let mask = i128::from(8 * ty.size() - 1);
            let count = last
                .as_int()
                .map_or(Expr::binary(BinaryOp::And, last, Expr::int(ty, mask)), |it| Expr::int(ty, it & mask));
            return Expr::binary(if operator == Operator::Shl { BinaryOp::Shl } else { BinaryOp::Shr }, first, count);
        }
        Operator::Add => BinaryOp::Add,
        Operator::Sub => BinaryOp::Sub,
        Operator::Mul => BinaryOp::Mul,
        Operator::And => BinaryOp::And,
        Operator::Or => BinaryOp::Or,
        Operator::Xor => BinaryOp::Xor,
        _ => BinaryOp::Div,
    };
    Expr::binary(op, first, last)
}

/// Both arms of a selection are computed, so a division must not trap: one by zero is by one, and one by -1 negates.
fn division(wants_quotient: bool, dividend: Expr, divisor: Expr) -> Expr {
    let (ty, op) = (dividend.ty, if wants_quotient { BinaryOp::Div } else { BinaryOp::Rem });
    let is = |value: i128| match divisor.as_int() {
        _ if value < 0 && !ty.is_signed() => Expr::truth(false),
        Some(known) => Expr::truth(known == value),
        None => Expr::compare(Comparison::Eq, divisor.clone(), Expr::int(ty, value)),
    };
    let result = Expr::binary(op, dividend, Expr::select(is(0).or(is(-1)), Expr::int(ty, 1), divisor.clone()));
    if wants_quotient { Expr::select(is(-1), Expr::unary(UnaryOp::Negate, result.clone()), result) } else { result }
}
