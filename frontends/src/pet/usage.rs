//! How code uses its variables.

use std::collections::BTreeSet;
use std::slice;

use raise_scop::program::{Stmt, StmtKind, walk};
use raise_scop::{Expr, ExprKind, VarId};

pub type VarSet = BTreeSet<VarId>;

/// Every expression in some code, at any depth.
pub fn expressions(body: &[Stmt]) -> impl Iterator<Item = &Expr> {
    walk(body).flat_map(Stmt::expressions).flat_map(Expr::walk)
}

pub fn declared(body: &[Stmt]) -> VarSet {
    let variable = |stmt: &Stmt| if let StmtKind::Declare(variable) = stmt.kind { Some(variable) } else { None };
    walk(body).filter_map(variable).collect()
}

pub fn target(stmt: &Stmt) -> Option<VarId> {
    match stmt.kind {
        StmtKind::Assign { variable, .. } | StmtKind::Call { result: Some(variable), .. } => Some(variable),
        _ => None,
    }
}

/// The variables that some code assigns and does not declare.
pub fn assigned(body: &[Stmt]) -> VarSet {
    &walk(body).filter_map(target).collect() - &declared(body)
}

/// The variables that some code uses in any way and does not declare.
pub fn mentioned(body: &[Stmt]) -> VarSet {
    let named = expressions(body).filter_map(|expr| match expr.kind {
        ExprKind::Variable(variable) | ExprKind::Address(variable) => Some(variable),
        _ => None,
    });
    &named.chain(assigned(body)).collect() - &declared(body)
}

/// Whether code other than `origin` may read a value that a variable has from `origin`, or from before `body`.
///
/// It cannot within a site that starts by assigning the variable, as a `for` loop does.
pub fn is_read(body: &[Stmt], variable: VarId, origin: Option<&Stmt>) -> bool {
    let reads = |stmt: &Stmt| stmt.expressions().into_iter().flat_map(Expr::variables).any(|it| it == variable);
    let holds_origin = |stmt| walk(slice::from_ref(stmt)).any(|inner| origin.is_some_and(|it| std::ptr::eq(it, inner)));
    body.iter().any(|stmt| match &stmt.kind {
        StmtKind::Site(inner)
            if inner.first().is_some_and(|first| target(first) == Some(variable) && !reads(first))
                && (origin.is_some_and(|it| std::ptr::eq(it, stmt)) || !holds_origin(stmt)) =>
        {
            false
        }
        StmtKind::Opaque { variables, .. } if variables.contains(&variable) => true,
        _ => reads(stmt) || stmt.bodies().into_iter().any(|body| is_read(body, variable, origin)),
    })
}
