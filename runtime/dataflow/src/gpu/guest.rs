//! Calls an actor that is on the GPU. What a call reads and writes is published only once all its work has succeeded.

use std::collections::BTreeMap;
use std::ops::Range;

use raise_cuda_loader::interface::{Buffer, Route};

use super::driver::{Attempt, Driver, Lane};
use super::gather::Gatherer;
use super::journal::{Entry, Journal, shadowed};
use crate::description::Kind;
use crate::natives::Natives;
use crate::node::{Node, Outcome};
use crate::{Run, call};

/// Nothing has fired, but the network is not quiet.
const AGAIN: Outcome = Outcome { has_fired: true, is_ready: true };

pub struct Guest {
    run: Run,
    is_tentative: bool,
    /// The most that a call is shown at each port.
    windows: usize,
    gatherer: Option<Gatherer>,
    pub(super) lane: Lane,
    /// One for each end.
    pub(super) buffers: Vec<Buffer>,
    pub(super) journal: Journal,
    /// Whether it has failed, and cannot go on while its channels have shadows.
    pub(super) is_stranded: bool,
    /// How often each claim has failed.
    pub failures: BTreeMap<&'static str, usize>,
}

/// A tentative version calls this when a kernel declines, instead of running its loops on tokens that may not be there.
#[unsafe(no_mangle)]
unsafe extern "C" fn __raise1_dpn_abandon() {
    // SAFETY: only generated code is between here and the actor's call.
    unsafe { call::stop_actor() }
}

impl Guest {
    pub(super) fn new(kind: &Kind, driver: Driver, windows: usize, gathers: bool) -> Self {
        let (buffers, journal, is_stranded, failures) = Default::default();
        let (lane, gatherer) = (Lane::new(driver), gathers.then(Gatherer::default));
        let &Kind { run, is_tentative, .. } = kind;
        Self { run, is_tentative, windows, gatherer, lane, buffers, journal, is_stranded, failures }
    }

    /// Does what [`Node::call`] does for other nodes.
    #[cold]
    pub fn call(node: &mut Node, index: usize, natives: &Natives) -> Outcome {
        let Some(mut guest) = node.guest.take() else { return Outcome::default() };
        node.ends.iter_mut().for_each(|end| end.has_moved = false);
        let outcome = if guest.journal.release(&mut node.ends, &guest.buffers) {
            AGAIN
        } else if guest.is_stranded || guest.journal.is_full() {
            Outcome { has_fired: guest.is_stranded, is_ready: false }
        } else if guest.gatherer.as_mut().is_some_and(|gatherer| gatherer.waits(&node.ends, guest.windows)) {
            std::thread::yield_now();
            AGAIN
        } else {
            guest.fire(node, index, natives)
        };
        node.guest = Some(guest);
        outcome
    }

    fn fire(&mut self, node: &mut Node, index: usize, natives: &Natives) -> Outcome {
        let mut is_cut = node.open(self.windows);
        let state = if self.is_tentative { node.state().to_vec() } else { Vec::new() };
        let attempt = self.attempt(node, index, natives);
        let result = match attempt {
            Ok(result) => result,
            Err(claim) => {
                node.state()[..state.len()].copy_from_slice(&state);
                if self.buffers.iter().any(|buffer| buffer.shadow != 0) {
                    *self.failures.entry(claim).or_default() += 1;
                    self.is_stranded = true;
                    // This ends the phase, as an exit does.
                    natives.note_exit();
                    return AGAIN;
                }
                is_cut = node.open(self.windows);
                node.run(None, index, natives)
            }
        };
        let moved = self.close(node, state);
        if let (Err(claim), 1..) = (attempt, moved) {
            *self.failures.entry(claim).or_default() += 1;
        }
        node.conclude(result, moved, is_cut)
    }

    /// A version that is not tentative runs its own loops when a kernel declines, so it fails only before it starts.
    fn attempt(&mut self, node: &mut Node, index: usize, natives: &Natives) -> Attempt<i32> {
        let result = self.lane.run(&self.buffers, self.is_tentative, || node.run(Some(self.run), index, natives))?;
        let mut outcome = if result == call::STOPPED { Err("no kernel declined") } else { Ok(()) };
        for (port, end) in shadowed(&node.ends, &self.buffers) {
            let Range { start, end: stop } = end.ring.offsets(&end.progress(&node.ports()[port]));
            end.ring.mirror_by(start, stop, |from, to, bytes| {
                if outcome.is_ok() && bytes > 0 {
                    // SAFETY: the writer has these bytes to itself.
                    outcome =
                        unsafe { self.lane.driver.copy(&self.buffers[port], Route::WithinShadow, [from, to], bytes) };
                }
            });
        }
        outcome.map(|()| result)
    }

    /// Gives the bytes that the call moved. `state` is from before it.
    fn close(&mut self, node: &mut Node, state: Vec<u8>) -> usize {
        if shadowed(&node.ends, &self.buffers).next().is_none() {
            return node.ends_and_ports().map(|(end, port)| end.close(port)).sum();
        }
        let moves: Vec<_> = node.ends_and_ports().map(|(end, port)| end.progress(port)).collect();
        let ends = node.ends_and_ports();
        let moved =
            ends.map(|(end, port)| if end.reader.is_some() { end.advance(port) } else { end.close(port) }).sum();
        if moved > 0 {
            self.journal.push(Entry { state, moves });
            self.journal.release(&mut node.ends, &self.buffers);
        }
        // It must hear when its tokens have been read.
        shadowed(&node.ends, &self.buffers).for_each(|(_, end)| end.set_waiting(true));
        moved
    }
}
