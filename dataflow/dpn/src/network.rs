//! Instances of actors, and the channels between them.

use raise_scop::Span;

use crate::{Actor, Port};

#[derive(Clone, Debug, Default)]
pub struct Network {
    /// Qualified, as in `filters.Fir`.
    pub name: String,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// Instances that have the same parameters and the same types of tokens share one.
    pub actors: Vec<Actor>,
    pub instances: Vec<Instance>,
    /// At most one ends at each port, and any number start at one. Both ends have the same type.
    pub links: Vec<Link>,
}

#[derive(Clone, Debug)]
pub struct Instance {
    /// Unique, and without control characters. It starts with the names of the networks around it, as in `decoder.idct`.
    pub name: String,
    pub span: Span,
    /// A position in [`Network::actors`].
    pub actor: usize,
    /// The thread that a mapping gives it, counted from zero. Either all instances have one, or none.
    pub partition: Option<usize>,
    /// Where a mapping puts it on the GPU, if one does. Its thread is then for when it cannot run there.
    pub on_gpu: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub from: End,
    pub to: End,
    /// How many tokens it holds, if the user has said. It is at least 1.
    pub capacity: Option<usize>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct End {
    /// A position in [`Network::instances`]. Without one, the port is the network's own.
    pub instance: Option<usize>,
    /// A position among the inputs or the outputs.
    pub port: usize,
}

impl Network {
    /// The port that writes to a link.
    pub fn source(&self, link: &Link) -> &Port {
        &link.from.instance.map_or(&self.inputs, |instance| &self.actor_of(instance).outputs)[link.from.port]
    }

    /// The port that reads from a link.
    pub fn target(&self, link: &Link) -> &Port {
        &link.to.instance.map_or(&self.outputs, |instance| &self.actor_of(instance).inputs)[link.to.port]
    }

    pub fn actor_of(&self, instance: usize) -> &Actor {
        &self.actors[self.instances[instance].actor]
    }
}
