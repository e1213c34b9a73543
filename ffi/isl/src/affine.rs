//! Piecewise quasi-affine functions.

use crate::object::Argument;
use crate::{Result, Set, Tuple, UnionMap, UnionSet, sys};

object! {
    /// A piecewise quasi-affine function, of the tuples of one space or of the parameters alone.
    pub PwAff(isl_pw_aff, isl_pw_aff_copy, isl_pw_aff_free)
}
notation!(PwAff, isl_pw_aff_read_from_str, isl_pw_aff_to_str);

impl PwAff {
    coalesce!(isl_pw_aff_coalesce);

    pub fn constant(value: i128) -> Self {
        // SAFETY: the function consumes its arguments and gives a new object.
        Self(unsafe { sys::isl_pw_aff_val_on_domain(Set::universe().give(), value.give()) })
    }

    pub fn parameter(name: &str) -> Self {
        // SAFETY: the function consumes its arguments and gives a new object.
        Self(unsafe { sys::isl_pw_aff_param_on_domain_id(Set::universe().give(), name.give()) })
    }

    methods! { take:
        pub fn add(other: &Self) -> Self = isl_pw_aff_add;
        pub fn sub(other: &Self) -> Self = isl_pw_aff_sub;
        pub fn neg() -> Self = isl_pw_aff_neg;
        pub fn scale(factor: i128) -> Self = isl_pw_aff_scale_val;
        /// The remainder of a division that rounds down, by a positive number.
        pub fn floor_mod(divisor: i128) -> Self = isl_pw_aff_mod_val;
        pub fn min(other: &Self) -> Self = isl_pw_aff_min;
        pub fn max(other: &Self) -> Self = isl_pw_aff_max;
        /// The sum where both are defined, and either one where only it is.
        pub fn union_add(other: &Self) -> Self = isl_pw_aff_union_add;
        pub fn eq_set(other: &Self) -> Set = isl_pw_aff_eq_set;
        pub fn ne_set(other: &Self) -> Set = isl_pw_aff_ne_set;
        pub fn lt_set(other: &Self) -> Set = isl_pw_aff_lt_set;
        pub fn le_set(other: &Self) -> Set = isl_pw_aff_le_set;
        pub fn domain() -> Set = isl_pw_aff_domain;
        pub fn intersect_params(parameters: &Set) -> Self = isl_pw_aff_intersect_params;
        /// A simpler function that equals this one within `parameters`.
        pub fn gist_params(parameters: &Set) -> Self = isl_pw_aff_gist_params;
        /// Turns the dimensions of the domain into the parameters that `tuple` names.
        pub fn bind_domain(tuple: &Tuple) -> Self = isl_pw_aff_bind_domain;
        fn scale_down(divisor: i128) -> Self = isl_pw_aff_scale_down_val;
        fn floor() -> Self = isl_pw_aff_floor;
    }

    methods! { keep:
        pub fn pieces() -> Result<usize> = isl_pw_aff_n_piece;
    }

    /// Division by a positive number, rounding down.
    #[must_use]
    pub fn floor_div(&self, divisor: i128) -> Self {
        self.scale_down(divisor).floor()
    }
}

object! {
    /// A piecewise quasi-affine function of the tuples of any number of spaces.
    pub UnionPwAff(isl_union_pw_aff, isl_union_pw_aff_copy, isl_union_pw_aff_free)
}
notation!(UnionPwAff, isl_union_pw_aff_read_from_str, isl_union_pw_aff_to_str);

impl UnionPwAff {
    /// The function that takes member `position` of a tuple.
    pub fn member(tuple: &Tuple, position: usize) -> Self {
        let universe = Set::universe().unbind(tuple);
        // SAFETY: `isl_set_get_space` keeps its argument; the others consume theirs. isl checks the position.
        Self(unsafe {
            let space = sys::isl_local_space_from_space(sys::isl_set_get_space(universe.0));
            let position = position.give().unsigned_abs();
            sys::isl_union_pw_aff_from_pw_aff(sys::isl_pw_aff_var_on_domain(
                space,
                sys::isl_dim_type_isl_dim_set,
                position,
            ))
        })
    }

    /// The function on one statement's instances, with their members as the parameters that `tuple` names.
    pub fn of_statement(&self, tuple: &Tuple) -> PwAff {
        let universe = Set::universe().unbind(tuple);
        // SAFETY: the functions that get a space or a part keep their objects; the others consume theirs.
        let part = PwAff(unsafe {
            let space = sys::isl_space_add_unnamed_tuple_ui(sys::isl_set_get_space(universe.0), 1);
            let space = sys::isl_space_align_params(space, sys::isl_union_pw_aff_get_space(self.0));
            sys::isl_union_pw_aff_extract_pw_aff(self.0, space)
        });
        part.bind_domain(tuple)
    }

    methods! { take:
        pub fn neg() -> Self = isl_union_pw_aff_neg;
        /// The sum where both are defined, and either one where only it is.
        pub fn union_add(other: &Self) -> Self = isl_union_pw_aff_union_add;
        pub fn add(other: &Self) -> Self = isl_union_pw_aff_add;
        pub fn scale(factor: i128) -> Self = isl_union_pw_aff_scale_val;
        pub fn intersect_domain(domain: &UnionSet) -> Self = isl_union_pw_aff_intersect_domain;
        /// A simpler function that equals this one on `domain`.
        pub fn gist(domain: &UnionSet) -> Self = isl_union_pw_aff_gist;
        pub fn to_map() -> UnionMap = isl_union_map_from_union_pw_aff;
        fn scale_down(divisor: i128) -> Self = isl_union_pw_aff_scale_down_val;
        fn floor() -> Self = isl_union_pw_aff_floor;
    }

    /// Division by a positive number, rounding down.
    #[must_use]
    pub fn floor_div(&self, divisor: i128) -> Self {
        self.scale_down(divisor).floor()
    }
}
