//! From MLIR's standard dialects to the text of LLVM IR.

use std::ffi::CStr;

use melior::{
    Context,
    ir::{
        Module,
        operation::{OperationLike, OperationMutLike},
    },
    utility,
};
use raise_passes::FloatMode;

use super::{edit, run};
use crate::{
    Error,
    builder::{self, Builder, Op},
};

/// The name under which a loop's hints survive the conversion of `scf.for` to branches.
pub const LOOP_ANNOTATION: &str = "llvm.loop_annotation";

pub const RUNTIME_PREFIX: &str = "__raise1_";

const TRIPLE: &str = "x86_64-pc-linux-gnu";
const DATA_LAYOUT: &str = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";

const CONVERSION: &str = "symbol-dce,convert-linalg-to-loops,lower-affine,convert-scf-to-cf,convert-to-llvm,\
    reconcile-unrealized-casts";

pub fn translate<'c>(context: &'c Context, mut module: Module<'c>, mode: FloatMode) -> Result<String, Error> {
    run(context, &mut module, CONVERSION, "converting to the LLVM dialect")?;
    let b = Builder::in_module(context, &module);
    for operation in edit::descendants(b.block()) {
        finish(b, operation, mode)?;
    }
    module.as_operation_mut().set_attribute("llvm.target_triple", b.string(TRIPLE));
    module.as_operation_mut().set_attribute("llvm.data_layout", b.string(DATA_LAYOUT));
    builder::verify(context, &module, "setting attributes")?;
    text(context, &module)
}

pub fn translate_portable<'c>(context: &'c Context, mut module: Module<'c>) -> Result<String, Error> {
    run(context, &mut module, CONVERSION, "converting to the LLVM dialect")?;
    let operations = edit::descendants(Builder::in_module(context, &module).block());
    operations.into_iter().try_for_each(check_lowered)?;
    text(context, &module)
}

/// The translation would crash on any other operation.
fn check_lowered(operation: Op) -> Result<(), Error> {
    let name = edit::name(operation);
    if name.starts_with("llvm.") { Ok(()) } else { Err(Error::Unsupported(format!("the operation `{name}`"))) }
}

fn text(context: &Context, module: &Module) -> Result<String, Error> {
    utility::register_all_llvm_translations(context);
    builder::diagnose(context, "translating to LLVM IR", || print(module)).map(|ir| allow_negative_offsets(&ir))
}

/// MLIR takes subscripts and strides to be positive, and a memref's base to lie in its object. Ours need not be, so
/// only the promise of no signed overflow stays. This edits text because MLIR's C interface cannot reach these flags.
fn allow_negative_offsets(ir: &str) -> String {
    const WEAKER: [(&str, &str); 4] = [
        ("getelementptr inbounds nuw ", "getelementptr nusw "),
        ("getelementptr inbounds ", "getelementptr nusw "),
        ("add nuw ", "add "),
        ("mul nuw ", "mul "),
    ];
    let weaken = |line: &str| {
        let (result, instruction) = line.split_once(" = ").filter(|_| line.starts_with("  %"))?;
        WEAKER.iter().find_map(|(old, new)| Some(format!("{result} = {new}{}", instruction.strip_prefix(old)?)))
    };
    ir.split_inclusive('\n').map(|line| weaken(line).unwrap_or_else(|| line.to_owned())).collect()
}

/// Gives an operation the attributes that it needs in LLVM IR.
fn finish<'c>(b: Builder<'c>, operation: Op<'c>, mode: FloatMode) -> Result<(), Error> {
    let mut edited = edit::mutable(operation);
    match edit::name(operation).as_str() {
        "llvm.fadd" | "llvm.fsub" | "llvm.fmul" if mode == FloatMode::Relaxed => {
            edited.set_attribute("fastmathFlags", b.parse_attribute("#llvm.fastmath<contract>"));
        }
        "llvm.br" | "llvm.cond_br" => {
            if let Ok(hints) = operation.attribute(LOOP_ANNOTATION) {
                edited.set_attribute("loop_annotation", hints);
            }
        }
        "llvm.func" => finish_function(b, operation),
        _ => check_lowered(operation)?,
    }
    Ok(())
}

fn finish_function<'c>(b: Builder<'c>, function: Op<'c>) {
    const HIDDEN: i64 = 1;
    let mut edited = edit::mutable(function);
    let is_defined = builder::body(&function).is_some();
    let (visibility, private) = b.private();
    if is_defined && function.attribute(visibility).is_ok_and(|own| own == private) {
        edited.set_attribute("linkage", b.parse_attribute("#llvm.linkage<internal>"));
    } else if is_defined || edit::symbol(function).is_some_and(|name| name.starts_with(RUNTIME_PREFIX)) {
        edited.set_attribute("visibility_", b.i64_attribute(HIDDEN));
    }
    edited.set_attribute("no_unwind", b.unit());
    if is_defined {
        edited.set_attribute("uwtable_kind", b.parse_attribute("#llvm.uwtableKind<async>"));
    }
}

#[allow(unsafe_code)]
fn print(module: &Module) -> Option<String> {
    // SAFETY: the module is valid and wholly in the LLVM dialect. The text is LLVM's, and is copied before it is freed.
    unsafe {
        let text = mlir_sys::mlirTranslateModuleToLLVMIRToString(module.as_operation().to_raw());
        let copy = (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned());
        mlir_sys::LLVMDisposeMessage(text);
        copy
    }
}
