//! The objects that each value may point into, by Andersen's analysis. Integers count too, since they may be pointers.

use std::collections::BTreeSet;

use petgraph::unionfind::UnionFind;
use raise_scop::Type;
use rustc_hash::FxHashMap;

use super::{Promises, partition};
use crate::graph::{Graph, Input, Node, NodeId, Operator};
use crate::translate::draft::Draft;
use crate::value::{Arithmetic, split_address};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Target {
    Object(usize),
    /// All that one `allocate` or one restricted parameter gives.
    Own(NodeId),
    /// The rest of the caller's memory.
    Outside,
}

type Targets = BTreeSet<Target>;

pub struct Aliases {
    values: Vec<Targets>,
    /// What the values that are stored in each may point into.
    contents: FxHashMap<Target, Targets>,
    /// The objects whose constant addresses were made integers.
    exposed: Vec<Target>,
}

fn named_by(graph: &Graph, bits: u64) -> Option<Target> {
    Some(split_address(bits).0).filter(|&object| object < graph.objects.len()).map(Target::Object)
}

impl Aliases {
    pub fn of(Draft { graph, exposed, .. }: &Draft, promises: &Promises) -> Self {
        let exposed = exposed.iter().filter_map(|&address| named_by(graph, address)).collect();
        let mut aliases =
            Self { values: vec![Targets::new(); graph.nodes.len()], contents: FxHashMap::default(), exposed };
        for (number, object) in graph.objects.iter().enumerate() {
            let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
            let targets = object.data.chunks(8).filter_map(|bytes| named_by(graph, word(bytes)));
            aliases.contents.insert(Target::Object(number), targets.collect());
        }
        // A caller may pass any variable that can be written, or memory that points at one.
        let writable = (0..graph.objects.len()).filter(|&it| graph.objects[it].element.is_some());
        let outside: Targets = writable.map(Target::Object).chain([Target::Outside]).collect();
        for (id, node) in graph.nodes.iter().enumerate() {
            match node.operator {
                Operator::Argument(number) if node.ty == Some(Type::Pointer) => {
                    let own = if promises.restricted.contains(&number) { Target::Own(id) } else { Target::Outside };
                    aliases.values[id] = if own == Target::Outside { outside.clone() } else { [own].into() };
                    aliases.contents.insert(own, outside.clone());
                }
                Operator::Allocate if node.inputs[0].bits().is_none_or(|it| it == 0) => {
                    aliases.values[id] = [Target::Own(id)].into()
                }
                _ => {}
            }
        }
        while graph.nodes.iter().enumerate().filter(|&(id, node)| aliases.flow(graph, id, node)).count() > 0 {}
        aliases
    }

    fn targets(&self, graph: &Graph, input: Input) -> impl Iterator<Item = Target> {
        let named = input.bits().filter(|_| graph.type_of(input).is_some_and(|ty| !ty.is_float()));
        let computed = input.node().into_iter().flat_map(|node| self.values[node].iter().copied());
        computed.chain(named.and_then(|bits| named_by(graph, bits)))
    }

    /// Passes targets through a node, and says whether any were new.
    fn flow(&mut self, graph: &Graph, id: NodeId, node: &Node) -> bool {
        let of = |inputs: &[Input]| inputs.iter().flat_map(|&it| self.targets(graph, it)).collect::<Vec<_>>();
        let grow = |set: &mut Targets, more: &[Target]| more.iter().filter(|&&it| set.insert(it)).count() > 0;
        let new = match node.operator {
            Operator::Store(_) => {
                let (objects, stored) = (of(&node.inputs[..1]), of(&node.inputs[1..2]));
                return objects.into_iter().filter(|&it| grow(self.contents.entry(it).or_default(), &stored)).count()
                    > 0;
            }
            Operator::Load => {
                of(&node.inputs[..1]).iter().filter_map(|it| self.contents.get(it)).flatten().copied().collect()
            }
            Operator::ADD if node.ty == Some(Type::Pointer) && node.inputs[0].bits() != Some(0) => {
                of(&node.inputs[..1])
            }
            Operator::Allocate => of(&node.inputs[..1]),
            // Arithmetic on an address may have been folded to a constant that no longer names its object.
            Operator::Arithmetic(Arithmetic::Convert(_)) if node.ty == Some(Type::Pointer) => {
                [of(&node.inputs), self.exposed.clone()].concat()
            }
            Operator::Arithmetic(Arithmetic::Compare(..)) => return false,
            _ => of(&node.inputs),
        };
        grow(&mut self.values[id], &new)
    }

    fn touched(&self, graph: &Graph, access: NodeId) -> impl Iterator<Item = Target> {
        let node = &graph.nodes[access];
        self.targets(graph, if node.operator == Operator::Allocate { Input::Port(access, 0) } else { node.inputs[0] })
    }

    pub fn overlap(&self, graph: &Graph, first: NodeId, second: NodeId) -> bool {
        self.touched(graph, first).any(|target| self.touched(graph, second).any(|other| other == target))
    }

    /// Splits accesses so that no store shares an object with an access of another part.
    pub fn classes(&self, graph: &Graph, accesses: &[NodeId]) -> Vec<Vec<NodeId>> {
        let touches =
            || accesses.iter().enumerate().flat_map(|(at, &it)| self.touched(graph, it).map(move |it| (it, at)));
        let stores = touches().filter(|&(_, position)| graph.nodes[accesses[position]].operator != Operator::Load);
        let (writers, mut sets) = (stores.collect::<FxHashMap<_, _>>(), UnionFind::new(accesses.len() + 1));
        // The loads that meet no store are one part, which needs no order within.
        let mut is_free = vec![true; accesses.len()];
        for (target, position) in touches() {
            if let Some(&writer) = writers.get(&target) {
                sets.union(writer, position);
                is_free[position] = false;
            }
        }
        let is_load = |position: usize| graph.nodes[accesses[position]].operator == Operator::Load;
        partition(
            accesses,
            |position| if is_free[position] && is_load(position) { accesses.len() } else { sets.find(position) },
        )
    }
}
