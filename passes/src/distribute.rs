//! Gives each statement that a tactic matches loops of its own, outermost loops first.
//!
//! A loop is distributed only when that frees an operation which reuses data, so other code keeps its locality.

mod staged;

use itertools::Itertools;
use raise_matchers::{Match, Verdict};
use raise_scop::{Element, Expr, Statement, VarId};

use crate::draft::Draft;
use crate::graph::{Graph, numbers};
use crate::note::{Kind, Reason};
use crate::recurrences::Recurrence;
use crate::scalars::Web;
use crate::stages::{self, Stages};
use crate::staging::{self, Staged};
use crate::{Note, Result, cost, reroll, tiles};

/// Statements that one matched statement can replace.
struct Candidate<'t> {
    members: Vec<usize>,
    statement: Statement,
    found: Match<'t>,
    pays: Option<Expr>,
    /// Whether its iterations depend on nothing but each element's own terms.
    is_free: bool,
}

/// What becomes of some statements of a loop.
enum Part<'a, 't> {
    Operation(&'a Candidate<'t>),
    Recurrence(Recurrence<'t>),
    Stages(Stages),
    Rest,
}

pub fn distribute(draft: &mut Draft) -> Result<()> {
    let statements = draft.scop.statements.clone();
    draft.scop.statements = Distributor { draft, blocked: Vec::new() }.list(&statements, 0)?;
    // Beside a matrix operation, a larger one that was missed is no news.
    let spans = draft
        .scop
        .statements
        .iter()
        .filter(|it| draft.operation(it).is_some_and(|raised| raised.found.indices.len() > 1));
    let spans = spans.map(|statement| statement.span).collect_vec();
    draft.notes.retain(|note| note.is_rewrite() || !spans.contains(&note.span));
    draft.name_pairs()
}

struct Distributor<'a, 't> {
    draft: &'a mut Draft<'t>,
    /// The counters that the enclosing loops take in blocks.
    blocked: Vec<VarId>,
}

impl<'t> Distributor<'_, 't> {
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
        let components = match &tied[..] {
            [] if !run.iter().any(|it| stages::may_feed_itself(it, run, depth)) => return self.list(run, depth + 1),
            [only] if only.len() == run.len() => tied,
            _ => Graph::among(&self.draft.scop, run, self.draft.options.algebra())?.components(
                &numbers(run),
                &tied,
                depth,
            )?,
        };
        let chosen = |numbers: &[usize]| run.iter().filter(|it| numbers.contains(&it.number)).cloned().collect_vec();
        let mut parts: Vec<(Vec<usize>, Part)> = Vec::new();
        for component in components {
            let inside = candidates.iter().filter(|candidate| component.contains(&candidate.members[0])).collect_vec();
            match (self.classify(&chosen(&component), &inside, depth)?, parts.last_mut()) {
                (Part::Rest, Some((members, Part::Rest))) => members.extend(component),
                (part, _) => parts.push((component, part)),
            }
        }
        let passed = self.passed_webs(run, &parts.iter().map(|(members, _)| &members[..]).collect_vec(), depth);
        let needs_memory = passed.iter().any(|web| self.is_too_large(web, run, depth));
        let rank = passed.iter().map(|web| web.depth - depth).max().unwrap_or(0);
        // A buffer for one row would become a matrix too.
        let is_matrix = |element: &Element| {
            passed.iter().any(|web| web.array == element.array)
                && element.subscripts[depth..].iter().filter(|it| it.as_int().is_none()).count() > 1
        };
        let is_row_buffer = |element: &Element| {
            passed.iter().any(|web| {
                web.array == element.array && element.subscripts[web.depth..].iter().any(|it| it.as_int().is_none())
            })
        };
        if self.blocked.is_empty() && rank > 1 && run.iter().flat_map(Statement::elements).any(is_row_buffer) {
            return self.list(run, depth + 1);
        }
        if self.blocked.is_empty()
            && self.draft.means.gpu.is_none()
            && parts.iter().all(|(_, part)| !matches!(part, Part::Stages(_)))
            && (rank <= 2 || !needs_memory)
            && run.iter().flat_map(Statement::elements).any(is_matrix)
            && parts.iter().any(|(_, part)| matches!(part, Part::Operation(_)))
        {
            return self.in_tiles(run, depth, rank, needs_memory);
        }
        if needs_memory {
            candidates.iter().for_each(|candidate| self.note(candidate, Reason::Memory));
        }
        if needs_memory || matches!(parts[..], [(_, Part::Rest)]) {
            return self.list(run, depth + 1);
        }

