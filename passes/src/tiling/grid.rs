//! The loops over tiles, whose sizes follow from the caches, the threads and the extents.
//!
//! The first member of the band goes to the threads. Along the second, a tile takes as many slices as fill half of the
//! second-level cache, where they stay through all its time steps. A row is cut only if its neighbours would not stay
//! in the first.

use itertools::Itertools;
use raise_isl::{PwAff, Set};
use raise_scop::{Expr, Role, Scop, Statement, Type, VarId};

use super::Tiling;
use crate::number::{Number, define};
use crate::operations::{Instance, value_at};
use crate::plan::{Fact, Loop, Node, Parallel};
use crate::prelude::Prelude;
use crate::{Options, Result, cost};

/// With more time steps in a tile, loading it is no longer what takes the time.
const MOST_STEPS: i64 = 64;
/// Sizes are multiples of this where they can be, so that vectors across rows are full.
const GRAIN: i64 = 16;
/// The side of a tile in a dimension that is neither among the first two nor along memory.
const SIDE: i64 = 24;
/// Shorter pieces of a row cost more at their ends than a longer pipeline gains.
const LEAST_ROW: i64 = 256;
/// A thread waits for the one before it at the start, so each takes at least so many tiles.
const TILES_PER_THREAD: i64 = 4;
const UNLIMITED: i64 = 1 << 40;
/// With `--always`, small sizes must take every path.
const TINY: [i64; 3] = [3, GRAIN + 2, 3 * GRAIN + 5];

pub struct Grid<'a> {
    tiling: &'a Tiling,
    /// Without the loops around the tiling.
    statements: Vec<Statement>,
    /// The first and the last time of a tile, in each member.
    bounds: Vec<[VarId; 2]>,
    /// The counters of the loops around.
    outer: &'a Instance,
}

impl<'a> Grid<'a> {
    pub fn new(scop: &mut Scop, tiling: &'a Tiling, outer: &'a Instance) -> Self {
        let members = scop.statements.iter().filter(|statement| tiling.statements().contains(&statement.number));
        let statements = members.map(|it| Statement { loops: it.loops[tiling.depth..].into(), ..it.clone() }).collect();
        let bounds = |_| ["first", "last"].map(|name| scop.variables.add(name, Type::INDEX, Role::Counter));
        Self { tiling, statements, bounds: tiling.times[0].1.iter().map(bounds).collect(), outer }
    }

    /// The statements within the bounds of a tile.
    pub fn tile(&self, scop: &Scop) -> Result<Vec<Statement>> {
        let clip =
            |it: &Statement| Ok(Statement { condition: self.within(scop, it, self.bounds.len())?, ..it.clone() });
        self.statements.iter().map(clip).collect()
    }

    /// What the loops of a tile may take for granted.
    pub fn context(&self, scop: &Scop) -> Set {
        let ordered = self.bounds.iter().map(|ends| ends.map(|end| PwAff::parameter(scop.variables.name(end))));
        ordered.fold(Set::universe(), |all, [first, last]| all.intersect(&first.le_set(&last)))
    }

    /// The loops that run the nodes of a `tile` for each.
    pub fn around(&self, prelude: &mut Prelude, tile: Vec<Node>, options: Options) -> Result<Vec<Node>> {
        let mut nodes = Vec::new();
        let [steps, slices] = [0, 1].map(|member| self.range(&mut prelude.scop, member, 0, &mut nodes));
        let ([start, steps], [origin, _]) = (steps?, slices?);
        let worthwhile = prelude.define("threads", self.tiling.pays[1].clone());
        let sizes: Vec<Number> = if options.always {
            (0..self.bounds.len()).map(|member| TINY[member.min(2)].into()).collect()
        } else {
            self.sizes(prelude, &steps, &worthwhile, &mut nodes)?
        };
        let scop = &mut prelude.scop;

        let mut body = tile;
        for member in (2..self.bounds.len()).rev() {
            let mut before = Vec::new();
            let [least, extent] = self.range(scop, member, member, &mut before)?;
            let count = define(scop, "tiles", extent.clone().div_ceil(&sizes[member]), &mut before);
            let size = define(scop, "size", extent.div_ceil(&count), &mut before);
            before.push(Node::For(self.along(scop, member, [least, size], [0.into(), count], body)));
            body = before;
        }
        let mut row = Vec::new();
        let [least, extent] = self.range(scop, 1, 1, &mut row)?;
        let skipped = (least - &origin).max(0);
        let numbers = [skipped.clone() / &sizes[1], (skipped + extent).div_ceil(&sizes[1])];
        row.push(Node::For(self.along(scop, 1, [origin, sizes[1].clone()], numbers, body)));
        let rows = self.along(scop, 0, [start, sizes[0].clone()], [0.into(), steps.div_ceil(&sizes[0])], row);
        let (private, is_wavefront) = (self.tiling.private.clone(), self.tiling.is_wavefront);
        nodes.push(Node::For(Loop {
            parallel: Some(Parallel { worthwhile, private, worker: None, is_wavefront }),
            ..rows
        }));
        Ok(nodes)
    }

