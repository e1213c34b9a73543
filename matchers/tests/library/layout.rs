use raise_matchers::Error;
use raise_matchers::access::{Accesses, LayoutError, Replacement};
use raise_matchers::dependences::Dependences;

use crate::{accesses, assert_same, loops_in_a_row, relation};

#[track_caller]
fn check(reads: &str, rule: &str, expected: &str) {
    assert_same(&Replacement::parse(rule).unwrap().apply(&accesses(reads, "{}")).unwrap().reads(), expected);
}

fn refusal(accesses: &Accesses, layout: &str) -> LayoutError {
    match accesses.change_layout(&relation(layout)) {
        Err(Error::Layout(error)) => error,
        other => panic!("{layout} gave {other:?}"),
    }
}

#[test]
fn a_replacement_rewrites_what_it_matches() {
    check(
        "{ S[x, y] -> A[x, y]; S[x, y] -> B[y, x]; S[x, y] -> C[x, x] }",
        "_[i, j] -> _[j, i]",
        "{ S[x, y] -> A[y, x]; S[x, y] -> B[x, y]; S[x, y] -> C[x, x] }",
    );
    check(
        "{ S[x, y] -> A[5x, y]; S[x, y] -> B[a, a, 5x, y]; S[x, y] -> C[y] }",
        "_[$rest.., 5 * i, j] -> _[$rest.., j, 5 * i]",
        "{ S[x, y] -> A[y, 5x]; S[x, y] -> B[a, a, y, 5x]; S[x, y] -> C[y] }",
    );
    check(
        "{ S[x, y] -> A[x]; S[x, y] -> B[y, x, c] }",
        "P[$head, $tail..] -> P[$tail.., $head]",
        "{ S[x, y] -> A[x]; S[x, y] -> B[x, c, y] }",
    );
    check(
        "[n] -> { S[x] -> A[2x + n] }",
        r#"_[?a * i + ?c] -> "B"[1 - ?c, -?a * i]"#,
        "[n] -> { S[x] -> B[1 - n, -2x] }",
    );
    check("{ S[x] -> A[x] }", "write A[i] -> A[]", "{ S[x] -> A[x] }");
}

#[test]
fn an_ambiguous_replacement_is_an_error() {
    let result = Replacement::parse("A[i + j] -> A[i, j]").unwrap().apply(&accesses("{ S[x, y] -> A[x + y] }", "{}"));
    assert!(matches!(result, Err(Error::Unfit { .. })));
}

#[test]
fn a_stencil_keeps_its_dependences_in_a_layout_for_vectors() {
    let schedule = loops_in_a_row(&["S", "T"]);
    let reads = "{ S[i] -> A[i - 1]; S[i] -> A[i + 1]; T[i] -> B[i] }";
    let before = accesses(reads, "{ S[i] -> B[i]; T[i] -> A[i] }");
    let after = before.change_layout(&relation("{ A[i] -> A[i mod 8, floor(i / 8)] }")).unwrap();
    assert_same(&after.writes(), "{ S[i] -> B[i]; T[i] -> A[i mod 8, floor(i / 8)] }");
    let [before, after] = [before, after].map(|accesses| Dependences::of(&schedule, &accesses).unwrap().pairs());
    assert!(before.is_equal(&after).unwrap() && !before.is_empty().unwrap());
}

#[test]
fn an_array_may_be_split() {
    let layout = relation("{ A[i] -> even[i / 2] : i mod 2 = 0; A[i] -> odd[(i - 1) / 2] : i mod 2 = 1 }");
    let split = accesses("{ S[i] -> A[2i + 1] }", "{ S[i] -> A[i] }").change_layout(&layout).unwrap();
    assert_eq!(Vec::from_iter(split.iter().map(|access| access.array())), ["odd", "even", "odd"]);
}

#[test]
fn each_element_needs_one_place_of_its_own() {
    let copy = accesses("{ S[i] -> A[i] : 0 <= i < 10 }", "{ S[i] -> B[i] : 0 <= i < 10 }");
    assert_eq!(refusal(&copy, "{ A[i] -> A[i] : i < 9 }"), LayoutError::Unplaced("{ A[9] }".into()));
    assert!(matches!(refusal(&copy, "{ A[i, j] -> A[j, i] }"), LayoutError::Unplaced(_)));
    assert!(matches!(refusal(&copy, "{ A[i] -> A[i mod 9] }"), LayoutError::Shared(_)));
    assert!(matches!(refusal(&copy, "{ A[i] -> B[i + 9] }"), LayoutError::Shared(_)));
    assert!(matches!(refusal(&copy, "{ A[i] -> C[i]; A[i] -> D[i] }"), LayoutError::Duplicated(_)));
    assert!(copy.change_layout(&relation("{ A[i] -> B[i + 10] }")).is_ok());

    let update = accesses("{ S[x, y] -> A[x, y] }", "{ S[x, y] -> A[x, y] }");
    let only_reads = Replacement::parse("read A[i, j] -> A[j, i]").unwrap().layout(&update).unwrap();
    assert!(matches!(refusal(&update, &only_reads.to_string()), LayoutError::Duplicated(_)));
}
