//! Expressions, and the conversions between types.

use raise_scop::Span;

use super::constant::out_of_range;
use super::tree::{Expr, ExprKind};
use super::{Checker, Names, Result, widths};
use crate::diagnostic::{Diagnostic, Reported};
use crate::library::Kind;
use crate::syntax::ast;
use crate::types::{Integer, Precision, Type};
use crate::value::Value;

impl Checker {
    pub(super) fn expression(&mut self, names: &Names, expr: &ast::Expr) -> Result<Expr> {
        let span = expr.span;
        self.nested(names, span, |this| match &expr.kind {
            ast::ExprKind::Bool(value) => Ok(Expr::of(Value::Bool(*value), span)),
            ast::ExprKind::Int(value) if Integer::of(*value).bits > Integer::MAX_BITS => {
                Err(names.error(span, format!("this integer has more than {} bits", Integer::MAX_BITS)))
            }
            ast::ExprKind::Int(value) => Ok(Expr::of(Value::Int(*value), span)),
            ast::ExprKind::Char(value) => Ok(Expr::of(Value::Int(u32::from(*value).into()), span)),
            ast::ExprKind::Float(value) => Ok(Expr::of(Value::float(*value), span)),
            ast::ExprKind::String(text) => {
                Ok(Expr::of(Value::String(text.split('\0').next().unwrap_or_default().into()), span))
            }
            ast::ExprKind::Variable(path) => this.read(names, path),
            ast::ExprKind::Old(name) => this.old(names, name, span),
            ast::ExprKind::Index(list, index) => {
                let (list, index) = (this.expression(names, list), this.integer(names, index));
                this.element(names, list?, index?, span)
            }
            ast::ExprKind::Call(path, arguments) => {
                let (routine, arguments) = this.call(names, path, Kind::Function, arguments, span)?;
                let ty = this.result_of(names, routine, span)?;
                Ok(this.fold(ExprKind::Call(routine, arguments), ty, span))
            }
            ast::ExprKind::Unary(op, operand) => this.unary(names, *op, operand, span),
            ast::ExprKind::Binary(op, left, right) => this.binary(names, *op, [left, right], span),
            ast::ExprKind::Range(low, high) => this.range(names, low, high, span),
            ast::ExprKind::If(cases, otherwise) => this.choice(names, cases, otherwise, span),
            ast::ExprKind::List(elements, generators) => this.list(names, elements, generators, span),
            ast::ExprKind::Let(variables, body) => this.strictly(|this| {
                let (names, variables) = this.locals(names, Vec::new(), variables);
                let body = this.expression(&names, body)?;
                let ty = body.ty.clone();
                Ok(this.fold(ExprKind::Let(variables, body.into()), ty, span))
            }),
            ast::ExprKind::Cast(operand, ty) => {
                let (operand, ty) = (this.expression(names, operand), this.declared_type(names, ty));
                this.cast(names, Expr { span, ..operand? }, &ty?)
            }
            ast::ExprKind::Unsupported(unsupported) => Err(names.report(*unsupported)),
        })
    }

    pub(super) fn integer(&mut self, names: &Names, expr: &ast::Expr) -> Result<Expr> {
        let checked = self.expression(names, expr)?;
        match &checked.ty {
            Type::Int(_) => Ok(checked),
            found => Err(names.error(expr.span, format!("expected an integer, but this is `{found}`"))),
        }
    }

    pub(super) fn condition(&mut self, names: &Names, expr: &ast::Expr) -> Result<Expr> {
        let checked = self.expression(names, expr)?;
        self.coerce(names, checked, &Type::Bool)
    }

    pub(super) fn element(&mut self, names: &Names, list: Expr, index: Expr, span: Span) -> Result<Expr> {
        let (element, length) = match &list.ty {
            Type::List(element, length) => ((**element).clone(), *length),
            Type::String => (Type::Int(Integer::CHAR), None),
            found => return Err(names.error(list.span, format!("a subscript needs a list, but this is `{found}`"))),
        };
        if let (Some(position), Some(length)) = (index.as_int(), length)
            && !(0..length as i128).contains(&position)
        {
            self.warn(names, index.span, out_of_range(position, length));
        }
        Ok(self.fold(ExprKind::Index(list.into(), index.into()), element, span))
    }

