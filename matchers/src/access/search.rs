//! The search for every consistent assignment of a pattern's names.
//!
//! A subscript is compared by its values, which isl computes, so it does not matter how a relation is written.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use raise_isl::{Map, PwAff, Result, Set};

use super::notation::{Affine, Array, Number, Pattern, Reference, Statement, Subscript, Unknown};
use super::{Access, Accesses};

/// One assignment of a pattern's names. Each query returns `None` for a name that the pattern lacks.
#[derive(Clone, Debug, Default)]
pub struct Match {
    accesses: Vec<Access>,
    /// Where each of them is in the [`Accesses`].
    positions: Vec<usize>,
    arrays: BTreeMap<String, String>,
    pub(super) indices: BTreeMap<String, usize>,
    /// Each set has one element of one member, which may depend on the parameters.
    pub(super) numbers: BTreeMap<String, Set>,
    /// The first dimensions that each `$name` matched, and their subscripts.
    pub(super) subscripts: BTreeMap<String, (Range<usize>, Vec<Map>)>,
}

impl Match {
    /// What each reference matched, in the pattern's order.
    pub fn accesses(&self) -> &[Access] {
        &self.accesses
    }

    pub fn array(&self, name: &str) -> Option<&str> {
        self.arrays.get(name).map(String::as_str)
    }

    /// The loop that an index stands for. The outermost is zero.
    pub fn index(&self, name: &str) -> Option<usize> {
        self.indices.get(name).copied()
    }

    /// The value of `?name`, unless it depends on the parameters.
    pub fn number(&self, name: &str) -> Option<i128> {
        self.numbers.get(name)?.constant(0).ok()?
    }

    /// The value of `?name`, as a function of the parameters.
    pub fn parametric(&self, name: &str) -> Option<PwAff> {
        Some(self.numbers.get(name)?.dim_min(0))
    }

    /// The subscripts that `$name` or `$name..` stands for, as relations from the values of the loops.
    pub fn subscripts(&self, name: &str) -> Option<&[Map]> {
        Some(&self.subscripts.get(name)?.1)
    }

    fn with_array(mut self, array: &Array, actual: String) -> Option<Self> {
        let agrees = match array {
            Array::Any => true,
            Array::Called(name) => *name == actual,
            Array::Placeholder(name) => {
                let is_taken = self.arrays.iter().any(|(other, array)| other != name && *array == actual);
                !is_taken && *self.arrays.entry(name.clone()).or_insert_with(|| actual.clone()) == actual
            }
        };
        agrees.then_some(self)
    }

    fn with_number(self, number: &Number, actual: i128) -> Result<Option<Self>> {
        match number {
            Number::Fixed(value) => Ok((*value == actual).then_some(self)),
            Number::Unknown(unknown) => self.with_unknown(unknown, &Set::parse(&format!("{{ [{actual}] }}"))?),
        }
    }

    fn with_unknown(mut self, Unknown { name, sign }: &Unknown, actual: &Set) -> Result<Option<Self>> {
        let mut values = actual.linear_function(&[*sign], 0).range();
        if let Some(name) = name {
            values = self.numbers.get(name).map_or(values.clone(), |earlier| earlier.union(&values).coalesce());
            self.numbers.insert(name.clone(), values.clone());
        }
        Ok(values.is_singleton()?.then_some(self))
    }

    fn with_subscripts(mut self, name: &str, access: &Access, dimensions: Range<usize>) -> Result<Option<Self>> {
        let actual: Vec<Map> = dimensions.clone().map(|dimension| access.subscript(dimension)).try_collect()?;
        let (_, earlier) = self.subscripts.entry(name.into()).or_insert_with(|| (dimensions, actual.clone()));
        let mut agrees = earlier.len() == actual.len();
        for (earlier, actual) in earlier.iter().map(Map::to_union).zip(actual.iter().map(Map::to_union)) {
            let shared = earlier.domain().intersect(&actual.domain());
            agrees &= !shared.is_empty()?;
            agrees &= earlier.intersect_domain(&shared).is_equal(&actual.intersect_domain(&shared))?;
        }
        Ok(agrees.then_some(self))
    }
}

/// Replaces each partial match by all of its continuations.
fn extend<More: IntoIterator<Item = Match>>(
    matches: Vec<Match>,
    step: impl FnMut(Match) -> Result<More>,
) -> Result<Vec<Match>> {
    matches.into_iter().map(step).flatten_ok().collect()
}

impl Pattern {
    /// Every assignment of accesses to the pattern's references, and of values to its names.
    pub fn find_all(&self, accesses: &Accesses) -> Result<Vec<Match>> {
        let mut matches = vec![Match::default()];
        for statement in &self.statements {
            for (at, reference) in statement.references.iter().enumerate() {
                matches = extend(matches, |found| self.choose_access(reference, at == 0, accesses, &found))?;
            }
            matches.retain(|found| !statement.exhaustive || covers(statement, accesses, found));
        }
        Ok(matches)
    }

