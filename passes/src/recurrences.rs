//! Cuts a triangular recurrence into blocks, so that all but its diagonal is a plain operation.
//!
//! In a triangular solve, row `i` needs the rows before it. But a block of rows needs the earlier blocks only once they
//! are final, which is a matrix product. Distribution finds that product, and the dependences say where it may run.

use itertools::Itertools;
use raise_isl::{PwAff, Set};
use raise_matchers::{Constraint, Match, Tactic, Verdict, catalogue};
use raise_scop::{Counter, Expr, Polynomial, Span, Statement, VarId};

use crate::Result;
use crate::blocks::Blocks;
use crate::draft::Draft;
use crate::graph::{is_carried, numbers};

/// The rows of a block, and of a block within that. Both are multiples of every register tile's height.
const MATRIX_BLOCKS: &[i128] = &[192, 24];
const VECTOR_BLOCKS: &[i128] = &[64];
/// With `--always`, small sizes must take every path.
const TINY_BLOCKS: &[i128] = &[8, 4];

pub struct Recurrence<'t> {
    depth: usize,
    /// The outermost loop that carries it, and where that is.
    carrier: Counter,
    level: usize,
    size: i128,
    is_outermost: bool,
    sums: Vec<Sum<'t>>,
}

/// A statement that would be an operation on a triangle, but for the recurrence.
struct Sum<'t> {
    number: usize,
    span: Span,
    rank: usize,
    diagonal: Constraint,
    label: Option<&'t Tactic>,
    pays: Option<Expr>,
}

impl<'t> Recurrence<'t> {
    /// Each level is more code to compile.
    pub const MAX_LEVELS: usize = 3;

    /// `members` depend on each other in their loop at `depth`, and the `candidates` are among them.
    pub fn find(
        draft: &Draft<'t>,
        members: &[Statement],
        candidates: &[(&Statement, &Match, &Option<Expr>)],
        depth: usize,
        blocked: &[VarId],
    ) -> Result<Option<Self>> {
        if blocked.len() >= Self::MAX_LEVELS || candidates.iter().all(|(_, found, _)| found.constraints.is_empty()) {
            return Ok(None);
        }
        let is_shared = |level: &usize| members.iter().all(|member| member.shares_loop(&members[0], *level));
        let carries =
            |level| is_carried(&draft.scop, members, level).map(|carries| carries.then_some(level)).transpose();
        let Some(level) = (depth..).take_while(is_shared).find_map(carries).transpose()? else { return Ok(None) };
        let carrier = members[0].loops[level];
        let is_diagonal = |constraint: &&Constraint| {
            constraint.counters().contains(&carrier.variable)
                && matches!(
                    constraint.terms.iter().map(|(_, step)| step.as_int()).collect_array(),
                    Some([Some(1 | -1), Some(1 | -1)])
                )
        };
        let mut sums = Vec::new();
        for &(statement, found, pays) in candidates.iter().filter(|(statement, ..)| statement.addends().is_some()) {
            let summed = |it: &&Constraint| it.counters().any(|it| !statement.target.mentions(it));
            let Some(diagonal) = found.constraints.iter().filter(is_diagonal).find(summed).cloned() else { continue };
            let results = draft.scop.fed_by(members, statement, depth)?;
            let label = match draft.subject(statement, depth).with_results(results).examine(catalogue())? {
                Verdict::Match(whole) | Verdict::Dependent(whole, _) if whole.tactic.rank() == found.indices.len() => {
                    Some(whole.tactic)
                }
                _ => None,
            };
            let (number, span, rank) = (statement.number, statement.span, found.ranges().count());
            sums.push(Sum { number, span, rank, diagonal, label, pays: pays.clone() });
        }
        let Some(rank) = sums.iter().map(|sum| sum.rank).max() else { return Ok(None) };
        let sizes = if rank > 2 { MATRIX_BLOCKS } else { VECTOR_BLOCKS };
        let sizes = if draft.options.always { &TINY_BLOCKS[..sizes.len()] } else { sizes };
        let size = sizes.get(blocked.iter().filter(|counter| **counter == carrier.variable).count());
        // Within the blocks of a matrix recurrence, those of a vector would be too short.
        Ok(size.filter(|_| rank > 2 || blocked.is_empty()).map(|&size| Self {
            depth,
            carrier,
            level,
            size,
            is_outermost: blocked.is_empty(),
            sums,
        }))
    }

    pub fn counter(&self) -> VarId {
        self.carrier.variable
    }

    /// The members inside a new loop over blocks, with each sum split into its far and its near terms.
    pub fn cut(&self, draft: &mut Draft, members: &[Statement]) -> Result<Vec<Statement>> {
        let (blocks, mut members) = (Blocks::new(draft, self.carrier.descending, self.size), members.to_vec());
        let own = numbers(&members);
        // Inside blocks, the SCoP's list is out of date, and far terms have been taken out.
        blocks.enclose(draft, &mut members, [self.depth, self.level], |draft, web| {
            self.is_outermost && draft.is_private(web, &own)
        })?;
        let mut statements = Vec::new();
        for mut member in members {
            if let Some(sum) = self.sums.iter().find(|sum| sum.number == member.number) {
                let far =
                    self.far_terms(draft, &member, &sum.diagonal, &Polynomial::of(&blocks.place(self.counter())))?;
                statements.push(draft.piece(&member, far.clone()));
                member.condition = member.condition.subtract(&far).coalesce();
            }
            statements.push(member);
        }
        statements.retain(|statement| statement.condition.is_empty() != Ok(true));
        Ok(statements)
    }

    /// The terms that are on one side of the diagonal for every `place` in the block.
    fn far_terms(&self, draft: &Draft, sum: &Statement, diagonal: &Constraint, place: &Polynomial) -> Result<Set> {
        let slack = diagonal.slack();
        let step = slack.coefficient(&draft.scop.variables.read(self.counter()));
        let worst = Polynomial::constant(if step > 0 { 0 } else { self.size - 1 });
        let least = draft.scop.function(&(&slack + &(&worst - place).scale(step)).to_expr())?;
        let [touching, apart] =
            [0, 1].map(|margin| sum.condition.intersect(&PwAff::constant(margin).le_set(&least)).coalesce());
        let is_free = |condition: &Set| {
            let far = Statement { condition: condition.clone(), ..sum.clone() };
            draft.examine(&far, self.depth + 1).map(|verdict| matches!(verdict, Verdict::Match(_)))
        };
        Ok(if !is_free(&touching)? && is_free(&apart)? { apart } else { touching })
    }

    /// Names the operations after the first `known` for what they are part of, if one is as deep as its whole.
    pub fn claim(&self, draft: &mut Draft<'t>, statements: &[Statement], known: usize) -> bool {
        let whole = |number| {
            let part = statements.iter().find(|statement| statement.number == number)?;
            self.sums.iter().find(|sum| sum.span == part.span)
        };
        let parts = &mut draft.raised[known..];
        if !parts.iter().any(|part| whole(part.statement).is_some_and(|sum| sum.rank == part.found.ranges().count())) {
            return false;
        }
        for (sum, part) in parts.iter_mut().filter_map(|part| Some((whole(part.statement)?, part))) {
            part.pays.clone_from(&sum.pays);
            part.label = sum.label.filter(|_| draft.options.rule(part.label).is_none()).unwrap_or(part.label);
        }
        draft.notes.retain(|note| self.sums.iter().all(|sum| sum.span != note.span));
        true
    }
}
