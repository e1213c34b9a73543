//! Statements.

use raise_scop::Span;

use super::names::{Entry, Signature};
use super::tree::{Expr, ExprKind, Generator, Role, Stmt, StmtKind, statements};
use super::{Checker, Names, Result};
use crate::library::Kind;
use crate::syntax::ast::{self, BinaryOp};
use crate::types::Type;
use crate::value::Value;

impl Checker {
    pub(super) fn statements(&mut self, names: &Names, body: &[ast::Stmt]) -> Vec<Stmt> {
        let checked = body.iter().filter_map(|stmt| {
            let kind = self.statement(names, stmt);
            self.keep(kind).map(|kind| Stmt { kind, span: stmt.span })
        });
        checked.collect()
    }

    fn statement(&mut self, names: &Names, stmt: &ast::Stmt) -> Result<StmtKind> {
        Ok(match &stmt.kind {
            ast::StmtKind::Assign(place, value) => {
                let (target, value) = (self.target(names, place), self.expression(names, value));
                let (target, value) = (target?, value?);
                self.require_convertible(names, &value, &target.ty)?;
                let ty = match (&value.ty, &target.ty) {
                    (Type::List(_, length), Type::List(element, _)) => Type::List(element.clone(), *length),
                    _ => target.ty.clone(),
                };
                StmtKind::Assign(target, self.convert(value, &ty))
            }
            ast::StmtKind::Call(path, arguments) if is_print(names, path)? => self.print(names, path, arguments)?,
            ast::StmtKind::Call(path, arguments) => {
                let (routine, arguments) = self.call(names, path, Kind::Procedure, arguments, stmt.span)?;
                StmtKind::Call(routine, arguments)
            }
            ast::StmtKind::If(cases, otherwise) => {
                let cases = self.cases(names, cases, otherwise, |this, body| Ok(this.statements(names, body)))?;
                StmtKind::Block(Vec::new(), chain(cases, stmt.span))
            }
            ast::StmtKind::While(condition, body) => {
                let (condition, body) = (self.condition(names, condition), self.statements(names, body));
                StmtKind::While(condition?, body)
            }
            ast::StmtKind::Foreach(generators, body) => {
                let (names, generators) = self.generators(names, generators);
                let is_empty = generators.iter().flatten().any(|it| it.collection.ty.count() == Some(0));
                let body = self.unreachable_if(is_empty, |this| this.statements(&names, body));
                match &generators?[..] {
                    [only]
                        if names.is_orcc()
                            && let Some(ends) = self.steered_range(only, &body) =>
                    {
                        self.counting_loop(&names, only, ends, body, stmt.span)?
                    }
                    generators => StmtKind::Foreach(generators.into(), body),
                }
            }
            ast::StmtKind::Block(variables, body) => {
                let (names, variables) = self.locals(names, Vec::new(), variables);
                StmtKind::Block(variables, self.statements(&names, body))
            }
            ast::StmtKind::Read(_) | ast::StmtKind::Write(_) => {
                return Err(names.error(stmt.span, "only a process description reads and writes ports in statements"));
            }
            ast::StmtKind::Unsupported(unsupported) => return Err(names.report(*unsupported)),
        })
    }

    /// The ends of a range, if the body of its loop assigns the counter, or a local scalar that the last end names.
    fn steered_range(&self, generator: &Generator, body: &[Stmt]) -> Option<[Expr; 2]> {
        let (ExprKind::Range(low, high), []) = (&generator.collection.kind, &generator.filters[..]) else {
            return None;
        };
        let named = self.definitions.named([&**high]);
        let steers = |id| id == generator.variable || (named.contains(&id) && self.definitions[id].role != Role::State);
        let is_steered = statements(body).any(|stmt| {
            matches!(stmt.kind, StmtKind::Assign(Expr { kind: ExprKind::Variable(id), ref ty, .. }, _) if !ty.is_list() && steers(id))
        });
        is_steered.then(|| [(**low).clone(), (**high).clone()])
    }

    /// In Orcc a `foreach` is a `while`, and programs skip iterations or leave early by assigning what it tests.
    fn counting_loop(
        &mut self,
        names: &Names,
        generator: &Generator,
        [low, high]: [Expr; 2],
        mut body: Vec<Stmt>,
        span: Span,
    ) -> Result<StmtKind> {
        let (id, ty) = (generator.variable, self.definitions[generator.variable].ty.clone());
        self.definitions.variables[id.0].value = Some(self.convert(low, &ty));
        let counter = Expr { kind: ExprKind::Variable(id), ty: ty.clone(), span: generator.span };
        let goes_on = self.operate(names, BinaryOp::LessEqual, counter.clone(), high, generator.span)?;
        let next = self.operate(names, BinaryOp::Add, counter.clone(), Expr::of(Value::Int(1), span), span)?;
        body.push(Stmt { kind: StmtKind::Assign(counter, self.convert(next, &ty)), span: generator.span });
        Ok(StmtKind::Block(vec![id], vec![Stmt { kind: StmtKind::While(goes_on, body), span }]))
    }

    fn target(&mut self, names: &Names, place: &ast::Place) -> Result<Expr> {
        let (path, variable) = (&place.variable, self.read(names, &place.variable));
        let indices = self.each(&place.indices, |this, index| this.integer(names, index));
        let variable = variable?;
        if !variable.root().is_some_and(|id| self.definitions[id].is_assignable) {
            return Err(names.error(path.span, format!("`{path}` is a constant, and cannot be assigned")));
        }
        indices?.into_iter().try_fold(variable, |list, index| match list.ty {
            Type::String => Err(names.error(place.span, "the characters of a string cannot be assigned")),
            _ => self.element(names, list, index, place.span),
        })
    }

    fn print(&mut self, names: &Names, path: &ast::Path, arguments: &[ast::Expr]) -> Result<StmtKind> {
        let mut pieces = self.each(arguments, |this, argument| this.expression(names, argument))?;
        if let [_, extra, ..] = arguments {
            return Err(names.error(extra.span, format!("`{path}` takes at most 1 argument")));
        } else if path.last() == "println" {
            pieces.push(Expr::of(Value::String("\n".into()), path.span));
        }
        Ok(StmtKind::Print(pieces))
    }
}

/// A program's own definition takes the place of the built-in one, but a mere declaration does not.
fn is_print(names: &Names, path: &ast::Path) -> Result<bool> {
    Ok(matches!(path.last(), "print" | "println")
        && match names.find(path, Kind::Procedure)? {
            Some((Entry::Routine(Signature::Procedure(own)), _)) => own.linkage != ast::Linkage::Defined,
            _ => path.simple().is_some(),
        })
}

/// Nests the cases of an `if`, without those that a constant rules out.
fn chain(cases: Vec<(Option<Expr>, Vec<Stmt>)>, span: Span) -> Vec<Stmt> {
    cases.into_iter().rev().fold(Vec::new(), |rest, (condition, body)| match condition {
        Some(condition) if condition.constant().is_none() => {
            vec![Stmt { kind: StmtKind::If(condition, body, rest), span }]
        }
        Some(condition) if condition.constant() == Some(&Value::Bool(false)) => rest,
        _ => body,
    })
}
