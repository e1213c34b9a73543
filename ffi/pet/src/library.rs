//! Finds libpet, resolves its functions and those of its isl, and declares the structures that have no accessors.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

use crate::{Error, Result};

const FILE_NAMES: [&str; 2] = ["libpet.so", "libpet.so.10"];

/// The spelling of each member of `enum pet_op_type`.
pub const OPERATORS: [&str; 37] = [
    "+=", "-=", "*=", "/=", "&=", "^=", "|=", "=", "+", "-", "*", "/", "%", "<<", ">>", "==", "!=", "<=", ">=", "<",
    ">", "-", "++", "--", "++", "--", "&", "assume", "kill", "&", "^", "|", "~", "&&", "||", "!", "?:",
];
pub const POSTFIX_OPERATORS: [usize; 2] = [22, 23];

/// Members of `enum isl_dim_type`.
pub const PARAMETER: c_int = 1;
pub const INPUT: c_int = 2;
pub const OUTPUT: c_int = 3;

/// Any object of pet or isl.
pub type Raw = *mut c_void;
pub type Free = unsafe extern "C" fn(Raw) -> Raw;
pub type Print = unsafe extern "C" fn(Raw) -> *mut c_char;
pub type Visitor = unsafe extern "C" fn(Raw, *mut RawScop, Raw) -> Raw;

/// The start of `struct pet_scop`.
#[repr(C)]
pub struct RawScop {
    pub location: Raw,
    pub context: Raw,
    _context_value: Raw,
    pub schedule: Raw,
    _type_count: c_int,
    _types: Raw,
    pub array_count: c_int,
    pub arrays: *const *const RawArray,
    pub statement_count: c_int,
    pub statements: *const *const RawStatement,
}

/// The start of `struct pet_array`.
#[repr(C)]
pub struct RawArray {
    _context: Raw,
    pub extent: Raw,
    _value_bounds: Raw,
    pub element_type: *const c_char,
    _element_is_record: c_int,
    _element_size: c_int,
    _live_out: c_int,
    _uniquely_defined: c_int,
    pub declared: c_int,
}

/// The start of `struct pet_stmt`.
#[repr(C)]
pub struct RawStatement {
    pub location: Raw,
    pub domain: Raw,
    pub body: Raw,
    pub argument_count: c_uint,
}

/// `struct pet_expr` for a cast. It is private to pet, but nothing else tells the type.
#[repr(C)]
pub struct RawCast {
    _references: c_int,
    _context: Raw,
    _hash: u32,
    pub kind: c_int,
    _type_size: c_int,
    pub argument_count: c_uint,
    _arguments: Raw,
    pub ty: *const c_char,
}

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
            _library: Library,
        }

        impl Api {
            fn open(path: &std::ffi::OsStr) -> std::result::Result<Self, libloading::Error> {
                // SAFETY: libpet's initialisers have no preconditions, each signature is that of its header, and the
                // functions are stored with the library that keeps them mapped. A lookup through the handle finds
                // libpet's own isl, and deep binding makes libpet do the same.
                unsafe {
                    let library = Library::open(Some(path), RTLD_NOW | RTLD_LOCAL | libc::RTLD_DEEPBIND)?;
                    Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* _library: library })
                }
            }
        }
    };
}

