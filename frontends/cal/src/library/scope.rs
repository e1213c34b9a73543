//! The global names that a file sees: its own, those of its namespace, and those that it imports.

use std::hash::{Hash, Hasher};

use itertools::Itertools;

use super::Library;
use super::module::{Entry, Module, Resolution, qualified, split};
use super::search::Found;
use crate::diagnostic::{Diagnostic, Reported, Severity};
use crate::syntax::ast::{Declaration, Dialect, Import, Path, TypeKind};

/// The global names that one file sees.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub library: &'a Library,
    module: &'a Module,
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

impl Kind {
    pub(super) const ALL: [Self; 5] = [Self::Variable, Self::Function, Self::Procedure, Self::Type, Self::Entity];

    pub fn of(declaration: &Declaration) -> Self {
        match declaration {
            Declaration::Variable(_) => Self::Variable,
            Declaration::Function(_) => Self::Function,
            Declaration::Procedure(_) => Self::Procedure,
            Declaration::Alias(_) => Self::Type,
            Declaration::Actor(_) | Declaration::Network(_) => Self::Entity,
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Variable => "variable",
            Self::Function => "function",
            Self::Procedure => "procedure",
            Self::Type => "type",
            Self::Entity => "actor or network",
        }
    }
}

impl<'a> Scope<'a> {
    pub(super) fn new(library: &'a Library, module: &'a Module) -> Self {
        Self { library, module }
    }

    pub(super) fn enter(library: &'a Library, module: &'a Module) -> Result<Self, Reported> {
        let scope = Self { library, module };
        module.failed_imports.get_or_init(|| {
            for error in &module.errors {
                library.report(error.clone());
            }
            let imports = &module.file.imports;
            let is_found = |import: &Import| match import.is_group {
                true => library.is_container(&import.path.to_string()),
                false => library.exists(&import.path.to_string()),
            };
            // Orcc minds an import only if a name needs it.
            let severity = if scope.dialect() == Dialect::Orcc { Severity::Warning } else { Severity::Error };
            let failed: Vec<_> = imports.iter().positions(|import| !is_found(import)).collect();
            for &position in &failed {
                library.report(Diagnostic { severity, ..scope.failed_import(&imports[position]) });
            }
            failed
        });
        if module.errors.is_empty() { Ok(scope) } else { Err(Reported) }
    }

    pub fn dialect(self) -> Dialect {
        self.module.file.dialect
    }

    /// A name of this file, after its package and its unit.
    pub fn qualify(self, name: &str) -> String {
        qualified(&self.module.container(), name)
    }

