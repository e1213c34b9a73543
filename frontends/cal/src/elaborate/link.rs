//! From wires to channels, and from classes to actors that know how their tokens lie.

use std::collections::HashMap;

use itertools::Itertools;
use raise_dpn::{End, Instance, Link, Network, Port};

use super::wiring::Wire;
use super::{Component, Elaborator, PortTypes, Result};
use crate::diagnostic::{Diagnostic, Reported};
use crate::syntax::ast::Name;
use crate::types::{Integer, Type};

/// The outermost entity. A port that declares no type takes that of the first at the other end.
struct Whole<'n, 'a> {
    component: &'n Component<'a>,
    types: PortTypes,
}

impl Elaborator<'_> {
    pub(super) fn link(
        mut self,
        Name { text: name, span }: Name,
        component: &Component,
        types: PortTypes,
    ) -> Result<Network> {
        if self.is_abandoned {
            return Err(Reported);
        }
        let links = self.trace(component);
        if links.is_empty() && self.leaves.is_empty() && !self.is_faulty {
            self.library.report(Diagnostic::error(span, "the network has no actors and no connections"));
        }
        let mut whole = Whole { component, types };
        let written = self.check_links(&links, &mut whole);
        if let Some(leaf) = self.leaves.iter().duplicates_by(|leaf| &leaf.name.text).next().filter(|_| !self.is_faulty)
        {
            self.library.report(Diagnostic::error(leaf.name.span, format!("two instances are called `{}`", leaf.name)));
        }
        if self.is_faulty || self.library.has_errors() {
            return Err(Reported);
        }

        let (mut actors, mut numbers, mut instances) = (Vec::new(), HashMap::new(), Vec::new());
        for (position, leaf) in self.leaves.iter().enumerate() {
            let class = &self.classes[leaf.class];
            let inputs = class.checked()?.inputs.iter().enumerate().map(|(port, own)| {
                match written.get(&End { instance: Some(position), port }) {
                    // Tokens that need no conversion are as good as the reader's own.
                    Some(written) if written.token() == own.token() && own.holds(written) => own.clone(),
                    Some(written) => written.clone(),
                    None => {
                        let message = format!("nothing writes to `{}.{}`", leaf.name, class.ports[0].flat[port].0);
                        self.library.report(Diagnostic::warning(leaf.name.span, message));
                        own.clone()
                    }
                }
            });
            let actor = *numbers.entry((leaf.class, inputs.collect_vec())).or_insert_with_key(|(_, written)| {
                actors.push(class.lower(&self.checker, written));
                actors.len() - 1
            });
            let Name { text: name, span } = leaf.name.clone();
            instances.push(Instance { name, span, actor, partition: None, on_gpu: None });
        }
        for (port, ty) in whole.types[1].iter_mut().enumerate() {
            *ty = written.get(&End { instance: None, port }).cloned().or(ty.take());
        }
        let [inputs, outputs] = [0, 1].map(|direction| whole.ports(direction));
        Ok(Network { name, inputs, outputs, actors: actors.into_iter().try_collect()?, instances, links })
    }

    fn trace(&mut self, whole: &Component) -> Vec<Link> {
        let [inputs, outputs] = &*whole.ports;
        let first = self.wiring.sources(None, inputs.flat.len());
        for (port, (name, _)) in inputs.flat.iter().enumerate() {
            self.wiring.feed(whole.pins[0] + port, Wire { from: first + port, capacity: None, span: name.span });
        }
        let leaves = self.leaves.iter().enumerate();
        let readers = leaves.map(|(at, leaf)| (Some(at), leaf.first_input, &self.classes[leaf.class].ports[0]));
        let mut links = Vec::new();
        for (instance, first, ports) in readers.chain([(None, whole.pins[1], outputs)]) {
            for (port, (name, _)) in ports.flat.iter().enumerate() {
                if let Some((from, wire)) = self.wiring.trace(first + port, name.span) {
                    links.push(Link { from, to: End { instance, port }, capacity: wire.capacity, span: wire.span });
                }
            }
        }
        links
    }

    /// Returns the type of what is written to each reader.
    fn check_links(&self, links: &[Link], whole: &mut Whole) -> HashMap<End, Type> {
        let mut written = HashMap::new();
        for link in links {
            let (writer, from) = self.port(link.from, 1, whole);
            let (reader, to) = self.port(link.to, 0, whole);
            let Some(from) = from.or_else(|| to.clone().filter(|_| link.from.instance.is_none())) else {
                if link.from.instance.is_none() && link.to.instance.is_none() {
                    self.library.report(Diagnostic::error(writer.span, format!("the port `{writer}` needs a type")));
                }
                continue;
            };
            if let Some(to) = to.filter(|to| !from.can_flow_to(to)) {
                let error = Diagnostic::error(link.span, format!("tokens of `{from}` cannot be read as `{to}`"));
                self.library.report(error.label(writer.span, "written here").label(reader.span, "read here"));
            }
            if let Some(ty) = whole.types[0].get_mut(link.from.port).filter(|_| link.from.instance.is_none()) {
                *ty = Some(from.clone());
            }
            written.insert(link.to, from);
        }
        written
    }

    /// `direction` is 0 for an input of an instance and 1 for an output. The ports of the whole face the other way.
    fn port(&self, End { instance, port }: End, direction: usize, whole: &Whole) -> (Name, Option<Type>) {
        let Some(instance) = instance else {
            let name = whole.component.ports[1 - direction].flat[port].0.clone();
            return (name, whole.types[1 - direction].get(port).cloned().flatten());
        };
        let class = &self.classes[self.leaves[instance].class];
        let ty = class.checked().ok().map(|actor| [&actor.inputs, &actor.outputs][direction][port].clone());
        (class.ports[direction].flat[port].0.clone(), ty)
    }
}

impl Whole<'_, '_> {
    fn ports(&self, direction: usize) -> Vec<Port> {
        let ports = self.component.ports[direction].flat.iter().zip(&self.types[direction]).map(|((name, _), ty)| {
            // One that has no type by now carries no tokens.
            let token = ty.as_ref().map_or(Integer::INT.machine(), Type::token);
            Port { name: name.text.clone(), span: name.span, token }
        });
        ports.collect()
    }
}
