//! Reads a `compile_commands.json`.

use std::fs;
use std::path::{self, Path, PathBuf};

use serde::Deserialize;

use crate::Error;

/// One run of a compiler.
#[derive(Deserialize)]
pub struct Entry {
    pub directory: PathBuf,
    pub file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// The database that a path names, if it is not a source file.
pub fn find(path: &Path) -> Option<PathBuf> {
    match path.is_dir() {
        true => Some(path.join("compile_commands.json")),
        false => path.extension().is_some_and(|extension| extension == "json").then(|| path.to_owned()),
    }
}

/// The entries, with absolute paths.
pub fn read(path: &Path) -> Result<Vec<Entry>, Error> {
    let text = fs::read(path).map_err(raise::Error::io("read", path))?;
    let mut entries: Vec<Entry> = serde_json::from_str(String::from_utf8_lossy(&text).trim_start_matches('\u{feff}'))
        .map_err(|source| Error::InvalidDatabase { path: path.into(), source })?;
    let path = path::absolute(path).map_err(raise::Error::io("read", path))?;
    for entry in &mut entries {
        entry.directory = path.with_file_name("").join(&entry.directory).components().collect();
        let file = entry.directory.join(&entry.file);
        entry.file = fs::canonicalize(&file).unwrap_or(file);
    }
    Ok(entries)
}

impl Entry {
    /// The compiler and its arguments, without any cache or distributor in front.
    pub fn words(&self) -> Result<Vec<String>, String> {
        const LAUNCHERS: [&str; 6] = ["ccache", "sccache", "buildcache", "distcc", "icecc", "pump"];
        let words = match (&self.arguments, &self.command) {
            (Some(arguments), _) => arguments.clone(),
            (None, Some(command)) => shlex::split(command).ok_or("the quotes in its command do not pair up")?,
            (None, None) => return Err("it has neither `arguments` nor `command`".into()),
        };
        let is_launcher = |word: &String| LAUNCHERS.iter().any(|name| Path::new(word).ends_with(name));
        let (programs, arguments) = words.split_at(words.iter().take_while(|word| !word.starts_with('-')).count());
        let words: Vec<_> = programs.iter().filter(|word| !is_launcher(word)).chain(arguments).cloned().collect();
        // Another compiler's answer could mislead: this one may be for another target.
        match words.first() {
            Some(name) if which::which_in(name, std::env::var_os("PATH"), &self.directory).is_ok() => Ok(words),
            Some(name) => Err(format!("cannot find its compiler, `{name}`")),
            None => Err("its command is empty".into()),
        }
    }
}
