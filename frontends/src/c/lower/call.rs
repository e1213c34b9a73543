//! Lowers calls, and knows the functions of the standard library that have no effects.

use raise_clang::{Cursor, Kind};
use raise_scop::program::StmtKind;
use raise_scop::{Cause, Comparison, Expr, ExprKind, MathFunction, Remark, Type, UnaryOp};

use super::syntax::{self, Class};
use super::{Lowered, Lowerer, arithmetic, cxx, expression, unsupported};

/// The node that names the function of a call, unless that goes through a pointer or constructs an object.
fn callee_name(call: Cursor) -> Option<Cursor> {
    let called = call.referenced();
    // An overloaded operator comes after its first operand.
    let mut names = call.children().into_iter().take(if called.is_some() { 2 } else { 1 }).map(syntax::innermost);
    names.find(|name| {
        let function = name.referenced().filter(|function| matches!(function.kind(), Kind::Function | Kind::Method));
        matches!(name.kind(), Kind::Name | Kind::Member)
            && function.is_some()
            && (called.is_none() || called == function)
    })
}

pub fn callee(call: Cursor) -> Option<Cursor> {
    callee_name(call)?.referenced()
}

/// The function that `lround`, `llrintf` or one of their kin applies before it converts to an integer.
fn rounding(name: &str) -> Option<MathFunction> {
    let plain = name.strip_prefix("ll").or(name.strip_prefix('l'))?.trim_end_matches('f');
    MathFunction::named(plain).filter(|_| matches!(plain, "round" | "rint"))
}

impl<'a> Lowerer<'a> {
    /// Lowers a call, and returns its value if that is `wanted` or costs nothing.
    pub(super) fn call(&mut self, node: Cursor<'a>, wanted: bool) -> Lowered<Option<Expr>> {
        let function = callee(node).ok_or_else(|| self.unnamed_call(node))?;
        if let Some(standard) = self.standard_name(function)
            && let Some(value) = self.standard_call(node, &standard, &node.parameters())?
        {
            return Ok(Some(value));
        } else if let Some(value) = self.numeric_call(node, function)? {
            return Ok(Some(value));
        } else if wanted && cxx::returns_reference(function) {
            return Ok(self.place(node)?.read());
        }
        self.invoke(node, wanted.then(|| syntax::scalar_type(node)).transpose()?)
    }

    fn unnamed_call(&self, node: Cursor<'a>) -> Remark {
        if self.source.spelling_at(node.extent().start).starts_with(b"__atomic_") {
            return Remark { span: syntax::span(node), cause: Cause::Volatile };
        }
        let is_special = self.settings.is_cxx && node.referenced().is_some_and(|it| it.kind() == Kind::Other);
        unsupported(
            node,
            if is_special { "a constructor or a conversion function" } else { "a call through a pointer" },
        )
    }

    /// Emits a call, whose result has the type `ty` if it is wanted. A reference is passed and returned as an address.
    pub(super) fn invoke(&mut self, node: Cursor<'a>, ty: Option<Type>) -> Lowered<Option<Expr>> {
        self.invoke_with(node, ty, &[])
    }

