//! The `dpn.network` operation.

use itertools::Itertools;
use raise_dpn::{End, Network, Port};

use super::{actor_symbol, container, define_ports};
use crate::builder::Builder;

pub fn define(b: Builder, network: &Network, refusals: &[Option<String>]) {
    container(
        b,
        "dpn.network",
        &[("sym_name", b.string(&format!("{}.network", network.name))), ("name", b.string(&network.name))],
        |b| {
            define_ports(b, &network.inputs, &network.outputs);
            for instance in &network.instances {
                let actor = &network.actors[instance.actor];
                let mut attributes = vec![
                    ("sym_name", b.string(&instance.name)),
                    ("actor", b.symbol(&actor_symbol(actor, instance.actor, false))),
                ];
                attributes.extend(instance.partition.map(|partition| ("partition", b.i64_attribute(partition as i64))));
                attributes.extend(instance.on_gpu.map(|_| ("gpu", b.unit())));
                attributes.extend(refusals.get(instance.actor).map(|refusal| match refusal {
                    Some(reason) => ("refusal", b.string(reason)),
                    None => ("version", b.symbol(&actor_symbol(actor, instance.actor, true))),
                }));
                container(b, "dpn.actor_instance", &attributes, |b| {
                    for (name, value) in &actor.parameters {
                        b.op("dpn.actor_parameter")
                            .attributes(&[("sym_name", b.string(name)), ("value", b.string(value))])
                            .build();
                    }
                });
            }
            let end = |end: End, port: &Port| {
                let names =
                    end.instance.map(|instance| &network.instances[instance].name).into_iter().chain([&port.name]);
                b.array(&names.map(|name| b.symbol(name)).collect_vec())
            };
            for link in &network.links {
                let mut attributes =
                    vec![("from", end(link.from, network.source(link))), ("to", end(link.to, network.target(link)))];
                attributes.extend(link.capacity.map(|capacity| ("size", b.i64_attribute(capacity as i64))));
                b.op("dpn.link").attributes(&attributes).build();
            }
        },
    );
}
