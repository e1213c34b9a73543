//! Where `--blas=auto` takes a library. `make bench-blas ONLY=raised` gives the measurements.

use core::arch::x86_64::__cpuid;
use core::ffi::{c_int, c_long};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use crate::product::Product;
use crate::{Kind, Library, Number, Routine};

unsafe extern "C" {
    safe fn __raise1_isa() -> c_int;
    safe fn __raise1_threads() -> c_long;
}

/// With it, generated code is as fast as a library at everything.
const AVX_512: c_int = 2;

impl Routine {
    /// From so many multiplications on each thread, a library gains more in one call than it costs to load.
    /// Nothing, where generated code is as fast.
    pub fn least_preferred_work(self) -> Option<i64> {
        match (self.kind(), self.number()) {
            (Kind::Gemm, Number::ComplexFloat) => Some(1 << 28),
            (Kind::Gemm, Number::ComplexDouble) => Some(1 << 27),
            _ => None,
        }
    }
}

/// The best library that is installed, if it beats generated code.
pub fn pick(product: &Product) -> Option<Library> {
    let least_work = product.routine.least_preferred_work()?.saturating_mul(__raise1_threads());
    if __raise1_isa() >= AVX_512 || product.work() < least_work {
        return None;
    }
    // MKL keeps its best code for Intel's processors. OpenBLAS uses old code on a processor that it does not know.
    let suits = |library: &Library| library.load().is_ok_and(|it| it.isa.is_none_or(|isa| isa >= __raise1_isa()));
    is_intel().then_some(Library::Mkl).into_iter().chain([Library::OpenBlas]).find(suits)
}

/// The answer is kept, because a virtual machine takes microseconds to give it.
fn is_intel() -> bool {
    static VENDOR: AtomicU32 = AtomicU32::new(0);
    if VENDOR.load(Relaxed) == 0 {
        VENDOR.store(__cpuid(0).ebx, Relaxed);
    }
    VENDOR.load(Relaxed).to_le_bytes() == *b"Genu"
}
