//! Sets of integer tuples.

use crate::context::context;
use crate::object::{Argument, Returned};
use crate::value::Id;
use crate::{Map, PwAff, Result, Tuple, UnionMap, sys};

object! {
    /// A set of tuples in one space, or of values of the parameters alone.
    pub Set(isl_set, isl_set_copy, isl_set_free)
}
notation!(Set, isl_set_read_from_str, isl_set_to_str);

impl Set {
    coalesce!(isl_set_coalesce);

    /// Every value of the parameters.
    pub fn universe() -> Self {
        // SAFETY: the first function gives the space that the second consumes.
        Self(unsafe { sys::isl_set_universe(sys::isl_space_unit(context())) })
    }

    /// No value of the parameters.
    pub fn empty() -> Self {
        // SAFETY: the first function gives the space that the second consumes.
        Self(unsafe { sys::isl_set_empty(sys::isl_space_unit(context())) })
    }

    methods! { take:
        pub fn intersect(other: &Self) -> Self = isl_set_intersect;
        pub fn intersect_params(parameters: &Self) -> Self = isl_set_intersect_params;
        pub fn union(other: &Self) -> Self = isl_set_union;
        pub fn subtract(other: &Self) -> Self = isl_set_subtract;
        pub fn complement() -> Self = isl_set_complement;
        /// A simpler set that equals this one within `context`.
        pub fn gist(context: &Self) -> Self = isl_set_gist;
        /// A superset with no existentially quantified variable.
        pub fn remove_divs() -> Self = isl_set_remove_divs;
        /// The values of the parameters for which the set has an element.
        pub fn params() -> Self = isl_set_params;
        pub fn project_out_all_params() -> Self = isl_set_project_out_all_params;
        pub fn project_out_param(name: &str) -> Self = isl_set_project_out_param_id;
        pub fn drop_unused_params() -> Self = isl_set_drop_unused_params;
        /// Turns the dimensions into the parameters that `tuple` names.
        pub fn bind(tuple: &Tuple) -> Self = isl_set_bind;
        /// Turns the parameters that `tuple` names into the dimensions of a set that had none.
        pub fn unbind(tuple: &Tuple) -> Self = isl_set_unbind_params;
        /// Turns the parameters that `domain` names into the domain of a map to this set.
        pub fn unbind_as_domain(domain: &Tuple) -> Map = isl_set_unbind_params_insert_domain;
        pub fn dim_min(dimension: usize) -> PwAff = isl_set_dim_min;
        pub fn dim_max(dimension: usize) -> PwAff = isl_set_dim_max;
        pub fn lexmin() -> Self = isl_set_lexmin;
        pub fn to_union() -> UnionSet = isl_union_set_from_set;
        /// From each element to itself.
        pub fn identity() -> Map = isl_set_identity;
        /// From each element to the empty tuple.
        pub fn to_domain() -> Map = isl_map_from_domain;
        /// From each element to every element of `range`.
        pub fn pair_with(range: &Self) -> Map = isl_map_from_domain_and_range;
    }

    methods! { keep:
        pub fn is_empty() -> Result<bool> = isl_set_is_empty;
        pub fn is_subset(other: &Self) -> Result<bool> = isl_set_is_subset;
        pub fn is_equal(other: &Self) -> Result<bool> = isl_set_is_equal;
        pub fn is_disjoint(other: &Self) -> Result<bool> = isl_set_is_disjoint;
        /// Whether there is at most one element for each value of the parameters.
        pub fn is_singleton() -> Result<bool> = isl_set_is_singleton;
        /// Whether this is a set of values of the parameters alone.
        pub fn is_params() -> Result<bool> = isl_set_is_params;
        /// How many convex parts the set is written with.
        pub fn parts() -> Result<usize> = isl_set_n_basic_set;
        fn tuple_id() -> Id = isl_set_get_tuple_id;
    }

    /// The name of the tuple.
    pub fn name(&self) -> Result<String> {
        self.tuple_id().name()
    }

    /// The names of the parameters.
    pub fn parameters(&self) -> Result<Vec<String>> {
        let kind = sys::isl_dim_type_isl_dim_param;
        // SAFETY: the function keeps its argument.
        let count: Result<usize> = unsafe { Returned::take(sys::isl_set_dim(self.0, kind)) };
        // SAFETY: the function keeps the set and gives the identifier.
        (0..count?)
            .map(|at| Id(unsafe { sys::isl_set_get_dim_id(self.0, kind, at.give().unsigned_abs()) }).name())
            .collect()
    }

    /// A convex superset.
    #[must_use]
    pub fn simple_hull(&self) -> Self {
        // SAFETY: each function consumes its argument and gives a new object.
        Self(unsafe { sys::isl_set_from_basic_set(sys::isl_set_simple_hull(self.give())) })
    }
}

object! {
    /// A set of tuples in any number of spaces.
    pub UnionSet(isl_union_set, isl_union_set_copy, isl_union_set_free)
}
notation!(UnionSet, isl_union_set_read_from_str, isl_union_set_to_str);
object!(SetList(isl_set_list, isl_set_list_copy, isl_set_list_free));

impl SetList {
    methods! { keep: fn len() -> Result<usize> = isl_set_list_size; }
}

impl UnionSet {
    coalesce!(isl_union_set_coalesce);

    pub fn empty() -> Self {
        // SAFETY: the context lives as long as the thread.
        Self(unsafe { sys::isl_union_set_empty_ctx(context()) })
    }

    methods! { take:
        pub fn union(other: &Self) -> Self = isl_union_set_union;
        pub fn subtract(other: &Self) -> Self = isl_union_set_subtract;
        /// Every tuple in the spaces that this set uses.
        pub fn universe() -> Self = isl_union_set_universe;
        pub fn intersect(other: &Self) -> Self = isl_union_set_intersect;
        /// From each element to itself.
        pub fn identity() -> UnionMap = isl_union_set_identity;
        /// From each element to the empty tuple.
        pub fn to_domain() -> UnionMap = isl_union_map_from_domain;
    }

    methods! { keep:
        pub fn is_empty() -> Result<bool> = isl_union_set_is_empty;
        pub fn is_equal(other: &Self) -> Result<bool> = isl_union_set_is_equal;
        fn list() -> SetList = isl_union_set_get_set_list;
    }

    /// The part in each space, in no particular order.
    pub fn sets(&self) -> Result<Vec<Set>> {
        let list = self.list();
        // SAFETY: the function keeps the list and gives the element.
        Ok((0..list.len()?).map(|at| Set(unsafe { sys::isl_set_list_get_at(list.0, at.give()) })).collect())
    }
}

impl FromIterator<Set> for UnionSet {
    fn from_iter<I: IntoIterator<Item = Set>>(sets: I) -> Self {
        // SAFETY: the function consumes both objects, and gives a new one.
        let add = |all, set: Set| unsafe { sys::isl_union_set_add_set(all, set.give()) };
        Self(sets.into_iter().fold(Self::empty().give(), add))
    }
}
