//! What an exploration found, as plain data. Times are in seconds, and are predictions unless they are called measured.

use serde::Serialize;

/// All but `candidates`, `samples` and `progress` is about the recommended mapping.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Findings {
    pub network: String,
    pub firings: u64,
    /// How many cores the mapping is for, and how many this machine has.
    pub cores: usize,
    pub processors: usize,
    pub predicted: f64,
    /// Absent if it could not be run here, or the search was interrupted first.
    pub measured: Option<f64>,
    /// Sentences that the reader must see, such as that all times are predictions.
    pub remarks: Vec<String>,
    pub partitions: Vec<Partition>,
    /// In topological order, as far as cycles allow.
    pub actors: Vec<Actor>,
    pub channels: Vec<Channel>,
    /// The part of the critical path that is no actor's: starting, and waking threads.
    pub critical_overhead: f64,
    pub candidates: Vec<Candidate>,
    /// Random mappings, by which the estimate can be judged. There may be none.
    pub samples: Vec<Sample>,
    pub progress: Vec<Progress>,
    /// In the order of their starts. It may stop before the run does.
    #[serde(skip)]
    pub timeline: Vec<Call>,
}

/// A thread of the CPU, or the GPU.
#[derive(Clone, Debug, Serialize)]
pub struct Partition {
    /// Such as `core 1` or `GPU`.
    pub name: String,
    pub is_gpu: bool,
    /// The actors on the GPU overlap, so there it may exceed the time of the run.
    pub busy: f64,
}

/// An instance, or one of the network's own ports.
#[derive(Clone, Debug, Serialize)]
pub struct Actor {
    pub name: String,
    /// Empty for a port.
    pub class: String,
    pub partition: usize,
    pub firings: u64,
    pub busy: f64,
    /// Its time on the critical path.
    pub critical: f64,
}

/// Sizes are in tokens.
#[derive(Clone, Debug, Serialize)]
pub struct Channel {
    /// The position of the actor at each end, and the name of its port.
    pub writer: (usize, String),
    pub reader: (usize, String),
    pub token_bytes: usize,
    pub tokens: u64,
    pub capacity: u64,
    /// Whether the search chose that capacity.
    pub is_chosen: bool,
    /// With these capacities together, the traced run ends. Absent if there was no time to find them.
    pub smallest: Option<u64>,
    /// The most tokens that it holds, and their mean over time.
    pub peak: u64,
    pub mean: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Candidate {
    /// Such as `one thread`, `automatic` or `search 2`.
    pub name: String,
    /// Absent for the automatic mapping, which changes as the program runs.
    pub predicted: Option<f64>,
    pub measured: Option<f64>,
    pub is_recommended: bool,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Sample {
    pub predicted: f64,
    pub measured: f64,
}

/// One step of the search.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Progress {
    /// Measured from the start of the search.
    pub elapsed: f64,
    pub current: f64,
    pub best: f64,
}

/// One turn of an actor.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub actor: usize,
    pub start: f64,
    pub end: f64,
    pub firings: u64,
    pub is_critical: bool,
}

impl Findings {
    /// The mean and the largest error of the predictions for the samples, as parts of the measured times.
    pub fn errors(&self) -> Option<[f64; 2]> {
        let errors = self.samples.iter().map(|it| (it.predicted - it.measured).abs() / it.measured);
        Some([errors.clone().sum::<f64>() / self.samples.len() as f64, errors.reduce(f64::max)?])
    }
}
