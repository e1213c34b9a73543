//! Runs a network on several threads, for one phase at a time. Between phases the main thread has it to itself.

use std::ffi::c_int;
use std::os::unix::thread::{JoinHandleExt, RawPthread};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle, Thread};

use raise_policy::{PATIENCE, TICKS_PER_MICROSECOND};

use crate::fault::HandlerStack;
use crate::natives::Natives;
use crate::network::Network;
use crate::node::{Node, SPARE_STACK};
use crate::worker::{Share, Timing, Worker, now};

/// How long an idle thread keeps its processor. It then offers it to others until it sleeps.
const SPIN: u64 = 5 * TICKS_PER_MICROSECOND;
/// The whole wait, if there are more threads than processors.
const CROWDED_YIELD: u64 = 20 * TICKS_PER_MICROSECOND;

pub struct Team {
    helpers: Vec<(Arc<Desk>, JoinHandle<()>)>,
    processors: usize,
}

/// Where a helper gets its orders.
#[derive(Default)]
struct Desk {
    /// No phase means the end.
    order: Mutex<Option<Arc<Phase>>>,
    has_order: AtomicBool,
}

struct Phase {
    nodes: *mut Node,
    natives: *const Natives,
    /// The thread of each node.
    threads: Vec<usize>,
    seats: Vec<Seat>,
    deadline: u64,
    is_crowded: bool,
    /// Threads that have work. One that wakes another counts it first, so this is zero only when no node is ready.
    busy: Padded<AtomicUsize>,
    is_over: Padded<AtomicBool>,
    /// Helpers that may still touch the network.
    present: Padded<AtomicUsize>,
}

// SAFETY: each thread touches only its own nodes, and `Team::run` borrows the network until all have left.
unsafe impl Send for Phase {}
// SAFETY: as above.
unsafe impl Sync for Phase {}

#[repr(align(64))]
struct Padded<T>(T);

struct Seat {
    thread: Thread,
    state: Padded<AtomicU8>,
    /// The nodes that other threads have made ready, a bit each.
    inbox: Vec<Padded<[AtomicU64; 8]>>,
}

const BUSY: u8 = 0;
const IDLE: u8 = 1;

impl Team {
    pub fn new(processors: usize) -> Self {
        Self { helpers: Vec::new(), processors }
    }

    /// Starts threads until there are `count` with the caller's, and says how many of them there could be.
    pub fn hire(&mut self, count: usize) -> usize {
        while self.helpers.len() + 1 < count {
            let (desk, seat) = (Arc::new(Desk::default()), self.helpers.len() + 1);
            let own = desk.clone();
            let Ok(handle) = thread::Builder::new().stack_size(SPARE_STACK).spawn(move || serve(&own, seat)) else {
                break;
            };
            if count <= self.processors {
                move_away(handle.as_pthread_t());
            }
            self.helpers.push((desk, handle));
        }
        count.min(self.helpers.len() + 1)
    }

    /// Runs each node on its thread, which must have been hired, until the deadline or an exit.
    /// Says whether it stopped before either because no node was ready.
    pub fn run(&self, network: &mut Network, threads: &[usize], deadline: u64) -> bool {
        let helpers = &self.helpers[..threads.iter().copied().max().unwrap_or(0)];
        let seat = |thread| {
            let inbox = (0..threads.len().div_ceil(512)).map(|_| Padded(Default::default())).collect();
            Seat { thread, state: Padded(BUSY.into()), inbox }
        };
        let handles = helpers.iter().map(|(_, handle)| handle.thread().clone());
        let phase = Arc::new(Phase {
            nodes: network.nodes.as_mut_ptr(),
            natives: &network.natives,
            threads: threads.to_vec(),
            seats: [thread::current()].into_iter().chain(handles).map(seat).collect(),
            deadline,
            is_crowded: helpers.len() >= self.processors,
            busy: Padded((helpers.len() + 1).into()),
            is_over: Padded(false.into()),
            present: Padded(helpers.len().into()),
        });
        for (desk, handle) in helpers {
            desk.send(Some(phase.clone()), handle.thread());
        }
        phase.work(0);
        wait_until(phase.is_crowded, || phase.present.0.load(SeqCst) == 0);
        phase.busy.0.load(SeqCst) == 0
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        self.helpers.iter().for_each(|(desk, handle)| desk.send(None, handle.thread()));
        for (_, handle) in self.helpers.drain(..) {
            // A helper that panicked has said so.
            handle.join().ok();
        }
    }
}

impl Desk {
    fn send(&self, order: Option<Arc<Phase>>, helper: &Thread) {
        *self.order.lock().unwrap_or_else(PoisonError::into_inner) = order;
        self.has_order.store(true, SeqCst);
        helper.unpark();
    }
}

