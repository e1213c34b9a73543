//! Gives each statement that a tactic matches loops of its own, outermost loops first.
//!
//! A loop is distributed only when that frees a match, so code that matches nothing keeps its locality.

use itertools::Itertools;
use raise_matchers::{best_match, catalogue};
use raise_scop::{Element, Scop, Statement};

use crate::graph::{Graph, numbers};
use crate::scalars::Web;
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

pub fn distribute(scop: &mut Scop, webs: &[Web], options: Options) -> Result<Vec<Raised>> {
    let statements = scop.statements.clone();
    let mut distributor = Distributor { scop, graph: None, webs, options, raised: Vec::new() };
    distributor.scop.statements = distributor.list(&statements, 0)?;
    Ok(distributor.raised)
}

struct Distributor<'a> {
    scop: &'a mut Scop,
    /// Most nests have no candidate, and never need this.
    graph: Option<Graph>,
    webs: &'a [Web],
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
        if candidates.is_empty() {
            return self.list(run, depth + 1);
        }
        let tied = candidates.iter().map(|candidate| candidate.members.clone()).collect_vec();
        let graph = self.graph.take().map_or_else(|| Graph::of(self.scop), Ok)?;
        let components = self.graph.insert(graph).components(&numbers(run), &tied, depth)?;
        let candidate = |component: &Vec<usize>| {
            candidates.iter().find(|candidate| {
                candidate.members.len() == component.len() && component.contains(&candidate.members[0])
            })
        };
        let groups = components.chunk_by(|a, b| candidate(a).is_none() && candidate(b).is_none()).collect_vec();
        let members = groups.iter().map(|group| group.concat()).collect_vec();
        if components.iter().all(|component| candidate(component).is_none())
            || self.needs_much_memory(run, &members, depth)
        {
            return self.list(run, depth + 1);
        }

        let mut result = Vec::new();
        for (group, members) in groups.into_iter().zip(members) {
            if let Some(Candidate { statement, .. }) = candidate(&group[0]) {
                self.raised.push(Raised { statement: statement.number, depth });
                for mut part in staging::stage(self.scop, statement.clone(), depth) {
                    self.detach(std::slice::from_mut(&mut part), depth);
                    result.push(part);
                }
            } else {
                let mut rest =
                    run.iter().filter(|statement| members.contains(&statement.number)).cloned().collect_vec();
                self.detach(&mut rest, depth);
                result.extend(self.list(&rest, depth + 1)?);
            }
        }
        Ok(result)
    }

    /// Whether a web would pass between groups with more elements than any array of the program in the same loops.
    fn needs_much_memory(&self, run: &[Statement], groups: &[Vec<usize>], depth: usize) -> bool {
        self.webs.iter().filter(|web| web.depth > depth).any(|web| {
            let users =
                run.iter().filter(|user| user.elements().any(|element| element.array == web.array)).collect_vec();
            if users.iter().map(|user| groups.iter().position(|group| group.contains(&user.number))).all_equal() {
                return false;
            }
            let counters = users[0].counters().take(web.depth).skip(depth).collect_vec();
            let is_as_large = |element: &Element| {
                let dimension =
                    |counter| element.subscripts.iter().position(|subscript| subscript.variables().contains(counter));
                !self.scop.array(element.array).is_owned() && counters.iter().map(dimension).chain([None]).all_unique()
            };
            !run.iter().flat_map(Statement::elements).any(is_as_large)
        })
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
        // Storing a temporary for every iteration costs more than the operation saves.
        let is_used_once = |element: &Element| {
            self.webs.iter().any(|web| web.array == element.array && web.depth == statement.loops.len())
        };
        Ok(!statement.elements().any(is_used_once)
            && staging::pays(self.scop, statement, depth)
            && best_match(catalogue(), self.scop, statement, depth, self.options.algebra())?.is_some()
            && (self.options.always || cost::may_gain(self.scop, statement, depth)?))
    }
}
