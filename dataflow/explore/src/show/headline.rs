//! The recommendation, and how it compares with the other candidates.

use maud::{Markup, html};

use super::text::{counted, measure, name, plain, time, time_if_any};
use super::{bar, largest, note, share, table};
use crate::findings::{Candidate, Findings};

pub fn section(findings: &Findings) -> Markup {
    let others = findings.candidates.iter().filter(|it| !it.is_recommended);
    html! {
        header {
            h1 { "Mapping of " (name(&findings.network)) }
            p.note {
                "For " (counted(findings.cores as u64, "core")) ", explored on a machine with " (findings.processors)
                ". The run has " (counted(findings.firings, "firing")) "."
            }
            div.figures {
                div { b { (time(findings.predicted)) } "predicted" }
                div { b { (time_if_any(findings.measured)) } @if findings.measured.is_none() { "not " } "measured" }
                @for other in others.take(2) {
                    @if let Some((gain, basis)) = gain(findings, other) {
                        div { b { (measure(gain, "×")) } "the speed of " (name(&other.name)) ", " (basis) }
                    }
                }
            }
            @if !findings.remarks.is_empty() {
                div.remarks { @for remark in &findings.remarks { p { (plain(remark)) } } }
            }
            (candidates(findings))
        }
    }
}

/// The recommendation's speed-up over a candidate. A measurement is never divided by a prediction.
fn gain(findings: &Findings, other: &Candidate) -> Option<(f64, &'static str)> {
    let ratio = |theirs: Option<f64>, ours: Option<f64>| Some(theirs? / ours?).filter(|it| it.is_finite());
    let measured = ratio(other.measured, findings.measured).map(|it| (it, "measured"));
    measured.or(ratio(other.predicted, Some(findings.predicted)).map(|it| (it, "predicted")))
}

fn candidates(findings: &Findings) -> Markup {
    if findings.candidates.is_empty() {
        return note("No candidates were compared.");
    }
    let longest = largest(findings.candidates.iter().flat_map(|it| [it.predicted, it.measured]).flatten());
    let head = html! {
        th { "Candidate" }
        th.number { i.swatch.pale {} "Predicted" }
        th.number { i.swatch.deep {} "Measured" }
        th.bars.optional {}
        th.number { "Gain over it" }
    };
    let row = |it: &Candidate| {
        html! {
            td { @if it.is_recommended { b { (name(&it.name)) } } @else { (name(&it.name)) } }
            td.number { (time_if_any(it.predicted)) }
            td.number { (time_if_any(it.measured)) }
            td.bars.optional {
                div.meter.thin { (bar("pale", share(it.predicted.unwrap_or(0.0), longest))) }
                div.meter.thin { (bar("deep", share(it.measured.unwrap_or(0.0), longest))) }
            }
            td.number {
                @if it.is_recommended { b { "recommended" } }
                @else if let Some((gain, basis)) = gain(findings, it) { (measure(gain, "× ")) small { (basis) } }
            }
        }
    };
    table(head, &findings.candidates.iter().map(row).collect::<Vec<_>>())
}
