//! From plans to MLIR.
//!
//! A kernel is two functions. The public one ([`entry`]) speaks the C interface: it reads the frame, takes the steps of
//! the guard, and makes memrefs of addresses. The private one ([`body`]) is the mathematics, in `affine` and `linalg`.
//! For the GPU, the body only queues work, and its kernels are in the [`gpu`] dialect.
//!
//! Data keep their own types, and an address is an `i64`. Only bounds and subscripts are computed as `index`, because
//! MLIR assumes that affine arithmetic does not wrap. Subscripts and strides may be negative, and element zero may lie
//! outside the program's object, so the `inbounds` and `nuw` that MLIR puts on a lowered `memref.load` do not hold.

mod affine;
mod body;
mod call;
mod declarations;
pub(crate) mod dpn;
mod entry;
mod expression;
pub(crate) mod gpu;
mod lanes;
mod layout;
mod named;
mod names;
mod operation;
mod operators;
mod plain;
mod scope;
#[cfg(test)]
mod tests;

pub(crate) use entry::library_calls;
use melior::{Context, ir::Module};
use raise_passes::{FloatMode, plan::Plan};

use self::declarations::Declarations;
pub(crate) use self::names::print;
use crate::builder::{self, Builder};
use crate::{Error, Kernel};

/// What the two functions of a kernel share.
#[derive(Clone, Copy)]
struct Emitter<'a, 'c> {
    plan: &'a Plan,
    symbol: &'a str,
    /// Whether the function runs on the GPU.
    is_on_device: bool,
    mode: FloatMode,
    declarations: &'a Declarations<'c>,
}

/// The verified module of `kernels`.
pub(crate) fn module<'c>(context: &'c Context, kernels: &[Kernel], mode: FloatMode) -> Result<Module<'c>, Error> {
    let (module, b) = builder::module(context);
    let declarations = Declarations::default();
    kernels.iter().for_each(|kernel| define_kernel(b, kernel, mode, &declarations));
    declarations.append_to(b);
    builder::verify(context, &module, "emitting")?;
    Ok(module)
}

fn define_kernel<'c>(b: Builder<'c>, kernel: &Kernel, mode: FloatMode, declarations: &Declarations<'c>) {
    let emitter = Emitter { plan: kernel.plan, symbol: kernel.symbol, is_on_device: false, mode, declarations };
    // Those of the GPU are known only after the body, when they have come back.
    let results = kernel.plan.results.iter().filter(|_| kernel.plan.offload.is_none());
    let results: Vec<_> = results.map(|(_, value)| value).collect();
    let body = body::define(emitter, b, &format!("{}.body", kernel.symbol), &kernel.plan.body, &results);
    entry::define(emitter, b, kernel, &body);
}
