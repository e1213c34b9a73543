//! The experiments of the PET-to-MLIR paper, each a choice of kernels and contenders.

use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Experiment {
    /// Affine loops alone, with no tactic
    Affine,
    /// Calls of OpenBLAS and MKL, beside generated kernels
    Libraries,
    /// A chain of three products, reordered and as written
    Chain,
}

impl Experiment {
    pub fn kernels(self) -> Vec<&'static str> {
        let names = match self {
            Self::Affine => {
                "2mm 3mm atax bicg doitgen gemm gemver gesummv jacobi-1d jacobi-2d lu mvt seidel-2d symm syr2k syrk \
                 trisolv trmm"
            }
            Self::Libraries => "2mm 3mm atax bicg gemm gemver mvt",
            Self::Chain => "chain",
        };
        names.split(' ').collect()
    }

    pub fn peers(self) -> &'static [&'static str] {
        match self {
            Self::Affine => &["clang"],
            Self::Libraries => &["clang", "raise-openblas", "raise-mkl", "blas"],
            Self::Chain => &["clang", "raise-as-written"],
        }
    }

    /// What it adds to the options of `raise-cc`.
    pub fn options(self) -> &'static [&'static str] {
        match self {
            Self::Affine => &["--raise-no-catalogue"],
            Self::Libraries => &["--raise-blas=none"],
            Self::Chain => &[],
        }
    }
}
