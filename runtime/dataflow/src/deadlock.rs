//! Tells a deadlock from the normal end of a network, and reports it.

use std::collections::BTreeSet;

use raise_policy::sizes::GROWTH_LIMIT;

use crate::error::{Error, Result, counted};
use crate::network::{Channel, Network};
use crate::waits::{Wait, Waits};

const MOST_REPORTED_LINES: usize = 20;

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

/// Judges a network in which nothing can fire and no channel can grow.
pub fn check(network: &Network) -> Result<()> {
    let waits = Waits::of(network);
    let knots = knots(network, &waits);
    let knot = |node: usize| &knots[waits.components[node]];
    let is_knotted = |node: usize| knot(node).is_deadlock() && !waits.has_hope[node];
    let held_up: BTreeSet<_> = waits.edges.iter().filter(|wait| waits.starves_a_sink(wait)).map(|it| it.node).collect();
    let is_held_up = |wait: &Wait| match wait.is_for_room {
        true => waits.starves_a_sink(wait),
        false => wait.on.is_some_and(|on| held_up.contains(&on)),
    };
    let stuck: Vec<&Wait> = waits.edges.iter().filter(|wait| is_knotted(wait.node) || is_held_up(wait)).collect();
    if stuck.is_empty() {
        return Ok(());
    }

    let mut lines: Vec<String> = stuck.iter().map(|wait| describe(network, wait)).collect();
    for (_, channel) in network.channels().filter(|&(_, channel)| is_knotted(channel.node)) {
        let is_awaited = network.nodes[channel.node].ports()[channel.port].wanted > 0;
        if !is_awaited && !knot(channel.node).has_full_channel && held(network, channel) > 0 {
            lines.push(format!("{} holds {}", network.name(channel), counted(held(network, channel), "token")));
        }
    }
    if let more @ 1.. = lines.len().saturating_sub(MOST_REPORTED_LINES) {
        lines.truncate(MOST_REPORTED_LINES);
        lines.push(format!("and {more} more"));
    }
    let actors = stuck.iter().map(|wait| wait.node).collect::<BTreeSet<_>>().len();
    Err(Error::Deadlock { actors, lines })
}

/// One at the place of each component of the wait-for graph.
fn knots(network: &Network, waits: &Waits) -> Vec<Knot> {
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
    knots
}

fn held(network: &Network, channel: Channel) -> usize {
    let end = network.end(channel);
    end.reader.map_or(0, |reader| end.ring.unread(reader) / end.ring.token)
}

fn describe(network: &Network, wait: &Wait) -> String {
    let (actor, channel) = (&network.nodes[wait.node].name, network.name(wait.channel));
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
