//! From a checked actor to the program form.
//!
//! An expression becomes statements, for its calls and its lists, and then an expression without effects. A list is
//! never a value: it is read from a [`Place`], or written straight into one.

mod action;
mod call;
mod code;
mod external;
mod integer;
mod interval;
mod list;
mod loops;
mod place;
mod scalar;
mod state;
mod statement;
#[cfg(test)]
mod tests;
mod text;
mod usage;

use std::collections::{HashMap, HashSet};

use raise_dpn as dpn;
use raise_scop::{self as scop, Span, VarId};

use self::call::Instance;
use self::code::Code;
use self::interval::Interval;
use self::place::Place;
use self::usage::Usage;
use crate::check::tree::{Actor, Definitions, VariableId};
use crate::diagnostic::{Diagnostic, Reported};
use crate::library::Scope;
use crate::schedule::Order;
use crate::syntax::ast;
use crate::types::Type;
use crate::value::Value;

/// `written` has, for each input, the type of the port that writes to it.
pub fn actor(
    definitions: &Definitions,
    source: &ast::Actor,
    scope: Scope,
    checked: &Actor,
    order: Order,
    written: &[Type],
) -> Result<dpn::Actor, Reported> {
    let ports = |ports: &[ast::Port], types: &[Type]| {
        let port = |(ast::Port { name, .. }, ty): (&ast::Port, &Type)| dpn::Port {
            name: name.text.clone(),
            span: name.span,
            token: ty.token(),
        };
        ports.iter().zip(types).map(port).collect()
    };
    let parameters = checked.parameters.iter().map(|parameter| &definitions[*parameter]);
    let mut actor = dpn::Actor {
        name: scope.qualify(&source.name.text),
        span: source.span,
        parameters: parameters.filter_map(|it| Some((it.name.clone(), it.initial()?.to_string()))).collect(),
        inputs: ports(&source.inputs, written),
        outputs: ports(&source.outputs, &checked.outputs),
        states: order.states,
        ..dpn::Actor::default()
    };
    actor.program.signed_overflow_wraps = true;

    let usage = Usage::of(definitions, checked);
    for (variable, span) in checked.in_rates.iter().filter(|(variable, _)| usage.is_written(*variable)) {
        let message =
            format!("a repeat count is fixed, so this takes the initial value of `{}`", definitions[*variable].name);
        scope.library.report(Diagnostic::warning(*span, message));
    }
    let mut lowering = Lowering::new(definitions, &usage, actor);
    lowering.state();
    let mut names = Names::default();
    let mut lower = |action| lowering.action(action, &mut names, written, &checked.outputs);
    let initialisers = order.initialisers.iter().map(|position| lower(&checked.initialisers[*position])).collect();
    let actions = checked.actions.iter().map(lower).collect();
    lowering.define_instances();
    match lowering.errors.into_iter().map(|error| scope.library.report(error)).reduce(|first, _| first) {
        Some(reported) => Err(reported),
        None => Ok(dpn::Actor { initialisers, actions, ..lowering.actor }),
    }
}

struct Lowering<'t> {
    definitions: &'t Definitions,
    usage: &'t Usage,
    actor: dpn::Actor,
    /// A local variable is bound anew in each function that is made from its code.
    bindings: HashMap<VariableId, Binding>,
    tables: HashMap<(Value, Type), VarId>,
    function_names: Names,
    instances: HashMap<Instance, String>,
    /// The instances that are called, and not yet defined.
    pending: Vec<Instance>,
    code: Code,
    errors: Vec<Diagnostic>,
}

#[derive(Clone)]
enum Binding {
    /// A variable if the program assigns it. An integer may have any type that holds it.
    Scalar(scop::Expr, Option<Interval>),
    List(Place),
}

impl<'t> Lowering<'t> {
    fn new(definitions: &'t Definitions, usage: &'t Usage, actor: dpn::Actor) -> Self {
        let externals = usage.routines.iter().map(|routine| &definitions[*routine]);
        let externals = externals.filter(|routine| routine.linkage != ast::Linkage::Defined);
        let function_names = Names(externals.map(|routine| routine.name.clone()).collect());
        let (bindings, tables, instances, pending, code, errors) = Default::default();
        Self { definitions, usage, actor, bindings, tables, function_names, instances, pending, code, errors }
    }

    /// From the outermost list in. Any that only the program knows is an error, and counts as zero.
    fn lengths(&mut self, ty: &Type, span: Span) -> Vec<usize> {
        if ty.lengths().is_none() {
            let error = Diagnostic::error(span, "the length of this list must be known at compile time");
            self.errors.push(error.help("assign it to a variable whose type has a size"));
        }
        ty.dimensions().map(|length| length.unwrap_or(0)).collect()
    }
}

/// Those that are taken.
#[derive(Default)]
struct Names(HashSet<String>);

impl Names {
    fn unique(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        for number in 2.. {
            if self.0.insert(name.clone()) {
                break;
            }
            name = format!("{wanted}#{number}");
        }
        name
    }
}
