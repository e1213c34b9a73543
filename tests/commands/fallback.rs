//! Whatever happens to the optimiser, the build goes on.

use crate::project::{Project, assert_contains};

/// A project where `bin/raise-cc` has this script for its `raise`.
fn with_optimiser(script: &str) -> Project {
    let project = Project::new();
    project.script("bin/raise", script);
    project.succeeds(r#"cp "$(command -v raise-cc)" bin"#);
    project
}

#[track_caller]
fn falls_back(project: &Project, wrapper: &str, reason: &str) {
    let warning = project.succeeds(&format!("unset RAISE_FALLBACK; {wrapper} -O2 -c product.c 2>&1"));
    assert_contains(&warning, "raise-cc: warning: product.c is compiled as written: ");
    assert_contains(&warning, reason);
    assert_eq!(warning.lines().count(), 1, "{warning}");
    project.succeeds("gcc -O2 -c product.c -o plain.o; cmp product.o plain.o");

    assert_contains(&project.fails(&format!("{wrapper} -O2 -c product.c")), reason);
    project.succeeds("test ! -e product.o");
    project.assert_no_temporaries();
}

#[test]
fn after_a_crash() {
    falls_back(&with_optimiser("kill -SEGV $$"), "bin/raise-cc", "SIGSEGV");
}

#[test]
fn after_the_time_limit() {
    falls_back(&with_optimiser("sleep 1000"), "bin/raise-cc --raise-time-limit=1", "took longer than 1 s");
}

#[test]
fn beyond_the_memory_limit() {
    falls_back(&Project::new(), "raise-cc --raise-memory-limit=0", "`raise` failed");
}

#[test]
fn when_the_spliced_text_does_not_compile() {
    falls_back(&with_optimiser("echo; echo; echo not C"), "bin/raise-cc", "error");
}

#[test]
fn when_a_tool_is_missing() {
    let project = with_optimiser("");
    project.succeeds("rm bin/raise");
    falls_back(&project, "bin/raise-cc", "cannot find `raise`");
    falls_back(&project, "RAISE_CLANG=absent raise-cc", "cannot find `absent`: install it");
}

#[test]
fn a_file_without_nests_never_starts_the_optimiser() {
    let project = with_optimiser("exit 1");
    project.write("plain.c", "#include <stdlib.h>\nvoid clear(int n, int *a) { while (n--) a[n] = 0; }\n");
    project.succeeds("bin/raise-cc -O2 -c plain.c");
}

#[test]
fn a_signal_ends_everything_and_leaves_nothing() {
    let project = with_optimiser("kill -TERM $PPID; sleep 1000");
    assert_eq!(project.succeeds("exec 2>&-; bin/raise-cc -c product.c || echo $?"), "143\n");
    project.assert_no_temporaries();
}
