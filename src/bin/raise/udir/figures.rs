//! The experiments of the UDIR paper, and one on exact dependences.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use fastrand::Rng;
use itertools::Itertools;
use raise::files;
use raise_udir::{Machine, Ordering, Settings};

use super::report::{Run, aligned};
use super::{chart, parse, translate};
use crate::Error;
use crate::host::Host;

const LEVELS: [(&str, Ordering); 3] =
    [("program", Ordering::Program), ("alias", Ordering::Alias), ("exact", Ordering::Exact)];

struct Kernel {
    /// That of its function, in capitals.
    name: &'static str,
    source: &'static str,
    arguments: Vec<String>,
}

/// The paper's five, and then one that updates an array in place.
fn kernels() -> [Kernel; 6] {
    let mut random = Rng::with_seed(1);
    let mut list = |length: usize, below: u32| format!("[{}]", (0..length).map(|_| random.u32(..below)).format(","));
    let zeros = |length: usize| format!("[0;{length}]");
    let (vertices, degree) = (256, 8);
    let starts = format!("[{}]", (0..=vertices).map(|it| it * degree).format(","));
    let search = vec![starts, list(vertices * degree, vertices as u32), zeros(vertices), zeros(vertices), "0".into()];
    macro_rules! kernel {
        ($name:literal, $file:literal, $arguments:expr) => {
            Kernel {
                name: $name,
                source: include_str!(concat!("../../../../examples/udir/", $file)),
                arguments: $arguments,
            }
        };
    }
    [
        kernel!("BFS", "bfs.c", search.clone()),
        kernel!("DFS", "dfs.c", search),
        kernel!("DCONV", "dconv.c", vec![list(24 * 24, 10), list(9, 10), zeros(22 * 22), "24".into(), "3".into()]),
        kernel!("DMM", "dmm.c", vec![list(256, 10), list(256, 10), zeros(256), "16".into()]),
        kernel!("DMV", "dmv.c", vec![list(64 * 64, 10), list(64, 10), zeros(64), "64".into()]),
        kernel!("RANK1", "rank1.c", vec![list(64 * 64, 10), list(64, 10), list(64, 10), "64".into()]),
    ]
}

impl Kernel {
    /// On each machine.
    fn runs(&self, host: &Host, ordering: Ordering, settings: &Settings) -> Result<Vec<Run>, Error> {
        let unit = parse(host, Path::new("-"), self.source.as_bytes())?;
        Run::on_all(&translate(&unit, &self.name.to_lowercase(), ordering)?, &self.arguments, settings)
    }

    /// For each machine, at each level.
    fn levels(&self, host: &Host, settings: &Settings) -> Result<Vec<Vec<Run>>, Error> {
        let runs = LEVELS.iter().map(|&(_, ordering)| self.runs(host, ordering, settings).map(Vec::into_iter));
        let mut runs: Vec<_> = runs.try_collect()?;
        Ok(Machine::ALL.iter().map(|_| runs.iter_mut().filter_map(Iterator::next).collect()).collect())
    }
}

pub fn reproduce(flags: Vec<OsString>, settings: &Settings, folder: Option<&Path>) -> Result<(), Error> {
    let (host, [papers @ .., in_place]) = (crate::probe(Path::new("-"), flags)?, kernels());
    let runs: Vec<_> = papers.iter().map(|kernel| kernel.runs(&host, Ordering::Alias, settings)).try_collect()?;
    let groups = papers.iter().zip(&runs).map(|(kernel, runs)| (kernel.name, &runs[..])).collect_vec();
    let titles = Machine::ALL.iter().map(|it| it.title).collect_vec();
    let mut text =
        format!("Cycles, and operators in brackets, with alias analysis\n\n{}", table(&titles, &groups, both));
    let mut charts = vec![("udir-machines.svg".to_owned(), chart::of_machines(&groups)?)];
    for kernel in [&papers[3], &in_place] {
        let (runs, levels) = (kernel.levels(&host, settings)?, LEVELS.map(|(name, _)| name));
        let groups = titles.iter().zip(&runs).map(|(&title, runs)| (title, &runs[..])).collect_vec();
        text += &format!("\n{} at each level of ordering\n\n{}", kernel.name, table(&levels, &groups, both));
        text += &format!(
            "\nThe same as speed-up, and size in brackets, beside program order\n\n{}",
            table(&levels, &groups, ratios)
        );
        charts.push((format!("udir-{}.svg", kernel.name.to_lowercase()), chart::bars(&groups, &levels)?));
    }
    if let Some(folder) = folder {
        fs::create_dir_all(folder).map_err(raise::Error::io("create", folder))?;
        charts.iter().try_for_each(|(name, svg)| files::write(&folder.join(name), svg.as_bytes()))?;
    }
    Ok(files::print(text.as_bytes())?)
}

fn both(run: &Run, _: &Run) -> Option<String> {
    Some(format!("{} ({})", run.cycles()?, run.operators()?))
}

fn ratios(run: &Run, first: &Run) -> Option<String> {
    let (speed, size) =
        (first.cycles()? as f64 / run.cycles()? as f64, run.operators()? as f64 / first.operators()? as f64);
    Some(format!("{speed:.2} ({size:.2})"))
}

/// `cell` gets a run, and the first of its row.
fn table(columns: &[&str], groups: &[chart::Group], cell: fn(&Run, &Run) -> Option<String>) -> String {
    let heading = [""].iter().chain(columns).map(|it| it.to_string()).collect();
    let rows = groups.iter().map(|(name, runs)| {
        [name.to_string()]
            .into_iter()
            .chain(runs.iter().map(|run| cell(run, &runs[0]).unwrap_or("refused".into())))
            .collect()
    });
    aligned(&[heading].into_iter().chain(rows).collect_vec())
}
