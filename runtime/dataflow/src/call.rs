//! Calls an actor so that natives know their network and can stop the actor, on a larger stack if it needs one.

use std::arch::naked_asm;
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;

use crate::natives::Natives;
use crate::{Port, Run};

/// What a call gives if a native stopped it.
pub const STOPPED: i32 = -1;

struct Frame {
    natives: *const Natives,
    node: usize,
    /// The stack pointer from which `enter` returns.
    escape: usize,
}

thread_local! {
    static CURRENT: Cell<*mut Frame> = const { Cell::new(ptr::null_mut()) };
}

/// # Safety
/// `run` may be called with `state` and `ports`. `stack` is null, or the top of a stack that is not in use.
pub unsafe fn guarded(
    run: Run,
    state: *mut c_void,
    ports: *mut Port,
    stack: *mut c_void,
    natives: &Natives,
    node: usize,
) -> i32 {
    let frame = &mut Frame { natives, node, escape: 0 } as *mut Frame;
    let outer = CURRENT.replace(frame);
    // SAFETY: the caller's promise, and the frame outlives the call.
    let result = unsafe { enter(state, ports, run, &raw mut (*frame).escape, stack) };
    CURRENT.set(outer);
    result
}

/// Gives `body` the natives of the network whose actor this thread is running, and that actor's node.
pub fn with_caller<T>(body: impl FnOnce(Option<(&Natives, usize)>) -> T) -> T {
    // SAFETY: a frame is current only while `guarded` borrows its natives.
    body(unsafe { CURRENT.get().as_ref().map(|frame| (&*frame.natives, frame.node)) })
}

/// Returns from the actor that this thread is running, or ends the process if there is none.
///
/// # Safety
/// No frame between here and that actor may have anything to drop.
pub unsafe fn stop_actor() -> ! {
    // SAFETY: a current frame's `enter` has not returned, and the caller's promise covers the frames above it.
    unsafe { CURRENT.get().as_ref().map_or_else(|| std::process::exit(0), |frame| leave(frame.escape)) }
}

/// Saves the registers that a callee must keep, notes the stack pointer in `escape`, and calls `run`.
#[unsafe(naked)]
unsafe extern "C" fn enter(
    state: *mut c_void,
    ports: *mut Port,
    run: Run,
    escape: *mut usize,
    stack: *mut c_void,
) -> i32 {
    naked_asm!(
        "push rbp; push rbx; push r12; push r13; push r14; push r15; push rax",
        "mov [rcx], rsp",
        "mov rbx, rsp",
        "test r8, r8",
        "cmovnz rsp, r8",
        "call rdx",
        "mov rsp, rbx",
        "pop rcx; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret",
    )
}

/// Makes the `enter` that noted `escape` return [`STOPPED`].
#[unsafe(naked)]
unsafe extern "C" fn leave(escape: usize) -> ! {
    naked_asm!(
        "mov rsp, rdi",
        "mov eax, {stopped}",
        "pop rcx; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret",
        stopped = const STOPPED,
    )
}
