//! A block for each tile of a stencil or a transposition, which first loads what it reads into shared memory.

use std::collections::BTreeMap;

use itertools::Itertools;
use raise_isl::Set;
use raise_scop::{ArrayId, Element, Expr, Polynomial, Scop, Statement, VarId};

use super::{Kernels, THREADS, when};
use crate::Result;
use crate::gpu::Job;
use crate::gpu::space::Range;
use crate::number::Number;
use crate::plan::{Node, Storage};

/// Along a row: one warp.
const WIDTH: i64 = 32;
/// For all the arrays of a block together, so that several blocks fit a multiprocessor.
const MOST_SHARED_BYTES: i64 = 24 << 10;
/// With fewer reads of each element, the cache does as well.
const LEAST_READS: i64 = 3;

/// A subscript without its offset: the side of the tile that moves it, and what is the same throughout the block.
type Axis = (Option<usize>, Expr);

/// The reads of an array that differ only by offsets within constant bounds.
struct Window {
    reads: Vec<Element>,
    offsets: Vec<[i64; 2]>,
    /// How many times a thread reads it.
    uses: i64,
}

impl Kernels<'_> {
    /// Launches the job, unless nothing would gain from shared memory. The last of the `ranges` walks along rows.
    pub(super) fn in_tiles(&mut self, job: &Job, ranges: &[Range]) -> Result<bool> {
        let (outer, sides) = ranges.split_at(ranges.len().saturating_sub(2));
        let lengths: &[i64] = if sides.len() == 2 { &[THREADS / WIDTH, WIDTH] } else { &[THREADS] };
        let is_slanted = ranges.iter().flat_map(|it| it.least.variables()).any(|it| job.threads.contains(&it));
        let is_short = |row: &Range| row.extent.as_int().is_some_and(|extent| extent < (WIDTH / 2).into());
        if is_slanted || sides.last().is_none_or(is_short) {
            return Ok(false);
        }
        let (mut room, mut chosen) = (MOST_SHARED_BYTES, Vec::new());
        for ((array, axes), window) in windows(&self.prelude.scop, job, sides)? {
            let size = |((side, _), [low, high]): (&Axis, &[i64; 2])| side.map_or(1, |at| lengths[at]) + high - low;
            let sizes = axes.iter().zip(&window.offsets).map(size).collect_vec();
            let bytes = sizes
                .iter()
                .fold(self.prelude.scop.array(array).element.size().into(), |all: i64, it| all.saturating_mul(*it));
            let along_row = axes.iter().position(|(side, _)| *side == Some(sides.len() - 1));
            let is_turned =
                along_row.is_some_and(|at| at + 1 < axes.len()) && axes.last().is_some_and(|it| it.0.is_some());
            if bytes <= room && (is_turned || along_row.is_some() && window.uses >= LEAST_READS) {
                room -= bytes;
                chosen.push((array, axes, window, sizes));
            }
        }
        if chosen.is_empty() {
            return Ok(false);
        }

        let mut extents = outer.iter().map(|range| Number::from(range.extent.clone())).collect_vec();
        for (side, length) in sides.iter().zip(lengths) {
            extents.push(self.on_host("tiles", Number::from(side.extent.clone()).div_ceil(*length)));
        }
        let (mut body, mut statements) = (Vec::new(), job.statements.clone());
        let mut tiles = self.split(self.block.into(), &extents, &mut body);
        let places = self.split(self.thread.into(), &lengths.iter().map(|it| (*it).into()).collect_vec(), &mut body);
        let mut corner = Vec::new();
        for ((side, length), (tile, place)) in
            sides.iter().zip(lengths).zip(tiles.split_off(outer.len()).into_iter().zip(places))
        {
            let first = self.define("corner", tile * *length + side.least.clone(), &mut body);
            body.push(Node::Define { variable: side.counter, value: (first.clone() + place).0 });
            corner.push(first);
        }
        body.extend(
            outer.iter().zip(tiles).map(|(it, index)| Node::Define { variable: it.counter, value: it.at(index).0 }),
        );

        for (array, axes, window, sizes) in chosen {
            let start = |((side, rest), [low, _]): (Axis, &[i64; 2])| {
                side.map_or(0.into(), |at| corner[at].clone()) + rest + *low
            };
            let origin = axes.into_iter().zip(&window.offsets).map(start).collect_vec();
            let tile = self.array("tile", self.prelude.scop.array(array).element, Storage::Shared, &sizes);
            body.push(self.repeat(
                [self.thread.into(), sizes.iter().product::<i64>().into()],
                THREADS,
                |it, flat, body| {
                    let place = it.split(flat, &sizes.iter().map(|size| (*size).into()).collect_vec(), body);
                    let subscripts =
                        place.iter().zip(&origin).map(|(index, origin)| (index.clone() + origin).0).collect();
                    let source = Element { array, subscripts };
                    body.extend(when(it.memory.holds(&source), vec![tile.set(place, it.prelude.scop.read(source))]));
                },
            ));
            let mut in_tile = |element: &mut Element| {
                if window.reads.contains(element) {
                    *element = tile.at(element
                        .subscripts
                        .iter()
                        .zip(&origin)
                        .map(|(it, origin)| Number::from(it.clone()) - origin));
                }
            };
            statements.iter_mut().for_each(|statement| statement.value.edit_elements(&mut in_tile));
        }
        body.push(Node::Barrier);
        body.extend(self.of_one_thread(job, statements)?);
        self.launch("tiles", extents.into_iter().fold(1.into(), |all, next| all * next), THREADS, body);
        Ok(true)
    }
}

