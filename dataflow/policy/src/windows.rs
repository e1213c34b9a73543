//! How much one call of an actor is shown at a port. A window is the most tokens that one firing takes there.

use crate::TICKS_PER_MICROSECOND;

/// More windows than a call can gain from.
pub const MOST: usize = 1 << 16;
/// A node is shown more tokens after a call shorter than this, and fewer after one longer than `LONG_CALL`.
const SHORT_CALL: u64 = 25 * TICKS_PER_MICROSECOND;
const LONG_CALL: u64 = 200 * TICKS_PER_MICROSECOND;
/// An actor may fire this many times at once in the lanes of vectors, and would take hardly less time for fewer.
const VECTOR_WINDOWS: usize = 128;

/// The windows for the call after one that took `ticks`. `held` gives the windows that each of its channels holds.
///
/// Short calls let costly actors be measured early, and overlap once they are on different threads. But however long
/// they take, they grow to a vector's worth if the stream lasts and the channels hold several.
#[inline]
pub fn adapted(windows: usize, ticks: u64, had_more: bool, held: impl Iterator<Item = usize> + Clone) -> usize {
    if ticks < SHORT_CALL {
        return if had_more { (windows * 4).min(MOST) } else { windows };
    }
    let fewest = (held.clone().min().unwrap_or(0) / 4).clamp(1, VECTOR_WINDOWS);
    if windows < fewest {
        (windows << u8::from(had_more)).min(fewest)
    } else if ticks > LONG_CALL {
        let shown = windows.min(held.max().unwrap_or(1));
        (shown / (ticks / LONG_CALL).clamp(2, 16) as usize).max(fewest)
    } else {
        windows
    }
}

/// Between threads a call moves at most a quarter of the ring, so that the other side has work meanwhile.
pub fn stride(ring: usize, window: usize) -> usize {
    (ring / 4 / window).max(1) * window
}
