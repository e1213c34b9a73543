//! An actor for one choice of its parameters.

use std::borrow::Cow;
use std::rc::Rc;

use crate::check::{Argument, Checker, tree};
use crate::diagnostic::{Diagnostic, Reported};
use crate::library::Scope;
use crate::ports::Ports;
use crate::schedule::{self, Order};
use crate::syntax::ast::{Actor, Linkage};
use crate::types::Type;
use crate::{lower, rewrite};

pub struct Class<'a> {
    scope: Scope<'a>,
    pub ports: Rc<[Ports<'a>; 2]>,
    /// Connections are checked even if this has errors.
    body: Result<Body<'a>, Reported>,
}

struct Body<'a> {
    plain: Cow<'a, Actor>,
    checked: tree::Actor,
    order: Order,
}

impl<'a> Class<'a> {
    pub fn new(
        checker: &mut Checker,
        actor: &'a Actor,
        scope: Scope<'a>,
        arguments: &[Argument],
    ) -> Result<Self, Reported> {
        let library = scope.library;
        if !actor.unsupported.is_empty() {
            return Err(library.report_all(actor.unsupported.iter().copied()));
        }
        let system = library.system_actor(actor).filter(|_| actor.linkage != Linkage::Defined);
        let (actor, scope) = system.unwrap_or((actor, scope));
        let names = checker.actor_names(actor, scope, arguments);
        let ports = Ports::both(library, checker, &names, [&actor.inputs, &actor.outputs])?;
        let plain = match actor.linkage {
            Linkage::Defined => rewrite::plain(actor, library, checker, &names, &ports),
            _ => Err(library.report(
                Diagnostic::error(actor.name.span, format!("the actor `{}` has no body in CAL", actor.name))
                    .help("give it actions that call external functions"),
            )),
        };
        let body = plain.and_then(|plain| {
            let (checked, order) = (checker.actor(&plain, scope, arguments), schedule::order(&plain, scope));
            Ok(Body { plain, checked: checked?, order: order? })
        });
        Ok(Self { scope, ports: ports.into(), body })
    }

    pub fn checked(&self) -> Result<&tree::Actor, Reported> {
        self.body.as_ref().map(|body| &body.checked).map_err(|reported| *reported)
    }

    /// `written` has, for each input, the type of the port that writes to it.
    pub fn lower(&self, checker: &Checker, written: &[Type]) -> Result<raise_dpn::Actor, Reported> {
        let Body { plain, checked, order } = self.body.as_ref().map_err(|reported| *reported)?;
        lower::actor(&checker.definitions, plain, self.scope, checked, order.clone(), written)
    }
}
