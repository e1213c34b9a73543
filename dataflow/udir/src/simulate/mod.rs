//! Runs a lowered graph on real data, cycle by cycle. An operator fires at most once in each.

mod arguments;
mod engine;
mod memory;
mod netlist;
mod ordered;
mod tagged;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::str::FromStr;

use itertools::Itertools;

use self::engine::Engine;
use self::memory::Memory;
use self::netlist::Netlist;
use crate::graph::Operator;
use crate::machines::Matching;
use crate::value::Constant;
use crate::{Error, Graph, Result};

const MOST_LATENCY: u32 = 100_000;

#[derive(Clone, Debug)]
pub struct Settings {
    /// A later one overrides an earlier.
    pub latencies: Vec<Latency>,
    pub seed: u64,
    pub banks: usize,
    /// The tokens that an input of an ordered machine holds.
    pub depth: Option<usize>,
    pub most_cycles: u64,
}

/// The cycles from the firing of an operator of some kind to the arrival of its tokens.
#[derive(Clone, Debug)]
pub struct Latency {
    kind: String,
    cycles: RangeInclusive<u32>,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub result: Option<Constant>,
    pub cycles: u64,
    pub firings: BTreeMap<&'static str, u64>,
    /// The most that were alive at once.
    pub tokens: usize,
    objects: Vec<(String, raise_scop::Type, Vec<u8>)>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { latencies: Vec::new(), seed: 1, banks: 8, depth: None, most_cycles: 100_000_000 }
    }
}

impl Settings {
    fn latency(&self, operator: Operator) -> RangeInclusive<u32> {
        let accesses =
            matches!(operator, Operator::Load | Operator::Store(_) | Operator::LoadStream | Operator::StoreStream(_));
        let applies = |it: &&Latency| it.kind == operator.kind() || it.kind == "all" || it.kind == "memory" && accesses;
        let usual = if operator == Operator::GetContext { 4 } else { 1 };
        self.latencies.iter().rfind(applies).map_or(usual..=usual, |it| it.cycles.clone())
    }
}

impl FromStr for Latency {
    type Err = String;

    /// As in `load=3` or `memory=1..20`.
    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let (kind, cycles) = text.split_once('=').ok_or("expected KIND=CYCLES or KIND=LEAST..MOST")?;
        let kinds = || ["all", "memory"].into_iter().chain(Operator::kinds());
        if kinds().all(|known| known != kind) {
            return Err(format!("the kinds are {}", kinds().join(", ")));
        }
        let number = |text: &str| text.parse().ok().filter(|it| (1..=MOST_LATENCY).contains(it));
        let (least, most) = cycles.split_once("..").unwrap_or((cycles, cycles));
        let cycles = number(least).zip(number(most)).map(|(least, most)| least..=most).filter(|it| !it.is_empty());
        Ok(Self {
            kind: kind.into(),
            cycles: cycles.ok_or(format!("expected cycles from 1 to {MOST_LATENCY}, the least first"))?,
        })
    }
}

impl Outcome {
    /// The arrays that were arguments, and the variables of static storage that the function names, after the run.
    pub fn memory(&self) -> impl Iterator<Item = (&str, impl Iterator<Item = Constant>)> {
        self.objects.iter().map(|&(ref name, ty, ref bytes)| {
            let elements = bytes.chunks_exact(ty.size() as usize);
            (name.as_str(), elements.map(move |bytes| Constant { ty, bits: memory::decode(ty, bytes) }))
        })
    }
}

/// Each argument is a number, or for a pointer a list such as `[1, 2]` or `[0; 100]`.
pub fn simulate(graph: &Graph, arguments: &[String], settings: &Settings) -> Result<Outcome> {
    let machine =
        graph.machine.ok_or_else(|| Error::Arguments("the graph has not been lowered to a machine".into()))?;
    let (mut memory, netlist) = (Memory::new(graph, settings.banks), Netlist::new(graph, settings));
    let arguments = arguments::pass(graph, arguments, &mut memory)?;
    let mut engine = Engine::new(&netlist, memory, settings);
    let ended = match machine.matching {
        Matching::Ordered => engine.run(ordered::Queues::new(&netlist, settings.depth), &arguments),
        Matching::Tagged => engine.run(tagged::Store::new(&netlist), &arguments),
    };
    ended.map_err(|(id, fault)| Error::Fault {
        at: graph.place(graph.nodes[id].line),
        operator: graph.name(id),
        fault: fault.into(),
    })?;
    let counts = graph.nodes.iter().zip(&engine.firings).filter(|(node, _)| node.operator.is_counted());
    let firings = counts.map(|(node, &count)| (node.operator.kind(), count)).into_grouping_map().sum();
    let ty = graph.nodes.iter().find(|node| node.operator == Operator::Result).and_then(|node| node.ty);
    Ok(Outcome {
        result: ty.zip(engine.result).map(|(ty, bits)| Constant { ty, bits }),
        cycles: engine.now,
        firings: firings.into_iter().collect(),
        tokens: engine.most_tokens,
        objects: engine.memory.into_lasting(),
    })
}
