//! Runs pet on one file.

use std::ffi::{CString, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use crate::library::{Api, Raw, RawScop};
use crate::read::Reader;
use crate::{Error, Extraction, Result, Scop};

/// isl's elementary operations, for each SCoP.
const BUDGET: libc::c_ulong = 20_000_000;

/// Keeps data-dependent control inside statements and as it was written, and treats signed integers as unbounded.
const SETTINGS: &str =
    "pet --encapsulate-dynamic-control --no-detect-conditional-assignment --no-pencil --signed-overflow=ignore";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Options {
    /// Whether to take the first code that fits in each function, and not the code that `#pragma scop` marks.
    pub autodetect: bool,
    /// Macros, each as `NAME=TEXT`.
    pub definitions: Vec<String>,
}

struct Visit {
    reader: Reader,
    scops: Vec<Result<Scop>>,
}

/// The SCoPs of a C file. The library is `$RAISE_LIBPET`, or else the one that the dynamic loader finds.
pub fn extract(file: &Path, options: &Options) -> Result<Extraction> {
    // pet shuts its LLVM down after each file.
    static TURN: Mutex<()> = Mutex::new(());
    let (api, _turn) = (Api::get()?, TURN.lock().unwrap_or_else(PoisonError::into_inner));
    let text = |bytes: &[u8]| CString::new(bytes).map_err(|_| Error::Failed("take an argument with a NUL"));
    let file = text(file.as_os_str().as_bytes())?;
    let settings = SETTINGS.split(' ').chain(options.autodetect.then_some("--autodetect")).map(String::from);
    let words = settings.chain(options.definitions.iter().map(|definition| format!("-D{definition}")));
    let words = words.map(|word| text(word.as_bytes())).collect::<Result<Vec<_>>>()?;
    let mut arguments: Vec<_> = words.iter().map(|word| word.as_ptr().cast_mut()).collect();

    // SAFETY: the strings and the visit outlive the calls. isl reorders the arguments, but does not write to them.
    let (status, scops) = unsafe {
        // pet copies the rest of the file here.
        let sink = libc::fopen(c"/dev/null".as_ptr(), c"w".as_ptr());
        if sink.is_null() {
            return Err(Error::Failed("open /dev/null"));
        }
        let context = (api.isl_ctx_alloc_with_pet_options)();
        (api.isl_ctx_parse_options)(context, arguments.len() as c_int, arguments.as_mut_ptr(), 0);
        (api.isl_ctx_set_max_operations)(context, BUDGET);
        let mut state = Visit { reader: Reader { api, context }, scops: Vec::new() };
        let status = (api.pet_transform_C_source)(context, file.as_ptr(), sink, visit, (&raw mut state).cast());
        (api.isl_ctx_free)(context);
        libc::fclose(sink);
        (status, state.scops)
    };
    if let Some(Err(error)) = scops.iter().find(|scop| matches!(scop, Err(Error::Incompatible(_)))) {
        return Err(error.clone());
    }
    let complete = status >= 0 && scops.iter().all(Result::is_ok);
    Ok(Extraction { scops: scops.into_iter().flatten().collect(), complete })
}

/// # Safety
/// The caller gives up `scop`, and `state` is a [`Visit`] for the context of that.
unsafe extern "C" fn visit(printer: Raw, scop: *mut RawScop, state: Raw) -> Raw {
    // SAFETY: by the caller's promise.
    unsafe {
        let Visit { reader, scops } = &mut *state.cast();
        scops.extend(scop.as_ref().map(|scop| reader.scop(scop)));
        (reader.api.pet_scop_free)(scop);
        (reader.api.isl_ctx_reset_operations)(reader.context);
    }
    printer
}
