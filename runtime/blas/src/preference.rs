//! Where `--blas=auto` takes a library. `make bench-blas ONLY=raised` gives the measurements.

use core::arch::x86_64::__cpuid;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use crate::product::Product;
use crate::{Kind, Library, Number, Routine};

/// On processors of one family, from some size on, a library gains more in one call than it costs to load.
struct Preference {
    family: u32,
    kind: Kind,
    number: Number,
    /// In multiplications.
    least_work: i64,
    library: Library,
}

/// Zen 3 and Zen 4. No other maker uses the number.
const AMD_19H: u32 = 0x19;

const PREFERENCES: &[Preference] = &[];

impl Routine {
    /// Whether any processor and size would have a library do it.
    pub fn is_ever_preferred(self) -> bool {
        preferences(self).next().is_some()
    }
}

fn preferences(routine: Routine) -> impl Iterator<Item = &'static Preference> {
    PREFERENCES.iter().filter(move |it| it.kind == routine.kind() && it.number == routine.number())
}

pub fn pick(product: &Product) -> Option<Library> {
    preferences(product.routine)
        .find(|it| product.work() >= it.least_work && it.family == family())
        .map(|it| it.library)
}

/// It is kept, because a virtual machine takes microseconds to answer.
fn family() -> u32 {
    static FAMILY: AtomicU32 = AtomicU32::new(0);
    if FAMILY.load(Relaxed) == 0 {
        let signature = __cpuid(1).eax;
        FAMILY.store((signature >> 8 & 0xf) + (signature >> 20 & 0xff), Relaxed);
    }
    FAMILY.load(Relaxed)
}
