//! An operation on particular memory, and the parts of it that loops and threads take.

use std::{collections::HashMap, rc::Rc};

use itertools::Itertools;

use super::{
    bounds::Constraint,
    formula::{Formula, Kind, NodeId},
};
use crate::{
    builder::Value,
    lower::code::{Code, Int, Pointer, Term},
};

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
    pub constraints: Vec<Constraint<'c>>,
    pub scalars: Vec<Value<'c>>,
}

#[derive(Clone)]
pub struct Operand<'c> {
    pub origin: Pointer<'c>,
    /// The indices that it varies with, in memory order as far as that is known.
    pub axes: Vec<Index>,
    /// For every index: known if it is short, and zero if the index is no axis.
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
        for constraint in &mut moved.constraints {
            constraint.offset = constraint.offset + start * constraint.strides[index];
        }
        moved
    }

    /// The part in which `index` has one value.
    pub fn fixed(&self, index: Index, value: Int<'c>) -> Self {
        self.slice(index, (value, self.code.int(1)))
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
        let limits = other.constraints.iter_mut().flat_map(|it| it.strides.iter_mut().chain([&mut it.offset]));
        let numbers = other.extents.iter_mut().chain(strides).chain(limits).filter(|number| number.known().is_none());
        numbers.zip(&mut values).for_each(|(number, value)| *number = self.code.int(value));
        other.operands.iter_mut().zip(&mut values).for_each(|(operand, value)| operand.origin.address = value);
        other.scalars = values.collect();
        other
    }

    fn numbers(&self) -> impl Iterator<Item = Int<'c>> {
        let limits = self.constraints.iter().flat_map(|it| it.strides.iter().chain([&it.offset]));
        self.extents.iter().chain(self.operands.iter().flat_map(|operand| &operand.strides)).chain(limits).copied()
    }
}
