//! Which variables of a region are tracked symbolically.

use std::collections::BTreeSet;
use std::slice;

use crate::liveness::VarSet;
use crate::obstacles::{Check, may_leave};
use crate::program::{Program, Stmt, StmtKind, assigned, walk};
use crate::{Expr, ExprKind, Type, VarId};

#[derive(Clone)]
pub struct Roles {
    pub assigned: VarSet,
    pub declared: VarSet,
    /// The assigned variables whose values are polynomials.
    pub tracked: VarSet,
    /// Those of them that are tracked only because a test uses them.
    pub tested: VarSet,
    /// The types that the region stores to memory.
    pub stored: BTreeSet<Type>,
}

impl Roles {
    /// Tracks what it must: pointers, and what feeds an address, a loop's condition or a check.
    pub fn new(program: &Program, region: &[Stmt]) -> Self {
        let (mut declared, mut stored, mut seeds) = (VarSet::new(), BTreeSet::new(), VarSet::new());
        for stmt in walk(region) {
            match &stmt.kind {
                StmtKind::Declare(variable) => _ = declared.insert(*variable),
                StmtKind::Assign { variable, .. } if program.homes.contains_key(variable) => {
                    _ = seeds.insert(*variable)
                }
                StmtKind::Assign { variable, value } if value.ty == Type::Pointer => _ = seeds.insert(*variable),
                StmtKind::Call { result, arguments, .. } if stmt.manages_memory() => {
                    seeds.extend(arguments.iter().flat_map(Expr::variables).chain(*result))
                }
                StmtKind::Store { address, value } => {
                    stored.insert(value.ty);
                    seeds.extend(address.variables());
                }
                StmtKind::Loop(repeated) => seeds.extend(repeated.condition.variables()),
                _ => {}
            }
            seeds.extend(parts(stmt).filter(|part| is_load(part)).flat_map(Expr::variables));
        }
        seeds.extend(checked(region));
        let mut roles =
            Self { assigned: assigned(region), declared, tracked: VarSet::new(), tested: VarSet::new(), stored };
        roles.track(program, region, seeds);
        roles
    }

    /// Also tracks what feeds a test without coming from memory, if there is any such variable.
    pub fn with_tests(&self, program: &Program, region: &[Stmt]) -> Option<Self> {
        let tests = walk(region).flat_map(|stmt| {
            let selects = parts(stmt).filter_map(|part| match &part.kind {
                ExprKind::Select(test, ..) => Some(&**test),
                _ => None,
            });
            selects.chain(if let StmtKind::If { condition, .. } = &stmt.kind { Some(condition) } else { None })
        });
        // As in the result of `in_range(m, i)`, which compares `i` with `m->rows`.
        let is_size = |load: &Expr, value: &Expr| {
            let is_test = matches!(&value.kind, ExprKind::Convert(test) if test.ty == Type::Bool);
            let ExprKind::Load(address) = &load.kind else { return false };
            let has_fields = |variable| !program.variable(variable).fields.is_empty();
            is_test && !self.stored.contains(&load.ty) && address.variables().all(has_fields)
        };
        let from_data = |sources: &VarSet| {
            assignments(region).any(|(variable, value)| {
                sources.contains(&variable)
                    && !self.tracked.contains(&variable)
                    && value.walk().any(|part| is_load(part) && !is_size(part, value) || part.ty.is_float())
            })
        };
        let candidates: VarSet =
            tests.flat_map(Expr::variables).filter(|variable| self.assigned.contains(variable)).collect();
        let seeds =
            candidates.into_iter().filter(|variable| !from_data(&feeders(region, [*variable].into()))).collect();
        let mut roles = self.clone();
        roles.track(program, region, seeds);
        roles.tested = &roles.tracked - &self.tracked;
        (!roles.tested.is_empty()).then_some(roles)
    }

    fn track(&mut self, program: &Program, region: &[Stmt], seeds: VarSet) {
        let trackable = |variable: &VarId| program.variable(*variable).ty.is_some_and(|ty| !ty.is_float());
        self.tracked.extend(feeders(region, seeds).intersection(&self.assigned).copied().filter(trackable));
    }
}

/// The variables that the checks in some code test.
pub fn checked(body: &[Stmt]) -> impl Iterator<Item = VarId> {
    Check::all(body).flat_map(|check| check.condition.variables())
}

fn parts(stmt: &Stmt) -> impl Iterator<Item = &Expr> {
    stmt.expressions().into_iter().flat_map(Expr::walk)
}

fn is_load(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Load(_))
}

fn assignments(body: &[Stmt]) -> impl Iterator<Item = (VarId, &Expr)> {
    walk(body).filter_map(|stmt| match &stmt.kind {
        StmtKind::Assign { variable, value } => Some((*variable, value)),
        _ => None,
    })
}

/// The least superset of `variables` to which `more` adds nothing.
fn closure(mut variables: VarSet, more: impl Fn(&VarSet) -> Vec<VarId>) -> VarSet {
    loop {
        let count = variables.len();
        variables.extend(more(&variables));
        if variables.len() == count {
            return variables;
        }
    }
}

/// `variables`, and all from which their values are computed.
fn feeders(body: &[Stmt], variables: VarSet) -> VarSet {
    closure(variables, |found| {
        assignments(body)
            .filter(|(variable, _)| found.contains(variable))
            .flat_map(|(_, value)| value.variables())
            .collect()
    })
}

/// `variables`, and all that decide their values or whether they are assigned.
pub fn deciders(stmt: &Stmt, variables: VarSet) -> VarSet {
    closure(variables, |found| {
        let deciding = walk(slice::from_ref(stmt)).filter(|stmt| affects(stmt, found));
        deciding.flat_map(Stmt::expressions).flat_map(Expr::variables).collect()
    })
}

/// Whether a statement assigns one of `variables`, or may skip what follows it.
pub fn affects(stmt: &Stmt, variables: &VarSet) -> bool {
    let body = slice::from_ref(stmt);
    walk(body).filter_map(Stmt::target).any(|variable| variables.contains(&variable)) || may_leave(body)
}
