//! What the reports of a project add up to.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::{Failure, Project};
use crate::explain::report::{Fate, Nest, Report};

/// How often each name occurs.
type Tally = BTreeMap<String, usize>;

#[derive(Serialize)]
pub struct Summary {
    files: usize,
    analysed: usize,
    failed: usize,
    nests: usize,
    optimised: usize,
    /// Operations by tactic. A kernel with none counts as `loops`.
    tactics: Tally,
    /// Nests that stay as written, by the remark's code.
    causes: Tally,
    /// Files, by reason.
    steps_aside: Tally,
}

fn tally<'a>(names: impl Iterator<Item = &'a str>) -> Tally {
    names.map(str::to_owned).counts().into_iter().collect()
}

fn tactics(nest: &Nest) -> impl Iterator<Item = &str> {
    let operations = nest.operations.iter().filter(|_| nest.outcome == Fate::Raised);
    operations.map(|operation| operation.tactic.as_str()).chain((nest.outcome == Fate::Loops).then_some("loops"))
}

impl Summary {
    pub fn of(reports: &[Report], failures: &[Failure]) -> Self {
        let nests = || reports.iter().flat_map(|report| &report.nests);
        Self {
            files: reports.len() + failures.len(),
            analysed: reports.iter().filter(|report| report.steps_aside.is_none()).count(),
            failed: failures.len(),
            nests: nests().count(),
            optimised: nests().filter(|nest| nest.is_optimised()).count(),
            tactics: tally(nests().flat_map(tactics)),
            causes: tally(nests().filter_map(|nest| Some(nest.remark.as_ref()?.code.as_str()))),
            steps_aside: tally(reports.iter().filter_map(|report| report.steps_aside.as_deref())),
        }
    }
}

/// Each file that has something to tell, and then the totals.
pub fn render(Project { files, failures, summary }: &Project) -> String {
    let failures = failures.iter().map(|Failure { file, error }| format!("{file}: failed: {error}"));
    let Summary { files: all, analysed, failed, nests, optimised, .. } = summary;
    let aside = all - analysed - failed;
    let totals = format!(
        "Files: {analysed} analysed, {aside} stepped aside from, {failed} failed\n\
         Loop nests: {optimised} of {nests} optimised"
    );
    let sections = [
        files.iter().flat_map(lines).chain(failures).join("\n"),
        table("Optimised, by tactic", &summary.tactics),
        table("Left as written, by cause", &summary.causes),
        table("Stepped aside, by reason", &summary.steps_aside),
        totals,
    ];
    sections.iter().filter(|section| !section.is_empty()).join("\n\n")
}

fn lines(report: &Report) -> Vec<String> {
    let kernels = report.nests.iter().filter(|nest| nest.is_optimised()).map(|nest| {
        let Nest { location, function, .. } = nest;
        format!("    {}:{} in {function}: {}", location.file, location.line, tactics(nest).unique().join(", "))
    });
    let kernels: Vec<_> = kernels.collect();
    let heading = match &report.steps_aside {
        Some(reason) => format!("{}: steps aside, because {reason}", report.file),
        None if report.nests.is_empty() => return Vec::new(),
        None => format!("{}: {} of {} optimised", report.file, kernels.len(), report.nests.len()),
    };
    [vec![heading], kernels].concat()
}

fn table(title: &str, tally: &Tally) -> String {
    let rows = tally.iter().sorted_by_key(|(_, count)| Reverse(**count));
    let rows = rows.map(|(name, count)| format!("\n{count:>7}  {name}")).join("");
    if rows.is_empty() { rows } else { format!("{title}:{rows}") }
}
