//! The shapes of plans. Whole-program tests check what they compute.

use itertools::Itertools;
use raise_frontends::c::{Dialect, parse};
use raise_passes::plan::{Node, Plan, Step, Storage, walk};
use raise_passes::{FloatMode, Options, Outcome, optimise};
use raise_scop::Expr;

const PARAMETERS: &str = "int m, int n, int p, double alpha, double *a, double *b, double *c, double *x, double *y, int *z, \
     float *f, double **u, double **v, double **w";

/// `EACH(i, n)` stands for a loop from 0 to `n`.
fn outcome(body: &str, float_mode: FloatMode) -> Outcome {
    let mut pieces = body.split("EACH(");
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (header, rest) = piece.split_once(')').unwrap();
        let (counter, end) = header.split_once(", ").unwrap();
        text += &format!("for (int {counter} = 0; {counter} < {end}; {counter}++){rest}");
    }
    let unit =
        parse(format!("double exp(double); void nest({PARAMETERS}) {{ {text} }}").into(), &Dialect::default()).unwrap();
    optimise(unit.program(), Options { float_mode, ..Options::default() }).remove(0)
}

fn plan(body: &str, float_mode: FloatMode) -> Plan {
    match outcome(body, float_mode) {
        Outcome::Planned(planned) => planned.plan,
        Outcome::Left { remark, .. } => panic!("{remark}"),
        Outcome::Advice { notes, .. } => panic!("{notes:?}"),
    }
}

/// Loops, operations and the arrays assigned, without the conditions around them and the ends of vector loops.
///
/// A start or a finish also stays as a serial loop, for when the sum is empty.
fn outline(plan: &Plan, nodes: &[Node]) -> String {
    let node = |node: &Node| match node {
        Node::For(each) if each.body.iter().any(|node| matches!(node, Node::Lanes(_))) => "vectors".into(),
        Node::For(each) if each.step > 1 && walk(&each.body).any(|node| matches!(node, Node::Lanes(_))) => {
            format!("{}lockstep", if each.parallel.is_some() { "parallel " } else { "" })
        }
        Node::For(each) => {
            let kind =
                each.parallel.as_ref().map_or("for", |it| if it.is_wavefront { "wavefront" } else { "parallel" });
            format!("{kind}({})", outline(plan, &each.body))
        }
        Node::If { then, otherwise, .. } => [then, otherwise].map(|arm| outline(plan, arm)).join(" ").trim().into(),
        Node::Assign { target, .. } => match &plan.arrays[target.array.0] {
            array if matches!(array.storage, Storage::Local) => "local".into(),
            array if matches!(array.storage, Storage::Temporary) => format!("temporary{}", array.dimensions.len()),
            array => array.name.clone(),
        },
        Node::Lanes(_) | Node::Define { .. } | Node::Prefetch(_) => String::new(),
        Node::Launch(_) | Node::Cublas(_) | Node::Barrier => unreachable!("these plans are for the CPU"),
        Node::Raised(it) => {
            [it.start.as_ref().map(|_| "start"), Some(&*it.tactic), it.finish.as_ref().map(|_| "finish")]
                .iter()
                .flatten()
                .join("+")
        }
    };
    nodes.iter().map(node).filter(|text| !text.is_empty()).join(" ")
}

#[track_caller]
fn check_in(float_mode: FloatMode, body: &str, expected: &str) {
    let plan = plan(body, float_mode);
    assert_eq!(outline(&plan, &plan.body), expected);
}

#[track_caller]
fn check(body: &str, expected: &str) {
    check_in(FloatMode::Relaxed, body, expected);
}

const SUM: &str = "double s = 0; EACH(k, p) s += a[i * p + k] * b[k * n + j];";

