//! Lock-free rings with one writer and any number of readers, read and written in place. All sizes are in bytes.
//!
//! A ring is followed by slack that stands for its start, so that a window which crosses the end is contiguous. The writer
//! keeps the two alike before it publishes. A reader is in the slack only while its published position is before the end
//! of the ring, and that keeps the writer from coming round to the slack again.

use std::ops::Range;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};

use raise_policy::windows;

use crate::Port;
use crate::error::Result;
use crate::gpu::Lease;
use crate::memory::Block;

pub struct Ring {
    /// What the GPU's driver holds for it. That ends before the memory does.
    pub lease: Mutex<Option<Lease>>,
    memory: Block,
    size: usize,
    /// The most that a reader's window can reach past the end.
    mirrored: usize,
    /// The same for any window, the writer's too.
    slack: usize,
    pub token: usize,
    pub writer: Mark,
    pub readers: Box<[Mark]>,
}

/// How far one party has come, on a cache line that only it writes.
#[repr(align(64))]
pub struct Mark {
    position: AtomicUsize,
    /// Whether it found its port too short. Only a party on the same thread may rely on this.
    is_waiting: AtomicBool,
    pub party: Party,
}

#[derive(Clone, Copy)]
pub struct Party {
    /// Only an unconnected input has a writer without a node.
    pub node: Option<u32>,
    /// A position among the node's ports.
    pub port: u32,
    pub window: usize,
    /// For a reader, how far the writer may be ahead of it.
    pub capacity: usize,
    /// Whether the user gave that capacity.
    pub is_fixed: bool,
    pub side: Side,
}

/// What touches a party's tokens.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Cpu,
    Both,
    Gpu,
}

impl Mark {
    fn new(party: Party, position: usize) -> Self {
        Self { position: position.into(), is_waiting: true.into(), party }
    }

    pub fn position(&self) -> usize {
        self.position.load(Acquire)
    }

    pub fn is_waiting(&self) -> bool {
        self.is_waiting.load(Relaxed)
    }

    pub fn node(&self) -> Option<usize> {
        self.party.node.map(|node| node as usize)
    }
}

impl Ring {
    /// The writer's capacity is the least size, which matters if nobody reads.
    pub fn new(token: usize, writer: Party, readers: &[Party]) -> Result<Self> {
        let size = readers.iter().map(|reader| reader.capacity).fold(writer.capacity.max(token), usize::max);
        let mirrored = readers.iter().map(|reader| reader.window).fold(token, usize::max) - token;
        let slack = mirrored.max(writer.window.saturating_sub(token));
        let is_plain = readers.iter().chain([&writer]).all(|party| party.side == Side::Cpu);
        let memory = if is_plain { Block::zeroed } else { Block::in_pages }(size.saturating_add(slack))?;
        let readers = readers.iter().map(|&reader| Mark::new(reader, 0)).collect();
        let (lease, writer) = (Mutex::default(), Mark::new(writer, 0));
        Ok(Self { lease, memory, size, mirrored, slack, token, writer, readers })
    }

    /// A copy in which some readers have larger capacities. No party may be running.
    pub fn widened(&self, capacities: &[(usize, usize)]) -> Result<Self> {
        let mut parties: Vec<Party> = self.readers.iter().map(|reader| reader.party).collect();
        for &(reader, capacity) in capacities {
            parties[reader].capacity = capacity;
        }
        let ring = Self::new(self.token, self.writer.party, &parties)?;
        let written = self.writer.position();
        ring.writer.position.store(written, Relaxed);
        for (new, old) in ring.readers.iter().zip(&self.readers) {
            new.position.store(old.position(), Relaxed);
        }
        let mut position = self.oldest();
        while position < written {
            let (from, to) = (position % self.size, position % ring.size);
            let length = (written - position).min(self.size - from).min(ring.size - to);
            // SAFETY: both ranges end within their rings.
            unsafe { ptr::copy_nonoverlapping(self.memory.at(from), ring.memory.at(to), length) };
            ring.mirror(to, to + length);
            position += length;
        }
        Ok(ring)
    }

    /// What a reader has yet to read.
    pub fn unread(&self, reader: usize) -> usize {
        self.writer.position() - self.readers[reader].position()
    }

    /// The position of the first token that a reader still needs.
    pub fn oldest(&self) -> usize {
        self.readers.iter().map(Mark::position).fold(self.writer.position(), usize::min)
    }

    /// The start and the length of its memory, with the slack.
    pub fn extent(&self) -> (*mut u8, usize) {
        (self.memory.at(0), self.size + self.slack)
    }

    /// The offsets of the positions that one call moved over, which may reach into the slack.
    pub fn offsets(&self, positions: &Range<usize>) -> Range<usize> {
        let start = positions.start % self.size;
        start..start + positions.len()
    }

    /// Makes the start and the slack agree on a range that has just been written.
    #[inline]
    pub fn mirror(&self, start: usize, end: usize) {
        self.mirror_by(start, end, |from, to, length| {
            // SAFETY: the slack is long enough. The writer had room for these bytes, so no reader sees either range.
            unsafe { ptr::copy(self.memory.at(from), self.memory.at(to), length) }
        });
    }

