//! Actors, their ports and their actions.

use std::collections::HashMap;

use raise_scop::Span;

use super::names::{Entry, Origin, Signature};
use super::tree::{Action, Actor, Expr, ExprKind, Pattern, Role};
use super::{Argument, Checker, MAX_ELEMENTS, Names, Result, bind};
use crate::diagnostic::{Diagnostic, Reported};
use crate::library::Scope;
use crate::syntax::ast::{self, BinaryOp};
use crate::types::Type;
use crate::value::Value;

/// The inputs or the outputs of an actor.
struct Ports<'a> {
    direction: &'static str,
    declared: &'a [ast::Port],
    positions: HashMap<&'a str, usize>,
    types: Vec<Result<Type>>,
}

/// A pattern, apart from its tokens.
struct Shape {
    port: usize,
    ty: Type,
    repeat: Option<usize>,
}

impl Checker {
    /// Nothing in the actor is checked until it is needed.
    pub fn actor_names<'a>(&mut self, actor: &'a ast::Actor, scope: Scope<'a>, arguments: &[Argument]) -> Names<'a> {
        self.declare(&Names::with_types(scope, arguments), members(actor, arguments))
    }

    pub fn port_type(&mut self, names: &Names, port: &ast::Port) -> Result<Type> {
        let name = &port.name;
        let ty = port.ty.as_ref().ok_or_else(|| names.error(name.span, format!("the port `{name}` needs a type")))?;
        match self.declared_type(names, ty)? {
            Type::List(..) => Err(names.report(
                Diagnostic::error(ty.span, "a token cannot be a list").help("send its elements with `repeat`"),
            )),
            scalar => Ok(scalar),
        }
    }

    pub fn actor(&mut self, actor: &ast::Actor, scope: Scope, arguments: &[Argument]) -> Result<Actor> {
        self.strictly(|this| {
            let names = this.actor_names(actor, scope, arguments);
            this.in_rates.clear();
            let parameters = this.each(bind(&actor.parameters, arguments), |this, (name, entry)| match entry {
                Entry::Variable(parameter, origin) => this.variable(&names, parameter, &origin, name.span),
                _ => Err(Reported),
            });
            let inputs = this.declare_ports(&names, "input", &actor.inputs);
            let outputs = this.declare_ports(&names, "output", &actor.outputs);
            let state = this.variables_in_order(&names, &actor.variables, &Origin::State);
            members(actor, arguments).for_each(|(_, entry)| this.check_entry(&names, &entry));
            let [initialisers, actions] = [(&actor.initialisers, "initialize"), (&actor.actions, "action")]
                .map(|(all, untagged)| this.each(all, |this, it| this.action(&names, it, untagged, &inputs, &outputs)));
            if let Some(pattern) = actor.initialisers.iter().flat_map(|action| &action.inputs).next() {
                return Err(names.error(pattern.span, "an initialiser cannot read tokens"));
            }
            Ok(Actor {
                parameters: parameters?,
                inputs: inputs.types.into_iter().collect::<Result<_>>()?,
                outputs: outputs.types.into_iter().collect::<Result<_>>()?,
                state,
                in_rates: std::mem::take(&mut this.in_rates),
                initialisers: initialisers?,
                actions: actions?,
            })
        })
    }

    fn declare_ports<'a>(&mut self, names: &Names, direction: &'static str, declared: &'a [ast::Port]) -> Ports<'a> {
        let mut positions = HashMap::new();
        for (position, ast::Port { name, .. }) in declared.iter().enumerate() {
            let first = *positions.entry(name.text.as_str()).or_insert(position);
            if first != position {
                self.fail(names.twice(name, declared[first].name.span));
            }
        }
        let types = declared.iter().map(|port| self.port_type(names, port)).collect();
        Ports { direction, declared, positions, types }
    }

    fn shapes<T>(&mut self, names: &Names, patterns: &[ast::Pattern<T>], ports: &Ports) -> Vec<Result<Shape>> {
        let mut used: HashMap<usize, Span> = HashMap::new();
        let shape = |pattern: &ast::Pattern<T>| {
            let (name, direction) = (&pattern.port, ports.direction);
            let repeat = pattern.repeat.as_ref().map(|count| self.repeat_count(names, count)).transpose();
            let &port = ports.positions.get(name.text.as_str()).ok_or_else(|| {
                let error = Diagnostic::error(name.span, format!("the actor has no {direction} `{name}`"));
                names.report(error.suggest(&name.text, ports.declared.iter().map(|port| &port.name.text)))
            })?;
            if let Some(first) = used.insert(port, name.span) {
                let error = Diagnostic::error(name.span, format!("the action names the {direction} `{name}` twice"));
                return Err(names.report(error.label(first, "first here")));
            } else if repeat?.unwrap_or(1) * pattern.tokens.len() > MAX_ELEMENTS {
                return Err(names.error(pattern.span, format!("a pattern may have at most {MAX_ELEMENTS} tokens")));
            }
            Ok(Shape { port, ty: ports.types[port].clone()?, repeat: repeat? })
        };
        patterns.iter().map(shape).collect()
    }

