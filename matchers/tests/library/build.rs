use raise_matchers::Error;
use raise_matchers::build::*;
use raise_matchers::isl::{Schedule, Set};
use raise_matchers::rewrite::replace;
use raise_matchers::transform::*;

use crate::{EVERY_KIND, assert_same, at, instances, loops, loops_in_a_row, only, product, program, relation};

#[test]
fn every_kind_of_node_is_built_and_copied() {
    let condition = |text| Set::parse(text).unwrap();
    let outer = Band::parse("[{ G[i] -> [i] }]").unwrap().with_permutable(true).with_coincident(&[true]);
    let inner = expansion(relation("{ G[i] -> S[i, j] : 0 <= j < 4 }"), loops("[{ S[i, j] -> [j] }]", leaf()));
    let body = extension(relation("{ [i] -> X[i] }"), sequence([only("{ X[i] }", leaf()), only("{ G[i] }", inner)]));
    let branches = set([
        only("{ T[] }", guard(condition("[n] -> { [] : n > 4 }"), mark("rare", loops("[{ T[] -> [0] }]", leaf())))),
        only("{ G[i] }", band(outer.with_options(instances("{ separate[0] }")), body)),
    ]);
    let built = program("[n] -> { G[i] : 0 <= i < n; T[] }", context(condition("[n] -> { [] : n > 0 }"), branches));

    let parsed = Schedule::parse(EVERY_KIND).unwrap();
    assert!(built.is_identical(&parsed).unwrap(), "{built}");
    assert!(subtree(&parsed.root()).unwrap().build().unwrap().is_identical(&parsed).unwrap());
    assert_eq!(built.to_loops(&Set::universe(), 2).unwrap(), parsed.to_loops(&Set::universe(), 2).unwrap());
}

#[test]
fn a_builder_prints_like_its_tree() {
    let tree = domain(instances("{ S[i] }"), sequence([only("{ S[i] }", loops("[{ S[i] -> [i] }]", leaf()))]));
    let expected = "domain { S[i] }\n  sequence\n    filter { S[i] }\n      band [{ S[i] -> [(i)] }]\n        leaf\n";
    assert_eq!(tree.to_string(), expected);
}

#[test]
fn a_graft_keeps_the_domain_or_filter_that_its_place_needs() {
    let row = loops_in_a_row(&["A", "B"]);
    for path in [&[][..], &[0, 1]] {
        let place = at(&row, path);
        let new = mark("here", subtree(&place.child(0)).unwrap()).graft(&place).unwrap();
        assert_eq!(
            (new.path().unwrap(), new.kind(), new.child(0).mark()),
            (path.to_vec(), place.kind(), Ok("here".into()))
        );
        assert!(new.schedule().to_map().is_equal(&row.to_map()).unwrap());
    }
}

#[test]
fn what_does_not_fit_is_an_error() {
    let (schedule, _) = product();
    let (nest, branches) = (at(&schedule, &[0]), at(&schedule, &[0, 0]));
    let unfit = |result: Result<Tree, Error>| match result.and_then(|tree| tree.graft(&nest)) {
        Err(error @ Error::Unfit { .. }) => error.to_string(),
        other => panic!("{other:?}"),
    };
    assert_eq!(unfit(Ok(sequence([leaf()]))), "expected filters below a sequence, found leaf");
    assert_eq!(unfit(Ok(set([]))), "expected filters below a set, found nothing");
    assert_eq!(unfit(subtree(&schedule.root())), "expected a domain only at the root, found one further down");
    assert_eq!(unfit(like(&nest, [])), "expected as many children as band at [0] has, found 0");
    assert_eq!(unfit(tile(&branches, &[4])), "expected a band, found sequence at [0, 0]");
    assert_eq!(unfit(tile(&nest, &[4, 4, 4])), "expected at least 3 loops, found 2");
    assert_eq!(unfit(tile(&nest, &[0])), "expected positive sizes, found [0]");
    assert_eq!(unfit(interchange(&nest, &[1, 1])), "expected a permutation, found [1, 1]");
    assert_eq!(unfit(skew(&nest, 0, 2, 1)), "expected at least 3 loops, found 2");
    assert_eq!(unfit(fuse(&branches, 1..3, 1)), "expected some of the 2 children, found 1..3");
    assert_eq!(unfit(fuse(&branches, 0..2, 1)), "expected a band, found leaf at [0, 0, 0, 0]");
    assert_eq!(
        unfit(distribute(&at(&schedule, &[0, 0, 1, 0]))),
        "expected a sequence or a set, found leaf at [0, 0, 1, 0, 0]"
    );
    assert!(leaf().build().is_err() && Band::parse("[{ S[i").is_err());
}

#[test]
fn transformations_take_loops_from_nested_bands() {
    let inner = loops("[{ S[i, j, k] -> [j] }, { S[i, j, k] -> [k] }]", leaf());
    let nest = at(&program("{ S[i, j, k] }", loops("[{ S[i, j, k] -> [i] }]", inner)), &[0]);
    let check = |tree: Result<Tree, Error>, members: usize, time: &str| {
        let new = tree.unwrap().graft(&nest).unwrap();
        assert_eq!(new.members(), Ok(members));
        assert_same(&new.schedule().to_map(), &format!("{{ S[i, j, k] -> [{time}] }}"));
    };
    check(tile(&nest, &[4, 8]), 2, "floor(i / 4), floor(j / 8), i, j, k");
    check(tile(&nest, &[4]), 1, "floor(i / 4), i, j, k");
    check(interchange(&nest, &[2, 0, 1]), 3, "k, i, j");
    check(skew(&nest, 1, 0, -2), 3, "i, j - 2i, k");
    check(split(&nest, 2), 2, "i, j, k");
    check(merge(&nest), 3, "i, j, k");
    check(sink(&nest), 2, "j, k, i");
}

#[test]
fn distribution_and_fusion_undo_each_other() {
    let (schedule, dependences) = product();
    let nest = at(&schedule, &[0]);
    let apart = replace(&nest, &distribute(&nest).unwrap(), &dependences).unwrap();
    assert_same(&apart.schedule().to_map(), "[n] -> { Z[i, j] -> [0, i, j, 0]; S[i, j, k] -> [1, i, j, k] }");
    let together = replace(&apart, &fuse(&apart, 0..2, 2).unwrap(), &dependences).unwrap();
    assert!(together.schedule().to_map().is_equal(&schedule.to_map()).unwrap());
}

#[test]
fn flags_stay_true_when_loops_move_outwards() {
    let inner = Band::parse("[{ S[i, j] -> [j] }]").unwrap().with_coincident(&[true]).with_permutable(true);
    let schedule = program("{ S[i, j] : 0 <= i, j < 9 }", loops("[{ S[i, j] -> [i] }]", band(inner, leaf())));
    let dependences = raise_matchers::dependences::Dependences::given(&relation("{ S[i, j] -> S[i + 1, j + 1] }"));
    let nest = at(&schedule, &[0]);
    for tree in [merge(&nest), sink(&nest), interchange(&nest, &[1, 0]), tile(&nest, &[2, 2])] {
        replace(&nest, &tree.unwrap(), &dependences).unwrap();
    }
}
