//! Cuts a nest into tiles, so that the accumulators between its statements need room for only one.

use itertools::Itertools;
use raise_scop::{Scop, Statement, VarId};

use crate::Result;
use crate::blocks::Blocks;
use crate::draft::Draft;
use crate::graph::{Graph, is_carried, numbers};

/// The rows and columns of sums that are kept at once, where they cannot live in the output.
const MATRIX: &[i128] = &[384, 2048];
/// The same where the program has no array of that shape.
const SCARCE: &[i128] = &[96, 2048];
/// The same for more loops. The last size is the innermost loop's, and the first serves all that are left over.
const TENSOR: &[i128] = &[2, 48, 64, 256];
/// With `--always`, small sizes must take every path.
const TINY: &[i128] = &[2, 8, 16];

/// Statements that run tile by tile.
pub struct Tiled {
    pub statements: Vec<Statement>,
    /// The counters that were cut. As many loops over blocks are now around their loops.
    pub counters: Vec<VarId>,
}

/// Cuts the first `rank` loops of `run` from `depth` on, as far as the dependences allow.
pub fn cut(draft: &mut Draft, run: &[Statement], depth: usize, rank: usize, is_scarce: bool) -> Result<Vec<Tiled>> {
    let sizes = match rank {
        _ if draft.options.always => TINY,
        3.. => TENSOR,
        _ if is_scarce => SCARCE,
        _ => MATRIX,
    };
    let size = |at: usize| sizes[(sizes.len() + at).saturating_sub(rank.max(2))];
    let sizes = (0..rank).map(size).collect_vec();
    cut_next(draft, Tiled { statements: run.to_vec(), counters: Vec::new() }, depth, &sizes)
}

/// Puts a loop over blocks at `depth`, for the first loop that is not yet cut, and goes on with the next.
fn cut_next(draft: &mut Draft, mut tiled: Tiled, depth: usize, sizes: &[i128]) -> Result<Vec<Tiled>> {
    let (level, own) = (depth + tiled.counters.len(), numbers(&tiled.statements));
    let is_perfect = tiled.statements.iter().all(|it| it.shares_loop(&tiled.statements[0], level));
    if !is_perfect || !may_move_out(&draft.scop, &tiled.statements, [depth, level])? {
        return Ok(vec![tiled]);
    }
    let counter = tiled.statements[0].loops[level];
    Blocks::new(draft, counter.descending, sizes[0]).enclose(
        draft,
        &mut tiled.statements,
        [depth, level],
        |draft, web| draft.is_private(web, &own),
    )?;
    tiled.counters.push(counter.variable);
    if sizes.len() == 1 {
        return Ok(vec![tiled]);
    }
    let (mut result, next) = (Vec::new(), level + 2);
    for statements in nests(draft, tiled.statements, [depth + 1, next])? {
        let is_wide = statements.iter().any(|it| has_web(draft, it, next));
        let part = Tiled { statements, counters: tiled.counters.clone() };
        result.extend(if is_wide { cut_next(draft, part, depth + 1, &sizes[1..])? } else { vec![part] });
    }
    Ok(result)
}

/// Whether a statement uses a web that lives within one iteration of its loop at `level`.
fn has_web(draft: &Draft, statement: &Statement, level: usize) -> bool {
    draft.webs.iter().any(|web| web.depth > level && web.is_used_by(statement))
}

/// Distributes the loops from `depth` on, so that the webs of each loop at `level` have them to themselves.
fn nests(draft: &mut Draft, run: Vec<Statement>, [depth, level]: [usize; 2]) -> Result<Vec<Vec<Statement>>> {
    let loops = run.chunk_by(|a, b| a.shares_loop(b, level)).collect_vec();
    if loops.len() == 1 {
        return Ok(vec![run]);
    }
    let tied = loops.into_iter().map(numbers).collect_vec();
    let graph = Graph::among(&draft.scop, &run, draft.options.algebra())?;
    let chosen = |numbers: &[usize]| run.iter().filter(|it| numbers.contains(&it.number)).cloned().collect_vec();
    let is_narrow = |numbers: &[usize]| chosen(numbers).iter().all(|it| !has_web(draft, it, level));
    let components = graph.components(&numbers(&run), &tied, depth)?;
    let groups = components.chunk_by(|a, b| is_narrow(a) && is_narrow(b));
    let mut groups = groups.map(|group| chosen(&group.concat())).collect_vec();
    groups.iter_mut().for_each(|group| draft.detach(group, depth));
    Ok(groups)
}

/// Whether blocks of the loop at `level` may run outside the loops from `depth` on.
fn may_move_out(scop: &Scop, run: &[Statement], [depth, level]: [usize; 2]) -> Result<bool> {
    for outer in depth..level {
        if is_carried(scop, run, outer)? {
            let mut moved = run.to_vec();
            moved.iter_mut().for_each(|statement| statement.loops[depth..=level].rotate_right(1));
            return Ok(!is_carried(scop, &moved, depth)?);
        }
    }
    Ok(true)
}
