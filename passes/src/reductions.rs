//! Frees a loop for threads whose iterations are tied only by sums, least values or greatest values.
//!
//! Blocks of iterations are dealt to a fixed number of hands, each with its own partial results. So the total does not
//! depend on the number of threads. For floating point, this needs the relaxed mode.

use itertools::Itertools;
use raise_isl::PwAff;
use raise_scop::{
    BinaryOp, Comparison, Counter, Element, Expr, ExprKind, Fold, Origin, Role, Scop, Statement, Type, VarId,
};

use crate::draft::Draft;
use crate::graph::{is_carried, numbers};
use crate::number::Number;
use crate::scalars::{Web, expand};
use crate::{Result, cost};

const HANDS: i128 = 16;
/// The iterations in a block, if each goes along a row that is long enough.
const ROWS: i128 = 8;
const LEAST_ROW: i128 = 32;
/// The same if they are short, or if each hand must fill and add up a whole row of partial results.
const MANY: i128 = 128;
/// Threads would fight over partial results that share one.
const CACHE_LINE: i64 = 64;

/// Two partial results of a statement's fold, as one.
pub fn folded(fold: &Statement, old: Expr, new: Expr) -> Expr {
    let better =
        |comparison| Expr::select(Expr::compare(comparison, new.clone(), old.clone()), new.clone(), old.clone());
    match (fold.fold(), &fold.value.kind) {
        (Some(Fold::Sum) | None, _) => Expr::binary(BinaryOp::Add, old, new),
        (_, ExprKind::Math(function, _)) => Expr::new(old.ty, ExprKind::Math(*function, vec![old, new])),
        (Some(Fold::Least), _) => better(Comparison::Lt),
        (Some(Fold::Greatest), _) => better(Comparison::Gt),
    }
}

/// Two loops, over the hands and over the blocks of each.
pub struct Deal {
    pub hand: VarId,
    pub round: VarId,
    size: i128,
}

impl Deal {
    pub fn new(scop: &mut Scop, size: i128) -> Self {
        let [hand, round] = ["hand", "round"].map(|name| scop.variables.add(name, Type::INDEX, Role::Counter));
        Self { hand, round, size }
    }

    /// Puts the loops around a statement's loop at `depth`. They take blocks of the values of `index`.
    pub fn surround(&self, scop: &Scop, statement: &mut Statement, index: &Expr, depth: usize) -> Result<()> {
        let [hand, round] = [self.hand, self.round].map(|counter| PwAff::parameter(scop.variables.name(counter)));
        let within =
            |value: &PwAff, end| PwAff::constant(0).le_set(value).intersect(&value.lt_set(&PwAff::constant(end)));
        let place = scop.function(index)?.sub(&round.scale(HANDS).add(&hand).scale(self.size));
        statement.loops.splice(
            depth..depth,
            [self.hand, self.round].map(|variable| Counter { variable, descending: false, copy: 0 }),
        );
        statement.condition =
            statement.condition.intersect(&within(&hand, HANDS)).intersect(&within(&place, self.size));
        Ok(())
    }

    /// Makes a fold go into its hand's partial result, and gives the statements that start those and combine them.
    pub fn privatise(&self, scop: &mut Scop, fold: &mut Statement, depth: usize) -> [Statement; 2] {
        let (target, ty) = (fold.target.clone(), fold.value.ty);
        let (kept, summed) = cost::kept_and_summed(fold, depth + 1);
        let place = Number::from(self.hand) * if kept.is_empty() { CACHE_LINE / i64::from(ty.size()) } else { 1 };
        let subscripts =
            [place.0].into_iter().chain(kept.iter().map(|counter| scop.variables.read(*counter))).collect();
        let partial = Element { array: scop.add_array("partial", ty, Origin::TEMPORARY), subscripts };
        let [old, new] = [&target, &partial].map(|element| scop.read(element.clone()));
        let start = if matches!(fold.fold(), Some(Fold::Sum) | None) { Expr::nothing(ty) } else { old.clone() };
        let total = folded(fold, old, new);
        fold.edit_elements(|element| {
            if *element == target {
                element.clone_from(&partial);
            }
        });
        let loops = fold.loops.iter().filter(|counter| !summed.contains(&counter.variable)).copied().collect_vec();
        let condition = scop.variables.project_out(&fold.condition, summed);
        [(partial, start, depth + 1), (target, total, depth)].map(|(target, value, shared)| {
            let (number, mut loops) = (scop.fresh_number(), loops.clone());
            loops[shared..].iter_mut().for_each(|counter| counter.copy = number);
            Statement { number, span: fold.span, loops, condition: condition.clone(), target, value }
        })
    }
}

