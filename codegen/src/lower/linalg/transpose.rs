//! Turns squares in registers, where an input runs through memory along another index than the output does.

use itertools::Itertools;

use super::{
    operand::{Lanes, Operand},
    pack::SQUARE,
    problem::{Index, Problem},
};
use crate::lower::code::Int;

/// The side of a block, whose lines stay in the first-level cache until all of each is used.
pub const BLOCK: i64 = 32;

/// The index along which such an input runs, and the output's.
pub fn recognise(problem: &Problem) -> Option<[Index; 2]> {
    let output = problem.output();
    let column = output.axes.iter().copied().rfind(|&axis| output.is_dense(axis))?;
    let row =
        output.axes.iter().copied().find(|&row| problem.inputs().iter().any(|it| is_turned(it, [row, column])))?;
    problem.reductions().is_empty().then_some([row, column])
}

fn is_turned(input: &Operand, [row, column]: [Index; 2]) -> bool {
    input.is_dense(row) && input.motion.has(column) && !input.is_dense(column)
}

/// Computes a problem that has only these two indices left. `line` takes the part of a row that no square covers.
pub fn plane<'c>(problem: &Problem<'c>, indices: [Index; 2], lanes: i64, line: impl FnOnce(&Problem<'c>)) {
    let (code, [row, column], side) = (problem.code, indices, lanes.min(SQUARE));
    each_block(problem, row, |band| {
        each_block(band, column, |block| {
            let is_inside = block.is_inside();
            let [height, width] = indices.map(|index| is_inside.select(block.extents[index] / side * side, 0));
            code.range(0, height).by(side).each(|top| {
                code.range(0, width).by(side).each(|left| square(&block.at(row, top).at(column, left), indices, side));
            });
            code.range(width.equals(block.extents[column]).select(height, 0), block.extents[row]).each(|at| {
                let start = height.exceeds(at).select(width, 0);
                line(&block.fixed(row, at).slice(column, (start, block.extents[column] - start)));
            });
        });
    });
}

fn each_block<'c>(problem: &Problem<'c>, index: Index, body: impl FnOnce(&Problem<'c>)) {
    let extent = problem.extents[index];
    let block = |start: Int<'c>| body(&problem.slice(index, (start, (extent - start).min(BLOCK))));
    problem.code.range(0, extent).by(BLOCK).each(block);
}

fn square(corner: &Problem, [row, column]: [Index; 2], side: i64) {
    let (code, lanes) = (corner.code, Lanes::whole(column, side));
    let turned = corner.inputs().iter().enumerate().filter(|(_, input)| is_turned(input, [row, column]));
    let turned = turned.map(|(node, input)| {
        let columns = (0..side).map(|at| input.at(column, code.int(at)).load(Lanes::whole(row, side)));
        (node, code.transpose(&columns.collect_vec()))
    });
    let turned = turned.collect_vec();
    for at in 0..side {
        let next = corner.at(column, BLOCK);
        for operand in &next.operands {
            operand.at(if is_turned(operand, [row, column]) { column } else { row }, code.int(at)).origin().prefetch(2);
        }
        let (line, given) = (corner.at(row, at), turned.iter().map(|(node, rows)| (*node, rows[at as usize])));
        line.output().store(line.step(line.output().load(lanes), lanes, &given.collect_vec()), lanes);
    }
}
