//! `raise FILE.c` and `raise doctor`.

use crate::project::{Project, assert_contains};

#[test]
fn each_form_is_emitted() {
    let project = Project::new();
    assert_contains(&project.succeeds("raise product.c -o out.mlir; mlir-opt-22 out.mlir"), "linalg.");
    assert_contains(&project.succeeds("raise --emit=scop -D NAME=other -std=c99 product.c"), "# product.c:7 in other");
    assert_contains(&project.succeeds("raise --emit tree - <product.c"), "domain");
    assert_contains(&project.succeeds("cat product.c | raise /dev/stdin"), "linalg.");
    project.succeeds("raise product.c --emit=llvm -march=native | llvm-as-22 -o /dev/null");
    assert_eq!(project.kernels_run("raise --emit=obj -O2 product.c; gcc main.c product.o"), 1);
    project.assert_no_temporaries();
}

#[test]
fn bad_input_is_named() {
    let project = Project::new();
    project.write("broken.c", "int f(void) {\n  return missing;\n}\n");
    for (command, message) in [
        ("raise broken.c -o out", "broken.c:2:10: error"),
        ("raise explain broken.c", "broken.c:2:10: error"),
        ("raise absent.c", "cannot read `absent.c`: No such file"),
        ("raise tmp", "cannot read `tmp`"),
        ("raise product.c -o absent/out", "cannot write `absent/out`: No such file"),
        ("raise product.c -o ./product.c", "would replace the input"),
        ("raise product.c >/dev/full", "No space left"),
        ("raise product.c -m32", "because `-m32` targets something other than"),
        ("raise product.c --target=fpga", "possible values: cpu, cuda"),
        ("raise product.c --emitt=llvm", "--emit"),
        ("RAISE_CC=absent raise product.c", "cannot find `absent`: install it"),
        ("RAISE_CLANG=absent raise product.c --emit=obj -o out", "apt install clang-22"),
    ] {
        assert_contains(&project.fails(command), message);
    }
    project.succeeds("test ! -e out");
}

#[test]
fn the_doctor_proves_the_whole_path() {
    let project = Project::new();
    assert_contains(&project.succeeds("raise doctor"), "a matrix product was raised, ran, and came out right");
    let report = project.fails("RAISE_CLANG=absent raise doctor >&2");
    assert_contains(&report, "clang-22    FAILED cannot find `absent`: install it");
    project.assert_no_temporaries();
}
