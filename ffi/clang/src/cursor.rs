//! The nodes of a syntax tree.

use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::Range;

use clang_sys::*;

use crate::library::Api;
use crate::{BinaryOperator, Kind, TranslationUnit, Type, UnaryOperator};

/// A declaration, statement, expression or attribute. A question that does not suit its kind gets an empty answer.
#[derive(Clone, Copy)]
pub struct Cursor<'unit> {
    api: &'static Api,
    raw: CXCursor,
    unit: PhantomData<&'unit TranslationUnit>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    /// Exact if the type has at most 64 bits.
    Int(i128),
    /// Exact if the type is no wider than `double`.
    Float(f64),
}

/// Calls a function of libclang that takes one cursor.
macro_rules! ask {
    ($cursor:expr, $function:ident) => {
        // SAFETY: a cursor borrows its unit, and libclang checks the cursor's kind.
        unsafe { ($cursor.api.$function)($cursor.raw) }
    };
}

impl<'unit> Cursor<'unit> {
    /// # Safety
    /// The cursor's translation unit lives for `'unit`.
    pub(crate) unsafe fn new(api: &'static Api, raw: CXCursor) -> Self {
        Self { api, raw, unit: PhantomData }
    }

    fn related(self, raw: CXCursor) -> Option<Self> {
        let other = Self { raw, ..self };
        (ask!(other, clang_Cursor_isNull) == 0).then_some(other)
    }

    pub fn kind(self) -> Kind {
        Kind::from_raw(self.raw.kind)
    }

    pub fn is_expression(self) -> bool {
        // SAFETY: any kind is allowed.
        unsafe { (self.api.clang_isExpression)(self.raw.kind) != 0 }
    }

    pub fn is_attribute(self) -> bool {
        // SAFETY: any kind is allowed.
        unsafe { (self.api.clang_isAttribute)(self.raw.kind) != 0 }
    }

    pub fn name(self) -> String {
        let name = ask!(self, clang_getCursorSpelling);
        // SAFETY: the string is fresh.
        unsafe { self.api.take(name) }
    }

    /// The bytes of the node. That of a statement may lack the final semicolon.
    pub fn extent(self) -> Range<usize> {
        let (api, range) = (self.api, ask!(self, clang_getCursorExtent));
        // SAFETY: the range belongs to the borrowed unit.
        unsafe { api.offset((api.clang_getRangeStart)(range))..api.offset((api.clang_getRangeEnd)(range)) }
    }

    /// Where the name of a declaration, label or attribute starts.
    pub fn offset(self) -> usize {
        let location = ask!(self, clang_getCursorLocation);
        // SAFETY: the location belongs to the borrowed unit.
        unsafe { self.api.offset(location) }
    }

