//! A product of strided matrices, and whether BLAS can describe it.

use crate::{Kind, Obstacle, Routine};

/// Strides count elements, and have either sign.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Matrix {
    pub(crate) first: *mut u8,
    pub batch_stride: i64,
    /// From one row to the next.
    pub(crate) row_stride: i64,
    pub(crate) column_stride: i64,
    pub(crate) form: Form,
}

#[repr(i64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Plain,
    Conjugate,
    /// The diagonal, and what lies below it.
    Lower,
    Upper,
}

/// All sizes are positive, so the rules of BLAS for the leading dimensions of empty matrices never arise.
#[derive(Clone, Copy)]
pub struct Product {
    pub routine: Routine,
    pub batch: i64,
    pub rows: i64,
    pub columns: i64,
    pub depth: i64,
    /// Its real and its imaginary part.
    pub alpha: [f64; 2],
    pub beta: f64,
    pub a: Matrix,
    pub b: Matrix,
    pub c: Matrix,
}

/// How Fortran sees a matrix.
#[derive(Clone, Copy)]
pub struct Storage {
    /// `N` if its columns are contiguous, `T` if its rows are, and `C` if those are to be conjugated too.
    pub transposition: u8,
    pub leading: i64,
}

/// A library may count in 32 bits, and also multiply a size by a stride in them.
fn is_small(length: i64, stride: i64) -> bool {
    length.saturating_mul(stride.saturating_abs().max(1)) <= i32::MAX.into()
}

impl Matrix {
    pub(crate) fn transposed(self) -> Self {
        let form = match self.form {
            Form::Lower => Form::Upper,
            Form::Upper => Form::Lower,
            other => other,
        };
        Self { row_stride: self.column_stride, column_stride: self.row_stride, form, ..self }
    }

    /// The stride of a dimension of size one means nothing, and is replaced by one that the library accepts.
    pub(crate) fn storage(self, rows: i64, columns: i64) -> Option<Storage> {
        let lines = |transposition, (length, step), (count, stride)| {
            let leading = if count == 1 { length } else { stride };
            ((length == 1 || step == 1) && leading >= length && is_small(count, leading))
                .then_some(Storage { transposition, leading })
        };
        let (down, across) = ((rows, self.row_stride), (columns, self.column_stride));
        match self.form {
            Form::Conjugate => lines(b'C', across, down),
            _ => lines(b'N', down, across).or_else(|| lines(b'T', across, down)),
        }
    }

    /// The increment of the first column as a vector. BLAS has no meaning for zero.
    pub(crate) fn increment(self, rows: i64) -> Option<i64> {
        let increment = if rows == 1 { 1 } else { self.row_stride };
        (increment != 0 && is_small(rows, increment)).then_some(increment)
    }
}

impl Product {
    pub fn work(&self) -> i64 {
        self.batch.saturating_mul(self.rows).saturating_mul(self.columns).saturating_mul(self.depth)
    }

    /// The same product, with the columns of a matrix `c` contiguous if either way has them so.
    pub fn in_columns(self) -> Self {
        let is_vector = matches!(self.routine.kind(), Kind::Gemv | Kind::Dot | Kind::Axpy);
        if is_vector || self.c.storage(self.rows, self.columns).is_some_and(|c| c.transposition == b'N') {
            return self;
        }
        let (a, b, c) = (self.b.transposed(), self.a.transposed(), self.c.transposed());
        Self { rows: self.columns, columns: self.rows, a, b, c, ..self }
    }

    /// Some rows and columns of one member of the batch.
    pub fn block(&self, member: i64, [top, bottom]: [i64; 2], [left, right]: [i64; 2]) -> Self {
        let from = |matrix: Matrix, row: i64, column: i64| {
            let elements = member * matrix.batch_stride + row * matrix.row_stride + column * matrix.column_stride;
            Matrix { first: self.advance(matrix.first, elements), ..matrix }
        };
        let (a, b, c) = (from(self.a, top, 0), from(self.b, 0, left), from(self.c, top, left));
        Self { batch: 1, rows: bottom - top, columns: right - left, a, b, c, ..*self }
    }

    pub fn advance(&self, address: *mut u8, elements: i64) -> *mut u8 {
        address.wrapping_offset((elements * self.routine.number().bytes()) as isize)
    }

    /// Why the library would not do what the loops do.
    ///
    /// # Safety
    /// The elements of the matrices can be read.
    pub unsafe fn obstacle(&self) -> Option<Obstacle> {
        // BLAS would not look at the operands, whose NaN and infinity must spread.
        if self.alpha == [0.0; 2] {
            return Some(Obstacle::ZeroFactor);
        }
        let product @ Self { routine, rows, columns, alpha: [alpha, _], beta, a, b, c, .. } = self.in_columns();
        if product.arguments().is_none() {
            return Some(Obstacle::Layout);
        }
        // SAFETY: the caller's promise.
        let is_finite = |matrix, rows, columns| unsafe { product.is_finite(matrix, rows, columns) };
        let is_safe = match routine.kind() {
            // MKL skips the line for an element that is zero, whatever that would multiply.
            Kind::Ger => alpha.is_finite() && is_finite(a, rows, 1) && is_finite(b, 1, columns),
            // MKL multiplies by a complex one, which takes a NaN from one part of the output to the other.
            _ if routine.number().is_complex() && beta != 0.0 => is_finite(c, rows, columns),
            _ => true,
        };
        (!is_safe).then_some(Obstacle::NotFinite)
    }

    /// Whether so many rows and columns of a matrix are finite, throughout the batch.
    unsafe fn is_finite(&self, matrix: Matrix, rows: i64, columns: i64) -> bool {
        let number = self.routine.number();
        let element = |member, row, column| {
            let offset = member * matrix.batch_stride + row * matrix.row_stride + column * matrix.column_stride;
            let address = self.advance(matrix.first, offset);
            // SAFETY: the caller's promise.
            (0..=usize::from(number.is_complex())).all(|part| unsafe {
                match number.is_single() {
                    true => address.cast::<f32>().add(part).read_unaligned().is_finite(),
                    false => address.cast::<f64>().add(part).read_unaligned().is_finite(),
                }
            })
        };
        (0..self.batch).all(|member| (0..columns).all(|column| (0..rows).all(|row| element(member, row, column))))
    }
}
