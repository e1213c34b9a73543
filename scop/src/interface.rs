//! How a kernel exchanges values with the code around it.

use crate::{Type, VarId};

/// One field of the frame whose address a kernel receives. Slot `n` starts at byte `n * Slot::SIZE`.
///
/// Values travel in memory because the caller may not have initialised all of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slot {
    /// What the caller puts there.
    pub source: Source,
    /// Never [`Type::Bool`], and at most [`Slot::SIZE`] bytes wide.
    pub ty: Type,
    /// The kernel's variable for the value that arrives.
    pub variable: VarId,
    /// Whether the caller assigns the slot back to its variable after the kernel has run.
    pub written: bool,
}

impl Slot {
    pub const SIZE: usize = 8;
}

/// The origin of a slot's value, among the variables of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Value(VarId),
    Address(VarId),
}
