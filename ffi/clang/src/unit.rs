//! Parses a text and owns its syntax tree.

use std::ffi::CString;
use std::ptr::null_mut;

use clang_sys::*;

use crate::library::Api;
use crate::{Cursor, Error};

pub struct TranslationUnit {
    api: &'static Api,
    index: CXIndex,
    raw: CXTranslationUnit,
}

/// An error in the text.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub offset: usize,
    pub message: String,
}

impl TranslationUnit {
    /// Parses a text with these compiler flags. A text with errors still has a tree, without the faulty parts.
    pub fn parse(text: &[u8], arguments: &[String]) -> Result<Self, Error> {
        let api = Api::get()?;
        let arguments: Vec<CString> = arguments
            .iter()
            .map(|flag| CString::new(&**flag))
            .collect::<Result<_, _>>()
            .map_err(|_| Error::Argument)?;
        let pointers: Vec<_> = arguments.iter().map(|flag| flag.as_ptr()).collect();
        let name = c"preprocessed.c".as_ptr();
        let mut file = CXUnsavedFile { Filename: name, Contents: text.as_ptr().cast(), Length: text.len() as _ };
        // SAFETY: every pointer outlives the call, and libclang copies the text.
        unsafe {
            let mut unit = Self { api, index: (api.clang_createIndex)(0, 0), raw: null_mut() };
            let status = (api.clang_parseTranslationUnit2)(
                unit.index,
                name,
                pointers.as_ptr(),
                pointers.len() as _,
                &mut file,
                1,
                CXTranslationUnit_KeepGoing,
                &mut unit.raw,
            );
            if status == CXError_Success { Ok(unit) } else { Err(Error::Parse(status)) }
        }
    }

    /// The parent of the file-scope declarations.
    pub fn root(&self) -> Cursor<'_> {
        // SAFETY: the unit is alive, and the cursor borrows it.
        unsafe { Cursor::new(self.api, (self.api.clang_getTranslationUnitCursor)(self.raw)) }
    }

    pub fn errors(&self) -> Vec<Diagnostic> {
        let api = self.api;
        let mut errors = Vec::new();
        // SAFETY: the unit owns the set, each position is within it, and no diagnostic is used after its disposal.
        unsafe {
            let all = (api.clang_getDiagnosticSetFromTU)(self.raw);
            for position in 0..(api.clang_getNumDiagnosticsInSet)(all) {
                let raw = (api.clang_getDiagnosticInSet)(all, position);
                if (api.clang_getDiagnosticSeverity)(raw) >= CXDiagnostic_Error {
                    let offset = api.offset((api.clang_getDiagnosticLocation)(raw));
                    errors.push(Diagnostic { offset, message: api.take((api.clang_getDiagnosticSpelling)(raw)) });
                }
                (api.clang_disposeDiagnostic)(raw);
            }
        }
        errors
    }
}

impl Drop for TranslationUnit {
    fn drop(&mut self) {
        // SAFETY: nothing borrows the unit any more, a null unit is allowed, and the index goes last.
        unsafe {
            (self.api.clang_disposeTranslationUnit)(self.raw);
            (self.api.clang_disposeIndex)(self.index);
        }
    }
}
