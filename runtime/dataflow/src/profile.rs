//! What a program that was built for `raise cal explore` reports: the time of each node, and the records of a trace.
//!
//! Both files are completed as the process exits, since an external may end it. `docs/explore.md` has the trace's format.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, OsStr, c_char, c_int};
use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Instant;

use crate::error::{self, Error, Result};
use crate::network::Network;
use crate::node::{Body, Node};
use crate::worker::now;

/// A network that never ends must not fill the disk.
const MOST_BYTES: usize = 1 << 30;
const BUFFER_BYTES: usize = 256 << 10;

/// The file for the times, and the one that the records are added to.
static PATHS: OnceLock<[Option<PathBuf>; 2]> = OnceLock::new();
static PROFILE: OnceLock<Profile> = OnceLock::new();
/// When the actors were initialised. The time before that is part of the program's start.
static BEGINNING: OnceLock<(Instant, u64)> = OnceLock::new();

thread_local! {
    /// The actions that the current call has fired, each with how many times in a row. It outlives an `exit`.
    static RUNS: RefCell<ManuallyDrop<Vec<(u64, u64)>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
    /// The last node to be called that has externals, one of which may exit before the call ends.
    static CALLER: Cell<usize> = const { Cell::new(0) };
}

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
    safe fn _exit(status: c_int) -> !;
}

struct Profile {
    /// In the network's order.
    tallies: Vec<Tally>,
    recorder: Option<Mutex<Recorder>>,
}

/// Only the node's thread writes it.
#[derive(Default)]
#[repr(align(64))]
struct Tally {
    /// The node's position among the instances and then the network's own ports.
    number: usize,
    ticks: AtomicU64,
    calls: AtomicU64,
    is_on_gpu: AtomicBool,
}

struct Recorder {
    path: &'static Path,
    file: File,
    buffer: Vec<u8>,
    written: usize,
    /// The tokens that each of the network's own ports has moved, by node.
    moved: Vec<usize>,
}

/// # Safety
/// Each argument is null or a string.
#[unsafe(no_mangle)]
unsafe extern "C" fn __raise1_dpn_profile(times: *const c_char, records: *const c_char) {
    // SAFETY: the caller's promise.
    let text = |text: *const c_char| (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) });
    if !times.is_null() || !records.is_null() {
        PATHS.get_or_init(|| [times, records].map(|it| text(it).map(|it| OsStr::from_bytes(it.to_bytes()).into())));
    }
}

/// The body of an instrumented action starts with this.
#[unsafe(no_mangle)]
extern "C" fn __raise1_dpn_fired(action: u64, times: u64) {
    RUNS.with_borrow_mut(|runs| match runs.last_mut() {
        Some((last, sum)) if *last == action => *sum += times,
        _ => runs.push((action, times)),
    });
}

pub fn is_on() -> bool {
    PATHS.get().is_some()
}

pub fn start(network: &Network) -> Result<()> {
    let Some([_, records]) = PATHS.get() else { return Ok(()) };
    let mut tallies: Vec<Tally> = network.nodes.iter().map(|_| Tally::default()).collect();
    network.declared.iter().enumerate().for_each(|(number, &index)| tallies[index].number = number);
    let recorder = records.as_deref().map(|path| Recorder::open(path, tallies.len())).transpose()?.map(Mutex::new);
    PROFILE.get_or_init(|| Profile { tallies, recorder });
    atexit(finish);
    Ok(())
}

pub fn note_initialised() {
    BEGINNING.get_or_init(|| (Instant::now(), now()));
}

#[inline]
pub fn note_caller(index: usize) {
    CALLER.set(index);
}

/// Says whether that took time, which the next call should not be blamed for.
#[inline]
pub fn note_call(index: usize, node: &Node, ticks: u64) -> bool {
    PROFILE.get().is_some_and(|profile| profile.note_call(index, node, ticks))
}

