//! Runs a network as a program, phase by phase, to its end.

use std::ffi::OsString;

use raise_policy::windows;

use crate::balance::{Balancer, Meter, Stage};
use crate::boundary::{self, Boundary};
use crate::description::Description;
use crate::ending::{self, Ending};
use crate::error::Result;
use crate::fault::HandlerStack;
use crate::natives::Natives;
use crate::network::Network;
use crate::node::Mode;
use crate::options::Options;
use crate::placement::without_gaps;
use crate::stats::Stats;
use crate::team::Team;
use crate::worker::{Timing, Whole, Worker, now};
use crate::{gpu, mapping, profile, signals, stream};

/// Rounds that are not timed look at the clock this rarely.
const UNTIMED_ROUNDS: u64 = 16;

pub fn run(mut description: Description, arguments: &[OsString]) -> Result<()> {
    let options = Options::parse(arguments, &description, true)?;
    mapping::apply(&options.mappings, &mut description)?;
    let boundaries = Boundary::open_files(&description, &options.files)?;
    signals::flush_on_signals();
    let _stack = HandlerStack::install();
    let (stats, threads) = (options.wants_stats.then(Stats::start), options.threads);
    let network = Network::new(&mut description, boundaries, Natives::new(options))?;
    let timing = if stats.is_some() || profile::is_on() { Timing::Counted } else { Timing::Off };
    let mut program = Program::new(network, threads, timing)?;
    let result = program.run();
    if let Some(stats) = stats {
        stats.print(&program.network, &program.threads);
    }
    let closed = boundary::close(&mut program.network).and(program.network.natives.finish());
    result.and(closed).and(stream::flush_standard_output())
}

struct Program {
    network: Network,
    team: Team,
    ending: Ending,
    /// The thread of each node.
    threads: Vec<usize>,
    /// There is none if the user has placed the nodes, or if they can only be on one thread.
    balancer: Option<Balancer>,
    /// Of calls that the policy has no need to time.
    timing: Timing,
    /// Of the current phase, if it is on one thread.
    rounds: u64,
}

impl Program {
    fn new(mut network: Network, given_threads: Option<usize>, timing: Timing) -> Result<Self> {
        let processors = std::thread::available_parallelism().map_or(1, usize::from);
        let (count, most_threads) = (network.nodes.len(), given_threads.unwrap_or(processors));
        let is_mapped = network.labels.iter().any(|label| label.partition.is_some()) || network.gpu.is_used();
        let is_paced = network.nodes.iter().any(|node| node.mode == Mode::Paced);
        let balancer = (!is_mapped && !is_paced && most_threads > 1).then(|| Balancer::new(count, most_threads));
        let mut partitions: Vec<_> = network.labels.iter().map(|label| label.partition.unwrap_or(0)).collect();
        gpu::give_threads(&network, &mut partitions);
        let mut partitions = without_gaps(partitions);
        // A paced network has one firing of a source in flight, which leaves threads nothing to share.
        let limit = if is_paced { 1 } else { given_threads.unwrap_or(usize::MAX) };
        partitions.iter_mut().for_each(|partition| *partition %= limit);
        if balancer.is_some() || partitions.iter().any(|&partition| partition > 0) {
            network.nodes.iter_mut().for_each(|node| node.windows = 1);
        }
        let (team, ending) = (Team::new(processors), Ending::new(&network));
        let mut program = Self { network, team, ending, threads: vec![0; count], balancer, timing, rounds: 0 };
        program.place(partitions)?;
        Ok(program)
    }

    fn place(&mut self, mut threads: Vec<usize>) -> Result<()> {
        let hired = self.team.hire(threads.iter().max().map_or(1, |last| last + 1));
        threads.iter_mut().for_each(|thread| *thread %= hired);
        if threads != self.threads {
            self.network.spread(&threads)?;
            self.threads = threads;
        }
        Ok(())
    }

    fn run(&mut self) -> Result<()> {
        let mut meter = Meter::default();
        // A phase is taken up again after a stall, whose time does not count.
        let mut elapsed = 0;
        loop {
            self.network.follow_exits();
            gpu::recover(&mut self.network)?;
            let (start, length) = (now(), self.balancer.as_ref().map_or(u64::MAX, |balancer| balancer.length));
            let is_quiet = self.advance(start.saturating_add(length.saturating_sub(elapsed)));
            elapsed += now().saturating_sub(start);
            if is_quiet {
                if !self.revive()? {
                    return Ok(());
                }
            } else if let Some(balancer) = self.balancer.as_mut().filter(|_| elapsed >= length) {
                balancer.plan(&meter.sample(&self.network, elapsed, self.rounds));
                (elapsed, self.rounds) = (0, 0);
                if balancer.stage == Stage::Resting {
                    self.network.nodes.iter_mut().for_each(|node| node.windows = windows::MOST);
                }
                let threads = balancer.threads.clone();
                self.place(threads)?;
            }
        }
    }

    /// Runs until the deadline or an exit, and says whether it stopped before either because no node was ready.
    fn advance(&mut self, deadline: u64) -> bool {
        if self.threads.iter().any(|&thread| thread > 0) {
            return self.team.run(&mut self.network, &self.threads, deadline);
        }
        let is_measuring = self.balancer.as_ref().is_some_and(|balancer| balancer.stage != Stage::Resting);
        let mut whole = Whole { nodes: &mut self.network.nodes, natives: &self.network.natives };
        let mut worker =
            Worker::new(&mut whole, self.threads.len(), if is_measuring { Timing::Heeded } else { self.timing });
        while worker.round(&mut whole) || self.ending.pace(&mut worker, &mut whole) {
            self.rounds += 1;
            let may_end = is_measuring || self.rounds.is_multiple_of(UNTIMED_ROUNDS);
            if whole.natives.has_exit() || (may_end && now() > deadline) {
                return false;
            }
        }
        true
    }

    /// Says whether a network in which no node is ready can go on.
    fn revive(&mut self) -> Result<bool> {
        let Self { network, ending, .. } = self;
        if ending.sweep(network, self.timing)? {
            return Ok(true);
        }
        if boundary::is_input_awaited(network) {
            if !ending::grow(network)? {
                boundary::await_input(network);
            }
            return Ok(true);
        }
        ending.resolve(network, self.timing)
    }
}
