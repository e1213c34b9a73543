//! The model that every front end fills and every back end reads.
//!
//! A front end builds a [`program::Program`], which holds any code. An [`Extractor`] turns its static control parts
//! into [`Scop`]s, and a [`Remark`] says why any other loop nest was left.

mod access;
mod affine;
mod dependences;
mod expr;
mod extract;
mod inequalities;
mod interface;
pub mod layout;
mod liveness;
mod mathematics;
mod model;
mod normalise;
mod obstacles;
mod polynomial;
mod print;
pub mod program;
mod remark;
mod scratch;
mod sums;
mod types;
mod variables;

pub use access::Access;
pub use dependences::Dependences;
pub use expr::{ArrayId, BinaryOp, Comparison, Element, Expr, ExprKind, MathFunction, UnaryOp, VarId};
pub use extract::Extractor;
pub use interface::{Slot, Source};
pub use model::{Array, Assumption, Cell, Counter, Definition, Origin, Scop, Statement};
pub use polynomial::Polynomial;
pub use remark::{Cause, Remark, Span};
pub use scratch::Scratch;
pub use sums::{Factor, Fold};
pub use types::Type;
pub use variables::{Role, Variables};
