//! Replaces the arithmetic of an affine address by a stream.

use raise_scop::{BinaryOp, Type, UnaryOp};

use super::{Promises, model};
use crate::graph::{Input, Kind, Operator, RegionId};
use crate::translate::draft::Draft;
use crate::value::Arithmetic;

/// The most operators in an address.
const MOST_PARTS: usize = 64;

pub fn stream_addresses(draft: &mut Draft, promises: &Promises) {
    for access in draft.accesses() {
        let graph = &draft.graph;
        let node = graph.nodes[access].clone();
        let Some(repeated) = graph.ancestors(node.region).find(|&it| graph.kind(it) != Kind::Call) else { continue };
        if graph.kind(repeated) != Kind::Loop
            || node.operator == Operator::Allocate
            || is_tested(draft, repeated, node.inputs[0])
        {
            continue;
        }
        (draft.region, draft.line) = (graph.parent(repeated), node.line);
        let mut tracer = Tracer { draft, repeated, parts: 0, widens: false };
        let Some((start, Some(step))) = tracer.trace(node.inputs[0]) else { continue };
        if !tracer.widens || model::is_affine(draft, promises, repeated, access) {
            let inputs = [start, step, draft.deciders[&repeated]];
            draft.graph.nodes[access].inputs[0] = draft.share(repeated, Operator::Stream, Some(Type::Pointer), &inputs);
        }
    }
}

/// A pointer that a loop tests is its counter, and so a stream already.
fn is_tested(draft: &Draft, repeated: RegionId, pointer: Input) -> bool {
    let next = draft.operands::<3>(pointer, Operator::Enter).map(|[.., next]| next);
    draft.graph.source(draft.deciders[&repeated]).is_some_and(|test| next.is_some_and(|it| test.inputs.contains(&it)))
}

struct Tracer<'a> {
    draft: &'a mut Draft,
    repeated: RegionId,
    parts: usize,
    /// Whether a value that changes is made wider. That keeps its step only if it does not wrap around.
    widens: bool,
}

impl Tracer<'_> {
    /// Computes, before the loop, a value in its first iteration and its step, if it has one.
    fn trace(&mut self, value: Input) -> Option<(Input, Option<Input>)> {
        let value = self.draft.origin(value);
        if self.draft.graph.is_inside(self.draft.region, self.draft.graph.region_of(value)) {
            return Some((value, None));
        }
        self.parts += 1;
        let node = self.draft.graph.source(value).filter(|_| self.parts <= MOST_PARTS)?.clone();
        let ty = node.ty.filter(|ty| !ty.is_float() && ty.size() >= 4)?;
        let Operator::Arithmetic(arithmetic) = node.operator else {
            let (step, descends) = self.draft.step_of(value, self.repeated)?;
            return Some((node.inputs[0], Some(self.draft.signed_step(step, descends))));
        };
        let (starts, steps): (Vec<_>, Vec<_>) = node.inputs.iter().map(|&it| self.trace(it)).collect::<Option<_>>()?;
        let draft = &mut *self.draft;
        let step = match (arithmetic, &steps[..]) {
            (Arithmetic::Binary(BinaryOp::Div | BinaryOp::Rem), _) => return None,
            (_, [None] | [None, None]) => None,
            (Arithmetic::Binary(BinaryOp::Add | BinaryOp::Sub), &[step, None]) => step,
            (Arithmetic::Binary(BinaryOp::Add), &[None, step]) => step,
            (Arithmetic::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)), &[Some(a), Some(b)]) => {
                Some(draft.binary(op, a, b))
            }
            (
                Arithmetic::Binary(BinaryOp::Sub) | Arithmetic::Unary(UnaryOp::Negate),
                &[None, Some(step)] | &[Some(step)],
            ) => Some(draft.signed_step(step, true)),
            (Arithmetic::Binary(op @ (BinaryOp::Mul | BinaryOp::Shl)), &[Some(step), None]) => {
                Some(draft.binary(op, step, starts[1]))
            }
            (Arithmetic::Binary(BinaryOp::Mul), &[None, Some(step)]) => {
                Some(draft.binary(BinaryOp::Mul, step, starts[0]))
            }
            (Arithmetic::Convert(from), &[Some(step)]) => {
                self.widens |= from.size() < ty.size();
                let signed = draft.convert(step, Type::Int { bits: 8 * from.size() as u8, signed: true });
                Some(draft.convert(signed, if ty == Type::Pointer { Type::INDEX } else { ty }))
            }
            _ => return None,
        };
        Some((draft.compute(arithmetic, ty, &starts), step))
    }
}
