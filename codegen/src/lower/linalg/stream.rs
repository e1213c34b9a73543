//! Computes any problem straight from memory, with vectors along the index that runs through memory.
//!
//! If that index is the output's, each lane is an output element, and the order of terms is the source's. If it is a
//! reduction, each lane holds a partial result, which is allowed for a sum of integers or of relaxed floats, and for a
//! greatest magnitude. Any other reduction stays scalar, and hides its latency by taking several rows at once.
//!
//! The outer loops and the threads are the same for a [`window`] and for a [`transpose`]. A start and a finish take
//! one line of the output at a time, around its reductions.

use itertools::Itertools;
use melior::ir::ValueLike;
use raise_passes::FloatMode;

use super::{
    formula::NodeId,
    operand::Lanes,
    problem::{Index, Problem},
    transpose, window,
};
use crate::{
    builder::Value,
    lower::code::{self, Flag, Function, Inlining, Int},
};

/// The rows that are read at once. They share loads of the vectors, and keep more cache misses in flight.
const ROWS: i64 = 8;
/// The same, if the rows are written too, or are read again by an outer loop.
const FEW_ROWS: i64 = 4;
/// The vectors of partial sums that hide the latency of addition in a lone row.
const PARTIAL_SUMS: i64 = 4;
/// A thread must get this much to earn its waking.
const BYTES_PER_THREAD: i64 = 256 << 10;
/// Threads that cut rows into shorter pieces than this defeat the processor's prefetching.
const PIECE_BYTES: i64 = 1024;
/// So much of the output stays in the cache from its start to its finish.
const LINE_BYTES: i64 = 16 << 10;

/// The most pieces of a sum that has one result.
const MOST_PIECES: i64 = 64;

/// [`compute`], as a closure without parameters.
pub fn function<'c>(problem: &Problem<'c>, mode: FloatMode) -> Function<'c> {
    problem.code.function("streamed", Inlining::Allowed, &[], |_| compute(problem, problem.code.flag(0), mode))
}

/// [`Problem::fused`] counts only if `is_fused`.
pub fn compute<'c>(problem: &Problem<'c>, is_fused: Flag<'c>, mode: FloatMode) {
    if problem.formula.result == problem.formula.accumulator {
        return;
    }
    let (code, nest) = (problem.code, Nest::choose(problem, mode));
    let serial = code.function("stream", Inlining::Never, &problem.values(), |values| {
        nest.lines(&problem.with_values(&mut values.iter().copied()), &nest.outer, is_fused);
    });
    let alone = || drop(serial.call(&problem.values()));

    if problem.output().axes.is_empty() && may_reorder(problem, mode) {
        return in_pieces(problem, &nest, &serial);
    }

    // Threads share the output along the index that has the most pieces.
    let splits = problem.output().axes.iter().filter(|&&index| problem.extents[index].known().is_none());
    let splits = splits.map(|&index| (index, nest.grain(index))).collect_vec();
    let pieces = |&(index, grain): &(Index, i64)| problem.extents[index].div_ceil(grain);
    if splits.is_empty() {
        return alone();
    }
    let threads = problem.threads(BYTES_PER_THREAD / nest.element_bytes);
    let together = || {
        let facts = |split: &(Index, i64)| {
            [pieces(split), code.int(split.0 as i64), problem.extents[split.0], code.int(split.1)]
        };
        let better = |old: [Int<'c>; 4], new: [Int<'c>; 4]| {
            [0, 1, 2, 3].map(|at| new[0].exceeds(old[0]).select(new[at], old[at]))
        };
        let [most, chosen, extent, grain] = splits[1..].iter().map(facts).fold(facts(&splits[0]), better);
        let tasks = most.min(threads * chosen.equals(nest.inner as i64).select(1, 4));
        code.in_parallel("streams", tasks, |task, _| {
            let (start, length) = extent.share(task, tasks, grain);
            let part = splits.iter().fold(problem.clone(), |part, &(index, _)| {
                let is_split = chosen.equals(index as i64);
                part.slice(index, (is_split.select(start, 0), is_split.select(length, part.extents[index])))
            });
            serial.call(&part.values());
        });
    };
    code.if_else(threads.exceeds(1), together, alone);
}

