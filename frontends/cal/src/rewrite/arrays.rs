//! Arrays of ports, and the generators of actions that go with them.

use std::collections::HashSet;
use std::mem;

use itertools::Itertools;
use raise_scop::Span;

use super::{integer, variable};
use crate::check::{Checker, Names};
use crate::diagnostic::{Diagnostic, Reported};
use crate::generator::{Unroller, bind};
use crate::library::Library;
use crate::ports::Ports;
use crate::syntax::ast::{Action, Actor, Expr, ExprKind, Name, Pattern, Port, Variable};
use crate::value::Value;

/// Of one actor.
const MAX_ACTIONS: usize = 65_536;

struct Expander<'e> {
    checker: &'e mut Checker,
    unroller: Unroller<'e>,
    ports: &'e [Ports<'e>; 2],
}

/// The ports that a pattern names.
enum Selection {
    One(Name),
    /// Each token of the pattern is a list with an element for each.
    Several(Vec<Name>),
}

pub fn are_in(actor: &Actor) -> bool {
    let needs_it = |action: &Action| {
        !action.generators.is_empty()
            || action.inputs.iter().any(|pattern| pattern.index.is_some())
            || action.outputs.iter().any(|pattern| pattern.index.is_some())
    };
    actor.inputs.iter().chain(&actor.outputs).any(|port| port.count.is_some())
        || actor.actions.iter().chain(&actor.initialisers).any(needs_it)
}

pub fn rewrite(
    actor: &mut Actor,
    library: &Library,
    checker: &mut Checker,
    names: &Names,
    ports: &[Ports; 2],
) -> Result<(), Reported> {
    [actor.inputs, actor.outputs] = ports.each_ref().map(|ports| {
        ports.flat.iter().map(|(name, port)| Port { name: name.clone(), ty: port.ty.clone(), count: None }).collect()
    });
    let mut expander = Expander { checker, unroller: Unroller::new(library), ports };
    let mut outcome = Ok(());
    for actions in [&mut actor.initialisers, &mut actor.actions] {
        for action in mem::take(actions) {
            let passes = expander.unroller.passes(expander.checker, names, &action.generators)?;
            if actions.len() + passes.len() > MAX_ACTIONS {
                let message = format!("an actor may have at most {MAX_ACTIONS} actions");
                return Err(library.report(Diagnostic::error(action.span, message)));
            }
            let expanded = passes.iter().map(|pass| expander.action(action.clone(), names, pass));
            outcome = expanded.process_results(|expanded| actions.extend(expanded)).and(outcome);
        }
    }
    outcome
}

impl Expander<'_> {
    fn action(&mut self, mut action: Action, names: &Names, pass: &[Value]) -> Result<Action, Reported> {
        let generators = mem::take(&mut action.generators);
        let names = bind(names, &generators, pass);
        for pattern in mem::take(&mut action.inputs) {
            self.input(pattern, &names, &mut action)?;
        }
        for pattern in mem::take(&mut action.outputs) {
            self.output(pattern, &names, &mut action)?;
        }
        let tokens = action.inputs.iter().flat_map(|pattern| &pattern.tokens);
        let mut hiding: HashSet<_> =
            tokens.chain(action.variables.iter().map(|it| &it.name)).map(Name::to_string).collect();
        for (generator, value) in generators.into_iter().zip(pass).rev() {
            if hiding.insert(generator.name.text.clone()) {
                let value = Some(literal(value, generator.name.span));
                action.variables.push(Variable { name: generator.name, ty: generator.ty, value, is_constant: true });
            }
        }
        Ok(action)
    }

    fn input(&mut self, mut pattern: Pattern<Name>, names: &Names, action: &mut Action) -> Result<(), Reported> {
        // The action's variables, which the generators turn into, are not in scope here.
        if let Some(repeat) = &mut pattern.repeat {
            *repeat = literal(&self.checker.evaluate(names, repeat)?, repeat.span);
        }
        match self.select(&mut pattern, 0, names)? {
            Selection::One(port) => action.inputs.push(Pattern { port, ..pattern }),
            Selection::Several(ports) => {
                let part = |token: &Name, position: usize| match token.text.as_str() {
                    "_" => token.clone(),
                    _ => Name { text: format!("{token}${position}"), span: token.span },
                };
                for token in pattern.tokens.iter().filter(|token| token.text != "_") {
                    let parts = (0..ports.len()).map(|position| variable(&part(token, position))).collect();
                    let value = Some(Expr { kind: ExprKind::List(parts, Vec::new()), span: token.span });
                    action.variables.push(Variable { name: token.clone(), ty: None, value, is_constant: true });
                }
                for (position, port) in ports.into_iter().enumerate() {
                    let tokens = pattern.tokens.iter().map(|token| part(token, position)).collect();
                    action.inputs.push(Pattern { port, tokens, ..pattern.clone() });
                }
            }
        }
        Ok(())
    }

    fn output(&mut self, mut pattern: Pattern<Expr>, names: &Names, action: &mut Action) -> Result<(), Reported> {
        match self.select(&mut pattern, 1, names)? {
            Selection::One(port) => action.outputs.push(Pattern { port, ..pattern }),
            Selection::Several(ports) => {
                for (position, port) in ports.into_iter().enumerate() {
                    let tokens = pattern.tokens.iter().map(|list| {
                        let kind = ExprKind::Index(list.clone().into(), integer(position, list.span).into());
                        Expr { kind, span: list.span }
                    });
                    action.outputs.push(Pattern { port, tokens: tokens.collect(), ..pattern.clone() });
                }
            }
        }
        Ok(())
    }

    /// Takes the pattern's subscript away.
    fn select<T>(&mut self, pattern: &mut Pattern<T>, direction: usize, names: &Names) -> Result<Selection, Reported> {
        let ports = &self.ports[direction];
        let (first, length) = ports.find(&pattern.port, pattern.index.is_some(), "the actor")?;
        let Some(index) = pattern.index.take() else { return Ok(Selection::One(pattern.port.clone())) };
        let port = |value: &Value| {
            let position = self.unroller.position(value, length, "ports", index.span)?;
            Ok(Name { text: ports.flat[first + position].0.text.clone(), span: pattern.port.span })
        };
        match self.checker.evaluate(names, &index)? {
            // A longer list names some port twice, which its start shows too.
            Value::List(list) => list.iter().take(length + 1).map(port).try_collect().map(Selection::Several),
            value => port(&value).map(Selection::One),
        }
    }
}

fn literal(value: &Value, span: Span) -> Expr {
    let kind = match value {
        Value::Bool(value) => ExprKind::Bool(*value),
        Value::Int(value) => ExprKind::Int(*value),
        Value::Float(bits) => ExprKind::Float(f64::from_bits(*bits)),
        Value::String(text) => ExprKind::String(text.to_string()),
        Value::List(list) => ExprKind::List(list.iter().map(|element| literal(element, span)).collect(), Vec::new()),
    };
    Expr { kind, span }
}
