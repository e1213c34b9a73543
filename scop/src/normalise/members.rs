//! Gives a variable to each loop counter that lives in memory, as in `for (s->i = 0; s->i < n; s->i++)`.
//!
//! The variable is only another name for its [home](Program::homes). Extraction has the guard check that nothing else
//! in a region reaches that.

use std::collections::BTreeMap;

use crate::program::{Function, Program, Stmt, StmtKind, Variable, assigned, walk};
use crate::{BinaryOp, Expr, ExprKind, VarId};

impl Program {
    pub(super) fn name_counters_in_memory(&mut self) {
        for function in &mut self.functions {
            let mut names = BTreeMap::new();
            for (load, object, offset) in counters(function) {
                names.entry(load.clone()).or_insert_with(|| {
                    let Variable { name, fields, .. } = &self.variables[object.0];
                    let name = fields.get(&offset).map_or(name, |field| &field.name).clone();
                    let variable = Variable::add(&mut self.variables, &name, load.ty);
                    self.homes.insert(variable, load);
                    variable
                });
            }
            if !names.is_empty() {
                rename(&mut function.body, &names);
            }
        }
    }
}

/// The loads in loops' conditions of an integer that the loop steps, each with its variable and its offset from that.
fn counters(function: &Function) -> Vec<(Expr, VarId, i128)> {
    let mut found = Vec::new();
    for stmt in walk(&function.body) {
        let StmtKind::Loop(repeated) = &stmt.kind else { continue };
        let Some(StmtKind::Store { address, value }) = last(&repeated.body) else { continue };
        let (object, offset) = match &address.kind {
            ExprKind::Binary(BinaryOp::Add, object, offset) => (&**object, offset.as_int()),
            _ => (address, Some(0)),
        };
        let load = Expr::load(value.ty, address.clone());
        if let (&ExprKind::Variable(object) | &ExprKind::Address(object), Some(offset)) = (&object.kind, offset)
            && load.ty.is_integer()
            && repeated.condition.walk().any(|part| *part == load)
            && !assigned(&repeated.body).contains(&object)
        {
            found.push((load, object, offset));
        }
    }
    found
}

fn last(body: &[Stmt]) -> Option<&StmtKind> {
    match &body.last()?.kind {
        StmtKind::Site(inner) => last(inner),
        other => Some(other),
    }
}

fn rename(body: &mut [Stmt], names: &BTreeMap<Expr, VarId>) {
    for stmt in body {
        if let StmtKind::Store { address, value } = &stmt.kind
            && let Some(&variable) = names.get(&Expr::load(value.ty, address.clone()))
        {
            stmt.kind = StmtKind::Assign { variable, value: value.clone() };
        }
        for expr in stmt.expressions_mut() {
            expr.replace(&mut |part| names.get(part).map(|variable| Expr::variable(part.ty, *variable)));
        }
        stmt.bodies_mut().into_iter().for_each(|inner| rename(inner, names));
    }
}
