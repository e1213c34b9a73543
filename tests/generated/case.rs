//! A nest with its calls, as text, and all that it takes to make it again.

use std::collections::BTreeMap;

use crate::choices::{Choices, Key};
use crate::{calls, recipes};

const CALLS: usize = 10;
const ATTEMPTS: u64 = 30;

#[derive(Clone)]
pub struct Origin {
    pub seed: u64,
    pub number: u64,
    /// Whether floating point is exact, so that relaxed mode must give the same results too.
    pub exact: bool,
    pub limits: BTreeMap<Key, usize>,
    /// The stream of choices of the only call to make.
    pub only_call: Option<u64>,
}

#[derive(Clone)]
pub struct Case {
    pub origin: Origin,
    pub name: String,
    pub declarations: String,
    pub definitions: String,
    /// The stream and the text of each.
    pub calls: Vec<(u64, String)>,
    pub choices: Vec<(Key, usize)>,
}

impl Origin {
    /// The case, unless no call of the nest was found to be defined.
    pub fn generate(self) -> Option<Case> {
        let name = format!("nest{}", self.number);
        let mut choices = Choices::new(self.seed, self.limits.clone());
        let nest = recipes::nest(name.clone(), &mut choices, self.exact);
        let call = |stream| {
            choices.switch_to(stream);
            Some((stream, calls::call(&nest, &mut choices, self.exact)?))
        };
        let streams = self.only_call.map_or(1..=ATTEMPTS, |stream| stream..=stream);
        let calls: Vec<_> = streams.filter_map(call).take(CALLS).collect();
        let enough = calls.len() >= if self.only_call.is_some() { 1 } else { CALLS / 2 };
        let (declarations, definitions) = (nest.declarations(), nest.definitions());
        enough.then_some(Case { origin: self, name, declarations, definitions, calls, choices: choices.made })
    }
}

impl Case {
    /// The case with this number in the run with this seed.
    pub fn new(seed: u64, number: u64, exact: bool) -> Self {
        let mut seeds = fastrand::Rng::with_seed(fastrand::Rng::with_seed(seed).u64(..) ^ number);
        let origins = std::iter::repeat_with(|| seeds.u64(..)).map(|seed| Origin {
            seed,
            number,
            exact,
            limits: BTreeMap::new(),
            only_call: None,
        });
        origins.take(100).find_map(Origin::generate).expect("most nests have defined calls")
    }
}
