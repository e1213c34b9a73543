//! Splices are compiled and run with real compilers.

use itertools::Itertools;
use raise_frontends::c::{KernelCall, Unit};
use raise_scop::program::{Region, Stmt, StmtKind, walk};
use raise_scop::{BinaryOp, Comparison, Expr, Slot, Source, Span, Type, VarId};

use crate::{COMPILERS, parse, preprocess, run};

fn statements(unit: &Unit) -> impl Iterator<Item = &Stmt> {
    unit.program().functions.iter().flat_map(|function| walk(&function.body))
}

fn sites(unit: &Unit) -> impl Iterator<Item = &Stmt> {
    statements(unit).filter(|statement| statement.is_site())
}

fn loop_sites(unit: &Unit) -> Vec<Region> {
    let has_loop = |site: &&Stmt| site.bodies()[0].iter().any(|inner| matches!(inner.kind, StmtKind::Loop(_)));
    sites(unit).filter(has_loop).map(|site| Region { function: 0, span: site.span }).collect()
}

fn variable(unit: &Unit, name: &str) -> VarId {
    VarId(unit.program().variables.iter().position(|variable| variable.name == name).unwrap())
}

/// `x` is read, `=x` is also written, and `&x` is an address.
fn slots(unit: &Unit, names: &[&str]) -> Vec<Slot> {
    let slot = |name: &&str| {
        let id = variable(unit, name.trim_start_matches(['=', '&']));
        let (source, ty) = match name.starts_with('&') {
            true => (Source::Address(id), Type::Pointer),
            false => (Source::Value(id), unit.program().variable(id).ty.unwrap()),
        };
        Slot { source, ty, variable: id, written: name.starts_with('=') }
    };
    names.iter().map(slot).collect()
}

/// What the spliced program prints, when `kernel` is the body of a function of `union { ... } *frame`.
fn execute(compiler: &str, flags: &str, text: &[u8], kernel: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let slot = "union { long l; int i; unsigned char b; float f; double d; char *p; }";
    std::fs::write(folder.path().join("kernel.c"), format!("typedef {slot} S; int kernel(S *frame) {{ {kernel} }}"))
        .unwrap();
    std::fs::write(folder.path().join("main.i"), text).unwrap();
    run(folder.path(), &format!("{compiler} -w -O2 {flags} main.i kernel.c -o main -lm"));
    String::from_utf8(run(folder.path(), &folder.path().join("main").to_string_lossy())).unwrap()
}

/// Puts a kernel in front of one loop, and checks what the program prints under each compiler.
fn check(source: &str, flags: &str, which: usize, names: &[&str], kernel: &str, expected: &str) {
    for compiler in COMPILERS {
        let unit = preprocess(compiler, &format!("int printf(const char *, ...);\n{source}"), flags);
        let (region, slots) = (&loop_sites(&unit)[which], &slots(&unit, names));
        let text = unit
            .splice(&[KernelCall { region, symbol: "kernel", evaluated: &[], slots, gate: &Expr::truth(true) }])
            .unwrap();
        assert_eq!(execute(compiler, flags, &text, kernel), expected, "{compiler} {flags}");
    }
}

#[test]
fn slots_of_every_kind_travel_both_ways() {
    let source = r#"
        #pragma pack(1)
        enum colour { RED, GREEN }; double total; int table[2] = { 5, 6 };
        int main(void) {
            register int i; enum colour colour = RED; float x = 1.5f; const double *p = &total; char c = 7;
            for (i = 0; i < 2; i++) { colour = RED; x = 0; p = 0; total = table[i] + c; }
            printf("%d %d %g %g %d", i, colour, x, total, p == &total + 1);
            return 0;
        }"#;
    let kernel = "frame[0].i = 9; frame[1].i = 1; frame[2].f *= 2; frame[3].p += 8;
                  frame[4].d = ((int *)frame[5].p)[1] + frame[6].b; return 1;";
    let names = ["=i", "=colour", "=x", "=p", "=total", "&table", "c"];
    for flags in ["-std=c89 -pedantic-errors", "-std=c2x -fPIC"] {
        check(source, flags, 0, &names, kernel, "9 1 3 13 1");
    }
    check(source, "", 0, &names, "frame[0].i = 9; return 0;", "2 0 0 13 0");
}

#[test]
fn extents_are_those_of_the_declaration() {
    let source = r#"
        static inline void f(int n, int z, double a[][n], double (*b)[n][z]) {
            typedef float row[n + 1]; row *c = 0;
            for (n = 0; n < 2; n++) a[n][0] = b[n][0][0] + c[n][0];
        }
        int main(void) { f(3, 0, 0, 0); }"#;
    let kernel = r#"__builtin_printf("%ld %ld %ld", frame[0].l, frame[1].l, frame[2].l); return 1;"#;
    check(source, "", 0, &["length of a[0]", "length of b[0]", "length of (*(row *)0)"], kernel, "3 0 4");
}

