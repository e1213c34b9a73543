//! What was measured. Serialised, it is the output of `--json`.

use std::collections::BTreeMap;
use std::fs;

use itertools::Itertools;
use serde::Serialize;

use crate::Settings;
use crate::contender::SUBJECT;
use crate::settings::Size;

/// Our speed-up over each peer.
pub type SpeedUps = BTreeMap<String, f64>;

#[derive(Serialize)]
pub struct Report {
    pub(crate) processor: String,
    pub(crate) threads: usize,
    /// Ours, and then the peers.
    pub(crate) contenders: Vec<String>,
    pub(crate) absent: Vec<Absent>,
    pub(crate) interrupted: bool,
    pub(crate) kernels: Vec<Row>,
    geomean: SpeedUps,
    pub(crate) geomean_by_size: BTreeMap<Size, SpeedUps>,
}

/// A peer that this machine lacks.
#[derive(Serialize)]
pub struct Absent {
    pub name: String,
    pub reason: String,
}

#[derive(Serialize)]
pub struct Row {
    pub name: String,
    pub size: Size,
    pub speedup: SpeedUps,
    pub reference_peak_bytes: Option<u64>,
    pub results: BTreeMap<String, Cell>,
}

#[derive(Default, Serialize)]
pub struct Cell {
    #[serde(skip)]
    pub is_ours: bool,
    pub status: &'static str,
    pub message: Option<String>,
    pub check: Option<Check>,
    /// The least of the samples.
    pub seconds: Option<f64>,
    pub samples: Vec<f64>,
    pub peak_bytes: Option<u64>,
    pub compile: Option<Compile>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Compile {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_bytes: u64,
}

/// How results were found to be right.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    /// They are the reference's, within rounding.
    Tolerance,
    /// They are further off, but fused multiply-adds alone move this kernel's results by a like amount.
    IllConditioned,
    /// Under `--fp=strict`, they have the bits of `-ffp-contract=off`.
    Strict,
    /// The calls by hand agree with the built-in loops at a small size.
    SmallSize,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Failed(String),
    #[error("{0}")]
    TimedOut(String),
    #[error("{0}")]
    Wrong(String),
    #[error("there is no reference: {0}")]
    Unchecked(String),
}

impl Failure {
    pub fn during(mut self, step: &str) -> Self {
        let (Self::Failed(text) | Self::TimedOut(text) | Self::Wrong(text) | Self::Unchecked(text)) = &mut self;
        *text = format!("in {step}, {text}");
        self
    }

    /// What follows for the others when it is the reference that failed.
    pub fn of_reference(&self) -> Self {
        Self::Unchecked(self.to_string())
    }
}

impl Cell {
    pub fn timed(samples: Vec<f64>, peak_bytes: u64, check: Option<Check>) -> Self {
        let seconds = samples.iter().copied().reduce(f64::min);
        Self { status: "ok", check, seconds, samples, peak_bytes: Some(peak_bytes), ..Self::default() }
    }

    pub fn failed(failure: &Failure) -> Self {
        let status = match failure {
            Failure::Failed(_) => "failed",
            Failure::TimedOut(_) => "timeout",
            Failure::Wrong(_) => "wrong",
            Failure::Unchecked(_) => "unchecked",
        };
        Self { status, message: Some(failure.to_string()), ..Self::default() }
    }
}

impl Row {
    pub fn new(name: &str, size: Size) -> Self {
        Self { name: name.into(), size, speedup: SpeedUps::new(), reference_peak_bytes: None, results: BTreeMap::new() }
    }

    /// Ours must come first.
    pub fn add(&mut self, name: String, cell: Cell) {
        if let (Some(ours), Some(theirs)) = (self.seconds(SUBJECT), cell.seconds) {
            self.speedup.insert(name.clone(), theirs / ours);
        }
        self.results.insert(name, cell);
    }

    pub fn seconds(&self, contender: &str) -> Option<f64> {
        self.results.get(contender)?.seconds
    }
}

impl Report {
    pub(crate) fn new(contenders: Vec<String>, absent: Vec<Absent>, settings: &Settings) -> Self {
        let facts = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let processor = facts.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        Self {
            processor: processor.map_or("an unknown processor", |(_, name)| name.trim()).into(),
            threads: settings.threads(),
            contenders,
            absent,
            interrupted: false,
            kernels: Vec::new(),
            geomean: SpeedUps::new(),
            geomean_by_size: BTreeMap::new(),
        }
    }

    pub(crate) fn add(&mut self, row: Row) {
        let size = row.size;
        self.kernels.push(row);
        self.geomean = speed_ups(self.kernels.iter());
        self.geomean_by_size.insert(size, speed_ups(self.kernels.iter().filter(|row| row.size == size)));
    }

    /// The kernels for which a build by `raise-cc` did not give results that are known to be right.
    pub fn faults(&self) -> Vec<&str> {
        let is_fault = |cell: &Cell| cell.is_ours && cell.seconds.is_none();
        let rows = self.kernels.iter().filter(|row| row.results.values().any(is_fault));
        rows.map(|row| row.name.as_str()).unique().collect()
    }

    /// Such as "AMD EPYC, 2 threads".
    pub(crate) fn machine(&self) -> String {
        format!("{}, {} thread{}", self.processor, self.threads, if self.threads == 1 { "" } else { "s" })
    }
}

/// Each peer's mean is over the kernels that it got right.
fn speed_ups<'a>(rows: impl Iterator<Item = &'a Row>) -> SpeedUps {
    let by_peer = rows.flat_map(|row| row.speedup.clone()).into_group_map();
    by_peer.into_iter().map(|(peer, ratios)| (peer, geometric_mean(&ratios))).collect()
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}
