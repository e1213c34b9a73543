//! Turns constraints into the bounds of loops, and into masks.

use itertools::Itertools;

use super::{
    operand::{Lanes, Motion},
    problem::{Index, Problem},
};
use crate::{
    builder::Comparison,
    lower::code::{Flag, Int},
};

/// The offset, plus what each index adds, is not negative. A point that fails reads and writes nothing.
#[derive(Clone)]
pub struct Constraint<'c> {
    pub offset: Int<'c>,
    pub motion: Motion<'c>,
}

impl Constraint<'_> {
    pub fn indices(&self) -> Vec<Index> {
        (0..self.motion.strides.len()).filter(|&index| self.motion.has(index)).collect()
    }
}

impl<'c> Problem<'c> {
    /// The start and the length of the part of `index` where each constraint holds at some point. If the other extents
    /// are one and the index has no table, that is exactly where all hold.
    pub fn possible(&self, index: Index) -> (Int<'c>, Int<'c>) {
        self.interval(index, Int::max)
    }

    /// The start and the length of a part of `index` where all constraints hold at every point.
    pub fn certain(&self, index: Index) -> (Int<'c>, Int<'c>) {
        self.interval(index, Int::min)
    }

    /// The [`Self::possible`] part, which may be empty.
    pub fn narrowed(&self, index: Index) -> Self {
        self.slice(index, self.possible(index))
    }

    /// A loop over the [`Self::possible`] values of `index`.
    pub fn each_possible(&self, index: Index, body: impl FnOnce(&Self)) {
        let (start, length) = self.possible(index);
        self.code.range(start, start + length).each(|at| body(&self.fixed(index, at)));
    }

    /// The pairs of indices that constraints tie together, if each has two and no index is in two pairs.
    pub fn pairs(&self) -> Option<Vec<[Index; 2]>> {
        let pairs = self.constraints.iter().map(Constraint::indices).unique();
        let pairs: Vec<[Index; 2]> = pairs.map(|indices| indices.try_into().ok()).collect::<Option<_>>()?;
        pairs.iter().flatten().all_unique().then_some(pairs)
    }

    /// The smallest box around the points that meet the constraints, if those are on [`Self::pairs`]. It may be empty.
    pub fn tightened(&self) -> Self {
        let (code, pairs) = (self.code, self.pairs().unwrap_or_default());
        pairs.into_iter().flat_map(|[one, other]| [[one, other], [other, one]]).fold(
            self.clone(),
            |part, [index, other]| {
                let extent = self.extents[index];
                let ends = code.range(0, extent).fold(&[extent.value(), code.int(0).value()], |at, ends| {
                    let is_met = self.fixed(index, at).possible(other).1.exceeds(0);
                    vec![is_met.select(at.min(ends[0]), ends[0]).value(), is_met.select(at + 1, ends[1]).value()]
                });
                let (start, end) = (code.int(ends[0]), code.int(ends[1]));
                part.slice(index, (start, (end - start).max(0)))
            },
        )
    }

    /// Whether all constraints hold at every point.
    pub fn is_inside(&self) -> Flag<'c> {
        let holds = |constraint| self.slack(constraint, None, Int::min).at_least(0);
        self.constraints.iter().fold(self.code.flag(1), |all, constraint| all & holds(constraint))
    }

    /// Those of `lanes` that lie within the extent. The others repeat the last that does, which may lie before them.
    pub fn clipped(&self, along: Index, count: i64, first: Int<'c>) -> Lanes<'c> {
        let left = self.extents[along] - first;
        Lanes { along, count, mask: Some(self.code.first_lanes(left, count)), spare: Some(left - 1) }
    }

    /// Those of `lanes` that meet the constraints, at the origin.
    pub fn inside(&self, mut lanes: Lanes<'c>) -> Lanes<'c> {
        let code = self.code;
        for Constraint { offset, motion } in &self.constraints {
            let least = code.int(0) - *offset - motion.listed(code, Some(lanes.along));
            let added = motion.in_lanes(code, lanes.along, lanes.count);
            let holds = code.compare(added, Comparison::GreaterOrEqual, least.value());
            lanes.mask = Some(lanes.mask.map_or(holds, |mask| code.builder().and(mask, holds)));
            lanes.spare = None;
        }
        lanes
    }

    fn interval(&self, index: Index, extreme: fn(Int<'c>, Int<'c>) -> Int<'c>) -> (Int<'c>, Int<'c>) {
        let (zero, extent) = (self.code.int(0), self.extents[index]);
        let (mut start, mut end) = (zero, extent);
        for constraint in &self.constraints {
            // An index with a table is taken whole or not at all.
            let is_even = constraint.motion.table(index).is_none();
            let slack = self.slack(constraint, is_even.then_some(index), extreme);
            let stride = if is_even { constraint.motion.strides[index] } else { zero };
            let (rises, size) = (stride.exceeds(0), stride.max(zero - stride).max(1));
            start = start.max(rises.select((zero - slack).max(0).div_ceil(size), 0));
            let level = (rises | slack.at_least(0)).select(extent, 0);
            end = end.min(stride.at_least(0).select(level, (slack + size).max(0) / size));
        }
        if self.constraints.is_empty() { (zero, extent) } else { (start.min(end), end - start.min(end)) }
    }

    /// The `extreme` value of a constraint, with the index `except` at zero.
    fn slack(
        &self,
        constraint: &Constraint<'c>,
        except: Option<Index>,
        extreme: fn(Int<'c>, Int<'c>) -> Int<'c>,
    ) -> Int<'c> {
        let code = self.code;
        let reach = |index: Index| {
            let Some(table) = constraint.motion.table(index) else {
                return extreme((self.extents[index] - 1) * constraint.motion.strides[index], code.int(0));
            };
            let entry = |at| code.int(table.offset(at).load(1, 1));
            let next = |at, best: &[_]| vec![extreme(code.int(best[0]), entry(at)).value()];
            code.int(code.range(0, self.extents[index]).fold(&[entry(code.int(0)).value()], next)[0])
        };
        let others = constraint.indices().into_iter().filter(|&index| Some(index) != except);
        others.fold(constraint.offset, |sum, index| sum + reach(index))
    }
}
