//! Orders loads and stores, by tokens that pass from each to those that must follow it.

mod alias;
mod invariants;
mod model;
mod skeleton;
mod streams;

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use self::alias::Aliases;
use self::model::Model;
pub use self::streams::stream_addresses;
use crate::graph::{Input, Kind, NodeId, Operator, ROOT, RegionId};
use crate::translate::draft::Draft;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Ordering {
    /// Each access waits for the one before it
    Program,
    /// Only for those that may touch the same object, if one of the two is a store
    Alias,
    /// Only for those that may touch the same element
    Exact,
}

/// What the source says of the function, beyond its code.
#[derive(Default)]
pub struct Promises {
    /// The parameters whose memory nothing else reaches.
    pub restricted: Vec<usize>,
    /// Whether signed integers may overflow.
    pub wraps: bool,
}

/// The tokens of the accesses that a later one may have to wait for.
#[derive(Clone, Default)]
struct Past {
    stores: Vec<Input>,
    loads: Vec<Input>,
}

impl Past {
    fn all(&self) -> Vec<Input> {
        [&self.stores[..], &self.loads].concat()
    }

    /// What is left after several groups that each started from this. A token that any has dropped, it has waited for.
    fn after(&self, groups: &[Self]) -> Self {
        let combine = |of: fn(&Self) -> &Vec<Input>| {
            let kept = of(self).iter().filter(|old| groups.iter().all(|group| of(group).contains(old)));
            let new = groups.iter().flat_map(of).filter(|it| !of(self).contains(it));
            kept.chain(new).copied().unique().collect()
        };
        Self { stores: combine(|it| &it.stores), loads: combine(|it| &it.loads) }
    }
}

struct Orderer<'a> {
    draft: &'a mut Draft,
    promises: &'a Promises,
    ordering: Ordering,
    aliases: Aliases,
}

pub fn order(draft: &mut Draft, promises: &Promises, ordering: Ordering) {
    let aliases = Aliases::of(draft, promises);
    if ordering != Ordering::Program {
        invariants::hoist(draft, &aliases);
    }
    let accesses = draft.accesses();
    let mut orderer = Orderer { draft, promises, ordering, aliases };
    for class in orderer.classes(&accesses) {
        for group in orderer.groups(&class, orderer.model(ROOT, &class).as_ref(), Model::may_meet) {
            orderer.sequence(ROOT, &group, Past::default());
        }
    }
}

