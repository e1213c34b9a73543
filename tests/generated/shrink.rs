//! Makes a failing case as plain as it can be while it fails in the same way.

use std::mem::discriminant;

use crate::case::{Case, Origin};
use crate::choices::Key;
use crate::compare::{Bench, Fault, Setting, Symptom};

/// The most builds to spend on one case.
const MAX_TRIALS: usize = 150;

struct Shrinker<'a> {
    bench: &'a Bench,
    setting: Setting,
    case: Case,
    fault: Fault,
    trials: usize,
}

pub fn shrink(bench: &Bench, setting: Setting, case: Case, fault: Fault) -> (Case, Fault) {
    let call = if let Symptom::Differs(call) = fault.symptom { call } else { 0 };
    let alone = Origin { only_call: Some(case.calls[call].0), ..case.origin.clone() };
    let mut shrinker = Shrinker { bench, setting, case, fault, trials: 0 };
    if shrinker.attempt(alone) {
        loop {
            let before = shrinker.case.choices.clone();
            shrinker.flatten(&before.iter().map(|(key, _)| *key).collect::<Vec<_>>());
            for (key, option) in shrinker.case.choices.clone().into_iter().filter(|(_, option)| *option > 1) {
                shrinker.limit(&[key], option / 2);
            }
            if shrinker.case.choices == before {
                break;
            }
        }
    }
    (shrinker.case, shrinker.fault)
}

impl Shrinker<'_> {
    /// Gives as many of these choices as possible their first option.
    fn flatten(&mut self, keys: &[Key]) {
        if !self.limit(keys, 0) && keys.len() > 1 {
            keys.chunks(keys.len().div_ceil(4)).for_each(|part| self.flatten(part));
        }
    }

    fn limit(&mut self, keys: &[Key], option: usize) -> bool {
        let mut origin = self.case.origin.clone();
        for key in keys {
            origin.limits.entry(*key).and_modify(|limit| *limit = option.min(*limit)).or_insert(option);
        }
        self.attempt(origin)
    }

    /// Adopts another case if it has the fault too.
    fn attempt(&mut self, origin: Origin) -> bool {
        let Some(case) = origin.generate().filter(|_| self.trials < MAX_TRIALS) else { return false };
        if (&case.definitions, &case.calls) != (&self.case.definitions, &self.case.calls) {
            self.trials += 1;
            match self.bench.compare(std::slice::from_ref(&case), self.setting).remove(0) {
                Err(fault) if discriminant(&fault.symptom) == discriminant(&self.fault.symptom) => self.fault = fault,
                _ => return false,
            }
        }
        self.case = case;
        true
    }
}
