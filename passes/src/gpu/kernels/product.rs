//! A contraction over any operations, or a convolution, in tiles of shared memory and registers.
//!
//! A block owns a square of results, and each of its threads some of them, which take their terms in the source's order.

use itertools::{Itertools, iproduct};
use raise_scop::{BinaryOp, Element, Expr, ExprKind, Scop, Statement, VarId};

use super::{Kernels, Scratch, THREADS, below, when};
use crate::draft::existence;
use crate::gpu::space::{Range, boxed, is_below, volume};
use crate::number::Number;
use crate::operations::{Instance, element_at, value_at};
use crate::plan::{Node, Storage};
use crate::{Result, cost};

/// The threads along each side of a block, and the results that each has along that side.
const SPREAD: i64 = 16;
const REGISTERS: i64 = 4;
const SIDE: i64 = SPREAD * REGISTERS;
/// The terms that are in shared memory at once.
const DEPTH: i64 = 16;
/// More would not fit there.
const MOST_TILES: usize = 4;

/// The counters of a contraction by their roles.
pub struct Sides {
    batch: Vec<VarId>,
    /// The rows, and the columns, along which the output lies.
    faces: [Vec<VarId>; 2],
    summed: Vec<VarId>,
}

impl Sides {
    pub fn of(scop: &Scop, statement: &Statement, depth: usize) -> Result<Option<Self>> {
        let (kept, summed) = cost::kept_and_summed(statement, depth);
        let inputs = moving(statement, &summed);
        let column =
            statement.target.subscripts.last().into_iter().flat_map(Expr::variables).filter(|it| kept.contains(it));
        let Some(column) = column.last() else { return Ok(None) };
        let [left, right] = [false, true].map(|wanted| {
            let is_spread = |input: &&&Element| kept.iter().any(|counter| input.mentions(*counter));
            inputs.iter().filter(is_spread).find(|input| input.mentions(column) == wanted)
        });
        let Some((left, right)) = left.zip(right) else { return Ok(None) };
        let role = |counter: &VarId| (left.mentions(*counter), right.mentions(*counter));
        let faces =
            [(true, false), (false, true)].map(|own| kept.iter().copied().filter(|it| role(it) == own).collect_vec());
        let batch = kept.iter().copied().filter(|counter| !faces.concat().contains(counter)).collect();
        let sides = Self { batch, faces, summed };
        for (counters, least) in [(&sides.faces[0], SPREAD), (&sides.faces[1], SPREAD), (&sides.summed, REGISTERS)] {
            if is_below(scop, statement, counters, least.into())? {
                return Ok(None);
            }
        }
        Ok(Some(sides))
    }

    /// The inputs that go through shared memory, each with the face that it moves along.
    fn tiled<'a>(&self, statement: &'a Statement) -> Vec<(&'a Element, usize)> {
        let face = |input: &'a Element| {
            let along = self.faces.iter().positions(|face| face.iter().any(|counter| input.mentions(*counter)));
            Some((input, along.exactly_one().ok()?))
        };
        moving(statement, &self.summed).into_iter().filter_map(face).take(MOST_TILES).collect()
    }
}

fn moving<'a>(statement: &'a Statement, summed: &[VarId]) -> Vec<&'a Element> {
    statement.value.elements().filter(|input| summed.iter().any(|counter| input.mentions(*counter))).unique().collect()
}

/// One block's share of a contraction.
struct Block {
    batch: Instance,
    faces: [Vec<Range>; 2],
    summed: Vec<Range>,
    /// The flat index of its first row and its first column.
    corner: [Number; 2],
}

