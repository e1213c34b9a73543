//! The machines. Each is a way to match tokens, and rules that rewrite `enter` and `exit` into its own operators.

mod revel;
mod riptide;
mod tagged;
mod ttda;
mod waves;
mod wavescalar;

use crate::{Error, Graph, Result};

#[derive(Clone, Copy, Debug)]
pub struct Machine {
    /// On the command line and in text.
    pub name: &'static str,
    pub title: &'static str,
    pub(crate) matching: Matching,
    rules: fn(&mut Graph) -> Result<()>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matching {
    /// An operator takes the oldest token at each input.
    Ordered,
    /// It takes tokens with one tag, in any order.
    Tagged,
}

impl Machine {
    pub const ALL: &[Self] = &[riptide::MACHINE, ttda::MACHINE, revel::MACHINE, wavescalar::MACHINE];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|machine| machine.name == name)
    }

    /// A graph that has been lowered to this machine stays as it is.
    pub fn lower(self, graph: &Graph) -> Result<Graph> {
        let mut graph = graph.clone();
        match graph.machine.replace(self) {
            Some(other) if other != self => return Err(Error::Lowered(other.title)),
            Some(_) => {}
            None => (self.rules)(&mut graph)?,
        }
        graph.verify().map(|()| graph)
    }
}

impl PartialEq for Machine {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
