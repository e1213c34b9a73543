//! Compiles the runtime to assembly, which `raise` embeds and adds to every optimised object.

use std::env;
use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=runtime");
    let out_dir = PathBuf::from(variable("OUT_DIR"));
    compile_runtime("runtime/src/lib.rs", "runtime", &out_dir);
    compile_runtime("runtime/blas/src/lib.rs", "blas", &out_dir);
    name_cxx_wrapper(&out_dir);
}

fn variable(name: &str) -> OsString {
    env::var_os(name).unwrap_or_else(|| panic!("Cargo sets {name}"))
}

/// The user's RUSTFLAGS stay out, because this code must run wherever the programs that carry it do.
fn compile_runtime(root: &str, name: &str, out_dir: &Path) {
    let status = Command::new(variable("RUSTC"))
        .args([root, "--crate-name", name, "--edition=2024", "--target=x86_64-unknown-linux-gnu"])
        .args(["-Copt-level=s", "-Ccodegen-units=1", "-Cpanic=abort", "-Crelocation-model=pic"])
        // Link-time optimisation takes in whatever is used of `core`, and it runs only if a library is asked for too.
        .args(["--cfg=standalone", "--crate-type=staticlib", "-Clto=fat", "--emit=asm,link", "--out-dir"])
        .arg(out_dir)
        .status()
        .expect("rustc runs");
    assert!(status.success(), "the runtime did not compile");
}

/// Cargo cannot give a program a name with `+` in it, so `raise-c++` is a link to `raise-cxx`.
fn name_cxx_wrapper(out_dir: &Path) {
    if let Some(programs) = out_dir.ancestors().find(|folder| folder.ends_with("build")).and_then(Path::parent) {
        // An earlier build may have made it.
        symlink("raise-cxx", programs.join("raise-c++")).ok();
    }
}
