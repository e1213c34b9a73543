//! The domain of a statement's inner loops, as a box and the constraints that cut it.

use itertools::Itertools;
use raise_isl::{PwAff, Result, Set};
use raise_scop::{Comparison, Expr, ExprKind, Polynomial, Scop, Type, VarId};

use super::Subject;

pub struct Shape {
    /// In the order of the loops.
    pub ranges: Vec<Range>,
    pub constraints: Vec<Constraint>,
}

/// The bounds of a counter, which depend only on the parameters and the outer counters.
#[derive(Clone, Debug)]
pub struct Range {
    pub counter: VarId,
    pub least: PwAff,
    pub greatest: PwAff,
}

/// The offset, plus each counter times its coefficient, is not negative.
#[derive(Clone, Debug)]
pub struct Constraint {
    pub terms: Vec<(VarId, Expr)>,
    pub offset: Expr,
}

impl Range {
    pub fn extent(&self, scop: &Scop) -> Result<Expr> {
        Ok(scop.variables.expression(&self.greatest.sub(&self.least), &Set::universe())?.successor())
    }

    /// Where the counter is within its bounds.
    pub fn set(&self, scop: &Scop) -> Set {
        let value = PwAff::parameter(scop.variables.name(self.counter));
        self.least.le_set(&value).intersect(&value.le_set(&self.greatest))
    }
}

impl Constraint {
    /// `value >= 0`, if that is linear in the counters.
    fn of(value: &Polynomial, counters: &[VarId]) -> Option<Self> {
        let mut constraint = Self { terms: Vec::new(), offset: Expr::index(0) };
        for (atoms, factor) in value.collect(|atom| atom.variables().any(|variable| counters.contains(&variable))) {
            match atoms[..] {
                [] => constraint.offset = factor.to_expr(),
                [Expr { kind: ExprKind::Variable(counter), .. }] => constraint.terms.push((counter, factor.to_expr())),
                _ => return None,
            }
        }
        Some(constraint)
    }

    pub fn counters(&self) -> impl Iterator<Item = VarId> {
        self.terms.iter().map(|(counter, _)| *counter)
    }

    /// What is not negative.
    pub fn slack(&self) -> Polynomial {
        self.terms.iter().fold(Polynomial::of(&self.offset), |sum, (counter, coefficient)| {
            &sum + &(&Polynomial::atom(Expr::variable(Type::INDEX, *counter)) * &Polynomial::of(coefficient))
        })
    }

    /// Where it holds, if it is affine.
    pub fn set(&self, scop: &Scop) -> Option<Set> {
        scop.variables.set(&Expr::compare(Comparison::Ge, self.slack().to_expr(), Expr::index(0)))
    }

    /// Whether it bounds a sum of counters, and not a difference.
    pub fn slides(&self) -> bool {
        let sign = |coefficient| Polynomial::of(coefficient).leading_term().map(|(_, leading)| leading.signum());
        self.terms.iter().map(|(_, coefficient)| sign(coefficient)).all_equal()
    }
}

impl Shape {
    /// Whether a constraint says that the first counter is no further from its start than the second.
    pub fn is_diagonal(&self, scop: &Scop, constraint: &Constraint, counters: [VarId; 2]) -> bool {
        let [low, high] = counters.map(|counter| {
            let range = self.ranges.iter().find(|range| range.counter == counter)?;
            Some(PwAff::parameter(scop.variables.name(counter)).sub(&range.least))
        });
        let (Some(low), Some(high), Some(holds)) = (low, high, constraint.set(scop)) else { return false };
        let whole = self.ranges.iter().fold(Set::universe(), |all, range| all.intersect(&range.set(scop)));
        low.le_set(&high).intersect(&whole).is_equal(&holds.intersect(&whole)) == Ok(true)
    }
}

impl Subject<'_> {
    /// The shape, if the statement runs at every point of a box that meets some linear constraints.
    ///
    /// A counter keeps the bounds that it has by itself, even if the constraints never let it reach them. Those are
    /// simpler, and they are the bounds of the statements around it.
    pub(super) fn shape(&self) -> Result<Option<Shape>> {
        let (scop, condition) = (self.scop, &self.statement.condition.coalesce());
        let hull = if condition.parts()? > 1 { condition.simple_hull() } else { condition.clone() };
        let (slacks, _) = scop.variables.condition(&hull, &Set::universe())?.inequalities(true);
        let all = slacks.iter().filter_map(|slack| Constraint::of(slack, &self.inner));
        let (mut constraints, bounds): (Vec<_>, Vec<_>) = all.partition(|constraint| constraint.terms.len() > 1);

        let exists = scop.variables.project_out(condition, self.inner.clone());
        let (mut ranges, mut whole) = (Vec::new(), exists.clone());
        for &counter in &self.inner {
            let own = |sign: i128, join: fn(&PwAff, &PwAff) -> PwAff| {
                let bounds = bounds.iter().filter(|bound| bound.terms == [(counter, Expr::index(sign))]);
                let values = bounds.filter_map(|bound| Some(scop.variables.function(&bound.offset)?.scale(-sign)));
                values
                    .reduce(|a, b| join(&a, &b))
                    .filter(|_| !constraints.is_empty())
                    .map(|it| it.intersect_params(&exists))
            };
            let [least, greatest] = match [own(1, PwAff::max), own(-1, PwAff::min)] {
                [Some(least), Some(greatest)] => [least, greatest],
                [least, greatest] => {
                    let [low, high] = scop.extremes(&scop.variables.read(counter), condition, self.inner.clone())?;
                    [least.unwrap_or(low), greatest.unwrap_or(high)]
                }
            };
            let range = Range { counter, least, greatest };
            whole = whole.intersect(&range.set(scop));
            ranges.push(range);
        }
        constraints.retain(|constraint| constraint.set(scop).is_some_and(|holds| whole.is_subset(&holds) != Ok(true)));
        let cut = constraints.iter().filter_map(|it| it.set(scop)).fold(whole, |all, holds| all.intersect(&holds));
        for slack in self.statement.guarded().0 {
            let Some(test) = Constraint::of(&slack, &self.inner).filter(|it| it.terms.len() > 1) else {
                return Ok(None);
            };
            constraints.push(test);
        }
        Ok(cut.is_subset(condition)?.then_some(Shape { ranges, constraints }))
    }
}
