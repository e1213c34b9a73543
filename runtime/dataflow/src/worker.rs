//! What one thread does: rounds over those of its nodes that are ready, in the network's order.

use raise_policy::{Ready, windows};

use crate::channel::End;
use crate::natives::Natives;
use crate::node::{Mode, Node};
use crate::{profile, signals};

/// Externals can change what a guard says, so their callers are tried again after this many rounds.
const POLLING_ROUNDS: u64 = 256;

pub fn now() -> u64 {
    // SAFETY: every x86-64 processor has the instruction.
    unsafe { std::arch::x86_64::_rdtsc() }
}

/// The nodes as one thread sees them.
pub trait Share {
    fn natives(&self) -> &Natives;
    fn owns(&self, index: usize) -> bool;
    /// Calls `body` with a node that this thread owns.
    fn with_node<T>(&mut self, index: usize, body: impl FnOnce(&mut Node, &Self) -> T) -> T;
    /// Makes another thread's node ready.
    fn signal(&self, index: usize);
}

/// What a worker does with the time of each call.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timing {
    Off,
    Counted,
    /// It also decides how much the next call is shown.
    Heeded,
}

pub struct Worker {
    pub ready: Ready,
    pub rounds: u64,
    timing: Timing,
    serial: Vec<usize>,
}

impl Worker {
    /// All the thread's nodes start as ready.
    pub fn new(share: &mut impl Share, nodes: usize, timing: Timing) -> Self {
        let mut worker = Self { ready: Ready::none(nodes), rounds: 0, timing, serial: Vec::new() };
        for index in 0..nodes {
            if share.owns(index) {
                worker.ready.insert(index);
                worker.serial.extend(share.with_node(index, |node, _| node.is_serial).then_some(index));
            }
        }
        worker
    }

    /// Calls each ready node once, and says whether any fired. One that becomes ready after its turn waits for the next round.
    pub fn round(&mut self, share: &mut impl Share) -> bool {
        let (mut next, mut has_fired) = (0, false);
        let mut start = if self.timing != Timing::Off { now() } else { 0 };
        while let Some(index) = self.ready.take_from(next) {
            next = index + 1;
            has_fired |= share
                .with_node(index, |node, share| node.mode == Mode::Free && self.call(index, node, share, &mut start));
        }
        self.rounds += 1;
        if self.rounds.is_multiple_of(POLLING_ROUNDS) {
            self.serial.iter().for_each(|&index| self.ready.insert(index));
        }
        signals::obey();
        has_fired
    }

    /// Calls a node, and makes ready the neighbours whose ports it has changed. `start` is when the last call ended.
    #[inline]
    pub fn call(&mut self, index: usize, node: &mut Node, share: &impl Share, start: &mut u64) -> bool {
        let outcome = node.call(index, share.natives());
        if outcome.is_ready {
            self.ready.insert(index);
        }
        for peer in node.ends.iter().filter(|end| end.has_moved).flat_map(|end| end.peers()) {
            match peer.node() {
                Some(other) if !share.owns(other) => share.signal(other),
                Some(other) if peer.is_waiting() => self.ready.insert(other),
                _ => {}
            }
        }
        if self.timing != Timing::Off {
            let end = now();
            let ticks = end.saturating_sub(std::mem::replace(start, end));
            node.usage.ticks += ticks;
            if self.timing == Timing::Heeded {
                node.windows = windows::adapted(node.windows, ticks, outcome.is_ready, windows_held(node));
            }
            if profile::note_call(index, node, ticks) {
                *start = now();
            }
        }
        outcome.has_fired
    }
}

/// The windows that each of a node's channels holds.
fn windows_held(node: &Node) -> impl Iterator<Item = usize> + Clone {
    node.ends.iter().filter(|end| end.peers().iter().any(|peer| peer.node().is_some())).map(End::windows_held)
}

/// All the nodes, on one thread.
pub struct Whole<'a> {
    pub nodes: &'a mut [Node],
    pub natives: &'a Natives,
}

impl Share for Whole<'_> {
    fn natives(&self) -> &Natives {
        self.natives
    }

    fn owns(&self, _: usize) -> bool {
        true
    }

    #[inline]
    fn with_node<T>(&mut self, index: usize, body: impl FnOnce(&mut Node, &Self) -> T) -> T {
        body(&mut self.nodes[index], &Whole { nodes: &mut [], natives: self.natives })
    }

    fn signal(&self, _: usize) {}
}
