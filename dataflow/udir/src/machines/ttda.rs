//! The Tagged-Token Dataflow Architecture: each call and each iteration gets a new tag, and its results get the old one back.

use itertools::Itertools;
use raise_scop::Type;
use rustc_hash::FxHashMap;

use super::tagged::{arrival, expand_streams, steer_again};
use super::{Machine, Matching};
use crate::Result;
use crate::graph::{Graph, Input, Node, Operator};

pub const MACHINE: Machine = Machine { name: "ttda", title: "TTDA", matching: Matching::Tagged, rules };
const TAG: Option<Type> = Some(Type::Int { bits: 64, signed: false });

fn rules(graph: &mut Graph) -> Result<()> {
    expand_streams(graph);
    // A token that orders memory comes late, so it starts a context only if nothing else enters.
    let enters = graph.nodes.iter().filter(|node| node.operator == Operator::Enter).cloned();
    let firsts = enters.sorted_by_key(|node| (node.region, node.ty.is_none())).unique_by(|node| node.region);
    let tags: FxHashMap<_, _> = firsts.map(|enter| (enter.region, open_context(graph, &enter))).collect();
    graph.rewrite(|graph, id, node| {
        let (value, tag) = match node.operator {
            Operator::Enter => (arrival(graph, node, Input::Port(id, 0)), tags[&node.region].0),
            Operator::Exit => (node.inputs[0], tags[&graph.left_by(node)?].1),
            _ => return None,
        };
        Some(vec![graph.add(node.with(Operator::ChangeTag, [value, tag]))])
    });
    // The way of the old tag is a cycle, which would stay even where nothing leaves.
    graph.drop_unneeded(|node| node.operator == Operator::GetContext);
    Ok(())
}

/// Gives the new tag of the context that an `enter` starts, and the old one as a value where it ends.
fn open_context(graph: &mut Graph, enter: &Node) -> (Input, Input) {
    let (first, decider, enter) = (enter.inputs[0], enter.inputs.get(1).copied(), enter.clone().typed(TAG));
    let again = decider.map(|decider| steer_again(graph, &enter.clone().typed(None), Input::READY, decider));
    let trigger = again.map_or(first, |again| graph.add(enter.with(Operator::Join, [first, again]).typed(None)));
    let new = graph.add(enter.with(Operator::GetContext, [trigger]));
    let outside = graph.add(enter.with(Operator::ExtractTag, [first]).within(graph.parent(enter.region)));
    let inside = graph.add(enter.with(Operator::ChangeTag, [outside, new]));
    let carrier = enter.with(Operator::Enter, [outside].into_iter().chain(decider).collect::<Vec<_>>());
    graph.nodes[inside.node().expect("it was just added")].inputs[0] = arrival(graph, &carrier, inside);
    let leave = |decider| graph.add(enter.with(Operator::Steer(false), [inside, decider]).within(enter.region + 2));
    (new, decider.map_or(inside, leave))
}
