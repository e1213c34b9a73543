//! The clang that compiles kernels. It must be of the LLVM release that wrote their IR.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use raise::{Error, process};
use raise_passes::FloatMode;

pub fn find() -> Result<PathBuf, Error> {
    let chosen = env::var_os("RAISE_CLANG");
    let found = match &chosen {
        Some(name) => which::which(name),
        None => which::which("clang-22").or_else(|_| which::which("/usr/lib/llvm-22/bin/clang")),
    };
    found.map_err(|_| Error::Missing {
        name: chosen.map_or("clang-22".into(), |name| name.display().to_string()),
        cure: "install it (on Debian, `apt install clang-22`), or name it in RAISE_CLANG",
    })
}

/// LLVM's name for what `-march` names, if it has one. This resolves `native`.
pub fn processor(march: &str) -> Option<String> {
    let mut command = Command::new(find().ok()?);
    let ir = process::capture(command.args([march, "-S", "-emit-llvm", "-xc", "-", "-o-"]), b"void f(void) {}").ok()?;
    let name = str::from_utf8(&ir).ok()?.split_once(r#""target-cpu"=""#)?.1.split_once('"')?.0;
    Some(name.to_owned())
}

/// Makes a function of `arity` arguments one instruction. The user's compiler has done so too, and so the program may
/// not link the mathematics library at all.
pub fn define_as_instruction(ir: &str, function: &str, arity: usize) -> String {
    let define = |line: &str| {
        let declared = line.strip_prefix("declare extern_weak ")?;
        let (ty, letter, suffix) = [("double", "", "f64"), ("float", "f", "f32")]
            .into_iter()
            .find(|(ty, letter, _)| declared.starts_with(&format!("{ty} @{function}{letter}(")))?;
        let values = (0..arity).map(|position| format!("{ty} %x{position}")).collect::<Vec<_>>().join(", ");
        let body = format!("  %result = call {ty} @llvm.{function}.{suffix}({values})\n  ret {ty} %result");
        Some(format!("define internal {ty} @{function}{letter}({values}) alwaysinline {{\n{body}\n}}\n"))
    };
    ir.split_inclusive('\n').map(|line| define(line).unwrap_or_else(|| line.to_owned())).collect()
}

/// Assembly that the GNU assembler accepts too.
pub fn assembly(ir: &str, mode: FloatMode) -> Result<String, Error> {
    let mut command = on_ir(mode)?;
    command.args(["-O3", "-fno-integrated-as", "-fno-verbose-asm", "-S", "-o-"]);
    Ok(String::from_utf8_lossy(&process::capture(&mut command, ir.as_bytes())?).into_owned())
}

pub fn object(ir: &str, mode: FloatMode, flags: &[String], output: &Path) -> Result<(), Error> {
    process::capture(on_ir(mode)?.args(flags).args(["-c", "-o"]).arg(output), ir.as_bytes()).map(drop)
}

/// A command that reads IR from its standard input.
fn on_ir(mode: FloatMode) -> Result<Command, Error> {
    let mut command = Command::new(find()?);
    command.args(["-fPIC", "-ffunction-sections", "-fno-addrsig", "-fno-crash-diagnostics", "-xir", "-"]);
    command.args((mode == FloatMode::Strict).then_some("-ffp-contract=off"));
    Ok(command)
}
