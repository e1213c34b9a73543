//! The life of the worker threads: they start on need, spin, sleep, and retire.

use core::hint;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicI64, AtomicU32, AtomicUsize};

use crate::machine::MAX_THREADS;
use crate::sys::{self, Processors, ThreadMain};

/// Long enough to bridge the serial steps of a kernel, since waking a core costs tens of microseconds.
pub const SPIN_NANOSECONDS: i64 = 500_000;
/// Idle workers end, so that they cannot keep alive a process whose own threads have all exited.
const RETIRE_SECONDS: i64 = 1;
const SECOND: i64 = 1_000_000_000;
/// Counting the processors and starting a thread take about half as many units of work.
const START_WORK: i64 = 64;

#[repr(align(64))]
pub struct Team {
    /// A futex that changes whenever sleepers should look again.
    alarm: AtomicU32,
    asleep: AtomicUsize,
    serving: AtomicUsize,
    dismissed: AtomicBool,
    /// The scheduler likes to start or wake a thread on the processor that asked for it, where it would wait for the
    /// caller's time slice to end. So workers keep off this one until they are running.
    caller_processor: AtomicUsize,
    /// When to try again after the system refused a thread.
    retry_at: AtomicI64,
    /// The process that the threads belong to, for systems that cannot reset memory in a child.
    process: AtomicUsize,
    /// By worker number. The caller is worker 0.
    seats: [Seat; MAX_THREADS],
}

struct Seat {
    /// A thread that has not been joined, or zero.
    thread: AtomicUsize,
    serving: AtomicBool,
}

/// Adds to the work that threads could have shared, and says whether that is now enough to start them.
pub fn has_paid_for_start(work: i64) -> bool {
    static OFFERED: AtomicI64 = AtomicI64::new(0);
    let work = work.clamp(0, START_WORK);
    OFFERED.load(Relaxed) >= START_WORK || OFFERED.fetch_add(work, Relaxed) + work >= START_WORK
}

/// Spins for a while, calling `relax` every few microseconds, and says whether `ready` came true.
pub fn spin_until(ready: impl Fn() -> bool, nanoseconds: i64, relax: impl Fn()) -> bool {
    let mut deadline = None;
    loop {
        for _ in 0..256 {
            if ready() {
                return true;
            }
            hint::spin_loop();
        }
        let now = sys::now();
        if now > *deadline.get_or_insert(now + nanoseconds) {
            return false;
        }
        relax();
    }
}

impl Team {
    /// Wakes or starts about `helpers` workers, for as long as they are `needed`. One thread calls this at a time.
    pub fn summon(&self, helpers: usize, main: ThreadMain, needed: impl Fn() -> bool) {
        let processor = sys::sched_getcpu() as usize;
        if self.caller_processor.load(Relaxed) != processor {
            self.caller_processor.store(processor, Relaxed);
        }
        if self.asleep.load(SeqCst) > 0 {
            self.wake(helpers);
        }
        if self.serving.load(SeqCst) < helpers && sys::now() >= self.retry_at.load(Relaxed) {
            self.recruit(helpers, main, needed);
        }
    }

    #[cold]
    fn recruit(&self, helpers: usize, main: ThreadMain, needed: impl Fn() -> bool) {
        if !self.belongs_to_this_process() {
            return;
        }
        let elsewhere = Processors::of_process().and_then(|all| all.without(self.caller_processor.load(Relaxed)));
        for (number, seat) in self.seats.iter().enumerate().skip(1).take(helpers) {
            if seat.serving.load(SeqCst) || !needed() {
                continue;
            }
            seat.vacate();
            self.set_serving(seat, true);
            // A sandbox may allow threads, and yet not their placement.
            match sys::spawn(main, number, elsewhere.as_ref()).or_else(|| sys::spawn(main, number, None)) {
                Some(thread) => seat.thread.store(thread, Relaxed),
                None => {
                    self.set_serving(seat, false);
                    self.retry_at.store(sys::now() + SECOND, Relaxed);
                    return;
                }
            }
        }
    }

    /// Ends every worker, and waits until none can run the runtime's code.
    pub fn dismiss(&self) {
        if self.belongs_to_this_process() {
            self.dismissed.store(true, SeqCst);
            self.wake(MAX_THREADS);
            self.seats.iter().for_each(Seat::vacate);
        }
    }

    /// The whole life of worker `number`.
    pub fn serve(&self, number: usize, has_work: impl Fn() -> bool, work: impl Fn()) {
        if let Some(all) = Processors::of_process() {
            all.confine_this_thread();
        }
        let called = || has_work() || self.dismissed.load(SeqCst);
        let relax = || {
            self.leave_callers_processor();
            sys::yield_now();
        };
        while (spin_until(called, SPIN_NANOSECONDS, relax) || self.sleep_until(called)) && !self.dismissed.load(SeqCst)
        {
            self.leave_callers_processor();
            work();
        }
        if let Some(seat) = self.seats.get(number) {
            self.set_serving(seat, false);
        }
    }

    /// Says whether the worker was wanted before it was time to retire.
    fn sleep_until(&self, called: impl Fn() -> bool) -> bool {
        let (alarm, since) = (self.alarm.load(SeqCst), sys::now());
        self.away_from_caller(|| {
            self.asleep.fetch_add(1, SeqCst);
            if !called() {
                sys::wait(&self.alarm, alarm, RETIRE_SECONDS);
            }
            self.asleep.fetch_sub(1, SeqCst);
        });
        called() || sys::now() - since < RETIRE_SECONDS * SECOND
    }

    fn leave_callers_processor(&self) {
        if sys::sched_getcpu() as usize == self.caller_processor.load(Relaxed) {
            self.away_from_caller(|| ());
        }
    }

    fn away_from_caller(&self, action: impl FnOnce()) {
        let allowed = Processors::of_this_thread();
        let elsewhere = allowed.as_ref().and_then(|all| all.without(self.caller_processor.load(Relaxed)));
        let Some((allowed, elsewhere)) = allowed.as_ref().zip(elsewhere) else { return action() };
        elsewhere.confine_this_thread();
        action();
        allowed.confine_this_thread();
    }

    fn wake(&self, sleepers: usize) {
        self.alarm.fetch_add(1, SeqCst);
        sys::wake(&self.alarm, sleepers);
    }

    fn set_serving(&self, seat: &Seat, serving: bool) {
        seat.serving.store(serving, SeqCst);
        if serving {
            self.serving.fetch_add(1, SeqCst)
        } else {
            self.serving.fetch_sub(1, SeqCst)
        };
    }

    fn belongs_to_this_process(&self) -> bool {
        let this = sys::process_id();
        self.process.compare_exchange(0, this, Relaxed, Relaxed).err().is_none_or(|owner| owner == this)
    }
}

impl Seat {
    /// Joins the thread that sat here, which has retired or been dismissed.
    fn vacate(&self) {
        let thread = self.thread.load(Relaxed);
        if thread != 0 {
            self.thread.store(0, Relaxed);
            // SAFETY: the seat held the only handle. If this is that thread, running `exit`, the join fails at once.
            unsafe { sys::join(thread) };
        }
    }
}
