//! Preprocessed C and C++ to the program form, and calls of kernels back into its text.
//!
//! The input is what the user's compiler printed for `-E`. libclang supplies its types and its tree, and the tokens
//! supply the rest: pragmas, line markers and gcc's attributes. What the program form cannot express exactly is opaque.

mod dialect;
mod extensions;
mod gate;
mod lexer;
mod library;
mod lines;
mod lower;
mod masking;
mod names;
mod openmp;
mod pragma;
mod screen;
mod sites;
mod source;
mod splice;

use std::collections::HashSet;
use std::path::PathBuf;

use raise_scop::Span;
use raise_scop::layout::Layout;
use raise_scop::program::Program;
use thiserror::Error;

pub use dialect::{Dialect, Language};
pub use screen::{candidate_nests, may_expand_to_nests};
pub use splice::KernelCall;

use dialect::Settings;
use names::Names;
use sites::Sites;
use source::Source;

#[derive(Debug, Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Clang(#[from] raise_clang::Error),
    #[error("the parser's thread could not be started: {0}")]
    Thread(#[from] std::io::Error),
    #[error("the call of a kernel cannot be inserted: {0}")]
    Splice(String),
}

/// A range in a file that the user wrote. Lines and columns count from 1, and the end is exclusive.
///
/// Columns count bytes of the preprocessed line, where macros are expanded and runs of spaces are shortened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
}

/// A parsed translation unit.
pub struct Unit {
    source: Source,
    language: Language,
    program: Program,
    layout: Layout,
    names: Names,
    sites: Sites,
    symbols: HashSet<String>,
}

/// Lowers every function that is defined outside the system headers. An error in the text rules out only the functions
/// that it touches.
pub fn parse(preprocessed: Vec<u8>, dialect: &Dialect) -> Result<Unit, Error> {
    parse_as(preprocessed, dialect, false)
}

/// Like [`parse`], for C that no other compiler will see. The unit has a [layout](Unit::layout), and `volatile` means nothing.
pub fn parse_whole(preprocessed: Vec<u8>, dialect: &Dialect) -> Result<Unit, Error> {
    parse_as([preprocessed, library::definitions().into_bytes()].concat(), dialect, true)
}

fn parse_as(preprocessed: Vec<u8>, dialect: &Dialect, is_whole: bool) -> Result<Unit, Error> {
    // Lowering limits its own depth, but libclang recurses along chains of operators of any length.
    const STACK_BYTES: usize = 64 << 20;
    let source = Source::new(preprocessed);
    let (mut settings, language) = (Settings::new(dialect, &source), dialect.language);
    settings.is_whole = is_whole;
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let lower::Output { program, layout, names, sites, symbols } = lower::unit(&source, &settings)?;
        Ok(Unit { source, language, program, layout, names, sites, symbols })
    })?;
    worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// The release of libclang that [`parse`] uses. The error says how to install it.
pub fn libclang_version() -> Result<String, Error> {
    Ok(raise_clang::version()?)
}

impl Unit {
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Those that the file itself defines.
    pub fn own_functions(&self) -> impl Iterator<Item = &str> {
        self.program.functions.iter().map(|it| it.name.as_str()).filter(|name| !name.starts_with(library::PREFIX))
    }

    /// Unless the unit is whole, it has only the parameters.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Whether the file defines a symbol of this name, local or not.
    pub fn defines(&self, symbol: &str) -> bool {
        self.symbols.contains(symbol)
    }

    pub fn locate(&self, span: Span) -> Location {
        self.source.lines.locate(&self.source.text, span)
    }

    /// Whether a pragma anywhere in the file forbids contraction, or announces use of the floating-point environment.
    pub fn asks_for_strict_floats(&self) -> bool {
        self.source.asks_for_strict_floats()
    }

    /// Whether a pragma says that it may test floating-point flags.
    pub fn reads_float_flags(&self) -> bool {
        self.source.pragmas.iter().any(pragma::Pragma::reads_float_flags)
    }
}
