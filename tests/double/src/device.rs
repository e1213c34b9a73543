//! The state of the one device, and the checks that every call goes through.

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt::{Arguments, Display};
use std::io::Write;
use std::process;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};

use crate::cublas::Session;
use crate::memory::Memory;
use crate::ptx::Kernel;
use crate::settings::Settings;
use crate::status::{CUBLAS_EXECUTION_FAILED, LAUNCH_FAILED, Outcome, Status};
use crate::streams::Streams;

static DEVICE: LazyLock<Mutex<Device>> = LazyLock::new(|| {
    let settings = Settings::from_environment();
    Mutex::new(Device { settings, retained: 0, context: Context::default(), notes: String::new() })
});
/// The process that initialised the driver. It is outside the lock, which a fork may have copied while it was held.
static OWNER: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// How many times the primary context is on this thread's stack of contexts.
    pub static CONTEXT_DEPTH: Cell<usize> = const { Cell::new(0) };
    static FUNCTION: Cell<&'static str> = const { Cell::new("") };
}

pub struct Device {
    pub settings: Settings,
    /// How many users the primary context has.
    pub retained: usize,
    pub context: Context,
    notes: String,
}

/// What goes with the primary context.
#[derive(Default)]
pub struct Context {
    pub memory: Memory,
    pub streams: Streams,
    pub modules: Handles<Vec<Arc<Kernel>>>,
    pub functions: Handles<Arc<Kernel>>,
    pub sessions: Handles<Session>,
    pub faulted: bool,
}

/// What must come before a call.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Needs {
    Nothing,
    Initialisation,
    Context,
}

/// Runs the body of an exported function.
pub fn call(name: &'static str, needs: Needs, body: impl FnOnce(&mut Device) -> Outcome) -> Status {
    FUNCTION.set(name);
    let owner = OWNER.load(Relaxed);
    require!(owner == 0 || owner == process::id(), "called in a forked child of the process that called cuInit");
    require!(owner != 0 || needs == Needs::Nothing, "called before cuInit has succeeded");
    let device = &mut *DEVICE.lock().unwrap_or_else(|_| broken!("an earlier call panicked"));
    let outcome = if device.context.faulted && needs != Needs::Nothing {
        Err(if name.starts_with("cublas") { CUBLAS_EXECUTION_FAILED } else { LAUNCH_FAILED })
    } else {
        let current = CONTEXT_DEPTH.get() > 0 && device.retained > 0;
        require!(current || needs < Needs::Context, "this thread has no current context");
        body(device)
    };
    if let Err(status) = outcome {
        device.note("error", status);
    }
    if let Some(log) = &mut device.settings.log {
        let line = format!("{name}{}\n", std::mem::take(&mut device.notes));
        log.write_all(line.as_bytes()).unwrap_or_else(|error| broken!("cannot write the log: {error}"));
    }
    outcome.err().unwrap_or(0)
}

#[cold]
pub fn abort(what: Arguments) -> ! {
    eprintln!("double: {}: {what}", FUNCTION.get());
    process::abort()
}

impl Device {
    pub fn initialise(&mut self) {
        OWNER.store(process::id(), Relaxed);
    }

    /// Adds a field to this call's line of the log.
    pub fn note(&mut self, key: &str, value: impl Display) {
        if self.settings.log.is_some() {
            self.notes += &format!(" {key}={value}");
        }
    }

    /// Gives `error` if the test asked for this call to fail.
    pub fn proceed(&mut self, error: Status) -> Outcome {
        if self.settings.fails(FUNCTION.get()) { Err(error) } else { Ok(()) }
    }
}

pub type Handle = usize;

/// Objects by their handles. No two objects ever have the same handle, even if they are of different kinds.
pub struct Handles<T>(HashMap<Handle, T>);

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T> Handles<T> {
    pub fn insert(&mut self, object: T) -> Handle {
        static NEXT: AtomicU32 = AtomicU32::new(0x100);
        let handle = NEXT.fetch_add(0x10, Relaxed) as Handle;
        self.0.insert(handle, object);
        handle
    }

    pub fn get(&mut self, handle: Handle) -> &mut T {
        self.0.get_mut(&handle).unwrap_or_else(|| broken!("{handle:#x} is not a live handle of the right kind"))
    }

    pub fn remove(&mut self, handle: Handle) {
        self.get(handle);
        self.0.remove(&handle);
    }
}
