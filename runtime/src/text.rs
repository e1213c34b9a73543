//! Reading and writing text without `core::fmt`, which is larger than the whole runtime.

use core::ffi::CStr;
use core::num::NonZero;

/// The positive number at the start of `text`, after any spaces.
pub fn number(text: &[u8]) -> Option<NonZero<usize>> {
    let mut digits = text.trim_ascii_start().iter().take_while(|byte| byte.is_ascii_digit());
    let value = digits.try_fold(0usize, |value, digit| value.checked_mul(10)?.checked_add(usize::from(digit - b'0')));
    NonZero::new(value?)
}

/// A string on the stack, which drops what does not fit.
pub struct Text {
    /// The last is always NUL.
    bytes: [u8; 1024],
    length: usize,
}

impl Text {
    pub fn of(parts: &[&[u8]]) -> Self {
        let mut text = Self { bytes: [0; _], length: 0 };
        for part in parts {
            text.push(part);
        }
        text
    }

    #[inline(never)]
    pub fn push(&mut self, part: &[u8]) {
        let [room @ .., _] = &mut self.bytes;
        for (place, byte) in room.iter_mut().skip(self.length).zip(part) {
            *place = *byte;
            self.length += 1;
        }
    }

    /// Appends `value` in decimal, padded with zeros to `width`.
    pub fn push_number(&mut self, value: u64, width: u32) {
        if value >= 10 || width > 1 {
            self.push_number(value / 10, width.saturating_sub(1));
        }
        self.push(&[b'0' + (value % 10) as u8]);
    }

    pub fn as_c_str(&self) -> &CStr {
        // SAFETY: the last byte is NUL.
        unsafe { CStr::from_ptr(self.bytes.as_ptr().cast()) }
    }
}