/// Cuts a long sum into pieces for the threads. Only its length decides where, and so what the result is.
fn in_pieces<'c>(problem: &Problem<'c>, nest: &Nest, serial: &Function<'c>) {
    let (code, index) = (problem.code, nest.outer.first().copied().or(nest.rows).unwrap_or(nest.inner));
    let (extent, grain, total) = (problem.extents[index], nest.grain(index), problem.output().origin());
    let worth = (problem.points() / (BYTES_PER_THREAD / nest.element_bytes)).min(MOST_PIECES);
    let pieces = if extent.known().is_some() { code.int(1) } else { worth.min(extent.div_ceil(grain)) };
    let apart = || {
        let sums = code.stack(total.element, MOST_PIECES);
        code.in_parallel("pieces", pieces, |piece, _| {
            let mut part = problem.slice(index, extent.share(piece, pieces, grain));
            part.operands[problem.formula.accumulator].base = sums.offset(piece);
            part.output().origin().store(empty_sum(problem), 1);
            serial.call(&part.values());
        });
        let name = if problem.formula.is_float() { "arith.addf" } else { "arith.addi" };
        let add = |piece, sum: &[_]| vec![code.builder().binary(name, sum[0], sums.offset(piece).load(1, 1))];
        total.store(code.range(0, pieces).fold(&[total.load(1, 1)], add)[0], 1);
    };
    code.if_else(pieces.exceeds(1), apart, || drop(serial.call(&problem.values())));
}

fn may_reorder(problem: &Problem, mode: FloatMode) -> bool {
    problem.formula.is_sum() && (!problem.formula.is_float() || mode == FloatMode::Relaxed)
}

/// What is done inside a nest's outer loops.
#[derive(Clone, Copy, PartialEq)]
enum Core {
    Rows,
    Window,
    Transpose,
}

/// An order for the loops. The reductions keep theirs, unless they may be reordered.
struct Nest {
    core: Core,
    outer: Vec<Index>,
    /// The loop around the inner one, of which several iterations run at once.
    rows: Option<Index>,
    inner: Index,
    lanes: i64,
    /// The size of the widest element in memory.
    element_bytes: i64,
}

impl Nest {
    fn choose(problem: &Problem, mode: FloatMode) -> Self {
        let (formula, parallel, reductions) = (&problem.formula, &problem.output().axes, problem.reductions());
        let lanes = lanes(problem);
        let element_bytes = formula.nodes[..=formula.accumulator].iter().map(|node| node.bytes).max().unwrap_or(1);
        let nest = |core, loops: &[Index], rows: Option<Index>, inner, lanes| {
            let outer = loops.iter().copied().filter(|&index| index != inner && Some(index) != rows).collect();
            Self { core, outer, rows, inner, lanes, element_bytes }
        };
        if let Some(inner) = window::recognise(problem).filter(|_| lanes > 1) {
            return nest(Core::Window, parallel, None, inner, lanes);
        } else if let Some([rows, inner]) = transpose::recognise(problem).filter(|_| lanes > 1) {
            return nest(Core::Transpose, parallel, Some(rows), inner, lanes);
        }

        let may_reorder = may_reorder(problem, mode) || formula.contender().is_some();
        let movable = reductions.iter().rev().take(if may_reorder { reductions.len() } else { 1 });
        let candidates = parallel.iter().rev().chain(movable).copied();
        let inner = candidates.min_by_key(|&index| scattering(problem, index)).expect("a problem has an index");
        let (loops, reduces) = ([&parallel[..], &reductions].concat(), reductions.contains(&inner));
        let rows = if reduces { parallel } else { &loops }.iter().copied().rfind(|&index| index != inner);
        nest(Core::Rows, &loops, rows, inner, if reduces && !may_reorder { 1 } else { lanes })
    }

    /// The least that a thread takes of `index`.
    fn grain(&self, index: Index) -> i64 {
        match index {
            _ if index == self.inner => PIECE_BYTES / self.element_bytes,
            _ if Some(index) == self.rows && self.core == Core::Transpose => transpose::BLOCK,
            _ if Some(index) == self.rows => ROWS,
            _ => 1,
        }
    }

    /// The steps of the inner loop. A long vector is followed by a shorter one, so that few elements are left over.
    fn widths(&self, widest: i64) -> [i64; 4] {
        [widest, self.lanes, if self.lanes > 8 { self.lanes / 4 } else { 1 }, 1]
    }

