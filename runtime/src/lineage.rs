//! State that the child of a `fork` must not inherit.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Release};

use crate::sys;

/// A value that the kernel resets to all zeros in a child process, whatever other threads were doing with it.
///
/// Unlike `pthread_atfork`, this covers `_Fork` and `clone`, and links without the C start files.
#[repr(C, align(4096))]
pub struct PerProcess<T> {
    value: T,
    marked: AtomicBool,
}

impl<T> PerProcess<T> {
    /// # Safety
    /// All zeros must be a valid `T`.
    pub const unsafe fn zeroed() -> Self {
        // SAFETY: the caller's promise.
        unsafe { core::mem::zeroed() }
    }

    pub fn get(&self) -> &T {
        if !self.marked.load(Acquire) {
            // SAFETY: the alignment makes this whole pages, and it started as zeros.
            unsafe { sys::zero_in_children(self) };
            self.marked.store(true, Release);
        }
        &self.value
    }

    /// The value, if this process has used it.
    pub fn if_used(&self) -> Option<&T> {
        self.marked.load(Acquire).then_some(&self.value)
    }
}