    /// The same with a function that copies from one offset to another.
    #[inline]
    pub fn mirror_by(&self, start: usize, end: usize, mut copy: impl FnMut(usize, usize, usize)) {
        if start < self.mirrored {
            copy(start, self.size + start, end.min(self.mirrored) - start);
        }
        if end > self.size {
            copy(self.size, 0, end - self.size);
        }
    }
}

/// One party's hold on a ring.
pub struct End {
    pub ring: Arc<Ring>,
    /// A position among the ring's readers. Without one, this is the writer.
    pub reader: Option<usize>,
    position: usize,
    offset: usize,
    window: usize,
    /// The most that one call may move.
    stride: usize,
    /// Whether the last call moved anything.
    pub has_moved: bool,
    /// How many calls did.
    pub transfers: u64,
}

impl End {
    pub fn new(ring: Arc<Ring>, reader: Option<usize>) -> Self {
        let mark = reader.map_or(&ring.writer, |reader| &ring.readers[reader]);
        let (position, window) = (mark.position(), mark.party.window.max(ring.token));
        let offset = position % ring.size;
        Self { ring, reader, position, offset, window, stride: usize::MAX, has_moved: false, transfers: 0 }
    }

    pub fn move_to(&mut self, ring: Arc<Ring>) {
        *self = Self { transfers: self.transfers, stride: self.stride, ..Self::new(ring, self.reader) };
    }

    /// All that has passed through this end.
    pub fn position(&self) -> usize {
        self.position
    }

    /// The parties at the other end.
    #[inline]
    pub fn peers(&self) -> &[Mark] {
        if self.reader.is_some() { std::slice::from_ref(&self.ring.writer) } else { &self.ring.readers }
    }

    pub fn set_crossing(&mut self, is_crossing: bool) {
        self.stride = if is_crossing { windows::stride(self.ring.size, self.window) } else { usize::MAX };
    }

    pub fn is_crossing(&self) -> bool {
        self.stride != usize::MAX
    }

    /// Whether a reader has so many windows to read, or a quarter of what it can have.
    pub fn has_plenty(&self, windows: usize) -> bool {
        let there = self.ring.writer.position() - self.position;
        there / self.window >= windows || there >= self.mark().party.capacity / 4
    }

    #[inline]
    fn mark(&self) -> &Mark {
        self.reader.map_or(&self.ring.writer, |reader| &self.ring.readers[reader])
    }

    pub fn windows_held(&self) -> usize {
        self.ring.size / self.window
    }

    /// Shows an actor up to `windows` windows, and says whether there is more.
    #[inline]
    pub fn open(&self, port: &mut Port, windows: usize) -> bool {
        let ring = &*self.ring;
        let (there, overhang) = match self.reader {
            Some(_) => (ring.writer.position() - self.position, ring.mirrored),
            None => {
                let room = |reader: &Mark| reader.party.capacity - (self.position - reader.position());
                (ring.readers.iter().map(room).fold(usize::MAX, usize::min), ring.slack)
            }
        };
        let contiguous = ring.size + overhang - self.offset;
        let shown = there.min(contiguous).min(self.stride).min(self.window.saturating_mul(windows));
        let (cursor, is_cut) = (ring.memory.at(self.offset), shown < there);
        *port = Port { cursor, end: cursor.wrapping_add(shown), wanted: 0, is_cut: is_cut.into() };
        is_cut
    }

    /// Publishes what the actor has done since `open`, and says how many bytes that was.
    #[inline]
    pub fn close(&mut self, port: &Port) -> usize {
        let moved = self.advance(port);
        if moved > 0 {
            self.publish(self.position);
        }
        moved
    }

    /// The positions that the actor has moved over since `open`.
    pub fn progress(&self, port: &Port) -> Range<usize> {
        self.position..self.position + (port.cursor.addr() - self.ring.memory.at(self.offset).addr())
    }

    /// Closes without publishing.
    #[inline]
    pub fn advance(&mut self, port: &Port) -> usize {
        self.set_waiting(port.wanted != 0);
        let ring = &*self.ring;
        let moved = port.cursor.addr() - ring.memory.at(self.offset).addr();
        self.has_moved = moved > 0;
        if self.has_moved {
            let end = self.offset + moved;
            if self.reader.is_none() {
                ring.mirror(self.offset, end);
            }
            self.offset = if end < ring.size { end } else { end - ring.size };
            self.position += moved;
            self.transfers += 1;
        }
        moved
    }

    #[inline]
    pub fn set_waiting(&self, is_waiting: bool) {
        // A store would take the line from another thread even if it changed nothing.
        if self.mark().is_waiting() != is_waiting {
            self.mark().is_waiting.store(is_waiting, Relaxed);
        }
    }

    /// Tells the other parties that this one is done with all before a position.
    #[inline]
    pub fn publish(&mut self, position: usize) {
        self.has_moved = true;
        self.mark().position.store(position, Release);
    }
}
