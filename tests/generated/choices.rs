//! The generator's only source of variety. The first option of every choice is the plainest.
//!
//! A choice depends on its name and not on those before it, so making one plainer leaves the rest of a nest in place.

use std::collections::BTreeMap;

use fastrand::Rng;

/// The stream, the name of the choice, and how often that name came up before.
pub type Key = (u64, &'static str, u64);

#[derive(Clone, Default)]
pub struct Choices {
    seed: u64,
    stream: u64,
    counts: BTreeMap<&'static str, u64>,
    /// The last option that each of some choices may take.
    limits: BTreeMap<Key, usize>,
    /// Every choice that did not take its first option.
    pub made: Vec<(Key, usize)>,
}

impl Choices {
    pub fn new(seed: u64, limits: BTreeMap<Key, usize>) -> Self {
        Self { seed, limits, ..Self::default() }
    }

    /// Goes on with choices that are independent of all so far.
    pub fn switch_to(&mut self, stream: u64) {
        self.stream = stream;
        self.counts.clear();
    }

    fn choose(&mut self, name: &'static str, draw: impl FnOnce(&mut Rng) -> usize) -> usize {
        let count = self.counts.entry(name).or_default();
        let key = (self.stream, name, std::mem::replace(count, *count + 1));
        let words = name.bytes().map(u64::from).chain([key.0, key.2]);
        let seed = words.fold(self.seed, |state, word| Rng::with_seed(state).u64(..) ^ word);
        let option = draw(&mut Rng::with_seed(seed)).min(self.limits.get(&key).copied().unwrap_or(usize::MAX));
        if option > 0 {
            self.made.push((key, option));
        }
        option
    }

    pub fn below(&mut self, name: &'static str, count: usize) -> usize {
        self.choose(name, |rng| rng.usize(..count))
    }

    pub fn percent(&mut self, name: &'static str, chance: usize) -> bool {
        self.choose(name, |rng| usize::from(rng.usize(..100) < chance)) == 1
    }

    pub fn pick<T: Clone>(&mut self, name: &'static str, options: &[T]) -> T {
        options[self.below(name, options.len())].clone()
    }

    pub fn weighted<T: Clone>(&mut self, name: &'static str, options: &[(usize, T)]) -> T {
        let tickets: Vec<usize> = options.iter().enumerate().flat_map(|(at, (weight, _))| vec![at; *weight]).collect();
        options[self.choose(name, |rng| tickets[rng.usize(..tickets.len())])].1.clone()
    }

    pub fn shuffled<T>(&mut self, name: &'static str, mut items: Vec<T>) -> Vec<T> {
        for at in 1..items.len() {
            items.swap(at, at - self.below(name, at + 1));
        }
        items
    }
}
