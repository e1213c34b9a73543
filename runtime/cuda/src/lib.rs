//! Runs regions on an NVIDIA GPU, through cudarc. This is the image that `raise-cuda-loader` loads and documents.
//!
//! A region is one [`Session`]. Its arrays stay on the device from its start to its end, and the program's memory is
//! written only when every result has arrived. So after any failure the CPU can start from the beginning.

// The driver, cuBLAS, generated code and the program's memory are all foreign boundaries.
#![allow(unsafe_code)]

mod blas;
mod buffer;
mod copy;
mod device;
mod driver;
mod failure;
mod lane;
mod pages;
mod session;
mod shape;
mod workspace;

use std::ffi::c_void;

use raise_cuda_loader::interface::{Array, Channels, Claim, Interface, Launch, Parallel, region};

use self::failure::claim;
use self::session::Session;

#[unsafe(export_name = "raise1_cuda_interface")]
static INTERFACE: Interface = Interface { start, open, launch, blas, close, channels: CHANNELS };

const CHANNELS: Channels = Channels {
    pin: buffer::pin,
    unpin: buffer::unpin,
    add_shadow: buffer::add_shadow,
    drop_shadow: buffer::drop_shadow,
    copy: buffer::copy,
    enter: lane::enter,
    leave: lane::leave,
    retire: lane::retire,
};

extern "C" fn start(flags: i64, parallel: Parallel) -> Claim {
    copy::use_threads(parallel);
    claim(device::get().and_then(|_| if flags & region::CALLS_CUBLAS == 0 { Ok(()) } else { blas::find() }))
}

unsafe extern "C" fn open(table: *mut Array, count: i64, session: &mut *mut c_void) -> Claim {
    // SAFETY: the loader's caller has promised.
    claim(unsafe { Session::open(table, count) }.map(|opened| *session = Box::into_raw(opened.into()).cast()))
}

unsafe extern "C" fn launch(session: *mut c_void, launch: *const Launch) {
    // SAFETY: the loader's caller has promised.
    unsafe { (*session.cast::<Session>()).queue(|workspace| device::launch(launch, workspace.stream())) }
}

unsafe extern "C" fn blas(session: *mut c_void, call: *const c_void) {
    // SAFETY: the loader's caller has promised.
    unsafe { (*session.cast::<Session>()).queue(|workspace| (*call.cast::<blas::Call>()).queue(workspace.cublas()?)) }
}

unsafe extern "C" fn close(session: *mut c_void) -> Claim {
    // SAFETY: the loader's caller has promised.
    claim(unsafe { Box::from_raw(session.cast::<Session>()).close() })
}
