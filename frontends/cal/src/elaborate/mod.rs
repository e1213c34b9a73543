//! From a hierarchy of networks to a flat one.
//!
//! One walk makes the instances, checks each actor once for each choice of its parameters, and wires the ports level
//! by level. The wires are then traced to channels, which tell how the tokens of each input lie, and each actor is
//! lowered once for each such choice.

mod arguments;
mod class;
mod link;
mod structure;
mod wiring;

use std::collections::HashMap;
use std::mem;
use std::rc::Rc;

use arguments::Key;
pub use class::Class;
use raise_scop::Span;
use wiring::Wiring;

use crate::check::{Argument, Checker, Names};
use crate::diagnostic::{Diagnostic, Reported};
use crate::generator::{Unroller, bind};
use crate::library::{Global, Library, Scope};
use crate::ports::Ports;
use crate::syntax::MAX_NESTING;
use crate::syntax::ast::{self, Declaration, Dialect, Entity, Name};
use crate::types::Type;

/// Of actors and of networks.
const MAX_INSTANCES: usize = 200_000;
/// Of all instances.
const MAX_PORTS: usize = 2_000_000;

type Result<T> = std::result::Result<T, Reported>;

struct Elaborator<'a> {
    library: &'a Library,
    checker: Checker,
    unroller: Unroller<'a>,
    classes: Vec<Class<'a>>,
    class_numbers: HashMap<Key, Result<usize>>,
    leaves: Vec<Leaf>,
    wiring: Wiring,
    /// The networks that are being elaborated, outermost first, each with the place that asked for it.
    open: Vec<(Key, Span)>,
    instances: usize,
    is_faulty: bool,
    /// Whether going on could take very long.
    is_abandoned: bool,
}

/// An instance of an actor.
struct Leaf {
    name: Name,
    class: usize,
    first_input: usize,
}

/// An instance of an actor or a network, as the network around it sees it.
struct Component<'a> {
    /// The inputs and the outputs.
    ports: Rc<[Ports<'a>; 2]>,
    /// The pin of the first of each.
    pins: [usize; 2],
}

