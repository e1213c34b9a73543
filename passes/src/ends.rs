//! Fuses into an operation the statements that prepare and complete its output: a scaling, a bias, an activation.

use itertools::Itertools;
use raise_isl::Set;
use raise_scop::{Element, Origin, Statement};

use crate::draft::{Draft, Raised, Writing, are_together, existence};
use crate::{Result, staging};

pub fn fuse(draft: &mut Draft) -> Result<()> {
    for number in draft.raised.iter().map(|raised| raised.statement).collect_vec() {
        for (end, offset) in [-1, 1].into_iter().enumerate() {
            let Some(raised) = draft.raised.iter().find(|raised| raised.statement == number).cloned() else { break };
            let position = draft.position(number)?;
            if let Some(neighbour) = position.checked_add_signed(offset).filter(|at| *at < draft.scop.statements.len())
                && let Some(fused) = absorb(draft, &raised, position, neighbour)?
            {
                draft
                    .raised
                    .iter_mut()
                    .filter(|raised| raised.statement == number)
                    .for_each(|it| it.ends[end] = Some(fused));
            }
        }
    }
    Ok(())
}

/// Gives the statement at `neighbour` the counters of the operation at `position`, if it visits the same elements.
fn absorb(draft: &mut Draft, raised: &Raised, position: usize, neighbour: usize) -> Result<Option<usize>> {
    let (scop, depth) = (&draft.scop, raised.depth);
    let (operation, step) = (scop.statements[position].clone(), scop.statements[neighbour].clone());
    let is_in_place =
        |it: &Statement| it.elements().all(|element| element.array != it.target.array || *element == it.target);
    let is_taken = draft.raised.iter().any(|other| other.ends.contains(&Some(step.number)))
        || draft.operation(&step).is_some_and(|other| draft.options.rule(other.label).is_some());
    let (kept, summed) = crate::cost::kept_and_summed(&operation, depth);
    if kept.is_empty() || summed.is_empty() || is_taken || !is_in_place(&operation) || !is_in_place(&step) {
        return Ok(None);
    }
    let is_alone = step.loops.len() > depth
        && are_together(&operation, &step, depth)
        && scop.loop_around(neighbour, depth).len() == 1;
    let writing = is_alone.then(|| Writing::of(scop, &step, depth, &operation.target)).flatten();
    let Some(writing) = writing.filter(|it| it.counters().count() == step.loops.len() - depth) else { return Ok(None) };

    let exists = existence(scop, &operation, depth);
    let ranges = raised.found.ranges().filter(|range| kept.contains(&range.counter)).map(|range| range.set(scop));
    let cuts = raised.found.constraints.iter().filter(|it| it.counters().all(|counter| kept.contains(&counter)));
    let Some(cuts) = cuts.map(|it| it.set(scop)).collect::<Option<Vec<_>>>() else { return Ok(None) };
    let condition = ranges.chain(cuts).fold(exists.clone(), |all, next| all.intersect(&next));
    if !writing.set(scop, &step.condition)?.intersect(&exists).is_equal(&condition)? {
        return Ok(None);
    }
    let loops = operation.loops.iter().filter(|counter| !summed.contains(&counter.variable)).copied().collect();
    let mut fused = Statement {
        loops,
        condition,
        target: operation.target.clone(),
        value: writing.value(&step.value),
        ..step.clone()
    };
    let mut statements = Vec::new();
    if draft.subject(&fused, depth).hazard().is_some() {
        statements.extend(precompute(draft, &mut fused, depth));
    }
    let subject = draft.subject(&fused, depth);
    if subject.hazard_besides_calls().is_some()
        || !fused.guarded().0.is_empty()
        || !subject.follows(&raised.found)
        || staging::is_needed(draft, &fused, depth)
    {
        return Ok(None);
    }

    let rest: Set = step.condition.subtract(&exists).coalesce();
    if !rest.is_empty()? {
        let rest = draft.piece(&step, rest);
        draft.cold.push(rest.number);
        statements.push(rest);
    }
    draft.sources.rewrite(step.number, &writing);
    statements.push(fused);
    statements.chunks_mut(1).for_each(|statement| draft.detach(statement, depth));
    draft.raised.retain(|other| other.statement != step.number);
    // A finish runs with its operation, so what it needs must come before both.
    let fused = statements.pop();
    draft.scop.statements.splice(neighbour..=neighbour, fused);
    let before = position.min(neighbour);
    draft.scop.statements.splice(before..before, statements);
    Ok(Some(step.number))
}

/// Computes a value that repeats along some loops, such as `bias ? bias[j] : 0`, once for each value of the others.
fn precompute(draft: &mut Draft, fused: &mut Statement, depth: usize) -> Option<Statement> {
    let (varying, repeating): (Vec<_>, Vec<_>) =
        fused.counters().skip(depth).partition(|it| fused.value.variables().contains(it));
    if repeating.is_empty() || varying.is_empty() {
        return None;
    }
    let scop = &mut draft.scop;
    let array = scop.add_array("start", fused.value.ty, Origin::TEMPORARY);
    let target = Element { array, subscripts: varying.iter().map(|counter| scop.variables.read(*counter)).collect() };
    Some(Statement {
        number: scop.fresh_number(),
        span: fused.span,
        loops: fused.loops.iter().filter(|counter| !repeating.contains(&counter.variable)).copied().collect(),
        condition: scop.variables.project_out(&fused.condition, repeating),
        value: std::mem::replace(&mut fused.value, scop.read(target.clone())),
        target,
    })
}
