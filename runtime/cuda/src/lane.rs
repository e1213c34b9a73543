//! The sessions of one actor of a dataflow network: its own streams, and its channels.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ops::Range;
use std::{mem, ptr, slice};

use raise_cuda_loader::interface::{self, Buffer, Claim};

use crate::device;
use crate::failure::{Result, claim};
use crate::session::Session;
use crate::shape::Shape;
use crate::workspace::Workspace;

/// How many sessions of one actor may run at once.
const MOST_STREAMS: usize = 4;

struct Lane {
    buffers: Vec<Buffer>,
    is_tentative: bool,
    idle: Vec<Workspace>,
    /// The sessions that have closed without waiting, oldest first.
    running: VecDeque<Session>,
    /// Of those that have ended since.
    outcome: Result,
}

/// Where an array is, if it is part of a channel.
#[derive(Clone)]
pub enum Home {
    Elsewhere,
    /// It is one block of pinned memory.
    Pinned,
    /// It is one block of a shadow, at this address.
    Shadow(u64),
    /// It is spread over these offsets of a shadow, so it passes through the host.
    Scattered(Buffer, Range<usize>),
}

thread_local! {
    static CURRENT: Cell<*mut Lane> = const { Cell::new(ptr::null_mut()) };
}

fn with_current<T>(work: impl FnOnce(Option<&mut Lane>) -> T) -> T {
    // SAFETY: a lane is current on one thread, and no `work` in this file comes back here.
    work(unsafe { CURRENT.get().as_mut() })
}

pub unsafe extern "C" fn enter(
    lane: &mut interface::Lane,
    buffers: *const Buffer,
    count: usize,
    is_tentative: bool,
) -> Claim {
    claim(device::get().map(|_| {
        if lane.is_null() {
            let (buffers, idle, running) = Default::default();
            *lane = Box::into_raw(Box::new(Lane { buffers, is_tentative, idle, running, outcome: Ok(()) })).cast();
        }
        // SAFETY: the lane was made here, and the caller gives so many buffers.
        let (lane, buffers) = unsafe { (&mut *lane.cast::<Lane>(), slice::from_raw_parts(buffers, count)) };
        buffers.clone_into(&mut lane.buffers);
        lane.is_tentative = is_tentative;
        CURRENT.set(lane);
    }))
}

pub unsafe extern "C" fn leave(lane: interface::Lane) -> Claim {
    CURRENT.set(ptr::null_mut());
    // SAFETY: `enter` made it.
    let lane = unsafe { &mut *lane.cast::<Lane>() };
    lane.wait_for_all_but(0);
    claim(mem::replace(&mut lane.outcome, Ok(())))
}

pub unsafe extern "C" fn retire(lane: interface::Lane) {
    if !lane.is_null()
        && let Ok(_current) = device::get().and_then(device::Device::enter)
    {
        // SAFETY: `enter` made it, and it is not used again.
        unsafe { Box::from_raw(lane.cast::<Lane>()) }.idle.into_iter().for_each(Workspace::give_back);
    }
}

impl Lane {
    fn wait_for_all_but(&mut self, count: usize) {
        for session in self.running.drain(..self.running.len().saturating_sub(count)) {
            // SAFETY: such a session stores nothing.
            let outcome = unsafe { session.finish(|workspace| self.idle.push(workspace)) };
            self.outcome = self.outcome.and(outcome);
        }
    }
}

/// One of the current actor's own, if there is such an actor.
pub fn borrow() -> Result<Workspace> {
    let own = with_current(|lane| {
        let lane = lane?;
        lane.wait_for_all_but(MOST_STREAMS - 1);
        lane.idle.pop()
    });
    own.map_or_else(Workspace::borrow, Ok)
}

pub fn give_back(workspace: Workspace) {
    with_current(|lane| match lane {
        Some(lane) => lane.idle.push(workspace),
        None => workspace.give_back(),
    });
}

pub fn is_tentative() -> bool {
    with_current(|lane| lane.is_some_and(|lane| lane.is_tentative))
}

/// Lets a session go on until the current actor leaves.
pub fn keep_running(session: Session) {
    with_current(|lane| lane.map(|lane| lane.running.push_back(session)));
}

pub fn home(shape: &Shape) -> Home {
    let Some(span) = shape.span() else { return Home::Elsewhere };
    let holds = |buffer: &&Buffer| (buffer.host..buffer.host + buffer.bytes).contains(&span.start);
    match (with_current(|lane| lane?.buffers.iter().find(holds).copied()), shape.as_block()) {
        (Some(Buffer { host, shadow: shadow @ 1.., .. }), Some(block)) => {
            Home::Shadow(shadow + (block.addr() - host) as u64)
        }
        (Some(buffer @ Buffer { host, bytes, shadow: 1.., .. }), None) => {
            Home::Scattered(buffer, span.start - host..bytes.min(span.end - host))
        }
        (Some(Buffer { is_pinned: true, .. }), Some(_)) => Home::Pinned,
        _ => Home::Elsewhere,
    }
}
