//! The shape of the tile of a product's output that stays in registers, and what it takes from each side.

use itertools::Itertools;
use raise_passes::FloatMode;

use super::{formula::NodeId, group::Group, pack::Side, problem::Problem};
use crate::lower::code::CACHE_LINE;

/// The most bytes of the reduction in one row of a panel.
pub const MOST_DEPTH_BYTES: i64 = 3072;

pub struct Tile {
    pub rows: Side,
    pub columns: Side,
    pub lanes: i64,
    /// The size of the widest value of a row.
    pub row_bytes: i64,
    /// Whether several steps of its loop are written out.
    pub is_unrolled: bool,
    /// Rows of one input, which runs along memory and needs no computing, are read where they lie.
    pub packs_rows: bool,
}

impl Tile {
    /// Cuts the formula into what each side can compute alone and the rest, and fits the rest to the registers.
    /// `None` if an input belongs to both sides, or a side has nothing to reuse.
    pub fn fit(problem: &Problem, [rows, columns, depth]: &[Group; 3], mode: FloatMode) -> Option<Self> {
        let formula = &problem.formula;
        let varies = |node, group: &Group| problem.varies(node, &group.0);
        let is_invariant = |&node: &NodeId| formula.sources(&[node]).is_empty();
        let is_packable = |&node: &NodeId| {
            let is_truth_value = formula.nodes[node].ty == problem.code.builder().integer_type(1);
            !(varies(node, rows) && varies(node, columns) || is_truth_value || is_invariant(&node))
        };
        let packable = (0..formula.nodes.len()).filter(is_packable).collect_vec();
        let needed = formula.cone(&[formula.result, formula.accumulator], &packable);
        let (packed, rest): (Vec<_>, Vec<_>) = needed.iter().partition(|node| packable.contains(node));
        let (column_values, row_values): (Vec<_>, Vec<_>) = packed.into_iter().partition(|&node| varies(node, columns));
        let reads_input = rest.iter().any(|&node| node < formula.accumulator);
        if reads_input || formula.calls(&rest) || row_values.is_empty() || column_values.is_empty() {
            return None;
        }

        // A tile goes through the stages in turn, so it holds the values of only one.
        let shape = |(from, to)| {
            let stage = formula.cone(&[to], &[&packable[..], &[from]].concat());
            let count =
                |nodes: &[NodeId]| nodes.iter().filter(|&node| *node != from && stage.contains(node)).count() as i64;
            let (invariants, varying): (Vec<_>, Vec<_>) = rest.iter().partition(|node| is_invariant(node));
            let temporaries = (count(&varying) - 1).clamp(1, 2) + count(&invariants).min(2);
            best_shape(problem.code.isa().vector_registers() - temporaries, count(&row_values), count(&column_values))
        };
        let (height, vectors) =
            formula.steps().map(shape).min_by_key(|shape| shape.map(|(height, vectors)| height * vectors))??;

        let (lanes, reduction) = (formula.lanes(problem.code, &needed), depth.index());
        let row_bytes = row_values.iter().map(|&node| formula.nodes[node].bytes).max()?;
        let is_constrained =
            |group: &Group| problem.constraints.iter().any(|it| group.0.iter().any(|&at| it.motion.has(at)));
        let side = |group: &Group, values, [width, grain]: [i64; 2], [across, along]: [i64; 2]| {
            let is_masked = is_constrained(group) && is_constrained(depth);
            Side { index: group.index(), reduction, values, is_masked, width, grain, across, along }
        };
        // A row's values are broadcast one by one, so its panel can keep the order of its source. The extra line
        // spreads the rows over the cache's sets.
        let pitch = (MOST_DEPTH_BYTES + CACHE_LINE) / row_bytes;
        let order =
            if Side::runs_along(problem, &row_values, [rows.index(), reduction]) { [pitch, 1] } else { [1, height] };
        // LLVM would regroup or interleave the steps of any but a multiply-add, and spill.
        let is_plain = mode == FloatMode::Relaxed && formula.is_float() && formula.is_sum() && rest.len() <= 3;
        let is_unrolled = is_plain && problem.code.isa().has_fused_multiply_add();
        let (rows, width) = (side(rows, row_values, [height; 2], order), vectors * lanes);
        let is_ready =
            matches!(rows.values[..], [only] if problem.inputs().get(only).is_some_and(|it| it.is_dense(reduction)));
        let packs_rows = rows.is_masked || !depth.is_single() || !is_ready;
        let columns = side(columns, column_values, [width, lanes], [1, width]);
        Some(Self { rows, columns, lanes, row_bytes, is_unrolled, packs_rows })
    }

    /// Whether constraints rule out some steps of a sum, and not whole elements of the output.
    pub fn masks_steps(&self) -> bool {
        self.rows.is_masked || self.columns.is_masked
    }
}

/// The rows, and the vectors in a row, that give the most results for each load.
///
/// A tile holds its accumulators, all its column values, and the values of one row. Its width is a power of two, as
/// the widths of many matrices are.
fn best_shape(registers: i64, row_values: i64, column_values: i64) -> Option<(i64, i64)> {
    let shapes = [1, 2, 4].map(|vectors| ((registers - vectors * column_values - row_values) / vectors, vectors));
    let results_per_load =
        |&(rows, vectors): &(i64, i64)| 1000 * rows * vectors / (rows * row_values + vectors * column_values).max(1);
    shapes.into_iter().filter(|&(rows, _)| rows > 0).max_by_key(results_per_load)
}
