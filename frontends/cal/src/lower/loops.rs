//! Counted loops, and the generators of `foreach` and of comprehensions.

use raise_scop::{self as scop, BinaryOp, Comparison, Span};

use super::code::with;
use super::interval::Interval;
use super::usage::may_write;
use super::{Binding, Lowering};
use crate::check::tree::{Expr, ExprKind, Generator, Role, Stmt};
use crate::types::{Integer, Type};

/// Emits an iteration. It gets the iteration's number, which counts only if all generators are regular.
type Visit<'v, 't> = dyn FnMut(&mut Lowering<'t>, Option<scop::Expr>) + 'v;

impl<'t> Lowering<'t> {
    /// Both ends are included.
    fn count(&mut self, name: &str, [low, high]: [scop::Expr; 2], body: impl FnOnce(&mut Self, scop::Expr)) {
        let (high, counter) = (self.freeze("last", high), self.define(name, low));
        let goes_on = scop::Expr::compare(Comparison::Le, counter.clone(), high);
        let step = |this: &mut Self| {
            body(this, counter.clone());
            this.increment(&counter);
        };
        self.repeat(|_| goes_on, step);
    }

    pub(super) fn times(&mut self, count: usize, body: impl FnOnce(&mut Self, scop::Expr)) {
        self.count("at", [0, count as i128 - 1].map(scop::Expr::index), body);
    }

    /// Whether it runs as often as the type of its collection says. An argument may be shorter than its parameter.
    pub(super) fn is_regular(&self, Generator { collection, .. }: &Generator) -> bool {
        collection.unconverted().root().is_none_or(|root| self.definitions[root].role != Role::Parameter)
    }

    /// The loops of generators, of which the first is already in a site. `body` is that of a `foreach`.
    pub(super) fn generate(
        &mut self,
        generators: &[Generator],
        body: Option<&[Stmt]>,
        outer: Option<scop::Expr>,
        visit: &mut Visit<'_, 't>,
    ) {
        let Some((generator, inner)) = generators.split_first() else { return visit(self, outer) };
        let length = generator.collection.ty.dimensions().next().flatten().unwrap_or(0);
        let iterate = |this: &mut Self, position: scop::Expr| {
            let before = outer.map(|outer| with(BinaryOp::Mul, outer, length as i128));
            let number =
                before.into_iter().fold(position, |own, before| scop::Expr::binary(BinaryOp::Add, before, own));
            this.filtered(&generator.filters, &mut |this| {
                let mut nest = |this: &mut Self| this.generate(inner, body, Some(number.clone()), visit);
                let Some(Generator { span, .. }) = inner.first() else { return nest(this) };
                let end = body.and_then(<[Stmt]>::last).map_or(span.end, |last| last.span.end.max(span.end));
                this.site(Span { end, ..*span }, nest);
            });
        };
        match &generator.collection.kind {
            ExprKind::Range(low, high) => self.over_range(generator, low, high, iterate),
            _ => self.over_list(generator, body.unwrap_or_default(), iterate),
        }
    }

    fn filtered(&mut self, filters: &[Expr], body: &mut dyn FnMut(&mut Self)) {
        let Some((first, rest)) = filters.split_first() else { return body(self) };
        let condition = self.scalar(first);
        self.branch(condition, |this| this.filtered(rest, body), |_| {});
    }

    fn over_range(&mut self, generator: &Generator, low: &Expr, high: &Expr, body: impl FnOnce(&mut Self, scop::Expr)) {
        let (id, variable) = (generator.variable, &self.definitions[generator.variable]);
        let least = self.interval(low).low;
        let values = Interval { low: least, high: self.interval(high).high.max(least) };
        let ends = [self.index(low), self.index(high)];
        self.count(&variable.name, ends, |this, counter| {
            if matches!(variable.ty, Type::Int(ty) if values.fits(ty)) && !this.usage.is_written(id) {
                this.bindings.insert(id, Binding::Scalar(counter.clone(), Some(values)));
            } else {
                let value = this.convert(counter.clone(), &Type::Int(Integer::LONG), &variable.ty);
                this.bind(id, value, None);
            }
            body(this, with(BinaryOp::Sub, counter, low.as_int().unwrap_or(0)));
        });
    }

    fn over_list(&mut self, generator: &Generator, statements: &[Stmt], body: impl FnOnce(&mut Self, scop::Expr)) {
        let (id, variable) = (generator.variable, &self.definitions[generator.variable]);
        let (collection, place) = (&generator.collection, self.place(&generator.collection));
        // A parameter may be written under another name.
        let is_variable = |root| self.usage.is_written(root) || self.definitions[root].role == Role::Parameter;
        let changes = |root| is_variable(root) && may_write(self.definitions, statements, root);
        let place = match collection.unconverted().root().is_some_and(changes) {
            true => self.duplicate("list", &place, &collection.ty),
            false => self.pin(place),
        };
        self.times(place.length().unwrap_or(0), |this, at| {
            this.bind_to(id, place.element(at.clone()).seen_as(&variable.ty));
            body(this, at);
        });
    }
}
