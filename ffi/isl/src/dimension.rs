//! Operations on the single dimensions of sets and relations.

use crate::context::borrowed_text;
use crate::object::{Argument, Returned};
use crate::value::Val;
use crate::{Map, Result, Set, sys};

const IN: sys::isl_dim_type = sys::isl_dim_type_isl_dim_in;
const OUT: sys::isl_dim_type = sys::isl_dim_type_isl_dim_out;

impl Set {
    methods! { take:
        fn least(dimension: usize) -> Val = isl_set_dim_min_val;
        fn greatest(dimension: usize) -> Val = isl_set_dim_max_val;
    }

    /// How many members each tuple has.
    pub fn rank(&self) -> Result<usize> {
        // SAFETY: the function keeps its argument.
        unsafe { Returned::take(sys::isl_set_dim(self.0, OUT)) }
    }

    /// The name of the tuple, which is empty if it has none.
    pub fn label(&self) -> String {
        // SAFETY: the name is null, or lives as long as the set.
        unsafe { borrowed_text(sys::isl_set_get_tuple_name(self.0)) }.unwrap_or_default()
    }

    /// The one value that a dimension takes, whatever the parameters are.
    pub fn constant(&self, dimension: usize) -> Result<Option<i128>> {
        let (least, greatest) = (self.least(dimension), self.greatest(dimension));
        if least.is_integer()? && least.is_equal(&greatest)? { least.integer().map(Some) } else { Ok(None) }
    }

    /// The least value that a dimension takes, whatever the parameters are, if there is one.
    pub fn lower_bound(&self, dimension: usize) -> Result<Option<i128>> {
        let least = self.least(dimension);
        if least.is_integer()? { least.integer().map(Some) } else { Ok(None) }
    }

    /// From each element to the sum of `constant` and of each member times its coefficient.
    pub fn linear_function(&self, coefficients: &[i128], constant: i128) -> Map {
        // SAFETY: `isl_set_get_space` keeps its argument; the others consume theirs. isl checks the positions.
        let function = Map(unsafe {
            let zero = sys::isl_aff_zero_on_domain(sys::isl_local_space_from_space(sys::isl_set_get_space(self.0)));
            let start = sys::isl_aff_set_constant_val(zero, constant.give());
            let term = |sum, (at, by): (usize, &i128)| sys::isl_aff_set_coefficient_val(sum, IN, at.give(), by.give());
            sys::isl_map_from_aff(coefficients.iter().enumerate().fold(start, term))
        });
        function.intersect_domain(self)
    }

    /// From each element to the next one that differs from it in `dimension` alone.
    pub fn successor_along(&self, dimension: usize) -> Result<Map> {
        let relate = |pairs, at: usize| {
            let relation = if at == dimension { sys::isl_map_order_lt } else { sys::isl_map_equate };
            // SAFETY: either function consumes the map and gives a new one.
            unsafe { relation(pairs, IN, at.give(), OUT, at.give()) }
        };
        Ok(Map((0..self.rank()?).fold(self.pair_with(self).give(), relate)).lexmin())
    }
}

impl Map {
    /// The relation to one member of the range, in a tuple without a name.
    pub fn range_member(&self, position: usize) -> Result<Self> {
        let later = self.range().rank()?.saturating_sub(position + 1);
        let [after, later, earlier] = [position + 1, later, position].map(|count| count.give().unsigned_abs());
        // SAFETY: the function consumes the map and gives a new one. It checks the positions.
        Ok(Self(unsafe {
            sys::isl_map_project_out(sys::isl_map_project_out(self.give(), OUT, after, later), OUT, 0, earlier)
        }))
    }

    /// Gives the tuples of the range a name, or none if it is empty.
    #[must_use]
    pub fn with_range_label(&self, name: &str) -> Self {
        // SAFETY: each function consumes its arguments and gives a new object.
        Self(unsafe {
            match name {
                "" => sys::isl_map_reset_tuple_id(self.give(), OUT),
                _ => sys::isl_map_set_tuple_id(self.give(), OUT, name.give()),
            }
        })
    }

    /// Relates each tuple to the sums of what the two relate it to.
    #[must_use]
    pub fn sum(&self, other: &Self) -> Self {
        // SAFETY: `isl_map_get_space` keeps its argument; the others consume theirs.
        Self(unsafe {
            let left = sys::isl_map_align_params(self.give(), sys::isl_map_get_space(other.0));
            let right = sys::isl_map_align_params(other.give(), sys::isl_map_get_space(left));
            sys::isl_map_sum(left, right)
        })
    }
}
