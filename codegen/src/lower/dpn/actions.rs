//! Makes a function of each guard and each body.

use melior::ir::operation::OperationLike;

use super::read::{Action, Actor};
use crate::builder::{self, BlockRef, Builder, Op};
use crate::lower::edit;

pub fn guard_symbol(actor: &Actor, action: &Action) -> String {
    format!("{}.{}.guard", actor.symbol, action.name)
}

pub fn body_symbol(actor: &Actor, action: &Action) -> String {
    format!("{}.{}.body", actor.symbol, action.name)
}

pub fn outline<'c>(b: Builder<'c>, actor: &Actor<'c>) -> Vec<Op<'c>> {
    let mut functions = Vec::new();
    for action in &actor.actions {
        // Inside the scheduler, guards share their loads and their tests.
        functions.extend(action.guard.map(|guard| function(b, &guard_symbol(actor, action), guard, "alwaysinline")));
        // The scalars stay in registers only if no call sees them, which matters most for a burst's counters.
        let inlining = if action.is_burst { "alwaysinline" } else { "inlinehint" };
        functions.push(function(b, &body_symbol(actor, action), action.body, inlining));
    }
    functions
}

fn function<'c>(b: Builder<'c>, symbol: &str, code: BlockRef<'c>, inlining: &str) -> Op<'c> {
    let attributes = [b.private(), ("passthrough", b.array(&[b.string(inlining)]))];
    b.function(symbol, &builder::types(&builder::arguments(code)), &attributes, |b, arguments| {
        edit::splice(b, code, arguments);
        let last = edit::children(b.block()).pop();
        let results = last.iter().flat_map(|last| last.operands()).collect();
        last.into_iter().for_each(edit::erase);
        results
    })
}
