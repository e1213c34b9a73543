//! Moves a load out of a loop that cannot change its value, with what is computed from it. A loop runs at least once.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::alias::Aliases;
use crate::graph::{Input, Kind, NodeId, Operator};
use crate::translate::draft::Draft;

pub fn hoist(draft: &mut Draft, aliases: &Aliases) {
    let graph = &draft.graph;
    let stores = (0..graph.nodes.len()).filter(|&id| graph.nodes[id].operator.writes());
    let stores = stores.flat_map(|id| graph.ancestors(graph.nodes[id].region).map(move |region| (region, id)));
    let stores = stores.filter(|&(region, _)| graph.kind(region) == Kind::Loop).into_group_map();
    // What has left its loop needs no `exit`.
    let mut passed = FxHashMap::default();
    for id in 0..draft.graph.nodes.len() {
        draft.graph.nodes[id].inputs.iter_mut().for_each(|input| *input = passed.get(input).copied().unwrap_or(*input));
        let node = &draft.graph.nodes[id];
        if node.operator == Operator::Exit && draft.graph.is_inside(node.region, draft.graph.region_of(node.inputs[0]))
        {
            passed.insert(Input::Port(id, 0), node.inputs[0]);
        }
        loop {
            let (graph, node) = (&draft.graph, &draft.graph.nodes[id]);
            let changes = |&store: &NodeId| aliases.overlap(graph, id, store);
            let can_move = graph.kind(node.region) == Kind::Loop
                && matches!(node.operator, Operator::Load | Operator::Arithmetic(_) | Operator::Select)
                && node.inputs.iter().all(|&input| draft.is_invariant(input, node.region))
                && (node.operator != Operator::Load || !stores.get(&node.region).into_iter().flatten().any(changes));
            if !can_move {
                break;
            }
            draft.moved.insert(id, draft.starts[&node.region].node);
            draft.graph.nodes[id].region = graph.parent(node.region);
        }
    }
    draft.replace(&passed);
}
