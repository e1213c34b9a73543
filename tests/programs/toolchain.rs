//! The ways in which a case is built and run.

use std::{
    ffi::OsStr,
    fmt, fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use tempfile::TempDir;

use crate::case::Case;
use crate::gpu;
use crate::libraries::{MKL, OPENBLAS};

fn hosts(case: &Case) -> [&'static str; 2] {
    if case.is_cxx() { ["g++", "clang++-22"] } else { ["gcc", "clang-22"] }
}

/// One use of `raise-cc`.
#[derive(Clone, Copy)]
pub struct Build {
    pub strict: bool,
    host: &'static str,
    native: bool,
    /// The BLAS library that is asked for.
    pub library: Option<&'static str>,
}

impl Build {
    /// With `EVERY_BUILD` set, both modes and both libraries. Otherwise the strict mode is for the traps and a third of the
    /// other cases, and a trap has one library.
    pub fn all_for(case: &Case) -> Vec<Self> {
        let (choice, is_thorough) = (Self::choice(case), std::env::var_os("EVERY_BUILD").is_some());
        let ([relaxed, strict], libraries) = (Self::pair_for(case), ["OpenBLAS", "MKL"]);
        let strict = (is_thorough || case.is_trap() || choice.is_multiple_of(3)).then_some(strict);
        let libraries = match (case.routines.is_empty(), case.is_trap()) {
            (true, false) => &[],
            (true, true) if !is_thorough => &libraries[choice / 4 % 2..][..1],
            _ => &libraries[..],
        };
        let with_libraries = libraries.iter().map(|&library| Self { native: true, library: Some(library), ..relaxed });
        [relaxed].into_iter().chain(strict).chain(with_libraries).collect()
    }

    fn choice(case: &Case) -> usize {
        case.file_name().bytes().map(usize::from).sum()
    }

    /// Two builds that differ in every way. The case's name picks the pairing, so the suite covers all eight builds.
    fn pair_for(case: &Case) -> [Self; 2] {
        let choice = Self::choice(case);
        [0, 1].map(|turn| Self {
            strict: turn == 1,
            host: hosts(case)[(choice + turn) % 2],
            native: (choice / 2 + turn) % 2 == 1,
            library: None,
        })
    }

    pub fn settings(self) -> Vec<Setting> {
        let settings: &[_] = match (self.library, self.native) {
            (Some(_), _) => &[("avx512", 4), ("avx512", 3), ("avx512", 1)],
            (None, true) => &[("avx512", 1), ("avx512", 4)],
            (None, false) => &[("avx512", 2), ("avx2", 1), ("baseline", 3)],
        };
        settings.iter().zip(OPENBLAS).map(|(&(isa, threads), openblas)| Setting { isa, threads, openblas }).collect()
    }
}

impl fmt::Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mode = if self.strict { "strict" } else { "relaxed" };
        write!(f, "{mode}, {}{}", self.host, if self.native { " -march=native" } else { "" })?;
        self.library.map_or(Ok(()), |library| write!(f, ", {library}"))
    }
}

/// The environment of one run.
pub struct Setting {
    /// A cap: a processor that lacks it uses the best that it has.
    isa: &'static str,
    threads: u32,
    openblas: &'static str,
}

impl Setting {
    pub fn run(&self, program: &Path) -> Result<Output, String> {
        let threads = self.threads.to_string();
        let limits = [("RAISE_ISA", self.isa), ("RAISE_NUM_THREADS", &threads)];
        run(command(program)
            .env("RAISE_GPU", "never")
            .env("RAISE_STATS", "1")
            .env("RAISE_OPENBLAS", self.openblas)
            .envs(limits))
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "RAISE_ISA={} RAISE_NUM_THREADS={}", self.isa, self.threads)
    }
}

/// A case, and a folder for what is made from it.
pub struct Workshop<'a> {
    case: &'a Case,
    folder: TempDir,
}

impl<'a> Workshop<'a> {
    pub fn new(case: &'a Case) -> Result<Self, String> {
        Ok(Self { case, folder: TempDir::new().map_err(|error| error.to_string())? })
    }

    pub fn explanation(&self) -> Result<Vec<u8>, String> {
        self.raise(&["explain", "--json"])
    }

    pub fn verify_mlir(&self) -> Result<(), String> {
        let module = self.folder.path().join("module.mlir");
        fs::write(&module, self.raise(&[])?).map_err(|error| error.to_string())?;
        run(command("mlir-opt-22").arg(module)).map(drop)
    }

    pub fn reference_output(&self) -> Result<Vec<u8>, String> {
        let program = self.link(command(hosts(self.case)[0]).arg("-ffp-contract=off"))?;
        Ok(run(&mut command(program))?.stdout)
    }

    pub fn build(&self, build: Build) -> Result<PathBuf, String> {
        let mut compiler = command(env!("CARGO_BIN_EXE_raise-cc"));
        compiler.env("RAISE_CC", build.host);
        compiler.args(self.case.options.iter().map(|option| option.replacen("--", "--raise-", 1)));
        compiler.args(build.strict.then_some("--raise-fp=strict")).args(build.native.then_some("-march=native"));
        compiler.args(build.library.map(|library| format!("--raise-blas={}", library.to_lowercase())));
        self.link(&mut compiler).map_err(|fault| format!("{build}: {fault}"))
    }

    /// Each way in which the double runs a program that has code for the GPU, with the outcome.
    pub fn run_on_gpu(&self, program: &Path, build: Build) -> Result<Vec<(&'static str, Output)>, String> {
        if !self.case.is_for_gpu() {
            return Ok(Vec::new());
        }
        gpu::assemble(program)?;
        let mut program = command(program);
        program.env("LD_LIBRARY_PATH", &*gpu::DOUBLE).env("RAISE_STATS", "1").env("RAISE_GPU", "always");
        let mut runs = vec![("from PTX", run(&mut program)?)];
        if !build.strict {
            let [module, library] = ["module.mlir", "kernels.so"].map(|name| self.folder.path().join(name));
            let lowered = fs::read_to_string(module).and_then(|text| raise_double::lower_kernels(&text, &library));
            lowered.map_err(|error| error.to_string())?;
            runs.push(("from MLIR", run(program.env("DOUBLE_KERNELS", library))?));
        }
        Ok(runs)
    }

    fn raise(&self, arguments: &[&str]) -> Result<Vec<u8>, String> {
        let mut raise = command(env!("CARGO_BIN_EXE_raise"));
        Ok(run(self.add_source(raise.args(arguments).args(&self.case.options)))?.stdout)
    }

    fn link(&self, compiler: &mut Command) -> Result<PathBuf, String> {
        let program = self.folder.path().join("program");
        run(self.add_source(compiler).args(["-O2", "-lm", "-pthread", "-o"]).arg(&program))?;
        Ok(program)
    }

    fn add_source<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command.args(&self.case.flags);
        command.arg(concat!("-I", env!("CARGO_MANIFEST_DIR"), "/tests/programs/cases")).arg(&self.case.path)
    }
}

/// A command that cannot hang the suite, and in which `raise` may not fall back in silence.
fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("timeout");
    command.arg("300").arg(program).env_remove("RAISE_FLAGS").env("RAISE_FALLBACK", "error").env("RAISE_MKL", &*MKL);
    command
}

fn run(command: &mut Command) -> Result<Output, String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    if output.status.success() {
        return Ok(output);
    }
    Err(format!("{command:?} ended with {}\n{}", output.status, String::from_utf8_lossy(&output.stderr)))
}
