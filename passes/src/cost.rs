//! Which sizes are worth a kernel, and which are worth threads.

use std::cell::RefCell;
use std::collections::hash_map::{Entry, HashMap};

use itertools::Itertools;
use raise_isl::{PwAff, Set};
use raise_matchers::Match;
use raise_scop::{BinaryOp, Cause, Comparison, Element, Expr, ExprKind, Scop, Statement, Type, VarId};

use crate::graph::numbers;
use crate::number::Number;
use crate::prelude::Prelude;
use crate::schedule::{ParallelLoop, Scheduled};
use crate::{FloatMode, Options, Result};

/// Below this many iterations, the guard and the set-up of an operation cost more than it saves.
pub const OPERATION_WORK: i128 = 4096;
/// The same for one sum of floats, which the user's compiler must add up one by one.
const SUM_WORK: i128 = 128;
/// A product in which two loops together have fewer iterations, such as one of 3 by 3 matrices, reuses too little.
const FACE_WORK: i128 = 32;
/// Below this many iterations, handing a loop to other cores costs more than it saves.
const THREAD_WORK: i128 = 1 << 17;
/// With this many iterations in one call, it pays to start the threads too.
const START_WORK: i128 = 1 << 21;
/// The two as the runtime counts work.
const THREAD_UNITS: i64 = 4;
pub const START_UNITS: i64 = 64;
/// From this many terms on, a sum in plain loops gains from vectors.
pub const LONG_SUM: i64 = 64;
/// Below this many iterations, a nest is done before tiles or wider vectors can show.
const TILE_WORK: i128 = 1 << 16;
/// Tiles are vector code in the cache, so it takes more of their iterations to pay for threads.
const WAVEFRONT_WORK: i128 = 1 << 22;
/// Below this many iterations of its box, a factorisation or a table is hardly more than one block.
const STAGED_WORK: i128 = 1 << 16;
/// In shorter rows, the user's compiler does as well.
const TILE_ROW: i64 = 32;
/// How many iterations a costly call of the mathematics library is worth.
const CALL_WORK: i128 = 16;
/// From this many iterations on, an operation keeps several cores busy by itself.
const SHARED_OPERATION_WORK: i128 = 1 << 24;
/// From this many iterations on, a loop spreads evenly over the cores.
const BALANCED_ITERATIONS: i128 = 64;
/// With fewer iterations, the first touch of their private buffers takes longer than they do.
const BUFFERED_ITERATIONS: i128 = 32;

pub struct Worth {
    /// Whether each operation, tiling, parallel loop or vector loop is large enough for a kernel.
    pub gains: Vec<Expr>,
    /// Whether each parallel loop is large enough for threads.
    pub threads: Vec<Expr>,
    has_operations: bool,
}

/// How the loops of a statement from some depth on use memory.
pub struct Usage {
    /// Whether an element serves several iterations, or the loops gather windows.
    pub reuses: bool,
    /// Whether the statement sums, and the first of the loops just picks among independent problems.
    pub is_batched: bool,
    /// The counters that every array operand has.
    batch: Vec<VarId>,
}

/// The counters from `depth` on that a statement's target has, and the others.
pub fn kept_and_summed(statement: &Statement, depth: usize) -> (Vec<VarId>, Vec<VarId>) {
    statement.counters().skip(depth).partition(|counter| statement.target.mentions(*counter))
}

impl Usage {
    pub fn of(statement: &Statement, depth: usize) -> Self {
        let (inner, (kept, summed)) =
            (statement.counters().skip(depth).collect_vec(), kept_and_summed(statement, depth));
        let inputs = statement
            .value
            .elements()
            .filter(|it| **it != statement.target && inner.iter().any(|counter| it.mentions(*counter)));
        let inputs = inputs.collect_vec();
        let slides =
            |subscript: &Expr| [&kept, &summed].iter().all(|side| subscript.variables().any(|it| side.contains(&it)));
        let reuses = inputs
            .iter()
            .any(|it| !inner.iter().all(|counter| it.mentions(*counter)) || it.subscripts.iter().any(slides))
            || kept.len() >= 2 && summed.len() >= 2;
        let is_batch = |counter: &VarId| {
            inputs.len() >= 2
                && !summed.is_empty()
                && inputs.iter().all(|it| it.mentions(*counter) && !it.subscripts.iter().any(slides))
        };
        let batch = kept.iter().copied().filter(is_batch).collect_vec();
        Self { reuses, is_batched: inner.first().is_some_and(|first| batch.contains(first)), batch }
    }
}

