//! Tags, priorities and schedules, as the states of an actor.

use raise_dpn::State;

use crate::diagnostic::Reported;
use crate::library::Scope;
use crate::syntax::ast::Actor;

pub struct Order {
    /// Their transitions name actions by their positions in the source.
    pub states: Vec<State>,
    /// The positions of the initialisers, in the order in which they are tried.
    pub initialisers: Vec<usize>,
}

pub fn order(actor: &Actor, scope: Scope) -> Result<Order, Reported> {
    todo!()
}
