//! The folders in which sources are looked for.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::WalkDir;

use super::module::split;
use crate::syntax::package_of;

/// A search stops after so many files and folders under one root, which may well be a home folder.
const MAX_ENTRIES: usize = 200_000;

pub struct Roots {
    /// In the order in which they are tried.
    folders: Vec<PathBuf>,
    /// How many of the first are searched with all that is under them. Of the rest, only their own files are.
    deep: usize,
}

impl Roots {
    pub fn new(folders: &[PathBuf]) -> Self {
        let folders = if folders.is_empty() { vec![PathBuf::from(".")] } else { folders.to_vec() };
        Self { deep: folders.len(), folders }
    }

    pub fn describe(&self) -> String {
        self.folders.iter().map(|folder| format!("`{}`", folder.display())).unique().join(", ")
    }

    /// Adds the root that a file's package implies, or the nearest folder above it where a name that it uses is found.
    pub fn add_implied(&mut self, file: &Path, package: &str, names: &HashSet<String>) {
        let own = file.parent().filter(|parent| *parent != "").unwrap_or(Path::new("."));
        let folder = own.canonicalize().unwrap_or_else(|_| own.to_owned());
        let by_package = || {
            let fits = !package.is_empty() && folder.ends_with(relative(package)?);
            fits.then(|| folder.ancestors().nth(package.split('.').count()))?
        };
        let missing = names.iter().flat_map(|name| [name.as_str(), split(name).0]);
        let missing: Vec<_> =
            missing.filter(|name| self.files(name, &["cal", "xdf"]).next().is_none()).filter_map(relative).collect();
        let has =
            |root: &Path, name: &Path| ["cal", "xdf"].iter().any(|it| root.join(name).with_extension(it).is_file());
        let by_names = || folder.ancestors().find(|root| missing.iter().any(|name| has(root, name)));
        if let Some(root) = by_package().or_else(by_names) {
            self.folders.insert(self.deep, root.to_owned());
            self.deep += 1;
        }
        self.folders.push(own.to_owned());
    }

    /// The package that a file's place gives it. It is empty outside the roots.
    pub fn package_at(&self, file: &Path) -> String {
        let Ok(file) = file.canonicalize() else { return String::new() };
        let roots = self.folders.iter().flat_map(|root| [root.join("src"), root.clone()]);
        let inside = roots.filter_map(|root| file.parent()?.strip_prefix(root.canonicalize().ok()?).ok());
        inside.min_by_key(|inside| inside.as_os_str().len()).into_iter().flatten().map(OsStr::to_string_lossy).join(".")
    }

    /// Where a name would lie, allowing for a `src` too many or too few.
    pub fn places(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let path = if name.is_empty() { Some(PathBuf::new()) } else { relative(name) };
        let spellings = path.into_iter().flat_map(|path| {
            let shorter = path.strip_prefix("src").ok().map(Path::to_owned);
            [Some(path.clone()), Some(Path::new("src").join(path)), shorter]
        });
        spellings.flatten().flat_map(|path| self.folders.iter().map(move |root| root.join(&path)))
    }

    pub fn files(&self, name: &str, extensions: &[&str]) -> impl Iterator<Item = PathBuf> {
        let places = self.places(name).filter(move |_| !name.is_empty());
        places.flat_map(|place| extensions.iter().map(move |it| place.with_extension(it))).filter(|path| path.is_file())
    }

    /// Every file of CAL and NL, by the package or the namespace that it states.
    pub fn index(&self) -> HashMap<String, Vec<PathBuf>> {
        let files = self.folders.iter().enumerate().flat_map(|(position, root)| {
            let depth = if position < self.deep { usize::MAX } else { 1 };
            let walk = WalkDir::new(root).max_depth(depth).follow_links(true).sort_by_file_name().into_iter();
            let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
            walk.filter_entry(move |entry| entry.depth() == 0 || !is_hidden(entry.file_name()))
                .take(MAX_ENTRIES)
                .flatten()
        });
        files
            .filter(|entry| entry.file_type().is_file())
            .map(walkdir::DirEntry::into_path)
            .filter(|path| path.extension().is_some_and(|extension| extension == "cal" || extension == "nl"))
            .unique_by(|path| path.canonicalize().ok())
            .filter_map(|path| Some((package_of(&super::read(&path).ok()?), path)))
            .into_group_map()
    }
}

/// There is none if the name could lead out of a root.
fn relative(name: &str) -> Option<PathBuf> {
    name.split('.').map(|part| (!part.is_empty() && !part.contains('/')).then_some(part)).collect()
}
