//! A graph as the simulator reads it: all inputs in one row, all outputs in another, and no joins.

use std::ops::{Range, RangeInclusive};

use raise_scop::Type;
use rustc_hash::FxHashSet;

use super::Settings;
use crate::graph::{Graph, Input, NodeId, Operator};

pub struct Netlist {
    /// One for each node.
    pub units: Vec<Unit>,
    /// For each input, its constant.
    pub constants: Vec<Option<u64>>,
    /// For each output, the inputs that get its tokens.
    pub targets: Vec<Vec<Target>>,
}

pub struct Unit {
    pub operator: Operator,
    pub ty: Type,
    pub inputs: Range<usize>,
    pub outputs: Range<usize>,
    pub latency: RangeInclusive<u32>,
}

#[derive(Clone, Copy)]
pub struct Target {
    pub unit: NodeId,
    pub input: usize,
}

impl Netlist {
    pub fn new(graph: &Graph, settings: &Settings) -> Self {
        let (mut units, mut constants, mut outputs) = (Vec::new(), Vec::new(), 0..0);
        for node in &graph.nodes {
            let (operator, ty, first) = (node.operator, node.ty.unwrap_or(Type::Bool), constants.len());
            constants.extend(node.inputs.iter().map(|input| input.bits()));
            outputs = outputs.end..outputs.end + operator.outputs();
            let (inputs, outputs, latency) = (first..constants.len(), outputs.clone(), settings.latency(operator));
            units.push(Unit { operator, ty, inputs, outputs, latency });
        }
        let mut targets = vec![Vec::new(); outputs.end];
        for (unit, node) in graph.nodes.iter().enumerate().filter(|(_, node)| node.operator != Operator::Join) {
            for (input, &source) in units[unit].inputs.clone().zip(&node.inputs) {
                let (mut pending, mut seen) = (vec![source], FxHashSet::default());
                while let Some(Input::Port(from, output)) = pending.pop() {
                    match graph.nodes[from].operator {
                        Operator::Join if seen.insert(from) => pending.extend(&graph.nodes[from].inputs),
                        Operator::Join => {}
                        _ => targets[units[from].outputs.start + output].push(Target { unit, input }),
                    }
                }
            }
        }
        Self { units, constants, targets }
    }
}