    /// The outer loops over the output. If something is fused, they leave one line of it.
    fn lines<'c>(&self, problem: &Problem<'c>, outer: &[Index], is_fused: Flag<'c>) {
        let (code, axes) = (problem.code, &problem.output().axes);
        if problem.fused.iter().all(Option::is_none) {
            return self.loops(problem, outer);
        } else if let Some((index, within)) = outer.split_first().filter(|(index, _)| axes.contains(index)) {
            return problem.each_possible(*index, |part| self.lines(part, within, is_fused));
        } else if self.core == Core::Window && window::can_fuse(problem) {
            return window::line(problem, self.inner, self.lanes, is_fused);
        }
        let along = self.rows.filter(|index| axes.contains(index)).unwrap_or(self.inner);
        let (extent, most) = (problem.extents[along], LINE_BYTES / self.element_bytes);
        code.range(0, extent).by(most).each(|first| {
            let line = problem.slice(along, (first, (extent - first).min(most)));
            let run = |end| {
                let Some(step) = line.end(end) else { return };
                let nest = Self {
                    core: Core::Rows,
                    outer: Vec::new(),
                    rows: None,
                    inner: along,
                    lanes: lanes(&step),
                    ..*self
                };
                code.if_then(is_fused, || nest.line(&step));
            };
            run(0);
            self.loops(&line, outer);
            run(1);
        });
    }

    fn loops(&self, problem: &Problem, outer: &[Index]) {
        let code = problem.code;
        if let [index, within @ ..] = outer {
            return problem.each_possible(*index, |part| self.loops(part, within));
        }
        let index = match (self.core, self.rows) {
            (Core::Window, _) => return window::line(problem, self.inner, self.lanes, code.flag(0)),
            (_, None) => return self.line(problem),
            (Core::Transpose, Some(row)) => {
                return transpose::plane(problem, [row, self.inner], self.lanes, |line| self.line(line));
            }
            (Core::Rows, Some(index)) => index,
        };
        let most = if self.outer.is_empty() && !problem.reductions().is_empty() { ROWS } else { FEW_ROWS };
        if !problem.constraints.is_empty() {
            return self.ragged_rows(problem, index, most);
        }
        for (range, count) in code.strips(problem.extents[index], &[most, 1]) {
            range.each(|first| self.inner_loop(&(0..count).map(|row| problem.at(index, first + row)).collect_vec()));
        }
    }

    /// Takes `most` rows at once where all meet the constraints, and one at a time on either side of that.
    fn ragged_rows(&self, problem: &Problem, index: Index, most: i64) {
        let (code, extent) = (problem.code, problem.extents[self.inner]);
        code.range(0, problem.extents[index]).by(most).each(|first| {
            let count = (problem.extents[index] - first).min(most);
            let group = problem.slice(index, (first, count));
            let (start, length) = group.certain(self.inner);
            let is_shared = count.equals(most) & length.exceeds(0);
            let (start, end) = (is_shared.select(start, extent), is_shared.select(start + length, extent));
            code.range(0, is_shared.select(2, 1)).each(|side| {
                let is_after = side.equals(1);
                code.if_then(is_after, || {
                    let middle = group.slice(self.inner, (start, length));
                    self.inner_loop(&(0..most).map(|row| middle.at(index, row)).collect_vec());
                });
                let fringe = group.slice(self.inner, (is_after.select(end, 0), is_after.select(extent - end, start)));
                code.range(0, count).each(|row| self.line(&fringe.fixed(index, row)));
            });
        });
    }

    fn line(&self, line: &Problem) {
        let line = line.narrowed(self.inner);
        line.code.if_then(line.extents[self.inner].exceeds(0), || self.inner_loop(std::slice::from_ref(&line)));
    }

    /// Every point of `rows` meets the constraints.
    fn inner_loop(&self, rows: &[Problem]) {
        let is_reduction = |index| !rows[0].output().axes.contains(&index);
        match self.rows {
            _ if is_reduction(self.inner) => self.reduce(rows),
            Some(index) if is_reduction(index) => self.update(&[rows]),
            _ => self.update(&rows.chunks(1).collect_vec()),
        }
    }

    /// The inner loop, along the output. The rows of one chain have the same output, and update it in turn.
    fn update(&self, chains: &[&[Problem]]) {
        let first = &chains[0][0];
        for (range, count) in first.code.strips(first.extents[self.inner], &self.widths(self.lanes)) {
            let lanes = Lanes::whole(self.inner, count);
            range.each(|at| {
                for chain in chains {
                    let rows = chain.iter().map(|row| row.at(self.inner, at)).collect_vec();
                    let output = rows[0].output();
                    output.store(rows.iter().fold(output.load(lanes), |sum, row| row.step(sum, lanes, &[])), lanes);
                }
            });
        }
    }

    /// The inner loop, along a reduction. Each row has one output element.
    fn reduce<'c>(&self, rows: &[Problem<'c>]) {
        let (code, formula) = (rows[0].code, &rows[0].formula);
        let widest = if rows.len() == 1 && self.lanes > 1 { self.lanes * PARTIAL_SUMS } else { self.lanes };
        let mut totals = rows.iter().map(|row| row.output().origin().load(1, 0)).collect_vec();
        for (range, count) in code.strips(rows[0].extents[self.inner], &self.widths(widest)) {
            let step = |at: Int<'c>, sums: &[Value<'c>]| {
                let lanes = Lanes::whole(self.inner, count);
                rows.iter().zip(sums).map(|(row, &sum)| row.at(self.inner, at).step(sum, lanes, &[])).collect()
            };
            totals = if let Some(term) = formula.contender().filter(|_| count > 1) {
                let best = range.fold(&totals.iter().map(|&total| code.broadcast(total, count)).collect_vec(), step);
                best.into_iter().map(|lanes| best_lane(&rows[0], term, lanes)).collect()
            } else if count > 1 {
                let partial = range.fold(&vec![code.broadcast(empty_sum(&rows[0]), count); rows.len()], step);
                partial.into_iter().zip(totals).map(|(lanes, total)| add_lanes(&rows[0], lanes, total)).collect()
            } else if self.lanes == 1 && !formula.is_float() {
                // LLVM knows more reductions of integers, such as the least and the greatest.
                range.free().fold(&totals, step)
            } else {
                range.fold(&totals, step)
            };
        }
        rows.iter().zip(totals).for_each(|(row, total)| row.output().origin().store(total, 1));
    }
}

