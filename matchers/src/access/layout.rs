//! Rewrites of accesses: by a pattern, or by a new layout of an array.

use std::fmt;

use raise_isl::{Map, Set, UnionMap, UnionSet};

use super::notation::{self, Affine, Array, Number, Reference, Subscript, Unknown};
use super::{Access, Accesses, Match, Pattern, SyntaxError, nonempty};
use crate::{Error, Result};

/// Why a new layout would change what the program computes. Sets and relations are in isl's notation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LayoutError {
    #[error("the layout has no place for these elements: {0}")]
    Unplaced(String),
    #[error("the layout puts these pairs of elements in one place: {0}")]
    Shared(String),
    #[error("the layout puts one element in both of these places: {0}")]
    Duplicated(String),
}

/// A rule that rewrites single accesses, such as `A[i, j] -> A[j, i]` or `"x"[$a, $rest..] -> "y"[$rest.., $a]`.
///
/// The left side is one reference in [the notation](super#notation). The right side uses only names from the left, and
/// keeps the array unless it has a name in quotes.
#[derive(Clone, Debug)]
pub struct Replacement {
    from: Pattern,
    to: Reference,
}

impl Replacement {
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        notation::replacement(text).map(|(from, to)| Self { from, to })
    }

    /// Rewrites each access that matches, with no check of what the program then computes.
    pub fn apply(&self, accesses: &Accesses) -> Result<Accesses> {
        let rewrite = |access: &Access| {
            let relation = access.to_points().apply_range(&self.new_elements(access)?);
            Ok(Access { relation, ..access.clone() })
        };
        accesses.iter().map(rewrite).collect::<Result<_>>().map(Accesses)
    }

    /// From each element to where [`apply`](Self::apply) looks for it. [`Accesses::change_layout`] checks that.
    pub fn layout(&self, accesses: &Accesses) -> Result<UnionMap> {
        let moves = |access: &Access| Ok(old_elements(access)?.reverse().apply_range(&self.new_elements(access)?));
        Ok(accesses.iter().map(moves).collect::<Result<UnionMap>>()?.coalesce())
    }

    /// From the access's points to the elements that it will touch.
    fn new_elements(&self, access: &Access) -> Result<Map> {
        let matches = self.from.find_all(&Accesses(vec![access.clone()]))?;
        let mut results = matches.iter().map(|found| self.instantiate(access, found));
        let Some(first) = results.next().transpose()? else { return old_elements(access) };
        for other in results {
            if !first.to_union().is_equal(&other?.to_union())? {
                return Err(Error::unfit(format!("one result of `{self}`"), format!("several for the {access}")));
            }
        }
        Ok(first)
    }

    fn instantiate(&self, access: &Access, found: &Match) -> Result<Map> {
        let mut subscripts = Vec::new();
        for subscript in &self.to.subscripts {
            match subscript {
                Subscript::Affine(affine) => subscripts.push(evaluate(affine, &access.points(), found)?),
                Subscript::Any { name: Some(name), .. } => {
                    subscripts.extend(old_subscripts(access, found.subscripts[name].0.clone())?);
                }
                _ => unreachable!("the parser lets the right side leave nothing open"),
            }
        }
        let array = if let Array::Called(name) = &self.to.array { name } else { &access.array() };
        Ok(element(access, array, &subscripts))
    }
}

impl fmt::Display for Replacement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.from.fmt(f)
    }
}

fn old_elements(access: &Access) -> Result<Map> {
    Ok(element(access, &access.array(), &old_subscripts(access, 0..access.rank()?)?))
}

fn old_subscripts(access: &Access, dimensions: impl Iterator<Item = usize>) -> Result<Vec<Map>> {
    let (points, depth) = (access.points().identity(), access.depth()?);
    dimensions.map(|dimension| Ok(points.range_member(depth + dimension)?)).collect()
}

fn element(access: &Access, array: &str, subscripts: &[Map]) -> Map {
    subscripts
        .iter()
        .fold(access.points().to_domain(), |all, next| all.flat_range_product(next))
        .with_range_label(array)
}

fn evaluate(affine: &Affine, points: &Set, found: &Match) -> Result<Map> {
    let value = |Unknown { name, sign }: &Unknown| {
        let name = name.as_ref().expect("the parser lets the right side leave nothing open");
        found.numbers[name].linear_function(&[*sign], 0).range()
    };
    let mut coefficients = vec![0; points.rank()?];
    for (index, number) in &affine.terms {
        coefficients[found.indices[index]] = match number {
            Number::Fixed(coefficient) => *coefficient,
            Number::Unknown(unknown) => {
                value(unknown).constant(0)?.ok_or_else(|| Error::unfit("a constant coefficient", value(unknown)))?
            }
        };
    }
    let known = points.linear_function(&coefficients, affine.constant);
    Ok(affine.offset.iter().fold(known, |sum, offset| sum.sum(&points.pair_with(&value(offset)))))
}

impl Accesses {
    /// Moves each element to where `layout` relates it, as in `{ A[i, j] -> B[j, i] }`. Other arrays stay.
    ///
    /// Each element that is touched must get exactly one place of its own. Then the dependences stay as they are.
    pub fn change_layout(&self, layout: &UnionMap) -> Result<Self> {
        let touched = self.reads().union(&self.writes()).range();
        // By name, so that a layout of the wrong rank is refused and not ignored.
        let moving: Vec<String> = layout.domain().sets()?.iter().map(Set::label).collect();
        let staying: UnionSet = touched.sets()?.into_iter().filter(|array| !moving.contains(&array.label())).collect();
        let moves = layout.intersect_domain(&touched).union(&staying.identity());

        let unplaced = touched.subtract(&moves.domain());
        if !unplaced.is_empty()? {
            return Err(LayoutError::Unplaced(unplaced.coalesce().to_string()).into());
        }
        let must_be_injective = |relation: &UnionMap, error: fn(String) -> LayoutError| {
            let pairs = relation.apply_range(&relation.reverse()).subtract(&relation.domain().identity());
            if pairs.is_empty()? { Ok(()) } else { Err(Error::from(error(pairs.coalesce().to_string()))) }
        };
        must_be_injective(&moves.reverse(), LayoutError::Duplicated)?;
        must_be_injective(&moves, LayoutError::Shared)?;

        let mut all = Vec::new();
        for access in self.iter() {
            for relation in nonempty(&access.relation.to_union().apply_range(&moves).coalesce())? {
                all.push(Access { relation, ..access.clone() });
            }
        }
        Ok(Self(all))
    }
}
