//! Reads the text form, a line at a time.

use std::str::FromStr;

use itertools::Itertools;
use raise_scop::Type;
use rustc_hash::FxHashMap;

use super::{REGIONS, SIGNATURE, VERSION};
use crate::graph::{
    Graph, Input, Kind, Line, MOST_DEPTH, MOST_MEMORY, Node, Object, Operator, Parameter, ROOT, RegionId,
};
use crate::value::{Constant, address_of};
use crate::{Error, Machine, Result};

type Parsed<T> = std::result::Result<T, String>;

struct Parser<'a> {
    graph: Graph,
    region: RegionId,
    objects: FxHashMap<&'a str, usize>,
    nodes: FxHashMap<&'a str, usize>,
    /// For each node, its line and the text of its inputs, which may name later nodes.
    inputs: Vec<(usize, Vec<&'a str>)>,
    memory: usize,
    has_ended: bool,
}

impl FromStr for Graph {
    type Err = Error;

    /// The graph that it gives has been verified.
    fn from_str(text: &str) -> Result<Self> {
        let at = |line: usize| move |reason: String| Error::Syntax { line, reason };
        let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
        match lines.next().and_then(|(first, _)| first.strip_prefix(SIGNATURE)).map(str::trim) {
            Some(VERSION) => {}
            Some(other) => {
                return Err(at(1)(format!("it is of version `{other}`, and this release reads version {VERSION}")));
            }
            None => return Err(at(1)(format!("expected `{SIGNATURE} {VERSION}`"))),
        }
        let (objects, nodes, inputs, graph) =
            (FxHashMap::default(), FxHashMap::default(), Vec::new(), Self::new(String::new()));
        let mut parser = Parser { graph, region: ROOT, objects, nodes, inputs, memory: 0, has_ended: false };
        let mut lines = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
        lines.try_for_each(|(line, number)| parser.line(line, number).map_err(at(number)))?;
        if !parser.has_ended {
            return Err(at(text.lines().count())("the text is truncated: it has no `end`".into()));
        }
        for (id, (number, words)) in parser.inputs.iter().enumerate() {
            parser.graph.nodes[id].inputs =
                words.iter().map(|it| parser.input(it)).try_collect().map_err(at(*number))?;
        }
        parser.graph.verify().map(|()| parser.graph)
    }
}

fn ty(word: &str) -> Parsed<Type> {
    Type::named(word).ok_or_else(|| format!("`{word}` is no type"))
}

fn number<T: FromStr>(word: &str) -> Parsed<T> {
    word.parse().map_err(|_| format!("`{word}` is no number that fits here"))
}

impl<'a> Parser<'a> {
    fn line(&mut self, line: &'a str, position: usize) -> Parsed<()> {
        let is_separator = |it: char| it.is_whitespace() || it == ',';
        let words = line.split(is_separator).filter(|word| !word.is_empty()).collect_vec();
        let kind = |word: &str| REGIONS.iter().find(|(_, name)| *name == word).map(|&(kind, _)| kind);
        let construct = self.graph.construct(self.region);
        match words[..] {
            _ if self.has_ended => return Err("text follows the `end`".into()),
            ["function", name] => self.graph.function = name.into(),
            ["machine", name] => {
                self.graph.machine = Some(Machine::named(name).ok_or(format!("`{name}` is no machine"))?)
            }
            ["file", ..] => {
                let name = serde_json::from_str(&line["file".len()..]).map_err(|_| "expected a name in quotes")?;
                self.graph.files.push(name);
            }
            ["parameter", name, own, ref element @ ..] if element.len() <= 1 => {
                let element = element.first().map(|it| ty(it)).transpose()?;
                self.graph.parameters.push(Parameter { name: name.into(), ty: ty(own)?, element });
            }
            ["object", name, size, ref rest @ ..] => self.object(name, number(size)?, rest)?,
            [word, "{"] if let Some(kind @ (Kind::Loop | Kind::Call | Kind::Then)) = kind(word) => {
                self.region = self.graph.open(kind, self.region);
                if self.graph.regions[self.region].depth > MOST_DEPTH {
                    return Err(format!("regions nest more than {MOST_DEPTH} deep"));
                }
            }
            ["}", word, "{"] => {
                let next =
                    self.graph.parts(construct).find(|&it| it > self.region && Some(self.graph.kind(it)) == kind(word));
                self.region =
                    next.ok_or(format!("`{word}` cannot follow `{}`", self.graph.kind(self.region).name()))?;
            }
            ["}"] if self.region != ROOT => self.region = self.graph.parent(construct),
            ["end"] if self.region == ROOT => self.has_ended = true,
            [name, "=", ref rest @ ..] => self.node(name, None, rest, position)?,
            [name, own, "=", ref rest @ ..] if let Some(name) = name.strip_suffix(':') => {
                self.node(name, Some(ty(own)?), rest, position)?;
            }
            _ => return Err("expected an operator, a declaration, or the start or the end of a region".into()),
        }
        Ok(())
    }

