//! From MLIR to LLVM IR.
//!
//! # What the module holds
//!
//! - Each kernel is a public `func.func`, which calls one private function that has the attribute [`BODY`]. Only that
//!   function is compiled for each instruction set, and only it may hold `linalg` operations and parallel loops.
//! - A parallel loop is an `affine.parallel` or `scf.parallel` with one dimension and no reductions. It runs on threads,
//!   unless its body starts with `func.call @raise.use_threads_if(%condition) : (i1) -> ()` (see [`USE_THREADS_IF`])
//!   and the condition, which is defined outside the loop, is false. A `memref.alloca` in the body is private, and
//!   a call of [`WORKER`] there gives the number of the thread.
//! - A wavefront is a plain loop around another, whose body starts with a call of [`WAVEFRONT_IF`]. It is right if it
//!   runs as written, too.
//! - Functions without a body are the runtime's if their names start with `__raise1_`, and are otherwise left as
//!   declared. Either `func.func` or `llvm.func` will do.
//!
//! # The stages
//!
//! 1. [`gpu`] compiles the `gpu.module` to a string of PTX, and makes each launch a call of the runtime.
//! 2. [`versions`] copies each body for each instruction set. In each copy, [`linalg`] replaces operations by calls of
//!    generated vector code, and [`parallel`] and [`wavefront`] hand loops to the runtime's threads. All write
//!    through [`code`].
//! 3. [`llvm`] converts what is left, and corrects the promises that MLIR's conversions make about addresses.

mod code;
pub(crate) mod dpn;
pub(crate) mod edit;
pub(crate) mod gpu;
mod isa;
mod linalg;
mod llvm;
mod parallel;
#[cfg(test)]
mod tests;
mod versions;
mod wavefront;

use melior::{Context, ir::Module, pass::PassManager, utility};
use raise_passes::FloatMode;

use crate::{Error, Target, builder};

/// The unit attribute that marks the function with a kernel's loops.
pub(crate) const BODY: &str = "raise.body";

/// The private function, declared as `(i1) -> ()`, whose call says whether a parallel loop has work enough for threads.
pub(crate) const USE_THREADS_IF: &str = "raise.use_threads_if";

/// The same for a wavefront, which it marks as one.
pub(crate) const WAVEFRONT_IF: &str = "raise.wavefront_if";

/// The private function, declared as `() -> index`, that tells apart the iterations that run at once.
pub(crate) const WORKER: &str = "raise.worker";

pub(crate) fn to_llvm_ir<'c>(
    context: &'c Context,
    mut module: Module<'c>,
    mode: FloatMode,
    target: &Target,
) -> Result<String, Error> {
    builder::verify(context, &module, "emitting")?;
    gpu::lower(context, &module)?;
    run(context, &mut module, "linalg-generalize-named-ops,lower-affine", "lowering affine loops")?;
    versions::generate(context, &module, mode, target)?;
    builder::verify(context, &module, "generating kernels")?;
    llvm::translate(context, module, mode)
}

pub(crate) fn portable(context: &Context, text: &str) -> Result<String, Error> {
    let mut module = builder::diagnose(context, "parsing", || Module::parse(context, text))?;
    run(context, &mut module, "convert-vector-to-llvm", "lowering vectors")?;
    llvm::translate_portable(context, module)
}

/// Runs MLIR's own passes, and verifies the result.
fn run(context: &Context, module: &mut Module, passes: &str, stage: &'static str) -> Result<(), Error> {
    utility::register_all_passes();
    let manager = PassManager::new(context);
    manager.enable_verifier(false);
    utility::parse_pass_pipeline(manager.as_operation_pass_manager(), &format!("builtin.module({passes})"))
        .map_err(|error| Error::Invalid { stage, diagnostics: error.to_string() })?;
    builder::diagnose(context, stage, || manager.run(module).ok())?;
    builder::verify(context, module, stage)
}
