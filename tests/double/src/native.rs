//! Runs a launch with the code that `lower.rs` made.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::ptr;
use std::sync::OnceLock;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use libloading::Library;

use crate::ptx::Launch;

type Trampoline = unsafe extern "C" fn(*const *const u8);

/// Which thread is running.
#[repr(C)]
struct Place {
    thread: u32,
    block: u32,
    threads: u32,
    blocks: u32,
}

const DIVERGENCE: &str = "not all threads of a block reach a barrier";

thread_local! {
    static RUNNING: Cell<*const Yielder<(), ()>> = const { Cell::new(ptr::null()) };
    /// Never dropped, so that a program may launch while it exits.
    static STACKS: ManuallyDrop<RefCell<Vec<DefaultStack>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

extern "C" fn barrier() {
    // SAFETY: it is null, or belongs to the coroutine that is running.
    let yielder = unsafe { RUNNING.take().as_ref() }.unwrap_or_else(|| broken!("{DIVERGENCE}"));
    yielder.suspend(());
    RUNNING.set(yielder);
}

/// Blocks and threads run from the last to the first, so that a kernel that relies on their order goes wrong.
pub fn run(path: &Path, launch: &Launch) {
    static LIBRARY: OnceLock<Library> = OnceLock::new();
    let ([blocks, 1, 1], [threads, 1, 1]) = (launch.grid, launch.block) else {
        broken!("DOUBLE_KERNELS supports only launches of one dimension")
    };
    let name = &launch.kernel.name;
    let arguments: Vec<_> = launch.kernel.parameters.iter().map(|at| launch.arguments[at.clone()].as_ptr()).collect();
    // SAFETY: `lower_kernels` made the library, and gave its symbols these types. The device's lock guards its globals.
    let (place, trampoline) = unsafe {
        let library = LIBRARY.get_or_init(|| Library::new(path).unwrap_or_else(|error| broken!("{error}")));
        let arity = *symbol::<*const usize>(library, &format!("double_arity_{name}"));
        require!(arity == arguments.len(), "`{name}` has other parameters in DOUBLE_KERNELS than in the PTX");
        *symbol::<*mut extern "C" fn()>(library, "double_barrier") = barrier;
        (symbol::<*mut Place>(library, "double_place"), symbol::<Trampoline>(library, &format!("double_run_{name}")))
    };
    let arguments = arguments.as_ptr();
    // SAFETY: the arguments outlive the threads, which all end in this function.
    let kernel = move || unsafe { trampoline(arguments) };
    for block in (0..blocks).rev() {
        // SAFETY: the library is never unloaded, and no kernel runs during the write.
        run_block(threads, kernel, |thread| unsafe { place.write(Place { thread, block, threads, blocks }) });
    }
}

/// # Safety
/// `T` is a pointer to what the symbol is.
unsafe fn symbol<T: Copy>(library: &Library, name: &str) -> T {
    // SAFETY: the caller's promise.
    *unsafe { library.get(name.as_bytes()) }.unwrap_or_else(|error| broken!("{error}"))
}

fn run_block(threads: u32, kernel: impl Fn() + Copy + 'static, select: impl Fn(u32)) {
    let spawn = || {
        let stack = STACKS.with(|stacks| stacks.borrow_mut().pop()).unwrap_or_default();
        Coroutine::<(), (), (), _>::with_stack(stack, move |yielder, ()| {
            RUNNING.set(yielder);
            kernel();
            RUNNING.take();
        })
    };
    let reaches_barrier = |thread, coroutine: &mut Coroutine<(), (), (), DefaultStack>| {
        select(thread);
        coroutine.resume(()) == CoroutineResult::Yield(())
    };
    // One thread leads the way. If it meets no barrier, the others need no stacks.
    let (mut leader, mut followers) = (spawn(), Vec::new());
    let mut waiting = reaches_barrier(threads - 1, &mut leader);
    if waiting {
        followers.extend((0..threads - 1).rev().map(|thread| (thread, spawn())));
        loop {
            for (thread, follower) in &mut followers {
                require!(reaches_barrier(*thread, follower) == waiting, "{DIVERGENCE}");
            }
            if !waiting {
                break;
            }
            waiting = reaches_barrier(threads - 1, &mut leader);
        }
    } else {
        for thread in (0..threads - 1).rev() {
            select(thread);
            kernel();
        }
    }
    let finished = followers.into_iter().map(|(_, follower)| follower).chain([leader]);
    STACKS.with(|stacks| stacks.borrow_mut().extend(finished.map(Coroutine::into_stack)));
}
