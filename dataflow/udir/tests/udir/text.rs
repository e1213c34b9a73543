//! The text form and the verifier. The files in `stored` are of version 1, and must always open.

use fastrand::Rng;

use super::*;

const STORED: &str = include_str!("stored/sum.udir");
const LOWERED: [(&str, &str); 2] =
    [("revel", include_str!("stored/sum.revel.udir")), ("ttda", include_str!("stored/sum.ttda.udir"))];

fn result(graph: &Graph, machine: &str) -> Result<Option<String>, Error> {
    let settings = Settings { most_cycles: 2000, ..Settings::default() };
    Ok(run(graph, machine, &["[1.5, -2, 4]", "3"], &settings)?.result.map(|it| it.to_string()))
}

#[test]
fn stored_graphs_open_and_run() {
    let saved = format!("\u{feff}{}", STORED.replace('\n', "\r\n"));
    for (machine, text) in Machine::ALL.iter().map(|it| (it.name, &saved[..])).chain(LOWERED) {
        assert_eq!(result(&text.parse().unwrap(), machine).unwrap().unwrap(), "37.25", "{machine}");
    }
    assert_eq!(STORED.parse::<Graph>().unwrap().to_string(), STORED);
}

#[test]
fn a_faulty_text_gets_its_line_and_its_cause() {
    for (from, to, cause) in [
        ("udir 1", "udir 2", "line 1: it is of version `2`, and this release reads version 1"),
        ("end\n", "", "the text is truncated"),
        ("= mul", "= mull", "`mull` is no operator"),
        ("@weights", "@heights", "there is no object `heights`"),
        ("= mul", "= carry", "does not belong to this machine"),
        ("= mul", "= neg", "has the wrong number of inputs"),
        ("f64 = load", "f32 = load", "has an input of the wrong type"),
        ("steer.false", "steer.true", "is in the wrong kind of region"),
        ("} done {", "} else {", "`else` cannot follow `again`"),
    ] {
        assert!(STORED.contains(from), "{from}");
        let error = STORED.replacen(from, to, 1).parse::<Graph>().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_changed_graph_is_refused_or_runs_alike_on_every_machine() {
    let (mut random, mut ran) = (Rng::with_seed(1), 0);
    for round in 0..30_000 {
        let (machine, text) = LOWERED.get(round % 3).map_or((None, STORED), |&(machine, text)| (Some(machine), text));
        let mut words: Vec<_> = text.split(' ').collect();
        let at = random.usize(..words.len());
        let alike = words.iter().copied().filter(|it| it.starts_with('%') == words[at].starts_with('%'));
        words[at] = random.choice(alike.collect::<Vec<_>>()).unwrap();
        let Ok(graph) = words.join(" ").parse::<Graph>() else { continue };
        assert!(graph.dot().starts_with("digraph") && graph.json()["nodes"].is_array());
        if let Some(machine) = machine {
            result(&graph, machine).ok();
            continue;
        }
        let results: Vec<_> =
            Machine::ALL.iter().map(|it| result(&graph, it.name).map_err(|it| it.to_string())).collect();
        let is_stuck =
            |error: &String| ["deadlock", "left over", "one tag", "invalid"].iter().any(|it| error.contains(it));
        let agrees = |it: &Result<_, _>| it.as_ref().map_or_else(|error| !is_stuck(error), |_| *it == results[0]);
        assert!(results.iter().all(agrees), "{results:?}\n{graph}");
        ran += 1;
    }
    assert!(ran > 100, "only {ran} ran");
}
