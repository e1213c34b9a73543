//! What the tagged machines share: no operator has state, so every value goes round its loop as a token.

use raise_scop::Type;
use rustc_hash::FxHashMap;

use crate::graph::{Graph, Input, Node, Operator};
use crate::value::Arithmetic;

/// Spells each stream as an `enter`, an addition and, if it decides its loop, a comparison.
pub fn expand_streams(graph: &mut Graph) {
    let is_invariant = |(_, node): &(usize, &Node)| node.operator == Operator::Enter && node.inputs.len() == 2;
    let invariants = graph.nodes.iter().enumerate().filter(is_invariant);
    let mut invariants: FxHashMap<_, _> =
        invariants.map(|(id, it)| ((it.region, it.inputs[0]), Input::Port(id, 0))).collect();
    graph.rewrite(|graph, id, node| {
        let (Operator::Stream | Operator::Counter(_), &[start, step, bound]) = (node.operator, &node.inputs[..]) else {
            return None;
        };
        let (_, decider) = graph.decision(id)?;
        let mut inside = |graph: &mut Graph, value: Input| {
            let enter = || graph.add(node.with(Operator::Enter, [value, decider]).typed(graph.type_of(value)));
            if value.node().is_some() { *invariants.entry((node.region, value)).or_insert_with(enter) } else { value }
        };
        let step = inside(graph, step);
        let next = graph.add(node.with(Operator::ADD, [Input::Port(id, 0), step]));
        let again = steer_again(graph, node, next, decider);
        let mut outputs = vec![graph.add(node.with(Operator::Enter, [start, decider, again]))];
        if let Operator::Counter(comparison) = node.operator {
            let (test, bound) = (Operator::Arithmetic(Arithmetic::Compare(comparison, node.ty?)), inside(graph, bound));
            outputs.push(graph.add(node.with(test, [next, bound]).typed(Some(Type::Bool))));
        }
        Some(outputs)
    });
}

/// Sends a value round the loop that a node is in.
pub fn steer_again(graph: &mut Graph, node: &Node, value: Input, decider: Input) -> Input {
    graph.add(node.with(Operator::Steer(true), [value, decider]).within(node.region + 1))
}

/// The token that arrives at an `enter`, from outside or from the last iteration.
pub fn arrival(graph: &mut Graph, enter: &Node, own: Input) -> Input {
    let (first, next) = match enter.inputs[..] {
        [first, decider] => (first, steer_again(graph, enter, own, decider)),
        [first, _, next] => (first, next),
        _ => return enter.inputs[0],
    };
    graph.add(enter.with(Operator::Join, [first, next]))
}
