//! The 30 computations of PolyBench, and the runner behind `raise bench`. It is not an interface for other crates.
//!
//! [`run`] builds every program first. Then it takes one kernel at one size after another: a plain compiler gives the
//! reference results, and the contenders run in turn. A time counts only if the results of the same run were right.

#![doc(hidden)]

mod builtin;
mod chart;
mod contender;
mod experiment;
mod judge;
mod process;
mod report;
mod results;
mod settings;
mod suite;
mod table;
mod trial;
mod workshop;

use std::ffi::OsString;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;

use indicatif::{ProgressBar, ProgressStyle};
use itertools::{Itertools, iproduct};

pub use report::Report;
pub use settings::Settings;
use suite::Case;
use trial::Trial;
use workshop::Workshop;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} `{}`: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("`{}` is not in PolyBench's layout: {lack}", folder.display())]
    NoSuite { folder: PathBuf, lack: &'static str },
    #[error("there is no {what} named `{name}`; there are: {known}")]
    Unknown { what: &'static str, name: String, known: String },
    #[error("two contenders are named `{0}`")]
    NameTaken(String),
    #[error("the harness does not compile: {0}")]
    Harness(String),
    #[error("cannot draw the chart: {0}")]
    Chart(String),
}

impl Error {
    fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }

    fn unknown<'a>(what: &'static str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        Self::Unknown { what, name: name.into(), known: known.into_iter().join(", ") }
    }
}

/// What the runner needs from the command that it is part of.
pub struct Tools {
    /// `raise-cc` and its options.
    pub raise: Vec<OsString>,
    /// Whether those options promise the bits of `-ffp-contract=off`.
    pub is_strict: bool,
    /// The compiler that `raise-cc` wraps.
    pub plain: Vec<OsString>,
    pub clang: PathBuf,
    /// The library's file, or why there is none.
    pub openblas: Result<PathBuf, String>,
    pub mkl: Result<PathBuf, String>,
    /// An empty folder, with an absolute path.
    pub scratch: PathBuf,
    /// Once this holds, the runner ends its children and reports what it has.
    pub is_interrupted: fn() -> bool,
}

/// Runs the benchmark, with its progress on standard error.
pub fn run(settings: &Settings, tools: &Tools) -> Result<Report, Error> {
    let suite = suite::load(settings, &tools.scratch)?;
    let workshop = Workshop::new(settings, tools, &suite)?;
    let (contenders, absent) = contender::line_up(settings, tools, &workshop)?;
    let cases = iproduct!(settings.size.iter().unique(), &suite.kernels).map(|(&size, kernel)| Case { kernel, size });
    let mut trials = cases.map(|case| Trial::new(case, &contenders)).collect_vec();

    let entries = trials.iter_mut().flat_map(Trial::entries).collect_vec();
    let progress = progress_bar("Building", entries.len());
    in_parallel(entries, |entry| {
        progress.set_message(entry.to_string());
        entry.build(&workshop);
        progress.inc(1);
    });
    progress.finish_and_clear();

    let names = contenders.iter().filter(|it| it.is_listed).map(|it| it.name.clone());
    let mut report = Report::new(names.collect(), absent, settings);
    let progress = progress_bar("Running", trials.len());
    for trial in trials {
        let row = trial.run(&workshop, &progress);
        if (tools.is_interrupted)() {
            report.interrupted = true;
            break;
        }
        progress.suspend(|| writeln!(io::stderr(), "{}", table::summary(&row)).ok());
        progress.inc(1);
        report.add(row);
    }
    progress.finish_and_clear();
    Ok(report)
}

/// It has no thread to keep it moving, which would take time from the program that is being timed.
fn progress_bar(activity: &'static str, length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} [{bar:24}] {pos}/{len} {elapsed} {wide_msg}");
    let style = style.expect("the template is valid").progress_chars("=> ");
    ProgressBar::new(length as u64).with_style(style).with_prefix(activity)
}

fn processors() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

fn in_parallel<T: Send>(jobs: Vec<T>, work: impl Fn(T) + Sync) {
    let queue = Mutex::new(jobs.into_iter());
    let next = || queue.lock().ok()?.next();
    thread::scope(|scope| {
        for _ in 0..processors() {
            scope.spawn(|| std::iter::from_fn(next).for_each(&work));
        }
    });
}
