//! Decides, after each phase, on which threads the next one runs and for how long. It reads no clock itself.

use raise_policy::TICKS_PER_MICROSECOND;

use crate::network::Network;
use crate::node::Usage;
use crate::placement::Workload;

const SHORTEST_PHASE: u64 = 2_000 * TICKS_PER_MICROSECOND;
const LONGEST_PHASE: u64 = 128_000 * TICKS_PER_MICROSECOND;
const LONGEST_REST: u64 = 2_000_000 * TICKS_PER_MICROSECOND;
/// A phase on threads lasts at least as long as this many rounds did on one, so that its pipeline fills.
const FEWEST_ROUNDS: u64 = 8;

/// The predicted speed-up for which threads are tried, and the measured one for which they are kept.
const WORTH_TRYING: f64 = 1.2;
const WORTH_KEEPING: f64 = 1.05;
/// The predicted speed-up for which nodes change threads.
const WORTH_MOVING: f64 = 1.04;

/// What each side of a channel between threads pays, in ticks. On a cycle, a transfer also waits for its answer.
const BYTE_COST: f64 = 0.25;
const TRANSFER_COST: f64 = 300.0;
const CYCLE_TRANSFER_COST: f64 = 2000.0;

/// What happened in a phase.
pub struct Sample {
    pub workload: Workload,
    /// What each node read and wrote.
    pub bytes: Vec<u64>,
    pub ticks: u64,
    /// Of a phase on one thread.
    pub rounds: u64,
}

/// Turns the network's running totals into samples.
#[derive(Default)]
pub struct Meter {
    nodes: Vec<Usage>,
    /// The bytes and the transfers of each channel.
    channels: Vec<(usize, u64)>,
}

impl Meter {
    pub fn sample(&mut self, network: &Network, ticks: u64, rounds: u64) -> Sample {
        self.nodes.resize(network.nodes.len(), Usage::default());
        let used = network.nodes.iter().zip(&mut self.nodes).map(|(node, seen)| {
            let before = std::mem::replace(seen, node.usage);
            ((node.usage.ticks - before.ticks) as f64, node.usage.bytes - before.bytes)
        });
        let (loads, bytes) = used.unzip();
        self.channels.resize(network.channels().count(), (0, 0));
        let mut neighbours = vec![Vec::new(); network.nodes.len()];
        for ((writer, channel), seen) in network.channels().zip(&mut self.channels) {
            let (end, reader) = (network.end(channel), channel.node);
            let (bytes, transfers) = std::mem::replace(seen, (end.position(), end.transfers));
            let is_on_cycle = network.components[writer] == network.components[reader];
            let each = if is_on_cycle { CYCLE_TRANSFER_COST } else { TRANSFER_COST };
            let cost = (seen.0 - bytes) as f64 * BYTE_COST + (seen.1 - transfers) as f64 * each;
            if writer != reader {
                neighbours[writer].push((reader, cost));
                neighbours[reader].push((writer, cost));
            }
        }
        let is_pinned = network.nodes.iter().map(|node| node.is_serial).collect();
        Sample { workload: Workload { loads, is_pinned, neighbours }, bytes, ticks, rounds }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// On one thread, timing every call.
    Measuring,
    /// On one thread, at full speed.
    Resting,
    Spread,
}

pub struct Balancer {
    pub stage: Stage,
    /// The thread of each node in the next phase, and its length in ticks.
    pub threads: Vec<usize>,
    pub length: u64,
    most_threads: usize,
    rest: u64,
    /// The ticks that each node took for a byte on one thread, by which progress on several is judged.
    prices: Vec<Option<f64>>,
    was_slow: bool,
}

impl Balancer {
    pub fn new(nodes: usize, most_threads: usize) -> Self {
        let (stage, threads, length) = (Stage::Measuring, vec![0; nodes], SHORTEST_PHASE);
        Self { stage, threads, length, most_threads, rest: 0, prices: Vec::new(), was_slow: false }
    }

    pub fn plan(&mut self, sample: &Sample) {
        match self.stage {
            Stage::Measuring => self.try_threads(sample),
            Stage::Resting => (self.stage, self.length) = (Stage::Measuring, SHORTEST_PHASE.max(self.rest / 32)),
            Stage::Spread => self.review(sample),
        }
    }

