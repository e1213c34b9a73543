//! Cuts a product that feeds on its own results into blocks, so that most of its terms are a plain product.
//!
//! There are two ways. In a factorisation or a closure, a block is some values of the summed index, and what lies
//! outside the block's rows and columns is updated after it. In a table such as a parser's, a block is a square of
//! results, and the terms that read only other squares are taken before it.
//!
//! Nothing here reorders anything but the blocks, whose [`times`] the dependences confirm. Distribution then finds out
//! which pieces are free, and matches them again.

mod indices;
mod pivots;
mod starts;
mod times;

use itertools::Itertools;
use raise_isl::Set;
use raise_matchers::Verdict;
use raise_scop::{Element, Expr, Polynomial, Statement, VarId};

pub use self::indices::own_indices;
use crate::blocks::Blocks;
use crate::draft::Draft;
use crate::graph::{Graph, numbers};
use crate::{Result, cost};

/// The depth of the products in a factorisation, and within its panels.
const FACTOR_BLOCKS: &[i128] = &[192, 16];
/// A closure's rows and columns of pivots go through plain loops, which must stay a small part.
const CLOSURE_BLOCKS: &[i128] = &[32];
const TABLE_BLOCKS: &[i128] = &[64];
/// With `--always`, small sizes must take every path.
const TINY_BLOCKS: &[i128] = &[8, 4];

/// A statement, and its index along each direction of the cut.
#[derive(Clone)]
pub struct Member {
    pub statement: Statement,
    times: Vec<Expr>,
}

pub struct Stages {
    /// For each member, its index along each direction.
    times: Vec<Vec<Expr>>,
    /// Whether the blocks go down, along each direction. There is one direction, or two for a table.
    descending: Vec<bool>,
    sizes: &'static [i128],
    pub copies_pivots: bool,
    /// The sizes that are worth a kernel.
    pub pays: Expr,
}

/// The pieces of some members, inside new loops over blocks.
pub struct Cut {
    pub counters: Vec<VarId>,
    pub members: Vec<Member>,
    /// The numbers of the pieces that should be free.
    pub far: Vec<usize>,
}

/// What a statement reads besides its target, as far as that moves with its loops from `depth` on.
fn inputs(statement: &Statement, depth: usize) -> Vec<&Element> {
    let moves = |element: &&Element| statement.counters().skip(depth).any(|counter| element.mentions(counter));
    statement.value.elements().filter(|element| **element != statement.target).filter(moves).unique().collect()
}

/// The positions of the subscripts that move with a statement's loops from `depth` on.
fn moving(element: &Element, statement: &Statement, depth: usize) -> Vec<usize> {
    let moves = |subscript: &Expr| subscript.variables().any(|it| statement.counters().skip(depth).contains(&it));
    element.subscripts.iter().positions(moves).collect()
}

/// The one loop from `depth` on along which a statement updates its target.
fn summed(statement: &Statement, depth: usize) -> Option<VarId> {
    let (_, summed) = cost::kept_and_summed(statement, depth);
    summed.into_iter().exactly_one().ok().filter(|_| statement.value.elements().contains(&statement.target))
}

/// Whether a statement has the loops of a matrix product, with two factors in arrays that `run` writes.
pub fn may_feed_itself(statement: &Statement, run: &[Statement], depth: usize) -> bool {
    let is_written = |input: &&Element| run.iter().any(|other| other.target.array == input.array);
    statement.loops.len() == depth + 3
        && summed(statement, depth).is_some()
        && inputs(statement, depth).into_iter().filter(is_written).count() >= 2
}

impl Stages {
    /// `members` depend on each other in their loop at `depth`.
    pub fn find(draft: &Draft, members: &[Statement], depth: usize) -> Result<Option<Self>> {
        let Some(seed) = members.iter().find(|member| may_feed_itself(member, members, depth)) else { return Ok(None) };
        let whole = own_indices(seed, depth).statement(&draft.scop, seed)?;
        let pays = cost::of_stages(&draft.scop, seed, depth, draft.options)?;
        if pays == Expr::truth(false)
            || matches!(draft.examine(&whole, depth)?, Verdict::Unrelated)
            || draft.scop.fed_by(members, seed, depth)?.iter().unique().count() < 2
            || !draft.means.may_search()
        {
            return Ok(None);
        }
        let graph = Graph::among(&draft.scop, members, draft.options.algebra())?;
        let search = times::Search::new(&draft.scop, members, &graph, depth);
        let stages = |directions: Vec<(Vec<Expr>, bool)>, sizes: &'static [i128], copies_pivots| {
            let times = |at: usize| directions.iter().map(|(times, _)| times[at].clone()).collect();
            Self {
                times: (0..members.len()).map(times).collect(),
                descending: directions.iter().map(|(_, descending)| *descending).collect(),
                sizes: if draft.options.always { &TINY_BLOCKS[TINY_BLOCKS.len() - sizes.len()..] } else { sizes },
                copies_pivots,
                pays: pays.clone(),
            }
        };

