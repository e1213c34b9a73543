//! Copies operands that are reached through row pointers, block by block, into the dense memory that an operation needs.

use itertools::Itertools;
use raise_isl::{PwAff, Set};
use raise_scop::{Counter, Element, Expr, Origin, Polynomial, Statement, VarId};

use crate::Result;
use crate::blocks::Blocks;
use crate::cost::kept_and_summed;
use crate::draft::Draft;

/// The length of a block along an index of the output, and along one that is summed over.
const BLOCK: [i128; 2] = [1024, 512];
/// With `--always`, small sizes must take every path.
const TINY_BLOCK: [i128; 2] = [16, 8];

/// A statement on dense operands, between the statements that copy them in and its result out.
pub struct Staged {
    pub before: Vec<Statement>,
    pub statement: Statement,
    pub after: Vec<Statement>,
    /// Where the statement's own loops start, inside those over blocks.
    pub depth: usize,
}

/// The elements of a statement that move from row to row in its loops from `depth` on, with the counters of each.
///
/// On the GPU there are none, since every array is dense there.
fn scattered(draft: &Draft, statement: &Statement, depth: usize) -> Vec<(Element, Vec<VarId>)> {
    let is_inner = |variable: &VarId| statement.counters().skip(depth).contains(variable);
    let changes_row = |element: &&Element| {
        matches!(draft.scop.array(element.array).origin, Origin::Rows(_))
            && draft.means.gpu.is_none()
            && element.subscripts[0].variables().any(|variable| is_inner(&variable))
    };
    let counters =
        |element: &Element| element.subscripts.iter().flat_map(Expr::variables).filter(is_inner).unique().collect();
    statement.elements().filter(changes_row).unique().map(|element| (element.clone(), counters(element))).collect()
}

pub fn is_needed(draft: &Draft, statement: &Statement, depth: usize) -> bool {
    !scattered(draft, statement, depth).is_empty()
}

/// Whether each element that would be copied is used many times, and blocks keep the terms in an order that will do.
pub fn pays(draft: &Draft, statement: &Statement, depth: usize) -> bool {
    let (summed, is_free) =
        (kept_and_summed(statement, depth).1, draft.may_reorder(statement) && statement.addends().is_some());
    scattered(draft, statement, depth).iter().all(|(_, counters)| {
        let is_reused = counters.len() <= 2 && depth + counters.len() < statement.loops.len();
        let keeps_order = summed.iter().skip(1).all(|inner| !counters.contains(inner));
        // A copy would read what the tests skip.
        is_reused && (is_free || keeps_order) && statement.guarded().0.is_empty()
    })
}

/// The enclosing loops already take the `blocked` counters in blocks.
pub fn stage(draft: &mut Draft, mut statement: Statement, depth: usize, blocked: &[VarId]) -> Result<Staged> {
    let operands = scattered(draft, &statement, depth);
    let sizes = if draft.options.always { TINY_BLOCK } else { BLOCK };
    let is_copied = |it: &&Counter| operands.iter().any(|(_, counters)| counters.contains(&it.variable));
    let is_summed = |it: &Counter| !statement.target.mentions(it.variable);
    // The output's blocks come first, so each is copied once.
    let cuts = statement.loops[depth..].iter().filter(is_copied).map(|it| (is_summed(it), *it));
    let cuts = cuts.sorted_by_key(|(is_summed, _)| *is_summed).collect_vec();

    let (whole, mut places, mut inner) = (statement.clone(), Vec::new(), depth);
    for (is_summed, cut) in cuts {
        let (size, counter) = (sizes[usize::from(is_summed)], draft.scop.variables.read(cut.variable));
        let [least, greatest] = draft.scop.extremes(&counter, &whole.condition, whole.counters().skip(depth))?;
        if blocked.contains(&cut.variable) || PwAff::constant(size).le_set(&greatest.sub(&least)).is_empty()? {
            let least = draft.scop.variables.expression(&least, &Set::universe())?;
            places.push((cut.variable, &Polynomial::atom(counter) - &Polynomial::of(&least), depth));
        } else {
            let blocks = Blocks::new(draft, cut.descending, size);
            blocks.surround(&draft.scop, &mut statement, &counter, inner)?;
            inner += 1;
            places.push((cut.variable, Polynomial::of(&blocks.place(counter)), inner));
        }
    }

    draft.sources.forget(statement.number);
    let (scop, mut before, mut after) = (&mut draft.scop, Vec::new(), Vec::new());
    for (source, counters) in operands {
        let places = counters.iter().filter_map(|counter| places.iter().find(|(own, ..)| own == counter));
        let level = places.clone().map(|(.., level)| *level).max().unwrap_or(depth);
        let original = scop.array(source.array).clone();
        let array = scop.add_array(&original.name, original.element, Origin::TEMPORARY);
        let dense = Element { array, subscripts: places.map(|(_, place, _)| place.to_expr()).collect() };
        let own = counters.iter().filter_map(|counter| statement.loops.iter().find(|it| it.variable == *counter));
        let loops = statement.loops[..level].iter().chain(own).copied().collect_vec();
        let others = statement.counters().skip(level).filter(|other| !counters.contains(other));
        let condition = scop.variables.project_out(&statement.condition, others).coalesce();
        let mut copy = |to: &Element, from: &Element| {
            let (loops, condition, target, value) =
                (loops.clone(), condition.clone(), to.clone(), scop.read(from.clone()));
            (level, Statement { number: scop.fresh_number(), span: statement.span, loops, condition, target, value })
        };
        before.extend(statement.value.elements().contains(&source).then(|| copy(&dense, &source)));
        after.extend((statement.target == source).then(|| copy(&source, &dense)));
        statement.edit_elements(|element| {
            if *element == source {
                element.clone_from(&dense);
            }
        });
    }
    let [before, after] = [before, after].map(|copies| {
        let apart = |(level, mut copy)| {
            draft.detach(std::slice::from_mut(&mut copy), level);
            copy
        };
        copies.into_iter().sorted_by_key(|(level, _)| *level).map(apart).collect()
    });
    Ok(Staged { before, statement, after, depth: inner })
}
