//! Compiles the runtime to assembly, which `raise` embeds and adds to every optimised object, that of dataflow networks
//! to an object, and that of the GPU to a shared library.

use std::env;
use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=runtime");
    println!("cargo::rerun-if-changed=dataflow/mapping");
    println!("cargo::rerun-if-changed=dataflow/policy");
    let out_dir = PathBuf::from(variable("OUT_DIR"));
    compile_runtime("runtime/src/lib.rs", "runtime", &out_dir);
    compile_runtime("runtime/blas/src/lib.rs", "blas", &out_dir);
    compile_runtime("runtime/cuda/loader/src/lib.rs", "cuda", &out_dir);
    build_with_cargo("raise-cuda", "cdylib", &[], &out_dir);
    compile_dataflow_runtime(&out_dir);
    name_cxx_wrapper(&out_dir);
}

fn variable(name: &str) -> OsString {
    env::var_os(name).unwrap_or_else(|| panic!("Cargo sets {name}"))
}

/// The user's RUSTFLAGS stay out, because this code must run wherever the programs that carry it do.
fn compile_runtime(root: &str, name: &str, out_dir: &Path) {
    let status = Command::new(variable("RUSTC"))
        .args([root, "--crate-name", name, "--edition=2024", "--target=x86_64-unknown-linux-gnu"])
        .args(["-Ccodegen-units=1", "-Cpanic=abort", "-Crelocation-model=pic"])
        // Link-time optimisation takes in what is used of Rust's libraries, and runs only if a library is asked for too.
        .args(["--cfg=standalone", "--crate-type=staticlib", "-Clto=fat", "-Copt-level=s", "--emit=asm,link"])
        .arg("--out-dir")
        .arg(out_dir)
        .status()
        .expect("rustc runs");
    assert!(status.success(), "the runtime did not compile");
}

/// It has the standard library, and only programs that `raise` links itself carry it, so it is an object.
fn compile_dataflow_runtime(out_dir: &Path) {
    let (object, mut emit) = (out_dir.join("dataflow.o"), OsString::from("--emit=obj="));
    emit.push(&object);
    build_with_cargo("raise-dataflow-runtime", "staticlib", &[emit], out_dir);
    let stripped = Command::new("objcopy").arg("--strip-debug").arg(object).status();
    assert!(stripped.is_ok_and(|status| status.success()), "objcopy, of binutils, did not strip the runtime");
}

/// A package that needs other crates takes a Cargo of its own. Nothing of this build's settings may reach that.
fn build_with_cargo(package: &str, crate_type: &str, flags: &[OsString], out_dir: &Path) {
    let mut cargo = Command::new(variable("CARGO"));
    for name in ["CARGO_ENCODED_RUSTFLAGS", "CARGO_INCREMENTAL", "RUSTC_WORKSPACE_WRAPPER"] {
        cargo.env_remove(name);
    }
    let status = cargo
        .args(["rustc", "--package", package, "--crate-type", crate_type, "--profile=carried", "--locked"])
        .args(["--target=x86_64-unknown-linux-gnu", "--target-dir"])
        .arg(out_dir)
        .arg("--")
        .args(flags)
        .env("RUSTFLAGS", "")
        .status();
    assert!(status.is_ok_and(|status| status.success()), "{package} did not compile");
}

/// Cargo cannot give a program a name with `+` in it, so `raise-c++` is a link to `raise-cxx`.
fn name_cxx_wrapper(out_dir: &Path) {
    if let Some(programs) = out_dir.ancestors().find(|folder| folder.ends_with("build")).and_then(Path::parent) {
        // An earlier build may have made it.
        symlink("raise-cxx", programs.join("raise-c++")).ok();
    }
}
