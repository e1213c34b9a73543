//! From CAL actors and their networks to a flat network of programs.
