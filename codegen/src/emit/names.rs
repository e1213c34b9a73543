//! The source's names on MLIR's values, so that a reader sees `%a[%i, %k]` and not `%arg0[%arg7, %arg9]`.
#![allow(unsafe_code)]

use melior::ir::{
    Location, Module,
    operation::{OperationLike, OperationPrintingFlags, OperationResult},
};

use crate::builder::{Builder, Value};

/// The location that gives a block's argument its name.
pub(super) fn location<'c>(b: Builder<'c>, name: &str) -> Location<'c> {
    Location::name(b.context, name, Location::unknown(b.context))
}

/// Names the result of an operation. The argument of a block keeps the name that it has.
pub(super) fn give<'c>(b: Builder<'c>, value: Value<'c>, name: &str) -> Value<'c> {
    if let Ok(result) = OperationResult::try_from(value) {
        // SAFETY: the operation is alive, and nothing holds on to its old location.
        unsafe { mlir_sys::mlirOperationSetLocation(result.owner().to_raw(), location(b, name).to_raw()) };
    }
    value
}

/// The module as text, with the names.
pub(crate) fn print(module: &Module) -> String {
    let flags = OperationPrintingFlags::new().use_local_scope();
    // SAFETY: `flags` owns the object that the call changes.
    unsafe { mlir_sys::mlirOpPrintingFlagsPrintNameLocAsPrefix(flags.to_raw()) };
    module.as_operation().to_string_with_flags(flags).expect("MLIR escapes every byte outside ASCII") + "\n"
}
