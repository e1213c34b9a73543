//! Rewriting a graph by a rule, and putting it in order afterwards.

use std::mem;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Graph, Input, Item, Kind, Node, NodeId, ROOT, RegionId};

impl Graph {
    /// Shows each node to a rule, which may add nodes, and give what replaces each of that node's outputs.
    pub(crate) fn rewrite(&mut self, mut rule: impl FnMut(&mut Self, NodeId, &Node) -> Option<Vec<Input>>) {
        let replacements: Vec<_> = (0..self.nodes.len()).map(|id| rule(self, id, &self.nodes[id].clone())).collect();
        for input in self.nodes.iter_mut().flat_map(|node| &mut node.inputs) {
            while let Input::Port(node, output) = *input
                && let Some(Some(outputs)) = replacements.get(node)
            {
                *input = outputs[output];
            }
        }
        self.tidy(|id| !matches!(replacements.get(id), Some(Some(_))));
    }

    /// Keeps only what an effect or a root needs.
    pub(crate) fn drop_unneeded(&mut self, is_root: impl Fn(&Node) -> bool) {
        let is_root = |&id: &NodeId| is_root(&self.nodes[id]) || self.nodes[id].operator.has_effect();
        let (mut pending, mut needed) = (Vec::from_iter((0..self.nodes.len()).filter(is_root)), FxHashSet::default());
        while let Some(id) = pending.pop() {
            pending.extend(self.nodes[id].inputs.iter().filter_map(|it| it.node()).filter(|&it| needed.insert(it)));
            needed.insert(id);
        }
        self.tidy(|id| needed.contains(&id));
    }

    /// Keeps the `wanted` nodes that have an effect or a user, and numbers them and their regions in order.
    pub(crate) fn tidy(&mut self, wanted: impl Fn(NodeId) -> bool) {
        let is_kept = self.used(wanted);
        let mut sorter = Sorter {
            old: self,
            outline: self.outline(),
            needs: self.needs(&is_kept),
            seen: FxHashSet::default(),
            is_kept,
            new: Self::new(String::new()),
            numbers: vec![0; self.nodes.len()],
        };
        sorter.copy(ROOT, ROOT);
        let Sorter { new, numbers, .. } = sorter;
        (self.nodes, self.regions) = (new.nodes, new.regions);
        for input in self.nodes.iter_mut().flat_map(|node| &mut node.inputs) {
            if let Input::Port(node, _) = input {
                *node = numbers[*node];
            }
        }
    }

    /// A cycle uses itself, so a loop that may never end stays.
    fn used(&self, wanted: impl Fn(NodeId) -> bool) -> Vec<bool> {
        let mut is_kept: Vec<_> = (0..self.nodes.len()).map(wanted).collect();
        let sources = |id: NodeId| self.nodes[id].inputs.iter().filter_map(|input| input.node());
        let (mut users, mut pending) =
            (vec![0; is_kept.len()], Vec::from_iter((0..is_kept.len()).filter(|&it| is_kept[it])));
        pending.iter().flat_map(|&id| sources(id)).for_each(|source| users[source] += 1);
        while let Some(id) = pending.pop() {
            if users[id] == 0 && !self.nodes[id].operator.has_effect() && mem::take(&mut is_kept[id]) {
                sources(id).for_each(|source| users[source] -= 1);
                pending.extend(sources(id));
            }
        }
        is_kept
    }

    /// For each item, those of the same region that must come before it.
    fn needs(&self, is_kept: &[bool]) -> FxHashMap<Item, Vec<Item>> {
        let mut needs = FxHashMap::<_, Vec<_>>::default();
        let outward = |region| (Item::Construct(self.construct(region)), self.parent(self.construct(region)));
        for (id, node) in self.nodes.iter().enumerate().filter(|&(id, _)| is_kept[id]) {
            let forward = node.inputs.iter().take(node.operator.first_back_input().unwrap_or(usize::MAX));
            let sources = forward.filter_map(|input| input.node());
            for source in sources.filter(|&it| self.kind(self.nodes[it].region) != Kind::Again) {
                let [mut user, mut needed] = [id, source].map(|it| (Item::Node(it), self.nodes[it].region));
                while user.1 != needed.1 {
                    let [user_depth, needed_depth] = [user.1, needed.1].map(|it| self.regions[it].depth);
                    let deeper = if user_depth >= needed_depth { &mut user } else { &mut needed };
                    *deeper = outward(deeper.1);
                }
                needs.entry(user.0).or_default().push(needed.0);
            }
        }
        needs
    }
}

struct Sorter<'a> {
    old: &'a Graph,
    outline: Vec<Vec<Item>>,
    needs: FxHashMap<Item, Vec<Item>>,
    seen: FxHashSet<Item>,
    is_kept: Vec<bool>,
    new: Graph,
    numbers: Vec<NodeId>,
}

impl Sorter<'_> {
    /// Copies the items of a region, each after those that it needs.
    fn copy(&mut self, from: RegionId, to: RegionId) {
        let mut pending: Vec<_> = self.outline[from].iter().rev().map(|&item| (item, false)).collect();
        while let Some((item, is_ready)) = pending.pop() {
            if is_ready {
                self.copy_item(item, to);
            } else if self.seen.insert(item) {
                pending.push((item, true));
                pending.extend(self.needs.remove(&item).into_iter().flatten().rev().map(|it| (it, false)));
            }
        }
    }

    fn copy_item(&mut self, item: Item, to: RegionId) {
        match item {
            Item::Node(id) if self.is_kept[id] => {
                self.numbers[id] = self.new.nodes.len();
                self.new.add(self.old.nodes[id].clone().within(to));
            }
            Item::Node(_) => {}
            Item::Construct(construct) => {
                let (nodes, first) = (self.new.nodes.len(), self.new.open(self.old.kind(construct), to));
                self.old.parts(construct).zip(first..).for_each(|(from, to)| self.copy(from, to));
                if self.new.nodes.len() == nodes {
                    self.new.regions.truncate(first);
                }
            }
        }
    }
}
