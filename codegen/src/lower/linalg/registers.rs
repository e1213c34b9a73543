//! The innermost loop of a product, which keeps a tile of the output in registers through a slice of the reduction.

use itertools::{Itertools, iproduct};

use super::{ahead::GROUP, formula::NodeId, operand::Lanes, pack::Side, problem::Problem, tile::Tile, update::Update};
use crate::{
    builder::{Comparison, Value},
    lower::code::{Flag, Inlining, Int, Pointer},
};

/// A tile, or a lower or narrower part of one.
pub struct Registers<'a, 'c> {
    pub update: &'a Update<'a, 'c>,
    /// Its first row and column in the tile.
    pub corner: [Int<'c>; 2],
    pub size: [i64; 2],
    /// Whether it is read from the output, and whether it is written to it, and not to [`Self::copy`].
    pub is_direct: [Flag<'c>; 2],
    pub copy: Pointer<'c>,
}

impl<'c> Registers<'_, 'c> {
    pub fn run(&self, role: &str) {
        self.update.part.code.function(role, Inlining::Never, &[], |_| self.accumulate()).call(&[]);
    }

    fn lanes(&self) -> Lanes<'c> {
        Lanes::whole(self.update.tile.columns.index, self.update.tile.lanes.min(self.size[1]))
    }

