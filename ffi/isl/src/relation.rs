//! Relations between integer tuples, and dependence analysis.

use crate::context::context;
use crate::object::Argument;
use crate::{Result, Schedule, Set, Tuple, UnionSet, sys};

object! {
    /// A relation between the tuples of two spaces.
    pub Map(isl_map, isl_map_copy, isl_map_free)
}
notation!(Map, isl_map_read_from_str, isl_map_to_str);
object!(ConvexList(isl_basic_map_list, isl_basic_map_list_copy, isl_basic_map_list_free));

impl ConvexList {
    methods! { keep: fn len() -> Result<usize> = isl_basic_map_list_size; }
}

impl Map {
    methods! { take:
        pub fn domain() -> Set = isl_map_domain;
        pub fn range() -> Set = isl_map_range;
        pub fn reverse() -> Self = isl_map_reverse;
        /// This relation, followed by `next`.
        pub fn apply_range(next: &Self) -> Self = isl_map_apply_range;
        /// A simpler relation that equals this one on `domain`.
        pub fn gist_domain(domain: &Set) -> Self = isl_map_gist_domain;
        pub fn drop_unused_params() -> Self = isl_map_drop_unused_params;
        pub fn to_union() -> UnionMap = isl_union_map_from_map;
        pub fn union(other: &Self) -> Self = isl_map_union;
        pub fn intersect_domain(domain: &Set) -> Self = isl_map_intersect_domain;
        /// Turns the dimensions of the domain into the parameters that `tuple` names.
        pub fn bind_domain(tuple: &Tuple) -> Set = isl_map_bind_domain;
        /// From each tuple here to those that `other` relates to something lexicographically greater.
        pub fn lex_lt(other: &Self) -> Self = isl_map_lex_lt_map;
        pub fn intersect(other: &Self) -> Self = isl_map_intersect;
        pub fn lexmax() -> Self = isl_map_lexmax;
        /// A superset with no existentially quantified variable.
        pub fn remove_divs() -> Self = isl_map_remove_divs;
        /// Joins the tuples that the two relate each tuple to.
        pub fn flat_range_product(other: &Self) -> Self = isl_map_flat_range_product;
        pub fn lexmin() -> Self = isl_map_lexmin;
        /// The differences between related tuples.
        pub fn deltas() -> Set = isl_map_deltas;
        /// Turns `[S[i] -> tag[]] -> A[i]` into `S[i] -> A[i]`.
        pub fn untag() -> Self = isl_map_domain_factor_domain;
    }

    methods! { keep:
        pub fn is_empty() -> Result<bool> = isl_map_is_empty;
        pub fn is_subset(other: &Self) -> Result<bool> = isl_map_is_subset;
        pub fn is_single_valued() -> Result<bool> = isl_map_is_single_valued;
        /// Whether the domain is a pair, such as `[S[i] -> tag[]]`.
        pub fn is_tagged() -> Result<bool> = isl_map_domain_is_wrapping;
        fn convex_list() -> ConvexList = isl_map_get_basic_map_list;
    }

    /// The convex parts that the relation is written with.
    pub fn convex_parts(&self) -> Result<Vec<Self>> {
        let list = self.convex_list();
        // SAFETY: the first function keeps the list and gives the element, which the second consumes.
        let part =
            |at: usize| unsafe { sys::isl_map_from_basic_map(sys::isl_basic_map_list_get_at(list.0, at.give())) };
        Ok((0..list.len()?).map(part).map(Self).collect())
    }

    /// The superset that keeps only the equalities.
    #[must_use]
    pub fn affine_hull(&self) -> Self {
        // SAFETY: each function consumes its argument and gives a new object.
        Self(unsafe { sys::isl_map_from_basic_map(sys::isl_map_affine_hull(self.give())) })
    }

    /// Forgets the names of the range's dimensions.
    #[must_use]
    pub fn without_range_names(&self) -> Self {
        let kind = sys::isl_dim_type_isl_dim_out;
        // SAFETY: `isl_map_dim` keeps the map; the other function consumes it and gives a new one.
        Self(unsafe {
            let forget = |map, at: i32| sys::isl_map_set_dim_name(map, kind, at.unsigned_abs(), std::ptr::null());
            (0..sys::isl_map_dim(self.0, kind)).fold(self.give(), forget)
        })
    }

    /// Keeps the pairs of tuples that agree in their first `dimensions` members.
    #[must_use]
    pub fn equate_prefix(&self, dimensions: usize) -> Self {
        let (from, to) = (sys::isl_dim_type_isl_dim_in, sys::isl_dim_type_isl_dim_out);
        // SAFETY: the function consumes the map and gives a new one. It checks the positions.
        let equate = |map, at: usize| unsafe { sys::isl_map_equate(map, from, at.give(), to, at.give()) };
        Self((0..dimensions).fold(self.give(), equate))
    }
}

