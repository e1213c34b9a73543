//! A graph as JSON.

use itertools::Itertools;
use raise_scop::Type;
use serde_json::{Value, json};

use super::VERSION;
use crate::graph::{Graph, Input, Node, ROOT};

impl Graph {
    pub fn json(&self) -> Value {
        let name = |ty: Option<Type>| ty.map(|ty| ty.to_string());
        let input = |&input: &Input| match input {
            Input::Port(node, output) => json!({ "node": node, "output": output }),
            Input::Constant(it) if it.ty == Type::Pointer => json!({ "constant": self.show(input), "type": "ptr" }),
            Input::Constant(it) => json!({ "constant": it.json(), "type": name(Some(it.ty)) }),
        };
        let node = |(id, node): (usize, &Node)| {
            json!({
                "id": id,
                "kind": node.operator.kind(),
                "operator": node.operator.to_string(),
                "type": name(node.ty),
                "inputs": node.inputs.iter().map(input).collect_vec(),
                "region": node.region,
                "context": self.context(node.region),
                "file": self.files.get(node.line.file),
                "line": node.line.number,
            })
        };
        let region =
            |id| json!({ "id": id, "kind": self.kind(id).name(), "parent": (id != ROOT).then(|| self.parent(id)) });
        let parameters = self.parameters.iter().map(|it| json!({ "name": it.name, "type": name(Some(it.ty)) }));
        let objects = self.objects.iter().map(|it| json!({ "name": it.name, "bytes": it.size }));
        json!({
            "version": VERSION,
            "function": self.function,
            "machine": self.machine.map(|it| it.name),
            "operators": self.operators(),
            "parameters": parameters.collect_vec(),
            "objects": objects.collect_vec(),
            "regions": (0..self.regions.len()).map(region).collect_vec(),
            "nodes": self.nodes.iter().enumerate().map(node).collect_vec(),
        })
    }
}
