//! Takes one tile of a product's output through a slice of the reduction.
//!
//! A tile whose rows are whole and contiguous is updated where it lies. Any other is computed in a padded copy, which
//! masked loads and stores fill and empty. A start or a finish that calls a function takes the tile's elements one by
//! one, so it makes the source's calls and no others.

use super::{
    ahead::Ahead,
    operand::{Lanes, Operand},
    pack::Side,
    problem::{Pointwise, Problem},
    registers::Registers,
    tile::Tile,
};
use crate::{
    Isa,
    lower::code::{Flag, Int, Pointer},
};

/// The height of the pieces of a tile that lacks rows.
const LOW: i64 = 2;
/// With fewer, the arithmetic waits for its own results.
const LEAST_ACCUMULATORS: i64 = 8;

pub struct Update<'a, 'c> {
    pub tile: &'a Tile,
    /// No larger than the tile.
    pub part: Problem<'c>,
    /// The packed rows, and the packed columns.
    pub panels: [Vec<Pointer<'c>>; 2],
    /// As [`steps`] gives them.
    pub steps: [Int<'c>; 4],
    /// Whether each of [`Problem::fused`] is due.
    pub due: [Flag<'c>; 2],
    pub ahead: Ahead<'a, 'c>,
}

/// Where the steps of a masked panel start, where those that need no mask start and end, and where all end.
pub fn steps<'c>(panel: &Problem<'c>, side: &Side) -> [Int<'c>; 4] {
    let [(start, length), (plain, count)] = [panel.possible(side.reduction), panel.certain(side.reduction)];
    let plain = count.exceeds(0).select(plain, start);
    [start, plain, plain + count, start + length]
}

impl<'c> Update<'_, 'c> {
    pub fn run(mut self) {
        let calling = [0, 1].map(|end| self.part.end(end).filter(|step| step.formula.has_calls()));
        self.part.fused.iter_mut().for_each(|step| _ = step.take_if(|step| step.formula.has_calls()));
        let call = |end: usize| calling[end].iter().for_each(|it| it.code.if_then(self.due[end], || self.call(it)));
        call(0);
        self.accumulate();
        call(1);
    }

    fn call(&self, step: &Problem<'c>) {
        let (code, [rows, columns]) = (step.code, [self.tile.rows.index, self.tile.columns.index]);
        code.range(0, step.extents[rows]).each(|row| {
            code.range(0, step.extents[columns]).each(|column| {
                let (at, lane) = (step.fixed(rows, row).fixed(columns, column), Lanes::whole(columns, 1));
                code.if_then(at.is_inside(), || at.output().store(at.step(at.output().load(lane), lane, &[]), lane));
            });
        });
    }

    fn accumulate(&self) {
        let (Tile { rows, columns, lanes, .. }, part) = (self.tile, &self.part);
        let (code, output) = (part.code, part.output());
        let [height, width] = [rows, columns].map(|side| part.extents[side.index]);
        let is_even = output.even_lanes(columns.index, columns.width).map_or(code.flag(1), |lanes| code.all(lanes));
        let is_contiguous = output.motion.strides[columns.index].equals(1) & is_even;
        let [start, plain, masked, end] = self.steps;
        let masks_spill = self.tile.masks_steps() && !code.isa().has_mask_registers();
        let fits = if masks_spill { (masked - plain).equals(end - start) } else { code.flag(1) };
        let is_wide = width.exceeds(columns.width - lanes) & fits;
        let is_whole = is_wide & width.equals(columns.width) & is_contiguous & part.is_inside();
        let is_direct = [0, 1].map(|end| match &part.fused[end] {
            Some(step) if !self.is_inlined(step) => is_whole & !self.due[end],
            _ => is_whole,
        });

        let copy = code.stack(output.base.element, rows.width * columns.width);
        let each_vector = |count: Int<'c>, body: &dyn Fn(&Problem<'c>, Lanes<'c>, Pointer<'c>)| {
            code.range(0, width).by(*lanes).each(|column| {
                let (vectors, clipped) = (part.at(columns.index, column), part.clipped(columns.index, *lanes, column));
                code.range(0, count.hidden().min(rows.width)).each(|row| {
                    let vector = vectors.at(rows.index, row.min(height - 1));
                    body(&vector, vector.inside(clipped), copy.offset(row * columns.width + column));
                });
            });
        };
        code.if_then(!is_direct[0], || {
            each_vector(height + rows.width, &|at, lanes, copy| {
                copy.store(at.apply_if(self.due[0], 0, at.output().load(lanes), lanes), 1)
            });
        });
        let (zero, is_copied) = (code.int(0), [code.flag(0); 2]);
        let registers = |corner, size, is_direct| Registers { update: self, corner, size, is_direct, copy };
        let whole = || registers([zero; 2], [rows.width, columns.width], is_direct).run("tile");
        let low = |row| registers([row, zero], [LOW, columns.width], is_direct).run("low");
        let narrow = |column: Int<'c>| {
            let strip = |count| registers([zero, column], [rows.width, count], is_copied).run("narrow");
            // Some processors take twice as long over the widest vectors.
            let has_half = code.isa() == Isa::Avx512 && !self.tile.masks_steps();
            let is_half = code.flag(i64::from(has_half)) & (column + lanes / 2).at_least(width);
            code.if_else(is_half, || strip(lanes / 2), || strip(*lanes));
        };
        let has_low = LOW * columns.width / lanes >= LEAST_ACCUMULATORS;
        let is_low = code.flag(i64::from(has_low)) & !height.exceeds((rows.width - 1) / LOW * LOW);
        code.if_else(
            is_wide,
            || code.if_else(is_low, || code.range(0, height).by(LOW).each(low), whole),
            || code.range(0, width).by(*lanes).each(narrow),
        );
        code.if_then(!is_direct[1], || {
            each_vector(height, &|at, lanes, copy| {
                at.output().store(at.apply_if(self.due[1], 1, copy.load(lanes.count, 1), lanes), lanes)
            });
        });
    }

    /// Whether a fused formula is short enough to repeat for each accumulator.
    pub fn is_inlined(&self, step: &Pointwise) -> bool {
        let column = self.tile.columns.index;
        let is_simple =
            |input: &Operand| input.motion.table(column).is_none() && input.motion.strides[column].is_within(1);
        step.inputs.iter().all(is_simple)
    }
}
