//! The network as a graph, coloured by partition.

use std::collections::BTreeMap;

use itertools::Itertools;
use maud::{Markup, html};

use super::layout::{Edge, Place, lay_out};
use super::text::{count, counted, plain, tail, time};
use super::{colour, note, partition_key, partition_name};
use crate::findings::{Actor, Channel, Findings};

const HEIGHT: f64 = 36.0;
const MARGIN: f64 = 12.0;
const PAGE_WIDTH: f64 = 1120.0;
/// What a self-loop adds to the width of its actor.
const LOOP_ROOM: f64 = 14.0;
/// The advance of a character in the large and the small monospaced font.
const ADVANCES: [f64; 2] = [7.3, 6.1];
const LONGEST_LABEL: usize = 26;

pub fn section(findings: &Findings) -> Markup {
    let actors = &findings.actors;
    if actors.is_empty() {
        return note("The network has no actors.");
    }
    let mut merged = BTreeMap::<_, Vec<_>>::new();
    for channel in findings.channels.iter().filter(|it| it.writer.0.max(it.reader.0) < actors.len()) {
        merged.entry((channel.writer.0, channel.reader.0)).or_default().push(channel);
    }
    let (loops, links): (Vec<_>, Vec<_>) = merged.into_iter().partition(|((from, to), _)| from == to);
    let crosses = |from: usize, to: usize| actors[from].partition != actors[to].partition;
    let crossing: usize = links.iter().filter(|((from, to), _)| crosses(*from, *to)).map(|it| it.1.len()).sum();

    // The actors are in topological order, so the channels that go back are those that close cycles.
    let edge = |(from, to): (usize, usize)| Edge {
        upper: from.min(to),
        lower: from.max(to),
        kind: if from < to { usize::from(crosses(from, to)) } else { 2 + from },
    };
    let labels = actors.iter().map(|it| Label::new(findings, it)).collect_vec();
    let mut widths = labels.iter().map(Label::width).collect_vec();
    loops.iter().for_each(|&((actor, _), _)| widths[actor] += LOOP_ROOM);
    let layout = lay_out(&widths, &links.iter().map(|it| edge(it.0)).collect_vec());
    // A wide graph has more room between its ranks, or its lines would lie too flat to follow.
    let pitch = HEIGHT + (layout.width / 28.0).clamp(36.0, 100.0).round();
    let top = |rank: usize| MARGIN + rank as f64 * pitch;
    let height = top(layout.ranks - 1) + HEIGHT + MARGIN;
    let (width, is_wide) = (layout.width.ceil(), layout.width > PAGE_WIDTH);

    html! {
        p.note {
            (counted(actors.len() as u64, "actor")) " and " (counted(findings.channels.len() as u64, "channel"))
            ", with " (count(crossing as u64)) " between partitions. Parallel channels are drawn as one, ports are"
            " rounded, and the number on an actor is its core. Point at anything for its details."
        }
        p.legend {
            @for partition in 0..findings.partitions.len() { (partition_key(findings, partition)) }
            span.key { i.rule {} "within a partition" }
            span.key { i.rule.crossing {} "between partitions" }
            label.fit.wide[is_wide] { input type="checkbox" {} " Fit to the page" }
        }
        div.scroll.graph.wide[is_wide] tabindex="0" {
            i.first style={ "left:" (layout.nodes[0].x.round()) "px" } {}
            svg width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
                role="img" aria-label="The network" {
                marker #arrow viewBox="0 0 8 8" refX="7" refY="4" markerWidth="8" markerHeight="8"
                    markerUnits="userSpaceOnUse" orient="auto-start-reverse" { path d="M0 .5L8 4L0 7.5z" {} }
                @for (&((from, to), ref channels), route) in links.iter().zip(&layout.routes) {
                    path.channel.crossing[crosses(from, to)].back[from > to] d=(curve(route, top)) {
                        (details(findings, channels))
                    }
                }
                @for &((actor, _), ref channels) in &loops {
                    @let place = layout.nodes[actor];
                    @let (x, y) = (place.x + labels[actor].width() / 2.0, top(place.rank) + 6.0);
                    path.channel d=(format!("M{x:.0} {y}c19 -4 19 26 0 22")) { (details(findings, channels)) }
                }
                @for ((actor, label), &place) in actors.iter().zip(&labels).zip(&layout.nodes) {
                    (node(actor, label, place.x, top(place.rank)))
                }
            }
        }
    }
}

/// The last part of an actor's name goes on one line with its partition, below the rest.
struct Label {
    scope: String,
    leaf: String,
    partition: String,
}

impl Label {
    fn new(findings: &Findings, actor: &Actor) -> Self {
        let (scope, leaf) = actor.name.rsplit_once('.').unwrap_or(("", &actor.name));
        let partition = partition_name(findings, actor.partition);
        Self {
            scope: tail(scope, LONGEST_LABEL),
            leaf: tail(leaf, LONGEST_LABEL),
            partition: tail(partition.strip_prefix("core ").unwrap_or(partition), LONGEST_LABEL),
        }
    }

    fn width(&self) -> f64 {
        // Wide scripts take two columns.
        let columns = |text: &str| text.chars().map(|it| if it < '\u{2e80}' { 1.0 } else { 2.0 }).sum::<f64>();
        let ([large, small], gap) = (ADVANCES, 8.0);
        let lower = columns(&self.leaf) * large + gap + columns(&self.partition) * small;
        (lower.max(columns(&self.scope) * small) + 2.0 * gap).ceil()
    }
}

fn node(actor: &Actor, label: &Label, middle: f64, top: f64) -> Markup {
    let (width, is_port) = (label.width(), actor.class.is_empty());
    let baseline = if label.scope.is_empty() { 22 } else { 29 };
    html! {
        g.actor.(colour(actor.partition)) transform=(format!("translate({:.0} {top})", middle - width / 2.0)) {
            title {
                (plain(&actor.name)) "\n" @if is_port { "port" } @else { (plain(&actor.class)) } "\n"
                (counted(actor.firings, "firing")) " in " (time(actor.busy))
            }
            rect width=(width) height=(HEIGHT) rx=(if is_port { 16 } else { 3 }) {}
            text.small x="8" y="14" { (label.scope) }
            text x="8" y=(baseline) { (label.leaf) }
            text.small.end x=(width - 8.0) y=(baseline) { (label.partition) }
        }
    }
}

/// It curves between ranks and runs straight through them, so it meets no node.
fn curve(route: &[Place], top: impl Fn(usize) -> f64) -> String {
    let steps = route.iter().tuple_windows().map(|(from, to)| {
        let (start, end) = (top(from.rank) + HEIGHT, top(to.rank));
        let (middle, arrival) = ((start + end) / 2.0, end - 5.0);
        format!("{:.0} {start}v4C{0:.0} {middle} {1:.0} {2} {1:.0} {arrival}v5", from.x, to.x, middle - 2.0)
    });
    format!("M{}", steps.format("L"))
}

fn details(findings: &Findings, channels: &[&Channel]) -> Markup {
    let line = |it: &&Channel| {
        let [writer, reader] = [&it.writer, &it.reader].map(|end| plain(&port_name(findings, end)));
        format!("{writer} → {reader}: {}", counted(it.tokens, "token"))
    };
    html! { title { (channels.iter().map(line).join("\n")) } }
}

pub fn port_name(findings: &Findings, (actor, port): &(usize, String)) -> String {
    let actor = findings.actors.get(*actor).map_or("", |it| &it.name);
    [actor, port].iter().filter(|it| !it.is_empty()).join(".")
}