    /// Like [`Self::invoke`], with more arguments after those of the source.
    pub(super) fn invoke_with(&mut self, node: Cursor<'a>, ty: Option<Type>, more: &[Expr]) -> Lowered<Option<Expr>> {
        let (callee, function) = callee_name(node).zip(callee(node)).ok_or_else(|| self.unnamed_call(node))?;
        let (name, span, mut arguments) = (self.function_name(function), syntax::span(node), node.parameters());
        let (name, has_arguments) = if self.settings.is_whole { self.whole_name(function) } else { (name, true) };
        arguments.retain(|_| has_arguments);
        let refusal = || Remark { span, cause: Cause::Call(name.clone()) };
        // A built-in function may not evaluate its arguments, or may assign to them.
        let is_builtin = ["__builtin_", "__sync_", "__atomic_"].iter().any(|start| name.starts_with(start));
        // The other operators have their own orders of evaluation.
        let is_operator = function.name().contains(|c: char| c.is_ascii_punctuation() && c != '_' && c != '$');
        let has_object = function.kind() == Kind::Method && !function.is_static_method();
        if is_builtin && !self.settings.is_whole
            || is_operator && !(has_object && matches!(&*function.name(), "operator()" | "operator[]"))
            || self.returns_twice(function)
            || function.is_virtual()
            || callee.kind() == Kind::Member && !has_object
        {
            return Err(refusal());
        }
        let object = match callee.kind() {
            Kind::Member => Some(self.owner(callee)?.0),
            _ if has_object && !arguments.is_empty() => Some(self.bound_address(arguments.remove(0))?),
            _ => None,
        };
        let parameters = function.parameters();
        if has_object && parameters.len() != arguments.len() {
            return Err(refusal());
        }
        let pass = |this: &mut Self| -> Lowered<Vec<Expr>> {
            let each = |(position, &argument): (usize, &Cursor<'a>)| match parameters
                .get(position)
                .and_then(|parameter| cxx::referent(parameter.ty()))
            {
                Some(_) => this.bound_address(argument).map(|address| vec![address]),
                None if this.is_large_record(argument.ty()) => this.pass_large_record(argument),
                None if Class::of(argument.ty()) == Class::Record => this.record(argument),
                None => this.value(argument).map(|value| vec![value]),
            };
            let values = arguments.iter().enumerate().map(each).collect::<Lowered<Vec<_>>>().map_err(|_| refusal())?;
            Ok([&values.concat(), more].concat())
        };
        let arguments = match object.map(|object| self.after(span, object, pass)) {
            Some((object, rest)) => [vec![object], rest?].concat(),
            None => pass(self)?,
        };
        if let Some(value) = self.container_access(function, &arguments) {
            return Ok(ty.map(|ty| arithmetic::convert(value, ty)));
        }
        let result = ty.map(|ty| self.temporary(span, ty));
        self.function.last_result = result;
        self.emit(span, StmtKind::Call { result, function: name, arguments });
        Ok(ty.zip(result).map(|(ty, result)| Expr::variable(ty, result)))
    }

    /// The name under which the standard or the compiler defines a function, if the program does not.
    pub(super) fn standard_name(&self, function: Cursor<'a>) -> Option<String> {
        let name = function.name();
        match name.strip_prefix("__builtin_") {
            Some(plain) => Some(plain.into()),
            // clang's `tgmath.h` has an overload of this name for each type.
            None if let Some(stem) = name.strip_prefix("__tg_").filter(|_| self.is_from_c_library(function)) => {
                let class = Class::of(function.parameters().first()?.ty());
                let suffix =
                    if matches!(class, Class::Scalar(Type::F32) | Class::Complex(Type::F32)) { "f" } else { "" };
                Some(format!("{stem}{suffix}")).filter(|name| self.settings.is_builtin(name))
            }
            None if self.settings.is_cxx && !self.is_from_c_library(function) => None,
            None if function.definition().is_some() || !function.has_external_linkage() => None,
            None if function.children().iter().any(|child| child.kind() == Kind::AsmLabel) => None,
            None => self.settings.is_builtin(&name).then_some(name),
        }
    }

    fn is_from_c_library(&self, function: Cursor<'a>) -> bool {
        self.source.lines.is_system(function.offset()) && cxx::qualified_name(function) == function.name()
    }

    pub(super) fn returns_twice(&self, function: Cursor<'a>) -> bool {
        let name = function.name();
        let plain = name.trim_start_matches("__builtin").trim_start_matches('_');
        matches!(plain, "setjmp" | "sigsetjmp" | "savectx" | "vfork" | "getcontext" | "swapcontext")
            || self.attributes.get(&name).is_some_and(|all| all.iter().any(|(name, _)| name == "returns_twice"))
    }

    pub(super) fn standard_call(
        &mut self,
        node: Cursor<'a>,
        name: &str,
        arguments: &[Cursor<'a>],
    ) -> Lowered<Option<Expr>> {
        let (class, span) = (Class::of_value(node), syntax::span(node));
        // These have their meaning only under the compiler's prefix.
        let is_intrinsic = callee(node).is_some_and(|function| function.name() != name);
        let all_match = arguments.iter().all(|&argument| Class::of_value(argument) == class);
        let is_float = |operand| Class::of_value(operand).scalar().is_some_and(Type::is_float);
        let value = match (name, class.scalar(), arguments) {
            ("expect" | "expect_with_probability" | "assume_aligned" | "prefetch", _, [first, rest @ ..])
                if is_intrinsic =>
            {
                let value = self.value(*first)?;
                rest.iter().for_each(|&hint| self.effect(hint));
                value
            }
            ("inf" | "inff" | "huge_val" | "huge_valf" | "nan" | "nanf", Some(ty), _) if is_intrinsic => {
                expression::constant(node, ty)?
            }
            ("isnan", Some(_), &[operand]) if is_intrinsic => {
                let value = self.value(operand)?;
                let value = self.repeatable(span, value);
                Expr::compare(Comparison::Ne, value.clone(), value)
            }
            ("isinf" | "isinf_sign" | "isfinite", Some(ty), &[operand]) if is_intrinsic && is_float(operand) => {
                let value = self.value(operand)?;
                let value = self.repeatable(span, value);
                let is = |comparison, bound| Expr::compare(comparison, value.clone(), Expr::float(value.ty, bound));
                let (high, low) = (is(Comparison::Eq, f64::INFINITY), is(Comparison::Eq, f64::NEG_INFINITY));
                match name {
                    "isinf_sign" => {
                        Expr::select(high, Expr::int(ty, 1), Expr::select(low, Expr::int(ty, -1), Expr::int(ty, 0)))
                    }
                    "isinf" => high.or(low),
                    _ => {
                        Expr::compare(Comparison::Eq, value.clone(), value).and(Expr::unary(UnaryOp::Not, high.or(low)))
                    }
                }
            }
            (_, Some(ty @ Type::Int { .. }), &[operand])
                if is_float(operand)
                    && let Some(function) = rounding(name) =>
            {
                let value = self.value(operand)?;
                Expr::new(value.ty, ExprKind::Math(function, vec![value])).convert(ty)
            }
            ("abs" | "labs" | "llabs" | "imaxabs", Some(ty), &[operand]) if ty.is_signed() && all_match => {
                let value = self.value(operand)?;
                let value = self.repeatable(span, value);
                let is_negative = arithmetic::compare(Comparison::Lt, value.clone(), arithmetic::zero(ty));
                Expr::select(is_negative, arithmetic::unary(UnaryOp::Negate, value.clone()), value)
            }
            ("creal" | "crealf" | "cimag" | "cimagf", Some(ty), &[operand])
                if Class::of(operand.ty()) == Class::Complex(ty) =>
            {
                let [real, imaginary] = self.complex(operand)?;
                if name.starts_with("creal") { real } else { imaginary }
            }
            (_, Some(ty @ (Type::F32 | Type::F64)), _) if all_match => {
                let double = if ty == Type::F32 { name.strip_suffix('f') } else { Some(name) };
                let function = double.and_then(MathFunction::named).filter(|known| known.arity() == arguments.len());
                let Some(function) = function else { return Ok(None) };
                let arguments = arguments.iter().map(|&argument| self.value(argument)).collect::<Lowered<_>>()?;
                Expr::new(ty, ExprKind::Math(function, arguments))
            }
            _ => return Ok(None),
        };
        Ok(Some(value))
    }
}
