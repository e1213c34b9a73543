//! The innermost loop of a product, which takes a tile of the output through a slice of the reduction.
//!
//! A whole tile whose rows are contiguous is updated where it lies. Any other is computed in a padded copy, which
//! masked loads and stores fill and empty. Steps at which a constraint fails in some lanes keep those lanes' values.

use itertools::{Itertools, iproduct};

use super::{
    formula::NodeId,
    operand::{Lanes, Operand},
    pack::Side,
    problem::{Pointwise, Problem},
    tile::Tile,
};
use crate::{
    builder::{Comparison, Value},
    lower::code::{Flag, Inlining, Int, Pointer},
};

#[derive(Clone)]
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
    /// Each is fetched along the reduction for later tiles, while this one's arithmetic hides the wait.
    pub ahead: Vec<Operand<'c>>,
}

/// Where the steps of a masked panel start, where those that need no mask start and end, and where all end.
pub fn steps<'c>(panel: &Problem<'c>, side: &Side) -> [Int<'c>; 4] {
    let [(start, length), (plain, count)] = [panel.possible(side.reduction), panel.certain(side.reduction)];
    let plain = count.exceeds(0).select(plain, start);
    [start, plain, plain + count, start + length]
}

impl<'c> Update<'_, 'c> {
    pub fn run(&self) {
        let (Tile { rows, columns, lanes, .. }, part) = (self.tile, &self.part);
        let (code, output) = (part.code, part.output());
        let [height, width] = [rows, columns].map(|side| part.extents[side.index]);
        let is_even = output.even_lanes(columns.index, columns.width).map_or(code.flag(1), |lanes| code.all(lanes));
        let is_contiguous = output.motion.strides[columns.index].equals(1) & is_even;
        let is_whole = height.equals(rows.width) & width.equals(columns.width) & is_contiguous & part.is_inside();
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
                copy.store(self.fused(0, at, at.output().load(lanes), lanes), 1)
            });
        });
        let ends = [0, 1].map(|end| {
            let row = |row| {
                part.at(rows.index, row).output().origin().or_else(is_direct[end], copy.offset(row * columns.width))
            };
            (0..rows.width).map(row).collect_vec()
        });
        let wide = || {
            let due = [0, 1].map(|end| self.due[end] & is_direct[end]);
            let update = Self { due, ..self.clone() };
            code.function("tile", Inlining::Never, &[], |_| update.accumulate(&ends, columns.width)).call(&[]);
        };
        let narrow = || {
            code.range(0, width).by(*lanes).each(|column| {
                let panels =
                    [self.panels[0].clone(), self.panels[1].iter().map(|panel| panel.offset(column)).collect()];
                let update = Self { panels, due: [code.flag(0); 2], ahead: Vec::new(), ..self.clone() };
                let ends =
                    [(); 2].map(|()| (0..rows.width).map(|row| copy.offset(column + row * columns.width)).collect());
                code.function("strip", Inlining::Never, &[], |_| update.accumulate(&ends, *lanes)).call(&[]);
            });
        };
        code.if_else(width.exceeds(columns.width - lanes), wide, narrow);
        code.if_then(!is_direct[1], || {
            each_vector(height, &|at, lanes, copy| {
                at.output().store(self.fused(1, at, copy.load(lanes.count, 1), lanes), lanes)
            });
        });
    }

    /// Whether a fused formula is short enough to repeat for each accumulator.
    fn is_inlined(&self, step: &Pointwise) -> bool {
        let column = self.tile.columns.index;
        let is_simple =
            |input: &Operand| input.motion.table(column).is_none() && input.motion.strides[column].is_within(1);
        !step.formula.calls(&step.formula.all()) && step.inputs.iter().all(is_simple)
    }

    /// `value`, after the start or the finish if that is due.
    fn fused(&self, end: usize, at: &Problem<'c>, value: Value<'c>, lanes: Lanes<'c>) -> Value<'c> {
        let Some(step) = &at.fused[end] else { return value };
        at.code.choose(self.due[end], || vec![at.apply(step, value, lanes)], || vec![value])[0]
    }

    /// Takes `width` columns from the rows at the first of `ends`, and leaves them in those at the second.
    fn accumulate(&self, ends: &[Vec<Pointer<'c>>; 2], width: i64) {
        let (Tile { rows, columns, .. }, code) = (self.tile, self.part.code);
        let lanes = Lanes::whole(columns.index, self.tile.lanes);
        let places = iproduct!(0..rows.width, (0..width).step_by(lanes.count as usize)).collect_vec();
        let address = |end: usize, &(row, column): &(i64, i64)| ends[end][row as usize].offset(column);
        let fused = |end: usize, values: &dyn Fn() -> Vec<Value<'c>>| {
            let apply = |(&(row, column), value): (&(i64, i64), _)| {
                let at = self.part.at(rows.index, row).at(columns.index, column);
                at.fused[end].iter().fold(value, |value, step| at.apply(step, value, lanes))
            };
            let is_inlined = self.part.fused[end].as_ref().is_some_and(|step| self.is_inlined(step));
            code.choose(
                self.due[end] & code.flag(i64::from(is_inlined)),
                || places.iter().zip(values()).map(apply).collect(),
                values,
            )
        };

        let mut sums = fused(0, &|| places.iter().map(|place| address(0, place).load(lanes.count, 1)).collect());
        let [start, plain, masked, end] = self.steps;
        let with_masks = |sums: Vec<Value<'c>>, start, end| {
            let step = |step, sums: &[Value<'c>]| self.advance(sums, step, true);
            if self.tile.masks_steps() { code.range(start, end).fold(&sums, step) } else { sums }
        };
        sums = with_masks(sums, start, plain);
        let unrolling = if width == columns.width { self.tile.unrolling } else { 1 };
        for (range, count) in code.strips(masked - plain, &[unrolling, 1]) {
            sums = range.fold(&sums, |first, sums| {
                for input in self.ahead.iter().filter(|_| count == unrolling) {
                    input.at(rows.reduction, plain + first).origin().prefetch(2);
                }
                (0..count).fold(sums.to_vec(), |sums, step| self.advance(&sums, plain + first + step, false))
            });
        }
        sums = with_masks(sums, masked, end);
        places.iter().zip(fused(1, &|| sums.clone())).for_each(|(place, value)| address(1, place).store(value, 1));
    }

    /// The accumulators after one step.
    fn advance(&self, sums: &[Value<'c>], step: Int<'c>, with_masks: bool) -> Vec<Value<'c>> {
        self.part.formula.steps().fold(sums.to_vec(), |sums, stage| self.advance_stage(&sums, step, stage, with_masks))
    }

    fn advance_stage(
        &self,
        sums: &[Value<'c>],
        step: Int<'c>,
        (from, to): (NodeId, NodeId),
        with_masks: bool,
    ) -> Vec<Value<'c>> {
        let needed = self.part.formula.cone(&[to], &[from]);
        let (Tile { rows, columns, .. }, code) = (self.tile, self.part.code);
        let lanes = Lanes::whole(columns.index, self.tile.lanes);
        let load = |side: &Side, panels: &[Pointer<'c>], position: i64, count| {
            let read = |panel: &Pointer<'c>| panel.offset(step * side.along + position * side.across).load(count, 1);
            let mask = panels.last().filter(|_| with_masks && side.is_masked).map(|bytes| {
                code.compare(code.broadcast(read(bytes), lanes.count), Comparison::Less, code.zeros(bytes.element, 1))
            });
            let values = side.values.iter().zip(panels).filter(|(node, _)| needed.contains(node));
            (values.map(|(&node, panel)| (node, read(panel))).collect_vec(), mask)
        };
        let starts = (0..sums.len() as i64 / rows.width).map(|vector| vector * lanes.count);
        let vectors = starts.map(|column| load(columns, &self.panels[1], column, lanes.count)).collect_vec();
        let update_row = |(row, sums): (i64, &[Value<'c>])| {
            let (scalars, row_mask) = load(rows, &self.panels[0], row, 1);
            let next = |(&sum, (vector, mask)): (_, &(Vec<_>, Option<_>))| {
                let next = self.part.evaluate(&[to], lanes, &[&vector[..], &scalars, &[(from, sum)]].concat())[0];
                mask.or(row_mask).map_or(next, |mask| code.builder().select(mask, next, sum))
            };
            sums.iter().zip(&vectors).map(next).collect_vec()
        };
        (0..).zip(sums.chunks(vectors.len())).flat_map(update_row).collect()
    }
}
