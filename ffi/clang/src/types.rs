//! The types of C and C++.

use std::ffi::CString;
use std::fmt;
use std::marker::PhantomData;

use clang_sys::*;

use crate::library::Api;
use crate::{Cursor, TranslationUnit};

/// A type as written. Every question but that of alignment looks through typedefs.
#[derive(Clone, Copy)]
pub struct Type<'unit> {
    api: &'static Api,
    raw: CXType,
    unit: PhantomData<&'unit TranslationUnit>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TypeKind<'unit> {
    Void,
    Bool,
    /// A standard integer type, or an enumeration that is held in one.
    Int {
        bits: u8,
        signed: bool,
    },
    Float,
    Double,
    Complex(Type<'unit>),
    Pointer(Type<'unit>),
    Reference(Type<'unit>),
    Array {
        element: Type<'unit>,
        length: Option<u64>,
    },
    VariableArray(Type<'unit>),
    Record,
    Function,
    Atomic,
    Other,
}

/// Calls a function of libclang that takes one type.
macro_rules! ask {
    ($ty:expr, $function:ident) => {
        // SAFETY: a type borrows its unit, and libclang checks the type's kind.
        unsafe { ($ty.api.$function)($ty.raw) }
    };
}

impl<'unit> Type<'unit> {
    /// # Safety
    /// The type's translation unit lives for `'unit`.
    pub(crate) unsafe fn new(api: &'static Api, raw: CXType) -> Self {
        Self { api, raw, unit: PhantomData }
    }

    /// The same type without typedefs, and so with its natural alignment.
    pub fn canonical(self) -> Self {
        Self { raw: ask!(self, clang_getCanonicalType), ..self }
    }

    /// The canonical type without its outermost qualifiers.
    pub fn unqualified(self) -> Self {
        // libclang does not check for the invalid type here.
        if self.raw.kind == CXType_Invalid {
            self
        } else {
            Self { raw: ask!(self.canonical(), clang_getUnqualifiedType), ..self }
        }
    }

    /// The declaration of a class or an enumeration.
    pub fn declaration(self) -> Option<Cursor<'unit>> {
        let raw = ask!(self.canonical(), clang_getTypeDeclaration);
        // SAFETY: the declaration belongs to the borrowed unit.
        (raw.kind != CXCursor_NoDeclFound).then(|| unsafe { Cursor::new(self.api, raw) })
    }

    /// Those of a struct or a union, with one for each anonymous member.
    pub fn fields(self) -> Vec<Cursor<'unit>> {
        extern "C" fn push(field: CXCursor, found: CXClientData) -> CXVisitorResult {
            // SAFETY: `fields` passes its vector, and does not touch it during the visit.
            unsafe { &mut *found.cast::<Vec<CXCursor>>() }.push(field);
            CXVisit_Continue
        }
        let mut found: Vec<CXCursor> = Vec::new();
        // SAFETY: the unit is borrowed, the vector outlives the visit, and the fields belong to the unit.
        unsafe {
            (self.api.clang_Type_visitFields)(self.canonical().raw, push, (&raw mut found).cast());
            found.into_iter().map(|raw| Cursor::new(self.api, raw)).collect()
        }
    }

    pub fn template_argument(self, position: u32) -> Option<Self> {
        // SAFETY: the unit is borrowed, and a position that holds no type gives the invalid one.
        let raw = unsafe { (self.api.clang_Type_getTemplateArgumentAsType)(self.canonical().raw, position) };
        (raw.kind != CXType_Invalid).then_some(Self { raw, ..self })
    }

    pub fn kind(self) -> TypeKind<'unit> {
        let ty = self.canonical();
        let element = || Self { raw: ask!(ty, clang_getElementType), ..ty };
        let int = |signed| ty.size().map_or(TypeKind::Other, |size| TypeKind::Int { bits: size as u8 * 8, signed });
        match ty.raw.kind {
            CXType_Void => TypeKind::Void,
            CXType_Bool => TypeKind::Bool,
            CXType_Char_U | CXType_UChar | CXType_UShort | CXType_UInt | CXType_ULong | CXType_ULongLong => int(false),
            CXType_Char_S | CXType_SChar | CXType_Short | CXType_Int | CXType_Long | CXType_LongLong => int(true),
            CXType_Enum => {
                let declaration = ask!(ty, clang_getTypeDeclaration);
                // SAFETY: the declaration belongs to the borrowed unit.
                Self { raw: unsafe { (ty.api.clang_getEnumDeclIntegerType)(declaration) }, ..ty }.kind()
            }
            CXType_Float => TypeKind::Float,
            CXType_Double => TypeKind::Double,
            CXType_Complex => TypeKind::Complex(element()),
            CXType_Pointer => TypeKind::Pointer(Self { raw: ask!(ty, clang_getPointeeType), ..ty }),
            CXType_LValueReference | CXType_RValueReference => {
                TypeKind::Reference(Self { raw: ask!(ty, clang_getPointeeType), ..ty })
            }
            CXType_ConstantArray | CXType_IncompleteArray => {
                let length = ask!(ty, clang_getArraySize);
                TypeKind::Array { element: element(), length: length.try_into().ok() }
            }
            CXType_VariableArray => TypeKind::VariableArray(element()),
            CXType_Record => TypeKind::Record,
            CXType_FunctionProto | CXType_FunctionNoProto => TypeKind::Function,
            CXType_Atomic => TypeKind::Atomic,
            _ => TypeKind::Other,
        }
    }

    /// The size in bytes, if it is a constant.
    pub fn size(self) -> Option<u64> {
        let size = ask!(self, clang_Type_getSizeOf);
        size.try_into().ok()
    }

    pub fn alignment(self) -> Option<u64> {
        let alignment = ask!(self, clang_Type_getAlignOf);
        alignment.try_into().ok()
    }

    /// The offset in bits of a field, which may belong to an anonymous member.
    pub fn offset_of(self, field: &str) -> Option<u64> {
        let field = CString::new(field).ok()?;
        // SAFETY: the unit is borrowed, and the name outlives the call.
        unsafe { (self.api.clang_Type_getOffsetOf)(self.canonical().raw, field.as_ptr()) }.try_into().ok()
    }

    pub fn is_const(self) -> bool {
        ask!(self.canonical(), clang_isConstQualifiedType) != 0
    }

    pub fn is_restrict(self) -> bool {
        ask!(self.canonical(), clang_isRestrictQualifiedType) != 0
    }

    pub fn is_volatile(self) -> bool {
        ask!(self.canonical(), clang_isVolatileQualifiedType) != 0
    }

    pub fn is_variadic(self) -> bool {
        self.canonical().raw.kind == CXType_FunctionProto && ask!(self.canonical(), clang_isFunctionTypeVariadic) != 0
    }

    pub fn has_address_space(self) -> bool {
        // Unlike its neighbours, this function does not check for the invalid type.
        self.raw.kind != CXType_Invalid && ask!(self.canonical(), clang_getAddressSpace) != 0
    }
}

impl PartialEq for Type<'_> {
    fn eq(&self, other: &Self) -> bool {
        // SAFETY: both types borrow their units.
        unsafe { (self.api.clang_equalTypes)(self.canonical().raw, other.canonical().raw) != 0 }
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spelling = ask!(self, clang_getTypeSpelling);
        // SAFETY: the string is fresh.
        f.write_str(&unsafe { self.api.take(spelling) })
    }
}