    fn choose_access(
        &self,
        reference: &Reference,
        is_first: bool,
        all: &Accesses,
        found: &Match,
    ) -> Result<Vec<Match>> {
        let mut matches = Vec::new();
        for (position, access) in all.iter().enumerate() {
            let in_right_statement = match found.accesses.last() {
                Some(previous) if !is_first => access.shares_statement(previous),
                _ => !found.accesses.iter().any(|other| access.shares_statement(other)),
            };
            let of_right_kind = reference.kind.is_none_or(|kind| kind == access.kind);
            if in_right_statement
                && of_right_kind
                && !found.positions.contains(&position)
                && let Some(mut found) = found.clone().with_array(&reference.array, access.array())
            {
                found.accesses.push(access.clone());
                found.positions.push(position);
                matches.extend(self.subscripts(&reference.subscripts, access, 0, found)?);
            }
        }
        Ok(matches)
    }

    /// Matches the dimensions from `first` on.
    fn subscripts(&self, patterns: &[Subscript], access: &Access, first: usize, found: Match) -> Result<Vec<Match>> {
        let rank = access.rank()?;
        let Some((pattern, later)) = patterns.split_first() else {
            return Ok(Vec::from_iter((first == rank).then_some(found)));
        };
        let is_many = matches!(pattern, Subscript::Any { many: true, .. });
        let mut matches = Vec::new();
        for end in (first..=rank).filter(|&end| is_many || end == first + 1) {
            let assigned = pattern.indices().into_iter().try_fold(vec![found.clone()], |matches, index| {
                extend(matches, |found| Ok(self.choose_loop(index, access.depth()?, &found)))
            })?;
            let agreeing = extend(assigned, |found| match pattern {
                Subscript::Any { name: None, .. } => Ok(Some(found)),
                Subscript::Any { name: Some(name), .. } => found.with_subscripts(name, access, first..end),
                Subscript::Stride { by, along } => match_stride(by, along.as_ref(), access, first, found),
                Subscript::Affine(affine) => match_affine(affine, access, first, found),
            })?;
            matches.extend(extend(agreeing, |found| self.subscripts(later, access, end, found))?);
        }
        Ok(matches)
    }

    fn choose_loop(&self, index: &String, depth: usize, found: &Match) -> Vec<Match> {
        let neighbours = self.statements.iter().map(indices).filter(|names| names.contains(&index)).flatten();
        let taken = neighbours.filter(|&other| other != index).filter_map(|other| found.index(other)).collect_vec();
        let is_open = |choice: &usize| !taken.contains(choice) && found.index(index).is_none_or(|old| old == *choice);
        let choose = |choice| {
            let mut found = found.clone();
            found.indices.insert(index.clone(), choice);
            found
        };
        (0..depth).filter(is_open).map(choose).collect()
    }
}

fn indices(statement: &Statement) -> Vec<&String> {
    statement.references.iter().flat_map(|reference| &reference.subscripts).flat_map(Subscript::indices).collect()
}

/// Whether the latest statement has no more accesses than its pattern.
fn covers(statement: &Statement, all: &Accesses, found: &Match) -> bool {
    let in_statement = |access: &&Access| found.accesses.last().is_some_and(|last| access.shares_statement(last));
    all.iter().filter(in_statement).count() == statement.references.len()
}

fn match_stride(
    by: &Number,
    along: Option<&String>,
    access: &Access,
    dimension: usize,
    found: Match,
) -> Result<Option<Match>> {
    let along = along.map(|index| found.indices[index]).or(access.depth()?.checked_sub(1));
    let Some(along) = along else { return Ok(None) };
    Step::of(access, dimension, along)?.subscript.map_or(Ok(None), |stride| found.with_number(by, stride))
}

fn match_affine(affine: &Affine, access: &Access, dimension: usize, mut found: Match) -> Result<Option<Match>> {
    // The subscript less the known terms, as a function of the access's points.
    let mut remainder = vec![0; access.depth()? + dimension];
    remainder.push(1);
    for (index, number) in &affine.terms {
        let along = found.indices[index];
        let coefficient = match number {
            Number::Fixed(value) => Some(*value),
            Number::Unknown(_) => Step::of(access, dimension, along)?.slope(),
        };
        let Some(coefficient) = coefficient else { return Ok(None) };
        let Some(agreeing) = found.with_number(number, coefficient)? else { return Ok(None) };
        (found, remainder[along]) = (agreeing, -coefficient);
    }
    let remainder = access.points().linear_function(&remainder, -affine.constant).range();
    match &affine.offset {
        Some(unknown) => found.with_unknown(unknown, &remainder),
        None => Ok((remainder.constant(0)? == Some(0)).then_some(found)),
    }
}

/// What changes from one iteration of a loop to the next that runs, if that is always the same.
struct Step {
    counter: Option<i128>,
    subscript: Option<i128>,
}

impl Step {
    fn of(access: &Access, dimension: usize, along: usize) -> Result<Self> {
        let subscript = access.subscript(dimension)?;
        let next = subscript.domain().successor_along(along)?;
        let moves = subscript.reverse().apply_range(&next).apply_range(&subscript);
        Ok(Self { counter: next.deltas().constant(along)?, subscript: moves.deltas().constant(0)? })
    }

    /// The only coefficient that the counter can have. The caller checks that it has.
    fn slope(&self) -> Option<i128> {
        self.subscript?.checked_div(self.counter?).filter(|&slope| slope != 0)
    }
}
