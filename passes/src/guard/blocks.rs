//! Whether two arrays share memory, when they may be blocks of one matrix whose rows interleave.

use itertools::Itertools;
use raise_scop::{BinaryOp, Comparison, Expr, Type};

use super::interval::{Interval, are_apart, at_most, fold, magnitude};
use super::layout::Footprint;

/// Either their ranges of addresses are apart, or their columns are, by the length of a row of either.
pub fn are_disjoint(a: &Footprint, b: &Footprint) -> Expr {
    let by_columns = [a, b]
        .into_iter()
        .filter_map(row_bytes)
        .unique()
        .map(|row| are_apart_modulo(columns(a, &row), columns(b, &row), row));
    by_columns.fold(are_apart(a.bytes.clone(), b.bytes.clone()), Expr::or)
}

fn bytes_apart(footprint: &Footprint, stride: &Expr) -> Expr {
    fold(BinaryOp::Mul, magnitude(stride), Expr::int(Type::WIDE, footprint.element_size))
}

/// The innermost stride that may leave gaps.
fn row_bytes(footprint: &Footprint) -> Option<Expr> {
    let (stride, _) = footprint.dimensions.iter().rfind(|(stride, _)| stride.as_int() != Some(1))?;
    Some(bytes_apart(footprint, stride))
}

/// A range that holds each byte of the array, give or take whole rows.
fn columns(footprint: &Footprint, row: &Expr) -> Interval {
    let within_row = |(stride, subscripts): &(Expr, Interval)| {
        let steps_a_row = match bytes_apart(footprint, stride) {
            _ if stride.as_int() == Some(1) => Expr::truth(false),
            step if step == *row => Expr::truth(true),
            step => Expr::compare(Comparison::Eq, step, row.clone()),
        };
        (Expr::select(steps_a_row, Expr::index(0), stride.clone()), subscripts.clone())
    };
    footprint.bytes_of(&footprint.dimensions.iter().map(within_row).collect_vec())
}

/// Whether two ranges stay apart however many periods either moves by.
fn are_apart_modulo([a_first, a_end]: Interval, [b_first, b_end]: Interval, period: Expr) -> Expr {
    let minus = |left: &Expr, right: &Expr| Expr::binary(BinaryOp::Sub, left.clone(), right.clone());
    let within = |low: i64, value: &Expr| {
        let [low, high] = [low, i64::MAX].map(|bound| Expr::int(Type::WIDE, bound.into()));
        at_most(low, value.clone()).and(at_most(value.clone(), high))
    };
    // A division of wide integers would call the compiler's support library.
    let distance = minus(&b_first, &a_first);
    let can_divide = within(1, &period).and(within(i64::MIN, &distance));
    let [dividend, divisor] = [distance, period.clone()].map(|value| value.convert(Type::INDEX));
    let rest = Expr::binary(BinaryOp::Rem, dividend, divisor).convert(Type::WIDE);
    let wrapped = Expr::binary(BinaryOp::Add, rest.clone(), period.clone());
    let start = Expr::select(at_most(Expr::zero(Type::WIDE), rest.clone()), rest, wrapped);
    let starts_after = at_most(minus(&a_end, &a_first), start.clone());
    can_divide.and(starts_after.and(at_most(minus(&b_end, &b_first), minus(&period, &start))))
}
