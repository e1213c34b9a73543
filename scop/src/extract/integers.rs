//! Integers and pointers as polynomials, with the assumptions that make machine arithmetic exact.

use super::whole::is_whole;
use super::{Builder, Result};
use crate::{BinaryOp, Cause, Comparison, Expr, ExprKind, Polynomial, Source, Type, UnaryOp};

const MAX_TERMS: usize = 64;
const MAX_DEGREE: usize = 8;

/// A polynomial that equals a machine integer modulo the size of its type.
///
/// That is enough to add, multiply, truncate and form an address. Only a use that needs more makes an assumption.
#[derive(Clone, Debug)]
pub struct Number {
    pub value: Polynomial,
    /// Whether the polynomial is known to equal the integer outright.
    pub exact: bool,
}

impl Number {
    pub fn exact(value: Polynomial) -> Self {
        Self { value, exact: true }
    }

    /// `value` wrapped to `ty`.
    pub fn wrapped(value: &Polynomial, ty: Type) -> Self {
        let modulus = 1 << (8 * ty.size());
        let wrap = |value: i128, low: i128| value.wrapping_sub(low).rem_euclid(modulus) + low;
        match (value.as_constant(), ty.range()) {
            (Some(constant), Some((low, _))) => Self::exact(Polynomial::constant(wrap(constant, low))),
            // Huge unsigned constants are nearly always small negative ones.
            _ if ty.size() >= 4 => Self { value: value.map_coefficients(|c| wrap(c, -modulus / 2)), exact: false },
            _ => Self { value: value.clone(), exact: false },
        }
    }
}

fn is_piecewise(expr: &Expr) -> bool {
    expr.walk()
        .any(|part| matches!(part.kind, ExprKind::Select(..) | ExprKind::Binary(BinaryOp::Min | BinaryOp::Max, ..)))
}

