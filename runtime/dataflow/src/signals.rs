//! Flushes the program's output before a signal ends it.

use std::ffi::c_int;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use crate::fault::{self, Cause, Context};
use crate::stream;

/// A `struct sigaction`.
#[derive(Default)]
#[repr(C)]
struct Action {
    handler: usize,
    mask: [u64; 16],
    flags: c_int,
    restorer: usize,
}

unsafe extern "C" {
    fn sigaction(number: c_int, new: Option<&Action>, old: Option<&mut Action>) -> c_int;
    safe fn raise(number: c_int) -> c_int;
    safe fn alarm(seconds: u32) -> u32;
}

type Handler = extern "C" fn(c_int, &Cause, &Context);

const DEFAULT: usize = 0;
const ALARM: c_int = 14;
/// `SIGHUP`, `SIGINT` and `SIGTERM`.
const REQUESTS: [c_int; 3] = [1, 2, 15];
/// `SIGILL`, `SIGTRAP`, `SIGABRT`, `SIGBUS`, `SIGFPE` and `SIGSEGV`.
const FAULTS: [c_int; 6] = [4, 5, 6, 7, 8, 11];

/// The signal that has asked the program to end, if any.
static REQUESTED: AtomicI32 = AtomicI32::new(0);

/// Leaves alone the signals that are ignored or handled already.
pub fn flush_on_signals() {
    for (numbers, handler) in [(&REQUESTS[..], request as Handler), (&FAULTS, crash)] {
        numbers.iter().filter(|&&number| is_default(number)).for_each(|&number| handle(number, handler as usize));
    }
}

fn is_default(number: c_int) -> bool {
    let mut action = Action::default();
    // SAFETY: this only reads the action, into enough memory.
    unsafe { sigaction(number, None, Some(&mut action)) == 0 && action.handler == DEFAULT }
}

fn handle(number: c_int, handler: usize) {
    /// `SA_SIGINFO`, `SA_ONSTACK` and `SA_RESTART`.
    const FLAGS: c_int = 0x1800_0004;
    // SAFETY: every handler here is the default or a `Handler` of this file.
    unsafe { sigaction(number, Some(&Action { handler, flags: FLAGS, ..Action::default() }), None) };
}

/// Ends the program if a signal has asked for that. Between rounds, this thread is not in the middle of a write.
#[inline]
pub fn obey() {
    if let number @ 1.. = REQUESTED.load(Relaxed) {
        die(number, || {});
    }
}

extern "C" fn request(number: c_int, _: &Cause, _: &Context) {
    extern "C" fn insist(_: c_int, _: &Cause, _: &Context) {
        obey();
    }
    REQUESTED.store(number, Relaxed);
    // An actor or an external may never return.
    handle(ALARM, insist as Handler as usize);
    alarm(1);
}

extern "C" fn crash(number: c_int, cause: &Cause, context: &Context) {
    die(number, || fault::report(number, cause, context));
}

fn die(number: c_int, last_words: impl FnOnce()) {
    handle(number, DEFAULT);
    // The flush may never finish: a pipe can be full, or a file locked by a thread that has faulted.
    handle(ALARM, DEFAULT);
    alarm(2);
    stream::flush_all();
    last_words();
    raise(number);
}
