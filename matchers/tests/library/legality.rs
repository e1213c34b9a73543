use itertools::Itertools;
use raise_matchers::Error;
use raise_matchers::access::Accesses;
use raise_matchers::build::*;
use raise_matchers::dependences::{Breach, Cause, Dependences, Refusal};
use raise_matchers::isl::{Flow, Schedule, ScheduleNode, Set};
use raise_matchers::rewrite::replace;
use raise_matchers::transform::{fuse, tile};

use crate::{EVERY_KIND, accesses, at, loops, loops_in_a_row, only, product, program, relation};

fn refusal(node: &ScheduleNode, tree: Tree, dependences: &Dependences) -> Option<Refusal> {
    match replace(node, &tree, dependences) {
        Ok(_) => None,
        Err(Error::Refused(refusal)) => Some(refusal),
        Err(other) => panic!("{other}"),
    }
}

fn breach(node: &ScheduleNode, tree: Tree, dependences: &Dependences) -> Option<Breach> {
    refusal(node, tree, dependences).map(|refusal| match refusal {
        Refusal::Dependence { breach, .. } => breach,
        other => panic!("{other}"),
    })
}

#[test]
fn the_verdict_is_that_of_the_distance_vectors() {
    let schedule = program("{ S[i, j] : 0 <= i, j < 9 }", loops("[{ S[i, j] -> [i] }, { S[i, j] -> [j] }]", leaf()));
    let rows = [[1, 0], [0, 1], [-1, 0], [0, -1], [1, 1], [1, -1]];
    let mut verdicts = Vec::new();
    for [x, y] in [[0, 1], [1, -1], [1, 0], [2, 1]] {
        let accesses = accesses(&format!("{{ S[i, j] -> A[i - {x}, j - ({y})] }}"), "{ S[i, j] -> A[i, j] }");
        let dependences = Dependences::of(&schedule, &accesses).unwrap();
        for (outer, inner) in rows.iter().cartesian_product(&rows) {
            let times = [outer, inner].map(|[a, b]| format!("{{ S[i, j] -> [{a} * i + {b} * j] }}")).join(", ");
            let legal = breach(&at(&schedule, &[0]), loops(&format!("[{times}]"), leaf()), &dependences).is_none();
            assert_eq!(legal, [outer, inner].map(|[a, b]| a * x + b * y) > [0, 0], "{times} for ({x}, {y})");
            verdicts.push(legal);
        }
    }
    assert!(verdicts.contains(&true) && verdicts.contains(&false));
}

#[test]
fn a_refusal_names_the_dependence() {
    let schedule = loops_in_a_row(&["S", "T"]);
    let row = at(&schedule, &[0]);
    let cause = |reads, writes| {
        let dependences = Dependences::of(&schedule, &accesses(reads, writes)).unwrap();
        refusal(&row, fuse(&row, 0..2, 1).unwrap(), &dependences).map(|refusal| match refusal {
            Refusal::Dependence { cause, from, to, .. } if from == "S" && to == "T" => cause,
            other => panic!("{other}"),
        })
    };
    assert_eq!(cause("{ T[i] -> A[i + 1] }", "{ S[i] -> A[i] }"), Some(Cause::Flow("A".into())));
    assert_eq!(cause("{ S[i] -> B[i] }", "{ T[i] -> B[i + 1] }"), Some(Cause::Anti("B".into())));
    assert_eq!(cause("{}", "{ S[i] -> c[]; T[i] -> c[] }"), Some(Cause::Output("c".into())));
    assert_eq!(cause("{ T[i] -> A[i - 1] }", "{ S[i] -> A[i] }"), None);
}

#[test]
fn sequences_sets_leaves_and_flags_are_checked() {
    let (schedule, dependences) = product();
    let (branches, sum) = (at(&schedule, &[0, 0]), at(&schedule, &[0, 0, 1, 0]));
    let [clear, add] = [0, 1].map(|position| subtree(&branches.child(position)).unwrap());
    assert_eq!(breach(&branches, sequence([add.clone(), clear.clone()]), &dependences), Some(Breach::Sequence));
    assert_eq!(breach(&branches, set([clear, add]), &dependences), Some(Breach::Unordered));
    assert_eq!(breach(&sum, leaf(), &dependences), Some(Breach::Unordered));

    let parallel = band(Band::of(&sum).unwrap().with_coincident(&[true]), leaf());
    assert_eq!(breach(&sum, parallel.clone(), &dependences), Some(Breach::Coincident { depth: 2 }));
    assert_eq!(breach(&sum, parallel, &dependences.except(&relation("{ S[i, j, k] -> S[i, j, l] }"))), None);
    let opposed = Band::parse("[{ S[i, j, k] -> [k] }, { S[i, j, k] -> [-k] }]").unwrap();
    assert_eq!(breach(&sum, band(opposed.clone(), leaf()), &dependences), None);
    assert_eq!(
        breach(&sum, band(opposed.with_permutable(true), leaf()), &dependences),
        Some(Breach::Permutable { depth: 3 })
    );
}

