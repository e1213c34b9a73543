//! `raise bench`.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::project::{Project, assert_contains};

/// The least of PolyBench's header that a kernel needs.
const HEADER: &str = r#"
#include <stdio.h>
void polybench_timer_print(void);
#define polybench_start_instruments
#define polybench_print_instruments polybench_timer_print()
#define POLYBENCH_DUMP_BEGIN(name) fprintf(stderr, "begin dump: %s", name)
"#;

/// Its time is `SECONDS`. `SLIP` changes a result by too little to be printed. `CHAOS` amplifies rounding errors.
const KERNEL: &str = r#"
#include <polybench.h>
#include "sizes.h"
#ifndef SLIP
#define SLIP 0
#endif
double x[N];
int main(void) {
  for (int i = 0; i < N; i++) x[i] = 1.0 / (i + 3);
  polybench_start_instruments;
  for (int t = 0; t < (CHAOS ? 200 : 2); t++)
    for (int i = 0; i < N; i++) x[i] = STEP;
  x[N - 1] += SLIP;
  polybench_print_instruments;
#ifdef SECONDS
  printf("%f\n", SECONDS);
#endif
  POLYBENCH_DUMP_BEGIN("x");
  for (int i = 0; i < N; i++) fprintf(stderr, "%0.2lf ", x[i]);
}
"#;

/// Has a suite of the kernels `calm` and `wild`, each of which claims to take a second.
fn project_with_suite() -> Project {
    let project = Project::new();
    project.succeeds("mkdir -p 'my suite/utilities'");
    project.write("my suite/utilities/polybench.h", HEADER);
    project.write(
        "my suite/utilities/polybench.c",
        "#include <stdio.h>\nvoid polybench_timer_print(void) { puts(\"1.0\"); }",
    );
    add_kernel(&project, "calm", 40, false);
    add_kernel(&project, "wild", 40, true);
    project
}

fn add_kernel(project: &Project, name: &str, extent: u32, is_chaotic: bool) {
    let folder = format!("my suite/maps/{name}");
    project.succeeds(&format!("mkdir -p '{folder}'"));
    project.write(format!("{folder}/{name}.c"), KERNEL);
    let step = "#ifndef STEP\n#define STEP 1 - 1.9 * x[i] * x[i]\n#endif";
    let sizes = format!("#ifdef MINI_DATASET\n#define N {extent}\n#else\n#define N 99\n#endif");
    let chaos = u8::from(is_chaotic);
    project.write(
        format!("{folder}/sizes.h"),
        format!("{sizes}\n{step}\n#define CHAOS {chaos}\n#define DATA_TYPE double\n"),
    );
}

/// The exit status, the JSON, and the progress and table.
fn bench(project: &Project, command: &str) -> (ExitStatus, Value, String) {
    let output = project.run(command);
    let messages = String::from_utf8_lossy(&output.stderr).into_owned();
    let report = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{command}\n{messages}"));
    project.assert_no_temporaries();
    (output.status, report, messages)
}

const ON_SUITE: &str = "raise bench --json --suite 'my suite' --size MINI --runs 1";

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).sorted().collect()
}

#[test]
fn every_built_in_kernel_comes_out_right() {
    let (status, report, messages) = bench(&Project::new(), "raise bench --json --size MEDIUM --runs 1 --peers blas");
    assert!(status.success(), "{messages}");
    let checked = |name| {
        let kernels = report["kernels"].as_array().unwrap().iter();
        kernels.filter(|kernel| kernel["results"][name]["check"] == "tolerance").count()
    };
    assert_eq!((checked("raise"), checked("blas")), (30, 19), "{messages}");
}

#[test]
fn the_usual_peers_are_found_and_drawn() {
    let project = Project::new();
    let (status, report, messages) = bench(&project, "raise bench --json --size=mini --runs=2 --chart=c.svg trisolv");
    assert!(status.success(), "{messages}");
    assert_eq!(keys(&report["geomean"]), ["blas", "clang", "gcc", "polly", "polly-parallel"]);
    let ours = &report["kernels"][0]["results"]["raise"];
    assert_eq!(ours["samples"].as_array().unwrap().len(), 2);
    for figure in [&ours["peak_bytes"], &ours["compile"]["peak_bytes"], &ours["compile"]["seconds"]] {
        assert!(figure.as_f64().unwrap() > 0.0);
    }
    let chart = project.succeeds("cat c.svg");
    for part in ["<svg", "Speed-up over clang at MINI", "trisolv", "polly-parallel"] {
        assert_contains(&chart, part);
    }
}