#[test]
fn a_sum_lives_in_its_destination() {
    check(&format!("EACH(i, m) EACH(j, n) {{ {SUM} c[i * n + j] = s; }}"), "for(for(c)) start+gemm");
    check(&format!("EACH(i, m) EACH(j, n) {{ {SUM} c[i * n + j] += s; }}"), "gemm");
    check(
        &format!("EACH(i, m) EACH(j, n) {{ {SUM} double v = s / 3; c[i * n + j] = v; }}"),
        "for(for(c)) for(for(c)) start+gemm+finish",
    );
    check(
        &format!("EACH(i, m) EACH(j, n) {{ {SUM} c[i * n + j] = 2 * c[i * n + j] + alpha * s; }}"),
        "for(for(c)) start+gemm",
    );
}

#[test]
fn an_activation_joins_its_operation_unless_a_test_decides_its_calls() {
    let layer = |value| format!("EACH(i, m) EACH(j, n) {{ {SUM} c[i * n + j] = {value}; }}");
    check(&layer("1 / (1 + exp(-s))"), "for(for(c)) for(for(c)) start+gemm+finish");
    check(&layer("s > 0 ? s : exp(s) - 1"), "for(for(c)) start+gemm parallel(for(c))");
    check(
        "EACH(i, m) { double s = b[i]; EACH(j, n) s += a[i * n + j] * x[j]; y[i] = exp(s); }",
        "for(y) for(y) start+gemv+finish",
    );
}

#[test]
fn a_sum_that_cannot_move_is_kept_for_one_tile_of_its_operation() {
    let (body, expected) = (
        format!("EACH(i, m) EACH(j, n) {{ {SUM} c[i * n + j] += s; }}"),
        "parallel(parallel(for(for(temporary2)) start+gemm parallel(vectors for(c))))",
    );
    check_in(FloatMode::Strict, &body, expected);
    check_in(FloatMode::Strict, &format!("EACH(t, 9) {body}"), &format!("for({expected})"));
}

#[test]
fn no_temporary_outgrows_the_arrays_of_the_program() {
    check("EACH(i, n) EACH(j, n) { double w = exp(x[i] - x[j]); y[i] += w * a[j]; }", "parallel(for(local y))");
    check(
        &format!("EACH(i, m) EACH(j, n) {{ {SUM} x[i] += s * s * y[j]; }}"),
        "parallel(for(for(for(temporary2)) start+gemm parallel(vectors local x for(x))))",
    );
}

fn on_one_thread(plan: &Plan, size: &Expr) -> i128 {
    let value = |wanted| {
        plan.guard.iter().find_map(|step| match step {
            Step::Ask { variable, .. } if *variable == wanted => Some(Expr::index(1)),
            Step::Define { variable, value } if *variable == wanted => Some(Expr::index(on_one_thread(plan, value))),
            _ => None,
        })
    };
    size.substitute(value).normalised().as_int().unwrap()
}

/// The elements of all temporary arrays for one thread, in a plan with an operation whose sizes are constants.
fn scratch(body: &str, float_mode: FloatMode) -> i128 {
    let plan = plan(body, float_mode);
    assert!(walk(&plan.body).any(|node| node.operation().is_some_and(|it| it.extents.len() > 2)), "{body}");
    let temporaries = plan.arrays.iter().filter(|array| matches!(array.storage, Storage::Temporary));
    temporaries.map(|array| array.dimensions.iter().map(|it| on_one_thread(&plan, &it.size)).product::<i128>()).sum()
}

