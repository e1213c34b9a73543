//! Reads a `linalg.generic` as a problem.

use std::rc::Rc;

use itertools::{Itertools, izip};
use melior::ir::{
    AffineExpr, AffineMap, Attribute, AttributeLike, BlockLike, TypeLike, ValueLike,
    attribute::{ArrayAttribute, IntegerAttribute},
    operation::OperationLike,
};

use super::{
    bounds::Constraint,
    formula::Formula,
    operand::{Motion, Operand},
    problem::{Index, Problem},
};
use crate::{
    builder::{self, BlockRef, Comparison, Op, Value},
    lower::{
        code::{Code, Descriptor, Int, SHORT_STRIDE},
        edit,
    },
};

/// Code is specialised for an extent up to this. Longer ones are parameters, so that more operations share code.
const SHORT_EXTENT: i64 = 16;

/// `None` unless the operation has one output, linear maps and a region of arithmetic.
///
/// Indices that take one value are left out, and so are operands that only give a shape.
pub fn problem<'c>(code: Code<'c>, operation: Op<'c>) -> Option<Problem<'c>> {
    let block = builder::body(&operation)?;
    let maps = ArrayAttribute::try_from(operation.attribute("indexing_maps").ok()?).ok()?;
    let maps: Vec<_> = (0..maps.len()).map(|at| affine_map(maps.element(at).ok()?)).collect::<Option<_>>()?;
    let (arguments, indices) = (builder::arguments(block), maps.first()?.dim_count());
    let old = *arguments.last()?;
    let region = Region { code, block, indices };
    let (result, mut constraints) = region.split(block.terminator()?.operands().exactly_one().ok()?, old);
    let used = edit::sources(block, result);

    let mut extents = vec![None; indices];
    let (mut operands, mut elements, mut scalars) = (Vec::new(), Vec::new(), Vec::new());
    for (operand, map, argument) in izip!(operation.operands(), maps, arguments) {
        let Some(descriptor) = Descriptor::of(code.builder(), operand) else {
            scalars.push((argument, operand));
            continue;
        };
        let (mut axes, mut strides) = (Vec::new(), vec![code.int(0); indices]);
        for dimension in 0..map.result_count() {
            let terms = terms(map.result(dimension).ok()?)?;
            if let [(index, 1)] = terms[..] {
                let size = descriptor.size(code, dimension);
                extents[index] = extents[index].filter(|size: &Int| size.known().is_some()).or(Some(size));
            }
            for (index, factor) in terms {
                strides[index] = strides[index] + descriptor.stride(code, dimension) * factor;
                axes.push(index);
            }
        }
        if argument == old || used.contains(&argument) {
            operands.push(Operand { base: descriptor.origin(code), axes, motion: Motion::even(strides) });
            elements.push(argument);
        }
    }

    let extents: Vec<_> = extents.into_iter().collect::<Option<_>>()?;
    let kept = (0..indices).filter(|&index| extents[index].known() != Some(1)).collect_vec();
    let keep = |numbers: &[Int<'c>], limit: i64, if_none: i64| {
        let hide = |number: Int<'c>| if number.is_within(limit) { number } else { number.hidden() };
        kept.iter().map(|&index| hide(numbers[index])).pad_using(1, |_| code.int(if_none)).collect_vec()
    };
    for Operand { axes, motion, .. } in &mut operands {
        *axes = axes.iter().unique().filter_map(|axis| kept.iter().position(|index| index == axis)).collect();
        motion.strides = keep(&motion.strides, SHORT_STRIDE, 0);
    }
    for Constraint { offset, motion } in &mut constraints {
        (*offset, motion.strides) = (offset.hidden(), keep(&motion.strides, i64::MAX, 0));
    }
    let (formula, scalars) = Formula::read(block, &elements, &scalars, result)?;
    let extents = keep(&extents, SHORT_EXTENT, 1);
    Some(Problem { code, formula: Rc::new(formula), extents, operands, constraints, scalars, fused: [None, None] })
}

