//! The networks of XDF, as the same trees as those of NL.

use std::iter::Peekable;

use raise_mapping::xml::Xml;

use super::ast::{
    Argument, BinaryOp, Connection, Declaration, Dialect, Endpoint, Entity, Expr, ExprKind, File, Instance, Name,
    Network, Path, Port, Structure, Type, Variable,
};
use super::expression::{binary_operator, unary_operator};
use super::network::is_buffer_size;
use super::variable::{TypeArguments, named_type};
use super::xml::Element;
use super::{MAX_ERRORS, MAX_HEIGHT, MAX_NESTING};
use crate::Diagnostic;
use crate::sources::join;

type Read<T> = Result<T, Diagnostic>;

/// As in Orcc, a network takes its name from its file. Spans count from `offset`.
pub fn parse(text: &str, offset: usize, name: &str) -> (File, Vec<Diagnostic>) {
    let (mut declarations, mut errors) = (Vec::new(), Vec::new());
    match Xml::parse(text, offset) {
        Ok(xml) if xml.root().is("XDF") => {
            declarations.push(Declaration::Network(Box::new(network(Element(xml.root()), name, &mut errors))));
        }
        Ok(xml) => {
            errors.push(Diagnostic::error(Element(xml.root()).span(), "the root of a network is an `XDF` element"))
        }
        Err(error) => errors.push(error.into()),
    }
    errors.truncate(MAX_ERRORS);
    let (imports, private) = (Vec::new(), Vec::new());
    (File { dialect: Dialect::Orcc, package: None, unit: None, imports, declarations, private }, errors)
}

fn network(root: Element, name: &str, errors: &mut Vec<Diagnostic>) -> Network {
    let mut network = Network {
        name: Name { text: name.to_owned(), span: root.span() },
        type_parameters: Vec::new(),
        parameters: Vec::new(),
        inputs: Vec::new(),
        outputs: Vec::new(),
        declarations: Vec::new(),
        entities: Vec::new(),
        structure: Vec::new(),
    };
    errors.extend(root.children().filter_map(|element| member(element, &mut network).err()));
    network
}

fn member(element: Element, network: &mut Network) -> Read<()> {
    match element.tag() {
        "Port" => {
            let port = Port { name: element.require(&["name"])?, ty: optional(element, "Type", ty)?, count: None };
            match element.require(&["kind"])? {
                kind if kind.text == "Input" => network.inputs.push(port),
                kind if kind.text == "Output" => network.outputs.push(port),
                kind => return Err(unknown(&kind, "kind of port", &["Input", "Output"])),
            }
        }
        "Decl" => {
            let (name, ty) = (element.require(&["name"])?, optional(element, "Type", ty)?);
            let variable = Variable { name, ty, value: optional(element, "Expr", value)?, is_constant: true };
            match element.require(&["kind"])? {
                kind if kind.text == "Param" => network.parameters.push(variable),
                kind if kind.text == "Variable" => {
                    element.child("Expr")?;
                    network.declarations.push(Declaration::Variable(variable));
                }
                kind => return Err(unknown(&kind, "kind of declaration", &["Param", "Variable"])),
            }
        }
        "Instance" => {
            let class = element.child("Class")?.require(&["name"])?;
            let class = Path { parts: class.text.trim().split('.').map(str::to_owned).collect(), span: class.span };
            let argument = |argument: Element| {
                Ok((argument.require(&["name"])?, Argument::Value(value(argument.child("Expr")?)?)))
            };
            let arguments = element.all("Parameter").map(argument).collect::<Read<_>>()?;
            network.entities.push((element.require(&["id"])?, Entity::Instance(Instance { class, arguments })));
        }
        "Connection" => network.structure.push(Structure::Connection(Box::new(connection(element)?))),
        "Attribute" | "Note" => {}
        tag => {
            let tag = Name { text: tag.to_owned(), span: element.span() };
            return Err(unknown(&tag, "element", &["Port", "Decl", "Instance", "Connection", "Attribute"]));
        }
    }
    Ok(())
}

fn optional<T>(parent: Element, tag: &'static str, read: impl Fn(Element) -> Read<T>) -> Read<Option<T>> {
    parent.all(tag).next().map(read).transpose()
}

fn unknown(name: &Name, what: &str, known: &[&str]) -> Diagnostic {
    Diagnostic::error(name.span, format!("unknown {what} `{name}`")).suggest(&name.text, known)
}

