//! Fuses the memory-bound operations on one matrix, so that a few rows at a time serve all of them from the cache.
//!
//! The blocks of rows are [dealt](Deal) to hands that run in parallel, in each of which a sum over the rows gets a
//! partial result.

use itertools::Itertools;
use raise_isl::{PwAff, Set};
use raise_scop::{Comparison, Definition, Element, Expr, Role, Statement, Type};

use crate::draft::{Draft, Raised, are_together};
use crate::graph::is_carried;
use crate::note::Kind;
use crate::reductions::Deal;
use crate::{Note, Result, cost};

/// As many as a streamed kernel reads at once.
const ROWS: i128 = 8;
/// With fewer rows the partial sums cost too much, with fewer columns the calls do, and a small matrix stays cached.
const LEAST_ROWS: i128 = 256;
const LEAST_COLUMNS: i128 = 64;
const LEAST_ELEMENTS: i128 = 1 << 18;

/// A statement of the sweep, and the row that each of its instances belongs to.
#[derive(Clone)]
struct Member {
    statement: Statement,
    row: Expr,
}

/// The statements of one sweep, with its loops around them.
struct Sweep {
    statements: Vec<Statement>,
    /// What adds the partial sums to their targets.
    totals: Vec<Statement>,
    /// The number of each member's copy.
    copies: Vec<usize>,
}

pub fn fuse(draft: &mut Draft) -> Result<()> {
    let mut position = 0;
    while position < draft.scop.statements.len() {
        position = fuse_from(draft, position)?.unwrap_or(position + 1);
    }
    Ok(())
}

/// The matrix of an operation that has two loops and uses each of its elements once.
fn matrix<'a>(draft: &Draft, statement: &'a Statement) -> Option<&'a Element> {
    let raised = draft.operation(statement).filter(|it| draft.options.rule(it.label).is_none() && it.pays.is_some())?;
    let [a, b] = statement.counters().skip(raised.depth).collect_array()?;
    let has_both = |it: &&Element| [a, b].iter().all(|counter| it.mentions(*counter));
    let is_vector_operation = cost::Usage::of(statement, raised.depth).reuses && raised.found.indices.len() == 2;
    statement
        .elements()
        .filter(has_both)
        .unique()
        .exactly_one()
        .ok()
        .filter(|it| it.subscripts.len() >= 2 && is_vector_operation)
}

fn row(matrix: &Element) -> Expr {
    matrix.subscripts[matrix.subscripts.len() - 2].clone()
}

fn conflict(a: &Statement, b: &Statement) -> bool {
    [(a, b), (b, a)].iter().any(|(writer, user)| user.elements().any(|element| element.array == writer.target.array))
}

/// Fuses as many operations as possible with the one at `start`, and gives the position after them.
fn fuse_from(draft: &mut Draft, start: usize) -> Result<Option<usize>> {
    let first = draft.scop.statements[start].clone();
    let (Some(shared), Some(raised)) = (matrix(draft, &first).cloned(), draft.operation(&first).cloned()) else {
        return Ok(None);
    };
    let (depth, mut members, mut earlier) =
        (raised.depth, vec![Member { row: row(&shared), statement: first.clone() }], Vec::new());
    let (mut end, mut best) = (start + 1, None);
    while let Some(next) = draft.scop.statements.get(end).filter(|next| are_together(&first, next, depth)).cloned() {
        let unit = draft.scop.statements[draft.scop.loop_around(end, depth)].to_vec();
        end += unit.len();
        if let Some(same) = matrix(draft, &next).filter(|it| it.array == shared.array && next.loops.len() == depth + 2)
        {
            members.push(Member { row: row(same), statement: next });
            match Sweep::of(draft, &members, depth)? {
                Some(sweep) => best = Some((sweep, members.clone(), earlier.clone(), end)),
                None => break,
            }
        } else if unit.iter().all(|it| members.iter().all(|member| !conflict(it, &member.statement))) {
            earlier.extend(unit);
        } else if unit.iter().all(|it| it.loops.len() == depth + 1)
            && (unit.len() == 1 || !is_carried(&draft.scop, &unit, depth)?)
        {
            let row = draft.scop.variables.read(next.loops[depth].variable);
            members.extend(unit.into_iter().map(|statement| Member { statement, row: row.clone() }));
        } else {
            break;
        }
    }
    let Some((mut sweep, members, earlier, end)) = best else { return Ok(None) };
    let Some(large) = is_large(draft, &raised, &shared)?.filter(|large| large.is_empty() != Ok(true)) else {
        return Ok(None);
    };

    let mut operations = 0;
    for statement in sweep.statements.iter_mut().chain(&mut sweep.totals) {
        statement.condition = statement.condition.intersect(&large);
        let original = sweep.copies.iter().position(|copy| *copy == statement.number).map(|at| &members[at].statement);
        if let Some(whole) =
            original.filter(|it| it.loops.len() == depth + 2).and_then(|it| draft.operation(it)).cloned()
        {
            operations += 1;
            draft.raise(statement, depth + 2, &whole.pays)?.into_iter().for_each(|part| part.label = whole.label);
        }
    }
    for web in &mut draft.webs {
        if members.iter().flat_map(|member| member.statement.elements()).any(|element| element.array == web.array) {
            web.depth = web.depth.min(depth);
        }
    }
    let apart = members
        .into_iter()
        .map(|member| Statement { condition: member.statement.condition.subtract(&large), ..member.statement });
    let (idle, apart): (Vec<_>, Vec<_>) = apart.partition(|statement| statement.condition.is_empty() == Ok(true));
    draft.raised.retain(|raised| idle.iter().all(|statement| statement.number != raised.statement));
    let all = [earlier, apart, sweep.statements, sweep.totals].concat();
    let after = start + all.len();
    draft.scop.statements.splice(start..end, all);
    let matrix = draft.scop.array(shared.array).name.clone();
    draft.notes.push(Note { span: first.span, kind: Kind::Swept { matrix, operations } });
    Ok(Some(after))
}

