//! RipTide: tokens stay in order, and a loop lets no new ones in until its decider is false.

use super::{Machine, Matching};
use crate::Result;
use crate::graph::{Graph, Operator};

pub const MACHINE: Machine = Machine { name: "riptide", title: "RipTide", matching: Matching::Ordered, rules };

pub fn rules(graph: &mut Graph) -> Result<()> {
    graph.rewrite(|graph, _, node| {
        Some(vec![match (node.operator, &node.inputs[..]) {
            (Operator::Enter | Operator::Exit, &[value]) => value,
            (Operator::Enter, inputs @ [_, _]) => graph.add(node.with(Operator::Invariant, inputs)),
            (Operator::Enter, inputs) => graph.add(node.with(Operator::Carry, inputs)),
            _ => return None,
        }])
    });
    Ok(())
}
