//! Fuses a loop's counter, its step and its test into one stream.

use raise_scop::{BinaryOp, Comparison};
use rustc_hash::FxHashMap;

use super::draft::Draft;
use crate::graph::{Input, NodeId, Operator, RegionId};
use crate::value::Arithmetic;

pub fn stream_counters(draft: &mut Draft) {
    let counters: Vec<_> =
        draft.loops().filter_map(|repeated| Some((repeated, counter_of(draft, repeated)?))).collect();
    let mut tests = FxHashMap::default();
    for (repeated, Counter { node, comparison, step, descends, bound }) in counters {
        draft.region = draft.graph.parent(repeated);
        let step = draft.signed_step(step, descends);
        let counter = &mut draft.graph.nodes[node];
        (counter.operator, counter.inputs) = (Operator::Counter(comparison), vec![counter.inputs[0], step, bound]);
        tests.insert(draft.deciders[&repeated], Input::Port(node, 1));
    }
    draft.replace(&tests);
}

struct Counter {
    node: NodeId,
    comparison: Comparison,
    step: Input,
    descends: bool,
    bound: Input,
}

fn counter_of(draft: &Draft, repeated: RegionId) -> Option<Counter> {
    let test = draft.graph.source(draft.deciders[&repeated])?;
    let Operator::Arithmetic(Arithmetic::Compare(comparison, _)) = test.operator else { return None };
    let (next, comparison, bound) = match test.inputs[..] {
        [next, bound] if draft.is_invariant(bound, repeated) => (next, comparison, bound),
        [bound, next] if draft.is_invariant(bound, repeated) => (next, mirrored(comparison), bound),
        _ => return None,
    };
    draft.graph.source(next)?.inputs.iter().find_map(|&entered| {
        let (step, descends) = draft.step_of(entered, repeated)?;
        let node = entered.node().filter(|&it| draft.graph.nodes[it].inputs[2] == next)?;
        Some(Counter { node, comparison, step, descends, bound })
    })
}

fn mirrored(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Lt => Comparison::Gt,
        Comparison::Le => Comparison::Ge,
        Comparison::Gt => Comparison::Lt,
        Comparison::Ge => Comparison::Le,
        same => same,
    }
}

impl Draft {
    pub fn is_invariant(&self, value: Input, repeated: RegionId) -> bool {
        !self.graph.is_inside(self.graph.region_of(value), repeated)
    }

    /// What each iteration of a loop adds to an integer or a pointer that it carries, and whether it subtracts instead.
    pub fn step_of(&self, entered: Input, repeated: RegionId) -> Option<(Input, bool)> {
        let [_, _, next] =
            self.operands(entered, Operator::Enter).filter(|_| self.graph.region_of(entered) == repeated)?;
        let next = self.graph.source(next).filter(|it| it.ty.is_some_and(|ty| !ty.is_float()))?;
        let step = match (next.operator, &next.inputs[..]) {
            (Operator::ADD, &[old, step]) if old == entered => (step, false),
            (Operator::ADD, &[step, old]) if old == entered && next.ty == self.graph.type_of(old) => (step, false),
            (Operator::Arithmetic(Arithmetic::Binary(BinaryOp::Sub)), &[old, step]) if old == entered => (step, true),
            _ => return None,
        };
        self.is_invariant(step.0, repeated).then_some(step)
    }

    pub fn signed_step(&mut self, step: Input, descends: bool) -> Input {
        if descends { self.binary(BinaryOp::Sub, Input::int(self.type_of(step), 0), step) } else { step }
    }
}
