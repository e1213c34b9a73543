//! Memory that generated code works in.

use std::ffi::{c_int, c_void};
use std::ptr;

use crate::error::{Error, Result};

unsafe extern "C" {
    safe fn calloc(count: usize, size: usize) -> *mut u8;
    fn free(block: *mut u8);
    fn mmap(address: *mut u8, length: usize, protection: c_int, flags: c_int, file: c_int, offset: i64) -> *mut u8;
    fn mprotect(address: *mut u8, length: usize, protection: c_int) -> c_int;
    fn munmap(address: *mut u8, length: usize) -> c_int;
}

const LINE: usize = 64;
pub const PAGE: usize = 4096;

/// Zeros in cache lines of their own. The pages of a large block cost nothing until they are touched.
pub struct Block {
    allocation: *mut u8,
    start: *mut u8,
}

// SAFETY: a block only hands out its address. Those who write there say why they may.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl Block {
    pub fn zeroed(bytes: usize) -> Result<Self> {
        Self::in_units(bytes, LINE)
    }

    /// In whole pages of its own, so that they can be pinned.
    pub fn in_pages(bytes: usize) -> Result<Self> {
        Self::in_units(bytes, PAGE)
    }

    fn in_units(bytes: usize, unit: usize) -> Result<Self> {
        let allocation = calloc(1, bytes.saturating_add(2 * unit));
        if allocation.is_null() {
            return Err(Error::Memory(bytes));
        }
        Ok(Self { allocation, start: allocation.map_addr(|address| address.next_multiple_of(unit)) })
    }

    pub fn at(&self, offset: usize) -> *mut u8 {
        self.start.wrapping_add(offset)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: it came from `calloc`.
        unsafe { free(self.allocation) }
    }
}

/// A stack above a guard that faults.
pub struct Stack {
    base: *mut u8,
    length: usize,
}

// SAFETY: the mapping belongs to no thread.
unsafe impl Send for Stack {}

impl Stack {
    const GUARD: usize = 64 << 10;

    pub fn new(bytes: usize) -> Result<Self> {
        const READ_WRITE: c_int = 0x3;
        const PRIVATE_ANONYMOUS_UNRESERVED: c_int = 0x4022;
        let length = (bytes / Self::GUARD + 2).saturating_mul(Self::GUARD);
        // SAFETY: the kernel chooses the address.
        let base = unsafe { mmap(ptr::null_mut(), length, READ_WRITE, PRIVATE_ANONYMOUS_UNRESERVED, -1, 0) };
        if base.addr() == usize::MAX {
            return Err(Error::Memory(bytes));
        }
        // SAFETY: the guard is the start of that mapping.
        unsafe { mprotect(base, Self::GUARD, 0) };
        Ok(Self { base, length })
    }

    pub fn top(&self) -> *mut c_void {
        self.base.wrapping_add(self.length).cast()
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and no call is running on it.
        unsafe { munmap(self.base, self.length) };
    }
}
