//! A file that has been read, whether or not the program turns out to need it.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Kind;
use crate::diagnostic::{Diagnostic, Reported};
use crate::syntax::ast::File;

/// The number of a module, and a position among its declarations.
pub type Entry = (usize, usize);

pub struct Module {
    pub number: usize,
    pub path: PathBuf,
    pub package: String,
    pub file: File,
    /// They are reported only when the program needs the file.
    pub errors: Vec<Diagnostic>,
    /// Kept only if there are errors, which may hide declarations.
    broken_text: String,
    names: HashMap<(String, Kind), usize>,
    /// The positions of the imports that name nothing. It is set when the program first needs the file.
    pub failed_imports: OnceCell<Vec<usize>>,
    /// What each name that was looked up from here turned out to be.
    pub resolved: RefCell<HashMap<(String, Kind), Resolution>>,
}

pub type Resolution = Result<Option<Entry>, Reported>;

impl Module {
    pub fn new(
        number: usize,
        path: &Path,
        package: String,
        file: File,
        mut errors: Vec<Diagnostic>,
        text: &str,
    ) -> Self {
        let mut names = HashMap::new();
        for (position, declaration) in file.declarations.iter().enumerate() {
            let name = declaration.name();
            if let Some(first) = names.insert((name.text.clone(), Kind::of(declaration)), position) {
                errors.push(Diagnostic::twice(name, file.declarations[first].name().span));
            }
        }
        let broken_text = if errors.is_empty() { String::new() } else { text.to_owned() };
        let (failed_imports, resolved) = Default::default();
        Self { number, path: path.to_owned(), package, file, errors, broken_text, names, failed_imports, resolved }
    }

    pub fn declared(&self, name: &str, kind: Kind) -> Option<Entry> {
        self.names.get(&(name.to_owned(), kind)).map(|&position| (self.number, position))
    }

    /// Whether an error may hide a declaration of this name.
    pub fn may_hide(&self, name: &str) -> bool {
        self.broken_text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').any(|word| word == name)
    }

    pub fn names(&self, kind: Kind) -> impl Iterator<Item = &str> {
        self.names.keys().filter(move |(_, other)| *other == kind).map(|(name, _)| name.as_str())
    }

    /// What its declarations are members of.
    pub fn container(&self) -> String {
        self.file.unit.as_ref().map_or_else(|| self.package.clone(), |unit| qualified(&self.package, &unit.text))
    }
}

pub fn qualified(container: &str, name: &str) -> String {
    if container.is_empty() { name.to_owned() } else { format!("{container}.{name}") }
}

/// The container and the last part.
pub fn split(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or(("", name))
}
