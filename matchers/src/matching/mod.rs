//! Matches tactics against the inner loops of a statement: its arithmetic, accesses, domain and dependences.

mod arithmetic;
mod binding;
mod forms;
mod safety;
mod shape;

use itertools::Itertools;
use raise_isl::Result;
use raise_scop::{Element, Expr, ExprKind, Scop, Statement, VarId};

use self::arithmetic::Reading;
use self::binding::{Assignment, identity, transpositions};
use self::shape::Shape;
pub use self::shape::{Constraint, Range};
use crate::Tactic;
use crate::notation::{Clause, Update};
use crate::tree::{Pattern, band, leaf};

/// Which identities a match may use on floating-point arithmetic. Integer arithmetic obeys them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algebra {
    /// None: results keep their bits.
    Exact,
    /// Those of the real numbers for the order of sums and products.
    Associative,
}

/// The innermost loops of a statement compute a tactic's operation.
#[derive(Clone, Debug)]
pub struct Match<'t> {
    pub tactic: &'t Tactic,
    /// Those of the output in the tactic's order, and then the others in the order of their loops.
    pub indices: Vec<Index>,
    /// What cuts the box that the indices span.
    pub constraints: Vec<Constraint>,
    /// What the statement stores where the constraints hold, with its factors regrouped into operands if the algebra allows.
    pub value: Expr,
    /// What each name in the tactic stands for, if the statement is exactly the tactic with these put in.
    pub(crate) operands: Option<Vec<(&'t str, Expr)>>,
}

/// The loops that play the part of one index. There are several where they walk through every operand as one would.
#[derive(Clone, Debug)]
pub struct Index {
    /// The tactic's name for it, or for its group.
    pub name: String,
    /// The last takes the shortest steps.
    pub loops: Vec<Range>,
    /// Whether the index is summed over, from its greatest value down, and that order matters.
    pub descending: bool,
}

/// How close a statement comes to a tactic.
#[derive(Clone, Debug)]
pub enum Verdict<'t> {
    Match(Match<'t>),
    /// All matches, but the iterations depend on each other.
    Dependent(Match<'t>, Obstacle),
    /// The arithmetic matches.
    Near(&'t Tactic, Obstacle),
    Unrelated,
}

/// Why a statement with a tactic's arithmetic is not that operation. It reads as the end of "this would be …, but".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Obstacle {
    #[error("it reads elements of `{0}` that it also writes")]
    ReadsOutput(String),
    #[error("different values of the output's indices name the same element")]
    Revisits,
    #[error("its iterations do not form a box, a triangle or a band")]
    Domain,
    #[error("a subscript does not advance by a constant step")]
    Irregular,
    #[error("it computes with the counter `{0}`")]
    Counter(String),
    #[error("a test decides what it reads or adds")]
    Conditional,
    #[error("it divides by an integer that may be zero")]
    Division,
    #[error("it calls `{0}` for every term")]
    Call(&'static str),
}

/// The loops of a statement from some depth on.
#[derive(Clone)]
pub struct Subject<'a> {
    scop: &'a Scop,
    statement: &'a Statement,
    /// The statement's, without the tests of counters around it.
    value: &'a Expr,
    depth: usize,
    algebra: Algebra,
    inner: Vec<VarId>,
    results: Vec<Element>,
}

/// Matches the loops of `statement` below `depth`, which then write nothing that they read as an input.
pub fn best_match<'t>(
    tactics: &'t [Tactic],
    scop: &Scop,
    statement: &Statement,
    depth: usize,
    algebra: Algebra,
) -> Result<Option<Match<'t>>> {
    let verdict = Subject::new(scop, statement, depth, algebra).examine(tactics)?;
    Ok(if let Verdict::Match(found) = verdict { Some(found) } else { None })
}

/// The tactic of several statements that these matched ones are, in any order.
pub fn joint_match<'t>(tactics: &'t [Tactic], parts: &[(Subject, &Match)]) -> Option<&'t Tactic> {
    let identities = |(clause, (subject, found)): (&'t Clause, &(Subject, &Match))| {
        let ranges = found.indices.iter().flat_map(|index| index.loops.clone()).collect();
        let (shape, mut ways) = (Shape { ranges, constraints: found.constraints.clone() }, Vec::new());
        for reading in subject.plausible_readings(clause, subject.value) {
            for assignment in subject.assignments(clause, &reading, &shape) {
                let operands =
                    clause.operands().into_iter().zip(&reading.instances[0]).filter(|(it, _)| !it.indices.is_empty());
                ways.push(operands.map(|(it, value)| (&it.name, identity(it, value, &assignment))).collect_vec());
            }
        }
        ways
    };
    let agree = |ways: Vec<Vec<(&String, Expr)>>| ways.concat().iter().unique().map(|(name, _)| name).all_unique();
    tactics.iter().filter(|tactic| tactic.clauses.len() == parts.len()).find(|tactic| {
        let mut orders = parts.iter().permutations(parts.len());
        orders.any(|order| tactic.clauses.iter().zip(order).map(identities).multi_cartesian_product().any(agree))
    })
}

