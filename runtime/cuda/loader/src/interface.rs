//! What generated code, the loader and the image agree on.

use core::ffi::{CStr, c_char, c_long, c_void};
use core::sync::atomic::AtomicPtr;

/// What could not be confirmed, as in "a GPU is present", or null if all is well. It is never freed.
pub type Claim = *const c_char;

/// The bits that describe a region.
pub mod region {
    /// It goes to the GPU whatever the estimates say.
    pub const FORCED: i64 = 1;
    /// Its results must have the source's bits.
    pub const STRICT: i64 = 2;
    pub const CALLS_CUBLAS: i64 = 4;
}

/// The bits that say how a region uses an array. One with none of them lives only on the device.
pub mod access {
    /// It may read what the program put there.
    pub const READS: i64 = 1;
    pub const WRITES: i64 = 2;
    /// It is sure to write every element.
    pub const COVERS: i64 = 4;
    /// One `int` that starts as zero. A kernel sets it if the results must not be used.
    pub const ALARM: i64 = 8;
}

/// A box of elements, which is dense on the device. In a table, each is followed by its dimensions, outermost first.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Array {
    /// Opening a session sets it.
    pub device: u64,
    pub access: i64,
    pub element_bytes: i64,
    /// The address of the first row pointer, if the first dimension picks one of those. Otherwise zero.
    pub rows: i64,
    /// The address of the first element, or its offset from a row pointer.
    pub first: i64,
    /// In the same terms, the first byte that the source may touch, and the one after the last.
    pub touched: [i64; 2],
    pub rank: i64,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dimension {
    pub size: i64,
    /// In the program's memory, in elements.
    pub stride: i64,
}

/// One launch. The kernel's parameters follow it, in eight bytes each.
#[repr(C)]
pub struct Launch {
    pub ptx: *const c_char,
    /// Starts as null, and keeps the module once it is loaded.
    pub module: *const AtomicPtr<c_void>,
    pub kernel: *const c_char,
    pub blocks: i64,
    pub threads: i64,
    pub parameters: i64,
}

pub type Task = unsafe extern "C" fn(context: *mut c_void, index: c_long, worker: c_long);
pub type Parallel = unsafe extern "C" fn(task: Task, context: *mut c_void, count: c_long);

/// What the image offers. The loader's functions of the same names say what each does.
#[repr(C)]
pub struct Interface {
    pub start: extern "C" fn(flags: i64, parallel: Parallel) -> Claim,
    pub open: unsafe extern "C" fn(table: *mut Array, count: i64, session: &mut *mut c_void) -> Claim,
    pub launch: unsafe extern "C" fn(session: *mut c_void, launch: *const Launch),
    pub blas: unsafe extern "C" fn(session: *mut c_void, call: *const c_void),
    pub close: unsafe extern "C" fn(session: *mut c_void) -> Claim,
    pub channels: Channels,
}

/// The memory of a dataflow channel, in pages of its own.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Buffer {
    pub host: usize,
    pub bytes: usize,
    pub is_pinned: bool,
    /// The address of its *shadow* on the device, which holds the tokens at the same offsets instead. Otherwise zero.
    pub shadow: u64,
}

/// Where a copy goes, between a buffer and its shadow. One that fails leaves the host's bytes as they were.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum Route {
    ToShadow,
    ToHost,
    WithinShadow,
}

/// The streams of one actor. It starts as null.
pub type Lane = *mut c_void;

/// What the runtime of dataflow networks calls, in the process that started the GPU.
#[repr(C)]
pub struct Channels {
    pub pin: unsafe extern "C" fn(&mut Buffer) -> Claim,
    pub unpin: unsafe extern "C" fn(&mut Buffer),
    pub add_shadow: unsafe extern "C" fn(&mut Buffer) -> Claim,
    pub drop_shadow: unsafe extern "C" fn(&mut Buffer),
    /// Takes offsets, and returns when the bytes have arrived.
    pub copy: unsafe extern "C" fn(&Buffer, Route, from: usize, to: usize, bytes: usize) -> Claim,
    /// Until `leave`, this thread's sessions use the lane, and the buffers in place.
    ///
    /// `is_tentative` promises that nothing reads what they write to those before `leave`, or at all after a failure.
    /// One that writes nothing else then closes without waiting.
    pub enter: unsafe extern "C" fn(&mut Lane, buffers: *const Buffer, count: usize, is_tentative: bool) -> Claim,
    /// Waits for those, and says whether all succeeded.
    pub leave: unsafe extern "C" fn(Lane) -> Claim,
    pub retire: unsafe extern "C" fn(Lane),
}

/// The image's one symbol.
pub const INTERFACE: &CStr = c"raise1_cuda_interface";

pub const NO_DRIVER: &CStr = c"NVIDIA's driver (libcuda.so.1) is installed";
