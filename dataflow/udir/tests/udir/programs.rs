//! The examples and the files in `programs`, against native execution. Their first line may name variables to compare.

use std::fs;
use std::path::Path;

use itertools::Itertools;

use super::*;

fn check(source: &str, variables: &[&str]) -> Vec<&'static str> {
    let (unit, expected) = (parse(source), native::execute(source, &["main".into()], variables).remove(0));
    let outcome =
        run(&graph_of(&unit, "main", Ordering::Exact).unwrap(), "riptide", &[], &Settings::default()).unwrap();
    assert!(variables.iter().all(|name| outcome.memory().any(|it| it.0 == *name)), "a variable is not shown");
    native::compare(&unit, "main", &expected, 1).unwrap_or_else(|error| panic!("{source}\n{error}"))
}

#[test]
fn the_papers_kernels_give_native_memory_and_revel_refuses_the_searches() {
    for (name, variables, refusing) in [
        ("bfs", "levels queue", &["revel"][..]),
        ("dfs", "places stack", &["revel"]),
        ("dconv", "image out", &[]),
        ("dmm", "a b c", &[]),
        ("dmv", "a x y", &[]),
        ("rank1", "a", &[]),
    ] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../examples/udir/{name}.c"));
        assert_eq!(check(&fs::read_to_string(path).unwrap(), &variables.split(' ').collect_vec()), refusing, "{name}");
    }
}

#[test]
fn general_c_gives_native_results() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/udir/programs")).unwrap();
    let sources = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect_vec();
    assert!(sources.len() >= 5);
    for source in sources {
        let names = source.lines().next().unwrap().strip_prefix("// Compare:").unwrap();
        check(&source, &names.split_whitespace().collect_vec());
    }
}
