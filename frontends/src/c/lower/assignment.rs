//! Lowers assignments, compound assignments, increments and decrements.

use raise_clang::{BinaryOperator, Cursor, Kind, UnaryOperator};
use raise_scop::{BinaryOp, Expr, Type};

use super::place::{Location, Place};
use super::syntax::{self, Class, INT};
use super::{Lowered, Lowerer, arithmetic};

/// The operator of an increment or decrement, and whether its value is the old one.
fn step(node: Cursor) -> Option<(BinaryOp, bool)> {
    match node.unary_operator() {
        UnaryOperator::PreIncrement => Some((BinaryOp::Add, false)),
        UnaryOperator::PreDecrement => Some((BinaryOp::Sub, false)),
        UnaryOperator::PostIncrement => Some((BinaryOp::Add, true)),
        UnaryOperator::PostDecrement => Some((BinaryOp::Sub, true)),
        _ => None,
    }
}

pub fn is_assignment(node: Cursor) -> bool {
    match node.kind() {
        Kind::CompoundAssignment => true,
        Kind::Binary => node.binary_operator() == BinaryOperator::Assign,
        Kind::Unary => step(node).is_some(),
        _ => false,
    }
}

impl<'a> Lowerer<'a> {
    /// Lowers an assignment whose value is not used.
    pub(super) fn assignment(&mut self, node: Cursor<'a>) -> Lowered<()> {
        if matches!(Class::of(node.ty()), Class::Complex(_)) {
            let (place, value) = self.complex_update(node)?;
            return self.store_complex(node, &place, value);
        } else if self.leaves(node.ty()).is_some() {
            let [target, source] = syntax::operands(node)?;
            let place = self.place(target)?;
            return self.copy_record(place, source);
        } else if self.is_large_record(node.ty()) {
            return self.record_address(node).map(drop);
        }
        let (place, value) = self.update(node)?;
        self.store(syntax::span(node), &place, value);
        Ok(())
    }

    pub(super) fn assigned_value(&mut self, node: Cursor<'a>) -> Lowered<Expr> {
        let (span, (place, value)) = (syntax::span(node), self.update(node)?);
        let own = place.read().ok_or_else(|| syntax::unsupported_type(node))?;
        // A call elsewhere in the expression may change whatever is shared before the value is used.
        let is_private = matches!(place.location, Location::Variable(it) if !self.output.program.variable(it).shared);
        let (result, stored) = match step(node) {
            Some((_, true)) => (self.pin(span, own), value),
            _ if is_private && value.as_int().is_none() => (own, value),
            _ => {
                let value = self.pin(span, value);
                (value.clone(), value)
            }
        };
        self.store(span, &place, stored);
        Ok(result)
    }

    /// The object that an assignment changes, and its new value.
    fn update(&mut self, node: Cursor<'a>) -> Lowered<(Place, Expr)> {
        let children = node.children();
        let &target = children.first().ok_or_else(|| self.unknown_expression(node))?;
        let operand = |this: &mut Self| children.get(1).map_or(Ok(Expr::int(INT, 1)), |&right| this.value(right));
        let (operand, place) = if self.settings.is_cxx {
            let operand = operand(self)?;
            self.after(syntax::span(node), operand, |this| this.place(target))
        } else {
            let place = self.place(target)?;
            (operand(self)?, Ok(place))
        };
        let place = place?;
        if place.class.scalar().is_none() {
            return Err(syntax::unsupported_type(target));
        }
        let value = match step(node).map(|(op, _)| op).or(arithmetic::operation(node.binary_operator())) {
            None => operand,
            Some(op) => match place.read().ok_or_else(|| syntax::unsupported_type(target))? {
                old if old.ty == Type::Pointer => self.displace(target, old, op, operand)?,
                _ if operand.ty == Type::Pointer => return Err(self.unknown_expression(node)),
                old => arithmetic::apply(op, old, operand),
            },
        };
        let value = arithmetic::cast(value, place.class);
        let value = if let Location::Bits(bits) = &place.location { bits.cut(value) } else { value };
        Ok((place, value))
    }
}
