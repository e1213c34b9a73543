//! Safe, owned types over isl.
