//! `raise explain` for a whole project. Each file gets a process, in its own folder, so a failure stops no other.

mod database;
mod summary;

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs, thread};

use itertools::Itertools;
use raise::compiler::{Compiler, Driver};
use raise::flags::Stage;
use raise::invocation::Invocation;
use raise::options::Options;
use raise::wrapper::{self, Settings};
use raise::{files, process};
use serde::Serialize;

use super::report::Report;
use crate::Error;
use crate::analysis::Analysis;
use crate::host::Host;
use database::Entry;
pub use database::find;
use summary::Summary;

/// The hidden subcommand that runs [`print_entry`].
pub const SUBCOMMAND: &str = "explain-entry";

/// The JSON format.
#[derive(Serialize)]
struct Project {
    files: Vec<Report>,
    failures: Vec<Failure>,
    summary: Summary,
}

#[derive(Serialize)]
struct Failure {
    file: String,
    error: String,
}

/// The options and the compiler flags are added to those of every entry.
pub fn print(database: &Path, options: &Options, flags: &[OsString], json: bool) -> Result<(), Error> {
    let entries = database::read(database)?;
    let added: Vec<_> = options.words().map(|option| wrapper::spell(&option).into()).chain(flags.to_vec()).collect();
    let here = env::current_dir().unwrap_or_default();
    let shorten = |path: &Path| path.strip_prefix(&here).unwrap_or(path).display().to_string();
    let outcomes = in_parallel(&entries, |entry| {
        explain(entry, &added, shorten).map_err(|error| Failure { file: shorten(&entry.file), error })
    });
    let (files, failures): (Vec<_>, Vec<_>) = outcomes.into_iter().partition_result();
    let project = Project { summary: Summary::of(&files, &failures), files, failures };
    super::show(&project, json, summary::render)?;
    if project.failures.is_empty() { Ok(()) } else { Err(Error::Incomplete) }
}

fn explain(entry: &Entry, added: &[OsString], shorten: impl Fn(&Path) -> String) -> Result<Report, String> {
    if !entry.directory.is_dir() {
        return Err(format!("cannot find its folder, `{}`", entry.directory.display()));
    }
    let mut command = Command::new(files::sibling("raise").map_err(|error| error.to_string())?);
    command.current_dir(&entry.directory).arg(SUBCOMMAND).arg(&entry.file).arg("--").args(entry.words()?).args(added);
    let printed = process::capture(&mut command, &[]).map_err(|error| error.to_string())?;
    let mut report: Report = serde_json::from_slice(&printed).map_err(|error| error.to_string())?;
    report.file = shorten(&entry.file);
    for place in report.places() {
        let path = entry.directory.join(&place.file);
        place.file = shorten(&fs::canonicalize(&path).unwrap_or(path));
    }
    Ok(report)
}

/// Prints the report of a file as JSON, reading the words of its command as the wrapper would.
pub fn print_entry(file: &Path, mut words: Vec<OsString>) -> Result<(), Error> {
    let settings = Settings::take(&mut words)?;
    let compiler = Compiler::choose(Driver::C, &mut words)?;
    let invocation = Invocation::parse(&words);
    fs::metadata(file).map_err(raise::Error::io("read", file))?;
    let sources = invocation.sources(compiler.driver());
    let source = sources.iter().find(|source| fs::canonicalize(source.path).is_ok_and(|path| path == file));
    match source.map(|source| (source.path.to_owned(), source.language)).filter(|_| invocation.stage() != Stage::NoCode)
    {
        Some((path, language)) => {
            let host = Host::probe(compiler, invocation, language);
            super::print(&path, host.and_then(|host| Analysis::of_file(host, &path, settings.options)), true)
        }
        None => {
            let report = Report::stepping_aside(file, "the command does not compile it as C or C++");
            super::show(&report, true, super::render::report)
        }
    }
}

/// The results are in the order of the items.
fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let mut results: Vec<_> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.iter().zip(&mut results));
    let next = || queue.lock().ok()?.next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| std::iter::from_fn(next).for_each(|(item, result)| *result = Some(work(item))));
        }
    });
    results.into_iter().flatten().collect()
}
