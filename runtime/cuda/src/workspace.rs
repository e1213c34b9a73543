//! What a session borrows: a stream, memory on the device, pinned memory on the host, and a handle of cuBLAS.
//!
//! Each is slow to make, so they are kept. Every method needs the device's context to be current.

use std::ptr;
use std::sync::{Mutex, PoisonError};

use cudarc::cublas::sys::cublasHandle_t;
use cudarc::driver::sys::{CUdeviceptr, CUstream, CUstream_flags};

use crate::failure::{Result, Status};
use crate::{blas, device, driver};

/// A larger block is given back after its session, since other programs may need the memory.
const MOST_KEPT_BYTES: usize = 1 << 30;
const GRAIN: usize = 1 << 16;

pub struct Workspace {
    stream: CUstream,
    cublas: Option<cublasHandle_t>,
    /// Each with its length.
    memory: Option<(CUdeviceptr, usize)>,
    staging: Option<(*mut u8, usize)>,
}

// SAFETY: none of these belongs to a thread.
unsafe impl Send for Workspace {}

static IDLE: Mutex<Vec<Workspace>> = Mutex::new(Vec::new());

impl Workspace {
    /// Sessions that are open at once get different streams, and so overlap.
    pub fn borrow() -> Result<Self> {
        if let Some(idle) = IDLE.lock().unwrap_or_else(PoisonError::into_inner).pop() {
            return Ok(idle);
        }
        let (mut stream, flags) = (ptr::null_mut(), CUstream_flags::CU_STREAM_NON_BLOCKING as u32);
        // SAFETY: the pointer is to the result.
        unsafe { driver::cuStreamCreate(&mut stream, flags) }.confirms("the GPU can be used")?;
        Ok(Self { stream, cublas: None, memory: None, staging: None })
    }

    /// Nothing may be queued.
    pub fn give_back(mut self) {
        self.free([MOST_KEPT_BYTES; 2].map(|most| 0..=most));
        IDLE.lock().unwrap_or_else(PoisonError::into_inner).push(self);
    }

    pub fn stream(&self) -> CUstream {
        self.stream
    }

    pub fn cublas(&mut self) -> Result<cublasHandle_t> {
        Ok(*self.cublas.insert(self.cublas.map_or_else(|| blas::handle(self.stream), Ok)?))
    }

    /// So many bytes on the device, and so many of pinned memory. Nothing may be queued.
    pub fn reserve(&mut self, bytes: [usize; 2]) -> Result<(CUdeviceptr, *mut u8)> {
        let [on_device, on_host] = bytes.map(|bytes| bytes.max(1).next_multiple_of(GRAIN));
        self.free([on_device..=usize::MAX, on_host..=usize::MAX]);
        let (mut memory, mut staging) = (0, ptr::null_mut());
        // SAFETY: each pointer is to a result.
        unsafe {
            if self.memory.is_none() {
                driver::cuMemAlloc_v2(&mut memory, on_device).confirms("the GPU has enough memory")?;
            }
            let (memory, _) = *self.memory.get_or_insert((memory, on_device));
            if self.staging.is_none() {
                driver::cuMemHostAlloc(&mut staging, on_host, 0).confirms("enough memory can be pinned")?;
            }
            Ok((memory, self.staging.get_or_insert((staging.cast(), on_host)).0))
        }
    }

    /// Frees each block whose length is not among those that are `kept`.
    fn free(&mut self, kept: [std::ops::RangeInclusive<usize>; 2]) {
        // SAFETY: the blocks are ours, and nothing is queued.
        unsafe {
            if let Some((memory, _)) = self.memory.take_if(|(_, length)| !kept[0].contains(length)) {
                _ = driver::cuMemFree_v2(memory);
            }
            if let Some((staging, _)) = self.staging.take_if(|(_, length)| !kept[1].contains(length)) {
                _ = driver::cuMemFreeHost(staging.cast());
            }
        }
    }

    /// Returns when all that is queued is done.
    pub fn wait(&self) -> Result {
        // SAFETY: the stream is ours.
        unsafe { driver::cuStreamSynchronize(self.stream) }
            .confirms("every kernel ends well")
            .inspect_err(device::give_up)
    }
}
