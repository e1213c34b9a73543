//! Declarations of variables, and their uses.

use raise_scop::Span;

use super::constant::settle;
use super::names::{Entry, Origin};
use super::tree::{Expr, ExprKind, Role, Variable, VariableId};
use super::{Argument, Checker, Given, Names, Progress, Result};
use crate::diagnostic::{Diagnostic, Reported};
use crate::evaluate::Evaluator;
use crate::library::Kind;
use crate::syntax::ast;
use crate::types::Type;
use crate::value::Value;

impl Checker {
    pub(super) fn add(&mut self, variable: Variable) -> VariableId {
        self.definitions.variables.push(variable);
        VariableId(self.definitions.variables.len() - 1)
    }

    /// A variable that gets its value from outside its declaration.
    pub(super) fn add_bound(&mut self, name: &ast::Name, ty: Type, role: Role) -> VariableId {
        self.add(Variable { name: name.text.clone(), span: name.span, ty, role, is_assignable: true, value: None })
    }

    /// Declares local variables beside those of `bound`, and gives them in an order in which they can be initialised.
    pub(super) fn locals<'a>(
        &mut self,
        names: &Names<'a>,
        bound: Vec<(&ast::Name, Entry<'a>)>,
        variables: &'a [ast::Variable],
    ) -> (Names<'a>, Vec<VariableId>) {
        let entries = variables.iter().map(|variable| (&variable.name, Entry::Variable(variable, Origin::Local)));
        let names = self.declare(names, bound.into_iter().chain(entries));
        let checked = self.variables_in_order(&names, variables, &Origin::Local);
        (names, checked)
    }

    pub(super) fn variables_in_order(
        &mut self,
        names: &Names,
        variables: &[ast::Variable],
        origin: &Origin,
    ) -> Vec<VariableId> {
        let mut checked = Vec::new();
        for variable in variables {
            let outcome = self.variable(names, variable, origin, variable.name.span);
            checked.extend(self.keep(outcome));
        }
        checked.sort();
        checked
    }

    pub(super) fn variable(
        &mut self,
        names: &Names,
        variable: &ast::Variable,
        origin: &Origin,
        used_at: Span,
    ) -> Result<VariableId> {
        let (key, name) = (names.key(variable), &variable.name);
        match self.variables.get(&key) {
            Some(Progress::Done(outcome)) => *outcome,
            Some(Progress::Started) => {
                let error = Diagnostic::error(used_at, format!("the value of `{name}` depends on itself"));
                Err(names.report(error.label(name.span, "declared here")))
            }
            None => {
                self.variables.insert(key, Progress::Started);
                let outcome = match origin {
                    Origin::Local => self.define(names, variable, origin),
                    _ => self.apart(|this| this.define(names, variable, origin)),
                };
                self.variables.insert(key, Progress::Done(outcome));
                outcome
            }
        }
    }

    fn define(&mut self, names: &Names, variable: &ast::Variable, origin: &Origin) -> Result<VariableId> {
        let name = &variable.name;
        let is_assignable = !variable.is_constant && matches!(origin, Origin::State | Origin::Local);
        let declared = variable.ty.as_ref().map(|ty| self.type_of(names, name, ty)).transpose();
        let value = match (origin, &variable.value) {
            (Origin::Parameter(Some(Argument { given: Given::Value(value), span, .. })), _) => {
                Some(Ok(Expr::of(value.clone(), *span)))
            }
            (_, value) => value.as_ref().map(|value| self.expression(names, value)),
        };
        let mut role = if matches!(origin, Origin::Local) { Role::Local } else { Role::State };
        let (ty, value) = match (declared?, value) {
            (Some(ty), Some(value)) => {
                match value.and_then(|value| self.initial(names, value, Some(&ty), role, is_assignable)) {
                    Ok(value) => (value.ty.clone(), Some(value)),
                    Err(reported) if is_assignable && ty.lengths().is_some() => {
                        self.fail(reported);
                        (ty.clone(), Some(Expr { kind: ExprKind::Constant(Value::zero(&ty)), ty, span: name.span }))
                    }
                    Err(reported) => return Err(reported),
                }
            }
            (None, Some(value)) => {
                let value = value?;
                let ty = is_assignable.then(|| value.ty.widened());
                let value = self.initial(names, value, ty.as_ref(), role, is_assignable)?;
                (value.ty.clone(), Some(value))
            }
            (ty, None) if matches!(origin, Origin::Parameter(_)) => {
                let missing = Diagnostic::warning(name.span, format!("the parameter `{name}` needs a value"));
                role = Role::Unknown;
                (ty.filter(|ty| ty.lengths().is_some()).ok_or_else(|| names.report(missing))?, None)
            }
            (Some(_), None) if !is_assignable => {
                return Err(names.error(name.span, format!("the constant `{name}` needs a value")));
            }
            (Some(ty), None) if ty.lengths().is_none() => {
                return Err(names.error(name.span, format!("the list `{name}` needs a size or a value")));
            }
            (Some(ty), None) => {
                let zero = Expr { kind: ExprKind::Constant(Value::zero(&ty)), ty: ty.clone(), span: name.span };
                (ty, (role == Role::Local).then_some(zero))
            }
            (None, None) => return Err(names.error(name.span, format!("`{name}` needs a type or a value"))),
        };
        Ok(self.add(Variable { name: name.text.clone(), span: name.span, ty, role, is_assignable, value }))
    }

