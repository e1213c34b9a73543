//! What it takes to run a program with no other compiler: where its variables are, and what they start with.

use std::collections::BTreeMap;

use crate::program::Stmt;
use crate::{Type, VarId};

#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// The variables in memory. A shared scalar that is missing here is local.
    pub objects: BTreeMap<VarId, Object>,
    /// The parameters that are pointers.
    pub pointers: BTreeMap<VarId, Pointer>,
}

#[derive(Clone, Debug, Default)]
pub struct Object {
    /// In bytes. It is unknown if another file defines the variable.
    pub size: Option<u64>,
    pub is_static: bool,
    pub is_constant: bool,
    /// The type of a scalar, or of an array of them.
    pub element: Option<Type>,
    /// What gives one of static storage its first value, starting from zeros.
    pub initialiser: Vec<Stmt>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Pointer {
    /// Whether the function reaches its memory in no other way.
    pub is_restricted: bool,
    /// The type of the scalars there.
    pub element: Option<Type>,
}
