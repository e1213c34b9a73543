//! A rough and quick estimate, the load of the busiest place, by which the search chooses what is worth a replay.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::Result;
use crate::mapping::{Mapping, Place};
use crate::replay::{Estimator, Growth, Observer, Stop, Turn};
use crate::weights::Term;

pub struct Loads {
    /// Of each node, on the CPU and on the GPU.
    pub nodes: Vec<(f64, Option<f64>)>,
    pub ties: Vec<Tie>,
    cores: usize,
    gpu_start: f64,
}

/// A link between two nodes.
pub struct Tie {
    /// The reader and the writer, and what each pays if they are apart.
    pub nodes: [usize; 2],
    costs: [f64; 2],
    pub tokens: u64,
}

/// What happens on one thread.
struct Counts {
    busy: Vec<f64>,
    transfers: Vec<f64>,
}

impl Observer for Counts {
    fn turn(&mut self, turn: &Turn) {
        self.busy[turn.node] += turn.end - turn.start;
    }

    fn fill(&mut self, link: usize, _: f64, _: u64) {
        self.transfers[link] += 0.5;
    }
}

impl Loads {
    pub fn new(estimator: &Estimator, given: &Mapping, cores: usize, stop: Stop) -> Result<Self> {
        let (model, weights) = (estimator.model(), estimator.weights());
        let mut counts = Counts { busy: vec![0.0; model.nodes.len()], transfers: vec![0.0; model.links.len()] };
        estimator.replay(&given.placed(model, |_| Place::Core(0)), Growth::Doubling, &mut counts, stop)?;
        let tie = |(number, link): (usize, &crate::model::Link)| {
            let (nodes, tokens) = ([link.to.0, link.from.0], estimator.trace.tokens(number));
            // On a cycle, a transfer also waits for its answer.
            let is_on_cycle = nodes.iter().map(|&node| estimator.wiring.components[node]).all_equal();
            let each =
                weights.platform.price(Term::Transfer) + weights.platform.price(Term::Wake) * f64::from(is_on_cycle);
            Tie {
                nodes,
                tokens,
                costs: weights.links[number].map(|it| it * tokens as f64 + each * counts.transfers[number]),
            }
        };
        let ties = model.links.iter().enumerate().map(tie).collect();
        let nodes = counts.busy.iter().enumerate().map(|(node, &busy)| (busy, estimator.work(node).1)).collect();
        Ok(Self { nodes, ties, cores, gpu_start: weights.platform.price(Term::StartGpu) })
    }

    /// Of each core, and then of the GPU's busiest actor.
    pub fn of(&self, places: &[Place]) -> Vec<f64> {
        let mut loads = vec![0.0; self.cores + 1];
        for (&place, &(cpu, gpu)) in places.iter().zip(&self.nodes) {
            match place {
                Place::Core(core) => loads[core] += cpu,
                Place::Gpu => loads[self.cores] = gpu.unwrap_or(cpu).max(loads[self.cores]),
            }
        }
        for tie in self.ties.iter().filter(|tie| places[tie.nodes[0]] != places[tie.nodes[1]]) {
            for (node, cost) in tie.nodes.into_iter().zip(tie.costs) {
                loads[if let Place::Core(core) = places[node] { core } else { self.cores }] += cost;
            }
        }
        loads
    }

    /// Nearly the largest load, but any load that falls lowers it.
    pub fn estimate(&self, places: &[Place]) -> f64 {
        let norm = self.of(places).iter().map(|load| load.powi(8)).sum::<f64>().powf(0.125);
        norm + if places.contains(&Place::Gpu) { self.gpu_start } else { 0.0 }
    }

    /// For each node, the tokens that it exchanges with each place.
    pub fn traffic(&self, places: &[Place]) -> Vec<BTreeMap<Place, u64>> {
        let mut traffic = vec![BTreeMap::new(); places.len()];
        for &Tie { nodes: [first, second], tokens, .. } in self.ties.iter().filter(|it| it.nodes[0] != it.nodes[1]) {
            *traffic[first].entry(places[second]).or_default() += tokens;
            *traffic[second].entry(places[first]).or_default() += tokens;
        }
        traffic
    }
}
