//! Constants and arithmetic.

use melior::ir::{
    Attribute, Type, ValueLike,
    attribute::{FloatAttribute, IntegerAttribute},
};

use super::{Builder, Value};

/// The predicates of `arith.cmpi`, in its numbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    UnsignedLess,
    UnsignedLessOrEqual,
    UnsignedGreater,
    UnsignedGreaterOrEqual,
}

impl<'c> Builder<'c> {
    pub fn constant(self, ty: Type<'c>, value: impl Into<Attribute<'c>>) -> Value<'c> {
        self.op("arith.constant").attribute("value", value).value(ty)
    }

    pub fn integer(self, ty: Type<'c>, value: i64) -> Value<'c> {
        self.constant(ty, IntegerAttribute::new(ty, value))
    }

    pub fn float(self, ty: Type<'c>, value: f64) -> Value<'c> {
        self.constant(ty, FloatAttribute::new(self.context, ty, value))
    }

    pub fn boolean(self, value: bool) -> Value<'c> {
        self.integer(self.integer_type(1), value.into())
    }

    /// An operation whose operands and result have one type, such as `arith.mulf`.
    pub fn binary(self, name: &str, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.op(name).operands(&[left, right]).value(left.r#type())
    }

    /// A conversion, such as `arith.index_cast`. A value that has the type already is left alone.
    pub fn cast(self, name: &str, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        if value.r#type() == ty { value } else { self.op(name).operands(&[value]).value(ty) }
    }

    pub fn sub(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.binary("arith.subi", left, right)
    }

    pub fn mul(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.binary("arith.muli", left, right)
    }

    pub fn and(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.binary("arith.andi", left, right)
    }

    /// Compares two scalar integers or indices.
    pub fn compare(self, left: Value<'c>, comparison: Comparison, right: Value<'c>) -> Value<'c> {
        let predicate = self.i64_attribute(comparison as i64);
        self.op("arith.cmpi").operands(&[left, right]).attribute("predicate", predicate).value(self.integer_type(1))
    }

    pub fn select(self, condition: Value<'c>, then: Value<'c>, otherwise: Value<'c>) -> Value<'c> {
        self.op("arith.select").operands(&[condition, then, otherwise]).value(then.r#type())
    }
}
