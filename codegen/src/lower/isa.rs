//! What each instruction set offers.

use crate::Isa;

impl Isa {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }

    /// In LLVM's spelling, and no more than the runtime checks for.
    pub(super) fn features(self) -> &'static str {
        match self {
            Self::Baseline => "+sse2",
            Self::Avx2 => "+avx2,+fma",
            Self::Avx512 => "+avx2,+fma,+avx512f,+avx512bw,+avx512cd,+avx512dq,+avx512vl",
        }
    }

    pub(super) fn vector_bytes(self) -> i64 {
        match self {
            Self::Baseline => 16,
            Self::Avx2 => 32,
            Self::Avx512 => 64,
        }
    }

    /// Whether a load or a store of elements of this size can leave out some lanes.
    pub(super) fn masks(self, bytes: i64) -> bool {
        self == Self::Avx512 || self == Self::Avx2 && bytes >= 4
    }

    /// Those that can hold values. SSE2 overwrites an operand, and so needs one of its 16 for copies.
    pub(super) fn vector_registers(self) -> i64 {
        match self {
            Self::Baseline => 15,
            Self::Avx2 => 16,
            Self::Avx512 => 32,
        }
    }

    pub(super) fn has_fused_multiply_add(self) -> bool {
        self != Self::Baseline
    }

    /// Without them a mask takes a vector register, and using it takes an instruction.
    pub(super) fn has_mask_registers(self) -> bool {
        self == Self::Avx512
    }
}
