//! Compiles the kernels of a module in the `gpu` dialect for the processor. `native.rs` runs the result.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use crate::memory::DEVICE_OFFSET;

const PIPELINE: &str = "--pass-pipeline=builtin.module(gpu.module(expand-strided-metadata,lower-affine,arith-expand,\
                        convert-scf-to-cf,convert-gpu-to-nvvm,reconcile-unrealized-casts))";
/// The conversion to NVVM refuses these, because it would rather call libdevice.
const REFUSED_INTRINSICS: [&str; 8] = ["sqrt", "fabs", "copysign", "fma", "floor", "ceil", "round", "roundeven"];
/// In the order of the fields of `native::Place`.
const SPECIAL_REGISTERS: [&str; 4] = ["tid", "ctaid", "ntid", "nctaid"];

/// Makes `library`, for `DOUBLE_KERNELS`, from the one `gpu.module` in `mlir`. The stages are left beside it.
pub fn lower_kernels(mlir: &str, library: &Path) -> io::Result<()> {
    let stage = |extension: &str, text: &str, command: &mut Command| {
        let input = library.with_extension(extension);
        fs::write(&input, text)?;
        let output = command.arg(input).output()?;
        if !output.status.success() {
            return Err(io::Error::other(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr))));
        }
        String::from_utf8(output.stdout).map_err(io::Error::other)
    };
    let mlir = REFUSED_INTRINSICS.iter().fold(mlir.to_owned(), |text, name| {
        text.replace(&format!("llvm.intr.{name}("), &format!("llvm.call_intrinsic \"llvm.{name}\"("))
    });
    let lowered = stage("gpu.mlir", &mlir, Command::new("mlir-opt-22").args([PIPELINE, "--mlir-print-local-scope"]))?;
    let kernels = gpu_module_body(&lowered).ok_or_else(|| io::Error::other("there is no gpu.module"))?;
    let ir = stage("llvm.mlir", &kernels, Command::new("mlir-translate-22").arg("--mlir-to-llvmir"))?;
    let options = ["-O1", "-ffp-contract=off", "-w", "-shared", "-fPIC", "-Wl,-Bsymbolic,--no-as-needed", "-lm", "-o"];
    stage("ll", &for_processor(&ir), Command::new("clang-22").args(options).arg(library)).map(drop)
}

fn gpu_module_body(module: &str) -> Option<String> {
    let mut lines = module.lines().skip_while(|line| !line.trim_start().starts_with("gpu.module"));
    let first = lines.next()?;
    let end = format!("{}}}", &first[..first.len() - first.trim_start().len()]);
    Some(lines.take_while(|line| !line.starts_with(&end)).collect::<Vec<_>>().join("\n"))
}

/// Binds what only a GPU has to the double, and libdevice to the C library.
fn for_processor(ir: &str) -> String {
    let mut text = String::new();
    let mut additions = String::from(
        "@double_place = global [4 x i32] zeroinitializer
         @double_barrier = global ptr null
         define internal void @double.barrier.cta.sync.aligned.all(i32 %id) {
           %barrier = load ptr, ptr @double_barrier
           call void %barrier()
           ret void
         }\n",
    );
    for (index, name) in SPECIAL_REGISTERS.iter().enumerate() {
        additions += &format!(
            "define internal i32 @double.read.ptx.sreg.{name}.x() alwaysinline {{
               %value = load i32, ptr getelementptr (i32, ptr @double_place, i64 {index})
               ret i32 %value
             }}\n"
        );
    }
    for line in ir.lines().filter(|line| !(line.starts_with("declare") && line.contains("@llvm.nvvm."))) {
        additions.extend(line.strip_prefix("define ptx_kernel void @").and_then(trampoline));
        text += &line.replace("ptx_kernel ", "internal ").replace("@llvm.nvvm.", "@double.").replace("@__nv_", "@");
        text += "\n";
    }
    text + &additions
}

/// A function that calls a kernel with an array of pointers to its arguments, and the length of that array.
fn trampoline(signature: &str) -> Option<String> {
    let (name, rest) = signature.split_once('(')?;
    let types: Vec<_> =
        rest.split(", ").filter(|part| part.contains('%')).flat_map(|part| part.split(' ').next()).collect();
    let mut text = format!("@double_arity_{name} = constant i64 {}\n", types.len());
    text += &format!("define void @double_run_{name}(ptr %all) {{\n");
    for (i, kind) in types.iter().enumerate() {
        text += &format!("%slot{i} = getelementptr ptr, ptr %all, i64 {i}\n%at{i} = load ptr, ptr %slot{i}\n");
        text += &match *kind {
            "ptr" => format!(
                "%device{i} = load ptr, ptr %at{i}, align 1
                 %value{i} = getelementptr i8, ptr %device{i}, i64 -{DEVICE_OFFSET}\n"
            ),
            _ => format!("%value{i} = load {kind}, ptr %at{i}, align 1\n"),
        };
    }
    let arguments: Vec<_> = types.iter().enumerate().map(|(i, kind)| format!("{kind} %value{i}")).collect();
    Some(text + &format!("call void @{name}({})\nret void\n}}\n", arguments.join(", ")))
}
