//! Has the linker take from MKL, and export, just what the runtime looks up.

use std::path::PathBuf;
use std::{env, fs, io};

use raise_blas::{Library, Routine};

fn main() -> io::Result<()> {
    let routines = Routine::all().map(|routine| format!("{}_", routine.name().to_string_lossy()));
    let symbols: Vec<_> = routines.chain([Library::Mkl.mark().to_string_lossy().into()]).collect();
    let script = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it")).join("exports");
    fs::write(&script, format!("{{ global: {}; }};", symbols.join("; ")))?;
    println!("cargo::rustc-link-arg=-Wl,--version-script={}", script.display());
    symbols.iter().for_each(|symbol| println!("cargo::rustc-link-arg=-Wl,--undefined={symbol}"));
    println!("cargo::rustc-link-arg=-Wl,-soname,libraise_mkl.so");
    Ok(())
}
