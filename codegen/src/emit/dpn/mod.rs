//! From networks and their actors to the `dpn` dialect.

mod actor;
mod network;

use melior::ir::{Attribute, Module};
use melior::{Context, utility};
use raise_dpn::Port;
use raise_passes::FloatMode;

use super::declarations::Declarations;
use super::plain::value_type;
use crate::builder::{self, Builder};
use crate::dpn::{DIALECT, Part};
use crate::{Error, lower};

/// A context that knows the dialect too.
pub fn context() -> Context {
    let context = builder::context();
    let is_loaded = Module::parse(&context, DIALECT).is_some_and(|definition| utility::load_irdl_dialects(&definition));
    assert!(is_loaded, "the definition of the dialect is valid");
    context
}

/// The verified module of a part of a network.
pub fn module<'c>(context: &'c Context, part: &Part, mode: FloatMode) -> Result<Module<'c>, Error> {
    let (module, b) = builder::module(context);
    let declarations = Declarations::default();
    for optimised in part.actors {
        actor::define(b, optimised, mode, &declarations);
    }
    if let Some(network) = part.network {
        network::define(b, network, part.refusals);
    }
    declarations.append_to(b);
    lower::dpn::verify(context, &module)?;
    Ok(module)
}

/// The symbol of the actor at this position in its network, or of its version for the GPU.
fn actor_symbol(actor: &raise_dpn::Actor, number: usize, is_on_gpu: bool) -> String {
    format!("{}.{number}{}", actor.name, if is_on_gpu { ".gpu" } else { "" })
}

/// An operation whose region is a list of declarations.
fn container<'c>(b: Builder<'c>, name: &str, attributes: &[(&str, Attribute<'c>)], fill: impl FnOnce(Builder<'c>)) {
    let (region, inside, _) = b.region(&[]);
    fill(inside);
    inside.op("llvm.unreachable").build();
    b.op(name).attributes(attributes).region(region).build();
}

fn define_ports(b: Builder, inputs: &[Port], outputs: &[Port]) {
    for (direction, ports) in [("input", inputs), ("output", outputs)] {
        for port in ports {
            let attributes = [
                ("sym_name", b.string(&port.name)),
                ("direction", b.string(direction)),
                ("type", b.type_attribute(value_type(b, port.token))),
            ];
            b.op("dpn.port").attributes(&attributes).build();
        }
    }
}
