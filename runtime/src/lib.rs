//! What optimised programs link.
