//! The routines that kernels call, from MKL's static libraries. `build.rs` has the linker export them.

use intel_mkl_src as _;
