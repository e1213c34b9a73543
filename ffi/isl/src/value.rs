//! Numbers, names and tuples of names, on their way to and from isl.

use crate::context::{borrowed_text, context, last_error, owned_text};
use crate::object::{Argument, c_text};
use crate::{Error, Result, sys};

object!(pub(crate) Val(isl_val, isl_val_copy, isl_val_free));
object!(pub(crate) Id(isl_id, isl_id_copy, isl_id_free));

impl Val {
    methods! { keep:
        pub(crate) fn is_integer() -> Result<bool> = isl_val_is_int;
        pub(crate) fn is_equal(other: &Self) -> Result<bool> = isl_val_eq;
    }

    pub(crate) fn integer(&self) -> Result<i128> {
        // SAFETY: the function keeps its argument and gives a new string.
        let text = unsafe { owned_text(sys::isl_val_to_str(self.0)) }?;
        text.parse().map_err(|_| Error::Failed(format!("{text} is not a 128-bit integer")))
    }
}

impl Id {
    pub(crate) fn name(&self) -> Result<String> {
        // SAFETY: the name lives as long as the identifier.
        unsafe { borrowed_text(sys::isl_id_get_name(self.0)) }.ok_or_else(last_error)
    }
}

impl Argument for i128 {
    type Raw = *mut sys::isl_val;

    fn give(self) -> Self::Raw {
        // SAFETY: the text outlives the call, and both functions give a new value.
        unsafe {
            match self.try_into() {
                Ok(small) => sys::isl_val_int_from_si(context(), small),
                Err(_) => sys::isl_val_read_from_str(context(), c_text(&self.to_string()).as_ptr()),
            }
        }
    }
}

impl Argument for &str {
    type Raw = *mut sys::isl_id;

    fn give(self) -> Self::Raw {
        // SAFETY: isl copies the name.
        unsafe { sys::isl_id_alloc(context(), c_text(self).as_ptr(), std::ptr::null_mut()) }
    }
}

/// A named tuple of parameters, such as `S[i, j]`. It turns parameters into dimensions, and back.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tuple {
    pub name: String,
    pub members: Vec<String>,
}

impl Argument for &Tuple {
    type Raw = *mut sys::isl_multi_id;

    fn give(self) -> Self::Raw {
        let length = self.members.len().give();
        // SAFETY: each function consumes the objects that it is passed, and gives a new one.
        unsafe {
            let space = sys::isl_space_unit(context());
            let space = sys::isl_space_add_named_tuple_id_ui(space, self.name.as_str().give(), length.unsigned_abs());
            let add = |list, member: &String| sys::isl_id_list_add(list, member.as_str().give());
            let members = self.members.iter().fold(sys::isl_id_list_alloc(context(), length), add);
            sys::isl_multi_id_from_id_list(space, members)
        }
    }
}
