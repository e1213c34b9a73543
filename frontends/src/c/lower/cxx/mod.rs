//! What C++ adds to the lowering of C.
//!
//! libclang shows neither which conversions read a variable nor where destructors run. So whatever may bind a
//! reference counts as taking an address, and whatever makes an object of a class is opaque.

mod conversion;
mod exposure;
mod library;
mod reference;
mod scope;
mod statement;

pub use conversion::check_cast;
pub use reference::{referent, returns_reference};
pub use scope::{Scopes, declarations, qualified_name};
