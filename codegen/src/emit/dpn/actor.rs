//! The `dpn.actor` operation, and the constants, functions and kernels beside it.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use melior::ir::{Attribute, ValueLike};
use raise_dpn::{Action, Actor, Firings, Lifetime, Memory};
use raise_passes::FloatMode;
use raise_scop::{Type, VarId};

use super::{actor_symbol, container, define_ports};
use crate::builder::Builder;
use crate::dpn::Optimised;
use crate::emit::declarations::Declarations;
use crate::emit::plain::{Body, Unit, value_type};
use crate::emit::{define_kernel, layout};
use crate::lower::dpn::OWNER;

pub fn define<'c>(b: Builder<'c>, optimised: &Optimised, mode: FloatMode, declarations: &Declarations<'c>) {
    let Optimised { actor, number, replacements, on_gpu } = optimised;
    let symbol = actor_symbol(actor, *number, on_gpu.is_some());
    let functions = actor.program.functions.iter().enumerate().map(|(position, it)| (it.name.as_str(), position));
    let (symbols, functions) = (symbols(actor, &symbol), functions.collect());
    let is_tentative = on_gpu.is_some_and(|version| version.is_tentative);
    let unit = Unit { actor, symbol: &symbol, replacements, is_tentative, mode, declarations, symbols, functions };
    let memory = |lifetime| actor.memory.iter().filter(move |(_, memory)| memory.lifetime == lifetime);

    let stack: usize = memory(Lifetime::Local).map(|(_, memory)| memory.length * memory.element.size() as usize).sum();
    let mut attributes = vec![
        ("sym_name", b.string(&symbol)),
        ("name", b.string(&actor.name)),
        ("stack", b.i64_attribute(stack as i64)),
    ];
    attributes
        .extend(actor.setup.map(|setup| ("setup", b.symbol(&unit.function_symbol(&actor.program.functions[setup])))));
    attributes.extend((!actor.externals.is_empty()).then(|| ("serial", b.unit())));
    attributes.extend(actor.is_silent().then(|| ("silent", b.unit())));
    attributes.extend(is_tentative.then(|| ("tentative", b.unit())));
    let positions = |ports: &[usize]| b.array(&ports.iter().map(|&port| b.i64_attribute(port as i64)).collect_vec());
    attributes.extend(on_gpu.map(|version| ("resident", positions(&version.resident))));
    container(b, "dpn.actor", &attributes, |b| {
        define_ports(b, &actor.inputs, &actor.outputs);
        memory(Lifetime::State).for_each(|(variable, memory)| define_variable(b, &unit, *variable, memory));
        actor.initialisers.iter().for_each(|action| define_action(b, &unit, action, true));
        actor.actions.iter().for_each(|action| define_action(b, &unit, action, false));
        for state in &actor.states {
            let names = |it: &raise_dpn::Transition| {
                (b.symbol(&actor.actions[it.action].name), b.symbol(&actor.states[it.next].name))
            };
            let (actions, next): (Vec<_>, Vec<_>) = state.transitions.iter().map(names).unzip();
            let attributes =
                [("sym_name", b.string(&state.name)), ("actions", b.array(&actions)), ("next", b.array(&next))];
            b.op("dpn.state").attributes(&attributes).build();
        }
    });

    for (variable, memory) in memory(Lifetime::Constant) {
        let length = memory.length.max(1);
        b.define_constant(
            &unit.symbols[variable],
            layout::scalar_type(b, memory.element),
            length as i64,
            elements(b, memory, length),
        );
    }
    let parts: HashSet<_> =
        actor.initialisers.iter().chain(&actor.actions).flat_map(|it| it.guard.into_iter().chain([it.body])).collect();
    for (position, function) in
        actor.program.functions.iter().enumerate().filter(|(position, _)| !parts.contains(position))
    {
        let Body { region, end, parameters, result } = unit.body(b, position);
        end.op("func.return").operands(result.as_slice()).build();
        let (results, attributes) = (result.map(|value| value.r#type()), [b.private(), (OWNER, b.symbol(&symbol))]);
        b.function_of(&unit.function_symbol(function), &parameters, results.as_slice(), &attributes, region);
    }
    replacements.iter().for_each(|replacement| define_kernel(b, &replacement.kernel, mode, declarations));
}

/// Those of the state are local to the actor, and those of constants belong to the module.
fn symbols(actor: &Actor, prefix: &str) -> HashMap<VarId, String> {
    let name = |variable: &VarId| actor.program.variable(*variable).name.as_str();
    let counts = actor.memory.keys().map(name).counts();
    let symbol = |(variable, memory): (&VarId, &Memory)| match (memory.lifetime, name(variable)) {
        (Lifetime::Constant, name) => format!("{prefix}.{name}.{}", variable.0),
        (_, name) if counts[name] == 1 => name.into(),
        (_, name) => format!("{name}#{}", variable.0),
    };
    actor.memory.iter().map(|entry| (*entry.0, symbol(entry))).collect()
}

/// The first `length` elements of some memory.
fn elements<'c>(b: Builder<'c>, memory: &Memory, length: usize) -> Attribute<'c> {
    let bytes = memory.contents.iter().copied().pad_using(length * memory.element.size() as usize, |_| 0);
    let digits = bytes.format_with("", |byte, put| put(&format_args!("{byte:02X}")));
    b.parse_attribute(&format!("dense<\"0x{digits}\"> : tensor<{length}x{}>", layout::scalar_type(b, memory.element)))
}

