//! Where an operand's elements are, and vectors of them.

use itertools::Itertools;

use super::problem::Index;
use crate::{
    builder::{Comparison, Value},
    lower::code::{Code, Flag, Int, Pointer, SHORT_STRIDE, lanes},
};

/// How a number, such as an offset, changes with each index.
#[derive(Clone)]
pub struct Motion<'c> {
    /// For every index: known if it is short, and zero if the number does not change.
    pub strides: Vec<Int<'c>>,
    /// An index that stands for a [`super::group::Group`] has a table of what each of its values adds. Its stride is then
    /// only the usual step from one entry to the next.
    pub tables: Vec<(Index, Pointer<'c>)>,
}

#[derive(Clone)]
pub struct Operand<'c> {
    /// The first element, but for what the tables add.
    pub base: Pointer<'c>,
    /// The indices that it varies with, in memory order as far as that is known.
    pub axes: Vec<Index>,
    pub motion: Motion<'c>,
}

/// Consecutive values of an index, one in each lane of a vector.
#[derive(Clone, Copy)]
pub struct Lanes<'c> {
    pub along: Index,
    pub count: i64,
    /// The lanes that may touch memory, if not all.
    pub mask: Option<Value<'c>>,
    /// The value of the index whose element the other lanes repeat. Without it they hold zero.
    pub spare: Option<Int<'c>>,
}

impl Lanes<'_> {
    pub fn whole(along: Index, count: i64) -> Self {
        Self { along, count, mask: None, spare: None }
    }
}

impl<'c> Motion<'c> {
    pub fn even(strides: Vec<Int<'c>>) -> Self {
        Self { strides, tables: Vec::new() }
    }

    pub fn table(&self, index: Index) -> Option<Pointer<'c>> {
        self.tables.iter().find(|(listed, _)| *listed == index).map(|(_, table)| *table)
    }

    pub fn has(&self, index: Index) -> bool {
        self.strides[index].known() != Some(0) || self.table(index).is_some()
    }

    /// Makes `index` start `steps` further on, and gives what that adds to the number, other than through a table.
    pub fn advance(&mut self, index: Index, steps: Int<'c>) -> Int<'c> {
        let Some((_, table)) = self.tables.iter_mut().find(|(listed, _)| *listed == index) else {
            return steps * self.strides[index];
        };
        *table = table.offset(steps);
        table.code.int(0)
    }

    /// What the tables of all indices but `except` add at the start.
    pub fn listed(&self, code: Code<'c>, except: Option<Index>) -> Int<'c> {
        let tables = self.tables.iter().filter(|(index, _)| Some(*index) != except);
        tables.fold(code.int(0), |sum, (_, table)| sum + table.load(1, 1))
    }

    /// What `along` adds in each of `count` lanes.
    pub fn in_lanes(&self, code: Code<'c>, along: Index, count: i64) -> Value<'c> {
        self.table(along).map_or_else(|| code.multiples(self.strides[along], count), |table| table.load(count, 1))
    }
}

impl<'c> Operand<'c> {
    pub fn origin(&self) -> Pointer<'c> {
        self.base.offset(self.motion.listed(self.base.code, None))
    }

    pub fn at(&self, index: Index, start: Int<'c>) -> Self {
        let mut moved = self.clone();
        moved.base = self.base.offset(moved.motion.advance(index, start));
        moved
    }

    /// This operand if `condition` holds, and otherwise another part of the same.
    pub fn or_else(&self, condition: Flag<'c>, other: &Self) -> Self {
        let mut chosen = Self { base: self.base.or_else(condition, other.base), ..self.clone() };
        for (index, table) in &mut chosen.motion.tables {
            *table = table.or_else(condition, other.motion.table(*index).unwrap_or(*table));
        }
        chosen
    }

    pub fn is_contiguous(&self, index: Index) -> bool {
        self.motion.strides[index].known() == Some(1)
    }

    /// Whether a vector along `index` takes only a few loads.
    pub fn is_dense(&self, index: Index) -> bool {
        self.motion.strides[index].known().is_some_and(|stride| (1..=SHORT_STRIDE).contains(&stride))
    }

    /// A scalar, whatever the mask, if it does not vary along the lanes.
    pub fn load(&self, lanes: Lanes<'c>) -> Value<'c> {
        let (code, Lanes { along, count, mask, spare }) = (self.base.code, lanes);
        let (origin, stride) = (self.origin(), self.motion.strides[along]);
        if !self.motion.has(along) {
            return origin.load(1, 1);
        }
        let repeated = |spare| code.broadcast(self.at(along, spare).origin().load(1, 1), count);
        let mask = mask.map(|mask| (mask, spare.map_or_else(|| code.zeros(origin.element, count), repeated)));
        let evenly = || match mask {
            Some((mask, otherwise)) => origin.load_masked(stride, mask, otherwise),
            None => code.broadcast(origin.load(count, stride), count),
        };
        let listed = |base: Pointer<'c>, table: Pointer<'c>| match mask {
            Some((mask, otherwise)) => base.gather(table.load(count, 1), mask, otherwise),
            None => {
                code.vector(&(0..count).map(|lane| base.offset(table.offset(lane).load(1, 1)).load(1, 1)).collect_vec())
            }
        };
        self.by_spacing(lanes, || vec![evenly()], |base, table| vec![listed(base, table)])[0]
    }

    pub fn store(&self, value: Value<'c>, at: Lanes<'c>) {
        let (code, stride) = (self.base.code, self.motion.strides[at.along]);
        let evenly = || {
            match at.mask {
                Some(mask) => self.origin().store_masked(value, stride, mask),
                None => self.origin().store(value, stride),
            }
            Vec::new()
        };
        self.by_spacing(at, evenly, |base, table| {
            let every = || code.broadcast(code.flag(1).value(), lanes(value));
            base.scatter(value, table.load(at.count, 1), at.mask.unwrap_or_else(every));
            Vec::new()
        });
    }

    /// A mask of the lanes that lie where the stride would put them. `None` if there is no table to say otherwise.
    pub fn even_lanes(&self, along: Index, count: i64) -> Option<Value<'c>> {
        let (code, table) = (self.base.code, self.motion.table(along)?);
        let first = code.builder().sub(table.load(count, 1), code.multiples(self.motion.strides[along], count));
        Some(code.compare(first, Comparison::Equal, table.load(1, 1)))
    }

    /// Runs `evenly` if the lanes are a stride apart. If not, `listed` takes an address and a table of offsets from it.
    fn by_spacing(
        &self,
        Lanes { along, count, .. }: Lanes<'c>,
        evenly: impl FnOnce() -> Vec<Value<'c>>,
        listed: impl FnOnce(Pointer<'c>, Pointer<'c>) -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        let code = self.base.code;
        let Some(table) = self.motion.table(along).filter(|_| count > 1) else { return evenly() };
        let is_even = self.is_dense(along).then(|| self.even_lanes(along, count)).flatten();
        let base = self.base.offset(self.motion.listed(code, Some(along)));
        code.choose(is_even.map_or(code.flag(0), |lanes| code.all(lanes)), evenly, || listed(base, table))
    }
}
