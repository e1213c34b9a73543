//! A graph as a drawing for Graphviz. A context is a box, a decider is dotted, and a token that orders memory is dashed.

use std::fmt::Write;

use itertools::Itertools;

use crate::graph::{Graph, Input, Item, Kind, Node, Operator, ROOT, RegionId};

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

fn style(node: &Node, position: usize) -> &'static str {
    match (node.operator, position) {
        (operator, _) if operator.first_back_input() == Some(position) => "style=dotted",
        (Operator::Steer(_), 1) | (Operator::Select | Operator::Merge, 0) => "style=dotted",
        (Operator::Load | Operator::Order, 1) | (Operator::Store(_) | Operator::Allocate, 2) => "style=dashed",
        (Operator::Store(_) | Operator::StoreStream(_) | Operator::Transfer(_), _) => "",
        _ if node.ty.is_none() => "style=dashed",
        _ => "",
    }
}

impl Graph {
    pub fn dot(&self) -> String {
        let mut text = format!("digraph {} {{\n", quoted(&self.function));
        text += "node [shape=box, style=\"rounded,filled\", fontname=Helvetica];\ngraph [fontname=Helvetica];\n";
        self.draw(&mut text, &self.outline(), ROOT);
        for (id, node) in self.nodes.iter().enumerate() {
            for (position, source) in node.inputs.iter().enumerate().filter_map(|(at, it)| Some((at, it.node()?))) {
                let constraint = if source >= id { " constraint=false" } else { "" };
                writeln!(text, "n{source} -> n{id} [{}{constraint}];", style(node, position)).ok();
            }
        }
        text + "}\n"
    }

    fn draw(&self, text: &mut String, outline: &[Vec<Item>], region: RegionId) {
        for &item in &outline[region] {
            match item {
                Item::Node(id) => writeln!(text, "n{id} [{}];", self.look(&self.nodes[id])).unwrap_or(()),
                Item::Construct(first) => {
                    let (kind, is_context) = (self.kind(first).name(), self.kind(first) != Kind::Then);
                    let frame = format!(
                        "subgraph cluster_{first} {{\nlabel=\"{kind} {first}\"; style=filled; fillcolor=\"#fff3c440\";\n"
                    );
                    *text += if is_context { &frame } else { "{\n" };
                    self.parts(first).for_each(|part| self.draw(text, outline, part));
                    *text += "}\n";
                }
            }
        }
    }

    fn look(&self, Node { operator, inputs, line, .. }: &Node) -> String {
        let constants = inputs.iter().filter(|it| matches!(it, Input::Constant(_))).map(|&it| self.show(it));
        let name = match *operator {
            Operator::Join => return "shape=point".into(),
            Operator::Argument(number) => self.parameters[number].name.clone(),
            _ => operator.to_string(),
        };
        let colour = match operator {
            Operator::Arithmetic(_) | Operator::Select => "white",
            Operator::Load | Operator::Store(_) | Operator::LoadStream | Operator::StoreStream(_) => "#cfe5f6",
            Operator::Steer(_) | Operator::Merge | Operator::Order | Operator::Stream | Operator::Counter(_) => {
                "#d9efd3"
            }
            _ if operator.is_counted() => "#f8d3cc",
            _ => "#e6e6e6",
        };
        let (label, place) =
            (quoted(&[name].into_iter().chain(constants).join(" ")), quoted(&self.place(*line).to_string()));
        format!("label={label}, fillcolor=\"{colour}\", tooltip={place}")
    }
}