fn serve(desk: &Desk, seat: usize) {
    let (_stack, mut is_crowded) = (HandlerStack::install(), true);
    loop {
        wait_until(is_crowded, || desk.has_order.load(SeqCst));
        desk.has_order.store(false, SeqCst);
        let Some(phase) = desk.order.lock().unwrap_or_else(PoisonError::into_inner).take() else { return };
        is_crowded = phase.is_crowded;
        phase.work(seat);
        if phase.present.0.fetch_sub(1, SeqCst) == 1 {
            phase.seats[0].thread.unpark();
        }
    }
}

/// Whoever makes the condition true must then unpark this thread, which costs no system call unless it sleeps.
fn wait_until(is_crowded: bool, condition: impl Fn() -> bool) {
    let (spin, patience) = if is_crowded { (0, CROWDED_YIELD) } else { (SPIN, PATIENCE) };
    let start = now();
    while !condition() {
        match now().wrapping_sub(start) {
            waited if waited < spin => std::hint::spin_loop(),
            waited if waited < patience => thread::yield_now(),
            _ => thread::park(),
        }
    }
}

/// Sends a new thread to another processor than the caller's, behind which Linux would often queue it.
fn move_away(thread: RawPthread) {
    type Mask = [u64; 16];
    unsafe extern "C" {
        safe fn sched_getcpu() -> c_int;
        fn pthread_getaffinity_np(thread: RawPthread, size: usize, mask: &mut Mask) -> c_int;
        fn pthread_setaffinity_np(thread: RawPthread, size: usize, mask: &Mask) -> c_int;
    }
    let (mut all, here) = (Mask::default(), sched_getcpu() as usize);
    // SAFETY: the thread has not been joined, and the masks are as long as is said.
    unsafe {
        if here < 8 * size_of::<Mask>() && pthread_getaffinity_np(thread, size_of::<Mask>(), &mut all) == 0 {
            let mut others = all;
            others[here / 64] &= !(1 << (here % 64));
            pthread_setaffinity_np(thread, size_of::<Mask>(), &others);
            pthread_setaffinity_np(thread, size_of::<Mask>(), &all);
        }
    }
}

impl Phase {
    fn work(&self, seat: usize) {
        let mut share = Part { phase: self, seat };
        let mut worker = Worker::new(&mut share, self.threads.len(), Timing::Heeded);
        while !self.is_over.0.load(SeqCst) {
            for (ready, word) in worker.ready.0.iter_mut().zip(self.seats[seat].words()) {
                if word.load(Relaxed) != 0 {
                    *ready |= word.swap(0, SeqCst);
                }
            }
            if worker.ready.is_empty() {
                self.rest(&self.seats[seat]);
            } else if worker.round(&mut share) && (now() > self.deadline || share.natives().has_exit()) {
                self.end();
            }
        }
    }

    /// Waits for a signal. The state is stored before the inbox is read, and `signal` does the reverse, so none is lost.
    fn rest(&self, seat: &Seat) {
        seat.state.0.store(IDLE, SeqCst);
        if seat.words().any(|word| word.load(SeqCst) != 0) && seat.state.0.swap(BUSY, SeqCst) == IDLE {
            return;
        }
        self.uncount();
        wait_until(self.is_crowded, || seat.state.0.load(SeqCst) == BUSY || self.is_over.0.load(SeqCst));
    }

    fn uncount(&self) {
        if self.busy.0.fetch_sub(1, SeqCst) == 1 {
            self.end();
        }
    }

    fn end(&self) {
        self.is_over.0.store(true, SeqCst);
        self.seats.iter().for_each(|seat| seat.thread.unpark());
    }
}

impl Seat {
    fn words(&self) -> impl Iterator<Item = &AtomicU64> {
        self.inbox.iter().flat_map(|line| &line.0)
    }
}

/// The nodes of one thread.
struct Part<'a> {
    phase: &'a Phase,
    seat: usize,
}

impl Share for Part<'_> {
    fn natives(&self) -> &Natives {
        // SAFETY: the network outlives every thread's part in the phase.
        unsafe { &*self.phase.natives }
    }

    #[inline]
    fn owns(&self, index: usize) -> bool {
        self.phase.threads[index] == self.seat
    }

    #[inline]
    fn with_node<T>(&mut self, index: usize, body: impl FnOnce(&mut Node, &Self) -> T) -> T {
        assert!(self.owns(index));
        // SAFETY: no other thread has this node, and `body` cannot get at it again through a shared `self`.
        body(unsafe { &mut *self.phase.nodes.add(index) }, self)
    }

    fn signal(&self, index: usize) {
        let seat = &self.phase.seats[self.phase.threads[index]];
        seat.inbox[index / 512].0[index / 64 % 8].fetch_or(1 << (index % 64), SeqCst);
        if seat.state.0.load(SeqCst) == IDLE {
            self.phase.busy.0.fetch_add(1, SeqCst);
            if seat.state.0.swap(BUSY, SeqCst) == IDLE {
                seat.thread.unpark();
            } else {
                self.phase.uncount();
            }
        }
    }
}
