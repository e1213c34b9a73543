//! The type checker, from syntax trees to [`tree`].
//!
//! Sizes depend on values, so an actor is checked once for each choice of its parameters, and constants are folded on
//! the way. A declaration is checked when it is first needed. Whatever has an error is `Err`, and what contains it
//! goes on with its other parts and says no more about that one.

mod actor;
mod constant;
mod expression;
mod list;
mod names;
mod operator;
mod routine;
mod statement;
#[cfg(test)]
pub mod tests;
pub mod tree;
mod variable;
mod widths;

use std::collections::HashMap;

use raise_scop::Span;

pub use self::names::Names;
use self::names::{Entry, Key, Origin};
use self::tree::{Definitions, RoutineId, VariableId};
use crate::diagnostic::{Diagnostic, Reported};
use crate::library::{Global, Scope};
use crate::syntax::ast;
use crate::types::{Type, Wrapping};
use crate::value::Value;

/// How many scalars a list may hold.
pub const MAX_ELEMENTS: usize = 1 << 31;
/// How deep expressions and the declarations that they need may nest together.
const MAX_DEPTH: usize = 10_000;

type Result<T> = std::result::Result<T, Reported>;

/// What a parameter of an actor or a network is given.
#[derive(Clone, Debug)]
pub struct Argument {
    pub name: String,
    pub given: Given,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Given {
    Value(Value),
    Type(Type),
}

/// One serves a whole compilation, so that each global is checked and evaluated once.
#[derive(Default)]
pub struct Checker {
    wrapping: Wrapping,
    pub definitions: Definitions,
    variables: HashMap<Key, Progress<VariableId>>,
    /// Of variables and aliases.
    types: HashMap<Key, Progress<Type>>,
    routines: HashMap<(Key, Vec<Type>), RoutineId>,
    frames: usize,
    depth: usize,
    /// How many routines with open types are being checked inside each other.
    instantiations: usize,
    /// How many errors were met and passed over.
    failures: usize,
    /// Whether a constant condition rules the code out, so that it deserves no warning.
    is_unreachable: bool,
    /// Those of the actor that is being checked.
    in_rates: Vec<(VariableId, Span)>,
    /// Where `old` is allowed, the variables that it names, each with its copy.
    snapshots: Option<Vec<(VariableId, VariableId)>>,
}

enum Progress<T> {
    Started,
    Done(Result<T>),
}

impl Checker {
    pub fn new(wrapping: Wrapping) -> Self {
        Self { wrapping, ..Self::default() }
    }

    /// The names inside a network.
    pub fn enter<'a>(
        &mut self,
        scope: Scope<'a>,
        parameters: &'a [ast::Variable],
        arguments: &[Argument],
        declarations: &'a [ast::Declaration],
    ) -> Result<Names<'a>> {
        let members = declarations.iter().filter_map(|member| Some((member.name(), Entry::of(member)?)));
        let entries: Vec<_> = bind(parameters, arguments).chain(members).collect();
        self.strictly(|this| {
            let names = this.declare(&Names::with_types(scope, arguments), entries.iter().cloned());
            entries.iter().for_each(|(_, entry)| this.check_entry(&names, entry));
            Ok(names)
        })
    }

    pub fn evaluate(&mut self, names: &Names, expr: &ast::Expr) -> Result<Value> {
        let checked = self.expression(names, expr)?;
        self.require_constant(names, &checked, "this value")
    }

    /// Entities are left alone.
    pub fn check_global(&mut self, global: Global) {
        if let Some(entry) = Entry::of(global.declaration) {
            self.check_entry(&Names::new(global.scope), &entry);
        }
    }

    fn check_entry(&mut self, names: &Names, entry: &Entry) {
        let outcome = match entry {
            Entry::Variable(variable, origin) => self.variable(names, variable, origin, variable.name.span).map(drop),
            Entry::Routine(signature) => self.check_routine(names, *signature),
            Entry::Alias(alias) => self.alias(names, alias).map(drop),
            Entry::Value(_) | Entry::Type(_) | Entry::Checked(_) => Ok(()),
        };
        self.keep(outcome);
    }

    fn fail(&mut self, _: Reported) {
        self.failures += 1;
    }

    /// Goes on after an error.
    fn keep<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|reported| self.fail(reported)).ok()
    }

    /// Fails if anything inside did, even what was passed over.
    fn strictly<T>(&mut self, check: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = self.failures;
        check(self).and_then(|checked| if self.failures == before { Ok(checked) } else { Err(Reported) })
    }

    /// Checks them all, even after an error.
    fn each<I, T>(
        &mut self,
        items: impl IntoIterator<Item = I>,
        mut check: impl FnMut(&mut Self, I) -> Result<T>,
    ) -> Result<Vec<T>> {
        let outcomes: Vec<_> = items.into_iter().map(|item| check(self, item)).collect();
        outcomes.into_iter().collect()
    }

    fn nested<T>(&mut self, names: &Names, span: Span, check: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(names.error(span, format!("definitions depend on each other more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let outcome = check(self);
        self.depth -= 1;
        outcome
    }

    /// Checks a declaration, on which the place that first needs it has no bearing.
    fn apart<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (std::mem::take(&mut self.is_unreachable), self.snapshots.take());
        let outcome = check(self);
        (self.is_unreachable, self.snapshots) = outer;
        outcome
    }

    fn unreachable_if<T>(&mut self, is_unreachable: bool, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.is_unreachable;
        self.is_unreachable |= is_unreachable;
        let outcome = check(self);
        self.is_unreachable = outer;
        outcome
    }

    fn warn(&self, names: &Names, span: Span, message: String) {
        if !self.is_unreachable {
            names.report(Diagnostic::warning(span, message));
        }
    }
}

fn bind<'a>(
    parameters: &'a [ast::Variable],
    arguments: &[Argument],
) -> impl Iterator<Item = (&'a ast::Name, Entry<'a>)> {
    parameters.iter().map(|parameter| {
        let argument = arguments.iter().find(|argument| argument.name == parameter.name.text);
        (&parameter.name, Entry::Variable(parameter, Origin::Parameter(argument.cloned())))
    })
}
