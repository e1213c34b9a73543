//! A strict test double of the CUDA driver and cuBLAS, which runs on the processor.
//!
//! [`install`] makes a folder for `LD_LIBRARY_PATH` in which this library has the names of NVIDIA's. A program that
//! breaks one of NVIDIA's rules gets `double: <what>` on its standard error and is aborted, so that no test can take
//! the mistake for a graceful fallback.
//!
//! The host cannot dereference device addresses. Fresh memory holds bytes of 0xff, which read as NaN. Work runs as late
//! as the rules allow: when its stream is synchronised. Kernels are interpreted from their PTX, with checks of bounds,
//! alignment, barriers and data races.
//!
//! | Variable | Effect |
//! |---|---|
//! | `DOUBLE_FAIL=FUNCTION[:N],...` | The Nth call, by default the first, gives its natural error. `_v2` may be left out. A copy to the host first spoils half of its destination. A failure to synchronise is sticky, like a fault |
//! | `DOUBLE_FAIL=fault[:N]` | The Nth launch faults when it runs. The work behind it is lost, copies to the host spoil their destinations, and every later call fails |
//! | `DOUBLE_DEVICES=0` | `cuInit` finds no device |
//! | `DOUBLE_MEMORY=BYTES` | The device's memory, by default 4 GiB |
//! | `DOUBLE_CAPABILITY=5.2` | The compute capability, by default 8.0. PTX for a later one fails to load |
//! | `DOUBLE_KERNELS=LIBRARY` | Launches run the code that [`lower_kernels`] made, which is faster and has few checks |
//! | `DOUBLE_LOG=FILE` | Each call appends a line, which [`read_log`] parses as a [`Call`] |
//!
//! To add a function, follow one in `driver/`: check the rules, note what the log should say, ask `Device::proceed`
//! whether to fail, and then act or queue the work.

/// Reports a broken rule and aborts.
macro_rules! broken {
    ($($what:tt)*) => { $crate::device::abort(format_args!($($what)*)) };
}

/// States a rule, and what to report if it is broken.
macro_rules! require {
    ($rule:expr, $($what:tt)*) => { if !$rule { broken!($($what)*) } };
}

mod cublas;
mod device;
mod driver;
mod install;
mod log;
mod lower;
mod memory;
mod native;
mod ptx;
mod settings;
mod status;
mod streams;

pub use install::{Libraries, install};
pub use log::{Call, read_log};
pub use lower::lower_kernels;