        let mut result = Vec::new();
        for (members, part) in parts {
            let mut members = chosen(&members);
            self.draft.detach(&mut members, depth);
            result.extend(match part {
                Part::Operation(candidate) => self.raise(candidate, depth)?,
                Part::Recurrence(recurrence) => self.in_blocks(&recurrence, &members, depth)?,
                Part::Stages(stages) => self.in_stages(&stages, &members, depth)?,
                // By itself, a statement may be an operation that was not worth a distribution.
                Part::Rest if members.len() == 1 => self.nest(&members, depth)?,
                Part::Rest => self.list(&members, depth + 1)?,
            });
        }
        Ok(result)
    }

    /// `members` depend on each other, and hold the `candidates`.
    fn classify<'a>(
        &mut self,
        members: &[Statement],
        candidates: &[&'a Candidate<'t>],
        depth: usize,
    ) -> Result<Part<'a, 't>> {
        if let [only] = candidates
            && only.is_free
            && only.members.len() == members.len()
        {
            return Ok(Part::Operation(only));
        }
        let is_wide = |web: &Web| {
            web.depth > depth && members.iter().any(|it| web.is_used_by(it)) && self.is_too_large(web, members, depth)
        };
        if self.blocked.is_empty()
            && !self.draft.webs.iter().any(is_wide)
            && let Some(stages) = Stages::find(self.draft, members, depth)?
        {
            return Ok(Part::Stages(stages));
        }
        for candidate in candidates.iter().filter(|candidate| candidate.is_free) {
            self.note(candidate, self.interference(candidate, members));
        }
        let sums = candidates.iter().filter(|candidate| candidate.members == [candidate.statement.number]);
        let sums = sums.map(|candidate| (&candidate.statement, &candidate.found, &candidate.pays)).collect_vec();
        Ok(Recurrence::find(self.draft, members, &sums, depth, &self.blocked)?.map_or(Part::Rest, Part::Recurrence))
    }

    fn raise(&mut self, candidate: &Candidate<'t>, depth: usize) -> Result<Vec<Statement>> {
        let mut whole = candidate.statement.clone();
        self.draft.record(&mut whole, depth, candidate.found.clone(), candidate.pays.clone());
        self.draft.detach(std::slice::from_mut(&mut whole), depth);
        if !staging::is_needed(self.draft, &whole, depth) {
            return Ok(vec![whole]);
        }
        self.draft.raised.pop();
        let Staged { before, mut statement, after, depth } =
            staging::stage(self.draft, whole.clone(), depth, &self.blocked)?;
        let Some(raised) = self.draft.raise(&mut statement, depth, &candidate.pays)? else { return Ok(vec![whole]) };
        raised.label = candidate.found.tactic;
        Ok([before, vec![statement], after].concat())
    }

    /// Runs a recurrence block by block, unless that frees no operation.
    fn in_blocks(
        &mut self,
        recurrence: &Recurrence<'t>,
        members: &[Statement],
        depth: usize,
    ) -> Result<Vec<Statement>> {
        let (webs, notes, known) = (self.draft.webs.clone(), self.draft.notes.clone(), self.draft.raised.len());
        let blocks = recurrence.cut(self.draft, members)?;
        self.blocked.push(recurrence.counter());
        let result = self.list(&blocks, depth + 1);
        self.blocked.pop();
        self.draft.notes = notes;
        if recurrence.claim(self.draft, result.as_deref().unwrap_or_default(), known) || result.is_err() {
            return result;
        }
        self.draft.webs = webs;
        self.draft.raised.truncate(known);
        self.list(members, depth + 1)
    }

    fn in_tiles(&mut self, run: &[Statement], depth: usize, rank: usize, is_scarce: bool) -> Result<Vec<Statement>> {
        let mut result = Vec::new();
        for tiled in tiles::cut(self.draft, run, depth, rank, is_scarce)? {
            self.blocked = tiled.counters;
            result.extend(self.list(&tiled.statements, depth + self.blocked.len())?);
        }
        self.blocked.clear();
        Ok(result)
    }

    /// The webs that would get dimensions, because several groups use them.
    fn passed_webs(&self, run: &[Statement], groups: &[&[usize]], depth: usize) -> Vec<Web> {
        let is_passed = |web: &&Web| {
            let users = run.iter().filter(|user| web.is_used_by(user));
            web.depth > depth
                && !users.map(|user| groups.iter().position(|group| group.contains(&user.number))).all_equal()
        };
        self.draft.webs.iter().filter(is_passed).cloned().collect()
    }

    /// Whether a web would have more elements than any array of the program in the same loops. A block counts as one.
    fn is_too_large(&self, web: &Web, run: &[Statement], depth: usize) -> bool {
        let counters = run
            .iter()
            .filter(|user| web.is_used_by(user))
            .take(1)
            .flat_map(|user| user.counters().take(web.depth).skip(depth));
        let counters = counters.filter(|counter| !self.blocked.contains(counter)).collect_vec();
        let is_as_large = |element: &Element| {
            let dimension =
                |counter| element.subscripts.iter().position(|subscript| subscript.variables().contains(counter));
            !self.draft.scop.array(element.array).is_owned()
                && counters.iter().map(dimension).chain([None]).all_unique()
        };
        !run.iter().flat_map(Statement::elements).any(is_as_large)
    }

    fn candidates(&mut self, run: &[Statement], depth: usize) -> Result<Vec<Candidate<'t>>> {
        let mut candidates: Vec<Candidate> = Vec::new();
        for members in reroll::sums(run, self.draft.options.algebra()) {
            // The far and the near terms of a recurrence were cut apart on purpose.
            let is_cut =
                !self.blocked.is_empty() && members.len() > 1 && members.iter().map(|member| &member.value).all_equal();
            if !is_cut && let Some(statement) = reroll::reroll(&mut self.draft.scop, &members, depth)? {
                candidates.extend(self.candidate(statement, numbers(&members), run, depth)?.filter(|it| it.is_free));
            }
        }
        for statement in run {
            if !candidates.iter().any(|candidate| candidate.members.contains(&statement.number)) {
                candidates.extend(self.candidate(statement.clone(), vec![statement.number], run, depth)?);
            }
        }
        Ok(candidates)
    }

    fn candidate(
        &mut self,
        statement: Statement,
        members: Vec<usize>,
        run: &[Statement],
        depth: usize,
    ) -> Result<Option<Candidate<'t>>> {
        // Storing a temporary for every iteration costs more than the operation saves.
        let is_used_once = |element: &Element| {
            self.draft.webs.iter().any(|web| web.array == element.array && web.depth == statement.loops.len())
        };
        if statement.elements().any(is_used_once) || !staging::pays(self.draft, &statement, depth) {
            return Ok(None);
        }
        let (found, obstacle) = match self.draft.examine(&statement, depth)? {
            Verdict::Match(found) => (found, None),
            Verdict::Dependent(found, obstacle) => (found, Some(obstacle)),
            Verdict::Near(tactic, obstacle) if !cost::kept_and_summed(&statement, depth).1.is_empty() => {
                self.near_miss(&statement, tactic.description(), Reason::Own(obstacle));
                return Ok(None);
            }
            Verdict::Near(..) | Verdict::Unrelated => return Ok(None),
        };
        let (options, usage) = (self.draft.options, cost::Usage::of(&statement, depth));
        let pays = cost::of_operation(&self.draft.scop, &statement, depth, &found, options)?;
        let may_pay = pays.as_ref().is_some_and(|pays| options.always || *pays != Expr::truth(false));
        let is_wanted = if options.rule(found.tactic).is_some() {
            true
        } else if usage.is_batched {
            // Each member of a batch stays in the cache for whatever else the loop does with it.
            may_pay
                && run.iter().all(|other| other.target.array == statement.target.array)
                && (usage.reuses || members.len() == run.len())
        } else if usage.reuses {
            may_pay
        } else {
            // Several sums in one loop, such as the parts of a complex one, wait for their additions and not for memory.
            let is_sum =
                |other: &Statement| other.addends().is_some() && cost::kept_and_summed(other, depth).0.is_empty();
            let are_sums = may_pay && depth == 0 && run.iter().all(|other| is_sum(other) && other.loops.len() == 1);
            members.len() == run.len() && (may_pay || depth == 0) || are_sums
        };
        let candidate = Candidate { members, statement, found, pays, is_free: obstacle.is_none() };
        if let Some(obstacle) = obstacle.filter(|_| is_wanted) {
            self.note(&candidate, Reason::Own(obstacle));
        }
        Ok(is_wanted.then_some(candidate))
    }

    /// What most plainly ties a candidate to the other statements.
    fn interference(&self, candidate: &Candidate, members: &[Statement]) -> Reason {
        let (own, name) = (&candidate.statement, |element: &Element| self.draft.scop.array(element.array).name.clone());
        let others = members.iter().filter(|other| !candidate.members.contains(&other.number)).collect_vec();
        let is_output = |element: &Element| element.array == own.target.array;
        let is_within = |other: &&&Statement| {
            let summed = own.counters().position(|counter| !own.target.mentions(counter));
            summed.is_some_and(|level| other.shares_loop(own, level))
        };
        let interrupts = |other: &&Statement| Reason::Interrupts {
            other: other.span,
            array: name(&own.target),
            writes: is_output(&other.target),
        };
        let changes = |other: &&Statement| {
            let input = own.value.elements().find(|read| **read != own.target && read.array == other.target.array)?;
            Some(Reason::Changes { other: other.span, array: name(input) })
        };
        let users = || others.iter().filter(|other| other.elements().any(is_output));
        (users().find(is_within).map(interrupts))
            .or_else(|| others.iter().find_map(changes))
            .or_else(|| users().next_back().map(interrupts))
            .unwrap_or(Reason::Own(raise_matchers::Obstacle::Revisits))
    }

    fn note(&mut self, candidate: &Candidate, reason: Reason) {
        if !candidate.found.tactic.is_elementwise() {
            self.near_miss(&candidate.statement, candidate.found.tactic.description(), reason);
        }
    }

    /// Only the largest operation that a statement misses is worth a word.
    fn near_miss(&mut self, statement: &Statement, description: &str, reason: Reason) {
        if self.draft.notes.iter().all(|note| note.span != statement.span) {
            let kind = Kind::NearMiss { description: description.into(), reason };
            self.draft.notes.push(Note { span: statement.span, kind });
        }
    }
}
