//! Folding, and the values and types that must be known at compile time.

use raise_scop::Span;

use super::names::Entry;
use super::tree::{Body, Expr, ExprKind, Role};
use super::{Checker, MAX_ELEMENTS, Names, Progress, Result};
use crate::diagnostic::{Diagnostic, Reported};
use crate::evaluate::{self, Evaluator, Stuck};
use crate::library::Kind;
use crate::syntax::ast::{self, TypeKind};
use crate::types::{Integer, Precision, Type, Wrapping};
use crate::value::Value;

impl Checker {
    /// A new expression, which is a constant if it can be.
    pub(super) fn fold(&self, kind: ExprKind, ty: Type, span: Span) -> Expr {
        let expr = Expr { kind, ty, span };
        let may_be_constant = match &expr.kind {
            ExprKind::List(..) | ExprKind::Let(..) => true,
            _ => expr.operands().into_iter().all(|operand| self.is_known(operand)),
        };
        if may_be_constant { settle(Evaluator::folding(&self.definitions), expr) } else { expr }
    }

    /// Named lists and ranges stay as they are written, even where their values are known.
    fn is_known(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Variable(id) => !self.definitions[*id].is_assignable && self.definitions[*id].initial().is_some(),
            ExprKind::Range(low, high) => self.is_known(low) && self.is_known(high),
            kind => matches!(kind, ExprKind::Constant(_)),
        }
    }

    pub(super) fn require_constant(&mut self, names: &Names, expr: &Expr, what: &str) -> Result<Value> {
        let error = Diagnostic::error(expr.span, format!("{what} must be known at compile time"));
        Evaluator::required(&self.definitions).value(expr).map_err(|stuck| match stuck {
            Stuck::Variable(id, span) => {
                let (name, role) = (&self.definitions[id].name, self.definitions[id].role);
                names.report(match role {
                    Role::Unknown => Diagnostic::warning(span, format!("the parameter `{name}` needs a value"))
                        .help(format!("{what} depends on it")),
                    _ => error.label(span, format!("`{name}` is not a constant")),
                })
            }
            Stuck::Routine(id, span) => {
                let routine = &self.definitions[id];
                let why = if matches!(routine.body, Body::External) { "is external" } else { "needs this itself" };
                names.report(error.label(span, format!("`{}` {why}", routine.name)))
            }
            Stuck::Operator(span) => names.report(error.label(span, "only the program can compute this")),
            Stuck::Subscript { index, length, span } => names.error(span, out_of_range(index, length)),
            Stuck::OutOfSteps => names.report(error.help(format!("it takes more than {} steps", evaluate::MAX_STEPS))),
            Stuck::TooDeep => names.report(error.help(format!("it nests more than {} deep", evaluate::MAX_DEPTH))),
            Stuck::Faulty => Reported,
        })
    }

    /// The size of a type, or a rate. Orcc allows none of zero.
    pub(super) fn size(&mut self, names: &Names, expr: &ast::Expr, what: &str, least: i128) -> Result<usize> {
        let checked = self.integer(names, expr)?;
        self.checked_size(names, &checked, what, least)
    }

    pub(super) fn checked_size(&mut self, names: &Names, expr: &Expr, what: &str, least: i128) -> Result<usize> {
        let size = self.require_constant(names, expr, what)?.as_int().ok_or(Reported)?;
        let least = least.max(names.is_orcc().into());
        match usize::try_from(size) {
            _ if size < least => Err(names.error(expr.span, format!("{what} must be at least {least}, but is {size}"))),
            Ok(size @ ..=MAX_ELEMENTS) => Ok(size),
            _ => Err(names.error(expr.span, format!("{what} must be at most {MAX_ELEMENTS}, but is {size}"))),
        }
    }

    pub fn declared_type(&mut self, names: &Names, ty: &ast::Type) -> Result<Type> {
        Ok(match &ty.kind {
            TypeKind::Bool => Type::Bool,
            TypeKind::Char => Type::Int(Integer::CHAR),
            TypeKind::String => Type::String,
            TypeKind::Float(64) => Type::Float(Precision::Double),
            TypeKind::Float(_) => Type::Float(Precision::Single),
            TypeKind::Int { is_signed, size } => {
                let bits = size.as_ref().map_or(Ok(Integer::INT.bits), |size| self.bits(names, size))?;
                let declared = Integer { bits, is_signed: *is_signed };
                Type::Int(if self.wrapping == Wrapping::Container { declared.container() } else { declared })
            }
            TypeKind::List { element, size } => {
                let element = self.declared_type(names, element);
                let length = size.as_ref().map(|size| self.size(names, size, "the size of a list", 0)).transpose();
                list_type(names, element?, length?, ty.span)?
            }
            TypeKind::Named(name) => match names.resolve(&name.clone().into(), Kind::Type)? {
                (Entry::Type(ty), _) => ty,
                (Entry::Alias(alias), names) => self.alias(&names, alias)?,
                _ => return Err(Reported),
            },
            TypeKind::Unsupported(unsupported) => return Err(names.report(*unsupported)),
        })
    }

    fn bits(&mut self, names: &Names, size: &ast::Expr) -> Result<u32> {
        let (bits, most) = (self.size(names, size, "the size of an integer", 1)? as u32, Integer::MAX_BITS);
        if bits > most {
            self.warn(names, size.span, format!("an integer has at most {most} bits, so this size of {bits} is cut"));
        }
        Ok(bits.min(most))
    }

    pub(super) fn alias(&mut self, names: &Names, alias: &ast::Alias) -> Result<Type> {
        self.type_of(names, &alias.name, &alias.ty)
    }

    /// The type that a variable or an alias declares.
    pub(super) fn type_of(&mut self, names: &Names, name: &ast::Name, ty: &ast::Type) -> Result<Type> {
        let key = names.key(ty);
        match self.types.get(&key) {
            Some(Progress::Done(outcome)) => outcome.clone(),
            Some(Progress::Started) => Err(names.error(name.span, format!("the type of `{name}` depends on itself"))),
            None => {
                self.types.insert(key, Progress::Started);
                let outcome = self.nested(names, ty.span, |this| this.declared_type(names, ty));
                self.types.insert(key, Progress::Done(outcome.clone()));
                outcome
            }
        }
    }
}

/// The expression's value if it has one now, and otherwise itself.
pub(super) fn settle(mut evaluator: Evaluator, expr: Expr) -> Expr {
    let Ok(value) = evaluator.value(&expr) else { return expr };
    if expr.ty.lengths().is_some() {
        return Expr { kind: ExprKind::Constant(value), ..expr };
    }
    let ty = expr.ty.completed_by(&value.ty());
    Expr { kind: ExprKind::Constant(value.convert(&ty)), ty, span: expr.span }
}

pub(super) fn list_type(names: &Names, element: Type, length: Option<usize>, span: Span) -> Result<Type> {
    let ty = Type::list(element, length);
    match ty.count().or(length) {
        Some(count) if count > MAX_ELEMENTS => {
            Err(names.error(span, format!("a list may hold at most {MAX_ELEMENTS} elements")))
        }
        _ => Ok(ty),
    }
}

pub(super) fn out_of_range(index: i128, length: usize) -> String {
    format!("the subscript {index} is outside a list of {length}")
}
