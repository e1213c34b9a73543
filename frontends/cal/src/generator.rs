//! Generators that run at compile time: those of entities, of connections and of actions.

use raise_scop::Span;

use crate::check::{Checker, Names};
use crate::diagnostic::{Diagnostic, Reported};
use crate::library::Library;
use crate::syntax::ast::{Expr, Generator};
use crate::value::Value;

/// How many values the generators of one network and all inside it, or those of one actor, may take.
const MAX_STEPS: usize = 1_000_000;

/// Evaluates the expressions that shape a network or an actor.
pub struct Unroller<'a> {
    library: &'a Library,
    steps: usize,
}

impl<'a> Unroller<'a> {
    pub fn new(library: &'a Library) -> Self {
        Self { library, steps: 0 }
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps > MAX_STEPS
    }

    /// For each pass through the innermost generator, the values of all.
    pub fn passes(
        &mut self,
        checker: &mut Checker,
        names: &Names,
        generators: &[Generator],
    ) -> Result<Vec<Vec<Value>>, Reported> {
        let Some((Generator { name, collection, filters, .. }, inner)) = generators.split_first() else {
            return Ok(vec![Vec::new()]);
        };
        let list = match checker.evaluate(names, collection)? {
            Value::List(list) => list,
            other => return Err(self.mismatch(collection.span, "a list", &other)),
        };
        self.steps += list.len();
        if self.is_exhausted() {
            let message = format!("generators may take at most {MAX_STEPS} values in all at compile time");
            return Err(self.library.report(Diagnostic::error(collection.span, message)));
        }
        let mut passes = Vec::new();
        'values: for value in list.iter() {
            let names = names.with(&name.text, value.clone());
            for filter in filters {
                if !self.condition(checker, &names, filter)? {
                    continue 'values;
                }
            }
            let inner = self.passes(checker, &names, inner)?;
            passes.extend(inner.into_iter().map(|rest| [vec![value.clone()], rest].concat()));
        }
        Ok(passes)
    }

    pub fn condition(&self, checker: &mut Checker, names: &Names, expr: &Expr) -> Result<bool, Reported> {
        match checker.evaluate(names, expr)? {
            Value::Bool(holds) => Ok(holds),
            other => Err(self.mismatch(expr.span, "a condition", &other)),
        }
    }

    /// A position among so many `things`.
    pub fn position(&self, value: &Value, length: usize, things: &str, span: Span) -> Result<usize, Reported> {
        let index = value.as_int().ok_or_else(|| self.mismatch(span, "an integer", value))?;
        usize::try_from(index).ok().filter(|&index| index < length).ok_or_else(|| {
            self.library.report(Diagnostic::error(span, format!("the subscript {index} is outside {length} {things}")))
        })
    }

    /// A number from `least` to `most`.
    pub fn count(&self, value: &Value, what: &str, [least, most]: [usize; 2], span: Span) -> Result<usize, Reported> {
        let count = value.as_int().ok_or_else(|| self.mismatch(span, "an integer", value))?;
        usize::try_from(count).ok().filter(|count| (least..=most).contains(count)).ok_or_else(|| {
            self.library
                .report(Diagnostic::error(span, format!("{what} must be from {least} to {most}, but is {count}")))
        })
    }

    fn mismatch(&self, span: Span, expected: &str, found: &Value) -> Reported {
        self.library.report(Diagnostic::error(span, format!("expected {expected}, found `{found}`")))
    }
}

/// The names of one pass.
pub fn bind<'a>(names: &Names<'a>, generators: &[Generator], pass: &[Value]) -> Names<'a> {
    generators.iter().zip(pass).fold(names.clone(), |names, (it, value)| names.with(&it.name.text, value.clone()))
}
