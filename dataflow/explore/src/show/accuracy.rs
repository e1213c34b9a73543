//! How far the recommendation can be trusted: the error of the predictions, and the course of the search.

use itertools::Itertools;
use maud::{Markup, html};

use super::plot::Plot;
use super::text::{counted, percent, plain, time};
use super::{largest, note};
use crate::findings::{Findings, Progress};

/// A longer search is thinned to about so many steps.
const MOST_STEPS: usize = 600;

pub fn section(findings: &Findings) -> Markup {
    let samples = findings.samples.iter().map(|it| ("sample", "random mapping", (it.measured, it.predicted)));
    let candidates = findings.candidates.iter().sorted_by_key(|it| it.is_recommended).filter_map(|it| {
        let class = if it.is_recommended { "recommended" } else { "candidate" };
        Some((class, it.name.as_str(), (it.measured?, it.predicted?)))
    });
    let points = samples.chain(candidates).filter(|(.., (x, y))| x.is_finite() && y.is_finite()).collect_vec();
    if points.is_empty() {
        return note("No mapping was both predicted and measured.");
    }
    let end = largest(points.iter().flat_map(|&(.., (x, y))| [x, y]));
    let plot = Plot::over([end], [end]);
    let marks = html! {
        (plot.line("identity", [(0.0, 0.0), (2.0 * end, 2.0 * end)]))
        @for &(class, name, (x, y)) in &points {
            (plot.dot(class, (x, y), &format!("{}\npredicted {}, measured {}", plain(name), time(y), time(x))))
        }
    };
    html! {
        p.note {
            @if let Some([mean, most]) = findings.errors() {
                "Over " (counted(findings.samples.len() as u64, "random mapping")) ", the mean error is "
                b { (percent(mean)) } " and the largest is " b { (percent(most)) } "."
            } @else { "No random mappings were measured, so the error is not known." }
            " A mapping below the line is slower than predicted."
        }
        p.legend {
            @for class in points.iter().map(|it| it.0).dedup() {
                span.key { svg { circle class=(class) cx="8" cy="8" r="4" {} } (class) }
            }
        }
        (plot.frame("square", ["measured", "predicted"], marks))
    }
}

pub fn progress(findings: &Findings) -> Markup {
    let is_finite = |it: &&Progress| [it.elapsed, it.current, it.best].iter().all(|it| it.is_finite());
    let steps = findings.progress.iter().filter(is_finite).collect_vec();
    let (Some(&first), Some(&last)) = (steps.first(), steps.last()) else {
        return note("The search took no steps.");
    };
    let found = steps.iter().find(|it| it.best <= last.best).map_or(last.elapsed, |it| it.elapsed);
    let shown = steps.iter().copied().step_by(steps.len().div_ceil(MOST_STEPS)).chain([last]).collect_vec();
    let plot = Plot::over([last.elapsed], shown.iter().flat_map(|it| [it.current, it.best]));
    let stairs = shown.iter().tuple_windows().flat_map(|(a, b)| [(a.elapsed, a.best), (b.elapsed, a.best)]);
    let marks = html! {
        (plot.line("current", shown.iter().map(|it| (it.elapsed, it.current))))
        (plot.line("best", stairs.chain([(last.elapsed, last.best)])))
        (plot.dot("recommended", (found, last.best), &time(last.best)))
    };
    html! {
        p.note {
            "The search began at " (time(first.best)) ", reached " (time(last.best)) " after " (time(found))
            ", and stopped after " (time(last.elapsed)) "."
        }
        p.legend { span.key { i.rule.current {} "current mapping" } span.key { i.rule.best {} "best so far" } }
        (plot.frame("wide", ["time spent searching", "predicted"], marks))
    }
}
