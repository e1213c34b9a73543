//! Finds the local variables that a reference or a lambda may reach.

use std::collections::{HashMap, HashSet};

use raise_clang::{BinaryOperator, Cursor, Kind, UnaryOperator};

use super::referent;
use crate::c::lower::syntax::{self, Class};
use crate::c::lower::variable::entity;
use crate::c::lower::{Lowerer, call};

/// What the code around an expression does with the object that it designates.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    /// Reads or assigns it, there and then.
    Direct,
    MayBind,
    /// Runs it later, inside a lambda.
    Captured,
}

impl<'a> Lowerer<'a> {
    pub fn expose_bound_variables(&mut self, function: Cursor<'a>) {
        let (mut understood, mut locals) = (HashSet::new(), HashMap::<_, Vec<_>>::new());
        let mut pending = vec![(function, Use::MayBind)];
        while let Some((node, usage)) = pending.pop() {
            match node.kind() {
                Kind::Name if usage != Use::Direct => self.function.address_taken.extend(node.referenced().map(entity)),
                Kind::Variable | Kind::Parameter => {
                    locals.entry(node.name().into_bytes()).or_default().push(entity(node));
                    // The end of a full expression looks like a conversion that reads.
                    let bound = referent(node.ty()).and(node.initialiser()).and_then(syntax::converted);
                    pending.extend(bound.map(|object| (object, Use::MayBind)));
                }
                _ => {}
            }
            if matches!(node.kind(), Kind::Name | Kind::Member | Kind::Variable | Kind::Parameter) {
                understood.insert(node.offset());
            }
            let inner = if usage == Use::Captured { usage } else { self.use_of_operands(node, usage) };
            pending.extend(node.children().into_iter().map(|child| (child, inner)));
        }
        // libclang's tree leaves out some code, which may do anything with the names in it.
        let tokens = self.source.tokens_in(syntax::span(function));
        for token in tokens.iter().filter(|token| !understood.contains(&token.span.start)) {
            let namesakes = locals.get(self.source.spelling(token)).into_iter().flatten();
            self.function.address_taken.extend(namesakes.filter(|&&declared| declared < token.span.start));
        }
    }

    fn use_of_operands(&self, node: Cursor<'a>, usage: Use) -> Use {
        use Kind::{Attributed, Case, Compound, Default, Do, For, If, Label, Switch, While};
        use UnaryOperator::{AddressOf, Extension, Imaginary, PreDecrement, PreIncrement, Real};
        let is_value = || matches!(Class::of(node.ty()), Class::Scalar(_) | Class::Flag | Class::Complex(_));
        let takes_values = |function: Cursor| function.parameters().iter().all(|it| referent(it.ty()).is_none());
        match (node.kind(), node.unary_operator(), node.binary_operator()) {
            (Kind::Lambda, ..) => Use::Captured,
            (Attributed | Case | Compound | Default | Do | For | If | Label | Switch | While, ..) => Use::Direct,
            (Kind::Parentheses | Kind::Conditional | Kind::Cast | Kind::CompoundAssignment, ..)
            | (_, PreIncrement | PreDecrement | Real | Imaginary | Extension, _)
            | (_, _, BinaryOperator::Assign | BinaryOperator::Comma) => usage,
            (_, AddressOf, _) => Use::MayBind,
            (Kind::Unary | Kind::Binary | Kind::Subscript | Kind::Measure, ..) => Use::Direct,
            (Kind::Variable, ..) if is_value() => Use::Direct,
            // A conversion that binds a reference adds a qualifier, and one that reads drops them all.
            (Kind::Unexposed, ..) if syntax::converted(node).is_some() => {
                if is_value() && !node.ty().is_const() && !node.ty().is_volatile() { Use::Direct } else { usage }
            }
            (Kind::Call, ..) if self.extremum(node).is_some() => usage,
            (Kind::Call, ..) if call::callee(node).is_some_and(takes_values) => Use::Direct,
            _ => Use::MayBind,
        }
    }
}
