//! Runs libpet in a process of its own, away from our LLVM and libclang's. There it may also crash, or take too long.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use raise::{files, process};
use raise_frontends::c::{Dialect, Unit};
use raise_pet::{Extraction, Options};
use raise_scop::Span;
use raise_scop::program::Program;

use crate::Error;

pub const SUBCOMMAND: &str = "__pet";

const SECONDS: u64 = 20;
const BYTES: u64 = 2 << 30;

/// The files in the folder that the two processes share.
const SOURCE: &str = "source.c";
const OPTIONS: &str = "options.json";
const ANSWER: &str = "answer.json";

/// The error says why libpet cannot be used at all.
type Answer = Result<Extraction, String>;

/// The unit's program as pet models it.
pub fn program(unit: &Unit, preprocessed: &[u8], dialect: &Dialect) -> Result<Program, Error> {
    let (text, options) = raise_frontends::pet::input(unit, preprocessed);
    let (extraction, complaint) = extract(&text, &options)?;
    let complaint = complaint.map(|complaint| relocate(&complaint, unit, &text).unwrap_or(complaint));
    Ok(raise_frontends::pet::program(unit, preprocessed, dialect, &extraction, complaint.as_deref())?)
}

/// A diagnostic about a line of the preprocessed text, in terms of the user's file.
fn relocate(diagnostic: &str, unit: &Unit, text: &[u8]) -> Option<String> {
    let (place, message) = diagnostic.split_once(SOURCE)?.1.split_once(": ")?;
    let line: usize = place.split(':').nth(1)?.parse().ok()?;
    let start = text.split_inclusive(|&byte| byte == b'\n').take(line.checked_sub(1)?).map(<[u8]>::len).sum();
    let location = unit.locate(Span { start, end: start });
    Some(format!("{}:{}: {message}", location.file.display(), location.line))
}

/// Succeeds if libpet can be loaded, and works.
pub fn probe() -> Result<(), Error> {
    let source = b"void clear(int a[2]) { for (int i = 0; i < 2; i++) a[i] = 0; }\n";
    match extract(source, &Options { autodetect: true, ..Options::default() })? {
        (extraction, None) if extraction.scops.len() == 1 => Ok(()),
        (_, complaint) => Err(Error::Pet(complaint.unwrap_or_else(|| "libpet found no SCoP in a plain loop".into()))),
    }
}

/// The SCoPs of a text, and why pet stopped early if it did.
fn extract(text: &[u8], options: &Options) -> Result<(Extraction, Option<String>), Error> {
    let folder = files::scratch()?;
    files::write(&folder.path().join(SOURCE), text)?;
    files::write(&folder.path().join(OPTIONS), &serde_json::to_vec(options).map_err(garbled)?)?;
    let mut command = Command::new(env::current_exe().map_err(raise::Error::io("find", "raise"))?);
    let complaint = match process::capture_within(command.arg(SUBCOMMAND).arg(folder.path()), &[], SECONDS, BYTES) {
        Ok(_) => None,
        Err(raise::Error::Failed { status, said, .. }) => Some(diagnostic(&said).unwrap_or(status.to_string())),
        Err(raise::Error::TimedOut { .. }) => Some(format!("it took longer than {SECONDS} s")),
        Err(error) => return Err(error.into()),
    };
    let Ok(answer) = fs::read(folder.path().join(ANSWER)) else { return Ok((Extraction::default(), complaint)) };
    match serde_json::from_slice::<Answer>(&answer) {
        Ok(answer) => Ok((answer.map_err(Error::Pet)?, complaint)),
        Err(_) => Ok((Extraction::default(), Some("an expression is nested too deeply".into()))),
    }
}

/// clang's first error, or else the last warning, which is how pet names what it does not support.
fn diagnostic(said: &str) -> Option<String> {
    let lines = || said.lines().filter(|line| !line.starts_with("raise: "));
    let error = lines().find(|line| line.contains(": error: "));
    let line = error.or_else(|| lines().rfind(|line| line.contains(": warning: ")))?;
    Some(line.replace(": warning: ", ": ").replace(": error: ", ": "))
}

/// The other process. It fails if pet stops early, so that its messages are kept.
pub fn serve(folder: &Path) -> Result<(), Error> {
    let options = fs::read(folder.join(OPTIONS)).map_err(raise::Error::io("read", folder.join(OPTIONS)))?;
    let options = serde_json::from_slice(&options).map_err(garbled)?;
    let answer: Answer = raise_pet::extract(&folder.join(SOURCE), &options).map_err(|error| error.to_string());
    files::write(&folder.join(ANSWER), &serde_json::to_vec(&answer).map_err(garbled)?)?;
    if answer.is_ok_and(|extraction| extraction.complete) { Ok(()) } else { Err(Error::Pet("pet stopped".into())) }
}

fn garbled(error: serde_json::Error) -> Error {
    Error::Pet(format!("cannot talk to pet's process: {error}"))
}
