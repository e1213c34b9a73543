//! Patterns that recognise mathematics in loops, and the catalogue of them that `raise` uses.
//!
//! A [`Tactic`] is written in index notation. It matches a statement by meaning, so one tactic covers every loop
//! order, transposition and scaling:
//!
//! ```
//! use raise_matchers::tactic;
//!
//! let product = tactic!(gemm "a matrix product": C[i, j] += alpha * A[i, k] * B[k, j]);
//! assert_eq!(product.rank(), 3);
//! assert_eq!(product.to_string(), "C[i, j] += alpha * A[i, k] * B[k, j]");
//! ```
//!
//! A [`tree::Pattern`] matches the shape of a schedule tree.

mod arithmetic;
mod catalogue;
mod matching;
mod notation;
pub mod tree;

pub use catalogue::catalogue;
pub use matching::{Algebra, Index, Match, Range, best_match};
pub use notation::{NotationError, Tactic};
