//! Takes a sum of products of short integers two steps at a time, as `pmaddwd` does.
//!
//! Each side packs two 16-bit factors into 32 bits. Their two products add up exactly, modulo 2³².

use std::rc::Rc;

use melior::ir::{attribute::IntegerAttribute, r#type::IntegerType};

use super::{
    formula::{Formula, Kind, Node, NodeId},
    operand::Operand,
    problem::{Index, Problem},
};
use crate::{
    builder::Value,
    lower::code::{self, Code},
};

/// The name of the operation that [`products`] computes.
pub const PRODUCTS: &str = "products of pairs";

/// The reduction whose steps can be paired, if the formula adds a product of 16-bit numbers to 32 bits.
pub fn index(problem: &Problem) -> Option<Index> {
    factors(&problem.formula)?;
    let is_free = |&index: &Index| problem.constraints.iter().all(|constraint| !constraint.motion.has(index));
    // The places of a window are few and often odd. It shares its dimension with an index of the output.
    let runs_alone = |index: Index| {
        let slides = |input: &Operand| problem.output().axes.iter().any(|&axis| input.is_dense(axis));
        let mut dense = problem.inputs().iter().filter(|input| input.is_dense(index)).peekable();
        dense.peek().is_some() && !dense.any(slides)
    };
    problem.reductions().into_iter().filter(is_free).min_by_key(|&index| !runs_alone(index))
}

/// The problem with half as many steps of `index`, without the last if their number is odd.
pub fn paired<'c>(problem: &Problem<'c>, index: Index) -> Option<Problem<'c>> {
    let (code, old, inputs) = (problem.code, &problem.formula, problem.inputs().len());
    // The elements come first: those of even steps, those of odd steps, and the accumulator.
    let nodes = [&old.nodes[..inputs], &old.nodes[..=inputs]].concat();
    let mut formula = Formula { nodes, accumulator: 2 * inputs, result: 0, stages: Vec::new() };
    let [even, odd] = [0, inputs].map(|first| {
        let mut copies: Vec<NodeId> = (first..first + inputs).chain([2 * inputs]).collect();
        for node in &old.nodes[inputs + 1..] {
            formula.nodes.push(Node { operands: node.operands.iter().map(|&id| copies[id]).collect(), ..node.clone() });
            copies.push(formula.nodes.len() - 1);
        }
        copies
    });
    let [low_half, half] = [0xffff, 16].map(|number| {
        let ty = code.builder().integer_type(32);
        let kind = Kind::Constant(IntegerAttribute::new(ty, number).into());
        formula.nodes.push(Node { kind, ty, bytes: 4, operands: Vec::new() });
        formula.nodes.len() - 1
    });
    let pairs = factors(old)?.map(|factor| {
        let halves =
            [formula.push("arith.andi", [even[factor], low_half]), formula.push("arith.shli", [odd[factor], half])];
        formula.push("arith.ori", halves)
    });
    let products = formula.push(PRODUCTS, pairs);
    formula.result = formula.push("arith.addi", [formula.accumulator, products]);

    let operands = [problem.inputs(), &problem.at(index, 1).operands[..inputs], &problem.operands[inputs..]].concat();
    let mut paired = Problem { formula: Rc::new(formula), operands, ..problem.clone() };
    paired.extents[index] = problem.extents[index] / 2;
    paired.motions_mut().for_each(|motion| motion.strides[index] = motion.strides[index] * 2);
    Some(paired)
}

/// In each lane, the product of the low halves plus that of the high halves. LLVM knows this form.
pub fn products<'c>(code: Code<'c>, factors: [Value<'c>; 2]) -> Value<'c> {
    let (b, lanes) = (code.builder(), code::lanes(factors[0]));
    let [left, right] = factors.map(|pairs| {
        let halves = b.cast("llvm.bitcast", pairs, code.vector_type(b.integer_type(16), 2 * lanes));
        code.convert("arith.extsi", halves, b.integer_type(32))
    });
    let products = b.mul(left, right);
    let [low, high] = [0, 1].map(|half| code.shuffle([products; 2], (0..lanes).map(|lane| 2 * lane + half)));
    b.binary("arith.addi", low, high)
}

fn factors(formula: &Formula) -> Option<[NodeId; 2]> {
    let operands = |id: NodeId, name| {
        let node = Some(&formula.nodes[id]).filter(|node| node.name() == name && node.bytes == 4)?;
        <[NodeId; 2]>::try_from(&node.operands[..]).ok()
    };
    let product = match operands(formula.result, "arith.addi")? {
        [old, term] | [term, old] if old == formula.accumulator => term,
        _ => return None,
    };
    let is_short =
        |&factor: &NodeId| bits(formula, factor) <= 16 && !formula.sources(&[factor]).contains(&formula.accumulator);
    operands(product, "arith.muli").filter(|factors| factors.iter().all(is_short))
}

/// Enough to hold the value of a node as a signed number.
fn bits(formula: &Formula, id: NodeId) -> u32 {
    let width = |id: NodeId| IntegerType::try_from(formula.nodes[id].ty).map_or(u32::BITS, |ty| ty.width());
    let node = &formula.nodes[id];
    let needed = match (&node.kind, node.name(), &node.operands[..]) {
        (Kind::Constant(constant), ..) => IntegerAttribute::try_from(*constant)
            .map_or(u32::BITS, |number| i64::BITS + 1 - number.value().unsigned_abs().leading_zeros()),
        (_, "arith.extsi", &[narrow]) => bits(formula, narrow),
        (_, "arith.extui", &[narrow]) => width(narrow) + 1,
        (_, "arith.addi" | "arith.subi", &[left, right]) => bits(formula, left).max(bits(formula, right)) + 1,
        _ => u32::MAX,
    };
    needed.min(width(id))
}