/// The parameters for which a matrix is worth a sweep, if its sizes depend on nothing else.
fn is_large(draft: &mut Draft, raised: &Raised, matrix: &Element) -> Result<Option<Set>> {
    let scop = &mut draft.scop;
    let ranges = raised.found.ranges().sorted_by_key(|range| !row(matrix).variables().contains(&range.counter));
    let extents: Vec<Expr> = ranges.map(|range| range.extent(scop)).try_collect()?;
    if extents.iter().any(|extent| scop.variables.varies(extent)) {
        return Ok(None);
    }
    let at_least = |extent: &Expr, least| match extent.as_int() {
        Some(known) => Expr::truth(known >= least),
        None => Expr::compare(Comparison::Ge, extent.clone(), Expr::index(least)),
    };
    let value = at_least(&extents[0], LEAST_ROWS)
        .and(at_least(&extents[1], LEAST_COLUMNS))
        .and(cost::reaches(&extents, LEAST_ELEMENTS));
    let value = if draft.options.always { at_least(&extents[0], ROWS / 2) } else { value };
    if value.as_int().is_some() {
        return Ok(scop.variables.set(&value));
    }
    let variable = scop.variables.add("is_large", Type::INDEX, Role::Parameter);
    scop.definitions.push(Definition { variable, value: value.convert(Type::INDEX) });
    Ok(Some(PwAff::constant(0).lt_set(&PwAff::parameter(scop.variables.name(variable)))))
}

impl Sweep {
    /// The sweep, if no block of rows depends on another.
    fn of(draft: &mut Draft, members: &[Member], depth: usize) -> Result<Option<Self>> {
        let deal = Deal::new(&mut draft.scop, ROWS);
        let (mut sweep, mut resets) =
            (Self { statements: Vec::new(), totals: Vec::new(), copies: Vec::new() }, Vec::new());
        let mut by_block = Vec::new();
        for Member { statement, row } in members {
            let mut copy = draft.piece(statement, statement.condition.clone());
            draft.detach(std::slice::from_mut(&mut copy), depth);
            deal.surround(&draft.scop, &mut copy, row, depth)?;
            let mut checked = copy.clone();
            if sums_rows(statement, row, depth) {
                let adds_only = |other: &Member| {
                    let mut uses = other.statement.elements().filter(|it| it.array == statement.target.array);
                    uses.all(|it| *it == other.statement.target && other.statement.addends().is_some())
                };
                if !draft.may_reorder(statement) || !members.iter().all(adds_only) {
                    return Ok(None);
                }
                let [reset, total] = deal.privatise(&mut draft.scop, &mut copy, depth);
                draft.cold.extend([reset.number, total.number]);
                resets.push(reset);
                sweep.totals.push(total);
                checked = copy.clone();
                checked.edit_elements(|it| {
                    it.subscripts.extend((it.array == copy.target.array).then(|| draft.scop.variables.read(deal.round)))
                });
            }
            by_block.push(checked);
            sweep.copies.push(copy.number);
            sweep.statements.push(copy);
        }
        if is_carried(&draft.scop, &by_block, depth)? || is_carried(&draft.scop, &by_block, depth + 1)? {
            return Ok(None);
        }
        sweep.statements.splice(0..0, resets);
        Ok(Some(sweep))
    }
}

/// Whether a statement adds to one element from several rows.
fn sums_rows(statement: &Statement, row: &Expr, depth: usize) -> bool {
    statement.addends().is_some()
        && cost::kept_and_summed(statement, depth).1.iter().any(|it| row.variables().contains(it))
}
