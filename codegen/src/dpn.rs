//! From dataflow networks to the `dpn` dialect, and from that to LLVM IR.
//!
//! A network may be compiled in parts, which link together. The part with the network itself defines the two functions
//! that give the runtime's arguments: `const char *raise_network(void)` and `const struct actor *raise_actors(void)`.

use raise_dpn::{Actor, Network};
use raise_passes::FloatMode;
use raise_passes::plan::Plan;
use raise_scop::program::Region;
use raise_scop::{ExprKind, Source};

use crate::{Error, Kernel, Target, emit, lower};

/// The definition of the dialect, in IRDL.
pub const DIALECT: &str = include_str!("../dpn.irdl.mlir");

/// A kernel to try in place of a region of an actor's program.
#[derive(Clone, Copy)]
pub struct Replacement<'a> {
    pub region: &'a Region,
    pub kernel: Kernel<'a>,
}

pub struct Optimised<'a> {
    pub actor: &'a Actor,
    /// Its position in the network.
    pub number: usize,
    /// The actor [can call](can_call) each.
    pub replacements: Vec<Replacement<'a>>,
    /// Present if this is the version for the GPU of the actor with that number.
    pub on_gpu: Option<&'a OnGpu>,
}

/// What the runtime may rely on in an actor's version for the GPU.
pub struct OnGpu {
    /// Whether each kernel is a whole action, and the call is abandoned if one declines. Otherwise the loops run.
    pub is_tentative: bool,
    /// The ports whose tokens only the GPU touches, by their positions among the inputs and then the outputs.
    pub resident: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub actors: &'a [Optimised<'a>],
    pub network: Option<&'a Network>,
    /// For each of its actors, why it has no version for the GPU, if it has none. Empty if none was asked for.
    pub refusals: &'a [Option<String>],
}

/// Whether an actor has every variable that a kernel needs. It lacks those of inlined functions.
pub fn can_call(actor: &Actor, plan: &Plan) -> bool {
    let slots = plan.slots.iter().map(|slot| match slot.source {
        Source::Value(variable) | Source::Address(variable) => variable,
    });
    let parts = plan.evaluated.iter().map(|(_, call)| call).chain([&plan.gate]).flat_map(|expr| expr.walk());
    let named = parts.filter_map(|part| match part.kind {
        ExprKind::Variable(variable) | ExprKind::Address(variable) => Some(variable),
        _ => None,
    });
    slots.chain(named).all(|variable| variable.0 < actor.program.variables.len())
}

/// The part in the `dpn` dialect.
pub fn text(part: &Part, mode: FloatMode) -> Result<String, Error> {
    let context = emit::dpn::context();
    Ok(emit::print(&emit::dpn::module(&context, part, mode)?))
}

/// The module that [`text`] prints, lowered to MLIR's own dialects.
pub fn mlir(part: &Part, mode: FloatMode) -> Result<String, Error> {
    let context = emit::dpn::context();
    let module = emit::dpn::module(&context, part, mode)?;
    lower::dpn::lower(&context, &module)?;
    Ok(emit::print(&module))
}

/// The same, lowered to LLVM IR.
pub fn llvm_ir(part: &Part, mode: FloatMode, target: &Target) -> Result<String, Error> {
    let context = emit::dpn::context();
    let module = emit::dpn::module(&context, part, mode)?;
    lower::dpn::lower(&context, &module)?;
    lower::to_llvm_ir(&context, module, mode, target)
}

/// The kernels for the GPU in the module that [`text`] prints, as PTX.
pub fn ptx(part: &Part, mode: FloatMode) -> Result<String, Error> {
    let context = emit::dpn::context();
    lower::gpu::ptx(&context, &emit::dpn::module(&context, part, mode)?)
}
