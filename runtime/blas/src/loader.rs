//! The dynamic linker, reached in a way that every link allows.

use core::arch::asm;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::{mem, ptr};

use crate::sys::{self, Processors};

const LAZY: c_int = 1;
const ONLY_IF_LOADED: c_int = 4;

type Lookup = unsafe extern "C" fn(handle: *mut c_void, name: *const c_char) -> *mut c_void;
type Open = unsafe extern "C" fn(file: *const c_char, flags: c_int) -> *mut c_void;
type Locate = unsafe extern "C" fn(address: *mut c_void, facts: &mut [*const c_char; 4]) -> c_int;

/// Where symbols are looked up: in a library and what it needs, or in everything that is global.
#[derive(Clone, Copy)]
pub struct Scope {
    lookup: Lookup,
    handle: *mut c_void,
}

impl Scope {
    /// A reference to `dlopen` would draw a warning from a static link, so it is looked up, which fails in such a program.
    pub fn global() -> Option<Self> {
        let address: usize;
        // SAFETY: it reads the address of `dlsym`, which is null if that is in a library that the program lacks.
        unsafe { asm!(".weak dlsym", "mov {}, [rip + dlsym@GOTPCREL]", out(reg) address, options(nostack, readonly)) };
        // SAFETY: this is its type.
        let lookup = unsafe { mem::transmute::<usize, Option<Lookup>>(address) }?;
        Some(Self { lookup, handle: ptr::null_mut() })
    }

    /// # Safety
    /// `F` is a pointer that suits the symbol.
    pub unsafe fn find<F>(self, name: &CStr) -> Option<F> {
        // SAFETY: the handle is never closed, and the caller's promise.
        unsafe { (self.lookup)(self.handle, name.as_ptr()).as_mut().map(|address| mem::transmute_copy(&address)) }
    }

    /// The file that defines a symbol.
    pub fn file_of(self, name: &CStr) -> Option<&'static CStr> {
        // SAFETY: it is only an address.
        self.file_at(unsafe { self.find(name) }?)
    }

    /// The file that is loaded at an address.
    pub fn file_at(self, address: *mut c_void) -> Option<&'static CStr> {
        let mut facts = [ptr::null(); _];
        // SAFETY: this is the type of `dladdr`, whose first fact is a name that lasts as long as the library.
        unsafe {
            Self::global()?.find::<Locate>(c"dladdr")?(address, &mut facts);
            facts[0].as_ref().map(|file| CStr::from_ptr(file))
        }
    }

    pub fn if_loaded(self, file: &CStr) -> Option<Self> {
        self.open_with(file, LAZY | ONLY_IF_LOADED)
    }

    /// OpenBLAS would start a thread for each processor that it sees, and end the program if it could not. So it sees one.
    pub fn load(self, file: &CStr) -> Option<Self> {
        let (allowed, modes) = (Processors::of_this_thread()?, sys::mxcsr());
        Processors::only(sys::sched_getcpu() as usize)?.confine_this_thread();
        let library = self.open(file);
        allowed.confine_this_thread();
        sys::set_mxcsr(modes);
        library
    }

    /// A static program may have `dlsym`, which then finds nothing.
    #[allow(dead_code, reason = "only the loader of the GPU's runtime uses it")]
    pub fn can_open(self) -> bool {
        // SAFETY: the address is not used.
        unsafe { self.find::<*mut c_void>(c"dlopen") }.is_some()
    }

    pub fn open(self, file: &CStr) -> Option<Self> {
        self.open_with(file, LAZY)
    }

    fn open_with(self, file: &CStr, flags: c_int) -> Option<Self> {
        // SAFETY: this is the type of `dlopen`.
        let handle = unsafe { self.find::<Open>(c"dlopen")?(file.as_ptr(), flags) };
        (!handle.is_null()).then_some(Self { handle, ..self })
    }

    /// Keeps our failures from the program's next `dlerror`. Any call that succeeds does that.
    pub fn forget_errors(self) {
        // SAFETY: the address is not used.
        unsafe { self.find::<*mut c_void>(c"dlsym") };
    }
}

/// The value of a variable that names code to load. It is empty in a program that runs with another's privileges.
pub fn trusted_variable(name: &CStr) -> &'static [u8] {
    unsafe extern "C" {
        safe fn getauxval(key: u64) -> u64;
    }
    const SECURE: u64 = 23;
    if getauxval(SECURE) == 0 { sys::variable(name) } else { &[] }
}
