//! Lays out the arrays, and turns the SCoP's assumptions into run-time checks.
//!
//! Every check works on boxes of subscripts. A box may be too large, which can only make a kernel decline.

use std::collections::BTreeMap;

use itertools::Itertools;
use raise_isl::Set;
use raise_scop::{ArrayId, Assumption, BinaryOp, Cell, Comparison, Expr, Origin, Polynomial, Scop, Type, UnaryOp};

use crate::plan::{Array, Dimension, Extent, Step, Storage};
use crate::prelude::Prelude;
use crate::{Result, storage};

/// Holds any sum of products of a stride and a subscript.
const WIDE: Type = Type::Int { bits: 128, signed: true };

/// The least and the greatest of some values.
type Interval = [Expr; 2];

/// The part of an array that the SCoP may touch, in the source's layout.
struct Footprint {
    /// The stride and the subscripts of each dimension.
    dimensions: Vec<(Expr, Interval)>,
    /// The first byte and the one after the last: addresses, or offsets in each row.
    bytes: Interval,
}

/// The plan's arrays. The checks go to the prelude.
pub fn arrays_and_checks(prelude: &mut Prelude) -> Result<Vec<Array>> {
    let (mut arrays, mut footprints) = (Vec::new(), BTreeMap::new());
    for id in (0..prelude.scop.arrays.len()).map(ArrayId) {
        let (array, subscripts) = (prelude.scop.array(id).clone(), subscripts(prelude, id)?);
        let mut in_place = Vec::new();
        if !subscripts.is_empty() && !array.strides.is_empty() {
            let footprint = footprint(prelude, id, &subscripts[subscripts.len() - array.strides.len()..]);
            let dimension = |(stride, [_, greatest]): &(Expr, Interval)| Dimension {
                size: prelude.define(&format!("{}_size", array.name), greatest.successor()),
                stride: stride.clone(),
            };
            in_place = footprint.dimensions.iter().map(dimension).collect();
            footprints.insert(id, footprint);
        }
        let (storage, dimensions) = match array.origin {
            Origin::Memory(base) if !subscripts.is_empty() => (Storage::Memory(base), in_place),
            Origin::Rows(table) if !subscripts.is_empty() => (Storage::Rows(table), in_place),
            _ => match storage::local_box(&prelude.scop, id)? {
                Some(fixed) => {
                    (Storage::Local, dense(prelude, id, fixed.into_iter().map(|ends| ends.map(Expr::index)).collect()))
                }
                None => (Storage::Temporary, dense(prelude, id, subscripts)),
            },
        };
        arrays.push(Array { name: array.name, element: array.element, storage, dimensions });
    }
    let assumptions = prelude.scop.assumptions.clone();
    for assumption in &assumptions {
        if let Some(condition) = condition(prelude, assumption, &footprints)? {
            prelude.check(condition, prelude.scop.claim(assumption));
        }
    }
    check_rows(prelude, &assumptions, &footprints)?;
    Ok(arrays)
}

