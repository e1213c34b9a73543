//! Queues of work, which runs only when something waits for it.

use std::ops::Range;

use crate::device::{Context, Device, Handle, Handles};
use crate::memory::{Memory, overlap};
use crate::status::{LAUNCH_FAILED, Outcome};

#[derive(Clone, Copy, PartialEq)]
pub struct Stream {
    number: usize,
    /// Whether its work keeps its order with that of the default stream.
    blocking: bool,
}

impl Stream {
    pub const DEFAULT: Self = Self { number: 0, blocking: true };

    fn is_ordered_with(self, other: Self) -> bool {
        self == other || (self.blocking && other.blocking && (self == Self::DEFAULT || other == Self::DEFAULT))
    }
}

/// What is done on a stream. It gets no memory if the device has faulted.
type Action = Box<dyn FnOnce(Option<&mut Memory>) -> Outcome + Send>;

struct Work {
    stream: Stream,
    /// The host's memory that it will use.
    host: Range<usize>,
    action: Action,
}

#[derive(Default)]
pub struct Streams {
    pub live: Handles<Stream>,
    created: usize,
    queue: Vec<Work>,
}

impl Streams {
    pub fn create(&mut self, blocking: bool) -> Handle {
        self.created += 1;
        self.live.insert(Stream { number: self.created, blocking })
    }

    /// Queues work that uses only the device's memory, and that a fault cancels.
    pub fn push(&mut self, stream: Stream, action: impl FnOnce(&mut Memory) + Send + 'static) {
        let action = |memory: Option<&mut Memory>| memory.map(action).ok_or(LAUNCH_FAILED);
        self.push_action(stream, 0..0, Box::new(action));
    }

    pub fn push_action(&mut self, stream: Stream, host: Range<usize>, action: Action) {
        self.queue.push(Work { stream, host, action });
    }

    pub fn will_use(&self, host: &Range<usize>) -> bool {
        self.queue.iter().any(|work| overlap(&work.host, host))
    }

    /// Takes the work of a stream, and the work that this has to follow.
    fn take(&mut self, stream: Stream) -> Vec<Work> {
        let mut waiting = if stream == Stream::DEFAULT { vec![stream] } else { Vec::new() };
        let (mut taken, mut left): (Vec<_>, Vec<_>) = self.queue.drain(..).rev().partition(|work| {
            let needed = work.stream == stream || waiting.iter().any(|later| later.is_ordered_with(work.stream));
            if needed && !waiting.contains(&work.stream) {
                waiting.push(work.stream);
            }
            needed
        });
        taken.reverse();
        left.reverse();
        self.queue = left;
        taken
    }
}

impl Device {
    /// The stream behind a handle, which is noted in the log.
    pub fn stream(&mut self, handle: Handle) -> Stream {
        const LEGACY: Handle = 1;
        let stream = if handle <= LEGACY { Stream::DEFAULT } else { *self.context.streams.live.get(handle) };
        self.note("stream", stream.number);
        stream
    }
}

impl Context {
    pub fn synchronise(&mut self, stream: Stream) -> Outcome {
        let work = self.streams.take(stream);
        self.run(work).or_else(|_| self.synchronise_all())
    }

    pub fn synchronise_all(&mut self) -> Outcome {
        let work = std::mem::take(&mut self.streams.queue);
        self.run(work)
    }

    fn run(&mut self, work: Vec<Work>) -> Outcome {
        for Work { action, .. } in work {
            self.faulted |= action((!self.faulted).then_some(&mut self.memory)).is_err();
        }
        if self.faulted { Err(LAUNCH_FAILED) } else { Ok(()) }
    }
}
