//! Real runs of the program.

use std::ops::RangeInclusive;

use itertools::izip;

use crate::mapping::Mapping;
use crate::{Error, Result};

/// Runs are repeated for about so many seconds each and in all, and so many times longer on a busy machine.
const SECONDS_PER_SUBJECT: f64 = 0.6;
const SECONDS_IN_ALL: f64 = 3.0;
const PATIENCE: f64 = 5.0;
const ROUNDS: (usize, usize) = (2, 40);
/// A round is quiet if at most a third of its runs take more than this many times their best.
const SLOW: f64 = 1.06;
const QUIET_ROUNDS: usize = 4;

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

/// How often to run so many subjects that take so long: at least, and at most.
pub(crate) fn rounds(seconds: f64, subjects: usize) -> RangeInclusive<usize> {
    let rounds = SECONDS_PER_SUBJECT.max(SECONDS_IN_ALL / subjects as f64) / seconds;
    let [least, most] = [rounds, PATIENCE * rounds].map(|it| (it as usize).clamp(ROUNDS.0, ROUNDS.1));
    least..=most
}

/// The fastest run of each subject, or how it failed. They take turns, so that a slow spell of the machine hits all,
/// and go on until some rounds were clear of such spells, or it `is_late`.
pub(crate) fn fastest(
    runner: &mut dyn Runner,
    subjects: &[Subject],
    rounds: RangeInclusive<usize>,
    is_late: &dyn Fn() -> bool,
) -> Result<Vec<Result<Run>>> {
    let mut best: Vec<Result<Run>> =
        subjects.iter().map(|_| Ok(Run { time: f64::INFINITY, ..Run::default() })).collect();
    let mut history: Vec<Vec<f64>> = Vec::new();
    while history.len() < *rounds.end() && (history.len() < ROUNDS.0 || !is_late()) {
        let mut times = vec![0.0; subjects.len()];
        for (subject, best, time) in izip!(subjects, &mut best, &mut times) {
            let Ok(Run { time: record, .. }) = *best else { continue };
            match runner.run(subject) {
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                Ok(run) if run.time >= record => *time = run.time,
                outcome => (*time, *best) = (outcome.as_ref().map_or(0.0, |run| run.time), outcome),
            }
        }
        history.push(times);
        let is_quiet = |times: &&Vec<f64>| {
            let is_slow = |(&time, best): (&f64, &Result<Run>)| best.as_ref().is_ok_and(|it| time > it.time * SLOW);
            3 * times.iter().zip(&best).map(is_slow).filter(|&it| it).count() <= subjects.len()
        };
        if history.len() >= *rounds.start() && history.iter().filter(is_quiet).count() >= QUIET_ROUNDS {
            break;
        }
    }
    Ok(best)
}
