//! Functions and procedures, and their calls.
//!
//! A parameter without a type or a length takes its argument's, and the routine is checked for each such choice.

use raise_scop::Span;

use super::names::{Entry, Key, Signature};
use super::tree::{Body, Expr, ExprKind, Role, Routine, RoutineId, Stmt, StmtKind};
use super::{Checker, Names, Result};
use crate::diagnostic::{Diagnostic, Reported};
use crate::library::Kind;
use crate::syntax::ast::{self, Linkage};
use crate::types::Type;

/// How deep a routine may call itself with ever new types.
const MAX_INSTANTIATIONS: usize = 100;

impl<'a> Signature<'a> {
    fn parts(self) -> (&'a ast::Name, Span, Linkage, &'a [ast::Variable]) {
        match self {
            Self::Function(it) => (&it.name, it.span, it.linkage, &it.parameters),
            Self::Procedure(it) => (&it.name, it.span, it.linkage, &it.parameters),
        }
    }

    fn key(self, names: &Names) -> Key {
        names.key(self.parts().0)
    }
}

impl Checker {
    /// Checks one that may never be called, if its declaration says enough.
    pub(super) fn check_routine(&mut self, names: &Names, signature: Signature) -> Result<()> {
        let declared = self.parameter_types(names, signature)?;
        let is_complete = |ty: &Type| ty.lengths().is_some() || signature.parts().2 != Linkage::Defined;
        let Some(types) = declared.into_iter().map(|ty| ty.filter(is_complete)).collect() else { return Ok(()) };
        let routine = self.instance(names, signature, types)?;
        if matches!(self.definitions[routine].body, Body::Faulty) { Err(Reported) } else { Ok(()) }
    }

    fn parameter_types(&mut self, names: &Names, signature: Signature) -> Result<Vec<Option<Type>>> {
        let (_, _, linkage, parameters) = signature.parts();
        self.each(parameters, |this, ast::Variable { name, ty, .. }| match ty {
            Some(ty) => this.signature_type(names, parameters, name, ty).map(Some),
            None if linkage == Linkage::Defined => Ok(None),
            None => Err(names.error(name.span, format!("`{name}` needs a type, as its routine is external"))),
        })
    }

    /// A length that depends on a parameter is left open.
    fn signature_type(
        &mut self,
        names: &Names,
        parameters: &[ast::Variable],
        name: &ast::Name,
        ty: &ast::Type,
    ) -> Result<Type> {
        match &ty.kind {
            ast::TypeKind::List { element, size: Some(size) } if mentions(size, parameters) => {
                Ok(Type::list(self.signature_type(names, parameters, name, element)?, None))
            }
            _ => self.apart(|this| this.type_of(names, name, ty)),
        }
    }

    pub(super) fn call(
        &mut self,
        names: &Names,
        path: &ast::Path,
        kind: Kind,
        arguments: &[ast::Expr],
        span: Span,
    ) -> Result<(RoutineId, Vec<Expr>)> {
        let found = names.resolve(path, kind);
        let given = self.each(arguments, |this, argument| this.expression(names, argument));
        let (Entry::Routine(signature), home) = found? else { return Err(Reported) };
        let (name, _, linkage, parameters) = signature.parts();
        if parameters.len() != arguments.len() {
            let (wanted, plural) = (parameters.len(), if parameters.len() == 1 { "" } else { "s" });
            let message = format!("`{name}` takes {wanted} argument{plural}, but gets {}", arguments.len());
            return Err(names.report(Diagnostic::error(span, message).label(name.span, "declared here")));
        }
        let declared = self.parameter_types(&home, signature)?;
        let passed = self.each(given?.into_iter().zip(declared), |this, (argument, declared)| {
            let ty = match declared {
                Some(ty) if linkage != Linkage::Defined => ty,
                Some(ty) => ty.completed_by(&argument.ty),
                None if argument.ty.is_list() => argument.ty.clone(),
                None => argument.ty.widened(),
            };
            this.require_convertible(names, &argument, &ty)?;
            let is_shorter = |(own, wanted): (Option<usize>, Option<usize>)| own.is_some() && own < wanted;
            if linkage == Linkage::Defined && argument.ty.dimensions().zip(ty.dimensions()).any(is_shorter) {
                let message =
                    format!("`{name}` takes a `{ty}`, and must not go past the end of this `{}`", argument.ty);
                this.warn(names, argument.span, message);
            }
            Ok((if ty.is_list() { argument } else { this.convert(argument, &ty) }, ty))
        })?;
        let (arguments, types) = passed.into_iter().unzip();
        Ok((self.instance(&home, signature, types)?, arguments))
    }

