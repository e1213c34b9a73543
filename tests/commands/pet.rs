//! `--frontend=pet`.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::project::{HOSTS, Project, assert_contains};

/// A command that names the tests' libpet, which is fetched if need be.
static EXPORT: LazyLock<String> = LazyLock::new(|| {
    let fetch = Path::new(env!("CARGO_MANIFEST_DIR")).join("vendor/libpet");
    let output = Command::new(fetch).arg(env!("CARGO_TARGET_TMPDIR")).output().unwrap();
    assert!(output.status.success(), "no libpet: {}", String::from_utf8_lossy(&output.stderr));
    format!("export RAISE_LIBPET={}", shlex::try_quote(String::from_utf8(output.stdout).unwrap().trim()).unwrap())
});

fn project() -> Project {
    let project = Project::new();
    project.write("same.c", include_str!("pet/same.c"));
    project.write("hazards.c", include_str!("pet/hazards.c"));
    project
}

fn with_pet(project: &Project, script: &str) -> String {
    project.succeeds(&format!("{}; {script}", *EXPORT))
}

fn nests(project: &Project, arguments: &str) -> Vec<Value> {
    let report: Value = serde_json::from_str(&with_pet(project, &format!("raise explain --json {arguments}"))).unwrap();
    report["nests"].as_array().unwrap().clone()
}

fn nest_in<'a>(nests: &'a [Value], function: &str) -> &'a Value {
    nests.iter().find(|nest| nest["function"] == function).unwrap()
}

#[test]
fn both_front_ends_build_the_same_statements_domains_and_accesses() {
    let project = project();
    let [clang, pet] = ["clang", "pet"].map(|frontend| {
        let listing = with_pet(&project, &format!("raise --emit=scop --frontend={frontend} same.c"));
        // A counter gets a suffix where it shares its name with a variable of the function.
        let model = listing.split("\n\n").filter(|entry| !entry.contains(" in main\n")).flat_map(str::lines);
        model.filter(|line| line.starts_with(['#', 'S', ' '])).map(|line| line.replace("_1", "")).collect::<Vec<_>>()
    });
    assert_eq!(pet.iter().filter(|line| line.starts_with('#')).count(), 5);
    assert_eq!(clang, pet);
}

#[test]
fn both_front_ends_find_the_same_tactics() {
    let project = project();
    let [clang, pet] = ["clang", "pet"].map(|frontend| {
        let nests = nests(&project, &format!("--frontend={frontend} same.c")).into_iter();
        let marked = nests.filter(|nest| nest["function"] != "main");
        marked.map(|nest| [nest["outcome"].clone(), nest["operations"][0]["tactic"].clone()]).collect::<Vec<_>>()
    });
    assert_eq!((&pet[0][1], &pet[1][1]), (&"gemm".into(), &"gemv".into()));
    assert_eq!(clang, pet);
}

#[test]
fn kernels_from_pet_give_the_results_of_the_plain_compiler() {
    let project = project();
    for (file, host, fewest) in [("same.c", HOSTS[0], 5), ("hazards.c", HOSTS[1], 60)] {
        let expected = project.succeeds(&format!("gcc -w -ffp-contract=off {file} -lm; ./a.out"));
        let options = "--raise-frontend=pet --raise-always --raise-fp=strict";
        let calls = project.kernels_run(&format!("{}; RAISE_CC={host} raise-cc -w -O2 {options} {file} -lm", *EXPORT));
        assert!(calls >= fewest, "{file}: {calls} calls");
        assert_eq!(project.succeeds("./a.out"), expected, "{file}");
    }
    project.assert_no_temporaries();
}

#[test]
fn what_pet_loses_is_recovered_or_refused() {
    let nests = nests(&project(), "--frontend=pet --always hazards.c");
    for nest in nests.iter().filter(|nest| nest["function"].as_str().unwrap().starts_with("ok_")) {
        assert_ne!(nest["outcome"], "left", "{nest}");
    }
    for (function, reason) in [
        ("long_literal", "the type of `2000000000L`"),
        ("unsigned_bound", "`bound`, a variable of type u32"),
        ("narrowed_long", "the narrowing of a `long` to `low`"),
        ("own_min", "the call of `min`"),
        ("changed_parameter", "with pet, "),
        ("unmarked", "outside pet's SCoPs"),
    ] {
        assert_contains(&nest_in(&nests, function).to_string(), reason);
    }
}

#[test]
fn a_file_without_pragmas_is_autodetected() {
    let project = project();
    project.succeeds("grep -v pragma same.c >plain.c");
    assert_eq!(nest_in(&nests(&project, "--frontend=pet plain.c"), "product")["operations"][0]["tactic"], "gemm");
}

#[test]
fn marked_code_that_pet_rejects_is_left_with_its_reason() {
    let project = project();
    project.write(
        "walk.c",
        "void f(int n, int *p) {\n#pragma scop\nfor (int i = 0; i < n; i++) *p++ = i;\n#pragma endscop\n}",
    );
    assert_contains(&nests(&project, "--frontend=pet walk.c")[0].to_string(), "pet stopped (walk.c:3:");
}

#[test]
fn a_missing_libpet_is_reported_with_its_cure() {
    let project = project();
    for library in ["./absent.so", "libm.so.6"] {
        let message = project.fails(&format!("RAISE_LIBPET={library} raise --frontend=pet same.c"));
        assert_contains(&message, "libpet could not be loaded");
        assert_contains(&message, "set RAISE_LIBPET");
    }
    assert_contains(&with_pet(&project, "raise doctor"), "libpet      ok");
}
