//! Gives the variables of a block names that nothing else has.

use std::collections::HashSet;

use crate::syntax::ast::{Expr, ExprKind, Generator, Path, Place, Stmt, StmtKind, Type, TypeKind, Variable};

/// Inner declarations of the same names change too, so they go on hiding what they hid.
pub struct Renaming {
    names: HashSet<String>,
    suffix: String,
}

impl Renaming {
    pub fn new(variables: &[Variable], number: usize) -> Self {
        Self {
            names: variables.iter().map(|variable| variable.name.text.clone()).collect(),
            suffix: format!("${number}"),
        }
    }

    fn name(&self, name: &mut String) {
        if self.names.contains(name) {
            name.push_str(&self.suffix);
        }
    }

    fn path(&self, path: &mut Path) {
        if let [name] = &mut path.parts[..] {
            self.name(name);
        }
    }

    pub fn variables(&self, variables: &mut [Variable]) {
        for Variable { name, ty, value, .. } in variables {
            self.name(&mut name.text);
            ty.iter_mut().for_each(|ty| self.ty(ty));
            self.expressions(value);
        }
    }

    fn generators(&self, generators: &mut [Generator]) {
        for Generator { name, ty, collection, filters } in generators {
            self.name(&mut name.text);
            ty.iter_mut().for_each(|ty| self.ty(ty));
            self.expressions(filters.iter_mut().chain([collection]));
        }
    }

    fn ty(&self, ty: &mut Type) {
        if let TypeKind::List { element, .. } = &mut ty.kind {
            self.ty(element);
        }
        if let TypeKind::Int { size, .. } | TypeKind::List { size, .. } = &mut ty.kind {
            self.expressions(size.as_deref_mut());
        }
    }

    fn place(&self, place: &mut Place) {
        self.path(&mut place.variable);
        self.expressions(&mut place.indices);
    }

    pub fn statements(&self, statements: &mut [Stmt]) {
        for statement in statements {
            match &mut statement.kind {
                StmtKind::Assign(place, value) => {
                    self.place(place);
                    self.expression(value);
                }
                StmtKind::Call(_, arguments) => self.expressions(arguments),
                StmtKind::If(branches, otherwise) => {
                    for (condition, body) in branches {
                        self.expression(condition);
                        self.statements(body);
                    }
                    self.statements(otherwise);
                }
                StmtKind::While(condition, body) => {
                    self.expression(condition);
                    self.statements(body);
                }
                StmtKind::Foreach(generators, body) => {
                    self.generators(generators);
                    self.statements(body);
                }
                StmtKind::Block(variables, body) => {
                    self.variables(variables);
                    self.statements(body);
                }
                StmtKind::Read(pattern) => {
                    pattern.tokens.iter_mut().for_each(|place| self.place(place));
                    self.expressions(&mut pattern.repeat);
                }
                StmtKind::Write(pattern) => self.expressions(pattern.tokens.iter_mut().chain(&mut pattern.repeat)),
                StmtKind::Unsupported(_) => {}
            }
        }
    }

    fn expressions<'e>(&self, expressions: impl IntoIterator<Item = &'e mut Expr>) {
        expressions.into_iter().for_each(|expression| self.expression(expression));
    }

    fn expression(&self, expression: &mut Expr) {
        match &mut expression.kind {
            ExprKind::Variable(path) => self.path(path),
            ExprKind::Old(name) => self.name(&mut name.text),
            ExprKind::Call(_, arguments) => self.expressions(arguments),
            ExprKind::Unary(_, operand) => self.expression(operand),
            ExprKind::Index(left, right) | ExprKind::Binary(_, left, right) | ExprKind::Range(left, right) => {
                self.expressions([&mut **left, right]);
            }
            ExprKind::If(branches, otherwise) => {
                self.expressions(branches.iter_mut().flat_map(|(condition, value)| [condition, value]));
                self.expression(otherwise);
            }
            ExprKind::List(elements, generators) => {
                self.expressions(elements);
                self.generators(generators);
            }
            ExprKind::Let(variables, body) => {
                self.variables(variables);
                self.expression(body);
            }
            ExprKind::Cast(operand, ty) => {
                self.expression(operand);
                self.ty(ty);
            }
            ExprKind::Bool(_) | ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Char(_) | ExprKind::String(_) => {}
            ExprKind::Unsupported(_) => {}
        }
    }
}
