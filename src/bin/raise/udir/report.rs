//! Runs on machines, side by side, as a table or as JSON.

use std::fmt::Write;

use itertools::Itertools;
use raise_udir::{self as udir, Constant, Graph, Machine, Outcome, Settings};
use serde_json::{Map, Value, json};

use crate::Error;

pub struct Run {
    pub machine: Machine,
    /// Its operators and its outcome, or why the machine refuses the function.
    pub figures: Result<(usize, Outcome), udir::Error>,
}

impl Run {
    pub fn on(machine: Machine, graph: &Graph, arguments: &[String], settings: &Settings) -> Result<Self, Error> {
        let lowered = machine.lower(graph)?;
        let outcome = udir::simulate(&lowered, arguments, settings).map_err(|source| match source {
            udir::Error::Fault { .. } => Error::Simulation { machine: machine.title, source },
            other => other.into(),
        });
        Ok(Self { machine, figures: Ok((lowered.operators(), outcome?)) })
    }

    pub fn on_all(graph: &Graph, arguments: &[String], settings: &Settings) -> Result<Vec<Self>, Error> {
        let run = |&machine| match Self::on(machine, graph, arguments, settings) {
            Err(Error::Udir(refusal @ udir::Error::Refused { .. })) => Ok(Self { machine, figures: Err(refusal) }),
            other => other,
        };
        Machine::ALL.iter().map(run).collect()
    }

    pub fn cycles(&self) -> Option<u64> {
        self.outcome().map(|it| it.cycles)
    }

    pub fn operators(&self) -> Option<u64> {
        self.figures.as_ref().ok().map(|it| it.0 as u64)
    }

    fn outcome(&self) -> Option<&Outcome> {
        self.figures.as_ref().ok().map(|it| &it.1)
    }
}

/// One object for one run, and a list for several.
pub fn json(runs: &[Run], with_memory: bool) -> String {
    let each = runs.iter().map(|Run { machine, figures }| match figures {
        Err(refusal) => json!({ "machine": machine.name, "refused": refusal.to_string() }),
        Ok((operators, outcome @ Outcome { result, cycles, firings, tokens, .. })) => {
            let result = result.map(Constant::json);
            let mut object = json!({
                "machine": machine.name, "result": result, "cycles": cycles, "operators": operators, "firings": firings, "tokens": tokens,
            });
            if with_memory {
                let objects = outcome.memory().map(|(name, values)| (name.into(), values.map(Constant::json).collect()));
                object["memory"] = objects.collect::<Map<_, _>>().into();
            }
            object
        }
    });
    format!("{:#}\n", each.exactly_one().unwrap_or_else(Value::from_iter))
}

pub fn table(runs: &[Run], with_memory: bool) -> String {
    let row = |name: &str, cell: &dyn Fn(&Run) -> Option<String>| {
        [name.into()].into_iter().chain(runs.iter().map(|run| cell(run).unwrap_or("-".into()))).collect_vec()
    };
    let mut rows = vec![
        row("", &|run| Some(run.machine.title.into())),
        row("result", &|run| Some(run.outcome()?.result.map_or("none".into(), |it| it.to_string()))),
        row("cycles", &|run| Some(run.cycles()?.to_string())),
        row("operators", &|run| Some(run.operators()?.to_string())),
        row("most tokens", &|run| Some(run.outcome()?.tokens.to_string())),
        row("firings", &|run| Some(run.outcome()?.firings.values().sum::<u64>().to_string())),
    ];
    for kind in runs.iter().filter_map(Run::outcome).flat_map(|it| it.firings.keys()).sorted().dedup() {
        rows.push(row(&format!("  {kind}"), &|run| Some(run.outcome()?.firings.get(kind)?.to_string())));
    }
    let mut text = aligned(&rows);
    for refusal in runs.iter().filter_map(|run| run.figures.as_ref().err()) {
        writeln!(text, "\n{refusal}").ok();
    }
    for (name, values) in
        runs.iter().find_map(Run::outcome).filter(|_| with_memory).into_iter().flat_map(Outcome::memory)
    {
        writeln!(text, "{name} = [{}]", values.format(", ")).ok();
    }
    text
}

/// The first column is on the left, and the others on the right.
pub fn aligned(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let cell = |(column, text): (usize, &String)| match width(column) {
        width if column == 0 => format!("{text:width$}"),
        width => format!("{text:>width$}"),
    };
    rows.iter().map(|row| row.iter().enumerate().map(cell).join("   ") + "\n").collect()
}
