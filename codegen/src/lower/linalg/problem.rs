//! An operation on particular memory, and the parts of it that loops and threads take.

use std::{collections::HashMap, rc::Rc};

use itertools::Itertools;
use melior::ir::{AffineMap, Attribute, AttributeLike, attribute::ArrayAttribute, operation::OperationLike};

use super::{
    Formula,
    formula::{Kind, NodeId},
};
use crate::{
    builder::{self, Op, Value},
    lower::code::{Code, Descriptor, Int, Pointer, Term},
};

/// Code is specialised for an extent up to this. Longer ones are parameters, so that more operations share code.
const SHORT_EXTENT: i64 = 16;

/// One of an operation's loops, by its position.
pub type Index = usize;

#[derive(Clone)]
pub struct Problem<'c> {
    pub code: Code<'c>,
    pub formula: Rc<Formula<'c>>,
    /// All are positive.
    pub extents: Vec<Int<'c>>,
    /// The inputs, and then the output.
    pub operands: Vec<Operand<'c>>,
    scalars: Vec<Value<'c>>,
}

#[derive(Clone)]
pub struct Operand<'c> {
    pub origin: Pointer<'c>,
    /// The indices that it varies with, in memory order as far as that is known.
    pub axes: Vec<Index>,
    /// For every index: a known zero, a known one, or a value.
    pub strides: Vec<Int<'c>>,
}

/// All that generated code depends on.
#[derive(PartialEq, Eq, Hash)]
pub struct Shape<'c> {
    formula: Rc<Formula<'c>>,
    axes: Vec<Vec<Index>>,
    numbers: Vec<Option<i64>>,
}

/// Consecutive values of an index, one in each lane of a vector.
#[derive(Clone, Copy)]
pub struct Lanes {
    pub along: Index,
    pub count: i64,
}

impl<'c> Operand<'c> {
    pub fn is_contiguous(&self, index: Index) -> bool {
        self.strides[index].known() == Some(1)
    }

    pub fn load(&self, lanes: Lanes) -> Value<'c> {
        self.origin.load(lanes.count, self.strides[lanes.along])
    }

    pub fn store(&self, value: Value<'c>, along: Index) {
        self.origin.store(value, self.strides[along]);
    }
}

impl<'c> Problem<'c> {
    /// Reads a `linalg.generic` with one output, and maps that only permute and project.
    pub fn read(code: Code<'c>, operation: Op<'c>) -> Option<Self> {
        let (formula, scalars) = Formula::read(builder::body(&operation)?)?;
        let maps = ArrayAttribute::try_from(operation.attribute("indexing_maps").ok()?).ok()?;
        let maps: Vec<_> = (0..maps.len()).map(|at| permutation(maps.element(at).ok()?)).collect::<Option<_>>()?;
        let indices = maps.first()?.dim_count();
        let unless_known = |number: Int<'c>, wanted: &dyn Fn(i64) -> bool| {
            if number.known().is_some_and(wanted) { number } else { code.int(number.value()) }
        };

