//! An operation on particular memory, and the parts of it that loops and threads take.

use std::{collections::HashMap, rc::Rc};

use itertools::Itertools;

use super::{
    bounds::Constraint,
    formula::{Formula, Kind, NodeId},
    operand::{Lanes, Motion, Operand},
};
use crate::{
    builder::Value,
    lower::code::{Code, Flag, Int, Term},
};

/// A thread earns its waking with this many calls of the mathematics library.
const CALLS_PER_THREAD: i64 = 2048;

/// One of an operation's loops, by its position.
pub type Index = usize;

#[derive(Clone)]
pub struct Problem<'c> {
    pub code: Code<'c>,
    pub formula: Rc<Formula<'c>>,
    /// All are positive, unless constraints have narrowed them.
    pub extents: Vec<Int<'c>>,
    /// The inputs, and then the output.
    pub operands: Vec<Operand<'c>>,
    pub constraints: Vec<Constraint<'c>>,
    pub scalars: Vec<Value<'c>>,
    /// What happens to each output element first, and what happens last.
    pub fused: [Option<Pointwise<'c>>; 2],
}

/// A formula for each element of a problem's output, with inputs that move with the problem's indices.
#[derive(Clone)]
pub struct Pointwise<'c> {
    pub formula: Rc<Formula<'c>>,
    pub inputs: Vec<Operand<'c>>,
    pub scalars: Vec<Value<'c>>,
}

/// All that generated code depends on.
#[derive(PartialEq, Eq, Hash)]
pub struct Shape<'c> {
    formula: Rc<Formula<'c>>,
    axes: Vec<Vec<Index>>,
    indices: usize,
    numbers: Vec<Option<i64>>,
}