/// The sizes for which a matched statement gains from a kernel, unless the user's compiler does as well at any.
pub fn of_operation(
    scop: &Scop,
    statement: &Statement,
    depth: usize,
    found: &Match,
    options: Options,
) -> Result<Option<Expr>> {
    if options.rule(found.tactic).is_some() {
        return Ok(Some(Expr::truth(true)));
    }
    let (usage, (kept, summed)) = (Usage::of(statement, depth), kept_and_summed(statement, depth));
    let is_reordered =
        statement.addends().is_some() && statement.value.ty.is_float() && options.float_mode == FloatMode::Relaxed;
    let work = match (kept.len(), summed.len()) {
        _ if usage.reuses => OPERATION_WORK,
        (0, 1) if is_reordered => SUM_WORK,
        (_, 1..) if is_reordered => OPERATION_WORK,
        (0, _) | (1, 0) => return Ok(None),
        _ => THREAD_WORK,
    };
    let extents = statement.counters().skip(depth).zip(extents(scop, statement, depth)?);
    let extents = extents
        .filter(|(counter, _)| !usage.reuses || !usage.batch.contains(counter))
        .map(|(_, extent)| extent)
        .collect_vec();
    let faces = extents.iter().cloned().combinations(2).filter(|_| extents.len() == 3 && usage.reuses);
    Ok(Some(faces.fold(reaches(&extents, work), |all, face| all.and(reaches(&face, FACE_WORK)))))
}

impl Worth {
    pub fn of(prelude: &mut Prelude, scheduled: &Scheduled, options: Options) -> Result<Self> {
        let sizes = Sizes::of(&prelude.scop);
        let (mut threads, mut gates) =
            (Vec::new(), scheduled.raised.iter().filter_map(|raised| raised.pays.clone()).collect_vec());
        for parallel in &scheduled.parallel {
            let is_large = |depth, work| sizes.are_large(&parallel.statements, depth, work);
            let pays =
                is_large(parallel.depth, if parallel.is_wavefront { SHARED_OPERATION_WORK } else { THREAD_WORK })?;
            let mut inside = scheduled.raised.iter().filter(|raised| parallel.statements.contains(&raised.statement));
            let is_wanted = if inside.any(|raised| raised.found.ranges().count() > 1) {
                if parallel.is_wavefront { pays } else { all([pays, is_better_outside(&sizes, parallel)?]) }
            } else {
                let pays = all([pays, parallel.is_wanted.clone()]);
                gates.push(all([pays.clone(), is_roomy(scheduled, parallel)?]));
                pays
            };
            let units = Number::select(is_large(0, START_WORK)?, START_UNITS, THREAD_UNITS);
            threads.push(Number::select(is_wanted, units, 0));
        }
        gates.extend(scheduled.tilings.iter().map(|tiling| tiling.pays[0].clone()));
        let mut are_shared = |work| {
            let threads = prelude.threads(work);
            prelude.define("threads", threads.at_least(2))
        };
        let threads =
            threads.into_iter().map(|work| if options.always { Expr::truth(true) } else { are_shared(work) }).collect();
        Ok(Self { gains: gates, threads, has_operations: !scheduled.raised.is_empty() })
    }

