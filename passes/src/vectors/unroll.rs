//! Writes out the loops over a small window, so that the loop around them is an innermost one.

use super::substituted;
use crate::number::Number;
use crate::operations::Instance;
use crate::plan::{Loop, Node};

const MAX_ITERATIONS: i128 = 5;
const MAX_ASSIGNMENTS: usize = 32;

pub fn short_loops(nodes: &[Node]) -> Vec<Node> {
    let node = |node: &Node| {
        let mut node = node.clone();
        node.bodies_mut().into_iter().for_each(|body| *body = short_loops(body));
        if let Node::For(repeated) = &node { written_out(repeated) } else { None }.unwrap_or_else(|| vec![node])
    };
    nodes.iter().flat_map(node).collect()
}

fn written_out(Loop { counter, lower, upper, step, parallel, body }: &Loop) -> Option<Vec<Node>> {
    let iterations = (Number(upper.clone()) - lower.clone()).div_ceil(*step).0.as_int()?;
    let is_short = (1..=MAX_ITERATIONS).contains(&iterations) && body.len() * iterations as usize <= MAX_ASSIGNMENTS;
    let copy = |number| substituted(body, &Instance::from([(*counter, (Number(lower.clone()) + number * step).0)]));
    let is_plain = parallel.is_none() && body.iter().all(|node| matches!(node, Node::Assign { .. }));
    (is_short && is_plain).then(|| (0..iterations as i64).flat_map(copy).collect())
}
