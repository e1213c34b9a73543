//! Finds and reads files as their names are needed, and collects the diagnostics.

mod module;
mod roots;
mod scope;
mod search;

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use elsa::{FrozenMap, FrozenVec};
use module::Module;
use roots::Roots;
pub use scope::{Global, Kind, Scope};
use search::Namespace;

use crate::diagnostic::{Diagnostic, Reported, Severity};
use crate::sources::{Sources, decode};
use crate::syntax;
use crate::syntax::ast::{Actor, Declaration, Port};

const MAX_FILE_BYTES: u64 = 64 << 20;
/// Of each severity.
const MAX_DIAGNOSTICS: usize = 100;

/// The system actors, and then what Tycho declares for every program, other than `print` and `println`.
const PRELUDE: [&str; 3] = [include_str!("art.cal"), include_str!("prelude.cal"), include_str!("math.cal")];

pub struct Library {
    roots: Roots,
    sources: RefCell<Sources>,
    diagnostics: RefCell<Vec<Diagnostic>>,
    modules: FrozenVec<Box<Module>>,
    /// The position among the modules of each file, by its canonical path.
    loaded: RefCell<HashMap<PathBuf, usize>>,
    /// The files under the roots by their packages. Programs that follow Orcc's layout never need it.
    index: OnceCell<HashMap<String, Vec<PathBuf>>>,
    namespaces: FrozenMap<String, Box<Namespace>>,
}

impl Library {
    pub fn new(roots: &[PathBuf]) -> Self {
        let library = Self {
            roots: Roots::new(roots),
            sources: RefCell::default(),
            diagnostics: RefCell::default(),
            modules: FrozenVec::new(),
            loaded: RefCell::default(),
            index: OnceCell::new(),
            namespaces: FrozenMap::new(),
        };
        for text in PRELUDE {
            library.parse(Path::new("<built in>"), text, "");
        }
        for root in roots.iter().filter(|root| !root.is_dir()) {
            library.report(Diagnostic::error(None, format!("the source root `{}` is not a folder", root.display())));
        }
        library
    }

    /// A library that also has the roots which a file implies, and that file's number for [`Self::enter`].
    pub fn around(file: &Path, roots: &[PathBuf]) -> (Self, Result<usize, Reported>) {
        let mut library = Self::new(roots);
        let module = match library.load(file, &library.roots.package_at(file)) {
            Ok(module) => module,
            Err(error) => {
                let reported = library.unreadable(file, &error);
                return (library, Err(reported));
            }
        };
        let classes = module.file.declarations.iter().flat_map(Declaration::classes).map(ToString::to_string);
        let imports = module.file.imports.iter().map(|import| import.path.to_string());
        let (number, package) = (module.number, module.package.clone());
        let names: HashSet<_> = classes.chain(imports).collect();
        library.roots.add_implied(file, &package, &names);
        (library, Ok(number))
    }

    /// Reports what is wrong with a file, now that the program needs it.
    pub fn enter(&self, module: usize) -> Result<Scope<'_>, Reported> {
        Scope::enter(self, &self.modules[module])
    }

    /// The built-in actor that a declaration without a body stands for: it has the same name and ports.
    pub fn system_actor(&self, declared: &Actor) -> Option<(&Actor, Scope<'_>)> {
        let (_, position) = self.modules[0].declared(&declared.name.text, Kind::Entity)?;
        let Declaration::Actor(actor) = &self.modules[0].file.declarations[position] else { return None };
        let same =
            |own: &[Port], other: &[Port]| own.iter().map(|it| &it.name.text).eq(other.iter().map(|it| &it.name.text));
        let fits = same(&actor.inputs, &declared.inputs) && same(&actor.outputs, &declared.outputs);
        fits.then_some((actor, self.enter(0).ok()?))
    }

    /// The scope of no file, which sees qualified names and the namespace without a name.
    pub fn outside(&self) -> Scope<'_> {
        Scope::new(self, self.parse(Path::new(""), "", ""))
    }

    /// Equal diagnostics are kept once, so each specialisation of an actor may report the same.
    pub fn report(&self, diagnostic: impl Into<Diagnostic>) -> Reported {
        let (diagnostic, mut all) = (diagnostic.into(), self.diagnostics.borrow_mut());
        let same = all.iter().position(|other| other.span == diagnostic.span && other.message == diagnostic.message);
        match same {
            Some(same) if diagnostic.severity == Severity::Error => all[same].severity = Severity::Error,
            None if all.iter().filter(|other| other.severity == diagnostic.severity).count() < MAX_DIAGNOSTICS => {
                all.push(diagnostic);
            }
            _ => {}
        }
        Reported
    }

    pub fn report_all(&self, diagnostics: impl IntoIterator<Item = impl Into<Diagnostic>>) -> Reported {
        diagnostics.into_iter().fold(Reported, |_, diagnostic| self.report(diagnostic))
    }

    /// Whether no more errors would be kept.
    pub fn is_full(&self) -> bool {
        let all = self.diagnostics.borrow();
        all.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count() >= MAX_DIAGNOSTICS
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.borrow().iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    pub fn finish(self) -> (Sources, Vec<Diagnostic>) {
        (self.sources.into_inner(), self.diagnostics.into_inner())
    }

    /// Returns the offset at which the text starts.
    pub fn add_text(&self, path: &Path, text: &str) -> usize {
        self.sources.borrow_mut().add(path.strip_prefix(".").unwrap_or(path), text)
    }

    pub fn unreadable(&self, path: &Path, error: &io::Error) -> Reported {
        self.report(Diagnostic::error(None, format!("cannot read `{}`: {error}", path.display())))
    }

    /// XDF does not state its package, so the caller says which it would be.
    fn load(&self, path: &Path, package: &str) -> io::Result<&Module> {
        let key = path.canonicalize()?;
        if let Some(&number) = self.loaded.borrow().get(&key) {
            return Ok(&self.modules[number]);
        }
        let module = self.parse(path, &read(path)?, package);
        self.loaded.borrow_mut().insert(key, module.number);
        Ok(module)
    }

    fn parse(&self, path: &Path, text: &str, package: &str) -> &Module {
        let offset = self.add_text(path, text);
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_xdf = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xdf"));
        let (file, errors) = if is_xdf { syntax::xdf::parse(text, offset, &stem) } else { syntax::parse(text, offset) };
        let package = if is_xdf { package.to_owned() } else { file.package.iter().map(ToString::to_string).collect() };
        self.modules.push_get(Box::new(Module::new(self.modules.len(), path, package, file, errors, text)))
    }
}

pub fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(decode(&bytes))
}
