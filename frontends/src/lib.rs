//! Source languages to raise's program form.

pub mod c;
pub mod pet;