impl Kernels<'_> {
    pub(super) fn product(&mut self, statement: &Statement, depth: usize, sides: &Sides) -> Result<()> {
        let (scop, tiled) = (&self.prelude.scop, sides.tiled(statement));
        let [batch, rows, columns, summed] = [&sides.batch, &sides.faces[0], &sides.faces[1], &sides.summed]
            .map(|counters| Range::all(scop, statement, depth, counters));
        let ranges = [batch?, rows?, columns?, summed?];
        let whole = boxed(scop, ranges.iter().flatten(), &existence(scop, statement, depth))?;
        let without = |counters: &[VarId]| scop.variables.project_out(&statement.condition, counters.iter().copied());
        let is_result = scop.variables.condition(&without(&sides.summed), &whole)?;
        let is_read = [1, 0].map(|other| scop.variables.condition(&without(&sides.faces[other]), &whole));
        let is_read = is_read.into_iter().try_collect::<_, Vec<_>, _>()?;
        // A result that does not exist may take terms too, if those can do no harm.
        let is_harmless = statement.value.walk().all(|part| match &part.kind {
            ExprKind::Element(read) => *read == statement.target || tiled.iter().any(|(input, _)| *input == read),
            ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..) | ExprKind::Math(..) => false,
            _ => true,
        });
        let known = if is_harmless { whole.intersect(&without(&sides.summed)) } else { whole };
        let is_term = scop.variables.condition(&statement.condition, &known)?;

        let [batch, rows, columns, summed] = ranges.map(|ranges| self.sized(ranges));
        let tiles = [&rows, &columns].map(|face| self.on_host("tiles", volume(face).div_ceil(SIDE)));
        let (extents, mut body) = ([volume(&batch), tiles[0].clone(), tiles[1].clone()], Vec::new());
        let indices = self.split(self.block.into(), &extents, &mut body);
        let corner = [1, 2].map(|at| self.define("corner", indices[at].clone() * SIDE, &mut body));
        let block =
            Block { batch: self.point(indices[0].clone(), &batch, &mut body), faces: [rows, columns], summed, corner };

        let own = self.split(self.thread.into(), &[SPREAD.into(), SPREAD.into()], &mut body);
        let [rows, columns] = [0, 1].map(|face| {
            let places = (0..REGISTERS).map(|register| own[face].clone() + register * SPREAD);
            places.map(|place| (self.on_face(&block, face, &place, &mut body), place)).collect_vec()
        });
        let mut results = Vec::new();
        for ((row, down), (column, along)) in iproduct!(&rows, &columns) {
            let point: Instance = [&block.batch, row, column].into_iter().flat_map(Instance::clone).collect();
            let is_inside =
                |face: usize, place| below(&(block.corner[face].clone() + place), volume(&block.faces[face]));
            let exists = is_inside(0, down).and(is_inside(1, along)).and(value_at(&is_result, &point));
            let (sum, target) =
                (self.array("sum", statement.value.ty, Storage::Local, &[]), element_at(&statement.target, &point));
            body.push(
                sum.set([], Expr::select(exists.clone(), self.prelude.scop.read(target.clone()), Expr::zero(sum.ty))),
            );
            results.push((
                sum,
                point,
                [down, along],
                Node::when(exists, vec![Node::Assign { target, value: sum.read([]) }]),
            ));
        }

        let terms = self.on_host("terms", volume(&block.summed));
        body.push(self.repeat([0.into(), terms.clone()], DEPTH, |it, first, body| {
            let count = it.define("count", (terms - &first).min(DEPTH), body);
            let load = |(input, face): &(&Element, usize)| {
                it.load(&block, input, *face, &is_read[*face], [&first, &count], body)
            };
            let shared = tiled.iter().map(load).collect_vec();
            body.push(Node::Barrier);
            body.push(it.repeat([0.into(), count], 1, |it, step, body| {
                let term = it.point(first + &step, &block.summed, body);
                for (sum, point, places, _) in &results {
                    let mut value = statement.value.clone();
                    value.replace(&mut |part| match &part.kind {
                        ExprKind::Element(read) if *read == statement.target => Some(sum.read([])),
                        ExprKind::Element(read) => {
                            let position = tiled.iter().position(|(input, _)| *input == read)?;
                            Some(shared[position].read([step.clone(), places[tiled[position].1].clone()]))
                        }
                        _ => None,
                    });
                    let point = point.clone().into_iter().chain(term.clone()).collect();
                    body.extend(when(value_at(&is_term, &point), vec![sum.set([], value_at(&value, &point))]));
                }
            }));
            body.push(Node::Barrier);
        }));
        body.extend(results.into_iter().map(|(.., store)| store));
        self.launch("product", extents.into_iter().fold(1.into(), |all, next| all * next), THREADS, body);
        Ok(())
    }

    /// The counters at a place along the block's rows or columns. Past the end, the last ones repeat.
    fn on_face(&mut self, block: &Block, face: usize, place: &Number, nodes: &mut Vec<Node>) -> Instance {
        let flat = (block.corner[face].clone() + place).min(volume(&block.faces[face]) - 1);
        self.point(flat, &block.faces[face], nodes)
    }

    /// Fills a new tile with an input, for so many terms from the `first`. Neighbouring threads read along its rows.
    fn load(
        &mut self,
        block: &Block,
        input: &Element,
        face: usize,
        is_read: &Expr,
        [first, count]: [&Number; 2],
        nodes: &mut Vec<Node>,
    ) -> Scratch {
        let value = self.prelude.scop.read(input.clone());
        // The odd length keeps a column from lying in one bank.
        let tile = self.array("tile", value.ty, Storage::Shared, &[DEPTH, SIDE + 1]);
        let column = input.subscripts.last().into_iter().flat_map(Expr::variables).collect_vec();
        let lies_along_face = block.faces[face].iter().any(|range| column.contains(&range.counter));
        nodes.push(self.repeat([self.thread.into(), (DEPTH * SIDE).into()], THREADS, |it, flat, body| {
            let sizes = if lies_along_face { [DEPTH, SIDE] } else { [SIDE, DEPTH] };
            let mut indices = it.split(flat, &sizes.map(Number::from), body);
            indices.rotate_left(usize::from(!lies_along_face));
            let (mut point, mut load) = (block.batch.clone(), Vec::new());
            point.extend(it.on_face(block, face, &indices[1], &mut load));
            point.extend(it.point(first.clone() + &indices[0], &block.summed, &mut load));
            let exists = value_at(&is_read.clone().and(it.memory.holds(input)), &point);
            let is_needed = below(&indices[0], count);
            load.push(tile.set(indices, Expr::select(exists, value_at(&value, &point), Expr::zero(value.ty))));
            body.extend(when(is_needed, load));
        }));
        tile
    }
}
