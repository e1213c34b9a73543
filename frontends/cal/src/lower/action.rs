//! The guard and the body of an action, which read and write tokens where they lie.

use std::collections::BTreeSet;

use raise_dpn::{self as dpn, Rate};
use raise_scop as scop;

use super::place::Place;
use super::{Binding, Lowering, Names};
use crate::check::tree::{Action, Expr, ExprKind, Pattern, VariableId};
use crate::types::Type;

/// A local list up to this length is better off on the stack, where it may end up in registers, than in a channel.
const MAX_COPIED: usize = 64;

impl Lowering<'_> {
    pub(super) fn action(
        &mut self,
        action: &Action,
        names: &mut Names,
        inputs: &[Type],
        outputs: &[Type],
    ) -> dpn::Action {
        let name = names.unique(&action.name);
        let guard = action.guard.as_ref().map(|guard| {
            let name = self.function_names.unique(&format!("{name}.guard"));
            self.function(name, guard.span, |this| Some(this.guard(action, guard, inputs)))
        });
        let function = self.function_names.unique(&name);
        let body = self.function(function, action.span, |this| {
            this.body(action, inputs, outputs);
            None
        });
        let (inputs, outputs) = (rates(&action.inputs), rates(&action.outputs));
        dpn::Action { name, span: action.span, inputs, outputs, guard, body, firings: dpn::Firings::One }
    }

    /// It computes only the variables that it needs.
    fn guard(&mut self, action: &Action, guard: &Expr, inputs: &[Type]) -> scop::Expr {
        let mut needed = self.definitions.named([guard]);
        for &id in action.variables.iter().rev() {
            if needed.contains(&id) {
                needed.extend(self.definitions.named(&self.definitions[id].value));
            }
        }
        self.read_tokens(action, inputs, Some(&needed));
        self.declare(&action.variables.iter().copied().filter(|id| needed.contains(id)).collect::<Vec<_>>());
        self.scalar(guard)
    }

    fn body(&mut self, action: &Action, inputs: &[Type], outputs: &[Type]) {
        self.read_tokens(action, inputs, None);
        let mut tokens = Vec::new();
        for pattern in &action.outputs {
            let name = self.actor.outputs[pattern.port].name.clone();
            tokens.extend(pattern.tokens.iter().zip(self.windows(&name, pattern, &outputs[pattern.port])));
        }
        for &id in &action.variables {
            let sent = tokens.iter().position(|(token, window)| can_live_in(id, token, window));
            match sent.zip(self.definitions[id].value.as_ref()) {
                Some((position, value)) => {
                    let (_, window) = tokens.remove(position);
                    self.at(self.definitions[id].span, |this| this.fill(&window, value));
                    self.bindings.insert(id, Binding::List(window));
                }
                None => self.declare(&[id]),
            }
        }
        self.statements(&action.body);
        tokens.into_iter().for_each(|(token, window)| self.at(token.span, |this| this.fill(&window, token)));
    }

    fn read_tokens(&mut self, action: &Action, written: &[Type], needed: Option<&BTreeSet<VariableId>>) {
        for pattern in &action.inputs {
            let name = match pattern.tokens[..] {
                [only] if pattern.repeat.is_some() => self.definitions[only].name.clone(),
                _ => self.actor.inputs[pattern.port].name.clone(),
            };
            for (&id, window) in pattern.tokens.iter().zip(self.windows(&name, pattern, &written[pattern.port])) {
                let variable = &self.definitions[id];
                if needed.is_none_or(|needed| needed.contains(&id)) {
                    self.at(variable.span, |this| this.bind_to(id, window.seen_as(&variable.ty)));
                }
            }
        }
    }

    /// Adds the parameter of a pattern, and gives the place of each of its tokens.
    fn windows<T>(&mut self, name: &str, pattern: &Pattern<T>, ty: &Type) -> Vec<Place> {
        let pointer = scop::Type::Pointer;
        let address = if pattern.rate() > 0 { self.parameter(name, pointer) } else { scop::Expr::zero(pointer) };
        let (whole, count) = (Place::dense(address, ty, &[pattern.rate()]), pattern.tokens.len());
        let window = |at: usize| match pattern.repeat {
            Some(_) => whole.slice(at, count),
            None => whole.element(scop::Expr::index(at as i128)),
        };
        (0..count).map(window).collect()
    }
}

/// Whether a local list is all that a window receives, as it stands.
fn can_live_in(list: VariableId, token: &Expr, window: &Place) -> bool {
    matches!(token.kind, ExprKind::Variable(id) if id == list)
        && window.length() > Some(MAX_COPIED)
        && window.layout.is_dense()
        && token.ty == Type::list(window.layout.scalars[0].clone(), window.length())
}

fn rates<T>(patterns: &[Pattern<T>]) -> Vec<Rate> {
    let rates = patterns.iter().map(|pattern| Rate { port: pattern.port, tokens: pattern.rate() });
    rates.filter(|rate| rate.tokens > 0).collect()
}
