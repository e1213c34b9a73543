//! The innermost loop of a product, which keeps a tile of the output in registers.

use itertools::{Itertools, iproduct};

use super::{
    formula::{Kind, NodeId},
    pack::Side,
    problem::{Index, Lanes, Operand, Problem},
};
use crate::builder::Value;
use crate::lower::code::{CACHE_LINE, Inlining, Int, Pointer};

/// The most bytes of the reduction in one row of a panel.
pub const MOST_DEPTH_BYTES: i64 = 3072;

pub struct Tile {
    pub rows: Side,
    pub columns: Side,
    pub lanes: i64,
    /// The size of the widest value of a row.
    pub row_bytes: i64,
}

/// What a tile fetches for those after it, while its own arithmetic hides the wait.
pub struct Ahead<'c> {
    /// The next tile.
    pub output: Pointer<'c>,
    /// Each is fetched along the reduction.
    pub inputs: Vec<Operand<'c>>,
}

impl Tile {
    /// Cuts the formula into what each side can compute alone and the rest, and fits the rest to the registers.
    /// `None` if an input belongs to both sides, or a side has nothing to reuse.
    pub fn fit(problem: &Problem, [row, column, reduction]: [Index; 3]) -> Option<Self> {
        let formula = &problem.formula;
        let varies = |node, index| problem.varies(node, index);
        let is_packable = |&node: &NodeId| {
            let is_truth_value = formula.nodes[node].ty == problem.code.builder().integer_type(1);
            let is_invariant = formula.sources(&[node]).is_empty();
            !(varies(node, row) && varies(node, column) || is_truth_value || is_invariant)
        };
        let packable = (0..formula.nodes.len()).filter(is_packable).collect_vec();
        let needed = formula.cone(&[formula.result, formula.accumulator], &packable);
        let (packed, rest): (Vec<_>, Vec<_>) = needed.iter().partition(|node| packable.contains(node));
        let (column_values, row_values): (Vec<_>, Vec<_>) = packed.into_iter().partition(|&node| varies(node, column));
        let reads_input = rest.iter().any(|&node| node < formula.accumulator);
        if reads_input || formula.calls(&rest) || row_values.is_empty() || column_values.is_empty() {
            return None;
        }

        let is_invariant = |&node: &NodeId| formula.sources(&[node]).is_empty();
        let (invariants, varying): (Vec<_>, Vec<_>) = rest.into_iter().partition(is_invariant);
        let operations = varying.iter().filter(|&&node| formula.nodes[node].kind != Kind::Element).count();
        let temporaries = operations.saturating_sub(1).clamp(1, 2) + invariants.len().min(2);
        let free = problem.code.isa().vector_registers() - temporaries as i64;
        let (rows, vectors) = best_shape(free, row_values.len() as i64, column_values.len() as i64)?;

        let lanes = formula.lanes(problem.code, &needed);
        let row_bytes = row_values.iter().map(|&node| formula.nodes[node].bytes).max()?;
        // A row's values are broadcast one by one, so its panel can keep the order of its source. The extra line
        // spreads the rows over the cache's sets.
        let pitch = (MOST_DEPTH_BYTES + CACHE_LINE) / row_bytes;
        let (across, along) = if Side::is_contiguous(problem, &row_values, row) { (1, rows) } else { (pitch, 1) };
        let width = vectors * lanes;
        Some(Self {
            rows: Side { index: row, reduction, values: row_values, width: rows, across, along },
            columns: Side { index: column, reduction, values: column_values, width, across: 1, along: width },
            lanes,
            row_bytes,
        })
    }

    /// What tile `number` of a sweep fetches of the rows that are packed `next`.
    pub fn share_of_panel<'c>(&self, next: &Problem<'c>, number: Int<'c>) -> Vec<Operand<'c>> {
        let Side { index, reduction, ref values, width, .. } = self.rows;
        // A tile fetches once in each unrolled group of steps. If those are not in one line, tiles take turns.
        let turns = if Side::is_contiguous(next, values, reduction) { 1 } else { next.code.isa().tile_unrolling() };
        let spacing = if Side::is_contiguous(next, values, index) { width } else { 1 };
        let start = next.at(index, (number / turns * spacing).min(width - 1)).at(reduction, number % turns);
        Side::matrices(&start, values).into_iter().cloned().collect()
    }

    /// Updates the tile at the origin of `part`, or as much of it as `part` has, from a panel of each side.
    pub fn update<'c>(&self, part: &Problem<'c>, rows: &[Pointer<'c>], columns: &[Pointer<'c>], ahead: &Ahead<'c>) {
        let (code, output) = (part.code, part.output());
        let [(height, row_stride), (width, column_stride)] =
            [&self.rows, &self.columns].map(|side| (part.extents[side.index], output.strides[side.index]));
        let is_whole = height.equals(self.rows.width) & width.equals(self.columns.width) & column_stride.equals(1);

