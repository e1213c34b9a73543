//! Whether arrays that are reached through row pointers share memory.

use core::{mem, slice};

use crate::scratch;

/// Some rows of equal length, or one range of addresses.
#[repr(C)]
pub struct Extent {
    /// The first of the row pointers, or null for one row at address zero.
    table: *const i64,
    rows: i64,
    /// From one row pointer to the next, in pointers.
    step: i64,
    /// The bytes of each row that may be touched.
    first: i64,
    end: i64,
    written: i64,
}

#[derive(Clone, Copy)]
struct Range {
    first: i64,
    end: i64,
    written: bool,
}

/// Whether no row that is written overlaps another. Without the memory to find out, it says no.
///
/// # Safety
/// Each table holds its row pointers.
pub unsafe fn apart(extents: &[Extent]) -> bool {
    let count = extents.iter().fold(0_usize, |count, extent| count.saturating_add(extent.rows.max(0) as usize));
    let Some(block) = count.checked_mul(mem::size_of::<Range>()).and_then(scratch::reserve) else { return false };
    let mut filled = 0;
    for extent in extents.iter().filter(|extent| extent.first < extent.end) {
        for row in 0..extent.rows {
            // SAFETY: the caller's promise, and the block has room for every row.
            unsafe {
                let base = if extent.table.is_null() {
                    0
                } else {
                    extent.table.offset(row.wrapping_mul(extent.step) as isize).read()
                };
                let (first, end) = (base.saturating_add(extent.first), base.saturating_add(extent.end));
                block.cast::<Range>().add(filled).write(Range { first, end, written: extent.written != 0 });
            }
            filled += 1;
        }
    }
    // SAFETY: so many ranges were just written.
    let answer = sweep(unsafe { slice::from_raw_parts_mut(block.cast(), filled) });
    // SAFETY: the block is not used again.
    unsafe { scratch::release(block) };
    answer
}

fn sweep(ranges: &mut [Range]) -> bool {
    sort(ranges);
    let (mut touched_to, mut written_to) = (i64::MIN, i64::MIN);
    ranges.iter().all(|range| {
        let is_clear = range.first >= if range.written { touched_to } else { written_to };
        touched_to = touched_to.max(range.end);
        written_to = if range.written { written_to.max(range.end) } else { written_to };
        is_clear
    })
}

/// Shell's sort: the library's can panic and is several times the size of this runtime.
fn sort(ranges: &mut [Range]) {
    let mut gap = ranges.len();
    while gap > 1 {
        gap = if gap < 5 { 1 } else { gap / 11 * 5 + gap % 11 / 2 };
        for mut at in gap..ranges.len() {
            while let Some([earlier, .., later]) = at.checked_sub(gap).and_then(|from| ranges.get_mut(from..=at))
                && earlier.first > later.first
            {
                mem::swap(earlier, later);
                at -= gap;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(table: &[i64], written: bool) -> Extent {
        Extent { table: table.as_ptr(), rows: table.len() as i64, step: 1, first: 0, end: 80, written: written.into() }
    }

    #[test]
    fn only_written_rows_must_be_apart() {
        let scattered: Vec<i64> = (0..500).map(|row| row * 211 % 500 * 80).collect();
        // SAFETY: the tables outlive the calls.
        let check = |extents: &[Extent]| unsafe { apart(extents) };
        assert!(check(&[rows(&scattered, true), rows(&[40_000, 40_000, 40_008], false)]));
        assert!(!check(&[rows(&scattered, true), rows(&[39_999], false)]));
        assert!(!check(&[rows(&scattered, false), rows(&[-79], true)]));
        assert!(!check(&[rows(&[0, 800, 0], true)]));
    }
}