impl Builder<'_> {
    pub(super) fn not_affine(&self) -> Cause {
        Cause::NotAffine(self.purpose)
    }

    /// Evaluates an integer, a truth value or a pointer. A fixed part that is no polynomial becomes a parameter.
    pub(super) fn integer(&mut self, expr: &Expr) -> Result<Number> {
        match self.polynomial(expr) {
            Ok(number) if number.value.terms().count() > MAX_TERMS || number.value.degree() > MAX_DEGREE => {
                Err(self.not_affine())
            }
            Err(Cause::NotAffine(_) | Cause::DataDependent(_) | Cause::Wraps(_)) if self.is_fixed(expr) => {
                self.opaque(expr)
            }
            outcome => outcome,
        }
    }

    /// A parameter for a fixed value.
    pub(super) fn opaque(&mut self, expr: &Expr) -> Result<Number> {
        let value = self.fixed(expr)?;
        let is_harmless = |part: &Expr| match &part.kind {
            ExprKind::Binary(op, ..) => !matches!(op, BinaryOp::Div | BinaryOp::Rem | BinaryOp::Shl | BinaryOp::Shr),
            ExprKind::Convert(operand) => !operand.ty.is_float(),
            other => !matches!(other, ExprKind::Math(..)),
        };
        let value = match value.kind {
            ExprKind::Variable(_) => value,
            _ if value.ty != Type::Pointer && value.walk().all(is_harmless) => return self.number(value, "value"),
            _ => self.hoist(value, "value")?,
        };
        let hint = self.scop.show(&value);
        self.number(value, &hint)
    }

    /// The value of an integer itself, and not just modulo the size of its type.
    pub(super) fn exact(&mut self, number: Number, ty: Type) -> Result<Polynomial> {
        if !number.exact {
            self.assume_fits(&number.value, ty)?;
        }
        Ok(number.value)
    }

    fn exact_integer(&mut self, expr: &Expr) -> Result<Polynomial> {
        let number = self.integer(expr)?;
        self.exact(number, expr.ty)
    }

    pub(super) fn exact_affine(&mut self, expr: &Expr) -> Result<Expr> {
        let number = self.integer(expr)?;
        let index = self.affine(&number.value)?;
        self.exact(number, expr.ty)?;
        Ok(index)
    }

    fn polynomial(&mut self, expr: &Expr) -> Result<Number> {
        match &expr.kind {
            ExprKind::Int(value) => Ok(Number::exact(Polynomial::constant(*value))),
            ExprKind::Variable(variable) if self.roles.tracked.contains(variable) => self.lookup(*variable),
            ExprKind::Variable(variable) if let Some(load) = self.load_for(*variable) => self.integer(load),
            ExprKind::Variable(variable) if !self.roles.assigned.contains(variable) => {
                let arrived = self.slot(Source::Value(*variable))?;
                self.number(arrived, &self.program.variable(*variable).name)
            }
            ExprKind::Address(variable) => {
                let address = self.address_of(*variable)?;
                self.number(address, "address")
            }
            ExprKind::Load(entry) if expr.ty == Type::Pointer => self.row(expr, entry),
            ExprKind::Variable(_) | ExprKind::Load(_) => Err(Cause::DataDependent(self.purpose)),
            _ if expr.ty == Type::Bool => {
                let holds = self.condition(expr)?;
                let [zero, one] = [0, 1].map(|value| Number::exact(Polynomial::constant(value)));
                self.choose(&holds, &one, &zero)
            }
            ExprKind::Unary(op, operand) => {
                let operand = self.integer(operand)?;
                Ok(match op {
                    UnaryOp::Negate => self.arithmetic(operand.value.scale(-1), operand.exact, expr.ty),
                    UnaryOp::Not => self.arithmetic(&Polynomial::constant(-1) - &operand.value, operand.exact, expr.ty),
                })
            }
            ExprKind::Binary(op, left, right) => {
                self.binary(*op, left, right).and_then(|number| self.separate_field(expr, number))
            }
            ExprKind::Convert(operand) if is_whole(operand) => {
                let value = self.whole(operand)?;
                self.exact(Number { value, exact: false }, expr.ty).map(Number::exact)
            }
            ExprKind::Convert(operand) if operand.ty.is_float() => Err(Cause::DataDependent(self.purpose)),
            ExprKind::Convert(operand) => self.conversion(operand, expr.ty),
            ExprKind::Select(test, then, otherwise) => {
                let holds = self.condition(test)?;
                match self.arms(&holds, then, otherwise, Self::integer)? {
                    (Some(then), Some(otherwise)) => self.choose(&holds, &then, &otherwise),
                    (then, otherwise) => then.or(otherwise).ok_or_else(|| self.not_affine()),
                }
            }
            _ => Err(self.not_affine()),
        }
    }

    /// The result of a sum or product, which is exact if the operands were and the program may not overflow `ty`.
    fn arithmetic(&self, value: Polynomial, operands_exact: bool, ty: Type) -> Number {
        let cannot_overflow =
            ty == Type::Pointer || (ty.is_signed() && ty.size() >= 4 && !self.program.signed_overflow_wraps);
        let is_small = value.terms().all(|(_, coefficient)| i64::try_from(coefficient).is_ok());
        if operands_exact && cannot_overflow && is_small && value.as_constant().is_none() {
            Number::exact(value)
        } else {
            Number::wrapped(&value, ty)
        }
    }

    fn conversion(&mut self, operand: &Expr, ty: Type) -> Result<Number> {
        let mut number = self.integer(operand)?;
        if ty.size() > operand.ty.size() {
            number = Number::exact(self.exact(number, operand.ty)?);
        }
        let holds_all =
            matches!((operand.ty.range(), ty.range()), (Some(from), Some(to)) if to.0 <= from.0 && from.1 <= to.1);
        Ok(if number.exact && holds_all { number } else { Number::wrapped(&number.value, ty) })
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Result<Number> {
        let ty = left.ty;
        if let BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul = op {
            let (left, right) = (self.integer(left)?, self.integer(right)?);
            let value = match op {
                BinaryOp::Add => &left.value + &right.value,
                BinaryOp::Sub => &left.value - &right.value,
                _ => &left.value * &right.value,
            };
            return Ok(self.arithmetic(value, left.exact && right.exact, ty));
        }
        if let BinaryOp::Min | BinaryOp::Max = op {
            let extreme = Expr::binary(op, self.exact_affine(left)?, self.exact_affine(right)?);
            return Ok(Number::exact(self.simplify(&Polynomial::atom(extreme))?));
        }
        if op == BinaryOp::Or {
            return self.joined_bits(left, right);
        }
        let second = self.integer(right)?;
        if op == BinaryOp::Shl && (second.value.as_constant().is_some() || !self.is_fixed(left)) {
            let factor = self.power_of_two(second, right.ty)?;
            return Ok(Number::wrapped(&(&self.integer(left)?.value * &factor), ty));
        }
        let Some(constant) = second.value.as_constant() else {
            if !matches!(op, BinaryOp::Div | BinaryOp::Rem) || self.is_fixed(left) {
                return Err(self.not_affine());
            }
            let (dividend, divisor) = (self.exact_integer(left)?, self.exact(second, ty)?);
            let quotient = self.evident_quotient(&dividend, &divisor)?.ok_or_else(|| self.not_affine())?;
            return Ok(Number::exact(if op == BinaryOp::Div { quotient } else { &dividend - &(&quotient * &divisor) }));
        };
        let power = (0..32).contains(&constant).then(|| 1 << constant);
        let is_small = (1..1 << 32).contains(&constant);
        match (op, power) {
            (BinaryOp::Xor, _) if constant == 1 => {
                let (odd, value) = (self.divide(BinaryOp::FloorMod, left, 2)?.value, self.integer(left)?.value);
                Ok(Number::exact(&(&value + &Polynomial::constant(1)) - &odd.scale(2)))
            }
            (BinaryOp::Shr, Some(divisor)) => self.divide(BinaryOp::FloorDiv, left, divisor),
            (BinaryOp::And, _) if is_small && (constant + 1).count_ones() == 1 => {
                self.divide(BinaryOp::FloorMod, left, constant + 1)
            }
            (BinaryOp::Div | BinaryOp::Rem | BinaryOp::FloorDiv | BinaryOp::FloorMod, _) if is_small => {
                self.divide(op, left, constant)
            }
            _ => Err(self.not_affine()),
        }
    }

    fn divide(&mut self, op: BinaryOp, dividend: &Expr, divisor: i128) -> Result<Number> {
        let (floor, is_quotient) = match op {
            BinaryOp::Div | BinaryOp::FloorDiv => (BinaryOp::FloorDiv, true),
            _ => (BinaryOp::FloorMod, false),
        };
        let whole = self.exact_integer(dividend)?;
        if whole.content() % divisor == 0 {
            return Ok(Number::exact(whole.map_coefficients(|c| if is_quotient { c / divisor } else { 0 })));
        } else if let Some(quotient) = self.evident_quotient(&whole, &Polynomial::constant(divisor))? {
            return Ok(Number::exact(if is_quotient { quotient } else { &whole - &quotient.scale(divisor) }));
        }
        let dividend = self.affine(&whole)?;
        let polynomial = Polynomial::of(&dividend);
        let rounded_down = |value: Expr| Polynomial::atom(Expr::binary(floor, value, Expr::index(divisor)));
        let down = Number::exact(rounded_down(dividend.clone()));
        let negative = Expr::compare(Comparison::Lt, dividend, Expr::index(0));
        let negative = self.scop.variables.set(&negative).ok_or_else(|| self.not_affine())?;
        if op == floor || self.path.domain.intersect(&self.parameters.known).is_disjoint(&negative)? {
            return Ok(down);
        }
        let toward_zero = Number::exact(rounded_down(polynomial.scale(-1).to_expr()).scale(-1));
        self.choose(&negative, &toward_zero, &down)
    }

    /// Replaces each piecewise atom of which only one piece applies on the current path.
    pub(super) fn simplify(&self, polynomial: &Polynomial) -> Result<Polynomial> {
        polynomial.try_map_atoms(|atom| {
            let simpler = match is_piecewise(atom).then(|| self.scop.variables.function(atom)).flatten() {
                Some(function) => Some(self.scop.variables.expression(&function, &self.path.domain)?),
                None => None,
            };
            Ok(Polynomial::of(simpler.as_ref().filter(|simpler| !is_piecewise(simpler)).unwrap_or(atom)))
        })
    }
}
