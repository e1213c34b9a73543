//! What one thread does: rounds over those of its nodes that are ready, in the network's order.

use crate::channel::End;
use crate::natives::Natives;
use crate::node::{MOST_WINDOWS, Mode, Node};
use crate::signals;

/// The policy counts in ticks of the time-stamp counter, and takes them to come at this rate.
pub const TICKS_PER_MICROSECOND: u64 = 2500;
/// A timed node is shown more tokens after a call shorter than this, and fewer after one longer than `LONG_CALL`.
const SHORT_CALL: u64 = 25 * TICKS_PER_MICROSECOND;
const LONG_CALL: u64 = 200 * TICKS_PER_MICROSECOND;
/// An actor may fire this many times at once in the lanes of vectors, and would take hardly less time for fewer.
const VECTOR_WINDOWS: usize = 128;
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

/// One bit for each node.
pub struct Ready(pub Vec<u64>);

impl Ready {
    pub fn none(nodes: usize) -> Self {
        Self(vec![0; nodes.div_ceil(64)])
    }

    #[inline]
    pub fn insert(&mut self, index: usize) {
        self.0[index / 64] |= 1 << (index % 64);
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    /// Takes out the first node that is not before `start`.
    #[inline]
    fn take_from(&mut self, start: usize) -> Option<usize> {
        let mut word = start / 64;
        let mut bits = self.0.get(word)? & (u64::MAX << (start % 64));
        while bits == 0 {
            word += 1;
            bits = *self.0.get(word)?;
        }
        self.0[word] ^= 1 << bits.trailing_zeros();
        Some(word * 64 + bits.trailing_zeros() as usize)
    }
}

pub struct Worker {
    pub ready: Ready,
    pub rounds: u64,
    is_timed: bool,
    serial: Vec<usize>,
}

impl Worker {
    /// All the thread's nodes start as ready.
    pub fn new(share: &mut impl Share, nodes: usize, is_timed: bool) -> Self {
        let mut worker = Self { ready: Ready::none(nodes), rounds: 0, is_timed, serial: Vec::new() };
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
        let mut start = if self.is_timed { now() } else { 0 };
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
        if self.is_timed {
            let end = now();
            let ticks = end.saturating_sub(std::mem::replace(start, end));
            node.usage.ticks += ticks;
            adapt_windows(node, ticks, outcome.is_ready);
        }
        outcome.has_fired
    }
}

/// Short calls let costly actors be measured early, and overlap once they are on different threads. But however long
/// they take, they grow to a vector's worth if the stream lasts and the channels hold several.
#[inline]
fn adapt_windows(node: &mut Node, ticks: u64, had_more: bool) {
    if ticks < SHORT_CALL {
        node.windows = if had_more { (node.windows * 4).min(MOST_WINDOWS) } else { node.windows };
        return;
    }
    let connected = node.ends.iter().filter(|end| end.peers().iter().any(|peer| peer.node().is_some()));
    let held = connected.map(End::windows_held);
    let fewest = (held.clone().min().unwrap_or(0) / 4).clamp(1, VECTOR_WINDOWS);
    if node.windows < fewest {
        node.windows = (node.windows << u8::from(had_more)).min(fewest);
    } else if ticks > LONG_CALL {
        let shown = node.windows.min(held.max().unwrap_or(1));
        node.windows = (shown / (ticks / LONG_CALL).clamp(2, 16) as usize).max(fewest);
    }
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
