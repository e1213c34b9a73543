//! Explorations of networks that exist only as traces.

mod calibration;
mod replay;
mod search;
mod traces;
mod weights;

use fastrand::Rng;
use itertools::Itertools;

use crate::calibration::Account;
use crate::model::{Action, Link, Model, Node, Port, Terminal};
use crate::runner::{Kind, Run, Subject, Usage};
use crate::weights::{Costs, Term};
use crate::{Estimator, Mapping, Place, Result, Runner, Trace, Weights, trace};

const NEVER: crate::replay::Stop = &|| false;

/// A network, and the calls that a run of it made.
#[derive(Default)]
struct Script {
    model: Model,
    records: Vec<u8>,
}

impl Script {
    /// Each action is its tokens at every port. Inputs come first.
    fn actor(&mut self, name: &str, inputs: usize, actions: &[&[u64]]) -> usize {
        let action = |(number, tokens): (usize, &&[u64])| Action {
            name: format!("a{number}"),
            rates: tokens.iter().copied().enumerate().filter(|&(_, tokens)| tokens > 0).collect(),
            ..Action::default()
        };
        let ports = (0..actions[0].len()).map(|port| Port { name: format!("P{port}"), token_bytes: 4 }).collect();
        let (name, actions) = (name.into(), actions.iter().enumerate().map(action).collect());
        let class = "Class".into();
        self.model.nodes.push(Node { name, class, ports, inputs, actions, is_silent: true, ..Node::default() });
        self.model.nodes.len() - 1
    }

    fn link(&mut self, from: Terminal, to: Terminal) {
        self.model.links.push(Link { from, to });
    }

    fn call(&mut self, node: usize, ticks: u64, runs: &[(u64, u64)]) {
        let runs_numbers = runs.iter().flat_map(|&(action, times)| [action << 1 | 1, times]);
        for mut number in [node as u64 + 1, ticks, runs.len() as u64].into_iter().chain(runs_numbers) {
            while number >= 0x80 {
                self.records.push(number as u8 | 0x80);
                number >>= 7;
            }
            self.records.push(number as u8);
        }
    }

    fn bytes(&self) -> Vec<u8> {
        sealed(self.unsealed())
    }

    fn unsealed(&self) -> Vec<u8> {
        [trace::header(&self.model).as_bytes(), &self.records, &[0]].concat()
    }

    fn trace(&self) -> Trace {
        Trace::read(&self.bytes()[..]).unwrap()
    }

    /// Actors in a row, each of which fires so many times.
    fn chain(actors: usize, firings: u64) -> Self {
        Self::acyclic(&(0..actors).map(|node| node.checked_sub(1).into_iter().collect()).collect_vec(), firings)
    }

    fn random(actors: usize, firings: u64, random: &mut Rng) -> Self {
        let writers = |node: usize| (0..random.usize(1..=2).min(node)).map(|_| random.usize(..node)).collect();
        Self::acyclic(&(0..actors).map(writers).collect_vec(), firings)
    }

    /// A firing takes 64 tokens from each of its actor's writers.
    fn acyclic(writers: &[Vec<usize>], firings: u64) -> Self {
        let mut script = Self::default();
        for (node, own) in writers.iter().enumerate() {
            script.actor(&format!("n{node}"), own.len(), &[&vec![64; own.len() + 1]]);
            own.iter().enumerate().for_each(|(port, &it)| script.link((it, writers[it].len()), (node, port)));
            script.call(node, firings, &[(0, firings)]);
        }
        script
    }
}

fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    trace::seal(std::io::Cursor::new(&mut bytes)).unwrap();
    bytes
}

/// All the actions of a node take the same time, and the rest is as usual.
fn weights(model: &Model, times: &[f64]) -> Weights {
    let costs = |(node, &time): (&Node, &f64)| Costs { actions: vec![time; node.actions.len()], call: 50.0 };
    Weights::new(model, model.nodes.iter().zip_eq(times).map(costs).collect())
}

/// Only actions take time.
fn ideal_weights(model: &Model, times: &[f64]) -> Weights {
    let mut weights = weights(model, times);
    weights.cpu.iter_mut().for_each(|costs| costs.call = 0.0);
    weights.platform.0[Term::Read as usize..].fill(0.0);
    weights
}

fn on_cores(model: &Model, cores: &[usize]) -> Mapping {
    let alone = Mapping { places: Vec::new(), sizes: vec![None; model.links.len()] };
    alone.placed(model, |node| Place::Core(cores[node % cores.len()]))
}

/// A machine on which the program takes exactly what a replay says, with weights that the exploration does not see.
struct Simulated<'a> {
    truth: Estimator<'a>,
    runs: usize,
}

impl Runner for Simulated<'_> {
    fn run(&mut self, Subject { mapping, kind }: &Subject) -> Result<Run> {
        self.runs += 1;
        let (account, path) = Account::of(&self.truth, mapping, NEVER)?;
        let usage =
            |(terms, &calls): (&crate::weights::Terms, _)| Usage { time: terms.iter().sum(), calls, is_on_gpu: false };
        let nodes = account.nodes.iter().zip(&account.calls).map(usage).filter(|_| *kind == Kind::Timed).collect();
        let time = path.iter().sum();
        Ok(Run { time, inner: time - path[Term::Start as usize], nodes })
    }
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= expected * tolerance, "{found} is not within {tolerance} of {expected}");
}
