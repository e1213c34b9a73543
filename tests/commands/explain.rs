//! `raise explain`.

use serde_json::{Value, json};

use crate::project::{Project, assert_contains};

const CALLS: &str = "#define AT(m, i) m[(i)]
double noise(int);
void fill(int n, double *a) {
\tfor (int i = 0; i < n; i++)
\t\tfor (int j = 0; j < n; j++)
\t\t\tAT(a, i * n + j)  = /* é */  noise( j );
}
";

fn json(project: &Project, arguments: &str) -> Value {
    serde_json::from_str(&project.succeeds(&format!("raise explain --json {arguments}"))).unwrap()
}

#[test]
fn a_raised_nest_shows_its_operation_and_its_checks() {
    let project = Project::new();
    let nest = &json(&project, "product.c")["nests"][0];
    assert_eq!(
        (&nest["function"], &nest["outcome"], &nest["gated"]),
        (&json!("multiply"), &json!("raised"), &json!(true))
    );
    assert_eq!(
        nest["location"],
        json!({"file": "product.c", "line": 7, "column": 3, "end_line": 10, "end_column": 53})
    );
    assert_eq!(nest["operations"][0]["tactic"], "gemm");

    let text = project.succeeds("raise explain product.c");
    assert_contains(&text, "raised: this nest in `multiply` becomes gemm\n  --> product.c:7:3");
    assert_contains(&text, nest["operations"][0]["description"].as_str().unwrap());
    assert_contains(&text, nest["checks"][0].as_str().unwrap());
    assert_contains(&text, "small sizes stay in the original loops");
}

#[test]
fn a_remark_points_into_the_original_line() {
    let project = Project::new();
    project.write("calls.c", CALLS);
    let remark = &json(&project, "calls.c")["nests"][0]["remark"];
    assert_eq!(remark["code"], "call");
    assert_eq!((&remark["location"]["line"], &remark["location"]["column"]), (&json!(6), &json!(33)));
    assert_contains(&project.succeeds("raise explain calls.c"), "= help: move the call out of the loops");
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let project = Project::new();
    let explain = |text: &[u8]| {
        project.write("calls.c", text);
        project.succeeds("raise explain calls.c")
    };
    let clean = explain(CALLS.as_bytes());
    assert_contains(&clean, "/* é */");
    assert_eq!(explain(format!("\u{feff}{}", CALLS.replace('\n', "\r\n")).as_bytes()), clean);
    assert_eq!(explain(&CALLS.chars().map(|latin_1| latin_1 as u8).collect::<Vec<_>>()), clean);
    assert_eq!(
        project.succeeds("raise explain - <calls.c"),
        clean.replace("calls.c:", "<stdin>:").replace("note: <stdin>", "note: -")
    );
}

#[test]
fn a_file_that_cannot_be_shown_is_still_named() {
    let project = Project::new();
    project.write("generated.c", format!("#line 100 \"grammar.y\"\n{CALLS}"));
    let text = project.succeeds("raise explain generated.c");
    assert_contains(&text, "grammar.y:105");
    assert_contains(&text, "the call of `noise`");
}

#[test]
fn the_build_can_ask_for_strict_floats() {
    let project = Project::new();
    project.write("fenv.c", "#pragma STDC FENV_ACCESS ON\n#include \"product.c\"\n");
    for (arguments, mode) in [
        ("product.c", "relaxed"),
        ("product.c --fp=strict", "strict"),
        ("product.c -ffp-contract=off", "strict"),
        ("product.c -ffp-contract=off -ffp-contract=fast", "relaxed"),
        ("product.c -frounding-math", "strict"),
        ("fenv.c", "strict"),
    ] {
        assert_eq!(json(&project, arguments)["fp"], mode, "{arguments}");
    }
}

#[test]
fn stepping_aside_has_a_reason() {
    let report = json(&Project::new(), "product.c -O0");
    assert_eq!((&report["steps_aside"], &report["nests"]), (&json!("`-O0` asks for unoptimised code"), &json!([])));
}
