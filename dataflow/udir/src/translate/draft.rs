//! A graph in which an operator may still take any value of the regions around it. It folds and shares what is added.

use std::collections::BTreeSet;

use itertools::Itertools;
use raise_scop::{BinaryOp, Comparison, Type, UnaryOp};
use rustc_hash::FxHashMap;

use crate::graph::{Graph, Input, Kind, Line, Node, NodeId, Operator, ROOT, RegionId};
use crate::value::{Arithmetic, Constant};

const NOT: Arithmetic = Arithmetic::Unary(UnaryOp::Not);
/// How many selections between constants a comparison looks into.
const MOST_SELECTIONS: usize = 4;

pub struct Draft {
    pub graph: Graph,
    /// Of each loop and branch.
    pub deciders: FxHashMap<RegionId, Input>,
    pub starts: FxHashMap<RegionId, Start>,
    /// For each node that has been moved out of loops, the first node of the outermost.
    pub moved: FxHashMap<NodeId, NodeId>,
    /// The constant addresses that have been converted to integers.
    pub exposed: BTreeSet<u64>,
    /// Where the next nodes come from, and where they run.
    pub line: Line,
    pub region: RegionId,
    shared: FxHashMap<(Operator, Option<Type>, Vec<Input>, RegionId), Input>,
}

/// Where a loop starts, in the source and among the nodes.
pub struct Start {
    pub line: Line,
    pub node: NodeId,
}

impl Draft {
    pub fn new(function: String) -> Self {
        let (deciders, starts, moved, exposed, line, shared) = Default::default();
        Self { graph: Graph::new(function), deciders, starts, moved, exposed, line, region: ROOT, shared }
    }

    pub fn add(&mut self, operator: Operator, ty: Option<Type>, inputs: impl Into<Vec<Input>>) -> Input {
        self.add_in(self.region, operator, ty, inputs)
    }

    pub fn add_in(
        &mut self,
        region: RegionId,
        operator: Operator,
        ty: Option<Type>,
        inputs: impl Into<Vec<Input>>,
    ) -> Input {
        self.graph.add(Node { operator, ty, inputs: inputs.into(), region, line: self.line })
    }

    /// Adds a node, unless there is one like it.
    pub fn share(&mut self, region: RegionId, operator: Operator, ty: Option<Type>, inputs: &[Input]) -> Input {
        let node = || self.graph.add(Node { operator, ty, inputs: inputs.into(), region, line: self.line });
        *self.shared.entry((operator, ty, inputs.into(), region)).or_insert_with(node)
    }

    /// Adds a node that cannot fail, as far out as its inputs allow within the current call.
    pub fn hoist(&mut self, operator: Operator, ty: Option<Type>, inputs: &[Input]) -> Input {
        let graph = &self.graph;
        let is_limit =
            |&it: &RegionId| graph.kind(it) == Kind::Call || inputs.iter().any(|&x| graph.region_of(x) == it);
        let region = graph.ancestors(self.region).find(is_limit).unwrap_or(ROOT);
        self.share(region, operator, ty, inputs)
    }

    /// The inputs of the node that gives a value, if it has this operator.
    pub fn operands<const N: usize>(&self, value: Input, operator: Operator) -> Option<[Input; N]> {
        self.graph.source(value).filter(|node| node.operator == operator)?.inputs[..].try_into().ok()
    }

    /// The value itself, if a call only hands it back.
    pub fn origin(&self, mut value: Input) -> Input {
        while let Some([inner]) = self.operands(value, Operator::Exit)
            && self.graph.kind(self.graph.region_of(inner)) == Kind::Call
        {
            value = inner;
        }
        value
    }

