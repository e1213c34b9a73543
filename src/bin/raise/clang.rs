//! The clang that compiles kernels. It must be of the LLVM release that wrote their IR.

use std::env;
use std::path::PathBuf;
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

/// Assembly that the GNU assembler accepts too.
pub fn assembly(ir: &str, mode: FloatMode) -> Result<String, Error> {
    let mut command = Command::new(find()?);
    command.args(["-O3", "-fPIC", "-ffunction-sections", "-fno-integrated-as", "-fno-addrsig", "-fno-verbose-asm"]);
    command.args((mode == FloatMode::Strict).then_some("-ffp-contract=off"));
    let text = process::capture(command.args(["-fno-crash-diagnostics", "-S", "-xir", "-", "-o-"]), ir.as_bytes())?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}