    /// The size of a tile in the first two members, and the greatest in the others.
    fn sizes(
        &self,
        prelude: &mut Prelude,
        steps: &Number,
        worthwhile: &Expr,
        nodes: &mut Vec<Node>,
    ) -> Result<Vec<Number>> {
        let (scop, members) = (&prelude.scop, self.bounds.len());
        let deepest = scop.statements.iter().find(|statement| statement.number == self.tiling.times[0].0);
        let extents = deepest.map(|it| cost::extents(scop, it, self.tiling.depth)).transpose()?.unwrap_or_default();
        let extents = extents.into_iter().map(|extent| Number(extent).max(1)).collect_vec();
        let streams =
            self.statements.iter().flat_map(Statement::elements).filter(|it| it.subscripts.len() + 1 >= members);
        let arrays = streams.map(|element| element.array).filter(|array| !self.tiling.private.contains(array)).unique();
        let bytes = arrays.map(|array| i64::from(scop.array(array).element.size())).sum::<i64>().max(1);

        let threads = prelude.all_threads(worthwhile);
        let [first_cache, second_cache] =
            [1, 2].map(|level| Number(prelude.ask(Fact::Cache(level, worthwhile.clone()))));
        let mut named = |hint, value| define(&mut prelude.scop, hint, value, nodes);
        // A grid of one row has no neighbours to leave room for.
        let room = if extents.len() == 2 { first_cache } else { first_cache / 2 };
        let row = named("row", (room / bytes).max(LEAST_ROW));
        let most = |member: usize| if member + 1 == extents.len() { row.clone() } else { SIDE.into() };
        let side = |(member, extent): (usize, &Number)| {
            if member < members {
                extent.clone().div_ceil(extent.clone().div_ceil(most(member)))
            } else {
                extent.clone()
            }
        };
        let fitting =
            extents.iter().enumerate().skip(2).map(side).fold(second_cache / (2 * bytes), |all, side| all / side);
        let is_pipeline = Expr::truth(self.tiling.is_wavefront).and(threads.clone().at_least(2));
        let share = extents[1].clone() / (threads.clone() * TILES_PER_THREAD);
        let share = named("share", Number::select(is_pipeline, share, UNLIMITED));
        let (height, width) = match extents.len() {
            2 => (MOST_STEPS.into(), share.max(LEAST_ROW).min(&row)),
            _ => (share.clone().min(MOST_STEPS).max(2), share.min(fitting).max(2)),
        };
        // A tile that holds all slices must not be cut by the skew.
        let width = named("width", width);
        let width = Number::select(width.clone().at_least(&extents[1]), UNLIMITED, width);
        let rows = steps.clone().div_ceil(height * &threads) * &threads;
        let [height, width] = [named("height", steps.clone().div_ceil(rows)), named("width", width)];
        let rounded = |size: Number, least: i64, up: i64| {
            Number::select(size.clone().at_least(least), (size.clone() + up) / GRAIN * GRAIN, size)
        };
        let height = if extents.len() == 2 { named("height", rounded(height, 3 * GRAIN, GRAIN - 1)) } else { height };
        Ok([height, named("width", rounded(width, GRAIN, 0))].into_iter().chain((2..members).map(most)).collect())
    }

    /// The loop over the tiles with these `numbers`, where tile 0 starts at `origin`.
    fn along(
        &self,
        scop: &mut Scop,
        member: usize,
        [origin, size]: [Number; 2],
        numbers: [Number; 2],
        body: Vec<Node>,
    ) -> Loop {
        let (counter, [first, last]) = (scop.variables.add("tile", Type::INDEX, Role::Counter), self.bounds[member]);
        let ends = [(first, origin + size.clone() * counter), (last, size + first - 1)];
        let ends = ends.map(|(variable, value)| Node::Define { variable, value: value.0 });
        Loop::serial(counter, numbers, 1, ends.into_iter().chain(body).collect())
    }

    /// Defines the least time in a member and a positive extent that cover the tile of the first `known` members.
    fn range(&self, scop: &mut Scop, member: usize, known: usize, nodes: &mut Vec<Node>) -> Result<[Number; 2]> {
        let (mut lows, mut highs) = (Vec::new(), Vec::new());
        for statement in &self.statements {
            let condition = self.within(scop, statement, known)?.remove_divs().coalesce();
            let [low, high] = scop.bounds(&self.times(statement)[member], &condition, statement.counters())?;
            lows.push(value_at(&low, self.outer));
            highs.push(value_at(&high, self.outer));
        }
        let extreme = |values: Vec<Expr>, join: fn(Number, Number) -> Number| {
            values.into_iter().unique().map(Number).reduce(join).unwrap_or(0.into())
        };
        let least = define(scop, "least", extreme(lows, Number::min), nodes);
        Ok([least.clone(), define(scop, "extent", (extreme(highs, Number::max) - least + 1).max(1), nodes)])
    }

    fn times(&self, statement: &Statement) -> &[Expr] {
        self.tiling.times_of(statement).unwrap_or_default()
    }

    /// The condition of a statement within the bounds of the first `count` members.
    fn within(&self, scop: &Scop, statement: &Statement, count: usize) -> Result<Set> {
        let mut condition = statement.condition.clone();
        for (time, ends) in self.times(statement).iter().zip(&self.bounds).take(count) {
            let (time, [first, last]) =
                (scop.function(time)?, ends.map(|end| PwAff::parameter(scop.variables.name(end))));
            condition = condition.intersect(&first.le_set(&time)).intersect(&time.le_set(&last));
        }
        Ok(condition)
    }
}
