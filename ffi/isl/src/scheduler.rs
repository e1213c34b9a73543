//! isl's scheduler.

use crate::context::context;
use crate::object::Argument;
use crate::{Schedule, UnionMap, UnionSet, sys};

/// Larger coefficients make slivers of tiles, and slow the search.
const MAX_COEFFICIENT: i32 = 8;

impl Schedule {
    /// An order that keeps the `dependences` and makes them short, whose outermost band has as many members as can be.
    pub fn compute(instances: &UnionSet, dependences: &UnionMap) -> Self {
        // SAFETY: the context lives as long as the thread. The other functions consume their arguments.
        Self(unsafe {
            sys::isl_options_set_schedule_maximize_band_depth(context(), 1);
            sys::isl_options_set_schedule_whole_component(context(), 1);
            sys::isl_options_set_schedule_max_coefficient(context(), MAX_COEFFICIENT);
            let constraints = sys::isl_schedule_constraints_on_domain(instances.give());
            let constraints = sys::isl_schedule_constraints_set_validity(constraints, dependences.give());
            let constraints = sys::isl_schedule_constraints_set_proximity(constraints, dependences.give());
            sys::isl_schedule_constraints_compute_schedule(constraints)
        })
    }
}
