//! Builds the final schedule tree: an operation is one instance under a mark, and so is each parallel loop's band.

use itertools::Itertools;
use raise_isl::{NodeKind, Schedule, ScheduleNode, Set, UnionSet};
use raise_matchers::{best_match, catalogue};
use raise_scop::{ArrayId, Cause, Counter, Scop, Statement};

use crate::distribute::Raised;
use crate::graph::{is_carried, numbers};
use crate::scalars::{Web, shared_depth, users};
use crate::{Options, Result, cost};

pub struct Scheduled {
    pub tree: Schedule,
    pub raised: Vec<Raised>,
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

pub fn schedule(scop: &mut Scop, webs: &[Web], raised: Vec<Raised>, options: Options) -> Result<Scheduled> {
    let mut statements = scop.statements.clone();
    interchange(scop, &mut statements, &raised, 0)?;
    scop.statements = statements;
    let root = scop.schedule().root();
    let mut marker = Marker {
        scop,
        webs,
        raised: &raised,
        options,
        instances: root.child(0).domain(),
        parallel: Vec::new(),
        is_in_parallel: false,
    };
    let tree = marker.visit(root)?.schedule().intersect_domain(&marker.instances);
    let parallel = marker.parallel;
    Ok(Scheduled { tree: keep_iterations_whole(tree.root(), &parallel)?.schedule(), raised, parallel })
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

struct Marker<'a> {
    scop: &'a Scop,
    webs: &'a [Web],
    raised: &'a [Raised],
    options: Options,
    instances: UnionSet,
    parallel: Vec<ParallelLoop>,
    is_in_parallel: bool,
}

impl Marker<'_> {
    /// Marks a subtree, and returns the same position in the new tree.
    fn visit(&mut self, mut node: ScheduleNode) -> Result<ScheduleNode> {
        if node.kind()? == NodeKind::Band {
            let names: Vec<String> = node.domain().sets()?.iter().map(Set::name).try_collect()?;
            let members = self
                .scop
                .statements
                .iter()
                .filter(|statement| names.contains(&statement.name()))
                .cloned()
                .collect_vec();
            let (depth, numbers) = (node.depth()?, numbers(&members));
            if self.raised.iter().any(|raised| raised.depth == depth && numbers.contains(&raised.statement)) {
                return self.operation(&node, &members[0]);
            }
            let has_work = members.iter().any(|member| member.loops.len() > depth + 1 || cost::calls_library(member));
            if has_work
                && !self.is_in_parallel
                && let Some(private) = self.private(&numbers, depth)
                && !is_carried(self.scop, &members, depth)?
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

    /// Replaces the loops of a matched statement by their first instance.
    fn operation(&mut self, node: &ScheduleNode, statement: &Statement) -> Result<ScheduleNode> {
        let (scop, lost) = (self.scop, || Cause::Failed("an operation no longer matches".into()));
        let found =
            best_match(catalogue(), scop, statement, node.depth()?, self.options.algebra())?.ok_or_else(lost)?;
        if !found.tree().matches(node)? {
            return Err(lost());
        }
        let mut first = statement.condition.clone();
        for range in found.indices.iter().flat_map(|index| &index.loops) {
            first = first.intersect(&scop.function(&scop.variables.read(range.counter))?.eq_set(&range.least));
        }
        let (all, first) =
            (scop.domain(statement).to_union(), first.unbind(&scop.tuple(statement)).coalesce().to_union());
        self.instances = self.instances.subtract(&all.universe()).union(&first);
        Ok(node.cut().insert_mark(found.tactic.name()))
    }

    /// The webs of which each iteration of a loop needs a copy, if all of those fit on the stack.
    fn private(&self, statements: &[usize], depth: usize) -> Option<Vec<ArrayId>> {
        let mut private = Vec::new();
        for web in self.webs.iter().filter(|web| web.depth > depth) {
            let users = users(self.scop, web.array).map(|user| &self.scop.statements[user]).collect_vec();
            if users.iter().all(|user| statements.contains(&user.number)) {
                (shared_depth(users.into_iter()) >= web.depth).then(|| private.push(web.array))?;
            }
        }
        Some(private)
    }
}
