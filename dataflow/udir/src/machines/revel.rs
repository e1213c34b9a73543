//! Revel: innermost loops run on a systolic array that streams feed, and the rest runs as on RipTide.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Machine, Matching, riptide};
use crate::graph::{Graph, Input, Kind, Node, NodeId, Operator, RegionId};
use crate::{Error, Result};

pub const MACHINE: Machine = Machine { name: "revel", title: "Revel", matching: Matching::Ordered, rules };

fn rules(graph: &mut Graph) -> Result<()> {
    refuse_conditional_stores(graph)?;
    graph.rewrite(|graph, _, node| {
        let stream = graph.source(*node.inputs.first()?).filter(|it| it.operator == Operator::Stream)?;
        // One that waits for another access cannot run ahead.
        let (operator, inputs) = match (node.operator, &node.inputs[1..]) {
            (Operator::Load, []) => (Operator::LoadStream, stream.inputs.clone()),
            (Operator::Store(ty), value @ [_]) => (Operator::StoreStream(ty), [&stream.inputs, value].concat()),
            _ => return None,
        };
        Some(vec![graph.add(node.with(operator, inputs))])
    });
    transfer_at_boundaries(graph);
    riptide::rules(graph)
}

fn innermost_loops(graph: &Graph) -> FxHashSet<RegionId> {
    let loops = || (0..graph.regions.len()).filter(|&it| graph.kind(it) == Kind::Loop);
    let outer: FxHashSet<_> = loops().flat_map(|it| graph.ancestors(it).skip(1)).collect();
    loops().filter(|it| !outer.contains(it)).collect()
}

fn refuse_conditional_stores(graph: &Graph) -> Result<()> {
    let innermost = innermost_loops(graph);
    let is_refused = |node: &&Node| {
        let mut from_branch = graph.ancestors(node.region).skip_while(|&it| graph.kind(it) == Kind::Call);
        let is_conditional = from_branch.next().is_some_and(|it| graph.steer_into(it).is_some());
        matches!(node.operator, Operator::Store(_)) && is_conditional && from_branch.any(|it| innermost.contains(&it))
    };
    let reason = "a conditional store in an innermost loop, whose systolic array has a fixed schedule";
    let first = graph.nodes.iter().filter(is_refused).min_by_key(|node| (node.line.file, node.line.number));
    first.map_or(Ok(()), |node| Err(Error::Refused { at: graph.place(node.line), machine: MACHINE.title, reason }))
}

/// What enters an innermost loop passes one barrier, and what leaves it another.
fn transfer_at_boundaries(graph: &mut Graph) {
    let innermost = innermost_loops(graph);
    let crossing = |(id, node): (NodeId, &Node)| {
        let (repeated, outside) = match node.operator {
            Operator::Enter => (node.region, graph.parent(node.region)),
            Operator::Exit => (graph.left_by(node)?, node.region),
            _ => return None,
        };
        innermost.contains(&repeated).then_some(((repeated, node.operator, outside), id))
    };
    for ((_, _, outside), members) in
        graph.nodes.iter().enumerate().filter_map(crossing).into_group_map().into_iter().sorted()
    {
        let values = members.iter().map(|&id| graph.nodes[id].inputs[0]).collect_vec();
        let transfer = graph.nodes.len();
        graph.add(graph.nodes[members[0]].with(Operator::Transfer(values.len()), values).typed(None).within(outside));
        members.into_iter().enumerate().for_each(|(lane, id)| graph.nodes[id].inputs[0] = Input::Port(transfer, lane));
    }
}
