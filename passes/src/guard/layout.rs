//! The dimensions of each array in the plan, and the memory that it covers.

use std::collections::BTreeMap;

use itertools::Itertools;
use raise_isl::Set;
use raise_scop::{ArrayId, BinaryOp, Expr, Origin, Scop, Type};

use super::interval::{Interval, address, extreme, fold, narrow, weighted_sum};
use super::padding::clipped_offset;
use crate::draft::existence;
use crate::plan::{Array, Dimension, Storage};
use crate::prelude::Prelude;
use crate::{Result, storage};

/// The part of an array that the SCoP may touch, in the source's layout.
pub struct Footprint {
    /// The stride and the subscripts of each dimension.
    pub dimensions: Vec<(Expr, Interval)>,
    /// The first byte and the one after the last: addresses, or offsets in each row.
    pub bytes: Interval,
    pub element_size: i128,
    /// The address of the element whose subscripts are all zero.
    base: Expr,
}

impl Footprint {
    /// [`Self::bytes`] as indices.
    pub fn narrow_bytes(&self) -> Interval {
        narrow(&self.bytes)
    }

    /// What [`Self::bytes`] would be with these dimensions.
    pub fn bytes_of(&self, dimensions: &[(Expr, Interval)]) -> Interval {
        byte_range(&self.base, self.element_size, dimensions)
    }
}

fn byte_range(base: &Expr, element_size: i128, dimensions: &[(Expr, Interval)]) -> Interval {
    let [first, last] = weighted_sum(dimensions);
    [first, fold(BinaryOp::Add, last, Expr::int(Type::WIDE, 1))].map(|element| {
        fold(BinaryOp::Add, base.clone(), fold(BinaryOp::Mul, element, Expr::int(Type::WIDE, element_size)))
    })
}

/// Of each array that the source lays out and the SCoP uses.
pub type Footprints = BTreeMap<ArrayId, Footprint>;

pub fn lay_out(prelude: &mut Prelude) -> Result<(Vec<Array>, Footprints)> {
    let (mut arrays, mut footprints) = (Vec::new(), BTreeMap::new());
    for id in (0..prelude.scop.arrays.len()).map(ArrayId) {
        let (array, subscripts) = (prelude.scop.array(id).clone(), subscripts(&prelude.scop, id)?);
        let mut in_place = Vec::new();
        if !subscripts.is_empty() && !array.strides.is_empty() {
            let footprint = footprint(prelude, id, &subscripts[subscripts.len() - array.strides.len()..])?;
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
                Some(fixed) => (
                    Storage::Local,
                    dense(
                        prelude,
                        id,
                        fixed.into_iter().map(|ends| ends.map(Expr::index)).collect(),
                        Expr::truth(true),
                    ),
                ),
                None => {
                    let is_used = usage(&prelude.scop, id)?;
                    (Storage::Temporary, dense(prelude, id, subscripts, is_used))
                }
            },
        };
        arrays.push(Array { name: array.name, element: array.element, storage, dimensions });
    }
    Ok((arrays, footprints))
}

/// The box around the subscripts of an array. It has no dimensions if the array is not used.
pub fn subscripts(scop: &Scop, array: ArrayId) -> Result<Vec<Interval>> {
    let mut bounds = Vec::<[Vec<Expr>; 2]>::new();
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

/// Whether any statement writes an array. The products of a chain's other bracketings must take no memory.
fn usage(scop: &Scop, array: ArrayId) -> Result<Expr> {
    let writers = scop.statements.iter().filter(|statement| statement.target.array == array);
    let used = writers.fold(Set::empty(), |all, writer| all.union(&existence(scop, writer, 0)));
    Ok(scop.variables.condition(&used, &Set::universe())?)
}

/// Shifts the subscripts of a temporary array to start at zero, and gives it dimensions that hold them.
fn dense(prelude: &mut Prelude, array: ArrayId, subscripts: Vec<Interval>, is_used: Expr) -> Vec<Dimension> {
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
        let size = fold(BinaryOp::Max, from_least(&greatest.successor()), Expr::index(0));
        let size = prelude
            .define("size", if position == 0 { Expr::select(is_used.clone(), size, Expr::index(0)) } else { size });
        let outer_stride = prelude.define("stride", fold(BinaryOp::Mul, stride.clone(), size.clone()));
        dimensions.insert(0, Dimension { size, stride: std::mem::replace(&mut stride, outer_stride) });
    }
    dimensions
}

fn footprint(prelude: &mut Prelude, id: ArrayId, subscripts: &[Interval]) -> Result<Footprint> {
    let array = prelude.scop.array(id).clone();
    let mut define = |(stride, interval): (&Expr, Interval)| {
        (prelude.define("stride", stride.clone()), interval.map(|bound| prelude.define("bound", bound)))
    };
    let dimensions = array.strides.iter().zip(subscripts.to_vec()).map(&mut define).collect_vec();
    let base = if let Origin::Memory(base) = array.origin {
        address(prelude.scop.variables.read(base))
    } else {
        Expr::zero(Type::WIDE)
    };
    let element_size = array.element.size().into();
    let clipped = clipped_offset(&prelude.scop, id)?;
    let bytes = byte_range(&base, element_size, clipped.as_ref().unwrap_or(&dimensions));
    Ok(Footprint { bytes: bytes.map(|byte| prelude.define(&array.name, byte)), dimensions, element_size, base })
}