impl<'a> Subject<'a> {
    pub fn new(scop: &'a Scop, statement: &'a Statement, depth: usize, algebra: Algebra) -> Self {
        let (value, inner) = (statement.guarded().1, statement.counters().skip(depth).collect());
        Self { scop, statement, value, depth, algebra, inner, results: Vec::new() }
    }

    /// Says which of the elements that the statement reads hold its own earlier results, so that a recurrence can match.
    #[must_use]
    pub fn with_results(self, results: Vec<Element>) -> Self {
        Self { results, ..self }
    }

    /// Of several tactics that match, the least general wins, and then the one with the fewest transpositions.
    pub fn examine<'t>(&self, tactics: &'t [Tactic]) -> Result<Verdict<'t>> {
        self.examine_if(tactics, |_| true)
    }

    /// Like [`Self::examine`], among the matches that are `wanted`.
    pub fn examine_if<'t>(
        &self,
        tactics: impl IntoIterator<Item = &'t Tactic>,
        wanted: impl Fn(&Match<'t>) -> bool,
    ) -> Result<Verdict<'t>> {
        let tactics = tactics.into_iter().filter(|tactic| tactic.clauses.len() == 1).collect_vec();
        let candidates = |value: &Expr| {
            let readings = |tactic: &&'t Tactic| {
                let (tactic, readings) = (*tactic, self.plausible_readings(&tactic.clauses[0], value));
                readings.into_iter().map(move |reading| (tactic, reading))
            };
            tactics.iter().flat_map(readings).sorted_by_cached_key(|(tactic, _)| tactic.generality()).collect_vec()
        };
        let near = |candidates: &[(&'t Tactic, Reading)], obstacle| {
            let plainest = candidates.iter().find(|(tactic, _)| tactic.clauses[0].conditions.is_empty());
            plainest.or(candidates.first()).map_or(Verdict::Unrelated, |(tactic, _)| Verdict::Near(tactic, obstacle))
        };
        let all = candidates(self.value);
        if all.is_empty() {
            return Ok(self
                .conditional_update()
                .map_or(Verdict::Unrelated, |it| near(&candidates(it), Obstacle::Conditional)));
        }
        if let Some(obstacle) = self.hazard() {
            return Ok(near(&all, obstacle));
        }
        let Some(shape) = self.shape()? else { return Ok(near(&all, Obstacle::Domain)) };
        for equals in all.chunk_by(|a, b| a.0.generality() == b.0.generality()) {
            let ways = equals.iter().flat_map(|(tactic, reading)| {
                self.assignments(&tactic.clauses[0], reading, &shape).into_iter().map(move |it| (*tactic, reading, it))
            });
            let ways = ways.sorted_by_cached_key(|(tactic, reading, it)| {
                transpositions(&tactic.clauses[0], &reading.instances[0], it)
            });
            if let Some(found) =
                ways.filter_map(|(tactic, reading, it)| self.found(tactic, reading, &it, &shape)).find(&wanted)
            {
                return Ok(match self.dependence()? {
                    Some(obstacle) => Verdict::Dependent(found, obstacle),
                    None => Verdict::Match(found),
                });
            }
        }
        Ok(Verdict::Unrelated)
    }

    /// Whether the statement can run in the indices of a match that has its counters.
    pub fn follows(&self, found: &Match) -> bool {
        found.indices.iter().all(|index| self.walk_as_one(&index.loops))
    }

    /// The value that the statement stores if a test holds, where it otherwise stores nothing.
    fn conditional_update(&self) -> Option<&'a Expr> {
        let ExprKind::Select(_, then, otherwise) = &self.value.kind else { return None };
        [(then, otherwise), (otherwise, then)].into_iter().find(|(_, old)| self.is_target(old)).map(|(new, _)| &**new)
    }

    /// The inner counters with which an expression varies, as a bit for each.
    fn counters(&self, expr: &Expr) -> u32 {
        let positions = expr.variables().filter_map(|variable| self.inner.iter().position(|it| *it == variable));
        positions.fold(0, |all, position| all | 1 << position)
    }

    fn all(&self) -> u32 {
        (1 << self.inner.len()) - 1
    }

    /// The match, unless the loops of one index do not walk as one.
    fn found<'t>(
        &self,
        tactic: &'t Tactic,
        reading: &Reading,
        assignment: &Assignment,
        shape: &Shape,
    ) -> Option<Match<'t>> {
        let (clause, value) = (&tactic.clauses[0], self.regrouped());
        let is_sum = matches!(clause.update, Update::Add { .. });
        let rounds = value.walk().any(|part| part.ty != value.ty && part.ty.is_float());
        let keeps_order = self.algebra == Algebra::Exact || !is_sum || rounds;
        let level = |counter: &VarId| self.inner.iter().position(|it| it == counter);

        let parts = clause.indices.iter().zip(assignment).enumerate().flat_map(|(position, (index, counters))| {
            let parts = counters.chunks(if index.is_group { 1 } else { usize::MAX });
            parts.map(move |part| (position >= clause.output.indices.len(), &index.name, part))
        });
        let mut indices = Vec::new();
        for (is_summed, name, part) in parts.sorted_by_key(|(is_summed, _, part)| is_summed.then(|| level(&part[0]))) {
            let is_ordered = keeps_order && is_summed;
            let descending =
                is_ordered && self.statement.loops.iter().any(|it| part.contains(&it.variable) && it.descending);
            let is_cut = shape.constraints.iter().flat_map(Constraint::counters).any(|counter| part.contains(&counter));
            let summed = self.inner.len() - assignment[..clause.output.indices.len()].concat().len();
            if part.len() > 1 && (descending || is_cut || is_ordered && part.len() < summed) {
                return None;
            }
            let own = shape.ranges.iter().filter(|range| part.contains(&range.counter)).cloned();
            let mut orders = own.permutations(part.len()).take(if is_ordered { 1 } else { usize::MAX });
            indices.push(Index {
                name: name.clone(),
                loops: orders.find(|order| self.walk_as_one(order))?,
                descending,
            });
        }
        let values = clause.operands().into_iter().zip(&reading.instances[0]);
        let operands = values.map(|(it, value)| {
            (it.name.as_str(), if it.indices.is_empty() { value } else { value.unconverted() }.clone())
        });
        let is_exact = reading.is_complete && self.value.walk().all(|part| self.keeps_value(part));
        Some(Match {
            tactic,
            indices,
            constraints: shape.constraints.clone(),
            value,
            operands: is_exact.then(|| operands.collect()),
        })
    }

    /// Whether a part of the value is no conversion that can change what varies.
    fn keeps_value(&self, part: &Expr) -> bool {
        let ExprKind::Convert(from) = &part.kind else { return true };
        let may_wrap = |value: &Expr| {
            let is_as_wide = |element: &Element| self.scop.array(element.array).element.size() >= value.ty.size();
            matches!(value.kind, ExprKind::Binary(..) | ExprKind::Unary(..)) && value.elements().any(is_as_wide)
        };
        let widens = match (from.ty.range(), part.ty.range()) {
            (Some(narrow), Some(wide)) => wide.0 <= narrow.0 && narrow.1 <= wide.1 && !may_wrap(from),
            (_, None) => from.ty.size() < part.ty.size(),
            (None, Some(_)) => false,
        };
        widens || self.counters(from) == 0 || matches!(from.unconverted().kind, ExprKind::Compare(..))
    }

    /// Whether, in every element, each loop steps exactly past all that the next one covers.
    fn walk_as_one(&self, loops: &[Range]) -> bool {
        let scop = self.scop;
        loops.iter().tuple_windows().all(|(outer, inner)| {
            let Ok(extent) = inner.extent(scop) else { return false };
            self.statement.elements().all(|element| {
                let mut counters = element.subscripts.iter().flat_map(Expr::variables);
                let strides = scop.stride(element, outer.counter).zip(scop.stride(element, inner.counter));
                !counters.any(|counter| counter == outer.counter || counter == inner.counter)
                    || strides.is_some_and(|(long, short)| long == &short * &scop.expand(&extent))
            })
        })
    }
}

impl Match<'_> {
    /// The schedule tree of the loops that the operation replaces.
    pub fn tree(&self) -> Pattern {
        self.ranges().fold(leaf(), |inner, _| band(inner))
    }

    pub fn ranges(&self) -> impl Iterator<Item = &Range> {
        self.indices.iter().flat_map(|index| &index.loops)
    }
}
