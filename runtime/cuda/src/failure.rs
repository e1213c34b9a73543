//! Why the GPU was not used, as the claim that statistics print.

use std::ffi::{CStr, CString};
use std::fmt::Display;
use std::ptr;
use std::sync::{Mutex, PoisonError};

use cudarc::cublas::sys::cublasStatus_t;
use cudarc::driver::sys::CUresult;
use raise_cuda_loader::interface::Claim;

#[derive(Clone, Copy, Debug)]
pub struct Failure(pub &'static CStr);

pub type Result<T = ()> = std::result::Result<T, Failure>;

pub fn claim(result: Result) -> Claim {
    result.map_or_else(|failure| failure.0.as_ptr(), |()| ptr::null())
}

impl Failure {
    /// Statistics keep the text until the program ends, so each is stored once.
    pub fn new(claim: &str, detail: impl Display) -> Self {
        static KNOWN: Mutex<Vec<&CStr>> = Mutex::new(Vec::new());
        let text = CString::new(format!("{claim} ({detail})")).unwrap_or_default();
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = known.iter().copied().find(|it| **it == *text);
        Self(earlier.unwrap_or_else(|| *known.push_mut(Box::leak(text.into()))))
    }
}

/// What a call of the driver or of cuBLAS returns.
pub trait Status {
    fn confirms(self, claim: &str) -> Result;
}

impl Status for CUresult {
    fn confirms(self, claim: &str) -> Result {
        // A later driver may know codes that the type does not, so only the number is looked at.
        match self as u32 {
            0 => Ok(()),
            code => Err(Failure::new(claim, crate::driver::error_name(code))),
        }
    }
}

impl Status for cublasStatus_t {
    fn confirms(self, claim: &str) -> Result {
        match self as u32 {
            0 => Ok(()),
            code => Err(Failure::new(claim, format_args!("cuBLAS status {code}"))),
        }
    }
}
