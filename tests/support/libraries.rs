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
pub static MKL: LazyLock<String> = LazyLock::new(|| std::env::var("RAISE_MKL").unwrap_or_else(|_| fetch_mkl()));

fn fetch_mkl() -> String {
    let mut fetch = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/vendor/mkl"));
    let output = fetch.arg(env!("CARGO_TARGET_TMPDIR")).output().unwrap();
    assert!(output.status.success(), "no MKL: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}
