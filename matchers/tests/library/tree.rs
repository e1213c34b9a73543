use raise_matchers::access;
use raise_matchers::isl::Schedule;
use raise_matchers::tree::*;

use crate::{EVERY_KIND, accesses, at, loops, loops_in_a_row, product, program};

/// The path of each match.
fn places(pattern: &Pattern, schedule: &Schedule) -> Vec<Vec<usize>> {
    pattern.find_all(&schedule.root()).unwrap().iter().map(|found| found.root().path().unwrap()).collect()
}

fn positions(found: &Match, name: &str) -> Vec<usize> {
    found.all(name).iter().map(|node| node.position().unwrap()).collect()
}

#[test]
fn every_kind_of_node_has_a_pattern_and_a_set_has_no_order() {
    let root = Schedule::parse(EVERY_KIND).unwrap().root();
    let rare = filter(guard(mark(band(leaf())).when(marked("rare"))));
    let branches = [filter(leaf()), filter(expansion(band(leaf())))];
    let common = |branches| filter(band(extension(sequence(branches))).when(permutable()));
    let matches = |children| domain(context(set(children))).matches(&root).unwrap();
    assert!(matches(vec![rare.clone(), common(branches.clone())]));
    assert!(matches(vec![common(branches.clone()), rare.clone()]));
    assert!(matches(vec![rare.clone(), any_forest()]));
    assert!(!matches(vec![rare.clone()]));
    assert!(!matches(vec![rare.clone(), rare.clone()]));
    assert!(!matches(vec![rare, common([branches[1].clone(), branches[0].clone()])]));
}

#[test]
fn a_tree_is_one_node_and_a_forest_any_number() {
    let nest = at(&product().0, &[0]);
    let matches = |child| band(child).matches(&nest).unwrap();
    assert!(matches(any_tree()) && matches(any_forest()) && !matches(leaf()));
    assert!(matches(sequence([any_forest()])) && !matches(sequence([any_tree()])));
    assert!(matches(sequence([filter(any_forest()), filter(band(any_tree()))])));
    assert!(matches(sequence([any_forest(), any_tree(), any_forest(), any_tree(), any_forest()])));
    assert!(!matches(sequence([any_tree(), any_tree(), any_tree()])));
    assert!(matches(sequence([each(filter(any_tree()))])) && !matches(sequence([each(filter(leaf()))])));
    assert!(matches(sequence([each(filter(either([leaf(), band(leaf())])))])));
}

#[test]
fn forests_are_split_in_every_way_and_conditions_backtrack() {
    let row = at(&loops_in_a_row(&["A", "B", "C"]), &[0]);
    let pattern = sequence([any_forest().named("before"), any_tree().named("it"), any_forest().named("after")]);
    let split = |found: &Match| ["before", "it", "after"].map(|name| positions(found, name));
    assert_eq!(
        Vec::from_iter(pattern.all_at(&row).unwrap().iter().map(split)),
        [[vec![], vec![0], vec![1, 2]], [vec![0], vec![1], vec![2]], [vec![0, 1], vec![2], vec![]]]
    );
    let middle = pattern.provided("balanced", |found| Ok(found.all("before").len() == found.all("after").len()));
    let found = middle.first_at(&row).unwrap().unwrap();
    assert!(found["it"].is_equal(&row.child(1)).unwrap() && found.get("missing").is_none());
}

#[test]
fn nests_and_inner_nodes_are_captured() {
    let inner = loops("[{ S[i, j] -> [j] }]", raise_matchers::build::leaf());
    let nest = program("{ S[i, j] }", loops("[{ S[i, j] -> [i] }]", inner));
    let ways = bands(any_tree()).named("loops").all_at(&at(&nest, &[0])).unwrap();
    assert_eq!(Vec::from_iter(ways.iter().map(|found| found.all("loops").len())), [2, 1]);
    assert_eq!(places(&bands(leaf()), &nest), [vec![0], vec![0, 0]]);

    let ways = domain(somewhere(band(any_tree()).named("it"))).all_at(&product().0.root()).unwrap();
    assert_eq!(Vec::from_iter(ways.iter().map(|found| found["it"].depth().unwrap())), [0, 2]);
}

#[test]
fn predicates_look_at_siblings() {
    let row = loops_in_a_row(&["A", "B", "C", "D", "E"]);
    let check = |relative: fn(Pattern) -> Predicate, expected: &[usize]| {
        let found = places(&any_tree().when(relative(filter(any_tree()).when(runs("C")))), &row);
        assert_eq!(found, Vec::from_iter(expected.iter().map(|&position| vec![0, position])));
    };
    check(previous_sibling, &[3]);
    check(next_sibling, &[1]);
    check(earlier_sibling, &[3, 4]);
    check(later_sibling, &[0, 1]);
    check(any_sibling, &[0, 1, 3, 4]);
}

#[test]
fn predicates_look_up_and_down_and_combine() {
    let (schedule, dependences) = product();
    let (outer, inner) = ([vec![0]], [vec![0, 0, 1, 0]]);
    let bands_that = |predicate| places(&band(any_tree()).when(predicate), &schedule);
    assert_eq!(bands_that(descendant(band(any_tree()))), outer);
    assert_eq!(bands_that(ancestor(band(any_tree()))), inner);
    assert_eq!(bands_that(parent(domain(any_tree()))), outer);
    assert_eq!(bands_that(parallel(&dependences)), outer);
    assert_eq!(bands_that(!runs("Z")), inner);
    assert_eq!(bands_that(members(1) | members(2)).len(), 2);
    assert!(bands_that(members(1) & members(2)).is_empty());
    assert_eq!(bands_that(satisfies("deep", |node| Ok(node.depth()? > 0))), inner);

    let writes = accesses("{}", "{ Z[i, j] -> C[i, j]; S[i, j, k] -> C[k, j] }");
    let diagonal = access::Pattern::parse("write C[i, j]; write C[k, j]").unwrap();
    assert_eq!(bands_that(accessing(&writes, diagonal)), outer);
}

#[test]
fn a_failing_predicate_is_an_error() {
    let asks_a_leaf_for_loops = leaf().when(satisfies("wrong", |node| Ok(node.members()? > 0)));
    assert!(asks_a_leaf_for_loops.find_all(&product().0.root()).is_err());
}

#[test]
fn a_pattern_prints_like_its_tree() {
    let first = filter(leaf()).named("first").when(!next_sibling(filter(band(any_tree()))) | runs("S"));
    let pattern = bands(set([first, each(mark(any_tree())), any_forest()])).provided("small", |_| Ok(true));
    let expected = "\
bands provided small
  set
    filter as first when (not next_sibling(filter (band (any tree))) or runs(S))
      leaf
    each
      mark
        any tree
    any forest
";
    assert_eq!(pattern.to_string(), expected);
    assert_eq!(pattern, pattern.clone());
}
