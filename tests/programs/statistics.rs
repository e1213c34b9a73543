//! What a program says of its kernels under `RAISE_STATS=1`, against what the case expects.

use crate::case::{Calls, Case, Nest};

/// One line: "raise: FILE:LINE in FUNCTION (TACTICS): VERB TIMES times, DETAIL".
#[derive(Debug)]
struct Tally<'a> {
    line: usize,
    ran: bool,
    times: u64,
    detail: &'a str,
}

impl<'a> Tally<'a> {
    fn parse(text: &'a str, file_name: &str) -> Option<Self> {
        let (line, rest) = text.split_once(&format!("{file_name}:"))?.1.split_once(' ')?;
        let (verb, rest) = rest.split_once("): ")?.1.split_once(' ')?;
        let (times, detail) = rest.split_once(' ')?;
        Some(Self { line: line.parse().ok()?, ran: verb == "ran", times: times.parse().ok()?, detail })
    }
}

/// Of the kernels for the GPU, or of the others.
pub fn of_kernels(case: &Case, on_gpu: bool, stderr: &str) -> Vec<String> {
    let lines = stderr.lines().filter(|line| line.contains("(GPU: ") == on_gpu);
    let tallies: Vec<_> = lines.filter_map(|text| Tally::parse(text, case.file_name())).collect();
    let fault = |nest: &Nest| {
        let expected = if on_gpu { &nest.gpu_calls } else { &nest.calls };
        let seen: Vec<_> = tallies.iter().filter(|tally| tally.line == nest.line).collect();
        let is_met = expected.is_empty() || holds(expected, &seen);
        (!is_met).then(|| format!("line {}: expected {expected:?}, saw {seen:?}", nest.line))
    };
    case.nests.iter().filter_map(fault).collect()
}

pub fn faults(case: &Case, library: Option<&str>, stderr: &str) -> Vec<String> {
    let idle = |routine: &String| {
        let (name, times) =
            routine.split_once(' ').map_or((&routine[..], String::new()), |(name, n)| (name, format!("{n} ")));
        let expected = format!("raise: {name} ({}): ran {times}", library?);
        (!stderr.contains(&expected)).then(|| format!("expected `{expected}` in:\n{stderr}"))
    };
    let unloaded = stderr.lines().filter(|line| line.contains("the library can be loaded")).map(String::from);
    of_kernels(case, false, stderr).into_iter().chain(case.routines.iter().filter_map(idle)).chain(unloaded).collect()
}

/// Whether each expectation is met, and each tally was expected.
fn holds(expected: &[Calls], seen: &[&Tally]) -> bool {
    let describes = |calls: &Calls, tally: &Tally| match calls {
        Calls::Ran { times } => tally.ran && times.is_none_or(|times| times == tally.times),
        Calls::Declined { claim } => !tally.ran && tally.detail.contains(claim),
        Calls::None => false,
    };
    expected.iter().all(|calls| matches!(calls, Calls::None) || seen.iter().any(|tally| describes(calls, tally)))
        && seen.iter().all(|tally| expected.iter().any(|calls| describes(calls, tally)))
}