fn lanes(problem: &Problem) -> i64 {
    let formula = &problem.formula;
    if formula.has_calls() { 1 } else { formula.lanes(problem.code, &formula.all()) }
}

/// How badly an inner loop along `index` jumps about in memory. Operands with more axes hold more of the data.
fn scattering(problem: &Problem, index: Index) -> usize {
    let jumps = problem.operands.iter().enumerate().map(|(position, operand)| {
        let is_kept_in_registers = position == problem.formula.accumulator && !problem.reductions().is_empty();
        let weight = 2 * operand.axes.len().pow(2) - usize::from(is_kept_in_registers && !operand.axes.is_empty());
        match operand.axes.last() {
            _ if operand.is_contiguous(index) || !operand.axes.contains(&index) => 0,
            _ if operand.is_dense(index) => weight / 2,
            Some(&last) if last == index => weight,
            _ => 2 * weight,
        }
    });
    jumps.sum()
}

/// What changes no sum. For floats that is negative zero.
fn empty_sum<'c>(problem: &Problem<'c>) -> Value<'c> {
    let (b, ty) = (problem.code.builder(), problem.output().base.element);
    if problem.formula.is_float() { b.float(ty, -0.0) } else { b.integer(ty, 0) }
}

/// Lets the halves of a vector contend, until one lane is left.
fn best_lane<'c>(problem: &Problem<'c>, term: NodeId, vector: Value<'c>) -> Value<'c> {
    let (code, count) = (problem.code, code::lanes(vector));
    let round = |vector, power| {
        let swapped = code.shuffle([vector; 2], (0..count).map(|lane| lane ^ (1_i64 << power)));
        problem.step(vector, Lanes::whole(0, count), &[(term, swapped)])
    };
    code.lane((0..count.ilog2()).fold(vector, round), 0)
}

fn add_lanes<'c>(problem: &Problem<'c>, lanes: Value<'c>, total: Value<'c>) -> Value<'c> {
    let b = problem.code.builder();
    b.op("vector.reduction")
        .operands(&[lanes, total])
        .attribute("kind", b.parse_attribute("#vector.kind<add>"))
        .attribute("fastmath", b.parse_attribute("#arith.fastmath<reassoc>"))
        .value(total.r#type())
}