#[test]
fn a_value_that_the_kernel_leaves_is_not_stored_again() {
    let source = r#"
        int found;
        int main(int n, char **a) { for (int i = 0; i < n; i++) if (!a[i]) found = 1; printf("%d", found); }"#;
    // As another thread might, while the kernel runs.
    check(source, "", 0, &["=found"], "extern int found; found = 2; return 1;", "2");
}

#[test]
fn pragmas_stay_with_their_loops_and_lines_keep_their_numbers() {
    let source = r#"int main(int n, char **a) {
            if (n)
        #pragma GCC unroll 2
                for (int i = 0; i < n; i++) printf("%d ", __builtin_LINE());
            else n++;
            printf("%s:%d", __builtin_FILE(), __builtin_LINE());
        }"#;
    check(source, "", 0, &[], "return 0;", "5 main.c:7");
    check(source, "", 0, &[], "return 1;", "main.c:7");
}

#[test]
fn openmp_nests_take_calls_outside_and_inside() {
    let source = r#"int main(void) {
            int i, j, sum = 0;
        #pragma omp parallel for private(j) reduction(+ : sum)
            for (i = 0; i < 4; i++) for (j = 0; j < 4; j++) sum++;
            printf("%d", sum);
        }"#;
    check(source, "-fopenmp", 0, &["=sum"], "frame[0].i = 99; return 1;", "99");
    check(source, "-fopenmp", 0, &["=sum"], "return 0;", "16");
    check(source, "-fopenmp", 1, &[], "return 1;", "0");
}

/// Checks that the gate which `gate` makes of each initialiser of `v` holds, at the statement after it.
fn check_gates(source: &str, gate: impl Fn(Expr, Expr) -> Expr, count: usize) {
    for compiler in COMPILERS {
        let unit = preprocess(compiler, source, "");
        let mut gates = Vec::new();
        for (first, second) in statements(&unit).tuple_windows() {
            if let (StmtKind::Assign { variable, value }, StmtKind::Site(_)) = (&first.kind, &second.kind)
                && unit.program().variable(*variable).name == "v"
            {
                let gate = gate(Expr::variable(value.ty, *variable), value.clone());
                gates.push((Region { function: 0, span: second.span }, gate));
            }
        }
        assert_eq!(gates.len(), count);
        let calls = gates.iter().map(|(region, gate)| KernelCall {
            region,
            symbol: "kernel",
            evaluated: &[],
            slots: &[],
            gate,
        });
        assert_eq!(execute(compiler, "", &unit.splice(&calls.collect_vec()).unwrap(), "return 1;"), "", "{compiler}");
    }
}

#[test]
fn lowered_expressions_have_the_values_that_compilers_give_them() {
    let expressions =
        "c + u; c * c; c < u; c >> 1; b << 9; u / c; c % 5; -u; ~b; !p; l * u; l >> b % 8; u << l % 2 + 1;
        (char)u; (_Bool)x; (_Bool)p + 1; (short)l; (unsigned)x; x * 0.1f; x + 0.1; x / l; (float)l; 0x1.8p-3f; 1e-320;
        DBL_MAX; FLT_EPSILON; -INFINITY; NAN != NAN; c ? x : l; c && x; b || p; c ?: u; -1 < 1u; -1L < 1u; 7 / -2;
        (char)300; 1u << 31; '\\377'; LONG_MIN; ULONG_MAX / 3; sizeof(struct s); offsetof(struct s, y); B - 1; abs(c);
        p[1].y[2]; p->z; (&p[1])[-1].x; 1[p].x; (long)(p + 1); &p[1].y[2] - p->y; p + 1 > p; *(unsigned char *)&p->x;
        (long)(char *)c; sqrtf(x); fmax(x, c); m[1][2]; *(*(m + 1) + 1); sizeof *m; &m[1] - m; isnan(x) != 0;
        creal(z + 1); cimag(2 - z); cimag(conj(z) * x); __imag__(z / 2 + I); (double)-z; all[1].y[0]; LIMIT * 2";
    let checks =
        expressions.split(';').map(|it| format!("{{ __auto_type v = {it}; printf(\"%d \", __LINE__); }}\n")).join("");
    let headers =
        ["complex", "float", "limits", "math", "stddef", "stdio", "stdlib"].map(|it| format!("#include <{it}.h>\n"));
    let source = format!(
        "{} enum {{ A = -4, B }}; const int LIMIT = 21; struct s {{ int x; double y[3]; struct {{ short w, z; }}; }};
        struct s all[2] = {{ {{ 1, {{ 2, 3, 4 }}, {{ 5, 6 }} }}, {{ 7, {{ 8, 9, 10 }} }} }};
        void f(signed char c, unsigned char b, unsigned u, long l, float x, struct s *p,
               int n, int m[][n], double complex z) {{
        {checks} }}
        int main(void) {{ f(-7, 200, 4000000000u, 1234567891, 2.75f, all,
                             3, (int[][3]){{ {{ 1 }}, {{ 2, 3, 4 }} }}, 3 + 4 * I); }}",
        headers.concat()
    );
    check_gates(
        &source,
        |variable, value| Expr::compare(Comparison::Eq, variable, value),
        expressions.split(';').count(),
    );
}