#[test]
fn scratch_memory_does_not_grow_with_the_sizes() {
    let sum = "double s = 0; EACH(k, N) s += a[i * p + k] * b[k * n + j];";
    for body in [
        "EACH(i, N) EACH(j, N) EACH(k, N) w[i][j] += u[i][k] * v[k][j];",
        "EACH(i, N) EACH(j, i) EACH(k, N) w[i][j] += u[i][k] * u[j][k];",
        "EACH(i, N) EACH(j, N) { double s = 0; EACH(k, N) s += u[i][k] * v[k][j]; w[i][j] = s; }",
        "EACH(i, N) EACH(j, N) EACH(k, i) w[i][j] -= u[i][k] * w[k][j];",
        &format!("EACH(i, N) {{ x[i] = 1; EACH(j, N) {{ {sum} f[i * n + j] = s; }} }}"),
        &format!("EACH(i, N) EACH(j, N) {{ {sum} y[j] += s * s; }}"),
        "EACH(h, N) EACH(i, N) EACH(j, N) {
            double s = 0; EACH(k, N) s += a[(h * m + i) * p + k] * b[k * n + j]; f[(h * m + i) * n + j] = s; }",
        "EACH(g, N) EACH(h, N) EACH(i, N) EACH(j, N) {
            double s = 0; EACH(k, N) s += a[(g * m + h) * p + k] * b[(k * m + i) * n + j];
            f[((g * m + h) * m + i) * n + j] = s; }",
        "EACH(i, N) { double s[64]; EACH(j, 64) s[j] = 0;
            EACH(k, N) EACH(j, 64) s[j] += a[i * p + k] * b[k * n + j]; EACH(j, 64) f[i * n + j] = s[j]; }",
    ] {
        for float_mode in [FloatMode::Relaxed, FloatMode::Strict] {
            let [large, larger] = ["10000", "20000"].map(|size| scratch(&body.replace('N', size), float_mode));
            assert!(large == larger && (1..=1 << 22).contains(&large), "{large} and {larger} for {body}");
        }
    }
}

#[test]
fn the_order_in_memory_tells_the_two_vector_products_apart() {
    check("EACH(j, n) EACH(i, m) y[i] += a[i * n + j] * x[j];", "gemv");
    check("EACH(j, n) EACH(i, m) y[j] += a[i * n + j] * x[i];", "vecmat");
    check("EACH(j, n) EACH(i, m) c[i * n + j] -= x[i] * alpha * y[j];", "ger");
}

#[test]
fn loops_that_match_nothing_stay_together() {
    check("EACH(i, m) { x[i] = 0; EACH(j, n) { x[i] += a[i * n + j]; c[i * n + j] = x[i]; } }", "parallel lockstep");
}

#[test]
fn a_product_that_matches_nothing_is_tiled() {
    check(
        "EACH(i, m) EACH(j, n) EACH(k, p) c[i * n + j] += a[i * p + k] + b[k * n + j];",
        "parallel(for(for(for(lockstep))))",
    );
}

#[test]
fn a_time_loop_is_a_wavefront_of_vector_loops() {
    let sweep = |to, from| format!("EACH(i, n) {to}[i + 1] = {from}[i] + {from}[i + 2];");
    check(
        &format!("EACH(t, m) {{ {} {} }}", sweep("x", "y"), sweep("y", "x")),
        "wavefront(for(for(vectors for(x) vectors for(y))))",
    );
    check(
        "EACH(t, p) EACH(i, m) EACH(j, n - 2) a[i * n + j + 1] /= a[i * n + j + 2] + a[(i + 1) * n + j + 1] + a[i * n + j];",
        "wavefront(for(for(for(lockstep))))",
    );
}

#[test]
fn nests_that_share_rows_are_fused_unless_a_row_needs_the_next() {
    let both = |row| {
        format!(
            "#pragma scop\nEACH(i, m) EACH(j, n) a[i * n + j] = exp(b[j]); EACH(i, m) EACH(j, n) c[i * n + j] = exp(a[({row}) * n + j]);\n#pragma endscop\n"
        )
    };
    check(&format!("\n{}", both("i")), "parallel(for(a) for(c))");
    check(&format!("\n{}", both("i + 1")), "parallel(for(a)) parallel(for(c))");
}

