//! Turns constraints into the bounds of loops.

use super::problem::{Index, Problem};
use crate::lower::code::Int;

/// The offset, plus each index times its stride, is not negative. A point that fails reads and writes nothing.
#[derive(Clone)]
pub struct Constraint<'c> {
    pub offset: Int<'c>,
    pub strides: Vec<Int<'c>>,
}

impl Constraint<'_> {
    pub fn indices(&self) -> Vec<Index> {
        (0..self.strides.len()).filter(|&index| self.strides[index].known() != Some(0)).collect()
    }
}

impl<'c> Problem<'c> {
    /// The start and the length of the part of `index` where each constraint holds at some point. If the other extents
    /// are one, that is exactly where all hold.
    pub fn possible(&self, index: Index) -> (Int<'c>, Int<'c>) {
        self.interval(index, |reach| reach.max(0))
    }

    /// The start and the length of the part of `index` where all constraints hold at every point.
    pub fn certain(&self, index: Index) -> (Int<'c>, Int<'c>) {
        self.interval(index, |reach| reach.min(0))
    }

    /// The [`Self::possible`] part, which may be empty.
    pub fn narrowed(&self, index: Index) -> Self {
        self.slice(index, self.possible(index))
    }

    /// `extreme` says how much of what another index can add to a constraint counts.
    fn interval(&self, index: Index, extreme: impl Fn(Int<'c>) -> Int<'c>) -> (Int<'c>, Int<'c>) {
        let (zero, extent) = (self.code.int(0), self.extents[index]);
        let (mut start, mut end) = (zero, extent);
        for constraint in &self.constraints {
            let others = constraint.indices().into_iter().filter(|&other| other != index);
            let reaches = others.map(|other| extreme((self.extents[other] - 1) * constraint.strides[other]));
            let (slack, stride) =
                (reaches.fold(constraint.offset, |sum, reach| sum + reach), constraint.strides[index]);
            let (rises, size) = (stride.exceeds(0), stride.max(zero - stride).max(1));
            start = start.max(rises.select((zero - slack).max(0).div_ceil(size), 0));
            let level = (rises | slack.at_least(0)).select(extent, 0);
            end = end.min(stride.at_least(0).select(level, (slack + size).max(0) / size));
        }
        if self.constraints.is_empty() { (zero, extent) } else { (start.min(end), end - start.min(end)) }
    }
}
