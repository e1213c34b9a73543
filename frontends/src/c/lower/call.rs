//! Lowers calls, and knows the functions of the standard library that have no effects.

use raise_clang::{Cursor, Kind};
use raise_scop::program::StmtKind;
use raise_scop::{Cause, Comparison, Expr, ExprKind, MathFunction, Remark, Type, UnaryOp};

use super::syntax::{self, Class};
use super::{Lowered, Lowerer, arithmetic, expression, unsupported};

/// The function that a call names, unless it goes through a pointer.
pub fn callee(call: Cursor) -> Option<Cursor> {
    let name = syntax::innermost(*call.children().first()?);
    name.referenced().filter(|function| name.kind() == Kind::Name && function.kind() == Kind::Function)
}

impl<'a> Lowerer<'a> {
    /// Lowers a call, and returns its value if that is `wanted` or costs nothing.
    pub(super) fn call(&mut self, node: Cursor<'a>, wanted: bool) -> Lowered<Option<Expr>> {
        let function = callee(node).ok_or_else(|| unsupported(node, "a call through a pointer"))?;
        let (name, span, arguments) = (function.name(), syntax::span(node), node.children().split_off(1));
        if let Some(standard) = self.standard_name(function)
            && let Some(value) = self.standard_call(node, &standard, &arguments)?
        {
            return Ok(Some(value));
        }
        // A built-in function may not evaluate its arguments, or may assign to them.
        let is_builtin = ["__builtin_", "__sync_", "__atomic_"].iter().any(|start| name.starts_with(start));
        if is_builtin
            || self.returns_twice(function)
            || arguments.iter().any(|it| Class::of_value(*it).scalar().is_none())
        {
            return Err(Remark { span, cause: Cause::Call(name) });
        }
        let arguments = arguments.into_iter().map(|argument| self.value(argument)).collect::<Lowered<_>>()?;
        let ty = wanted.then(|| syntax::scalar_type(node)).transpose()?;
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
            None if function.definition().is_some() || !function.has_external_linkage() => None,
            None if function.children().iter().any(|child| child.kind() == Kind::AsmLabel) => None,
            None => self.settings.is_builtin(&name).then_some(name),
        }
    }

    pub(super) fn returns_twice(&self, function: Cursor<'a>) -> bool {
        let name = function.name();
        let plain = name.trim_start_matches("__builtin").trim_start_matches('_');
        matches!(plain, "setjmp" | "sigsetjmp" | "savectx" | "vfork" | "getcontext" | "swapcontext")
            || self.attributes.get(&name).is_some_and(|all| all.iter().any(|(name, _)| name == "returns_twice"))
    }

    fn standard_call(&mut self, node: Cursor<'a>, name: &str, arguments: &[Cursor<'a>]) -> Lowered<Option<Expr>> {
        let (class, span) = (Class::of_value(node), syntax::span(node));
        // These have their meaning only under the compiler's prefix.
        let is_intrinsic = callee(node).is_some_and(|function| function.name() != name);
        let all_match = arguments.iter().all(|&argument| Class::of_value(argument) == class);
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
