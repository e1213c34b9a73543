#![doc = include_str!("../README.md")]

pub mod access;
pub mod build;
mod catalogue;
pub mod dependences;
mod error;
mod matching;
mod notation;
pub mod rewrite;
mod rules;
mod timeline;
pub mod transform;
pub mod tree;

pub use catalogue::catalogue;
pub use error::{Error, Result};
pub use matching::{Algebra, Constraint, Index, Match, Obstacle, Range, Subject, Verdict, best_match, joint_match};
pub use notation::{NotationError, Tactic};
pub use raise_isl as isl;
pub use rules::{Layout, Passed, Rule, RulesError};
