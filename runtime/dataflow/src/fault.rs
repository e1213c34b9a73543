//! Says which actor has crashed, even if it has used up its stack.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::ptr;

use crate::error;
use crate::memory::Stack;

thread_local! {
    static RUNNING: Cell<*const String> = const { Cell::new(ptr::null()) };
}

/// While it lives, a fault on this thread is the named actor's.
pub struct Blame<'a>(PhantomData<&'a String>);

impl<'a> Blame<'a> {
    #[inline]
    pub fn on(name: &'a String) -> Self {
        RUNNING.set(name);
        Self(PhantomData)
    }
}

impl Drop for Blame<'_> {
    #[inline]
    fn drop(&mut self) {
        RUNNING.set(ptr::null());
    }
}

/// The start of a `siginfo_t`.
#[repr(C)]
pub struct Cause {
    codes: [c_int; 4],
    address: usize,
}

/// The start of a `ucontext_t`.
#[repr(C)]
pub struct Context {
    earlier: [usize; 20],
    stack_pointer: usize,
}

pub fn report(number: c_int, cause: &Cause, context: &Context) {
    const SIGSEGV: c_int = 11;
    /// A fault this near the stack pointer is in the frame that was being made.
    const FRAME: usize = 128 << 10;
    // SAFETY: a `Blame` borrows the name for as long as it is set.
    let Some(actor) = (unsafe { RUNNING.get().as_ref() }) else { return };
    if number == SIGSEGV && cause.address.abs_diff(context.stack_pointer) < FRAME {
        error::note(format_args!("error: {actor} overflowed its stack"));
    } else {
        error::note(format_args!("error: {actor} crashed with signal {number}"));
    }
}

/// A `stack_t`.
#[repr(C)]
struct Alternate {
    base: *mut c_void,
    flags: c_int,
    size: usize,
}

const NO_ALTERNATE: Alternate = Alternate { base: ptr::null_mut(), flags: 2, size: 0 };

unsafe extern "C" {
    fn sigaltstack(new: Option<&Alternate>, old: Option<&mut Alternate>) -> c_int;
}

/// Where this thread handles faults, for as long as it is kept.
pub struct HandlerStack {
    _memory: Stack,
    before: Alternate,
}

impl HandlerStack {
    /// Without one, only the report of an overflow is lost.
    pub fn install() -> Option<Self> {
        const SIZE: usize = 128 << 10;
        let (memory, mut before) = (Stack::new(SIZE).ok()?, NO_ALTERNATE);
        let new = Alternate { base: memory.top().wrapping_byte_sub(SIZE), flags: 0, size: SIZE };
        // SAFETY: the memory lives until `drop` has taken it out of use.
        (unsafe { sigaltstack(Some(&new), Some(&mut before)) } == 0).then(|| Self { _memory: memory, before })
    }
}

impl Drop for HandlerStack {
    fn drop(&mut self) {
        // SAFETY: this is what the thread had before.
        unsafe { sigaltstack(Some(&self.before), None) };
    }
}
