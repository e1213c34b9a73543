//! Moves the reset of an accumulator from the end of an iteration to the start of the next.
//!
//! In `s = 0; for (...) { s += ...; c = s; s = 0; }` a value flows between iterations, but always the same one.

use itertools::Itertools;
use raise_scop::{ArrayId, Assumption, ExprKind, Scop, Statement};

use crate::Result;
use crate::scalars::{dataflow, users};

pub fn move_to_start(scop: &mut Scop, scalar: ArrayId) -> Result<()> {
    let is_reset = |statement: &Statement| {
        statement.target.array == scalar
            && !statement.loops.is_empty()
            && matches!(statement.value.kind, ExprKind::Int(_) | ExprKind::Float(_))
    };
    for position in scop.statements.iter().positions(is_reset).collect_vec().into_iter().rev() {
        if let Some(start) = start_of_iteration(scop, scalar, position)? {
            let copy = Statement { number: scop.fresh_number(), ..scop.statements[position].clone() };
            scop.statements.insert(start, copy);
            return Ok(());
        }
    }
    Ok(())
}

/// The first use in the reset's loop, if every iteration starts with the reset's value. That may take an assumption.
fn start_of_iteration(scop: &mut Scop, scalar: ArrayId, position: usize) -> Result<Option<usize>> {
    let reset = scop.statements[position].clone();
    let is_inside = |other: usize| scop.statements[other].shares_loop(&reset, reset.loops.len() - 1);
    let inside = users(scop, scalar).filter(|user| is_inside(*user)).collect_vec();
    if inside.len() < 2 || inside.last() != Some(&position) {
        return Ok(None);
    }
    for user in inside.iter().map(|user| &scop.statements[*user]) {
        if !scop
            .variables
            .project_out(&user.condition, user.counters().skip(reset.loops.len()))
            .is_subset(&reset.condition)?
        {
            return Ok(None);
        }
    }
    let edges = dataflow(scop, scalar)?;
    let is_carried = edges.iter().any(|edge| edge.from == position && is_inside(edge.to));
    let mut assumptions = Vec::new();
    for edge in edges.iter().filter(|edge| is_inside(edge.to) && !is_inside(edge.from)) {
        match &scop.statements[edge.from].value {
            value if *value == reset.value => {}
            value
                if let Some(slot) = scop.slots.iter().find(|slot| value.kind == ExprKind::Variable(slot.variable)) =>
            {
                assumptions.push(Assumption::Starts {
                    array: scalar,
                    arrives: slot.variable,
                    value: reset.value.clone(),
                });
            }
            _ => return Ok(None),
        }
    }
    let start = scop.loop_around(inside[0], reset.loops.len()).start;
    scop.assumptions.extend(assumptions.into_iter().filter(|_| is_carried));
    Ok(is_carried.then_some(start))
}
