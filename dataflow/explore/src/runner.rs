//! Real runs of the program.

use crate::mapping::Mapping;
use crate::{Error, Result};

/// Runs are repeated for about so many seconds each, within these bounds. The fastest counts.
const SECONDS_PER_SUBJECT: f64 = 0.8;
const REPEATS: (usize, usize) = (2, 15);

pub trait Runner {
    fn run(&mut self, subject: &Subject) -> Result<Run>;
}

#[derive(Clone)]
pub struct Subject {
    pub mapping: Mapping,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Plain,
    /// The program reports the time of each node.
    Timed,
    /// The runtime places the nodes itself, on at most so many threads.
    Automatic(usize),
}

/// In nanoseconds.
#[derive(Clone, Default)]
pub struct Run {
    /// That of the whole process.
    pub time: f64,
    /// If it was timed, that of the network alone, and an entry for each node.
    pub inner: f64,
    pub nodes: Vec<Usage>,
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub time: f64,
    pub calls: f64,
    pub is_on_gpu: bool,
}

impl Run {
    /// Reads what a timed program has written.
    pub fn timed(time: f64, report: &str, nodes: usize) -> Option<Self> {
        let mut lines = report.lines();
        let mut run = Self { time, inner: lines.next()?.parse().ok()?, nodes: vec![Usage::default(); nodes] };
        for line in lines {
            let [node, time, calls, side] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
            let usage = Usage { time: time.parse().ok()?, calls: calls.parse().ok()?, is_on_gpu: side == "gpu" };
            *run.nodes.get_mut(node.parse::<usize>().ok()?)? = usage;
        }
        Some(run)
    }
}

pub(crate) fn repeats(seconds: f64) -> usize {
    ((SECONDS_PER_SUBJECT / seconds) as usize).clamp(REPEATS.0, REPEATS.1)
}

/// The fastest run of each subject, or how it failed. They take turns, so that a slow spell of the machine hits all.
pub(crate) fn fastest(runner: &mut dyn Runner, subjects: &[Subject], repeats: usize) -> Result<Vec<Result<Run>>> {
    let mut best: Vec<Result<Run>> =
        subjects.iter().map(|_| Ok(Run { time: f64::INFINITY, ..Run::default() })).collect();
    for _ in 0..repeats {
        for (subject, best) in subjects.iter().zip(&mut best) {
            let Ok(Run { time, .. }) = *best else { continue };
            match runner.run(subject) {
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                Ok(run) if run.time >= time => {}
                outcome => *best = outcome,
            }
        }
    }
    Ok(best)
}
