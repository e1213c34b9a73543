//! Finds actors that fire for ever to no effect, such as one with an idle action, so that they neither keep a thread
//! busy nor the network from ending.

use crate::{Port, text};

/// Most runs of calls that move no token are shorter, and never pay for a copy of the state.
const FIRST_SNAPSHOT: u64 = 4;

/// A run of calls that moved no token, printed nothing and saw the same ports. Without externals, only the state
/// decides what the next one does, so the run is endless if a state comes again. This is Brent's search for a cycle.
#[derive(Default)]
pub struct Spin {
    calls: u64,
    ends: Vec<usize>,
    prints: u64,
    /// The state after the last call whose number was a power of two.
    snapshot: Option<Vec<u8>>,
    is_endless: bool,
}

impl Spin {
    /// Notes a call that moved nothing, and says whether more would be useless until the ports change.
    #[cold]
    pub fn is_endless(&mut self, state: &[u8], ports: &[Port]) -> bool {
        let (ends, prints) = (ports.iter().map(|port| port.end.addr()).collect(), text::prints());
        if self.ends != ends || (self.prints != prints && !self.is_endless) {
            *self = Self { ends, prints, ..Self::default() };
        }
        self.calls += 1;
        self.is_endless = self.is_endless || self.snapshot.as_deref() == Some(state);
        if !self.is_endless && self.calls >= FIRST_SNAPSHOT && self.calls.is_power_of_two() {
            self.snapshot = Some(state.to_vec());
        }
        self.is_endless
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_endless(states: impl Iterator<Item = u32>) -> Option<usize> {
        let mut spin = Spin::default();
        states.take(1000).position(|state| spin.is_endless(&state.to_le_bytes(), &[]))
    }

    #[test]
    fn a_run_is_endless_once_a_state_comes_again() {
        assert_eq!(first_endless((0..20).chain((20..23).cycle())), Some(34));
        assert_eq!(first_endless(0..), None);
    }
}
