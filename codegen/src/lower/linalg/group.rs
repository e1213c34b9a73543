//! Several indices that a product takes as one: its rows, its columns, its depth or its batch.

use itertools::Itertools;

use super::problem::{Index, Problem};
use crate::lower::code::{CACHE_LINE, Int, Pointer};

/// Outermost first. Its points are numbered in that order.
#[derive(Clone)]
pub struct Group(pub Vec<Index>);

impl Group {
    /// The index that stands for the whole group in a [`Self::slice`].
    pub fn index(&self) -> Index {
        self.0[self.0.len() - 1]
    }

    pub fn is_single(&self) -> bool {
        self.0.len() == 1
    }

    pub fn extent<'c>(&self, problem: &Problem<'c>) -> Int<'c> {
        self.0.iter().fold(problem.code.int(1), |points, &index| points * problem.extents[index])
    }

    /// The part of `problem` at one point of the group.
    pub fn fixed<'c>(&self, problem: &Problem<'c>, point: Int<'c>) -> Problem<'c> {
        self.values(problem, point).into_iter().fold(problem.clone(), |part, (index, value)| part.fixed(index, value))
    }

    /// The memory that [`Self::slice`] needs for tables of `entries`.
    pub fn table_bytes<'c>(&self, problem: &Problem<'c>, entries: Int<'c>) -> Int<'c> {
        let count = problem.motions().filter(|motion| self.0.iter().any(|&index| motion.has(index))).count() as i64;
        (entries * if self.is_single() { 0 } else { 8 * count }).round_up(CACHE_LINE)
    }

    /// Some consecutive points, as values of [`Self::index`]. What moves with the group gets a table of `entries` in
    /// `memory`, and these may go on past the group's end.
    pub fn slice<'c>(
        &self,
        problem: &Problem<'c>,
        (start, length): (Int<'c>, Int<'c>),
        (memory, entries): (Pointer<'c>, Int<'c>),
    ) -> Problem<'c> {
        if self.is_single() {
            return problem.slice(self.index(), (start, length));
        }
        let (code, mut slice) = (problem.code, problem.clone());
        let mut motions =
            slice.motions_mut().filter(|motion| self.0.iter().any(|&index| motion.has(index))).collect_vec();
        let memory = memory.cast(code.builder().integer_type(64));
        let tables = (0..motions.len() as i64).map(|number| memory.offset(entries * number)).collect_vec();
        code.range(0, entries.hidden()).each(|entry| {
            let values = self.values(problem, start + entry);
            for (motion, table) in motions.iter().zip(&tables) {
                let offset =
                    values.iter().fold(code.int(0), |sum, &(index, value)| sum + value * motion.strides[index]);
                table.offset(entry).store(offset.value(), 1);
            }
        });
        let outer = &self.0[..self.0.len() - 1];
        for (motion, table) in motions.iter_mut().zip(tables) {
            outer.iter().for_each(|&index| motion.strides[index] = code.int(0));
            motion.tables.push((self.index(), table));
        }
        outer.iter().for_each(|&index| slice.extents[index] = code.int(1));
        slice.extents[self.index()] = length;
        slice
    }

    /// The value of each index at a point.
    fn values<'c>(&self, problem: &Problem<'c>, mut point: Int<'c>) -> Vec<(Index, Int<'c>)> {
        let digit = |&index: &Index| {
            let extent = problem.extents[index];
            if index == self.0[0] {
                return (index, point);
            }
            let value = point % extent;
            point = point / extent;
            (index, value)
        };
        self.0.iter().rev().map(digit).collect()
    }
}
