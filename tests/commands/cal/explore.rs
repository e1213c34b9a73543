//! `raise cal explore` and `raise cal trace`. No test depends on what a run's time is.

use fastrand::Rng;
use itertools::Itertools;
use serde_json::Value;

use super::{project, xcf};
use crate::double::DOUBLE;
use crate::project::{Project, assert_contains};

/// Predicts from what version 1 of the formats stored.
const REPLAY: &str = "raise cal explore stored/Pairs.cal -o found --weights stored --trace stored/run.trace --no-run";

fn with_stored() -> Project {
    let project = Project::new();
    project.succeeds(&format!("cp -r '{}/tests/commands/cal/stored' .", env!("CARGO_MANIFEST_DIR")));
    project
}

fn with_blocks(count: usize) -> Project {
    let (project, mut rng) = (project(), Rng::with_seed(8));
    project.write("in", (0..count * 128).map(|_| rng.u8(..)).collect_vec());
    project
}

fn report(project: &Project, folder: &str) -> Value {
    serde_json::from_slice(&project.read(&format!("{folder}/report.json"))).unwrap()
}

#[test]
fn what_is_found_builds_runs_and_serves_another_input() {
    let project = with_blocks(100);
    let explore = "raise cal explore -I cal video.Idct --time 1 --cores 2";
    let summary = project.succeeds(&format!("{explore} -o found --random 2 -- in out"));
    for part in ["video.Idct: 19400 firings", "automatic", "recommended", "The error over 2 random mappings"] {
        assert_contains(&summary, part);
    }
    let found = report(&project, "found");
    assert!(found["measured"].as_f64().unwrap() > 0.0);
    assert!(found["channels"].as_array().unwrap().iter().all(|it| it["tokens"] == 6400));
    assert_contains(&String::from_utf8(project.read("found/report.html")).unwrap(), "columns");
    let timeline: Value = serde_json::from_slice(&project.read("found/timeline.json")).unwrap();
    assert!(timeline["traceEvents"].as_array().unwrap().iter().any(|event| event["name"] == "rows"));

    project.succeeds(
        "raise cal build -I cal video.Idct --config found/mapping.xcf --config found/buffers.bxdf -o a.out
         ./a.out in mapped; cmp out mapped
         ./a.out -m found/smallest.bxdf in smallest; cmp out smallest",
    );
    project.succeeds(&format!(
        "cat in in >longer; {explore} -o other --weights found --evaluate reprofiled -- longer out"
    ));
    assert_eq!(report(&project, "other")["firings"], 38800);
    project.succeeds("for kind in exdf sxdf cxdf; do cmp found/weights.$kind other/weights.$kind; done");
    project.assert_no_temporaries();
}

#[test]
fn a_trace_has_every_kind_of_dependence_and_one_of_version_1_still_opens() {
    let project = with_stored();
    project.succeeds("raise cal explore stored/Pairs.cal -o found --time 0.2 --evaluate measured");
    // The order between actors is the scheduler's, so firings are named by their actor.
    let graph = |folder: &str| {
        let lines = project.succeeds(&format!("raise cal trace {folder}/run.trace"));
        let firings: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let text = |value: &Value| value.as_str().unwrap_or("").to_owned();
        let name = |at: usize| {
            let earlier = firings[..at].iter().filter(|it| it["actor"] == firings[at]["actor"]).count();
            format!("{}#{earlier}", text(&firings[at]["actor"]))
        };
        let line = |at: usize| {
            let after = firings[at]["after"].as_array().unwrap().iter().map(|it| {
                format!(
                    " {}({}) {}",
                    text(&it["kind"]),
                    text(&it["through"]),
                    name(it["firing"].as_u64().unwrap() as usize)
                )
            });
            format!("{} {}:{}", name(at), text(&firings[at]["action"]), after.format(","))
        };
        (0..firings.len()).map(line).sorted().collect_vec()
    };
    let expected = [
        "count#0 emit:",
        "count#1 emit: port(Out) count#0, guard(next) count#0, state(next) count#0",
        "count#2 emit: port(Out) count#1, guard(next) count#1, state(next) count#1",
        "count#3 emit: port(Out) count#2, guard(next) count#2, state(next) count#2",
        "count#4 emit: port(Out) count#3, guard(next) count#3, state(next) count#3",
        "pair#0 first: token(In) count#0",
        "pair#1 second: token(In) count#1, port(In) pair#0, fsm() pair#0, state(held) pair#0",
        "pair#2 first: token(In) count#2, port(In) pair#1, fsm() pair#1, state(held) pair#0, state(held) pair#1",
        "pair#3 second: token(In) count#3, port(In) pair#2, port(Out) pair#1, fsm() pair#2, state(held) pair#2",
        "pair#4 first: token(In) count#4, port(In) pair#3, fsm() pair#3, state(held) pair#2, state(held) pair#3",
        "show#0 show: token(In) pair#1, token(In) pair#3",
    ];
    assert_eq!(graph("found"), expected);
    assert_eq!(graph("stored"), expected);

    assert_contains(&project.succeeds(&format!("{REPLAY} --cores 64")), "all times are predictions");
    project.succeeds("for kind in exdf sxdf cxdf; do cmp stored/weights.$kind found/weights.$kind; done");
}

