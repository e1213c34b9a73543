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
use raise_scop::{Element, Origin, Scop, Statement, VarId};

use super::{Piece, inputs, step, summed};
use crate::Result;
use crate::blocks::Blocks;
use crate::draft::Draft;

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

/// Makes the far `pieces` of a statement read copies, which new pieces around the others make.
pub fn copy(
    draft: &mut Draft,
    whole: &Statement,
    run: &[Statement],
    blocks: &Blocks,
    depth: usize,
    pieces: &mut Vec<Piece>,
) -> Result<()> {
    let scop = &mut draft.scop;
    if summed(whole, depth) != whole.counters().nth(depth)
        || run.iter().filter(|other| other.target.array == whole.target.array).count() > 1
        || !scop.determines(&scop.write(whole), whole.counters(), depth + 1)?
    {
        return Ok(());
    }
    let mut copies = [Vec::new(), Vec::new()];
    for Pivot { input, position, counter, writers, earlier } in pivots(scop, whole, depth)? {
        let written = scop.variables.project_out(&writers, [counter]);
        for (side, copies) in [earlier.clone(), earlier.complement()].iter().zip(&mut copies) {
            let is_served = |piece: &&mut Piece| {
                piece.is_far
                    && piece.statement.condition.is_subset(&side.intersect(&written).subtract(&writers)) == Ok(true)
            };
            let readers = pieces.iter_mut().filter(is_served).collect_vec();
            if readers.is_empty() {
                continue;
            }
            let array = scop.add_array("pivots", whole.value.ty, Origin::TEMPORARY);
            let mut target = Element { array, subscripts: input.subscripts.clone() };
            target.subscripts[position] = blocks.place(input.subscripts[position].clone());
            for reader in readers {
                reader.statement.edit_elements(|element| {
                    if element == input {
                        element.clone_from(&target);
                    }
                });
            }
            let (number, value, condition) = (scop.fresh_number(), scop.read(input.clone()), writers.clone());
            copies.push(Piece {
                statement: Statement { number, condition, target, value, ..whole.clone() },
                is_far: false,
            });
        }
    }
    let [before, after] = copies;
    pieces.splice(0..0, before);
    pieces.extend(after);
    Ok(())
}