impl Orderer<'_> {
    fn is_store(&self, access: NodeId) -> bool {
        self.ordering == Ordering::Program || self.draft.graph.nodes[access].operator != Operator::Load
    }

    /// Splits accesses so that none conflicts with one of another part, as far as their objects tell.
    fn classes(&self, accesses: &[NodeId]) -> Vec<Vec<NodeId>> {
        match self.ordering {
            Ordering::Program => vec![accesses.into()],
            _ => self.aliases.classes(&self.draft.graph, accesses),
        }
    }

    fn model(&self, region: RegionId, class: &[NodeId]) -> Option<Model> {
        let is_wanted = self.ordering == Ordering::Exact && class.iter().any(|&it| self.is_store(it));
        is_wanted.then(|| Model::of(self.draft, self.promises, region, class)).flatten()
    }

    /// The pairs of positions whose accesses conflict, by a test on the model. An access may conflict with itself.
    fn conflicts(&self, class: &[NodeId], model: &Model, test: model::Test) -> Vec<(usize, usize)> {
        let conflicts = |&(first, second): &(usize, usize)| {
            let (a, b) = (class[first], class[second]);
            (self.is_store(a) || self.is_store(b)) && self.aliases.overlap(&self.draft.graph, a, b) && test(model, a, b)
        };
        (0..class.len()).flat_map(|second| (0..=second).map(move |first| (first, second))).filter(conflicts).collect()
    }

    /// Splits a class further, if there is a model of it.
    fn groups(&self, class: &[NodeId], model: Option<&Model>, test: model::Test) -> Vec<Vec<NodeId>> {
        let Some(model) = model else { return vec![class.into()] };
        let mut sets = UnionFind::new(class.len());
        self.conflicts(class, model, test).into_iter().for_each(|(first, second)| _ = sets.union(first, second));
        partition(class, |position| sets.find(position))
    }

    /// One token that comes when all of these have.
    fn join(&mut self, region: RegionId, tokens: &[Input]) -> Input {
        self.draft.region = region;
        let graph = &self.draft.graph;
        let tokens = tokens.iter().copied().filter(|it| it.node().is_some()).unique();
        let outermost_first = tokens.sorted_by_key(|&it| graph.regions[graph.region_of(it)].depth);
        outermost_first.reduce(|a, b| self.draft.hoist(Operator::Order, None, &[a, b])).unwrap_or(Input::READY)
    }

    /// Keeps some accesses within a region in the order of the program. Loads need none among themselves.
    fn sequence(&mut self, region: RegionId, accesses: &[NodeId], mut past: Past) -> Past {
        let graph = &self.draft.graph;
        let parts = accesses.iter().map(|&access| (graph.part_holding(access, region), access)).collect_vec();
        let constructs = parts.iter().map(|(part, _)| part.map(|it| graph.construct(it))).collect_vec();
        for (construct, run) in &constructs.into_iter().zip(parts).chunk_by(|(construct, _)| *construct) {
            let run = run.map(|(_, it)| it).collect_vec();
            let within = |part| run.iter().filter(|it| it.0 == part).map(|it| it.1).collect_vec();
            self.draft.line = self.draft.graph.nodes[run[0].1].line;
            past = match construct.map(|it| (it, self.draft.graph.kind(it))) {
                None => within(None).into_iter().fold(past, |past, access| self.access(access, past)),
                Some((repeated, Kind::Loop)) => self.repeated(repeated, &within(construct), &past),
                Some((call, Kind::Call)) => {
                    let Past { stores, loads } = self.sequence(call, &within(construct), past);
                    Past { stores: self.leave(call, stores), loads: self.leave(call, loads) }
                }
                Some((branch, _)) => {
                    let arms = [branch, branch + 1].map(|arm| self.sequence(arm, &within(Some(arm)), past.clone()));
                    let stores = self.merge(branch, arms.each_ref().map(|arm| &arm.stores));
                    Past { stores, loads: self.merge(branch, arms.each_ref().map(|arm| &arm.loads)) }
                }
            };
        }
        past
    }

    fn access(&mut self, access: NodeId, mut past: Past) -> Past {
        let (is_store, node) = (self.is_store(access), &self.draft.graph.nodes[access]);
        self.draft.line = node.line;
        let token = self.join(node.region, &if is_store { past.all() } else { past.stores.clone() });
        self.draft.graph.nodes[access].inputs.extend(token.node().map(|_| token));
        if is_store {
            return Past { stores: vec![Input::Port(access, 0)], loads: Vec::new() };
        }
        past.loads.push(Input::Port(access, 0));
        past
    }

    /// Replaces the tokens from inside a call by one.
    fn leave(&mut self, call: RegionId, mut tokens: Vec<Input>) -> Vec<Input> {
        let inner = tokens.extract_if(.., |&mut it| self.draft.graph.region_of(it) == call).collect_vec();
        let joined = self.join(call, &inner);
        tokens.extend(joined.node().map(|_| self.draft.exit(call, joined)));
        tokens
    }

    /// Replaces the tokens that only one arm has by one.
    fn merge(&mut self, branch: RegionId, arms: [&Vec<Input>; 2]) -> Vec<Input> {
        let mut common = arms[0].iter().copied().filter(|it| arms[1].contains(it)).collect_vec();
        let own = [0, 1].map(|arm| {
            self.join(branch + arm, &arms[arm].iter().copied().filter(|it| !common.contains(it)).collect_vec())
        });
        self.draft.region = self.draft.graph.parent(branch);
        common.extend(Some(self.draft.merge(branch, None, own)).filter(|it| it.node().is_some()));
        common
    }

    fn repeated(&mut self, repeated: RegionId, accesses: &[NodeId], past: &Past) -> Past {
        let mut ends = Vec::new();
        for class in self.classes(accesses) {
            let model = self.model(repeated, &class);
            for group in self.groups(&class, model.as_ref(), Model::may_meet) {
                ends.push(self.iterations(repeated, &group, model.as_ref(), past));
            }
        }
        past.after(&ends)
    }

    fn iterations(&mut self, repeated: RegionId, group: &[NodeId], model: Option<&Model>, past: &Past) -> Past {
        let stores = group.iter().any(|&it| self.is_store(it));
        let is_serial = stores && model.is_none_or(|it| !self.conflicts(group, it, Model::may_meet_across).is_empty());
        let first = if is_serial { self.join(self.draft.graph.parent(repeated), &past.all()) } else { Input::READY };
        let earlier = self.draft.enter(repeated, None, first);
        let start = if is_serial { Past { stores: vec![earlier], loads: Vec::new() } } else { past.clone() };
        let parts = self.groups(group, model, Model::may_meet_within);
        let end = start.after(&parts.iter().map(|it| self.sequence(repeated, it, start.clone())).collect_vec());

        // Independent iterations wait for none, but whatever follows the loop waits for them all.
        let is_own = |token: &Input| self.draft.graph.region_of(*token) == repeated;
        let own = end.all().into_iter().filter(is_own).chain((!is_serial).then_some(earlier)).collect_vec();
        let [stores_before, loads_before] =
            [end.stores, end.loads].map(|all| all.into_iter().filter(|it| !is_own(it)).collect());
        let mut after = Past { stores: stores_before, loads: loads_before };
        let next = self.join(repeated, &own);
        self.draft.carry(earlier, next);
        if stores { &mut after.stores } else { &mut after.loads }.push(self.draft.exit(repeated, next));
        after
    }
}

/// Splits a list by a key of each position, and keeps its order.
fn partition(list: &[NodeId], key: impl Fn(usize) -> usize) -> Vec<Vec<NodeId>> {
    let parts = list.iter().enumerate().map(|(position, &it)| (key(position), it)).into_group_map();
    parts.into_values().sorted().collect()
}
