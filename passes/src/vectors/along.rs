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
const ALIGNED_VECTORS: i64 = 12;
/// In shorter rows, each masked load would wait for the masked store of the row before.
const LEAST_ROW: i64 = 8;
/// A short body takes several vectors at a time, up to so many elements, or the loop's own instructions would show.
const ELEMENTS_AT_ONCE: usize = 16;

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
        Ok(Some(if sums.is_empty() { self.stores(subject, tally) } else { self.sums(subject, &sums, tally)? }))
    }

    /// Whole vectors, from a place where they do not straddle cache lines, and a part of one at either end. A short row
    /// stays scalar.
    fn stores(&mut self, subject: &Subject, tally: &mut Tally) -> Vec<Node> {
        let (repeated, count) = (subject.repeated, shape::lanes(&subject.repeated.body));
        let mut nodes = Vec::new();
        let mut named = |hint, value: Number| define(&mut self.prelude.scop, hint, value, &mut nodes);
        let [lower, upper] =
            [("lower", &repeated.lower), ("upper", &repeated.upper)].map(|(hint, it)| named(hint, it.clone().into()));
        let is_long = upper.clone().at_least(lower.clone() + ALIGNED_VECTORS * count);
        let head = self.misalignment(repeated, count).map_or(0.into(), |head| Number::select(is_long, head, 0));
        let start = define(&mut self.prelude.scop, "start", lower.clone() + head, &mut nodes);
        let end = define(&mut self.prelude.scop, "end", whole_vectors(&start, &upper, count), &mut nodes);

        // If no store changes what the loop reads, an end may be a whole vector that overlaps its neighbour.
        let reads = walk(&repeated.body).flat_map(|node| node.elements().into_iter().skip(1));
        let written = |read: &Element| {
            walk(&repeated.body).any(|node| node.elements().first().is_some_and(|it| it.array == read.array))
        };
        let may_repeat = !reads.filter(|read| !subject.private.contains(&read.array)).any(written);
        let [head, tail] = match may_repeat {
            true => [Group::whole(&lower, count), Group::whole(upper.clone() - count, count)],
            false => [
                Group { first: lower.clone(), count, active: Some(start.clone() - &lower) },
                Group::clipped(&end, count, repeated),
            ],
        };
        let (counter, mut next) = (self.counter("c"), start.clone());
        let mut vector = |group| vec![Node::Lanes(self.lanes(subject, &repeated.body, &group, tally))];
        let mut vectors = vec![Node::when(start.clone().at_least(lower.clone() + 1), vector(head))];
        let together = (ELEMENTS_AT_ONCE / shape::elements(&repeated.body).count()).clamp(1, 4);
        for power in (0..=together.ilog2()).rev() {
            let (count, first) = (count << power, next.clone());
            next = whole_vectors(&start, &end, count);
            vectors.push(match power == together.ilog2() {
                true => {
                    Node::For(Loop::serial(counter, [first, next.clone()], count, vector(Group::whole(counter, count))))
                }
                false => Node::when(next.clone().at_least(first.clone() + 1), vector(Group::whole(first, count))),
            });
        }
        vectors.push(Node::when(upper.clone().at_least(end + 1), vector(tail)));
        if may_repeat {
            let otherwise = vector(Group::clipped(&lower, count, repeated));
            let condition = upper.clone().at_least(lower.clone() + count);
            vectors = vec![Node::If { condition, then: vectors, otherwise }];
        }
        let few = vec![Node::For(Loop { lower: lower.0.clone(), upper: upper.0.clone(), ..repeated.clone() })];
        nodes.push(Node::If { condition: upper.at_least(lower + count.min(LEAST_ROW)), then: vectors, otherwise: few });
        nodes
    }

    /// Whole vectors of partial sums, and then the rest one by one.
    fn sums(&mut self, subject: &Subject, sums: &[Element], tally: &mut Tally) -> Result<Vec<Node>> {
        let (repeated, counter) = (subject.repeated, self.counter("c"));
        let count = shape::lanes(&repeated.body) * PARTIAL_SUMS;
        let [lower, upper] = [&repeated.lower, &repeated.upper].map(|bound| Number(bound.clone()));
        let end = whole_vectors(&lower, &upper, count);
        let mut whole = self.lanes(subject, &repeated.body, &Group::whole(counter, count), tally);
        let (starts, totals): (Vec<_>, Vec<_>) = sums.iter().map(|sum| self.in_partial_sums(&mut whole, sum)).unzip();
        let vectors = Node::For(Loop::serial(counter, [lower.clone(), end.clone()], count, vec![Node::Lanes(whole)]));
        if sums.iter().any(|sum| self.arrays[sum.array.0].element.is_float()) {
            tally.gains.push(self.gain(repeated, cost::LONG_SUM)?);
        }
        let vectors = Node::when(upper.at_least(lower + count), [starts, vec![vectors], totals.concat()].concat());
        Ok(vec![vectors, Node::For(Loop { lower: end.0, ..repeated.clone() })])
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
            _ => return None,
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

/// Where the last vector of `count` lanes ends that fits between two bounds.
fn whole_vectors(lower: &Number, upper: &Number, count: i64) -> Number {
    (upper.clone() - lower).max(0) / count * count + lower
}