#[test]
fn bad_input_is_named_and_leaves_the_earlier_results() {
    let project = with_stored();
    project.succeeds(&format!("{REPLAY}; cp -r found earlier; tar cf whole stored"));
    project.write("unknown.xcf", xcf(&[("id='0'", "count pear show")]));
    project.write("partial.xcf", xcf(&[("id='0'", "count show")]));
    for (change, flags, cause) in [
        ("truncate -s -3 stored/run.trace", "", "the trace is truncated"),
        ("sed -i '1s/1/7/' stored/run.trace", "", "a trace of version 7"),
        (
            "sed -i 's/held + x/held - x/' stored/Pairs.cal",
            "",
            "another version of the program: the file `Pairs.cal` differs",
        ),
        (":", "-D COUNT=9", "another version of the program: the parameter `COUNT` differs"),
        ("sed -i 's/\"second\"/\"secund\"/' stored/weights.exdf", "", "no action `secund`"),
        (":", "--config found/mapping.xcf", "would replace the input"),
        (":", "-- -c2", "would override the mappings"),
        (":", "--config unknown.xcf", "no instance `pear`"),
        (":", "--config partial.xcf", "no partition has `pair`"),
    ] {
        assert_contains(&project.fails(&format!("tar xf whole; {change}; {REPLAY} {flags}")), cause);
    }
    let failure = project.fails("raise cal explore stored/Pairs.cal -o found -- --no-such-flag");
    assert_contains(&failure, "the program failed");
    assert_contains(&project.fails("raise cal explore stored/Pairs.cal -o found -- -h"), "so there is no trace");
    assert_contains(&project.fails("raise cal explore stored/Pairs.cal -o found -D COUNT=-1"), "no action fired");
    project.succeeds("diff -r earlier found");
    project.assert_no_temporaries();
}

#[test]
fn weights_in_the_folder_for_the_results_stay_as_they_are() {
    let project = with_stored();
    project.succeeds(
        "echo '<!-- mine -->' >>stored/weights.exdf; cp -r stored before
         echo 'namespace stored: actor Unused() ==> : end end' >stored/Unused.cal
         raise cal explore -I stored stored.Pairs -o stored --weights stored --trace stored/run.trace --no-run
         for file in weights.exdf run.trace; do cmp before/$file stored/$file; done; test -s stored/mapping.xcf",
    );
}

#[test]
fn the_smallest_buffers_keep_all_that_is_printed() {
    let project = Project::new();
    project.write(
        "Top.cal",
        "namespace tees:
           actor Tee() ==> int Out :
             int n := 0;
             action ==> Out:[n] guard n < 300 do println(\"\" + n); n := n + 1; end
           end
           actor Head() int In ==> : int n := 0; action In:[x] ==> guard n < 10 do n := n + 1; end end
           network Top() ==> : entities tee = Tee(); head = Head(); structure tee.Out --> head.In; end
         end",
    );
    let lines = project.succeeds(
        "raise cal explore Top.cal -o found --time 0.2 >/dev/null
         raise cal run Top.cal --config found/smallest.bxdf | wc -l",
    );
    assert_eq!(lines, "300\n");
}

#[test]
fn a_run_that_does_not_end_is_given_up() {
    let project = Project::new();
    project.write(
        "Top.cal",
        "namespace moody:
           external procedure work() end
           actor Top() ==> : int n := 0; action ==> guard n < 1 do work(); n := 1; end end
         end",
    );
    // Only the traced run ends.
    let work = "#include <stdlib.h>\n#include <unistd.h>\nvoid work(void) { if (!getenv(\"RAISE_RECORDS\")) pause(); }";
    project.write("work.c", work);
    assert_contains(&project.fails("raise cal explore Top.cal work.c -o found"), "took longer than");
}

#[test]
fn an_interrupted_search_writes_its_best() {
    let project = project();
    project.write("in", "GATTACA\n".repeat(500));
    // The scratch folder is made once signals are caught, and this search would go on for minutes.
    let status = project.succeeds(
        "explore='raise cal explore -I cal genes.SmithWaterman'; $explore -o first --time 0 -- in >/dev/null; mkdir scratch
         TMPDIR=scratch $explore -o found --weights first --trace first/run.trace --no-run --cores 64 --time 3600 >summary &
         explorer=$!; until test -n \"$(ls scratch)\"; do kill -0 $explorer; sleep 0.02; done
         kill -TERM $explorer; { wait $explorer || echo $?; } 2>/dev/null",
    );
    assert_eq!(status, "143\n");
    assert_contains(&project.succeeds("cat summary"), "It was interrupted");
    project.succeeds("raise cal build -I cal genes.SmithWaterman --config found/mapping.xcf --emit=dot");
    project.assert_no_temporaries();
}

#[test]
fn actors_are_weighed_on_the_gpu_if_there_is_one() {
    let project = with_blocks(8);
    let explore = "raise cal explore -I cal video.Idct --target=cuda --cores 1 --time 0.2 -o found -- in out";
    project.succeeds(&format!("LD_LIBRARY_PATH={} {explore}", DOUBLE.display()));
    assert_eq!(project.succeeds("grep -c '<actor' found/weights-gpu.exdf"), "3\n");
    assert_contains(&project.succeeds(&format!("RAISE_GPU=never {explore}")), "No actor ran on a GPU");
    assert!(!project.path("found/weights-gpu.exdf").exists());
}

#[test]
fn a_program_that_its_c_ends_is_traced_to_its_last_token() {
    let project = Project::new();
    project.write(
        "Top.cal",
        "namespace ending:
           external function next() --> int end
           actor Source() ==> int Out : action ==> Out:[next()] end end
           actor Sink() int In ==> : action In:[x] ==> do println(\"\" + x); end end
           network Top() ==> : entities source = Source(); sink = Sink(); structure source.Out --> sink.In; end
         end",
    );
    project
        .write("next.c", "#include <stdlib.h>\nint next(void) { static int n; if (n == 50) exit(0); return n++; }\n");
    let summary = project.succeeds("raise cal explore Top.cal next.c -o found --time 0.2");
    assert_contains(&summary, "101 firings");
    assert_contains(&summary, "it runs on one thread under any mapping");
}
