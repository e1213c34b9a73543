//! Fuses the outer loops of neighbouring nests, so that a row is still in the cache when the next nest needs it.

use itertools::Itertools;
use raise_scop::Statement;

use crate::Result;
use crate::draft::{Draft, Writing, existence};
use crate::graph::is_carried;
use crate::number::Number;
use crate::tiling::Tiling;

/// With more, the arrays of one iteration crowd each other out, and the tests of dependences add up.
const MAX_STATEMENTS: usize = 24;

pub fn fuse(draft: &mut Draft, tilings: &[Tiling]) -> Result<()> {
    let tiled = tilings.iter().flat_map(Tiling::statements).collect_vec();
    draft.scop.statements = list(draft, &draft.scop.statements.clone(), &tiled, 0)?;
    Ok(())
}

fn list(draft: &mut Draft, statements: &[Statement], tiled: &[usize], depth: usize) -> Result<Vec<Statement>> {
    let is_untiled = |run: &[Statement]| run.iter().all(|it| !tiled.contains(&it.number));
    let mut runs: Vec<Vec<Statement>> = Vec::new();
    for run in statements.chunk_by(|a, b| a.shares_loop(b, depth)) {
        match runs
            .last()
            .filter(|last| is_untiled(last) && is_untiled(run))
            .map(|last| joined(draft, last, run, depth))
            .transpose()?
            .flatten()
        {
            Some(both) => runs.last_mut().into_iter().for_each(|last| last.clone_from(&both)),
            None => runs.push(run.into()),
        }
    }
    let inside =
        |run: Vec<Statement>| if run[0].loops.len() > depth { list(draft, &run, tiled, depth + 1) } else { Ok(run) };
    runs.into_iter().map(inside).flatten_ok().collect()
}

/// Both runs in one loop, if they share rows and its iterations are independent.
fn joined(
    draft: &mut Draft,
    first: &[Statement],
    second: &[Statement],
    depth: usize,
) -> Result<Option<Vec<Statement>>> {
    let is_nest = |run: &[Statement]| {
        run.iter().any(|it| it.loops.len() > depth + 1)
            && run.iter().all(|it| !draft.is_in_operation(it) && !draft.cold.contains(&it.number))
    };
    let shares_web =
        draft.webs.iter().any(|web| [first, second].iter().all(|run| run.iter().any(|it| web.is_used_by(it))));
    if !is_nest(first) || !is_nest(second) || shares_web || first.len() + second.len() > MAX_STATEMENTS {
        return Ok(None);
    }
    let (scop, outer) = (&draft.scop, first[0].loops[depth]);
    let iterations = |run: &[Statement]| {
        let each = run.iter().map(|statement| existence(scop, statement, depth + 1));
        each.fold(raise_isl::Set::empty(), |all, next| all.union(&next))
    };
    let levels = if is_free(draft, second, depth)? { second[0].loops.len() } else { depth + 1 };
    for level in depth..levels {
        let own = second[0].loops[level].variable;
        if own != outer.variable && second.iter().any(|it| it.counters().contains(&outer.variable)) {
            continue;
        }
        let renaming = Writing::default().with(own, Number::from(outer.variable).0);
        let mut moved: Vec<Statement> = second.iter().map(|it| renaming.statement(scop, it)).try_collect()?;
        for statement in &mut moved {
            statement.loops[depth..=level].rotate_right(1);
            statement.loops[depth] = outer;
        }
        let row = |run: &[Statement]| {
            let elements = run.iter().flat_map(Statement::elements).filter(|element| element.subscripts.len() > 1);
            let position =
                |it: &raise_scop::Element| it.subscripts.iter().position(|at| *at == Number::from(outer.variable).0);
            elements.filter_map(|element| Some((element.array, position(element)?))).collect_vec()
        };
        let both = [first, &moved].concat();
        if row(first).iter().any(|it| row(&moved).contains(it))
            && iterations(first).is_equal(&iterations(&moved))?
            && !moved[0].shares_loop(&first[first.len() - 1], depth + 1)
            && !is_carried(scop, &both, depth)?
        {
            second.iter().for_each(|statement| draft.sources.rewrite(statement.number, &renaming));
            return Ok(Some(both));
        }
    }
    Ok(None)
}

/// Whether a run is a perfect nest whose loops from `depth` on may come in any order.
pub fn is_free(draft: &Draft, run: &[Statement], depth: usize) -> Result<bool> {
    let loops = &run[0].loops;
    let mut is_free = loops.len() > depth + 1 && run.iter().all(|it| it.loops == *loops && !draft.is_in_operation(it));
    for level in depth..loops.len() {
        is_free = is_free && !is_carried(&draft.scop, run, level)?;
    }
    Ok(is_free)
}
