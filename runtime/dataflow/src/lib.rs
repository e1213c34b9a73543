//! Channels, threads and natives for dataflow networks. `docs/cal-runtime.md` states what they do.
//!
//! Generated code describes each actor and the network in text (see `description.rs`), and gives each actor one function,
//! [`Run`]. This crate does everything else. It is compiled to a single object, with what it uses of `std`.

// Generated code, the C library and memory shared between threads are all foreign boundaries.
#![allow(unsafe_code)]

mod balance;
mod boundary;
mod call;
mod channel;
mod deadlock;
mod description;
mod ending;
mod error;
mod fault;
mod gpu;
mod library;
mod mapping;
mod memory;
mod natives;
mod network;
mod node;
mod options;
mod placement;
mod profile;
mod program;
mod signals;
mod spin;
mod stats;
mod stream;
mod team;
#[cfg(test)]
mod tests;
mod text;
mod waits;
mod worker;

use std::ffi::{c_char, c_int, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use description::Description;
use library::Library;

/// The tokens that an actor may read at an input, or the room that it may fill at an output.
#[repr(C)]
pub struct Port {
    /// The actor advances it past what it has read or written.
    pub cursor: *mut u8,
    /// Unless fewer are there, at least the port's window of tokens lie between `cursor` and this.
    pub end: *mut u8,
    /// How many tokens the actor needed when it last found the port too short.
    pub wanted: i64,
    /// Whether there is more beyond `end`. The actor then returns rather than fall to an action of lower priority.
    pub is_cut: i64,
}

/// Fires actions for as long as the ports allow, inputs first, and returns 1 if it must be called again whatever they do.
/// The first call only initialises. `state` starts as zeros, and is aligned to 64 bytes.
pub type Run = unsafe extern "C" fn(state: *mut c_void, ports: *mut Port) -> i32;

#[repr(C)]
pub struct Actor {
    pub description: *const c_char,
    pub run: Run,
}

static EXPECTS_EXIT: AtomicBool = AtomicBool::new(false);

/// Says that an external may end the process successfully, so that networks made from now on pace their sources.
#[unsafe(no_mangle)]
pub extern "C" fn __raise1_dpn_expect_exit() {
    EXPECTS_EXIT.store(true, Relaxed);
}

/// Runs a network to its end, and gives the exit status.
///
/// # Safety
/// `network` describes a network of `actors`, which keep to their descriptions. `argv` holds `argc` strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __raise1_dpn_main(
    network: *const c_char,
    actors: *const Actor,
    argc: c_int,
    argv: *const *const c_char,
) -> c_int {
    // SAFETY: the caller's promise.
    let (description, arguments) = unsafe { (Description::read(network, actors), options::arguments(argc, argv)) };
    description.and_then(|description| program::run(description, &arguments)).map_or_else(error::report, |()| 0)
}

/// Builds a network and initialises its actors. On failure it prints why, and gives null.
///
/// # Safety
/// As for [`__raise1_dpn_main`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __raise1_dpn_init(
    network: *const c_char,
    actors: *const Actor,
    argc: c_int,
    argv: *const *const c_char,
) -> *mut c_void {
    // SAFETY: the caller's promise.
    let (description, arguments) = unsafe { (Description::read(network, actors), options::arguments(argc, argv)) };
    match description.and_then(|description| Library::new(description, &arguments)) {
        Ok(library) => Box::into_raw(Box::new(library)).cast(),
        Err(error) => {
            error::report(error);
            std::ptr::null_mut()
        }
    }
}

/// Makes one round over the actors. Gives 1 if something fired, 0 if nothing can, and -1 at a deadlock, which it reports.
///
/// # Safety
/// `network` is null or comes from [`__raise1_dpn_init`], and no other thread is using it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __raise1_dpn_step(network: *mut c_void) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { network.cast::<Library>().as_mut() }.map_or(-1, Library::step)
}

/// Gives tokens to one of the network's inputs, and says how many there was room for.
///
/// # Safety
/// As for [`__raise1_dpn_step`], and `tokens` holds `count` tokens of that port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __raise1_dpn_push(
    network: *mut c_void,
    port: c_int,
    tokens: *const c_void,
    count: i64,
) -> i64 {
    // SAFETY: the caller's promise.
    unsafe { network.cast::<Library>().as_mut().map_or(0, |library| library.push(port, tokens.cast(), count)) }
}

/// Takes tokens from one of the network's outputs, and says how many there were.
///
/// # Safety
/// As for [`__raise1_dpn_step`], and `tokens` has room for `count` tokens of that port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __raise1_dpn_pop(network: *mut c_void, port: c_int, tokens: *mut c_void, count: i64) -> i64 {
    // SAFETY: the caller's promise.
    unsafe { network.cast::<Library>().as_mut().map_or(0, |library| library.pop(port, tokens.cast(), count)) }
}

/// # Safety
/// As for [`__raise1_dpn_step`], and `network` is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __raise1_dpn_destroy(network: *mut c_void) {
    if !network.is_null() {
        // SAFETY: the caller's promise.
        unsafe { Box::from_raw(network.cast::<Library>()) }.finish();
    }
}
