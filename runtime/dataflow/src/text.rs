//! Printing and strings, for generated code. A string ends in zero and is never freed, and null is the empty one.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char};
use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use crate::stream;

/// A string from generated code or the user's C, which is all that can make one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn bytes(self) -> &'static [u8] {
        // SAFETY: a string that is not null ends in zero, and lives for ever.
        if self.0.is_null() { &[] } else { unsafe { CStr::from_ptr(self.0) }.to_bytes() }
    }

    /// Equal strings share their memory, so a program that makes the same ones again and again does not grow.
    pub fn intern(mut bytes: Vec<u8>) -> Self {
        static ALL: Mutex<BTreeSet<CString>> = Mutex::new(BTreeSet::new());
        bytes.retain(|&byte| byte != 0);
        let text = CString::new(bytes).unwrap_or_default();
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        let address = all.get(&text).unwrap_or(&text).as_ptr();
        all.insert(text);
        Self(address)
    }
}

thread_local! {
    /// What the current statement has printed so far.
    static LINE: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

static PRINTS: AtomicU64 = AtomicU64::new(0);

/// How many statements have printed.
pub fn prints() -> u64 {
    PRINTS.load(Relaxed)
}

/// As C's `%f` writes it.
pub fn decimal(value: f64) -> String {
    if value.is_nan() { if value.is_sign_negative() { "-nan" } else { "nan" }.into() } else { format!("{value:.6}") }
}

fn append(value: impl Display) {
    LINE.with_borrow_mut(|line| write!(line, "{value}").ok());
}

#[unsafe(no_mangle)]
extern "C" fn __raise1_print_text(text: Text) {
    LINE.with_borrow_mut(|line| line.extend_from_slice(text.bytes()));
}

#[unsafe(no_mangle)]
extern "C" fn __raise1_print_int(value: i64) {
    append(value);
}

#[unsafe(no_mangle)]
extern "C" fn __raise1_print_uint(value: u64) {
    append(value);
}

#[unsafe(no_mangle)]
extern "C" fn __raise1_print_float(value: f64) {
    append(decimal(value));
}

#[unsafe(no_mangle)]
extern "C" fn __raise1_print_end() {
    PRINTS.fetch_add(1, Relaxed);
    LINE.with_borrow_mut(|line| {
        stream::print(line);
        line.clear();
    });
}

#[unsafe(no_mangle)]
extern "C" fn __raise1_text_join(first: Text, second: Text) -> Text {
    Text::intern([first.bytes(), second.bytes()].concat())
}

#[unsafe(no_mangle)]
extern "C" fn __raise1_text_of_int(value: i64) -> Text {
    Text::intern(value.to_string().into())
}

#[unsafe(no_mangle)]
extern "C" fn __raise1_text_of_uint(value: u64) -> Text {
    Text::intern(value.to_string().into())
}

#[unsafe(no_mangle)]
extern "C" fn __raise1_text_of_float(value: f64) -> Text {
    Text::intern(decimal(value).into())
}

#[unsafe(no_mangle)]
extern "C" fn __raise1_text_compare(first: Text, second: Text) -> i32 {
    first.bytes().cmp(second.bytes()) as i32
}

#[unsafe(no_mangle)]
extern "C" fn __raise1_text_length(text: Text) -> i64 {
    text.bytes().len() as i64
}
