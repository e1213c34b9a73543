//! Carries every live token through every context that it would pass by, so that tokens which meet are of one wave.
//!
//! The constructs of a region that hold a context are its *barriers*. They run one after another, and a token's *epoch*
//! is how many of them it has been through.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::graph::{Graph, Input, Item, Kind, Node, NodeId, Operator, ROOT, RegionId};

struct Waves<'a> {
    graph: &'a mut Graph,
    outline: &'a [Vec<Item>],
    with_contexts: FxHashSet<RegionId>,
    /// For each region, those so far.
    barriers: Vec<Vec<RegionId>>,
    epochs: FxHashMap<NodeId, usize>,
    /// For each construct, the epoch of its results, and its decider in the epoch in which its steers take that.
    ends: FxHashMap<RegionId, usize>,
    deciders: FxHashMap<RegionId, Input>,
    /// For a token and a region inside its own, the token there.
    entries: FxHashMap<(Input, RegionId), Input>,
    /// For a token, the same after the next barrier.
    passed: FxHashMap<Input, Input>,
}

pub fn carry_live_tokens(graph: &mut Graph) {
    let contexts = (0..graph.regions.len()).filter(|&it| graph.context(it) == it);
    let with_contexts = contexts.flat_map(|it| graph.ancestors(it)).map(|it| graph.construct(it)).collect();
    let (outline, barriers) = (&graph.outline(), vec![Vec::new(); graph.regions.len()]);
    let (epochs, ends, deciders, entries, passed) = Default::default();
    Waves { graph, outline, with_contexts, barriers, epochs, ends, deciders, entries, passed }.region(ROOT);
}

