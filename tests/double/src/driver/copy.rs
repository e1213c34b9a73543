//! Copies and fills, which wait only where NVIDIA's "API synchronization behavior" says that they do.

use std::ops::Range;
use std::slice;

use crate::device::{Device, Handle, Needs, call};
use crate::memory::{Memory, host_range, overlap};
use crate::status::*;
use crate::streams::Stream;

/// A checked copy between the host and the device.
struct Transfer {
    host: Range<usize>,
    address: u64,
    pinned: bool,
    stream: Stream,
}

impl Transfer {
    /// # Safety
    /// The host's bytes must stay valid until the copy has been made.
    unsafe fn new(device: &mut Device, host: usize, address: u64, bytes: usize, stream: Handle) -> Self {
        let host = if bytes == 0 { 1..1 } else { host_range(host, bytes) };
        if bytes > 0 {
            device.context.memory.range(address, bytes);
        }
        let pinned = device.context.memory.is_pinned(&host);
        device.note("bytes", bytes);
        device.note("pinned", u8::from(pinned));
        Self { host, address, pinned, stream: device.stream(stream) }
    }

    fn source(&self) -> &[u8] {
        // SAFETY: promised to `new`.
        unsafe { slice::from_raw_parts(self.host.start as *const u8, self.host.len()) }
    }

    fn destination(&mut self) -> &mut [u8] {
        // SAFETY: promised to `new`.
        unsafe { slice::from_raw_parts_mut(self.host.start as *mut u8, self.host.len()) }
    }

    fn spoil(&mut self) {
        let half = self.host.len().div_ceil(2);
        self.destination()[..half].fill(0xa5);
    }

    fn upload(self, device: &mut Device, synchronous: bool) -> Outcome {
        device.proceed(UNKNOWN)?;
        let (context, stream) = (&mut device.context, self.stream);
        if self.host.is_empty() {
            return Ok(());
        }
        if self.pinned {
            let host = self.host.clone();
            let copy = move |memory: Option<&mut Memory>| {
                memory.ok_or(LAUNCH_FAILED)?.range(self.address, self.host.len()).copy_from_slice(self.source());
                Ok(())
            };
            context.streams.push_action(stream, host, Box::new(copy));
            return if synchronous { context.synchronise(stream) } else { Ok(()) };
        }
        if synchronous {
            context.synchronise(stream)?;
        }
        // Even the synchronous call returns once pageable memory is staged, before it reaches the device.
        let staged = self.source().to_vec();
        context.streams.push(stream, move |memory| memory.range(self.address, staged.len()).copy_from_slice(&staged));
        Ok(())
    }

    fn download(mut self, device: &mut Device, synchronous: bool) -> Outcome {
        device.proceed(UNKNOWN).inspect_err(|_| self.spoil())?;
        if self.host.is_empty() {
            return Ok(());
        }
        let (stream, host, waits) = (self.stream, self.host.clone(), synchronous || !self.pinned);
        let copy = move |memory: Option<&mut Memory>| {
            let memory = memory.ok_or(LAUNCH_FAILED).inspect_err(|_| self.spoil())?;
            let source = memory.range(self.address, self.host.len());
            self.destination().copy_from_slice(source);
            Ok(())
        };
        device.context.streams.push_action(stream, host, Box::new(copy));
        if waits { device.context.synchronise(stream) } else { Ok(()) }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyHtoD_v2(to: u64, from: usize, bytes: usize) -> Status {
    call("cuMemcpyHtoD_v2", Needs::Context, |device| {
        // SAFETY: the caller gives these bytes.
        unsafe { Transfer::new(device, from, to, bytes, 0) }.upload(device, true)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyHtoDAsync_v2(to: u64, from: usize, bytes: usize, stream: Handle) -> Status {
    call("cuMemcpyHtoDAsync_v2", Needs::Context, |device| {
        // SAFETY: the caller gives these bytes, and cannot unpin them while the copy is queued.
        unsafe { Transfer::new(device, from, to, bytes, stream) }.upload(device, false)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyDtoH_v2(to: usize, from: u64, bytes: usize) -> Status {
    call("cuMemcpyDtoH_v2", Needs::Context, |device| {
        // SAFETY: the caller gives these bytes.
        unsafe { Transfer::new(device, to, from, bytes, 0) }.download(device, true)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyDtoHAsync_v2(to: usize, from: u64, bytes: usize, stream: Handle) -> Status {
    call("cuMemcpyDtoHAsync_v2", Needs::Context, |device| {
        // SAFETY: the caller gives these bytes, and cannot unpin them while the copy is queued.
        unsafe { Transfer::new(device, to, from, bytes, stream) }.download(device, false)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize, stream: Handle) -> Status {
    call("cuMemcpyDtoDAsync_v2", Needs::Context, |device| {
        let span = |start: u64| start..start.saturating_add(bytes as u64);
        require!(!overlap(&span(to), &span(from)), "the source and the destination overlap");
        write_on_device(device, &[to, from], bytes, stream, move |memory| {
            let source = memory.range(from, bytes).to_vec();
            memory.range(to, bytes).copy_from_slice(&source);
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemsetD8Async(to: u64, value: u8, bytes: usize, stream: Handle) -> Status {
    call("cuMemsetD8Async", Needs::Context, |device| {
        write_on_device(device, &[to], bytes, stream, move |memory| memory.range(to, bytes).fill(value))
    })
}

fn write_on_device(
    device: &mut Device,
    operands: &[u64],
    bytes: usize,
    stream: Handle,
    action: impl FnOnce(&mut Memory) + Send + 'static,
) -> Outcome {
    device.note("bytes", bytes);
    let stream = device.stream(stream);
    device.proceed(UNKNOWN)?;
    if bytes > 0 {
        for &address in operands {
            device.context.memory.range(address, bytes);
        }
        device.context.streams.push(stream, action);
    }
    Ok(())
}
