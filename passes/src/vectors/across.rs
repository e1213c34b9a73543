//! Vectors across the iterations of a loop whose inner loops are recurrences, or jump about in memory.
//!
//! If the iterations depend on each other, as the rows of a Gauss-Seidel sweep do, each lane runs some steps behind the
//! one before it. The steps in which not all lanes have work stay scalar.

use std::ops::Add;

use itertools::Itertools;
use raise_scop::{BinaryOp, Element, Expr, Polynomial};

use super::{Group, Subject, Tally, Vectoriser, shape, substituted};
use crate::note::Kind;
use crate::number::{Number, define};
use crate::operations::{Instance, value_at};
use crate::plan::{Loop, Node, Storage, walk};
use crate::{Note, Result};

/// Lanes that are loaded one by one. Each keeps a cache line of each array in use.
const SCATTERED_LANES: i64 = 16;
/// The same for the last iterations, and for lanes that would evict each other.
const FEW_LANES: i64 = 4;
/// Addresses that differ by a multiple of this fall into one or two sets of the first-level cache.
const CROWDED_BYTES: i64 = 2048;
/// The vectors that run side by side if all lanes are neighbours. They hide a recurrence's latency.
const DENSE_VECTORS: i64 = 4;
/// With fewer iterations, most lanes would be idle.
const LEAST_LANES: i64 = 6;
/// Vector code is several copies of the body, and each element in it may be an instruction for each lane.
const MAX_ELEMENTS: usize = 64;

/// How the lanes go through a loop's body.
#[derive(Clone, Copy)]
enum Way {
    /// The iterations are independent, and the inner loops the same in each.
    Abreast,
    /// The body is one loop, in which each lane is so many steps behind the one before.
    Staggered(i64),
}

