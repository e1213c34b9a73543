//! Runs functions natively, and compares every machine with that.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use itertools::Itertools;

use super::*;

/// The bytes of each named variable and of the `long` that was returned.
pub type Expected = BTreeMap<String, Vec<u8>>;

/// Each function, which takes nothing, runs in a process of its own.
pub fn execute(source: &str, functions: &[String], variables: &[&str]) -> Vec<Expected> {
    let shows = variables.iter().map(|name| format!("show_(\"{name}\", &{name}, sizeof {name});")).join("");
    let runs = functions.iter().map(|name| format!("RUN_({name})")).join("\n");
    let driver = format!(
        "#include <stdio.h>\n#include <sys/wait.h>\n#include <unistd.h>\n#define main tested_main\n{source}
         static void show_(const char *name, const void *data, size_t size) {{
           printf(\"%s=\", name);
           for (size_t i = 0; i < size; i++) printf(\"%02x\", ((const unsigned char *)data)[i]);
           printf(\" \");
         }}
         #define RUN_(f) if (!fork()) {{ long result_ = f(); show_(\"\", &result_, 8); {shows} puts(\"\"); return 0; }} wait(0);
         static int run_(void) {{ {runs}\n return 0; }}\n#undef main\nint main(void) {{ return run_(); }}"
    );
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.c"), driver).unwrap();
    let script = "gcc -w -ffp-contract=off -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all a.c -lm && ./a.out";
    let output = Command::new("sh").args(["-c", script]).current_dir(folder.path()).output().unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{}\n{source}",
        String::from_utf8_lossy(&output.stderr)
    );
    let variable = |word: &str| {
        let (name, digits) = word.split_once('=').unwrap();
        let bytes = (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap());
        (name.to_owned(), bytes.collect())
    };
    let text = String::from_utf8(output.stdout).unwrap();
    let all = text.lines().map(|line| line.split_whitespace().map(variable).collect()).collect_vec();
    assert_eq!(all.len(), functions.len(), "a native run failed");
    all
}

/// Checks each level on each machine, steadily and not, and gives the machines that refuse the function.
pub fn compare(unit: &Unit, function: &str, expected: &Expected, seed: u64) -> Result<Vec<&'static str>, String> {
    let mut refusing = Vec::new();
    for ordering in LEVELS {
        let graph = graph_of(unit, function, ordering).map_err(|error| format!("{ordering:?}: {error}"))?;
        for machine in Machine::ALL {
            let lowered = match machine.lower(&graph) {
                Err(Error::Refused { .. }) => {
                    refusing.push(machine.name);
                    continue;
                }
                lowered => lowered.map_err(|error| format!("{ordering:?} on {}: {error}", machine.name))?,
            };
            for graph in [&graph, &lowered].into_iter().filter(|_| ordering == Ordering::Exact) {
                assert_eq!(graph.to_string().parse::<Graph>().as_ref().ok(), Some(graph), "{graph}");
            }
            let cramped = Settings { depth: Some(1 + seed as usize % 2), banks: 3, ..unsteady(!seed) };
            for settings in [Settings::default(), unsteady(seed), cramped] {
                let outcome = simulate(&lowered, &[], &settings).map_err(|error| error.to_string());
                let checked = outcome.and_then(|outcome| agrees(&outcome, expected));
                checked.map_err(|error| format!("{ordering:?} on {}, {settings:?}: {error}", machine.name))?;
            }
        }
    }
    Ok(refusing.into_iter().unique().collect())
}

fn agrees(outcome: &Outcome, expected: &Expected) -> Result<(), String> {
    let bytes = |it: raise_udir::Constant| it.bits.to_le_bytes().into_iter().take(it.ty.size() as usize);
    let memory = outcome.memory().map(|(name, values)| (name, values.flat_map(bytes).collect_vec()));
    let result = ("", outcome.result.ok_or("there is no result")?.bits.to_le_bytes().into());
    match memory.chain([result]).find(|(name, found)| expected.get(*name).is_some_and(|it| it != found)) {
        Some((name, found)) => Err(format!("`{name}` is {found:?}, not {:?}", expected[name])),
        None => Ok(()),
    }
}
