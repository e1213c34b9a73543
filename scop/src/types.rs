//! The types of scalar values.

use std::fmt;

/// The type of a scalar value. Aggregates have none: they are bytes at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    /// A truth value. It is never loaded or stored: a front end keeps it in memory as an integer.
    Bool,
    /// A two's-complement integer.
    Int { bits: u8, signed: bool },
    /// IEEE 754 binary32.
    F32,
    /// IEEE 754 binary64.
    F64,
    /// The address of a byte.
    Pointer,
}

impl Type {
    /// The type of counters, subscripts and byte offsets.
    pub const INDEX: Self = Self::Int { bits: 64, signed: true };

    /// Holds any sum of products of two indices.
    pub const WIDE: Self = Self::Int { bits: 128, signed: true };

    /// Those of at most 64 bits.
    pub const ALL: [Self; 12] = [
        Self::Bool,
        Self::Int { bits: 8, signed: true },
        Self::Int { bits: 8, signed: false },
        Self::Int { bits: 16, signed: true },
        Self::Int { bits: 16, signed: false },
        Self::Int { bits: 32, signed: true },
        Self::Int { bits: 32, signed: false },
        Self::INDEX,
        Self::Int { bits: 64, signed: false },
        Self::F32,
        Self::F64,
        Self::Pointer,
    ];

    /// The one of those that is shown so.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|ty| ty.to_string() == name)
    }

    /// The bytes that one value occupies.
    pub fn size(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int { bits, .. } => u32::from(bits).div_ceil(8),
            Self::F32 => 4,
            Self::F64 | Self::Pointer => 8,
        }
    }

    /// The type with which a value of this type is stored.
    pub fn in_memory(self) -> Self {
        if self == Self::Bool { Self::Int { bits: 8, signed: false } } else { self }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int { .. })
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Int { signed: true, .. })
    }

    /// The least and greatest value of an integer or a truth value.
    pub fn range(self) -> Option<(i128, i128)> {
        match self {
            Self::Bool => Some((0, 1)),
            Self::Int { bits, signed: true } => Some((i128::MIN >> (128 - bits), i128::MAX >> (128 - bits))),
            Self::Int { bits, signed: false } => Some((0, i128::MAX >> 127u8.saturating_sub(bits))),
            _ => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Int { bits, signed } => write!(f, "{}{bits}", if *signed { 'i' } else { 'u' }),
            Self::F32 => f.write_str("f32"),
            Self::F64 => f.write_str("f64"),
            Self::Pointer => f.write_str("ptr"),
        }
    }
}