/// What a name among the entities of a network stands for.
enum Member<'a> {
    One(Component<'a>),
    List(Vec<Member<'a>>),
}

/// The types that the inputs and the outputs of an entity declare.
type PortTypes = [Vec<Option<Type>>; 2];

pub fn flatten(checker: Checker, top: Global, arguments: Vec<Argument>) -> Result<raise_dpn::Network> {
    let library = top.scope.library;
    let mut elaborator = Elaborator {
        library,
        checker,
        unroller: Unroller::new(library),
        classes: Vec::new(),
        class_numbers: HashMap::new(),
        leaves: Vec::new(),
        wiring: Wiring::default(),
        open: Vec::new(),
        instances: 0,
        is_faulty: false,
        is_abandoned: false,
    };
    let name = top.declaration.name();
    let path = if matches!(top.declaration, Declaration::Actor(_)) { name.text.clone() } else { String::new() };
    let (whole, types) = elaborator.instantiate(top, &arguments, Name { text: path, span: name.span })?;
    elaborator.link(Name { text: top.scope.qualify(&name.text), span: name.span }, &whole, types)
}

impl<'a> Elaborator<'a> {
    /// Goes on after an error.
    fn keep<T>(&mut self, outcome: Result<T>) -> Option<T> {
        self.is_faulty |= outcome.is_err();
        outcome.ok()
    }

    fn abandon(&mut self, error: Diagnostic) -> Reported {
        self.is_abandoned = true;
        self.library.report(error)
    }

    fn proceed(&self) -> Result<()> {
        if self.is_abandoned || self.unroller.is_exhausted() || self.library.is_full() { Err(Reported) } else { Ok(()) }
    }

    /// `path` is the full name of the instance, at the place that asks for it.
    fn instantiate(
        &mut self,
        entity: Global<'a>,
        arguments: &[Argument],
        path: Name,
    ) -> Result<(Component<'a>, PortTypes)> {
        self.instances += 1;
        if self.instances > MAX_INSTANCES || self.wiring.len() > MAX_PORTS {
            let message = format!("a network may have at most {MAX_INSTANCES} instances and {MAX_PORTS} ports");
            return Err(self.abandon(Diagnostic::error(path.span, message)));
        }
        let (key, missing) = arguments::key(entity.declaration, arguments);
        let errors: Vec<_> = missing.into_iter().map(|parameter| self.missing(parameter, path.span)).collect();
        match entity.declaration {
            Declaration::Actor(actor) if errors.is_empty() => self.actor(actor, entity.scope, arguments, key, path),
            // In XDF a parameter needs a value only if something uses it.
            Declaration::Network(network) if errors.is_empty() || entity.scope.dialect() == Dialect::Orcc => {
                self.check_recursion(&network.name, &key, path.span)?;
                self.open.push((key, path.span));
                let was_faulty = mem::take(&mut self.is_faulty);
                let outcome = self.network(network, entity.scope, arguments, &path.text);
                if self.is_faulty || outcome.is_err() {
                    self.library.report_all(errors);
                }
                self.is_faulty |= was_faulty;
                self.open.pop();
                outcome
            }
            _ => Err(self.library.report_all(errors)),
        }
    }

    /// A network may contain itself with other arguments, as a tree does, if that comes to an end.
    fn check_recursion(&mut self, name: &Name, key: &Key, span: Span) -> Result<()> {
        if let Some(first) = self.open.iter().position(|(open, _)| open == key) {
            let error = Diagnostic::error(span, format!("the network `{name}` contains itself"));
            let between = self.open[first + 1..].iter().take(8);
            let error = between.fold(error, |error, (_, span)| error.label(*span, "through this instance"));
            return Err(self.abandon(error));
        }
        if self.open.len() == MAX_NESTING {
            let mut error = Diagnostic::error(span, format!("networks are nested more than {MAX_NESTING} deep"));
            if self.open.iter().any(|((declared, _), _)| *declared == name.span) {
                error = error.help(format!("`{name}` contains itself, with other arguments each time"));
            }
            return Err(self.abandon(error));
        }
        Ok(())
    }

    fn actor(
        &mut self,
        actor: &'a ast::Actor,
        scope: Scope<'a>,
        arguments: &[Argument],
        key: Key,
        name: Name,
    ) -> Result<(Component<'a>, PortTypes)> {
        let number = (*self.class_numbers.entry(key).or_insert_with(|| {
            self.classes.push(Class::new(&mut self.checker, actor, scope, arguments)?);
            Ok(self.classes.len() - 1)
        }))?;
        let class = &self.classes[number];
        let [inputs, outputs] = &*class.ports;
        let pins =
            [self.wiring.open(inputs.flat.len()), self.wiring.sources(Some(self.leaves.len()), outputs.flat.len())];
        self.leaves.push(Leaf { name, class: number, first_input: pins[0] });
        self.is_faulty |= class.checked().is_err();
        let types =
            class.checked().map(|it| [&it.inputs, &it.outputs].map(|all| all.iter().cloned().map(Some).collect()));
        Ok((Component { ports: class.ports.clone(), pins }, types.unwrap_or_default()))
    }

    fn network(
        &mut self,
        network: &'a ast::Network,
        scope: Scope<'a>,
        arguments: &[Argument],
        path: &str,
    ) -> Result<(Component<'a>, PortTypes)> {
        let names = self.checker.enter(scope, &network.parameters, arguments, &network.declarations)?;
        let ports = Ports::both(self.library, &mut self.checker, &names, [&network.inputs, &network.outputs])?;
        let types = ports.each_ref().map(|ports| {
            let declared = ports.flat.iter().map(|(_, port)| {
                let ty = port.ty.is_some().then(|| self.checker.port_type(&names, port))?;
                self.keep(ty)
            });
            declared.collect()
        });
        let pins = ports.each_ref().map(|ports| self.wiring.open(ports.flat.len()));
        let own = Component { ports: ports.into(), pins };

        let mut members = HashMap::new();
        for (name, entity) in &network.entities {
            self.proceed()?;
            let text = if path.is_empty() { name.text.clone() } else { format!("{path}.{name}") };
            let member = self.member(entity, scope, &names, Name { text, span: name.span });
            self.is_faulty |= member.is_err();
            if let Some((first, _)) = members.insert(name.text.as_str(), (name.span, member)) {
                self.keep::<()>(Err(self.library.report(Diagnostic::twice(name, first))));
            }
        }
        self.structure(&network.structure, &names, &structure::Inside { own: &own, members })?;
        Ok((own, types))
    }

    fn member(&mut self, entity: &Entity, scope: Scope<'a>, names: &Names, path: Name) -> Result<Member<'a>> {
        match entity {
            Entity::Instance(instance) => {
                let class = scope.entity(&instance.class)?;
                let arguments = self.arguments(instance, class, scope, names)?;
                self.instantiate(class, &arguments, path).map(|(component, _)| Member::One(component))
            }
            Entity::If(condition, first, second) => {
                let holds = self.unroller.condition(&mut self.checker, names, condition)?;
                self.member(if holds { first } else { second }, scope, names, path)
            }
            Entity::List(elements, generators) => {
                let mut members = Vec::new();
                for pass in self.unroller.passes(&mut self.checker, names, generators)? {
                    let names = bind(names, generators, &pass);
                    for element in elements {
                        self.proceed()?;
                        let path = Name { text: format!("{path}[{}]", members.len()), span: path.span };
                        members.push(self.member(element, scope, &names, path)?);
                    }
                }
                Ok(Member::List(members))
            }
        }
    }
}
