//! Whether to use the GPU, as far as that can be told without starting it.

use core::ffi::{CStr, c_long};
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use crate::interface::region;
use crate::{image, sys};

unsafe extern "C" {
    safe fn __raise1_begin() -> c_long;
    safe fn __raise1_threads() -> c_long;
}

/// What it is taken to cost to make a context, load cuBLAS and compile PTX.
const START_NANOSECONDS: u64 = 500_000_000;

/// In MXCSR: the masks of the exceptions and the direction of rounding, their defaults, and the flushing of denormals.
const MODES: u32 = 0x7f80;
const DEFAULT_MODES: u32 = 0x1f80;
const FLUSHING: u32 = 0x8040;

pub fn check(flags: i64, cpu_seconds: f64, gpu_seconds: f64) -> Result<(), &'static CStr> {
    let setting = sys::variable(c"RAISE_GPU");
    if matches!(setting, b"never" | b"0") {
        return Err(c"RAISE_GPU allows the GPU");
    }
    if sys::mxcsr() & (MODES | if flags & region::STRICT == 0 { 0 } else { FLUSHING }) != DEFAULT_MODES {
        return Err(c"floating point is in the default modes, which are the GPU's");
    }
    // Statistics should name a missing driver, whatever else stands in the way.
    if __raise1_begin() != 0 {
        image::find_driver()?;
    }
    if flags & region::FORCED != 0 || matches!(setting, b"always" | b"1") {
        return Ok(());
    }
    let gain = cpu_seconds / __raise1_threads() as f64 - gpu_seconds;
    match (gain * 1e9) as u64 {
        0 => Err(c"the GPU would be faster, with its transfers"),
        gain if has_paid_for_start(gain) => Ok(()),
        _ => Err(c"the gains so far pay for starting the GPU"),
    }
}

/// Counts the gains that were missed, so that at worst as much is lost by waiting as by starting.
fn has_paid_for_start(gain: u64) -> bool {
    static MISSED: AtomicU64 = AtomicU64::new(0);
    let gain = gain.min(START_NANOSECONDS);
    image::loaded().is_some() || MISSED.fetch_add(gain, Relaxed) + gain >= START_NANOSECONDS
}
