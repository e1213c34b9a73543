//! From qualified names to declarations: by Orcc's paths first, and then by what the files under the roots declare.

use std::collections::HashMap;
use std::fs;

use super::module::{Entry, Module, qualified, split};
use super::{Kind, Library, PRELUDE};
use crate::syntax::ast::Dialect;

/// The files that add to one namespace, package or unit.
#[derive(Default)]
pub struct Namespace {
    modules: Vec<usize>,
    members: HashMap<(String, Kind), Vec<Entry>>,
}

pub enum Found {
    Nothing,
    /// At least one.
    Declarations(Vec<Entry>),
    /// The number of a module that would have it but for its errors.
    Broken(usize),
}

impl Library {
    pub(super) fn search(&self, name: &str, kind: Kind) -> Found {
        let (container, last) = split(name);
        let in_file = |module: &Module| match module.declared(last, kind) {
            Some(entry) => Found::Declarations(vec![entry]),
            None if module.errors.is_empty() => Found::Nothing,
            None => Found::Broken(module.number),
        };
        if kind == Kind::Entity {
            let files = self.at(name, &["xdf", "cal", "nl"]);
            let mut fitting =
                files.filter(|it| it.file.dialect == Dialect::Orcc || [container, ""].contains(&&*it.package));
            if let Some(found) =
                fitting.find_map(|module| Some(in_file(module)).filter(|it| !matches!(it, Found::Nothing)))
            {
                return found;
            }
        }
        if let Some(unit) = self.unit(container).filter(|_| kind != Kind::Entity) {
            return in_file(unit);
        }
        let namespace = self.namespace(container);
        if let Some(entries) = namespace.members.get(&(last.to_owned(), kind)) {
            return Found::Declarations(entries.clone());
        }
        if let Some(&broken) = namespace.modules.iter().find(|&&module| self.modules[module].may_hide(last)) {
            return Found::Broken(broken);
        }
        self.built_in(container).map_or(Found::Nothing, in_file)
    }

    /// Whether it names a unit, a package or a namespace.
    pub(super) fn is_container(&self, name: &str) -> bool {
        self.unit(name).is_some()
            || self.built_in(name).is_some()
            || self.roots.places(name).any(|place| place.is_dir())
            || !self.namespace(name).modules.is_empty()
    }

    /// Whether it names anything.
    pub(super) fn exists(&self, name: &str) -> bool {
        self.unit(name).is_some()
            || Kind::ALL.iter().any(|&kind| !matches!(self.search(name, kind), Found::Nothing))
            || self.is_container(name)
    }

    /// The names in a container, for suggestions. Without a kind they are those of its files and folders.
    pub(super) fn members(&self, container: &str, kind: Option<Kind>) -> Vec<String> {
        let mut names = Vec::new();
        if let Some(kind) = kind {
            let modules = self.namespace(container).modules.iter().map(|&module| &self.modules[module]);
            let modules = modules.chain(self.unit(container)).chain(self.built_in(container));
            names.extend(modules.flat_map(|module| module.names(kind)).map(str::to_owned));
        }
        if kind.is_none_or(|kind| kind == Kind::Entity) {
            let entries =
                self.roots.places(container).flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
            let sources =
                entries.filter(|path| path.extension().map_or(kind.is_none(), |it| it == "cal" || it == "xdf"));
            names.extend(sources.filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned())));
        }
        names
    }

    fn built_in(&self, name: &str) -> Option<&Module> {
        self.modules.iter().take(PRELUDE.len()).find(|module| module.package == name)
    }

    fn at(&self, name: &str, extensions: &[&str]) -> impl Iterator<Item = &Module> {
        self.roots.files(name, extensions).filter_map(move |path| {
            self.load(&path, split(name).0).map_err(|error| self.unreadable(&path, &error)).ok()
        })
    }

    fn unit(&self, name: &str) -> Option<&Module> {
        let may_be_unit =
            |it: &&Module| it.file.unit.is_some() || (it.file.dialect == Dialect::Orcc && !it.errors.is_empty());
        self.at(name, &["cal"]).find(may_be_unit)
    }

    fn namespace(&self, name: &str) -> &Namespace {
        if let Some(namespace) = self.namespaces.get(name) {
            return namespace;
        }
        let index = self.index.get_or_init(|| self.roots.index());
        // A unit states the package around it.
        let files = index.get(name).or_else(|| index.get(split(name).0)).into_iter().flatten();
        let mut namespace = Namespace::default();
        for module in files.filter_map(|path| self.load(path, "").ok()).filter(|module| module.container() == name) {
            namespace.modules.push(module.number);
            for (position, declaration) in module.file.declarations.iter().enumerate() {
                let key = (declaration.name().text.clone(), Kind::of(declaration));
                namespace.members.entry(key).or_default().push((module.number, position));
            }
        }
        self.namespaces.insert(name.to_owned(), Box::new(namespace))
    }

    /// The qualified names of the entities that the files under the roots declare by this name.
    pub(super) fn entities_called(&self, name: &str) -> Vec<String> {
        let packages = self.index.get_or_init(|| self.roots.index()).keys();
        let mut names: Vec<_> = packages
            .filter(|package| self.namespace(package).members.contains_key(&(name.to_owned(), Kind::Entity)))
            .map(|package| qualified(package, name))
            .collect();
        names.sort();
        names
    }
}
