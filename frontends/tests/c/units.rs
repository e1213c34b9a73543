//! Whole files: headers, errors, positions and limits.

use raise_frontends::c::{self, Location};
use raise_scop::program::{StmtKind, walk};

use crate::{COMPILERS, lower, parse, preprocess, show};

const CLEAR: &str = "void f(int n, double *a) { while (n--) a[n] = 0; }";

#[test]
fn system_headers_neither_appear_nor_interfere() {
    let headers = "complex immintrin math pthread signal stdatomic stdio stdlib string tgmath unistd wchar";
    let includes: String = headers.split(' ').map(|name| format!("#include <{name}.h>\n")).collect();
    for compiler in COMPILERS {
        let unit = preprocess(compiler, &format!("{includes}{CLEAR}"), "-O2 -D_GNU_SOURCE -D_FORTIFY_SOURCE=2 -g3");
        assert_eq!(unit.program().functions.len(), 1);
        assert_eq!(show(&unit), lower(CLEAR, ""));
    }
}

#[test]
fn an_error_rules_out_only_the_functions_that_it_touches() {
    let unit = parse(
        "typedef struct s alias; struct s { _Decimal32 x; int y; }; typedef unknown number;
         void through_alias(alias *p) { for (;;) p->y++; }
         void through_typedef(void *p) { for (;;) *(number *)p = 0; }
         void nests(int n) { int inner(void) { return n; } while (inner()) n--; }
         void calls(int n) { while (n--) nests(n); }
         old(a, n) double *a; { int *p = n; while (n--) a[n] = undeclared(p); }",
        "",
    );
    let is_unparsed = |kind: &StmtKind| matches!(kind, StmtKind::Opaque { cause, .. } if cause.code() == "unparsed");
    let functions = unit.program().functions.iter();
    let found: Vec<_> = functions.map(|it| (&*it.name, walk(&it.body).any(|it| is_unparsed(&it.kind)))).collect();
    assert_eq!(
        found,
        [("through_alias", true), ("through_typedef", true), ("nests", true), ("calls", false), ("old", false)]
    );
}

#[test]
fn positions_follow_line_markers() {
    let text = b"\xef\xbb\xbf# 1 \"x.c\"\r\n/* \xe9 { */\r\n# 40 \"a \\\"b\\\"\\303\\251.c\" 1\r\n\
                 void f(int n) {\r\n  while (n)\r\n    n--;\r\n}";
    let unit = parse(text, "");
    let expected = Location { file: "a \"b\"é.c".into(), line: 41, column: 3, end_line: 42, end_column: 9 };
    assert_eq!(unit.locate(unit.program().functions[0].body[0].span), expected);
}

#[test]
fn text_that_is_cut_anywhere_still_parses() {
    let text =
        "# 1 \"a\\\n#pragma omp for private(\nint f(int n) <% switch (n) { case '\\'': for (;;) R\"x(\"; /* */ } %>";
    for length in 0..=text.len() {
        assert!(parse(&text[..length], "-fopenmp").program().functions.len() <= 1);
    }
}

#[test]
fn depth_is_limited() {
    let reason = "code that nests more than 256 levels deep";
    assert!(lower(&format!("int f(int n) {{ return n{}; }}", " + n".repeat(1000)), "").contains(reason));
    assert!(lower(&format!("void f(int n) {{ {} n++; }}", "if (n) ".repeat(300)), "").contains(reason));
    let repeats = format!("int abs(int); int f(int n) {{ return {}n{}; }}", "abs(".repeat(40), ")".repeat(40));
    assert!(lower(&repeats, "").len() < 100_000);
    let retries =
        format!("void f(volatile int *v) {{ {}1{}; }}", "({ 1; }) + (*v = ({ ".repeat(25), "; }))".repeat(25));
    assert_eq!(lower(&retries, "").matches("opaque").count(), 25);
}

#[test]
fn statements_that_would_overflow_the_parser_are_not_shown_to_it() {
    for [before, after] in
        [["n + ", ""], ["(", ")"], ["!", ""], ["(int)", ""], ["if (n) n++; else ", ""], ["if (n) ", ""]]
    {
        let text = |name, count| format!("void {name}(int n) {{ {}n{}; }}", before.repeat(count), after.repeat(count));
        // The smaller ones lie on both sides of the limit.
        let others = [300, 500, 800, 1000, 2000].map(|count| text(format!("g{count}"), count)).concat();
        let unit = parse(text("f".into(), 50_000) + &others, "");
        assert!(show(&unit).ends_with("one of its statements is too long or too deep"), "{before}");
        assert_eq!(unit.program().functions.len(), 6);
    }
    let table = format!("void f(void) {{ static int a[][2] = {{ {} }}; }}", "{ 1, -1 }, ".repeat(5000));
    assert_eq!(lower(&table, ""), "");
}

#[test]
fn only_what_the_linker_cannot_replace_is_inlinable() {
    let text = "static void a(void) {} void b(void) {} __attribute__((visibility(\"hidden\"))) void c(void) {}
                void d(void) __attribute__((weak)); void d(void) {} static void e(int n, ...) {}
                inline void g(void) {}";
    let inlinable = |flags| -> String {
        parse(text, flags).program().functions.iter().filter(|it| it.inlinable).map(|it| it.name.clone()).collect()
    };
    assert_eq!([inlinable(""), inlinable("-fPIC"), inlinable("-fPIC -fvisibility=hidden")], ["abcg", "acg", "abcg"]);
}

#[test]
fn a_function_has_only_its_own_parameters() {
    assert_eq!(parse("int (*f(int a))(int b) { return 0; }", "").program().functions[0].parameters.len(), 1);
}

#[test]
fn marks_and_requests_for_strict_floats_are_found() {
    let text = "void f(int n) {\n#pragma scop\nn++;\n#pragma endscop\n}";
    let unit = parse(text, "");
    let [marked] = unit.program().functions[0].marked[..] else { panic!("one range is marked") };
    assert_eq!(&text[marked.start..marked.end], "\nn++;\n");
    let asks = |pragma| parse(format!("#pragma {pragma}\n"), "").asks_for_strict_floats();
    assert_eq!(["STDC FENV_ACCESS ON", "STDC FP_CONTRACT OFF", "STDC FP_CONTRACT ON"].map(asks), [true, true, false]);
}

#[test]
fn the_library_is_release_22() {
    assert!(c::libclang_version().unwrap().contains("version 22."));
}