#[test]
fn gates_wrap_round_down_and_hold_128_bits() {
    let source = "int puts(const char *); int main(int one, char **a) { int v = -7 * one; puts(\"shut\"); }";
    let gate = |v: Expr, _| {
        let (int, wide) = (|value| Expr::int(v.ty, value), Type::Int { bits: 128, signed: true });
        let with = |op, constant| Expr::binary(op, v.clone(), int(constant));
        let facts = [
            (with(BinaryOp::FloorDiv, 2), int(-4)),
            (with(BinaryOp::FloorMod, 4), int(1)),
            (Expr::binary(BinaryOp::Max, with(BinaryOp::Min, -9), with(BinaryOp::Min, 3)), int(-7)),
            (with(BinaryOp::Add, i32::MIN.into()), int(i128::from(i32::MAX) - 6)),
            (
                Expr::binary(BinaryOp::Mul, v.clone().convert(wide), Expr::int(wide, 1 << 100)),
                Expr::int(wide, -7 << 100),
            ),
        ];
        facts.into_iter().map(|(left, right)| Expr::compare(Comparison::Eq, left, right)).reduce(Expr::and).unwrap()
    };
    check_gates(source, gate, 1);
}

#[test]
fn regions_may_coincide_but_not_cross() {
    let unit = parse("void f(int n) { while (n) n--; while (n) n++; while (n) n /= 2; }", "");
    let [first, second, third] = loop_sites(&unit).try_into().unwrap();
    let run =
        |from: &Region, to: &Region| Region { span: Span { start: from.span.start, end: to.span.end }, ..from.clone() };
    let splice = |regions: [&Region; 2]| {
        let gate = &Expr::truth(true);
        let call = |(region, symbol)| KernelCall { region, symbol, evaluated: &[], slots: &[], gate };
        unit.splice(&regions.into_iter().zip(["tried_first", "tried_next"]).map(call).collect_vec())
    };
    let text = String::from_utf8(splice([&first, &first]).unwrap()).unwrap();
    assert!(text.find("tried_first").unwrap() < text.find("tried_next").unwrap());
    let crossing = splice([&run(&first, &second), &run(&second, &third)]);
    assert!(crossing.unwrap_err().to_string().ends_with("its region overlaps another"));
}

#[test]
fn a_call_that_would_be_wrong_is_refused() {
    let unit = parse(
        "int g; void h(void) { g++; }
         void f(int n) { int g; while (n) n--; typedef int t; while (n) n++; int late; }",
        "",
    );
    let [first, second] = loop_sites(&unit).try_into().unwrap();
    let error = |regions: &[&Region], names: &[&str]| {
        let (slots, gate) = (&slots(&unit, names), &Expr::truth(true));
        let calls = regions.iter().map(|region| KernelCall { region, symbol: "kernel", evaluated: &[], slots, gate });
        unit.splice(&calls.collect_vec()).unwrap_err().to_string().split_once(": ").unwrap().1.to_owned()
    };
    let both = Region { function: 1, span: Span { start: first.span.start, end: second.span.end } };
    assert_eq!(error(&[&first], &["g"]), "`g` is not in scope");
    assert_eq!(error(&[&first], &["late"]), "`late` is not in scope");
    let call = KernelCall {
        region: &first,
        symbol: "kernel",
        evaluated: &[],
        slots: &slots(&unit, &["g"]),
        gate: &Expr::truth(true),
    };
    assert_eq!(unit.can_call(&call).unwrap_err().span, first.span);
    assert_eq!(unit.can_call(&KernelCall { slots: &slots(&unit, &["n"]), ..call }), Ok(()));
    assert_eq!(error(&[&both], &[]), "its region is not a run of sites");
}