#[test]
fn speed_ups_come_from_the_suites_own_clock() {
    let project = project_with_suite();
    project.script("varies", r#"case "$*" in *MINI*) s=2.0 ;; *) s=8.0 ;; esac; exec clang-22 -DSECONDS=$s "$@""#);
    let arguments = "--size SMALL --peers clang --peer varies=./varies calm";
    let (_, report, _) = bench(&project, &format!("{ON_SUITE} {arguments}"));
    assert_eq!(report["geomean"], json!({"clang": 1.0, "varies": 4.0}));
    assert_eq!(report["geomean_by_size"]["MINI"], json!({"clang": 1.0, "varies": 2.0}));

    let table = project.succeeds(&format!("{} {arguments} 2>/dev/null", ON_SUITE.replace("--json", "")));
    assert_contains(&table, "| calm           |  1000 | 1000 (1.00×) | 8000 (8.00×) |");
    assert_contains(&table, "| Geometric mean |       |        1.00× |        2.00× |");
}

#[test]
fn bad_peers_are_reported_and_left_out() {
    let project = project_with_suite();
    project.script("hangs", "exec sleep 1000");
    project.script("crashes", "echo 'error: no luck' >&2; exit 1");
    project.script("gives", r#"program=$1; while [ "$1" != -o ]; do shift; done; cp "$program" "$2""#);
    let peers = [
        ("absent", "./absent", "failed", "cannot run `./absent`"),
        ("broken", "./crashes", "failed", "in the build, error: no luck"),
        ("crashing", "./gives crashes", "failed", "in the run, error: no luck"),
        ("silent", "./gives /bin/true", "failed", "it printed no time"),
        ("stuck", "./hangs", "timeout", "in the build, it took longer than 5.0 s"),
        ("endless", "./gives hangs", "timeout", "in the run, it took longer than 5.0 s"),
        ("slipping", "gcc -DSLIP=1e-6", "wrong", "its relative error is"),
    ];
    let options = peers.map(|(name, command, ..)| format!("--peer '{name}={command}'")).join(" ");
    let (status, report, messages) = bench(&project, &format!("{ON_SUITE} --timeout 5 --peers clang {options} calm"));
    assert!(status.success(), "{messages}");
    assert_eq!(keys(&report["geomean"]), ["clang"]);
    for (name, _, status, message) in peers {
        let cell = &report["kernels"][0]["results"][name];
        assert_eq!((&cell["status"], &cell["seconds"]), (&json!(status), &Value::Null), "{name}");
        assert_contains(&messages, &format!("calm MINI, {name}: {status}: "));
        assert_contains(cell["message"].as_str().unwrap(), message);
    }
}

#[test]
fn our_own_wrong_result_is_a_failure() {
    let project = project_with_suite();
    let (status, report, messages) =
        bench(&project, &format!("RAISE_CC='gcc -DSLIP=1e-6' {ON_SUITE} --peers clang calm"));
    assert_eq!(status.code(), Some(1));
    assert_eq!(report["kernels"][0]["results"]["raise"]["status"], "wrong");
    assert_eq!(report["geomean"], json!({}));
    assert_contains(&messages, "raise: error: raise-cc gave no right results for calm");
}

#[test]
fn an_ill_conditioned_kernel_is_checked_under_strict() {
    let project = project_with_suite();
    // Like relaxed arithmetic, this rounds differently unless it is told not to.
    let regroup = r#"case "$*" in *contract=off*) ;; *) set -- '-DSTEP=1-1.9*(x[i]*x[i])' "$@" ;; esac"#;
    project.script("regrouping", &format!("{regroup}\nexec gcc \"$@\""));
    let command = format!("RAISE_CC=./regrouping {ON_SUITE} --peers none --peer other=./regrouping");
    let (status, report, messages) = bench(&project, &command);
    assert!(status.success(), "{messages}");
    let checks = |at: usize| ["raise", "other"].map(|name| report["kernels"][at]["results"][name]["check"].clone());
    assert_eq!([checks(0), checks(1)], [["tolerance", "tolerance"], ["strict", "ill-conditioned"]]);

    // The slip is in every build but the one that gives the bits to expect.
    project.script("slipping", r#"test -z "${RAISE_WRAPPING-}" || set -- -DSLIP=1e-12 "$@"; exec ./regrouping "$@""#);
    let (status, _, messages) = bench(&project, &format!("RAISE_CC=./slipping {ON_SUITE} --peers none wild"));
    assert_eq!(status.code(), Some(1));
    assert_contains(&messages, "wrong: under --fp=strict, it lacks the bits of -ffp-contract=off");
}

#[test]
fn calls_by_hand_stand_beside_a_kernel_of_the_same_name_and_size() {
    let project = project_with_suite();
    add_kernel(&project, "trisolv", 40, false);
    add_kernel(&project, "mvt", 41, false);
    let (status, report, messages) = bench(&project, &format!("{ON_SUITE} --peers blas mvt trisolv"));
    assert!(status.success(), "{messages}");
    assert_eq!(keys(&report["kernels"][0]["results"]), ["raise"]);
    assert_eq!(report["kernels"][1]["results"]["blas"]["check"], "small-size");
}

#[test]
fn an_interrupted_run_reports_what_it_has() {
    let project = project_with_suite();
    project.script("interrupts", "kill -TERM $PPID; exec sleep 1000");
    let on_wild = r#"while [ "$1" != -o ]; do shift; done; exec cp interrupts "$2""#;
    project.script("impatient", &format!(r#"case "$*" in *wild.c*) {on_wild} ;; esac; exec gcc "$@""#));
    let (status, report, _) = bench(&project, &format!("exec {ON_SUITE} --peers none --peer impatient=./impatient"));
    assert_eq!(status.signal(), Some(libc::SIGTERM));
    assert_eq!((&report["interrupted"], report["kernels"].as_array().unwrap().len()), (&json!(true), 1));
}

#[test]
fn the_chain_is_reordered_only_if_its_temporaries_are_dead() {
    let project = Project::new();
    let (status, report, messages) = bench(&project, "raise bench --json --experiment chain --size MEDIUM --runs 1");
    assert!(status.success(), "{messages}");
    assert_eq!(keys(&report["geomean"]), ["clang", "raise-as-written"]);

    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/polybench");
    let sizes = "-DNI=800 -DNJ=900 -DNK=1000 -DNL=110 -DNM=1200";
    let explain = format!("raise explain --json '{source}/kernels/3mm.c' -I '{source}/harness' {sizes}");
    assert_contains(&project.succeeds(&explain), "\"could-reorder\"");
    assert_contains(&project.succeeds(&format!("{explain} -DDEAD_TEMPORARIES")), "\"reordered\"");
}

#[test]
fn without_the_catalogue_a_product_is_loops() {
    let project = Project::new();
    let mlir = project.succeeds("raise --no-catalogue product.c");
    assert!(mlir.contains(".for ") && !mlir.contains("linalg."), "{mlir}");
    let (status, report, messages) =
        bench(&project, "raise bench --json --experiment affine --size MINI --runs 1 gemm");
    assert!(status.success(), "{messages}");
    assert_eq!(keys(&report["geomean"]), ["clang"]);
}

#[test]
fn bad_arguments_are_named() {
    let project = project_with_suite();
    for (arguments, message) in [
        ("gem", "there is no kernel named `gem`; there are: correlation, "),
        ("--suite 'my suite' gemm", "there are: calm, wild"),
        ("--suite absent", "cannot read `absent`"),
        ("--suite tmp", "it has no utilities/polybench.h"),
        ("--suite 'my suite/utilities'", "it has no kernel"),
        ("--size HUGE", "MINI, SMALL, MEDIUM, LARGE, EXTRALARGE"),
        ("--runs 0", "--runs"),
        ("--timeout=-1", "it must be a positive number"),
        ("--peer gcc", "write it as NAME=COMMAND"),
        ("--peer \"a=gcc '\"", "its quotes do not pair up"),
        ("--peers none --peer raise=gcc", "two contenders are named `raise`"),
        ("--peers icc", "there is no peer named `icc`; there are: gcc, clang"),
        ("--chart absent/c.svg", "cannot write `absent/c.svg`"),
    ] {
        assert_contains(&project.fails(&format!("raise bench {arguments}")), message);
    }
    project.assert_no_temporaries();
}