    /// A row that the output lacks repeats the last.
    fn row(&self, row: i64) -> Problem<'c> {
        let Update { tile, part, .. } = self.update;
        part.at(tile.rows.index, (self.corner[0] + row).min(part.extents[tile.rows.index] - 1))
    }

    fn accumulate(&self) {
        let (Update { tile, part, steps, due, ahead, .. }, [height, width]) = (self.update, self.size);
        let (code, lanes) = (part.code, self.lanes());
        let places = iproduct!(0..height, (0..width).step_by(lanes.count as usize)).collect_vec();
        let addresses = |end: usize| {
            let start = |row| {
                let in_copy = self.copy.offset((self.corner[0] + row) * tile.columns.width + self.corner[1]);
                self.row(row).output().origin().or_else(self.is_direct[end], in_copy)
            };
            let starts = (0..height).map(start).collect_vec();
            places.iter().map(|&(row, column)| starts[row as usize].offset(column)).collect_vec()
        };
        let fused = |end: usize, values: &dyn Fn() -> Vec<Value<'c>>| {
            let Some(_) = part.fused[end].as_ref().filter(|step| self.update.is_inlined(step)) else { return values() };
            let apply = |(&(row, column), value): (&(i64, i64), _)| {
                self.row(row).at(lanes.along, column).apply(end, value, lanes)
            };
            code.choose(due[end] & self.is_direct[end], || places.iter().zip(values()).map(apply).collect(), values)
        };

        let mut sums = fused(0, &|| addresses(0).iter().map(|address| address.load(lanes.count, 1)).collect());
        let rows = (0..height).map(|row| self.row(row)).collect_vec();
        let advance = |sums: &[Value<'c>], step: Int<'c>, has_masks: bool| {
            let stage = |sums: Vec<_>, stage| self.advance(&sums, &rows, step, stage, has_masks);
            part.formula.steps().fold(sums.to_vec(), stage)
        };
        let one_by_one = |sums: &[Value<'c>], [start, end]: [Int<'c>; 2], has_masks: bool| {
            code.range(start, end).fold(sums, |step, sums| {
                let needs_masks = if has_masks { self.needs_masks(step) } else { code.flag(0) };
                code.choose(needs_masks, || advance(sums, step, true), || advance(sums, step, false))
            })
        };
        let mut run = |start: Int<'c>, end: Int<'c>, has_masks: bool| {
            let is_unrolled = tile.is_unrolled && !has_masks && self.size == [tile.rows.width, tile.columns.width];
            let last = if is_unrolled { start + (end - start) / GROUP * GROUP } else { end };
            sums = code.range(start, last).by(GROUP).fold(&sums, |first, sums| {
                ahead.fetch(first, (first - start) / GROUP);
                if is_unrolled {
                    (0..GROUP).fold(sums.to_vec(), |sums, step| advance(&sums, first + step, false))
                } else {
                    one_by_one(sums, [first, end.min(first + GROUP)], has_masks)
                }
            });
            if is_unrolled {
                sums = one_by_one(&sums, [last, end], false);
            }
        };
        let [start, plain, masked, end] = *steps;
        let has_masks = tile.masks_steps() && (width == lanes.count || code.isa().has_mask_registers());
        let loops = [(start, plain, true), (plain, masked, false), (masked, end, true)];
        loops.into_iter().filter(|it| has_masks || !it.2).for_each(|(start, end, masks)| run(start, end, masks));
        // Backwards, so that a row is written after those that repeat it.
        let results = fused(1, &|| sums.clone());
        addresses(1).iter().zip(results).rev().for_each(|(address, value)| address.store(value, 1));
    }

    /// Most steps of a tile on the border of an image need no mask, and only a column's in a mask register is free.
    fn needs_masks(&self, step: Int<'c>) -> Flag<'c> {
        let Update { tile, part: Problem { code, .. }, panels, .. } = self.update;
        let which = usize::from(tile.columns.is_masked);
        let (side, masks) = ([&tile.rows, &tile.columns][which], panels[which][panels[which].len() - 1]);
        if tile.columns.is_masked && code.isa().has_mask_registers() {
            return code.flag(1);
        }
        let first = masks.offset(self.corner[which] * side.across + step * side.along);
        code.any(code.compare(
            first.load(self.size[which], side.across),
            Comparison::Equal,
            code.zeros(masks.element, 1),
        ))
    }

    /// The accumulators after one stage of one step. With masks, lanes that fail a constraint keep their values.
    fn advance(
        &self,
        sums: &[Value<'c>],
        rows: &[Problem<'c>],
        step: Int<'c>,
        (from, to): (NodeId, NodeId),
        has_masks: bool,
    ) -> Vec<Value<'c>> {
        let Update { tile, part, panels, .. } = self.update;
        let (code, Tile { columns, .. }, needed) = (part.code, tile, part.formula.cone(&[to], &[from]));
        let lanes = self.lanes();
        let unpack = |side: &Side, panels: &[Pointer<'c>], position: Int<'c>, count| {
            let read =
                |panel: &Pointer<'c>| panel.offset(position * side.across).offset(step * side.along).load(count, 1);
            let mask = panels.last().filter(|_| has_masks && side.is_masked).map(|bytes| {
                code.compare(code.broadcast(read(bytes), lanes.count), Comparison::Less, code.zeros(bytes.element, 1))
            });
            let values = side.values.iter().zip(panels).filter(|(node, _)| needed.contains(node));
            (values.map(|(&node, panel)| (node, read(panel))).collect_vec(), mask)
        };
        let starts = (0..self.size[1]).step_by(lanes.count as usize);
        let vectors =
            starts.map(|column| unpack(columns, &panels[1], self.corner[1] + column, lanes.count)).collect_vec();
        let update_row = |(row, sums): (usize, &[Value<'c>])| {
            // Rows that are not packed have no panels, and are read where they lie.
            let (scalars, row_mask) = unpack(&tile.rows, &panels[0], self.corner[0] + row as i64, 1);
            let source = rows[row].at(columns.reduction, step);
            let next = |(&sum, (vector, mask)): (_, &(Vec<_>, Option<_>))| {
                let next = source.evaluate(&[to], lanes, &[&vector[..], &scalars, &[(from, sum)]].concat())[0];
                mask.or(row_mask).map_or(next, |mask| code.builder().select(mask, next, sum))
            };
            sums.iter().zip(&vectors).map(next).collect_vec()
        };
        sums.chunks(vectors.len()).enumerate().flat_map(update_row).collect()
    }
}
