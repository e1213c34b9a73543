//! A network without its code: all that a trace says of the program that it came from.

use std::collections::BTreeMap;

use itertools::Itertools;
use raise_dpn::{self as dpn, Network};
use raise_mapping::MAX_CAPACITY;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Model {
    pub network: String,
    pub identity: Identity,
    /// The instances, then the network's inputs, then its outputs.
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
}

/// What tells one version of a program from another.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Identity {
    /// Checksums by name, without the folder, so that the sources can move.
    pub files: BTreeMap<String, String>,
    /// The values of parameters and options, by a phrase that names each.
    pub settings: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Node {
    pub name: String,
    /// Empty for one of the network's own ports, which is named as that port is.
    pub class: String,
    /// Inputs first.
    pub ports: Vec<Port>,
    pub inputs: usize,
    pub actions: Vec<Action>,
    /// Whether its state machine has several states.
    pub has_states: bool,
    /// Whether it must stay on the main thread.
    pub is_pinned: bool,
    /// Whether it is a source that fires only when no token is in flight.
    pub is_paced: bool,
    /// Whether its tokens are its only effect.
    pub is_silent: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Port {
    pub name: String,
    pub token_bytes: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Action {
    pub name: String,
    /// Ports in order, with their tokens.
    pub rates: Vec<(usize, u64)>,
    /// If it is a burst, which the compiler made of several firings, the action of each.
    pub parts: Vec<usize>,
    /// Variables of the state.
    pub guard_reads: Vec<String>,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
}

/// A node, and one of its ports.
pub type Terminal = (usize, usize);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Link {
    pub from: Terminal,
    pub to: Terminal,
}

/// What the user's C, if there is any, asks of the runtime.
#[derive(Clone, Copy, Default)]
pub struct Externals {
    pub are_foreign: bool,
    pub may_exit: bool,
}

impl Model {
    /// The network's firings must have been grouped.
    pub fn of(network: &Network, identity: Identity, externals: Externals) -> Self {
        let classes = network.actors.iter().map(|actor| Node::of_actor(actor, externals)).collect_vec();
        let instances = network.instances.iter().map(|it| Node { name: it.name.clone(), ..classes[it.actor].clone() });
        let inputs = network.inputs.iter().map(|port| Node::of_port(port, 0));
        let mut nodes =
            instances.chain(inputs).chain(network.outputs.iter().map(|it| Node::of_port(it, 1))).collect_vec();
        let link = |dpn::Link { from, to, .. }: &dpn::Link| Link {
            from: from
                .instance
                .map_or((network.instances.len() + from.port, 0), |it| (it, nodes[it].inputs + from.port)),
            to: to.instance.map_or((nodes.len() - network.outputs.len() + to.port, 0), |it| (it, to.port)),
        };
        let links = network.links.iter().map(link).collect_vec();
        links.iter().for_each(|link| nodes[link.to.0].is_paced = false);
        Self { network: network.name.clone(), identity, nodes, links }
    }

    pub fn port(&self, (node, port): Terminal) -> &Port {
        &self.nodes[node].ports[port]
    }

    /// As in `source.Out -> filter.In`.
    pub fn link_name(&self, link: usize) -> String {
        let name = |end: Terminal| match &self.nodes[end.0] {
            node if node.is_boundary() => node.name.clone(),
            node => format!("{}.{}", node.name, self.port(end).name),
        };
        format!("{} -> {}", name(self.links[link].from), name(self.links[link].to))
    }

    /// The runtime then uses one thread, whatever the mapping.
    pub fn is_paced(&self) -> bool {
        self.nodes.iter().any(|node| node.is_paced)
    }

    /// Whether a trace with this model comes from the `current` program. The compiler may have chosen other bursts.
    pub fn check_against(&self, current: &Self) -> Result<()> {
        let [old, new] = [self, current].map(|model| &model.identity);
        // A namespace is read whole, so a file that only one of them has may be no part of the network.
        let file = old.files.iter().find(|&(name, sum)| new.files.get(name).is_some_and(|it| it != sum));
        let mut settings = old.settings.keys().chain(new.settings.keys());
        let setting = settings.find(|&name| old.settings.get(name) != new.settings.get(name));
        Err(Error::OtherProgram(match (file, setting) {
            _ if self.network != current.network => format!("it is of `{}`", self.network),
            (Some((name, _)), _) => format!("the file `{name}` differs"),
            (_, Some(name)) => format!("{name} differs"),
            _ if self.outline() != current.outline() => "its instances, actions or channels differ".into(),
            _ => return Ok(()),
        }))
    }

    fn outline(&self) -> impl PartialEq {
        let nodes = self.nodes.iter().map(|node| {
            (&node.name, node.own_actions().map(|(_, action)| (&action.name, &action.rates)).collect_vec())
        });
        (nodes.collect_vec(), (0..self.links.len()).map(|link| self.link_name(link)).collect_vec())
    }

    /// Whether everything refers to something, in a model that came from a file.
    pub(crate) fn is_sound(&self) -> bool {
        let is_end = |(node, port): Terminal, is_input| {
            self.nodes.get(node).is_some_and(|it| port < it.ports.len() && (port < it.inputs) == is_input)
        };
        self.nodes.iter().all(Node::is_sound)
            && self.links.iter().all(|link| is_end(link.from, false) && is_end(link.to, true))
            && self.links.iter().map(|link| link.to).all_unique()
    }
}

impl Node {
    fn of_actor(actor: &dpn::Actor, externals: Externals) -> Self {
        let action = |(number, action): (usize, &dpn::Action)| {
            let inputs = action.inputs.iter().map(|rate| (rate.port, rate.tokens as u64));
            let outputs = action.outputs.iter().map(|rate| (actor.inputs.len() + rate.port, rate.tokens as u64));
            let (name, rates) = (action.name.clone(), inputs.chain(outputs).sorted().collect());
            if let Some(parts) = actor.bursts.get(&number) {
                return Action { name, rates, parts: parts.clone(), ..Action::default() };
            }
            let (guard, body) = (action.guard.map(|it| actor.footprint(it)), actor.footprint(action.body));
            let [guard_reads, reads, writes] = [guard.unwrap_or_default().reads, body.reads, body.writes]
                .map(|variables| variables.into_iter().map(|it| actor.program.variable(it).name.clone()).collect());
            Action { name, rates, parts: Vec::new(), guard_reads, reads, writes }
        };
        let is_serial = !actor.externals.is_empty();
        Self {
            name: String::new(),
            class: actor.name.clone(),
            ports: actor.inputs.iter().chain(&actor.outputs).map(Port::of).collect(),
            inputs: actor.inputs.len(),
            actions: actor.actions.iter().chain(&actor.initialisers).enumerate().map(action).collect(),
            has_states: actor.states.len() > 1,
            is_pinned: is_serial && externals.are_foreign,
            is_paced: is_serial && externals.may_exit,
            is_silent: actor.is_silent(),
        }
    }

    fn of_port(port: &dpn::Port, inputs: usize) -> Self {
        let name = if inputs == 0 { "read" } else { "write" };
        let actions = vec![Action { name: name.into(), rates: vec![(0, 1)], ..Action::default() }];
        Self {
            name: port.name.clone(),
            ports: vec![Port::of(port)],
            inputs,
            actions,
            is_pinned: true,
            ..Self::default()
        }
    }

    pub fn is_boundary(&self) -> bool {
        self.class.is_empty()
    }

    /// Those of the source, which are no bursts, with their positions.
    pub fn own_actions(&self) -> impl Iterator<Item = (usize, &Action)> {
        self.actions.iter().enumerate().filter(|(_, action)| action.parts.is_empty())
    }

    /// The actions of the source that an action fires.
    pub fn parts<'a>(&'a self, action: &'a usize) -> &'a [usize] {
        let parts = &self.actions[*action].parts;
        if parts.is_empty() { std::slice::from_ref(action) } else { parts }
    }

    /// The most tokens that one firing takes at a port.
    pub fn window(&self, port: usize) -> u64 {
        let rates = self.own_actions().flat_map(|(_, action)| &action.rates);
        rates.filter(|rate| rate.0 == port).map(|rate| rate.1).max().unwrap_or(0)
    }

    fn is_sound(&self) -> bool {
        let is_rate =
            |&(port, tokens): &(usize, u64)| port < self.ports.len() && (1..=MAX_CAPACITY as u64).contains(&tokens);
        let has_rates = |it: &Action| it.rates.iter().all(is_rate) && it.rates.is_sorted_by(|a, b| a.0 < b.0);
        let is_its_parts = |burst: &Action| {
            let parts = burst.parts.iter().map(|&part| self.actions.get(part).filter(|it| it.parts.is_empty()));
            let Some(parts) = parts.collect::<Option<Vec<_>>>() else { return false };
            let sums = parts.iter().flat_map(|part| part.rates.iter().copied()).into_grouping_map().sum();
            parts.is_empty() || sums.into_iter().sorted().eq(burst.rates.iter().copied())
        };
        self.inputs <= self.ports.len()
            && self.ports.iter().all(|port| (1..=8).contains(&port.token_bytes))
            && self.actions.iter().all(has_rates)
            && self.actions.iter().all(is_its_parts)
    }
}

impl Port {
    fn of(port: &dpn::Port) -> Self {
        Self { name: port.name.clone(), token_bytes: port.token.size() as usize }
    }
}
