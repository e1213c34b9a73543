//! The execution trace graph. Only each actor's order of firings is stored, since every dependence follows from that.

pub mod dependences;
mod history;
mod reader;

use std::io::BufRead;

use itertools::Itertools;

pub(crate) use self::history::{Cursor, History, Work};
pub(crate) use self::reader::VERSION;
use self::reader::{Reader, Record};
pub use self::reader::{header, seal};
use crate::model::{Model, Node};
use crate::squares::Equations;
use crate::{Error, Result};

/// It bounds the memory, at some gigabytes.
const MOST_STEPS: usize = 1 << 29;
/// How firmly an action that the calls say little about is held at its actor's mean.
const FIRMNESS: f64 = 1e-3;

pub struct Trace {
    pub model: Model,
    pub firings: u64,
    pub(crate) histories: Vec<History>,
    /// For each node, what its actions cost beside each other.
    pub(crate) proportions: Vec<Vec<f64>>,
}

impl Trace {
    pub fn read(input: impl BufRead) -> Result<Self> {
        let (mut reader, mut record) = (Reader::new(input)?, Record::default());
        if reader.model.nodes.iter().any(|node| node.actions.len() > u16::MAX.into()) {
            return Err(Error::TooLarge("an actor has more than 65535 actions"));
        }
        let mut histories = reader.model.nodes.iter().map(History::new).collect_vec();
        let mut timings = reader.model.nodes.iter().map(Timings::new).collect_vec();
        let mut steps = 0;
        while reader.read(&mut record)? {
            let node = &reader.model.nodes[record.node];
            for &(action, times) in &record.runs {
                steps += times.div_ceil(u16::MAX.into()) as usize;
                if steps > MOST_STEPS {
                    return Err(Error::TooLarge("it has more than 2^29 runs of firings"));
                }
                histories[record.node].push(node, action, times);
            }
            timings[record.node].add(node, &record);
        }
        let proportions = timings.iter().map(Timings::proportions).collect();
        Ok(Self { model: reader.model, firings: reader.firings, histories, proportions })
    }

    /// Those that a link's writer wrote.
    pub(crate) fn tokens(&self, link: usize) -> u64 {
        let (node, port) = self.model.links[link].from;
        self.histories[node].tokens(port)
    }
}

/// A firing is too short to time, so each call is an equation: its firings, and one for itself, sum to its ticks.
struct Timings {
    equations: Equations,
    ticks: f64,
    firings: f64,
    /// The firings of the current call by action, and the actions that have any.
    counts: Vec<f64>,
    row: Vec<(usize, f64)>,
}

impl Timings {
    fn new(node: &Node) -> Self {
        let (equations, counts) = (Equations::new(node.actions.len() + 1), vec![0.0; node.actions.len()]);
        Self { equations, ticks: 0.0, firings: 0.0, counts, row: Vec::new() }
    }

    fn add(&mut self, node: &Node, record: &Record) {
        self.row.clear();
        for (action, times) in &record.runs {
            for &part in node.parts(action) {
                self.row.extend((self.counts[part] == 0.0).then_some((part, 0.0)));
                self.counts[part] += *times as f64;
            }
        }
        self.row.iter_mut().for_each(|(action, count)| *count = std::mem::take(&mut self.counts[*action]));
        self.firings += self.row.iter().map(|(_, count)| count).sum::<f64>();
        self.ticks += record.ticks as f64;
        self.row.push((self.counts.len(), 1.0));
        // Noise grows with the time, and a call that was interrupted must not decide.
        self.equations.add(&self.row, record.ticks as f64, 1.0 / (record.ticks as f64 + 100.0));
    }

    fn proportions(&self) -> Vec<f64> {
        let mean = self.ticks.max(1.0) / self.firings.max(1.0);
        let mut prior = vec![mean; self.counts.len()];
        prior.push(0.0);
        let weights = self.equations.solve(&prior, |diagonal| diagonal * FIRMNESS, mean / 1000.0);
        weights[..self.counts.len()].to_vec()
    }
}
