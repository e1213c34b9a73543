//! Rewrites what only Tycho's dialect has into plain ports, actions and a state machine.
//!
//! The names that are made up here contain a `$`.

mod arrays;
mod process;
mod rename;

use std::borrow::Cow;

use raise_scop::Span;

use crate::check::{Checker, Names};
use crate::diagnostic::Reported;
use crate::library::Library;
use crate::ports::Ports;
use crate::syntax::ast::{Actor, Expr, ExprKind, Name};

/// The actor without arrays of ports, generators of actions or a process.
pub fn plain<'a>(
    actor: &'a Actor,
    library: &Library,
    checker: &mut Checker,
    names: &Names,
    ports: &[Ports; 2],
) -> Result<Cow<'a, Actor>, Reported> {
    let mut actor = Cow::Borrowed(actor);
    if actor.process.is_some() {
        process::rewrite(actor.to_mut()).map_err(|error| library.report(error))?;
    }
    if arrays::are_in(&actor) {
        arrays::rewrite(actor.to_mut(), library, checker, names, ports)?;
    }
    Ok(actor)
}

fn variable(name: &Name) -> Expr {
    Expr { kind: ExprKind::Variable(name.clone().into()), span: name.span }
}

fn integer(value: usize, span: Span) -> Expr {
    Expr { kind: ExprKind::Int(value as i128), span }
}
