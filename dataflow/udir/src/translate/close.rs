//! Makes a draft a graph: a value gets into a region only through an `enter` or a `steer`, and a constant waits for a token.

use rustc_hash::FxHashMap;

use super::draft::Draft;
use super::too_large;
use crate::Result;
use crate::graph::{Graph, Input, Kind, Operator, ROOT, RegionId};

struct Closer {
    draft: Draft,
    /// For a value and a region, its token there.
    tokens: FxHashMap<(Input, RegionId), Input>,
    /// For a region, a token that comes early in each of its runs.
    triggers: FxHashMap<RegionId, Input>,
}

/// The draft's first node is its `start`.
pub fn close(draft: Draft, most_nodes: usize) -> Result<Graph> {
    let mut is_live = draft.live();
    is_live[0] = true;
    let is_counter = |&id: &usize| matches!(draft.graph.nodes[id].operator, Operator::Counter(_));
    let counters = (0..is_live.len()).filter(is_counter).map(|id| (draft.graph.nodes[id].region, Input::Port(id, 0)));
    let mut triggers: FxHashMap<_, _> = counters.collect();
    triggers.insert(ROOT, Input::Port(0, 0));
    let mut closer = Closer { draft, tokens: FxHashMap::default(), triggers };
    for id in (0..is_live.len()).filter(|&id| is_live[id]) {
        let node = closer.draft.graph.nodes[id].clone();
        closer.draft.line = node.line;
        let only_constants = node.inputs.iter().all(|input| input.node().is_none());
        for (position, &input) in node.inputs.iter().enumerate() {
            if input.node().is_some() || node.needs_token(position) || only_constants && position == 0 {
                let home = closer.draft.graph.home(&node, position);
                let is_bare = input == Input::READY && node.ty.is_none() && position == 0;
                let token = if is_bare { closer.trigger(home) } else { closer.token(input, home) };
                closer.draft.graph.nodes[id].inputs[position] = token;
            }
        }
        if closer.draft.graph.nodes.len() > most_nodes {
            return Err(too_large(&closer.draft));
        }
    }
    for repeated in closer.draft.loops().collect::<Vec<_>>() {
        closer.draft.line = closer.draft.starts[&repeated].line;
        closer.decider(repeated);
    }
    let mut graph = closer.draft.graph;
    graph.tidy(|id| is_live.get(id).is_none_or(|&it| it));
    Ok(graph)
}

impl Closer {
    fn token(&mut self, value: Input, region: RegionId) -> Input {
        if value.node().is_some() && self.draft.graph.region_of(value) == region {
            return value;
        } else if let Some(&token) = self.tokens.get(&(value, region)) {
            return token;
        }
        // A loop's decider may need this very token, so the node is there before its inputs are.
        let token = self.draft.add_in(region, Operator::Order, self.draft.graph.type_of(value), []);
        self.tokens.insert((value, region), token);
        let graph = &self.draft.graph;
        let (parent, kind, construct) = (graph.parent(region), graph.kind(region), graph.construct(region));
        let (operator, inputs) = match (graph.steer_into(region), value) {
            (Some(steer), Input::Constant(_)) => (steer, vec![value, self.decider(construct)]),
            (Some(steer), _) => (steer, vec![self.token(value, parent), self.decider(construct)]),
            (None, Input::Constant(_)) => (Operator::Order, vec![value, self.trigger(region)]),
            (None, _) if kind == Kind::Loop => (Operator::Enter, vec![self.token(value, parent), self.decider(region)]),
            (None, _) => (Operator::Enter, vec![self.token(value, parent)]),
        };
        let node = &mut self.draft.graph.nodes[token.node().expect("it was just added")];
        (node.operator, node.inputs) = (operator, inputs);
        token
    }

    fn decider(&mut self, construct: RegionId) -> Input {
        let graph = &self.draft.graph;
        let home = if graph.kind(construct) == Kind::Loop { construct } else { graph.parent(construct) };
        self.token(self.draft.deciders[&construct], home)
    }

    fn trigger(&mut self, region: RegionId) -> Input {
        if let Some(&trigger) = self.triggers.get(&region) {
            return trigger;
        } else if self.draft.graph.steer_into(region).is_some() {
            return self.token(Input::READY, region);
        }
        let outer = self.trigger(self.draft.graph.parent(region));
        self.token(outer, region)
    }
}
