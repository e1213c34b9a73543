//! Lowers the `dpn` dialect to MLIR's own, in stages.
//!
//! 1. [`actions`] makes a function of each guard and each body.
//! 2. [`variables`] lays out the state, and passes it to every function.
//! 3. [`steps`] turns the states and the rates into the one function that the runtime calls.
//! 4. [`network`] describes the instances and the links to the runtime.
//!
//! Each works from what [`read`] finds, which also checks what the dialect's definition cannot.

mod actions;
mod network;
mod ports;
mod read;
mod steps;
#[cfg(test)]
mod tests;
mod variables;

use melior::Context;
use melior::ir::Module;

use super::edit;
use crate::Error;
use crate::builder::{self, Builder};

/// The attribute by which a function names its actor.
pub const OWNER: &str = "dpn.actor";

pub fn verify(context: &Context, module: &Module) -> Result<(), Error> {
    builder::verify(context, module, "emitting")?;
    read::module(Builder::in_module(context, module)).map(drop)
}

/// `module` is verified.
pub fn lower<'c>(context: &'c Context, module: &Module<'c>) -> Result<(), Error> {
    let b = Builder::in_module(context, module);
    let (actors, networks) = read::module(b)?;
    for actor in &actors {
        let functions = [actions::outline(b, actor), actor.functions.clone()].concat();
        let layout = variables::Layout::of(actor);
        functions.into_iter().for_each(|function| layout.pass_to(b, function));
        let run = steps::define(b, actor, &layout);
        network::describe_actor(b, actor, &layout, &run);
    }
    networks.iter().for_each(|own| network::define(b, own, &actors));
    actors.iter().map(|actor| actor.operation).chain(networks.iter().map(|own| own.operation)).for_each(edit::erase);
    builder::verify(context, module, "lowering the network")
}
