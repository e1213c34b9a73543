//! Facts about the machine, each found on first use.

use core::arch::x86_64::{__cpuid, __cpuid_count, _xgetbv};
use core::ffi::c_int;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

use crate::sys::{self, Processors};
use crate::{cgroup, text};

pub const MAX_THREADS: usize = 1024;

/// A number that is computed once. Threads that race all get the first answer, and none waits for another.
pub struct Fact(
    /// One more than the number, or zero.
    AtomicUsize,
);

impl Fact {
    pub const fn unknown() -> Self {
        Self(AtomicUsize::new(0))
    }

    pub fn get(&self, find: impl FnOnce() -> usize) -> usize {
        match self.0.load(Relaxed) {
            0 => self.settle(find),
            known => known - 1,
        }
    }

    #[cold]
    fn settle(&self, find: impl FnOnce() -> usize) -> usize {
        let found = sys::keeping_errno(find);
        self.0.compare_exchange(0, found + 1, Relaxed, Relaxed).map_or_else(|first| first - 1, |_| found)
    }
}

pub fn threads() -> usize {
    static THREADS: Fact = Fact::unknown();
    THREADS.get(|| {
        let asked = |name| text::number(sys::variable(name)).map(usize::from);
        let available = || Processors::of_process().map_or(1, |set| set.count()).min(cgroup::quota().unwrap_or(!0));
        asked(c"RAISE_NUM_THREADS")
            .or_else(|| asked(c"OMP_NUM_THREADS"))
            .unwrap_or_else(available)
            .clamp(1, MAX_THREADS)
    })
}

pub fn isa() -> usize {
    static ISA: Fact = Fact::unknown();
    ISA.get(|| match sys::variable(c"RAISE_ISA") {
        b"baseline" => 0,
        b"avx2" => supported_isa().min(1),
        _ => supported_isa(),
    })
}

fn supported_isa() -> usize {
    let has = |register: u32, bits: u32| register & bits == bits;
    // FMA, MOVBE, OSXSAVE, AVX and F16C.
    if !has(__cpuid(1).ecx, 1 << 12 | 1 << 22 | 1 << 27 | 1 << 28 | 1 << 29) {
        return 0;
    }
    // SAFETY: OSXSAVE says that the instruction exists.
    let saved_registers = unsafe { _xgetbv(0) } as u32;
    let features = __cpuid_count(7, 0).ebx;
    // BMI1, AVX2 and BMI2; then AVX-512 F, DQ, CD, BW and VL.
    let v3 = has(saved_registers, 0x06) && has(features, 1 << 3 | 1 << 5 | 1 << 8);
    let v4 = v3 && has(saved_registers, 0xe0) && has(features, 1 << 16 | 1 << 17 | 1 << 28 | 1 << 30 | 1 << 31);
    usize::from(v3) + usize::from(v4)
}

/// A level that the machine does not report gets a modest size.
pub fn cache(level: c_int) -> usize {
    static SIZES: [Fact; 3] = [const { Fact::unknown() }; 3];
    // `_SC_LEVEL1_DCACHE_SIZE`, `_SC_LEVEL2_CACHE_SIZE` and `_SC_LEVEL3_CACHE_SIZE`.
    let (size, name) = match level {
        ..=1 => (&SIZES[0], 188),
        2 => (&SIZES[1], 191),
        3.. => (&SIZES[2], 194),
    };
    size.get(|| usize::try_from(sys::sysconf(name)).ok().filter(|&bytes| bytes > 0).unwrap_or(modest_cache(level)))
}

pub fn modest_cache(level: c_int) -> usize {
    match level {
        ..=1 => 32 << 10,
        2 => 256 << 10,
        3.. => 4 << 20,
    }
}
