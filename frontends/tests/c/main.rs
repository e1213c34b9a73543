//! The C front end, from preprocessed text to the program form and back.

mod control;
mod cxx;
mod expressions;
mod pragmas;
mod print;
mod splicing;
mod units;

use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use raise_frontends::c::{self, Dialect, Language, Unit};

const COMPILERS: [&str; 2] = ["gcc", "clang-22"];

fn parse(text: impl Into<Vec<u8>>, flags: &str) -> Unit {
    let arguments = flags.split_whitespace().map(Into::into).collect();
    let language = if flags.contains("-xc++") { Language::Cxx } else { Language::C };
    c::parse(text.into(), &Dialect { language, arguments, relaxed_floats: flags.contains("--fp=relaxed") }).unwrap()
}

/// The body of the function `f`.
fn show(unit: &Unit) -> String {
    let program = unit.program();
    print::Printer::function(program, program.functions.iter().find(|function| function.name == "f").unwrap())
}

/// The body of `f` in a text that needs no preprocessing.
fn lower(text: &str, flags: &str) -> String {
    show(&parse(text, flags))
}

/// Runs a command in a folder, and returns what it prints.
fn run(folder: &Path, line: &str) -> Vec<u8> {
    let words = line.split_whitespace().collect_vec();
    let output = Command::new(words[0]).args(&words[1..]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{line}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn preprocess(compiler: &str, source: &str, flags: &str) -> Unit {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("main.c"), source).unwrap();
    parse(run(folder.path(), &format!("{compiler} -E {flags} main.c")), flags)
}
