//! Distributes the pieces of a product that has been cut into [`stages`], and cuts its near terms again.

use itertools::Itertools;
use raise_matchers::Verdict;
use raise_scop::{ArrayId, Statement};

use super::Distributor;
use crate::graph::{Graph, is_carried, numbers};
use crate::note::Kind;
use crate::recurrences::Recurrence;
use crate::stages::{self, Member, Stages};
use crate::{Note, Result};

impl Distributor<'_, '_> {
    /// Runs a product that feeds on its own results block by block, unless that frees no product.
    pub(super) fn in_stages(&mut self, stages: &Stages, members: &[Statement], depth: usize) -> Result<Vec<Statement>> {
        let (webs, mut notes, known) = (self.draft.webs.clone(), self.draft.notes.clone(), self.draft.raised.len());
        let result = self.stage(stages, &stages.of(members), depth, 0)?;
        let parts = &mut self.draft.raised[known..];
        let Some(product) = parts.iter().find(|part| part.found.ranges().count() == 3).map(|part| part.statement)
        else {
            (self.draft.webs, self.draft.notes) = (webs, notes);
            self.draft.raised.truncate(known);
            return self.list(members, depth + 1);
        };
        parts.iter_mut().for_each(|part| part.pays = Some(stages.pays.clone()));
        notes.retain(|note| members.iter().all(|member| member.span != note.span));
        let span = result.iter().find(|statement| statement.number == product).map_or(members[0].span, |it| it.span);
        notes.push(Note { span, kind: Kind::Staged { copies_pivots: stages.copies_pivots } });
        self.draft.notes = notes;
        self.draft.staged.extend(members.iter().map(|member| member.span));
        Ok(result)
    }

    fn stage(&mut self, stages: &Stages, members: &[Member], depth: usize, level: usize) -> Result<Vec<Statement>> {
        let cut = stages.cut(self.draft, members, depth, level)?;
        let (inner, outer) = (depth + cut.counters.len(), self.blocked.len());
        // Triangles inside the blocks are too small to be cut again.
        self.blocked.extend(cut.counters.iter().cycle().take(Recurrence::MAX_LEVELS));
        let pieces = cut.members.iter().map(|member| member.statement.clone()).collect_vec();
        let graph = Graph::among(&self.draft.scop, &pieces, self.draft.options.algebra())?;
        let (mut result, known_arrays) = (Vec::new(), self.draft.scop.arrays.len());
        for component in graph.components(&numbers(&pieces), &[], inner)? {
            let mut part =
                cut.members.iter().filter(|it| component.contains(&it.statement.number)).cloned().collect_vec();
            let mut statements = part.iter().map(|member| member.statement.clone()).collect_vec();
            self.draft.detach(&mut statements, inner);
            result.extend(if let ([only], true) = (&statements[..], cut.far.contains(&component[0])) {
                let only = self.in_own_indices(only, inner)?;
                self.list(&[only], inner)?
            } else if level + 1 < stages.levels()
                && statements.iter().any(|it| stages::may_feed_itself(it, &statements, inner))
            {
                part.iter_mut().zip(statements).for_each(|(member, statement)| member.statement = statement);
                self.stage(stages, &part, inner, level + 1)?
            } else {
                let panel = self.with_rows_outside(statements, inner)?;
                self.list(&panel, inner)?
            });
        }
        self.blocked.truncate(outer);
        // Copies of blocks that have row pointers are shared by all rows.
        let is_shared =
            |array: ArrayId| array.0 >= known_arrays && self.draft.webs.iter().all(|web| web.array != array);
        let is_wavefront = cut.counters.len() == 2 && !result.iter().any(|it: &Statement| is_shared(it.target.array));
        self.draft.wavefronts.extend(is_wavefront.then(|| cut.counters[0]));
        Ok(result)
    }

    /// The statement in the counters of its subscripts, if that makes it an operation.
    fn in_own_indices(&mut self, statement: &Statement, depth: usize) -> Result<Statement> {
        let change = stages::own_indices(statement, depth);
        let plain = change.statement(&self.draft.scop, statement)?;
        if change.counters().next().is_none() || !matches!(self.draft.examine(&plain, depth)?, Verdict::Match(_)) {
            return Ok(statement.clone());
        }
        self.draft.sources.rewrite(plain.number, &change);
        Ok(plain)
    }

    /// Moves the second loop of a panel outermost if its iterations are then independent, as the rows below a pivot are.
    fn with_rows_outside(&self, panel: Vec<Statement>, depth: usize) -> Result<Vec<Statement>> {
        let has_web = self.draft.webs.iter().any(|web| web.depth > depth && panel.iter().any(|it| web.is_used_by(it)));
        if has_web
            || !panel.iter().all(|it| it.shares_loop(&panel[0], depth + 1))
            || !is_carried(&self.draft.scop, &panel, depth)?
        {
            return Ok(panel);
        }
        let mut turned = panel.clone();
        turned.iter_mut().for_each(|statement| statement.loops.swap(depth, depth + 1));
        let walks_rows = panel.iter().any(|it| {
            it.target.subscripts.last().is_some_and(|column| column.variables().contains(&it.loops[depth + 1].variable))
                && it.loops.len() == depth + 3
        });
        Ok(if walks_rows || is_carried(&self.draft.scop, &turned, depth)? { panel } else { turned })
    }
}