        // Any other tile is computed in a copy, padded as its panels are.
        let copy = code.stack(output.origin.element, self.rows.width * self.columns.width);
        let in_copy = |row: Int<'c>, column| copy.offset(row * self.columns.width + column);
        let in_output = |row: Int<'c>, column: Int<'c>| output.origin.offset(row * row_stride + column * column_stride);
        code.if_then(!is_whole, || {
            // With its length hidden, the loop over columns is not unrolled.
            code.range(0, code.int(self.columns.width).value()).each(|column| {
                code.range(0, self.rows.width).each(|row| {
                    in_copy(row, column).store(in_output(row.min(height - 1), column.min(width - 1)).load(1, 1), 1);
                });
            });
        });
        let tile = output.origin.or_else(is_whole, copy);
        let pitch = is_whole.select(row_stride, self.columns.width);
        code.function("tile", Inlining::Never, &[], |_| self.accumulate(part, [rows, columns], tile, pitch, ahead))
            .call(&[]);
        code.if_then(!is_whole, || {
            code.range(0, height).each(|row| {
                code.range(0, width).each(|column| in_output(row, column).store(in_copy(row, column).load(1, 1), 1));
            });
        });
    }

    fn accumulate<'c>(
        &self,
        part: &Problem<'c>,
        [rows, columns]: [&[Pointer<'c>]; 2],
        tile: Pointer<'c>,
        pitch: Int<'c>,
        ahead: &Ahead<'c>,
    ) {
        let code = part.code;
        let lanes = Lanes { along: self.columns.index, count: self.lanes };
        let places = iproduct!(0..self.rows.width, (0..self.columns.width).step_by(self.lanes as usize)).collect_vec();
        let address = |&(row, column): &(i64, i64)| tile.offset(pitch * row).offset(column);
        let mut accumulators = places.iter().map(|place| address(place).load(self.lanes, 1)).collect_vec();
        for row in 0..self.rows.width {
            let start = ahead.output.offset(part.output().strides[self.rows.index] * row);
            start.prefetch_run(self.columns.width);
            start.offset(self.columns.width - 1).prefetch(1);
        }

        let advance = |accumulators: Vec<Value<'c>>, step: Int<'c>| {
            let load = |side: &Side, panels: &[Pointer<'c>], position: i64, lanes| {
                let offset = step * side.along + position * side.across;
                let values = panels.iter().map(|panel| panel.offset(offset).load(lanes, 1));
                side.values.iter().copied().zip(values).collect_vec()
            };
            let starts = (0..self.columns.width).step_by(self.lanes as usize);
            let vectors = starts.map(|column| load(&self.columns, columns, column, self.lanes)).collect_vec();
            let update_row = |(row, accumulators): (i64, &[Value<'c>])| {
                let scalars = load(&self.rows, rows, row, 1);
                let next = |(&sum, vector)| part.step(sum, lanes, &[Vec::as_slice(vector), &scalars].concat());
                accumulators.iter().zip(&vectors).map(next).collect_vec()
            };
            (0..).zip(accumulators.chunks(vectors.len())).flat_map(update_row).collect()
        };
        let unrolling = code.isa().tile_unrolling();
        for (range, steps) in code.strips(part.extents[self.rows.reduction], &[unrolling, 1]) {
            accumulators = range.fold(&accumulators, |first, accumulators| {
                for input in ahead.inputs.iter().filter(|_| steps == unrolling) {
                    input.origin.offset(first * input.strides[self.rows.reduction]).prefetch(2);
                }
                (0..steps).map(|step| first + step).fold(accumulators.to_vec(), advance)
            });
        }
        places.iter().zip(accumulators).for_each(|(place, value)| address(place).store(value, 1));
    }
}

/// The rows, and the vectors in a row, that give the most results for each load.
///
/// A tile holds its accumulators, all its column values, and the values of one row. Its width is a power of two, as
/// the widths of many matrices are.
fn best_shape(registers: i64, row_values: i64, column_values: i64) -> Option<(i64, i64)> {
    let shapes = [1, 2, 4].map(|vectors| ((registers - vectors * column_values - row_values) / vectors, vectors));
    let results_per_load =
        |&(rows, vectors): &(i64, i64)| 1000 * rows * vectors / (rows * row_values + vectors * column_values);
    shapes.into_iter().filter(|&(rows, _)| rows > 0).max_by_key(results_per_load)
}
