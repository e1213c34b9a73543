//! Declares owned isl objects, and their methods as a table of C functions.

use std::ffi::{CString, c_int};

use crate::context::last_error;
use crate::{Result, sys};

/// A Rust value that can be passed to isl.
pub(crate) trait Argument {
    type Raw;

    /// A value for an `__isl_take` parameter: isl will free it.
    fn give(self) -> Self::Raw;
}

/// A Rust value that isl can return.
pub(crate) trait Returned<Raw> {
    /// # Safety
    /// A pointer in `raw` is null or `__isl_give`.
    unsafe fn take(raw: Raw) -> Self;
}

impl Returned<sys::isl_bool> for Result<bool> {
    unsafe fn take(raw: sys::isl_bool) -> Self {
        if raw < 0 { Err(last_error()) } else { Ok(raw != 0) }
    }
}

impl Returned<sys::isl_size> for Result<usize> {
    unsafe fn take(raw: sys::isl_size) -> Self {
        usize::try_from(raw).map_err(|_| last_error())
    }
}

impl Argument for usize {
    type Raw = c_int;

    fn give(self) -> c_int {
        c_int::try_from(self).unwrap_or(c_int::MAX)
    }
}

/// isl's names and notation hold no NUL, so text with one becomes the empty text.
pub(crate) fn c_text(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

/// Declares a type that owns one reference to an isl object, or null after a failure.
macro_rules! object {
    ($(#[$meta:meta])* $visibility:vis $name:ident($raw:ident, $copy:ident, $free:ident)) => {
        $(#[$meta])*
        $visibility struct $name(pub(crate) *mut $crate::sys::$raw);

        impl Clone for $name {
            fn clone(&self) -> Self {
                Self($crate::object::Argument::give(self))
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                // SAFETY: this value owns the reference, and isl accepts null.
                unsafe { $crate::sys::$free(self.0) };
            }
        }

        impl $crate::object::Argument for &$name {
            type Raw = *mut $crate::sys::$raw;

            fn give(self) -> Self::Raw {
                // SAFETY: the object is alive or null.
                unsafe { $crate::sys::$copy(self.0) }
            }
        }

        impl $crate::object::Returned<*mut $crate::sys::$raw> for $name {
            unsafe fn take(raw: *mut $crate::sys::$raw) -> Self {
                Self(raw)
            }
        }
    };
}

/// Gives a type isl's notation, for reading and for printing.
macro_rules! notation {
    ($name:ident, $read:ident, $print:ident) => {
        impl $name {
            /// Reads isl's notation.
            pub fn parse(text: &str) -> $crate::Result<Self> {
                let text = $crate::object::c_text(text);
                // SAFETY: the text outlives the call, which gives a new object.
                let parsed = Self(unsafe { $crate::sys::$read($crate::context::context(), text.as_ptr()) });
                if parsed.0.is_null() { Err($crate::context::last_error()) } else { Ok(parsed) }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                // SAFETY: the function keeps its argument and gives a new string.
                match unsafe { $crate::context::owned_text($crate::sys::$print(self.0)) } {
                    Ok(text) => f.write_str(&text),
                    Err(error) => write!(f, "<{error}>"),
                }
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}

/// Declares methods for C functions whose parameters are all `__isl_take`, or all `__isl_keep`.
macro_rules! methods {
    (take: $($(#[$meta:meta])* $visibility:vis fn $method:ident($($argument:ident: $ty:ty),*) -> $result:ty = $function:ident;)*) => {$(
        $(#[$meta])*
        #[must_use]
        $visibility fn $method(&self, $($argument: $ty),*) -> $result {
            use $crate::object::{Argument, Returned};
            // SAFETY: the function consumes a new reference to each object, and gives its result.
            unsafe { Returned::take($crate::sys::$function(self.give(), $($argument.give()),*)) }
        }
    )*};
    (keep: $($(#[$meta:meta])* $visibility:vis fn $method:ident($($argument:ident: $ty:ty),*) -> $result:ty = $function:ident;)*) => {$(
        $(#[$meta])*
        $visibility fn $method(&self, $($argument: $ty),*) -> $result {
            // SAFETY: the function borrows each object, and gives its result.
            unsafe { $crate::object::Returned::take($crate::sys::$function(self.0, $($argument.0),*)) }
        }
    )*};
}

/// Declares the method that joins an object's pieces. isl 0.27 fails on some with strides, which then stay apart.
macro_rules! coalesce {
    ($function:ident) => {
        /// The same value, in fewer pieces if possible.
        #[must_use]
        pub fn coalesce(&self) -> Self {
            // SAFETY: the function consumes a new reference to the object, and gives its result.
            let joined = Self(unsafe { $crate::sys::$function($crate::object::Argument::give(self)) });
            if joined.0.is_null() { self.clone() } else { joined }
        }
    };
}
