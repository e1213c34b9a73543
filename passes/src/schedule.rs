//! Builds the final schedule tree: an operation is one instance under a mark, and so is each parallel loop's band.

use itertools::Itertools;
use raise_isl::{NodeKind, PwAff, Schedule, ScheduleNode, Set, UnionSet};
use raise_scop::{ArrayId, Cause, Counter, Expr, Scop, Statement};

use crate::draft::{Draft, Raised, existence};
use crate::graph::is_carried;
use crate::scalars::Web;
use crate::tiling::{self, Tiling};
use crate::{Result, cost, fusion, reductions, splits, verify};

pub struct Scheduled<'t> {
    pub tree: Schedule,
    pub raised: Vec<Raised<'t>>,
    pub parallel: Vec<ParallelLoop>,
    pub tilings: Vec<Tiling>,
    /// The SCoP in which the `webs` still have all their dimensions, so that they tie no iterations together.
    pub expanded: Scop,
    pub webs: Vec<Web>,
    /// See [`Draft::cold`].
    pub cold: Vec<usize>,
}

impl Scheduled<'_> {
    /// The statements in their own order, on one thread.
    pub fn plain(scop: &Scop) -> Self {
        let (raised, parallel, tilings, webs, cold) = Default::default();
        Self { tree: scop.schedule(), raised, parallel, tilings, expanded: scop.clone(), webs, cold }
    }
}

pub struct ParallelLoop {
    /// The name of the mark above its band.
    pub mark: String,
    pub depth: usize,
    /// By their numbers.
    pub statements: Vec<usize>,
    pub private: Vec<ArrayId>,
    pub is_wavefront: bool,
    /// See [`Draft::wanted`].
    pub is_wanted: Expr,
}

pub fn schedule<'t>(draft: &mut Draft<'t>) -> Result<Scheduled<'t>> {
    splits::split(draft)?;
    let mut statements = draft.scop.statements.clone();
    interchange(draft, &mut statements, 0)?;
    draft.scop.statements = statements;
    reductions::split(draft)?;
    let tilings = tiling::find(draft)?;
    fusion::fuse(draft, &tilings)?;
    verify::check(draft, &tilings)?;
    let mut marker = Marker { draft, tilings: &tilings, parallel: Vec::new(), is_in_parallel: false };
    let (root, parallel) = (marker.visit(instances(draft, &tilings).schedule().root())?, marker.parallel);
    let tree = keep_iterations_whole(root, &parallel)?.schedule();
    Ok(Scheduled {
        tree,
        raised: draft.raised.clone(),
        parallel,
        tilings,
        expanded: draft.scop.clone(),
        webs: draft.webs.clone(),
        cold: draft.cold.clone(),
    })
}

/// The SCoP in which a tiling is one instance, and so is an operation with its start and its finish: the first corner
/// of its box.
fn instances(draft: &Draft, tilings: &[Tiling]) -> Scop {
    let mut scop = draft.scop.clone();
    scop.statements
        .retain(|statement| draft.raised.iter().all(|raised| !raised.ends.contains(&Some(statement.number))));
    for tiling in tilings {
        let members = scop.statements.iter().positions(|it| tiling.statements().contains(&it.number)).collect_vec();
        let exists = |member: &usize| existence(&draft.scop, &scop.statements[*member], tiling.depth);
        let condition = members.iter().map(exists).fold(Set::empty(), |all, next| all.union(&next)).coalesce();
        let first = &scop.statements[members[0]];
        let whole = Statement { loops: first.loops[..tiling.depth].into(), condition, ..first.clone() };
        scop.statements.splice(members[0]..members[0] + members.len(), [whole]);
    }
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

/// Keeps isl from writing a band's loop again for each way in which its bounds can cut it.
pub fn in_one_piece(band: &ScheduleNode) -> Result<ScheduleNode> {
    Ok(band.with_options(&UnionSet::parse("{ atomic[x] }")?))
}

/// isl may move a statement out of its loop, away from the iteration's private arrays, unless the body is one group.
fn keep_iterations_whole(mut node: ScheduleNode, parallel: &[ParallelLoop]) -> Result<ScheduleNode> {
    for position in 0..node.children()? {
        node = keep_iterations_whole(node.child(position), parallel)?.parent();
    }
    let mark = (node.kind()? == NodeKind::Mark).then(|| node.mark()).transpose()?;
    Ok(match parallel.iter().find(|it| Some(&it.mark) == mark.as_ref() && !it.private.is_empty()) {
        Some(it) => node.child(0).child(0).group(&it.mark.replace(' ', "_")).parent().parent().parent(),
        None => node,
    })
}

/// In each perfect nest of independent iterations, moves innermost the loop that walks along the most rows.
fn interchange(draft: &Draft, statements: &mut [Statement], depth: usize) -> Result<()> {
    for run in statements.chunk_by_mut(|a, b| a.shares_loop(b, depth)).filter(|run| run[0].loops.len() > depth) {
        if !fusion::is_free(draft, run, depth)? {
            interchange(draft, run, depth + 1)?;
            continue;
        }
        let mut loops = run[0].loops.clone();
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
    tilings: &'a [Tiling],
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
            let tiled = self.tilings.iter().filter(|tiling| tiling.statements().any(|it| numbers.contains(&it)));
            numbers.extend(tiled.flat_map(Tiling::statements).collect_vec());
            let members = draft.scop.statements.iter().filter(|it| numbers.contains(&it.number)).cloned().collect_vec();
            let is_work = |it: &Statement| {
                (it.loops.len() > depth + 1 || cost::calls_library(it)) && !draft.cold.contains(&it.number)
            };
            let is_wavefront = members.first().is_some_and(|it| draft.wavefronts.contains(&it.loops[depth].variable));
            // A function of the user's may not expect to run on several threads.
            if members.iter().any(is_work)
                && !self.is_in_parallel
                && operations.iter().all(|raised| draft.options.rule(raised.found.tactic).is_none())
                && (is_wavefront || !is_carried(&draft.scop, &members, depth)?)
            {
                let (mark, private) = (format!("parallel {}", self.parallel.len()), self.private(&numbers, depth));
                let wanted = draft.wanted.get(&members[0].loops[depth].variable);
                self.parallel.push(ParallelLoop {
                    mark: mark.clone(),
                    depth,
                    statements: numbers,
                    private,
                    is_wavefront,
                    is_wanted: wanted.cloned().unwrap_or(Expr::truth(true)),
                });
                // Around a few large operations, the threads go to those and to the loops beside them.
                self.is_in_parallel = is_wavefront || operations.is_empty();
                if is_wavefront {
                    node = in_one_piece(&in_one_piece(&node)?.child(0))?.parent();
                }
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

    /// The webs of which each iteration of a loop needs a copy.
    fn private(&self, statements: &[usize], depth: usize) -> Vec<ArrayId> {
        let webs = self.draft.webs.iter().filter(|web| web.depth > depth).map(|web| web.array);
        webs.filter(|array| self.draft.scop.is_written(*array) && self.draft.is_private(*array, statements)).collect()
    }
}