    fn initial(
        &mut self,
        names: &Names,
        mut value: Expr,
        ty: Option<&Type>,
        role: Role,
        is_assignable: bool,
    ) -> Result<Expr> {
        if role == Role::State {
            let is_unset = |read: &&Expr| matches!(read.kind, ExprKind::Variable(id) if self.definitions[id].role == role && self.definitions[id].value.is_none());
            if let Some(read) =
                self.definitions.walk([&value]).find(is_unset).filter(|_| names.is_orcc() && !is_assignable)
            {
                return Err(names.error(read.span, "a constant cannot depend on a variable that has no initial value"));
            }
            value = settle(Evaluator::at_start(&self.definitions), value);
        }
        let Some(ty) = ty else { return Ok(value) };
        if let (Some(number), Type::Int(integer)) = (value.as_int(), ty)
            && role == Role::State
            && integer.wrap(number) != number
        {
            // Orcc puts the value of a constant in place of its name, and its programs rely on that.
            if names.is_orcc() && !is_assignable {
                return Ok(value);
            }
            self.warn(names, value.span, format!("{number} does not fit `{ty}`, and becomes {}", integer.wrap(number)));
        }
        self.coerce(names, value, ty)
    }

    pub(super) fn read(&mut self, names: &Names, path: &ast::Path) -> Result<Expr> {
        let id = match names.resolve(path, Kind::Variable)? {
            (Entry::Value(value), _) => return Ok(Expr::of(value, path.span)),
            (Entry::Checked(id), _) => id?,
            (Entry::Variable(variable, origin), names) => self.variable(&names, variable, &origin, path.span)?,
            _ => return Err(Reported),
        };
        let variable = &self.definitions[id];
        let kind = match variable.initial() {
            Some(value) if !variable.is_assignable && !variable.ty.is_list() => ExprKind::Constant(value.clone()),
            _ => ExprKind::Variable(id),
        };
        Ok(Expr { kind, ty: variable.ty.clone(), span: path.span })
    }

    /// The length that a variable's type declares, which does not need its value.
    pub(super) fn declared_length(&mut self, names: &Names, expr: &ast::Expr) -> Result<Option<usize>> {
        if let ast::ExprKind::Variable(path) = &expr.kind
            && let (Entry::Variable(ast::Variable { name, ty: Some(ty), .. }, _), names) =
                names.resolve(path, Kind::Variable)?
            && let Type::List(_, length) = self.type_of(&names, name, ty)?
        {
            return Ok(length);
        }
        Ok(None)
    }

    pub(super) fn old(&mut self, names: &Names, name: &ast::Name, span: Span) -> Result<Expr> {
        let current = Expr { span, ..self.read(names, &name.clone().into())? };
        let Some(snapshots) = &self.snapshots else {
            return Err(names.error(span, "`old` is only allowed in an action"));
        };
        let Some(id) = current.root().filter(|id| self.definitions[*id].is_assignable) else { return Ok(current) };
        if self.definitions[id].role != Role::State {
            return Err(names.error(span, format!("`{name}` has no old value, as it is no variable of the actor")));
        }
        let copy = snapshots.iter().find(|(original, _)| *original == id).map(|(_, copy)| *copy).unwrap_or_else(|| {
            let (name, ty, value) = (format!("old_{name}"), current.ty.clone(), Some(current.clone()));
            let copy = self.add(Variable { name, span, ty, role: Role::Local, is_assignable: false, value });
            self.snapshots.get_or_insert_default().push((id, copy));
            copy
        });
        Ok(Expr { kind: ExprKind::Variable(copy), ..current })
    }
}
