//! Recovers the dimensions of arrays from flat offsets.
//!
//! Any split into strides and subscripts names the right addresses. A good one also makes different subscripts name
//! different elements, which the guard checks for each array that is written.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;
use raise_isl::{PwAff, Set};

use super::{Builder, Result};
use crate::{ArrayId, Cause, Comparison, Element, Expr, Polynomial, Span, Statement, VarId};

/// A shorter constant stride is more likely a step than a row, so it needs proof.
const SHORTEST_ROW: i128 = 8;
/// From this stride on, a loop that never fills it goes through the inside of a grid, and not through a tile.
const SHORTEST_GRID: i128 = 32;

/// An offset, as one statement uses it.
struct Use {
    statement: usize,
    span: Span,
    offset: Expr,
    condition: Set,
    counters: Vec<VarId>,
}

struct Dimension {
    stride: Polynomial,
    /// One for each use.
    subscripts: Vec<Polynomial>,
}

impl Builder<'_> {
    pub(super) fn recover_dimensions(&mut self) -> Result<()> {
        self.purpose = "a subscript";
        let uses = (0..self.scop.arrays.len()).map(|array| (ArrayId(array), self.uses(ArrayId(array))));
        uses.filter(|(_, uses)| !uses.is_empty())
            .collect_vec()
            .into_iter()
            .try_for_each(|(array, uses)| self.recover(array, &uses))
    }

    fn recover(&mut self, array: ArrayId, uses: &[Use]) -> Result<()> {
        let mut dimensions = self.split_by_parameters(uses);
        for inner in (1..dimensions.len()).rev() {
            let (length, rest) = dimensions[inner - 1].stride.divide(&dimensions[inner].stride, |_| true);
            if let ([outer, inner], true) = (&mut dimensions[inner - 1..=inner], rest.is_zero()) {
                self.carry(outer, inner, &length, uses)?;
            }
        }
        let mut split = Vec::new();
        for dimension in dimensions {
            self.split_by_constants(dimension, uses, &mut split)?;
        }
        if split.len() > 1 {
            split.retain(|dimension| !dimension.subscripts.iter().all(Polynomial::is_zero));
        }
        self.scop.arrays[array.0].strides =
            split.iter().map(|dimension| self.affine(&dimension.stride)).try_collect()?;

        let mut subscripts = Vec::new();
        for (position, used) in uses.iter().enumerate() {
            self.span = used.span;
            subscripts.push(
                split
                    .iter()
                    .map(|dimension| self.affine(&dimension.subscripts[position]))
                    .collect::<Result<Vec<_>>>()?,
            );
        }
        for (position, statement) in self.scop.statements.iter_mut().enumerate() {
            statement.edit_elements(|element| {
                let same = |used: &Use| {
                    element.array == array
                        && used.statement == position
                        && Some(&used.offset) == element.subscripts.last()
                };
                if let Some(found) = uses.iter().position(same) {
                    element.subscripts.pop();
                    element.subscripts.extend_from_slice(&subscripts[found]);
                }
            });
        }
        Ok(())
    }

    fn uses(&self, array: ArrayId) -> Vec<Use> {
        let mut uses = Vec::new();
        for (position, statement) in self.scop.statements.iter().enumerate() {
            let offsets = statement
                .elements()
                .filter(|element| element.array == array)
                .filter_map(|element| element.subscripts.last());
            uses.extend(offsets.unique().map(|offset| Use {
                statement: position,
                span: statement.span,
                offset: offset.clone(),
                condition: statement.condition.clone(),
                counters: statement.counters().collect(),
            }));
        }
        uses
    }

    /// A dimension for each polynomial that multiplies a counter, unless the others add up to it, and one of stride 1.
    fn split_by_parameters(&self, uses: &[Use]) -> Vec<Dimension> {
        let varies = |atom: &Expr| self.scop.variables.varies(atom);
        let offsets: Vec<Polynomial> = uses.iter().map(|used| Polynomial::of(&used.offset)).collect();
        // `a[i * n + j]` says more about the rows than `a[i * n + i]` does.
        let groups = offsets
            .iter()
            .map(|offset| offset.collect(varies).into_iter().filter(|(counter, _)| !counter.is_empty()).collect_vec());
        let factors = groups.flat_map(|group| {
            group.iter().map(|(_, factor)| (Reverse(group.len()), factor.terms().count(), factor.clone())).collect_vec()
        });

        let mut strides: Vec<Polynomial> = Vec::new();
        for (_, _, factor) in factors.sorted() {
            let rest = strides.iter().fold(factor, |rest, stride| rest.divide(stride, <[Expr]>::is_empty).1);
            if let Some(([_, ..], leading)) = rest.leading_term() {
                let divisor = rest.content() * leading.signum();
                strides.push(rest.map_coefficients(|coefficient| coefficient / divisor));
                strides.sort_by_key(|stride| Reverse(stride.degree()));
            }
        }

        let (mut dimensions, mut rests) = (Vec::new(), offsets);
        for stride in strides {
            let is_affine = |atoms: &[Expr]| atoms.len() <= 1 || !atoms.iter().any(varies);
            let subscripts: Vec<Polynomial>;
            (subscripts, rests) = rests.iter().map(|rest| rest.divide(&stride, is_affine)).unzip();
            let common =
                subscripts.iter().fold(0, |common, subscript| num_integer::gcd(common, subscript.content())).max(1);
            let subscripts = subscripts.iter().map(|subscript| subscript.map_coefficients(|c| c / common)).collect();
            dimensions.push(Dimension { stride: stride.scale(common), subscripts });
        }
        dimensions.push(Dimension { stride: Polynomial::constant(1), subscripts: rests });
        dimensions
    }

    /// Splits a dimension wherever a constant factor is the length of a row, and appends the parts to `split`.
    fn split_by_constants(&mut self, whole: Dimension, uses: &[Use], split: &mut Vec<Dimension>) -> Result<()> {
        let mut lengths = BTreeSet::new();
        for (subscript, used) in whole.subscripts.iter().zip(uses) {
            let varying =
                subscript.terms().filter(|(atoms, _)| atoms.iter().any(|atom| self.scop.variables.varies(atom)));
            let by_factor = varying.map(|(atoms, coefficient)| (coefficient.abs(), &atoms[0])).sorted();
            for (inner, outer) in by_factor.tuple_windows() {
                if inner.0 < outer.0 && !self.is_tile(outer, inner, used)? {
                    lengths.insert(outer.0);
                }
            }
        }
        for length in lengths.into_iter().rev() {
            let rows = whole
                .subscripts
                .iter()
                .map(|subscript| subscript.map_coefficients(|c| (2 * c + length - 1).div_euclid(2 * length)));
            let mut outer = Dimension { stride: whole.stride.scale(length), subscripts: rows.collect() };
            let columns =
                whole.subscripts.iter().zip(&outer.subscripts).map(|(subscript, row)| subscript - &row.scale(length));
            let mut inner = Dimension { stride: whole.stride.clone(), subscripts: columns.collect() };
            let overrun = self.carry(&mut outer, &mut inner, &Polynomial::constant(length), uses)?;
            if overrun.is_empty()? || length >= SHORTEST_ROW && self.has_rows(&outer, &overrun, uses)? {
                self.split_by_constants(outer, uses, split)?;
                return self.split_by_constants(inner, uses, split);
            }
        }
        split.push(whole);
        Ok(())
    }

    /// Whether two multiples of counters are a tile and a place in it, which together make one subscript.
    fn is_tile(&self, (length, outer): (i128, &Expr), (step, inner): (i128, &Expr), used: &Use) -> Result<bool> {
        let mentions = |element: &Element, atom: &Expr| element.subscripts.iter().flat_map(Expr::walk).contains(atom);
        let in_all = self
            .scop
            .statements
            .iter()
            .filter(|other| inner.variables().all(|counter| other.counters().contains(&counter)));
        let mut others =
            in_all.flat_map(Statement::elements).filter(|element| !self.scop.array(element.array).is_owned());
        let together = |element: &Element| mentions(element, outer) == mentions(element, inner);
        if self.scop.variables.function(inner).is_none()
            || !(others.all(together) || self.only_last_is_short(outer, inner, used)?)
        {
            return Ok(false);
        }
        let [least, greatest] = self.scop.extremes(inner, &used.condition, used.counters.iter().copied())?;
        let reaches = |end| Ok::<_, Cause>(!PwAff::constant(end).le_set(&greatest.sub(&least).scale(step)).is_empty()?);
        Ok(!reaches(length)? && (length < SHORTEST_GRID || reaches(length - step)?))
    }

    /// Whether `inner` may stop early for the last value of `outer`, and for no other. A box would reach past that end.
    fn only_last_is_short(&self, outer: &Expr, inner: &Expr, used: &Use) -> Result<bool> {
        let Some(tile) = self.scop.variables.function(outer) else { return Ok(false) };
        let counters = used.counters.iter().copied();
        let within_tile = counters.clone().filter(|counter| !outer.variables().contains(counter));
        let [_, end_of_this] = self.scop.extremes(inner, &used.condition, within_tile)?;
        let [_, end_of_any] = self.scop.extremes(inner, &used.condition, counters.clone())?;
        let [_, last] = self.scop.extremes(outer, &used.condition, counters)?;
        let short = end_of_this.lt_set(&end_of_any);
        Ok(!short.is_empty()? && short.is_subset(&tile.eq_set(&last))?)
    }

    /// Moves a row between two subscripts where that lets the inner one stay within `0..length`.
    ///
    /// Gives the values of the parameters for which some inner subscript still does not.
    fn carry(
        &mut self,
        outer: &mut Dimension,
        inner: &mut Dimension,
        length: &Polynomial,
        uses: &[Use],
    ) -> Result<Set> {
        let mut all_overruns = Set::empty();
        for (row, column, used) in itertools::izip!(&mut outer.subscripts, &mut inner.subscripts, uses) {
            self.span = used.span;
            let reached = self.scop.variables.project_out(&used.condition, used.counters.iter().copied());
            let mut overrun = reached.clone();
            for rows in [0, -1, 1] {
                let moved = &*column - &length.scale(rows);
                let Ok(within) = self.compare_with_zero(Comparison::Lt, &(&moved - length)) else { break };
                let outside =
                    used.condition.subtract(&within.intersect(&self.compare_with_zero(Comparison::Ge, &moved)?));
                let outside = self.scop.variables.project_out(&outside, used.counters.iter().copied());
                if !reached.is_subset(&outside)? {
                    (*row, *column, overrun) = (&*row + &Polynomial::constant(rows), moved, outside);
                    break;
                }
            }
            all_overruns = all_overruns.union(&overrun).coalesce();
        }
        Ok(all_overruns)
    }

    /// Whether a subscript can take two values while no row is overrun.
    fn has_rows(&mut self, outer: &Dimension, overrun: &Set, uses: &[Use]) -> Result<bool> {
        for (row, used) in outer.subscripts.iter().zip(uses) {
            let row = self.affine(row)?;
            let [first, last] = self.scop.extremes(&row, &used.condition, used.counters.iter().copied())?;
            if !first.lt_set(&last).is_subset(overrun)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