impl Waves<'_> {
    fn epoch(&self, input: Input) -> usize {
        input.node().and_then(|node| self.epochs.get(&node)).copied().unwrap_or(0)
    }

    fn region(&mut self, region: RegionId) {
        for &item in &self.outline[region] {
            match item {
                Item::Node(id) => self.node(id),
                Item::Construct(construct) => self.construct(construct),
            }
        }
    }

    fn node(&mut self, id: NodeId) {
        let node = self.graph.nodes[id].clone();
        let left = self.graph.left_by(&node);
        let (epoch, operator, inputs) = match (node.operator, left) {
            (Operator::Enter | Operator::Steer(_), _) => return,
            (Operator::Exit, Some(left)) => (self.ends[&left], node.operator, vec![self.last(node.inputs[0])]),
            // The arms end in different waves, and the decider is of neither.
            (Operator::Merge, Some(branch)) if self.with_contexts.contains(&branch) => {
                let arms = [0, 1].map(|arm| match node.inputs[arm + 1] {
                    constant @ Input::Constant(_) => self.through(constant, branch + arm, &node),
                    token => self.last(token),
                });
                (self.ends[&branch], Operator::Join, arms.into())
            }
            (Operator::Merge, Some(branch)) => {
                let decider = self.lift(node.inputs[0], self.ends[&branch]);
                (self.ends[&branch], node.operator, vec![decider, node.inputs[1], node.inputs[2]])
            }
            _ => {
                let epoch = node.inputs.iter().map(|&it| self.epoch(it)).max().unwrap_or(0);
                (epoch, node.operator, node.inputs.iter().map(|&it| self.lift(it, epoch)).collect())
            }
        };
        self.graph.nodes[id] = node.with(operator, inputs);
        self.epochs.insert(id, epoch);
    }

    /// The `enter`s or the steers of a region.
    fn doors(&self, region: RegionId) -> Vec<NodeId> {
        let nodes =
            self.outline[region].iter().filter_map(|&item| if let Item::Node(id) = item { Some(id) } else { None });
        nodes.filter(|&id| matches!(self.graph.nodes[id].operator, Operator::Enter | Operator::Steer(_))).collect()
    }

    fn construct(&mut self, construct: RegionId) {
        let (parent, is_barrier) = (self.graph.parent(construct), self.with_contexts.contains(&construct));
        let (bodies, latches): (Vec<_>, Vec<_>) =
            self.graph.parts(construct).partition(|&it| self.graph.parent(it) == parent);
        let doors = bodies.iter().flat_map(|&body| self.doors(body)).collect_vec();
        let latest = || doors.iter().flat_map(|&id| &self.graph.nodes[id].inputs).map(|&it| self.epoch(it)).max();
        let epoch = if is_barrier { self.barriers[parent].len() } else { latest().unwrap_or(0) };
        doors.iter().for_each(|&door| self.lift_door(door, epoch));
        bodies.iter().for_each(|&body| self.region(body));
        if self.graph.kind(construct) == Kind::Loop {
            let decider = self.last(self.graph.nodes[doors[0]].inputs[1]);
            self.deciders.insert(construct, decider);
            let steers = latches.iter().flat_map(|&latch| self.doors(latch)).collect_vec();
            steers.into_iter().for_each(|steer| self.lift_door(steer, self.barriers[construct].len()));
            doors.into_iter().for_each(|enter| self.close_cycle(enter));
        }
        self.barriers[parent].extend(is_barrier.then_some(construct));
        self.ends.insert(construct, epoch + usize::from(is_barrier));
    }

    fn lift_door(&mut self, id: NodeId, epoch: usize) {
        let mut node = self.graph.nodes[id].clone();
        node.inputs[0] = self.lift(node.inputs[0], epoch);
        if node.operator != Operator::Enter {
            node.inputs[1] = self.lift(node.inputs[1], epoch);
            self.deciders.insert(self.graph.construct(node.region), node.inputs[1]);
        }
        if node.inputs.len() < 3 {
            self.entries.insert((node.inputs[0], node.region), Input::Port(id, 0));
        }
        self.graph.nodes[id] = node;
    }

    /// Even what a loop never changes goes through all its barriers before it goes round.
    fn close_cycle(&mut self, enter: NodeId) {
        let node = self.graph.nodes[enter].clone();
        let next = node.inputs.get(2).copied().unwrap_or_else(|| {
            let last = self.last(Input::Port(enter, 0));
            self.entry(last, node.region + 1, &node)
        });
        self.graph.nodes[enter].inputs = vec![node.inputs[0], self.deciders[&node.region], next];
    }

    /// A token at the start of a region inside its own. A new node is made `like` another.
    fn entry(&mut self, token: Input, region: RegionId, like: &Node) -> Input {
        if let Some(&entry) = self.entries.get(&(token, region)) {
            return entry;
        }
        let (id, steer) = (self.graph.nodes.len(), self.graph.steer_into(region));
        let inputs = [token].into_iter().chain(self.deciders.get(&self.graph.construct(region)).copied()).collect_vec();
        self.graph.add(like.with(steer.unwrap_or(Operator::Enter), inputs).within(region));
        self.entries.insert((token, region), Input::Port(id, 0));
        if self.graph.kind(region) == Kind::Loop {
            self.close_cycle(id);
        }
        Input::Port(id, 0)
    }

    /// The same at the end of that region.
    fn through(&mut self, token: Input, region: RegionId, like: &Node) -> Input {
        let entry = self.entry(token, region, like);
        self.last(entry)
    }

    fn last(&mut self, token: Input) -> Input {
        self.lift(token, self.barriers[self.graph.region_of(token)].len())
    }

    fn lift(&mut self, mut token: Input, epoch: usize) -> Input {
        while token.node().is_some() && self.epoch(token) < epoch {
            token = self.passed.get(&token).copied().unwrap_or_else(|| self.pass(token));
        }
        token
    }

    fn pass(&mut self, token: Input) -> Input {
        let like = self.graph.source(token).expect("a constant has no wave").clone();
        let epoch = self.epoch(token);
        let barrier = self.barriers[like.region][epoch];
        let end = self.through(token, barrier, &like);
        let node = match self.graph.kind(barrier) {
            Kind::Loop => like.with(Operator::Exit, [self.entry(end, barrier + 2, &like)]),
            Kind::Call => like.with(Operator::Exit, [end]),
            _ => like.with(Operator::Join, [end, self.through(token, barrier + 1, &like)]),
        };
        self.epochs.insert(self.graph.nodes.len(), epoch + 1);
        let passed = self.graph.add(node);
        self.passed.insert(token, passed);
        passed
    }
}
