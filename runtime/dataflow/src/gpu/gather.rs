//! Lets tokens gather before a launch, for as long as more keep coming.

use raise_policy::TICKS_PER_MICROSECOND;

use crate::channel::{End, Side};
use crate::worker::now;

/// How long another thread may take between its deliveries.
const PAUSE: u64 = 250 * TICKS_PER_MICROSECOND;
/// The longest that a token waits for others.
const PATIENCE: u64 = 5_000 * TICKS_PER_MICROSECOND;

#[derive(Default)]
pub struct Gatherer {
    /// All the bytes that had been written at the last look.
    seen: usize,
    /// When tokens first came since the last launch, and when they last did.
    arrivals: Option<[u64; 2]>,
}

impl Gatherer {
    /// Whether to look again before a call that may take so many windows.
    pub fn waits(&mut self, ends: &[End], windows: usize) -> bool {
        // What comes from another actor on the GPU has gathered already.
        let mut inputs = ends.iter().filter(|end| end.reader.is_some() && end.ring.writer.party.side == Side::Cpu);
        let (written, now) = (inputs.clone().map(|end| end.ring.writer.position()).sum(), now());
        let has_grown = std::mem::replace(&mut self.seen, written) != written;
        if has_grown {
            self.arrivals = Some([self.arrivals.map_or(now, |[first, _]| first), now]);
        }
        self.arrivals = self.arrivals.filter(|&[first, last]| {
            let may_come = has_grown || now.wrapping_sub(last) < PAUSE && inputs.clone().any(End::is_crossing);
            may_come && now.wrapping_sub(first) < PATIENCE && !inputs.any(|end| end.has_plenty(windows))
        });
        self.arrivals.is_some()
    }
}
