//! Which sizes are worth a kernel, and which are worth threads.

use itertools::Itertools;
use raise_scop::{BinaryOp, Cause, Comparison, Expr, ExprKind, Scop, Statement, Type};

use crate::prelude::Prelude;
use crate::schedule::{ParallelLoop, Scheduled};
use crate::{Options, Result};

/// Below this many iterations, the guard and the set-up of an operation cost more than it saves.
const OPERATION_WORK: i128 = 4096;
/// Below this many iterations, handing a loop to other cores costs more than it saves.
const THREAD_WORK: i128 = 1 << 17;
/// How many iterations a costly call of the mathematics library is worth.
const CALL_WORK: i128 = 16;
/// From this many iterations on, an operation keeps several cores busy by itself.
const SHARED_OPERATION_WORK: i128 = 1 << 24;
/// From this many iterations on, a loop spreads evenly over the cores.
const BALANCED_ITERATIONS: i128 = 64;

pub struct Worth {
    /// Whether any operation or parallel loop is large enough.
    pub gate: Expr,
    /// Whether each parallel loop is.
    pub threads: Vec<Expr>,
    has_candidate: bool,
}

impl Worth {
    pub fn of(prelude: &mut Prelude, scheduled: &Scheduled, options: Options) -> Result<Self> {
        let scop = &prelude.scop;
        let mut operations = Vec::new();
        for raised in &scheduled.raised {
            operations.push(is_large(scop, &[raised.statement], raised.depth, OPERATION_WORK)?);
        }
        let (mut threads, mut gates) = (Vec::new(), operations);
        for parallel in &scheduled.parallel {
            let pays = is_large(scop, &parallel.statements, parallel.depth, THREAD_WORK)?;
            if scheduled.raised.iter().any(|raised| parallel.statements.contains(&raised.statement)) {
                threads.push(pays.and(is_better_outside(scop, parallel)?));
            } else {
                gates.push(pays.clone());
                threads.push(pays);
            }
        }
        let has_candidate = !gates.is_empty();
        let decide = |test| if options.always { Expr::truth(true) } else { test };
        let threads = threads.into_iter().map(|test| prelude.define("threads", decide(test))).collect();
        Ok(Self { gate: decide(any(gates)), threads, has_candidate })
    }

    /// Why no size is worth a kernel, if none is.
    pub fn objection(&self) -> Option<Cause> {
        (self.gate == Expr::truth(false)).then_some(if self.has_candidate { Cause::TooSmall } else { Cause::NoGain })
    }
}

/// Whether a statement calls a function that costs as much as many plain statements.
pub fn calls_library(statement: &Statement) -> bool {
    statement.value.walk().any(|part| matches!(part.kind, ExprKind::Math(function, _) if function.is_costly()))
}

/// Whether the loops from `depth` on of any statement with one of these numbers do so much work.
fn is_large(scop: &Scop, numbers: &[usize], depth: usize, work: i128) -> Result<Expr> {
    let mut tests = Vec::new();
    for statement in scop.statements.iter().filter(|statement| numbers.contains(&statement.number)) {
        tests.push(reaches(
            &extents(scop, statement, depth)?,
            if calls_library(statement) { work / CALL_WORK } else { work },
        ));
    }
    Ok(any(tests))
}

/// Whether threads should share a loop around operations, and not each operation.
fn is_better_outside(scop: &Scop, parallel: &ParallelLoop) -> Result<Expr> {
    let mut iterations = Vec::new();
    for statement in scop.statements.iter().filter(|statement| parallel.statements.contains(&statement.number)) {
        iterations.push(reaches(&extents(scop, statement, parallel.depth)?[..1], BALANCED_ITERATIONS));
    }
    let is_shared_inside = is_large(scop, &parallel.statements, parallel.depth + 1, SHARED_OPERATION_WORK)?;
    Ok(any(iterations).or(Expr::select(is_shared_inside, Expr::truth(false), Expr::truth(true))))
}

/// Whether the loops of a statement from `depth` on can be large enough for an operation.
pub fn may_gain(scop: &Scop, statement: &Statement, depth: usize) -> Result<bool> {
    Ok(reaches(&extents(scop, statement, depth)?, OPERATION_WORK) != Expr::truth(false))
}

/// The most iterations that each loop of a statement from `depth` on can have, in terms of the parameters.
fn extents(scop: &Scop, statement: &Statement, depth: usize) -> Result<Vec<Expr>> {
    let extent = |(position, counter)| {
        let inner = statement.counters().skip(position);
        let [least, greatest] = scop.extremes(&scop.variables.read(counter), &statement.condition, inner)?;
        let count = greatest.sub(&least).add(&raise_isl::PwAff::constant(1));
        let most = scop.variables.values(&count, &raise_isl::Set::universe(), statement.counters()).dim_max(0);
        Ok(scop.variables.expression(&most, &raise_isl::Set::universe())?)
    };
    statement.counters().enumerate().skip(depth).map(extent).collect()
}

fn any(tests: impl IntoIterator<Item = Expr>) -> Expr {
    let tests = tests.into_iter().unique().collect_vec();
    if tests.contains(&Expr::truth(true)) {
        Expr::truth(true)
    } else {
        tests.into_iter().fold(Expr::truth(false), Expr::or)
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
