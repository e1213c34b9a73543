//! The routines that kernels call.

use core::ffi::CStr;

use crate::Library;

/// Each is a case of `c += alpha * a * b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Gemm,
    /// There is one column.
    Gemv,
    /// The depth is one.
    Ger,
    /// There is one row and one column.
    Dot,
    /// There is one column, the depth is one, and `b` stands for the number one.
    Axpy,
    /// `b` is the transpose of `a`, and `c` is a triangle.
    Syrk,
    /// `c` is a triangle, which gains the transpose of the product too.
    Syr2k,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Float,
    Double,
    ComplexFloat,
    ComplexDouble,
}

/// A position in the table of routines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Routine(usize);

struct Entry {
    kind: Kind,
    number: Number,
    name: &'static CStr,
    /// What statistics call it, by library.
    labels: [&'static CStr; 2],
}

const fn c_string(text: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(text.as_bytes()) {
        Ok(string) => string,
        Err(_) => panic!("a constant has one NUL, at its end"),
    }
}

macro_rules! routines {
    ($($kind:ident: $($number:ident $name:literal),+;)+) => {
        [$($(Entry {
            kind: Kind::$kind,
            number: Number::$number,
            name: c_string(concat!($name, "\0")),
            labels: [c_string(concat!($name, " (OpenBLAS)\0")), c_string(concat!($name, " (MKL)\0"))],
        }),+),+]
    };
}

static ROUTINES: [Entry; Routine::COUNT] = routines! {
    Gemm: Float "sgemm", Double "dgemm", ComplexFloat "cgemm", ComplexDouble "zgemm";
    Gemv: Float "sgemv", Double "dgemv";
    Ger: Float "sger", Double "dger";
    Dot: Float "sdot", Double "ddot";
    Axpy: Float "saxpy", Double "daxpy";
    Syrk: Float "ssyrk", Double "dsyrk";
    Syr2k: Float "ssyr2k", Double "dsyr2k";
};

impl Routine {
    pub(crate) const COUNT: usize = 16;

    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT).map(Self)
    }

    pub fn of(kind: Kind, number: Number) -> Option<Self> {
        Self::all().find(|routine| routine.kind() == kind && routine.number() == number)
    }

    pub fn named(name: &CStr) -> Option<Self> {
        Self::all().find(|routine| routine.name() == name)
    }

    /// The remainder spares the code a check that could panic.
    pub(crate) fn position(self) -> usize {
        self.0 % Self::COUNT
    }

    pub fn kind(self) -> Kind {
        ROUTINES[self.position()].kind
    }

    pub fn number(self) -> Number {
        ROUTINES[self.position()].number
    }

    /// Such as `dgemm`.
    pub fn name(self) -> &'static CStr {
        ROUTINES[self.position()].name
    }

    pub(crate) fn label(self, library: Library) -> &'static CStr {
        ROUTINES[self.position()].labels[library as usize]
    }
}

impl Kind {
    /// Whether it has a `beta`, and every library ignores the old contents of `c` when that is zero.
    pub fn can_overwrite(self) -> bool {
        matches!(self, Self::Gemm | Self::Syrk | Self::Syr2k)
    }
}

impl Number {
    pub(crate) fn bytes(self) -> i64 {
        match self {
            Self::Float => 4,
            Self::Double | Self::ComplexFloat => 8,
            Self::ComplexDouble => 16,
        }
    }

    pub(crate) fn is_complex(self) -> bool {
        matches!(self, Self::ComplexFloat | Self::ComplexDouble)
    }

    pub fn is_single(self) -> bool {
        matches!(self, Self::Float | Self::ComplexFloat)
    }
}
