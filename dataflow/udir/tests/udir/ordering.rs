//! What each level of ordering frees, and what becomes a stream.

use super::*;

fn text(source: &str, ordering: Ordering) -> String {
    graph_of(&parse(source), "f", ordering).unwrap().to_string()
}

/// How many loads and stores wait for a token, at each level.
fn waiting(source: &str) -> [usize; 3] {
    let waits = |line: &&str| {
        line.contains("= load") && line.contains(',') || line.contains("= store") && line.matches(',').count() == 2
    };
    LEVELS.map(|ordering| text(source, ordering).lines().filter(waits).count())
}

#[test]
fn each_level_keeps_only_the_order_that_it_must() {
    let looped = |head: &str, body: &str| format!("void f({head}, int n) {{ for (int i = 0; i < n; i++) {body} }}");
    let (two, restricted) = ("int *a, int *b", "int *restrict a, int b[restrict]");
    for (head, body, expected) in [
        (two, "a[i] = b[i];", [2, 2, 2]),
        (restricted, "a[i] = b[i];", [2, 1, 0]),
        (restricted, "a[i] += 1;", [2, 2, 1]),
        (restricted, "a[2 * i] = a[2 * i + 1];", [2, 2, 0]),
        (restricted, "a[i + n] = a[i];", [2, 2, 0]),
        (restricted, "a[i + 1] = a[i];", [2, 2, 2]),
        (restricted, "a[b[i]] = i;", [2, 1, 1]),
        (restricted, "{ if (b[i] < 0) break; a[i] = 1; }", [2, 1, 0]),
        (restricted, "for (int j = 0; j < n; j++) a[i * n + j] = j;", [1, 1, 0]),
        (restricted, "for (int j = 0; j <= n; j++) a[i * n + j] = j;", [1, 1, 1]),
        ("struct { int x; double y; } *a", "a[i].y = a[i + 1].x;", [2, 2, 0]),
    ] {
        assert_eq!(waiting(&looped(head, body)), expected, "{body}");
    }
    for ty in ["long", "unsigned", "unsigned long"] {
        let source = format!("void f(int *a, {ty} n) {{ for ({ty} i = 0; i < n; i++) a[i] = 1; }}");
        assert_eq!(waiting(&source), [1, 1, 0], "{ty}");
    }
}

#[test]
fn affine_addresses_and_counters_are_streams() {
    for (body, counters, addresses) in [
        ("for (int i = 0; i < n; i++) a[i] = a[n * i + 3];", 1, 2),
        ("for (unsigned i = 0; i < n; i++) a[i] = 1;", 1, 1),
        ("for (int i = n; i > 0; i -= 2) a[a[i]] = 1;", 1, 1),
        ("for (int i = 0; a[i]; i++) a[i] = 1;", 0, 2),
        ("static int bound = 9; for (int i = 0; i < bound; i++) a[i] = 1;", 0, 1),
        ("static int bound = 9, b[99]; for (int i = 0; i < bound + n; i++) b[i] = 1;", 1, 1),
        ("for (unsigned i = n; i != 5; i++) a[i] = 1;", 1, 0),
        ("for (int i = 0; i < n; i++) a[i * i] = 1;", 1, 0),
    ] {
        let text = text(&format!("void f(int *a, int n) {{ {body} }}"), Ordering::Alias);
        assert_eq!(["= stream.", "= stream "].map(|it| text.matches(it).count()), [counters, addresses], "{text}");
    }
}

#[test]
fn exact_dependences_beat_alias_analysis_on_an_update_in_place() {
    let unit = parse(include_str!("../../../../examples/udir/rank1.c"));
    let [_, alias, exact] = LEVELS.map(|ordering| {
        let graph = graph_of(&unit, "rank1", ordering).unwrap();
        run(&graph, "riptide", &["[1;400]", "[2;20]", "[3;20]", "20"], &Settings::default()).unwrap().cycles
    });
    assert!(3 * exact < alias, "{exact} against {alias}");
}

#[test]
fn latencies_banks_and_depths_decide_the_cycles() {
    let source = "void f(int *restrict a, int *restrict b, int *restrict c) { for (int i = 0; i < 1000; i++) a[i] = b[i] + c[i]; }";
    let graph = graph_of(&parse(source), "f", Ordering::Exact).unwrap();
    let on = |machine, settings: Settings| run(&graph, machine, &["[0;1000]"; 3], &settings).unwrap();
    let with = |latency: &str| Settings { latencies: vec![latency.parse().unwrap()], ..Settings::default() };
    let per_iteration = |machine, settings| on(machine, settings).cycles / 1000;
    assert_eq!(per_iteration("riptide", Settings::default()), 1);
    assert_eq!(per_iteration("riptide", Settings { banks: 1, ..Settings::default() }), 3);
    assert_eq!(per_iteration("riptide", with("load=10")), 1);
    assert_eq!(per_iteration("riptide", Settings { depth: Some(2), ..with("load=10") }), 5);
    assert_eq!(per_iteration("ttda", Settings::default()), per_iteration("ttda", with("get-context=1")) + 3);
    let [first, same, other] = [1, 1, 2].map(|seed| on("wavescalar", unsteady(seed)).cycles);
    assert!(first == same && first != other);
    let plain = on("revel", Settings::default());
    assert_eq!((plain.firings["arithmetic"], plain.firings["store-stream"]), (1000, 1001));
    assert!(plain.tokens < 100);
    let counting =
        graph_of(&parse("void f(int *a) { for (int i = 0; i < 9; i++) a[i] = i; }"), "f", Ordering::Exact).unwrap();
    run(&counting, "revel", &["[0;9]"], &Settings { depth: Some(1), ..Settings::default() }).unwrap();
}

#[test]
fn each_call_site_has_a_context_of_its_own() {
    let graph = graph_of(
        &parse("int g(int x) { return x * x; } int f(int x) { return g(x) + g(x + 1); }"),
        "f",
        Ordering::Exact,
    )
    .unwrap();
    assert_eq!(graph.to_string().matches("call {").count(), 2);
    let outcome = run(&graph, "ttda", &["3"], &Settings::default()).unwrap();
    assert_eq!(
        (outcome.result.unwrap().bits, outcome.firings["get-context"], outcome.firings["extract-tag"]),
        (25, 2, 2)
    );
}
