//! Preprocessed C to the program form, and calls of kernels back into its text.

use std::path::PathBuf;

use raise_scop::program::{Program, Region};
use raise_scop::{Expr, Slot, Span};
use thiserror::Error;

/// What the user's command line says about the meaning of the text.
#[derive(Clone, Debug, Default)]
pub struct Dialect {
    /// Flags as the user's compiler takes them. Those that do not change the meaning of preprocessed C are ignored.
    pub arguments: Vec<String>,
}

#[derive(Debug, Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the call of a kernel cannot be inserted: {0}")]
    Splice(String),
}

/// A range in a file that the user wrote. Lines and columns count from 1, and the end is exclusive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
}

/// A kernel to try in place of a region.
#[derive(Clone, Copy, Debug)]
pub struct KernelCall<'a> {
    pub region: &'a Region,
    pub symbol: &'a str,
    pub slots: &'a [Slot],
    /// Whether the kernel is worth calling, in terms of the program's variables.
    pub gate: &'a Expr,
}

/// A parsed translation unit.
pub struct Unit {
    text: Vec<u8>,
    program: Program,
}

pub fn parse(preprocessed: Vec<u8>, _dialect: &Dialect) -> Result<Unit, Error> {
    Ok(Unit { text: preprocessed, program: Program::default() })
}

pub fn libclang_version() -> Result<String, Error> {
    Ok(String::new())
}

pub fn may_have_nests(_preprocessed: &[u8]) -> bool {
    true
}

impl Unit {
    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn locate(&self, _span: Span) -> Location {
        Location { file: PathBuf::new(), line: 1, column: 1, end_line: 1, end_column: 1 }
    }

    pub fn asks_for_strict_floats(&self) -> bool {
        false
    }

    pub fn splice(&self, _calls: &[KernelCall]) -> Result<Vec<u8>, Error> {
        Ok(self.text.clone())
    }
}
