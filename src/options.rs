//! The options that every command takes.

use std::path::{self, PathBuf};

use clap::{Args, ValueEnum};
use glob::Pattern;

#[derive(Args, Clone, Debug)]
pub struct Options {
    /// Which floating-point rewrites are allowed
    #[arg(long, value_name = "MODE", default_value = "relaxed")]
    pub fp: Fp,
    /// Use a kernel for every nest that can have one, at every size, even where it gains nothing
    #[arg(long)]
    pub always: bool,
    /// Match none of the built-in tactics, so that every kernel is made of loops
    #[arg(long)]
    pub no_catalogue: bool,
    #[command(flatten)]
    pub filter: Filter,
    /// Which BLAS library kernels call
    #[arg(long, value_name = "LIBRARY", default_value = "auto")]
    pub blas: Blas,
    /// A file that maps patterns to functions of your own library
    #[arg(long, value_name = "FILE")]
    pub tactics: Option<PathBuf>,
    /// Where kernels run
    #[arg(long, default_value = "cpu")]
    pub target: Target,
    /// What finds the loop nests and models them
    #[arg(long, default_value = "clang")]
    pub frontend: Frontend,
}

#[derive(Args, Clone, Debug)]
pub struct Filter {
    /// Optimise only the functions whose names match, such as 'gemm_*,solve'
    #[arg(long, value_name = "GLOBS", value_delimiter = ',')]
    only: Vec<Pattern>,
    /// Leave the functions whose names match as they are written
    #[arg(long, value_name = "GLOBS", value_delimiter = ',')]
    skip: Vec<Pattern>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Fp {
    /// Sums may be reordered, and multiplications fused with additions
    Relaxed,
    /// Every result has the bits that -ffp-contract=off gives
    Strict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Blas {
    /// A library only where it was measured to be faster than generated code
    Auto,
    /// Intel's MKL wherever it has a routine; $RAISE_MKL names the file
    Mkl,
    /// OpenBLAS wherever it has a routine; $RAISE_OPENBLAS names the file
    Openblas,
    /// Generated code alone
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Target {
    /// The processor alone
    Cpu,
    /// An NVIDIA GPU, where the program finds one that is faster; $RAISE_GPU overrides that
    Cuda,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Frontend {
    /// Every nest, through libclang
    Clang,
    /// The SCoPs that libpet extracts; $RAISE_LIBPET names the library
    Pet,
}

impl Options {
    /// Whether a loop that no tactic of the catalogue gains on may still get a kernel.
    pub fn takes_any_loop(&self) -> bool {
        self.always || self.tactics.is_some() || self.target == Target::Cuda
    }

    /// The same options, for the command line of another of our programs.
    pub fn words(&self) -> impl Iterator<Item = String> {
        let switches = [
            (self.fp == Fp::Strict).then_some("--fp=strict"),
            (self.frontend == Frontend::Pet).then_some("--frontend=pet"),
            (self.blas == Blas::Mkl).then_some("--blas=mkl"),
            (self.blas == Blas::Openblas).then_some("--blas=openblas"),
            (self.blas == Blas::None).then_some("--blas=none"),
            (self.target == Target::Cuda).then_some("--target=cuda"),
            self.always.then_some("--always"),
            self.no_catalogue.then_some("--no-catalogue"),
        ];
        // That program may run in another folder.
        let tactics = self
            .tactics
            .iter()
            .map(|file| format!("--tactics={}", path::absolute(file).as_ref().unwrap_or(file).display()));
        let only = self.filter.only.iter().map(|glob| format!("--only={glob}"));
        let skip = self.filter.skip.iter().map(|glob| format!("--skip={glob}"));
        switches.into_iter().flatten().map(str::to_owned).chain(only).chain(skip).chain(tactics)
    }
}

impl Filter {
    pub fn skips(&self, function: &str) -> bool {
        self.skip.iter().any(|glob| glob.matches(function))
    }

    /// Why the nests of a function must stay as written, if they must.
    pub fn objection(&self, function: &str) -> Option<String> {
        if self.skips(function) {
            return Some(format!("`--skip` matches `{function}`"));
        }
        let is_omitted = !self.only.is_empty() && !self.only.iter().any(|glob| glob.matches(function));
        is_omitted.then(|| format!("`--only` does not match `{function}`"))
    }
}
