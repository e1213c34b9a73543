//! Initialisation, the device, its primary context, and streams.

use std::ffi::{c_char, c_int, c_uint};

use super::Out;
use crate::device::{CONTEXT_DEPTH, Context, Device, Handle, Needs, call};
use crate::status::{self, *};

const PRIMARY: Handle = 0x80;

#[unsafe(no_mangle)]
extern "C" fn cuInit(flags: c_uint) -> Status {
    call("cuInit", Needs::Nothing, |device| {
        require!(flags == 0, "the flags must be 0");
        device.proceed(DRIVER_MISMATCH)?;
        if device.settings.devices == 0 {
            return Err(NO_DEVICE);
        }
        device.initialise();
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDriverGetVersion(version: Out<c_int>) -> Status {
    call("cuDriverGetVersion", Needs::Nothing, |device| {
        device.proceed(INVALID_VALUE)?;
        version.set(12090)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorName(error: Status, name: Out<*const c_char>) -> Status {
    call("cuGetErrorName", Needs::Nothing, |device| match device.proceed(INVALID_VALUE).ok().and(status::name(error)) {
        Some(text) => name.set(text.as_ptr()),
        None => name.set(std::ptr::null()).and(Err(INVALID_VALUE)),
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetCount(count: Out<c_int>) -> Status {
    call("cuDeviceGetCount", Needs::Initialisation, |device| {
        device.proceed(UNKNOWN)?;
        count.set(device.settings.devices)
    })
}

fn call_on_device(name: &'static str, ordinal: c_int, body: impl FnOnce(&mut Device) -> Outcome) -> Status {
    call(name, Needs::Initialisation, |device| {
        require!(ordinal == 0, "there is no device {ordinal}");
        body(device)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGet(handle: Out<c_int>, ordinal: c_int) -> Status {
    call_on_device("cuDeviceGet", ordinal, |device| {
        device.proceed(INVALID_DEVICE)?;
        handle.set(ordinal)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuDeviceGetName(name: *mut c_char, length: c_int, ordinal: c_int) -> Status {
    call_on_device("cuDeviceGetName", ordinal, |device| {
        require!(!name.is_null() && length > 0, "there is no room for the name");
        device.proceed(INVALID_DEVICE)?;
        // SAFETY: the caller gives `length` bytes.
        unsafe { libc::snprintf(name, length as usize, c"Test double".as_ptr()) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetAttribute(value: Out<c_int>, attribute: c_int, ordinal: c_int) -> Status {
    const COMPUTE_CAPABILITY_MAJOR: c_int = 75;
    const COMPUTE_CAPABILITY_MINOR: c_int = 76;
    call_on_device("cuDeviceGetAttribute", ordinal, |device| {
        device.proceed(INVALID_DEVICE)?;
        value.set(match attribute {
            COMPUTE_CAPABILITY_MAJOR => device.settings.capability / 10,
            COMPUTE_CAPABILITY_MINOR => device.settings.capability % 10,
            _ => broken!("attribute {attribute} is unknown"),
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceTotalMem_v2(bytes: Out<usize>, ordinal: c_int) -> Status {
    call_on_device("cuDeviceTotalMem_v2", ordinal, |device| {
        device.proceed(INVALID_DEVICE)?;
        bytes.set(device.settings.memory)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRetain(context: Out<Handle>, ordinal: c_int) -> Status {
    call_on_device("cuDevicePrimaryCtxRetain", ordinal, |device| {
        device.proceed(DEVICE_UNAVAILABLE)?;
        device.retained += 1;
        context.set(PRIMARY)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRelease_v2(ordinal: c_int) -> Status {
    call_on_device("cuDevicePrimaryCtxRelease_v2", ordinal, |device| {
        require!(device.retained > 0, "the context is not retained");
        device.proceed(INVALID_CONTEXT)?;
        device.retained -= 1;
        if device.retained == 0 {
            device.context = Context::default();
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxPushCurrent_v2(context: Handle) -> Status {
    call("cuCtxPushCurrent_v2", Needs::Initialisation, |device| {
        require!(context == PRIMARY && device.retained > 0, "{context:#x} is not a live context");
        device.proceed(INVALID_CONTEXT)?;
        CONTEXT_DEPTH.set(CONTEXT_DEPTH.get() + 1);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxPopCurrent_v2(context: Out<Handle>) -> Status {
    call("cuCtxPopCurrent_v2", Needs::Initialisation, |device| {
        require!(CONTEXT_DEPTH.get() > 0, "this thread has no current context");
        device.proceed(INVALID_CONTEXT)?;
        CONTEXT_DEPTH.set(CONTEXT_DEPTH.get() - 1);
        if context.0.is_some() { context.set(PRIMARY) } else { Ok(()) }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSetCurrent(context: Handle) -> Status {
    call("cuCtxSetCurrent", Needs::Initialisation, |device| {
        require!(context == 0 || (context == PRIMARY && device.retained > 0), "{context:#x} is not a live context");
        device.proceed(INVALID_CONTEXT)?;
        // It replaces the top of the stack, and null pops it.
        CONTEXT_DEPTH.set(CONTEXT_DEPTH.get().saturating_sub(1) + usize::from(context != 0));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetCurrent(context: Out<Handle>) -> Status {
    call("cuCtxGetCurrent", Needs::Initialisation, |device| {
        device.proceed(UNKNOWN)?;
        context.set(if CONTEXT_DEPTH.get() > 0 { PRIMARY } else { 0 })
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSynchronize() -> Status {
    call("cuCtxSynchronize", Needs::Context, |device| {
        device.context.faulted = device.proceed(LAUNCH_FAILED).is_err();
        device.context.synchronise_all()
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamCreate(stream: Out<Handle>, flags: c_uint) -> Status {
    const NON_BLOCKING: c_uint = 1;
    call("cuStreamCreate", Needs::Context, |device| {
        require!(flags <= NON_BLOCKING, "the flags {flags:#x} are unknown");
        device.proceed(OUT_OF_MEMORY)?;
        let handle = device.context.streams.create(flags != NON_BLOCKING);
        device.stream(handle);
        stream.set(handle)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamSynchronize(stream: Handle) -> Status {
    call("cuStreamSynchronize", Needs::Context, |device| {
        let stream = device.stream(stream);
        device.context.faulted = device.proceed(LAUNCH_FAILED).is_err();
        device.context.synchronise(stream)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamDestroy_v2(stream: Handle) -> Status {
    call("cuStreamDestroy_v2", Needs::Context, |device| {
        device.stream(stream);
        device.proceed(UNKNOWN)?;
        device.context.streams.live.remove(stream);
        Ok(())
    })
}
