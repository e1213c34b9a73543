//! `raise explain`: one report, shown as diagnostics or as JSON.

mod actors;
pub mod project;
mod render;
mod report;
mod source;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

use anstream::AutoStream;
use raise::files;
use raise::options::Options;
use serde::Serialize;

use crate::Error;
use crate::analysis::Analysis;
pub use actors::is_cal;
use report::Report;

pub fn print(file: &Path, analysed: Result<Analysis, Error>, json: bool) -> Result<(), Error> {
    let report = match analysed {
        Ok(analysis) => Report::of(file, &analysis),
        Err(Error::StepAside(reason)) => Report::stepping_aside(file, reason),
        Err(error) => return Err(error),
    };
    show(&report, json, render::report)
}

pub fn print_actors(file: &Path, options: &Options, flags: &[OsString], json: bool) -> Result<(), Error> {
    show(&actors::report(file, options, flags)?, json, render::report)
}

fn show<T: Serialize>(report: &T, json: bool, render: fn(&T) -> String) -> Result<(), Error> {
    let mut text = AutoStream::new(Vec::new(), AutoStream::choice(&std::io::stdout()));
    let written = match json {
        true => serde_json::to_writer_pretty(&mut text, report).map_err(Into::into),
        false => text.write_all(render(report).as_bytes()),
    };
    written.and_then(|()| writeln!(text)).map_err(raise::Error::io("write", "/dev/stdout"))?;
    Ok(files::print(&text.into_inner())?)
}
