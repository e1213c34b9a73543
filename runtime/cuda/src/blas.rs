//! Products through cuBLAS. Its matrices are in columns, so one in rows goes as its transpose, with the operands swapped.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::OnceLock;
use std::{env, ptr};

use cudarc::cublas::sys::{self, cublasFillMode_t, cublasHandle_t, cublasMath_t, cublasOperation_t};
use cudarc::driver::sys::CUstream;
use raise_blas::{Argument, Kind, Matrix, Product, Routine};

use crate::failure::{Failure, Result, Status};

/// cudarc panics at the first call of one that is missing.
const FUNCTIONS: &str = "Create_v2 SetStream_v2 SetMathMode Sgemm_v2 Dgemm_v2 SgemmStridedBatched DgemmStridedBatched \
    Sgemv_v2 Dgemv_v2 Sger_v2 Dger_v2 Ssyrk_v2 Dsyrk_v2 Ssyr2k_v2 Dsyr2k_v2";

/// `c = alpha * a * b + beta * c`, for each member of a batch. Only `gemm` has more than one.
#[repr(C)]
pub struct Call {
    /// Such as `dgemm`.
    routine: *const c_char,
    /// The batch, the rows, the columns and the depth.
    sizes: [i64; 4],
    alpha: f64,
    beta: f64,
    matrices: [Matrix; 3],
}

pub fn find() -> Result {
    const INSTALLED: &str = "cuBLAS is installed";
    static FOUND: OnceLock<Result> = OnceLock::new();
    // SAFETY: the library is cuBLAS, and no address is used.
    *FOUND.get_or_init(|| unsafe {
        if !sys::is_culib_present() {
            return Err(Failure::new(INSTALLED, "no libcublas.so.13, .12 or .11 is on the dynamic linker's path"));
        }
        let mut names = FUNCTIONS.split(' ').map(|name| format!("cublas{name}"));
        let missing = names.find(|name| sys::culib().get::<*mut c_void>(name.as_bytes()).is_err());
        missing.map_or(Ok(()), |name| Err(Failure::new(INSTALLED, format_args!("it lacks {name}"))))
    })
}

/// The context is current.
pub fn handle(stream: CUstream) -> Result<cublasHandle_t> {
    const STARTS: &str = "cuBLAS starts";
    let mode = match env::var_os("RAISE_TF32").is_some_and(|value| value == "1") {
        true => cublasMath_t::CUBLAS_TF32_TENSOR_OP_MATH,
        false => cublasMath_t::CUBLAS_DEFAULT_MATH,
    };
    let mut handle = ptr::null_mut();
    find()?;
    // SAFETY: the functions are there, and the stream lives as long as the handle.
    unsafe {
        sys::cublasCreate_v2(&mut handle).confirms(STARTS)?;
        sys::cublasSetStream_v2(handle, stream.cast()).confirms(STARTS)?;
        sys::cublasSetMathMode(handle, mode).confirms(STARTS)?;
    }
    Ok(handle)
}

impl Call {
    /// # Safety
    /// The context is current, and the matrices are on the device.
    pub unsafe fn queue(&self, handle: cublasHandle_t) -> Result {
        let unsuited = Failure(c"cuBLAS can describe the layout of each operand");
        let &Self { routine, sizes: [batch, rows, columns, depth], alpha, beta, matrices: [a, b, c] } = self;
        // SAFETY: the name is a constant.
        let routine = Routine::named(unsafe { CStr::from_ptr(routine) }).ok_or(unsuited)?;
        // cuBLAS would not look at the operands, whose NaN and infinity must spread.
        if alpha == 0.0 {
            return Err(Failure(c"no factor of a product is zero"));
        }
        // It would also scale the zeros around a triangle.
        if !alpha.is_finite() {
            return Err(Failure(c"each factor of a product is finite"));
        }
        let product = Product { routine, batch, rows, columns, depth, alpha: [alpha, 0.0], beta, a, b, c }.in_columns();
        let (arguments, batch) = product.arguments().zip(c_int::try_from(batch).ok()).ok_or(unsuited)?;
        let (word, strides) = (arguments.map(Word), [product.a, product.b, product.c].map(|it| it.batch_stride));

        /// Calls the routine for either precision. The words are in the order of the Fortran interface.
        macro_rules! call {
            ($single:ident, $double:ident, $($argument:expr),*) => {
                // SAFETY: the caller's promise, and the arguments are those that the routine documents.
                unsafe {
                    match routine.number().is_single() {
                        true => sys::$single(handle, $($argument),*),
                        false => sys::$double(handle, $($argument),*),
                    }
                }
            };
            ($single:ident, $double:ident: $($at:literal)*) => { call!($single, $double, $(word[$at].get()),*) };
        }
        #[rustfmt::skip]
        let status = match routine.kind() {
            Kind::Gemm if batch > 1 => call!(
                cublasSgemmStridedBatched, cublasDgemmStridedBatched,
                word[0].get(), word[1].get(), word[2].get(), word[3].get(), word[4].get(), word[5].get(),
                word[6].get(), word[7].get(), strides[0], word[8].get(), word[9].get(), strides[1],
                word[10].get(), word[11].get(), word[12].get(), strides[2], batch
            ),
            Kind::Gemm => call!(cublasSgemm_v2, cublasDgemm_v2: 0 1 2 3 4 5 6 7 8 9 10 11 12),
            Kind::Gemv => call!(cublasSgemv_v2, cublasDgemv_v2: 0 1 2 3 4 5 6 7 8 9 10),
            Kind::Ger => call!(cublasSger_v2, cublasDger_v2: 0 1 2 3 4 5 6 7 8),
            Kind::Syrk => call!(cublasSsyrk_v2, cublasDsyrk_v2: 0 1 2 3 4 5 6 7 8 9),
            Kind::Syr2k => call!(cublasSsyr2k_v2, cublasDsyr2k_v2: 0 1 2 3 4 5 6 7 8 9 10 11),
            Kind::Dot | Kind::Axpy => return Err(unsuited),
        };
        status.confirms("cuBLAS accepts each call")
    }
}

/// An argument of the Fortran interface, which becomes whatever cuBLAS takes in its place.
struct Word(Argument);

trait As<T> {
    fn get(&self) -> T;
}

impl As<c_int> for Word {
    fn get(&self) -> c_int {
        if let Argument::Value([value, _]) = self.0 { value as c_int } else { 0 }
    }
}

impl As<cublasOperation_t> for Word {
    fn get(&self) -> cublasOperation_t {
        if As::<c_int>::get(self) == b'N'.into() {
            cublasOperation_t::CUBLAS_OP_N
        } else {
            cublasOperation_t::CUBLAS_OP_T
        }
    }
}

impl As<cublasFillMode_t> for Word {
    fn get(&self) -> cublasFillMode_t {
        use cublasFillMode_t::{CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER};
        if As::<c_int>::get(self) == b'L'.into() { CUBLAS_FILL_MODE_LOWER } else { CUBLAS_FILL_MODE_UPPER }
    }
}

/// An array, or a factor on the host.
impl<T> As<*const T> for Word {
    fn get(&self) -> *const T {
        match &self.0 {
            Argument::Value(bits) => bits.as_ptr().cast(),
            Argument::Array(first) => first.cast_const().cast(),
        }
    }
}

impl<T> As<*mut T> for Word {
    fn get(&self) -> *mut T {
        As::<*const T>::get(self).cast_mut()
    }
}
