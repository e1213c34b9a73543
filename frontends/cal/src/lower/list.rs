//! Writes the value of a list into a place.

use raise_scop::{self as scop, BinaryOp, Comparison};

use super::Lowering;
use super::code::with;
use super::place::Place;
use crate::check::tree::{Expr, ExprKind, Generator};
use crate::types::{Integer, Type};
use crate::value::Value;

impl Lowering<'_> {
    /// Writes as many elements as fit, and leaves the rest of the place. The expression must not read the place.
    pub(super) fn fill(&mut self, target: &Place, expr: &Expr) {
        if !expr.ty.is_list() {
            return self.store_value(target.clone(), expr);
        }
        let target = &target.clone().within(&expr.ty);
        match &expr.kind {
            _ if target.length() == Some(0) => {}
            ExprKind::Constant(value) => self.fill_with_constant(target, value, expr),
            ExprKind::Convert(list) => {
                let target = &target.clone().seen_as(&expr.ty);
                let is_shorter = |(own, whole): (Option<usize>, Option<usize>)| own < whole;
                if list.ty.dimensions().zip(expr.ty.dimensions()).any(is_shorter) {
                    self.clear(target, expr);
                }
                self.fill(target, list);
            }
            ExprKind::List(elements, generators) => self.comprehension(target, elements, generators, expr),
            ExprKind::Range(low, high) => self.fill_with_range(target, low, high),
            ExprKind::Binary(_, left, right) => {
                let length = self.lengths(&left.ty, left.span)[0];
                self.fill(target, left);
                self.fill(&target.slice(length, 1), right);
            }
            ExprKind::If(condition, then, otherwise) => {
                let condition = self.scalar(condition);
                self.branch(condition, |this| this.fill(target, then), |this| this.fill(target, otherwise));
            }
            ExprKind::Let(variables, body) => {
                self.declare(variables);
                self.fill(target, body);
            }
            ExprKind::Call(routine, arguments) => _ = self.call(*routine, arguments, Some(target)),
            ExprKind::Variable(_) | ExprKind::Index(..) | ExprKind::Unary(..) | ExprKind::Text(_) => {
                let source = self.place(expr);
                // An argument may be shorter than its parameter.
                if source.layout.lengths().iter().zip(target.layout.lengths()).any(|(own, room)| *own < room) {
                    self.clear(target, expr);
                }
                self.copy(target, &source);
            }
        }
    }

    fn clear(&mut self, target: &Place, list: &Expr) {
        let ty = list.ty.scalar();
        self.flood(target, &Expr { kind: ExprKind::Constant(Value::zero(ty)), ty: ty.clone(), span: list.span });
    }

    fn flood(&mut self, target: &Place, scalar: &Expr) {
        match target.length() {
            Some(length) => self.times(length, |this, at| this.flood(&target.element(at), scalar)),
            None => self.store_value(target.clone(), scalar),
        }
    }

    fn fill_with_constant(&mut self, target: &Place, value: &Value, list: &Expr) {
        let constant = |value: &Value, ty: &Type| Expr {
            kind: ExprKind::Constant(value.clone()),
            ty: ty.clone(),
            span: list.span,
        };
        if let Some(only) = value.uniform() {
            self.flood(target, &constant(only, list.ty.scalar()));
        } else if let Some(table) = self.table("table", value, &list.ty) {
            self.copy(target, &table);
        } else if let Type::List(element, _) = &list.ty {
            self.clear(target, list);
            for (at, value) in value.significant().take(target.length().unwrap_or(0)).enumerate() {
                self.fill(&target.element(scop::Expr::index(at as i128)), &constant(value, element));
            }
        }
    }

    fn fill_with_range(&mut self, target: &Place, low: &Expr, high: &Expr) {
        let [low, high] = [low, high].map(|end| {
            let end = self.index(end);
            self.freeze("end", end)
        });
        let target = target.clone().seen_as(&Type::Int(Integer::LONG));
        self.times(target.length().unwrap_or(0), |this, at| {
            let value = scop::Expr::binary(BinaryOp::Add, low, at.clone());
            let is_inside = scop::Expr::compare(Comparison::Le, value.clone(), high);
            this.branch(is_inside, |this| this.store(target.element(at), value), |_| {});
        });
    }

    fn comprehension(&mut self, target: &Place, elements: &[Expr], generators: &[Generator], whole: &Expr) {
        let room = target.length().unwrap_or(0);
        let build = |this: &mut Self| match whole.ty.dimensions().next().flatten() {
            _ if generators.is_empty() => this.fill_from(target, None, &elements[..room.min(elements.len())]),
            Some(length) if length == room && generators.iter().all(|it| this.is_regular(it)) => {
                this.generate(generators, None, None, &mut |this, number| this.fill_from(target, number, elements));
            }
            _ => {
                let next = this.define("next", scop::Expr::index(0));
                let has_room = scop::Expr::compare(Comparison::Lt, next.clone(), scop::Expr::index(room as i128));
                this.generate(generators, None, None, &mut |this, _| {
                    for element in elements {
                        this.branch(has_room.clone(), |this| this.fill(&target.element(next.clone()), element), |_| {});
                        this.increment(&next);
                    }
                });
            }
        };
        if generators.is_empty() { build(self) } else { self.site(whole.span, build) }
    }

    /// Writes the elements of one iteration of a comprehension, which has this number.
    fn fill_from(&mut self, target: &Place, number: Option<scop::Expr>, elements: &[Expr]) {
        let first = number.map(|number| with(BinaryOp::Mul, number, elements.len() as i128));
        for (at, element) in (0..).zip(elements) {
            let index = first.clone().map_or(scop::Expr::index(at), |first| with(BinaryOp::Add, first, at));
            self.fill(&target.element(index), element);
        }
    }
}
