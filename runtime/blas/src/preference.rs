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

const PREFERENCES: &[Preference] = &[];

impl Routine {
    /// The fewest multiplications for which any processor would have a library do it.
    pub fn least_preferred_work(self) -> Option<i64> {
        preferences(self).map(|it| it.least_work).min()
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
