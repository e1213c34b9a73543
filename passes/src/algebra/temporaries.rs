//! What it takes to compute an array's elements where they are used, and drop the array.

use itertools::Itertools;
use raise_isl::Set;
use raise_scop::{ArrayId, Assumption, Expr, Scop, Statement};

use crate::Result;
use crate::draft::{Draft, Writing, existence};

/// Whether anything after the region reads an array.
#[derive(PartialEq, Eq)]
pub enum Fate {
    Dead,
    /// Nothing in its function does. A pragma with this name would rule out the rest of the program.
    Undeclared(String),
    Live,
}

pub fn fate(scop: &Scop, array: ArrayId) -> Fate {
    match scop.scratch.iter().find(|scratch| scratch.array == array) {
        _ if scop.results.iter().any(|(_, value)| value.elements().any(|element| element.array == array)) => Fate::Live,
        Some(scratch) => scratch.undeclared.clone().map_or(Fate::Dead, Fate::Undeclared),
        None if scop.array(array).is_owned() => Fate::Dead,
        None => Fate::Live,
    }
}

pub fn writers(scop: &Scop, array: ArrayId) -> Vec<usize> {
    scop.statements.iter().positions(|statement| statement.target.array == array).collect()
}

/// The statements that read an array, besides those that write it.
pub fn readers(scop: &Scop, array: ArrayId) -> Vec<usize> {
    let reads = |it: &Statement| it.target.array != array && it.value.elements().any(|element| element.array == array);
    scop.statements.iter().positions(reads).collect()
}

/// Whether what the statement at `from` reads stays as it is, until the loop at `depth` around `to` has ended.
pub fn is_undisturbed(scop: &Scop, from: usize, to: usize, depth: usize) -> bool {
    let source = &scop.statements[from];
    let inputs =
        source.value.elements().map(|element| element.array).filter(|it| *it != source.target.array).collect_vec();
    from < to
        && scop.statements[from..scop.loop_around(to, depth).end]
            .iter()
            .all(|other| !inputs.contains(&other.target.array))
}

/// The parameters for which `reader` reads an element that `writer` does not write, unless that is always so.
pub fn uncovered(
    scop: &Scop,
    reader: &Statement,
    writer: &Statement,
    depth: usize,
    writing: &Writing,
) -> Result<Option<Set>> {
    let summed = writer.counters().skip(depth).filter(|counter| !writing.counters().contains(counter));
    let written = writing.set(scop, &scop.variables.project_out(&writer.condition, summed))?;
    let gap = scop.variables.project_out(&reader.condition.subtract(&written), reader.counters());
    Ok((!existence(scop, reader, 0).is_subset(&gap)?).then_some(gap))
}

/// Removes the statements that write an array. The kernel declines for the parameters in `gap`.
pub fn discard(draft: &mut Draft, array: ArrayId, gap: &Set) -> Result<()> {
    let scop = &mut draft.scop;
    if !gap.is_empty()? {
        let condition = scop.variables.condition(&gap.complement(), &Set::universe())?;
        let claim = format!("each element of `{}` that is used is computed first", scop.array(array).name);
        scop.assumptions.push(Assumption::Holds { condition, claim });
    }
    let stores = writers(scop, array).into_iter().map(|writer| scop.statements[writer].clone()).collect_vec();
    draft.remove(&crate::graph::numbers(&stores));
    let kept = stores.into_iter().filter(|_| !draft.scop.array(array).is_owned());
    draft.retired.extend(kept.map(|store| Statement { value: Expr::zero(store.value.ty), ..store }).collect_vec());
    Ok(())
}
