//! Measures the weights. The trace gives only proportions, since recording slows the firings; plain runs give the scale.

use std::iter;
use std::ops::RangeInclusive;

use fastrand::Rng;
use itertools::{Itertools, izip};

use crate::mapping::{Mapping, Place};
use crate::replay::{Estimator, Growth, Observer, Stop, Turn};
use crate::runner::{self, Kind, Run, Runner, Subject};
use crate::squares::Equations;
use crate::trace::Trace;
use crate::weights::{Costs, TERMS, Term, Terms, Weights};
use crate::{Error, Result};

/// Buffers that are so many times shorter make more calls of the same firings, which shows what a call costs.
const SHORTENING: u64 = 8;
/// The bounds of that cost on the CPU and on the GPU, in nanoseconds.
const CPU_CALL: (f64, f64) = (15.0, 2e3);
const GPU_CALL: (f64, f64) = (5e3, 1e6);
/// The mappings that the platform is measured with, and fewer if a run takes more than `SLOW` seconds.
const PROBES: [usize; 2] = [12, 4];
const SLOW: f64 = 2.0;
/// The critical path moves with the prices, so they are fitted several times.
const FITS: usize = 3;
/// What doubling a price weighs, beside the square of a run's relative error.
const FIRMNESS: f64 = 2e-4;
/// A run that is further than this from its prediction was probably disturbed, and counts for less.
const OUTLYING: f64 = 0.05;
/// So does one with other sizes, for which an actor's kernel may take another path.
const RESIZED: f64 = 0.1;
const LEAST_FACTOR: f64 = 0.2;

pub struct Calibration<'a> {
    pub trace: &'a Trace,
    /// Its sizes are kept.
    pub given: &'a Mapping,
    /// Those that runs may use.
    pub cores: usize,
    pub tries_gpu: bool,
    pub seed: u64,
    pub stop: Stop<'a>,
}

/// Where the time of a replay went.
pub(crate) struct Account {
    /// Along the longest path to each thread's last event.
    paths: Vec<Terms>,
    pub nodes: Vec<Terms>,
    pub calls: Vec<f64>,
}