object! {
    /// A relation between the tuples of any number of spaces.
    pub UnionMap(isl_union_map, isl_union_map_copy, isl_union_map_free)
}
notation!(UnionMap, isl_union_map_read_from_str, isl_union_map_to_str);
object!(MapList(isl_map_list, isl_map_list_copy, isl_map_list_free));

impl MapList {
    methods! { keep: fn len() -> Result<usize> = isl_map_list_size; }
}

impl UnionMap {
    coalesce!(isl_union_map_coalesce);

    pub fn empty() -> Self {
        // SAFETY: the context lives as long as the thread.
        Self(unsafe { sys::isl_union_map_empty_ctx(context()) })
    }

    methods! { take:
        pub fn union(other: &Self) -> Self = isl_union_map_union;
        pub fn intersect(other: &Self) -> Self = isl_union_map_intersect;
        pub fn subtract(other: &Self) -> Self = isl_union_map_subtract;
        pub fn domain() -> UnionSet = isl_union_map_domain;
        pub fn range() -> UnionSet = isl_union_map_range;
        pub fn reverse() -> Self = isl_union_map_reverse;
        /// This relation, followed by `next`.
        pub fn apply_range(next: &Self) -> Self = isl_union_map_apply_range;
        pub fn intersect_domain(domain: &UnionSet) -> Self = isl_union_map_intersect_domain;
        pub fn intersect_range(range: &UnionSet) -> Self = isl_union_map_intersect_range;
        pub fn intersect_params(parameters: &Set) -> Self = isl_union_map_intersect_params;
        /// Joins the tuples that the two relate each tuple to.
        pub fn flat_range_product(other: &Self) -> Self = isl_union_map_flat_range_product;
        /// From each tuple here to those that `other` relates to something lexicographically smaller.
        pub fn lex_gt(other: &Self) -> Self = isl_union_map_lex_gt_union_map;
    }

    methods! { keep:
        fn list() -> MapList = isl_union_map_get_map_list;
        pub fn is_empty() -> Result<bool> = isl_union_map_is_empty;
        pub fn is_equal(other: &Self) -> Result<bool> = isl_union_map_is_equal;
    }

    /// The part for each pair of spaces, in no particular order.
    pub fn maps(&self) -> Result<Vec<Map>> {
        let list = self.list();
        // SAFETY: the function keeps the list and gives the element.
        Ok((0..list.len()?).map(|at| Map(unsafe { sys::isl_map_list_get_at(list.0, at.give()) })).collect())
    }
}

impl FromIterator<Map> for UnionMap {
    fn from_iter<I: IntoIterator<Item = Map>>(maps: I) -> Self {
        // SAFETY: the function consumes both objects, and gives a new one.
        let add = |all, map: Map| unsafe { sys::isl_union_map_add_map(all, map.give()) };
        Self(maps.into_iter().fold(Self::empty().give(), add))
    }
}

object! {
    /// For each access of one kind, the earlier accesses to the same element.
    pub Flow(isl_union_flow, isl_union_flow_copy, isl_union_flow_free)
}

impl Flow {
    /// Finds the last of the `sources` before each of the `sinks`.
    pub fn latest(sinks: &UnionMap, sources: &UnionMap, schedule: &Schedule) -> Self {
        Self::compute(sinks, sources, &UnionMap::empty(), schedule)
    }

    /// Finds all of the `sources` before each of the `sinks`.
    pub fn earlier(sinks: &UnionMap, sources: &UnionMap, schedule: &Schedule) -> Self {
        Self::compute(sinks, &UnionMap::empty(), sources, schedule)
    }

    /// Finds the last of the `writes` before each of them, and the `reads` since.
    pub fn overwritten(writes: &UnionMap, reads: &UnionMap, schedule: &Schedule) -> Self {
        Self::compute(writes, writes, reads, schedule)
    }

    fn compute(sinks: &UnionMap, must: &UnionMap, may: &UnionMap, schedule: &Schedule) -> Self {
        // SAFETY: each function consumes its arguments and gives a new object.
        Self(unsafe {
            let info = sys::isl_union_access_info_from_sink(sinks.give());
            let info = sys::isl_union_access_info_set_must_source(info, must.give());
            let info = sys::isl_union_access_info_set_may_source(info, may.give());
            sys::isl_union_access_info_compute_flow(sys::isl_union_access_info_set_schedule(info, schedule.give()))
        })
    }

    methods! { keep:
        /// From each source to its sinks.
        pub fn dependences() -> UnionMap = isl_union_flow_get_may_dependence;
        /// The accesses of the sinks that may have no source.
        pub fn without_source() -> UnionMap = isl_union_flow_get_may_no_source;
    }
}
