//! `raise bench`: gives the runner in `polybench/` its tools, and prints what it found.

use std::ffi::OsString;
use std::iter::once;
use std::path::{Path, PathBuf};

use raise::compiler::{Compiler, Driver};
use raise::options::{Fp, Options};
use raise::{complain, files, process, wrapper};
use raise_blas::Library;
use raise_polybench::{Settings, Tools};

use crate::{Error, blas, clang};

pub const SUBCOMMAND: &str = "bench";

#[derive(clap::Args)]
pub struct Bench {
    /// Print JSON, and the table on standard error
    #[arg(long)]
    json: bool,
    /// Draw the speed-ups in this file
    #[arg(long, value_name = "FILE.svg")]
    chart: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten, next_help_heading = "Options for raise-cc")]
    options: Options,
}

impl Bench {
    pub fn run(&self) -> Result<(), Error> {
        // A mistyped folder should not come to light after ten minutes.
        if let Some(chart) = &self.chart {
            chart.with_file_name(".").metadata().map_err(raise::Error::io("write", chart))?;
        }
        let scratch = files::scratch()?;
        let report = raise_polybench::run(&self.settings, &self.tools(scratch.path())?)?;
        if self.json {
            complain(format_args!("\n{}", report.table().trim_end()));
            let json = serde_json::to_string_pretty(&report).expect("every key is a string");
            files::print(format!("{json}\n").as_bytes())?;
        } else {
            files::print(report.table().as_bytes())?;
        }
        if let Some(chart) = &self.chart {
            files::write(chart, report.chart()?.as_bytes())?;
        }
        match report.faults().as_slice() {
            [] => Ok(()),
            kernels => Err(Error::Unconfirmed(kernels.join(", "))),
        }
    }

    fn tools(&self, scratch: &Path) -> Result<Tools, Error> {
        let mut flags = Vec::new();
        let Compiler { program, prefix } = Compiler::choose(Driver::C, &mut flags)?;
        let options = self.options.words().map(|option| wrapper::spell(&option).into());
        Ok(Tools {
            raise: once(OsString::from(files::sibling("raise-cc")?)).chain(options).collect(),
            is_strict: self.options.fp == Fp::Strict,
            plain: once(program.into()).chain(prefix).chain(flags).collect(),
            clang: clang::find()?,
            openblas: blas::find(Library::OpenBlas).map(PathBuf::from),
            mkl: blas::find(Library::Mkl).map(PathBuf::from),
            scratch: scratch.into(),
            is_interrupted: process::interrupted,
        })
    }
}
