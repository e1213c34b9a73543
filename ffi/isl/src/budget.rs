//! Limits on the work that isl may do.

use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::context::context;
use crate::sys;

const POLL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// isl's elementary operations. Their count does not depend on the machine, so neither does the outcome.
    pub operations: u64,
    /// A last resort for operations on huge numbers, each of which is slow.
    pub processor_time: Duration,
}

impl Budget {
    /// Runs `work`, in which isl fails with [`Error::OverBudget`](crate::Error::OverBudget) once either limit is
    /// reached. Budgets do not nest.
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        let (isl, clock) = (AtomicPtr::new(context()), Clock::of_this_thread());
        let deadline = clock.now() + self.processor_time;
        allow(self.operations);
        let result = thread::scope(|scope| {
            let (_working, done) = mpsc::channel::<()>();
            let isl = &isl;
            // Without the thread, the count of operations still applies.
            let _ = thread::Builder::new().spawn_scoped(scope, move || {
                while done.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                    if clock.now() > deadline {
                        // SAFETY: this only sets a flag, which isl polls so that it can be interrupted.
                        unsafe { sys::isl_ctx_abort(isl.load(Ordering::Relaxed)) };
                    }
                }
            });
            work()
        });
        allow(0);
        result
    }
}

/// Starts a new count. Zero is no limit.
fn allow(operations: u64) {
    // SAFETY: the context lives as long as the thread.
    unsafe {
        sys::isl_ctx_resume(context());
        sys::isl_ctx_reset_error(context());
        sys::isl_ctx_reset_operations(context());
        sys::isl_ctx_set_max_operations(context(), operations);
    }
}

/// The processor time of one thread, which a busy machine does not inflate.
#[derive(Clone, Copy)]
struct Clock(libc::clockid_t);

impl Clock {
    fn of_this_thread() -> Self {
        let mut clock = libc::CLOCK_PROCESS_CPUTIME_ID;
        // SAFETY: the pointer is valid for the call.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &raw mut clock) };
        Self(clock)
    }

    fn now(self) -> Duration {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the pointer is valid for the call.
        unsafe { libc::clock_gettime(self.0, &raw mut time) };
        Duration::from_secs(time.tv_sec.unsigned_abs()) + Duration::from_nanos(time.tv_nsec.unsigned_abs())
    }
}