        let is_summed = |subscript: &&Expr| subscript.variables().any(|it| Some(it) == summed(seed, depth));
        let step = inputs(seed, depth).into_iter().flat_map(|input| &input.subscripts).find(is_summed);
        if let Some(direction) = step.map(|step| search.along(seed, step)).transpose()?.flatten() {
            let is_closure = pivots::are_overwritten(&draft.scop, seed, depth)?;
            return Ok(Some(stages(
                vec![direction],
                if is_closure { CLOSURE_BLOCKS } else { FACTOR_BLOCKS },
                is_closure,
            )));
        }
        let sides =
            moving(&seed.target, seed, depth).into_iter().map(|at| search.along(seed, &seed.target.subscripts[at]));
        let sides: Option<Vec<_>> = sides.try_collect::<_, Vec<_>, _>()?.into_iter().collect();
        Ok(sides.filter(|sides| sides.len() == 2).map(|sides| stages(sides, TABLE_BLOCKS, false)))
    }

    /// The statements that these stages were found for, with their times.
    pub fn of(&self, members: &[Statement]) -> Vec<Member> {
        members.iter().cloned().zip(self.times.clone()).map(|(statement, times)| Member { statement, times }).collect()
    }

    pub fn levels(&self) -> usize {
        self.sizes.len()
    }

    /// Puts loops over blocks at `depth`, and splits each sum into its far and its near terms.
    pub fn cut(&self, draft: &mut Draft, members: &[Member], depth: usize, level: usize) -> Result<Cut> {
        let (mut members, mut all) = (members.to_vec(), Vec::new());
        if self.descending.len() == 2 {
            members = starts::fold_in(draft, members, depth)?;
        }
        for (direction, &descending) in self.descending.iter().enumerate() {
            let blocks = Blocks::new(draft, descending, self.sizes[level]);
            let (times, mut statements): (Vec<_>, Vec<_>) =
                members.iter().map(|it| (it.times[direction].clone(), it.statement.clone())).unzip();
            let own = numbers(&statements);
            blocks.enclose_along(draft, &mut statements, &times, depth + direction, |draft, web| {
                // The rows of a table's blocks run at the same time.
                level == 0 && self.descending.len() == 1 && draft.is_private(web, &own)
            })?;
            members.iter_mut().zip(statements).for_each(|(member, statement)| member.statement = statement);
            all.push(blocks);
        }

        let (inner, is_last) = (depth + all.len(), level + 1 == self.levels());
        let mut cut = Cut { counters: all.iter().map(Blocks::counter).collect(), members: Vec::new(), far: Vec::new() };
        for Member { statement, times } in &members {
            for (statement, is_far) in self.pieces(draft, statement, &all, inner, is_last)? {
                cut.far.extend(is_far.then_some(statement.number));
                cut.members.push(Member { statement, times: times.clone() });
            }
        }
        let statements = members.into_iter().map(|member| member.statement).collect_vec();
        let seed = statements.iter().find(|it| may_feed_itself(it, &statements, inner));
        if let Some(seed) = seed.filter(|_| self.copies_pivots) {
            pivots::copy(draft, seed, &statements, &all[0], inner, &mut cut)?;
        }
        Ok(cut)
    }

    /// Splits a statement by where its subscripts lie: before, in or after a block. Says which pieces are far.
    fn pieces(
        &self,
        draft: &mut Draft,
        statement: &Statement,
        blocks: &[Blocks],
        depth: usize,
        is_last: bool,
    ) -> Result<Vec<(Statement, bool)>> {
        let (target, is_sum) = (&statement.target, summed(statement, depth).is_some());
        let own = moving(target, statement, depth);
        let subscripts = match blocks {
            [steps] => own.iter().map(|at| (steps, &target.subscripts[*at])).unique_by(|(_, it)| *it).collect_vec(),
            _ => {
                let inputs = inputs(statement, depth)
                    .into_iter()
                    .filter(|it| is_sum && it.subscripts.len() == target.subscripts.len());
                let sides = inputs.cartesian_product(own.iter().zip(blocks));
                let others = sides.filter(|(input, (at, _))| input.subscripts[**at] != target.subscripts[**at]);
                others.map(|(input, (at, side))| (side, &input.subscripts[*at])).collect()
            }
        };
        let mut cells = vec![(statement.condition.clone(), is_sum && !subscripts.is_empty())];
        for (blocks, subscript) in subscripts {
            let sides = blocks.sides(&draft.scop, subscript)?.into_iter().zip([true, false, true]);
            let split = cells.into_iter().cartesian_product(sides.collect_vec());
            cells = split
                .map(|((cell, is_far), (side, is_outside))| (cell.intersect(&side), is_far && is_outside))
                .collect();
            cells.retain(|(cell, _)| cell.is_empty() != Ok(true));
        }
        if !is_last || self.copies_pivots {
            // The next level makes products of convex pieces only.
            let mut near: Vec<Set> = Vec::new();
            for (cell, _) in cells.extract_if(.., |(_, is_far)| !*is_far) {
                let joined = near
                    .iter()
                    .map(|other| other.union(&cell).coalesce())
                    .find_position(|both| self.copies_pivots || both.parts() == Ok(1));
                match joined {
                    Some((position, both)) => near[position] = both,
                    None => near.push(cell),
                }
            }
            cells.extend(near.into_iter().map(|cell| (cell, false)));
        }
        Ok(cells.into_iter().map(|(cell, is_far)| (draft.piece(statement, cell.coalesce()), is_far)).collect())
    }
}

/// A subscript's coefficient for a counter.
fn step(subscript: &Expr, counter: VarId) -> i128 {
    Polynomial::of(subscript).coefficient(&crate::number::Number::from(counter).0)
}
