//! The statuses that the double returns, numbered as in `cuda.h` and `cublas_api.h`.

use std::ffi::{CStr, c_int};

pub type Status = c_int;
pub type Outcome = Result<(), Status>;

pub const INVALID_VALUE: Status = 1;
pub const OUT_OF_MEMORY: Status = 2;
pub const DEVICE_UNAVAILABLE: Status = 46;
pub const NO_DEVICE: Status = 100;
pub const INVALID_DEVICE: Status = 101;
pub const INVALID_CONTEXT: Status = 201;
pub const INVALID_PTX: Status = 218;
pub const NOT_FOUND: Status = 500;
pub const LAUNCH_OUT_OF_RESOURCES: Status = 701;
pub const ALREADY_REGISTERED: Status = 712;
pub const LAUNCH_FAILED: Status = 719;
pub const DRIVER_MISMATCH: Status = 803;
pub const UNKNOWN: Status = 999;

pub const CUBLAS_NOT_INITIALIZED: Status = 1;
pub const CUBLAS_ALLOC_FAILED: Status = 3;
pub const CUBLAS_EXECUTION_FAILED: Status = 13;

/// The name of one of the driver's statuses.
pub fn name(status: Status) -> Option<&'static CStr> {
    Some(match status {
        0 => c"CUDA_SUCCESS",
        INVALID_VALUE => c"CUDA_ERROR_INVALID_VALUE",
        OUT_OF_MEMORY => c"CUDA_ERROR_OUT_OF_MEMORY",
        DEVICE_UNAVAILABLE => c"CUDA_ERROR_DEVICE_UNAVAILABLE",
        NO_DEVICE => c"CUDA_ERROR_NO_DEVICE",
        INVALID_DEVICE => c"CUDA_ERROR_INVALID_DEVICE",
        INVALID_CONTEXT => c"CUDA_ERROR_INVALID_CONTEXT",
        INVALID_PTX => c"CUDA_ERROR_INVALID_PTX",
        NOT_FOUND => c"CUDA_ERROR_NOT_FOUND",
        LAUNCH_OUT_OF_RESOURCES => c"CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES",
        ALREADY_REGISTERED => c"CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED",
        LAUNCH_FAILED => c"CUDA_ERROR_LAUNCH_FAILED",
        DRIVER_MISMATCH => c"CUDA_ERROR_SYSTEM_DRIVER_MISMATCH",
        UNKNOWN => c"CUDA_ERROR_UNKNOWN",
        _ => return None,
    })
}