    fn object(&mut self, name: &'a str, size: usize, rest: &[&str]) -> Parsed<()> {
        let (element, digits) = match rest {
            [element @ .., "=", digits] => (element, *digits),
            element => (element, ""),
        };
        let element = element.iter().at_most_one().map_err(|_| "expected a type, or `=` and bytes")?.map(|it| ty(it));
        let byte = |at: usize| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
        let data = (0..digits.len()).step_by(2).map(byte).collect::<Option<Vec<_>>>().filter(|it| it.len() <= size);
        let data = data.ok_or("expected pairs of hexadecimal digits, and no more than the object has bytes")?;
        self.memory = self.memory.saturating_add(size);
        if self.memory > MOST_MEMORY {
            return Err("the objects take more than 1 GiB".into());
        } else if self.objects.insert(name, self.graph.objects.len()).is_some() {
            return Err(format!("`{name}` is declared twice"));
        }
        self.graph.objects.push(Object { name: name.into(), size, element: element.transpose()?, data });
        Ok(())
    }

    fn node(&mut self, name: &'a str, ty: Option<Type>, rest: &[&'a str], position: usize) -> Parsed<()> {
        let [operator, inputs @ .., "at", place] = rest else {
            return Err("expected `OPERATOR INPUTS at LINE`".into());
        };
        let operator = Operator::parse(operator).ok_or(format!("`{operator}` is no operator"))?;
        let (file, line) = place.split_once(':').unwrap_or(("0", place));
        if !name.starts_with('%') || name.contains('.') {
            return Err(format!("`{name}` is no name: expected one such as `%1`"));
        } else if self.nodes.insert(name, self.graph.nodes.len()).is_some() {
            return Err(format!("`{name}` is defined twice"));
        }
        let line = Line { file: number(file)?, number: number(line)? };
        self.graph.add(Node { operator, ty, inputs: Vec::new(), region: self.region, line });
        self.inputs.push((position, inputs.into()));
        Ok(())
    }

    fn input(&self, word: &str) -> Parsed<Input> {
        if word.starts_with('%') {
            let (name, output) = word.split_once('.').unwrap_or((word, "0"));
            return Ok(Input::Port(*self.nodes.get(name).ok_or(format!("`{name}` is not defined"))?, number(output)?));
        } else if let Some(address) = word.strip_prefix('@') {
            let (name, offset) = address.find(['+', '-']).map_or((address, "0"), |sign| address.split_at(sign));
            let object = *self.objects.get(name).ok_or(format!("there is no object `{name}`"))?;
            return Ok(Input::int(Type::Pointer, i128::from(address_of(object)) + i128::from(number::<i64>(offset)?)));
        }
        let (value, own) =
            word.split_once(':').ok_or(format!("`{word}` is no input, such as `%1`, `@name` or `1:i32`"))?;
        Constant::parse(ty(own)?, value).map(Input::Constant).ok_or(format!("`{value}` is no {own}"))
    }
}
