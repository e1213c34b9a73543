//! The three ways to put a time to a mapping. Each mapping is judged once.

use std::collections::HashMap;
use std::{panic, thread};

use itertools::Itertools;

use super::score;
use crate::calibration::Account;
use crate::mapping::{Mapping, Place};
use crate::replay::{Estimator, Stop};
use crate::runner::{self, Kind, Runner, Subject};
use crate::{Error, Result};

/// A profile moves a node's weights by the square root of their error, and by this factor at most.
const MOST_CORRECTION: f64 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Evaluation {
    /// By replaying the trace
    Static,
    /// The same, with weights that are measured again under each better mapping
    Reprofiled,
    /// By running the program
    Measured,
}

pub struct Judge<'a, 'r> {
    pub estimator: Estimator<'a>,
    pub evaluation: Evaluation,
    pub runner: Option<&'r mut dyn Runner>,
    pub processors: usize,
    /// In seconds. One that fails takes for ever.
    pub times: HashMap<Mapping, f64>,
}

impl Judge<'_, '_> {
    /// Gives times to those of some mappings that have none.
    pub fn judge(&mut self, mappings: &[Mapping], stop: Stop) -> Result<()> {
        let new = mappings.iter().filter(|it| !self.times.contains_key(it)).unique().collect_vec();
        let times = match self.runner.as_deref_mut().filter(|_| self.evaluation == Evaluation::Measured) {
            Some(runner) => {
                new.iter().map(|it| if stop() { Err(Error::Interrupted) } else { measure(runner, it) }).collect()
            }
            None => self.predict(&new, stop),
        };
        for (mapping, time) in new.into_iter().zip(times) {
            let time = if let Err(Error::Deadlock(_) | Error::Run(_)) = time { f64::INFINITY } else { time? };
            self.times.insert(mapping.clone(), time);
        }
        Ok(())
    }

    fn predict(&self, mappings: &[&Mapping], stop: Stop) -> Vec<Result<f64>> {
        let estimator = &self.estimator;
        let predict = |share: &[&Mapping]| share.iter().map(|it| estimator.predict(it, stop)).collect_vec();
        let mut shares = mappings.chunks(mappings.len().div_ceil(self.processors).max(1));
        thread::scope(|scope| {
            let own = shares.next().unwrap_or_default();
            let helpers =
                shares.map(|share| (share, thread::Builder::new().spawn_scoped(scope, move || predict(share))));
            let (helpers, mut times) = (helpers.collect_vec(), predict(own));
            for (share, helper) in helpers {
                times.extend(
                    helper
                        .map_or_else(|_| predict(share), |it| it.join().unwrap_or_else(|it| panic::resume_unwind(it))),
                );
            }
            times
        })
    }

    /// Takes back each size that does not repay its price.
    pub fn prune(&mut self, mut mapping: Mapping, given: &Mapping, stop: Stop) -> Result<Mapping> {
        for link in 0..mapping.sizes.len() {
            if mapping.sizes[link] != given.sizes[link] {
                let mut pair = [mapping.clone(), mapping];
                pair[0].sizes[link] = given.sizes[link];
                self.judge(&pair, stop)?;
                let [without, with] = pair.map(|it| (score(self.times[&it], &it, given), it));
                mapping = if without.0 <= with.0 { without.1 } else { with.1 };
            }
        }
        Ok(mapping)
    }

    /// Corrects the weights by a run of a mapping, if that is the way, and says whether the times so far are void.
    pub fn reprofile(&mut self, mapping: &Mapping, stop: Stop) -> Result<bool> {
        let Some(runner) = self.runner.as_deref_mut().filter(|_| self.evaluation == Evaluation::Reprofiled) else {
            return Ok(false);
        };
        let subject = Subject { mapping: mapping.clone(), kind: Kind::Timed };
        let Some(Ok(run)) = runner::fastest(runner, &[subject], 3..=3, &|| false)?.pop() else { return Ok(false) };
        let ((account, _), mut weights) =
            (Account::of(&self.estimator, mapping, stop)?, self.estimator.weights().clone());
        for (node, (terms, usage)) in account.nodes.iter().zip(&run.nodes).enumerate() {
            let error = (usage.time + 1.0) / (terms.iter().sum::<f64>() + 1.0);
            let on_gpu = weights.gpu[node].as_mut().filter(|_| mapping.places[node] == Place::Gpu);
            on_gpu.unwrap_or(&mut weights.cpu[node]).scale(error.sqrt().clamp(1.0 / MOST_CORRECTION, MOST_CORRECTION));
        }
        self.estimator = Estimator::new(self.estimator.trace, weights);
        self.times.clear();
        Ok(true)
    }
}

fn measure(runner: &mut dyn Runner, mapping: &Mapping) -> Result<f64> {
    let subject = Subject { mapping: mapping.clone(), kind: Kind::Plain };
    Ok(runner.run(&subject)?.time.min(runner.run(&subject)?.time) / 1e9)
}
