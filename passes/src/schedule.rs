//! Builds the final schedule tree: an operation is one instance under a mark, and so is each parallel loop's band.

use itertools::Itertools;
use raise_isl::{NodeKind, PwAff, Schedule, ScheduleNode, Set};
use raise_scop::{ArrayId, Cause, Counter, Scop, Statement};

use crate::draft::{Draft, Raised, existence};
use crate::graph::{is_carried, numbers};
use crate::scalars::{shared_depth, users};
use crate::{Result, cost};

pub struct Scheduled<'t> {
    pub tree: Schedule,
    pub raised: Vec<Raised<'t>>,
    pub parallel: Vec<ParallelLoop>,
}

pub struct ParallelLoop {
    /// The name of the mark above its band.
    pub mark: String,
    pub depth: usize,
    /// By their numbers.
    pub statements: Vec<usize>,
    pub private: Vec<ArrayId>,
}

pub fn schedule<'t>(draft: &mut Draft<'t>) -> Result<Scheduled<'t>> {
    let mut statements = draft.scop.statements.clone();
    interchange(&draft.scop, &mut statements, &draft.raised, 0)?;
    draft.scop.statements = statements;
    let mut marker = Marker { draft, parallel: Vec::new(), is_in_parallel: false };
    let (root, parallel) = (marker.visit(instances(draft).schedule().root())?, marker.parallel);
    Ok(Scheduled { tree: keep_iterations_whole(root, &parallel)?.schedule(), raised: draft.raised.clone(), parallel })
}

/// The SCoP in which an operation, with its start and its finish, is one instance: the first corner of its box.
fn instances(draft: &Draft) -> Scop {
    let mut scop = draft.scop.clone();
    scop.statements
        .retain(|statement| draft.raised.iter().all(|raised| !raised.ends.contains(&Some(statement.number))));
    for statement in &mut scop.statements {
        if let Some(raised) = draft.operation(statement) {
            let corner = raised
                .found
                .ranges()
                .map(|it| PwAff::parameter(draft.scop.variables.name(it.counter)).eq_set(&it.least));
            statement.condition = corner
                .fold(existence(&draft.scop, statement, raised.depth), |all, next| all.intersect(&next))
                .coalesce();
        }
    }
    scop
}

/// isl may move a statement out of its loop, away from the iteration's private arrays, unless the body is one group.
fn keep_iterations_whole(mut node: ScheduleNode, parallel: &[ParallelLoop]) -> Result<ScheduleNode> {
    if node.kind()? == NodeKind::Mark {
        let mark = node.mark()?;
        let has_private = parallel.iter().any(|parallel| parallel.mark == mark && !parallel.private.is_empty());
        return Ok(if has_private {
            node.child(0).child(0).group(&mark.replace(' ', "_")).parent().parent().parent()
        } else {
            node
        });
    }
    for position in 0..node.children()? {
        node = keep_iterations_whole(node.child(position), parallel)?.parent();
    }
    Ok(node)
}

/// In each perfect nest of independent iterations, moves innermost the loop that walks along the most rows.
fn interchange(scop: &Scop, statements: &mut [Statement], raised: &[Raised], depth: usize) -> Result<()> {
    for run in statements.chunk_by_mut(|a, b| a.shares_loop(b, depth)).filter(|run| run[0].loops.len() > depth) {
        let (members, mut loops) = (numbers(run), run[0].loops.clone());
        let mut is_free = loops.len() > depth + 1
            && run.iter().all(|statement| statement.loops == loops)
            && raised.iter().all(|raised| !members.contains(&raised.statement));
        for level in depth..loops.len() {
            is_free = is_free && !is_carried(scop, run, level)?;
        }
        if !is_free {
            interchange(scop, run, raised, depth + 1)?;
            continue;
        }
        let rows_walked = |counter: &Counter| {
            let columns = run.iter().flat_map(Statement::elements).filter_map(|element| element.subscripts.last());
            columns.filter(|column| column.variables().contains(&counter.variable)).count()
        };
        let best = depth + loops[depth..].iter().map(rows_walked).position_max().unwrap_or(0);
        loops[best..].rotate_left(1);
        run.iter_mut().for_each(|statement| statement.loops.clone_from(&loops));
    }
    Ok(())
}

struct Marker<'a, 't> {
    draft: &'a Draft<'t>,
    parallel: Vec<ParallelLoop>,
    is_in_parallel: bool,
}

impl Marker<'_, '_> {
    /// Marks a subtree, and returns the same position in the new tree.
    fn visit(&mut self, mut node: ScheduleNode) -> Result<ScheduleNode> {
        if node.kind()? == NodeKind::Band {
            let (draft, depth) = (self.draft, node.depth()?);
            let names: Vec<String> = node.domain().sets()?.iter().map(Set::name).try_collect()?;
            let mut numbers = names.iter().filter_map(|name| Statement::number_of(name)).collect_vec();
            let operations = draft.raised.iter().filter(|raised| numbers.contains(&raised.statement)).collect_vec();
            if let Some(raised) = operations.iter().find(|raised| raised.depth == depth) {
                if !raised.found.tree().matches(&node)? {
                    return Err(Cause::Failed("an operation does not have its loops to itself".into()));
                }
                return Ok(node.cut().insert_mark(raised.label.name()));
            }
            numbers.extend(operations.iter().flat_map(|raised| raised.ends).flatten());
            let members = draft.scop.statements.iter().filter(|it| numbers.contains(&it.number)).cloned().collect_vec();
            let is_work = |it: &Statement| {
                (it.loops.len() > depth + 1 || cost::calls_library(it)) && !draft.cold.contains(&it.number)
            };
            // A function of the user's may not expect to run on several threads.
            if members.iter().any(is_work)
                && !self.is_in_parallel
                && operations.iter().all(|raised| draft.options.rule(raised.found.tactic).is_none())
                && let Some(private) = self.private(&numbers, depth)
                && !is_carried(&draft.scop, &members, depth)?
            {
                let mark = format!("parallel {}", self.parallel.len());
                self.parallel.push(ParallelLoop { mark: mark.clone(), depth, statements: numbers, private });
                self.is_in_parallel = true;
                let band = self.visit(node.child(0))?.parent();
                self.is_in_parallel = false;
                return Ok(band.insert_mark(&mark));
            }
        }
        for position in 0..node.children()? {
            node = self.visit(node.child(position))?.parent();
        }
        Ok(node)
    }

    /// The webs of which each iteration of a loop needs a copy, if all of those fit on the stack.
    fn private(&self, statements: &[usize], depth: usize) -> Option<Vec<ArrayId>> {
        let mut private = Vec::new();
        for web in self.draft.webs.iter().filter(|web| web.depth > depth) {
            let users = users(&self.draft.scop, web.array).map(|user| &self.draft.scop.statements[user]).collect_vec();
            if users.iter().all(|user| statements.contains(&user.number)) {
                (shared_depth(users.into_iter()) >= web.depth).then(|| private.push(web.array))?;
            }
        }
        Some(private)
    }
}
