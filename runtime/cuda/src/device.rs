//! The driver, the one device that is used, and its kernels.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Release};

use cudarc::driver::sys::{self, CUcontext, CUdevice_attribute, CUmodule, CUstream};
use raise_cuda_loader::interface::{Launch, NO_DRIVER};

use crate::failure::{Failure, Result, Status};

/// The PTX is written for it.
const LEAST_CAPABILITY: i32 = 6;

/// cudarc panics at the first call of one that is missing.
const FUNCTIONS: &str = "cuInit cuGetErrorName cuDeviceGetCount cuDeviceGet cuDeviceGetAttribute cuDevicePrimaryCtxRetain \
    cuCtxPushCurrent_v2 cuCtxPopCurrent_v2 cuModuleLoadData cuModuleGetFunction cuLaunchKernel cuStreamCreate \
    cuStreamSynchronize cuMemAlloc_v2 cuMemFree_v2 cuMemHostAlloc cuMemFreeHost cuMemcpyHtoDAsync_v2 \
    cuMemcpyDtoHAsync_v2 cuMemcpyDtoDAsync_v2 cuMemsetD8Async cuMemHostRegister_v2 cuMemHostUnregister";

/// The primary context of the first device, which a program that uses CUDA itself shares. It is never released.
#[derive(Clone, Copy)]
pub struct Device(CUcontext);

// SAFETY: any thread may use a context.
unsafe impl Send for Device {}
// SAFETY: as above.
unsafe impl Sync for Device {}

/// While it lives, the device's context is this thread's. The program's own comes back after.
pub struct Current(());

static LOST: OnceLock<Failure> = OnceLock::new();

pub fn get() -> Result<Device> {
    static DEVICE: OnceLock<Result<Device>> = OnceLock::new();
    LOST.get().map_or_else(|| *DEVICE.get_or_init(start), |failure| Err(*failure))
}

/// A fault in a kernel spoils the context for good.
pub fn give_up(failure: &Failure) {
    LOST.get_or_init(|| *failure);
}

fn start() -> Result<Device> {
    const PRESENT: &str = "a GPU is present";
    let (mut count, mut device, mut capability, mut context) = (0, 0, 0, ptr::null_mut());
    // SAFETY: the library is the driver, whose functions are all there, and each pointer is to a result.
    unsafe {
        if !sys::is_culib_present() {
            return Err(Failure(NO_DRIVER));
        }
        if let Some(name) = FUNCTIONS.split(' ').find(|name| sys::culib().get::<*mut c_void>(name.as_bytes()).is_err())
        {
            return Err(Failure::new("the driver is recent enough", format_args!("it lacks {name}")));
        }
        sys::cuInit(0).confirms(PRESENT)?;
        sys::cuDeviceGetCount(&mut count).confirms(PRESENT)?;
        if count == 0 {
            return Err(Failure::new(PRESENT, "the driver lists none"));
        }
        sys::cuDeviceGet(&mut device, 0).confirms(PRESENT)?;
        let major = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
        sys::cuDeviceGetAttribute(&mut capability, major, device).confirms(PRESENT)?;
        if capability < LEAST_CAPABILITY {
            return Err(Failure::new("the GPU is recent enough", format_args!("its capability is {capability}")));
        }
        sys::cuDevicePrimaryCtxRetain(&mut context, device).confirms("the GPU can be used")?;
    }
    Ok(Device(context))
}

pub fn error_name(code: u32) -> String {
    type Namer = unsafe extern "C" fn(code: u32, name: &mut *const c_char) -> u32;
    let mut name = ptr::null();
    // SAFETY: this is the function's type, but for taking any number. It gives null or a constant.
    unsafe {
        sys::culib().get::<Namer>(b"cuGetErrorName").map(|function| function(code, &mut name)).ok();
        name.as_ref().map_or_else(|| format!("error {code}"), |name| CStr::from_ptr(name).to_string_lossy().into())
    }
}

impl Device {
    pub fn enter(self) -> Result<Current> {
        // SAFETY: the context is retained.
        unsafe { sys::cuCtxPushCurrent_v2(self.0) }.confirms("the GPU can be used").map(Current)
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: this thread pushed it.
        _ = unsafe { sys::cuCtxPopCurrent_v2(&mut ptr::null_mut()) };
    }
}

/// # Safety
/// The context is current, and `launch` is followed by parameters that suit its kernel.
pub unsafe fn launch(launch: *const Launch, stream: CUstream) -> Result {
    const STARTS: &str = "a kernel can be launched";
    // SAFETY: the caller's promise.
    unsafe {
        let (first, launch) = (launch.add(1).cast::<u64>(), &*launch);
        let blocks = i32::try_from(launch.blocks).map_err(|_| Failure::new(STARTS, "it has too many blocks"))?;
        if blocks <= 0 {
            return Ok(());
        }
        let mut function = ptr::null_mut();
        sys::cuModuleGetFunction(&mut function, module(launch)?, launch.kernel).confirms(STARTS)?;
        let mut parameters: Vec<_> =
            (0..launch.parameters as usize).map(|at| first.add(at).cast_mut().cast()).collect();
        let (blocks, threads, parameters) = (blocks as u32, launch.threads as u32, parameters.as_mut_ptr());
        sys::cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, stream, parameters, ptr::null_mut())
            .confirms(STARTS)
    }
}

/// The driver compiles the PTX, or finds it in its cache. Threads that race each load a copy.
unsafe fn module(launch: &Launch) -> Result<CUmodule> {
    /// In place of a module, says that trying again would only take as long again.
    const REFUSED: *mut c_void = ptr::without_provenance_mut(1);
    const COMPILES: &str = "the driver compiles the kernels";
    // SAFETY: the caller's promise.
    let known = unsafe { &*launch.module };
    let mut module: CUmodule = known.load(Acquire).cast();
    if module == REFUSED.cast() {
        return Err(Failure::new(COMPILES, "it failed before"));
    } else if module.is_null() {
        // SAFETY: the text ends in NUL.
        let status = unsafe { sys::cuModuleLoadData(&mut module, launch.ptx.cast()) };
        let may_pass = status as u32 == sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32;
        if let Err(failure) = status.confirms(COMPILES) {
            known.store(if may_pass { ptr::null_mut() } else { REFUSED }, Release);
            return Err(failure);
        }
        known.store(module.cast(), Release);
    }
    Ok(module)
}
