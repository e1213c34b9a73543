//! Refusals and failed runs, each with its line.

use super::*;

fn failure(source: &str, machine: &str) -> String {
    let settings = Settings { most_cycles: 10_000, ..Settings::default() };
    let graph = graph_of(&parse(source), "main", Ordering::Exact);
    graph.and_then(|graph| run(&graph, machine, &[], &settings)).unwrap_err().to_string()
}

#[track_caller]
fn assert_matches(found: &str, start: &str, end: &str) {
    assert!(found.starts_with(start) && found.ends_with(end), "{found}");
}

#[test]
fn c_that_is_not_supported_is_named() {
    for (declarations, statement, reason) in [
        ("void longjmp(void *, int);", "longjmp(0, 1);", "`longjmp` is not supported"),
        ("int setjmp(void *);", "setjmp(0);", "`setjmp` is not supported"),
        ("int (*hook)(void);", "hook();", "a call through a pointer is not supported"),
        ("int puts(const char *);", "puts(\"x\");", "the external function `puts` is not supported"),
        ("extern int other;", "return other;", "the external variable `other` is not supported"),
        ("int n;", "if (n) main();", "the recursive call of `main` is not supported"),
        ("__int128 big;", "return big >> 70;", "a value of type `__int128` is not supported"),
        ("char huge[1L << 31];", "return huge[5];", "with `huge`, the variables take more than 1 GiB"),
    ] {
        let source = format!("{declarations}\nint main(void) {{\n{statement}\n}}");
        assert_eq!(failure(&source, "riptide"), format!("test.c:3: {reason}"));
    }
}

#[test]
fn calls_that_multiply_are_refused_at_a_limit() {
    let levels = (1..40).map(|it| format!("int f{it}(int x) {{ return f{0}(x) + f{0}(x + 1); }}", it - 1));
    let source = format!(
        "int n; int f0(int x) {{ return x; }} {} int main(void) {{ return f39(n); }}",
        levels.collect::<String>()
    );
    assert_matches(&failure(&source, "riptide"), "test.c:1: with a copy for each call", "statements or operators");
}

#[test]
fn revel_refuses_only_a_conditional_store_in_an_innermost_loop() {
    let source = |body| format!("int a[9], n = 9;\nint main(void) {{ for (int i = 0; i < n; i++)\n{body} }}");
    assert_matches(
        &failure(&source("if (a[i])\na[i] = 1;"), "revel"),
        "test.c:4: Revel cannot run a conditional store",
        "schedule",
    );
    for body in ["a[i] = i & 1 ? a[i] : 2;", "if (a[i]) for (int j = 0; j < i; j++) a[j] = 1;"] {
        run(&graph_of(&parse(&source(body)), "main", Ordering::Exact).unwrap(), "revel", &[], &Settings::default())
            .unwrap();
    }
}

#[test]
fn a_run_that_fails_names_its_operator_and_its_line() {
    for machine in Machine::ALL {
        for (statement, fault, operator) in [
            (
                "for (int i = 0; i <= n; i++) a[i] = 1;",
                "an access out of bounds, of 4 bytes at offset 16 of `a`, which has 16",
                "i32`",
            ),
            ("return a[3 - n];", "an access out of bounds, of 4 bytes at offset -4 of `a`", "= load`"),
            ("return *(int *)0;", "an access out of bounds, through a pointer to no object (0x0)", "= load`"),
            (
                "int *p = __builtin_malloc(4); __builtin_free(p); return *p;",
                "an access out of bounds, of 4 bytes at offset 0",
                "= load`",
            ),
            ("return 1 / (n - 4);", "a division by zero", "= div`"),
            ("if (n) __builtin_abort();", "the program aborts", "= abort`"),
            ("for (;;) {}", "the run has passed the cycle limit, of 10000", "`"),
            ("for (int x = n; x; x |= 2) {}", "the run has passed the cycle limit, of 10000", "`"),
            ("return *(char *)__builtin_malloc(-n);", "the program has allocated more than 1 GiB", "= allocate`"),
        ] {
            let source = format!("int a[4], n = 4;\nint main(void) {{\n{statement}\n}}");
            assert_matches(&failure(&source, machine.name), &format!("test.c:3: {fault}"), operator);
        }
    }
}

#[test]
fn a_lowered_graph_may_deadlock_or_leave_a_token() {
    for machine in ["riptide", "ttda"] {
        let failure = |returned| {
            let text = format!(
                "raise udir 1\nfunction f\nmachine {machine}\nfile \"f.c\"\n%start = start at 1
                 %never: i32 = steer.true 1:i32, %start at 2\n%sum: i32 = add %start, %never at 3
                 %result: i32 = result {returned} at 4\nend"
            );
            run(&text.parse().unwrap(), machine, &[], &Settings::default()).unwrap_err().to_string()
        };
        assert_eq!(failure("%sum"), "f.c:3: deadlock, waiting for input 2, at `%2 = add`");
        assert_eq!(failure("%start"), "f.c:3: a token is left over, at `%2 = add`");
    }
}

#[test]
fn exit_ends_the_run_from_any_depth_with_its_status() {
    let source = "void exit(int); int steps, limit = 5;
        static int step(int i) { if (i == limit) exit(40 + steps); return steps++; }
        int main(void) { for (int i = 0; i < 9; i++) { step(i); step(-1); } steps = 99; return 1; }";
    for machine in ["riptide", "ttda", "wavescalar"] {
        let outcome =
            run(&graph_of(&parse(source), "main", Ordering::Exact).unwrap(), machine, &[], &unsteady(1)).unwrap();
        let steps = outcome.memory().find(|it| it.0 == "steps").unwrap().1.next().unwrap();
        assert_eq!((outcome.result.unwrap().bits, steps.bits), (50, 10));
    }
}