functions! {
    isl_ctx_alloc_with_pet_options() -> Raw;
    isl_ctx_free(Raw);
    isl_ctx_parse_options(Raw, c_int, *mut *mut c_char, c_uint) -> c_int;
    isl_ctx_reset_operations(Raw);
    isl_ctx_set_max_operations(Raw, libc::c_ulong);
    isl_id_alloc(Raw, *const c_char, Raw) -> Raw;
    isl_multi_pw_aff_copy(Raw) -> Raw;
    isl_multi_pw_aff_dim(Raw, c_int) -> c_int;
    isl_multi_pw_aff_free(Raw) -> Raw;
    isl_multi_pw_aff_get_pw_aff(Raw, c_int) -> Raw;
    isl_multi_pw_aff_get_tuple_name(Raw, c_int) -> *const c_char;
    isl_multi_pw_aff_range_factor_domain(Raw) -> Raw;
    isl_multi_pw_aff_range_factor_range(Raw) -> Raw;
    isl_multi_pw_aff_range_is_wrapping(Raw) -> c_int;
    isl_pw_aff_dim(Raw, c_int) -> c_int;
    isl_pw_aff_free(Raw) -> Raw;
    isl_pw_aff_move_dims(Raw, c_int, c_uint, c_int, c_uint, c_uint) -> Raw;
    isl_pw_aff_project_domain_on_params(Raw) -> Raw;
    isl_pw_aff_set_dim_id(Raw, c_int, c_uint, Raw) -> Raw;
    isl_pw_aff_to_str(Raw) -> *mut c_char;
    isl_schedule_free(Raw) -> Raw;
    isl_schedule_to_str(Raw) -> *mut c_char;
    isl_set_dim(Raw, c_int) -> c_int;
    isl_set_free(Raw) -> Raw;
    isl_set_get_dim_name(Raw, c_int, c_uint) -> *const c_char;
    isl_set_get_tuple_name(Raw) -> *const c_char;
    isl_set_to_str(Raw) -> *mut c_char;
    isl_union_map_free(Raw) -> Raw;
    isl_union_map_to_str(Raw) -> *mut c_char;
    isl_val_free(Raw) -> Raw;
    isl_val_to_str(Raw) -> *mut c_char;
    pet_expr_access_get_index(Raw) -> Raw;
    pet_expr_call_get_name(Raw) -> *const c_char;
    pet_expr_double_get_str(Raw) -> *mut c_char;
    pet_expr_free(Raw) -> Raw;
    pet_expr_get_arg(Raw, c_int) -> Raw;
    pet_expr_get_n_arg(Raw) -> c_int;
    pet_expr_get_type(Raw) -> c_int;
    pet_expr_int_get_val(Raw) -> Raw;
    pet_expr_is_affine(Raw) -> c_int;
    pet_expr_op_get_type(Raw) -> c_int;
    pet_loc_get_end(Raw) -> c_uint;
    pet_loc_get_start(Raw) -> c_uint;
    pet_op_str(c_int) -> *const c_char;
    pet_scop_free(*mut RawScop) -> Raw;
    pet_scop_get_context(*const RawScop) -> Raw;
    pet_scop_get_may_reads(*const RawScop) -> Raw;
    pet_scop_get_may_writes(*const RawScop) -> Raw;
    pet_scop_get_schedule(*const RawScop) -> Raw;
    pet_transform_C_source(Raw, *const c_char, *mut libc::FILE, Visitor, Raw) -> c_int;
    pet_tree_block_get_child(Raw, c_int) -> Raw;
    pet_tree_block_n_child(Raw) -> c_int;
    pet_tree_expr_get_expr(Raw) -> Raw;
    pet_tree_free(Raw) -> Raw;
    pet_tree_get_type(Raw) -> c_int;
    pet_tree_if_get_cond(Raw) -> Raw;
    pet_tree_if_get_else(Raw) -> Raw;
    pet_tree_if_get_then(Raw) -> Raw;
    pet_tree_type_str(c_int) -> *const c_char;
    pet_type_str(c_int) -> *const c_char;
}

impl Api {
    pub fn get() -> Result<&'static Self> {
        static API: LazyLock<Result<Api>> = LazyLock::new(|| Api::find()?.checked());
        API.as_ref().map_err(Error::clone)
    }

    fn find() -> Result<Self> {
        let found = match std::env::var_os("RAISE_LIBPET").filter(|path| !path.is_empty()) {
            Some(path) => Self::open(&path),
            None => Self::open(FILE_NAMES[0].as_ref()).or_else(|_| Self::open(FILE_NAMES[1].as_ref())),
        };
        found.map_err(|error| Error::Missing(error.to_string()))
    }

    /// pet cannot be asked for its release, but the list of operators has changed with most of them.
    fn checked(self) -> Result<Self> {
        // SAFETY: the function indexes a table of strings. A shorter table differs before its end, which stops this.
        let agrees = |(code, expected)| unsafe { borrowed((self.pet_op_str)(code)) }.as_deref() == Some(expected);
        if (0..).zip(OPERATORS).all(agrees) { Ok(self) } else { Err(Error::Incompatible("its operators")) }
    }
}

/// # Safety
/// `text` is null or a C string.
pub unsafe fn borrowed(text: *const c_char) -> Option<String> {
    // SAFETY: by the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}
