//! `--tactics`: patterns that become calls of the user's own functions.

use crate::project::{Project, assert_contains};

const TACTICS: &str = include_str!("../../examples/library.tactics");

#[test]
fn matching_loops_call_the_users_functions() {
    let project = Project::new();
    let expected = project.succeeds("gcc my_loops.c && ./a.out");
    project.write("my tactics", format!("\u{feff}{}", TACTICS.replace('\n', "\r\n")));
    // The library's own loops match too, and must not call themselves.
    project.succeeds("raise-cc '--raise-tactics=my tactics' -O2 my_loops.c my_library.c");
    assert_eq!(project.succeeds("./a.out 2>calls"), expected);
    // Not for an empty sum, an overlap or a transposed operand.
    assert_eq!(project.succeeds("cat calls"), "my_gemm 3 4 5 -2 9 9 9\nmy_distance 20 2\n");

    // They come before a BLAS library.
    project.succeeds(
        "raise-cc '--raise-tactics=my tactics' --raise-blas=openblas --raise-always -O2 my_loops.c my_library.c",
    );
    assert_contains(&project.succeeds("./a.out 2>&1"), "my_gemm 3 4 5");

    assert_contains(&project.succeeds("raise explain '--tactics=my tactics' my_loops.c"), "a product for my library");
    project.succeeds(
        "raise '--tactics=my tactics' my_loops.c >module; grep -q @my_gemm module; mlir-opt-22 module >/dev/null",
    );
    // Nothing is known of the order in which a function rounds.
    assert_eq!(
        project.succeeds("raise-cc '--raise-tactics=my tactics' --raise-fp=strict -O2 my_loops.c && ./a.out"),
        expected
    );
}

#[test]
fn loops_that_differ_from_a_pattern_do_not_call_its_function() {
    let project = Project::new();
    let expected = project.succeeds("gcc almost.c && ./a.out");
    project.succeeds(
        "gcc -c my_library.c; raise-cc --raise-tactics=almost.tactics -O2 -march=native almost.c my_library.o",
    );
    assert_eq!(project.succeeds("./a.out 2>calls"), expected);
    assert_eq!(project.succeeds("cat calls"), "my_syrk\nmy_filter\nmy_axpy\nmy_dot\n");
}

#[test]
fn a_faulty_file_is_a_located_error() {
    let project = Project::new();
    let again = "tactic again: Z[a, b] += Y[c, b] * X[a, c] * f => again(int a, int b, int c, double f, double *X, double *Y, double *Z)";
    for (text, error) in [
        (TACTICS.replace("B[k, j]", "B[k, j"), "bad:6:5: expected `,` or `]`"),
        (TACTICS.replace("int k, ", ""), "bad:6:8: `my_gemm` is not given `k`"),
        (
            format!("{TACTICS}{again}"),
            "bad:12:8: `again` overlaps `my_product`: some loops would match both (the earlier one is on line 4)",
        ),
        ("raise tactics 2".into(), "bad:1:15: this release reads version 1"),
        (" ".repeat(2 << 20), "bad: a tactics file has 1 MiB at most"),
    ] {
        project.write("bad", text);
        assert_contains(&project.fails("raise --tactics=bad my_loops.c"), error);
        assert_contains(&project.fails("raise-cc --raise-tactics=bad -O2 -c my_loops.c"), error);
    }
    assert_contains(&project.fails("raise explain --tactics=missing my_loops.c"), "cannot read `missing`");
}