    /// Those of this file.
    pub fn declarations(self) -> &'a [Declaration] {
        &self.module.file.declarations
    }

    /// `print` and `println` are declared nowhere. Those of `System.math` are external functions.
    pub fn find(self, path: &Path, kind: Kind) -> Result<Option<Global<'a>>, Reported> {
        let key = (path.to_string(), kind);
        let known = self.module.resolved.borrow().get(&key).copied();
        let resolution = known.unwrap_or_else(|| self.resolve(path, kind));
        self.module.resolved.borrow_mut().insert(key, resolution);
        let Some((module, position)) = resolution? else { return Ok(None) };
        let scope = self.library.enter(module)?;
        Ok(Some(Global { declaration: &scope.declarations()[position], scope }))
    }

    /// Finds an actor or a network, or reports that there is none.
    pub fn entity(self, path: &Path) -> Result<Global<'a>, Reported> {
        self.find(path, Kind::Entity)?.ok_or_else(|| self.unknown(path, Kind::Entity, []))
    }

    fn resolve(self, path: &Path, kind: Kind) -> Resolution {
        let is_xdf = self.module.path.extension().is_some_and(|extension| extension == "xdf");
        if let Some(entry) = path.simple().filter(|_| !is_xdf).and_then(|name| self.module.declared(name, kind)) {
            return Ok(Some(entry));
        }
        for meanings in self.meanings(path, kind) {
            let (mut entries, mut broken) = (Vec::new(), None);
            for name in meanings {
                match self.library.search(&name, kind) {
                    Found::Declarations(found) => entries.extend(found.into_iter().filter(|&it| self.may_see(it))),
                    Found::Broken(module) => broken = Some(module),
                    Found::Nothing => {}
                }
            }
            match broken {
                _ if !entries.is_empty() => return self.nearest(path, entries).map(Some),
                Some(module) => return self.library.enter(module).map(|_| None),
                None => {}
            }
        }
        Ok(None)
    }

    /// The qualified names that a path may stand for. Those of an earlier group hide those of a later one.
    fn meanings(self, path: &Path, kind: Kind) -> [Vec<String>; 5] {
        let (name, package) = (path.to_string(), &self.module.package);
        let imports = &self.module.file.imports;
        let single = imports.iter().filter(|import| local_name(import) == Some(&path.parts[0]));
        let single = single.map(|import| import.path.parts.iter().chain(&path.parts[1..]).join(".")).collect();
        let groups = imports.iter().filter(|import| import.is_group).map(|it| qualified(&it.path.to_string(), &name));
        let when = |holds: bool, name: String| Vec::from_iter(holds.then_some(name));
        let (is_tycho, is_qualified) = (self.dialect() == Dialect::Tycho, path.simple().is_none());
        let own = qualified(package, &name);
        if is_tycho {
            let outer = if is_qualified || kind == Kind::Entity { name.clone() } else { qualified("prelude", &name) };
            return [single, vec![own], groups.collect(), vec![outer], Vec::new()];
        }
        // A lone actor is in both dialects, so it may belong to the namespace without a name.
        let is_loose = package.is_empty() && !matches!(name.as_str(), "print" | "println");
        let is_member = is_qualified || kind == Kind::Entity;
        let prelude = when(is_loose, qualified("prelude", &name));
        let groups = groups.collect();
        [single, groups, when(is_member || is_loose, name), when(is_member, own), prelude]
    }

    fn may_see(self, (module, position): Entry) -> bool {
        let module = &self.library.modules[module];
        module.package == self.module.package || module.file.private.binary_search(&position).is_err()
    }

    /// Copies of a program under one root declare the same names. Each takes those in the folders closest to it.
    fn nearest(self, path: &Path, entries: Vec<Entry>) -> Result<Entry, Reported> {
        let module = |(number, _): Entry| &self.library.modules[number];
        let is_one_name = entries.iter().map(|&entry| module(entry).container()).all_equal();
        let here = self.module.path.canonicalize().unwrap_or_default();
        let closeness = |&entry: &Entry| {
            let there = module(entry).path.canonicalize().unwrap_or_default();
            let shared = here.iter().zip(&there).take_while(|(here, there)| here == there).count();
            is_one_name.then(|| (shared, there.parent() == here.parent()))
        };
        let closest = entries.into_iter().unique().max_set_by_key(closeness);
        if let [entry] = closest[..] {
            return Ok(entry);
        }
        let error = Diagnostic::error(self.place(path), format!("`{path}` is ambiguous"));
        let places = closest.iter().take(4).map(|&entry| module(entry).file.declarations[entry.1].name().span);
        Err(self.library.report(places.fold(error, |error, span| error.label(span, "it could be this"))))
    }

    /// A name from outside any file has none.
    fn place(self, path: &Path) -> Option<raise_scop::Span> {
        (self.module.path != *"").then_some(path.span)
    }

    /// Reports a name that was not found, and suggests a global or a local one.
    pub fn unknown<'n>(self, path: &Path, kind: Kind, locals: impl IntoIterator<Item = &'n str>) -> Reported {
        let (library, imports) = (self.library, &self.module.file.imports);
        for import in self.module.failed_imports.get().into_iter().flatten().map(|&position| &imports[position]) {
            if local_name(import) == Some(&path.parts[0]) {
                return library.report(self.failed_import(import));
            } else if import.is_group {
                library.report(self.failed_import(import));
            }
        }
        let first = Path { parts: path.parts[..1].to_vec(), span: path.span };
        if let Ok(Some(Global { declaration: Declaration::Alias(alias), .. })) = self.find(&first, Kind::Type)
            && let TypeKind::Unsupported(unsupported) = alias.ty.kind
        {
            return library.report(unsupported);
        }

        let name = path.to_string();
        let mut error = Diagnostic::error(self.place(path), format!("cannot find the {} `{name}`", kind.noun()));
        if kind == Kind::Entity {
            error = match library.entities_called(path.last()).iter().find(|other| **other != name) {
                Some(other)
                    if path.simple().is_some() && self.dialect() == Dialect::Tycho && self.place(path).is_some() =>
                {
                    error.help(format!("`import entity {other};` would bring it in"))
                }
                Some(other) => error.help(format!("did you mean `{other}`?")),
                None => error.help(format!("the source roots are {}", library.roots.describe())),
            };
        }
        let (prefix, last) = split(&name);
        let meanings = self.meanings(path, kind).concat();
        let mut candidates: Vec<_> = meanings.iter().flat_map(|it| library.members(split(it).0, Some(kind))).collect();
        if prefix.is_empty() {
            candidates.extend(self.module.names(kind).chain(imports.iter().filter_map(local_name)).map(str::to_owned));
            candidates.extend(locals.into_iter().map(str::to_owned));
        }
        library.report(error.suggest(last, candidates))
    }

    fn failed_import(self, import: &Import) -> Diagnostic {
        let name = import.path.to_string();
        let (container, last) = split(&name);
        let kinds = Kind::ALL.map(Some).into_iter().chain([None]);
        Diagnostic::error(import.path.span, format!("cannot find `{name}` to import"))
            .help(format!("the source roots are {}", self.library.roots.describe()))
            .suggest(last, kinds.flat_map(|kind| self.library.members(container, kind)))
    }
}

/// The name that an import of one thing gives it.
fn local_name(import: &Import) -> Option<&str> {
    (!import.is_group).then(|| import.alias.as_ref().map_or(import.path.last(), |alias| &alias.text))
}

impl PartialEq for Scope<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.module.number == other.module.number
    }
}

impl Eq for Scope<'_> {}

impl Hash for Scope<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.module.number.hash(state);
    }
}
