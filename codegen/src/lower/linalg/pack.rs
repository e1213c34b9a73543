//! Computes what depends on one side of a product only, and lays it out in the order in which tiles read it.
//!
//! The last panel is padded with copies of the last row or column. Padding so repeats what a real lane computes, and
//! cannot trap, raise a new floating-point flag or read outside an operand.

use itertools::Itertools;
use melior::ir::Type;

use super::{
    formula::NodeId,
    operand::{Lanes, Operand},
    problem::{Index, Problem},
};
use crate::{
    builder::Value,
    lower::code::{self, Code, Inlining, Int, Pointer},
};

/// The steps of the reduction that are read side by side, so that their misses overlap.
const STEPS_AT_ONCE: i64 = 8;
const VECTORS_AT_ONCE: i64 = 4;
/// The side of the largest square that is transposed in registers.
pub const SQUARE: i64 = 8;

/// The rows or the columns of a product.
#[derive(Clone)]
pub struct Side {
    pub index: Index,
    pub reduction: Index,
    /// What the tiles need from this side.
    pub values: Vec<NodeId>,
    /// Whether the constraints are between this side and the reduction. A number after the values then says where they hold.
    pub is_masked: bool,
    /// The rows or columns of a tile, and so of a panel.
    pub width: i64,
    /// How many of those a tile takes or leaves together.
    pub grain: i64,
    /// In a panel, the elements from one row or column to the next.
    pub across: i64,
    /// In a panel, the elements from one step of the reduction to the next.
    pub along: i64,
}

impl Side {
    /// The inputs of `values` that have the most axes, and so hold nearly all the data.
    pub fn matrices<'a, 'c>(problem: &'a Problem<'c>, values: &[NodeId]) -> Vec<&'a Operand<'c>> {
        let inputs = problem.formula.sources(values).into_iter().map(|input| &problem.operands[input]);
        inputs.max_set_by_key(|input| input.axes.len())
    }

    pub fn is_dense(problem: &Problem, values: &[NodeId], index: Index) -> bool {
        Self::matrices(problem, values).iter().all(|matrix| matrix.is_dense(index))
    }

    /// Whether its memory is better read along the reduction than across it.
    pub fn runs_along(problem: &Problem, values: &[NodeId], [index, reduction]: [Index; 2]) -> bool {
        Self::is_dense(problem, values, reduction) && !Self::is_dense(problem, values, index)
    }

    /// The size of one of each value.
    pub fn bytes(&self, problem: &Problem) -> i64 {
        self.types(problem).into_iter().filter_map(code::bytes).sum()
    }

    fn types<'c>(&self, problem: &Problem<'c>) -> Vec<Type<'c>> {
        let mask = self.is_masked.then(|| mask_type(problem.code));
        self.values.iter().map(|&value| problem.formula.nodes[value].ty).chain(mask).collect()
    }

    /// Divides `memory` into `length` elements of each value. `length` is a multiple of a cache line.
    pub fn buffers<'c>(&self, problem: &Problem<'c>, memory: Pointer<'c>, length: Int<'c>) -> Vec<Pointer<'c>> {
        let buffer = |before: &mut i64, ty| {
            let start = memory.offset(length * *before);
            *before += code::bytes(ty)?;
            Some(start.cast(ty))
        };
        self.types(problem).into_iter().scan(0, buffer).collect()
    }

    /// Fills a panel in each of `buffers` for each tile's worth of this side of `block`.
    pub fn pack<'c>(&self, block: &Problem<'c>, buffers: &[Pointer<'c>]) {
        let block = &if self.is_masked { block.clone() } else { block.unconstrained() };
        let addresses = buffers.iter().map(|buffer| buffer.address).collect_vec();
        // As parameters, the buffers are known to be apart from the operands and the tables.
        let pack = block.code.function("pack", Inlining::Allowed, &addresses, |addresses| {
            let buffers =
                buffers.iter().zip(addresses).map(|(buffer, &address)| block.code.pointer(address, buffer.element));
            let packer = Packer { side: self, block, buffers: buffers.collect() };
            if Self::runs_along(block, &self.values, [self.index, self.reduction]) {
                packer.along()
            } else {
                packer.across()
            }
        });
        pack.call(&addresses);
    }
}