    pub fn compute(&mut self, arithmetic: Arithmetic, ty: Type, inputs: &[Input]) -> Input {
        let bits = [0, 1, 2].map(|position| inputs.get(position).map_or(Some(0), |input| input.bits()));
        self.exposed
            .extend(bits[0].filter(|_| arithmetic == Arithmetic::Convert(Type::Pointer) && ty != Type::Pointer));
        if let [Some(a), Some(b), Some(c)] = bits
            && let Some(bits) = arithmetic.apply(ty, [a, b, c])
        {
            return Input::Constant(Constant { ty, bits });
        }
        let operator = Operator::Arithmetic(arithmetic);
        match (arithmetic, bits) {
            (Arithmetic::Convert(from), _) if from == ty => inputs[0],
            (NOT, _) if let Some([inner]) = self.operands(inputs[0], operator) => inner,
            (Arithmetic::Binary(_), _) if ty.is_float() => self.hoist(operator, Some(ty), inputs),
            (Arithmetic::Binary(BinaryOp::Add | BinaryOp::Mul), [Some(_), ..]) if ty != Type::Pointer => {
                self.compute(arithmetic, ty, &[inputs[1], inputs[0]])
            }
            (Arithmetic::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Shl | BinaryOp::Shr), [_, Some(0), _])
            | (Arithmetic::Binary(BinaryOp::Mul | BinaryOp::Div), [_, Some(1), _]) => inputs[0],
            (Arithmetic::Binary(BinaryOp::Mul), [_, Some(0), _]) => inputs[1],
            (Arithmetic::Binary(BinaryOp::Div | BinaryOp::Rem), [_, None | Some(0), _]) => {
                self.share(self.region, operator, Some(ty), inputs)
            }
            (Arithmetic::Compare(..), [_, Some(_), _]) if self.chooses_constants(inputs[0], MOST_SELECTIONS) => {
                let [decider, arms @ ..] = self.operands::<3>(inputs[0], Operator::Select).expect("it is a selection");
                let [then, otherwise] = arms.map(|arm| self.compute(arithmetic, ty, &[arm, inputs[1]]));
                self.select(decider, then, otherwise)
            }
            _ => self.hoist(operator, Some(ty), inputs),
        }
    }

    fn chooses_constants(&self, value: Input, depth: usize) -> bool {
        let is_choice = |&arm: &Input| arm.node().is_none() || depth > 1 && self.chooses_constants(arm, depth - 1);
        self.operands::<3>(value, Operator::Select).is_some_and(|inputs| inputs[1..].iter().all(is_choice))
    }

    pub fn binary(&mut self, op: BinaryOp, left: Input, right: Input) -> Input {
        self.compute(Arithmetic::Binary(op), self.type_of(left), &[left, right])
    }

    pub fn compare(&mut self, comparison: Comparison, left: Input, right: Input) -> Input {
        self.compute(Arithmetic::Compare(comparison, self.type_of(left)), Type::Bool, &[left, right])
    }

    pub fn convert(&mut self, value: Input, ty: Type) -> Input {
        self.compute(Arithmetic::Convert(self.type_of(value)), ty, &[value])
    }

    pub fn type_of(&self, value: Input) -> Type {
        self.graph.type_of(value).expect("only the tokens that order memory have no type")
    }

    /// The condition inside any `not`, and whether it is the same.
    pub fn plain(&self, condition: Input) -> (Input, bool) {
        self.operands(condition, Operator::Arithmetic(NOT)).map_or((condition, true), |[inner]| (inner, false))
    }

    /// A value, given what a condition is.
    pub fn assuming(&self, value: Input, condition: Input, holds: bool) -> Input {
        match self.operands(value, Operator::Select) {
            _ if self.plain(value).0 == condition => Input::truth(holds == self.plain(value).1),
            Some([own, then, otherwise]) if own == condition => {
                if holds {
                    then
                } else {
                    otherwise
                }
            }
            _ => value,
        }
    }

    pub fn select(&mut self, condition: Input, then: Input, otherwise: Input) -> Input {
        let (condition, is_same) = self.plain(condition);
        let (then, otherwise) = if is_same { (then, otherwise) } else { (otherwise, then) };
        if let Some(bits) = condition.bits() {
            return if bits != 0 { then } else { otherwise };
        }
        let (then, otherwise) = (self.assuming(then, condition, true), self.assuming(otherwise, condition, false));
        match [then, otherwise] {
            _ if then == otherwise => then,
            arms if arms == [true, false].map(Input::truth) => condition,
            arms if arms == [false, true].map(Input::truth) => self.compute(NOT, Type::Bool, &[condition]),
            _ => self.hoist(Operator::Select, self.graph.type_of(then), &[condition, then, otherwise]),
        }
    }

    /// The value after a branch, given that at the end of each arm.
    pub fn merge(&mut self, branch: RegionId, ty: Option<Type>, [then, otherwise]: [Input; 2]) -> Input {
        let decider = self.deciders[&branch];
        let is_outside = |arm| self.graph.construct(self.graph.region_of(arm)) != branch;
        match (is_outside(then) && is_outside(otherwise), ty) {
            _ if then == otherwise => then,
            (true, Some(_)) => self.select(decider, then, otherwise),
            (true, None) => self.hoist(Operator::Select, None, &[decider, then, otherwise]),
            (false, _) => self.share(self.region, Operator::Merge, ty, &[decider, then, otherwise]),
        }
    }

    /// A value after the loop or the call at whose end it is known.
    pub fn exit(&mut self, construct: RegionId, value: Input) -> Input {
        if self.graph.region_of(value) != construct {
            return value;
        }
        self.share(self.graph.parent(construct), Operator::Exit, self.graph.type_of(value), &[value])
    }

    /// Starts a value that changes from one iteration to the next.
    pub fn enter(&mut self, repeated: RegionId, ty: Option<Type>, first: Input) -> Input {
        self.add_in(repeated, Operator::Enter, ty, [first])
    }

    /// Ends it, once the loop has its decider.
    pub fn carry(&mut self, entered: Input, next: Input) {
        let node = &mut self.graph.nodes[entered.node().expect("it is an `enter`")];
        node.inputs.extend([self.deciders[&node.region], next]);
    }

    /// Has every user of some values take others.
    pub fn replace(&mut self, others: &FxHashMap<Input, Input>) {
        let inputs = self.graph.nodes.iter_mut().flat_map(|node| &mut node.inputs).chain(self.deciders.values_mut());
        inputs.for_each(|input| *input = others.get(input).copied().unwrap_or(*input));
    }

    /// Marks what an effect or a loop needs.
    pub fn live(&self) -> Vec<bool> {
        let Graph { nodes, regions, .. } = &self.graph;
        let (mut is_live, mut runs) = (vec![false; nodes.len()], vec![false; regions.len()]);
        let mut pending: Vec<NodeId> = (0..nodes.len()).filter(|&it| nodes[it].operator.has_effect()).collect();
        let mut run = |region: RegionId, pending: &mut Vec<NodeId>| {
            let new = self.graph.ancestors(region).take_while(|&it| !std::mem::replace(&mut runs[it], true));
            pending.extend(new.filter_map(|it| self.deciders.get(&self.graph.construct(it))?.node()));
        };
        self.loops().for_each(|region| run(region, &mut pending));
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_live[id], true) {
                pending.extend(nodes[id].inputs.iter().filter_map(|input| input.node()));
                run(nodes[id].region, &mut pending);
            }
        }
        is_live
    }

    pub fn loops(&self) -> impl Iterator<Item = RegionId> {
        (0..self.graph.regions.len()).filter(|&it| self.graph.kind(it) == Kind::Loop)
    }

    /// The loads, stores and allocations that matter, in the order of the program.
    pub fn accesses(&self) -> Vec<NodeId> {
        let is_live = self.live();
        let is_access = |id: NodeId| {
            matches!(self.graph.nodes[id].operator, Operator::Load | Operator::Store(_) | Operator::Allocate)
        };
        let depth = |id: NodeId| self.graph.regions[self.graph.nodes[id].region].depth;
        let position = |id: &NodeId| self.moved.get(id).map_or((*id, usize::MAX), |&start| (start, depth(*id)));
        (0..is_live.len()).filter(|&id| is_live[id] && is_access(id)).sorted_by_key(position).collect()
    }
}
