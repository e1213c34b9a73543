//! Copies between the program's memory and dense buffers, on the runtime's threads.

use std::ffi::{c_long, c_void};
use std::ptr;
use std::sync::OnceLock;

use raise_cuda_loader::interface::Parallel;

use crate::shape::{Run, Shape};

/// The bytes of one task.
const PIECE: usize = 1 << 20;
/// If all of so many neighbours have changed, they are stored at once.
const GROUP: usize = 64;

static PARALLEL: OnceLock<Parallel> = OnceLock::new();

pub fn use_threads(parallel: Parallel) {
    PARALLEL.get_or_init(|| parallel);
}

/// Calls a function of the same name for the integer type that is as wide as an element.
macro_rules! by_width {
    ($shape:expr, $function:ident($($argument:expr),*)) => {
        match $shape.element_bytes {
            1 => $function::<u8>($($argument),*),
            2 => $function::<u16>($($argument),*),
            4 => $function::<u32>($($argument),*),
            8 => $function::<u64>($($argument),*),
            _ => $function::<u128>($($argument),*),
        }
    };
}

/// # Safety
/// The box can be read, and `dense` has room for it.
pub unsafe fn gather(shape: &Shape, dense: *mut u8) {
    unsafe fn gather<T>(run: &Run, dense: *mut u8) {
        let dense = dense.cast::<T>().wrapping_add(run.position);
        // SAFETY: the caller's promise.
        unsafe {
            if run.stride == size_of::<T>() as isize {
                return ptr::copy_nonoverlapping(run.address, dense.cast(), run.length * size_of::<T>());
            }
            (0..run.length).for_each(|step| dense.add(step).write(run.element(step).cast::<T>().read_unaligned()));
        }
    }
    // SAFETY: the caller's promise.
    unsafe { for_each_run(shape, &|run| by_width!(shape, gather(run, dense))) }
}

/// Stores the elements of `dense` that differ from the `old` ones, or all if there are none.
///
/// The others may be another thread's by now, or on a page that cannot be written.
///
/// # Safety
/// The source would store to those elements, and both buffers hold the whole box.
pub unsafe fn scatter(shape: &Shape, dense: *const u8, old: Option<*const u8>) {
    unsafe fn scatter<T: Copy + Eq>(run: &Run, dense: *const u8, old: Option<*const u8>) {
        // SAFETY: the caller's promise.
        unsafe {
            let own = |buffer: *const u8| std::slice::from_raw_parts(buffer.cast::<T>().add(run.position), run.length);
            let (new, old) = (own(dense), old.map(own));
            let group = if old.is_some() { GROUP } else { run.length };
            for (first, new) in (0..).step_by(group).zip(new.chunks(group)) {
                let old = old.map(|old| &old[first..first + new.len()]);
                let kept = old.map_or(0, |old| old.iter().zip(new).filter(|(old, new)| old == new).count());
                if kept == 0 && run.stride == size_of::<T>() as isize {
                    ptr::copy_nonoverlapping(new.as_ptr().cast(), run.element(first), size_of_val(new));
                } else if kept < new.len() {
                    for step in (0..new.len()).filter(|&step| old.is_none_or(|old| old[step] != new[step])) {
                        run.element(first + step).cast::<T>().write_unaligned(new[step]);
                    }
                }
            }
        }
    }
    // SAFETY: the caller's promise.
    unsafe { for_each_run(shape, &|run| by_width!(shape, scatter(run, dense, old))) }
}

/// # Safety
/// The box's table can be read, and `work` may be called for different runs at once.
unsafe fn for_each_run(shape: &Shape, work: &dyn Fn(&Run)) {
    unsafe extern "C" fn task(piece: *mut c_void, index: c_long, _: c_long) {
        // SAFETY: this is what is passed below.
        unsafe { (*piece.cast::<&dyn Fn(usize)>())(index as usize) }
    }
    let length = PIECE / shape.element_bytes;
    let piece = |index: usize| {
        // SAFETY: the caller's promise.
        unsafe { shape.runs(index * length..shape.length.min((index + 1) * length)) }.for_each(|run| work(&run));
    };
    let (mut piece, count): (&dyn Fn(usize), _) = (&piece, shape.length.div_ceil(length));
    match PARALLEL.get().filter(|_| count > 2) {
        // SAFETY: the caller's promise.
        Some(parallel) => unsafe { parallel(task, (&raw mut piece).cast(), count as c_long) },
        None => (0..count).for_each(piece),
    }
}