    /// Whether anything is large enough, and why no size is if none is.
    pub fn gate(self, options: Options) -> (Expr, Option<Cause>) {
        let objection = match (self.gains.is_empty(), self.has_operations) {
            (false, _) => Cause::TooSmall,
            (true, true) => Cause::AsFast,
            (true, false) => Cause::NoGain,
        };
        let gate = decide(any(self.gains), options);
        (gate.clone(), (gate == Expr::truth(false)).then_some(objection))
    }
}

fn decide(test: Expr, options: Options) -> Expr {
    if options.always { Expr::truth(true) } else { test }
}

/// Whether a product that feeds on its own results is worth blocks.
pub fn of_stages(scop: &Scop, statement: &Statement, depth: usize, options: Options) -> Result<Expr> {
    Ok(decide(reaches(&extents(scop, statement, depth)?, STAGED_WORK), options))
}

/// Whether tiling the loops of a statement from `depth` on is worth a kernel, and whether it is worth threads.
pub fn of_tiles(scop: &Scop, statement: &Statement, depth: usize, options: Options) -> Result<[Expr; 2]> {
    let extents = extents(scop, statement, depth)?;
    // The loops over a window or the components of a point are unrolled, and are no row.
    let row = extents[1..].iter().rfind(|extent| extent.as_int().is_none_or(|length| length >= TILE_ROW.into()));
    let is_wide = row.map_or(Expr::truth(false), |row| Number(row.clone()).at_least(TILE_ROW));
    let weight = if calls_library(statement) { CALL_WORK } else { 1 };
    Ok([TILE_WORK, WAVEFRONT_WORK]
        .map(|work| decide(all([reaches(&extents, work / weight), is_wide.clone()]), options)))
}

/// Whether a statement calls a function that costs as much as many plain statements.
pub fn calls_library(statement: &Statement) -> bool {
    statement.value.walk().any(|part| matches!(part.kind, ExprKind::Math(function, _) if function.is_costly()))
}

pub fn pays_for_threads(scop: &Scop, run: &[Statement], depth: usize) -> Result<Expr> {
    Sizes::of(scop).are_large(&numbers(run), depth, THREAD_WORK)
}

/// Remembers each [`extent`], which takes long where loops have strides.
struct Sizes<'a> {
    scop: &'a Scop,
    /// By the position of the statement and the depth of the loop.
    known: RefCell<HashMap<[usize; 2], Expr>>,
}

impl<'a> Sizes<'a> {
    fn of(scop: &'a Scop) -> Self {
        Self { scop, known: RefCell::default() }
    }

    fn members(&self, numbers: &[usize]) -> impl Iterator<Item = (usize, &'a Statement)> {
        self.scop.statements.iter().enumerate().filter(|(_, statement)| numbers.contains(&statement.number))
    }

    fn extent(&self, position: usize, depth: usize) -> Result<Expr> {
        Ok(match self.known.borrow_mut().entry([position, depth]) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(extent(self.scop, &self.scop.statements[position], depth)?).clone(),
        })
    }

    /// Whether the loops from `depth` on of any statement with one of these numbers do so much work.
    fn are_large(&self, numbers: &[usize], depth: usize, work: i128) -> Result<Expr> {
        let mut tests = Vec::new();
        for (position, statement) in self.members(numbers) {
            let extents: Vec<_> = (depth..statement.loops.len()).map(|it| self.extent(position, it)).try_collect()?;
            tests.push(reaches(&extents, if calls_library(statement) { work / CALL_WORK } else { work }));
        }
        Ok(any(tests))
    }
}

/// Whether a plain loop has iterations for several threads, and enough to pay for each one's copies of its buffers.
fn is_roomy(Scheduled { expanded, webs, cold, .. }: &Scheduled, parallel: &ParallelLoop) -> Result<Expr> {
    let members = expanded.statements.iter().filter(|it| parallel.statements.contains(&it.number));
    let is_buffer = |target: &Element| {
        let mut own = webs.iter().filter(|web| web.array == target.array && parallel.private.contains(&web.array));
        own.any(|web| target.subscripts.len() > web.depth)
    };
    let least = if members.clone().any(|it| is_buffer(&it.target)) { BUFFERED_ITERATIONS } else { 2 };
    let is_long = |member| Ok(reaches(&[extent(expanded, member, parallel.depth)?], least));
    members.filter(|it| !cold.contains(&it.number)).map(is_long).process_results(|tests| any(tests))
}

