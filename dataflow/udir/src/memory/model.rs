//! What the polyhedral model says of some accesses in a loop, or in the whole function.
//!
//! A graph has no second version to fall back on, so a model that needs an assumption which cannot be proved is none.
//! It takes for granted only that a parameter of an index is so small that nothing overflows 64 bits.

use std::time::Duration;

use raise_isl::{Budget, PwAff};
use raise_scop::{Access, ArrayId, Assumption, Element, ExprKind, Extractor, Polynomial, Scop, Statement};
use rustc_hash::FxHashSet;

use super::{Promises, skeleton};
use crate::graph::{NodeId, ROOT, RegionId};
use crate::translate::draft::Draft;

/// Each pair is tested.
const MOST_ACCESSES: usize = 32;
const BUDGET: Budget = Budget { operations: 2_000_000, processor_time: Duration::from_secs(5) };

pub type Test = fn(&Model, NodeId, NodeId) -> bool;

pub struct Model {
    accesses: Vec<NodeId>,
    /// The pairs that never touch one element within an iteration, and in different iterations. The earlier comes first.
    apart_within: FxHashSet<(NodeId, NodeId)>,
    apart_across: FxHashSet<(NodeId, NodeId)>,
}

impl Model {
    pub fn of(draft: &Draft, promises: &Promises, root: RegionId, accesses: &[NodeId]) -> Option<Self> {
        if accesses.len() > MOST_ACCESSES || root == ROOT && accesses.len() == 1 {
            return None;
        }
        BUDGET.run(|| {
            let scop = extract(draft, promises, root, accesses)?;
            let (apart_within, apart_across) = Default::default();
            let mut model = Self { accesses: accesses.into(), apart_within, apart_across };
            model.compare(&scop, usize::from(root != ROOT)).ok().map(|()| model)
        })
    }

    fn compare(&mut self, scop: &Scop, depth: usize) -> raise_isl::Result<()> {
        let mut known = Vec::new();
        for &access in &self.accesses {
            let statements = scop.statements.iter().filter(|it| it.span.start == access);
            let elements = statements.map(|it| Some((it, distinct_element(scop, it)?))).collect::<Option<Vec<_>>>();
            known.extend(elements.filter(|all| !all.is_empty()).map(|all| (access, all)));
        }
        for (position, (second, later)) in known.iter().enumerate() {
            for (first, earlier) in &known[..=position] {
                let (mut within, mut across) = (false, false);
                for ((a, at_a), (b, at_b)) in itertools::iproduct!(earlier, later) {
                    let [a, b] =
                        [(a, at_a), (b, at_b)].map(|(&statement, element)| Access { element, ..scop.write(statement) });
                    if at_a.array != at_b.array {
                        let overlaps = may_overlap(scop, at_a.array, at_b.array);
                        (within, across) = (within || overlaps, across || overlaps);
                        continue;
                    }
                    let together = scop.collisions(&a, &b, depth)?;
                    within |= !together.is_empty()?;
                    across |= !scop.collisions(&a, &b, 0)?.is_subset(&together)?;
                }
                self.apart_within.extend((!within).then_some((*first, *second)));
                self.apart_across.extend((!across).then_some((*first, *second)));
            }
        }
        Ok(())
    }

    pub fn may_meet_within(&self, first: NodeId, second: NodeId) -> bool {
        !self.apart_within.contains(&(first, second))
    }

    pub fn may_meet_across(&self, first: NodeId, second: NodeId) -> bool {
        !self.apart_across.contains(&(first, second))
    }

    pub fn may_meet(&self, first: NodeId, second: NodeId) -> bool {
        self.may_meet_within(first, second) || self.may_meet_across(first, second)
    }
}

/// Whether an access's address moves by the same step in every iteration of a loop, with no index wrapping around.
pub fn is_affine(draft: &Draft, promises: &Promises, repeated: RegionId, access: NodeId) -> bool {
    let Some(scop) = BUDGET.run(|| extract(draft, promises, repeated, &[access])) else { return false };
    let is_linear = |subscript| {
        Polynomial::of(subscript)
            .atoms()
            .all(|it| matches!(it.kind, ExprKind::Variable(_)) || !scop.variables.varies(it))
    };
    let mut statements = scop.statements.iter().filter(|it| it.span.start == access);
    statements.next().is_some_and(|it| it.target.subscripts.iter().all(is_linear)) && statements.next().is_none()
}

fn extract(draft: &Draft, promises: &Promises, root: RegionId, accesses: &[NodeId]) -> Option<Scop> {
    let mut program = skeleton::program(draft, root, accesses);
    program.signed_overflow_wraps = promises.wraps;
    let function = &program.functions[0];
    let scop = Extractor::new(&program, function).extract(&function.body).ok()?;
    let is_handled =
        |it: &Assumption| it.limits_a_parameter() || matches!(it, Assumption::Injective(_) | Assumption::Disjoint(..));
    (scop.assumptions.iter().all(is_handled) && scop.no_zero_factor.is_none()).then_some(scop)
}

/// The model assumes that two arrays are disjoint only where it cannot prove so.
fn may_overlap(scop: &Scop, a: ArrayId, b: ArrayId) -> bool {
    scop.assumptions.iter().any(|it| matches!(*it, Assumption::Disjoint(x, y) if [x, y] == [a, b] || [y, x] == [a, b]))
}

/// A statement's target, with subscripts that differ only where the addresses do.
fn distinct_element(scop: &Scop, statement: &Statement) -> Option<Element> {
    let Element { array, subscripts } = &statement.target;
    let strides: Vec<_> = scop.array(*array).strides.iter().map(|stride| scop.expand(stride)).collect();
    if strides.len() != subscripts.len() {
        return None;
    } else if strides.iter().all(|stride| stride.as_constant().is_some()) {
        let steps = subscripts.iter().zip(&strides).map(|(subscript, stride)| &Polynomial::of(subscript) * stride);
        let offset = steps.fold(Polynomial::default(), |sum, step| &sum + &step);
        return Some(Element { array: *array, subscripts: vec![offset.to_expr()] });
    }
    strides.last()?.as_constant().filter(|&stride| stride != 0)?;
    for (pair, subscript) in strides.windows(2).zip(&subscripts[1..]) {
        let (length, rest) = pair[0].divide(&pair[1], |_| true);
        let (length, subscript) = (scop.function(&length.to_expr()).ok()?, scop.function(subscript).ok()?);
        let in_row = PwAff::constant(0).le_set(&subscript).intersect(&subscript.lt_set(&length));
        (rest.is_zero() && statement.condition.is_subset(&in_row).ok()?).then_some(())?;
    }
    Some(statement.target.clone())
}
