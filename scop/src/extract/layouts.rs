//! Tells apart the layouts that a flag chooses, as in `a[transposed ? k * n + i : i * n + k]`.

use super::Builder;
use crate::{Expr, ExprKind};

impl Builder<'_> {
    /// The fixed test of a choice between moving offsets, if evaluating the address always evaluates it.
    pub(super) fn layout_flag<'e>(&mut self, address: &'e Expr) -> Option<&'e Expr> {
        /// Each choice may double the cases.
        const MAX_CHOICES: usize = 3;
        match &address.kind {
            _ if address.walk().filter(|part| matches!(part.kind, ExprKind::Select(..))).count() > MAX_CHOICES => None,
            ExprKind::Select(flag, ..) => (self.is_fixed(flag) && !self.is_fixed(address)).then_some(flag),
            ExprKind::Binary(..) | ExprKind::Unary(..) | ExprKind::Convert(_) => {
                address.operands().into_iter().find_map(|operand| self.layout_flag(operand))
            }
            _ => None,
        }
    }
}

/// What an expression comes to if `flag` holds, and if it does not.
pub fn cases(expr: &Expr, flag: &Expr) -> [Expr; 2] {
    [true, false].map(|holds| {
        let mut case = expr.clone();
        case.replace(&mut |part| match &part.kind {
            ExprKind::Select(test, then, otherwise) if **test == *flag => {
                Some(Expr::clone(if holds { then } else { otherwise }))
            }
            _ => None,
        });
        case
    })
}
