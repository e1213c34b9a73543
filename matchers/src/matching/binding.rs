//! Gives a statement's counters to a clause's indices.

use itertools::Itertools;
use raise_scop::{Element, Expr, ExprKind, Polynomial, Type, VarId};

use super::Subject;
use super::arithmetic::Reading;
use super::shape::{Constraint, Shape};
use crate::notation::{Clause, Condition, Operand};

/// The most loops that may walk as one.
const MAX_JOINED: usize = 4;

/// The counters of each index.
pub type Assignment = Vec<Vec<VarId>>;

/// A set of a clause's operands, by their positions.
type Members = u32;

fn members(operands: impl Iterator<Item = bool>) -> Members {
    operands.enumerate().fold(0, |all, (position, is_member)| all | u32::from(is_member) << position)
}

/// The operands that have each index.
fn index_classes(clause: &Clause) -> Vec<Members> {
    let operands = clause.operands();
    (0..clause.indices.len()).map(|index| members(operands.iter().map(|it| it.indices.contains(&index)))).collect()
}

/// An operand's data, with its counters replaced by their places among its indices.
pub fn identity(operand: &Operand, value: &Expr, assignment: &Assignment) -> Expr {
    let counters = operand.indices.iter().flat_map(|index| &assignment[*index]).collect_vec();
    let place = |variable| counters.iter().position(|counter| **counter == variable);
    let mut identity =
        value.unconverted().substitute(|it| Some(Expr::variable(Type::INDEX, VarId(usize::MAX - place(it)?))));
    identity.normalise_subscripts();
    identity
}