    /// The conditions of an `if` with what each guards, and then what is left.
    pub(super) fn cases<Arm, Checked>(
        &mut self,
        names: &Names,
        cases: &[(ast::Expr, Arm)],
        otherwise: &Arm,
        mut check: impl FnMut(&mut Self, &Arm) -> Result<Checked>,
    ) -> Result<Vec<(Option<Expr>, Checked)>> {
        let mut is_decided = false;
        let all = cases.iter().map(|(condition, arm)| (Some(condition), arm)).chain([(None, otherwise)]);
        self.each(all, |this, (condition, arm)| {
            let condition = condition.map(|it| this.unreachable_if(is_decided, |this| this.condition(names, it)));
            let known = condition.iter().flatten().find_map(Expr::constant).cloned();
            let arm = this.unreachable_if(is_decided || known == Some(Value::Bool(false)), |this| check(this, arm));
            is_decided |= known == Some(Value::Bool(true));
            Ok((condition.transpose()?, arm?))
        })
    }

    fn choice(
        &mut self,
        names: &Names,
        cases: &[(ast::Expr, ast::Expr)],
        otherwise: &ast::Expr,
        span: Span,
    ) -> Result<Expr> {
        let cases = self.cases(names, cases, otherwise, |this, arm| this.expression(names, arm))?;
        let ty = common_type(names, cases.iter().map(|(_, arm)| arm))?;
        let mut whole: Option<Expr> = None;
        for (condition, arm) in cases.into_iter().rev() {
            let arm = self.convert(arm, &ty);
            whole = Some(match condition.zip(whole) {
                Some((condition, rest)) => match condition.constant() {
                    Some(Value::Bool(false)) => rest,
                    Some(_) => arm,
                    None => {
                        Expr { kind: ExprKind::If(condition.into(), arm.into(), rest.into()), ty: ty.clone(), span }
                    }
                },
                None => arm,
            });
        }
        whole.map(|whole| Expr { span, ..whole }).ok_or(Reported)
    }

    fn cast(&mut self, names: &Names, operand: Expr, ty: &Type) -> Result<Expr> {
        match (&operand.ty, ty) {
            (Type::Bool, Type::Int(_)) | (Type::Int(_), Type::Bool) => Ok(self.convert(operand, ty)),
            (from, to) if is_convertible(from, to, true) => {
                let ty = ty.completed_by(from);
                Ok(self.convert(operand, &ty))
            }
            (from, to) => Err(names.error(operand.span, format!("`{from}` cannot be cast to `{to}`"))),
        }
    }

    pub(super) fn require_convertible(&self, names: &Names, expr: &Expr, ty: &Type) -> Result<()> {
        if is_convertible(&expr.ty, ty, !names.is_orcc()) {
            return Ok(());
        }
        Err(names.report(Diagnostic::error(expr.span, format!("expected `{ty}`, but this is `{}`", expr.ty))))
    }

    /// The conversion of a value that is assigned, passed, returned or sent.
    pub(super) fn coerce(&self, names: &Names, expr: Expr, ty: &Type) -> Result<Expr> {
        self.require_convertible(names, &expr, ty)?;
        let ty = ty.completed_by(&expr.ty);
        Ok(self.convert(expr, &ty))
    }

    pub(super) fn convert(&self, expr: Expr, ty: &Type) -> Expr {
        let span = expr.span;
        if expr.ty == *ty { expr } else { self.fold(ExprKind::Convert(expr.into()), ty.clone(), span) }
    }
}

/// Orcc lets no float lose precision unasked.
fn is_convertible(from: &Type, to: &Type, may_round: bool) -> bool {
    match (from, to) {
        (Type::Float(Precision::Double), Type::Float(Precision::Single)) | (Type::Float(_), Type::Int(_)) => may_round,
        (Type::List(_, Some(0)), Type::List(..)) => true,
        (Type::List(from, given), Type::List(to, room)) => {
            given.zip(*room).is_none_or(|(given, room)| given <= room) && is_convertible(from, to, may_round)
        }
        _ => from.can_flow_to(to),
    }
}

/// Of the arms of an `if`, or the elements of a list.
pub(super) fn common_type<'e>(names: &Names, values: impl Iterator<Item = &'e Expr> + Clone) -> Result<Type> {
    let mut types = values.clone();
    let Some(first) = types.next() else { return Ok(Type::Int(Integer::of(0))) };
    let joined = types.try_fold(first.ty.clone(), |all, next| {
        all.join(&next.ty).ok_or_else(|| {
            let error = Diagnostic::error(next.span, format!("expected `{all}`, but this is `{}`", next.ty));
            names.report(error.label(first.span, "as this is"))
        })
    })?;
    let has_signed = values.clone().any(|value| matches!(value.ty, Type::Int(Integer { is_signed: true, .. })));
    Ok(match joined {
        Type::Int(Integer::UNSIGNED_LONG) if has_signed && !values.into_iter().any(widths::is_unsigned_long) => {
            Type::Int(Integer::LONG)
        }
        joined => joined,
    })
}
