//! A running instance of an actor, or one of the network's own ports.

use std::ffi::c_void;
use std::{ptr, slice};

use crate::boundary::Boundary;
use crate::channel::End;
use crate::description::Kind;
use crate::error::Result;
use crate::fault::Blame;
use crate::gpu::Guest;
use crate::memory::{Block, Stack};
use crate::natives::Natives;
use crate::spin::Spin;
use crate::{Port, Run, call, profile};

/// Local arrays up to this size fit on any thread's stack.
const SMALL_STACK: usize = 64 << 10;
/// What a larger stack has besides twice the local arrays, for spills and externals.
pub const SPARE_STACK: usize = 8 << 20;

/// Aligned so that nodes on different threads share no cache line.
#[repr(align(64))]
pub struct Node {
    pub name: String,
    pub body: Body,
    /// Inputs first.
    pub ends: Vec<End>,
    ports: Block,
    /// The most windows that a call is shown at each port.
    pub windows: usize,
    pub mode: Mode,
    pub is_serial: bool,
    pub has_fired: bool,
    pub usage: Usage,
    /// Present if it runs on the GPU.
    pub guest: Option<Box<Guest>>,
    spin: Option<Box<Spin>>,
}

pub enum Body {
    Actor { run: Run, state: Block, bytes: usize, stack: Option<Stack> },
    Boundary(Box<Boundary>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Free,
    /// A source that may end the process, so it fires only when no token is in flight.
    Paced,
    /// It has called a native that exits.
    Exited,
    /// Another actor has, or nothing could tell whether this one runs.
    Stopped,
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub calls: u64,
    /// Only of calls that were timed.
    pub ticks: u64,
    pub bytes: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Outcome {
    pub has_fired: bool,
    /// Whether it may fire again even if no neighbour does.
    pub is_ready: bool,
}

impl Body {
    pub fn of(kind: &Kind, on_gpu: Option<&Kind>) -> Result<Self> {
        let locals = kind.stack.max(on_gpu.map_or(0, |version| version.stack));
        let stack = (locals > SMALL_STACK).then(|| locals.saturating_mul(2).saturating_add(SPARE_STACK));
        Ok(Body::Actor {
            run: kind.run,
            state: Block::zeroed(kind.state)?,
            bytes: kind.state,
            stack: stack.map(Stack::new).transpose()?,
        })
    }
}

impl Node {
    pub fn new(name: String, body: Body, ends: Vec<End>, is_serial: bool) -> Result<Self> {
        let (ports, usage) = (Block::zeroed(ends.len() * size_of::<Port>())?, Usage::default());
        Ok(Self {
            name,
            body,
            ends,
            ports,
            windows: raise_policy::windows::MOST,
            mode: Mode::Free,
            is_serial,
            has_fired: false,
            usage,
            guest: None,
            spin: None,
        })
    }

    /// The ports as the last call left them.
    pub fn ports(&self) -> &[Port] {
        // SAFETY: the block holds a port for each end, and zeros are a port.
        unsafe { slice::from_raw_parts(self.ports.at(0).cast(), self.ends.len()) }
    }

    pub fn is_live(&self) -> bool {
        matches!(self.mode, Mode::Free | Mode::Paced)
    }

    /// Whether no channel leads to it.
    pub fn is_source(&self) -> bool {
        self.ends.iter().all(|end| end.reader.is_none() || end.ring.writer.node().is_none())
    }

    /// Whether no channel leads from it.
    pub fn is_sink(&self) -> bool {
        self.ends.iter().all(|end| end.reader.is_some() || end.ring.readers.is_empty())
    }

    pub fn boundary(&mut self) -> Option<&mut Boundary> {
        if let Body::Boundary(boundary) = &mut self.body { Some(boundary) } else { None }
    }

    /// The same, with the ends that they belong to.
    #[inline]
    pub fn ends_and_ports(&mut self) -> impl Iterator<Item = (&mut End, &mut Port)> {
        // SAFETY: as in `ports`, and `self` is borrowed for as long.
        let ports: &mut [Port] = unsafe { slice::from_raw_parts_mut(self.ports.at(0).cast(), self.ends.len()) };
        self.ends.iter_mut().zip(ports)
    }

    pub fn state(&mut self) -> &mut [u8] {
        match &self.body {
            // SAFETY: the block is that long, and the actor is not running.
            Body::Actor { state, bytes, .. } => unsafe { slice::from_raw_parts_mut(state.at(0), *bytes) },
            Body::Boundary(_) => &mut [],
        }
    }

    /// Calls the actor once, and publishes what it read and wrote. `index` is its place in the network.
    #[inline]
    pub fn call(&mut self, index: usize, natives: &Natives) -> Outcome {
        if self.guest.is_some() {
            return Guest::call(self, index, natives);
        }
        let is_cut = self.open(self.windows);
        let result = self.run(None, index, natives);
        let moved = self.ends_and_ports().map(|(end, port)| end.close(port)).sum();
        if result == call::STOPPED {
            self.mode = Mode::Exited;
            natives.note_exit();
        }
        self.conclude(result, moved, is_cut)
    }

    /// Shows the actor up to so many windows at each port, and says whether any has more.
    #[inline]
    pub fn open(&mut self, windows: usize) -> bool {
        self.ends_and_ports().fold(false, |is_cut, (end, port)| end.open(port, windows) | is_cut)
    }

    /// Runs the actor, or another `version` of it, on the ports as they are.
    #[inline]
    pub fn run(&mut self, version: Option<Run>, index: usize, natives: &Natives) -> i32 {
        let (_blame, ports) = (Blame::on(&self.name), self.ports.at(0).cast::<Port>());
        match &mut self.body {
            // SAFETY: the actor keeps to its description, from which its state, its stack and its ports were made.
            Body::Actor { run, state, stack, .. } => unsafe {
                let state = state.at(0).cast::<c_void>();
                if self.is_serial || stack.is_some() || version.is_some() {
                    profile::note_caller(index);
                    let top = stack.as_ref().map_or(ptr::null_mut(), Stack::top);
                    call::guarded(version.unwrap_or(*run), state, ports, top, natives, index)
                } else {
                    run(state, ports)
                }
            },
            // SAFETY: it has one port.
            Body::Boundary(boundary) => boundary.run(unsafe { &mut *ports }).into(),
        }
    }

    /// Counts a call that gave this result and moved so many bytes.
    #[inline]
    pub fn conclude(&mut self, mut result: i32, moved: usize, is_cut: bool) -> Outcome {
        if let (Body::Actor { state, bytes, .. }, 0, 1, false) = (&self.body, moved, result, self.is_serial) {
            // SAFETY: the block is that long, and the actor is not running.
            let state = unsafe { slice::from_raw_parts(state.at(0), *bytes) };
            let mut spin = self.spin.take().unwrap_or_default();
            result = (!spin.is_endless(state, self.ports())).into();
            self.spin = Some(spin);
        } else if self.spin.is_some() {
            self.spin = None;
        }
        let has_fired = moved > 0 || result != 0;
        self.has_fired |= has_fired;
        self.usage.calls += 1;
        self.usage.bytes += moved as u64;
        Outcome { has_fired, is_ready: result > 0 || (is_cut && moved > 0) }
    }
}
