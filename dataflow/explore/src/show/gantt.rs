//! The timeline as a strip for each partition. It is binned, so its size does not grow with the number of calls.

use itertools::Itertools;
use maud::{Markup, html};

use super::text::{counted, time};
use super::{colour, largest, note, partition_key, plot, share};
use crate::findings::{Call, Findings};

const MOST_BINS: usize = 480;
const MOST_BINS_IN_ALL: usize = 12_000;
/// The heights that a bin can have.
const LEVELS: f64 = 8.0;

pub fn section(findings: &Findings) -> Markup {
    let span = largest(findings.timeline.iter().map(|it| it.end));
    if span == 0.0 || findings.partitions.is_empty() {
        return note("No calls were recorded.");
    }
    let bins = (MOST_BINS_IN_ALL / findings.partitions.len()).clamp(1, MOST_BINS);
    let lanes = findings.timeline.iter().into_group_map_by(|it| findings.actors.get(it.actor).map(|it| it.partition));
    html! {
        p.note {
            (counted(findings.timeline.len() as u64, "call"))
            @if span < 0.99 * findings.predicted { " in the first " (time(span)) " of the run" }
            ". The height is the part of each " (time(span / bins as f64)) " for which a partition is busy, and the"
            " black band below it is the part for which it is on the critical path."
        }
        div.lanes {
            @for partition in 0..findings.partitions.len() {
                @let calls = lanes.get(&Some(partition)).into_iter().flatten().copied();
                (partition_key(findings, partition))
                div.strip.(colour(partition)) {
                    (skyline("busy", &coverage(calls.clone(), span, bins)))
                    (skyline("critical", &coverage(calls.filter(|it| it.is_critical), span, bins)))
                }
                span {}
            }
            (plot::ruler(span))
        }
    }
}

/// The part of each bin in which any of the calls runs.
fn coverage<'a>(calls: impl Iterator<Item = &'a Call>, span: f64, bins: usize) -> Vec<f64> {
    let (mut covered, mut reached) = (vec![0.0; bins], 0.0);
    for call in calls.filter(|it| it.start <= it.end) {
        let [start, end] = [call.start, call.end].map(|it| (share(it, span) * bins as f64).max(reached));
        for (bin, part) in covered.iter_mut().enumerate().take(end.ceil() as usize).skip(start as usize) {
            *part += end.min(bin as f64 + 1.0) - start.max(bin as f64);
        }
        reached = end;
    }
    covered
}

fn skyline(class: &str, coverage: &[f64]) -> Markup {
    // A bin with any work in it shows.
    let levels = coverage.iter().map(|&it| if it > 0.0 { (it * LEVELS).round().max(1.0) } else { 0.0 });
    let outline = levels.dedup_with_count().map(|(bins, level)| format!("V{}h{bins}", LEVELS - level)).join("");
    html! {
        svg class=(class) viewBox={ "0 0 " (coverage.len()) " " (LEVELS) } preserveAspectRatio="none" {
            path d={ "M0 " (LEVELS) (outline) "V" (LEVELS) "z" } {}
        }
    }
}
