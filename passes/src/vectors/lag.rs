//! How far each lane must trail the one before it, when the iterations of a loop depend on each other.

use itertools::Itertools;
use raise_isl::{PwAff, Set};
use raise_scop::{BinaryOp, Element, Expr, ExprKind, Polynomial, VarId};

use super::{Subject, Vectoriser, shape};
use crate::Result;
use crate::number::Number;
use crate::plan::{Loop, Node};

const MAX_LAG: i64 = 4;
/// The names of the differences between two iterations of an outer and an inner loop.
const DISTANCES: [&str; 2] = ["#rows", "#steps"];

impl Vectoriser<'_> {
    /// The least lag with which each lane touches an element only after the lanes before it are done with that.
    pub(super) fn lag(&self, subject: &Subject) -> Result<Option<i64>> {
        let (repeated, [Node::For(inner)]) = (subject.repeated, &subject.repeated.body[..]) else { return Ok(None) };
        let is_convex = |bound: &Expr| is_convex(bound, repeated.counter);
        let fits = [repeated.step, inner.step] == [1, 1]
            && inner.body.iter().all(|node| matches!(node, Node::Assign { .. }))
            && is_convex(&inner.lower)
            && is_convex(&(Number::from(0) - inner.upper.clone()).0)
            && self.subject(inner).is_some_and(|own| own.private == subject.private)
            && self.can_lockstep(subject, &inner.body);
        if !fits {
            return Ok(None);
        }
        let shared = |element: &&Element| !subject.private.contains(&element.array);
        let targets = inner.body.iter().map(|node| node.elements()[0]).filter(shared).unique().collect_vec();
        let pairs =
            shape::elements(&inner.body).unique().cartesian_product(targets).filter(|(a, b)| a.array == b.array);
        let mut conflicts = Set::empty();
        for (earlier, later) in pairs.flat_map(|(a, b)| [(a, b), (b, a)]) {
            conflicts = conflicts.union(&self.meetings([earlier, later], [repeated, inner]));
        }
        let [rows, steps] = DISTANCES.map(PwAff::parameter);
        let conflicts = conflicts.intersect(&PwAff::constant(0).lt_set(&rows));
        for lag in 0..=MAX_LAG {
            if conflicts.is_disjoint(&steps.add(&rows.scale(lag.into())).le_set(&PwAff::constant(0)))? {
                return Ok(Some(lag));
            }
        }
        Ok(None)
    }

    /// Where the second element, at the [`DISTANCES`] further on in two loops, may be the first.
    fn meetings(&self, [earlier, later]: [&Element; 2], loops: [&Loop; 2]) -> Set {
        let (variables, counters) = (&self.prelude.scop.variables, loops.map(|own| own.counter));
        let meeting = |(first, second): (&Expr, &Expr)| {
            let terms = Polynomial::of(second);
            let is_plain = |atom: &Expr| {
                matches!(atom.kind, ExprKind::Variable(_)) || !atom.variables().any(|it| counters.contains(&it))
            };
            let moves = counters.iter().zip(DISTANCES).map(|(counter, distance)| {
                PwAff::parameter(distance).scale(terms.coefficient(&variables.read(*counter)))
            });
            let moved =
                moves.fold(variables.function(second).filter(|_| terms.atoms().all(is_plain))?, |sum, by| sum.add(&by));
            Some(variables.function(first)?.eq_set(&moved))
        };
        earlier
            .subscripts
            .iter()
            .zip(&later.subscripts)
            .filter_map(meeting)
            .fold(Set::universe(), |all, next| all.intersect(&next))
    }
}

/// Whether a bound is a greatest of linear functions of a counter.
fn is_convex(bound: &Expr, counter: VarId) -> bool {
    Polynomial::of(bound).terms().all(|(atoms, factor)| match atoms {
        _ if !atoms.iter().flat_map(Expr::variables).contains(&counter) => true,
        [Expr { kind: ExprKind::Variable(_), .. }] => true,
        [Expr { kind: ExprKind::Binary(op, left, right), .. }]
            if *op == if factor > 0 { BinaryOp::Max } else { BinaryOp::Min } =>
        {
            [left, right].iter().all(|side| is_convex(&Polynomial::of(side).scale(factor).to_expr(), counter))
        }
        _ => false,
    })
}
