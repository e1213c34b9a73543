//! The model that every front end fills and every back end reads.
//!
//! A front end builds a [`program::Program`], which holds any code. The static control parts (SCoPs) are extracted
//! from it, and a [`Remark`] says why any other loop nest was left.

mod expr;
mod interface;
pub mod program;
mod remark;
mod types;

pub use expr::{ArrayId, BinaryOp, Comparison, Element, Expr, ExprKind, MathFunction, UnaryOp, VarId};
pub use interface::{Slot, Source};
pub use remark::{Cause, Remark, Span};
pub use types::Type;
