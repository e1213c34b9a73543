//! What happens when no node is ready: whatever can still let the network go on, or else the verdict on its end.

use std::collections::VecDeque;

use crate::error::Result;
use crate::network::Network;
use crate::node::Mode;
use crate::waits::Waits;
use crate::worker::{Share, Timing, Whole, Worker, now};
use crate::{deadlock, gpu};

pub struct Ending {
    /// The paced sources, which take turns.
    paced: VecDeque<usize>,
}

impl Ending {
    pub fn new(network: &Network) -> Self {
        Self { paced: (0..network.nodes.len()).filter(|&index| network.nodes[index].mode == Mode::Paced).collect() }
    }

    /// Gives a window of room to the next paced source that will use it, and says whether there was one.
    pub fn pace(&mut self, worker: &mut Worker, whole: &mut Whole) -> bool {
        (0..self.paced.len()).any(|_| {
            let index = self.paced[0];
            self.paced.rotate_left(1);
            whole.with_node(index, |node, others| {
                node.windows = 1;
                node.mode == Mode::Paced && worker.call(index, node, others, &mut now())
            })
        })
    }

    /// Calls every node, and says whether any fired.
    pub fn sweep(&mut self, network: &mut Network, timing: Timing) -> Result<bool> {
        network.follow_exits();
        gpu::recover(network)?;
        let count = network.nodes.len();
        let mut whole = Whole { nodes: &mut network.nodes, natives: &network.natives };
        let mut worker = Worker::new(&mut whole, count, timing);
        Ok(worker.round(&mut whole) || self.pace(&mut worker, &mut whole) || gpu::settle(network)?)
    }

    /// After a sweep that fired nothing, says whether the network goes on. If not, it has ended normally.
    pub fn resolve(&mut self, network: &mut Network, timing: Timing) -> Result<bool> {
        // An action that moves no token goes unseen, but may have changed what an external tells an earlier node.
        if self.sweep(network, timing)? || grow(network)? || network.natives.announce_end_of_input() {
            return Ok(true);
        }
        if network.is_closing() { Ok(false) } else { deadlock::check(network).map(|()| false) }
    }
}

/// Doubles the channels that are too short, and says whether there were any.
pub fn grow(network: &mut Network) -> Result<bool> {
    let channels = Waits::of(network).too_short(network);
    network.double(&channels)?;
    Ok(!channels.is_empty())
}
