//! Whether memory can be read. A box may hold elements that the source never touches, and that need not exist.

use std::ops::Range;

use crate::shape::Shape;

const PAGE: usize = 4096;

pub fn can_read(shape: &Shape) -> bool {
    if !is_readable(shape.table()) {
        return false;
    }
    let mut pending = 0..0;
    // SAFETY: the table can be read.
    for span in unsafe { shape.runs(0..shape.length) }.map(|run| run.span(shape.element_bytes)) {
        let is_near = span.start / PAGE <= pending.end / PAGE && pending.start / PAGE <= span.end / PAGE;
        if is_near && !pending.is_empty() {
            pending = pending.start.min(span.start)..pending.end.max(span.end);
        } else if !is_readable(std::mem::replace(&mut pending, span)) {
            return false;
        }
    }
    is_readable(pending)
}

fn is_readable(bytes: Range<usize>) -> bool {
    if bytes.is_empty() {
        return true;
    }
    let start = bytes.start / PAGE * PAGE;
    // SAFETY: this advice changes no contents. It fails where a read would, and before Linux 5.14.
    let is_populated = unsafe { libc::madvise(start as *mut _, bytes.end - start, libc::MADV_POPULATE_READ) } == 0;
    is_populated || (start..bytes.end).step_by(PAGE * PROBES).all(|first| probe(first..bytes.end))
}

/// The most that one call takes.
const PROBES: usize = 1024;

/// Has the kernel read a byte of each of the first pages.
fn probe(pages: Range<usize>) -> bool {
    let byte = |address: usize| libc::iovec { iov_base: address as *mut _, iov_len: 1 };
    let (sources, mut copies): (Vec<_>, _) = (pages.step_by(PAGE).take(PROBES).map(byte).collect(), [0u8; PROBES]);
    let target = libc::iovec { iov_base: copies.as_mut_ptr().cast(), iov_len: PROBES };
    // SAFETY: it writes only to `copies`.
    let count = unsafe { libc::process_vm_readv(libc::getpid(), &target, 1, sources.as_ptr(), sources.len() as _, 0) };
    count == sources.len() as isize
}
