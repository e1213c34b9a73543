//! Sizes, offsets and conditions that may be known when compiling.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Not, Rem, Sub};

use super::Code;
use crate::{
    builder::{Comparison, Value},
    lower::edit,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Term<'c> {
    Known(i64),
    Computed(Value<'c>),
}

impl From<i64> for Term<'_> {
    fn from(number: i64) -> Self {
        Self::Known(number)
    }
}

impl<'c> From<Value<'c>> for Term<'c> {
    fn from(value: Value<'c>) -> Self {
        Self::Computed(value)
    }
}

impl<'c> From<Int<'c>> for Term<'c> {
    fn from(int: Int<'c>) -> Self {
        int.term
    }
}

/// An `i64`. Division is unsigned, so it is for sizes and not for strides.
#[derive(Clone, Copy)]
pub struct Int<'c> {
    pub(super) code: Code<'c>,
    term: Term<'c>,
}

/// An `i1`.
#[derive(Clone, Copy)]
pub struct Flag<'c> {
    code: Code<'c>,
    term: Term<'c>,
}

impl<'c> Code<'c> {
    pub fn int(self, term: impl Into<Term<'c>>) -> Int<'c> {
        Int { code: self, term: term.into() }
    }

    pub fn flag(self, term: impl Into<Term<'c>>) -> Flag<'c> {
        Flag { code: self, term: term.into() }
    }

    /// Converts a value of type `index` or `i64`.
    pub fn index(self, value: Value<'c>) -> Int<'c> {
        let b = self.builder();
        match edit::integer(value) {
            Some(number) => self.int(number),
            None => self.int(b.cast("arith.index_cast", value, b.integer_type(64))),
        }
    }
}

impl<'c> Int<'c> {
    pub fn known(self) -> Option<i64> {
        match self.term {
            Term::Known(number) => Some(number),
            Term::Computed(_) => None,
        }
    }

    pub fn value(self) -> Value<'c> {
        let b = self.code.builder();
        match self.term {
            Term::Known(number) => b.integer(b.integer_type(64), number),
            Term::Computed(value) => value,
        }
    }

    /// Whether it is known to be no further than `limit` from zero.
    pub fn is_within(self, limit: i64) -> bool {
        self.known().is_some_and(|number| number.saturating_abs() <= limit)
    }

    /// The same number, as one that is not known.
    pub fn hidden(self) -> Self {
        self.code.int(self.value())
    }

    /// Converts to type `index`.
    pub fn to_index(self) -> Value<'c> {
        let b = self.code.builder();
        b.cast("arith.index_cast", self.value(), b.index_type())
    }

    fn combine(self, other: Term<'c>, name: &str, fold: fn(i64, i64) -> Option<i64>, identity: Option<i64>) -> Self {
        let (code, other) = (self.code, self.code.int(other));
        match self.known().zip(other.known()).and_then(|(left, right)| fold(left, right)) {
            Some(number) => code.int(number),
            None if identity.is_some() && other.known() == identity => self,
            None => code.int(code.builder().binary(name, self.value(), other.value())),
        }
    }

    pub fn min(self, other: impl Into<Term<'c>>) -> Self {
        self.combine(other.into(), "arith.minsi", |left, right| Some(left.min(right)), None)
    }

    pub fn max(self, other: impl Into<Term<'c>>) -> Self {
        self.combine(other.into(), "arith.maxsi", |left, right| Some(left.max(right)), None)
    }

    pub fn div_ceil(self, divisor: impl Into<Term<'c>>) -> Self {
        let divisor = self.code.int(divisor);
        (self + (divisor - 1)) / divisor
    }

    pub fn round_up(self, multiple: i64) -> Self {
        self.div_ceil(multiple) * multiple
    }

    /// The start and the length of one of `parts` nearly equal parts of `0..self`, which are cut at multiples of `grain`.
    pub fn share(self, part: Self, parts: Self, grain: impl Into<Term<'c>> + Copy) -> (Self, Self) {
        let grains = self.div_ceil(grain);
        let [start, end] = [part, part + 1].map(|part| grains * part / parts * grain);
        (start, end.min(self) - start)
    }

    fn compare(self, other: Term<'c>, comparison: Comparison, fold: fn(&i64, &i64) -> bool) -> Flag<'c> {
        let (code, other) = (self.code, self.code.int(other));
        match self.known().zip(other.known()) {
            Some((left, right)) => code.flag(i64::from(fold(&left, &right))),
            None => code.flag(code.builder().compare(self.value(), comparison, other.value())),
        }
    }

    pub fn equals(self, other: impl Into<Term<'c>>) -> Flag<'c> {
        self.compare(other.into(), Comparison::Equal, i64::eq)
    }

    pub fn exceeds(self, other: impl Into<Term<'c>>) -> Flag<'c> {
        self.compare(other.into(), Comparison::Greater, i64::gt)
    }

    pub fn at_least(self, other: impl Into<Term<'c>>) -> Flag<'c> {
        self.compare(other.into(), Comparison::GreaterOrEqual, i64::ge)
    }
}

impl<'c, T: Into<Term<'c>>> Add<T> for Int<'c> {
    type Output = Self;

    fn add(self, other: T) -> Self {
        match self.term {
            Term::Known(0) => self.code.int(other),
            _ => self.combine(other.into(), "arith.addi", i64::checked_add, Some(0)),
        }
    }
}

impl<'c, T: Into<Term<'c>>> Sub<T> for Int<'c> {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self.combine(other.into(), "arith.subi", i64::checked_sub, Some(0))
    }
}

impl<'c, T: Into<Term<'c>>> Mul<T> for Int<'c> {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        match (self.term, other.into()) {
            (Term::Known(0), _) | (_, Term::Known(0)) => self.code.int(0),
            (Term::Known(1), other) => self.code.int(other),
            (_, other) => self.combine(other, "arith.muli", i64::checked_mul, Some(1)),
        }
    }
}

