//! Schedule trees.

use crate::context::{context, last_error, owned_text};
use crate::object::Argument;
use crate::value::Id;
use crate::{Result, UnionMap, UnionPwAff, UnionSet, sys};

object! {
    /// A tree that orders the instances of statements.
    pub Schedule(isl_schedule, isl_schedule_copy, isl_schedule_free)
}
notation!(Schedule, isl_schedule_read_from_str, isl_schedule_to_str);

impl Schedule {
    /// Runs `instances` in any order.
    pub fn from_domain(instances: &UnionSet) -> Self {
        // SAFETY: the function consumes its argument and gives a new object.
        Self(unsafe { sys::isl_schedule_from_domain(instances.give()) })
    }

    /// Puts a loop around the whole tree, in which each instance runs at the value of `time`.
    #[must_use]
    pub fn within_loop(&self, time: &UnionPwAff) -> Self {
        // SAFETY: each function consumes its arguments and gives a new object.
        Self(unsafe {
            let band = sys::isl_multi_union_pw_aff_from_union_pw_aff(time.give());
            sys::isl_schedule_insert_partial_schedule(self.give(), band)
        })
    }

    methods! { take:
        /// This tree, followed by `next`.
        pub fn sequence(next: &Self) -> Self = isl_schedule_sequence;
        pub fn intersect_domain(instances: &UnionSet) -> Self = isl_schedule_intersect_domain;
    }

    methods! { keep:
        pub fn root() -> ScheduleNode = isl_schedule_get_root;
        /// From each instance to its time, which the lexicographic order compares.
        pub fn to_map() -> UnionMap = isl_schedule_get_map;
        /// Whether the two trees are written alike.
        pub fn is_identical(other: &Self) -> Result<bool> = isl_schedule_plain_is_equal;
    }

    /// The tree in isl's notation, with a line for each node.
    pub fn outline(&self) -> Result<String> {
        // SAFETY: each function that gives a printer consumes the last one; the others keep their arguments.
        unsafe {
            let style = sys::ISL_YAML_STYLE_BLOCK.cast_signed();
            let printer = sys::isl_printer_set_yaml_style(sys::isl_printer_to_str(context()), style);
            let printer = sys::isl_printer_print_schedule(printer, self.0);
            let text = sys::isl_printer_get_str(printer);
            sys::isl_printer_free(printer);
            owned_text(text)
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Band,
    Context,
    Domain,
    Expansion,
    Extension,
    Filter,
    Guard,
    Leaf,
    Mark,
    Sequence,
    Set,
}

/// The name that isl's notation has for the kind.
impl std::fmt::Display for NodeKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

object! {
    /// A position in a schedule tree. An edit gives a position in a new tree.
    pub ScheduleNode(isl_schedule_node, isl_schedule_node_copy, isl_schedule_node_free)
}

impl ScheduleNode {
    methods! { take:
        pub fn child(position: usize) -> Self = isl_schedule_node_child;
        pub fn parent() -> Self = isl_schedule_node_parent;
        /// Puts a mark above this node, and returns the mark.
        pub fn insert_mark(name: &str) -> Self = isl_schedule_node_insert_mark;
        /// Makes one instance, of a statement with this name, of all that one iteration of the bands above runs here.
        /// This node stays the position, below a new expansion node.
        pub fn group(name: &str) -> Self = isl_schedule_node_group;
        /// Replaces the subtree by a leaf.
        pub fn cut() -> Self = isl_schedule_node_cut;
    }

    methods! { keep:
        fn mark_id() -> Id = isl_schedule_node_mark_get_id;
        pub fn schedule() -> Schedule = isl_schedule_node_get_schedule;
        pub fn children() -> Result<usize> = isl_schedule_node_n_children;
        /// The instances that reach this node.
        pub fn domain() -> UnionSet = isl_schedule_node_get_domain;
        /// How many band members are above this node.
        pub fn depth() -> Result<usize> = isl_schedule_node_get_schedule_depth;
    }

    /// The name of a mark node.
    pub fn mark(&self) -> Result<String> {
        self.mark_id().name()
    }

    pub fn kind(&self) -> Result<NodeKind> {
        // SAFETY: the function keeps its argument.
        Ok(match unsafe { sys::isl_schedule_node_get_type(self.0) } {
            sys::isl_schedule_node_type_isl_schedule_node_band => NodeKind::Band,
            sys::isl_schedule_node_type_isl_schedule_node_context => NodeKind::Context,
            sys::isl_schedule_node_type_isl_schedule_node_domain => NodeKind::Domain,
            sys::isl_schedule_node_type_isl_schedule_node_expansion => NodeKind::Expansion,
            sys::isl_schedule_node_type_isl_schedule_node_extension => NodeKind::Extension,
            sys::isl_schedule_node_type_isl_schedule_node_filter => NodeKind::Filter,
            sys::isl_schedule_node_type_isl_schedule_node_guard => NodeKind::Guard,
            sys::isl_schedule_node_type_isl_schedule_node_leaf => NodeKind::Leaf,
            sys::isl_schedule_node_type_isl_schedule_node_mark => NodeKind::Mark,
            sys::isl_schedule_node_type_isl_schedule_node_sequence => NodeKind::Sequence,
            sys::isl_schedule_node_type_isl_schedule_node_set => NodeKind::Set,
            _ => return Err(last_error()),
        })
    }
}
