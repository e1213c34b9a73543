//! The routines: the rules for their arguments, and the product that each one means.

use std::ffi::c_int;

use super::product::{Kind, Matrix, Part, Product, Real};
use crate::device::{Handle, Needs, call};
use crate::memory::host_range;
use crate::status::{CUBLAS_EXECUTION_FAILED, Status};

/// A pointer to alpha or beta.
#[repr(transparent)]
struct Scalar<T>(*const T);

impl<T: Real> Scalar<T> {
    fn get(self) -> T {
        host_range(self.0 as usize, size_of::<T>());
        // SAFETY: only the callers of cuBLAS make these, and they promise a value if the pointer is the host's.
        unsafe { self.0.read() }
    }
}

fn size(value: c_int) -> usize {
    value.try_into().unwrap_or_else(|_| broken!("the size {value} is negative"))
}

fn transposes(operation: c_int) -> bool {
    require!((0..=2).contains(&operation), "operation {operation} is unknown");
    operation != 0
}

fn matrix<T>(address: u64, rows: c_int, columns: c_int, leading: c_int) -> Matrix {
    require!(leading >= rows.max(1), "the leading dimension {leading} is too small for {rows} rows");
    let row_step = size_of::<T>() as i64;
    let (rows, columns, column_step) = (size(rows), size(columns), i64::from(leading) * row_step);
    Matrix { address, rows, columns, row_step, column_step, batch_step: 0, part: Part::Whole }
}

/// A matrix that has `rows` and `columns` after the operation.
fn operand<T>(operation: c_int, address: u64, rows: c_int, columns: c_int, leading: c_int) -> Matrix {
    match transposes(operation) {
        true => matrix::<T>(address, columns, rows, leading).transposed(),
        false => matrix::<T>(address, rows, columns, leading),
    }
}

fn triangle<T>(fill: c_int, address: u64, order: c_int, leading: c_int) -> Matrix {
    let part = match fill {
        0 => Part::Lower,
        1 => Part::Upper,
        _ => broken!("fill mode {fill} is neither lower nor upper"),
    };
    Matrix { part, ..matrix::<T>(address, order, order, leading) }
}

/// A column. With a negative increment, `address` is that of its last element.
fn vector<T>(address: u64, length: c_int, increment: c_int) -> Matrix {
    require!(increment != 0, "an increment is zero");
    let row_step = i64::from(increment) * size_of::<T>() as i64;
    let address = address.wrapping_add_signed(row_step.min(0).wrapping_mul(1 - i64::from(length)));
    Matrix { address, rows: size(length), columns: 1, row_step, column_step: 0, batch_step: 0, part: Part::Whole }
}

impl<T: Real> Product<T> {
    fn new(kind: Kind, alpha: Scalar<T>, terms: &[(Matrix, Matrix)], beta: T, output: Matrix) -> Self {
        Self { kind, alpha: alpha.get(), terms: terms.to_vec(), beta, output, batch: 1 }
    }
}

fn submit<T: Real>(
    name: &'static str,
    handle: Handle,
    sizes: &[(&str, c_int)],
    product: impl FnOnce() -> Product<T>,
) -> Status {
    call(name, Needs::Context, |device| {
        let session = *device.context.sessions.get(handle);
        let product = product().checked(&mut device.context.memory);
        sizes.iter().for_each(|(key, value)| device.note(key, value));
        device.note("math", session.math);
        let stream = device.stream(session.stream);
        device.proceed(CUBLAS_EXECUTION_FAILED)?;
        device.context.streams.push(stream, move |memory| product.compute(session.math == "tf32", memory));
        Ok(())
    })
}

/// Exports a routine in both precisions. It takes a handle before the parameters, and logs the sizes in brackets.
macro_rules! routine {
    ($single:ident, $double:ident, $parameters:tt, $sizes:tt, $product:block) => {
        routine!(@export $single, f32, $parameters, $sizes, $product);
        routine!(@export $double, f64, $parameters, $sizes, $product);
    };
    (@export $name:ident, $real:ty, ($($parameter:ident: $type:ty),*), [$($size:ident),*], $product:block) => {
        const _: () = {
            type T = $real;
            #[unsafe(no_mangle)]
            extern "C" fn $name(handle: Handle, $($parameter: $type),*) -> Status {
                submit::<T>(stringify!($name), handle, &[$((stringify!($size), $size)),*], || $product)
            }
        };
    };
}