impl Subject<'_> {
    /// The operands that vary with each counter.
    fn counter_classes(&self, values: &[Expr]) -> Vec<Members> {
        let sets = values.iter().map(|value| self.counters(value)).collect_vec();
        (0..self.inner.len()).map(|counter| members(sets.iter().map(|set| set >> counter & 1 == 1))).collect()
    }

    /// The ways in which a value has a clause's arithmetic, with operands that vary as the clause's do.
    pub(super) fn plausible_readings(&self, clause: &Clause, value: &Expr) -> Vec<Reading> {
        let (classes, operands) = (index_classes(clause), clause.operands());
        let plain = || classes.iter().zip(&clause.indices).filter(|(_, index)| !index.is_group).map(|(class, _)| class);
        let written = self.counters(&self.scop.read(self.statement.target.clone()));
        if plain().count() > self.inner.len() || clause.sums() == (written == self.all()) {
            return Vec::new();
        }
        let fits = |(operand, value): (&&Operand, &Expr)| {
            let is_result = value.elements().any(|element| self.results.contains(element));
            match operand.name == clause.output.name {
                true if operand.indices == clause.output.indices => self.is_target(value),
                true => is_result,
                false if is_result || self.reads_target(value) => false,
                false if clause.is_elementwise() && !operand.indices.is_empty() => {
                    matches!(value.unconverted().kind, ExprKind::Element(_))
                }
                false => true,
            }
        };
        let is_plausible = |values: &Vec<Expr>| {
            let own = self.counter_classes(values);
            own.iter().all(|class| classes.contains(class))
                && plain()
                    .counts()
                    .into_iter()
                    .all(|(class, least)| own.iter().filter(|it| *it == class).count() >= least)
                && operands.iter().zip(values).all(fits)
        };
        let mut readings = self.readings(clause, value, &is_plausible);
        readings.retain(|reading| reading.instances.iter().map(|values| self.counter_classes(values)).all_equal());
        readings
    }

    /// Each way to name the counters under which the reading has the clause's repeats, windows and domain.
    pub(super) fn assignments(&self, clause: &Clause, reading: &Reading, shape: &Shape) -> Vec<Assignment> {
        let (classes, own) = (index_classes(clause), self.counter_classes(&reading.instances[0]));
        let within = |class: &Members| -> Vec<Vec<(usize, Vec<VarId>)>> {
            let counters = own.iter().positions(|other| other == class).map(|at| self.inner[at]).collect_vec();
            let (groups, plain): (Vec<_>, Vec<_>) =
                classes.iter().positions(|other| other == class).partition(|index| clause.indices[*index].is_group);
            let give = |chosen: Vec<VarId>| {
                let rest = counters.iter().copied().filter(|counter| !chosen.contains(counter)).collect();
                let plain = plain.iter().copied().zip(chosen.into_iter().map(|counter| vec![counter]));
                plain.chain(groups.first().map(|group| (*group, rest))).collect()
            };
            match plain[..] {
                _ if !groups.is_empty() || plain.len() == counters.len() => {
                    counters.iter().copied().permutations(plain.len()).map(give).collect()
                }
                [only] if counters.len() <= MAX_JOINED => vec![vec![(only, counters)]],
                _ => Vec::new(),
            }
        };
        let assignments = classes.iter().unique().map(within).multi_cartesian_product().map(|parts| {
            let mut assignment = vec![Vec::new(); classes.len()];
            parts.into_iter().flatten().for_each(|(index, counters)| assignment[index] = counters);
            assignment
        });
        let crosses = |constraint: &Constraint| {
            !constraint
                .counters()
                .map(|counter| self.inner.iter().position(|it| *it == counter).map(|at| own[at]))
                .all_equal()
        };
        let is_convex = clause.conditions.contains(&Condition::Convex);
        let is_valid = |assignment: &Assignment| {
            reading.instances.iter().all(|values| self.has_operands(clause, values, assignment, shape))
                && if is_convex {
                    shape.constraints.iter().all(crosses)
                } else {
                    self.has_domain(clause, assignment, shape)
                }
                && (!clause.is_elementwise() || transpositions(clause, &reading.instances[0], assignment) == 0)
        };
        assignments.filter(is_valid).collect()
    }

    fn has_operands(&self, clause: &Clause, values: &[Expr], assignment: &Assignment, shape: &Shape) -> bool {
        let operands = clause.operands().into_iter().zip(values).collect_vec();
        let is_consistent = operands[1..]
            .iter()
            .tuple_combinations()
            .all(|((a, x), (b, y))| a.name != b.name || identity(a, x, assignment) == identity(b, y, assignment));
        let has_windows = |(operand, value): &(&Operand, &Expr)| {
            let windows = self.windows(value, shape);
            let is_there = |pair: &[usize; 2]| {
                windows.iter().any(|[a, b]| {
                    [[*a], [*b]] == pair.map(|it| &assignment[it][..])
                        || [[*b], [*a]] == pair.map(|it| &assignment[it][..])
                })
            };
            let is_open = operand.indices.iter().any(|index| clause.indices[*index].is_group);
            operand.windows.iter().all(is_there) && (is_open || windows.len() == operand.windows.len())
        };
        is_consistent && operands[1..].iter().all(has_windows)
    }

    /// The pairs of a counter of the target and another that a value adds up, in a subscript or in a test for padding.
    fn windows(&self, value: &Expr, shape: &Shape) -> Vec<[VarId; 2]> {
        let mentions = |expr: &Expr, counter: &VarId| expr.variables().contains(counter);
        let (kept, summed): (Vec<_>, Vec<_>) = self
            .inner
            .iter()
            .partition(|counter| self.statement.target.subscripts.iter().any(|it| mentions(it, counter)));
        let is_window = |pair: &[VarId; 2]| {
            let has_both = |expr: &Expr| pair.iter().all(|counter| mentions(expr, counter));
            let is_padded = |constraint: &Constraint| {
                constraint.slides() && pair.iter().all(|it| constraint.counters().contains(it))
            };
            value.elements().flat_map(|element| &element.subscripts).any(has_both)
                || has_both(value) && shape.constraints.iter().filter(|it| is_padded(it)).count() > 1
        };
        kept.into_iter().cartesian_product(summed).map(|(a, b)| [a, b]).filter(is_window).collect()
    }

    fn has_domain(&self, clause: &Clause, assignment: &Assignment, shape: &Shape) -> bool {
        let explains = |condition: &Condition, constraint: &Constraint| {
            let (Condition::AtMost(pair) | Condition::Triangle(pair)) = condition else { return false };
            let [&[a], &[b]] = pair.map(|index| &assignment[index][..]) else { return false };
            constraint.counters().sorted().eq([a, b].into_iter().sorted())
                && (matches!(condition, Condition::Triangle(_)) || shape.is_diagonal(self.scop, constraint, [a, b]))
        };
        shape.constraints.iter().all(|constraint| clause.conditions.iter().any(|it| explains(it, constraint)))
            && clause.conditions.iter().all(|condition| shape.constraints.iter().any(|it| explains(condition, it)))
    }
}

/// How many elements have their indices in another order than the operand that they are part of.
pub fn transpositions(clause: &Clause, values: &[Expr], assignment: &Assignment) -> usize {
    let is_transposed = |operand: &Operand, element: &Element| {
        let place = |index: &usize| {
            let counter = Expr::variable(Type::INDEX, *assignment[*index].first()?);
            let steps =
                element.subscripts.iter().map(|subscript| -Polynomial::of(subscript).coefficient(&counter).abs());
            steps.enumerate().find(|(_, step)| *step != 0)
        };
        !operand.indices.iter().filter(|index| !clause.indices[**index].is_group).filter_map(place).is_sorted()
    };
    let operands = clause.operands().into_iter().zip(values);
    operands.map(|(operand, value)| value.elements().filter(|element| is_transposed(operand, element)).count()).sum()
}
