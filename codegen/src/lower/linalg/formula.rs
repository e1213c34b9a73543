//! The region of an operation, as a graph that can be cut up and evaluated at any vector length.

use itertools::Itertools;
use melior::ir::{Attribute, Type, TypeLike, ValueLike, attribute::IntegerAttribute, operation::OperationLike};

use super::pairs;
use crate::{
    builder::{self, BlockRef, Value},
    lower::{
        code::{self, Code},
        edit,
    },
};

/// Of a function of the mathematics library.
const CALL: &str = "llvm.call";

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
    /// Partial sums on the way to it. Each stands in for the accumulator in all that follows.
    pub stages: Vec<NodeId>,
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
    /// Gives the formula for `result` and its scalars, or `None` if it takes more than arithmetic on numbers.
    /// Each argument of `block` that it uses is one of `elements`, or stands for the value that `aliases` gives.
    pub fn read(
        block: BlockRef<'c>,
        elements: &[Value<'c>],
        aliases: &[(Value<'c>, Value<'c>)],
        result: Value<'c>,
    ) -> Option<(Self, Vec<Value<'c>>)> {
        let mut reader = Reader { aliases: aliases.to_vec(), ..Reader::default() };
        for &element in elements {
            reader.add(element, Kind::Element, Vec::new())?;
        }
        let (accumulator, used) = (elements.len().checked_sub(1)?, edit::sources(block, result));
        for &operation in edit::children(block).split_last()?.1 {
            let name = edit::name(operation);
            let [value] = builder::results(operation)[..] else { return None };
            if !used.contains(&value) || edit::constant(value).is_some() {
                continue;
            } else if !name.starts_with("arith.") && !name.starts_with("math.") && name != CALL {
                return None;
            }
            let operands = operation.operands().map(|operand| reader.node(operand)).collect::<Option<_>>()?;
            let attributes = operation
                .attributes()
                .filter_map(|(key, value)| Some((key.as_string_ref().as_str().ok()?.to_owned(), value)))
                // A sum that does not overflow may do so in another order.
                .filter(|(key, _)| key != "overflowFlags");
            reader.add(value, Kind::Operation { name, attributes: attributes.collect() }, operands)?;
        }
        let result = reader.node(result)?;
        Some((Self { nodes: reader.nodes, accumulator, result, stages: Vec::new() }, reader.scalars))
    }

    /// Adds an operation whose operands and result have one type.
    pub fn push(&mut self, name: &str, operands: [NodeId; 2]) -> NodeId {
        let kind = Kind::Operation { name: name.into(), attributes: Vec::new() };
        self.nodes.push(Node { kind, operands: operands.into(), ..self.nodes[operands[0]].clone() });
        self.nodes.len() - 1
    }

    /// What each stage starts from, and what it gives. The last gives the result.
    pub fn steps(&self) -> impl Iterator<Item = (NodeId, NodeId)> {
        [self.accumulator].into_iter().chain(self.stages.iter().copied()).chain([self.result]).tuple_windows()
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

    /// Whether one of `nodes` calls a function, which takes one lane at a time.
    pub fn calls(&self, nodes: &[NodeId]) -> bool {
        nodes.iter().any(|&id| self.nodes[id].name() == CALL)
    }

    pub fn has_calls(&self) -> bool {
        self.calls(&self.all())
    }

    /// Whether it can run on any numbers without a trap or a change to `errno`.
    pub fn is_harmless(&self) -> bool {
        let divides = |name: &str| name.contains("divsi") || name.contains("divui") || name.starts_with("arith.rem");
        !self.has_calls() && !self.nodes.iter().any(|node| divides(node.name()))
    }

    /// All that the result needs, and the accumulator.
    pub fn all(&self) -> Vec<NodeId> {
        self.cone(&[self.result, self.accumulator], &[])
    }

    /// The term that the accumulator gives way to if it is greater, or if it is less, where the order of terms cannot
    /// matter. That rules out floats that may be zeros of either sign.
    pub fn contender(&self) -> Option<NodeId> {
        const ORDERED_GREATER_OR_LESS: [i64; 2] = [2, 4];
        let (old, result) = (self.accumulator, &self.nodes[self.result]);
        let term = match (result.name(), &result.operands[..]) {
            ("arith.maxnumf" | "arith.minnumf", &[kept, term] | &[term, kept]) if kept == old => term,
            ("arith.select", &[test, term, kept]) if kept == old => {
                let test = &self.nodes[test];
                let compares =
                    test.name() == "arith.cmpf" && [[term, old], [old, term]].iter().any(|it| test.operands == it);
                (compares && ORDERED_GREATER_OR_LESS.contains(&test.integer("predicate")?)).then_some(term)?
            }
            _ => return None,
        };
        (self.nodes[term].name() == "math.absf" && !self.sources(&[term]).contains(&old)).then_some(term)
    }

    /// Whether the result is the accumulator, plus or minus terms that do not depend on it.
    pub fn is_sum(&self) -> bool {
        let accumulates = |id| self.sources(&[id]).contains(&self.accumulator);
        let mut id = self.result;
        while let Node { kind: Kind::Operation { name, .. }, operands, .. } = &self.nodes[id] {
            id = match (name.as_str(), &operands[..]) {
                ("arith.addf" | "arith.addi" | "arith.subf" | "arith.subi", &[sum, term]) if !accumulates(term) => sum,
                ("arith.addf" | "arith.addi", &[term, sum]) if !accumulates(term) => sum,
                ("math.fma", &[left, right, sum]) if !accumulates(left) && !accumulates(right) => sum,
                _ => return false,
            };
        }
        id == self.accumulator
    }
}

impl<'c> Node<'c> {
    /// Empty unless it is an operation.
    pub fn name(&self) -> &str {
        if let Kind::Operation { name, .. } = &self.kind { name } else { "" }
    }

    fn integer(&self, key: &str) -> Option<i64> {
        let Kind::Operation { attributes, .. } = &self.kind else { return None };
        Some(IntegerAttribute::try_from(attributes.iter().find(|(name, _)| name == key)?.1).ok()?.value())
    }

    /// Applies an operation. It stays scalar unless one of `operands` is a vector.
    pub fn apply(
        &self,
        code: Code<'c>,
        name: &str,
        attributes: &[(String, Attribute<'c>)],
        operands: &[Value<'c>],
    ) -> Value<'c> {
        let lanes = operands.iter().copied().map(code::lanes).max().unwrap_or(1);
        if name == CALL && lanes > 1 {
            let lane = |lane| operands.iter().map(|&operand| code.lane(operand, lane)).collect_vec();
            return code.vector(&(0..lanes).map(|at| self.apply(code, name, attributes, &lane(at))).collect_vec());
        }
        let operands = operands.iter().map(|&operand| code.broadcast(operand, lanes)).collect_vec();
        if name == pairs::PRODUCTS {
            return pairs::products(code, [operands[0], operands[1]]);
        }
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
    aliases: Vec<(Value<'c>, Value<'c>)>,
}

impl<'c> Reader<'c> {
    fn add(&mut self, value: Value<'c>, kind: Kind<'c>, operands: Vec<NodeId>) -> Option<NodeId> {
        let ty = value.r#type();
        self.nodes.push(Node { kind, ty, bytes: code::bytes(ty)?, operands });
        self.values.push(value);
        Some(self.nodes.len() - 1)
    }

    fn node(&mut self, value: Value<'c>) -> Option<NodeId> {
        let value = self.aliases.iter().find(|(argument, _)| *argument == value).map_or(value, |(_, outer)| *outer);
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