#[test]
fn a_sum_is_shared_among_threads_only_if_its_order_is_free() {
    let body = "EACH(i, n) y[0] += exp(x[i]);";
    check(body, "parallel(local for(for(local))) for(y)");
    check_in(FloatMode::Strict, body, "for(y)");
}

#[test]
fn blocks_are_put_together_unless_order_matters() {
    let body = "for (int k0 = 0; k0 < p; k0 += 32) EACH(i, m) EACH(j, n)
        for (int k = k0; k < k0 + 32 && k < p; k++) c[i * n + j] += a[i * p + k] * b[k * n + j];";
    check(body, "gemm");
    check_in(FloatMode::Strict, body, "for(gemm)");
    check(&body.replace("k < k0 + 32", "k < k0 + 33"), "for(gemm)");
}

#[test]
fn loops_join_into_one_index_only_without_gaps() {
    let body =
        "EACH(h, m) EACH(i, m) EACH(j, n) EACH(k, p) c[(h * m + i) * n + j] += a[(h * m + i) * p + k] * b[k * n + j];";
    check(body, "gemm");
    check(&body.replace("a[(h * m", "a[(h * n"), "contraction");
}

#[test]
fn a_single_loop_gains_only_if_its_calls_are_costly() {
    check("EACH(i, n) y[i] = exp(x[i]);", "parallel(y)");
    let objection = |body| plan(body, FloatMode::Relaxed).unprofitable.map(|remark| remark.cause.code());
    assert_eq!(objection("EACH(i, n) y[i] += x[i];"), Some("no-gain"));
    assert_eq!(
        objection("EACH(i, 3) EACH(j, 3) EACH(k, 3) c[i * 3 + j] += a[i * 3 + k] * b[k * 3 + j];"),
        Some("too-small")
    );
}

#[test]
fn the_guard_checks_only_what_is_written() {
    let plan = plan("EACH(i, m) EACH(j, n) c[i * p + j] = a[i * n + j] + b[j];", FloatMode::Relaxed);
    let claims = plan.guard.iter().filter_map(Step::claim).collect_vec();
    assert_eq!(claims, ["the rows of `c` do not overlap", "`c` and `a` do not overlap", "`c` and `b` do not overlap"]);
}

#[test]
fn each_refusal_has_its_cause() {
    let deep = (0..13).map(|depth| format!("EACH(i{depth}, 2) ")).join("") + "x[0]++;";
    for (body, cause) in [
        ("EACH(i, n) y[z[i]] = 0;", "data-dependent"),
        ("EACH(i, n) EACH(j, n) y[i * j] = 0;", "not-affine"),
        ("for (int i = 1; i < n; i *= 2) y[i] = 0;", "irregular"),
        ("EACH(i, n) { if (x[i] < 0) break; y[i] = 0; }", "early-exit"),
        ("for (unsigned i = n; i <= (unsigned)n; i--) y[i] = 0;", "endless"),
        ("EACH(i, n) { double unused = x[i]; }", "no-effect"),
        (&deep, "too-large"),
    ] {
        let Outcome::Left { remark, .. } = outcome(body, FloatMode::Relaxed) else { panic!("{body} was planned") };
        assert_eq!(remark.cause.code(), cause, "{body}");
    }
}

#[test]
fn dependences_that_isl_cannot_coalesce_still_give_a_plan() {
    let body = "int total = 1;
        for (int i = 1; i < n; i++)
          for (int j = 0; j < n; j += 3) {
            if (i > j && i + j < m) continue;
            for (int k = n; k-- > 0;) {
              z[(i - 2) % 4] = z[j];
              if (j == 2) x[i] += total; else total += (j - x[j]) * a[k * p + i];
              x[k] = a[k * p + i] - x[k];
            }
          }";
    let text = format!("void nest({PARAMETERS}) {{ {body} }}");
    let unit = parse(text.into(), &Dialect::default()).unwrap();
    assert!(optimise(unit.program(), Options { always: true, ..Options::default() })[0].planned().is_some());
}
