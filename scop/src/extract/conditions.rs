//! Conditions as sets of iterations.

use itertools::Itertools;
use raise_isl::Set;

use super::integers::Number;
use super::loops::LOOP_BOUND;
use super::memory::is_base;
use super::whole::is_whole;
use super::{Builder, Result};
use crate::{BinaryOp, Cause, Comparison, Expr, ExprKind, Polynomial, Type, UnaryOp};

/// A test that cuts its domain into more convex parts is cheaper to evaluate in the statements.
const MAX_PARTS: usize = 10;

impl Builder<'_> {
    /// Where a condition holds, on the current path. A fixed part that is not affine becomes a parameter.
    pub(super) fn condition(&mut self, test: &Expr) -> Result<Set> {
        match self.affine_condition(test) {
            Err(Cause::NotAffine(_) | Cause::DataDependent(_) | Cause::Wraps(_)) if self.is_fixed(test) => {
                let flag = self.opaque(test)?.value;
                self.compare_with_zero(Comparison::Gt, &flag)
            }
            outcome => outcome,
        }
    }

    /// Like [`Self::condition`], for a test that can be left to the statements if it is not affine.
    pub(super) fn try_condition(&mut self, test: &Expr) -> Result<Option<Set>> {
        // What the region may store to would fail the guard if it were loaded ahead of time.
        let may_change = |part: &Expr| matches!(part.kind, ExprKind::Load(_)) && self.roles.stored.contains(&part.ty);
        // Several strides in one set make every later step slow, and gain nothing.
        let divides = |part: &&Expr| {
            matches!(part.kind, ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem | BinaryOp::Shr | BinaryOp::And, ..))
                && part.ty.is_integer()
        };
        if test.walk().any(may_change) || test.walk().filter(divides).unique().count() > 1 {
            return Ok(None);
        }
        self.condition_if_affine(test, MAX_PARTS)
    }

    /// Like [`Self::condition`], but leaves no trace unless the test is affine and makes at most so many parts.
    pub(super) fn condition_if_affine(&mut self, test: &Expr, max_parts: usize) -> Result<Option<Set>> {
        let before = self.checkpoint();
        match self.condition(test) {
            Ok(holds) if self.path.domain.subtract(&holds).coalesce().parts()? + holds.parts()? <= max_parts => {
                Ok(Some(holds))
            }
            Err(Cause::OverBudget) => Err(Cause::OverBudget),
            _ => {
                self.rewind(before);
                Ok(None)
            }
        }
    }

    /// A comparison such as `y * stride + u < h` as one of indices, which a tactic can read. Any other leaves no trace.
    pub(super) fn strided_comparison(&mut self, test: &Expr) -> Option<Expr> {
        let ExprKind::Compare(comparison, left, right) = &test.kind else { return None };
        let may_change = |part: &Expr| matches!(part.kind, ExprKind::Load(_)) && self.roles.stored.contains(&part.ty);
        if !left.ty.is_integer() || test.walk().any(may_change) || self.rehearsal.is_some() {
            return None;
        }
        let before = self.checkpoint();
        let mut side = |side: &Expr| {
            // An unsigned value may be meant to wrap around.
            let number = self
                .integer(side)
                .ok()
                .filter(|it| (it.exact || side.ty.is_signed()) && !it.value.atoms().any(is_base))?;
            self.exact(number, side.ty).ok()
        };
        // With one side far from the ends of an index, the difference is as safe to compute as the other.
        let is_small = |side: &Polynomial| {
            left.ty.size() <= 4 || side.degree() <= 1 && side.terms().all(|(_, factor)| factor.abs() < 1 << 16)
        };
        let sides = side(left).zip(side(right)).filter(|(left, right)| is_small(left) || is_small(right));
        let difference = sides.map(|(left, right)| &left - &right);
        let is_strided = |(atoms, _): (&[Expr], i128)| {
            atoms.len() == 2 && self.scop.variables.varies(&atoms[0]) != self.scop.variables.varies(&atoms[1])
        };
        let difference = difference.filter(|it| it.terms().any(is_strided) && it.degree() == 2);
        if difference.is_none() {
            self.rewind(before);
        }
        let difference = difference?.to_expr();
        self.parameters.relied_on.extend(difference.variables());
        Some(Expr::compare(*comparison, difference, Expr::index(0)))
    }

    /// Evaluates each arm of a choice where it is taken, if it ever is.
    pub(super) fn arms<T>(
        &mut self,
        holds: &Set,
        then: &Expr,
        otherwise: &Expr,
        mut evaluate: impl FnMut(&mut Self, &Expr) -> Result<T>,
    ) -> Result<(Option<T>, Option<T>)> {
        let whole = self.path.clone();
        let mut arm = |domain: Set, arm| {
            if domain.is_empty()? {
                return Ok(None);
            }
            self.path.domain = domain.coalesce();
            let value = evaluate(self, arm);
            self.path = whole.clone();
            value.map(Some)
        };
        Ok((arm(whole.domain.intersect(holds), then)?, arm(whole.domain.subtract(holds), otherwise)?))
    }

    fn affine_condition(&mut self, test: &Expr) -> Result<Set> {
        match &test.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => Ok(self.condition(operand)?.complement()),
            ExprKind::Binary(BinaryOp::And, left, right) => {
                Ok(self.condition(left)?.intersect(&self.condition(right)?))
            }
            ExprKind::Binary(BinaryOp::Or, left, right) => Ok(self.condition(left)?.union(&self.condition(right)?)),
            ExprKind::Select(first, then, otherwise) => {
                let holds = self.condition(first)?;
                let (then, otherwise) = self.arms(&holds, then, otherwise, Self::condition)?;
                let [then, otherwise] = [then, otherwise].map(|arm| arm.unwrap_or_else(Set::empty));
                Ok(then.intersect(&holds).union(&otherwise.subtract(&holds)).coalesce())
            }
            ExprKind::Compare(comparison, left, right) => self.comparison(*comparison, left, right),
            ExprKind::Convert(operand) => self.comparison(Comparison::Ne, operand, &Expr::zero(operand.ty)),
            ExprKind::Int(_) | ExprKind::Variable(_) => {
                let value = self.integer(test)?.value;
                self.compare_with_zero(Comparison::Gt, &value)
            }
            _ => Err(self.not_affine()),
        }
    }

    fn comparison(&mut self, comparison: Comparison, left: &Expr, right: &Expr) -> Result<Set> {
        let ty = left.ty;
        if is_whole(left) && is_whole(right) {
            let difference = &self.whole(left)? - &self.whole(right)?;
            return self.compare_with_zero(comparison, &difference);
        } else if ty.is_float() {
            return Err(Cause::DataDependent(self.purpose));
        }
        let (left, right) = (self.integer(left)?, self.integer(right)?);
        let difference = &left.value - &right.value;
        let is_allocated = |number: &Number| number.value.atoms().any(|atom| self.is_owned(atom));
        if is_allocated(&left) && right.value.is_zero() || is_allocated(&right) && left.value.is_zero() {
            return self
                .compare_with_zero(comparison, &Polynomial::constant(if right.value.is_zero() { 1 } else { -1 }));
        }
        // An address is too large for a parameter, and so may be the distance between two objects that stay put.
        let addresses: i128 = difference.terms().filter(|(atoms, _)| atoms.iter().any(is_base)).map(|(_, c)| c).sum();
        let is_fixed = !difference.atoms().any(|atom| self.scop.variables.varies(atom));
        if difference.atoms().any(is_base) && is_fixed || addresses != 0 && self.rehearsal.is_none() {
            return Err(self.not_affine());
        }
        let stride = self.stride_in(&difference).filter(|_| self.purpose == LOOP_BOUND);
        if matches!(comparison, Comparison::Eq | Comparison::Ne) && !(left.exact && right.exact) && stride.is_none() {
            // Equality survives wrapping, as long as the difference stays below the modulus.
            let (difference, limit) = (Number::wrapped(&difference, ty).value, (1 << (8 * ty.size())) - 1);
            let index = self.affine(&difference)?;
            self.assume_between(&index, (-limit, limit), ty)?;
            return self.compare_with_zero(comparison, &difference);
        }
        let holds = match stride {
            Some(stride) => self.compare_in_strides(comparison, &difference, &stride, ty)?,
            None => self.compare_with_zero(comparison, &difference)?,
        };
        if ty != Type::Pointer {
            self.exact(left, ty)?;
            self.exact(right, ty)?;
        }
        Ok(holds)
    }

    pub(super) fn compare_with_zero(&mut self, comparison: Comparison, value: &Polynomial) -> Result<Set> {
        let test = Expr::compare(comparison, self.affine(value)?, Expr::index(0));
        self.scop.variables.set(&test).ok_or_else(|| self.not_affine())
    }
}
