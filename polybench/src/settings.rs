//! The options of `raise bench`.

use std::fmt;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::experiment::Experiment;

const USUAL_RUNS: usize = 5;
const USUAL_BUDGET: Duration = Duration::from_secs(2);

#[derive(Args, Clone, Debug)]
pub struct Settings {
    /// Which kernels to run [default: all]
    #[arg(value_name = "KERNEL")]
    pub(crate) kernels: Vec<String>,
    /// Run the kernels of a folder in PolyBench's layout, and not the built-in ones
    #[arg(long, value_name = "DIR")]
    pub(crate) suite: Option<PathBuf>,
    /// The dataset sizes, such as MINI,MEDIUM
    #[arg(long, value_name = "SIZES", value_delimiter = ',', ignore_case = true, default_value = "LARGE")]
    pub(crate) size: Vec<Size>,
    /// Compare with another compiler command as well, such as 'fast=gcc -ffast-math'
    #[arg(long, value_name = "NAME=COMMAND", value_parser = peer)]
    pub(crate) peer: Vec<Peer>,
    /// Which built-in peers to compare with, or none [default: gcc,clang,polly,polly-parallel,blas]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub(crate) peers: Option<Vec<String>>,
    /// Repeat an experiment of the PET-to-MLIR paper, with its kernels and peers
    #[arg(long, value_name = "NAME")]
    pub(crate) experiment: Option<Experiment>,
    /// How often each program runs [default: 5, within a budget of 2 s]
    #[arg(long, value_name = "N")]
    runs: Option<NonZero<usize>>,
    /// Repeat a program only while its runs fit in this time
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    budget: Option<Duration>,
    /// The most threads that any program uses [default: one for each processor]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,
    /// The longest that a run, or a peer's build, may take [default: a run gets 10 s and 20 times clang's; a build, 60 s]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(crate) timeout: Option<Duration>,
    /// Flags for every compiler
    #[arg(last = true, value_name = "FLAGS")]
    pub(crate) flags: Vec<String>,
}

impl Settings {
    pub(crate) fn threads(&self) -> usize {
        self.threads.map_or_else(crate::processors, NonZero::get)
    }

    /// Whether a program that has run so often, for so long in all, should run once more.
    pub(crate) fn wants_another(&self, runs: usize, spent: Duration) -> bool {
        let budget = self.budget.or(self.runs.is_none().then_some(USUAL_BUDGET));
        let fits = |budget| runs == 0 || spent + spent.div_f64(runs as f64) <= budget;
        runs < self.runs.map_or(USUAL_RUNS, NonZero::get) && budget.is_none_or(fits)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, ValueEnum)]
#[value(rename_all = "UPPER")]
#[serde(rename_all = "UPPERCASE")]
pub enum Size {
    Mini,
    Small,
    Medium,
    Large,
    ExtraLarge,
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_uppercase())
    }
}

#[derive(Clone, Debug)]
pub struct Peer {
    pub name: String,
    pub command: Vec<String>,
}

fn peer(text: &str) -> Result<Peer, &'static str> {
    let parts = text.split_once('=').filter(|(name, command)| !name.is_empty() && !command.trim().is_empty());
    let (name, command) = parts.ok_or("write it as NAME=COMMAND")?;
    let command = shlex::split(command).filter(|words| !words.is_empty()).ok_or("its quotes do not pair up")?;
    Ok(Peer { name: name.into(), command })
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("it must be a positive number")
}
