//! `raise udir`. The crate's own tests compare its results with native execution.

use serde_json::{Value, json};

use crate::project::{Project, assert_contains};

fn project() -> Project {
    let project = Project::new();
    project.succeeds(&format!("cp '{}'/examples/udir/*.c .", env!("CARGO_MANIFEST_DIR")));
    project
}

fn parsed(project: &Project, command: &str) -> Value {
    serde_json::from_str(&project.succeeds(command)).unwrap()
}

#[test]
fn a_run_gives_its_figures_for_one_machine_or_for_all() {
    let project = project();
    let native: u64 = project.succeeds("gcc bfs.c; ./a.out || echo $?").trim().parse().unwrap();
    let one = parsed(&project, "raise udir run --machine riptide --json bfs.c");
    assert_eq!(one["result"], native);
    assert!([&one["cycles"], &one["operators"], &one["firings"]["carry"]].iter().all(|it| it.as_u64() > Some(0)));
    let all = parsed(&project, "raise udir run --json - <bfs.c");
    assert_eq!((&all[0], &all[1]["result"], &all[3]["result"]), (&one, &one["result"], &one["result"]));
    assert_contains(all[2]["refused"].as_str().unwrap(), ":11: Revel cannot run a conditional store");
    let table = project.succeeds("raise udir run bfs.c --svg all.svg");
    ["WaveScalar", "wave-advance", "bfs.c:11: Revel"].iter().for_each(|part| assert_contains(&table, part));
    assert_contains(&project.succeeds("cat all.svg"), "refused");
    assert_contains(&project.fails("raise udir run --machine revel bfs.c"), "bfs.c:11: Revel cannot run");
}

#[test]
fn a_function_takes_numbers_and_lists_among_compiler_flags() {
    let project = project();
    project.write("axpy.c", "REAL axpy(REAL a, REAL *x, REAL *y, int n) { while (n--) y[n] += a * x[n]; return *y; }");
    for arguments in ["-1.5 '[2, -4]' -DREAL=float '[1;2]' 2", "-D REAL=double -std=c11 -- -1.5 '[2,-4]' '[1,1]' 2"] {
        let found = parsed(&project, &format!("raise udir run axpy.c --machine ttda --json --memory {arguments}"));
        assert_eq!((&found["result"], &found["memory"]["y"]), (&json!(-2.0), &json!([-2.0, 7.0])));
    }
}

#[test]
fn a_graph_is_written_in_three_forms_and_its_text_runs_as_the_c_does() {
    let project = project();
    project.succeeds(
        "raise udir emit dmv.c -o plain.udir; raise udir emit plain.udir | cmp - plain.udir
         raise udir emit dmv.c --machine wavescalar -o lowered.udir
         raise udir run dmv.c --machine wavescalar >expected
         raise udir run plain.udir --machine wavescalar | cmp - expected; raise udir run lowered.udir | cmp - expected",
    );
    let graph = parsed(&project, "raise udir emit --json --function dmv dmv.c");
    assert!(graph["nodes"].as_array().unwrap().iter().any(|node| node["kind"] == "enter" && node["line"] == 5));
    assert_contains(&project.succeeds("raise udir emit --dot dmv.c"), "subgraph cluster_");
    assert_contains(&project.fails("raise udir run lowered.udir --machine ttda"), "has been lowered to WaveScalar");
}

#[test]
fn bad_input_is_named() {
    let project = project();
    project.write("broken.c", "int main(void) { return x; }");
    project.write("cut.udir", "raise udir 1\nfunction f\n%0 = start at 1\n");
    for (arguments, cause) in [
        ("emit broken.c", "broken.c:1:"),
        ("emit missing.c", "missing.c"),
        ("emit dmv.c -o dmv.c", "would replace the input"),
        ("emit dmv.c --function dvm", "defines no function `dvm`"),
        ("run cut.udir", "`cut.udir`: line 3: the text is truncated"),
        ("run dmv.c --function dmv 1", "`dmv` takes `a`, `x`, `y`, `n`"),
        ("run dmv.c --function dmv [1] [1] [1.5] 1", "the argument for `y` must be a list of i32"),
        ("run dmv.c --function dmv [1] [1] [1] 2", "dmv.c:6: an access out of bounds"),
        ("run dmv.c --max-cycles 50", "the cycle limit, of 50"),
        ("run dmv.c --latency lode=2", "the kinds are all, memory"),
        ("run dmv.c --latency load=5..2", "the least first"),
    ] {
        assert_contains(&project.fails(&format!("set -f; raise udir {arguments}")), cause);
    }
}

#[test]
fn the_manual_has_the_figures_that_the_command_gives() {
    let project = project();
    let (text, manual) =
        (project.succeeds("raise udir figures -o ."), include_str!("../../docs/udir.md").replace(',', ""));
    assert_eq!(project.read("udir-machines.svg"), include_bytes!("../../docs/udir-machines.svg"));
    let cell = |table: usize, machine: &str, word: usize| {
        let row = text.lines().filter(|line| line.starts_with(machine)).nth(table).unwrap();
        format!(" {} |", row.split_whitespace().nth(word).unwrap().trim_matches(['(', ')']))
    };
    for (name, word) in [("Speed-up", 3), ("Size", 4), ("Size with exact dependences", 6)] {
        let cells = ["RipTide", "WaveScalar", "TTDA"].map(|machine| cell(1, machine, word));
        assert_contains(&manual, &format!("| {name} |{}", cells.concat()));
    }
    for (name, word) in [("program", 1), ("alias", 3), ("exact", 5)] {
        let cells = ["RipTide", "TTDA", "Revel", "WaveScalar"].map(|machine| cell(2, machine, word));
        assert_contains(&manual, &format!("| `{name}` |{}", cells.concat()));
    }
}
