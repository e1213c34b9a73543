//! Questions about nodes and types that need no state.

use raise_clang::{Cursor, Kind, TypeKind, UnaryOperator};
use raise_scop::{Cause, Remark, Span, Type};

use super::{Lowered, unsupported};

pub const INT: Type = Type::Int { bits: 32, signed: true };
const BYTE: Type = Type::Int { bits: 8, signed: false };

/// What the program form can make of a C type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Void,
    Scalar(Type),
    /// `_Bool`: a byte that holds 0 or 1.
    Flag,
    Complex(Type),
    /// An array or a function, whose value is its address.
    Decaying,
    Record,
    Other,
}

impl Class {
    pub fn of(ty: raise_clang::Type) -> Self {
        match ty.kind() {
            TypeKind::Void => Self::Void,
            TypeKind::Bool => Self::Flag,
            TypeKind::Int { bits, signed } => Self::Scalar(Type::Int { bits, signed }),
            TypeKind::Float => Self::Scalar(Type::F32),
            TypeKind::Double => Self::Scalar(Type::F64),
            TypeKind::Pointer(_) if ty.size() == Some(Type::Pointer.size().into()) => Self::Scalar(Type::Pointer),
            TypeKind::Complex(part) if part.kind() == TypeKind::Float => Self::Complex(Type::F32),
            TypeKind::Complex(part) if part.kind() == TypeKind::Double => Self::Complex(Type::F64),
            TypeKind::Array { .. } | TypeKind::VariableArray(_) | TypeKind::Function => Self::Decaying,
            TypeKind::Record => Self::Record,
            _ => Self::Other,
        }
    }

    /// The class of an expression's value, or of a parameter.
    pub fn of_value(node: Cursor) -> Self {
        match Self::of(node.ty()) {
            Self::Decaying => Self::Scalar(Type::Pointer),
            other => other,
        }
    }

    pub fn scalar(self) -> Option<Type> {
        match self {
            Self::Scalar(ty) => Some(ty),
            Self::Flag => Some(BYTE),
            _ => None,
        }
    }
}

pub fn scalar_type(node: Cursor) -> Lowered<Type> {
    Class::of_value(node).scalar().ok_or_else(|| unsupported_type(node))
}

pub fn unsupported_type(node: Cursor) -> Remark {
    match node.ty().kind() {
        TypeKind::Atomic => Remark { span: span(node), cause: Cause::Volatile },
        TypeKind::Record => unsupported(node, "a copy of a structure or union"),
        _ => unsupported(node, format!("a value of type `{}`", node.ty())),
    }
}

/// The type that a pointer points at, or that an array holds.
pub fn target(ty: raise_clang::Type) -> Option<raise_clang::Type> {
    match ty.kind() {
        TypeKind::Pointer(inner) | TypeKind::Array { element: inner, .. } | TypeKind::VariableArray(inner) => {
            Some(inner)
        }
        _ => None,
    }
}

pub fn span(node: Cursor) -> Span {
    let extent = node.extent();
    Span { start: extent.start, end: extent.end.max(extent.start) }
}

pub fn operands<const N: usize>(node: Cursor) -> Lowered<[Cursor; N]> {
    node.children().try_into().map_err(|_| unsupported(node, "this form of expression"))
}

/// The operand of an implicit conversion, which libclang shows only as a node with the extent of its one child.
pub fn converted(node: Cursor) -> Option<Cursor> {
    match node.kind() {
        Kind::Unexposed => <[_; 1]>::try_from(node.children()).ok().map(|[only]| only),
        _ => None,
    }
    .filter(|only| only.is_expression() && only.extent() == node.extent())
}

/// The expression inside parentheses, `__extension__` and selections made at compile time.
pub fn unwrapped(mut node: Cursor) -> Cursor {
    loop {
        let candidates = match node.kind() {
            Kind::Parentheses => node.children(),
            Kind::Unary if node.unary_operator() == UnaryOperator::Extension => node.children(),
            // libclang does not say which association is chosen, but it has the type of the result.
            Kind::Generic => node.children().into_iter().skip(1).filter(|arm| arm.ty() == node.ty()).collect(),
            _ => return node,
        };
        match candidates[..] {
            [only] if only.is_expression() => node = only,
            _ => return node,
        }
    }
}

/// The expression inside any wrappers and implicit conversions.
pub fn innermost(node: Cursor) -> Cursor {
    std::iter::successors(Some(unwrapped(node)), |&outer| converted(outer).map(unwrapped)).last().unwrap_or(node)
}

pub fn is_variable(declaration: &Cursor) -> bool {
    matches!(declaration.kind(), Kind::Variable | Kind::Parameter)
}

/// A keyword or an attribute without its optional underscores.
pub fn bare(word: &[u8]) -> &[u8] {
    word.strip_prefix(b"__").map_or(word, |rest| rest.strip_suffix(b"__").unwrap_or(rest))
}

/// Whether a declaration has this name in the text. libclang describes one that has none in brackets.
pub fn is_identifier(name: &str) -> bool {
    !name.is_empty() && !name.contains('(')
}

pub fn holds_records(ty: raise_clang::Type) -> bool {
    std::iter::successors(Some(ty), |&outer| target(outer)).any(|layer| layer.kind() == TypeKind::Record)
}
