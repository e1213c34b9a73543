//! `raise-cc` and `raise-c++`.
//!
//! The user's command always runs as it was given, so its messages, side files and exit status are the compiler's own.
//! If it succeeds, we try to replace its output with a faster one. If that goes wrong, a right output is in place.

mod build;
mod includes;
mod pragmas;

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use crate::compiler::{self, Compiler, Driver};
use crate::flags::Stage;
use crate::handoff::Budget;
use crate::invocation::Invocation;
use crate::options::{Fp, Options};
use crate::{Error, complain, files, process, tactics};
use build::Build;

const PREFIX: &str = "--raise-";

/// A C compiler that replaces loop nests with fast kernels.
///
/// Write each option as --raise-OPTION=VALUE, on the command line or in RAISE_FLAGS. All other arguments go to the real
/// compiler: the first of them if it is a program, or else $RAISE_CC, or else cc.
#[derive(Parser)]
#[command(name = "raise-cc", version, no_binary_name = true, args_override_self = true)]
#[command(override_usage = "raise-cc [COMPILER] [--raise-OPTION]... [ARGUMENT]...")]
pub struct Settings {
    #[command(flatten)]
    pub options: Options,
    #[command(flatten)]
    budget: Budget,
}

impl Settings {
    /// Takes our options out of a command line. They override those in the environment.
    pub fn take(words: &mut Vec<OsString>) -> Result<Self, Error> {
        let ours = words.extract_if(.., |word| word.as_bytes().starts_with(PREFIX.as_bytes()));
        let ours = compiler::words_of("RAISE_FLAGS")?.into_iter().chain(ours);
        Ok(Self::parse_from(ours.map(|word| word.to_string_lossy().replacen(PREFIX, "--", 1))))
    }
}

/// An option as the wrappers take it.
pub fn spell(option: &str) -> String {
    option.replacen("--", PREFIX, 1)
}

pub fn main(driver: Driver) -> ExitCode {
    std::panic::set_hook(Box::new(|_| {}));
    let mut words = env::args_os();
    // A link named `c++` may lead to either wrapper.
    let named_cxx = words
        .next()
        .is_some_and(|name| Path::new(&name).file_name().is_some_and(|name| name.as_bytes().ends_with(b"++")));
    let outcome = run(if named_cxx { Driver::Cxx } else { driver }, words.collect());
    process::die_if_interrupted();
    outcome.unwrap_or_else(|error| {
        complain(format_args!("raise-cc: error: {error}"));
        ExitCode::FAILURE
    })
}

fn run(driver: Driver, mut words: Vec<OsString>) -> Result<ExitCode, Error> {
    let settings = Settings::take(&mut words)?;
    let compiler = Compiler::choose(driver, &mut words)?;
    let mut invocation = Invocation::parse(&words);
    if settings.options.fp == Fp::Strict && !invocation.sources(compiler.driver()).is_empty() {
        // It must override the user's choice, yet not become the value of a flag that lacks one.
        let at = if invocation.last(&["-ffp-", "-ffast-math", "-Ofast"]).is_some() { words.len() } else { 0 };
        words.insert(at, "-ffp-contract=off".into());
        invocation = Invocation::parse(&words);
    }

    let mut command = compiler.command();
    command.args(&words).args(pragmas::silencer(&compiler, &invocation));
    let mut sources = invocation.sources(compiler.driver());
    sources.retain(|source| !files::is_special(&invocation.output(source.position)));
    if sources.is_empty()
        || invocation.stage() == Stage::NoCode
        || invocation.obstacle().is_some()
        || compiler::is_nested()
    {
        return Err(Error::io("run", &compiler.program)(command.exec()));
    }
    if let Some(path) = &settings.options.tactics {
        tactics::load(path)?;
    }
    let build = Build { compiler: &compiler, invocation: &invocation, settings: &settings };
    build.run(command, &sources)
}
