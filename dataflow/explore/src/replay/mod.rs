//! Predicts the time of a mapping, by replaying a trace call by call as the runtime would schedule it.

mod channels;
mod machine;
mod stall;

use itertools::Itertools;

pub(crate) use self::channels::Wiring;
use self::machine::Machine;
use crate::Result;
use crate::mapping::Mapping;
use crate::model::Model;
use crate::trace::{Trace, Work};
use crate::weights::{Costs, Terms, Weights};

/// Says that a long computation should give up.
pub type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

pub struct Estimator<'a> {
    pub(crate) trace: &'a Trace,
    weights: Weights,
    pub(crate) wiring: Wiring,
    /// For each node, on the CPU and on the GPU.
    work: Vec<(Work, Option<Work>)>,
}

/// Which full channels may grow when nothing can fire.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Growth {
    /// Those without a size double, as in the runtime.
    Unsized,
    /// Any doubles.
    Doubling,
    /// Any gets just the room that its writer lacks.
    Least,
}

pub struct Outcome {
    /// In nanoseconds.
    pub time: f64,
    /// The thread that ended last.
    pub(crate) thread: usize,
    /// Starting and ending, which are part of the time and of no call.
    pub(crate) overhead: Terms,
    /// Those of the links at the end.
    pub capacities: Vec<u64>,
}

/// One call of a node.
#[derive(Clone, Copy, Default)]
pub struct Turn {
    pub thread: usize,
    pub node: usize,
    pub start: f64,
    pub end: f64,
    pub terms: Terms,
    pub firings: u64,
}

/// Hears of a replay's events, in the order of their times.
pub trait Observer {
    /// A call has ended.
    fn turn(&mut self, _turn: &Turn) {}
    /// One thread has given work to another that was idle.
    fn wake(&mut self, _thread: usize, _by: usize, _terms: &Terms) {}
    /// A channel now holds so many tokens.
    fn fill(&mut self, _link: usize, _time: f64, _tokens: u64) {}
}

impl Observer for () {}

impl<'a> Estimator<'a> {
    pub fn new(trace: &'a Trace, weights: Weights) -> Self {
        let work = |node: usize| {
            let work = |costs: &Costs| trace.histories[node].work(&trace.model.nodes[node], &costs.actions);
            (work(&weights.cpu[node]), weights.gpu[node].as_ref().map(work))
        };
        let work = (0..trace.model.nodes.len()).map(work).collect();
        Self { trace, weights, wiring: Wiring::new(&trace.model), work }
    }

    pub fn model(&self) -> &'a Model {
        &self.trace.model
    }

    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// The nanoseconds of all a node's firings, on the CPU and on the GPU.
    pub(crate) fn work(&self, node: usize) -> (f64, Option<f64>) {
        (self.work[node].0.total, self.work[node].1.as_ref().map(|work| work.total))
    }

    pub fn replay(
        &self,
        mapping: &Mapping,
        growth: Growth,
        observer: &mut impl Observer,
        stop: Stop,
    ) -> Result<Outcome> {
        Machine::new(self, mapping, observer).run(growth, stop)
    }

    /// In seconds.
    pub fn predict(&self, mapping: &Mapping, stop: Stop) -> Result<f64> {
        Ok(self.replay(mapping, Growth::Unsized, &mut (), stop)?.time / 1e9)
    }

    /// Capacities with which the traced run ends. Each starts at what one firing needs, and grows only to end a deadlock.
    pub fn smallest_buffers(&self, stop: Stop) -> Result<Vec<u64>> {
        let places = self.model().nodes.iter().map(|_| crate::Place::Core(0)).collect_vec();
        let mapping = Mapping { places, sizes: vec![Some(1); self.model().links.len()] };
        Ok(self.replay(&mapping, Growth::Least, &mut (), stop)?.capacities)
    }
}