/// Whether threads should share a loop around operations, and not each operation.
fn is_better_outside(sizes: &Sizes, parallel: &ParallelLoop) -> Result<Expr> {
    let mut iterations = Vec::new();
    for (position, _) in sizes.members(&parallel.statements) {
        iterations.push(reaches(&[sizes.extent(position, parallel.depth)?], BALANCED_ITERATIONS));
    }
    let is_shared_inside = sizes.are_large(&parallel.statements, parallel.depth + 1, SHARED_OPERATION_WORK)?;
    Ok(any(iterations).or(Expr::select(is_shared_inside, Expr::truth(false), Expr::truth(true))))
}

/// The most iterations that each loop of a statement from `depth` on can have, in terms of the parameters.
pub fn extents(scop: &Scop, statement: &Statement, depth: usize) -> Result<Vec<Expr>> {
    (depth..statement.loops.len()).map(|level| extent(scop, statement, level)).collect()
}

pub fn extent(scop: &Scop, statement: &Statement, depth: usize) -> Result<Expr> {
    let (counter, inner) = (scop.variables.read(statement.loops[depth].variable), statement.counters().skip(depth));
    let [least, greatest] = scop.extremes(&counter, &statement.condition, inner)?;
    let count = greatest.sub(&least).add(&PwAff::constant(1));
    let most = scop.variables.values(&count, &Set::universe(), statement.counters()).dim_max(0);
    Ok(scop.variables.expression(&most, &Set::universe())?)
}

pub fn any(tests: impl IntoIterator<Item = Expr>) -> Expr {
    let tests = tests.into_iter().unique().collect_vec();
    if tests.contains(&Expr::truth(true)) {
        Expr::truth(true)
    } else {
        tests.into_iter().fold(Expr::truth(false), Expr::or)
    }
}

pub fn all<const N: usize>(tests: [Expr; N]) -> Expr {
    if tests.contains(&Expr::truth(false)) {
        Expr::truth(false)
    } else {
        tests.into_iter().fold(Expr::truth(true), Expr::and)
    }
}

/// Whether the product of `extents` is at least `work`. A small size fails on one comparison for each distinct extent.
pub fn reaches(extents: &[Expr], work: i128) -> Expr {
    let known =
        extents.iter().filter_map(Expr::as_int).fold(1, |product: i128, extent| product.saturating_mul(extent.max(0)));
    let unknown = extents.iter().filter(|extent| extent.as_int().is_none()).collect_vec();
    if known == 0 || known >= work || unknown.is_empty() {
        return Expr::truth(known >= work);
    }
    let rest = work as f64 / known as f64;
    let side = rest.powf(1.0 / unknown.len() as f64).round() as i128;
    let at_least = |extent: &Expr, bound| Expr::compare(Comparison::Ge, extent.clone(), Expr::index(bound));
    let distinct = unknown.iter().copied().unique().collect_vec();
    if let [only] = distinct[..] {
        return at_least(only, side);
    }
    // An inner bound may have no value while an outer loop is empty.
    let outer_run =
        distinct[..distinct.len() - 1].iter().map(|extent| at_least(extent, 1)).fold(Expr::truth(true), Expr::and);
    let factors = unknown.iter().map(|extent| (*extent).clone().convert(Type::F64));
    let product = factors.reduce(|a, b| Expr::binary(BinaryOp::Mul, a, b)).unwrap_or(Expr::zero(Type::F64));
    outer_run.and(any(distinct.iter().map(|extent| at_least(extent, side)))).and(Expr::compare(
        Comparison::Ge,
        product,
        Expr::float(Type::F64, rest),
    ))
}
