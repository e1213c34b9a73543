//! Arithmetic with a stride that is known only at run time: tests of multiples of it, division by it, and shifts.

use itertools::Itertools;
use raise_isl::Set;

use super::integers::Number;
use super::memory::is_base;
use super::{Builder, Result};
use crate::{BinaryOp, Cause, Comparison, Expr, ExprKind, Polynomial, Type, UnaryOp};

impl Builder<'_> {
    fn varies(&self, value: &Polynomial) -> bool {
        value.atoms().any(|atom| self.scop.variables.varies(atom))
    }

    /// A parameter for a fixed index that is safe to evaluate.
    fn derived(&mut self, value: Expr, hint: &str) -> Result<Polynomial> {
        Ok(self.number(value, hint)?.value)
    }

    /// Where `0 <= value < limit`.
    fn below(&mut self, value: &Polynomial, limit: &Polynomial) -> Result<Set> {
        let low = self.compare_with_zero(Comparison::Ge, value)?;
        Ok(low.intersect(&self.compare_with_zero(Comparison::Lt, &(value - limit))?))
    }

    fn require(&mut self, valid: &Set, claim: &str) -> Result<()> {
        if self.suppose(valid, claim)? { Ok(()) } else { Err(self.not_affine()) }
    }

    /// What multiplies the innermost counter in a difference, if that is fixed and no constant. It is likely positive.
    pub(super) fn stride_in(&self, difference: &Polynomial) -> Option<Polynomial> {
        let counter = self.scop.variables.read(self.loops.last()?.variable);
        let factor = difference.collect(|atom| self.scop.variables.varies(atom)).remove(&vec![counter])?;
        let (atoms, leading) = factor.leading_term()?;
        (!atoms.is_empty()).then(|| factor.scale(leading.signum()))
    }

    /// Compares a difference with zero by counting whole strides, as for `p < end` where `p += stride`.
    pub(super) fn compare_in_strides(
        &mut self,
        comparison: Comparison,
        difference: &Polynomial,
        stride: &Polynomial,
        ty: Type,
    ) -> Result<Set> {
        const CLAIM: &str = "a loop takes positive steps, and counts whole rows to its end";
        let (comparison, difference) = match comparison {
            Comparison::Le => (Comparison::Lt, difference - &Polynomial::constant(1)),
            Comparison::Gt => (Comparison::Ge, difference - &Polynomial::constant(1)),
            other => (other, difference.clone()),
        };
        let (whole, rest) = difference.divide(stride, |atoms| !atoms.iter().any(is_base));
        let fixed = rest.collect(|atom| self.scop.variables.varies(atom)).remove(&Vec::new()).unwrap_or_default();
        // As in `for (j = i; j < n; j += step)`, where nothing suggests that `i` stays within the first step.
        if fixed != rest && fixed.as_constant().is_none() && ty != Type::Pointer {
            return Err(self.not_affine());
        }
        let (more, left_over) = match fixed.as_constant() {
            Some(0..) => (Polynomial::default(), fixed.clone()),
            Some(_) => (Polynomial::constant(-1), &fixed + stride),
            None => self.floor_division(&fixed, stride)?,
        };
        let rest = &(&rest - &fixed) + &left_over;
        let is_equality = matches!(comparison, Comparison::Eq | Comparison::Ne);
        let within = self.below(&rest, stride)?;
        let valid =
            if is_equality { within.intersect(&self.compare_with_zero(Comparison::Eq, &rest)?) } else { within };
        let holds = self.compare_with_zero(comparison, &(&whole + &more))?;
        self.require(&valid, CLAIM)?;
        Ok(holds)
    }

    /// Parameters for the quotient and the remainder of two fixed values, which are right if the divisor is positive.
    fn floor_division(&mut self, dividend: &Polynomial, divisor: &Polynomial) -> Result<(Polynomial, Polynomial)> {
        let divisor = Expr::binary(BinaryOp::Max, self.affine(divisor)?, Expr::index(1));
        let dividend = self.affine(dividend)?;
        let apply = |op| Expr::binary(op, dividend.clone(), divisor.clone());
        let is_negative = Expr::compare(Comparison::Lt, apply(BinaryOp::Rem), Expr::index(0));
        let correct =
            |op, by| Expr::binary(BinaryOp::Add, apply(op), Expr::select(is_negative.clone(), by, Expr::index(0)));
        let steps = Expr::unary(UnaryOp::Negate, correct(BinaryOp::Div, Expr::index(-1)));
        Ok((self.derived(steps, "steps")?.scale(-1), self.derived(correct(BinaryOp::Rem, divisor.clone()), "rest")?))
    }

    /// The quotient that a dividend spells out, as `i * n + j` does for `n` where `0 <= j < n`. It is never negative.
    pub(super) fn evident_quotient(
        &mut self,
        dividend: &Polynomial,
        divisor: &Polynomial,
    ) -> Result<Option<Polynomial>> {
        if self.varies(divisor) || divisor.as_constant().is_some_and(|constant| constant < 2) {
            return Ok(None);
        }
        // A product divides one factor after another.
        let mut factors = vec![divisor.clone()];
        if let Ok((atoms, coefficient)) = divisor.terms().exactly_one() {
            factors.extend(atoms.iter().cloned().map(Polynomial::atom));
            factors.extend((coefficient > 1).then(|| Polynomial::constant(coefficient)));
        }
        for factor in factors.into_iter().unique_by(Polynomial::to_expr) {
            let (quotient, rest) = dividend.divide(&factor, |_| true);
            if !self.varies(&quotient) || !self.is_proven(|builder| builder.below(&rest, &factor))? {
                continue;
            } else if factor != *divisor {
                return self.evident_quotient(&quotient, &divisor.divide(&factor, |_| true).0);
            }
            let is_natural = |builder: &mut Self| {
                let mut atoms = quotient.atoms().map(|atom| Polynomial::atom(atom.clone()));
                atoms.try_fold(Set::universe(), |all, atom| {
                    Ok(all.intersect(&builder.compare_with_zero(Comparison::Ge, &atom)?))
                })
            };
            if quotient.terms().all(|(_, coefficient)| coefficient > 0) && self.is_proven(is_natural)? {
                return Ok(Some(quotient));
            }
        }
        Ok(None)
    }

    /// Whether something holds all over the current path. What is not affine does not.
    fn is_proven(&mut self, holds: impl FnOnce(&mut Self) -> Result<Set>) -> Result<bool> {
        let before = self.checkpoint();
        match holds(self) {
            Ok(holds) if self.path.domain.is_subset(&holds)? => return Ok(true),
            Err(Cause::OverBudget) => return Err(Cause::OverBudget),
            _ => self.rewind(before),
        }
        Ok(false)
    }

    /// `1 << count`, for a fixed count.
    pub(super) fn power_of_two(&mut self, count: Number, ty: Type) -> Result<Polynomial> {
        const MOST: i128 = 31;
        match count.value.as_constant() {
            Some(constant @ 0..=MOST) => return Ok(Polynomial::constant(1 << constant)),
            None if !self.varies(&count.value) => {}
            _ => return Err(self.not_affine()),
        }
        let count = self.exact(count, ty)?;
        let valid = self.below(&count, &Polynomial::constant(MOST + 1))?;
        self.assume(&valid, self.not_affine(), "an index is shifted by less than 32 bits".into())?;
        let safe = Expr::binary(BinaryOp::And, self.affine(&count)?, Expr::index(MOST));
        self.derived(Expr::binary(BinaryOp::Shl, Expr::index(1), safe), "power")
    }

    /// `(row << count) | column`, which is a sum if the column stays below the row's bits.
    pub(super) fn joined_bits(&mut self, left: &Expr, right: &Expr) -> Result<Number> {
        fn shift(expr: &Expr) -> Option<&Expr> {
            match &expr.kind {
                ExprKind::Binary(BinaryOp::Shl, _, count) => Some(count),
                _ => None,
            }
        }
        let (row, column) = if shift(left).is_some() { (left, right) } else { (right, left) };
        let count = shift(row).filter(|_| !self.is_fixed(row)).ok_or_else(|| self.not_affine())?;
        // Evaluating anything larger twice could take time exponential in its nesting.
        if count.walk().any(|part| matches!(part.kind, ExprKind::Binary(BinaryOp::Or, ..))) {
            return Err(self.not_affine());
        }
        let length = self.integer(count).and_then(|number| self.power_of_two(number, count.ty))?;
        let column = self.integer(column)?.value;
        let valid = self.below(&column, &length)?;
        self.require(&valid, "the two parts of an index share no bit")?;
        Ok(Number::wrapped(&(&self.integer(row)?.value + &column), row.ty))
    }

    /// An offset in bytes as a count of elements. A stride in bytes is assumed to be a whole number of them.
    pub(super) fn in_elements(&mut self, bytes: &Polynomial, ty: Type) -> Result<Polynomial> {
        let refusal = || Cause::Unsupported("an offset that may not be a whole number of elements".into());
        let (size, mut bytes) = (i128::from(ty.size()), bytes.clone());
        loop {
            let broken =
                bytes.terms().filter(|(_, coefficient)| coefficient % size != 0).map(|(atoms, coefficient)| {
                    let (varying, fixed): (Vec<_>, Vec<_>) =
                        atoms.iter().partition(|it| self.scop.variables.varies(it));
                    (varying.is_empty(), fixed.len(), fixed.last().copied().cloned(), coefficient)
                });
            // What alone multiplies a counter is surely a stride, and may be the one in the other terms too.
            let Some((.., stride, coefficient)) = broken.min() else { return Ok(bytes.map_coefficients(|c| c / size)) };
            let stride = stride.ok_or_else(refusal)?;
            let (unit, value) =
                (size / num_integer::gcd(size, coefficient), self.affine(&Polynomial::atom(stride.clone()))?);
            let apply = |op| Expr::binary(op, value.clone(), Expr::index(unit));
            let rest = self.derived(apply(BinaryOp::FloorMod), "rest")?;
            let valid = self.compare_with_zero(Comparison::Eq, &rest)?;
            self.assume(&valid, refusal(), "a stride in bytes is a whole number of elements".into())?;
            let whole = self.derived(apply(BinaryOp::FloorDiv), "stride")?.scale(unit);
            bytes = bytes.try_map_atoms(|atom| {
                Ok::<_, Cause>(if *atom == stride { whole.clone() } else { Polynomial::atom(atom.clone()) })
            })?;
        }
    }
}
