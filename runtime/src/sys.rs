//! Linux and libc.
//!
//! System calls are made directly: that leaves `errno` alone, is no cancellation point, and works in a C program that
//! has its own `read` or `open`.

use core::arch::asm;
use core::ffi::{CStr, c_char, c_int, c_long, c_void};
use core::ptr;
use core::sync::atomic::AtomicU32;

unsafe extern "C" {
    safe fn __errno_location() -> *mut c_int;
    safe fn clock_gettime(clock: c_int, time: &mut [i64; 2]) -> c_int;
    fn getenv(name: *const c_char) -> *const c_char;
    pub safe fn sched_getcpu() -> c_int;
    pub safe fn sysconf(name: c_int) -> c_long;
}

#[derive(Clone, Copy)]
enum Call {
    Read = 0,
    Write = 1,
    Open = 2,
    Close = 3,
    Map = 9,
    Unmap = 11,
    Yield = 24,
    Advise = 28,
    ProcessId = 39,
    Futex = 202,
    SetAffinity = 203,
    GetAffinity = 204,
    CreateInMemory = 319,
}

/// # Safety
/// The arguments must be valid for the call.
unsafe fn syscall(call: Call, [a, b, c, d, e, f]: [usize; 6]) -> Option<usize> {
    let result: isize;
    // SAFETY: this is the kernel's calling convention.
    unsafe {
        asm!("syscall", inlateout("rax") call as isize => result, in("rdi") a, in("rsi") b, in("rdx") c, in("r10") d,
            in("r8") e, in("r9") f, lateout("rcx") _, lateout("r11") _, options(nostack));
    }
    usize::try_from(result).ok()
}

pub fn errno() -> c_int {
    // SAFETY: each thread has its own.
    unsafe { *__errno_location() }
}

pub fn set_errno(value: c_int) {
    // SAFETY: each thread has its own.
    unsafe { *__errno_location() = value }
}

pub fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    let saved = errno();
    let result = work();
    set_errno(saved);
    result
}

/// The value of an environment variable, which is empty if it is not set.
pub fn variable(name: &CStr) -> &'static [u8] {
    // SAFETY: `getenv` returns null or a string, and callers are done with it at once.
    unsafe { getenv(name.as_ptr()).as_ref().map_or(&[], |value| CStr::from_ptr(value).to_bytes()) }
}

/// Monotonic nanoseconds.
pub fn now() -> i64 {
    const MONOTONIC: c_int = 1;
    let mut time = [0; 2];
    clock_gettime(MONOTONIC, &mut time);
    time[0] * 1_000_000_000 + time[1]
}

pub fn process_id() -> usize {
    // SAFETY: it takes no arguments.
    unsafe { syscall(Call::ProcessId, [0; 6]) }.unwrap_or(0)
}

pub fn yield_now() {
    // SAFETY: it takes no arguments.
    unsafe { syscall(Call::Yield, [0; 6]) };
}

/// As much of a small file as fits in `buffer`.
pub fn read_file<'a>(path: &CStr, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    const CLOSE_ON_EXEC: usize = 0o2000000;
    // SAFETY: the path ends in NUL, the length is the buffer's, and the descriptor is ours.
    let length = unsafe {
        let file = syscall(Call::Open, [path.as_ptr() as usize, CLOSE_ON_EXEC, 0, 0, 0, 0])?;
        let length = syscall(Call::Read, [file, buffer.as_mut_ptr() as usize, buffer.len(), 0, 0, 0]);
        syscall(Call::Close, [file, 0, 0, 0, 0, 0]);
        length?
    };
    buffer.get(..length)
}

/// The descriptor of a new file with these contents, which has no path and is closed by `exec`.
#[allow(dead_code, reason = "only the loader of the GPU's runtime uses it")]
pub fn file_in_memory(name: &CStr, contents: &[u8]) -> Option<usize> {
    const CLOSE_ON_EXEC: usize = 1;
    // SAFETY: the name ends in NUL, the length is the slice's, and the descriptor is ours.
    unsafe {
        let file = syscall(Call::CreateInMemory, [name.as_ptr() as usize, CLOSE_ON_EXEC, 0, 0, 0, 0])?;
        if syscall(Call::Write, [file, contents.as_ptr() as usize, contents.len(), 0, 0, 0]) != Some(contents.len()) {
            syscall(Call::Close, [file, 0, 0, 0, 0, 0]);
            return None;
        }
        Some(file)
    }
}

pub fn write_stderr(bytes: &[u8]) {
    // SAFETY: the length is the slice's.
    unsafe { syscall(Call::Write, [2, bytes.as_ptr() as usize, bytes.len(), 0, 0, 0]) };
}

/// The address of new, zeroed pages.
pub fn map(bytes: usize) -> Option<usize> {
    const READ_WRITE: usize = 3;
    const PRIVATE_ANONYMOUS: usize = 0x22;
    // SAFETY: the kernel chooses an unused address.
    unsafe { syscall(Call::Map, [0, bytes, READ_WRITE, PRIVATE_ANONYMOUS, usize::MAX, 0]) }
}

/// # Safety
/// The pages came from [`map`], and nothing uses them again.
pub unsafe fn unmap(address: usize, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { syscall(Call::Unmap, [address, bytes, 0, 0, 0, 0]) };
}

/// Backs pages with memory in one call, which is several times quicker than a fault for each. Before Linux 5.14 it fails.
pub fn populate(address: usize, bytes: usize) {
    // SAFETY: this advice changes no contents.
    unsafe { syscall(Call::Advise, [address, bytes, 23, 0, 0, 0]) };
}

pub fn prefer_huge_pages(address: usize, bytes: usize) {
    // SAFETY: this advice changes no contents.
    unsafe { syscall(Call::Advise, [address, bytes, 14, 0, 0, 0]) };
}

