//! The graph of a trace, one firing at a time. It keeps only the firings that a later one can depend on.

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead};
use std::ops::Range;

use itertools::Itertools;
use serde::Serialize;

use super::reader::{Reader, Record};
use crate::Result;
use crate::model::{Action, Model};

#[derive(Serialize)]
pub struct Firing<'a> {
    /// Counted from zero, in the order of the traced run.
    pub firing: u64,
    pub actor: &'a str,
    pub action: &'a str,
    pub after: Vec<Dependence<'a>>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Dependence<'a> {
    pub firing: u64,
    pub kind: Kind,
    /// The port or the variable.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub through: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The earlier firing wrote a token that this one reads.
    Token,
    /// Both use a variable, and at least one writes it.
    State,
    /// The earlier one was the last to write a variable that this one's guard reads.
    Guard,
    /// It was the last to use a port.
    Port,
    /// It was the last to move the actor's state machine.
    Fsm,
}

/// What the next firing of a node can depend on.
#[derive(Default)]
struct Past<'a> {
    last: Option<u64>,
    ports: HashMap<usize, u64>,
    /// The last firing to write each variable, and all that have read it since.
    writers: HashMap<&'a str, u64>,
    readers: HashMap<&'a str, Vec<Range<u64>>>,
    /// For each input, the firings whose tokens wait there, and how many those are.
    waiting: HashMap<usize, VecDeque<(u64, u64)>>,
}

struct Graph<'a> {
    model: &'a Model,
    pasts: Vec<Past<'a>>,
    /// For each output, the inputs that read from it at all.
    targets: HashMap<(usize, usize), Vec<(usize, usize)>>,
    next: u64,
}

pub fn for_each(input: impl BufRead, mut visit: impl FnMut(&Firing) -> io::Result<()>) -> Result<()> {
    let (mut reader, mut record) = (Reader::new(input)?, Record::default());
    let model = &reader.model.clone();
    let links = model.links.iter().filter(|link| model.nodes[link.to.0].window(link.to.1) > 0);
    let (pasts, targets) =
        (model.nodes.iter().map(|_| Past::default()).collect(), links.map(|it| (it.from, it.to)).into_group_map());
    let mut graph = Graph { model, pasts, targets, next: 0 };
    while reader.read(&mut record)? {
        let node = &model.nodes[record.node];
        for (action, times) in &record.runs {
            for &part in (0..*times).flat_map(|_| node.parts(action)) {
                visit(&graph.fire(record.node, &node.actions[part]))?;
            }
        }
    }
    Ok(())
}

impl<'a> Graph<'a> {
    fn fire(&mut self, number: usize, action: &'a Action) -> Firing<'a> {
        let (node, past, now) = (&self.model.nodes[number], &mut self.pasts[number], self.next);
        let mut after = Vec::new();
        let mut depend = |earlier: Option<u64>, kind, through| {
            let dependence = earlier.map(|firing| Dependence { firing, kind, through });
            after.extend(dependence.filter(|it| it.firing != now && after.last() != Some(it)));
        };
        for &(port, mut tokens) in &action.rates {
            let (name, waiting) = (node.ports[port].name.as_str(), past.waiting.entry(port).or_default());
            while let Some((writer, left)) = waiting.front_mut().filter(|_| tokens > 0) {
                depend(Some(*writer), Kind::Token, name);
                let taken = tokens.min(*left);
                (tokens, *left) = (tokens - taken, *left - taken);
                waiting.pop_front_if(|(_, left)| *left == 0);
            }
            depend(past.ports.insert(port, now), Kind::Port, name);
        }
        depend(past.last.replace(now).filter(|_| node.has_states), Kind::Fsm, "");
        for name in &action.guard_reads {
            depend(past.writers.get(name.as_str()).copied(), Kind::Guard, name);
        }
        for name in action.reads.iter().chain(&action.writes).map(String::as_str).unique() {
            depend(past.writers.get(name).copied(), Kind::State, name);
            if action.writes.iter().any(|it| it == name) {
                let readers = past.readers.remove(name).into_iter().flatten().flatten();
                readers.for_each(|reader| depend(Some(reader), Kind::State, name));
                past.writers.insert(name, now);
            }
        }
        let read = action.guard_reads.iter().chain(&action.reads).filter(|name| !action.writes.contains(name));
        for name in read {
            let readers = past.readers.entry(name).or_default();
            match readers.last_mut() {
                Some(last) if last.end >= now => last.end = now + 1,
                _ => readers.push(now..now + 1),
            }
        }
        for &(port, tokens) in &action.rates {
            for &(reader, input) in self.targets.get(&(number, port)).into_iter().flatten() {
                self.pasts[reader].waiting.entry(input).or_default().push_back((now, tokens));
            }
        }
        self.next += 1;
        Firing { firing: now, actor: &node.name, action: &action.name, after }
    }
}
