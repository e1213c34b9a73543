//! Source languages to raise's program form.
