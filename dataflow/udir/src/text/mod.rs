//! A graph as text that reads back, as JSON and as DOT.

mod dot;
mod json;
mod parse;

use std::fmt;

use itertools::Itertools;
use raise_scop::Type;

use crate::graph::{Graph, Input, Item, Kind, Line, Node, NodeId, Object, Parameter, ROOT, RegionId};
use crate::value::split_address;

const SIGNATURE: &str = "raise udir";
const VERSION: &str = "1";

const REGIONS: [(Kind, &str); 7] = [
    (Kind::Function, "function"),
    (Kind::Call, "call"),
    (Kind::Loop, "loop"),
    (Kind::Again, "again"),
    (Kind::Done, "done"),
    (Kind::Then, "if"),
    (Kind::Else, "else"),
];

impl Kind {
    fn name(self) -> &'static str {
        REGIONS.iter().find(|(kind, _)| *kind == self).map_or("", |&(_, name)| name)
    }
}

impl Graph {
    /// Whether a file starts as the text form does.
    pub fn is_text(bytes: &[u8]) -> bool {
        bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).starts_with(SIGNATURE.as_bytes())
    }

    fn show(&self, input: Input) -> String {
        let constant = match input {
            Input::Port(node, 0) => return format!("%{node}"),
            Input::Port(node, output) => return format!("%{node}.{output}"),
            Input::Constant(constant) => constant,
        };
        let (object, offset) = split_address(constant.bits);
        match self.objects.get(object).filter(|_| constant.ty == Type::Pointer) {
            Some(object) if offset == 0 => format!("@{}", object.name),
            Some(object) => format!("@{}{offset:+}", object.name),
            None if constant.is_nan() => format!("{:#x}:{}", constant.bits, constant.ty),
            None => format!("{constant}:{}", constant.ty),
        }
    }

    fn node_text(&self, id: NodeId) -> String {
        let Node { operator, ty, inputs, line: Line { file, number }, .. } = &self.nodes[id];
        let inputs = inputs.iter().map(|&input| format!(" {}", self.show(input))).join(",");
        let (ty, file) = (ty.map(|ty| format!(": {ty}")), (*file > 0).then(|| format!("{file}:")));
        format!("%{id}{} = {operator}{inputs} at {}{number}", ty.unwrap_or_default(), file.unwrap_or_default())
    }

    fn write_region(
        &self,
        text: &mut fmt::Formatter,
        outline: &[Vec<Item>],
        region: RegionId,
        indent: usize,
    ) -> fmt::Result {
        for &item in &outline[region] {
            match item {
                Item::Node(id) => writeln!(text, "{:indent$}{}", "", self.node_text(id))?,
                Item::Construct(first) => {
                    for part in self.parts(first).filter(|&part| part == first || !outline[part].is_empty()) {
                        writeln!(
                            text,
                            "{:indent$}{}{} {{",
                            "",
                            if part == first { "" } else { "} " },
                            self.kind(part).name()
                        )?;
                        self.write_region(text, outline, part, indent + 2)?;
                    }
                    writeln!(text, "{:indent$}}}", "")?;
                }
            }
        }
        Ok(())
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, text: &mut fmt::Formatter) -> fmt::Result {
        let optional = |ty: &Option<Type>| ty.map(|ty| format!(" {ty}")).unwrap_or_default();
        writeln!(text, "{SIGNATURE} {VERSION}\nfunction {}", self.function)?;
        self.machine.iter().try_for_each(|machine| writeln!(text, "machine {}", machine.name))?;
        self.files.iter().try_for_each(|file| writeln!(text, "file {}", serde_json::Value::from(&file[..])))?;
        for Parameter { name, ty, element } in &self.parameters {
            writeln!(text, "parameter {name} {ty}{}", optional(element))?;
        }
        for Object { name, size, element, data } in &self.objects {
            let equals = if data.is_empty() { "" } else { " = " };
            writeln!(text, "object {name} {size}{}{equals}{:02x}", optional(element), data.iter().format(""))?;
        }
        writeln!(text)?;
        self.write_region(text, &self.outline(), ROOT, 0)?;
        writeln!(text, "end")
    }
}
