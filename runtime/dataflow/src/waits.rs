//! Who waits for whom when nothing can fire, and which full channels are to blame.

use raise_policy::graph;

use crate::network::{Channel, Network};
use crate::node::{Body, Node};

/// An edge of the wait-for graph.
pub struct Wait {
    pub node: usize,
    /// Nobody, at an unconnected input.
    pub on: Option<usize>,
    pub channel: Channel,
    pub is_for_room: bool,
    pub tokens: usize,
}

pub struct Waits {
    pub edges: Vec<Wait>,
    /// For each node, one that stands for all those that it waits for and that wait for it.
    pub components: Vec<usize>,
    /// Nodes that wait, in the end, for something outside the network that may yet come.
    pub has_hope: Vec<bool>,
    /// Nodes whose tokens a sink waits for, in the end.
    is_needed: Vec<bool>,
}

impl Waits {
    /// Every node must have been called since anything moved.
    pub fn of(network: &Network) -> Self {
        let live = || network.nodes.iter().enumerate().filter(|(_, node)| node.is_live());
        let mut edges = Vec::new();
        live().for_each(|(index, node)| add_waits(index, node, &mut edges));
        let graph_of = |is_kept: fn(&Wait) -> bool| {
            let mut successors = vec![Vec::new(); network.nodes.len()];
            edges.iter().filter(|wait| is_kept(wait)).for_each(|wait| successors[wait.node].extend(wait.on));
            successors
        };
        let those = |test: fn(&Node) -> bool| live().filter(move |(_, node)| test(node)).map(|(index, _)| index);
        let all = graph_of(|_| true);
        let has_hope = graph::reached(&graph::reversed(&all), those(depends_on_outside));
        // The caller of a library is a sink that does not say when it waits.
        let popped = those(depends_on_outside).filter(|&index| network.nodes[index].is_sink());
        let popped = popped.filter_map(|index| network.nodes[index].ends[0].ring.writer.node());
        let is_needed = graph::reached(&graph_of(|wait| !wait.is_for_room), those(Node::is_sink).chain(popped));
        Self { components: graph::components(&all), edges, has_hope, is_needed }
    }

    pub fn is_on_cycle(&self, wait: &Wait) -> bool {
        wait.on.is_some_and(|on| self.components[on] == self.components[wait.node])
    }

    /// Whether a reader that will never read again keeps the writer from serving others.
    pub fn starves_a_sink(&self, wait: &Wait) -> bool {
        wait.is_for_room && self.is_needed[wait.node] && !self.has_hope[wait.channel.node]
    }

    /// The channels that only more room would get moving: the smallest on each cycle, and those that starve a sink.
    pub fn too_short(&self, network: &Network) -> Vec<Channel> {
        let candidates = || self.edges.iter().filter(|wait| wait.is_for_room && network.can_grow(wait.channel));
        let capacity = |wait: &Wait| network.reader(wait.channel).capacity;
        let mut smallest = vec![usize::MAX; network.nodes.len()];
        for wait in candidates().filter(|wait| self.is_on_cycle(wait)) {
            let component = self.components[wait.node];
            smallest[component] = smallest[component].min(capacity(wait));
        }
        let is_chosen = |wait: &&Wait| match self.is_on_cycle(wait) {
            true => capacity(wait) == smallest[self.components[wait.node]],
            false => self.starves_a_sink(wait),
        };
        candidates().filter(is_chosen).map(|wait| wait.channel).collect()
    }
}

fn add_waits(node: usize, state: &Node, edges: &mut Vec<Wait>) {
    for (port, (end, shown)) in state.ends.iter().zip(state.ports()).enumerate() {
        let (ring, tokens) = (&end.ring, shown.wanted as usize);
        let mut wait = |on, channel, is_for_room| edges.push(Wait { node, on, channel, is_for_room, tokens });
        if tokens > 0 && end.reader.is_some() {
            wait(ring.writer.node(), Channel { node, port }, false);
        } else if tokens > 0 {
            for (index, reader) in ring.readers.iter().enumerate() {
                let is_full = reader.party.capacity - ring.unread(index) < tokens * ring.token;
                if let Some(on) = reader.node().filter(|_| is_full) {
                    wait(Some(on), Channel { node: on, port: reader.party.port as usize }, true);
                }
            }
        }
    }
}

fn depends_on_outside(node: &Node) -> bool {
    matches!(&node.body, Body::Boundary(boundary) if boundary.is_awaited())
}
