//! The BLAS libraries that `make test` installs.

use std::process::Command;
use std::sync::LazyLock;

/// Built with pthreads, with OpenMP, and with 64-bit integers.
pub const OPENBLAS: [&str; 3] = [
    "/usr/lib/x86_64-linux-gnu/openblas-pthread/libopenblas.so.0",
    "/usr/lib/x86_64-linux-gnu/openblas-openmp/libopenblas.so.0",
    "/usr/lib/x86_64-linux-gnu/openblas64-pthread/libopenblas64.so.0",
];

/// The file that `RAISE_MKL` names, or else one that is fetched if need be.
pub static MKL: LazyLock<String> = LazyLock::new(|| std::env::var("RAISE_MKL").unwrap_or_else(|_| fetch("mkl")));

/// The path that a script in `vendor` prints.
pub fn fetch(script: &str) -> String {
    let mut fetch = Command::new(format!("{}/vendor/{script}", env!("CARGO_MANIFEST_DIR")));
    let output = fetch.arg(env!("CARGO_TARGET_TMPDIR")).output().unwrap();
    assert!(output.status.success(), "no {script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}
