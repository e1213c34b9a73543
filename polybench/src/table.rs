//! The report as text: a Markdown table for each size, and notes.

use std::iter::{once, zip};

use itertools::Itertools;

use crate::contender::SUBJECT;
use crate::report::{Absent, Cell, Check, Report, Row, SpeedUps};
use crate::settings::Size;

impl Report {
    pub fn table(&self) -> String {
        let sizes = self.kernels.iter().map(|row| row.size).unique();
        let notes = self.notes().map(|note| format!("- {note}\n")).collect::<String>();
        sizes.map(|size| self.table_of(size)).chain(once(notes)).filter(|part| !part.is_empty()).join("\n")
    }

    fn table_of(&self, size: Size) -> String {
        let rows = self.kernels.iter().filter(|row| row.size == size).collect_vec();
        let contenders = || self.contenders.iter().map(String::as_str);
        let heading = once("Kernel").chain(contenders()).chain(["Compile", "Memory"]).map_into().collect();
        let body = rows.iter().map(|row| {
            let times = contenders().map(|name| time(row, name));
            once(row.name.clone()).chain(times).chain(costs(row).unwrap_or_default()).collect()
        });
        let means = contenders().map(|name| mean(&self.geomean_by_size[&size], name, &rows));
        let footing = once("Geometric mean".into()).chain(means).chain([String::new(), String::new()]).collect();
        let title = format!("{size} on {}: milliseconds, and raise's speed-up over each peer", self.machine());
        format!("{title}\n\n{}", align(&once(heading).chain(body).chain([footing]).collect_vec()))
    }

    fn notes(&self) -> impl Iterator<Item = String> {
        let cells = self.kernels.iter().flat_map(|row| row.results.iter().map(move |(name, cell)| (row, name, cell)));
        let remarks =
            cells.filter_map(|(row, name, cell)| Some(format!("{} {}, {name}: {}", row.name, row.size, remark(cell)?)));
        let absent = self.absent.iter().map(|Absent { name, reason }| format!("{name} is left out: {reason}"));
        absent.chain(remarks).chain(self.interrupted.then(|| "Interrupted: the other kernels are missing".into()))
    }
}

/// One line, for as soon as a kernel is done.
pub fn summary(row: &Row) -> String {
    let peers = row.results.iter().filter(|(name, _)| *name != SUBJECT).map(|(name, cell)| {
        format!("{name} {}", row.speedup.get(name).map_or(cell.status.into(), |&ratio| times(ratio)))
    });
    let ours = time(row, SUBJECT) + if row.seconds(SUBJECT).is_some() { " ms" } else { "" };
    format!("{} {}: {}", row.name, row.size, once(ours).chain(peers).join(", "))
}

fn remark(cell: &Cell) -> Option<String> {
    match (&cell.message, cell.check) {
        (Some(message), _) if cell.seconds.is_some() => Some(message.clone()),
        (Some(message), _) => Some(format!("{}: {message}", cell.status)),
        (None, Some(Check::Strict)) => Some("checked bit for bit under --fp=strict".into()),
        (None, _) => None,
    }
}

fn time(row: &Row, name: &str) -> String {
    let Some(cell) = row.results.get(name) else { return String::new() };
    let time = cell.seconds.map_or(cell.status.into(), |seconds| three_figures(1e3 * seconds));
    row.speedup.get(name).map_or(time.clone(), |&ratio| format!("{time} {:>7}", format!("({})", times(ratio))))
}

/// What our build took, and the most memory that its program did beside the reference's.
fn costs(row: &Row) -> Option<[String; 2]> {
    let megabytes = |bytes: u64| (bytes as f64 / 1e6).round() as i64;
    let ours = row.results.get(SUBJECT)?;
    let compile = ours.compile?;
    let memory = ours.peak_bytes.map(megabytes).zip(row.reference_peak_bytes.map(megabytes));
    Some([
        format!("{:.1} s, {} MB", compile.seconds, megabytes(compile.peak_bytes)),
        memory.map(|(ours, reference)| format!("{ours} MB ({:+})", ours - reference)).unwrap_or_default(),
    ])
}

fn mean(means: &SpeedUps, name: &str, rows: &[&Row]) -> String {
    let count = rows.iter().filter(|row| row.speedup.contains_key(name)).count();
    let coverage = if count < rows.len() { format!(" on {count}") } else { String::new() };
    means.get(name).map(|&mean| times(mean) + &coverage).unwrap_or_default()
}

pub fn times(ratio: f64) -> String {
    format!("{}×", if ratio < 10.0 { format!("{ratio:.2}") } else { three_figures(ratio) })
}

fn three_figures(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{value:.decimals$}")
}

/// The first line is the heading. The first column is aligned to the left, and the others to the right.
fn align(lines: &[Vec<String>]) -> String {
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).fold(2, usize::max);
    let widths = (0..lines[0].len()).map(width).collect_vec();
    let rule = widths.iter().enumerate().map(|(at, &width)| "-".repeat(width - 1) + if at == 0 { "-" } else { ":" });
    let render = |line: &Vec<String>| {
        let pad = |(at, (text, &width))| if at == 0 { format!("{text:<width$}") } else { format!("{text:>width$}") };
        format!("| {} |\n", zip(line, &widths).enumerate().map(pad).join(" | "))
    };
    once(&lines[0]).chain([&rule.collect()]).chain(&lines[1..]).map(render).collect()
}