impl<'c, T: Into<Term<'c>>> Div<T> for Int<'c> {
    type Output = Self;

    fn div(self, other: T) -> Self {
        self.combine(other.into(), "arith.divui", i64::checked_div, Some(1))
    }
}

impl<'c, T: Into<Term<'c>>> Rem<T> for Int<'c> {
    type Output = Self;

    fn rem(self, other: T) -> Self {
        match other.into() {
            Term::Known(1) => self.code.int(0),
            other => self.combine(other, "arith.remui", i64::checked_rem, None),
        }
    }
}

impl<'c> Flag<'c> {
    pub fn known(self) -> Option<bool> {
        self.code.int(self.term).known().map(|number| number != 0)
    }

    pub fn value(self) -> Value<'c> {
        match self.term {
            Term::Known(number) => self.code.builder().boolean(number != 0),
            Term::Computed(value) => value,
        }
    }

    pub fn select(self, then: impl Into<Term<'c>>, otherwise: impl Into<Term<'c>>) -> Int<'c> {
        let (code, then, otherwise) = (self.code, self.code.int(then), self.code.int(otherwise));
        match self.known() {
            Some(true) => then,
            Some(false) => otherwise,
            None => code.int(code.builder().select(self.value(), then.value(), otherwise.value())),
        }
    }
}

impl Not for Flag<'_> {
    type Output = Self;

    fn not(self) -> Self {
        let b = self.code.builder();
        match self.known() {
            Some(holds) => self.code.flag(i64::from(!holds)),
            None => self.code.flag(b.binary("arith.xori", self.value(), b.boolean(true))),
        }
    }
}

impl BitOr for Flag<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        !(!self & !other)
    }
}

impl BitAnd for Flag<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        match (self.known(), other.known()) {
            (Some(false), _) | (_, Some(true)) => self,
            (Some(true), _) | (_, Some(false)) => other,
            (None, None) => self.code.flag(self.code.builder().and(self.value(), other.value())),
        }
    }
}
