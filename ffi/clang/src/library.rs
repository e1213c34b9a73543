//! Finds libclang and resolves its functions.
//!
//! The loader of `clang-sys` searches the disk, takes whichever release is newest and serves one thread only, so only
//! that crate's types and constants are used.

use std::ffi::{CStr, c_char, c_int, c_longlong, c_uint, c_ulonglong, c_void};
use std::path::PathBuf;
use std::sync::LazyLock;

use clang_sys::*;
use libloading::Library;

use crate::Error;

/// The names that Debian and LLVM's own releases give the library.
const FILE_NAMES: [&str; 2] = ["libclang-22.so.1", "libclang.so.22.1"];

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub(crate) struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
            _library: Library,
        }

        impl Api {
            fn open(path: PathBuf) -> Result<Self, libloading::Error> {
                // SAFETY: libclang's initialisers have no preconditions, each signature is that of its header, and
                // the functions are stored with the library that keeps them mapped.
                unsafe {
                    let library = Library::new(path)?;
                    Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* _library: library })
                }
            }
        }
    };
}

functions! {
    clang_createIndex(c_int, c_int) -> CXIndex;
    clang_Cursor_Evaluate(CXCursor) -> CXEvalResult;
    clang_Cursor_getArgument(CXCursor, c_uint) -> CXCursor;
    clang_Cursor_getStorageClass(CXCursor) -> CX_StorageClass;
    clang_Cursor_getVarDeclInitializer(CXCursor) -> CXCursor;
    clang_Cursor_hasVarDeclGlobalStorage(CXCursor) -> c_int;
    clang_Cursor_getOffsetOfField(CXCursor) -> c_longlong;
    clang_getFieldDeclBitWidth(CXCursor) -> c_int;
    clang_Cursor_isBitField(CXCursor) -> c_uint;
    clang_Cursor_isFunctionInlined(CXCursor) -> c_uint;
    clang_Cursor_isNull(CXCursor) -> c_int;
    clang_CXXMethod_isStatic(CXCursor) -> c_uint;
    clang_CXXMethod_isVirtual(CXCursor) -> c_uint;
    clang_disposeDiagnostic(CXDiagnostic);
    clang_disposeIndex(CXIndex);
    clang_disposeString(CXString);
    clang_disposeTranslationUnit(CXTranslationUnit);
    clang_equalCursors(CXCursor, CXCursor) -> c_uint;
    clang_equalTypes(CXType, CXType) -> c_uint;
    clang_EvalResult_dispose(CXEvalResult);
    clang_EvalResult_getAsDouble(CXEvalResult) -> f64;
    clang_EvalResult_getAsLongLong(CXEvalResult) -> c_longlong;
    clang_EvalResult_getAsUnsigned(CXEvalResult) -> c_ulonglong;
    clang_EvalResult_getKind(CXEvalResult) -> CXEvalResultKind;
    clang_EvalResult_isUnsignedInt(CXEvalResult) -> c_uint;
    clang_getAddressSpace(CXType) -> c_uint;
    clang_getArraySize(CXType) -> c_longlong;
    clang_getCanonicalCursor(CXCursor) -> CXCursor;
    clang_getCanonicalType(CXType) -> CXType;
    clang_getClangVersion() -> CXString;
    clang_getCString(CXString) -> *const c_char;
    clang_getCursorBinaryOperatorKind(CXCursor) -> CXBinaryOperatorKind;
    clang_getCursorDefinition(CXCursor) -> CXCursor;
    clang_getCursorExtent(CXCursor) -> CXSourceRange;
    clang_getCursorLinkage(CXCursor) -> CXLinkageKind;
    clang_getCursorLocation(CXCursor) -> CXSourceLocation;
    clang_getCursorReferenced(CXCursor) -> CXCursor;
    clang_getCursorResultType(CXCursor) -> CXType;
    clang_getCursorSemanticParent(CXCursor) -> CXCursor;
    clang_getCursorSpelling(CXCursor) -> CXString;
    clang_getCursorTLSKind(CXCursor) -> CXTLSKind;
    clang_getCursorType(CXCursor) -> CXType;
    clang_getCursorUnaryOperatorKind(CXCursor) -> CXUnaryOperatorKind;
    clang_getCursorVisibility(CXCursor) -> CXVisibilityKind;
    clang_getDiagnosticInSet(CXDiagnosticSet, c_uint) -> CXDiagnostic;
    clang_getDiagnosticLocation(CXDiagnostic) -> CXSourceLocation;
    clang_getDiagnosticSetFromTU(CXTranslationUnit) -> CXDiagnosticSet;
    clang_getDiagnosticSeverity(CXDiagnostic) -> CXDiagnosticSeverity;
    clang_getDiagnosticSpelling(CXDiagnostic) -> CXString;
    clang_getElementType(CXType) -> CXType;
    clang_getEnumDeclIntegerType(CXCursor) -> CXType;
    clang_getFileLocation(CXSourceLocation, *mut CXFile, *mut c_uint, *mut c_uint, *mut c_uint);
    clang_getNumDiagnosticsInSet(CXDiagnosticSet) -> c_uint;
    clang_getPointeeType(CXType) -> CXType;
    clang_getRangeEnd(CXSourceRange) -> CXSourceLocation;
    clang_getRangeStart(CXSourceRange) -> CXSourceLocation;
    clang_getSpecializedCursorTemplate(CXCursor) -> CXCursor;
    clang_getTranslationUnitCursor(CXTranslationUnit) -> CXCursor;
    clang_getTypeDeclaration(CXType) -> CXCursor;
    clang_getTypeSpelling(CXType) -> CXString;
    clang_getUnqualifiedType(CXType) -> CXType;
    clang_hashCursor(CXCursor) -> c_uint;
    clang_isAttribute(CXCursorKind) -> c_uint;
    clang_isConstQualifiedType(CXType) -> c_uint;
    clang_isExpression(CXCursorKind) -> c_uint;
    clang_isFunctionTypeVariadic(CXType) -> c_uint;
    clang_isInvalidDeclaration(CXCursor) -> c_uint;
    clang_isRestrictQualifiedType(CXType) -> c_uint;
    clang_isVolatileQualifiedType(CXType) -> c_uint;
    clang_parseTranslationUnit2(
        CXIndex, *const c_char, *const *const c_char, c_int, *mut CXUnsavedFile, c_uint, CXTranslationUnit_Flags,
        *mut CXTranslationUnit
    ) -> CXErrorCode;
    clang_Type_getAlignOf(CXType) -> c_longlong;
    clang_Type_getOffsetOf(CXType, *const c_char) -> c_longlong;
    clang_Type_getSizeOf(CXType) -> c_longlong;
    clang_Type_getTemplateArgumentAsType(CXType, c_uint) -> CXType;
    clang_Type_visitFields(CXType, CXFieldVisitor, *mut c_void) -> c_uint;
    clang_visitChildren(CXCursor, CXCursorVisitor, *mut c_void) -> c_uint;
}

