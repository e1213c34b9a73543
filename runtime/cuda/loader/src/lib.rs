//! Decides whether a region goes to the GPU, and loads the *image*: the shared library, made of `raise-cuda`, that takes
//! it there. Objects with code for the GPU carry both.
//!
//! The image needs Rust's `std`, for cudarc. As data that is loaded on demand it adds no symbol to the user's link, and
//! costs nothing in a program that stays on the CPU.

#![no_std]
#![allow(unsafe_code)]
#![allow(unexpected_cfgs, reason = "the build script of the commands sets `standalone`")]

mod choice;
mod image;
pub mod interface;
#[path = "../../../blas/src/loader.rs"]
#[allow(dead_code, reason = "the rest of the runtime uses more of it")]
mod loader;
#[path = "../../../src/sys.rs"]
#[allow(dead_code, reason = "the rest of the runtime uses more of it")]
mod sys;
#[path = "../../../src/text.rs"]
#[allow(dead_code, reason = "the rest of the runtime uses more of it")]
mod text;

use core::ffi::{CStr, c_long, c_void};
use core::ptr;

use self::interface::{Array, Channels, Claim, Interface, Launch, Task};

unsafe extern "C" {
    fn __raise1_parallel(task: Task, context: *mut c_void, count: c_long);
}

/// Hides from the program what the dynamic linker, the driver and cuBLAS do to `errno` and to floating-point flags.
fn unseen<T>(work: impl FnOnce() -> T) -> T {
    let modes = sys::mxcsr();
    let result = sys::keeping_errno(work);
    sys::set_mxcsr(modes);
    result
}

fn with_image<T>(otherwise: T, work: impl FnOnce(&Interface) -> T) -> T {
    image::loaded().map_or(otherwise, |image| unseen(|| work(image)))
}

/// Whether a region should run on the GPU, which is then started. The estimates are for one thread, and with transfers.
#[cfg_attr(standalone, unsafe(no_mangle))]
pub extern "C" fn __raise1_cuda_choose(flags: i64, cpu_seconds: f64, gpu_seconds: f64) -> Claim {
    unseen(|| {
        let image = choice::check(flags, cpu_seconds, gpu_seconds).and_then(|()| image::load());
        image.map_or_else(CStr::as_ptr, |image| (image.start)(flags, __raise1_parallel))
    })
}

/// Starts a session: gives `count` arrays their memory on the device, and copies in what the region needs of them.
///
/// # Safety
/// [`__raise1_cuda_choose`] has agreed, and `table` holds so many arrays until the session is closed.
#[cfg_attr(standalone, unsafe(no_mangle))]
pub unsafe extern "C" fn __raise1_cuda_open(table: *mut Array, count: i64, session: &mut *mut c_void) -> Claim {
    // SAFETY: the caller's promise.
    with_image(interface::NO_DRIVER.as_ptr(), |image| unsafe { (image.open)(table, count, session) })
}

/// Queues a kernel. After a failure it does nothing, and closing the session tells.
///
/// # Safety
/// The session is open on this thread, and the parameters suit the kernel.
#[cfg_attr(standalone, unsafe(no_mangle))]
pub unsafe extern "C" fn __raise1_cuda_launch(session: *mut c_void, launch: *const Launch) {
    // SAFETY: the caller's promise.
    with_image((), |image| unsafe { (image.launch)(session, launch) });
}

/// The same for a routine of cuBLAS.
///
/// # Safety
/// The session is open on this thread, and `call` is the image's `Call`, on matrices of that session.
#[cfg_attr(standalone, unsafe(no_mangle))]
pub unsafe extern "C" fn __raise1_cuda_blas(session: *mut c_void, call: *const c_void) {
    // SAFETY: the caller's promise.
    with_image((), |image| unsafe { (image.blas)(session, call) });
}

/// Waits for the results, and stores them only if everything has succeeded.
///
/// # Safety
/// The session is open on this thread, and is not used again.
#[cfg_attr(standalone, unsafe(no_mangle))]
pub unsafe extern "C" fn __raise1_cuda_close(session: *mut c_void) -> Claim {
    // SAFETY: the caller's promise.
    with_image(ptr::null(), |image| unsafe { (image.close)(session) })
}

/// Starts the GPU for a dataflow network, whatever it would gain.
#[cfg_attr(standalone, unsafe(no_mangle))]
pub extern "C" fn __raise1_cuda_channels(channels: &mut Option<&'static Channels>) -> Claim {
    let claim = __raise1_cuda_choose(interface::region::FORCED, 0.0, 0.0);
    *channels = image::loaded().map(|image| &image.channels);
    claim
}

/// The language requires this of a static library. Nothing reaches it.
#[cfg(standalone)]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: the instruction only traps.
    unsafe { core::arch::asm!("ud2", options(noreturn)) }
}
