//! The neighbours of a mapping.

use std::iter;

use fastrand::Rng;
use itertools::{Itertools, iproduct};

use super::loads::Loads;
use crate::mapping::{Mapping, Place};
use crate::replay::Estimator;

/// A step weighs at most so many moves of each kind.
const MOST_MOVES: usize = 64;
/// A channel's size changes by this factor, to at most so many times its usual size.
const RESIZING: u64 = 4;
const MOST_RESIZING: u64 = 64;
/// The moves that a fresh start tries for each node, and in all.
const DESCENT: (usize, usize) = (40, 20_000);
/// The most choices of places that are tried one by one.
const MOST_ENUMERATED: usize = 1 << 13;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Moves {
    /// From the busiest core to the least busy
    Balancing,
    /// To a core that is idle for longer than the actor works
    Idle,
    /// To a core with which the actor exchanges more tokens than with its own
    Communication,
    /// Anywhere: alone, with a neighbour, or in exchange for another
    Random,
    /// All four in each step
    Joint,
    /// One of the four in each step, more often one that has helped
    Probabilistic,
}

impl Moves {
    pub const SIMPLE: [Self; 4] = [Self::Balancing, Self::Idle, Self::Communication, Self::Random];
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Move {
    /// Nodes with their new places.
    Place(Vec<(usize, Place)>),
    /// A link with its new size.
    Resize(usize, Option<u64>),
}

/// What a move makes tabu.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject {
    Node(usize),
    Link(usize),
}

impl Move {
    pub fn subjects(&self) -> Vec<Subject> {
        match self {
            Self::Place(changes) => changes.iter().map(|&(node, _)| Subject::Node(node)).collect(),
            Self::Resize(link, _) => vec![Subject::Link(*link)],
        }
    }
}

/// All the mappings that the search may try.
pub struct Space<'a> {
    pub estimator: &'a Estimator<'a>,
    pub loads: &'a Loads,
    pub given: &'a Mapping,
    pub cores: usize,
}

