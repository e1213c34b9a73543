//! What `RAISE_STATS=1` prints.

use std::fmt::Write;
use std::time::Instant;

use crate::error::{self, counted};
use crate::network::Network;
use crate::worker::now;

pub struct Stats {
    instant: Instant,
    ticks: u64,
}

impl Stats {
    pub fn start() -> Self {
        Self { instant: Instant::now(), ticks: now() }
    }

    /// `threads` says where each node ran last.
    pub fn print(&self, network: &Network, threads: &[usize]) {
        let elapsed = self.instant.elapsed().as_secs_f64() * 1e3;
        let per_tick = elapsed / now().saturating_sub(self.ticks).max(1) as f64;
        let count = threads.iter().max().map_or(1, |last| last + 1);
        let mut text = format!("raise: the network ran for {elapsed:.3} ms, last on {}", counted(count, "thread"));
        for &index in &network.declared {
            let (name, usage) = (&network.nodes[index].name, network.nodes[index].usage);
            let (time, calls) = (usage.ticks as f64 * per_tick, counted(usage.calls as usize, "call"));
            write!(text, "\nraise: {name}: {time:.3} ms, {calls}, thread {}", threads[index]).ok();
            if let Some(guest) = &network.nodes[index].guest {
                text += ", on the GPU";
                for (claim, &times) in &guest.failures {
                    let times = counted(times, "time");
                    write!(text, "\nraise: {name}: left the GPU {times}, could not confirm that {claim}").ok();
                }
            }
        }
        for remark in &network.gpu.remarks {
            write!(text, "\nraise: {remark}").ok();
        }
        for (&channel, before) in &network.grown {
            let (name, token) = (network.name(channel), network.end(channel).ring.token);
            let (before, after) = (before / token, network.reader(channel).capacity / token);
            write!(text, "\nraise: {name}: grew from {before} to {after} tokens").ok();
        }
        error::note(format_args!("{text}"));
    }
}
