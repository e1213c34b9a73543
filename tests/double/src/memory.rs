//! Device memory and page-locked host memory.
#![allow(unsafe_code)]

use std::ops::Range;
use std::{ptr, slice};

use crate::ptx::Shadow;

/// A device address is the address of the bytes behind it plus this, which no x86-64 processor can dereference.
pub const DEVICE_OFFSET: u64 = 0x0de0 << 48;
pub const POISON: u8 = 0xff;
const PAGE: usize = 4096;

/// Poisoned bytes between guard pages. Their addresses are never used again.
pub struct Mapping {
    whole: Range<usize>,
    pub start: usize,
    pub bytes: usize,
}

impl Mapping {
    pub fn new(bytes: usize, alignment: usize) -> Option<Self> {
        let usable = bytes.checked_next_multiple_of(PAGE)?;
        let length = usable.checked_add(2 * PAGE)?;
        // SAFETY: the mapping is new, and only its inside is opened and filled.
        unsafe {
            let base = libc::mmap(ptr::null_mut(), length, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANON, -1, 0);
            if base == libc::MAP_FAILED
                || libc::mprotect(base.add(PAGE), usable, libc::PROT_READ | libc::PROT_WRITE) != 0
            {
                return None;
            }
            base.add(PAGE).write_bytes(POISON, usable);
            let base = base as usize;
            Some(Self {
                whole: base..base + length,
                start: base + PAGE + (usable - bytes) / alignment * alignment,
                bytes,
            })
        }
    }

    pub fn contents(&mut self) -> &mut [u8] {
        // SAFETY: these bytes are mapped until the drop.
        unsafe { slice::from_raw_parts_mut(self.start as *mut u8, self.bytes) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_FIXED;
        // SAFETY: this replaces only the pages that `new` mapped.
        unsafe { libc::mmap(self.whole.start as *mut _, self.whole.len(), libc::PROT_NONE, flags, -1, 0) };
    }
}

pub struct Allocation {
    pub mapping: Mapping,
    pub shadow: Shadow,
}

impl Allocation {
    fn address(&self) -> u64 {
        self.mapping.start as u64 + DEVICE_OFFSET
    }
}

/// Page-locked memory. It has a mapping unless the program registered its own.
pub struct Pinned {
    pub range: Range<usize>,
    pub mapping: Option<Mapping>,
}

#[derive(Default)]
pub struct Memory {
    /// In the order of their addresses.
    allocations: Vec<Allocation>,
    pub pinned: Vec<Pinned>,
}

impl Memory {
    pub fn used(&self) -> usize {
        self.allocations.iter().map(|allocation| allocation.mapping.bytes).sum()
    }

    pub fn allocate(&mut self, bytes: usize) -> Option<u64> {
        let allocation = Allocation { mapping: Mapping::new(bytes, 256)?, shadow: Shadow::default() };
        let address = allocation.address();
        self.allocations.push(allocation);
        self.allocations.sort_by_key(Allocation::address);
        Some(address)
    }

    pub fn free(&mut self, address: u64) {
        let Ok(index) = self.allocations.binary_search_by_key(&address, Allocation::address) else {
            broken!("{address:#x} is not the start of a live allocation")
        };
        self.allocations.remove(index);
    }

    /// The allocation that holds all of a range, and the range's offset in it.
    #[inline]
    pub fn find(&mut self, address: u64, bytes: usize) -> Option<(&mut Allocation, usize)> {
        let index = self.allocations.partition_point(|allocation| allocation.address() <= address).checked_sub(1)?;
        let allocation = &mut self.allocations[index];
        let offset = (address - allocation.address()) as usize;
        (offset.checked_add(bytes)? <= allocation.mapping.bytes).then_some((allocation, offset))
    }

    pub fn range(&mut self, address: u64, bytes: usize) -> &mut [u8] {
        match self.find(address, bytes) {
            Some((allocation, offset)) => &mut allocation.mapping.contents()[offset..offset + bytes],
            None => broken!("{bytes} bytes at {address:#x} are not inside one live allocation"),
        }
    }

    pub fn pinned_overlapping(&self, host: &Range<usize>) -> Option<&Pinned> {
        self.pinned.iter().find(|pinned| overlap(&pinned.range, host))
    }

    pub fn is_pinned(&self, host: &Range<usize>) -> bool {
        let Some(Pinned { range, .. }) = self.pinned_overlapping(host) else { return false };
        require!(range.start <= host.start && host.end <= range.end, "{host:#x?} is only partly page-locked");
        true
    }
}

pub fn host_range(start: usize, bytes: usize) -> Range<usize> {
    let end = start.saturating_add(bytes);
    require!(start != 0 && (end as u64) < DEVICE_OFFSET, "{bytes} bytes at {start:#x} are not the host's memory");
    start..end
}

pub fn overlap<T: Ord + Copy>(a: &Range<T>, b: &Range<T>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}
