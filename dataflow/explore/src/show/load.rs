//! Where the time goes: on each partition, and on the critical path.

use itertools::Itertools;
use maud::{Markup, html};

use super::text::{count, name, percent, plain, time};
use super::{bar, colour, largest, length, note, partition_key, plot, share, table};
use crate::findings::{Actor, Findings};

/// An actor with less than this share of the axis is too thin to see, so it is counted with its like.
const THINNEST: f64 = 0.004;
/// With less than this share, it has no room for a name.
const NARROWEST_NAMED: f64 = 0.05;

/// The actors that take any of some time, from the most to the least.
fn ranked(findings: &Findings, time: fn(&Actor) -> f64) -> Vec<&Actor> {
    findings.actors.iter().filter(|it| time(it) > 0.0).sorted_by(|a, b| time(b).total_cmp(&time(a))).collect()
}

pub fn section(findings: &Findings) -> Markup {
    let stacks = ranked(findings, |it| it.busy).into_iter().into_group_map_by(|it| it.partition);
    if stacks.is_empty() {
        return note("No actor takes any time.");
    }
    let longest = largest(findings.partitions.iter().map(|it| it.busy).chain([findings.predicted]));
    html! {
        p.note {
            "The time for which each partition is busy, by actor, and as a part of the predicted "
            (time(findings.predicted)) "."
            @if longest > findings.predicted { " Actors on the GPU overlap, so their sum may exceed it." }
        }
        div.lanes {
            @for (index, partition) in findings.partitions.iter().enumerate() {
                (partition_key(findings, index))
                div.stack.(colour(index)) { (stack(stacks.get(&index).map_or(&[], Vec::as_slice), longest)) }
                span.number { (percent(partition.busy / findings.predicted)) }
            }
            (plot::ruler(longest))
        }
    }
}

fn stack(actors: &[&Actor], whole: f64) -> Markup {
    let (wide, thin) = actors.split_at(actors.partition_point(|it| share(it.busy, whole) >= THINNEST));
    let rest = thin.iter().map(|it| it.busy).sum();
    html! {
        @for actor in wide {
            @let part = share(actor.busy, whole);
            span style={ "width:" (length(part)) } title={ (plain(&actor.name)) ": " (time(actor.busy)) } {
                @if part >= NARROWEST_NAMED { bdi { (plain(&actor.name)) } }
            }
        }
        @if !thin.is_empty() {
            span style={ "width:" (length(share(rest, whole))) } title={ (thin.len()) " more: " (time(rest)) } {}
        }
    }
}

pub fn critical_path(findings: &Findings) -> Markup {
    let (actors, overhead) = (ranked(findings, |it| it.critical), findings.critical_overhead);
    let whole = actors.iter().map(|it| it.critical).sum::<f64>() + overhead;
    if whole == 0.0 {
        return note("There is no critical path.");
    }
    let longest = largest(actors.iter().map(|it| it.critical).chain([overhead]));
    let cells = |class: &str, seconds: f64| {
        html! {
            td.number { (percent(seconds / whole)) }
            td.bars { div.meter { (bar(class, share(seconds, longest))) } }
            td.number.optional { (time(seconds)) }
        }
    };
    let row = |it: &&Actor| {
        html! {
            td.name { (name(&it.name)) }
            (cells(&colour(it.partition), it.critical))
            td { (partition_key(findings, it.partition)) }
            td.number.optional { (time(it.busy)) }
            td.number.optional { (count(it.firings)) }
        }
    };
    let mut rows = actors.iter().map(row).collect_vec();
    let overhead_row =
        html! { td { em { "starting and waking threads" } } (cells("grey", overhead)) td colspan="3" {} };
    rows.insert(actors.partition_point(|it| it.critical > overhead), overhead_row);
    let head = html! {
        th { "Actor" } th.number { "Share" } th.bars {} th.number.optional { "On the path" } th { "Partition" }
        th.number.optional { "Busy" } th.number.optional { "Firings" }
    };
    html! {
        p.note { "The chain of calls, each waiting for the one before, that sets the time of the run." }
        (table(head, &rows))
    }
}
