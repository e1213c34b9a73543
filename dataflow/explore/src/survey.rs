//! A close look at one mapping: its critical path, its loads, its buffers and its timeline.

use itertools::Itertools;
use raise_policy::MOST_GPU_THREADS;

use crate::Result;
use crate::findings::{Actor, Call, Channel, Findings, Partition};
use crate::mapping::{Mapping, Place};
use crate::replay::{Estimator, Growth, Observer, Turn};
use crate::weights::Terms;

/// A viewer would take long over more.
const MOST_CALLS_SHOWN: usize = 200_000;

/// Where a critical path has spent its time so far.
#[derive(Clone)]
struct Path {
    nodes: Vec<f64>,
    /// Its last call that is shown.
    last: Option<usize>,
}

struct Survey {
    /// The longest to each thread's last event.
    paths: Vec<Path>,
    busy: Vec<f64>,
    /// Each with the one before it on its path.
    calls: Vec<(Call, Option<usize>)>,
    gauges: Vec<Gauge>,
}

#[derive(Clone, Copy, Default)]
struct Gauge {
    tokens: u64,
    since: f64,
    peak: u64,
    area: f64,
}

impl Observer for Survey {
    fn turn(&mut self, &Turn { thread, node, start, end, firings, .. }: &Turn) {
        self.busy[node] += end - start;
        self.paths[thread].nodes[node] += end - start;
        if firings > 0 && self.calls.len() < MOST_CALLS_SHOWN {
            let call = Call { actor: node, start: start / 1e9, end: end / 1e9, firings, is_critical: false };
            self.calls.push((call, self.paths[thread].last.replace(self.calls.len())));
        }
    }

    fn wake(&mut self, thread: usize, by: usize, _: &Terms) {
        if let Ok([woken, waker]) = self.paths.get_disjoint_mut([thread, by]) {
            woken.nodes.copy_from_slice(&waker.nodes);
            woken.last = waker.last;
        }
    }

    fn fill(&mut self, link: usize, time: f64, tokens: u64) {
        let old = self.gauges[link];
        let area = old.area + old.tokens as f64 * (time - old.since);
        self.gauges[link] = Gauge { tokens, since: time, peak: old.peak.max(tokens), area };
    }
}

/// Fills in what concerns the mapping alone. `smallest` has a capacity for each link.
pub fn survey(estimator: &Estimator, mapping: &Mapping, given: &Mapping, smallest: Option<&[u64]>) -> Result<Findings> {
    let (model, ranks) = (estimator.model(), &estimator.wiring.ranks);
    let busy = vec![0.0; model.nodes.len()];
    let paths = vec![Path { nodes: busy.clone(), last: None }; mapping.cores() + MOST_GPU_THREADS];
    let mut survey = Survey { paths, busy, calls: Vec::new(), gauges: vec![Gauge::default(); model.links.len()] };
    let outcome = estimator.replay(mapping, Growth::Unsized, &mut survey, &|| false)?;
    let end = outcome.time - outcome.overhead.iter().sum::<f64>();
    (0..model.links.len()).for_each(|link| survey.fill(link, end, 0));
    let Path { nodes: critical, mut last } = survey.paths.swap_remove(outcome.thread);
    while let Some((call, before)) = last.map(|at| &mut survey.calls[at]) {
        (call.is_critical, last) = (true, *before);
    }

    let actor = |&node: &usize| Actor {
        name: model.nodes[node].name.clone(),
        class: model.nodes[node].class.clone(),
        partition: if let Place::Core(core) = mapping.places[node] { core } else { mapping.cores() },
        firings: estimator.trace.histories[node].firings(),
        busy: survey.busy[node] / 1e9,
        critical: critical[node] / 1e9,
    };
    let actors = estimator.wiring.order.iter().map(actor).collect_vec();
    let names = (0..mapping.cores()).map(|core| format!("core {core}")).chain(mapping.uses_gpu().then(|| "GPU".into()));
    let load = |partition: usize| actors.iter().filter(|it| it.partition == partition).map(|it| it.busy).sum();
    let channel = |(number, link): (usize, &crate::model::Link)| Channel {
        writer: (ranks[link.from.0], model.port(link.from).name.clone()),
        reader: (ranks[link.to.0], model.port(link.to).name.clone()),
        token_bytes: model.port(link.from).token_bytes,
        tokens: estimator.trace.tokens(number),
        capacity: outcome.capacities[number],
        is_chosen: mapping.sizes[number] != given.sizes[number],
        smallest: smallest.map(|sizes| sizes[number]),
        peak: survey.gauges[number].peak,
        mean: survey.gauges[number].area / end.max(1.0),
    };
    let calls = survey.calls.iter().map(|&(call, _)| Call { actor: ranks[call.actor], ..call });
    Ok(Findings {
        network: model.network.clone(),
        firings: estimator.trace.firings,
        predicted: outcome.time / 1e9,
        partitions: names
            .enumerate()
            .map(|(number, name)| Partition { name, is_gpu: number == mapping.cores(), busy: load(number) })
            .collect(),
        channels: model.links.iter().enumerate().map(channel).collect(),
        critical_overhead: (outcome.time - critical.iter().sum::<f64>()).max(0.0) / 1e9,
        timeline: calls.sorted_by(|a, b| a.start.total_cmp(&b.start)).collect(),
        actors,
        ..Findings::default()
    })
}
