#![doc = include_str!("../README.md")]

pub mod access;
mod arithmetic;
pub mod build;
mod catalogue;
pub mod dependences;
mod error;
mod matching;
mod notation;
pub mod rewrite;
mod timeline;
pub mod transform;
pub mod tree;

pub use catalogue::catalogue;
pub use error::{Error, Result};
pub use matching::{Algebra, Index, Match, Range, best_match};
pub use notation::{NotationError, Tactic};
pub use raise_isl as isl;
