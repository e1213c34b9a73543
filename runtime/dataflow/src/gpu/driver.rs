//! The calls of the part of the runtime that drives the GPU, which only some programs carry.

use std::ffi::CStr;
use std::sync::OnceLock;
use std::{process, ptr};

use raise_cuda_loader::interface::{self, Buffer, Channels, Claim, Route};

use crate::channel::Ring;
use crate::memory::PAGE;

/// The error is what could not be confirmed, as in "a GPU is present".
pub type Attempt<T = ()> = Result<T, &'static str>;

type Start = extern "C" fn(channels: &mut Option<&'static Channels>) -> Claim;

static START: OnceLock<Start> = OnceLock::new();

/// A program with code for the GPU calls this before it makes a network, with the loader's `__raise1_cuda_channels`.
#[unsafe(no_mangle)]
extern "C" fn __raise1_dpn_offer_gpu(start: Start) {
    START.get_or_init(|| start);
}

fn confirm(claim: Claim) -> Attempt {
    // SAFETY: a claim is null, or a string that is never freed.
    unsafe { claim.as_ref().map_or(Ok(()), |claim| Err(CStr::from_ptr(claim).to_str().unwrap_or_default())) }
}

#[derive(Clone, Copy)]
pub struct Driver {
    channels: &'static Channels,
    process: u32,
}

impl Driver {
    pub fn start() -> Attempt<Self> {
        const CARRIED: &str = "the program has code for the GPU";
        let mut channels = None;
        confirm(START.get().ok_or(CARRIED)?(&mut channels))?;
        Ok(Self { channels: channels.ok_or(CARRIED)?, process: process::id() })
    }

    fn channels(self) -> Attempt<&'static Channels> {
        let is_owner = self.process == process::id();
        is_owner.then_some(self.channels).ok_or("this process was not forked from one that had started the GPU")
    }

    /// # Safety
    /// The buffer has a shadow, in which so many bytes lie at both offsets. No other thread writes them.
    pub unsafe fn copy(self, buffer: &Buffer, route: Route, [from, to]: [usize; 2], bytes: usize) -> Attempt {
        // SAFETY: the caller's promise.
        confirm(unsafe { (self.channels()?.copy)(buffer, route, from, to, bytes) })
    }
}

/// What the driver holds for one ring.
pub struct Lease {
    driver: Driver,
    pub buffer: Buffer,
}

impl Lease {
    /// It must end before the ring does, which has pages of its own.
    pub fn new(driver: Driver, ring: &Ring) -> Self {
        let (host, bytes) = ring.extent();
        Self { driver, buffer: Buffer { host: host.addr(), bytes: bytes.next_multiple_of(PAGE), ..Buffer::default() } }
    }

    pub fn pin(&mut self) -> Attempt {
        // SAFETY: the drop unpins it.
        confirm(unsafe { (self.driver.channels()?.pin)(&mut self.buffer) })
    }

    /// No party may be running.
    pub fn add_shadow(&mut self, has_tokens: bool) -> Attempt {
        // SAFETY: the copy is of the whole buffer, once it has a shadow.
        unsafe {
            confirm((self.driver.channels()?.add_shadow)(&mut self.buffer))?;
            let copied = has_tokens.then(|| self.driver.copy(&self.buffer, Route::ToShadow, [0; 2], self.buffer.bytes));
            copied.unwrap_or(Ok(())).inspect_err(|_| self.drop_shadow())
        }
    }

    fn drop_shadow(&mut self) {
        // SAFETY: no session is open on it.
        self.driver.channels().map(|channels| unsafe { (channels.drop_shadow)(&mut self.buffer) }).ok();
        self.buffer.shadow = 0;
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.drop_shadow();
        // SAFETY: no session is open on it.
        self.driver.channels().map(|channels| unsafe { (channels.unpin)(&mut self.buffer) }).ok();
    }
}

/// The streams of one actor.
pub struct Lane {
    pub driver: Driver,
    handle: interface::Lane,
}

// SAFETY: a lane belongs to a thread only during `run`.
unsafe impl Send for Lane {}

impl Lane {
    pub fn new(driver: Driver) -> Self {
        Self { driver, handle: ptr::null_mut() }
    }

    /// Calls an actor whose channels have these buffers, unless the GPU is gone, and waits for all that it has queued.
    pub fn run<T>(&mut self, buffers: &[Buffer], is_tentative: bool, actor: impl FnOnce() -> T) -> Attempt<T> {
        let channels = self.driver.channels()?;
        // SAFETY: the handle is null or the image's own, and the actor's rings outlive the call.
        confirm(unsafe { (channels.enter)(&mut self.handle, buffers.as_ptr(), buffers.len(), is_tentative) })?;
        let result = actor();
        // SAFETY: this thread has entered it.
        confirm(unsafe { (channels.leave)(self.handle) }).map(|()| result)
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again.
        self.driver.channels().map(|channels| unsafe { (channels.retire)(self.handle) }).ok();
    }
}
