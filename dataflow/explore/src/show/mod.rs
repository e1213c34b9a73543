//! The report and the timeline.
//!
//! All markup goes through `maud`, which escapes what it is given, and all names through `text::plain`.

mod accuracy;
mod buffers;
mod gantt;
mod headline;
mod layout;
mod load;
mod network;
mod plot;
#[cfg(test)]
mod tests;
mod text;
mod trace;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::findings::Findings;
use text::{name, plain};
pub use trace::timeline;

/// How many colours the style sheet has for partitions.
const COLOURS: usize = 9;
/// How many rows of a table show before it is unfolded.
const FIRST_ROWS: usize = 12;

/// One HTML page, which needs no other file and runs no script.
pub fn report(findings: &Findings) -> String {
    let sections = [
        ("Network", network::section(findings)),
        ("Load", load::section(findings)),
        ("Critical path", load::critical_path(findings)),
        ("Timeline", gantt::section(findings)),
        ("Buffers", buffers::section(findings)),
        ("Predicted against measured time", accuracy::section(findings)),
        ("Progress of the search", accuracy::progress(findings)),
    ];
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8" {}
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'" {}
                meta name="viewport" content="width=device-width, initial-scale=1" {}
                title { "Mapping of " (plain(&findings.network)) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                (headline::section(findings))
                @for (title, content) in sections { section { h2 { (title) } (content) } }
            }
        }
    };
    page.into_string()
}

/// The class that sets a partition's colour.
fn colour(partition: usize) -> String {
    format!("p{}", partition % COLOURS)
}

fn partition_name(findings: &Findings, partition: usize) -> &str {
    findings.partitions.get(partition).map_or("", |it| &it.name)
}

/// Colours repeat, and not everyone tells them apart, so a name goes with each.
fn partition_key(findings: &Findings, partition: usize) -> Markup {
    html! { span.key { i.swatch.(colour(partition)) {} (name(partition_name(findings, partition))) } }
}

fn note(sentence: &str) -> Markup {
    html! { p.note { (sentence) } }
}

/// A part of a whole, kept within 0 and 1 whatever they are.
fn share(part: f64, whole: f64) -> f64 {
    let share = part / whole;
    if share.is_finite() { share.clamp(0.0, 1.0) } else { 0.0 }
}

/// The largest of the finite values, and 0 at least.
fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().filter(|it| it.is_finite()).fold(0.0, f64::max)
}

/// A share as a length in CSS or SVG.
fn length(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}

fn bar(class: &str, share: f64) -> Markup {
    html! { i class=(class) style={ "width:" (length(share)) } {} }
}

/// A long one is folded after its first rows.
fn table(head: Markup, rows: &[Markup]) -> Markup {
    let (first, rest) = rows.split_at(if rows.len() > FIRST_ROWS + 3 { FIRST_ROWS } else { rows.len() });
    html! {
        div.folded {
            div.scroll tabindex="0" {
                table {
                    thead { tr { (head) } }
                    tbody { @for row in first { tr { (row) } } }
                    tbody.rest { @for row in rest { tr { (row) } } }
                }
            }
            @if !rest.is_empty() { label { input type="checkbox" {} " Show all " (text::count(rows.len() as u64)) } }
        }
    }
}