/// Checks all overlaps at once if some array has row pointers, since each of its rows may be anywhere.
fn check_rows(
    prelude: &mut Prelude,
    assumptions: &[Assumption],
    footprints: &BTreeMap<ArrayId, Footprint>,
) -> Result<()> {
    let scop = &prelude.scop;
    let narrow = |bytes: &Interval| {
        let limit = |op, byte, limit: i64| fold(op, byte, Expr::int(WIDE, limit.into()));
        bytes
            .clone()
            .map(|byte| limit(BinaryOp::Min, limit(BinaryOp::Max, byte, i64::MIN), i64::MAX).convert(Type::INDEX))
    };
    let range = |bytes: &Interval, written| Extent {
        table: Expr::index(0),
        rows: Expr::index(1),
        step: Expr::index(0),
        bytes: narrow(bytes),
        written,
    };
    let (mut extents, mut names) = (Vec::new(), Vec::new());
    for (&id, footprint) in footprints {
        match scop.array(id).origin {
            Origin::Memory(_) => extents.push(range(&footprint.bytes, scop.is_written(id))),
            Origin::Rows(table) => {
                let (first, rows, step) = entries(scop, id)?;
                let pointers = |count: Expr| fold(BinaryOp::Mul, count, Expr::index(Type::Pointer.size().into()));
                let table = fold(BinaryOp::Add, scop.variables.read(table).convert(Type::INDEX), pointers(first));
                let span = fold(BinaryOp::Mul, Expr::binary(BinaryOp::Sub, rows.clone(), Expr::index(1)), step.clone());
                let end = fold(BinaryOp::Add, table.clone(), pointers(fold(BinaryOp::Add, span, Expr::index(1))));
                extents.push(range(&[table.clone(), end].map(|byte| byte.convert(WIDE)), false));
                extents.push(Extent {
                    table,
                    rows,
                    step,
                    bytes: narrow(&footprint.bytes),
                    written: scop.is_written(id),
                });
                names.push(format!("`{}`", scop.array(id).name));
            }
            Origin::Owned { .. } => {}
        }
    }
    let cells = assumptions
        .iter()
        .filter_map(|assumption| if let Assumption::Excludes(_, cell) = assumption { Some(cell) } else { None });
    extents.extend(cells.unique_by(|cell| (&cell.address, cell.ty)).map(|cell| range(&cell_bytes(cell), cell.written)));
    if !names.is_empty() {
        let claim = format!("no row of {} overlaps anything else, where either is written", names.join(" or "));
        prelude.push(Step::Apart { extents, claim });
    }
    Ok(())
}

/// The first entry of a table of rows that the SCoP uses, how many there are up to the last, and the step between them.
///
/// The guard reads them, so unlike a box these are exact at both ends.
fn entries(scop: &Scop, array: ArrayId) -> Result<(Expr, Expr, Expr)> {
    let accesses = scop.accesses(array);
    let rows = accesses.iter().map(|access| Polynomial::of(&access.element.subscripts[0])).collect_vec();
    let start =
        Polynomial::constant(rows[0].terms().find(|(atoms, _)| atoms.is_empty()).map_or(0, |(_, constant)| constant));
    let step = rows.iter().fold(0, |step, row| num_integer::gcd(step, (row - &start).content())).max(1);
    let mut used = Vec::new();
    for access in &accesses {
        used.push(scop.variables.values(
            &scop.function(&access.element.subscripts[0])?,
            &access.condition,
            access.statement.counters(),
        ));
    }
    let used = used[1..].iter().fold(used[0].clone(), |all, next| all.union(next)).coalesce();
    let (first, anywhere) = (used.dim_min(0), Set::universe());
    let count = scop.variables.expression(&used.dim_max(0).sub(&first).floor_div(step), &anywhere)?.successor();
    let count = Expr::select(scop.variables.condition(&used.params(), &anywhere)?, count, Expr::index(0));
    Ok((scop.variables.expression(&first, &anywhere)?, count, Expr::index(step)))
}

/// The box around the subscripts of an array. It has no dimensions if the array is not used.
fn subscripts(prelude: &Prelude, array: ArrayId) -> Result<Vec<Interval>> {
    let (scop, mut bounds) = (&prelude.scop, Vec::<[Vec<Expr>; 2]>::new());
    let accesses = scop.accesses(array);
    for access in &accesses {
        bounds.resize(access.element.subscripts.len(), Default::default());
        for (subscript, [lows, highs]) in access.element.subscripts.iter().zip(&mut bounds) {
            let [low, high] = scop.bounds(subscript, &access.condition, access.statement.counters())?;
            lows.push(low);
            highs.push(high);
        }
    }
    let intervals = bounds.iter().map(|[lows, highs]| [extreme(BinaryOp::Min, lows), extreme(BinaryOp::Max, highs)]);
    Ok(intervals.collect())
}

