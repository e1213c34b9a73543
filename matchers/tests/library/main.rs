//! The matchers, builders and rewrites on plain isl objects.

mod access;
mod build;
mod layout;
mod legality;
mod rewrite;
mod tree;

use raise_matchers::access::Accesses;
use raise_matchers::build::{Band, Tree, band, domain, filter, leaf, sequence};
use raise_matchers::dependences::Dependences;
use raise_matchers::isl::{Schedule, ScheduleNode, UnionMap, UnionSet};

macro_rules! examples {
    ($($name:ident in $module:ident = $path:literal;)*) => {$(
        #[path = $path]
        mod $module;

        #[test]
        fn $name() -> raise_matchers::Result<()> {
            $module::main()
        }
    )*};
}

examples! {
    the_layout_example_runs in layout_example = "../../examples/layout.rs";
    the_product_example_runs in product_example = "../../examples/product.rs";
    the_wavefront_example_runs in wavefront_example = "../../examples/wavefront.rs";
}

fn instances(text: &str) -> UnionSet {
    UnionSet::parse(text).unwrap()
}

fn relation(text: &str) -> UnionMap {
    UnionMap::parse(text).unwrap()
}

fn accesses(reads: &str, writes: &str) -> Accesses {
    Accesses::new(&relation(reads), &relation(writes)).unwrap()
}

fn loops(text: &str, body: Tree) -> Tree {
    band(Band::parse(text).unwrap(), body)
}

fn only(text: &str, body: Tree) -> Tree {
    filter(instances(text), body)
}

fn program(text: &str, body: Tree) -> Schedule {
    domain(instances(text), body).build().unwrap()
}

fn at(schedule: &Schedule, path: &[usize]) -> ScheduleNode {
    path.iter().fold(schedule.root(), |node, &position| node.child(position))
}

#[track_caller]
fn assert_same(actual: &UnionMap, expected: &str) {
    assert!(actual.is_equal(&relation(expected)).unwrap(), "{actual} is not {expected}");
}

/// `for i, j { C[i][j] = 0; for k { C[i][j] += A[i][k] * B[k][j] } }`
fn product() -> (Schedule, Dependences) {
    let body =
        sequence([only("{ Z[i, j] }", leaf()), only("{ S[i, j, k] }", loops("[{ S[i, j, k] -> [k] }]", leaf()))]);
    let nest = loops("[{ Z[i, j] -> [i]; S[i, j, k] -> [i] }, { Z[i, j] -> [j]; S[i, j, k] -> [j] }]", body);
    let schedule = program("[n] -> { Z[i, j] : 0 <= i, j < n; S[i, j, k] : 0 <= i, j, k < n }", nest);
    let reads = "{ S[i, j, k] -> C[i, j]; S[i, j, k] -> A[i, k]; S[i, j, k] -> B[k, j] }";
    let accesses = accesses(reads, "{ Z[i, j] -> C[i, j]; S[i, j, k] -> C[i, j] }");
    let dependences = Dependences::of(&schedule, &accesses).unwrap();
    (schedule, dependences)
}

/// A sequence of one loop for each statement.
fn loops_in_a_row(statements: &[&str]) -> Schedule {
    let own_loop = |name| only(&format!("{{ {name}[i] }}"), loops(&format!("[{{ {name}[i] -> [i] }}]"), leaf()));
    let all = Vec::from_iter(statements.iter().map(|name| format!("{name}[i] : 0 <= i < n"))).join("; ");
    program(&format!("[n] -> {{ {all} }}"), sequence(statements.iter().map(own_loop)))
}

/// A tree with a node of every kind.
const EVERY_KIND: &str = r#"{
    domain: "[n] -> { G[i] : 0 <= i < n; T[] }",
    child: { context: "[n] -> { [] : n > 0 }", child: { set: [
        { filter: "{ T[] }", child: { guard: "[n] -> { [] : n > 4 }",
            child: { mark: "rare", child: { schedule: "[{ T[] -> [0] }]" } } } },
        { filter: "{ G[i] }", child: {
            schedule: "[{ G[i] -> [i] }]", permutable: 1, coincident: [1], options: "{ separate[0] }",
            child: { extension: "{ [i] -> X[i] }", child: { sequence: [
                { filter: "{ X[i] }" },
                { filter: "{ G[i] }", child: {
                    contraction: "{ S[i, j] -> G[i] : 0 <= j < 4 }", expansion: "{ G[i] -> S[i, j] : 0 <= j < 4 }",
                    child: { schedule: "[{ S[i, j] -> [j] }]" } } } ] } } } } ] } } }"#;
