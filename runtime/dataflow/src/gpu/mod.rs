//! Actors on the GPU, and their channels. Apart from a [`Guest`]'s call, all of this happens while no node runs.
//!
//! Such an actor has a second version, with the same state, whose loops are kernels. The CPU's version initialises it,
//! and takes over any call that fails. Its rings are pinned, or have shadows on the device if no CPU touches them.

mod driver;
mod gather;
mod guest;
mod journal;

use std::collections::BTreeSet;
use std::env;
use std::sync::PoisonError;

use self::driver::Driver;
pub use self::driver::Lease;
pub use self::guest::Guest;
use crate::channel::{Ring, Side};
use crate::description::Description;
use crate::error::Result;
use crate::network::Network;

pub struct Gpu {
    /// Present if any actor is on the GPU.
    driver: Option<Driver>,
    has_shadows: bool,
    /// What statistics say about the network as a whole.
    pub remarks: BTreeSet<String>,
}

impl Gpu {
    /// Starts the GPU if an instance is mapped to it, and leaves on the CPU those that cannot go.
    pub fn start(description: &mut Description) -> Self {
        let takes_all = env::var("RAISE_GPU").is_ok_and(|setting| setting == "always" || setting == "1");
        let (mut driver, mut remarks) = (None, BTreeSet::new());
        for instance in &mut description.instances {
            if !(instance.is_on_gpu || takes_all && instance.partition.is_none()) {
                continue;
            }
            let obstacle = match &instance.version {
                Ok(_) => {
                    driver.get_or_insert_with(Driver::start).err().map(|it| format!("could not confirm that {it}"))
                }
                Err(reason) => Some(reason.to_string()),
            };
            instance.is_on_gpu = obstacle.is_none();
            remarks.extend(obstacle.map(|obstacle| format!("{}: stayed on the CPU: {obstacle}", instance.name)));
        }
        // A source that may end the process must find no token held back.
        Self { driver: driver.and_then(|started| started.ok()), has_shadows: !description.may_exit, remarks }
    }

    pub fn is_used(&self) -> bool {
        self.driver.is_some()
    }

    fn lease(&mut self, driver: Driver, ring: &Ring, components: &[usize]) -> Lease {
        let mut lease = Lease::new(driver, ring);
        // On a cycle, no order would do for a replay.
        let component = |node: Option<usize>| node.map(|node| components[node]);
        let is_private = ring.readers.iter().chain([&ring.writer]).all(|mark| mark.party.side == Side::Gpu)
            && ring.readers.iter().all(|reader| component(reader.node()) != component(ring.writer.node()));
        if self.has_shadows && is_private {
            let Err(claim) = lease.add_shadow(ring.oldest() < ring.writer.position()) else { return lease };
            self.remarks.insert(format!("a channel stayed on the host: could not confirm that {claim}"));
        }
        if let Err(claim) = lease.pin() {
            self.remarks.insert(format!("a channel was not pinned: could not confirm that {claim}"));
        }
        lease
    }
}

/// Puts on the GPU the instances that belong there, which have initialised.
pub fn move_in(network: &mut Network, description: &Description) {
    let Some(driver) = network.gpu.driver else { return };
    let windows = env::var("RAISE_GPU_FIRINGS").ok().and_then(|text| text.trim().parse().ok());
    let windows = windows.filter(|&count| count > 0).unwrap_or(usize::MAX);
    let on_cycles = network.channels().filter(|(from, to)| network.components[*from] == network.components[to.node]);
    let on_cycles: BTreeSet<usize> = on_cycles.map(|(writer, _)| writer).collect();
    for (instance, &index) in description.instances.iter().zip(&network.declared) {
        // Elsewhere, more tokens may only come once these have gone.
        let gathers = !description.may_exit && !on_cycles.contains(&index);
        let guest = description.kind_on_gpu(instance).map(|kind| Guest::new(kind, driver, windows, gathers));
        network.nodes[index].guest = guest.map(Box::new);
    }
    equip(network);
}

/// Pins each new ring of an actor on the GPU, or gives it a shadow. The host must have all the tokens of those.
pub fn equip(Network { nodes, components, gpu, .. }: &mut Network) {
    let Some(driver) = gpu.driver else { return };
    for node in nodes {
        let Some(guest) = &mut node.guest else { continue };
        let buffer = |ring: &Ring| {
            let mut lease = ring.lease.lock().unwrap_or_else(PoisonError::into_inner);
            let lease = lease.get_or_insert_with(|| gpu.lease(driver, ring, components));
            if !gpu.has_shadows && lease.buffer.shadow != 0 {
                *lease = gpu.lease(driver, ring, components);
            }
            lease.buffer
        };
        guest.buffers = node.ends.iter().map(|end| &*end.ring).map(buffer).collect();
    }
}

/// Gives the actors on the GPU threads after the others, so that their work overlaps.
pub fn give_threads(network: &Network, threads: &mut [usize]) {
    let first = threads.iter().max().map_or(0, |last| last + 1);
    let guests = threads.iter_mut().zip(&network.nodes).filter(|(_, node)| node.guest.is_some());
    guests.zip((first..first + raise_policy::MOST_GPU_THREADS).cycle()).for_each(|((thread, _), own)| *thread = own);
}

fn guests(network: &Network) -> impl Iterator<Item = &Guest> {
    network.gpu.driver.iter().flat_map(|_| &network.nodes).filter_map(|node| node.guest.as_deref())
}

/// After a failure, gives up the shadows, so that the CPU can take over any call.
pub fn recover(network: &mut Network) -> Result<()> {
    if guests(network).any(|guest| guest.is_stranded) {
        network.gpu.has_shadows = false;
        network.gpu.remarks.insert("after a failure, the channels on the GPU moved to the host".into());
        bring_back(network)?;
    }
    Ok(())
}

/// When nothing can fire, frees the tokens that journals hold, and says whether there were any.
pub fn settle(network: &mut Network) -> Result<bool> {
    let holds_tokens = guests(network).any(|guest| !guest.journal.is_empty());
    if holds_tokens { bring_back(network).map(|()| true) } else { Ok(false) }
}

/// Makes sure that the host has every token, and empties the journals.
fn bring_back(network: &mut Network) -> Result<()> {
    for (index, node) in network.nodes.iter_mut().enumerate() {
        let Some(guest) = node.guest.take() else { continue };
        let mut outcome = Ok(());
        if let Err(claim) = guest.journal.fetch(guest.lane.driver, &node.ends, &guest.buffers) {
            network.gpu.has_shadows = false;
            network.gpu.remarks.insert(format!("the CPU computed lost tokens again: could not confirm that {claim}"));
            outcome = guest.journal.replay(node, &guest.buffers, index, &network.natives);
        }
        node.guest = Some(guest);
        outcome?;
    }
    for node in &mut network.nodes {
        if let Some(guest) = &mut node.guest {
            guest.journal.clear(&mut node.ends);
            guest.is_stranded = false;
        }
    }
    equip(network);
    Ok(())
}
