//! The sizes of variable-length arrays.
//!
//! An extent is fixed where its type is written, and libclang cannot lead from a type back to that place. So each
//! declaration keeps a list of its extents, outermost first. Any type reached from it has a suffix of that list.

use raise_clang::{BinaryOperator, Cursor, Kind, Type as CType, TypeKind};
use raise_scop::program::StmtKind;
use raise_scop::{BinaryOp, Expr, Type};

use super::syntax::{self, Class};
use super::variable::entity;
use super::{Lowered, Lowerer, arithmetic, unsupported};
use crate::c::names::{Form, Spelling};

/// A type, and those that it points at or holds in turn.
fn layers(ty: CType) -> impl Iterator<Item = CType> {
    std::iter::successors(Some(ty), |&outer| syntax::target(outer))
}

pub fn extent_count(ty: CType) -> usize {
    layers(ty).filter(|layer| matches!(layer.kind(), TypeKind::VariableArray(_))).count()
}

impl<'a> Lowerer<'a> {
    /// Evaluates the extents of a declaration or a cast. If its type `is_inferred`, they stay unknown.
    pub(super) fn declared_extents(&mut self, node: Cursor<'a>, is_inferred: bool) -> Vec<Expr> {
        if extent_count(node.ty()) == 0 {
            return Vec::new();
        }
        let mut children = node.children();
        if node.kind() == Kind::Cast || node.initialiser().is_some() {
            children.pop();
        }
        // libclang lists the innermost bound first.
        let mut bounds: Vec<_> = children.iter().copied().filter(|child| child.is_expression()).collect();
        let has_implied_length = node.initialiser().is_some() && Class::of(node.ty()) == Class::Decaying;
        if is_inferred || has_implied_length {
            for bound in bounds {
                self.opaque(bound, unsupported(bound, "a variable-length type that is not spelled out"), None);
            }
            return Vec::new();
        }
        let mut path = if node.kind() == Kind::Typedef { format!("(*({} *)0)", node.name()) } else { node.name() };
        let mut extents = Vec::new();
        for (depth, layer) in layers(node.ty()).enumerate() {
            match layer.kind() {
                TypeKind::Array { length: Some(_), .. } => drop(bounds.pop()),
                TypeKind::VariableArray(_) => match bounds.pop() {
                    Some(bound) if depth == 0 && node.kind() == Kind::Parameter => self.effect(bound),
                    Some(bound) => extents.push(self.extent(node, bound, &path)),
                    None => break,
                },
                _ => {}
            }
            path += "[0]";
        }
        let typedef = children.iter().find(|child| child.kind() == Kind::TypeName).and_then(|name| name.referenced());
        extents.extend(typedef.and_then(|it| self.typedef_extents.get(&entity(it))).into_iter().flatten().cloned());
        let has_decayed = node.kind() == Kind::Parameter && matches!(node.ty().kind(), TypeKind::VariableArray(_));
        if extents.len() + usize::from(has_decayed) == extent_count(node.ty()) { extents } else { Vec::new() }
    }

    /// Captures one extent, of the array that `path` spells.
    fn extent(&mut self, node: Cursor<'a>, bound: Cursor<'a>, path: &str) -> Expr {
        let value = self.integer(bound).map(|value| arithmetic::convert(value, Type::INDEX));
        if let Some(constant) = value.as_ref().ok().and_then(Expr::as_int) {
            return Expr::index(constant);
        }
        let (span, variable) =
            (syntax::span(bound), self.new_variable(&format!("length of {path}"), Some(Type::INDEX), false));
        self.emit(span, StmtKind::Declare(variable));
        match value {
            Ok(value) => self.emit(span, StmtKind::Assign { variable, value }),
            Err(remark) => self.opaque(bound, remark, Some(variable)),
        }
        if node.kind() != Kind::Cast {
            // If the elements are empty, the extent is only ever multiplied by zero.
            let text = format!("(sizeof({path}[0]) ? (long)sizeof({path}) / (long)sizeof({path}[0]) : 0)");
            self.output
                .names
                .spell(variable, Spelling { name: node.name(), entity: entity(node), text, form: Form::Value });
        }
        Expr::variable(Type::INDEX, variable)
    }

    /// The bytes in `ty`, which is the type of an expression that was just lowered, or one that it points at.
    pub(super) fn size(&mut self, ty: CType<'a>, expression: Cursor<'a>) -> Lowered<Expr> {
        let extents = if extent_count(ty) == 0 { Vec::new() } else { self.extents(expression).unwrap_or_default() };
        self.size_with(ty, &extents, expression)
    }

    /// The same, given the extents of the declaration that it comes from.
    pub(super) fn size_with(&self, ty: CType<'a>, extents: &[Expr], node: Cursor<'a>) -> Lowered<Expr> {
        let (unknown, count) = (|| unsupported(node, format!("the size of this `{ty}`")), extent_count(ty));
        let mut extents = extents.iter().skip(extents.len().checked_sub(count).ok_or_else(unknown)?);
        let mut factors = Vec::new();
        for layer in layers(ty) {
            match layer.kind() {
                TypeKind::VariableArray(_) => factors.push(extents.next().ok_or_else(unknown)?.clone()),
                TypeKind::Array { length: Some(length), .. } if count > 0 => factors.push(Expr::index(length.into())),
                kind => {
                    let bytes = if kind == TypeKind::Void { 1 } else { layer.size().ok_or_else(unknown)? };
                    let scale = |inner, factor| arithmetic::binary(BinaryOp::Mul, factor, inner);
                    return Ok(factors.into_iter().rev().fold(Expr::index(bytes.into()), scale));
                }
            }
        }
        Err(unknown())
    }

    /// The extents of the declaration or cast from which an expression has its type.
    fn extents(&mut self, mut node: Cursor<'a>) -> Option<Vec<Expr>> {
        loop {
            node = syntax::unwrapped(node);
            let mut pointers = node.children().into_iter().filter(|child| syntax::target(child.ty()).is_some());
            node = match node.kind() {
                Kind::Name => return Some(self.binding(node.referenced().filter(syntax::is_variable)?).extents),
                Kind::Cast => return self.function.cast_extents.get(&node).cloned(),
                Kind::Unexposed => syntax::converted(node)?,
                Kind::Binary if node.binary_operator() == BinaryOperator::Comma => pointers.next_back()?,
                Kind::Unary | Kind::Subscript | Kind::Binary | Kind::CompoundAssignment => pointers.next()?,
                _ => return None,
            };
        }
    }
}
