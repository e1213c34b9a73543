//! C against its native execution, and what is refused.

mod faults;
mod generator;
mod native;
mod ordering;
mod programs;
mod random;
mod text;

use std::io::Write;
use std::process::{Command, Stdio};

use raise_frontends::c::{self, Dialect, Unit};
use raise_udir::{Error, Graph, Machine, Ordering, Outcome, Place, Settings, Source, simulate, translate};

const LEVELS: [Ordering; 3] = [Ordering::Program, Ordering::Alias, Ordering::Exact];

fn parse(source: &str) -> Unit {
    let mut command = Command::new("gcc");
    let mut child = command.args(["-E", "-xc", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let dialect = Dialect { relaxed_floats: true, ..Dialect::default() };
    c::parse_whole(child.wait_with_output().unwrap().stdout, &dialect).unwrap()
}

fn graph_of(unit: &Unit, function: &str, ordering: Ordering) -> Result<Graph, Error> {
    let locate = &|span| Place { file: "test.c".into(), line: unit.locate(span).line };
    translate(&Source { program: unit.program(), layout: unit.layout(), locate }, function, ordering)
}

fn run(graph: &Graph, machine: &str, arguments: &[&str], settings: &Settings) -> Result<Outcome, Error> {
    let arguments: Vec<_> = arguments.iter().map(|it| it.to_string()).collect();
    simulate(&Machine::named(machine).unwrap().lower(graph)?, &arguments, settings)
}

/// Tokens overtake each other wherever they may.
fn unsteady(seed: u64) -> Settings {
    let latencies = ["all=1..4", "memory=1..40", "steer=1..9"].map(|it| it.parse().unwrap()).into();
    Settings { latencies, seed, ..Settings::default() }
}
