//! The memory of dataflow channels: pinned on the host, or with a shadow on the device.

use std::ffi::c_void;

use raise_cuda_loader::interface::{Buffer, Claim, Route};

use crate::failure::{Result, Status, claim};
use crate::workspace::Workspace;
use crate::{device, driver};

fn on_device(work: impl FnOnce() -> Result) -> Claim {
    claim(device::get().and_then(device::Device::enter).and_then(|_current| work()))
}

pub unsafe extern "C" fn pin(buffer: &mut Buffer) -> Claim {
    on_device(|| {
        // SAFETY: the caller unpins the pages before it frees them.
        let status = unsafe { driver::cuMemHostRegister_v2(buffer.host as *mut c_void, buffer.bytes, 0) };
        status.confirms("enough memory can be pinned").map(|()| buffer.is_pinned = true)
    })
}

pub unsafe extern "C" fn unpin(buffer: &mut Buffer) {
    if std::mem::take(&mut buffer.is_pinned) {
        // SAFETY: `pin` registered it, and no session is open on it.
        on_device(|| unsafe { driver::cuMemHostUnregister(buffer.host as *mut c_void) }.confirms("it is unpinned"));
    }
}

pub unsafe extern "C" fn add_shadow(buffer: &mut Buffer) -> Claim {
    on_device(|| {
        let mut shadow = 0;
        // SAFETY: the pointer is to the result.
        let status = unsafe { driver::cuMemAlloc_v2(&mut shadow, buffer.bytes) };
        status.confirms("the GPU has enough memory").map(|()| buffer.shadow = shadow)
    })
}

pub unsafe extern "C" fn drop_shadow(buffer: &mut Buffer) {
    if let shadow @ 1.. = std::mem::take(&mut buffer.shadow) {
        // SAFETY: `add_shadow` allocated it, and no session is open on it.
        on_device(|| unsafe { driver::cuMemFree_v2(shadow) }.confirms("it is freed"));
    }
}

pub unsafe extern "C" fn copy(buffer: &Buffer, route: Route, from: usize, to: usize, bytes: usize) -> Claim {
    on_device(|| {
        let workspace = Workspace::borrow()?;
        // SAFETY: the caller gives ranges of the buffer.
        let outcome = unsafe { copy_on(&workspace, buffer, route, [from, to], bytes) };
        workspace.give_back();
        outcome
    })
}

/// # Safety
/// The context is current, the buffer has a shadow, and so many bytes lie at both offsets.
pub unsafe fn copy_on(
    workspace: &Workspace,
    buffer: &Buffer,
    route: Route,
    [from, to]: [usize; 2],
    bytes: usize,
) -> Result {
    let (host, shadow) = (|offset| (buffer.host + offset) as *mut u8, |offset| buffer.shadow + offset as u64);
    // A copy that fails may have written anything, and the host's bytes may then be the only ones left.
    let mut arrived = vec![0_u8; if matches!(route, Route::ToHost) { bytes } else { 0 }];
    let stream = workspace.stream();
    // SAFETY: the caller's promise, and the copy is over when this returns.
    unsafe {
        let status = match route {
            Route::ToShadow => driver::cuMemcpyHtoDAsync_v2(shadow(to), host(from).cast(), bytes, stream),
            Route::ToHost => driver::cuMemcpyDtoHAsync_v2(arrived.as_mut_ptr().cast(), shadow(from), bytes, stream),
            Route::WithinShadow => driver::cuMemcpyDtoDAsync_v2(shadow(to), shadow(from), bytes, stream),
        };
        status.confirms("the tokens can be copied").and(workspace.wait())?;
        host(to).copy_from(arrived.as_ptr(), arrived.len());
    }
    Ok(())
}
