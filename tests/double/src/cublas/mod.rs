//! The functions of `cublas_api.h`, in the host pointer mode.
#![allow(unsafe_code)]

mod product;
mod routines;

use std::ffi::c_int;

use crate::device::{Handle, Needs, call};
use crate::driver::Out;
use crate::status::*;

/// What a handle of cuBLAS holds.
#[derive(Clone, Copy)]
pub struct Session {
    stream: Handle,
    math: &'static str,
}

#[unsafe(no_mangle)]
extern "C" fn cublasCreate_v2(handle: Out<Handle>) -> Status {
    call("cublasCreate_v2", Needs::Context, |device| {
        device.proceed(CUBLAS_ALLOC_FAILED)?;
        handle.set(device.context.sessions.insert(Session { stream: 0, math: "default" }))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cublasDestroy_v2(handle: Handle) -> Status {
    call("cublasDestroy_v2", Needs::Context, |device| {
        device.proceed(CUBLAS_NOT_INITIALIZED)?;
        device.context.sessions.remove(handle);
        device.context.synchronise_all().or(Err(CUBLAS_EXECUTION_FAILED))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cublasSetStream_v2(handle: Handle, stream: Handle) -> Status {
    call("cublasSetStream_v2", Needs::Context, |device| {
        device.stream(stream);
        device.proceed(CUBLAS_NOT_INITIALIZED)?;
        device.context.sessions.get(handle).stream = stream;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cublasSetMathMode(handle: Handle, mode: c_int) -> Status {
    const DISALLOW_REDUCED_PRECISION_REDUCTION: c_int = 16;
    call("cublasSetMathMode", Needs::Context, |device| {
        let index = (mode & !DISALLOW_REDUCED_PRECISION_REDUCTION) as usize;
        let Some(&math) = ["default", "tensor", "pedantic", "tf32"].get(index) else {
            broken!("math mode {mode} is unknown")
        };
        device.note("math", math);
        device.proceed(CUBLAS_NOT_INITIALIZED)?;
        device.context.sessions.get(handle).math = math;
        Ok(())
    })
}
