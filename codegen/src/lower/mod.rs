//! From MLIR to LLVM IR.
//!
//! # What the module holds
//!
//! - Each kernel is a public `func.func`, which calls one private function that has the attribute [`BODY`]. Only that
//!   function is compiled for each instruction set, and only it may hold `linalg` operations and parallel loops.
//! - A parallel loop is an `affine.parallel` or `scf.parallel` with one dimension and no reductions. It runs on threads,
//!   unless its body starts with `func.call @raise.use_threads_if(%condition) : (i1) -> ()` (see [`USE_THREADS_IF`])
//!   and the condition, which is defined outside the loop, is false. A `memref.alloca` in the body is private.
//! - Functions without a body are the runtime's if their names start with `__raise1_`, and are otherwise left as
//!   declared. Either `func.func` or `llvm.func` will do.

use melior::{Context, ir::Module};
use raise_passes::FloatMode;

use crate::{Error, Target};

/// The unit attribute that marks the function with a kernel's loops.
pub(crate) const BODY: &str = "raise.body";

/// The private function, declared as `(i1) -> ()`, whose call says whether a parallel loop has work enough for threads.
pub(crate) const USE_THREADS_IF: &str = "raise.use_threads_if";

pub(crate) fn to_llvm_ir<'c>(_: &'c Context, _: Module<'c>, _: FloatMode, _: &Target) -> Result<String, Error> {
    Err(Error::Unsupported("this target".into()))
}
