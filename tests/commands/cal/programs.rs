//! Runs the `Main` of each file in `tests/cal`. Its comments give `// prints: A LINE` and `// flags: FLAGS`.

use std::{fs, thread};

use itertools::Itertools;

use crate::project::Project;

fn stated<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| line.split_once(key)).map(|(_, value)| value.strip_prefix(' ').unwrap_or(value))
}

fn check(text: &str) {
    let declaration = |line: &str| {
        let name = line.strip_prefix("package ").or(line.strip_prefix("namespace "))?;
        Some(format!("{}.", name.trim_end_matches([';', ':', ' '])))
    };
    let (project, package) = (Project::new(), text.lines().find_map(declaration).unwrap_or_default());
    project.write("Main.cal", text);
    let build = project.run(&format!("raise cal build {package}Main {}", stated(text, "// flags:").join(" ")));
    assert!(build.status.success(), "{}", String::from_utf8_lossy(&build.stderr));
    let expected = stated(text, "// prints:").collect_vec();
    assert!(!expected.is_empty());
    for threads in [1, 3] {
        assert_eq!(project.succeeds(&format!("./Main -c {threads}")).lines().collect_vec(), expected);
    }
}

#[test]
fn each_prints_what_it_states() {
    let paths = glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cal/*.cal")).unwrap().flatten().collect_vec();
    assert!(!paths.is_empty());
    let fails = |path: &&_| {
        let (name, text) = (format!("{path:?}"), fs::read_to_string(path).unwrap());
        thread::Builder::new().name(name).spawn(move || check(&text)).unwrap().join().is_err()
    };
    let failures: Vec<&std::path::PathBuf> = paths.iter().filter(fails).collect();
    assert!(failures.is_empty(), "{failures:?}");
}
