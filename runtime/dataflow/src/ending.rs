//! What happens when no node is ready: whatever can still let the network go on, or else the verdict on its end.

use std::fmt::Write;

use crate::error::{Error, Result, counted};
use crate::graph;
use crate::network::{Channel, GROWTH_LIMIT, Network};
use crate::node::Mode;
use crate::worker::{Whole, Worker, now};

const MOST_REPORTED_WAITS: usize = 20;

#[derive(Default)]
pub struct Ending {
    /// Paced sources take turns.
    last_paced: usize,
}

impl Ending {
    /// Calls every node, and says whether any fired.
    pub fn sweep(&mut self, network: &mut Network, is_timed: bool) -> bool {
        network.follow_exits();
        let count = network.nodes.len();
        let mut whole = Whole { nodes: &mut network.nodes, natives: &network.natives };
        let mut worker = Worker::new(&mut whole, count, is_timed);
        if worker.round(&mut whole) {
            return true;
        }
        let others = Whole { nodes: &mut [], natives: &network.natives };
        for index in (self.last_paced + 1..count).chain(0..count.min(self.last_paced + 1)) {
            let node = &mut network.nodes[index];
            if node.mode == Mode::Paced {
                node.windows = 1;
                if worker.call(index, node, &others, &mut now()) {
                    self.last_paced = index;
                    return true;
                }
            }
        }
        false
    }

    /// After a sweep that fired nothing, says whether the network goes on. If not, it has ended normally.
    pub fn resolve(&mut self, network: &mut Network, is_timed: bool) -> Result<bool> {
        // An action that moves no token goes unseen, but may have changed what an external tells an earlier node.
        if self.sweep(network, is_timed) || grow(network)? {
            return Ok(true);
        }
        if network.natives.announce_end_of_input() {
            return Ok(true);
        }
        match deadlock(network) {
            Some(report) if !network.is_closing() => Err(Error::Deadlock(report)),
            _ => Ok(false),
        }
    }
}

/// An edge of the wait-for graph.
struct Wait {
    node: usize,
    /// Nobody, at an unconnected input.
    on: Option<usize>,
    channel: Channel,
    is_for_room: bool,
    tokens: usize,
}

/// Who waits for whom, after a sweep that fired nothing.
struct Waits {
    edges: Vec<Wait>,
    components: Vec<usize>,
}

impl Waits {
    fn of(network: &Network) -> Self {
        let mut edges = Vec::new();
        for (node, state) in network.nodes.iter().enumerate().filter(|(_, node)| node.is_live()) {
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
        let mut successors = vec![Vec::new(); network.nodes.len()];
        edges.iter().for_each(|wait| successors[wait.node].extend(wait.on));
        Self { edges, components: graph::components(&successors) }
    }

    fn is_on_cycle(&self, wait: &Wait) -> bool {
        wait.on.is_some_and(|on| self.components[on] == self.components[wait.node])
    }

    fn full_on_cycles(&self) -> impl Iterator<Item = &Wait> {
        self.edges.iter().filter(|wait| wait.is_for_room && self.is_on_cycle(wait))
    }
}

/// Doubles the smallest full channels on each cycle of waiting, and says whether any could.
pub fn grow(network: &mut Network) -> Result<bool> {
    let waits = Waits::of(network);
    let candidates = || waits.full_on_cycles().filter(|wait| network.can_grow(wait.channel));
    let capacity = |wait: &Wait| network.reader(wait.channel).capacity;
    let mut smallest = vec![usize::MAX; network.nodes.len()];
    for wait in candidates() {
        let component = waits.components[wait.node];
        smallest[component] = smallest[component].min(capacity(wait));
    }
    let chosen = candidates().filter(|wait| capacity(wait) == smallest[waits.components[wait.node]]);
    let channels: Vec<Channel> = chosen.map(|wait| wait.channel).collect();
    network.double(&channels)?;
    Ok(!channels.is_empty())
}

/// What is known of the nodes that wait for each other.
#[derive(Clone, Default)]
struct Knot {
    has_cycle: bool,
    /// Whether one of them also waits for something else, which then decides.
    has_way_out: bool,
    has_full_channel: bool,
    has_tokens: bool,
    has_fired: bool,
}

impl Knot {
    fn is_deadlock(&self) -> bool {
        self.has_full_channel || (self.has_cycle && !self.has_way_out && (self.has_tokens || !self.has_fired))
    }
}

fn deadlock(network: &Network) -> Option<String> {
    let waits = Waits::of(network);
    let mut knots = vec![Knot::default(); network.nodes.len()];
    for wait in &waits.edges {
        let (knot, is_on_cycle) = (&mut knots[waits.components[wait.node]], waits.is_on_cycle(wait));
        knot.has_cycle |= is_on_cycle;
        knot.has_way_out |= !is_on_cycle;
        knot.has_full_channel |= is_on_cycle && wait.is_for_room;
    }
    for (node, &component) in network.nodes.iter().zip(&waits.components) {
        knots[component].has_fired |= node.has_fired;
        knots[component].has_tokens |= node.ends.iter().any(|end| end.reader.is_some_and(|at| end.ring.unread(at) > 0));
    }
    let is_stuck = |node: usize| knots[waits.components[node]].is_deadlock();
    let stuck: Vec<&Wait> = waits.edges.iter().filter(|wait| is_stuck(wait.node)).collect();
    if stuck.is_empty() {
        return None;
    }
    let mut lines: Vec<String> = stuck.iter().map(|wait| describe(network, wait)).collect();
    let is_awaited = |channel: Channel| network.nodes[channel.node].ports()[channel.port].wanted > 0;
    for (_, channel) in network.channels().filter(|&(_, channel)| is_stuck(channel.node) && !is_awaited(channel)) {
        if !knots[waits.components[channel.node]].has_full_channel && held(network, channel) > 0 {
            lines.push(format!("{} holds {}", network.name(channel), counted(held(network, channel), "token")));
        }
    }
    let mut report = format!(" of {}", counted((0..knots.len()).filter(|&node| is_stuck(node)).count(), "actor"));
    for line in lines.iter().take(MOST_REPORTED_WAITS) {
        write!(report, "\n  {line}").ok()?;
    }
    if lines.len() > MOST_REPORTED_WAITS {
        write!(report, "\n  and {} more", lines.len() - MOST_REPORTED_WAITS).ok()?;
    }
    Some(report)
}

fn held(network: &Network, channel: Channel) -> usize {
    let end = network.end(channel);
    end.reader.map_or(0, |reader| end.ring.unread(reader) / end.ring.token)
}

fn describe(network: &Network, wait: &Wait) -> String {
    let (actor, channel) = (&network.labels[wait.node].name, network.name(wait.channel));
    let (wanted, held) = (counted(wait.tokens, "token"), held(network, wait.channel));
    if !wait.is_for_room {
        return format!("{actor} waits for {wanted} on {channel}, which holds {held}");
    }
    let reader = network.reader(wait.channel);
    let capacity = reader.capacity / network.end(wait.channel).ring.token;
    let why = match (reader.is_fixed, network.can_grow(wait.channel)) {
        (true, _) => " (its size was given)".into(),
        (false, false) => format!(" (no channel grows past {} MiB)", GROWTH_LIMIT >> 20),
        (false, true) => String::new(),
    };
    format!("{actor} waits for room for {wanted} on {channel}, which holds {held} of {capacity}{why}")
}
