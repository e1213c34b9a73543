//! The region of an operation, as a graph that can be cut up and evaluated at any vector length.

use itertools::Itertools;
use melior::ir::{Attribute, BlockLike, Type, TypeLike, ValueLike, operation::OperationLike};

use crate::{
    builder::{self, BlockRef, Value},
    lower::{
        code::{self, Code},
        edit,
    },
};

/// A position in [`Formula::nodes`].
pub type NodeId = usize;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Formula<'c> {
    /// The operands' elements in order, with the output's last, and then each node after those that it uses.
    pub nodes: Vec<Node<'c>>,
    /// The output element's current value.
    pub accumulator: NodeId,
    /// Its next value.
    pub result: NodeId,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Node<'c> {
    pub kind: Kind<'c>,
    pub ty: Type<'c>,
    /// The size of `ty`.
    pub bytes: i64,
    pub operands: Vec<NodeId>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Kind<'c> {
    /// The current element of the operand that has this node's position.
    Element,
    /// A value from outside the operation, by its position among them.
    Scalar(usize),
    Constant(Attribute<'c>),
    Operation {
        name: String,
        attributes: Vec<(String, Attribute<'c>)>,
    },
}

impl<'c> Formula<'c> {
    /// Gives the formula and its scalars, or `None` if the region holds more than arithmetic on numbers.
    pub fn read(block: BlockRef<'c>) -> Option<(Self, Vec<Value<'c>>)> {
        let mut reader = Reader::default();
        for element in builder::arguments(block) {
            reader.add(element, Kind::Element, Vec::new())?;
        }
        let accumulator = reader.nodes.len().checked_sub(1)?;
        let operations = edit::children(block);
        let (_, arithmetic) = operations.split_last()?;
        for &operation in arithmetic {
            let name = edit::name(operation);
            let [value] = builder::results(operation)[..] else { return None };
            if !name.starts_with("arith.") && !name.starts_with("math.") {
                return None;
            } else if edit::constant(value).is_some() {
                continue;
            }
            let operands = operation.operands().map(|operand| reader.node(operand)).collect::<Option<_>>()?;
            let attributes = operation
                .attributes()
                .filter_map(|(key, value)| Some((key.as_string_ref().as_str().ok()?.to_owned(), value)))
                // A sum that does not overflow may do so in another order.
                .filter(|(key, _)| key != "overflowFlags");
            reader.add(value, Kind::Operation { name, attributes: attributes.collect() }, operands)?;
        }
        let result = reader.node(block.terminator()?.operands().exactly_one().ok()?)?;
        Some((Self { nodes: reader.nodes, accumulator, result }, reader.scalars))
    }

    /// `roots` and all that they are computed from, without looking behind `cuts`.
    pub fn cone(&self, roots: &[NodeId], cuts: &[NodeId]) -> Vec<NodeId> {
        let mut needed = roots.to_vec();
        for (id, node) in self.nodes.iter().enumerate().rev() {
            if needed.contains(&id) && !cuts.contains(&id) {
                needed.extend(&node.operands);
            }
        }
        needed.into_iter().sorted().dedup().collect()
    }

    /// The operands whose elements `roots` are computed from.
    pub fn sources(&self, roots: &[NodeId]) -> Vec<usize> {
        self.cone(roots, &[]).into_iter().filter(|&id| self.nodes[id].kind == Kind::Element).collect()
    }

    /// How many values of the widest of `nodes` fill a register.
    pub fn lanes(&self, code: Code, nodes: &[NodeId]) -> i64 {
        code.isa().vector_bytes() / nodes.iter().map(|&id| self.nodes[id].bytes).max().unwrap_or(1)
    }

    pub fn is_float(&self) -> bool {
        !self.nodes[self.accumulator].ty.is_integer()
    }

    /// Whether the result is the accumulator, plus or minus terms that do not depend on it.
    pub fn is_sum(&self) -> bool {
        let accumulates = |id| self.sources(&[id]).contains(&self.accumulator);
        let mut id = self.result;
        while let Node { kind: Kind::Operation { name, .. }, operands, .. } = &self.nodes[id] {
            id = match (name.as_str(), &operands[..]) {
                ("arith.addf" | "arith.addi" | "arith.subf" | "arith.subi", &[sum, term]) if !accumulates(term) => sum,
                ("arith.addf" | "arith.addi", &[term, sum]) if !accumulates(term) => sum,
                _ => return false,
            };
        }
        id == self.accumulator
    }
}

impl<'c> Node<'c> {
    /// Applies an operation. It stays scalar unless one of `operands` is a vector.
    pub fn apply(
        &self,
        code: Code<'c>,
        name: &str,
        attributes: &[(String, Attribute<'c>)],
        operands: &[Value<'c>],
    ) -> Value<'c> {
        let lanes = operands.iter().copied().map(code::lanes).max().unwrap_or(1);
        let operands = operands.iter().map(|&operand| code.broadcast(operand, lanes)).collect_vec();
        let attributes = attributes.iter().map(|(key, value)| (key.as_str(), *value)).collect_vec();
        code.builder().op(name).operands(&operands).attributes(&attributes).value(code.vector_type(self.ty, lanes))
    }
}

#[derive(Default)]
struct Reader<'c> {
    nodes: Vec<Node<'c>>,
    /// What each node stands for.
    values: Vec<Value<'c>>,
    scalars: Vec<Value<'c>>,
}

impl<'c> Reader<'c> {
    fn add(&mut self, value: Value<'c>, kind: Kind<'c>, operands: Vec<NodeId>) -> Option<NodeId> {
        let ty = value.r#type();
        self.nodes.push(Node { kind, ty, bytes: code::bytes(ty)?, operands });
        self.values.push(value);
        Some(self.nodes.len() - 1)
    }

    fn node(&mut self, value: Value<'c>) -> Option<NodeId> {
        if let Some(id) = self.values.iter().position(|&known| known == value) {
            return Some(id);
        }
        let kind = edit::constant(value).map_or(Kind::Scalar(self.scalars.len()), Kind::Constant);
        if let Kind::Scalar(_) = kind {
            self.scalars.push(value);
        }
        self.add(value, kind, Vec::new())
    }
}