#[test]
fn each_instance_must_run_once() {
    let schedule = program("{ S[i] : 0 <= i < 10 }", loops("[{ S[i] -> [i] }]", leaf()));
    let check = |path: &[usize], tree| refusal(&at(&schedule, path), tree, &Dependences::default());
    let last = Some(Refusal::Lost("{ S[i = 9] }".into()));
    assert_eq!(check(&[0], only("{ S[i] : i < 9 }", leaf())), last);
    assert_eq!(check(&[0], loops("[{ S[i] -> [i] : i < 9 }]", leaf())), last);
    assert_eq!(check(&[0, 0], guard(Set::parse("{ [i] : i < 9 }").unwrap(), leaf())), last);
    assert!(matches!(check(&[0], guard(Set::parse("[n] -> { : n > 0 }").unwrap(), leaf())), Some(Refusal::Lost(_))));
    assert!(matches!(
        check(&[0], context(Set::parse("[n] -> { [] : n > 0 }").unwrap(), leaf())),
        Some(Refusal::Lost(_))
    ));

    let halves = |second| sequence([only("{ S[i] : i <= 5 }", leaf()), only(second, leaf())]);
    assert_eq!(check(&[0], halves("{ S[i] : i > 5 }")), None);
    assert!(matches!(check(&[0], halves("{ S[i] : i >= 5 }")), Some(Refusal::Repeated(_))));
    assert!(matches!(check(&[], domain(crate::instances("{ S[i] : 0 <= i <= 10 }"), leaf())), Some(Refusal::Added(_))));

    let extended = |added| extension(relation(added), leaf());
    assert_eq!(check(&[0, 0], extended("{ [i] -> barrier[] }")), None);
    assert!(matches!(check(&[0, 0], extended("{ [i] -> S[i + 10] }")), Some(Refusal::Added(_))));
    assert!(matches!(check(&[0, 0], extended("{ [i] -> S[0] }")), Some(Refusal::Repeated(_))));
}

#[test]
fn dependences_are_followed_through_expansions_and_extensions() {
    let schedule = Schedule::parse(EVERY_KIND).unwrap();
    let dependences = Dependences::given(&relation("{ S[i, j] -> S[i, j + 1]; X[i] -> S[i, j] }"));
    let (outer, branches) = (at(&schedule, &[0, 0, 1, 0]), at(&schedule, &[0, 0, 1, 0, 0, 0]));
    let inner = branches.child(1).child(0).child(0);
    assert_eq!(breach(&inner, tile(&inner, &[2]).unwrap(), &dependences), None);
    assert_eq!(breach(&inner, loops("[{ S[i, j] -> [-j] }]", leaf()), &dependences), Some(Breach::Loop { depth: 1 }));
    let swapped = sequence(forest(&[branches.child(1), branches.child(0)]).unwrap());
    assert_eq!(breach(&branches, swapped, &dependences), Some(Breach::Sequence));
    // The extension expects one loop above it.
    assert!(matches!(refusal(&outer, tile(&outer, &[2]).unwrap(), &dependences), Some(Refusal::Lost(_))));
}

#[test]
fn grouping_statements_keeps_their_dependences() {
    let nest = loops("[{ S[i, j] -> [i] }]", loops("[{ S[i, j] -> [j] }]", leaf()));
    let plain = program("[n] -> { S[i, j] : 0 <= i, j < n }", nest);
    let grouped = at(&plain, &[0, 0]).group("row").schedule();
    let accesses = accesses("{ S[i, j] -> A[i - 1, j]; S[i, j] -> A[i, j - 1] }", "{ S[i, j] -> A[i, j] }");
    let [before, after] = [&plain, &grouped].map(|schedule| Dependences::of(schedule, &accesses).unwrap());
    assert!(before.pairs().is_equal(&after.pairs()).unwrap(), "{}", after.pairs());
    after.check(&plain, &grouped).unwrap();

    let rows = at(&grouped, &[0]);
    assert_eq!(breach(&rows, tile(&rows, &[4]).unwrap(), &after), None);
    let reversed = loops("[{ row[i] -> [-i] }]", subtree(&rows.child(0)).unwrap());
    assert_eq!(breach(&rows, reversed, &after), Some(Breach::Loop { depth: 0 }));
}

#[test]
fn the_dependences_are_those_of_isls_own_analysis() {
    let (schedule, _) = product();
    let reads = relation("{ S[i, j, k] -> C[k, j]; Z[i, j] -> C[j, i + 1] }");
    let writes = relation("{ Z[i, j] -> C[i, j]; S[i, j, k] -> C[i, j] }");
    let between = |(earlier, later)| Flow::earlier(later, earlier, &schedule).dependences();
    let [flow, anti, output] = [(&writes, &reads), (&reads, &writes), (&writes, &writes)].map(between);
    let dependences = Dependences::of(&schedule, &Accesses::new(&reads, &writes).unwrap()).unwrap();
    assert!(dependences.pairs().is_equal(&flow.union(&anti).union(&output)).unwrap());
}

#[test]
fn dependences_are_found_below_an_extension() {
    let schedule = Schedule::parse(EVERY_KIND).unwrap();
    let dependences = Dependences::of(&schedule, &accesses("{ S[i, j] -> A[i] }", "{ X[i] -> A[i] }")).unwrap();
    crate::assert_same(&dependences.pairs(), "[n] -> { X[i] -> S[i, j] : 0 <= i < n and 0 <= j < 4 }");
}

#[test]
fn an_error_can_leave_its_thread() {
    let error = std::thread::spawn(|| leaf().build().unwrap_err()).join().unwrap();
    assert_eq!(error.to_string(), "expected a domain at the root, found leaf");
}