/// The `Min` or `Max` of some indices. Of those that differ by a constant, only one can matter.
fn extreme(op: BinaryOp, candidates: &[Expr]) -> Expr {
    let mut kept: Vec<Polynomial> = Vec::new();
    for candidate in candidates.iter().map(Polynomial::of) {
        match kept.iter_mut().find_map(|rival| Some(((&candidate - rival).as_constant()?, rival))) {
            Some((excess, rival)) if (excess > 0) == (op == BinaryOp::Max) => *rival = candidate,
            Some(_) => {}
            None => kept.push(candidate),
        }
    }
    kept.iter().map(Polynomial::to_expr).reduce(|a, b| Expr::binary(op, a, b)).unwrap_or(Expr::index(0))
}

/// Shifts the subscripts of a temporary array to start at zero, and gives it dimensions that hold them.
fn dense(prelude: &mut Prelude, array: ArrayId, subscripts: Vec<Interval>) -> Vec<Dimension> {
    let (mut dimensions, mut stride) = (Vec::new(), Expr::index(1));
    for (position, [least, greatest]) in subscripts.into_iter().enumerate().rev() {
        let from_least = |index: &Expr| Expr::binary(BinaryOp::Sub, index.clone(), least.clone()).normalised();
        for statement in &mut prelude.scop.statements {
            statement.edit_elements(|element| {
                if element.array == array {
                    element.subscripts[position] = from_least(&element.subscripts[position]);
                }
            });
        }
        let size = prelude.define("size", fold(BinaryOp::Max, from_least(&greatest.successor()), Expr::index(0)));
        let outer_stride = prelude.define("stride", fold(BinaryOp::Mul, stride.clone(), size.clone()));
        dimensions.insert(0, Dimension { size, stride: std::mem::replace(&mut stride, outer_stride) });
    }
    dimensions
}

fn footprint(prelude: &mut Prelude, id: ArrayId, subscripts: &[Interval]) -> Footprint {
    let array = prelude.scop.array(id).clone();
    let mut define = |(stride, interval): (&Expr, Interval)| {
        (prelude.define("stride", stride.clone()), interval.map(|bound| prelude.define("bound", bound)))
    };
    let dimensions = array.strides.iter().zip(subscripts.to_vec()).map(&mut define).collect_vec();
    let base = if let Origin::Memory(base) = array.origin {
        address(prelude.scop.variables.read(base))
    } else {
        Expr::zero(WIDE)
    };
    let [first, last] = weighted_sum(&dimensions);
    let byte = |element| {
        fold(BinaryOp::Add, base.clone(), fold(BinaryOp::Mul, element, Expr::int(WIDE, array.element.size().into())))
    };
    let bytes = [byte(first), byte(fold(BinaryOp::Add, last, Expr::int(WIDE, 1)))]
        .map(|byte| prelude.define(&array.name, byte));
    Footprint { dimensions, bytes }
}

/// The interval of a sum of `factor * index`, from the interval of each index.
fn weighted_sum(terms: &[(Expr, Interval)]) -> Interval {
    let mut sum = [Expr::zero(WIDE), Expr::zero(WIDE)];
    for (factor, interval) in terms {
        let [low, high] =
            interval.clone().map(|bound| fold(BinaryOp::Mul, factor.clone().convert(WIDE), bound.convert(WIDE)));
        let term = match factor.as_int() {
            Some(0..) => [low, high],
            _ => [BinaryOp::Min, BinaryOp::Max].map(|op| fold(op, low.clone(), high.clone())),
        };
        sum = [0, 1].map(|end| fold(BinaryOp::Add, sum[end].clone(), term[end].clone()));
    }
    sum
}

