//! Splits complex arithmetic into real and imaginary parts, where C defines it part by part.

use raise_clang::{BinaryOperator, Cursor, Kind, UnaryOperator};
use raise_scop::{BinaryOp, Expr, ExprKind, Type, UnaryOp};

use super::place::{Location, Place};
use super::syntax::{self, Class};
use super::{Lowered, Lowerer, arithmetic, assignment, call, cxx, unsupported};

pub type Parts = [Expr; 2];

/// A real operand is not given an imaginary part, whose zero would change signs and meet infinities.
enum Operand {
    Real(Expr),
    Complex(Parts),
}

fn negate(value: Expr) -> Expr {
    arithmetic::unary(UnaryOp::Negate, value)
}

fn read(node: Cursor, place: &Place) -> Lowered<Parts> {
    match place.parts().map(|parts| parts.map(|part| part.read())) {
        Some([Some(real), Some(imaginary)]) => Ok([real, imaginary]),
        _ => Err(syntax::unsupported_type(node)),
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn complex(&mut self, node: Cursor<'a>) -> Lowered<Parts> {
        let node = syntax::unwrapped(node);
        let Class::Complex(ty) = Class::of(node.ty()) else { return Err(syntax::unsupported_type(node)) };
        let parts = self.nested(node, |this| this.split(node, ty))?;
        Ok(parts.map(|part| arithmetic::convert(part, ty)))
    }

    fn split(&mut self, node: Cursor<'a>, ty: Type) -> Lowered<Parts> {
        let conjugate = |[real, imaginary]: Parts| [real, negate(imaginary)];
        match (node.kind(), node.unary_operator(), &node.children()[..]) {
            _ if assignment::is_assignment(node) => {
                let (place, value) = self.complex_update(node)?;
                let value = value.map(|part| self.pin(syntax::span(node), part));
                self.store_complex(node, &place, value.clone()).map(|()| value)
            }
            (Kind::ImaginaryLiteral, _, &[magnitude]) => Ok([arithmetic::zero(ty), self.value(magnitude)?]),
            (Kind::Unary, UnaryOperator::Plus, &[operand]) => self.complex(operand),
            (Kind::Unary, UnaryOperator::Minus, &[operand]) => Ok(self.complex(operand)?.map(negate)),
            (Kind::Unary, UnaryOperator::Complement, &[operand]) => self.complex(operand).map(conjugate),
            (Kind::Cast | Kind::Unexposed, _, &[.., operand])
                if node.kind() == Kind::Cast || syntax::converted(node).is_some() =>
            {
                if self.settings.is_cxx && node.kind() == Kind::Cast {
                    cxx::check_cast(node, operand)?;
                }
                Ok(match self.operand(operand)? {
                    Operand::Real(real) => [real, arithmetic::zero(ty)],
                    Operand::Complex(parts) => parts,
                })
            }
            (Kind::Binary, _, &[first, second]) if node.binary_operator() == BinaryOperator::Comma => {
                self.effect(first);
                self.complex(second)
            }
            (Kind::Binary, _, &[left, right]) => {
                let (left, right) = (self.operand(left)?, self.operand(right)?);
                self.combine(node, left, right)
            }
            (Kind::Call, _, [_, arguments @ ..]) => {
                match (call::callee(node).and_then(|function| self.standard_name(function)).as_deref(), arguments) {
                    (Some("conj" | "conjf"), &[operand]) => self.complex(operand).map(conjugate),
                    (Some("complex"), &[real, imaginary]) => Ok([self.value(real)?, self.value(imaginary)?]),
                    _ => Err(unsupported(node, "a call with a complex result")),
                }
            }
            _ => read(node, &self.place(node)?),
        }
    }

    fn operand(&mut self, node: Cursor<'a>) -> Lowered<Operand> {
        match Class::of(node.ty()) {
            Class::Complex(_) => self.complex(node).map(Operand::Complex),
            _ => self.value(node).map(Operand::Real),
        }
    }

    fn combine(&mut self, node: Cursor<'a>, left: Operand, right: Operand) -> Lowered<Parts> {
        use BinaryOp::{Add, Div, Mul, Sub};
        use Operand::{Complex, Real};
        let (span, apply) = (syntax::span(node), arithmetic::apply);
        match (arithmetic::operation(node.binary_operator()), left, right) {
            (Some(op @ (Add | Sub)), Complex([a, b]), Complex([c, d])) => Ok([apply(op, a, c), apply(op, b, d)]),
            (Some(op @ (Add | Sub)), Complex([a, b]), Real(c)) => Ok([apply(op, a, c), b]),
            (Some(Add), Real(a), Complex([c, d])) => Ok([apply(Add, a, c), d]),
            (Some(Sub), Real(a), Complex([c, d])) => Ok([apply(Sub, a, c), negate(d)]),
            (Some(op @ (Mul | Div)), Complex(parts), Real(factor)) | (Some(op @ Mul), Real(factor), Complex(parts)) => {
                let factor = self.repeatable(span, factor);
                Ok(parts.map(|part| apply(op, part, factor.clone())))
            }
            (Some(Mul), Complex([a, b]), Complex([c, d])) if self.settings.plain_complex_products => {
                let [a, b, c, d] = [a, b, c, d].map(|part| self.repeatable(span, part));
                let product = |x: &Expr, y: &Expr| apply(Mul, x.clone(), y.clone());
                Ok([apply(Sub, product(&a, &c), product(&b, &d)), apply(Add, product(&a, &d), product(&b, &c))])
            }
            // C computes it again if it is NaN.
            (Some(Mul), ..) => Err(unsupported(node, "a complex product in strict mode without `-fcx-limited-range`")),
            _ => Err(unsupported(node, "a division by a complex number")),
        }
    }

    /// The object that an assignment changes, and its new value.
    pub(super) fn complex_update(&mut self, node: Cursor<'a>) -> Lowered<(Place, Parts)> {
        let [target, source] = syntax::operands(node)?;
        let (start, place) = (self.emitted.len(), self.place(target)?);
        if self.settings.is_cxx && self.emitted.len() > start {
            return Err(unsupported(target, "a complex object whose address has effects"));
        }
        let value = if node.kind() == Kind::CompoundAssignment {
            let operand = self.operand(source)?;
            self.combine(node, Operand::Complex(read(target, &place)?), operand)?
        } else {
            self.complex(source)?
        };
        let Class::Complex(ty) = place.class else { return Err(syntax::unsupported_type(target)) };
        Ok((place, value.map(|part| arithmetic::convert(part, ty))))
    }

    /// Writes one part after the other. Only what the first write might change is saved for the second, so that the
    /// parts of a sum stay independent.
    pub(super) fn store_complex(&mut self, node: Cursor<'a>, place: &Place, value: Parts) -> Lowered<()> {
        let (span, [old_real, old_imaginary]) = (syntax::span(node), read(node, place)?);
        let is_load = |part: &Expr| matches!(part.kind, ExprKind::Load(_));
        let mut place = place.clone();
        if let Location::Memory(address) = &mut place.location
            && address.walk().any(is_load)
        {
            *address = self.pin(span, address.clone());
        }
        let may_change = |part: &Expr| *part == old_real || is_load(part) && is_load(&old_real);
        let ([real, mut imaginary], [_, own]) = (value, read(node, &place)?);
        imaginary.replace(&mut |part| {
            // An arm may be unsafe to evaluate without its condition.
            let is_choice = matches!(part.kind, ExprKind::Select(..)) && part.walk().any(may_change);
            if *part == old_imaginary {
                Some(own.clone())
            } else {
                (may_change(part) || is_choice).then(|| self.pin(span, part.clone()))
            }
        });
        for (part, value) in place.parts().into_iter().flatten().zip([real, imaginary]) {
            self.store(span, &part, value);
        }
        Ok(())
    }
}
