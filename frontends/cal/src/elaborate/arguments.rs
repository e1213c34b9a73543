//! What an instance gives to the parameters of its entity.

use std::collections::HashMap;

use itertools::Itertools;
use raise_scop::Span;

use super::{Elaborator, Result};
use crate::check::{Argument, Given, Names};
use crate::diagnostic::{Diagnostic, Severity};
use crate::library::{Global, Scope};
use crate::syntax::ast::{self, Declaration, Dialect, Instance, Name};

/// Where an entity is declared, and what each of its parameters is given.
pub type Key = (Span, Vec<Option<Given>>);

pub struct Parameter<'a> {
    name: &'a Name,
    is_type: bool,
    has_default: bool,
}

fn parameters(entity: &Declaration) -> impl Iterator<Item = Parameter<'_>> {
    let types = entity.type_parameters().iter().map(|name| Parameter { name, is_type: true, has_default: false });
    let values = entity.parameters().iter();
    types.chain(values.map(|it| Parameter { name: &it.name, is_type: false, has_default: it.value.is_some() }))
}

/// Also returns the parameters that have neither an argument nor a default.
pub fn key<'a>(entity: &'a Declaration, arguments: &[Argument]) -> (Key, Vec<Parameter<'a>>) {
    let given: HashMap<_, _> = arguments.iter().map(|argument| (&argument.name, &argument.given)).collect();
    let all = parameters(entity).map(|parameter| given.get(&parameter.name.text).copied().cloned()).collect();
    let missing = parameters(entity).filter(|it| !it.has_default && !given.contains_key(&it.name.text)).collect();
    ((entity.name().span, all), missing)
}

impl Elaborator<'_> {
    pub(super) fn missing(&self, Parameter { name, is_type, .. }: Parameter, instance: Span) -> Diagnostic {
        let message = format!("the parameter `{name}` needs a {}", if is_type { "type" } else { "value" });
        match (self.open.is_empty(), is_type) {
            (true, true) => Diagnostic::error(name.span, message).help("only a network can give it one"),
            (true, false) => Diagnostic::error(name.span, message).help(format!("give it one with `-D {name}=VALUE`")),
            (false, _) => Diagnostic::error(instance, message).label(name.span, "declared here"),
        }
    }

    pub(super) fn arguments(
        &mut self,
        instance: &Instance,
        class: Global,
        scope: Scope,
        names: &Names,
    ) -> Result<Vec<Argument>> {
        let is_type: HashMap<_, _> = parameters(class.declaration).map(|it| (&it.name.text, it.is_type)).collect();
        let (library, mut seen, mut arguments) = (self.library, HashMap::new(), Vec::new());
        for (name, argument) in &instance.arguments {
            let error = |message| Diagnostic::error(name.span, message);
            let Some(&is_type) = is_type.get(&name.text) else {
                // Orcc passes over such an argument, and its networks have kept some.
                let severity = if scope.dialect() == Dialect::Orcc { Severity::Warning } else { Severity::Error };
                let error = error(format!("`{}` has no parameter `{name}`", instance.class));
                library.report(Diagnostic { severity, ..error.suggest(&name.text, is_type.keys()) });
                continue;
            };
            let given = match (seen.insert(&name.text, name.span), argument, is_type) {
                (Some(first), ..) => {
                    Err(library.report(error(format!("`{name}` is given twice")).label(first, "first here")))
                }
                (_, ast::Argument::Value(expr), false) => {
                    self.checker.evaluate(names, expr).map(|it| (Given::Value(it), expr.span))
                }
                (_, ast::Argument::Type(ty), true) => {
                    self.checker.declared_type(names, ty).map(|it| (Given::Type(it), ty.span))
                }
                (.., true) => Err(library.report(error(format!("`{name}` takes a type, as in `{name} : int`")))),
                (.., false) => Err(library.report(error(format!("`{name}` takes a value, as in `{name} = 1`")))),
            };
            arguments.push(given.map(|(given, span)| Argument { name: name.text.clone(), given, span }));
        }
        arguments.into_iter().try_collect()
    }
}
