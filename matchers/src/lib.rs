//! Schedule-tree patterns and the catalogue of tactics.