#[allow(unsafe_code)]
fn affine_map(attribute: Attribute<'_>) -> Option<AffineMap<'_>> {
    // SAFETY: the attribute is checked to hold a map, which its context owns.
    let map = || unsafe { AffineMap::from_raw(mlir_sys::mlirAffineMapAttrGetValue(attribute.to_raw())) };
    attribute.is_affine_map().then(map)
}

/// The indices that a subscript adds up, with their factors.
fn terms(subscript: AffineExpr) -> Option<Vec<(Index, i64)>> {
    if subscript.is_dim() {
        Some(vec![(subscript.dim_position(), 1)])
    } else if subscript.is_add() {
        Some([terms(subscript.lhs())?, terms(subscript.rhs())?].concat())
    } else if subscript.is_mul() && subscript.rhs().is_constant() {
        let scale = |(index, factor)| (index, factor * subscript.rhs().constant_value());
        Some(terms(subscript.lhs())?.into_iter().map(scale).collect())
    } else {
        None
    }
}

struct Region<'c> {
    code: Code<'c>,
    block: BlockRef<'c>,
    indices: usize,
}

impl<'c> Region<'c> {
    /// Takes the constraints off a selection that keeps the `old` value outside them.
    fn split(&self, result: Value<'c>, old: Value<'c>) -> (Value<'c>, Vec<Constraint<'c>>) {
        let constrained = || match self.operation(result)? {
            (name, operands) if name == "arith.select" && operands[2] == old => {
                Some((operands[1], self.constraints(operands[0])?))
            }
            _ => None,
        };
        constrained().unwrap_or((result, Vec::new()))
    }

    fn constraints(&self, condition: Value<'c>) -> Option<Vec<Constraint<'c>>> {
        let (name, operands) = self.operation(condition)?;
        match (name.as_str(), &operands[..]) {
            ("arith.andi", &[left, right]) => Some([self.constraints(left)?, self.constraints(right)?].concat()),
            ("arith.cmpi", &[sum, bound]) => {
                let is_sign_test = attribute(condition, "predicate")? == Comparison::GreaterOrEqual as i64;
                (is_sign_test && edit::integer(bound)? == 0).then_some(vec![self.linear(sum)?])
            }
            _ => None,
        }
    }

    fn linear(&self, value: Value<'c>) -> Option<Constraint<'c>> {
        let (code, ty) = (self.code, value.r#type());
        let invariant = |offset| Constraint { offset, motion: Motion::even(vec![code.int(0); self.indices]) };
        if !ty.is_index() && ty != code.builder().integer_type(64) || builder::arguments(self.block).contains(&value) {
            return None;
        }
        let Some((name, operands)) = self.operation(value).filter(|_| edit::constant(value).is_none()) else {
            return Some(invariant(code.index(value)));
        };
        let operands: Vec<_> = operands.into_iter().map(|operand| self.linear(operand)).collect::<Option<_>>()?;
        match (name.as_str(), &operands[..]) {
            ("linalg.index", []) => {
                let mut counter = invariant(code.int(0));
                counter.motion.strides[attribute(value, "dim")? as usize] = code.int(1);
                Some(counter)
            }
            ("arith.index_cast", [only]) => Some(only.clone()),
            ("arith.addi", [left, right]) => {
                let strides =
                    izip!(&left.motion.strides, &right.motion.strides).map(|(&left, &right)| left + right).collect();
                Some(Constraint { offset: left.offset + right.offset, motion: Motion::even(strides) })
            }
            ("arith.muli", [sum, factor] | [factor, sum]) if factor.indices().is_empty() => {
                let strides = sum.motion.strides.iter().map(|&stride| stride * factor.offset).collect();
                Some(Constraint { offset: sum.offset * factor.offset, motion: Motion::even(strides) })
            }
            _ => None,
        }
    }

    /// The name and the operands of the operation that computes `value`, if that is in the region.
    fn operation(&self, value: Value<'c>) -> Option<(String, Vec<Value<'c>>)> {
        let operation = edit::definition(value).filter(|operation| operation.block() == Some(self.block))?;
        Some((edit::name(operation), operation.operands().collect()))
    }
}

/// An integer attribute of the operation that computes `value`.
fn attribute(value: Value, name: &str) -> Option<i64> {
    Some(IntegerAttribute::try_from(edit::definition(value)?.attribute(name).ok()?).ok()?.value())
}
