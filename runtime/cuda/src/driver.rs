//! The functions of `libcuda.so.1`, with cudarc's types.
//!
//! cudarc itself would open `libcuda.so` first, which may be the toolkit's stub.

#![allow(non_snake_case, clippy::too_many_arguments, reason = "the signatures are NVIDIA's")]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

use cudarc::driver::sys::{
    self, CUcontext, CUdevice, CUdevice_attribute, CUdeviceptr, CUfunction, CUmodule, CUresult, CUstream,
};
use raise_cuda_loader::interface::NO_DRIVER;

use crate::failure::{Failure, Result};

static FUNCTIONS: OnceLock<Functions> = OnceLock::new();

macro_rules! functions {
    ($($name:ident($($parameter:ident: $type:ty),*);)*) => {
        struct Functions {
            error_name: unsafe extern "C" fn(code: u32, name: &mut *const c_char) -> u32,
            $($name: unsafe extern "C" fn($($type),*) -> CUresult,)*
        }

        pub fn load() -> Result {
            let library = open()?;
            // SAFETY: each field has its function's type, but that `error_name` takes any number.
            let functions = unsafe {
                Functions {
                    error_name: find(library, "cuGetErrorName\0")?,
                    $($name: find(library, concat!(stringify!($name), "\0"))?,)*
                }
            };
            FUNCTIONS.get_or_init(|| functions);
            Ok(())
        }

        $(
            // The signature must be the one that cudarc has from NVIDIA's header.
            const _: unsafe fn($($type),*) -> CUresult = sys::$name;

            pub unsafe fn $name($($parameter: $type),*) -> CUresult {
                let Some(functions) = FUNCTIONS.get() else { return CUresult::CUDA_ERROR_NOT_INITIALIZED };
                // SAFETY: the caller keeps the driver's rules.
                unsafe { (functions.$name)($($parameter),*) }
            }
        )*
    };
}

functions! {
    cuInit(flags: c_uint);
    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
    cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
    cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    cuCtxPushCurrent_v2(context: CUcontext);
    cuCtxPopCurrent_v2(context: *mut CUcontext);
    cuModuleLoadData(module: *mut CUmodule, image: *const c_void);
    cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    cuLaunchKernel(
        function: CUfunction, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint,
        block_z: c_uint, shared_bytes: c_uint, stream: CUstream, parameters: *mut *mut c_void, extra: *mut *mut c_void
    );
    cuStreamCreate(stream: *mut CUstream, flags: c_uint);
    cuStreamSynchronize(stream: CUstream);
    cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
    cuMemFree_v2(address: CUdeviceptr);
    cuMemHostAlloc(host: *mut *mut c_void, bytes: usize, flags: c_uint);
    cuMemFreeHost(host: *mut c_void);
    cuMemHostRegister_v2(host: *mut c_void, bytes: usize, flags: c_uint);
    cuMemHostUnregister(host: *mut c_void);
    cuMemcpyHtoDAsync_v2(target: CUdeviceptr, source: *const c_void, bytes: usize, stream: CUstream);
    cuMemcpyDtoHAsync_v2(target: *mut c_void, source: CUdeviceptr, bytes: usize, stream: CUstream);
    cuMemcpyDtoDAsync_v2(target: CUdeviceptr, source: CUdeviceptr, bytes: usize, stream: CUstream);
    cuMemsetD8Async(target: CUdeviceptr, value: u8, bytes: usize, stream: CUstream);
}

fn open() -> Result<*mut c_void> {
    // SAFETY: the name ends in NUL, and the library is never closed.
    let library = unsafe { libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_LAZY) };
    if library.is_null() { Err(Failure(NO_DRIVER)) } else { Ok(library) }
}

/// # Safety
/// The library is open, the name ends in NUL, and `F` is a pointer that suits the function.
unsafe fn find<F>(library: *mut c_void, name: &str) -> Result<F> {
    // SAFETY: the caller's promise.
    let function = unsafe { libc::dlsym(library, name.as_ptr().cast()).as_ref().map(|it| mem::transmute_copy(&it)) };
    let name = name.trim_end_matches('\0');
    function.ok_or_else(|| Failure::new("the driver is recent enough", format_args!("it lacks {name}")))
}

pub fn error_name(code: u32) -> String {
    let mut name = ptr::null();
    // SAFETY: it gives null or a constant.
    unsafe {
        FUNCTIONS.get().inspect(|functions| _ = (functions.error_name)(code, &mut name));
        name.as_ref().map_or_else(|| format!("error {code}"), |name| CStr::from_ptr(name).to_string_lossy().into())
    }
}