impl<'c> Problem<'c> {
    pub fn output(&self) -> &Operand<'c> {
        &self.operands[self.formula.accumulator]
    }

    pub fn inputs(&self) -> &[Operand<'c>] {
        &self.operands[..self.formula.accumulator]
    }

    /// The indices that the output lacks, outermost first.
    pub fn reductions(&self) -> Vec<Index> {
        (0..self.extents.len()).filter(|index| !self.output().axes.contains(index)).collect()
    }

    /// How many times the formula is evaluated, at most.
    pub fn points(&self) -> Int<'c> {
        self.extents.iter().fold(self.code.int(1), |points, &extent| points * extent)
    }

    /// How many threads it is worth, if each must get `least` points or calls that take as long.
    pub fn threads(&self, least: i64) -> Int<'c> {
        let elements = self.output().axes.iter().fold(self.code.int(1), |count, &axis| count * self.extents[axis]);
        let steps = self.fused.iter().flatten().map(|step| (&step.formula, elements));
        let calls = steps.chain([(&self.formula, self.points())]).filter(|(formula, _)| formula.has_calls());
        let work = calls.fold(self.points(), |work, (_, count)| work + count * (least / CALLS_PER_THREAD));
        self.code.threads_for(work, least)
    }

    /// Whether the value of `node` changes with one of `indices`.
    pub fn varies(&self, node: NodeId, indices: &[Index]) -> bool {
        let mut axes = self.formula.sources(&[node]).into_iter().flat_map(|operand| &self.operands[operand].axes);
        axes.any(|axis| indices.contains(axis))
    }

    /// The problem with `index` starting further on. Its extents stay as they are.
    pub fn at(&self, index: Index, start: impl Into<Term<'c>>) -> Self {
        let (mut moved, start) = (self.clone(), self.code.int(start));
        moved.all_operands_mut().for_each(|operand| *operand = operand.at(index, start));
        for constraint in &mut moved.constraints {
            constraint.offset = constraint.offset + constraint.motion.advance(index, start);
        }
        moved
    }

    pub fn slice(&self, index: Index, (start, length): (Int<'c>, Int<'c>)) -> Self {
        let mut slice = self.at(index, start);
        slice.extents[index] = length;
        slice
    }

    /// The part in which `index` has one value.
    pub fn fixed(&self, index: Index, value: Int<'c>) -> Self {
        self.slice(index, (value, self.code.int(1)))
    }

    pub fn unconstrained(&self) -> Self {
        Self { constraints: Vec::new(), ..self.clone() }
    }

    /// With the inputs of what is fused.
    fn all_operands(&self) -> impl Iterator<Item = &Operand<'c>> {
        self.operands.iter().chain(self.fused.iter().flatten().flat_map(|step| &step.inputs))
    }

    fn all_operands_mut(&mut self) -> impl Iterator<Item = &mut Operand<'c>> {
        self.operands.iter_mut().chain(self.fused.iter_mut().flatten().flat_map(|step| &mut step.inputs))
    }

    pub fn motions(&self) -> impl Iterator<Item = &Motion<'c>> {
        self.all_operands()
            .map(|operand| &operand.motion)
            .chain(self.constraints.iter().map(|constraint| &constraint.motion))
    }

    pub fn motions_mut(&mut self) -> impl Iterator<Item = &mut Motion<'c>> {
        let operands =
            self.operands.iter_mut().chain(self.fused.iter_mut().flatten().flat_map(|step| &mut step.inputs));
        operands.map(|operand| &mut operand.motion).chain(self.constraints.iter_mut().map(|it| &mut it.motion))
    }

    /// The values of `roots` at the origin, as vectors. Nodes that are `given` are not computed.
    pub fn evaluate(&self, roots: &[NodeId], lanes: Lanes<'c>, given: &[(NodeId, Value<'c>)]) -> Vec<Value<'c>> {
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
    pub fn step(&self, accumulator: Value<'c>, lanes: Lanes<'c>, given: &[(NodeId, Value<'c>)]) -> Value<'c> {
        self.evaluate(&[self.formula.result], lanes, &[given, &[(self.formula.accumulator, accumulator)]].concat())[0]
    }

    /// What the first or the last of the [`Self::fused`] formulas makes of `value`.
    pub fn apply(&self, end: usize, value: Value<'c>, lanes: Lanes<'c>) -> Value<'c> {
        self.end(end).map_or(value, |step| step.step(value, lanes, &[]))
    }

    pub fn apply_if(&self, is_due: Flag<'c>, end: usize, value: Value<'c>, lanes: Lanes<'c>) -> Value<'c> {
        let is_due = is_due & self.code.flag(i64::from(self.fused[end].is_some()));
        self.code.choose(is_due, || vec![self.apply(end, value, lanes)], || vec![value])[0]
    }

    /// The first or the last of the [`Self::fused`] formulas, as a problem with the same indices and the same output.
    pub fn end(&self, end: usize) -> Option<Self> {
        let Pointwise { formula, inputs: mut operands, scalars } = self.fused[end].clone()?;
        operands.push(self.output().clone());
        let constraints = self.output_constraints().cloned().collect();
        Some(Self { formula, operands, scalars, constraints, fused: [None, None], ..self.clone() })
    }

    /// Those that have no reduction among their indices.
    pub fn output_constraints(&self) -> impl Iterator<Item = &Constraint<'c>> + Clone {
        self.constraints.iter().filter(|it| it.indices().iter().all(|index| self.output().axes.contains(index)))
    }

    /// Of a problem with no tables and nothing fused.
    pub fn shape(&self) -> Shape<'c> {
        let axes = self.operands.iter().map(|operand| operand.axes.clone()).collect();
        let numbers = self.numbers().map(Int::known).collect();
        Shape { formula: Rc::clone(&self.formula), axes, indices: self.extents.len(), numbers }
    }

    /// What a function needs to be given, beyond the [`Shape`]. It captures the scalars of what is fused.
    pub fn values(&self) -> Vec<Value<'c>> {
        let numbers = self.numbers().filter(|number| number.known().is_none()).map(Int::value);
        numbers.chain(self.all_operands().map(|operand| operand.base.address)).chain(self.scalars.clone()).collect()
    }

    /// The problem of the same shape that has the next of `values` as its [`Self::values`].
    pub fn with_values(&self, values: &mut impl Iterator<Item = Value<'c>>) -> Self {
        let mut other = self.clone();
        let mut replace = |number: &mut Int<'c>| {
            if number.known().is_none() {
                values.next().into_iter().for_each(|value| *number = self.code.int(value));
            }
        };
        other.extents.iter_mut().for_each(&mut replace);
        other.motions_mut().flat_map(|motion| &mut motion.strides).for_each(&mut replace);
        other.constraints.iter_mut().for_each(|constraint| replace(&mut constraint.offset));
        other.all_operands_mut().zip(&mut *values).for_each(|(operand, value)| operand.base.address = value);
        other.scalars = values.take(self.scalars.len()).collect();
        other
    }

    fn numbers(&self) -> impl Iterator<Item = Int<'c>> {
        let offsets = self.constraints.iter().map(|constraint| &constraint.offset);
        self.extents.iter().chain(self.motions().flat_map(|motion| &motion.strides)).chain(offsets).copied()
    }
}
