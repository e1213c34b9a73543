//! From plans to MLIR, and from MLIR to LLVM IR.

mod builder;
pub mod dpn;
mod emit;
mod lower;

use raise_passes::{FloatMode, plan::Plan};

/// One function to generate: `int SYMBOL(void *frame)`, which returns 1 if it ran and 0 if it declined.
#[derive(Clone, Copy, Debug)]
pub struct Kernel<'a> {
    pub symbol: &'a str,
    /// Where the kernel comes from, for statistics: "file.c:12 in multiply".
    pub origin: &'a str,
    pub plan: &'a Plan,
}

impl Kernel<'_> {
    /// The symbols of the mathematics library that its code may refer to.
    pub fn mathematics(&self) -> Vec<String> {
        emit::library_calls(self.plan).into_iter().map(|(function, ty)| function.symbol(ty)).collect()
    }
}

/// A level of the x86-64 instruction set, in the order of the runtime's numbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Isa {
    /// SSE2.
    Baseline,
    /// AVX2 with FMA.
    Avx2,
    /// x86-64-v4.
    Avx512,
}

/// The processors that the code must run on.
#[derive(Clone, Debug)]
pub struct Target {
    /// With more than one, the best that the processor has is chosen at run time. With none, it is the baseline.
    pub versions: Vec<Isa>,
    /// The processor to tune for, as `-march` names it.
    pub cpu: Option<String>,
    /// Whether to pack even the products that are too small to gain from it, which tests want.
    pub always_packs: bool,
}

/// A fault in the compiler: no plan should cause one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the MLIR is invalid after {stage}: {diagnostics}")]
    Invalid { stage: &'static str, diagnostics: String },
    #[error("cannot generate code for {0}")]
    Unsupported(String),
}

/// The kernels as an MLIR module.
pub fn mlir(kernels: &[Kernel], mode: FloatMode) -> Result<String, Error> {
    let context = builder::context();
    Ok(emit::print(&emit::module(&context, kernels, mode)?))
}

/// A module in MLIR's own dialects as LLVM IR for any target. It calls no runtime, and its functions are visible.
pub fn portable_llvm_ir(module: &str) -> Result<String, Error> {
    lower::portable(&builder::context(), module)
}

/// The kernels for the GPU in the module that [`mlir`] prints, as PTX.
pub fn ptx(kernels: &[Kernel], mode: FloatMode) -> Result<String, Error> {
    let context = builder::context();
    lower::gpu::ptx(&context, &emit::module(&context, kernels, mode)?)
}

/// The module that [`mlir`] prints, lowered to LLVM IR. Compile it with `clang -O3 -fPIC` and no `-march`.
pub fn llvm_ir(kernels: &[Kernel], mode: FloatMode, target: &Target) -> Result<String, Error> {
    let context = builder::context();
    lower::to_llvm_ir(&context, emit::module(&context, kernels, mode)?, mode, target)
}
