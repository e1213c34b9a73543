//! Lowers references and `this` as the pointers that they are.

use raise_clang::{Cursor, Kind, Type as CType, TypeKind};
use raise_scop::{Expr, Span, Type, VarId};

use crate::c::lower::place::{Location, Place};
use crate::c::lower::syntax::{self, Class};
use crate::c::lower::{Lowered, Lowerer, call, unsupported};
use crate::c::names::{Form, Spelling};

pub fn referent(ty: CType) -> Option<CType> {
    if let TypeKind::Reference(inner) = ty.kind() { Some(inner) } else { None }
}

pub fn returns_reference(function: Cursor) -> bool {
    referent(function.result_type()).is_some()
}

impl<'a> Lowerer<'a> {
    /// Makes the parameter `this`, if the function has one.
    pub fn bind_this(&mut self, function: Cursor<'a>, span: Span) -> Option<VarId> {
        let class = function.parent().filter(|_| function.kind() == Kind::Method && !function.is_static_method())?;
        let (variable, name) = (self.new_variable("this", Some(Type::Pointer), false), String::from("this"));
        self.output.names.declare(&name, span.start, span);
        self.output.names.spell(variable, Spelling { text: name.clone(), name, entity: span.start, form: Form::Value });
        self.function.this = Some((variable, class));
        Some(variable)
    }

    pub fn this(&self, node: Cursor<'a>) -> Lowered<Expr> {
        let (variable, _) = self.function.this.ok_or_else(|| unsupported(node, "this use of `this`"))?;
        Ok(Expr::variable(Type::Pointer, variable))
    }

    /// The address and the type of the object whose member a node names.
    pub fn owner(&mut self, node: Cursor<'a>) -> Lowered<(Expr, CType<'a>)> {
        let Some(base) = node.children().into_iter().rfind(|child| child.is_expression()) else {
            // libclang hides an implicit `this`, and with it any conversion to a base class.
            let class = node.referenced().and_then(Cursor::parent);
            return match self.function.this.zip(class) {
                Some(((_, own), class)) if own.canonical() == class.canonical() => Ok((self.this(node)?, own.ty())),
                _ => Err(unsupported(node, "an inherited member")),
            };
        };
        match syntax::target(base.ty()) {
            Some(record) => Ok((self.value(base)?, record)),
            None => Ok((self.bound_address(base)?, base.ty())),
        }
    }

    /// What a reference to the object that an expression designates holds.
    pub fn bound_address(&mut self, node: Cursor<'a>) -> Lowered<Expr> {
        let place = self.place(node)?;
        match place.location {
            Location::Variable(variable) if !self.output.program.variable(variable).shared => None,
            _ => place.address(),
        }
        .ok_or_else(|| unsupported(node, "this reference"))
    }

    /// The objects that only C++ can designate: the result of a call, and an object that is viewed as `const`.
    pub fn cxx_place(&mut self, node: Cursor<'a>) -> Lowered<Place> {
        if node.kind() == Kind::Call
            && let Some(ty) = call::callee(node).and_then(|it| referent(it.result_type()))
        {
            let address = self.invoke(node, Some(Type::Pointer))?.ok_or_else(|| syntax::unsupported_type(node))?;
            return Ok(Place { location: Location::Memory(address), class: Class::of(ty) });
        }
        match syntax::converted(node) {
            Some(inner) if node.ty().is_const() && node.ty().unqualified() == inner.ty().unqualified() => {
                self.place(inner)
            }
            Some(_) => Err(unsupported(node, "a reference to a temporary or to a base class")),
            None => Err(self.unknown_expression(node)),
        }
    }

    /// Lowers an operand that C++ evaluates after one with the value `first`, which its effects then cannot change.
    pub fn after<T>(&mut self, span: Span, first: Expr, lower: impl FnOnce(&mut Self) -> T) -> (Expr, T) {
        let (effects, second) = self.capture(lower);
        let first = if self.settings.is_cxx && !effects.is_empty() { self.pin(span, first) } else { first };
        self.emitted.extend(effects);
        (first, second)
    }
}
