//! Vectors of one dimension. A scalar is a vector of one lane.

use itertools::Itertools;
use melior::ir::{Type, TypeLike, ValueLike};

use super::{Code, Flag, Int};
use crate::builder::{Comparison, Value};

pub fn lanes(value: Value) -> i64 {
    let ty = value.r#type();
    // SAFETY: the type is checked to be a vector, and those of generated code have one dimension.
    #[allow(unsafe_code)]
    if ty.is_vector() { unsafe { mlir_sys::mlirShapedTypeGetDimSize(ty.to_raw(), 0) } } else { 1 }
}

/// The type of each lane.
fn element(value: Value<'_>) -> Type<'_> {
    let ty = value.r#type();
    // SAFETY: the type is checked to be a vector, and its context owns the type of its elements.
    #[allow(unsafe_code)]
    if ty.is_vector() { unsafe { Type::from_raw(mlir_sys::mlirShapedTypeGetElementType(ty.to_raw())) } } else { ty }
}

impl<'c> Code<'c> {
    pub fn vector_type(self, element: Type<'c>, lanes: i64) -> Type<'c> {
        if lanes == 1 { element } else { Type::vector(&[lanes.unsigned_abs()], element) }
    }

    pub fn vector(self, elements: &[Value<'c>]) -> Value<'c> {
        let ty = self.vector_type(elements[0].r#type(), elements.len() as i64);
        if let [only] = elements {
            *only
        } else {
            self.builder().op("vector.from_elements").operands(elements).value(ty)
        }
    }

    /// A scalar is the same in every lane.
    pub fn lane(self, value: Value<'c>, lane: i64) -> Value<'c> {
        if lanes(value) == 1 {
            return value;
        }
        let b = self.builder();
        let extract = b.op("vector.extract").operands(&[value]);
        extract.attribute("static_position", b.i64_array(&[lane])).value(element(value))
    }

    /// Repeats a scalar in each of `lanes`. A vector is left alone.
    pub fn broadcast(self, value: Value<'c>, lanes: i64) -> Value<'c> {
        if value.r#type().is_vector() {
            return value;
        }
        self.builder().cast("vector.broadcast", value, self.vector_type(value.r#type(), lanes))
    }

    pub fn zeros(self, element: Type<'c>, lanes: i64) -> Value<'c> {
        let b = self.builder();
        self.broadcast(if element.is_integer() { b.integer(element, 0) } else { b.float(element, 0.0) }, lanes)
    }

    /// 0, `stride`, twice that, and so on.
    pub fn multiples(self, stride: Int<'c>, lanes: i64) -> Value<'c> {
        let b = self.builder();
        let ty = self.vector_type(b.integer_type(64), lanes);
        let counting = || b.constant(ty, b.parse_attribute(&format!("dense<[{}]> : {ty}", (0..lanes).join(", "))));
        b.mul(if lanes == 1 { self.int(0).value() } else { counting() }, self.broadcast(stride.value(), lanes))
    }

    /// Converts each lane, as with `arith.extsi`.
    pub fn convert(self, name: &str, value: Value<'c>, element: Type<'c>) -> Value<'c> {
        self.builder().cast(name, value, self.vector_type(element, lanes(value)))
    }

    /// Compares each lane with a scalar, or with the same lane of a vector.
    pub fn compare(self, left: Value<'c>, comparison: Comparison, right: Value<'c>) -> Value<'c> {
        let b = self.builder();
        let test = b.op("arith.cmpi").operands(&[left, self.broadcast(right, lanes(left))]);
        test.attribute("predicate", b.i64_attribute(comparison as i64))
            .value(self.vector_type(b.integer_type(1), lanes(left)))
    }

    /// A mask of the first `count` lanes, where `count` may be any number.
    pub fn first_lanes(self, count: Int<'c>, lanes: i64) -> Value<'c> {
        let narrow = |value| self.convert("arith.trunci", value, self.builder().integer_type(32));
        let count = narrow(count.max(0).min(lanes).value());
        self.compare(narrow(self.multiples(self.int(1), lanes)), Comparison::Less, count)
    }

    pub fn all(self, mask: Value<'c>) -> Flag<'c> {
        self.combine_lanes("llvm.intr.vector.reduce.and", mask)
    }

    pub fn any(self, mask: Value<'c>) -> Flag<'c> {
        self.combine_lanes("llvm.intr.vector.reduce.or", mask)
    }

    fn combine_lanes(self, name: &str, mask: Value<'c>) -> Flag<'c> {
        let b = self.builder();
        self.flag(if lanes(mask) == 1 { mask } else { b.op(name).operands(&[mask]).value(b.integer_type(1)) })
    }

    /// Picks lanes of two vectors of one type. Those of the second are numbered after those of the first.
    pub fn shuffle(self, [first, second]: [Value<'c>; 2], picks: impl IntoIterator<Item = i64>) -> Value<'c> {
        let (b, picks) = (self.builder(), picks.into_iter().map(|pick| pick as i32).collect_vec());
        let shuffle = b.op("llvm.shufflevector").operands(&[first, second]).attribute("mask", b.i32_array(&picks));
        shuffle.value(self.vector_type(element(first), picks.len() as i64))
    }

    /// Follows each lane with `stride - 1` zeros.
    pub(super) fn spread(self, value: Value<'c>, stride: i64) -> Value<'c> {
        let count = lanes(value);
        let pick = |lane| if lane % stride == 0 { lane / stride } else { count };
        self.shuffle([value, self.zeros(element(value), count)], (0..count * stride).map(pick))
    }

    /// The columns of a square, whose side is a power of two. Each round swaps blocks across the diagonal.
    pub fn transpose(self, rows: &[Value<'c>]) -> Vec<Value<'c>> {
        let side = rows.len() as i64;
        let round = |rows: Vec<Value<'c>>, block: i64| {
            let row = |number: i64| {
                let pair = [number & !block, number | block].map(|row| rows[row as usize]);
                let pick = |lane: i64| (lane & !block) + (number & block) + if lane & block == 0 { 0 } else { side };
                self.shuffle(pair, (0..side).map(pick))
            };
            (0..side).map(row).collect()
        };
        (0..side.ilog2()).map(|power| 1 << power).fold(rows.to_vec(), round)
    }
}
