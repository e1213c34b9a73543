//! Splits a loop at the one iteration that writes what all the others read, which leaves those independent.

use itertools::Itertools;
use raise_isl::{PwAff, Set};
use raise_scop::{Element, Scop, Statement};

use crate::Result;
use crate::draft::Draft;
use crate::graph::is_carried;

/// Each split may triple them.
const MAX_STATEMENTS: usize = 12;

pub fn split(draft: &mut Draft) -> Result<()> {
    let statements = draft.scop.statements.clone();
    draft.scop.statements = list(draft, &statements, 0)?;
    Ok(())
}

fn list(draft: &mut Draft, statements: &[Statement], depth: usize) -> Result<Vec<Statement>> {
    let mut result = Vec::new();
    for run in statements.chunk_by(|a, b| a.shares_loop(b, depth)) {
        if run[0].loops.len() == depth {
            result.extend_from_slice(run);
            continue;
        }
        for part in parts(draft, run, depth)? {
            result.extend(list(draft, &part, depth + 1)?);
        }
    }
    Ok(result)
}

fn parts(draft: &mut Draft, run: &[Statement], depth: usize) -> Result<Vec<Vec<Statement>>> {
    let is_plain = run.len() <= MAX_STATEMENTS && run.iter().all(|it| !draft.is_in_operation(it) && it.loops.len() > 1);
    let Some(pivot) = is_plain.then(|| pivot(&draft.scop, run, depth)).transpose()?.flatten() else {
        return Ok(vec![run.into()]);
    };
    let counter = PwAff::parameter(draft.scop.variables.name(run[0].loops[depth].variable));
    let mut sides = [counter.lt_set(&pivot), counter.eq_set(&pivot), pivot.lt_set(&counter)];
    if run[0].loops[depth].descending {
        sides.reverse();
    }
    let within = |side: &Set| {
        let clipped =
            run.iter().map(|it| Statement { condition: it.condition.intersect(side).coalesce(), ..it.clone() });
        clipped.filter(|statement| statement.condition.is_empty() != Ok(true)).collect_vec()
    };
    let mut parts = sides.each_ref().map(within);
    if is_carried(&draft.scop, &parts[0], depth)? || is_carried(&draft.scop, &parts[2], depth)? {
        return Ok(vec![run.into()]);
    }
    parts.iter_mut().for_each(|part| draft.set_apart(part, depth));
    Ok(parts.into())
}

/// The value of a loop's counter at which a statement writes an element that the loop does not move.
fn pivot(scop: &Scop, run: &[Statement], depth: usize) -> Result<Option<PwAff>> {
    let counter = run[0].loops[depth].variable;
    for writer in run.iter().filter(|writer| writer.target.mentions(counter)) {
        let is_fixed = |read: &&Element| read.array == writer.target.array && !read.mentions(counter);
        for read in writer.value.elements().filter(is_fixed) {
            let pairs = writer.target.subscripts.iter().zip(&read.subscripts);
            let Ok((written, read)) = pairs.filter(|(written, _)| written.variables().contains(&counter)).exactly_one()
            else {
                continue;
            };
            let is_outer = |variable| !writer.counters().skip(depth + 1).contains(&variable);
            let pivot = crate::number::Number(read.clone()) - written.clone() + counter;
            if pivot.0.variables().all(|variable| variable != counter && is_outer(variable)) {
                let (pivot, own) = (scop.function(&pivot.0)?, PwAff::parameter(scop.variables.name(counter)));
                if !writer.condition.is_disjoint(&own.eq_set(&pivot))?
                    && !writer.condition.is_subset(&own.eq_set(&pivot))?
                {
                    return Ok(Some(pivot));
                }
            }
        }
    }
    Ok(None)
}