impl Calibration<'_> {
    pub fn run(&self, runner: &mut dyn Runner) -> Result<Weights> {
        let model = &self.trace.model;
        let unscaled = self.trace.proportions.iter().map(|it| Costs { actions: it.clone(), call: 0.0 }).collect();
        let estimator = Estimator::new(self.trace, Weights::new(model, unscaled));
        let alone = self.given.placed(model, |_| Place::Core(0));
        let seconds = runner.run(&Subject { mapping: alone.clone(), kind: Kind::Plain })?.time / 1e9;
        let count = PROBES[usize::from(seconds > SLOW)];

        let short = self.resized(&estimator, &alone, |size| size / SHORTENING)?;
        let long = self.resized(&estimator, &alone, |size| size * SHORTENING)?;
        let timed = |mapping: &Mapping| Subject { mapping: mapping.clone(), kind: Kind::Timed };
        let plain = [&alone, &short, &long].map(|mapping| Subject { mapping: mapping.clone(), kind: Kind::Plain });
        let probes = self.probes(&estimator, count)?;
        let subjects =
            [&alone, &short].map(timed).into_iter().chain(plain).chain(probes.iter().map(timed)).collect_vec();
        let rounds = runner::rounds(seconds, subjects.len());
        let mut runs = runner::fastest(runner, &subjects, rounds.clone(), &|| false)?.into_iter();
        let (usual, frequent) = runs.next_tuple().expect("there are two runs on one thread");
        let usual = usual?;
        // An actor whose choices depend on timing can deadlock where its trace does not.
        let frequent = frequent.unwrap_or_else(|_| usual.clone());

        let calls = [&alone, &short].map(|it| Account::of(&estimator, it, self.stop).map(|(account, _)| account.calls));
        let ([few, many], mut weights) = (calls, estimator.weights().clone());
        for (node, few, many) in izip!(0.., few?, many?) {
            let points = [(few, usual.nodes[node].time), (many, frequent.nodes[node].time)];
            weights.cpu[node] = costs(&estimator, node, points, CPU_CALL);
        }
        weights.platform.0[Term::Start as usize] = (usual.time - usual.inner).max(1.0);
        let measured =
            subjects[2..].iter().zip(runs).filter_map(|(it, run)| Some((&it.mapping, run.ok()?))).collect_vec();
        for _ in 0..FITS {
            weights = self.fit(weights, &measured)?;
        }
        if self.tries_gpu {
            self.weigh_gpu(&estimator, &mut weights, runner, rounds)?;
        }
        Ok(weights)
    }

    /// Sizes the channels that have no size. Those that would then deadlock get more.
    fn resized(&self, estimator: &Estimator, mapping: &Mapping, size: impl Fn(u64) -> u64) -> Result<Mapping> {
        let usual = estimator.wiring.capacities(estimator.model(), mapping);
        let sizes = mapping.sizes.iter().zip(usual).map(|(given, usual)| given.or(Some(size(usual).max(1)))).collect();
        let resized = Mapping { sizes, ..mapping.clone() };
        let grown = estimator.replay(&resized, Growth::Doubling, &mut (), self.stop)?.capacities;
        Ok(Mapping { sizes: grown.into_iter().map(Some).collect(), ..resized })
    }

    /// Mappings on several cores: scattered ones, runs of neighbours, and some with other sizes.
    fn probes(&self, estimator: &Estimator, count: usize) -> Result<Vec<Mapping>> {
        let (model, mut random) = (estimator.model(), Rng::with_seed(self.seed ^ 0x70726f6265));
        let candidates = (0..4 * count).map(|number| {
            let cuts = iter::repeat_with(|| random.usize(..=model.nodes.len())).take(self.cores - 1).collect_vec();
            self.given.placed(model, |node| match number % 3 {
                0 => Place::Core(cuts.iter().filter(|&&cut| cut <= estimator.wiring.ranks[node]).count()),
                _ => Place::Core(random.usize(..self.cores)),
            })
        });
        let chosen = candidates.filter(|it| it.cores() > 1).unique().take(count).collect_vec();
        let factors = [|size| size / 4, |size| size * 4];
        let resized = chosen.iter().zip(factors).map(|(mapping, factor)| self.resized(estimator, mapping, factor));
        chosen.iter().cloned().map(Ok).chain(resized).collect()
    }

    /// Each run gives an equation for its time, which is that of the critical path, and one for each node's.
    fn fit(&self, weights: Weights, measured: &[(&Mapping, Run)]) -> Result<Weights> {
        let (estimator, mut equations) = (Estimator::new(self.trace, weights), Equations::new(TERMS));
        for (mapping, run) in measured {
            let (account, path) = match Account::of(&estimator, mapping, self.stop) {
                Err(Error::Deadlock(_)) => continue,
                other => other?,
            };
            let nodes = account.nodes.iter().zip(run.nodes.iter().map(|usage| usage.time));
            let error = (path.iter().sum::<f64>() / run.time - 1.0).abs();
            let trust = (OUTLYING / error).min(1.0) * if mapping.sizes == self.given.sizes { 1.0 } else { RESIZED };
            for (terms, time) in nodes.chain([(&path, run.time)]) {
                equations.add(&terms.iter().copied().enumerate().collect_vec(), time, trust / run.time.powi(2));
            }
        }
        // The start is measured by itself. If it took up what other terms miss, a longer input would be misjudged.
        equations.add(&[(Term::Start as usize, 1.0)], 1.0, 1e6);
        let mut weights = estimator.weights().clone();
        weights.rescale(&equations.solve(&[1.0; TERMS], |_| FIRMNESS, LEAST_FACTOR));
        Ok(weights)
    }

    /// Asks for every actor on the GPU. The program says which of them ran there.
    fn weigh_gpu(
        &self,
        estimator: &Estimator,
        weights: &mut Weights,
        runner: &mut dyn Runner,
        rounds: RangeInclusive<usize>,
    ) -> Result<()> {
        let model = estimator.model();
        let first = runner.run(&Subject { mapping: self.given.placed(model, |_| Place::Gpu), kind: Kind::Timed })?;
        let wide = self.given.placed(model, |it| if first.nodes[it].is_on_gpu { Place::Gpu } else { Place::Core(0) });
        if !wide.uses_gpu() {
            return Ok(());
        }
        let narrow = self.resized(estimator, &wide, |size| size / (SHORTENING * SHORTENING))?;
        let subjects = [wide, narrow].map(|mapping| Subject { mapping, kind: Kind::Timed });
        let runs = runner::fastest(runner, &subjects, rounds, &|| false)?.into_iter().collect_tuple();
        let (wide, narrow) = runs.expect("there are two subjects");
        let wide = wide?;
        for node in wide.nodes.iter().positions(|usage| usage.is_on_gpu) {
            let points =
                [&wide, narrow.as_ref().unwrap_or(&wide)].map(|it| (it.nodes[node].calls, it.nodes[node].time));
            weights.gpu[node] = Some(costs(estimator, node, points, GPU_CALL));
        }
        let start = wide.time - wide.inner - weights.platform.price(Term::Start);
        weights.platform.0[Term::StartGpu as usize] = start.max(0.0);
        Ok(())
    }
}

/// Divides a node's time between its calls and its firings, given the calls and the time of two runs.
fn costs(unscaled: &Estimator, node: usize, [usual, frequent]: [(f64, f64); 2], (least, most): (f64, f64)) -> Costs {
    let slope = if frequent.0 > 1.5 * usual.0 { (frequent.1 - usual.1) / (frequent.0 - usual.0) } else { least };
    let call = slope.clamp(least, most).min(0.9 * usual.1 / usual.0.max(1.0));
    let (mut costs, (work, _)) = (unscaled.weights().cpu[node].clone(), unscaled.work(node));
    costs.scale(if work > 0.0 { (usual.1 - call * usual.0) / work } else { 0.0 });
    Costs { call, ..costs }
}

impl Account {
    /// Also gives the terms of the whole time.
    pub fn of(estimator: &Estimator, mapping: &Mapping, stop: Stop) -> Result<(Self, Terms)> {
        let nodes = estimator.model().nodes.len();
        let paths = vec![Terms::default(); mapping.cores() + raise_policy::MOST_GPU_THREADS];
        let mut account = Self { paths, nodes: vec![Terms::default(); nodes], calls: vec![0.0; nodes] };
        let outcome = estimator.replay(mapping, Growth::Unsized, &mut account, stop)?;
        let path = sum(&account.paths[outcome.thread], &outcome.overhead);
        Ok((account, path))
    }
}

impl Observer for Account {
    fn turn(&mut self, Turn { thread, node, terms, .. }: &Turn) {
        (self.paths[*thread], self.nodes[*node]) = (sum(&self.paths[*thread], terms), sum(&self.nodes[*node], terms));
        self.calls[*node] += 1.0;
    }

    fn wake(&mut self, thread: usize, by: usize, terms: &Terms) {
        self.paths[thread] = sum(&self.paths[by], terms);
    }
}

fn sum(first: &Terms, second: &Terms) -> Terms {
    std::array::from_fn(|term| first[term] + second[term])
}