fn define_variable<'c>(b: Builder<'c>, unit: &Unit<'_, 'c>, variable: VarId, memory: &Memory) {
    let scalar: Option<Type> = unit.actor.program.variable(variable).ty;
    let ty = value_type(b, scalar.unwrap_or(memory.element));
    let mut attributes = vec![("sym_name", b.string(&unit.symbols[&variable])), ("type", b.type_attribute(ty))];
    attributes.extend(scalar.is_none().then(|| ("length", b.i64_attribute(memory.length as i64))));
    let last = memory.contents.iter().rposition(|byte| *byte != 0);
    let given = |last: usize| {
        let length = last / memory.element.size() as usize + 1;
        let contents = memory.contents.iter().copied().take(length * memory.element.size() as usize).collect();
        ("value", elements(b, &Memory { contents, ..*memory }, length))
    };
    attributes.extend(last.map(given));
    b.op("dpn.variable").attributes(&attributes).build();
}

fn define_action<'c>(b: Builder<'c>, unit: &Unit<'_, 'c>, action: &Action, is_initialiser: bool) {
    let flags =
        [("repeats", Firings::Repeated), ("burst", Firings::Burst)].map(|(name, it)| (name, action.firings == it));
    let flags = flags.into_iter().chain([("initializer", is_initialiser)]).filter(|(_, holds)| *holds);
    let attributes =
        flags.map(|(name, _)| (name, b.unit())).chain([("sym_name", b.string(&action.name))]).collect_vec();
    container(b, "dpn.action", &attributes, |b| {
        for (name, rates, ports) in [
            ("dpn.action_input", &action.inputs, &unit.actor.inputs),
            ("dpn.action_output", &action.outputs, &unit.actor.outputs),
        ] {
            for rate in rates {
                b.op(name)
                    .attributes(&[
                        ("port", b.symbol(&ports[rate.port].name)),
                        ("tokens", b.i64_attribute(rate.tokens as i64)),
                    ])
                    .build();
            }
        }
        let guard = action.guard.map(|guard| (guard, "dpn.action_guard", "dpn.yield"));
        for (function, name, last) in guard.into_iter().chain([(action.body, "dpn.action_body", "dpn.terminate")]) {
            let Body { region, end, result, .. } = unit.body(b, function);
            end.op(last).operands(result.as_slice()).build();
            end.op("llvm.unreachable").build();
            b.op(name).region(region).build();
        }
    });
}
