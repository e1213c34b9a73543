//! Boxes of counters, which threads take by one flat index.

use itertools::Itertools;
use raise_isl::{PwAff, Set};
use raise_scop::{Expr, Scop, Statement, VarId};

use crate::Result;
use crate::number::Number;

/// The values of a counter in one iteration of the host's loops.
#[derive(Clone)]
pub struct Range {
    pub counter: VarId,
    pub least: Expr,
    pub extent: Expr,
    descending: bool,
}

impl Range {
    /// Its least value may depend on the `outer` counters, so that a thin slanted domain does not take a large box.
    pub fn within(
        scop: &Scop,
        statements: &[Statement],
        depth: usize,
        counter: VarId,
        outer: &[VarId],
    ) -> Result<Self> {
        let (variables, anywhere) = (&scop.variables, Set::universe());
        let own = |statement: &Statement| {
            let free = statement.counters().skip(depth).filter(|it| !outer.contains(it));
            variables.values(&PwAff::parameter(variables.name(counter)), &statement.condition, free)
        };
        let values = statements[1..].iter().fold(own(&statements[0]), |all, next| all.union(&own(next))).coalesce();
        let least = values.dim_min(0);
        let mut count = values.dim_max(0).sub(&least).add(&PwAff::constant(1));
        if !outer.is_empty() {
            count = variables.values(&count, &anywhere, outer.iter().copied()).dim_max(0);
        }
        let descending = statements[0].loops.iter().any(|it| it.variable == counter && it.descending);
        let (least, extent) = (variables.expression(&least, &anywhere)?, variables.expression(&count, &anywhere)?);
        Ok(Self { counter, least, extent, descending })
    }

    /// The sides of the box around a statement.
    pub fn all(scop: &Scop, statement: &Statement, depth: usize, counters: &[VarId]) -> Result<Vec<Self>> {
        counters
            .iter()
            .map(|counter| Self::within(scop, std::slice::from_ref(statement), depth, *counter, &[]))
            .collect()
    }

    /// The value at an index, counted in the direction of the loop.
    pub fn at(&self, index: Number) -> Number {
        (if self.descending { Number::from(self.extent.clone()) - 1 - index } else { index }) + self.least.clone()
    }

    /// How far the counter is above its least value.
    pub fn offset(&self) -> Expr {
        (Number::from(self.counter) - self.least.clone()).0
    }
}

pub fn volume(ranges: &[Range]) -> Number {
    ranges.iter().fold(1.into(), |volume, range| volume * range.extent.clone())
}

/// The points of a box, where `known` holds.
pub fn boxed<'a>(scop: &Scop, ranges: impl IntoIterator<Item = &'a Range>, known: &Set) -> Result<Set> {
    ranges.into_iter().try_fold(known.clone(), |all, range| {
        let offset = scop.function(&range.offset())?;
        Ok(all.intersect(&PwAff::constant(0).le_set(&offset)).intersect(&offset.lt_set(&scop.function(&range.extent)?)))
    })
}

/// Whether the loops with these counters are known to have fewer than so many iterations together.
pub fn is_below(scop: &Scop, statement: &Statement, counters: &[VarId], limit: i128) -> Result<bool> {
    let mut iterations: i128 = 1;
    for level in statement.counters().positions(|counter| counters.contains(&counter)) {
        let counter = scop.variables.read(statement.loops[level].variable);
        let [least, greatest] = scop.extremes(&counter, &statement.condition, statement.counters().skip(level))?;
        let span = greatest.sub(&least);
        if !PwAff::constant(limit).le_set(&span).is_empty()? {
            return Ok(false);
        }
        let most = scop.variables.values(&span, &Set::universe(), []).project_out_all_params().dim_max(0);
        iterations = iterations
            .saturating_mul(scop.variables.expression(&most, &Set::universe())?.as_int().unwrap_or(limit) + 1);
    }
    Ok(iterations < limit)
}

/// How many of the elements of some statements move along a row with a counter. A store counts twice.
pub fn rows_walked(statements: &[Statement], counter: VarId) -> usize {
    let elements = statements.iter().flat_map(|statement| statement.elements().chain([&statement.target]));
    elements.filter_map(|element| element.subscripts.last()).filter(|it| it.variables().contains(&counter)).count()
}
