//! The options that every command takes.

use clap::{Args, ValueEnum};

#[derive(Args, Clone, Copy, Debug)]
pub struct Options {
    /// Which floating-point rewrites are allowed
    #[arg(long, value_name = "MODE", default_value = "relaxed")]
    pub fp: Fp,
    /// Use a kernel for every nest that can have one, at every size, even where it gains nothing
    #[arg(long)]
    pub always: bool,
    /// Which BLAS library kernels may call; both choices use generated code
    #[arg(long, value_name = "LIBRARY", default_value = "auto")]
    blas: Blas,
    /// Where kernels run
    #[arg(long, default_value = "cpu")]
    target: Target,
    /// What reads the C
    #[arg(long, default_value = "clang")]
    frontend: Frontend,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Fp {
    /// Sums may be reordered, and multiplications fused with additions
    Relaxed,
    /// Every result has the bits that -ffp-contract=off gives
    Strict,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Blas {
    Auto,
    None,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Target {
    Cpu,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Frontend {
    Clang,
}

impl Options {
    /// The same options, for the command line of another of our programs.
    pub fn words(&self) -> impl Iterator<Item = &'static str> {
        [(self.fp == Fp::Strict).then_some("--fp=strict"), self.always.then_some("--always")].into_iter().flatten()
    }
}