pub fn split(draft: &mut Draft) -> Result<()> {
    let statements = draft.scop.statements.clone();
    draft.scop.statements =
        statements.chunk_by(|a, b| a.shares_loop(b, 0)).map(|run| nest(draft, run)).flatten_ok().try_collect()?;
    Ok(())
}

/// Only an outermost loop is long enough.
fn nest(draft: &mut Draft, run: &[Statement]) -> Result<Vec<Statement>> {
    let Some(&Counter { variable: counter, .. }) = run[0].loops.first() else { return Ok(run.into()) };
    let is_reduction = |it: &Statement| {
        let uses = run.iter().flat_map(Statement::elements).filter(|element| element.array == it.target.array);
        !it.target.mentions(counter)
            && it.fold().is_some()
            && draft.may_reorder(it)
            && uses.count() == it.elements().filter(|element| **element == it.target).count()
    };
    let reductions = run.iter().positions(is_reduction).collect_vec();
    // Without this, the loop would be one of time steps, whose work is in the loops inside.
    let has_own_data =
        |at: &usize| run[*at].target.subscripts.is_empty() || run[*at].value.variables().contains(&counter);
    let is_nested = run.iter().any(|it| it.loops.len() > 1);
    if reductions.is_empty()
        || !reductions.iter().all(has_own_data)
        || !(is_nested || run.iter().any(cost::calls_library))
        || run.iter().any(|it| draft.is_in_operation(it) || draft.cold.contains(&it.number))
        || !draft.options.always && cost::pays_for_threads(&draft.scop, run, 0)? == Expr::truth(false)
    {
        return Ok(run.into());
    }
    let mut apart = run.to_vec();
    for at in &reductions {
        let array = run[*at].target.array;
        apart[*at].edit_elements(|it| it.subscripts.extend((it.array == array).then(|| Number::from(counter).0)));
    }
    if is_carried(&draft.scop, &apart, 0)? {
        return Ok(run.into());
    }

    let has_columns = reductions.iter().any(|at| !cost::kept_and_summed(&run[*at], 0).0.is_empty());
    let mut rows = Vec::new();
    for statement in run.iter().filter(|it| it.loops.len() > 1 && !cost::calls_library(it)) {
        rows.push(cost::reaches(&cost::extents(&draft.scop, statement, 1)?, LEAST_ROW));
    }
    let are_long = cost::any(rows);
    let are_short = are_long == Expr::truth(false);
    if are_short && has_columns && !draft.options.always && !run.iter().any(cost::calls_library) {
        return Ok(run.into());
    }
    let size = if are_short || has_columns { MANY } else { ROWS };
    let deal = Deal::new(&mut draft.scop, if draft.options.always { 2 } else { size });
    if !are_short && !run.iter().any(cost::calls_library) {
        draft.wanted.insert(deal.hand, are_long);
    }
    draft.staged.extend(run.iter().map(|statement| statement.span));
    let (mut members, mut starts, mut totals) = (run.to_vec(), Vec::new(), Vec::new());
    for (position, member) in members.iter_mut().enumerate() {
        deal.surround(&draft.scop, member, &Number::from(counter).0, 0)?;
        if reductions.contains(&position) {
            let [start, total] = deal.privatise(&mut draft.scop, member, 0);
            draft.cold.extend([start.number, total.number]);
            starts.push(start);
            totals.push(total);
        }
    }
    let own = numbers(run);
    for at in 0..draft.webs.len() {
        let array = draft.webs[at].array;
        if draft.webs[at].depth == 0 || !run.iter().any(|it| draft.webs[at].is_used_by(it)) {
            continue;
        } else if !draft.is_private(array, &own) {
            draft.webs[at].depth = 0;
            continue;
        }
        draft.webs[at].depth += 2;
        expand(&draft.scop.variables, &mut members, &Web { array, depth: 2 });
    }
    Ok([starts, members, totals].concat())
}
