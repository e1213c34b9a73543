use std::cell::RefCell;

use raise_matchers::build::{self, subtree};
use raise_matchers::dependences::Dependences;
use raise_matchers::isl::ast::Node;
use raise_matchers::isl::{Schedule, Set};
use raise_matchers::rewrite::Rewriter;
use raise_matchers::tree::*;
use raise_matchers::{Error, transform};

use crate::{accesses, assert_same, at, loops, loops_in_a_row, only, product, program, relation};

fn count(pattern: Pattern, schedule: &Schedule) -> usize {
    pattern.find_all(&schedule.root()).unwrap().len()
}

#[test]
fn each_driver_has_its_order_and_none_revisits_what_it_made() {
    let (schedule, dependences) = product();
    let visited = RefCell::new(Vec::new());
    let strip_mine = Rewriter::new(&dependences).rule(band(any_tree()), |found| {
        visited.borrow_mut().push(found.root().members()?);
        transform::tile(found.root(), &[8])
    });
    assert_eq!((strip_mine.once(&schedule).unwrap().replacements, visited.take()), (1, vec![2]));
    let down = strip_mine.pre_order(&schedule).unwrap();
    assert_eq!((down.replacements, visited.take()), (2, vec![2, 1]));
    let up = strip_mine.post_order(&schedule).unwrap();
    assert_eq!((up.replacements, visited.take()), (2, vec![1, 2]));
    assert!(down.schedule.is_identical(&up.schedule).unwrap());
    assert_eq!(strip_mine.to_fixed_point(&schedule, 1).unwrap_err(), Error::NoFixedPoint(1));
}

#[test]
fn a_rule_may_wrap_the_node_that_it_matched() {
    let (schedule, dependences) = product();
    let wrap =
        Rewriter::new(&dependences).rule(band(any_tree()), |found| Ok(build::mark("loop", subtree(found.root())?)));
    assert_eq!(count(mark(band(any_tree())), &wrap.pre_order(&schedule).unwrap().schedule), 2);
}

#[test]
fn nested_bands_merge_to_a_fixed_point() {
    let nest = |body, index| loops(&format!("[{{ S[i, j, k] -> [{index}] }}]"), body);
    let schedule = program("{ S[i, j, k] }", ["k", "j", "i"].into_iter().fold(build::leaf(), nest));
    let none = Dependences::default();
    let merged = Rewriter::new(&none).rule(band(any_tree()), |found| transform::merge(found.root()));
    let outcome = merged.to_fixed_point(&schedule, 1).unwrap();
    assert_eq!((outcome.replacements, at(&outcome.schedule, &[0]).members()), (2, Ok(3)));
}

#[test]
fn bands_are_annotated_from_the_dependences() {
    let (schedule, dependences) = product();
    let annotate = Rewriter::new(&dependences).rule(band(any_tree().named("body")), |found| {
        Ok(build::band(dependences.annotate(found.root())?, subtree(&found["body"])?))
    });
    let annotated = annotate.pre_order(&schedule).unwrap().schedule;
    let (outer, inner) = (at(&annotated, &[0]), at(&annotated, &[0, 0, 1, 0]));
    assert_eq!(
        [outer.is_coincident(0), outer.is_coincident(1), inner.is_coincident(0)],
        [Ok(true), Ok(true), Ok(false)]
    );
    assert_eq!(count(band(any_tree()).when(permutable()), &annotated), 2);
}

#[test]
fn a_refusal_is_an_error_or_leads_to_the_next_match() {
    let schedule = loops_in_a_row(&["P", "Q", "R"]);
    let accesses = accesses("{ Q[i] -> a[i + 1]; R[i] -> b[i] }", "{ P[i] -> a[i]; Q[i] -> b[i] }");
    let dependences = Dependences::of(&schedule, &accesses).unwrap();
    let one_loop = filter(band(any_tree()));
    let neighbours = sequence([any_forest(), one_loop.clone().named("first"), one_loop, any_forest()]);
    let fusion = Rewriter::new(&dependences).rule(neighbours, |found| {
        let first = found["first"].position()?;
        transform::fuse(found.root(), first..first + 2, 1)
    });
    assert!(matches!(fusion.once(&schedule), Err(Error::Refused(_))));

    let outcome = fusion.where_legal().to_fixed_point(&schedule, 5).unwrap();
    assert_eq!((outcome.replacements, outcome.refused.len()), (1, 1));
    assert!(outcome.refused[0].to_string().starts_with("the flow dependence on a from P to Q would run backwards"));
    assert_same(&outcome.schedule.to_map(), "[n] -> { P[i] -> [0, i, 0]; Q[i] -> [1, i, 0]; R[i] -> [1, i, 1] }");
}

#[test]
fn the_first_rule_that_changes_a_node_wins() {
    let (schedule, none) = (loops_in_a_row(&["P", "Q"]), Dependences::default());
    let label = |name| move |found: &Match| Ok(build::mark(name, subtree(&found.root().child(0))?));
    let outcome = Rewriter::new(&none)
        .rule(any_tree(), |found| subtree(found.root()))
        .rule(filter(any_tree()).when(runs("Q")), label("special"))
        .rule(filter(any_tree()), label("plain"))
        .post_order(&schedule)
        .unwrap();
    assert_eq!([0, 1].map(|position| at(&outcome.schedule, &[0, position, 0]).mark().unwrap()), ["plain", "special"]);
}

#[test]
fn an_injected_statement_reaches_the_generated_loops() {
    let (schedule, none) =
        (program("{ S[i] : 0 <= i < 9 }", loops("[{ S[i] -> [i] }]", build::leaf())), Dependences::default());
    let inject = Rewriter::new(&none).rule(leaf(), |_| {
        let both = build::sequence([only("{ trace[i] }", build::leaf()), only("{ S[i] }", build::leaf())]);
        Ok(build::extension(relation("{ [i] -> trace[i] }"), both))
    });
    let code = inject.pre_order(&schedule).unwrap().schedule.to_loops(&Set::universe(), 1).unwrap();
    let [Node::For { body, .. }] = &code[..] else { panic!("{code:?}") };
    let [Node::Instance { statement: first, .. }, Node::Instance { statement: second, .. }] = &body[..] else {
        panic!("{body:?}")
    };
    assert_eq!([first, second], ["trace", "S"]);
}
