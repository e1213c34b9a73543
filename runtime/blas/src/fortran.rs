//! One product as one call of the Fortran interface.
//!
//! Unlike CBLAS, it takes every argument by address. An `i64` that holds a small number also starts with that number as
//! an `i32`, so one call suits libraries with either size of integer.

use core::ffi::c_void;
use core::{mem, ptr};

use crate::library::Loaded;
use crate::product::{Product, Storage};
use crate::{Form, Kind, Matrix};

/// As many as `gemm` has. A routine with fewer ignores the rest.
const ARGUMENTS: usize = 13;

#[derive(Clone, Copy)]
pub enum Argument {
    /// An integer, a letter, or the bits of a number. The second word is the imaginary part of a complex double.
    Value([i64; 2]),
    Array(*mut u8),
}

type P = *const c_void;
/// Only `dot` has a result, and that of `sdot` is the low half of the register.
type Function = unsafe extern "C" fn(P, P, P, P, P, P, P, P, P, P, P, P, P) -> f64;

fn integer(value: impl Into<i64>) -> Argument {
    Argument::Value([value.into(), 0])
}

fn padded(given: &[Argument]) -> [Argument; ARGUMENTS] {
    core::array::from_fn(|at| given.get(at).copied().unwrap_or(integer(0)))
}

impl Product {
    /// Nothing, if the routine cannot describe the operands. The product is [in columns](Self::in_columns).
    pub fn arguments(&self) -> Option<[Argument; ARGUMENTS]> {
        let &Self { rows, columns, depth, a, b, c, .. } = self;
        let [m, n, k] = [rows, columns, depth].map(integer);
        let [alpha, beta] = [self.alpha, [self.beta, 0.0]].map(|parts| match self.routine.number().is_single() {
            true => {
                let [real, imaginary] = parts.map(|part| i64::from((part as f32).to_bits()));
                integer(real | imaginary << 32)
            }
            false => Argument::Value(parts.map(|part| part.to_bits().cast_signed())),
        });
        let matrix = |matrix: Matrix, Storage { leading, .. }| [Argument::Array(matrix.first), integer(leading)];
        let output = || Some(matrix(c, c.storage(rows, columns).filter(|stored| stored.transposition == b'N')?));
        // A vector that runs backwards is given by its lowest address.
        let vector = |column: Matrix, length| {
            let increment = column.increment(length)?;
            Some([Argument::Array(self.advance(column.first, increment.min(0) * (length - 1))), integer(increment)])
        };
        Some(match self.routine.kind() {
            Kind::Gemm => {
                let (left, right) = (a.storage(rows, depth)?, b.storage(depth, columns)?);
                let ([a, lda], [b, ldb], [c, ldc]) = (matrix(a, left), matrix(b, right), output()?);
                [
                    integer(left.transposition),
                    integer(right.transposition),
                    m,
                    n,
                    k,
                    alpha,
                    a,
                    lda,
                    b,
                    ldb,
                    beta,
                    c,
                    ldc,
                ]
            }
            Kind::Gemv => {
                let stored = a.storage(rows, depth)?;
                let (m, n) = if stored.transposition == b'N' { (m, k) } else { (k, m) };
                let ([a, lda], [x, incx], [y, incy]) = (matrix(a, stored), vector(b, depth)?, vector(c, rows)?);
                padded(&[integer(stored.transposition), m, n, alpha, a, lda, x, incx, beta, y, incy])
            }
            Kind::Ger => {
                let ([x, incx], [y, incy], [a, lda]) = (vector(a, rows)?, vector(b.transposed(), columns)?, output()?);
                padded(&[m, n, alpha, x, incx, y, incy, a, lda])
            }
            Kind::Dot => {
                let ([x, incx], [y, incy]) = (vector(a.transposed(), depth)?, vector(b, depth)?);
                padded(&[k, x, incx, y, incy])
            }
            Kind::Axpy => {
                let ([x, incx], [y, incy]) = (vector(a, rows)?, vector(c, rows)?);
                padded(&[m, alpha, x, incx, y, incy])
            }
            kind @ (Kind::Syrk | Kind::Syr2k) => {
                let (left, right) = (a.storage(rows, depth)?, b.transposed().storage(rows, depth)?);
                if rows != columns || left.transposition != right.transposition {
                    return None;
                }
                let (uplo, trans) =
                    (integer(if c.form == Form::Lower { b'L' } else { b'U' }), integer(left.transposition));
                let ([a, lda], [b, ldb], [c, ldc]) = (matrix(a, left), matrix(b, right), output()?);
                match kind {
                    Kind::Syrk => padded(&[uplo, trans, n, k, alpha, a, lda, beta, c, ldc]),
                    _ => padded(&[uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, ldc]),
                }
            }
        })
    }
}

/// # Safety
/// `product` is a block of one without an obstacle, whose output no other thread uses.
pub unsafe fn call(library: &Loaded, product: &Product) {
    let product = product.in_columns();
    let Some(arguments) = product.arguments() else { return };
    let [a, b, c, d, e, f, g, h, i, j, k, l, m] = arguments.each_ref().map(|argument| match argument {
        Argument::Value(words) => ptr::from_ref(words).cast::<c_void>(),
        Argument::Array(first) => first.cast_const().cast(),
    });
    // SAFETY: the arguments are those that the routine documents, and the caller of a C function removes the rest.
    let sum = unsafe {
        mem::transmute::<*mut c_void, Function>(library.address(product.routine))(a, b, c, d, e, f, g, h, i, j, k, l, m)
    };
    // SAFETY: the output of a `dot` is one number of the routine's type.
    unsafe {
        match (product.routine.kind(), product.routine.number().is_single()) {
            (Kind::Dot, true) => {
                let (total, sum) = (product.c.first.cast::<f32>(), f32::from_bits(sum.to_bits() as u32));
                total.write_unaligned(total.read_unaligned() + product.alpha[0] as f32 * sum);
            }
            (Kind::Dot, false) => {
                let total = product.c.first.cast::<f64>();
                total.write_unaligned(total.read_unaligned() + product.alpha[0] * sum);
            }
            _ => {}
        }
    }
}
