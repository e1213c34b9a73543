use raise_matchers::access::{Accesses, Match, Pattern, Replacement};
use raise_matchers::build::leaf;
use raise_matchers::transform::tile;

use crate::{accesses, at, loops, program};

fn find(pattern: &str, accesses: &Accesses) -> Vec<Match> {
    Pattern::parse(pattern).unwrap().find_all(accesses).unwrap()
}

/// Each match, as the arrays that its references matched.
#[track_caller]
fn check_in(accesses: &Accesses, pattern: &str, expected: &[&str]) {
    let arrays = |found: &Match| found.accesses().iter().map(|access| access.array()).collect::<String>();
    assert_eq!(Vec::from_iter(find(pattern, accesses).iter().map(arrays)), expected, "for {pattern}");
}

/// `elements` are what a statement `S[x, y]` reads.
fn reading(elements: &[&str]) -> Accesses {
    let reads = Vec::from_iter(elements.iter().map(|element| format!("S[x, y] -> {element}"))).join("; ");
    accesses(&format!("[n] -> {{ {reads} }}"), "{}")
}

#[track_caller]
fn check(elements: &[&str], pattern: &str, expected: &[&str]) {
    check_in(&reading(elements), pattern, expected);
}

#[test]
fn an_index_stands_for_one_loop_and_no_two_for_the_same() {
    let elements = ["A[x, y]", "B[y, x]", "C[x, y]", "D[x, x]"];
    check(&elements, "_[i, j]", &["A", "B", "C"]);
    check(&elements, "_[i, i]", &["D"]);
    check(&elements, "_[i, j], _[i, j]", &["AC", "CA"]);
    check(&elements, r#""B"[i, j], _[j, _]"#, &["BA", "BC", "BD"]);
    check(&elements, "_[i, j], _[k, _]", &[]);
    check(&elements, "_[i]", &[]);
    let found = find(r#""B"[i, j]"#, &reading(&elements)).remove(0);
    assert_eq!([found.index("i"), found.index("j"), found.index("k")], [Some(1), Some(0), None]);
}

#[test]
fn a_name_stands_for_one_array_and_no_two_for_the_same() {
    let elements = ["A[x, y]", "A[y, x]", "B[y, x]"];
    check(&elements, "P[i, j], P[j, i]", &["AA", "AA"]);
    check(&elements, "P[i, j], Q[j, i]", &["AB", "BA"]);
    check(&["s[]", "A[x]"], "P[]", &["s"]);
    check_in(&accesses("{ [x, y] -> [y, x] }", "{}"), "P[i, j]", &[""]);
}

#[test]
fn coefficients_and_offsets_are_fixed_or_unknown() {
    let elements = ["A[2y + 1, x + 42]", "B[2y, x]", "C[n - y, x]"];
    check(&elements, "_[2 * i + 1, j + 42]", &["A"]);
    check(&elements, "_[1 + 2 * i, j + 43]", &[]);
    check(&elements, "_[2 * i, j]", &["B"]);
    check(&elements, "_[2 * i + ?, j + ?]", &["A", "B"]);
    check(&elements, "_[2 * i + ?c, j + ?c]", &["B"]);
    check(&elements, "_[? - i, j]", &["C"]);
    check(&elements, "_[? * i, _]", &["B"]);
    check(&["A[3]", "B[n]", "C[x]", "D[floor(x / 2)]"], "_[?]", &["A", "B"]);
    check(&["A[3]", "B[floor(x / 2)]", "C[x mod 2]"], "_[? * i + ?]", &[]);

    let found = find("_[?a * i - ?c + 1, j + ?]", &reading(&elements));
    let numbers = |found: &Match| (found.number("a"), found.number("c"));
    assert_eq!(Vec::from_iter(found.iter().map(numbers)), [(Some(2), Some(0)), (Some(2), Some(1)), (Some(-1), None)]);
    assert_eq!(found[2].parametric("c").unwrap().to_string(), "[n] -> { [(1 - n)] }");
}

#[test]
fn a_subscript_may_sum_several_indices() {
    let found = find("X[?stride * i + ?dilation * k - ?pad], W[k]", &reading(&["A[2x + 3y - 1]", "B[y]"]));
    assert_eq!(found.len(), 1);
    assert_eq!(["stride", "dilation", "pad"].map(|name| found[0].number(name)), [Some(2), Some(3), Some(1)]);
    check(&["A[x + y]"], "_[i + j]", &["A", "A"]);
    check(&["A[x + y]"], "_[i + ?]", &[]);
}

#[test]
fn references_are_told_apart_by_tag_or_by_function() {
    check(&["A[x - 1]", "A[x]", "A[x + 1]"], "only A[i - 1], A[i], A[i + 1]", &["AAA"]);
    check(&["A[x - 1]", "A[x]", "A[x + 1]"], "only A[i - 1], A[i]", &[]);
    check(&["A[x] : x < 0 or x > 9"], "A[i]", &["A"]);
    let twice = accesses("{ [S[x] -> r0[]] -> A[x]; [S[x] -> r1[]] -> A[x] }", "{}");
    check_in(&twice, "P[i], P[i]", &["AA", "AA"]);
    check_in(&twice, "P[i], Q[i]", &[]);
}

#[test]
fn kinds_and_statements_are_told_apart() {
    let program = accesses("{ S[x, y] -> A[x, y]; T[x, y] -> B[y, x] }", "{ S[x, y] -> B[x, y]; T[x, y] -> C[x, y] }");
    check_in(&program, "write _[i, j], read _[i, j]", &["BA"]);
    check_in(&program, "write T[i, j], read T[..]", &[]);
    check_in(&program, "write T[i, j]; read T[j, i]", &["BB"]);
    check_in(&program, "write T[i, j]; read T[i, j]", &[]);
    check_in(&program, "write T[i, j]; read T[k, l]", &["BB"]);
    check_in(&program, "read[i, j]", &["A", "B", "B", "C"]);
}

#[test]
fn runs_of_subscripts_match_any_rank() {
    let elements = ["A[y]", "B[x]", "C[3x, y]", "D[a, b, y, c]", "E[a, b, 3x, y]"];
    check(&elements, "_[.., stride(1)]", &["A", "C", "E"]);
    check(&elements, "_[.., stride(1), _]", &["D"]);
    check(&elements, "_[.., 3 * i, ..]", &["C", "E"]);
    check(&elements, r#""C"[$all..], _[_, _, $all..]"#, &["CE"]);
    check(&["A[x + y, x + y]", "B[x + y, x]"], "_[$s, $s]", &["A"]);
    assert_eq!(find("_[$first, $rest..]", &reading(&elements))[4].subscripts("rest").unwrap().len(), 3);
}

#[test]
fn a_stride_is_along_the_innermost_loop_or_a_named_one() {
    let elements = ["A[42x, y]", "B[42x, n - 2y]", "C[x, floor(y / 2)]"];
    check(&elements, "_[stride(0), stride(1)]", &["A"]);
    check(&elements, "_[_, stride(-2)]", &["B"]);
    check(&elements, "_[stride(42), _]", &[]);
    check(&elements, "_[stride(42, i), _]", &["A", "B"]);
    check(&elements, "_[_, stride(?)]", &["A", "B"]);
    check_in(&accesses("{ S[] -> A[0] }", "{}"), "_[stride(0)]", &[]);
}

#[test]
fn under_a_node_the_loops_are_those_of_the_schedule() {
    let nest = loops("[{ S[x, y] -> [y] }, { S[x, y] -> [x] }]", leaf());
    let schedule = program("[n] -> { S[x, y] : 0 <= x, y < n and x mod 3 = 0 }", nest);
    let all = reading(&["A[x, y]", "B[y, 2x]"]);
    let scheduled = all.under(&schedule.root()).unwrap();
    check_in(&all, "_[stride(3), _]", &[]);
    check_in(&scheduled, "_[stride(3), stride(0)]", &["A"]);
    check_in(&scheduled, "_[stride(0), stride(6)]", &["B"]);
    assert_eq!(find("_[i, ?a * j], _[j, i]", &scheduled)[0].number("a"), Some(2));

    let band = at(&schedule, &[0]);
    let tiled = all.under(&tile(&band, &[12, 12]).unwrap().graft(&band).unwrap()).unwrap();
    let found = find("_[i, j]", &tiled);
    assert_eq!((found.len(), found[0].index("i"), found[0].index("j")), (1, Some(3), Some(2)));
}

#[test]
fn a_malformed_pattern_has_a_located_error() {
    let error = |text| Pattern::parse(text).map(drop).map_err(|error| (error.column, error.expected));
    assert_eq!(error(""), Err((1, "an array")));
    assert_eq!(error("read A[i"), Err((9, "`]`")));
    assert_eq!(error("Ä[2 *]"), Err((6, "an index")));
    assert_eq!(error("A[i] B[i]"), Err((6, "`,`, `;` or the end")));
    assert_eq!(error("A[i + ?a + ?b]"), Err((12, "at most one unknown offset")));
    assert_eq!(error("A[i - 2 * i]"), Err((7, "each index only once in a subscript")));
    assert_eq!(error("A[99999999999999999999]"), Err((3, "a 64-bit integer")));
    assert_eq!(error("A[stride()]"), Err((10, "a number or `?`")));
    assert_eq!(error("\"A[i]"), Err((6, "`\"`")));
    for open in ["j", "_", "..", "?", "?c", "$s", "stride(1)"] {
        assert_eq!(
            Replacement::parse(&format!("A[i] -> A[{open}]")).unwrap_err().expected,
            "a name from the left side"
        );
    }
}