routine! {
    cublasSgemm_v2, cublasDgemm_v2,
    (op_a: c_int, op_b: c_int, m: c_int, n: c_int, k: c_int, alpha: Scalar<T>, a: u64, lda: c_int, b: u64, ldb: c_int,
     beta: Scalar<T>, c: u64, ldc: c_int),
    [m, n, k],
    {
        let term = (operand::<T>(op_a, a, m, k, lda), operand::<T>(op_b, b, k, n, ldb));
        Product::new(Kind::Gemm, alpha, &[term], beta.get(), matrix::<T>(c, m, n, ldc))
    }
}

routine! {
    cublasSgemmStridedBatched, cublasDgemmStridedBatched,
    (op_a: c_int, op_b: c_int, m: c_int, n: c_int, k: c_int, alpha: Scalar<T>, a: u64, lda: c_int, stride_a: i64,
     b: u64, ldb: c_int, stride_b: i64, beta: Scalar<T>, c: u64, ldc: c_int, stride_c: i64, batch: c_int),
    [m, n, k, batch],
    {
        let every = |stride: i64, first| Matrix { batch_step: stride.wrapping_mul(size_of::<T>() as i64), ..first };
        let a = every(stride_a, operand::<T>(op_a, a, m, k, lda));
        let b = every(stride_b, operand::<T>(op_b, b, k, n, ldb));
        let c = every(stride_c, matrix::<T>(c, m, n, ldc));
        Product { batch: size(batch), ..Product::new(Kind::Gemm, alpha, &[(a, b)], beta.get(), c) }
    }
}

routine! {
    cublasSgemv_v2, cublasDgemv_v2,
    (op: c_int, m: c_int, n: c_int, alpha: Scalar<T>, a: u64, lda: c_int, x: u64, incx: c_int, beta: Scalar<T>, y: u64,
     incy: c_int),
    [m, n],
    {
        let (rows, columns) = if transposes(op) { (n, m) } else { (m, n) };
        let term = (operand::<T>(op, a, rows, columns, lda), vector::<T>(x, columns, incx));
        // Unlike gemm, it does not scale its output when the sum is empty.
        let batch = usize::from(columns > 0);
        Product { batch, ..Product::new(Kind::Plain, alpha, &[term], beta.get(), vector::<T>(y, rows, incy)) }
    }
}

routine! {
    cublasSger_v2, cublasDger_v2,
    (m: c_int, n: c_int, alpha: Scalar<T>, x: u64, incx: c_int, y: u64, incy: c_int, a: u64, lda: c_int),
    [m, n],
    {
        let term = (vector::<T>(x, m, incx), vector::<T>(y, n, incy).transposed());
        Product::new(Kind::RankOne, alpha, &[term], 1.0, matrix::<T>(a, m, n, lda))
    }
}

routine! {
    cublasSsyr_v2, cublasDsyr_v2,
    (fill: c_int, n: c_int, alpha: Scalar<T>, x: u64, incx: c_int, a: u64, lda: c_int),
    [n],
    {
        let x = vector::<T>(x, n, incx);
        Product::new(Kind::RankOne, alpha, &[(x, x.transposed())], 1.0, triangle::<T>(fill, a, n, lda))
    }
}

routine! {
    cublasSsyrk_v2, cublasDsyrk_v2,
    (fill: c_int, op: c_int, n: c_int, k: c_int, alpha: Scalar<T>, a: u64, lda: c_int, beta: Scalar<T>, c: u64,
     ldc: c_int),
    [n, k],
    {
        let a = operand::<T>(op, a, n, k, lda);
        Product::new(Kind::Plain, alpha, &[(a, a.transposed())], beta.get(), triangle::<T>(fill, c, n, ldc))
    }
}

routine! {
    cublasSsyr2k_v2, cublasDsyr2k_v2,
    (fill: c_int, op: c_int, n: c_int, k: c_int, alpha: Scalar<T>, a: u64, lda: c_int, b: u64, ldb: c_int,
     beta: Scalar<T>, c: u64, ldc: c_int),
    [n, k],
    {
        let (a, b) = (operand::<T>(op, a, n, k, lda), operand::<T>(op, b, n, k, ldb));
        let terms = [(a, b.transposed()), (b, a.transposed())];
        Product::new(Kind::Plain, alpha, &terms, beta.get(), triangle::<T>(fill, c, n, ldc))
    }
}
