//! Loads the image from the object that carries it, through a file in memory.
//!
//! Nothing here waits for another thread, which may hold the dynamic linker's lock. Threads that race each load a copy.

use core::ffi::CStr;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicUsize};
use core::{ptr, slice};

use crate::interface::{INTERFACE, Interface, NO_DRIVER};
use crate::loader::Scope;
use crate::sys;
use crate::text::Text;

unsafe extern "C" {
    /// Its length, and then its bytes.
    static __raise1_cuda_image: [usize; 1];
}

static LOADED: AtomicPtr<Interface> = AtomicPtr::new(ptr::null_mut());

pub fn loaded() -> Option<&'static Interface> {
    // SAFETY: the image is never unloaded.
    unsafe { LOADED.load(Acquire).as_ref() }
}

pub fn find_driver() -> Result<(), &'static CStr> {
    const UNKNOWN: u8 = 0;
    const FOUND: u8 = 1;
    const MISSING: u8 = 2;
    static DRIVER: AtomicU8 = AtomicU8::new(UNKNOWN);
    if DRIVER.load(Relaxed) == UNKNOWN {
        let linker = Scope::global()
            .filter(|linker| linker.can_open())
            .ok_or(c"the program is linked dynamically, so that it can load the driver")?;
        let is_found = linker.open(c"libcuda.so.1").is_some();
        linker.forget_errors();
        DRIVER.store(if is_found { FOUND } else { MISSING }, Relaxed);
    }
    if DRIVER.load(Relaxed) == FOUND { Ok(()) } else { Err(NO_DRIVER) }
}

pub fn load() -> Result<&'static Interface, &'static CStr> {
    static OWNER: AtomicUsize = AtomicUsize::new(0);
    static HAS_FAILED: AtomicBool = AtomicBool::new(false);
    find_driver()?;
    let process = sys::process_id();
    if OWNER.compare_exchange(0, process, AcqRel, Acquire).is_err_and(|owner| owner != process) {
        return Err(c"this process was not forked from one that had started the GPU");
    }
    if loaded().is_none() && !HAS_FAILED.load(Relaxed) {
        match open() {
            Some(interface) => _ = LOADED.compare_exchange(ptr::null_mut(), interface, AcqRel, Acquire),
            None => HAS_FAILED.store(true, Relaxed),
        }
    }
    loaded().ok_or(c"code can be loaded from a file in memory, through /proc")
}

/// The descriptor stays open: the dynamic linker would take a later file of the same name for this one.
fn open() -> Option<*mut Interface> {
    let length = (&raw const __raise1_cuda_image).cast::<usize>();
    // SAFETY: so many bytes follow the length.
    let bytes = unsafe { slice::from_raw_parts(length.add(1).cast::<u8>(), *length) };
    let mut path = Text::of(&[b"/proc/self/fd/"]);
    path.push_number(sys::file_in_memory(c"raise-cuda", bytes)? as u64, 1);
    let linker = Scope::global()?;
    // SAFETY: this is the symbol's type.
    let interface = linker.open(path.as_c_str()).and_then(|image| unsafe { image.find(INTERFACE) });
    if interface.is_some() {
        // This handle is never closed. If `dlclose` unloaded this object, the next copy would start all over again.
        linker.file_at((&raw const LOADED).cast_mut().cast()).and_then(|file| linker.if_loaded(file));
    }
    linker.forget_errors();
    interface
}
