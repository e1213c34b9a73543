//! Moves a loop into a function of its own.

use std::collections::BTreeMap;

use super::Builder;
use crate::tree::{Expr, Function, Home, Stmt, Var};

#[derive(Default)]
struct Uses {
    used: BTreeMap<usize, Var>,
    declared: Vec<Var>,
    assigned: Vec<Var>,
}

impl Uses {
    fn expression(&mut self, expr: &Expr) {
        expr.visit(&mut |variable| drop(self.used.insert(variable.id, variable.clone())));
        if let Expr::Binary(_, operands) = expr
            && let Expr::Decrement(counter) = &operands[0]
        {
            self.assigned.push(counter.clone());
        }
    }

    fn statement(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Declare(variable, value) | Stmt::Allocate(variable, _, value) => {
                self.declared.push(variable.clone());
                self.expression(&variable.into());
                self.expression(value);
            }
            Stmt::Assign(target, _, value) => {
                self.assigned.extend(if let Expr::Variable(variable) = target { Some(variable.clone()) } else { None });
                self.expression(target);
                self.expression(value);
            }
            Stmt::If(test, then, otherwise) => {
                self.expression(test);
                then.iter().chain(otherwise).for_each(|stmt| self.statement(stmt));
            }
            Stmt::Loop { start, test, advance, body, .. } => {
                self.expression(test);
                start.as_deref().into_iter().chain(advance).chain(body).for_each(|stmt| self.statement(stmt));
            }
            Stmt::Call(function) => function.body.iter().for_each(|stmt| self.statement(stmt)),
            Stmt::Keep(value) => self.expression(value),
            Stmt::Free(array) => self.expression(&array.into()),
            Stmt::Continue | Stmt::Break | Stmt::Pragma(_) => {}
        }
    }
}

impl Builder<'_> {
    /// A call that does what `body` does, unless that takes more than one result.
    pub(super) fn outlined(&mut self, body: &[Stmt]) -> Option<Stmt> {
        let mut uses = Uses::default();
        body.iter().for_each(|stmt| uses.statement(stmt));
        let is_passed = |variable: &Var| variable.home != Home::Global && !uses.declared.contains(variable);
        let inputs: Vec<Var> = uses.used.into_values().filter(is_passed).collect();
        let mut results = inputs.iter().filter(|input| input.home != Home::Field && uses.assigned.contains(input));
        let result = results.next().cloned();
        if results.next().is_some() || result.as_ref().is_some_and(|result| Expr::from(result).ty() != result.ty) {
            return None;
        }
        let name = format!("{}_part{}", self.nest.name, self.nest.parts.len());
        let part =
            std::rc::Rc::new(Function { name, owner: self.nest.name.clone(), inputs, result, body: body.to_vec() });
        self.nest.parts.push(part.clone());
        Some(Stmt::Call(part))
    }
}
