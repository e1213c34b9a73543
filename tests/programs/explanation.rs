//! What `raise explain --json` says of each nest, against what the case expects.

use std::collections::BTreeSet;

use serde::Deserialize;

use crate::case::{Case, Nest, Verdict};

#[derive(Deserialize)]
struct Report {
    nests: Vec<Reported>,
    notes: Vec<Remark>,
    #[serde(default)]
    gpu: Vec<OnGpu>,
}

#[derive(Deserialize)]
struct OnGpu {
    location: Location,
    routines: Vec<String>,
    kernels: Vec<String>,
}

#[derive(Deserialize)]
struct Reported {
    location: Location,
    operations: Vec<Operation>,
    remark: Option<Remark>,
}

#[derive(Deserialize)]
struct Location {
    file: String,
    line: usize,
}

#[derive(Deserialize)]
struct Operation {
    tactic: String,
}

#[derive(Deserialize)]
struct Remark {
    code: String,
    message: String,
    help: Option<String>,
    location: Location,
}

impl Reported {
    fn verdict(&self) -> Verdict {
        match &self.remark {
            Some(remark) => Verdict::Left { cause: remark.code.clone() },
            None => {
                let all = self.operations.iter().map(|raised| raised.tactic.clone());
                let (minor, major): (BTreeSet<_>, BTreeSet<_>) =
                    all.partition(|name| ["axpy", "copy", "scal"].contains(&&**name));
                Verdict::Kernel { tactics: if major.is_empty() { minor } else { major } }
            }
        }
    }
}

pub fn faults(case: &Case, json: &[u8]) -> serde_json::Result<Vec<String>> {
    let mut report: Report = serde_json::from_slice(json)?;
    report.nests.retain(|nest| nest.location.file.ends_with(case.file_name()));
    let fault = |Nest { line, verdict, .. }: &Nest| {
        let expected = verdict.as_ref()?;
        // Of several nests that start on one line, the first is the outermost.
        let Some(reported) = report.nests.iter().find(|reported| reported.location.line == *line) else {
            return Some(format!("line {line}: expected {expected:?}, but no nest starts there"));
        };
        let (found, why) = (reported.verdict(), reported.remark.as_ref().map_or("", |remark| &remark.message));
        (found != *expected).then(|| format!("line {line}: expected {expected:?}, found {found:?} {why}"))
    };
    let lacks_note = |Nest { line, note, .. }: &Nest| {
        let (expected, here) = (note.as_ref()?, report.notes.iter().filter(|note| note.location.line == *line));
        let said: Vec<_> = here.flat_map(|note| note.help.iter().chain([&note.message])).collect();
        (!said.iter().any(|text| text.contains(expected)))
            .then(|| format!("line {line}: expected `{expected}`, found {said:?}"))
    };
    let differs_on_gpu = |Nest { line, on_gpu, .. }: &Nest| {
        let (expected, region) = (on_gpu.as_ref()?, report.gpu.iter().find(|region| region.location.line == *line));
        let parts = region.into_iter().flat_map(|region| region.routines.iter().chain(&region.kernels));
        let found: BTreeSet<_> = parts.map(|name| name.trim_end_matches(char::is_numeric).to_owned()).collect();
        (found != *expected).then(|| format!("line {line}: expected {expected:?} on the GPU, found {found:?}"))
    };
    Ok(case.nests.iter().flat_map(|nest| [fault(nest), lacks_note(nest), differs_on_gpu(nest)]).flatten().collect())
}