    fn try_threads(&mut self, sample: &Sample) {
        let workload = &sample.workload;
        let threads = workload.place(&self.threads, self.most_threads);
        if workload.predict(&self.threads) <= WORTH_TRYING * workload.predict(&threads) {
            return self.retreat(SHORTEST_PHASE);
        }
        let price = |(load, &bytes): (&f64, &u64)| (bytes > 0).then(|| load / bytes as f64);
        self.prices = workload.loads.iter().zip(&sample.bytes).map(price).collect();
        self.length = SHORTEST_PHASE.max(FEWEST_ROUNDS * sample.ticks / sample.rounds.max(1));
        (self.stage, self.threads, self.was_slow) = (Stage::Spread, threads, false);
    }

    fn review(&mut self, sample: &Sample) {
        let workload = &sample.workload;
        let nodes = self.prices.iter().zip(&sample.bytes).zip(&workload.loads);
        let alone: f64 = nodes.map(|((price, &bytes), &load)| price.map_or(load, |price| price * bytes as f64)).sum();
        let is_slow = alone.min(workload.loads.iter().sum()) < WORTH_KEEPING * sample.ticks as f64;
        // One slow phase may be chance, or a load that has shifted.
        if is_slow && self.was_slow {
            return self.retreat(8 * SHORTEST_PHASE);
        }
        self.was_slow = is_slow;
        let threads = workload.place(&self.threads, self.most_threads);
        if workload.predict(&self.threads) > WORTH_MOVING * workload.predict(&threads) {
            self.threads = threads;
        }
        if !is_slow {
            self.length = self.length.max(LONGEST_PHASE.min(2 * self.length));
            self.rest /= 2;
        }
    }

    /// Goes back to one thread, for twice as long as the last time.
    fn retreat(&mut self, least: u64) {
        self.rest = (2 * self.rest).clamp(least, LONGEST_REST);
        self.threads.fill(0);
        (self.stage, self.length) = (Stage::Resting, self.rest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::placement::tests::chain;

    /// A phase of `ticks` in which a chain moves a byte for each tick of its loads.
    fn sample(loads: [f64; 4], crossing: f64, ticks: u64) -> Sample {
        Sample { workload: chain(&loads, crossing), bytes: loads.map(|load| load as u64).into(), ticks, rounds: 100 }
    }

    fn spread() -> Balancer {
        let mut balancer = Balancer::new(4, 2);
        balancer.plan(&sample([100.0; 4], 1.0, 400));
        assert_eq!((balancer.stage, cuts(&balancer)), (Stage::Spread, vec![2]));
        balancer
    }

    /// The nodes that are on another thread than the one before.
    fn cuts(balancer: &Balancer) -> Vec<usize> {
        (1..4).filter(|&node| balancer.threads[node] != balancer.threads[node - 1]).collect()
    }

    #[test]
    fn a_tightly_coupled_network_is_measured_ever_more_rarely() {
        let mut balancer = Balancer::new(4, 2);
        for rest in [1, 2, 4] {
            balancer.plan(&sample([100.0; 4], 500.0, 400));
            assert_eq!((balancer.stage, balancer.length), (Stage::Resting, rest * SHORTEST_PHASE));
            balancer.plan(&sample([0.0; 4], 500.0, 400));
            assert_eq!((balancer.stage, &balancer.threads[..]), (Stage::Measuring, &[0; 4][..]));
        }
    }

    #[test]
    fn threads_that_gain_nothing_twice_are_given_up() {
        let mut balancer = spread();
        balancer.plan(&sample([100.0; 4], 1.0, 400));
        assert_eq!(balancer.stage, Stage::Spread);
        balancer.plan(&sample([100.0; 4], 1.0, 400));
        assert_eq!((balancer.stage, &balancer.threads[..]), (Stage::Resting, &[0; 4][..]));
    }

    #[test]
    fn busy_threads_that_move_few_tokens_are_given_up() {
        let mut balancer = spread();
        for _ in 0..2 {
            balancer.plan(&Sample { bytes: vec![40; 4], ..sample([100.0; 4], 1.0, 200) });
        }
        assert_eq!(balancer.stage, Stage::Resting);
    }

    #[test]
    fn nodes_follow_a_load_that_shifts() {
        let mut balancer = spread();
        balancer.plan(&sample([300.0, 100.0, 100.0, 100.0], 1.0, 400));
        assert_eq!((balancer.stage, cuts(&balancer)), (Stage::Spread, vec![1]));
    }
}
