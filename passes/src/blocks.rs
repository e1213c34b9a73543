//! Cuts loops into blocks, and keeps the webs inside them to the size of one.

use raise_isl::{PwAff, Set};
use raise_scop::{ArrayId, Counter, Expr, Polynomial, Role, Statement, Type};

use crate::Result;
use crate::draft::Draft;
use crate::scalars::Web;

/// A loop over blocks of another loop's iterations.
pub struct Blocks {
    outer: Counter,
    /// The position of the other loop's counter in its block.
    pub place: Polynomial,
    within: Set,
}

impl Blocks {
    pub fn new(draft: &mut Draft, cut: Counter, size: i128) -> Result<Self> {
        let block = draft.scop.variables.add("block", Type::INDEX, Role::Counter);
        let [counter, number] = [cut.variable, block].map(|it| Polynomial::atom(draft.scop.variables.read(it)));
        let place = &counter - &number.scale(size);
        let within = draft.scop.function(&place.to_expr())?;
        let within = PwAff::constant(0).le_set(&within).intersect(&within.lt_set(&PwAff::constant(size)));
        Ok(Self { outer: Counter { variable: block, descending: cut.descending, copy: 0 }, place, within })
    }

    /// Puts the loop around the members' loop at `depth`. The loop that is cut is at `level`.
    ///
    /// A web that lives within one of its iterations needs room for one block, if no other statement uses it. Any other
    /// now outlives its loops.
    pub fn enclose(
        &self,
        draft: &mut Draft,
        members: &mut [Statement],
        [depth, level]: [usize; 2],
        is_private: impl Fn(&Draft, ArrayId) -> bool,
    ) {
        let block = Expr::variable(Type::INDEX, self.outer.variable);
        for at in 0..draft.webs.len() {
            let (array, own) = (draft.webs[at].array, draft.webs[at].depth);
            if own <= depth || !members.iter().any(|member| draft.webs[at].is_used_by(member)) {
                continue;
            }
            let shrinks = own > level && is_private(draft, array);
            draft.webs[at].depth = if shrinks { own + 1 } else { depth };
            for member in members.iter_mut().filter(|_| shrinks) {
                member.edit_elements(|element| {
                    if element.array == array {
                        element.subscripts[level] = self.place.to_expr();
                        element.subscripts.insert(depth, block.clone());
                    }
                });
            }
        }
        members.iter_mut().for_each(|member| self.surround(member, depth));
    }

    /// Puts the loop around a statement's loop at `depth`, and leaves its elements as they are.
    pub fn surround(&self, statement: &mut Statement, depth: usize) {
        statement.loops.insert(depth, self.outer);
        statement.condition = statement.condition.intersect(&self.within);
    }
}

impl Web {
    pub fn is_used_by(&self, statement: &Statement) -> bool {
        statement.elements().any(|element| element.array == self.array)
    }
}
