//! Turns the SCoP's assumptions into run-time checks.
//!
//! Every check works on boxes of subscripts. A box may be too large, which can only make a kernel decline.

mod blocks;
mod interval;
mod layout;
mod padding;
mod rows;

use itertools::Itertools;
use raise_scop::{ArrayId, Assumption, BinaryOp, Comparison, Expr, ExprKind, MathFunction, Origin, Type};

use self::interval::{Interval, are_apart, at_most, cell_bytes, fold, magnitude, weighted_sum};
pub use self::layout::{Footprint, Footprints, subscripts};
use crate::Result;
use crate::plan::Array;
use crate::prelude::Prelude;

/// The plan's arrays, and the memory that they cover. The checks go to the prelude.
pub fn arrays_and_checks(prelude: &mut Prelude) -> Result<(Vec<Array>, Footprints)> {
    let (arrays, footprints) = layout::lay_out(prelude)?;
    let assumptions = prelude.scop.assumptions.clone();
    for assumption in &assumptions {
        if let Some(condition) = condition(prelude, assumption, &footprints)? {
            prelude.check(condition, prelude.scop.claim(assumption));
        }
    }
    rows::check_rows(prelude, &assumptions, &footprints)?;
    Ok((arrays, footprints))
}

/// The test of an assumption, unless it is affine, or concerns row pointers or an array that is no longer used.
fn condition(prelude: &Prelude, assumption: &Assumption, footprints: &Footprints) -> Result<Option<Expr>> {
    let is_plain = |array: &ArrayId| matches!(prelude.scop.array(*array).origin, Origin::Memory(_));
    let plain = |array| footprints.get(array).filter(|_| is_plain(array));
    Ok(match assumption {
        Assumption::Holds { .. } => None,
        Assumption::Fits { terms, condition, counters, ty } => {
            let interval = |(factor, index): &(Expr, Expr)| {
                prelude.scop.bounds(index, condition, counters.iter().copied()).map(|bounds| (factor.clone(), bounds))
            };
            let [least, greatest] = weighted_sum(&terms.iter().map(interval).try_collect::<_, Vec<_>, _>()?);
            ty.range().map(|(low, high)| {
                at_most(Expr::int(Type::WIDE, low), least).and(at_most(greatest, Expr::int(Type::WIDE, high)))
            })
        }
        Assumption::Starts { arrives, value, .. } => Some(is_identical(prelude.scop.variables.read(*arrives), value)),
        Assumption::Injective(array) => footprints.get(array).map(is_injective),
        Assumption::Disjoint(a, b) => plain(a).zip(plain(b)).map(|(a, b)| blocks::are_disjoint(a, b)),
        Assumption::Excludes(array, cell) => plain(array).map(|array| are_apart(array.bytes.clone(), cell_bytes(cell))),
        Assumption::Apart(a, b) => Some(are_apart(cell_bytes(a), cell_bytes(b))),
    })
}

/// Unlike `==`, this tells the two zeros apart.
fn is_identical(value: Expr, constant: &Expr) -> Expr {
    let is_equal = |left, right| Expr::compare(Comparison::Eq, left, right);
    let Some(copysign) = MathFunction::named("copysign").filter(|_| value.ty.is_float()) else {
        return is_equal(value, constant.clone());
    };
    let sign = |of: &Expr| Expr::new(of.ty, ExprKind::Math(copysign, vec![Expr::float(of.ty, 1.0), of.clone()]));
    is_equal(sign(&value), sign(constant)).and(is_equal(value, constant.clone()))
}

/// Each dimension that varies must step past all that those with no greater stride span together.
fn is_injective(footprint: &Footprint) -> Expr {
    let measure = |(stride, [least, greatest]): &(Expr, Interval)| {
        (
            magnitude(stride),
            Expr::binary(BinaryOp::Sub, greatest.clone(), least.clone()).normalised().convert(Type::WIDE),
        )
    };
    let (dimensions, one) = (footprint.dimensions.iter().map(measure).collect_vec(), Expr::int(Type::WIDE, 1));
    let steps_past = |(position, (stride, span)): (usize, &(Expr, Expr))| {
        let others = dimensions.iter().enumerate().filter(|(other, _)| *other != position);
        let inner = others.fold(one.clone(), |sum, (_, (other, span))| {
            let is_inner = if *other == one { Expr::truth(true) } else { at_most(other.clone(), stride.clone()) };
            fold(
                BinaryOp::Add,
                sum,
                Expr::select(is_inner, fold(BinaryOp::Mul, other.clone(), span.clone()), Expr::zero(Type::WIDE)),
            )
        });
        at_most(inner, stride.clone()).or(at_most(span.clone(), Expr::zero(Type::WIDE)))
    };
    // The others' tests count a dimension of stride one as inner, which covers it.
    let first_unit = dimensions.iter().position(|(stride, _)| *stride == one);
    dimensions
        .iter()
        .enumerate()
        .filter(|(position, _)| Some(*position) != first_unit)
        .map(steps_past)
        .fold(Expr::truth(true), Expr::and)
}