    /// The type. A parameter that is declared as an array, and any value that inherits its type, appears as that array.
    pub fn ty(self) -> Type<'unit> {
        let raw = ask!(self, clang_getCursorType);
        // SAFETY: the type belongs to the borrowed unit.
        unsafe { Type::new(self.api, raw) }
    }

    /// The type that a function returns.
    pub fn result_type(self) -> Type<'unit> {
        let raw = ask!(self, clang_getCursorResultType);
        // SAFETY: the type belongs to the borrowed unit.
        unsafe { Type::new(self.api, raw) }
    }

    /// The namespace, class or function of which a declaration is a member, wherever it is written.
    pub fn parent(self) -> Option<Self> {
        self.related(ask!(self, clang_getCursorSemanticParent))
    }

    pub fn children(self) -> Vec<Self> {
        self.collect::<CXChildVisit_Continue>()
    }

    /// Every node below this one, each before its children.
    pub fn descendants(self) -> Vec<Self> {
        self.collect::<CXChildVisit_Recurse>()
    }

    fn collect<const NEXT: CXChildVisitResult>(self) -> Vec<Self> {
        extern "C" fn push<const NEXT: CXChildVisitResult>(
            child: CXCursor,
            _parent: CXCursor,
            found: CXClientData,
        ) -> CXChildVisitResult {
            // SAFETY: `collect` passes its vector, and does not touch it during the visit.
            unsafe { &mut *found.cast::<Vec<CXCursor>>() }.push(child);
            NEXT
        }
        let mut found: Vec<CXCursor> = Vec::new();
        // SAFETY: the unit is borrowed, and the vector outlives the visit.
        unsafe { (self.api.clang_visitChildren)(self.raw, push::<NEXT>, (&raw mut found).cast()) };
        found.into_iter().map(|raw| Self { raw, ..self }).collect()
    }

    /// The declaration or label that this node names.
    pub fn referenced(self) -> Option<Self> {
        self.related(ask!(self, clang_getCursorReferenced))
    }

    pub fn definition(self) -> Option<Self> {
        self.related(ask!(self, clang_getCursorDefinition))
    }

    /// The first declaration of the same entity.
    pub fn canonical(self) -> Self {
        Self { raw: ask!(self, clang_getCanonicalCursor), ..self }
    }

    /// The parameters of a function, without those of any function type that it returns, or the arguments of a call.
    pub fn parameters(self) -> Vec<Self> {
        // SAFETY: the unit is borrowed, and a position past the last gives the null cursor.
        let at = |position| unsafe { (self.api.clang_Cursor_getArgument)(self.raw, position) };
        (0..).map_while(|position| self.related(at(position))).collect()
    }

    pub fn initialiser(self) -> Option<Self> {
        self.related(ask!(self, clang_Cursor_getVarDeclInitializer))
    }

    pub fn unary_operator(self) -> UnaryOperator {
        UnaryOperator::from_raw(ask!(self, clang_getCursorUnaryOperatorKind))
    }

    pub fn binary_operator(self) -> BinaryOperator {
        BinaryOperator::from_raw(ask!(self, clang_getCursorBinaryOperatorKind))
    }

    /// The value of an expression or of a variable's initialiser, if clang can fold it. Side effects are ignored.
    pub fn evaluate(self) -> Option<Constant> {
        let (api, result) = (self.api, ask!(self, clang_Cursor_Evaluate));
        if result.is_null() {
            return None;
        }
        // SAFETY: the result is read as the kind that it reports, and then disposed of once.
        unsafe {
            let constant = match (api.clang_EvalResult_getKind)(result) {
                CXEval_Int if (api.clang_EvalResult_isUnsignedInt)(result) != 0 => {
                    Some(Constant::Int((api.clang_EvalResult_getAsUnsigned)(result).into()))
                }
                CXEval_Int => Some(Constant::Int((api.clang_EvalResult_getAsLongLong)(result).into())),
                CXEval_Float => Some(Constant::Float((api.clang_EvalResult_getAsDouble)(result))),
                _ => None,
            };
            (api.clang_EvalResult_dispose)(result);
            constant
        }
    }

    pub fn is_invalid(self) -> bool {
        ask!(self, clang_isInvalidDeclaration) != 0
    }

    pub fn is_bit_field(self) -> bool {
        ask!(self, clang_Cursor_isBitField) != 0
    }

    /// Whether a variable lives as long as the program or a thread.
    pub fn has_static_storage(self) -> bool {
        ask!(self, clang_Cursor_hasVarDeclGlobalStorage) == 1
    }

    pub fn is_thread_local(self) -> bool {
        ask!(self, clang_getCursorTLSKind) != CXTLS_None
    }

    pub fn is_extern(self) -> bool {
        ask!(self, clang_Cursor_getStorageClass) == CX_SC_Extern
    }

    pub fn bit_width(self) -> Option<u32> {
        ask!(self, clang_getFieldDeclBitWidth).try_into().ok()
    }

    /// The bits before a field, in the struct or the union that declares it.
    pub fn field_offset(self) -> Option<u64> {
        ask!(self, clang_Cursor_getOffsetOfField).try_into().ok()
    }

    pub fn is_register(self) -> bool {
        ask!(self, clang_Cursor_getStorageClass) == CX_SC_Register
    }

    pub fn is_static_method(self) -> bool {
        ask!(self, clang_CXXMethod_isStatic) != 0
    }

    pub fn is_virtual(self) -> bool {
        ask!(self, clang_CXXMethod_isVirtual) != 0
    }

    /// Whether a declaration comes from a template.
    pub fn is_specialisation(self) -> bool {
        self.related(ask!(self, clang_getSpecializedCursorTemplate)).is_some()
    }

    pub fn is_inline(self) -> bool {
        ask!(self, clang_Cursor_isFunctionInlined) != 0
    }

    pub fn has_external_linkage(self) -> bool {
        ask!(self, clang_getCursorLinkage) == CXLinkage_External
    }

    pub fn has_default_visibility(self) -> bool {
        ask!(self, clang_getCursorVisibility) == CXVisibility_Default
    }
}

impl PartialEq for Cursor<'_> {
    fn eq(&self, other: &Self) -> bool {
        // SAFETY: both cursors borrow their units.
        unsafe { (self.api.clang_equalCursors)(self.raw, other.raw) != 0 }
    }
}

impl Eq for Cursor<'_> {}

impl Hash for Cursor<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let hash = ask!(self, clang_hashCursor);
        state.write_u32(hash);
    }
}
