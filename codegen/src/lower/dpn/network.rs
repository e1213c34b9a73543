//! Describes actors and networks to the runtime, in lines of fields with tabs between them.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;

use itertools::Itertools;
use melior::ir::r#type::FunctionType;

use super::read::{Actor, Network, Port, bytes};
use super::variables::Layout;
use crate::builder::Builder;

/// The size of the runtime's `struct actor`: the description, and then the function.
const ACTOR_BYTES: i64 = 16;

fn describer(actor: &str) -> String {
    format!("{actor}.describe")
}

fn port_line(port: &Port) -> String {
    format!("{}\t{}\t{}", if port.is_input { "input" } else { "output" }, port.name, bytes(port.token))
}

fn optional(field: Option<impl Display>) -> String {
    field.map_or("-".into(), |field| field.to_string())
}

/// Defines the one public function of an actor, which fills in its `struct actor`.
pub fn describe_actor<'c>(b: Builder<'c>, actor: &Actor<'c>, layout: &Layout<'c>, run: &str) {
    let state = layout.scalar_bytes + layout.array_bytes;
    let mut lines = vec![
        format!("name\t{}", actor.name),
        format!("state\t{state}"),
        format!("stack\t{}", actor.stack + layout.scalar_bytes),
    ];
    lines.extend(actor.is_serial.then(|| "serial".into()));
    lines.extend(actor.is_silent.then(|| "silent".into()));
    lines.extend(actor.is_tentative.then(|| "tentative".into()));
    lines.extend(actor.resident.iter().map(|port| format!("resident\t{port}")));
    let needed = actor.actions.iter().filter(|action| !action.is_burst);
    let windows = needed.flat_map(|action| action.rates.iter().copied()).into_grouping_map().max();
    let port = |(position, port)| format!("{}\t{}", port_line(port), windows.get(&position).unwrap_or(&0));
    lines.extend(actor.ports.iter().enumerate().map(port));

    let description = format!("{}.description", actor.symbol);
    b.define_string(&description, &(lines.join("\n") + "\n"));
    b.function(&describer(actor.symbol), &[b.pointer_type()], &[], |b, entry| {
        let ty = FunctionType::new(b.context, &[b.pointer_type(); 2], &[b.integer_type(32)]).into();
        let run = b.op("func.constant").attribute("value", b.symbol(run)).value(ty);
        b.store(b.address_of(&description), entry[0]);
        b.store(
            b.cast("builtin.unrealized_conversion_cast", run, b.pointer_type()),
            b.moved_by(entry[0], ACTOR_BYTES / 2),
        );
        Vec::new()
    });
}

/// Defines `raise_network` and `raise_actors`. The actors that are not `present` are in other modules.
pub fn define<'c>(b: Builder<'c>, network: &Network<'c>, present: &[Actor<'c>]) {
    let actors =
        network.instances.iter().flat_map(|it| [it.actor].into_iter().chain(it.version)).unique().collect_vec();
    let numbers: HashMap<_, _> = actors.iter().zip(0..).collect();
    let mut lines = vec![format!("name\t{}", network.name)];
    lines.extend(network.ports.iter().map(port_line));
    for instance in &network.instances {
        lines.push(format!(
            "instance\t{}\t{}\t{}",
            instance.name,
            numbers[&instance.actor],
            optional(instance.partition)
        ));
        lines.extend(instance.is_on_gpu.then(|| "gpu".into()));
        lines.extend(instance.version.map(|version| format!("version\t{}", numbers[&version])));
        lines.extend(instance.refusal.map(|reason| format!("refusal\t{}", reason.replace(char::is_control, " "))));
    }
    for link in &network.links {
        let [from, to] = link.ends.map(|(instance, port)| format!("{}\t{port}", optional(instance)));
        lines.push(format!("link\t{from}\t{to}\t{}", optional(link.size)));
    }
    b.define_string("raise.description", &(lines.join("\n") + "\n"));
    b.function("raise_network", &[], &[], |b, _| vec![b.address_of("raise.description")]);

    let present: HashSet<_> = present.iter().map(|actor| actor.symbol).collect();
    for actor in actors.iter().filter(|actor| !present.contains(*actor)) {
        b.declare(&describer(actor), &[b.pointer_type()], &[]);
    }
    b.define_zeroed("raise.actors", b.parse_type(&format!("!llvm.array<{} x struct<(ptr, ptr)>>", actors.len())));
    b.function("raise_actors", &[], &[], |b, _| {
        let table = b.address_of("raise.actors");
        for (actor, number) in actors.iter().zip(0..) {
            b.call(&describer(actor), &[b.moved_by(table, number * ACTOR_BYTES)], &[]);
        }
        vec![table]
    });
}
