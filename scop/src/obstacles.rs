//! Finds the code that no SCoP can hold, and the tests that lead around it.

use std::collections::BTreeSet;
use std::slice;

use crate::program::{Stmt, StmtKind, walk};
use crate::{Cause, Expr, Remark};

/// An `if` with one outcome that leads to an obstacle, such as an assertion.
pub struct Check<'a> {
    pub condition: &'a Expr,
    /// The value of the condition that leads there.
    pub fails_if: bool,
    /// The arm for the other value.
    pub passed: &'a [Stmt],
    pub obstacle: Remark,
}

impl<'a> Check<'a> {
    /// `rest` follows the statement in its list.
    pub fn of(stmt: &'a Stmt, rest: &[Stmt]) -> Option<Self> {
        let StmtKind::If { condition, then, otherwise } = &stmt.kind else { return None };
        let (fails_if, obstacle) = match (unavoidable(then), unavoidable(otherwise)) {
            (Some(obstacle), None) => (true, obstacle),
            (None, Some(obstacle)) => (false, obstacle),
            (None, None) if may_leave(then) != may_leave(otherwise) => (may_leave(otherwise), unavoidable(rest)?),
            _ => return None,
        };
        Some(Self { condition, fails_if, passed: if fails_if { otherwise } else { then }, obstacle })
    }

    /// Those at any depth.
    pub fn all(body: &'a [Stmt]) -> impl Iterator<Item = Self> {
        let lists = std::iter::once(body).chain(walk(body).flat_map(Stmt::bodies));
        lists.flat_map(|list| list.iter().enumerate().filter_map(|(at, stmt)| Self::of(stmt, &list[at + 1..])))
    }
}

/// Why a statement itself cannot be part of a SCoP.
pub fn obstacle(stmt: &Stmt) -> Option<Remark> {
    let cause = match &stmt.kind {
        StmtKind::Opaque { cause, .. } => cause.clone(),
        StmtKind::Call { function, .. } if !stmt.manages_memory() => Cause::Call(function.clone()),
        StmtKind::Return(_) | StmtKind::Goto(_) => Cause::EarlyExit,
        StmtKind::Label(_) => Cause::Unsupported("a label".into()),
        _ => return None,
    };
    Some(Remark { span: stmt.span, cause })
}

/// An obstacle that no branch in the list leads around. Every loop is taken to run.
pub fn unavoidable(body: &[Stmt]) -> Option<Remark> {
    let first = first_unavoidable(body)?;
    // A call says more than anything odd among its arguments.
    let is_around = |call: &Remark| matches!(call.cause, Cause::Call(_)) && call.span.contains(first.span);
    Some(walk(body).filter_map(obstacle).find(is_around).unwrap_or(first))
}

fn first_unavoidable(body: &[Stmt]) -> Option<Remark> {
    for stmt in body {
        let found = obstacle(stmt).or_else(|| match &stmt.kind {
            StmtKind::If { then, otherwise, .. } => {
                first_unavoidable(then).filter(|_| first_unavoidable(otherwise).is_some())
            }
            _ => stmt.bodies().into_iter().find_map(first_unavoidable),
        });
        if found.is_some() || may_leave(slice::from_ref(stmt)) {
            return found;
        }
    }
    None
}

/// Whether a list has an exit from a block around it.
pub fn may_leave(body: &[Stmt]) -> bool {
    let mut own_blocks = BTreeSet::new();
    walk(body).any(|stmt| match &stmt.kind {
        StmtKind::Block { label, .. } => {
            own_blocks.insert(*label);
            false
        }
        StmtKind::Exit(label) => !own_blocks.contains(label),
        _ => false,
    })
}
