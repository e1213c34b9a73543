//! Bit-fields, which only a whole program has, as shifts and masks of the integer that holds each.

use raise_clang::Cursor;
use raise_scop::{BinaryOp, Expr, Type};

use super::place::{Location, Place};
use super::syntax::Class;
use super::{Lowered, arithmetic, unsupported};

#[derive(Clone)]
pub struct Bits {
    pub address: Expr,
    /// The field's declared type, which is that of the integer too.
    ty: Type,
    shift: u32,
    width: u32,
}

/// The place of a field that starts so many bits into an object.
pub fn place(field: Cursor, object: Expr, offset: u64, node: Cursor) -> Lowered<Place> {
    let (class, width) = (Class::of(field.ty()), field.bit_width().unwrap_or(0));
    let ty = class.scalar().ok_or_else(|| unsupported(node, "this bit-field"))?;
    let shift = (offset % u64::from(8 * ty.size())) as u32;
    if shift + width > 8 * ty.size() {
        return Err(unsupported(node, "a bit-field that is packed across two integers"));
    }
    let address = arithmetic::advance(object, Expr::index(i128::from(offset - u64::from(shift)) / 8));
    Ok(Place { location: Location::Bits(Bits { address, ty, shift, width }), class })
}

impl Bits {
    fn shifted(&self, op: BinaryOp, value: Expr, by: u32) -> Expr {
        arithmetic::binary(op, value, Expr::int(self.ty, by.into()))
    }

    pub fn read(&self) -> Expr {
        self.cut(self.shifted(BinaryOp::Shr, Expr::load(self.ty, self.address.clone()), self.shift))
    }

    /// What the field holds after it is given a value.
    pub fn cut(&self, value: Expr) -> Expr {
        let spare = 8 * self.ty.size() - self.width;
        self.shifted(BinaryOp::Shr, self.shifted(BinaryOp::Shl, value, spare), spare)
    }

    /// What the integer holds then.
    pub fn with(&self, value: Expr) -> Expr {
        let mask = ((1 << self.width) - 1) << self.shift;
        let masked = |value, mask| arithmetic::binary(BinaryOp::And, value, arithmetic::wrap(self.ty, mask));
        let others = masked(Expr::load(self.ty, self.address.clone()), !mask);
        arithmetic::binary(BinaryOp::Or, others, masked(self.shifted(BinaryOp::Shl, value, self.shift), mask))
    }
}