    fn repeat_count(&mut self, names: &Names, count: &ast::Expr) -> Result<usize> {
        let count = self.integer(names, count)?;
        self.in_rates.extend(self.definitions.named([&count]).into_iter().map(|variable| (variable, count.span)));
        self.checked_size(names, &count, "a repeat count", 0)
    }

    fn action(
        &mut self,
        outside: &Names,
        action: &ast::Action,
        untagged: &str,
        inputs: &Ports,
        outputs: &Ports,
    ) -> Result<Action> {
        let mut bound = Vec::new();
        let shapes = self.shapes(outside, &action.inputs, inputs);
        let inputs = self.each(action.inputs.iter().zip(shapes), |this, (pattern, shape)| {
            let ty = shape.as_ref().map_err(|reported| *reported).map(|Shape { ty, repeat, .. }| match repeat {
                Some(_) => Type::list(ty.clone(), *repeat),
                None => ty.clone(),
            });
            let tokens = this.each(&pattern.tokens, |this, name| {
                let token = ty.clone().map(|ty| this.add_bound(name, ty, Role::Bound));
                bound.push((name, Entry::Checked(token)));
                token
            });
            shape.and_then(|Shape { port, repeat, .. }| Ok(Pattern { port, tokens: tokens?, repeat }))
        });
        self.snapshots = Some(Vec::new());
        let (names, mut variables) = self.locals(outside, bound, &action.variables);
        let guard = self.guard(&names, &action.guards);
        let body = self.statements(&names, &action.body);
        let shapes = self.shapes(&names, &action.outputs, outputs);
        let outputs = self.each(action.outputs.iter().zip(shapes), |this, (pattern, shape)| {
            let tokens = this.each(&pattern.tokens, |this, token| {
                let token = this.expression(&names, token)?;
                this.output(&names, token, shape.as_ref().map_err(|reported| *reported)?)
            });
            shape.and_then(|Shape { port, repeat, .. }| Ok(Pattern { port, tokens: tokens?, repeat }))
        });
        variables.extend(self.snapshots.take().into_iter().flatten().map(|(_, copy)| copy));
        variables.sort();
        let name = action.tag.as_ref().map_or_else(|| untagged.into(), ToString::to_string);
        Ok(Action { name, span: action.span, inputs: inputs?, outputs: outputs?, variables, guard: guard?, body })
    }

    fn guard(&mut self, names: &Names, guards: &[ast::Expr]) -> Result<Option<Expr>> {
        let mut conditions = self.each(guards, |this, guard| this.condition(names, guard))?;
        conditions.retain(|condition| condition.constant() != Some(&Value::Bool(true)));
        Ok(conditions.into_iter().reduce(|left, right| {
            let span = Span { start: left.span.start, end: right.span.end };
            self.fold(ExprKind::Binary(BinaryOp::And, left.into(), right.into()), Type::Bool, span)
        }))
    }

    fn output(&mut self, names: &Names, token: Expr, Shape { ty, repeat, .. }: &Shape) -> Result<Expr> {
        match (*repeat, &token.ty) {
            (None, _) => self.coerce(names, token, ty),
            (Some(count), Type::List(_, length)) if length.is_none_or(|length| length >= count) => {
                let (wanted, element) = (Type::list(ty.clone(), None), token.ty.scalar().clone());
                self.require_convertible(names, &token, &wanted)?;
                let whole = Type::list(element, length.or(Some(count)));
                Ok(self.convert(token, &whole))
            }
            (Some(1), scalar) if !scalar.is_list() => {
                let (span, only) = (token.span, self.coerce(names, token, ty)?);
                Ok(self.fold(ExprKind::List(vec![only], Vec::new()), Type::list(ty.clone(), Some(1)), span))
            }
            (Some(count), found) => Err(names
                .error(token.span, format!("`repeat` needs a list of at least {count} tokens, but this is `{found}`"))),
        }
    }
}

fn members<'a>(actor: &'a ast::Actor, arguments: &[Argument]) -> impl Iterator<Item = (&'a ast::Name, Entry<'a>)> {
    let variables = actor.variables.iter().map(|it| (&it.name, Entry::Variable(it, Origin::State)));
    let functions = actor.functions.iter().map(|it| (&it.name, Entry::Routine(Signature::Function(it))));
    let procedures = actor.procedures.iter().map(|it| (&it.name, Entry::Routine(Signature::Procedure(it))));
    bind(&actor.parameters, arguments).chain(variables).chain(functions).chain(procedures)
}
