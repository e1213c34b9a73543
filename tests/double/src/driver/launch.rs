//! Modules and launches.

use std::ffi::{CStr, c_char, c_uint, c_void};
use std::slice;
use std::sync::Arc;

use super::Out;
use crate::device::{Handle, Needs, call};
use crate::native;
use crate::ptx::{self, Kernel, Launch};
use crate::status::*;

/// # Safety
/// The pointer is null, or to a C string that outlives the result.
unsafe fn text<'a>(pointer: *const c_char) -> &'a str {
    require!(!pointer.is_null(), "the text is null");
    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(pointer) };
    text.to_str().ok().filter(|text| text.is_ascii()).unwrap_or_else(|| broken!("the text is not ASCII"))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleLoadData(module: Out<Handle>, image: *const c_char) -> Status {
    call("cuModuleLoadData", Needs::Context, |device| {
        device.proceed(INVALID_PTX)?;
        // SAFETY: an image of PTX is a C string.
        let parsed = ptx::parse(unsafe { text(image) }, &mut device.context.memory);
        if parsed.target > device.settings.capability {
            return Err(INVALID_PTX);
        }
        module.set(device.context.modules.insert(parsed.kernels.into_iter().map(Arc::new).collect()))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleGetFunction(function: Out<Handle>, module: Handle, name: *const c_char) -> Status {
    call("cuModuleGetFunction", Needs::Context, |device| {
        // SAFETY: the name is a C string.
        let name = unsafe { text(name) };
        let kernel = device.context.modules.get(module).iter().find(|kernel| kernel.name == name).cloned();
        let kernel = kernel.unwrap_or_else(|| broken!("the module has no kernel `{name}`"));
        device.note("kernel", name);
        device.proceed(NOT_FOUND)?;
        function.set(device.context.functions.insert(kernel))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLaunchKernel(
    function: Handle,
    grid_x: c_uint,
    grid_y: c_uint,
    grid_z: c_uint,
    block_x: c_uint,
    block_y: c_uint,
    block_z: c_uint,
    dynamic_shared_bytes: c_uint,
    stream: Handle,
    parameters: *const *const u8,
    extra: *const c_void,
) -> Status {
    call("cuLaunchKernel", Needs::Context, |device| {
        let kernel = device.context.functions.get(function).clone();
        require!(extra.is_null(), "`extra` is not supported");
        // SAFETY: the caller gives a pointer to each of the kernel's parameters.
        let arguments = unsafe { gather(&kernel, parameters) };
        let launch = Launch { kernel, grid: [grid_x, grid_y, grid_z], block: [block_x, block_y, block_z], arguments };
        check_limits(&launch, dynamic_shared_bytes as usize);
        device.note("kernel", &launch.kernel.name);
        device.note("blocks", launch.blocks());
        device.note("threads", launch.threads());
        let stream = device.stream(stream);
        device.proceed(LAUNCH_OUT_OF_RESOURCES)?;
        let streams = &mut device.context.streams;
        match (device.settings.fails("fault"), device.settings.kernels.clone()) {
            (true, _) => streams.push_action(stream, 0..0, Box::new(|_| Err(LAUNCH_FAILED))),
            (false, Some(library)) => streams.push(stream, move |_| native::run(&library, &launch)),
            (false, None) => streams.push(stream, move |memory| ptx::run(&launch, memory)),
        }
        Ok(())
    })
}

/// # Safety
/// `parameters` is null, or has a pointer to a value of the right size for each of the kernel's parameters.
unsafe fn gather(kernel: &Kernel, parameters: *const *const u8) -> Vec<u8> {
    let mut arguments = Vec::new();
    for (index, place) in kernel.parameters.iter().enumerate() {
        // SAFETY: the caller's promise.
        let value = unsafe {
            require!(!parameters.is_null() && !(*parameters.add(index)).is_null(), "parameter {index} is missing");
            slice::from_raw_parts(*parameters.add(index), place.len())
        };
        arguments.resize(place.start, 0);
        arguments.extend(value);
    }
    arguments
}

fn check_limits(launch: &Launch, dynamic_shared_bytes: usize) {
    let Launch { kernel, grid, block, .. } = launch;
    let within = |sizes: &[u32; 3], limits: [u32; 3]| (0..3).all(|axis| (1..=limits[axis]).contains(&sizes[axis]));
    require!(within(grid, [i32::MAX as u32, 65535, 65535]), "the grid {grid:?} is outside the limits");
    require!(
        within(block, [1024, 1024, 64]) && launch.threads() <= kernel.most_threads,
        "the block {block:?} is outside the limits"
    );
    require!(kernel.required_block.is_none_or(|required| required == *block), "the block {block:?} breaks .reqntid");
    require!(
        kernel.shared.iter().sum::<usize>() + dynamic_shared_bytes <= ptx::MOST_SHARED_BYTES,
        "the launch needs more than 48 KB of shared memory"
    );
}
