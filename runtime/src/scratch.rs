//! Temporary memory, kept between calls so that its pages fault only once. It takes no lock, so `fork` is harmless.

use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sys;

const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;
/// From here on, clearing one huge page is quicker than faulting the small ones.
const HUGE_FROM: usize = 384 << 10;
/// A mapping starts with its own length, padded to the alignment of a block.
const HEADER: usize = 64;
/// The block of no bytes, which a temporary gets that these sizes do not use.
const NOTHING: *mut u8 = core::ptr::without_provenance_mut(HEADER);
const KEPT_LIMIT: usize = 128 << 20;

/// Free mappings. Each is a power of two long, and has its logarithm in the low bits of its address.
static KEPT: [AtomicUsize; 128] = [const { AtomicUsize::new(0) }; _];
static KEPT_BYTES: AtomicUsize = AtomicUsize::new(0);

pub fn reserve(bytes: usize) -> Option<*mut u8> {
    if bytes == 0 {
        return Some(NOTHING);
    }
    let needed = bytes.checked_add(HEADER)?;
    let length = match needed {
        ..HUGE_FROM => needed.max(PAGE).next_power_of_two(),
        HUGE_FROM..=KEPT_LIMIT => needed.max(HUGE_PAGE).next_power_of_two(),
        _ => needed.checked_next_multiple_of(HUGE_PAGE)?,
    };
    let mapping = take(length).or_else(|| map(length, needed))?;
    // SAFETY: the mapping is ours, and longer than its header.
    unsafe { (mapping as *mut usize).write(length) };
    Some((mapping + HEADER) as *mut u8)
}

/// # Safety
/// `block` came from [`reserve`], and is not used again.
pub unsafe fn release(block: *mut u8) {
    if block == NOTHING {
        return;
    }
    let mapping = block as usize - HEADER;
    // SAFETY: `reserve` wrote the header.
    let length = unsafe { (mapping as *const usize).read() };
    if length <= KEPT_LIMIT {
        if keep(mapping, length) {
            return;
        }
        // The sizes in use now are a better guess than those of earlier calls.
        flush();
        if keep(mapping, length) {
            return;
        }
    }
    // SAFETY: the caller's promise.
    unsafe { sys::unmap(mapping, length) };
}

/// Returns every free mapping to the system.
pub fn flush() {
    for place in KEPT.iter().filter(|place| place.load(Relaxed) != 0) {
        let entry = place.swap(0, Acquire);
        if entry != 0 {
            let length = 1 << (entry % 64);
            KEPT_BYTES.fetch_sub(length, Relaxed);
            // SAFETY: the swap made this free mapping ours.
            unsafe { sys::unmap(entry - entry % PAGE, length) };
        }
    }
}

fn take(length: usize) -> Option<usize> {
    if length > KEPT_LIMIT {
        return None;
    }
    let fits = |entry: usize| (entry % PAGE == length.trailing_zeros() as usize).then_some(0);
    let entry = KEPT.iter().find_map(|place| place.fetch_update(Acquire, Relaxed, fits).ok())?;
    KEPT_BYTES.fetch_sub(length, Relaxed);
    Some(entry - entry % PAGE)
}

fn keep(mapping: usize, length: usize) -> bool {
    let fill = |old: usize| (old == 0).then_some(mapping + length.trailing_zeros() as usize);
    let kept = KEPT_BYTES.fetch_add(length, Relaxed) + length <= KEPT_LIMIT
        && KEPT.iter().any(|place| place.fetch_update(Release, Relaxed, fill).is_ok());
    if !kept {
        KEPT_BYTES.fetch_sub(length, Relaxed);
    }
    kept
}

fn map(length: usize, needed: usize) -> Option<usize> {
    if length < HUGE_PAGE {
        return sys::map(length).inspect(|start| sys::populate(*start, needed));
    }
    let start = sys::map(length.checked_add(HUGE_PAGE)?)?;
    let aligned = start.next_multiple_of(HUGE_PAGE);
    // SAFETY: both ends are spare parts of the new mapping. An empty one is refused, which is harmless.
    unsafe {
        sys::unmap(start, aligned - start);
        sys::unmap(aligned + length, start + HUGE_PAGE - aligned);
    }
    sys::prefer_huge_pages(aligned, length);
    Some(aligned)
}