/// # Safety
/// `pages` must fill whole pages, and be valid when all zero.
pub unsafe fn zero_in_children<T>(pages: &T) {
    // SAFETY: the caller's promise.
    unsafe { syscall(Call::Advise, [ptr::from_ref(pages) as usize, size_of::<T>(), 18, 0, 0, 0]) };
}

/// Sleeps while `word` holds `expected`, for at most `seconds`. It may return early.
pub fn wait(word: &AtomicU32, expected: u32, seconds: i64) {
    const WAIT_PRIVATE: usize = 128;
    let timeout = [seconds, 0];
    let arguments = [word.as_ptr() as usize, WAIT_PRIVATE, expected as usize, timeout.as_ptr() as usize, 0, 0];
    // SAFETY: both pointers outlive the call.
    unsafe { syscall(Call::Futex, arguments) };
}

pub fn wake(word: &AtomicU32, sleepers: usize) {
    const WAKE_PRIVATE: usize = 129;
    // SAFETY: the word outlives the call.
    unsafe { syscall(Call::Futex, [word.as_ptr() as usize, WAKE_PRIVATE, sleepers, 0, 0, 0]) };
}

/// A set of processors.
#[repr(transparent)]
pub struct Processors([u64; 64]);

impl Processors {
    /// Where the main thread may run, which is what `taskset` sets.
    pub fn of_process() -> Option<Self> {
        Self::of(process_id())
    }

    pub fn of_this_thread() -> Option<Self> {
        Self::of(0)
    }

    #[allow(dead_code, reason = "only the loader of BLAS libraries uses it")]
    pub fn only(processor: usize) -> Option<Self> {
        let mut set = Self([0; _]);
        *set.0.get_mut(processor / 64)? = 1 << (processor % 64);
        Some(set)
    }

    fn of(thread: usize) -> Option<Self> {
        let mut set = Self([0; _]);
        // SAFETY: the length is the set's.
        unsafe { syscall(Call::GetAffinity, [thread, size_of::<Self>(), set.0.as_mut_ptr() as usize, 0, 0, 0]) }?;
        Some(set)
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The rest of the set, unless that is empty.
    pub fn without(&self, processor: usize) -> Option<Self> {
        let mut rest = Self(self.0);
        *rest.0.get_mut(processor / 64)? &= !(1 << (processor % 64));
        rest.0.iter().any(|&word| word != 0).then_some(rest)
    }

    pub fn confine_this_thread(&self) {
        // SAFETY: the length is the set's.
        unsafe { syscall(Call::SetAffinity, [0, size_of::<Self>(), self.0.as_ptr() as usize, 0, 0, 0]) };
    }
}

/// The floating-point modes and exception flags.
pub fn mxcsr() -> u32 {
    let mut value = 0;
    // SAFETY: it writes those four bytes.
    unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut value, options(nostack)) };
    value
}

pub fn set_mxcsr(value: u32) {
    // SAFETY: values come from `mxcsr`, and the runtime itself does no floating-point arithmetic.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const value, options(nostack)) };
}

type Attributes = [u64; 8];
type Signals = [u64; 16];
pub type ThreadMain = extern "C" fn(*mut c_void) -> *mut c_void;

unsafe extern "C" {
    fn pthread_attr_init(attributes: *mut Attributes) -> c_int;
    fn pthread_attr_destroy(attributes: *mut Attributes) -> c_int;
    fn pthread_attr_setaffinity_np(attributes: *mut Attributes, bytes: usize, set: &Processors) -> c_int;
    fn pthread_create(thread: &mut usize, attributes: *const Attributes, main: ThreadMain, value: usize) -> c_int;
    fn pthread_join(thread: usize, result: *mut *mut c_void) -> c_int;
    fn pthread_setcancelstate(state: c_int, previous: &mut c_int) -> c_int;
    fn pthread_sigmask(how: c_int, signals: &Signals, previous: *mut Signals) -> c_int;
}

/// Starts a thread that receives no signals but its own faults.
pub fn spawn(main: ThreadMain, value: usize, processors: Option<&Processors>) -> Option<usize> {
    const BLOCK: c_int = 0;
    const SET: c_int = 2;
    /// SIGILL, SIGTRAP, SIGBUS, SIGFPE, SIGSEGV and SIGSYS. Signal `n` is bit `n - 1`.
    const FAULTS: u64 = (1 << 4 | 1 << 5 | 1 << 7 | 1 << 8 | 1 << 11 | 1 << 31) >> 1;
    let (mut attributes, mut blocked, mut previous, mut thread) = ([0; _], [0; _], [0; _], 0);
    blocked[0] = !FAULTS;
    // SAFETY: the buffers are as large as libc's types, and the attributes are initialised first.
    let failure = unsafe {
        pthread_attr_init(&mut attributes);
        if let Some(processors) = processors {
            pthread_attr_setaffinity_np(&mut attributes, size_of::<Processors>(), processors);
        }
        pthread_sigmask(BLOCK, &blocked, &mut previous);
        let failure = pthread_create(&mut thread, &attributes, main, value);
        pthread_sigmask(SET, &previous, ptr::null_mut());
        pthread_attr_destroy(&mut attributes);
        failure
    };
    (failure == 0).then_some(thread)
}

/// Waits for a thread to end, without acting on a request to cancel this one.
///
/// # Safety
/// `thread` came from [`spawn`] in this process, and is joined once.
pub unsafe fn join(thread: usize) {
    const DISABLE: c_int = 1;
    let mut state = 0;
    // SAFETY: the caller's promise.
    unsafe {
        pthread_setcancelstate(DISABLE, &mut state);
        pthread_join(thread, ptr::null_mut());
        pthread_setcancelstate(state, &mut state);
    }
}
