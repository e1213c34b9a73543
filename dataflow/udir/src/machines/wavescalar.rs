//! WaveScalar: a tag is the number of a wave, which only goes up.

use super::tagged::{arrival, expand_streams};
use super::{Machine, Matching, waves};
use crate::Result;
use crate::graph::{Graph, Input, Operator};

pub const MACHINE: Machine = Machine { name: "wavescalar", title: "WaveScalar", matching: Matching::Tagged, rules };

fn rules(graph: &mut Graph) -> Result<()> {
    expand_streams(graph);
    waves::carry_live_tokens(graph);
    graph.rewrite(|graph, id, node| match node.operator {
        Operator::Enter => {
            let token = arrival(graph, node, Input::Port(id, 0));
            Some(vec![graph.add(node.with(Operator::WaveAdvance, [token]))])
        }
        Operator::Exit => Some(node.inputs.clone()),
        _ => None,
    });
    Ok(())
}
