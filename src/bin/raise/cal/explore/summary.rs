//! What an exploration prints.

use std::fmt::Write;
use std::path::Path;

use itertools::Itertools;
use raise_explore::findings::Findings;

use super::stored::{BUFFERS, MAPPING, REPORT};

const MOST_ACTORS: usize = 5;

pub fn text(findings: &Findings, folder: &Path) -> String {
    let time = |seconds: Option<f64>| seconds.map_or("-".into(), |it| format!("{:.2} ms", it * 1e3));
    let mut text = format!(
        "{}: {} firings\n\n{:<12} {:>12} {:>12}\n",
        findings.network, findings.firings, "mapping", "predicted", "measured"
    );
    for it in &findings.candidates {
        let verdict = if it.is_recommended { "  recommended" } else { "" };
        writeln!(text, "{:<12} {:>12} {:>12}{verdict}", it.name, time(it.predicted), time(it.measured)).ok();
    }
    let critical =
        findings.actors.iter().filter(|it| it.critical > 0.0).sorted_by(|a, b| b.critical.total_cmp(&a.critical));
    let shares =
        critical.take(MOST_ACTORS).map(|it| format!("{} {:.0}%", it.name, 100.0 * it.critical / findings.predicted));
    let shares = shares.pad_using(1, |_| "no actor".into());
    writeln!(text, "\nOn the critical path: {}.", shares.format(", ")).ok();
    if let Some([mean, most]) = findings.errors().map(|errors| errors.map(|it| it * 100.0)) {
        let count = findings.samples.len();
        writeln!(text, "The error over {count} random mappings is {mean:.1}% in the mean, and {most:.1}% at most.")
            .ok();
    }
    findings.remarks.iter().for_each(|remark| text += &format!("{remark}\n"));
    let [mapping, buffers, report] = [MAPPING, BUFFERS, REPORT].map(|name| folder.join(name).display().to_string());
    text + &format!("To use the mapping, build with --config {mapping} --config {buffers}. The report is {report}.\n")
}
