//! The one device that is used, and its kernels.

use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Release};

use cudarc::driver::sys::{CUcontext, CUdevice_attribute, CUmodule, CUresult, CUstream};
use raise_cuda_loader::interface::Launch;

use crate::driver;
use crate::failure::{Failure, Result, Status};

/// The PTX is written for it.
const LEAST_CAPABILITY: i32 = 6;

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
    driver::load()?;
    // SAFETY: each pointer is to a result.
    unsafe {
        driver::cuInit(0).confirms(PRESENT)?;
        driver::cuDeviceGetCount(&mut count).confirms(PRESENT)?;
        if count == 0 {
            return Err(Failure::new(PRESENT, "the driver lists none"));
        }
        driver::cuDeviceGet(&mut device, 0).confirms(PRESENT)?;
        let major = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
        driver::cuDeviceGetAttribute(&mut capability, major, device).confirms(PRESENT)?;
        if capability < LEAST_CAPABILITY {
            return Err(Failure::new("the GPU is recent enough", format_args!("its capability is {capability}")));
        }
        driver::cuDevicePrimaryCtxRetain(&mut context, device).confirms("the GPU can be used")?;
    }
    Ok(Device(context))
}

impl Device {
    pub fn enter(self) -> Result<Current> {
        // SAFETY: the context is retained.
        unsafe { driver::cuCtxPushCurrent_v2(self.0) }.confirms("the GPU can be used").map(Current)
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: this thread pushed it.
        _ = unsafe { driver::cuCtxPopCurrent_v2(&mut ptr::null_mut()) };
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
        driver::cuModuleGetFunction(&mut function, module(launch)?, launch.kernel).confirms(STARTS)?;
        let mut parameters: Vec<_> =
            (0..launch.parameters as usize).map(|at| first.add(at).cast_mut().cast()).collect();
        let (blocks, threads, parameters) = (blocks as u32, launch.threads as u32, parameters.as_mut_ptr());
        driver::cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, stream, parameters, ptr::null_mut())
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
        let status = unsafe { driver::cuModuleLoadData(&mut module, launch.ptx.cast()) };
        let may_pass = status as u32 == CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32;
        if let Err(failure) = status.confirms(COMPILES) {
            known.store(if may_pass { ptr::null_mut() } else { REFUSED }, Release);
            return Err(failure);
        }
        known.store(module.cast(), Release);
    }
    Ok(module)
}
