//! The thread's isl context and its errors.

use std::ffi::{CStr, c_char, c_int};

use crate::sys;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("isl ran out of its budget")]
    OverBudget,
    #[error("isl failed: {0}")]
    Failed(String),
}

pub type Result<T> = std::result::Result<T, Error>;

thread_local! {
    // Never freed, since objects in other thread-local values may outlive it.
    // SAFETY: setting an option of a new context, which isl accepts even if it is null.
    static CONTEXT: *mut sys::isl_ctx = unsafe {
        let context = sys::isl_ctx_alloc();
        sys::isl_options_set_on_error(context, sys::ISL_ON_ERROR_CONTINUE as c_int);
        context
    };
}

pub(crate) fn context() -> *mut sys::isl_ctx {
    CONTEXT.with(|context| *context)
}

/// Why the latest query failed.
pub(crate) fn last_error() -> Error {
    // SAFETY: the context lives as long as the thread, and its message until the next failure.
    unsafe {
        // Later failures hide the one that spent the budget, but once it is spent every allocation fails.
        let probe = sys::isl_val_int_from_si(context(), 0);
        if probe.is_null() {
            return Error::OverBudget;
        }
        sys::isl_val_free(probe);
        Error::Failed(borrowed_text(sys::isl_ctx_last_error_msg(context())).unwrap_or_default())
    }
}

/// # Safety
/// `text` is null or a C string.
pub(crate) unsafe fn borrowed_text(text: *const c_char) -> Option<String> {
    // SAFETY: by the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// # Safety
/// `text` is null or a C string from `malloc` that nothing else owns.
pub(crate) unsafe fn owned_text(text: *mut c_char) -> Result<String> {
    // SAFETY: by the caller's promise.
    unsafe {
        let copy = borrowed_text(text);
        libc::free(text.cast());
        copy.ok_or_else(last_error)
    }
}