    pub(super) fn result_of(&self, names: &Names, id: RoutineId, span: Span) -> Result<Type> {
        let routine = &self.definitions[id];
        routine.result.clone().ok_or_else(|| match routine.body {
            Body::Faulty => Reported,
            Body::External => names.error(span, format!("`{}` needs a result type, as it is external", routine.name)),
            _ => names.error(span, format!("`{}` needs a result type, as it calls itself", routine.name)),
        })
    }

    fn instance(&mut self, names: &Names, signature: Signature, types: Vec<Type>) -> Result<RoutineId> {
        let (key, (name, span, linkage, parameters)) = ((signature.key(names), types), signature.parts());
        if let Some(known) = self.routines.get(&key) {
            return Ok(*known);
        }
        let result = match signature {
            Signature::Function(ast::Function { result: Some(ty), .. }) => {
                Some(self.signature_type(names, parameters, name, ty)?)
            }
            _ => None,
        };
        let open = self.parameter_types(names, signature)?.into_iter().zip(&key.1);
        let is_open = usize::from(open.into_iter().any(|(declared, ty)| declared.as_ref() != Some(ty)));
        if self.instantiations + is_open > MAX_INSTANTIATIONS {
            return Err(names.error(name.span, format!("`{name}` calls itself with ever new types")));
        } else if linkage != Linkage::Defined && result.as_ref().is_some_and(Type::is_list) {
            return Err(names.error(name.span, format!("`{name}` is external, and cannot return a list")));
        }
        let bound = parameters.iter().zip(&key.1).map(|(it, ty)| self.add_bound(&it.name, ty.clone(), Role::Parameter));
        let (parameters, id) = (bound.collect(), RoutineId(self.definitions.routines.len()));
        let body = if linkage == Linkage::Defined { Body::BeingChecked } else { Body::External };
        self.definitions.routines.push(Routine { name: name.text.clone(), span, linkage, parameters, result, body });
        self.routines.insert(key, id);
        if linkage == Linkage::Defined {
            self.instantiations += is_open;
            let body = self.apart(|this| this.strictly(|this| this.body(names, signature, id)));
            self.instantiations -= is_open;
            self.definitions[id].body = self.keep(body).unwrap_or(Body::Faulty);
        }
        Ok(id)
    }

    fn body(&mut self, names: &Names, signature: Signature, id: RoutineId) -> Result<Body> {
        let (name, span, _, parameters) = signature.parts();
        let bound = parameters.iter().zip(&self.definitions[id].parameters);
        let bound = bound.map(|(parameter, id)| (&parameter.name, Entry::Checked(Ok(*id)))).collect();
        match signature {
            Signature::Procedure(procedure) => {
                let (names, variables) = self.locals(names, bound, &procedure.variables);
                let kind = StmtKind::Block(variables, self.statements(&names, &procedure.body));
                Ok(Body::Statements(vec![Stmt { kind, span }]))
            }
            Signature::Function(function) => {
                let (names, variables) = self.locals(names, bound, &function.variables);
                let body = function.body.as_ref();
                let body = body.ok_or_else(|| names.error(name.span, format!("`{name}` needs a body")))?;
                let mut value = self.expression(&names, body)?;
                if let Some(declared) = &self.definitions[id].result {
                    value = self.coerce(&names, value, declared)?;
                }
                let (ty, span) = (value.ty.clone(), value.span);
                self.definitions[id].result = Some(ty.clone());
                Ok(Body::Value(match variables.is_empty() {
                    true => value,
                    false => Expr { kind: ExprKind::Let(variables, value.into()), ty, span },
                }))
            }
        }
    }
}

fn mentions(size: &ast::Expr, parameters: &[ast::Variable]) -> bool {
    match &size.kind {
        ast::ExprKind::Variable(path) => parameters.iter().any(|it| path.simple() == Some(&it.name.text)),
        ast::ExprKind::Unary(_, operand) => mentions(operand, parameters),
        ast::ExprKind::Binary(_, left, right) => mentions(left, parameters) || mentions(right, parameters),
        ast::ExprKind::Call(_, arguments) => arguments.iter().any(|argument| mentions(argument, parameters)),
        _ => false,
    }
}
