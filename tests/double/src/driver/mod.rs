//! The functions of `cuda.h`. Their callers promise what that header asks of pointers into the host's memory.
#![allow(unsafe_code)]

mod context;
mod copy;
mod launch;
mod memory;

use std::mem::MaybeUninit;

/// A pointer through which a function gives a result.
#[repr(transparent)]
pub struct Out<'a, T>(Option<&'a mut MaybeUninit<T>>);

impl<T> Out<'_, T> {
    pub fn set(self, value: T) -> crate::status::Outcome {
        self.0.unwrap_or_else(|| broken!("the pointer for the result is null")).write(value);
        Ok(())
    }
}
