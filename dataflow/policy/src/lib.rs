//! The rules by which a network is scheduled. The runtime follows them, and so does a replay that predicts its time.

pub mod graph;
mod ready;
pub mod sizes;
pub mod windows;

pub use ready::Ready;

/// The policy counts in ticks of the time-stamp counter, and takes them to come at this rate.
pub const TICKS_PER_MICROSECOND: u64 = 2500;
/// How long an idle thread waits for work before it sleeps.
pub const PATIENCE: u64 = 500 * TICKS_PER_MICROSECOND;
/// The actors on the GPU share so many threads.
pub const MOST_GPU_THREADS: usize = 8;
