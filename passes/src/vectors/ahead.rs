//! Prefetches for lanes that go across a loop. They are more streams than the processor follows by itself.

use itertools::Itertools;
use raise_scop::{BinaryOp, Element, Expr, Polynomial, VarId};

use super::{VECTOR_BYTES, Vectoriser, shape};
use crate::number::Number;
use crate::operations::{Instance, element_at};
use crate::plan::{Lanes, Loop, Node, Storage};

/// How far ahead to ask: in cache lines if each lane walks along a row, and in rows if they share one.
const LINES: i64 = 4;
const ROWS: i64 = 12;

impl Vectoriser<'_> {
    pub(super) fn is_long(&self, repeated: &Loop) -> bool {
        let known = self.origins.contains_key(&repeated.counter).then(|| self.extent(repeated).ok()?.as_int());
        known.flatten().is_none_or(|extent| extent > (4 * ROWS).into())
    }

    /// What one step of an innermost loop asks for.
    pub(super) fn prefetches(&self, repeated: &Loop, lanes: &Lanes) -> Vec<Node> {
        let (counter, lane) = (repeated.counter, lanes.lane);
        let moving = shape::elements(&repeated.body).filter(|it| it.mentions(counter) && it.mentions(lane));
        let streams =
            moving.filter(|it| !lanes.private.contains(&it.array)).sorted_by_key(|it| leading(it, [counter, lane]));
        let ask = |element: &Element| {
            let array = &self.arrays[element.array.0];
            let per_line = VECTOR_BYTES / i64::from(array.element.size());
            let at = |steps: i64, number: Number| {
                let later = Number::from(counter) + steps * repeated.step;
                Node::Prefetch(element_at(element, &Instance::from([(counter, later.0), (lane, number.0)])))
            };
            if array.direction(element, counter).is_some() {
                let turn = Number(Expr::binary(
                    BinaryOp::And,
                    Number::from(counter).0,
                    Number::from(per_line.min(lanes.count) - 1).0,
                ));
                (0..lanes.count)
                    .step_by(per_line as usize)
                    .map(|first| at(LINES * per_line, turn.clone() + first))
                    .collect()
            } else if array.direction(element, lane).is_some() && !matches!(array.storage, Storage::Rows(_)) {
                let numbers = (0..lanes.count).step_by(per_line as usize).chain([lanes.count - 1]);
                numbers.map(|number| at(ROWS, number.into())).collect()
            } else {
                Vec::new()
            }
        };
        streams.rev().unique_by(|element| element.array).flat_map(ask).collect()
    }
}

/// Of the neighbours in one array, that which is furthest along both counters is the first to reach a line.
fn leading(element: &Element, counters: [VarId; 2]) -> i128 {
    let lead = |subscript: &Expr| {
        let terms = Polynomial::of(subscript);
        let constant: i128 = terms.terms().filter(|(atoms, _)| atoms.is_empty()).map(|(_, value)| value).sum();
        let step = counters.iter().map(|counter| terms.coefficient(&Number::from(*counter).0)).find(|step| *step != 0);
        constant * step.unwrap_or(0).signum()
    };
    element.subscripts.iter().map(lead).sum()
}
