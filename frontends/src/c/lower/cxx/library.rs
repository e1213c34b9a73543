//! Knows the few functions of the C++ library that numerical loops call.

use raise_clang::{Cursor, Kind};
use raise_scop::{BinaryOp, Comparison, Expr, ExprKind, MathFunction, Span, Type};

use super::qualified_name;
use crate::c::lexer::TokenKind;
use crate::c::lower::syntax::{self, Class};
use crate::c::lower::{Lowered, Lowerer, arithmetic, call, expression};

impl<'a> Lowerer<'a> {
    /// The name of a function within `std`, if a system header declares it.
    pub fn name_in_std(&self, function: Cursor<'a>) -> Option<String> {
        let is_system = self.settings.is_cxx && self.source.lines.is_system(function.offset());
        is_system.then(|| qualified_name(function))?.strip_prefix("std::").map(Into::into)
    }

    /// Whether a call is of `std::max` or of `std::min`, if its two arguments are numbers.
    pub fn extremum(&self, call: Cursor<'a>) -> Option<bool> {
        let name = self.name_in_std(call::callee(call)?).filter(|name| name == "max" || name == "min")?;
        // An enumeration may have an order of its own.
        let is_number = matches!(Class::of(call.ty()), Class::Scalar(ty) if ty != Type::Pointer)
            && call.ty().declaration().is_none();
        (is_number && call.parameters().len() == 2).then_some(name == "max")
    }

    /// The value of a call of one of the overloads and templates that `std` has for numbers.
    pub fn numeric_call(&mut self, node: Cursor<'a>, function: Cursor<'a>) -> Lowered<Option<Expr>> {
        let (span, arguments) = (syntax::span(node), node.parameters());
        if let (Some(is_max), &[a, b]) = (self.extremum(node), &arguments[..]) {
            let [a, b] = [self.value(a)?, self.value(b)?].map(|value| self.repeatable(span, value));
            let (low, high) = if is_max { (a.clone(), b.clone()) } else { (b.clone(), a.clone()) };
            return Ok(Some(Expr::select(arithmetic::compare(Comparison::Lt, low, high), b, a)));
        }
        let (Some(name), class @ Class::Scalar(ty)) = (self.name_in_std(function), Class::of(node.ty())) else {
            return Ok(None);
        };
        if name.starts_with("numeric_limits::") && node.descendants().iter().all(|part| part.kind() != Kind::Member) {
            return Ok(expression::constant(node, ty).ok());
        }
        // The templates convert their arguments to the result's type.
        let fits = |argument: &Cursor| match Class::of(argument.ty()) {
            Class::Scalar(_) if function.is_specialisation() => true,
            other => other == class,
        };
        if !arguments.iter().all(fits) {
            return Ok(None);
        } else if !ty.is_float() {
            return if name == "abs" { self.standard_call(node, &name, &arguments) } else { Ok(None) };
        }
        let name = if name == "abs" { "fabs" } else { &name };
        let known = MathFunction::named(name).filter(|it| it.arity() == arguments.len());
        let Some(known) = known.filter(|_| self.settings.is_builtin(name)) else { return Ok(None) };
        let values = arguments.into_iter().map(|argument| Ok(arithmetic::convert(self.value(argument)?, ty)));
        Ok(Some(Expr::new(ty, ExprKind::Math(known, values.collect::<Lowered<_>>()?))))
    }

    /// What an accessor of one of libstdc++'s containers or views returns, given the object's address and any index.
    pub fn container_access(&self, method: Cursor<'a>, arguments: &[Expr]) -> Option<Expr> {
        let (name, container) = (self.name_in_std(method)?, method.parent()?.ty());
        let ((class, accessor), object) = (name.split_once("::")?, arguments.first()?.clone());
        let element = container.template_argument(0).filter(|element| Class::of(*element) != Class::Flag)?;
        let element =
            if class == "unique_ptr" && accessor == "operator[]" { syntax::target(element)? } else { element };
        let size = Expr::index(element.size()?.into());
        let pointer_at = |bytes| Expr::load(Type::Pointer, arithmetic::advance(object.clone(), Expr::index(bytes)));
        let field = |name| Some(Expr::index((container.offset_of(name)? / 8).into()));
        let load = |ty, name| Some(Expr::load(ty, arithmetic::advance(object.clone(), field(name)?)));
        let has_argument = |name| {
            container.template_argument(1).and_then(|it| it.declaration()).map(qualified_name).as_deref() == Some(name)
        };
        let start = match class {
            "array" if self.only_reaches(method, b"_M_elems") => object.clone(),
            // With this allocator, a vector is its start, its end and the end of its storage.
            "vector" if self.only_reaches(method, b"_M_start") && has_argument("std::allocator") => pointer_at(0),
            // With this deleter, the pointer is all that there is.
            "unique_ptr"
                if self.only_reaches(method, b"get")
                    && has_argument("std::default_delete")
                    && container.size() == Some(8) =>
            {
                pointer_at(0)
            }
            "span" if self.only_reaches(method, b"_M_ptr") => load(Type::Pointer, "_M_ptr")?,
            "valarray" if self.only_reaches(method, b"_M_data") => load(Type::Pointer, "_M_data")?,
            // An extent that is part of the type takes no room.
            "span" if accessor == "size" && self.only_reaches(method, b"_M_extent") && container.size() == Some(16) => {
                return load(Type::Int { bits: 64, signed: false }, "_M_extent");
            }
            _ => return None,
        };
        match (class, accessor, arguments) {
            (_, "operator[]", [_, index]) => {
                let index = arithmetic::convert(index.clone(), Type::INDEX);
                Some(arithmetic::advance(start, arithmetic::binary(BinaryOp::Mul, index, size)))
            }
            ("vector" | "span", "data", [_]) => Some(start),
            ("vector", "size", [_]) => {
                let [end, start] = [pointer_at(8), start].map(|pointer| arithmetic::convert(pointer, Type::INDEX));
                Some(arithmetic::binary(BinaryOp::Div, arithmetic::binary(BinaryOp::Sub, end, start), size))
            }
            _ => None,
        }
    }

    /// Whether a method is defined where it is declared, uses this field of libstdc++'s, and checks no assertion.
    fn only_reaches(&self, method: Cursor<'a>, field: &[u8]) -> bool {
        let source = self.source;
        let ends_head = |&position: &usize| matches!(source.tokens[position].kind, TokenKind::Mark(b'{' | b';'));
        let open = source.outer_positions(source.position(method.offset())).find(ends_head);
        open.filter(|_| method.kind() == Kind::Method).is_some_and(|open| {
            let [first, last] = [open, source.group_end(open) - 1].map(|position| source.tokens[position].span);
            let words = || source.words_in(Span { start: first.start, end: last.end });
            words().any(|word| word == field) && !words().any(|word| word.windows(6).any(|part| part == b"assert"))
        })
    }
}
