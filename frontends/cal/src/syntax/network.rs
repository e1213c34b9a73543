//! The networks of NL.

use super::ast::{
    Argument, Connection, Declaration, Endpoint, Entity, Expr, Import, Instance, Name, Network, Structure,
};
use super::parser::{Parsed, Parser};
use crate::Diagnostic;

/// What ends a section, other than an `end`.
const SECTIONS: &[&str] = &["entities", "structure", "else", "elsif", "actor", "network"];

/// Whether an attribute of a connection gives its capacity.
pub fn is_buffer_size(attribute: &str) -> bool {
    attribute.replace(['_', '-'], "").eq_ignore_ascii_case("bufferSize")
}

impl Parser<'_> {
    /// Its imports count for the whole file.
    pub fn network(&mut self, imports: &mut Vec<Import>) -> Parsed<Declaration> {
        let start = self.advance().span;
        let name = self.name()?;
        let header = |p: &mut Self| {
            let header = (p.entity_parameters()?, p.signature()?);
            p.expect(":").map(|()| header)
        };
        let ((type_parameters, parameters), (inputs, outputs)) =
            self.recovering(header, |p| p.at_any(SECTIONS)).unwrap_or_default();
        self.imports(imports);
        let (mut declarations, mut entities) = (Vec::new(), Vec::new());
        if self.eat("var") {
            while self.is_in_section() {
                let is_native = self.annotations()?;
                let linkage = self.linkage(is_native);
                declarations.extend(match self.keyword() {
                    "function" | "procedure" => Some(self.routine(linkage)?),
                    _ => self.terminated(Self::variable, SECTIONS).map(Declaration::Variable),
                });
            }
        }
        if self.eat("entities") {
            while self.is_in_section() {
                entities.extend(self.terminated(|p| p.named(Self::entity), SECTIONS));
            }
        }
        let structure = self.after("structure", Self::structure)?.unwrap_or_default();
        self.end("network", start)?;
        let network = Network { name, type_parameters, parameters, inputs, outputs, declarations, entities, structure };
        Ok(Declaration::Network(Box::new(network)))
    }

    fn is_in_section(&self) -> bool {
        !self.is_done() && !self.at_end() && !self.at_any(SECTIONS)
    }

    /// `name = item`.
    fn named<T>(&mut self, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<(Name, T)> {
        self.annotations()?;
        let name = self.word()?;
        self.expect("=")?;
        Ok((name, item(self)?))
    }

    fn entity(&mut self) -> Parsed<Entity> {
        self.nested(|p| {
            let start = p.here();
            if p.eat("if") {
                let condition = p.expression()?;
                p.expect("then")?;
                let first = p.entity()?;
                p.expect("else")?;
                let second = p.entity()?;
                p.end("if", start)?;
                return Ok(Entity::If(condition, Box::new(first), Box::new(second)));
            }
            if p.eat("[") {
                let elements = if p.at("]") { Vec::new() } else { p.commas(Self::entity)? };
                let generators = p.after(":", |p| p.generators("for"))?.unwrap_or_default();
                p.expect("]")?;
                return Ok(Entity::List(elements, generators));
            }
            let class = p.path()?;
            let arguments = p.bracketed("(", ")", Self::argument)?;
            p.attributes()?;
            Ok(Entity::Instance(Instance { class, arguments }))
        })
    }

    fn argument(&mut self) -> Parsed<(Name, Argument)> {
        if self.peek(1).text != ":" {
            return self.named(|p| p.expression().map(Argument::Value));
        }
        let name = self.word()?;
        self.advance();
        Ok((name, Argument::Type(self.ty()?)))
    }

    /// Those that have values.
    fn attributes(&mut self) -> Parsed<Vec<(Name, Expr)>> {
        let mut attributes = Vec::new();
        if self.eat("{") {
            while !self.eat("}") {
                if self.peek(1).text == ":" {
                    self.word()?;
                    self.advance();
                    self.ty()?;
                } else {
                    attributes.push(self.named(Self::expression)?);
                }
                if !self.at("}") {
                    self.expect(";")?;
                }
            }
        }
        Ok(attributes)
    }

    fn structure(&mut self) -> Parsed<Vec<Structure>> {
        self.nested(|p| {
            let mut statements = Vec::new();
            while p.is_in_section() {
                p.annotations()?;
                let start = p.here();
                statements.extend(match p.keyword() {
                    "if" => Some(p.branches(Self::structure).map(|(branches, last)| Structure::If(branches, last))?),
                    "foreach" => {
                        let generators = p.header(|p| p.generators("foreach"), "do");
                        let body = p.structure()?;
                        p.end("foreach", start)?;
                        generators.map(|generators| Structure::Foreach(generators, body))
                    }
                    _ => p.terminated(Self::connection, SECTIONS),
                });
            }
            Ok(statements)
        })
    }

    fn connection(&mut self) -> Parsed<Structure> {
        let start = self.here();
        let from = self.endpoint()?;
        if !self.eat("==>") {
            self.expect("-->")?;
        }
        let to = self.endpoint()?;
        let span = self.since(start);
        let capacity =
            self.attributes()?.into_iter().find(|(name, _)| is_buffer_size(&name.text)).map(|(_, size)| size);
        Ok(Structure::Connection(Box::new(Connection { from, to, capacity, span })))
    }

    fn endpoint(&mut self) -> Parsed<Endpoint> {
        let name = self.word()?;
        let mut indices = self.indices()?;
        if self.eat(".") {
            return Ok(Endpoint { entity: Some((name, indices)), port: self.word()?, index: self.port_index()? });
        }
        if let Some(extra) = indices.get(1) {
            return Err(self.fail(Diagnostic::error(extra.span, "an array of ports has one dimension")));
        }
        Ok(Endpoint { entity: None, port: name, index: indices.pop() })
    }
}
