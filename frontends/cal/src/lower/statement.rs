//! Statements, and the variables that blocks declare.

use raise_scop as scop;

use super::interval::Interval;
use super::place::Place;
use super::usage::may_read;
use super::{Binding, Lowering};
use crate::check::tree::{Expr, ExprKind, Stmt, StmtKind, VariableId};
use crate::types::Type;

impl Lowering<'_> {
    pub(super) fn statements(&mut self, body: &[Stmt]) {
        body.iter().for_each(|stmt| self.at(stmt.span, |this| this.statement(stmt)));
    }

    fn statement(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Assign(target, value) => self.assign(target, value),
            StmtKind::Call(routine, arguments) => _ = self.call(*routine, arguments, None),
            StmtKind::Print(pieces) => self.print(pieces),
            StmtKind::If(condition, then, otherwise) => {
                let condition = self.scalar(condition);
                self.branch(condition, |this| this.statements(then), |this| this.statements(otherwise));
            }
            StmtKind::While(condition, body) => {
                self.site(stmt.span, |this| this.repeat(|this| this.scalar(condition), |this| this.statements(body)));
            }
            StmtKind::Foreach(generators, body) => {
                self.site(stmt.span, |this| {
                    this.generate(generators, Some(body), None, &mut |this, _| this.statements(body));
                });
            }
            StmtKind::Block(variables, body) => {
                self.declare(variables);
                self.statements(body);
            }
        }
    }

    fn assign(&mut self, target: &Expr, value: &Expr) {
        if let ExprKind::Variable(id) = &target.kind
            && let Binding::Scalar(variable, _) = self.bindings[id].clone()
        {
            let value = self.scalar(value);
            return self.set(&variable, value);
        }
        let place = self.place(target);
        if !target.ty.is_list() {
            return self.store_value(place, value);
        }
        let place = self.pin(place);
        if !target.root().is_some_and(|root| may_read(self.definitions, value, root)) {
            return self.fill(&place, value);
        }
        // The list may need elements that it replaces. If its length is unknown, so is which those are.
        let place = place.within(&value.ty);
        let copy = match value.ty.lengths() {
            Some(_) => self.array("new", value.ty.scalar(), &place.layout.lengths()),
            None => self.duplicate("new", &place, &value.ty),
        };
        self.fill(&copy, value);
        self.copy(&place, &copy);
    }

    pub(super) fn declare(&mut self, variables: &[VariableId]) {
        for &id in variables {
            let variable = &self.definitions[id];
            let Some(value) = &variable.value else { continue };
            self.at(variable.span, |this| match &variable.ty {
                Type::List(..) => {
                    let known = value.constant().filter(|_| !this.usage.is_written(id));
                    let table = known.and_then(|known| this.table(&variable.name, known, &value.ty));
                    let place = table.unwrap_or_else(|| this.computed(&variable.name, value));
                    this.bindings.insert(id, Binding::List(place));
                }
                ty => {
                    let values = matches!(ty, Type::Int(_)).then(|| this.interval(value));
                    let value = this.scalar(value);
                    this.bind(id, value, values);
                }
            });
        }
    }

    /// Starts the life of a scalar.
    pub(super) fn bind(&mut self, id: VariableId, value: scop::Expr, values: Option<Interval>) {
        let name = &self.definitions[id].name;
        let binding = match self.usage.is_written(id) {
            true => Binding::Scalar(self.define(name, value), None),
            false => Binding::Scalar(self.freeze(name, value), values),
        };
        self.bindings.insert(id, binding);
    }

    /// Starts the life of a variable that has the value at a place. A list stays there unless it is written.
    pub(super) fn bind_to(&mut self, id: VariableId, place: Place) {
        let variable = &self.definitions[id];
        if variable.ty.is_list() {
            let is_written = self.usage.is_written(id);
            let place = if is_written { self.duplicate(&variable.name, &place, &variable.ty) } else { place };
            self.bindings.insert(id, Binding::List(place));
        } else {
            let value = self.load(place);
            self.bind(id, value, None);
        }
    }
}