impl Vectoriser<'_> {
    pub(super) fn across(&mut self, subject: &Subject, tally: &mut Tally) -> Result<Option<Vec<Node>>> {
        let repeated = subject.repeated;
        let Some((way, scattered)) = self.way(subject)? else { return Ok(None) };
        for inner in shape::loops(&repeated.body).filter(|inner| !shape::is_innermost(inner)) {
            if let Some(inner) = self.subject(inner)
                && self.way(&inner)?.is_some_and(|(_, own)| own <= scattered)
            {
                return Ok(None);
            }
        }
        tally.gains.push(self.gain(repeated, 2 * LEAST_LANES)?);
        let kind = Kind::Jammed { lag: if let Way::Staggered(lag) = way { lag } else { 0 } };
        let span = self.deepest(repeated).map(|(statement, _)| statement.span);
        self.notes.extend(span.map(|span| Note { span, kind }));
        let lanes = shape::lanes(&repeated.body);
        let (count, narrow) =
            if scattered == 0 { (lanes * DENSE_VECTORS, lanes) } else { (SCATTERED_LANES, FEW_LANES) };
        let [counter, rest] = ["c", "rest"].map(|hint| self.counter(hint));
        let [upper, end] = [Number(repeated.upper.clone()), Number::from(counter) + count * repeated.step];

        let mut group = |group| match way {
            Way::Abreast => self.abreast(subject, &group, tally),
            Way::Staggered(lag) => Ok(self.staggered(subject, &group, lag, tally)),
        };
        let (whole, clipped) = (group(Group::whole(counter, count))?, group(Group::clipped(rest, narrow, repeated))?);
        let few = Loop { lower: Number::from(rest).0, parallel: None, ..repeated.clone() };
        let are_many =
            upper.clone().at_least(Number::from(rest) + (LEAST_LANES.min(narrow / 2) - 1) * repeated.step + 1);
        let part = Node::If { condition: are_many, then: clipped, otherwise: vec![Node::For(few)] };
        let parts = Loop::serial(rest, [counter.into(), upper.clone().min(&end)], narrow * repeated.step, vec![part]);
        let mut is_whole = upper.at_least(end - repeated.step + 1);
        if scattered > 0 && matches!(way, Way::Abreast) {
            is_whole = is_whole.and(self.are_spread(subject));
        }
        let body = vec![Node::If { condition: is_whole, then: whole, otherwise: vec![Node::For(parts)] }];
        Ok(Some(vec![Node::For(Loop { counter, step: count * repeated.step, body, ..repeated.clone() })]))
    }

    /// Whether the lanes of each scattered element fall into different sets of the cache.
    fn are_spread(&self, subject: &Subject) -> Expr {
        let counter = Number::from(subject.repeated.counter).0;
        let distance = |element: &Element| {
            let array = &self.arrays[element.array.0];
            let steps = element.subscripts.iter().zip(&array.dimensions).map(|(subscript, dimension)| {
                Number(Expr::index(Polynomial::of(subscript).coefficient(&counter))) * dimension.stride.clone()
            });
            let bytes = steps.reduce(Add::add)? * (subject.repeated.step * i64::from(array.element.size()));
            (!matches!(array.storage, Storage::Rows(_)) && bytes.0.as_int() != Some(0)).then_some(bytes.0)
        };
        let is_spread =
            |bytes| Number(Expr::binary(BinaryOp::And, bytes, Number::from(CROWDED_BYTES - 1).0)).at_least(1);
        let distances = shape::elements(&subject.repeated.body).filter_map(distance).unique();
        distances.map(is_spread).fold(Expr::truth(true), Expr::and)
    }

    /// How a loop's iterations can run in lockstep, if that gains, and how many of its elements are then scattered.
    fn way(&self, subject: &Subject) -> Result<Option<(Way, usize)>> {
        let repeated = subject.repeated;
        let is_plain = |node: &Node| matches!(node, Node::For(_) | Node::If { .. } | Node::Assign { .. });
        if !walk(&repeated.body).all(is_plain) || shape::elements(&repeated.body).count() > MAX_ELEMENTS {
            return Ok(None);
        }
        let mut together = Vec::new();
        for node in &repeated.body {
            together.extend((!self.stays_apart(subject, node)?).then(|| node.clone()));
        }
        if let Some(scattered) = self.gains_across(subject, &together)?
            && self.is_independent(repeated, &[])?
        {
            return Ok(Some((Way::Abreast, scattered)));
        }
        let Some(scattered) = self.gains_across(subject, &repeated.body)? else { return Ok(None) };
        Ok(self.lag(subject)?.map(|lag| (Way::Staggered(lag), scattered.max(1))))
    }

    /// How many elements of the innermost loops among `nodes` the lanes would scatter, if one of those would gain.
    fn gains_across(&self, subject: &Subject, nodes: &[Node]) -> Result<Option<usize>> {
        let innermost = shape::loops(nodes).filter(|inner| shape::is_innermost(inner)).collect_vec();
        let scattered = innermost.iter().map(|inner| self.scattered(subject, &inner.body)).sum();
        for inner in innermost.into_iter().filter(|_| self.stores_apart(subject, nodes)) {
            if self.is_slow(inner, scattered)? {
                let is_wide =
                    self.extent(subject.repeated)?.as_int().is_none_or(|extent| extent >= (2 * LEAST_LANES).into());
                return Ok(is_wide.then_some(scattered));
            }
        }
        Ok(None)
    }

    /// Whether an innermost loop does worse by itself than with so many elements scattered.
    fn is_slow(&self, repeated: &Loop, scattered: usize) -> Result<bool> {
        let Some(subject) = self.subject(repeated) else { return Ok(false) };
        if self.fits_along(&subject)?.is_some() {
            return Ok(false);
        }
        // A chain of integer operations is no slower than loading its lanes one by one.
        let is_float = shape::elements(&repeated.body).any(|element| self.arrays[element.array.0].element.is_float());
        let is_long = self.extent(repeated)?.as_int().is_none_or(|extent| extent >= LEAST_LANES.into());
        let jumps = self.scattered(&subject, &repeated.body);
        Ok(is_long
            && (scattered == 0 && jumps > 0 || (is_float || scattered == 0) && !self.is_independent(repeated, &[])?))
    }

    /// Whether a part of the body runs for one iteration after another: it must, or it is a vector loop by itself.
    fn stays_apart(&self, subject: &Subject, node: &Node) -> Result<bool> {
        let part = std::slice::from_ref(node);
        if !self.can_lockstep(subject, part) || !self.stores_apart(subject, part) {
            return Ok(true);
        }
        let Node::For(inner) = node else { return Ok(false) };
        let own = self.subject(inner).filter(|_| shape::is_innermost(inner) && !subject.has_private(part));
        Ok(own.map(|own| self.fits_along(&own)).transpose()?.flatten().is_some())
    }

    fn abreast(&mut self, subject: &Subject, group: &Group, tally: &mut Tally) -> Result<Vec<Node>> {
        let repeated = subject.repeated;
        let apart: Vec<bool> = repeated.body.iter().map(|node| self.stays_apart(subject, node)).try_collect()?;
        let mut nodes = Vec::new();
        for (is_apart, part) in &repeated.body.iter().zip(apart).chunk_by(|(_, is_apart)| *is_apart) {
            let mut part = part.map(|(node, _)| node.clone()).collect_vec();
            if !is_apart {
                let lanes = self.lanes(subject, &part, group, tally);
                nodes.push(Node::Lanes(self.with_registers(lanes)));
                continue;
            } else if subject.has_private(&part) {
                subject.use_copies(&mut part, &((Number::from(repeated.counter) - &group.first) / repeated.step));
            } else {
                part = self.list(&part, tally)?;
            }
            nodes.push(Node::For(one_by_one(repeated, group, part)));
        }
        Ok(nodes)
    }

    fn staggered(&mut self, subject: &Subject, group: &Group, lag: i64, tally: &mut Tally) -> Vec<Node> {
        let (repeated, step, mut nodes) = (subject.repeated, self.counter("step"), Vec::new());
        let [Node::For(inner)] = &repeated.body[..] else { return nodes };
        let behind = (Number::from(repeated.counter) - &group.first) * lag;
        // Bounds are convex, so the lanes at both ends decide.
        let ends = [group.first.clone(), group.active.clone().unwrap_or(group.count.into()) + &group.first - 1];
        let at_ends = |bound: &Expr| {
            let steps = (Number(bound.clone()) + &behind).0;
            ends.clone().map(|end| Number(value_at(&steps, &Instance::from([(repeated.counter, end.0)])).normalised()))
        };
        let ([low, other_low], [high, other_high]) = (at_ends(&inner.lower), at_ends(&inner.upper));
        let start = define(&mut self.prelude.scop, "start", low.max(other_low), &mut nodes);
        let end = define(&mut self.prelude.scop, "end", high.min(other_high).max(&start), &mut nodes);

        let body = substituted(&inner.body, &Instance::from([(inner.counter, (Number::from(step) - &behind).0)]));
        let together = [Node::For(Loop::serial(step, [&start, &end].map(Number::from), 1, body))];
        let lanes = self.lanes(subject, &together, group, tally);
        let before = Loop { upper: Number(inner.upper.clone()).min(start - &behind).0, ..inner.clone() };
        let after = Loop { lower: Number(inner.lower.clone()).max(end - &behind).0, ..inner.clone() };
        let [before, after] = [before, after].map(|part| Node::For(one_by_one(repeated, group, vec![Node::For(part)])));
        nodes.extend([before, Node::Lanes(self.with_registers(lanes)), after]);
        nodes
    }
}

/// A scalar loop through the iterations of a group.
fn one_by_one(repeated: &Loop, group: &Group, body: Vec<Node>) -> Loop {
    let end = group.active.clone().unwrap_or(group.count.into()) * repeated.step + &group.first;
    Loop::serial(repeated.counter, [group.first.clone(), end], repeated.step, body)
}
