//! Sharing the tasks of one call between the caller and the workers.
//!
//! The caller claims tasks like any worker, and waits only for tasks that another thread has claimed. So a worker that
//! is asleep, descheduled or missing costs nothing but its help.

use core::ffi::{c_long, c_void};
use core::mem;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicI32, AtomicI64, AtomicPtr, AtomicU32};

use crate::lineage::PerProcess;
use crate::team::{SPIN_NANOSECONDS, Team, spin_until};
use crate::{machine, sys};

pub type Task = unsafe extern "C" fn(context: *mut c_void, index: c_long, worker: c_long);

const EXCEPTION_FLAGS: u32 = 0x3f;
/// The caller is slow to sleep, because it may wake on a worker's processor and share it for milliseconds.
const PATIENCE_NANOSECONDS: i64 = 10_000_000;

struct Pool {
    /// Whoever sets this may post a job and change the team.
    taken: AtomicBool,
    job: Job,
    team: Team,
}

// SAFETY: it holds only atomic numbers and pointers.
static POOL: PerProcess<Pool> = unsafe { PerProcess::zeroed() };

/// One cache line. A thread may read the description only while it holds a task that it has not reported finished.
#[repr(align(64))]
struct Job {
    task: AtomicPtr<c_void>,
    context: AtomicPtr<c_void>,
    count: AtomicI64,
    unclaimed: AtomicI64,
    unfinished: AtomicI64,
    /// The caller's, to which workers add their exception flags.
    mxcsr: AtomicU32,
    errno: AtomicI32,
    /// A futex that is 1 while the caller sleeps.
    caller_asleep: AtomicU32,
}

/// # Safety
/// `task` must be safe to call with `context` and each index below `count`, from several threads at once.
pub unsafe fn run(task: Task, context: *mut c_void, count: c_long) {
    let helpers = if count > 1 { machine::threads().min(count as usize) - 1 } else { 0 };
    if helpers == 0 || POOL.get().taken.swap(true, Acquire) {
        for index in 0..count {
            // SAFETY: the caller's promise.
            unsafe { task(context, index, 0) };
        }
        return;
    }
    let Pool { taken, job, team } = POOL.get();
    job.post(task, context, count);
    sys::keeping_errno(|| team.summon(helpers, worker_main, || job.has_tasks()));
    if let Some(first) = job.claim() {
        job.finish(job.work(first, 0));
    }
    job.wait();
    taken.store(false, Release);
}

/// Ends the workers before their code is unmapped. Any later call is serial.
pub fn close() {
    // A pool in use means that the process is exiting under a running kernel, which must not delay it.
    if let Some(pool) = POOL.if_used()
        && !pool.taken.swap(true, Acquire)
    {
        sys::keeping_errno(|| pool.team.dismiss());
    }
}

extern "C" fn worker_main(number: *mut c_void) -> *mut c_void {
    let Pool { job, team, .. } = POOL.get();
    team.serve(number.addr(), || job.has_tasks(), || job.help(number.addr() as c_long));
    core::ptr::null_mut()
}

impl Job {
    fn post(&self, task: Task, context: *mut c_void, count: c_long) {
        self.task.store(task as *mut c_void, Relaxed);
        self.context.store(context, Relaxed);
        self.count.store(count, Relaxed);
        self.unfinished.store(count, Relaxed);
        self.mxcsr.store(sys::mxcsr(), Relaxed);
        self.errno.store(0, Relaxed);
        self.unclaimed.store(count, SeqCst);
    }

    fn has_tasks(&self) -> bool {
        self.unclaimed.load(SeqCst) > 0
    }

    /// A late worker may claim from a newer job than the one that woke it, which is as good.
    fn claim(&self) -> Option<c_long> {
        let unclaimed = self.unclaimed.fetch_update(Acquire, Relaxed, |left| (left > 0).then(|| left - 1)).ok()?;
        Some(self.count.load(Relaxed) - unclaimed)
    }

    /// Runs the claimed task `first` and any more that it can claim, and returns how many that was.
    fn work(&self, first: c_long, worker: c_long) -> c_long {
        // SAFETY: `post` stored a task, which stays until this thread reports that it has finished.
        let task = unsafe { mem::transmute::<*mut c_void, Task>(self.task.load(Relaxed)) };
        let context = self.context.load(Relaxed);
        let (mut next, mut done) = (Some(first), 0);
        while let Some(index) = next {
            // SAFETY: the promise of `run`'s caller.
            unsafe { task(context, index, worker) };
            (next, done) = (self.claim(), done + 1);
        }
        done
    }

    fn help(&self, worker: c_long) {
        let Some(first) = self.claim() else { return };
        sys::set_mxcsr(self.mxcsr.load(Relaxed));
        sys::set_errno(0);
        let done = self.work(first, worker);
        self.mxcsr.fetch_or(sys::mxcsr() & EXCEPTION_FLAGS, Relaxed);
        if sys::errno() != 0 {
            self.errno.store(sys::errno(), Relaxed);
        }
        self.finish(done);
    }

    fn finish(&self, done: c_long) {
        if self.unfinished.fetch_sub(done, SeqCst) == done && self.caller_asleep.swap(0, SeqCst) == 1 {
            sys::wake(&self.caller_asleep, 1);
        }
    }

    /// Waits for the workers' tasks, and takes on their effects on this thread's state.
    fn wait(&self) {
        let finished = || self.unfinished.load(SeqCst) == 0;
        if !spin_until(finished, SPIN_NANOSECONDS, || ()) && !spin_until(finished, PATIENCE_NANOSECONDS, sys::yield_now)
        {
            loop {
                self.caller_asleep.store(1, SeqCst);
                if finished() {
                    break;
                }
                sys::wait(&self.caller_asleep, 1, 1);
            }
            self.caller_asleep.store(0, Relaxed);
        }
        sys::set_mxcsr(sys::mxcsr() | self.mxcsr.load(Relaxed) & EXCEPTION_FLAGS);
        match self.errno.load(Relaxed) {
            0 => {}
            errno => sys::set_errno(errno),
        }
    }
}
