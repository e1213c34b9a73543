//! The timeline in the JSON trace-event format, which Perfetto opens.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use super::partition_name;
use crate::findings::{Call, Findings};

pub fn timeline(findings: &Findings) -> String {
    // The events of a track must not overlap, so each actor on the GPU has its own.
    let is_gpu = |partition: usize| findings.partitions.get(partition).is_some_and(|it| it.is_gpu);
    let track = |actor: usize| {
        let partition = findings.actors[actor].partition;
        (partition, is_gpu(partition).then_some(actor))
    };
    let threads = (0..findings.partitions.len()).filter(|&it| !is_gpu(it)).map(|it| (it, None));
    let tracks = threads.chain((0..findings.actors.len()).map(track)).sorted().dedup();
    let tracks: BTreeMap<_, usize> = tracks.zip(2..).collect();

    let process = metadata("process_name", 1, json!({ "name": findings.network }));
    let names = tracks.iter().flat_map(|(&(partition, actor), &id)| {
        let actor = actor.map(|it| findings.actors[it].name.as_str());
        let name = [partition_name(findings, partition)].into_iter().chain(actor).join(": ");
        [
            metadata("thread_name", id, json!({ "name": name })),
            metadata("thread_sort_index", id, json!({ "sort_index": id })),
        ]
    });
    let is_whole = |it: &&Call| it.actor < findings.actors.len() && it.start.is_finite() && it.end.is_finite();
    let calls = findings.timeline.iter().filter(is_whole).map(|call| {
        // Rounding the ends, not the duration, keeps neighbours from overlapping.
        let [start, end] = [call.start, call.end].map(|it| (it * 1e9).round());
        json!({
            "ph": "X",
            "pid": 1,
            "tid": tracks[&track(call.actor)],
            "name": findings.actors[call.actor].name,
            "cat": if call.is_critical { "critical" } else { "call" },
            "ts": start / 1e3,
            "dur": (end - start).max(0.0) / 1e3,
            "args": { "firings": call.firings, "critical": call.is_critical },
        })
    });
    let events = [process].into_iter().chain(names).chain(calls);
    format!("{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{}\n]}}\n", events.format(",\n"))
}

fn metadata(name: &str, track: usize, args: Value) -> Value {
    json!({ "ph": "M", "pid": 1, "tid": track, "name": name, "args": args })
}