impl Profile {
    fn note_call(&self, index: usize, node: &Node, ticks: u64) -> bool {
        let tally = &self.tallies[index];
        // An actor on the GPU also passes time in waiting for a wider launch.
        if node.guest.is_none() || node.ends.iter().any(|end| end.has_moved) {
            tally.ticks.store(tally.ticks.load(Relaxed) + ticks, Relaxed);
            tally.calls.store(node.usage.calls, Relaxed);
            tally.is_on_gpu.store(node.guest.as_ref().is_some_and(|guest| guest.failures.is_empty()), Relaxed);
        }
        let Some(recorder) = &self.recorder else { return false };
        let mut recorder = recorder.lock().unwrap_or_else(PoisonError::into_inner);
        if let Body::Boundary(_) = node.body {
            let moved = node.ends[0].position() / node.ends[0].ring.token;
            let times = moved - std::mem::replace(&mut recorder.moved[index], moved);
            RUNS.with_borrow_mut(|runs| runs.extend((times > 0).then_some((0, times as u64))));
        }
        RUNS.with_borrow_mut(|runs| recorder.add_call(tally.number, ticks, runs));
        true
    }

    /// The nanoseconds since the beginning, and then a line for each node: its number, its nanoseconds, its calls, its side.
    fn times(&self) -> String {
        let (instant, ticks) = BEGINNING.get_or_init(|| (Instant::now(), now()));
        let elapsed = instant.elapsed().as_nanos() as f64;
        let per_tick = elapsed / now().saturating_sub(*ticks).max(1) as f64;
        let mut text = format!("{elapsed}\n");
        for Tally { number, ticks, calls, is_on_gpu } in &self.tallies {
            let side = if is_on_gpu.load(Relaxed) { "gpu" } else { "cpu" };
            writeln!(text, "{number} {} {} {side}", ticks.load(Relaxed) as f64 * per_tick, calls.load(Relaxed)).ok();
        }
        text
    }
}

impl Recorder {
    fn open(path: &'static Path, nodes: usize) -> Result<Self> {
        let file = File::options().append(true).open(path).map_err(|cause| unwritten(path, cause))?;
        Ok(Self { path, file, buffer: Vec::new(), written: 0, moved: vec![0; nodes] })
    }

    fn add(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.buffer.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.buffer.push(number as u8);
    }

    fn add_call(&mut self, node: usize, ticks: u64, runs: &mut Vec<(u64, u64)>) {
        if runs.is_empty() {
            return;
        }
        [node as u64 + 1, ticks, runs.len() as u64].into_iter().for_each(|number| self.add(number));
        for (action, times) in runs.drain(..) {
            self.add(action << 1 | u64::from(times > 1));
            if times > 1 {
                self.add(times);
            }
        }
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        self.written += self.buffer.len();
        if self.written > MOST_BYTES {
            fail(Error::Data(format!("the trace is larger than {} GiB: use a shorter input", MOST_BYTES >> 30)));
        }
        self.file.write_all(&self.buffer).unwrap_or_else(|cause| fail(unwritten(self.path, cause)));
        self.buffer.clear();
    }
}

extern "C" fn finish() {
    let (Some(profile), Some([times, _])) = (PROFILE.get(), PATHS.get()) else { return };
    if let Some(path) = times {
        fs::write(path, profile.times()).unwrap_or_else(|cause| fail(unwritten(path, cause)));
    }
    if let Some(recorder) = &profile.recorder {
        let mut recorder = recorder.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(tally) = profile.tallies.get(CALLER.get()) {
            RUNS.with_borrow_mut(|runs| recorder.add_call(tally.number, 0, runs));
        }
        recorder.add(0);
        recorder.flush();
    }
}

fn unwritten(path: &Path, cause: io::Error) -> Error {
    Error::File { verb: "write", path: path.into(), cause }
}

/// Leaves the trace without its end.
fn fail(error: Error) -> ! {
    _exit(error::report(error))
}
