//! The part of the runtime that loads and calls OpenBLAS or MKL. Only objects with such a call carry it.
//!
//! A library always works on one thread, and the runtime's own pool shares the output among its calls. So what the
//! runtime promises of threads, `fork` and floating-point modes holds here too.
//!
//! The compiler links this crate as well, for the meaning of the arguments and to look for a library as a program will.
//! So does the part that calls cuBLAS, whose routines take the same arguments.

#![cfg_attr(not(test), no_std)]
#![allow(unsafe_code)]
#![allow(unexpected_cfgs, reason = "the build script of the commands sets `standalone`")]

mod fortran;
mod library;
#[path = "../../src/lineage.rs"]
#[allow(dead_code, reason = "the rest of the runtime uses more of it")]
mod lineage;
mod loader;
mod preference;
mod product;
mod routine;
mod sharing;
#[path = "../../src/sys.rs"]
#[allow(dead_code, reason = "the rest of the runtime uses more of it")]
mod sys;
#[path = "../../src/text.rs"]
#[allow(dead_code, reason = "the rest of the runtime uses more of it")]
mod text;

use core::ffi::{CStr, c_char, c_int, c_long};
use core::ptr;

pub use self::{
    fortran::Argument,
    library::{Library, Obstacle},
    product::{Form, Matrix, Product},
    routine::{Kind, Number, Routine},
};

unsafe extern "C" {
    safe fn __raise1_begin() -> c_long;
    fn __raise1_end(label: *const c_char, declined: *const c_char, begin: c_long);
}

/// As a `choice`, leaves the library to the measurements. Any other is the number of a [`Library`].
pub const AUTOMATIC: c_long = -1;

/// Loads a library now. A worker must not be the first to ask, since its caller may hold the dynamic linker's lock.
#[cfg_attr(standalone, unsafe(no_mangle))]
pub extern "C" fn __raise1_blas_load(choice: c_long) {
    if let Some(library) = Library::numbered(choice) {
        _ = library.load();
    }
}

/// Defines a C function of a choice and a product, whose body gets the chosen library. Without one it returns at once.
///
/// The integers before the matrices fill the registers, so each [`Matrix`] is passed as its fields would be one by one.
macro_rules! entry_point {
    ($(#[$doc:meta])* fn $name:ident($choice:ident, $library:ident, $product:ident) $(-> $result:ty)? $body:block) => {
        $(#[$doc])*
        #[cfg_attr(standalone, unsafe(no_mangle))]
        pub unsafe extern "C" fn $name(
            $choice: c_long,
            routine: *const c_char,
            batch: c_long,
            rows: c_long,
            columns: c_long,
            depth: c_long,
            alpha: f64,
            imaginary_alpha: f64,
            beta: f64,
            a: Matrix,
            b: Matrix,
            c: Matrix,
        ) $(-> $result)? {
            // SAFETY: the caller's promise.
            let Some(routine) = Routine::named(unsafe { CStr::from_ptr(routine) }) else { return Default::default() };
            let alpha = [alpha, imaginary_alpha];
            let $product = Product { routine, batch, rows, columns, depth, alpha, beta, a, b, c };
            let Some($library) = choose($choice, &$product) else { return Default::default() };
            $body
        }
    };
}

entry_point! {
    /// Whether [`__raise1_blas`] may be called with these arguments. It writes nothing.
    ///
    /// # Safety
    /// `routine` is the [name](Routine::name) of one, and the elements of the matrices can be read.
    fn __raise1_blas_accepts(choice, library, product) -> c_int {
        // SAFETY: the caller's promise.
        let obstacle = unsafe { product.obstacle() }.or_else(|| library.load().err());
        if let Some(obstacle) = obstacle.filter(|_| choice != AUTOMATIC) {
            let label = product.routine.label(library);
            // SAFETY: both strings are constants.
            unsafe { __raise1_end(label.as_ptr(), obstacle.claim().as_ptr(), __raise1_begin()) };
        }
        obstacle.is_none().into()
    }
}

entry_point! {
    /// Computes `c = alpha * a * b + beta * c` for each member of a batch, where `beta` is 0 or 1. See [`Kind`].
    ///
    /// # Safety
    /// [`__raise1_blas_accepts`] has accepted the arguments, and the elements of `c` are distinct from all others.
    fn __raise1_blas(choice, library, product) {
        let begin = __raise1_begin();
        let Ok(loaded) = library.load() else { return };
        // SAFETY: the caller's promise, and the label is a constant.
        unsafe {
            sharing::compute(loaded, &product);
            __raise1_end(product.routine.label(library).as_ptr(), ptr::null(), begin);
        }
    }
}

fn choose(choice: c_long, product: &Product) -> Option<Library> {
    if choice == AUTOMATIC { preference::pick(product) } else { Library::numbered(choice) }
}

/// The language requires this of a static library. Nothing reaches it.
#[cfg(standalone)]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: the instruction only traps.
    unsafe { core::arch::asm!("ud2", options(noreturn)) }
}
