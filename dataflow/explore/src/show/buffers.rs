//! How full the buffers get.

use itertools::Itertools;
use maud::{Markup, html};

use super::network::port_name;
use super::text::{bytes, count, count_if_any, counted, measure, name};
use super::{bar, length, note, share, table};
use crate::findings::{Channel, Findings};

pub fn section(findings: &Findings) -> Markup {
    let channels = &findings.channels;
    if channels.is_empty() {
        return note("The network has no channels.");
    }
    let least: Option<f64> = channels.iter().map(|it| Some(memory(it, it.smallest?))).sum();
    let chosen = channels.iter().filter(|it| it.is_chosen).count();
    let fullness = |it: &Channel| share(it.mean, it.capacity as f64);
    let fullest_first = channels.iter().sorted_by(|a, b| fullness(b).total_cmp(&fullness(a)));
    let head = html! {
        th { "Channel" } th.bars { "Of its capacity" }
        @for title in ["Mean", "Peak", "Smallest", "Capacity"] { th.number { (title) } }
        th {} th.number { "Memory" }
    };
    html! {
        p.note {
            "The search chose the capacity of " (count(chosen as u64)) " of " (counted(channels.len() as u64, "buffer"))
            ". All together take " (bytes(channels.iter().map(|it| memory(it, it.capacity)).sum())) ". "
            @match least {
                Some(least) => { "The traced run still ends with the smallest sizes, which take " (bytes(least)) "." }
                None => "The smallest sizes are not known.",
            }
            " Sizes are in tokens, and the fullest come first."
        }
        p.legend {
            span.key { i.swatch.deep {} "mean" }
            span.key { i.swatch.pale {} "peak" }
            span.key { i.swatch.tick {} "smallest size" }
        }
        (table(head, &fullest_first.map(|it| row(findings, it)).collect_vec()))
    }
}

fn memory(channel: &Channel, tokens: u64) -> f64 {
    tokens as f64 * channel.token_bytes as f64
}

fn row(findings: &Findings, channel: &Channel) -> Markup {
    let part = |tokens: f64| share(tokens, channel.capacity as f64);
    html! {
        td.name {
            (name(&port_name(findings, &channel.writer)))
            small.below { "→\u{a0}" (name(&port_name(findings, &channel.reader))) }
        }
        td.bars {
            div.meter.capacity {
                (bar("pale", part(channel.peak as f64)))
                (bar("deep", part(channel.mean)))
                @if let Some(size) = channel.smallest { i.tick style={ "left:" (length(part(size as f64))) } {} }
            }
        }
        td.number {
            @if channel.mean >= 100.0 { (count(channel.mean.round() as u64)) } @else { (measure(channel.mean, "")) }
        }
        td.number { (count(channel.peak)) }
        td.number { (count_if_any(channel.smallest)) }
        td.number { (count(channel.capacity)) }
        td { @if channel.is_chosen { small { "chosen" } } }
        td.number { (bytes(memory(channel, channel.capacity))) }
    }
}
