//! Whether an operation may evaluate a statement's value ahead of time, in vectors, and in its own order.

use itertools::Itertools;
use raise_isl::Result;
use raise_scop::{BinaryOp, Element, Expr, ExprKind, Polynomial, VarId};

use super::{Algebra, Obstacle, Subject};

impl Subject<'_> {
    /// What keeps the value from being computed from strided reads, on any data, without harm.
    pub fn hazard(&self) -> Option<Obstacle> {
        self.first_hazard(false)
    }

    /// Like [`Self::hazard`], for an operation that makes each call of the mathematics library as the source does.
    pub fn hazard_besides_calls(&self) -> Option<Obstacle> {
        self.first_hazard(true)
    }

    fn first_hazard(&self, may_call: bool) -> Option<Obstacle> {
        let is_plain = is_linear(&self.statement.target, &self.inner);
        if is_plain { self.hazard_in(self.value, may_call) } else { Some(Obstacle::Irregular) }
    }

    fn hazard_in(&self, value: &Expr, may_call: bool) -> Option<Obstacle> {
        // What does not vary is computed once, before the operation.
        let is_plain = |part: &Expr| !matches!(part.kind, ExprKind::Element(_) | ExprKind::Select(..));
        if value.walk().all(is_plain) && self.counters(value) == 0 {
            return None;
        }
        let is_instruction = |name| match name {
            "fabs" | "copysign" | "fma" => true,
            // Libraries and instructions differ on the sign of a zero.
            "fmin" | "fmax" => self.algebra == Algebra::Associative,
            _ => false,
        };
        let may_harm = |part: &Expr| match part.kind {
            ExprKind::Math(function, _) => !is_instruction(function.name()),
            ExprKind::Binary(op, ..) => matches!(op, BinaryOp::Div | BinaryOp::Rem),
            _ => false,
        };
        match &value.kind {
            ExprKind::Element(element) => return (!is_linear(element, &self.inner)).then_some(Obstacle::Irregular),
            ExprKind::Variable(counter) => return Some(Obstacle::Counter(self.scop.variables.name(*counter).into())),
            ExprKind::Select(test, then, otherwise) => {
                let is_sure = |read| test.elements().contains(read);
                if then.walk().chain(otherwise.walk()).any(may_harm)
                    || !then.elements().chain(otherwise.elements()).all(is_sure)
                {
                    return Some(Obstacle::Conditional);
                }
            }
            ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor)
                if value.ty.is_integer() && divisor.as_int().is_none_or(|divisor| divisor <= 0) =>
            {
                return Some(Obstacle::Division);
            }
            // An operation has only instructions for these two.
            ExprKind::Math(function, _) if may_call && !matches!(function.name(), "fmin" | "fmax") => {}
            ExprKind::Math(function, _) if may_harm(value) => return Some(Obstacle::Call(function.name())),
            _ => {}
        }
        value.operands().into_iter().find_map(|operand| self.hazard_in(operand, may_call))
    }

    /// What makes the inner loops' iterations depend on each other, besides each output element's own terms.
    pub(super) fn dependence(&self) -> Result<Option<Obstacle>> {
        let (scop, write) = (self.scop, self.scop.write(self.statement));
        let kept = self.inner.iter().filter(|it| write.element.mentions(**it));
        if !scop.determines(&write, kept.copied(), self.depth)? {
            return Ok(Some(Obstacle::Revisits));
        }
        for read in scop.reads(self.statement) {
            let is_input = read.element.array == write.element.array && read.element != write.element;
            if is_input && !scop.collisions(&write, &read, self.depth)?.is_empty()? {
                return Ok(Some(Obstacle::ReadsOutput(scop.array(read.element.array).name.clone())));
            }
        }
        Ok(None)
    }
}

/// Whether an element moves by a constant stride with each of `counters`.
fn is_linear(element: &Element, counters: &[VarId]) -> bool {
    let is_plain = |atom: &Expr| {
        matches!(atom.kind, ExprKind::Variable(_)) || !atom.variables().any(|variable| counters.contains(&variable))
    };
    element.subscripts.iter().all(|subscript| Polynomial::of(subscript).atoms().all(is_plain))
}