impl Space<'_> {
    pub fn apply(&self, mapping: &Mapping, change: &Move) -> Mapping {
        let mut next = mapping.clone();
        match change {
            Move::Place(changes) => changes.iter().for_each(|&(node, place)| next.places[node] = place),
            Move::Resize(link, size) => next.sizes[*link] = *size,
        }
        next.placed(self.estimator.model(), |node| next.places[node])
    }

    fn movable(&self) -> Vec<usize> {
        self.estimator.model().nodes.iter().positions(|node| !node.is_pinned).collect()
    }

    fn places(&self, node: usize) -> impl Iterator<Item = Place> + use<> {
        (0..self.cores).map(Place::Core).chain(self.loads.nodes[node].1.map(|_| Place::Gpu))
    }

    fn allows(&self, &(node, place): &(usize, Place)) -> bool {
        !self.estimator.model().nodes[node].is_pinned && (place != Place::Gpu || self.loads.nodes[node].1.is_some())
    }

    /// `time` is the mapping's, in nanoseconds.
    pub fn moves(&self, kind: Moves, Mapping { places, .. }: &Mapping, time: f64, random: &mut Rng) -> Vec<Move> {
        let (loads, movable) = (self.loads.of(places), self.movable());
        let load = |place: Place| loads[if let Place::Core(core) = place { core } else { self.cores }];
        let by_load = |a: &Place, b: &Place| load(*a).total_cmp(&load(*b));
        let singles: Vec<(usize, Place)> = match kind {
            Moves::Balancing => {
                let busiest = places.iter().copied().max_by(by_load);
                let lightest = |node: usize| Some((node, self.places(node).min_by(by_load)?));
                movable.iter().filter(|&&node| Some(places[node]) == busiest).filter_map(|&it| lightest(it)).collect()
            }
            Moves::Idle => iproduct!(movable.iter().copied(), (0..self.cores).map(Place::Core))
                .filter(|&(node, place)| self.loads.nodes[node].0 < time - load(place))
                .collect(),
            Moves::Communication => {
                let traffic = self.loads.traffic(places);
                let own = |node: usize| traffic[node].get(&places[node]).copied().unwrap_or(0);
                let all = movable.iter().flat_map(|&node| traffic[node].iter().map(move |it| (node, it)));
                all.filter(|&(node, (_, &tokens))| tokens > own(node))
                    .map(|(node, (&place, _))| (node, place))
                    .collect()
            }
            _ => return (0..MOST_MOVES).filter_map(|_| self.random_move(places, &movable, random)).collect(),
        };
        let singles = singles.into_iter().filter(|it| self.allows(it) && places[it.0] != it.1);
        random.choose_multiple(singles, MOST_MOVES).into_iter().map(|single| Move::Place(vec![single])).collect()
    }

    fn random_move(&self, places: &[Place], movable: &[usize], random: &mut Rng) -> Option<Move> {
        let (node, other) = (*random.choice(movable)?, *random.choice(movable)?);
        let place = random.choice(self.places(node).filter(|&place| place != places[node]).collect_vec())?;
        let changes = match random.u8(..4) {
            0 => vec![(node, places[other]), (other, places[node])],
            1 => random.choice(&self.loads.ties)?.nodes.map(|node| (node, place)).to_vec(),
            _ => vec![(node, place)],
        };
        changes.iter().all(|change| self.allows(change)).then_some(Move::Place(changes))
    }

    /// Longer and shorter channels, more often those that carry much. One that the user sized only grows.
    pub fn resizings(&self, mapping: &Mapping, count: usize, random: &mut Rng) -> Vec<Move> {
        let (model, wiring) = (self.estimator.model(), &self.estimator.wiring);
        let usual = wiring.capacities(model, &Mapping { sizes: self.given.sizes.clone(), ..mapping.clone() });
        let resize = |_| {
            let some = iter::repeat_with(|| random.choice(0..model.links.len())).take(3);
            let link = some.flatten().max_by_key(|&link| self.loads.ties[link].tokens)?;
            let size = mapping.sizes[link].unwrap_or(usual[link]);
            let size = if random.u8(..3) == 0 { size / RESIZING } else { size * RESIZING };
            let least = if self.given.sizes[link].is_some() { usual[link] } else { usual[link] / RESIZING };
            let is_allowed =
                (least.max(1)..=(usual[link] * MOST_RESIZING).min(raise_mapping::MAX_CAPACITY as u64)).contains(&size);
            is_allowed
                .then(|| Move::Resize(link, if size == usual[link] { self.given.sizes[link] } else { Some(size) }))
        };
        (0..count).filter_map(resize).collect()
    }

    /// Every way to place the nodes, or none if there are too many.
    pub fn all(&self) -> Vec<Mapping> {
        let (model, movable) = (self.estimator.model(), self.movable());
        // Cores are alike, so a node need only try those of the nodes before it, the main thread, and one more.
        let choices = movable.iter().enumerate().map(|(before, &node)| {
            self.places(node).filter(|&place| place <= Place::Core(before + 1) || place == Place::Gpu).collect_vec()
        });
        if choices.clone().map(|places| places.len()).fold(1, usize::saturating_mul) > MOST_ENUMERATED {
            return Vec::new();
        }
        let mapping = |places: Vec<Place>| {
            self.given.placed(model, |node| movable.binary_search(&node).map_or(Place::Core(0), |at| places[at]))
        };
        choices.multi_cartesian_product().map(mapping).unique().collect()
    }

    pub fn random(&self, random: &mut Rng) -> Mapping {
        let place = |node| random.choice(self.places(node).collect_vec()).unwrap_or(Place::Core(0));
        self.given.placed(self.estimator.model(), place)
    }

    /// Runs of equal load in the network's order, which start anywhere in it.
    pub fn in_runs(&self, random: &mut Rng) -> Mapping {
        let (order, total) = (&self.estimator.wiring.order, self.loads.nodes.iter().map(|it| it.0).sum::<f64>());
        let (mut places, mut before) = (vec![0; order.len()], 0.0);
        for &node in order.iter().cycle().skip(random.usize(..=order.len())).take(order.len()) {
            let load = self.loads.nodes[node].0;
            places[node] = (((before + load / 2.0) / total * self.cores as f64) as usize).min(self.cores - 1);
            before += load;
        }
        self.given.placed(self.estimator.model(), |node| Place::Core(places[node]))
    }

    /// Takes random moves that lower the rough estimate.
    pub fn descend(&self, mapping: &Mapping, random: &mut Rng) -> Mapping {
        let (mut places, movable) = (mapping.places.clone(), self.movable());
        let mut best = self.loads.estimate(&places);
        for _ in 0..(DESCENT.0 * movable.len()).min(DESCENT.1) {
            let Some(Move::Place(changes)) = self.random_move(&places, &movable, random) else { continue };
            let mut next = places.clone();
            changes.into_iter().for_each(|(node, place)| next[node] = place);
            let estimate = self.loads.estimate(&next);
            if estimate < best {
                (places, best) = (next, estimate);
            }
        }
        mapping.placed(self.estimator.model(), |node| places[node])
    }
}
