//! Keeps copies of the pivot rows and columns of a closure, such as that of shortest paths.
//!
//! Step `k` of `d[i][j] = min(d[i][j], d[i][k] + d[k][j])` rewrites the row and the column that it reads, and so do the
//! later steps of its block. An element left of the pivot reads `d[i][k]` as it was before step `k` reached it, and
//! one to the right reads it as that step left it. With a copy of both, the far terms can wait for the end of the block
//! and still read what the source reads. So this holds for negative cycles, overflow and NaN too.
//!
//! The conditions: the steps are the outermost loop, no other statement writes the array, each step writes an element
//! at most once, and it does write the pivots that the far terms read.

use itertools::Itertools;
use raise_isl::Set;
use raise_scop::{Element, Scop, Statement, VarId};

use super::{Cut, Member, inputs, step, summed};
use crate::Result;
use crate::blocks::Blocks;
use crate::draft::Draft;
use crate::graph::Graph;

/// An input that some instances of each step write.
struct Pivot<'a> {
    input: &'a Element,
    /// The position of the one subscript in which it differs from the target.
    position: usize,
    /// The counter that moves the target along that subscript, and not the input.
    counter: VarId,
    /// The instances that write it, and those that come before them in the loop of `counter`.
    writers: Set,
    earlier: Set,
}

fn pivots<'a>(scop: &Scop, statement: &'a Statement, depth: usize) -> Result<Vec<Pivot<'a>>> {
    let (target, mut pivots) = (&statement.target, Vec::new());
    for input in inputs(statement, depth).into_iter().filter(|input| input.array == target.array) {
        let differences = input.subscripts.iter().zip(&target.subscripts).positions(|(read, written)| read != written);
        let Ok(position) = differences.exactly_one() else { continue };
        let [read, written] = [input, target].map(|element| &element.subscripts[position]);
        let moves = statement.loops[depth..]
            .iter()
            .filter(|it| step(written, it.variable) != 0 && !input.mentions(it.variable));
        let Ok(moves) = moves.exactly_one() else { continue };
        let rises = (step(written, moves.variable) > 0) != moves.descending;
        let [read, written] = [scop.function(read)?, scop.function(written)?];
        let earlier = if rises { written.lt_set(&read) } else { read.lt_set(&written) };
        let writers = statement.condition.intersect(&read.eq_set(&written));
        pivots.extend((!writers.is_empty()?).then_some(Pivot {
            input,
            position,
            counter: moves.variable,
            writers,
            earlier,
        }));
    }
    Ok(pivots)
}

/// Whether a step writes elements that it also reads as factors.
pub fn are_overwritten(scop: &Scop, statement: &Statement, depth: usize) -> Result<bool> {
    Ok(!pivots(scop, statement, depth)?.is_empty())
}

/// Makes the far pieces of `whole` read copies and come last, if the conditions hold.
pub fn copy(
    draft: &mut Draft,
    whole: &Statement,
    run: &[Statement],
    blocks: &Blocks,
    depth: usize,
    cut: &mut Cut,
) -> Result<()> {
    let scop = &mut draft.scop;
    let is_own = |member: &Member| member.statement.target.array == whole.target.array;
    let (mut far, mut near): (Vec<_>, Vec<_>) =
        cut.members.iter().cloned().partition(|it| is_own(it) && cut.far.contains(&it.statement.number));
    let Ok(place) = near.iter().positions(is_own).exactly_one() else { return Ok(()) };
    if summed(whole, depth) != whole.counters().nth(depth)
        || run.iter().filter(|other| other.target.array == whole.target.array).count() > 1
        || !scop.determines(&scop.write(whole), whole.counters(), depth + 1)?
    {
        return Ok(());
    }
    let mut copies = [Vec::new(), Vec::new()];
    for Pivot { input, position, counter, writers, earlier } in pivots(scop, whole, depth)? {
        let has_pivot = scop.variables.project_out(&writers, [counter]).subtract(&writers);
        for (side, copies) in [earlier.clone(), earlier.complement()].iter().zip(&mut copies) {
            let served = side.intersect(&has_pivot);
            let readers =
                far.iter_mut().filter(|it| it.statement.condition.is_subset(&served) == Ok(true)).collect_vec();
            if readers.is_empty() {
                continue;
            }
            let mut target = Element { array: scop.add_array_like(input.array), subscripts: input.subscripts.clone() };
            target.subscripts[position] = blocks.place(input.subscripts[position].clone());
            for reader in readers {
                reader.statement.edit_elements(|element| {
                    if element == input {
                        element.clone_from(&target);
                    }
                });
            }
            let (number, value, condition) = (scop.fresh_number(), scop.read(input.clone()), writers.clone());
            copies.push(Member {
                statement: Statement { number, condition, target, value, ..whole.clone() },
                ..near[place].clone()
            });
        }
    }

    let mut in_order = near.iter().map(|member| member.statement.clone()).collect_vec();
    in_order.splice(place..place, far.iter().map(|member| member.statement.clone()));
    for edge in Graph::among(scop, &in_order, draft.options.algebra())?.0 {
        let must_wait = edge.from != edge.to && far.iter().any(|member| member.statement.number == edge.from);
        if must_wait && !edge.instances.equate_prefix(depth).is_empty()? {
            return Ok(());
        }
    }
    let [before, after] = copies;
    near.splice(place + 1..place + 1, after);
    near.splice(place..place, before);
    far.iter_mut().for_each(|member| draft.detach(std::slice::from_mut(&mut member.statement), depth));
    cut.members = [near, far].concat();
    Ok(())
}
