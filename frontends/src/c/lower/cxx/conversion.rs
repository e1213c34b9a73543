//! Tells the conversions that C has from those that look the same in libclang's tree.

use raise_clang::{Cursor, TypeKind};

use crate::c::lower::syntax::{self, Class};
use crate::c::lower::{Lowered, Lowerer, unsupported};

/// Refuses a cast that may be to a reference, and so read the bytes of its operand as another type. In a cast that
/// changes a value, an implicit conversion does the work.
pub fn check_cast(node: Cursor, operand: Cursor) -> Lowered<()> {
    let keeps_bits = match (Class::of_value(node), Class::of_value(operand)) {
        (Class::Scalar(to), Class::Scalar(from)) if !to.is_float() && !from.is_float() => to.size() == from.size(),
        (to, from) => to == from,
    };
    if keeps_bits { Ok(()) } else { Err(unsupported(node, "this cast")) }
}

impl<'a> Lowerer<'a> {
    /// Refuses a conversion that may move a pointer to another part of its object.
    pub fn check_conversion(&self, node: Cursor<'a>, operand: Cursor<'a>) -> Lowered<()> {
        let class = |node: Cursor<'a>| syntax::target(node.ty()).filter(|target| target.kind() == TypeKind::Record);
        match (class(node), class(operand)) {
            (Some(to), Some(from)) if self.settings.is_cxx && to.unqualified() != from.unqualified() => {
                Err(unsupported(node, "a conversion between pointers to different classes"))
            }
            _ => Ok(()),
        }
    }
}
