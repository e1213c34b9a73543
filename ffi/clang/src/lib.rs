//! Safe, owned types over libclang.
