//! Ranges, generators and comprehensions.

use raise_scop::Span;

use super::constant::list_type;
use super::expression::common_type;
use super::names::Entry;
use super::tree::{Expr, ExprKind, Generator, Role};
use super::{Checker, Names, Result};
use crate::syntax::ast;
use crate::types::{Integer, Type};

impl Checker {
    pub(super) fn range(&mut self, names: &Names, low: &ast::Expr, high: &ast::Expr, span: Span) -> Result<Expr> {
        let bounds = self.each([low, high], |this, bound| this.integer(names, bound))?;
        let element = common_type(names, bounds.iter())?;
        let [low, high] = [0, 1].map(|end| match bounds[end].ty {
            Type::Int(Integer::UNSIGNED_LONG) => self.convert(bounds[end].clone(), &Type::Int(Integer::LONG)),
            _ => bounds[end].clone(),
        });
        let element = if element == Type::Int(Integer::UNSIGNED_LONG) { Type::Int(Integer::LONG) } else { element };
        let ty = Type::list(element, length(low.as_int(), high.as_int()));
        Ok(Expr { kind: ExprKind::Range(low.into(), high.into()), ty, span })
    }

    /// Also gives the names inside the last, even after an error.
    pub(super) fn generators<'a>(
        &mut self,
        names: &Names<'a>,
        generators: &[ast::Generator],
    ) -> (Names<'a>, Result<Vec<Generator>>) {
        let mut names = names.clone();
        let checked = self.each(generators, |this, generator| {
            let collection = this.expression(&names, &generator.collection);
            let declared = generator.ty.as_ref().map(|ty| this.declared_type(&names, ty));
            let ty = match (collection.as_ref().map_err(|reported| *reported), declared.clone().transpose()) {
                (Ok(collection), Ok(declared)) => this.element_type(&names, collection, declared),
                (Err(reported), _) | (_, Err(reported)) => Err(reported),
            };
            let usable = ty.clone().or_else(|reported| declared.unwrap_or(Err(reported)));
            let variable = usable.map(|ty| this.add_bound(&generator.name, ty, Role::Bound));
            names = this.declare(&names, [(&generator.name, Entry::Checked(variable))]);
            let filters = this.each(&generator.filters, |this, filter| this.condition(&names, filter));
            let span = Span { start: generator.name.span.start, end: generator.collection.span.end };
            ty.and_then(|_| Ok(Generator { variable: variable?, collection: collection?, filters: filters?, span }))
        });
        (names, checked)
    }

    fn element_type(&self, names: &Names, collection: &Expr, declared: Option<Type>) -> Result<Type> {
        let Type::List(element, _) = &collection.ty else {
            let message = format!("expected a list or a range, but this is `{}`", collection.ty);
            return Err(names.error(collection.span, message));
        };
        match declared {
            Some(declared) => {
                self.require_convertible(names, collection, &Type::list(declared.clone(), None))?;
                Ok(declared.completed_by(element))
            }
            None if matches!(collection.kind, ExprKind::Range(..)) => Ok(element.widened()),
            None => Ok((**element).clone()),
        }
    }

    pub(super) fn list(
        &mut self,
        names: &Names,
        elements: &[ast::Expr],
        generators: &[ast::Generator],
        span: Span,
    ) -> Result<Expr> {
        let (inside, generators) = self.generators(names, generators);
        let elements = self.each(elements, |this, element| this.expression(&inside, element))?;
        let (generators, element) = (generators?, common_type(names, elements.iter())?);
        let length = generators.iter().try_fold(elements.len(), |length, generator| match generator.collection.ty {
            Type::List(_, Some(count)) if generator.filters.is_empty() => Some(length.saturating_mul(count)),
            _ => None,
        });
        let elements = elements.into_iter().map(|value| self.convert(value, &element)).collect();
        Ok(self.fold(ExprKind::List(elements, generators), list_type(names, element, length, span)?, span))
    }
}

fn length(low: Option<i128>, high: Option<i128>) -> Option<usize> {
    usize::try_from((high? - low? + 1).max(0)).ok()
}
