//! Draws a network in Graphviz's language.

use itertools::Itertools;

use crate::{End, Network};

/// A string in which nothing is markup.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}

impl Network {
    /// A box for each instance, and an edge for each link with its ports, its type and its capacity.
    pub fn dot(&self) -> String {
        let mut lines =
            vec!["rankdir=LR".to_owned(), "node [shape=box, style=rounded]".into(), "edge [fontsize=10]".into()];
        for (prefix, ports) in [("input", &self.inputs), ("output", &self.outputs)] {
            let node = |(number, port): (usize, &crate::Port)| {
                format!("{prefix}{number} [label={}, shape=cds, style=solid]", quoted(&port.name))
            };
            lines.extend(ports.iter().enumerate().map(node));
        }
        for (number, instance) in self.instances.iter().enumerate() {
            let thread = instance.partition.map(|partition| format!("\nthread {partition}")).unwrap_or_default();
            let place = if instance.on_gpu.is_some() { "\nGPU" } else { &thread };
            let label = format!("{}\n{}{place}", instance.name, self.actor_of(number).name);
            lines.push(format!("instance{number} [label={}]", quoted(&label)));
        }
        let node =
            |end: End, own| end.instance.map_or(format!("{own}{}", end.port), |number| format!("instance{number}"));
        for link in &self.links {
            let (source, target) = (self.source(link), self.target(link));
            let capacity = link.capacity.map(|capacity| format!("{capacity} × ")).unwrap_or_default();
            let label = quoted(&format!("{} → {}\n{capacity}{}", source.name, target.name, source.token));
            lines.push(format!("{} -> {} [label={label}]", node(link.from, "input"), node(link.to, "output")));
        }
        format!("digraph {} {{\n{}}}\n", quoted(&self.name), lines.iter().map(|line| format!("  {line};\n")).join(""))
    }
}
