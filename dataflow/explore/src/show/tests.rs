use itertools::Itertools;
use roxmltree::{Document, Node};
use serde_json::Value;

use super::layout::{Edge, lay_out};
use super::{report, text, timeline};
use crate::findings::*;

/// A ring of three actors, with a self-loop and parallel channels. The last two overlap on the GPU.
fn findings(name: &str, time: f64) -> Findings {
    let actor =
        |partition| Actor { name: name.into(), class: name.into(), partition, firings: 9, busy: time, critical: time };
    let channel = |(writer, reader)| Channel {
        writer: (writer, name.into()),
        reader: (reader, name.into()),
        token_bytes: 4,
        tokens: 9,
        capacity: time as u64,
        is_chosen: true,
        smallest: Some(1),
        peak: 2,
        mean: time,
    };
    let candidate = |is_recommended| Candidate {
        name: name.into(),
        predicted: Some(4.0 * time),
        measured: Some(3.0 * time),
        is_recommended,
    };
    Findings {
        network: name.into(),
        predicted: 2.0 * time,
        measured: Some(time),
        remarks: vec![name.into()],
        partitions: [(name, false), ("GPU", true)]
            .map(|(name, is_gpu)| Partition { name: name.into(), is_gpu, busy: time })
            .into(),
        actors: [0, 1, 1].map(actor).into(),
        channels: [(0, 1), (0, 1), (1, 1), (1, 2), (2, 0)].map(channel).into(),
        critical_overhead: time,
        candidates: [false, true].map(candidate).into(),
        samples: vec![Sample { predicted: time, measured: time }],
        progress: vec![Progress { elapsed: time, current: time, best: time }],
        timeline: calls(30, time),
        ..Findings::default()
    }
}

fn calls(count: usize, time: f64) -> Vec<Call> {
    let call = |it: usize| {
        let [start, end] = [it / 3, it / 3 + 1].map(|step| step as f64 * time);
        Call { actor: it % 3, start, end, firings: 7, is_critical: it.is_multiple_of(7) }
    };
    (0..count).map(call).collect()
}

/// Every element is closed, so the page also parses as XML.
fn parse(page: &str) -> Document<'_> {
    Document::parse(page.strip_prefix("<!DOCTYPE html>").unwrap()).unwrap()
}

#[test]
fn hostile_names_stay_text() {
    let hostile = "</title></svg><script>alert(1)</script>\" onload='x' &amp; ]]> <!-- \u{202e}\u{200f}\0";
    let [page, tame] = [hostile, "tame"].map(|name| report(&findings(name, 1.0)));
    let shape = |page| {
        let shape = |it: Node| format!("{:?} {}", it.tag_name(), it.attributes().map(|it| it.name()).join(" "));
        parse(page).descendants().map(shape).collect_vec()
    };
    assert_eq!(shape(&page), shape(&tame));
    assert!(!page.contains(['\u{202e}', '\u{200f}', '\0']));
    let shown = hostile.replace("\u{202e}\u{200f}\0", r"\u{202e}\u{200f}\u{0}");
    assert!(parse(&page).descendants().any(|it| it.text() == Some(&shown)));
}

#[test]
fn the_page_refers_to_nothing_outside_it() {
    let page = report(&findings("a", 1.0)).replace("url(#", "");
    assert!(page.contains("default-src 'none'"));
    for reference in ["href", "src=", "url(", "@import", "//", "<script"] {
        assert!(!page.contains(reference), "{reference}");
    }
}

#[test]
fn sections_without_data_say_so() {
    let page = report(&Findings::default());
    let page = parse(&page);
    let sections = page.descendants().filter(|it| it.has_tag_name("section"));
    assert_eq!(sections.map(|it| it.children().map(|it| it.tag_name().name()).join(" ")).collect_vec(), ["h2 p"; 7]);
}

#[test]
fn odd_times_and_missing_actors_leave_no_mark() {
    for (time, actors) in [0.0, -1.0, 1e-300, f64::NAN, f64::INFINITY].into_iter().cartesian_product([0, 1, 3]) {
        let mut findings = findings("", time);
        findings.actors.truncate(actors);
        let page = report(&findings);
        assert!(!page.contains("NaN") && !page.contains("inf"), "{time}");
        assert!(!timeline(&findings).contains("null"), "{time}");
    }
}

#[test]
fn a_gain_compares_like_with_like() {
    let measured = findings("a", 1.0);
    assert!(report(&measured).contains("3.00× <small>measured"));
    assert!(report(&Findings { measured: None, ..measured }).contains("2.00× <small>predicted"));
}

#[test]
fn times_have_three_figures_and_a_fitting_unit() {
    let times = [0.0, 4.2e-8, 1.234e-6, 0.99999e-3, 0.25, 1234.0].map(text::time).join(", ");
    assert_eq!(times.replace('\u{a0}', " "), "0, 42.0 ns, 1.23 µs, 1.00 ms, 250 ms, 1234 s");
}

#[test]
fn many_calls_make_a_small_page() {
    assert!(report(&Findings { timeline: calls(200_000, 1e-6), ..findings("a", 1.0) }).len() < 40_000);
}

#[test]
fn edges_go_down_and_nodes_keep_apart() {
    let pairs = (1..150).flat_map(|it| [(it / 3, it), (it * 7919 % 151 % it, it)]);
    let edges = pairs.map(|(upper, lower)| Edge { upper, lower, kind: lower % 2 }).collect_vec();
    let layout = lay_out(&[80.0; 150], &edges);
    assert!(layout.routes.iter().all(|it| it.iter().tuple_windows().all(|(a, b)| a.rank + 1 == b.rank)));
    assert!(layout.nodes.iter().all(|it| (40.0..layout.width - 40.0).contains(&it.x)));
    assert!(layout.nodes.iter().tuple_combinations().all(|(a, b)| a.rank != b.rank || (a.x - b.x).abs() > 80.0));
}

#[test]
fn the_events_of_a_track_follow_each_other_to_the_nanosecond() {
    let trace: Value = serde_json::from_str(&timeline(&findings("\"a\"", 100.000_000_001))).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let tracks = events.iter().filter(|it| it["name"] == "thread_name").collect_vec();
    assert_eq!(tracks.iter().map(|it| &it["args"]["name"]).collect_vec(), ["\"a\"", "GPU: \"a\"", "GPU: \"a\""]);
    for track in tracks {
        let calls = events.iter().filter(|it| it["ph"] == "X" && it["tid"] == track["tid"]);
        let spans = calls.map(|it| ["ts", "dur"].map(|key| (it[key].as_f64().unwrap() * 1e3).round() as u64));
        assert_eq!(spans.collect_vec(), (0..10).map(|it| [it * 100_000_000_001, 100_000_000_001]).collect_vec());
    }
    assert_eq!(events.iter().filter(|it| it["args"]["critical"] == true && it["args"]["firings"] == 7).count(), 5);
}
