//! Runs a network a round at a time, on the thread of a program that feeds and drains its ports.

use std::ffi::{OsString, c_int};

use crate::boundary::Boundary;
use crate::description::Description;
use crate::ending::Ending;
use crate::error::{self, Result};
use crate::natives::Natives;
use crate::network::Network;
use crate::options::Options;
use crate::stats::Stats;
use crate::worker::Timing;
use crate::{mapping, stream};

pub struct Library {
    network: Network,
    ending: Ending,
    /// The nodes of the network's own ports.
    inputs: Vec<usize>,
    outputs: Vec<usize>,
    stats: Option<Stats>,
    /// Whether the last step reported a deadlock, so that the next need not.
    is_deadlocked: bool,
}

impl Library {
    pub fn new(mut description: Description, arguments: &[OsString]) -> Result<Self> {
        let options = Options::parse(arguments, &description, false)?;
        mapping::apply(&options.mappings, &mut description)?;
        let stats = options.wants_stats.then(Stats::start);
        let (inputs, outputs) = (description.inputs.list.len(), description.outputs.list.len());
        let boundaries = (0..inputs + outputs).map(|_| Boundary::Caller).collect();
        let network = Network::new(&mut description, boundaries, Natives::new(options))?;
        let (inputs, outputs) = network.declared[description.instances.len()..].split_at(inputs);
        let (inputs, outputs) = (inputs.to_vec(), outputs.to_vec());
        Ok(Self { ending: Ending::new(&network), network, inputs, outputs, stats, is_deadlocked: false })
    }

    pub fn step(&mut self) -> c_int {
        let (network, timing) = (&mut self.network, if self.stats.is_some() { Timing::Counted } else { Timing::Off });
        let mut goes_on = || Ok(self.ending.sweep(network, timing)? || self.ending.resolve(network, timing)?);
        let result: Result<bool> = goes_on();
        let was_deadlocked = std::mem::replace(&mut self.is_deadlocked, result.is_err());
        result.map(c_int::from).unwrap_or_else(|error| {
            if !was_deadlocked {
                error::report(error);
            }
            -1
        })
    }

    /// # Safety
    /// `tokens` holds `count` tokens of that input.
    pub unsafe fn push(&mut self, port: c_int, tokens: *const u8, count: i64) -> i64 {
        let node = self.inputs.get(port as usize).copied();
        // SAFETY: the caller's promise, and the ring has that much room.
        self.transfer(node, count, |ring, done, bytes| unsafe { ring.copy_from(tokens.add(done), bytes) })
    }

    /// # Safety
    /// `tokens` has room for `count` tokens of that output.
    pub unsafe fn pop(&mut self, port: c_int, tokens: *mut u8, count: i64) -> i64 {
        let node = self.outputs.get(port as usize).copied();
        // SAFETY: the caller's promise, and the ring holds that much.
        self.transfer(node, count, |ring, done, bytes| unsafe { ring.copy_to(tokens.add(done), bytes) })
    }

    /// Moves up to `count` tokens. `copy` gets each piece of the ring, the bytes before it, and its length.
    fn transfer(&mut self, node: Option<usize>, count: i64, copy: impl Fn(*mut u8, usize, usize)) -> i64 {
        let Some(node) = node else { return 0 };
        let end = &mut self.network.nodes[node].ends[0];
        let (token, mut done) = (end.ring.token, 0);
        let total = (count.max(0) as usize).saturating_mul(token);
        loop {
            let mut port =
                crate::Port { cursor: std::ptr::null_mut(), end: std::ptr::null_mut(), wanted: 0, is_cut: 0 };
            end.open(&mut port, usize::MAX);
            let bytes = (port.end.addr() - port.cursor.addr()).min(total - done);
            if bytes == 0 {
                return (done / token) as i64;
            }
            copy(port.cursor, done, bytes);
            port.cursor = port.cursor.wrapping_add(bytes);
            done += end.close(&port);
        }
    }

    pub fn finish(self) {
        if let Some(stats) = &self.stats {
            stats.print(&self.network, &vec![0; self.network.nodes.len()]);
        }
        if let Err(error) = self.network.natives.finish().and(stream::flush_standard_output()) {
            error::report(error);
        }
    }
}
