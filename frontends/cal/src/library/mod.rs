//! Finds and reads files as their names are needed, and collects the diagnostics.

use crate::diagnostic::{Diagnostic, Reported};
use crate::syntax::ast::{Declaration, Dialect, Path};

pub struct Library {}

impl Library {
    /// Equal diagnostics are kept once, so each specialisation of an actor may report the same.
    pub fn report(&self, diagnostic: impl Into<Diagnostic>) -> Reported {
        todo!()
    }
}

/// The global names that one file sees. It is also `Eq` and `Hash`.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub library: &'a Library,
}

/// Each has names of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Variable,
    Function,
    Procedure,
    Type,
    Entity,
}

/// A declaration, and the scope in which its own names are looked up. The span of its name tells it from all others.
#[derive(Clone, Copy)]
pub struct Global<'a> {
    pub declaration: &'a Declaration,
    pub scope: Scope<'a>,
}

impl<'a> Scope<'a> {
    pub fn dialect(self) -> Dialect {
        todo!()
    }

    /// A name of this file, after its package and its unit.
    pub fn qualify(self, name: &str) -> String {
        todo!()
    }

    /// `print` and `println` are declared nowhere. Those of `System.math` are external functions.
    pub fn find(self, path: &Path, kind: Kind) -> Result<Option<Global<'a>>, Reported> {
        todo!()
    }

    /// Reports a name that was not found, and suggests a global or a local one.
    pub fn unknown<'n>(self, path: &Path, kind: Kind, locals: impl IntoIterator<Item = &'n str>) -> Reported {
        todo!()
    }

    /// Those of this file.
    pub fn declarations(self) -> &'a [Declaration] {
        todo!()
    }
}