/// The test of an assumption, unless it is affine, or concerns row pointers or an array that is no longer used.
fn condition(
    prelude: &Prelude,
    assumption: &Assumption,
    footprints: &BTreeMap<ArrayId, Footprint>,
) -> Result<Option<Expr>> {
    let is_plain = |array: &ArrayId| matches!(prelude.scop.array(*array).origin, Origin::Memory(_));
    let bytes = |array| footprints.get(array).filter(|_| is_plain(array)).map(|footprint| footprint.bytes.clone());
    Ok(match assumption {
        Assumption::Holds { .. } => None,
        Assumption::Fits { terms, condition, counters, ty } => {
            let interval = |(factor, index): &(Expr, Expr)| {
                prelude.scop.bounds(index, condition, counters.iter().copied()).map(|bounds| (factor.clone(), bounds))
            };
            let [least, greatest] = weighted_sum(&terms.iter().map(interval).try_collect::<_, Vec<_>, _>()?);
            ty.range()
                .map(|(low, high)| at_most(Expr::int(WIDE, low), least).and(at_most(greatest, Expr::int(WIDE, high))))
        }
        Assumption::Injective(array) => footprints.get(array).map(is_injective),
        Assumption::Disjoint(a, b) => bytes(a).zip(bytes(b)).map(|(a, b)| are_apart(a, b)),
        Assumption::Excludes(array, cell) => bytes(array).map(|array| are_apart(array, cell_bytes(cell))),
        Assumption::Apart(a, b) => Some(are_apart(cell_bytes(a), cell_bytes(b))),
    })
}

/// Each dimension that varies must step past all that those with no greater stride span together.
fn is_injective(footprint: &Footprint) -> Expr {
    let measure = |(stride, [least, greatest]): &(Expr, Interval)| {
        let stride = stride.clone().convert(WIDE);
        let negated = stride
            .as_int()
            .map_or_else(|| Expr::unary(UnaryOp::Negate, stride.clone()), |value| Expr::int(WIDE, -value));
        (
            fold(BinaryOp::Max, stride, negated),
            Expr::binary(BinaryOp::Sub, greatest.clone(), least.clone()).normalised().convert(WIDE),
        )
    };
    let (dimensions, one) = (footprint.dimensions.iter().map(measure).collect_vec(), Expr::int(WIDE, 1));
    let steps_past = |(position, (stride, span)): (usize, &(Expr, Expr))| {
        let others = dimensions.iter().enumerate().filter(|(other, _)| *other != position);
        let inner = others.fold(one.clone(), |sum, (_, (other, span))| {
            let is_inner = if *other == one { Expr::truth(true) } else { at_most(other.clone(), stride.clone()) };
            fold(
                BinaryOp::Add,
                sum,
                Expr::select(is_inner, fold(BinaryOp::Mul, other.clone(), span.clone()), Expr::zero(WIDE)),
            )
        });
        at_most(inner, stride.clone()).or(at_most(span.clone(), Expr::zero(WIDE)))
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

fn address(pointer: Expr) -> Expr {
    pointer.convert(Type::Int { bits: 64, signed: false }).convert(WIDE)
}

fn cell_bytes(cell: &Cell) -> Interval {
    let first = address(cell.address.clone());
    [first.clone(), fold(BinaryOp::Add, first, Expr::int(WIDE, cell.ty.size().into()))]
}

fn are_apart([a_first, a_end]: Interval, [b_first, b_end]: Interval) -> Expr {
    at_most(a_end, b_first).or(at_most(b_end, a_first))
}

fn at_most(left: Expr, right: Expr) -> Expr {
    match (left.as_int(), right.as_int()) {
        (Some(left), Some(right)) => Expr::truth(left <= right),
        _ => Expr::compare(Comparison::Le, left, right),
    }
}

/// `left op right`, without the operation where a constant decides it.
fn fold(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    match (op, left.as_int(), right.as_int()) {
        (BinaryOp::Add, Some(0), _) | (BinaryOp::Mul, Some(1), _) | (BinaryOp::Mul, _, Some(0)) => right,
        (BinaryOp::Add, _, Some(0)) | (BinaryOp::Mul, _, Some(1)) | (BinaryOp::Mul, Some(0), _) => left,
        (BinaryOp::Min, Some(a), Some(b)) => Expr::int(left.ty, a.min(b)),
        (BinaryOp::Max, Some(a), Some(b)) => Expr::int(left.ty, a.max(b)),
        (BinaryOp::Add, Some(a), Some(b)) if left.ty == WIDE => Expr::int(WIDE, a + b),
        (BinaryOp::Mul, Some(a), Some(b))
            if let Some(product) = a.checked_mul(b).filter(|product| i64::try_from(*product).is_ok()) =>
        {
            Expr::int(left.ty, product)
        }
        _ => Expr::binary(op, left, right),
    }
}
