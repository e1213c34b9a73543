//! What each kind of schedule-tree node holds, and how to insert one.
//!
//! An insertion puts the new node above this position, and returns the new node.

use std::ffi::c_int;

use crate::context::{context, last_error};
use crate::object::{Argument, Returned, c_text};
use crate::{Result, ScheduleNode, Set, UnionMap, UnionPwAff, UnionSet, sys};

object!(Times(isl_multi_union_pw_aff, isl_multi_union_pw_aff_copy, isl_multi_union_pw_aff_free));
object!(Contraction(isl_union_pw_multi_aff, isl_union_pw_multi_aff_copy, isl_union_pw_multi_aff_free));

impl Times {
    methods! { keep: fn len() -> Result<usize> = isl_multi_union_pw_aff_size; }

    fn of(members: &[UnionPwAff]) -> Self {
        let length = members.len().give();
        // SAFETY: each function consumes the objects that it is passed, and gives a new one.
        Self(unsafe {
            let space = sys::isl_space_add_unnamed_tuple_ui(sys::isl_space_unit(context()), length.unsigned_abs());
            let add = |list, member: &UnionPwAff| sys::isl_union_pw_aff_list_add(list, member.give());
            let list = members.iter().fold(sys::isl_union_pw_aff_list_alloc(context(), length), add);
            sys::isl_multi_union_pw_aff_from_union_pw_aff_list(space, list)
        })
    }

    fn members(&self) -> Result<Vec<UnionPwAff>> {
        // SAFETY: the function keeps its argument and gives the element.
        let member = |at: usize| UnionPwAff(unsafe { sys::isl_multi_union_pw_aff_get_at(self.0, at.give()) });
        Ok((0..self.len()?).map(member).collect())
    }
}

impl UnionPwAff {
    /// Reads the members of a band, such as `[{ S[i, j] -> [i] }, { S[i, j] -> [j] }]`.
    pub fn parse_band(text: &str) -> Result<Vec<Self>> {
        // SAFETY: the text outlives the call, which gives a new object.
        Times(unsafe { sys::isl_multi_union_pw_aff_read_from_str(context(), c_text(text).as_ptr()) }).members()
    }
}

impl UnionMap {
    methods! { take: fn to_contraction() -> Contraction = isl_union_pw_multi_aff_from_union_map; }
}

impl Argument for bool {
    type Raw = c_int;

    fn give(self) -> c_int {
        self.into()
    }
}

impl Argument for &[UnionSet] {
    type Raw = *mut sys::isl_union_set_list;

    fn give(self) -> Self::Raw {
        // SAFETY: each function consumes the objects that it is passed, and gives a new one.
        unsafe {
            let add = |list, set: &UnionSet| sys::isl_union_set_list_add(list, set.give());
            self.iter().fold(sys::isl_union_set_list_alloc(context(), self.len().give()), add)
        }
    }
}

impl ScheduleNode {
    methods! { keep:
        pub fn has_parent() -> Result<bool> = isl_schedule_node_has_parent;
        /// Which child of its parent this node is.
        pub fn position() -> Result<usize> = isl_schedule_node_get_child_position;
        /// Whether both are the same position in the same tree.
        pub fn is_equal(other: &Self) -> Result<bool> = isl_schedule_node_is_equal;
        /// The instances that a domain node introduces.
        pub fn instances() -> UnionSet = isl_schedule_node_domain_get_domain;
        /// The instances that a filter node lets through.
        pub fn filter() -> UnionSet = isl_schedule_node_filter_get_filter;
        /// What a context node takes for granted.
        pub fn context() -> Set = isl_schedule_node_context_get_context;
        /// What a guard node tests.
        pub fn guard() -> Set = isl_schedule_node_guard_get_guard;
        /// From the values of the bands above an extension node to the instances that it adds.
        pub fn extension() -> UnionMap = isl_schedule_node_extension_get_extension;
        /// From each instance that reaches an expansion node to those that it stands for.
        pub fn expansion() -> UnionMap = isl_schedule_node_expansion_get_expansion;
        /// How many loops a band has.
        pub fn members() -> Result<usize> = isl_schedule_node_band_n_member;
        pub fn is_permutable() -> Result<bool> = isl_schedule_node_band_get_permutable;
        /// A band's options for the loop generator, such as `{ unroll[0] }`.
        pub fn options() -> UnionSet = isl_schedule_node_band_get_ast_build_options;
        fn partial_schedule() -> Times = isl_schedule_node_band_get_partial_schedule;
    }

    methods! { take:
        pub fn insert_filter(instances: &UnionSet) -> Self = isl_schedule_node_insert_filter;
        pub fn insert_context(known: &Set) -> Self = isl_schedule_node_insert_context;
        pub fn insert_guard(condition: &Set) -> Self = isl_schedule_node_insert_guard;
        pub fn insert_extension(extension: &UnionMap) -> Self = isl_schedule_node_insert_extension;
        /// Inserts a sequence node, with a filter node for each of `filters`.
        pub fn insert_sequence(filters: &[UnionSet]) -> Self = isl_schedule_node_insert_sequence;
        /// Inserts a set node, with a filter node for each of `filters`.
        pub fn insert_set(filters: &[UnionSet]) -> Self = isl_schedule_node_insert_set;
        pub fn with_permutable(permutable: bool) -> Self = isl_schedule_node_band_set_permutable;
        pub fn with_coincident(member: usize, coincident: bool) -> Self = isl_schedule_node_band_member_set_coincident;
        pub fn with_options(options: &UnionSet) -> Self = isl_schedule_node_band_set_ast_build_options;
        fn insert_times(times: &Times) -> Self = isl_schedule_node_insert_partial_schedule;
        fn insert_group(contraction: &Contraction, expansion: &UnionMap) -> Self = isl_schedule_node_insert_expansion;
    }

    #[must_use]
    pub fn insert_band(&self, times: &[UnionPwAff]) -> Self {
        self.insert_times(&Times::of(times))
    }

    /// Fails unless `expansion` is injective.
    #[must_use]
    pub fn insert_expansion(&self, expansion: &UnionMap) -> Self {
        self.insert_group(&expansion.reverse().to_contraction(), expansion)
    }

    /// For each member of a band, the iteration in which each instance runs.
    pub fn times(&self) -> Result<Vec<UnionPwAff>> {
        self.partial_schedule().members()
    }

    pub fn is_coincident(&self, member: usize) -> Result<bool> {
        // SAFETY: the function keeps the node, and checks the position.
        unsafe { Returned::take(sys::isl_schedule_node_band_member_get_coincident(self.0, member.give())) }
    }

    /// The child to take at each node, from the root to this one.
    pub fn path(&self) -> Result<Vec<usize>> {
        let (mut path, mut node) = (Vec::new(), self.clone());
        while node.has_parent()? {
            path.push(node.position()?);
            node = node.parent();
        }
        path.reverse();
        Ok(path)
    }
}

impl std::fmt::Debug for ScheduleNode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.kind(), self.path()) {
            (Ok(kind), Ok(path)) => write!(f, "{kind} at {path:?}"),
            _ => write!(f, "<{}>", last_error()),
        }
    }
}
