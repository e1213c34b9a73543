//! The calls of an actor whose tokens exist only on the device, which the CPU can make again if the device is lost.
//!
//! Until those tokens have been read, the actor keeps its state from before the call, and does not give up the tokens
//! that it read. Its readers do the same, so a chain leads back to tokens that the host holds.

use std::collections::VecDeque;
use std::ops::Range;

use raise_cuda_loader::interface::{Buffer, Route};

use super::driver::{Attempt, Driver};
use crate::Port;
use crate::channel::End;
use crate::error::{Error, Result};
use crate::memory::Block;
use crate::natives::Natives;
use crate::node::Node;

/// An actor with so much in copies of its state waits for its readers.
const MOST_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Journal(VecDeque<Entry>);

pub struct Entry {
    pub state: Vec<u8>,
    /// The positions that each end moved over.
    pub moves: Vec<Range<usize>>,
}

/// The outputs that have shadows. `buffers` has one for each end.
pub fn shadowed<'a>(ends: &'a [End], buffers: &'a [Buffer]) -> impl Iterator<Item = (usize, &'a End)> {
    ends.iter().enumerate().filter(|&(port, end)| end.reader.is_none() && buffers[port].shadow != 0)
}

impl Journal {
    pub fn push(&mut self, entry: Entry) {
        self.0.push_back(entry);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.0.front().is_some_and(|entry| entry.state.len() * self.0.len() >= MOST_BYTES)
    }

    /// Forgets the calls whose tokens have all been read, and says whether there were any.
    pub fn release(&mut self, ends: &mut [End], buffers: &[Buffer]) -> bool {
        let is_read =
            |entry: &&Entry| shadowed(ends, buffers).all(|(at, end)| end.ring.oldest() >= entry.moves[at].end);
        let count = self.0.iter().take_while(is_read).count();
        self.forget(count, ends);
        count > 0
    }

    /// The host must have all the tokens.
    pub fn clear(&mut self, ends: &mut [End]) {
        self.forget(self.0.len(), ends);
    }

    fn forget(&mut self, count: usize, ends: &mut [End]) {
        let last = self.0.drain(..count).next_back();
        for (end, moved) in ends.iter_mut().zip(last.iter().flat_map(|entry| &entry.moves)) {
            if end.reader.is_some() {
                end.publish(moved.end);
            }
        }
    }

    /// Copies to the host the tokens that are still needed. No node may be running.
    pub fn fetch(&self, driver: Driver, ends: &[End], buffers: &[Buffer]) -> Attempt {
        for (port, End { ring, .. }) in shadowed(ends, buffers) {
            for moved in self.0.iter().map(|entry| &entry.moves[port]).filter(|moved| !moved.is_empty()) {
                let whole = ring.offsets(moved);
                let start = whole.start + ring.oldest().saturating_sub(moved.start);
                if start < whole.end {
                    // SAFETY: the actor wrote these bytes of the shadow.
                    unsafe { driver.copy(&buffers[port], Route::ToHost, [start; 2], whole.end - start) }?;
                    ring.mirror(whole.start, whole.end);
                }
            }
        }
        Ok(())
    }

    /// Computes them again on the CPU. The nodes before this one have done so, and none is running.
    pub fn replay(&self, node: &mut Node, buffers: &[Buffer], index: usize, natives: &Natives) -> Result<()> {
        let present = node.state().to_vec();
        for Entry { state, moves } in &self.0 {
            // The tokens that went to the host are there still, or have been read.
            let mut spare = Vec::new();
            for (((end, port), moved), buffer) in node.ends_and_ports().zip(moves).zip(buffers) {
                let cursor = match end.reader.is_none() && buffer.shadow == 0 {
                    true => spare.push_mut(Block::zeroed(moved.len())?).at(0),
                    false => end.ring.extent().0.wrapping_add(end.ring.offsets(moved).start),
                };
                *port = Port { cursor, end: cursor.wrapping_add(moved.len()), wanted: 0, is_cut: 0 };
            }
            node.state().copy_from_slice(state);
            node.run(None, index, natives);
            if node.ports().iter().any(|port| port.cursor != port.end) {
                let name = &node.name;
                return Err(Error::Data(format!("the GPU lost tokens of {name}, which fires differently on the CPU")));
            }
            for (port, End { ring, .. }) in shadowed(&node.ends, buffers).filter(|(port, _)| !moves[*port].is_empty()) {
                let Range { start, end } = ring.offsets(&moves[port]);
                ring.mirror(start, end);
            }
        }
        node.state().copy_from_slice(&present);
        Ok(())
    }
}
