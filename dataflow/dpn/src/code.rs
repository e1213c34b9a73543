//! Helpers for reading and writing the code of an actor.

use std::collections::{BTreeMap, HashSet};

use raise_scop::program::{Loop, Program, Stmt, StmtKind, Variable, walk};
use raise_scop::{BinaryOp, Comparison, Expr, Span, Type, VarId};

use crate::Actor;

impl Actor {
    /// Whether its tokens are its only effect: it calls no external, and never prints.
    pub fn is_silent(&self) -> bool {
        let own: HashSet<&str> = self.program.functions.iter().map(|function| function.name.as_str()).collect();
        let leaves =
            |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Call { function, .. } if !own.contains(&function[..]));
        !self.program.functions.iter().flat_map(|function| walk(&function.body)).any(leaves)
    }

    /// Every statement of the functions that some code may call.
    pub(crate) fn called_from(&self, body: &[Stmt]) -> Vec<&Stmt> {
        let callee = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Call { function, .. } => self.program.functions.iter().position(|it| it.name == *function),
            _ => None,
        };
        let (mut pending, mut seen, mut code) =
            (Vec::from_iter(walk(body).filter_map(callee)), HashSet::new(), Vec::new());
        while let Some(function) = pending.pop() {
            if seen.insert(function) {
                let body = &self.program.functions[function].body;
                pending.extend(walk(body).filter_map(callee));
                code.extend(walk(body));
            }
        }
        code
    }
}

/// An array has no type.
pub fn add_variable(program: &mut Program, name: &str, ty: Option<Type>) -> VarId {
    program.variables.push(Variable { name: name.into(), ty, shared: false, fields: BTreeMap::new() });
    VarId(program.variables.len() - 1)
}

pub fn index(variable: VarId) -> Expr {
    Expr::variable(Type::INDEX, variable)
}

/// Starts the life of a variable.
pub fn define(variable: VarId, value: Expr, span: Span) -> [Stmt; 2] {
    [StmtKind::Declare(variable), StmtKind::Assign { variable, value }].map(|kind| Stmt { span, kind })
}

/// Runs a body for each value of a counter from zero to before `end`.
pub fn count(counter: VarId, end: Expr, body: Vec<Stmt>, span: Span) -> Vec<Stmt> {
    count_by(counter, end, 1, body, span)
}

pub fn count_by(counter: VarId, end: Expr, step: i128, mut body: Vec<Stmt>, span: Span) -> Vec<Stmt> {
    let value = Expr::binary(BinaryOp::Add, index(counter), Expr::index(step));
    body.push(Stmt { span, kind: StmtKind::Assign { variable: counter, value } });
    let condition = Expr::compare(Comparison::Lt, index(counter), end);
    let kind = StmtKind::Loop(Loop { header: Vec::new(), condition, body, runs_once: false });
    define(counter, Expr::index(0), span).into_iter().chain([Stmt { span, kind }]).collect()
}