        let mut extents = vec![None; indices];
        let mut operands = Vec::new();
        for (memref, map) in operation.operands().zip(maps) {
            let descriptor = Descriptor::of(code.builder(), memref)?;
            let axes: Vec<_> = (0..map.result_count())
                .map(|axis| Some(map.result(axis).ok()?.dim_position()))
                .collect::<Option<_>>()?;
            let mut strides = vec![code.int(0); indices];
            for (axis, &index) in axes.iter().enumerate() {
                strides[index] = unless_known(descriptor.stride(code, axis), &|stride| stride == 1);
                extents[index]
                    .get_or_insert_with(|| unless_known(descriptor.size(code, axis), &|size| size <= SHORT_EXTENT));
            }
            operands.push(Operand { origin: descriptor.origin(code), axes, strides });
        }
        let extents = extents.into_iter().collect::<Option<_>>()?;
        (indices > 0).then(|| Self { code, formula: Rc::new(formula), extents, operands, scalars })
    }

    pub fn output(&self) -> &Operand<'c> {
        &self.operands[self.formula.accumulator]
    }

    /// The indices that the output lacks, outermost first.
    pub fn reductions(&self) -> Vec<Index> {
        (0..self.extents.len()).filter(|index| !self.output().axes.contains(index)).collect()
    }

    /// How many times the formula is evaluated.
    pub fn points(&self) -> Int<'c> {
        self.extents.iter().fold(self.code.int(1), |points, &extent| points * extent)
    }

    /// Whether the value of `node` changes with `index`.
    pub fn varies(&self, node: NodeId, index: Index) -> bool {
        self.formula.sources(&[node]).into_iter().any(|operand| self.operands[operand].axes.contains(&index))
    }

    /// The problem with `index` starting further on. Its extents stay as they are.
    pub fn at(&self, index: Index, start: impl Into<Term<'c>>) -> Self {
        let (mut moved, start) = (self.clone(), self.code.int(start));
        for operand in &mut moved.operands {
            operand.origin = operand.origin.offset(start * operand.strides[index]);
        }
        moved
    }

    pub fn slice(&self, index: Index, (start, length): (Int<'c>, Int<'c>)) -> Self {
        let mut slice = self.at(index, start);
        slice.extents[index] = length;
        slice
    }

    /// The values of `roots` at the origin, as vectors. Nodes that are `given` are not computed.
    pub fn evaluate(&self, roots: &[NodeId], lanes: Lanes, given: &[(NodeId, Value<'c>)]) -> Vec<Value<'c>> {
        let mut values: HashMap<_, _> = given.iter().copied().collect();
        for id in self.formula.cone(roots, &values.keys().copied().collect_vec()) {
            let node = &self.formula.nodes[id];
            let value = match &node.kind {
                _ if values.contains_key(&id) => continue,
                Kind::Element => self.operands[id].load(lanes),
                Kind::Scalar(position) => self.scalars[*position],
                Kind::Constant(constant) => self.code.builder().constant(node.ty, *constant),
                Kind::Operation { name, attributes } => {
                    node.apply(self.code, name, attributes, &node.operands.iter().map(|id| values[id]).collect_vec())
                }
            };
            values.insert(id, value);
        }
        roots.iter().map(|root| self.code.broadcast(values[root], lanes.count)).collect()
    }

    /// The next value of `accumulator`.
    pub fn step(&self, accumulator: Value<'c>, lanes: Lanes, given: &[(NodeId, Value<'c>)]) -> Value<'c> {
        self.evaluate(&[self.formula.result], lanes, &[given, &[(self.formula.accumulator, accumulator)]].concat())[0]
    }

    pub fn shape(&self) -> Shape<'c> {
        let axes = self.operands.iter().map(|operand| operand.axes.clone()).collect();
        Shape { formula: Rc::clone(&self.formula), axes, numbers: self.numbers().map(Int::known).collect() }
    }

    /// What a function needs to be given, beyond the [`Shape`].
    pub fn values(&self) -> Vec<Value<'c>> {
        let numbers = self.numbers().filter(|number| number.known().is_none()).map(Int::value);
        numbers.chain(self.operands.iter().map(|operand| operand.origin.address)).chain(self.scalars.clone()).collect()
    }

    /// The problem of the same shape that has these [`Self::values`].
    pub fn with_values(&self, values: &[Value<'c>]) -> Self {
        let (mut other, mut values) = (self.clone(), values.iter().copied());
        let strides = other.operands.iter_mut().flat_map(|operand| &mut operand.strides);
        let numbers = other.extents.iter_mut().chain(strides).filter(|number| number.known().is_none());
        numbers.zip(&mut values).for_each(|(number, value)| *number = self.code.int(value));
        other.operands.iter_mut().zip(&mut values).for_each(|(operand, value)| operand.origin.address = value);
        other.scalars = values.collect();
        other
    }

    fn numbers(&self) -> impl Iterator<Item = Int<'c>> {
        self.extents.iter().chain(self.operands.iter().flat_map(|operand| &operand.strides)).copied()
    }
}

#[allow(unsafe_code)]
fn permutation(attribute: Attribute<'_>) -> Option<AffineMap<'_>> {
    // SAFETY: the attribute is checked to hold a map, which its context owns.
    let map = || unsafe { AffineMap::from_raw(mlir_sys::mlirAffineMapAttrGetValue(attribute.to_raw())) };
    attribute.is_affine_map().then(map).filter(AffineMap::is_projected_permutation)
}
