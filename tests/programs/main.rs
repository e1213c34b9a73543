//! Whole programs, built with and without `raise-cc`. Each C or C++ file under `cases/` is one test.
//!
//! A case writes its results with `case.h`, and holds its own expectations: see [`case`]. It must give the results of
//! plain gcc, within rounding in the relaxed mode and bit for bit in the strict one. [`Build::all_for`] chooses the builds.
//!
//! Run one with `cargo test --release --test programs -- loop_orders`.

mod case;
mod explanation;
#[path = "../support/gpu.rs"]
mod gpu;
#[path = "../support/libraries.rs"]
mod libraries;
mod results;
mod statistics;
mod toolchain;

use std::{
    fs,
    path::{Path, PathBuf},
    process::ExitCode,
};

use libtest_mimic::{Arguments, Failed, Trial};

use self::{
    case::Case,
    results::Precision,
    toolchain::{Build, Workshop},
};

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs/cases");
    let groups = entries(&root).into_iter().filter(|path| path.is_dir());
    let trials = groups.flat_map(|group| entries(&group)).map(|path| {
        let name = path.strip_prefix(&root).unwrap().with_extension("").display().to_string();
        Trial::test(name, move || check(&Case::read(path)?))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn check(case: &Case) -> Result<(), Failed> {
    let workshop = Workshop::new(case)?;
    let mut faults = explanation::faults(case, &workshop.explanation()?)?;
    workshop.verify_mlir()?;
    let expected = workshop.reference_output()?;
    for build in Build::all_for(case) {
        let program = workshop.build(build)?;
        let precision = if build.strict { Precision::Exact } else { Precision::Rounded };
        for (way, run) in workshop.run_on_gpu(&program, build)? {
            let mut found = statistics::of_kernels(case, true, &String::from_utf8_lossy(&run.stderr));
            found.retain(|_| !build.strict);
            found.extend(results::first_difference(&expected, &run.stdout, precision));
            faults.extend(found.iter().map(|fault| format!("{build}, {way}: {fault}")));
        }
        for setting in build.settings() {
            let run = setting.run(&program).map_err(|fault| format!("{build}, {setting}: {fault}"))?;
            let mut found = statistics::faults(case, build.library, &String::from_utf8_lossy(&run.stderr));
            found.retain(|_| case.has_strict_calls || !build.strict);
            found.extend(results::first_difference(&expected, &run.stdout, precision));
            faults.extend(found.iter().map(|fault| format!("{build}, {setting}: {fault}")));
            if !found.is_empty() {
                break;
            }
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
}
