//! Allocation of device memory and of page-locked memory.

use std::ffi::c_uint;

use super::Out;
use crate::device::{Device, Needs, call};
use crate::memory::{Mapping, Pinned, host_range};
use crate::status::*;

#[unsafe(no_mangle)]
extern "C" fn cuMemAlloc_v2(address: Out<u64>, bytes: usize) -> Status {
    call("cuMemAlloc_v2", Needs::Context, |device| {
        require!(bytes > 0, "the size is zero");
        device.note("bytes", bytes);
        device.proceed(OUT_OF_MEMORY)?;
        if bytes > device.settings.memory.saturating_sub(device.context.memory.used()) {
            return Err(OUT_OF_MEMORY);
        }
        address.set(device.context.memory.allocate(bytes).ok_or(OUT_OF_MEMORY)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFree_v2(address: u64) -> Status {
    call("cuMemFree_v2", Needs::Context, |device| {
        device.proceed(UNKNOWN)?;
        device.context.synchronise_all()?;
        device.context.memory.free(address);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostAlloc(host: Out<usize>, bytes: usize, flags: c_uint) -> Status {
    call("cuMemHostAlloc", Needs::Context, |device| {
        require!(bytes > 0, "the size is zero");
        require!(flags < 8, "the flags {flags:#x} are unknown");
        device.note("bytes", bytes);
        device.proceed(OUT_OF_MEMORY)?;
        let mapping = Mapping::new(bytes, 256).ok_or(OUT_OF_MEMORY)?;
        let start = mapping.start;
        device.context.memory.pinned.push(Pinned { range: start..start + bytes, mapping: Some(mapping) });
        host.set(start)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostRegister_v2(host: usize, bytes: usize, flags: c_uint) -> Status {
    call("cuMemHostRegister_v2", Needs::Context, |device| {
        require!(bytes > 0, "the size is zero");
        require!(flags < 16, "the flags {flags:#x} are unknown");
        let range = host_range(host, bytes);
        device.note("bytes", bytes);
        device.proceed(OUT_OF_MEMORY)?;
        // Not a broken rule: a library cannot know what else in the process has registered.
        if device.context.memory.pinned_overlapping(&range).is_some() {
            return Err(ALREADY_REGISTERED);
        }
        device.context.memory.pinned.push(Pinned { range, mapping: None });
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFreeHost(host: usize) -> Status {
    call("cuMemFreeHost", Needs::Context, |device| unpin(device, host, |pinned| pinned.mapping.is_some()))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostUnregister(host: usize) -> Status {
    call("cuMemHostUnregister", Needs::Context, |device| unpin(device, host, |pinned| pinned.mapping.is_none()))
}

fn unpin(device: &mut Device, host: usize, is_right_kind: fn(&Pinned) -> bool) -> Outcome {
    let all = &device.context.memory.pinned;
    let Some(index) = all.iter().position(|pinned| pinned.range.start == host && is_right_kind(pinned)) else {
        broken!("{host:#x} is not the start of memory that the matching function page-locked")
    };
    require!(!device.context.streams.will_use(&all[index].range), "a queued copy still uses the memory");
    device.proceed(UNKNOWN)?;
    device.context.memory.pinned.remove(index);
    Ok(())
}
