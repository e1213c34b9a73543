//! Gives each statement that a tactic matches loops of its own, outermost loops first.
//!
//! A loop is distributed only when that frees a match, so code that matches nothing keeps its locality.

use itertools::Itertools;
use raise_matchers::{best_match, catalogue};
use raise_scop::{Scop, Statement};

use crate::graph::{Graph, numbers};
use crate::{Options, Result, cost, reroll, staging};

/// The loops of the statement with this number, from `depth` on, are one operation.
pub struct Raised {
    pub statement: usize,
    pub depth: usize,
}

/// Statements that one matched statement can replace.
struct Candidate {
    members: Vec<usize>,
    statement: Statement,
}

pub fn distribute(scop: &mut Scop, graph: &Graph, options: Options) -> Result<Vec<Raised>> {
    let statements = scop.statements.clone();
    let mut distributor = Distributor { scop, graph, options, raised: Vec::new() };
    distributor.scop.statements = distributor.list(&statements, 0)?;
    Ok(distributor.raised)
}

struct Distributor<'a> {
    scop: &'a mut Scop,
    graph: &'a Graph,
    options: Options,
    raised: Vec<Raised>,
}

impl Distributor<'_> {
    fn list(&mut self, statements: &[Statement], depth: usize) -> Result<Vec<Statement>> {
        let mut result = Vec::new();
        for run in statements.chunk_by(|a, b| a.shares_loop(b, depth)) {
            result.extend(if run[0].loops.len() > depth { self.nest(run, depth)? } else { run.to_vec() });
        }
        Ok(result)
    }

    /// `run` is the statements of one loop at `depth`.
    fn nest(&mut self, run: &[Statement], depth: usize) -> Result<Vec<Statement>> {
        let candidates = self.candidates(run, depth)?;
        let tied = candidates.iter().map(|candidate| candidate.members.clone()).collect_vec();
        let components =
            if tied.is_empty() { Vec::new() } else { self.graph.components(&numbers(run), &tied, depth)? };
        let candidate = |component: &Vec<usize>| {
            candidates.iter().find(|candidate| {
                candidate.members.len() == component.len() && component.contains(&candidate.members[0])
            })
        };
        if components.iter().all(|component| candidate(component).is_none()) {
            return self.list(run, depth + 1);
        }

        let mut result = Vec::new();
        for group in components.chunk_by(|a, b| candidate(a).is_none() && candidate(b).is_none()) {
            if let Some(Candidate { statement, .. }) = candidate(&group[0]) {
                self.raised.push(Raised { statement: statement.number, depth });
                for mut part in staging::stage(self.scop, statement.clone(), depth) {
                    self.detach(std::slice::from_mut(&mut part), depth);
                    result.push(part);
                }
            } else {
                let members = group.concat();
                let mut rest =
                    run.iter().filter(|statement| members.contains(&statement.number)).cloned().collect_vec();
                self.detach(&mut rest, depth);
                result.extend(self.list(&rest, depth + 1)?);
            }
        }
        Ok(result)
    }

    /// Makes the loops of some statements, from `depth` on, differ from those of any other.
    fn detach(&mut self, statements: &mut [Statement], depth: usize) {
        let copy = self.scop.fresh_number();
        statements
            .iter_mut()
            .flat_map(|statement| &mut statement.loops[depth..])
            .for_each(|counter| counter.copy = copy);
    }

    fn candidates(&mut self, run: &[Statement], depth: usize) -> Result<Vec<Candidate>> {
        let mut candidates = Vec::new();
        for members in reroll::sums(run, self.options.algebra()) {
            if let Some(statement) = reroll::reroll(self.scop, &members, depth)?
                && self.matches(&statement, depth)?
            {
                candidates.push(Candidate { members: numbers(&members), statement });
            }
        }
        for statement in run {
            if !candidates.iter().any(|candidate| candidate.members.contains(&statement.number))
                && self.matches(statement, depth)?
            {
                candidates.push(Candidate { members: vec![statement.number], statement: statement.clone() });
            }
        }
        Ok(candidates)
    }

    fn matches(&self, statement: &Statement, depth: usize) -> Result<bool> {
        Ok(staging::pays(self.scop, statement, depth)
            && best_match(catalogue(), self.scop, statement, depth, self.options.algebra())?.is_some()
            && (self.options.always || cost::may_gain(self.scop, statement, depth)?))
    }
}
