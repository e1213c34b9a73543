//! Vectors along an innermost loop whose elements are neighbours in memory.

use itertools::Itertools;
use raise_scop::{ArrayId, BinaryOp, Element, Expr, Statement, Type};

use super::{Group, Subject, Tally, Vectoriser, shape};
use crate::number::{Number, define};
use crate::operations::{Instance, element_at};
use crate::plan::{Lanes, Loop, Node, Storage, walk};
use crate::{FloatMode, Result, cost};

/// The vectors of partial sums that hide the latency of an addition.
const PARTIAL_SUMS: i64 = 2;
/// From so many vectors on, it pays to take a part of one first, so that the others do not straddle cache lines.
const ALIGNED_VECTORS: i64 = 6;

impl Vectoriser<'_> {
    /// The targets that an innermost loop adds to in every iteration, if it can be vector code.
    pub(super) fn fits_along(&self, subject: &Subject) -> Result<Option<Vec<Element>>> {
        let repeated = subject.repeated;
        let (sums, stores): (Vec<_>, Vec<_>) =
            repeated.body.iter().cloned().partition(|node| self.is_sum(subject, node));
        let sums = sums.iter().map(|sum| sum.elements()[0].clone()).collect_vec();
        let least = shape::lanes(&repeated.body) * if sums.is_empty() { 1 } else { 2 * PARTIAL_SUMS };
        let fits = repeated.step == 1
            && self.scattered(subject, &repeated.body) == 0
            && self.can_lockstep(subject, &repeated.body)
            && self.stores_apart(subject, &stores)
            && self.extent(repeated)?.as_int().is_none_or(|extent| extent >= least.into())
            && self.is_independent(repeated, &sums.iter().map(|sum| sum.array).collect_vec())?;
        Ok(fits.then_some(sums))
    }

    pub(super) fn along(&mut self, subject: &Subject, tally: &mut Tally) -> Result<Option<Vec<Node>>> {
        let Some(sums) = self.fits_along(subject)?.filter(|_| subject.repeated.parallel.is_none()) else {
            return Ok(None);
        };
        let (repeated, counter) = (subject.repeated, self.counter("c"));
        let count = shape::lanes(&repeated.body) * if sums.is_empty() { 1 } else { PARTIAL_SUMS };
        let (mut nodes, upper) = (Vec::new(), Number(repeated.upper.clone()));
        let mut lower = Number(repeated.lower.clone());
        if let Some(head) = self.misalignment(repeated, count).filter(|_| sums.is_empty()) {
            let is_long = upper.clone().at_least(lower.clone() + ALIGNED_VECTORS * count);
            let head = define(&mut self.prelude.scop, "head", Number::select(is_long, head, 0), &mut nodes);
            let group = Group { first: lower.clone(), count, active: Some(head.clone()) };
            nodes.push(Node::when(
                head.clone().at_least(1),
                vec![Node::Lanes(self.lanes(subject, &repeated.body, &group, tally))],
            ));
            lower = lower + head;
        }
        let rest = (upper.clone() - &lower).max(0) / count * count + &lower;
        let rest = define(&mut self.prelude.scop, "rest", rest, &mut nodes);
        let mut whole = self.lanes(subject, &repeated.body, &Group::whole(counter, count), tally);
        let mut before = Vec::new();
        let mut after = Vec::new();
        for sum in &sums {
            let (start, total) = self.in_partial_sums(&mut whole, sum);
            before.push(start);
            after.extend(total);
        }
        let vectors = Node::For(Loop::serial(counter, [lower.clone(), rest.clone()], count, vec![Node::Lanes(whole)]));
        if sums.is_empty() {
            let last = self.lanes(subject, &repeated.body, &Group::clipped(&rest, count, repeated), tally);
            nodes.extend([vectors, Node::when(upper.at_least(rest + 1), vec![Node::Lanes(last)])]);
            return Ok(Some(nodes));
        }
        if sums.iter().any(|sum| self.arrays[sum.array.0].element.is_float()) {
            tally.gains.push(self.gain(repeated, cost::LONG_SUM)?);
        }
        let vectors = Node::when(upper.at_least(lower + count), [before, vec![vectors], after].concat());
        nodes.extend([vectors, Node::For(Loop { lower: rest.0, ..repeated.clone() })]);
        Ok(Some(nodes))
    }

    /// How many iterations come before the first that stores to the start of a vector's place in memory.
    fn misalignment(&self, repeated: &Loop, count: i64) -> Option<Number> {
        let mut targets = walk(&repeated.body).filter_map(|node| node.elements().first().copied());
        let target =
            targets.find(|target| self.arrays[target.array.0].direction(target, repeated.counter) == Some(1))?;
        let array = &self.arrays[target.array.0];
        let origin = match array.storage {
            Storage::Memory(base) => {
                Number(self.prelude.scop.variables.read(base).convert(Type::INDEX)) / i64::from(array.element.size())
            }
            Storage::Temporary => 0.into(),
            Storage::Rows(_) | Storage::Local => return None,
        };
        let first = element_at(target, &Instance::from([(repeated.counter, repeated.lower.clone())]));
        let steps = first.subscripts.into_iter().zip(&array.dimensions);
        let position =
            steps.fold(origin, |sum, (subscript, dimension)| sum + Number(subscript) * dimension.stride.clone());
        Some(Number(Expr::binary(BinaryOp::And, (Number::from(0) - position).0, Number::from(count - 1).0)))
    }

    /// Whether a node only adds to a target that stays the same, and that nothing else in the loop uses.
    fn is_sum(&self, Subject { repeated, private }: &Subject, node: &Node) -> bool {
        let Node::Assign { target, value } = node else { return false };
        let uses = shape::elements(&repeated.body).filter(|element| element.array == target.array);
        !target.mentions(repeated.counter)
            && !private.contains(&target.array)
            && (value.ty.is_integer() || self.options.float_mode == FloatMode::Relaxed)
            && value.addends(target).is_some()
            && uses.count() == 2
    }

    /// Makes each lane add to a sum of its own. Gives what clears those, and what adds them to the `target`.
    fn in_partial_sums(&mut self, lanes: &mut Lanes, target: &Element) -> (Node, Vec<Node>) {
        let (ty, lane) = (self.arrays[target.array.0].element, Number::from(lanes.lane));
        let array: ArrayId = self.register("partial", ty, lanes.count);
        let partial = |position: Number| Element { array, subscripts: vec![position.0] };
        let mut redirect = |element: &mut Element| {
            if element == target {
                *element = partial(lane.clone());
            }
        };
        lanes.body.iter_mut().for_each(|node| node.edit_elements(&mut redirect));

        let add = |target: Element, term| {
            let [old, term] = [target.clone(), term].map(|element| self.prelude.scop.read(element));
            Node::Assign { target, value: Expr::binary(BinaryOp::Add, old, term) }
        };
        let in_lanes = |count, node| Node::Lanes(Lanes { count, body: vec![node], ..lanes.clone() });
        let halves = (1..lanes.count.ilog2()).rev().map(|power| 1 << power);
        let folds = halves.map(|half| in_lanes(half, add(partial(lane.clone()), partial(lane.clone() + half))));
        let last = [add(partial(0.into()), partial(1.into())), add(target.clone(), partial(0.into()))];
        (
            in_lanes(lanes.count, Node::Assign { target: partial(lane.clone()), value: Expr::nothing(ty) }),
            folds.chain(last).collect(),
        )
    }

    pub(super) fn deepest(&self, repeated: &Loop) -> Option<(&Statement, usize)> {
        let origin = self.origins.get(&repeated.counter)?;
        let members = self.scheduled.expanded.statements.iter().filter(|it| origin.statements.contains(&it.number));
        Some((members.rev().max_by_key(|member| member.loops.len())?, origin.depth))
    }

    /// The most iterations that a loop can have, in terms of the parameters.
    pub(super) fn extent(&self, repeated: &Loop) -> Result<Expr> {
        let Some((statement, depth)) = self.deepest(repeated) else { return Ok(Expr::index(0)) };
        cost::extent(&self.scheduled.expanded, statement, depth)
    }

    /// Whether a loop has at least `least` iterations, and its nest is worth a kernel.
    pub(super) fn gain(&self, repeated: &Loop, least: i64) -> Result<Expr> {
        let Some((statement, depth)) = self.deepest(repeated) else { return Ok(Expr::truth(false)) };
        let extents = cost::extents(&self.scheduled.expanded, statement, 0)?;
        Ok(cost::all([cost::reaches(&extents, cost::OPERATION_WORK), Number(extents[depth].clone()).at_least(least)]))
    }
}
