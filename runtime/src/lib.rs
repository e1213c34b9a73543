//! What optimised programs link: threads, scratch memory, facts about the machine, and statistics.
//!
//! Every optimised object carries this code, so it is small, cannot panic, and needs only libc. The digit in each name
//! is the version of the ABI: objects from any releases that share it also share one copy of the runtime.
//! Every function keeps `errno` as it found it.

#![cfg_attr(not(test), no_std)]
#![allow(unsafe_code)]
#![allow(unexpected_cfgs, reason = "the build script of the commands sets `standalone`")]

mod cgroup;
mod lineage;
mod machine;
mod overlap;
mod pool;
mod scratch;
mod stats;
mod sys;
mod team;
mod text;

use core::ffi::{c_char, c_int, c_long, c_void};
use core::sync::atomic::{AtomicI64, Ordering::Acquire};

/// How many threads may work on one call. It is at least 1, and fixed for the life of the process.
#[unsafe(no_mangle)]
pub extern "C" fn __raise1_threads() -> c_long {
    machine::threads() as c_long
}

/// [`__raise1_threads`], once the work that has been offered outweighs starting them, and until then 1.
///
/// A unit of `work` takes about ten microseconds.
#[unsafe(no_mangle)]
pub extern "C" fn __raise1_offer(work: c_long) -> c_long {
    if team::has_paid_for_start(work) { __raise1_threads() } else { 1 }
}

/// Returns when another task has stored at least `least` in `progress`, with release ordering.
#[unsafe(no_mangle)]
pub extern "C" fn __raise1_await(progress: &AtomicI64, least: c_long) {
    team::spin_until(|| progress.load(Acquire) >= least, i64::MAX / 2, sys::yield_now);
}

/// Runs `task(context, index, worker)` for each index below `count`, and returns when all are done.
///
/// Tasks start in order. `worker` is below [`__raise1_threads`], and no two tasks of one call run at once with the same one. The call is
/// serial when the pool is busy. Workers take the caller's MXCSR; their exception flags and `errno` come back.
///
/// # Safety
/// `task` must be safe to call with those arguments from several threads at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __raise1_parallel(task: pool::Task, context: *mut c_void, count: c_long) {
    // SAFETY: the caller's promise.
    unsafe { pool::run(task, context, count) }
}

/// A block of uninitialised memory aligned to 64 bytes, or null.
#[unsafe(no_mangle)]
pub extern "C" fn __raise1_reserve(bytes: c_long) -> *mut c_void {
    usize::try_from(bytes).ok().and_then(scratch::reserve).unwrap_or_default().cast()
}

/// Gives a block back.
///
/// # Safety
/// `block` is null, or came from [`__raise1_reserve`] and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __raise1_release(block: *mut c_void) {
    if !block.is_null() {
        // SAFETY: the caller's promise.
        unsafe { scratch::release(block.cast()) }
    }
}

/// Whether, among `count` extents, no row that is written overlaps another.
///
/// # Safety
/// `extents` points to so many, and each of their tables holds its row pointers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __raise1_apart(extents: *const overlap::Extent, count: c_long) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { overlap::apart(core::slice::from_raw_parts(extents, count as usize)) }.into()
}

/// The instruction set to use: 0 for the baseline, 1 for x86-64-v3, 2 for x86-64-v4.
#[unsafe(no_mangle)]
pub extern "C" fn __raise1_isa() -> c_int {
    machine::isa() as c_int
}

/// The bytes of the data cache at level 1, 2 or 3.
#[unsafe(no_mangle)]
pub extern "C" fn __raise1_cache(level: c_int) -> c_long {
    machine::cache(level) as c_long
}

/// The same for an operation with so many `points`. The first answer takes microseconds, so a small one gets a modest size.
#[unsafe(no_mangle)]
pub extern "C" fn __raise1_room(level: c_int, points: c_long) -> c_long {
    const FEW_POINTS: c_long = 1 << 20;
    if points > FEW_POINTS { __raise1_cache(level) } else { machine::modest_cache(level) as c_long }
}

/// The time at which a kernel starts, if statistics are wanted.
#[unsafe(no_mangle)]
pub extern "C" fn __raise1_begin() -> c_long {
    if stats::wanted() { sys::now() } else { 0 }
}

/// Counts one call of `kernel`. `declined` is null if it ran, and otherwise the claim that failed.
///
/// # Safety
/// The strings end in NUL, and live as long as the executable or library that holds this runtime.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __raise1_end(kernel: *const c_char, declined: *const c_char, begin: c_long) {
    if stats::wanted() {
        // SAFETY: the caller's promise.
        unsafe { stats::record(kernel, declined, sys::now() - begin) }
    }
}

/// Runs at `exit` and `dlclose`. The priority puts it after the program's own destructors, which may call kernels.
#[used]
#[unsafe(link_section = ".fini_array.00100")]
static UNLOAD: extern "C" fn() = {
    extern "C" fn unload() {
        stats::report();
        pool::close();
        scratch::flush();
    }
    unload
};

/// The language requires this of a static library. Nothing reaches it.
#[cfg(standalone)]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: the instruction only traps.
    unsafe { core::arch::asm!("ud2", options(noreturn)) }
}
