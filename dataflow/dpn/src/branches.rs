//! Moves a test into the loops that it chooses between.
//!
//! Whether a loop of a region runs must not depend on its tokens, but whether a statement does may.

use std::{mem, slice};

use raise_scop::program::{Loop, Program, Stmt, StmtKind, walk};
use raise_scop::{Expr, ExprKind, Type, VarId};

use crate::code::{add_variable, define};

/// Rewrites each branch in `body` that has loops, if they all have constant bounds.
pub fn sink(program: &mut Program, body: &mut Vec<Stmt>) {
    for mut stmt in mem::take(body) {
        stmt.bodies_mut().into_iter().for_each(|inner| sink(program, inner));
        let is_regular = has_loop(&stmt) && stmt.bodies().into_iter().all(is_regular);
        match stmt.kind {
            StmtKind::If { condition, then, otherwise } if is_regular => {
                let flag = add_variable(program, "test", Some(Type::Bool));
                body.extend(define(flag, condition, stmt.span));
                body.extend(guarded(then, flag, true).into_iter().chain(guarded(otherwise, flag, false)));
            }
            _ => body.push(stmt),
        }
    }
}

fn has_loop(stmt: &Stmt) -> bool {
    walk(slice::from_ref(stmt)).any(|it| matches!(it.kind, StmtKind::Loop(_)))
}

/// Whether all the loops are counted, and none is in a branch.
fn is_regular(body: &[Stmt]) -> bool {
    body.iter().enumerate().all(|(at, stmt)| match &stmt.kind {
        StmtKind::Loop(inner) => is_counted(&body[at.saturating_sub(2)..]) && is_regular(&inner.body),
        StmtKind::Site(inner) => is_regular(inner),
        _ => !has_loop(stmt),
    })
}

/// Whether the first three statements are a new counter and its loop, whose last statement alone decides its trips.
fn is_counted(body: &[Stmt]) -> bool {
    let [Stmt { kind: StmtKind::Declare(counter), .. }, start, Stmt { kind: StmtKind::Loop(inner), .. }, ..] = body
    else {
        return false;
    };
    let is_closed = |expr: &Expr| {
        expr.variables().all(|it| it == *counter) && !expr.walk().any(|it| matches!(it.kind, ExprKind::Load(_)))
    };
    let counts = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Assign { variable, value } if variable == counter && is_closed(value));
    let steps = |(step, rest): (&Stmt, &[Stmt])| counts(step) && walk(rest).all(|it| it.target() != Some(*counter));
    counts(start)
        && inner.header.is_empty()
        && is_closed(&inner.condition)
        && inner.body.split_last().is_some_and(steps)
}

/// Regular statements that take effect only if a flag has a value.
fn guarded(body: Vec<Stmt>, flag: VarId, value: bool) -> Vec<Stmt> {
    let starts: Vec<bool> = (0..body.len()).map(|at| at > 0 && is_counted(&body[at - 1..])).collect();
    let guard = |(mut stmt, is_start): (Stmt, bool)| {
        match &mut stmt.kind {
            StmtKind::Loop(Loop { body, .. }) => {
                let step = body.pop();
                *body = guarded(mem::take(body), flag, value).into_iter().chain(step).collect();
            }
            StmtKind::Site(body) => *body = guarded(mem::take(body), flag, value),
            StmtKind::Declare(_) => {}
            _ if is_start => {}
            kind => {
                let (mut then, mut otherwise) = (vec![Stmt { span: stmt.span, kind: kind.clone() }], Vec::new());
                if !value {
                    mem::swap(&mut then, &mut otherwise);
                }
                *kind = StmtKind::If { condition: Expr::variable(Type::Bool, flag), then, otherwise };
            }
        }
        stmt
    };
    body.into_iter().zip(starts).map(guard).collect()
}