/// The windows on the arrays that a job only reads.
fn windows(scop: &Scop, job: &Job, sides: &[Range]) -> Result<BTreeMap<(ArrayId, Vec<Axis>), Window>> {
    let (mut windows, mut unbounded) = (BTreeMap::new(), Vec::new());
    for statement in &job.statements {
        let serial = statement.counters().skip(job.depth).filter(|it| !job.threads.contains(it)).collect_vec();
        let is_input = |read: &&Element| job.statements.iter().all(|it| it.target.array != read.array);
        for read in statement.value.elements().filter(is_input).unique() {
            let parts: Vec<_> =
                read.subscripts.iter().map(|it| axis(scop, statement, it, sides, &serial)).try_collect()?;
            let Some(parts) = parts.into_iter().collect::<Option<Vec<_>>>() else {
                unbounded.push(read.array);
                continue;
            };
            let (axes, offsets): (_, Vec<_>) = parts.into_iter().unzip();
            let uses = offsets.iter().fold(1, |all: i64, [low, high]| all.saturating_mul(high - low + 1));
            let window = windows.entry((read.array, axes)).or_insert(Window {
                reads: Vec::new(),
                offsets: offsets.clone(),
                uses: 0,
            });
            window
                .offsets
                .iter_mut()
                .zip(offsets)
                .for_each(|(all, own)| *all = [all[0].min(own[0]), all[1].max(own[1])]);
            window.uses = window.uses.saturating_add(uses);
            window.reads.push(read.clone());
        }
    }
    // Another statement may spell the same element with a longer loop.
    windows.retain(|(array, _), _| !unbounded.contains(array));
    Ok(windows)
}

/// A subscript as an axis and the bounds of its offset, which is a constant plus `serial` counters.
fn axis(
    scop: &Scop,
    statement: &Statement,
    subscript: &Expr,
    sides: &[Range],
    serial: &[VarId],
) -> Result<Option<(Axis, [i64; 2])>> {
    let Ok(side) = sides.iter().positions(|side| subscript.variables().contains(&side.counter)).at_most_one() else {
        return Ok(None);
    };
    let whole = Polynomial::of(
        &(Number::from(subscript.clone()) - side.map_or(0.into(), |at| Number::from(sides[at].counter))).0,
    );
    let is_offset = |atoms: &[Expr]| atoms.iter().flat_map(Expr::variables).all(|it| serial.contains(&it));
    let terms = whole.terms().filter(|(atoms, _)| is_offset(atoms));
    let offset =
        terms.fold(Polynomial::default(), |sum, (atoms, factor)| &sum + &Polynomial::term(atoms.into(), factor));
    let rest = (&whole - &offset).to_expr();
    if rest.variables().any(|it| serial.contains(&it) || sides.iter().any(|side| side.counter == it)) {
        return Ok(None);
    }
    let bounds = match offset.as_constant() {
        Some(constant) => [Some(constant); 2],
        None => {
            let [least, greatest] = scop.extremes(&offset.to_expr(), &statement.condition, statement.counters())?;
            let constant = |bound| scop.variables.expression(&bound, &Set::universe()).map(|it| it.as_int());
            [constant(least)?, constant(greatest)?]
        }
    };
    let [low, high] = bounds.map(|bound| bound.and_then(|it| i32::try_from(it).ok()).map(i64::from));
    Ok(low.zip(high).map(|(low, high)| ((side, rest), [low, high])))
}