fn connection(element: Element) -> Read<Connection> {
    let endpoint = |entity, port| {
        let entity = element.attribute(entity).filter(|name| !name.text.is_empty()).map(|name| (name, Vec::new()));
        element.require(&[port]).map(|port| Endpoint { entity, port, index: None })
    };
    let size = element.all("Attribute").find(|it| it.attribute("name").is_some_and(|name| is_buffer_size(&name.text)));
    let capacity = size.map(|size| match size.attribute("value") {
        Some(text) => Ok(Expr { kind: literal("Integer", &text)?, span: text.span }),
        None => value(size.child("Expr")?),
    });
    let (from, to) = (endpoint("src", "src-port")?, endpoint("dst", "dst-port")?);
    Ok(Connection { from, to, capacity: capacity.transpose()?, span: element.span() })
}

fn ty(element: Element) -> Read<Type> {
    let mut arguments = TypeArguments::default();
    for entry in element.all("Entry") {
        match entry.require(&["name"])? {
            name if name.text == "size" => arguments.size = Some(Box::new(value(entry.child("Expr")?)?)),
            name if name.text == "type" => arguments.element = Some(Box::new(ty(entry.child("Type")?)?)),
            name => return Err(unknown(&name, "entry", &["size", "type"])),
        }
    }
    Ok(Type { kind: named_type(element.require(&["name"])?, arguments)?, span: element.span() })
}

fn value(element: Element) -> Read<Expr> {
    expression(element, MAX_HEIGHT - MAX_NESTING)
}

/// `room` is how many binary operators it may have above any leaf.
fn expression(element: Element, room: usize) -> Read<Expr> {
    let kind = element.require(&["kind"])?;
    let operands = || element.all("Expr").map(|operand| expression(operand, room));
    let kind = match kind.text.as_str() {
        "Literal" => {
            let kind = element.require(&["literal-kind"])?;
            let text = if kind.text == "String" { element.attribute("value") } else { None };
            literal(&kind.text, &text.map_or_else(|| element.require(&["value"]), Ok)?)?
        }
        "Var" => ExprKind::Variable(element.require(&["name"])?.into()),
        "List" => ExprKind::List(operands().collect::<Read<_>>()?, Vec::new()),
        "UnaryOp" => {
            let name = element.child("Op")?.require(&["name"])?;
            let op = unary_operator(&name.text).ok_or_else(|| unknown(&name, "operator", &[]))?;
            ExprKind::Unary(op, Box::new(expression(element.child("Expr")?, room)?))
        }
        "BinOpSeq" => return sequence(element, room),
        _ => return Err(unknown(&kind, "kind of expression", &["Literal", "Var", "List", "UnaryOp", "BinOpSeq"])),
    };
    Ok(Expr { kind, span: element.span() })
}

fn literal(kind: &str, value: &Name) -> Read<ExprKind> {
    let text = value.text.trim();
    let literal = match kind {
        "Boolean" => text.to_lowercase().parse().ok().map(ExprKind::Bool),
        "Integer" => text.parse().ok().filter(|&value| value != i128::MIN).map(ExprKind::Int),
        "Real" => text.parse().ok().filter(|value: &f64| value.is_finite()).map(ExprKind::Float),
        "Character" => value.text.parse().ok().map(ExprKind::Char),
        "String" => Some(ExprKind::String(value.text.clone())),
        _ => None,
    };
    literal.ok_or_else(|| Diagnostic::error(value.span, format!("`{value}` is no literal of the kind `{kind}`")))
}

fn sequence(element: Element, room: usize) -> Read<Expr> {
    let count = element.all("Op").count();
    if element.all("Expr").count() != count + 1 {
        return Err(Diagnostic::error(element.span(), "a `BinOpSeq` has one `Op` between each two `Expr` elements"));
    }
    let too_deep = || Diagnostic::error(element.span(), "this expression has too many operators");
    let room = room.checked_sub(count).ok_or_else(too_deep)?;
    let rest = element.all("Op").zip(element.all("Expr").skip(1)).map(|(op, operand)| {
        let name = op.require(&["name"])?;
        let (op, level) = binary_operator(&name.text).ok_or_else(|| unknown(&name, "operator", &[]))?;
        Ok((op, level, expression(operand, room)?))
    });
    let first = expression(element.child("Expr")?, room)?;
    Ok(group(first, &mut rest.collect::<Read<Vec<_>>>()?.into_iter().peekable(), 0))
}

/// Applies the operators that bind more tightly than `loosest`.
fn group(mut left: Expr, rest: &mut Peekable<impl Iterator<Item = (BinaryOp, u8, Expr)>>, loosest: u8) -> Expr {
    while let Some((op, level, operand)) = rest.next_if(|&(_, level, _)| level > loosest) {
        let right = group(operand, rest, level);
        left = Expr { span: join(left.span, right.span), kind: ExprKind::Binary(op, Box::new(left), Box::new(right)) };
    }
    left
}
