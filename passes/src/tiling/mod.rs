//! Tiles the nests that no tactic takes: time loops of stencils, wavefronts, and other loops that reuse data.
//!
//! isl's scheduler finds the skews and shifts that make a [`band`]. Its members only cut the tiles: inside one, the
//! statements keep their own loops and their order, which is always allowed. So the bounds of a tile can be parameters,
//! and the [`grid`] of tiles is fitted to the caches and the threads when the kernel runs.

mod band;
pub mod grid;

use itertools::Itertools;
use raise_scop::{ArrayId, Element, Expr, Statement};

use crate::draft::{Draft, Raised};
use crate::graph::{is_carried, numbers};
use crate::note::Kind;
use crate::{Note, Result, cost};

/// Each is a dimension of the scheduler's linear programs.
const MAX_STATEMENTS: usize = 24;
/// The most terms in the window of a stencil.
const MAX_WINDOW: i128 = 27;

pub struct Tiling {
    pub depth: usize,
    /// The number of each statement, and its time in each member of the band. The deepest is first.
    pub times: Vec<(usize, Vec<Expr>)>,
    /// If not, the tiles along the first member are independent.
    pub is_wavefront: bool,
    /// The temporaries that live within one tile.
    pub private: Vec<ArrayId>,
    /// Whether the sizes are worth a kernel, and whether they are worth threads.
    pub pays: [Expr; 2],
}

impl Tiling {
    pub fn statements(&self) -> impl Iterator<Item = usize> {
        self.times.iter().map(|(number, _)| *number)
    }

    pub fn times_of(&self, statement: &Statement) -> Option<&[Expr]> {
        self.times.iter().find(|(number, _)| *number == statement.number).map(|(_, times)| &times[..])
    }
}

pub fn find(draft: &mut Draft) -> Result<Vec<Tiling>> {
    let mut tilings = Vec::new();
    let statements = draft.scop.statements.clone();
    search(draft, &statements, 0, &mut tilings)?;
    Ok(tilings)
}

fn search(draft: &mut Draft, statements: &[Statement], depth: usize, tilings: &mut Vec<Tiling>) -> Result<()> {
    for run in statements.chunk_by(|a, b| a.shares_loop(b, depth)) {
        let operations = run.iter().filter_map(|it| Some((it, draft.operation(it)?))).collect_vec();
        if run.iter().all(|it| it.loops.len() < depth + 2)
            || run.iter().all(|it| draft.cold.contains(&it.number))
            || !operations
                .iter()
                .all(|(statement, raised)| raised.depth > depth && is_stencil(draft, statement, raised))
        {
            continue;
        }
        let carries = is_carried(&draft.scop, run, depth)?;
        if (carries || operations.is_empty() && run.iter().any(|statement| rereads_matrix(statement, depth)))
            && let Some(tiling) = tile(draft, run, depth)?
        {
            tilings.push(tiling);
        } else if carries {
            search(draft, run, depth + 1, tilings)?;
        }
    }
    Ok(())
}

/// Whether an operation only streams through memory, and so gains more from the tiles of a time loop than from a kernel.
fn is_stencil(draft: &Draft, statement: &Statement, raised: &Raised) -> bool {
    let (kept, summed) = cost::kept_and_summed(statement, raised.depth);
    let terms = raised.found.ranges().filter(|range| summed.contains(&range.counter));
    let terms: Option<i128> = terms.map(|range| range.extent(&draft.scop).ok()?.as_int()).product();
    let moves = |read: &&Element| **read != statement.target && kept.iter().any(|counter| read.mentions(*counter));
    let is_window =
        terms.is_some_and(|terms| terms <= MAX_WINDOW) && statement.value.elements().filter(moves).count() == 1;
    (kept.is_empty() || summed.is_empty() || is_window)
        && std::ptr::eq(raised.label, raised.found.tactic)
        && draft.options.rule(raised.label).is_none()
}

/// Whether each iteration of the loop at `depth` goes through the same matrix, as in a product.
fn rereads_matrix(statement: &Statement, depth: usize) -> bool {
    let inner = statement.counters().skip(depth).collect_vec();
    statement.value.elements().any(|element| {
        inner.first().is_some_and(|outer| !element.mentions(*outer))
            && inner.iter().filter(|counter| element.mentions(**counter)).count() >= 2
    })
}

fn tile(draft: &mut Draft, run: &[Statement], depth: usize) -> Result<Option<Tiling>> {
    let Some(deepest) = run.iter().rev().max_by_key(|it| (it.loops.len(), it.elements().count())) else {
        return Ok(None);
    };
    let pays = cost::of_tiles(&draft.scop, deepest, depth, draft.options)?;
    if pays[0] == Expr::truth(false)
        || run.iter().any(|it| draft.staged.contains(&it.span))
        || run.len() > MAX_STATEMENTS
        || !draft.means.may_search()
    {
        return Ok(None);
    }
    let own = numbers(run);
    let webs = draft.webs.iter().filter(|web| web.depth > depth && draft.is_private(web.array, &own));
    // A number for each time step is cheap to keep, and would otherwise tie the whole step together.
    let is_scalar = |array| run.iter().any(|it| it.target.array == array && it.target.subscripts.len() == depth + 1);
    let (kept, private): (Vec<_>, Vec<_>) =
        webs.cloned().partition(|web| web.depth == depth + 1 && is_scalar(web.array));
    let Some(band::Band { mut times, is_wavefront }) = band::find(&draft.scop, run, depth, &private, deepest)? else {
        return Ok(None);
    };
    for web in draft.webs.iter_mut().filter(|web| kept.iter().any(|other| other.array == web.array)) {
        web.depth = depth;
    }
    draft.raised.retain(|raised| !own.contains(&raised.statement));
    times.sort_by_key(|(number, _)| *number != deepest.number);
    let band = times[0].1.iter().map(|time| draft.scop.show(time).to_string()).collect();
    draft.notes.push(Note { span: deepest.span, kind: Kind::Tiled { band, is_wavefront } });
    let is_used = |array: &ArrayId| run.iter().flat_map(Statement::elements).any(|element| element.array == *array);
    Ok(Some(Tiling {
        depth,
        times,
        is_wavefront,
        private: private.iter().map(|web| web.array).filter(is_used).collect(),
        pays,
    }))
}
