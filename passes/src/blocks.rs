//! Cuts loops into blocks, and keeps the webs inside them to the size of one.

use itertools::Itertools;
use raise_isl::{PwAff, Set};
use raise_scop::{ArrayId, Counter, Expr, Role, Scop, Statement, Type, VarId};

use crate::Result;
use crate::draft::Draft;
use crate::number::Number;
use crate::scalars::Web;

/// A loop over blocks of the values of an index.
pub struct Blocks {
    outer: Counter,
    size: i128,
}

impl Blocks {
    pub fn new(draft: &mut Draft, descending: bool, size: i128) -> Self {
        let variable = draft.scop.variables.add("block", Type::INDEX, Role::Counter);
        Self { outer: Counter { variable, descending, copy: 0 }, size }
    }

    pub fn counter(&self) -> VarId {
        self.outer.variable
    }

    /// How far an index is from the start of the block.
    pub fn place(&self, index: impl Into<Number>) -> Expr {
        (index.into() - Number::from(self.counter()) * Expr::index(self.size)).0
    }

    /// Where an index is below the block, in it, and above it.
    pub fn sides(&self, scop: &Scop, index: &Expr) -> Result<[Set; 3]> {
        let (place, [start, end]) = (scop.function(&self.place(index.clone()))?, [0, self.size].map(PwAff::constant));
        Ok([place.lt_set(&start), start.le_set(&place).intersect(&place.lt_set(&end)), end.le_set(&place)])
    }

    /// Puts the loop around the members' loop at `depth`, and cuts their loop at `level`.
    pub fn enclose(
        &self,
        draft: &mut Draft,
        members: &mut [Statement],
        [depth, level]: [usize; 2],
        is_private: impl Fn(&Draft, ArrayId) -> bool,
    ) -> Result<()> {
        let indices = members.iter().map(|member| Number::from(member.loops[level].variable).0).collect_vec();
        self.enclose_along(draft, members, &indices, depth, is_private)
    }

    /// The same for an index of each member.
    ///
    /// If those are one counter, a web that lives within one of its iterations needs room for one block, unless another
    /// statement uses it. Any other web now outlives its loops.
    pub fn enclose_along(
        &self,
        draft: &mut Draft,
        members: &mut [Statement],
        indices: &[Expr],
        depth: usize,
        is_private: impl Fn(&Draft, ArrayId) -> bool,
    ) -> Result<()> {
        let level = members[0].counters().position(|it| indices.iter().all(|index| *index == Number::from(it).0));
        for at in 0..draft.webs.len() {
            let (array, own) = (draft.webs[at].array, draft.webs[at].depth);
            if own <= depth || !members.iter().any(|member| draft.webs[at].is_used_by(member)) {
                continue;
            }
            let Some(level) = level.filter(|level| own > *level && is_private(draft, array)) else {
                draft.webs[at].depth = depth;
                continue;
            };
            draft.webs[at].depth = own + 1;
            for member in members.iter_mut() {
                member.edit_elements(|element| {
                    if element.array == array {
                        element.subscripts[level] = self.place(indices[0].clone());
                        element.subscripts.insert(depth, Number::from(self.counter()).0);
                    }
                });
            }
        }
        members.iter_mut().zip(indices).try_for_each(|(member, index)| self.surround(&draft.scop, member, index, depth))
    }

    /// Puts the loop around a statement's loop at `depth`, and leaves its elements as they are.
    pub fn surround(&self, scop: &Scop, statement: &mut Statement, index: &Expr, depth: usize) -> Result<()> {
        let [_, within, _] = self.sides(scop, index)?;
        statement.loops.insert(depth, self.outer);
        statement.condition = statement.condition.intersect(&within);
        Ok(())
    }
}

impl Web {
    pub fn is_used_by(&self, statement: &Statement) -> bool {
        statement.elements().any(|element| element.array == self.array)
    }
}
