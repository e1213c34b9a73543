//! `raise srl`. The crate's own tests cover errors in the three forms.

mod cases;
mod hardware;
mod native;

use self::cases::{EXAMPLES, KINDS};
use crate::project::{Project, assert_contains};

fn project() -> Project {
    let project = Project::new();
    let root = env!("CARGO_MANIFEST_DIR");
    project.succeeds(&format!("cp '{root}'/examples/srl/* '{root}'/tests/commands/srl/kinds.c ."));
    project
}

#[test]
fn the_three_forms_convert_without_loss_even_through_mlir_opt() {
    let project = project();
    project.succeeds("raise srl --dialect >dialect.mlir");
    let from_c = EXAMPLES.iter().chain(&KINDS).map(|case| case.command());
    let others = ["raise srl triangle.srl", "raise srl kinds.c --function bits --guard"].map(String::from);
    for command in from_c.chain(others) {
        project.succeeds(&format!(
            "{command} -o k.srl 2>warnings; raise srl k.srl --emit json -o k.json; raise srl k.json --emit mlir -o k.mlir
             mlir-opt-22 --irdl-file dialect.mlir k.mlir -o printed.mlir
             raise srl k.mlir | diff k.srl - >&2; raise srl printed.mlir | diff k.srl - >&2"
        ));
    }
}

#[test]
fn streams_are_declared_as_far_out_as_the_dependences_allow() {
    let project = project();
    let programs =
        ["dot", "trisolv", "jacobi_2d"].map(|name| project.succeeds(&format!("raise srl kernels.c --function {name}")));
    insta::assert_snapshot!(programs.join("\n"));
}

/// `docs/srl.md` says how these were checked. A change to one needs that check again.
#[test]
fn uve_assembly_is_that_which_ran_on_the_simulator() {
    let project = project();
    for case in &EXAMPLES {
        let words =
            project.succeeds(&format!("{} --emit uve --raw | tee k.s; riscv64-linux-gnu-gcc -c k.s", case.command()));
        insta::assert_snapshot!(case.1, words);
        let without_words =
            words.lines().map(|line| line.split_once(" # ").map_or(line.into(), |it| format!("\t{}", it.1)) + "\n");
        assert_eq!(project.succeeds(&format!("{} --emit uve", case.command())), without_words.collect::<String>());
    }
}

#[test]
fn c_that_cannot_stream_gets_a_located_reason() {
    let project = project();
    for (body, reason) in [
        ("for (int i = 0; i < n; i++) x[at[i]] = 0;", "cannot stream"),
        ("for (int i = 0; x[i] > 0; i++) x[i] = 0;", "cannot stream"),
        ("for (int i = 0; i < n; i++) x[i] = other(i);", "cannot stream"),
        ("if (n < 4) { other(n); return; } for (int i = 0; i < n; i++) x[i] = 0;", "`other`"),
        ("for (int i = 0; i < n; i++) rows[i][0] = 0;", "a table of pointers"),
    ] {
        project.write(
            "k.c",
            format!("float other(int);\nvoid k(int n, float *x, int *at, float **rows) {{\n{body}\n}}\n"),
        );
        let error = project.fails("raise srl k.c");
        ["k.c:3: ", reason].iter().for_each(|part| assert_contains(&error, part));
    }
    assert_contains(&project.succeeds("raise srl kinds.c --function recurrence 2>&1"), "`x` cannot stream here");
    assert_contains(&project.fails("raise srl kernels.c"), "`saxpy`, `dot`");
}

#[test]
fn an_access_under_a_condition_on_data_gets_a_warning() {
    let project = project();
    project.write(
        "k.c",
        "void k(int n, int *is_set, float *x, float *y) {\nwhile (n-- > 0) y[n] = is_set[n] ? x[n] : 0;\n}\n",
    );
    let output = project.succeeds("raise srl k.c 2>&1");
    ["k.c:2: the streams are right only if `x` may be", "assume \"`x` may be"]
        .iter()
        .for_each(|it| assert_contains(&output, it));
    project.succeeds("raise srl kinds.c --function guarded");
}

#[test]
fn plain_char_has_the_sign_of_the_target() {
    let project = project();
    project.write("k.c", "void k(int n, char *x, int *y) { for (int i = 0; i < n; i++) y[i] = x[i]; }");
    assert_contains(&project.succeeds("raise srl k.c"), "x: i8*");
    assert_contains(&project.succeeds("raise srl k.c --target riscv64"), "x: u8*");
}

#[test]
fn an_error_shows_its_line_and_keeps_the_old_output() {
    let project = project();
    project.succeeds("sed 's/xs + ys/xs + results/' saxpy.srl >bad.srl; echo old >out");
    let error = project.fails("raise srl bad.srl --emit sv -o out");
    ["bad.srl:11:20", "results = xs + results * a;"].iter().for_each(|part| assert_contains(&error, part));
    assert_eq!(project.read("out"), b"old\n");
}
