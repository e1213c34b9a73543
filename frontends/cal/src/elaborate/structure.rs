//! The connections of one network.

use std::collections::HashMap;

use raise_scop::Span;

use super::wiring::Wire;
use super::{Component, Elaborator, Member, Result};
use crate::check::Names;
use crate::diagnostic::Diagnostic;
use crate::generator::bind;
use crate::syntax::ast::{Connection, Endpoint, Expr, Name, Structure};

/// What the connections of a network may name.
pub(super) struct Inside<'n, 'a> {
    pub own: &'n Component<'a>,
    pub members: HashMap<&'a str, (Span, Result<Member<'a>>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Start,
    End,
}

impl Elaborator<'_> {
    /// Fails only if there is no point in going on.
    pub(super) fn structure(&mut self, statements: &[Structure], names: &Names, inside: &Inside) -> Result<()> {
        for statement in statements {
            self.proceed()?;
            let outcome = self.statement(statement, names, inside);
            self.keep(outcome);
        }
        self.proceed()
    }

    fn statement(&mut self, statement: &Structure, names: &Names, inside: &Inside) -> Result<()> {
        match statement {
            Structure::Connection(connection) => self.connect(connection, names, inside),
            Structure::If(branches, otherwise) => {
                for (condition, body) in branches {
                    if self.unroller.condition(&mut self.checker, names, condition)? {
                        return self.structure(body, names, inside);
                    }
                }
                self.structure(otherwise, names, inside)
            }
            Structure::Foreach(generators, body) => {
                let passes = self.unroller.passes(&mut self.checker, names, generators)?;
                // The first pass with an error stands for the rest.
                passes.iter().try_for_each(|pass| {
                    let names = bind(names, generators, pass);
                    let outcomes: Vec<_> = body.iter().map(|it| self.statement(it, &names, inside)).collect();
                    outcomes.into_iter().collect()
                })
            }
        }
    }

    fn connect(&mut self, connection: &Connection, names: &Names, inside: &Inside) -> Result<()> {
        let from = self.pin(&connection.from, Side::Start, names, inside);
        let to = self.pin(&connection.to, Side::End, names, inside);
        let capacity = connection.capacity.as_ref().map(|size| {
            let value = self.checker.evaluate(names, size)?;
            self.unroller.count(&value, "the size of a buffer", [1, raise_mapping::MAX_CAPACITY], size.span)
        });
        let wire = Wire { from: from?, capacity: capacity.transpose()?, span: connection.span };
        let Some(earlier) = self.wiring.feed(to?, wire) else { return Ok(()) };
        let error = Diagnostic::error(wire.span, format!("two connections end at the port `{}`", connection.to.port));
        Err(self.library.report(match earlier.span == wire.span {
            true => error.help("this connection is made more than once"),
            false => error.label(earlier.span, "the other one"),
        }))
    }

    fn pin(&mut self, endpoint: &Endpoint, side: Side, names: &Names, inside: &Inside) -> Result<usize> {
        let (component, owner) = match &endpoint.entity {
            Some((name, indices)) => (self.component(name, indices, names, inside)?, format!("`{name}`")),
            None => (inside.own, "the network".to_owned()),
        };
        // From inside, tokens come from a network's inputs and from its members' outputs.
        let direction = usize::from((side == Side::Start) == endpoint.entity.is_some());
        let (ports, opposite, port) = (&component.ports[direction], &component.ports[1 - direction], &endpoint.port);
        if !ports.has(port) && opposite.has(port) {
            let verb = if side == Side::Start { "start" } else { "end" };
            let message =
                format!("a connection cannot {verb} at `{port}`, which is an {} of {owner}", opposite.direction);
            return Err(self.library.report(Diagnostic::error(port.span, message)));
        }
        let (first, length) = ports.find(port, endpoint.index.is_some(), &owner)?;
        let index = endpoint.index.as_ref().map_or(Ok(0), |index| self.subscript(index, length, "ports", names))?;
        Ok(component.pins[direction] + first + index)
    }

    fn component<'n, 'm>(
        &mut self,
        name: &Name,
        indices: &[Expr],
        names: &Names,
        inside: &'n Inside<'_, 'm>,
    ) -> Result<&'n Component<'m>> {
        let library = self.library;
        let (_, member) = inside.members.get(name.text.as_str()).ok_or_else(|| {
            let error = Diagnostic::error(name.span, format!("the network has no instance `{name}`"));
            library.report(error.suggest(&name.text, inside.members.keys()))
        })?;
        let mut member = member.as_ref().map_err(|reported| *reported)?;
        for index in indices {
            let Member::List(list) = member else {
                return Err(library.report(Diagnostic::error(index.span, format!("`{name}` has too many subscripts"))));
            };
            member = &list[self.subscript(index, list.len(), "entities", names)?];
        }
        match member {
            Member::One(component) => Ok(component),
            Member::List(_) => {
                let message = format!("`{name}` is a list of entities, so it needs a subscript");
                Err(library.report(Diagnostic::error(name.span, message)))
            }
        }
    }

    fn subscript(&mut self, index: &Expr, length: usize, things: &str, names: &Names) -> Result<usize> {
        let value = self.checker.evaluate(names, index)?;
        self.unroller.position(&value, length, things, index.span)
    }
}