impl Api {
    pub(crate) fn get() -> Result<&'static Self, Error> {
        static API: LazyLock<Result<Api, Error>> = LazyLock::new(Api::find);
        API.as_ref().map_err(Error::clone)
    }

    fn find() -> Result<Self, Error> {
        let chosen = std::env::var_os("LIBCLANG_PATH").map(PathBuf::from);
        let folders = chosen.iter().map(|path| if path.is_file() { path.with_file_name("") } else { path.clone() });
        let mut failure = String::new();
        for folder in folders.chain(["/usr/lib/llvm-22/lib".into(), PathBuf::new()]) {
            for name in FILE_NAMES {
                match Self::open(folder.join(name)) {
                    Ok(api) => return Ok(api),
                    Err(error) => failure = error.to_string(),
                }
            }
        }
        Err(Error::Missing(failure))
    }

    /// Copies and frees a string.
    ///
    /// # Safety
    /// libclang has just returned the string.
    pub(crate) unsafe fn take(&self, string: CXString) -> String {
        // SAFETY: the characters are null or end in NUL, and live until the string is disposed of.
        unsafe {
            let characters = (self.clang_getCString)(string);
            let copy = (!characters.is_null()).then(|| CStr::from_ptr(characters).to_string_lossy().into_owned());
            (self.clang_disposeString)(string);
            copy.unwrap_or_default()
        }
    }

    /// # Safety
    /// The location's translation unit is alive.
    pub(crate) unsafe fn offset(&self, location: CXSourceLocation) -> usize {
        use std::ptr::null_mut;
        let mut offset = 0;
        // SAFETY: results that are not wanted may be null.
        unsafe { (self.clang_getFileLocation)(location, null_mut(), null_mut(), null_mut(), &mut offset) };
        offset as usize
    }
}

/// The release of the library that was found, in its own words.
pub fn version() -> Result<String, Error> {
    let api = Api::get()?;
    // SAFETY: the string is fresh.
    Ok(unsafe { api.take((api.clang_getClangVersion)()) })
}
