//! From the `gpu` dialect to PTX, and from launches to calls of the runtime.

use itertools::Itertools;
use melior::ir::operation::{OperationLike, OperationMutLike};
use melior::ir::r#type::MemRefType;
use melior::ir::{AttributeLike, BlockLike, Module, Operation, ShapedTypeLike, ValueLike, attribute::ArrayAttribute};
use melior::{Context, StringRef, utility};

use super::{edit, run};
use crate::Error;
use crate::builder::{self, BlockRef, Builder, Op, Value, results};
use crate::emit::gpu::MODULE;

const TO_NVVM: &str =
    "lower-affine,arith-expand,convert-scf-to-cf,gpu.module(convert-gpu-to-nvvm),reconcile-unrealized-casts";
/// The driver compiles PTX for an old processor to any later one.
const TO_PTX: &str = "nvvm-attach-target{chip=sm_60 features=+ptx60 O=3},gpu-module-to-binary{format=isa}";

const TEXT: &str = "raise.ptx";
const LOADED: &str = "raise.ptx.loaded";
const LAUNCH: &str = "__raise1_cuda_launch";

fn kernels<'c>(b: Builder<'c>) -> Option<Op<'c>> {
    edit::children(b.block()).into_iter().find(|operation| edit::is(*operation, "gpu.module"))
}

/// The PTX of a module's kernels, which may be none.
pub fn ptx<'c>(context: &'c Context, module: &Module<'c>) -> Result<String, Error> {
    let (mut alone, b) = builder::module(context);
    match kernels(Builder::in_module(context, module)) {
        Some(kernels) => b.insert(Operation::clone(&kernels)),
        None => b.op("gpu.module").attribute("sym_name", b.string(MODULE)).region(b.region(&[]).0).build(),
    };
    run(context, &mut alone, TO_NVVM, "converting to the NVVM dialect")?;
    let b = Builder::in_module(context, &alone);
    for function in edit::descendants(b.block()).into_iter().filter(|operation| edit::is(*operation, "llvm.func")) {
        // The conversion drops this promise from a memref. Arrays are apart, and threads share none through them.
        let promise =
            |it: &Value| b.parse_attribute(if it.r#type() == b.pointer_type() { "{llvm.noalias}" } else { "{}" });
        let parameters = builder::body(&function).map(builder::arguments).unwrap_or_default();
        edit::mutable(function).set_attribute("arg_attrs", b.array(&parameters.iter().map(promise).collect_vec()));
    }
    utility::register_all_llvm_translations(context);
    run(context, &mut alone, TO_PTX, "compiling to PTX")?;
    let binary = Builder::in_module(context, &alone).block().first_operation();
    binary.and_then(text).ok_or_else(|| Error::Unsupported("the GPU with this build of LLVM".into()))
}

#[allow(unsafe_code)]
fn text(binary: Op) -> Option<String> {
    let object = ArrayAttribute::try_from(binary.attribute("objects").ok()?).ok()?.element(0).ok()?;
    // SAFETY: the verifier has seen that this is an object, whose text the context owns.
    let text = unsafe { StringRef::from_raw(mlir_sys::mlirGPUObjectAttrGetObject(object.to_raw())) };
    Some(text.as_str().ok()?.trim_end_matches('\0').to_owned())
}

pub fn lower<'c>(context: &'c Context, module: &Module<'c>) -> Result<(), Error> {
    let b = Builder::in_module(context, module);
    let Some(kernels) = kernels(b) else { return Ok(()) };
    b.define_string(TEXT, &ptx(context, module)?);
    b.define_zeroed(LOADED, b.pointer_type());
    b.declare(LAUNCH, &[b.integer_type(64), b.pointer_type()], &[]);
    for name in builder::body(&kernels).into_iter().flat_map(edit::children).filter_map(edit::symbol) {
        b.define_string(&format!("name.{name}"), name);
    }
    edit::erase(kernels);
    for first in edit::children(b.block()).iter().filter_map(|function| builder::body(function)) {
        for launch in edit::descendants(first).into_iter().filter(|operation| edit::is(*operation, "gpu.launch_func")) {
            call_runtime(b.before(launch), first, launch)?;
            edit::erase(launch);
        }
    }
    Ok(())
}

/// Fills in the runtime's `Launch`. `first` is the first block of the function.
fn call_runtime<'c>(b: Builder<'c>, first: BlockRef<'c>, launch: Op<'c>) -> Result<(), Error> {
    let (operands, kernel) = (launch.operands().collect_vec(), launch.attribute("kernel").map(|it| it.to_string()));
    let name = kernel.as_ref().ok().and_then(|kernel| kernel.rsplit('@').next());
    let (&[blocks, _, _, threads, _, _, ref arguments @ .., session], Some(name)) = (&operands[..], name) else {
        return Err(Error::Unsupported("a launch without a session".into()));
    };
    let parameters = arguments.iter().flat_map(|argument| fields(b, *argument)).collect_vec();
    let symbols = [TEXT, LOADED, &format!("name.{name}")].map(|symbol| b.address_of(symbol));
    let sizes = [blocks, threads, b.integer(b.integer_type(64), parameters.len() as i64)];
    b.call(LAUNCH, &[session, b.table(first, &[&symbols[..], &sizes, &parameters].concat())], &[]);
    Ok(())
}

/// The parameters that a kernel has for an argument. For a memref, those are the fields of its descriptor.
fn fields<'c>(b: Builder<'c>, argument: Value<'c>) -> Vec<Value<'c>> {
    let Ok(memref) = MemRefType::try_from(argument.r#type()) else { return vec![argument] };
    let mut types = vec![b.index_type(); 2 + 2 * memref.rank()];
    types[0] = b.parse_type(&format!("memref<{}>", memref.element()));
    let numbers = results(b.op("memref.extract_strided_metadata").operands(&[argument]).results(&types).build());
    let address = b.op("memref.extract_aligned_pointer_as_index").operands(&[argument]).value(b.index_type());
    [&[address; 2], &numbers[1..]].concat()
}