/// Without mask registers, LLVM makes bytes of a mask one lane at a time.
fn mask_type(code: Code<'_>) -> Type<'_> {
    code.builder().integer_type(if code.isa().has_mask_registers() { 8 } else { 16 })
}

struct Packer<'a, 'c> {
    side: &'a Side,
    block: &'a Problem<'c>,
    buffers: Vec<Pointer<'c>>,
}

impl<'c> Packer<'_, 'c> {
    fn extents(&self) -> [Int<'c>; 2] {
        [self.side.index, self.side.reduction].map(|index| self.block.extents[index])
    }

    /// With vectors that hold neighbouring rows or columns.
    fn across(&self) {
        let (&Side { index, reduction, width, grain, ref values, .. }, block) = (self.side, self.block);
        let (code, [count, depth]) = (block.code, self.extents());
        let matrices = Side::matrices(block, values);
        let is_run = |matrix: &&Operand| matrix.is_dense(index) && matrix.motion.table(index).is_none();
        let takes_panels = !self.side.is_masked && matrices.iter().all(is_run) && !block.formula.calls(&self.cone());
        let panels = if takes_panels { count / width * width } else { code.int(0) };
        let whole = if self.side.is_masked || takes_panels { panels } else { count / grain * grain };
        let each_step = |group: Int<'c>, first: Int<'c>, lanes: Lanes<'c>| {
            let place = self.place(first);
            code.range(group, depth.min(group + STEPS_AT_ONCE)).each(|step| {
                let from = block.at(index, first).at(reduction, step);
                let ahead = from.at(reduction, (depth - 1 - step).min(STEPS_AT_ONCE));
                for matrix in Side::matrices(&ahead, values).into_iter().filter(|matrix| matrix.is_dense(index)) {
                    matrix.origin().prefetch_run(lanes.count * matrix.motion.strides[index].known().unwrap_or(1));
                }
                self.write(&self.read(&from, lanes), place + step * self.side.along);
            });
        };
        code.range(0, depth).by(STEPS_AT_ONCE).each(|group| {
            let step = if takes_panels { width } else { grain };
            code.range(0, whole).by(step).each(|first| each_step(group, first, Lanes::whole(index, step)));
            code.range(whole, count)
                .by(grain)
                .each(|first| each_step(group, first, block.clipped(index, grain, first)));
        });
    }

    /// With vectors that hold neighbouring steps. The last vector of a line overlaps the one before.
    fn along(&self) {
        let (&Side { index, reduction, grain, along, .. }, block) = (self.side, self.block);
        let (code, [count, depth]) = (block.code, self.extents());
        let line = |position: Int<'c>| block.at(index, position.min(count - 1));
        let read =
            |line: &Problem<'c>, step, lanes| self.read(&line.at(reduction, step), Lanes::whole(reduction, lanes));
        let mut lanes = block.formula.lanes(code, &self.cone());
        if block.formula.calls(&self.cone()) {
            lanes = 1;
        } else if along > 1 {
            lanes = lanes.min(SQUARE).min(grain);
        }
        let lines = |widths: &[i64], lanes: i64| {
            code.range(0, count.round_up(grain).hidden()).each(|position| {
                let (line, place) = (line(position), self.place(position));
                let mut done = code.int(0);
                for &width in widths {
                    let end = if width == lanes { depth } else { depth / width * width };
                    code.range(done, end).by(width).each(|step| {
                        let step = if width == lanes { step.min(depth - width) } else { step };
                        self.write(&read(&line, step, width), place + step * along);
                    });
                    done = end;
                }
            });
        };
        let squares = || {
            code.range(0, count.round_up(grain)).by(lanes).each(|first| {
                let (lines, place) = ((0..lanes).map(|number| line(first + number)).collect_vec(), self.place(first));
                code.range(0, depth).by(lanes).each(|step| {
                    let step = step.min(depth - lanes);
                    let rows = lines.iter().map(|line| read(line, step, lanes)).collect_vec();
                    for (number, buffer) in self.buffers.iter().enumerate() {
                        let columns = code.transpose(&rows.iter().map(|values| values[number]).collect_vec());
                        (0..)
                            .zip(columns)
                            .for_each(|(at, vector)| buffer.offset(place + (step + at) * along).store(vector, 1));
                    }
                });
            });
        };
        let is_plain = !self.side.is_masked && block.motions().all(|motion| motion.table(reduction).is_none());
        let widths = if is_plain { vec![lanes * VECTORS_AT_ONCE, lanes] } else { vec![lanes] };
        let vectors = || if along == 1 { lines(&widths, lanes) } else { squares() };
        code.if_else(code.flag(i64::from(lanes > 1)) & depth.at_least(lanes), vectors, || lines(&[1], 1));
    }

    fn cone(&self) -> Vec<NodeId> {
        self.block.formula.cone(&self.side.values, &[])
    }

    /// Where a row or a column starts in the buffers.
    fn place(&self, position: Int<'c>) -> Int<'c> {
        let Side { width, across, .. } = *self.side;
        position / width * width * self.extents()[1] + position % width * across
    }

    fn read(&self, from: &Problem<'c>, lanes: Lanes<'c>) -> Vec<Value<'c>> {
        let (code, lanes) = (from.code, from.inside(lanes));
        let mask = lanes.mask.filter(|_| self.side.is_masked);
        let mask = mask.map(|mask| code.convert("arith.extsi", mask, mask_type(code)));
        from.evaluate(&self.side.values, lanes, &[]).into_iter().chain(mask).collect()
    }

    fn write(&self, values: &[Value<'c>], place: Int<'c>) {
        values.iter().zip_eq(&self.buffers).for_each(|(&value, buffer)| buffer.offset(place).store(value, 1));
    }
}
