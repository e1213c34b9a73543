//! The few mappings of which one is recommended, and the choice between them.

use itertools::Itertools;

use crate::findings::Candidate;
use crate::mapping::{Mapping, Place};
use crate::replay::Estimator;
use crate::runner::{self, Kind, Runner, Subject};
use crate::search::score;
use crate::{Error, Plan, Result};

/// The candidates that the others are compared with.
pub const ONE_THREAD: &str = "one thread";
const AUTOMATIC: &str = "automatic";
/// The automatic mapping is worth a remark if it is faster by this factor.
const CLEAR_LEAD: f64 = 1.03;

struct Entry {
    name: String,
    mapping: Mapping,
    predicted: Option<f64>,
    measured: Option<f64>,
    /// Why it may not be recommended.
    fault: Option<String>,
}

pub struct Contest<'a> {
    plan: Plan,
    given: &'a Mapping,
    entries: Vec<Entry>,
    automatic: Option<Candidate>,
    /// The least of the predictions.
    pub shortest: f64,
}

pub struct Verdict {
    pub mapping: Mapping,
    pub measured: Option<f64>,
    pub candidates: Vec<Candidate>,
    pub remarks: Vec<String>,
}

impl<'a> Contest<'a> {
    /// Predicts each mapping. It fails if none can run.
    pub fn new(estimator: &Estimator, plan: Plan, given: &'a Mapping, named: Vec<(String, Mapping)>) -> Result<Self> {
        let mut first_error = None;
        let entry = |(name, mapping): (String, Mapping)| {
            let mut guests = mapping.places.iter().zip(&estimator.weights().gpu);
            let (predicted, fault) = if guests.any(|(&place, costs)| place == Place::Gpu && costs.is_none()) {
                (None, Some("it uses the GPU for an actor that has no weights there".into()))
            } else {
                match estimator.predict(&mapping, &|| false) {
                    Ok(time) => (Some(time), (mapping.cores() > plan.cores).then(|| "it has too many cores".into())),
                    Err(error) => {
                        let fault = error.to_string();
                        first_error.get_or_insert(error);
                        (None, Some(fault))
                    }
                }
            };
            Entry { name, mapping, predicted, measured: None, fault }
        };
        let entries = named.into_iter().map(entry).collect_vec();
        match entries.iter().filter(|it| it.fault.is_none()).filter_map(|it| it.predicted).reduce(f64::min) {
            Some(shortest) => Ok(Self { plan, given, entries, automatic: None, shortest }),
            None => Err(first_error.unwrap_or(Error::Interrupted)),
        }
    }

    /// Measures what this machine has the cores for, and the automatic mapping.
    pub fn measure(&mut self, runner: &mut dyn Runner, is_late: &dyn Fn() -> bool) -> Result<()> {
        let Plan { cores, processors, .. } = self.plan;
        let entries = self.entries.iter_mut();
        let entries = entries.filter(|it| it.mapping.cores() <= processors && it.predicted.is_some()).collect_vec();
        let automatic = Subject { mapping: self.given.clone(), kind: Kind::Automatic(cores.min(processors)) };
        let subjects = entries.iter().map(|it| Subject { mapping: it.mapping.clone(), kind: Kind::Plain });
        let subjects = subjects.chain([automatic]).collect_vec();
        // A mistake here is the user's loss, so it takes more runs if there is time.
        let (least, most) = runner::rounds(self.shortest, subjects.len()).into_inner();
        let runs = runner::fastest(runner, &subjects, 3 * least..=most, is_late)?;
        let mut times = runs.into_iter().map(|run| Some(run.ok()?.time / 1e9));
        for (entry, time) in entries.into_iter().zip(&mut times) {
            entry.measured = time;
            entry.fault = time.map_or(Some("the program failed with it".into()), |_| entry.fault.take());
        }
        let measured = times.next().flatten();
        self.automatic = Some(Candidate { name: AUTOMATIC.into(), predicted: None, measured, is_recommended: false });
        Ok(())
    }

    /// Measured times decide, unless some are missing.
    pub fn decide(self) -> Result<Verdict> {
        let eligible = || self.entries.iter().filter(|it| it.fault.is_none());
        let is_measured = eligible().all(|it| it.measured.is_some());
        let time = |entry: &Entry| if is_measured { entry.measured } else { entry.predicted };
        let score = |entry: &Entry| score(time(entry).unwrap_or(f64::INFINITY), &entry.mapping, self.given);
        let winner = eligible().min_by(|a, b| score(a).total_cmp(&score(b)));
        let winner = winner.ok_or_else(|| Error::Run("the program failed with every mapping".into()))?;

        let fault = |it: &Entry| Some(format!("The mapping `{}` is passed over: {}.", it.name, it.fault.as_ref()?));
        let mut remarks = self.entries.iter().filter_map(fault).collect_vec();
        let automatic = self.automatic.as_ref().and_then(|it| it.measured);
        if automatic.zip(winner.measured).is_some_and(|(automatic, own)| automatic * CLEAR_LEAD < own) {
            remarks.push("The automatic mapping, which needs no files, measured faster than any fixed one.".into());
        }
        if winner.mapping.sizes != self.given.sizes {
            remarks.push("A channel with a size does not grow, so try the sizes on other inputs too.".into());
        }
        let candidate = |it: &Entry| Candidate {
            name: it.name.clone(),
            predicted: it.predicted,
            measured: it.measured,
            is_recommended: it.name == winner.name,
        };
        let mut candidates = self.entries.iter().map(candidate).chain(self.automatic).collect_vec();
        candidates.sort_by_key(|it| ![ONE_THREAD, AUTOMATIC].contains(&it.name.as_str()));
        Ok(Verdict { mapping: winner.mapping.clone(), measured: winner.measured, candidates, remarks })
    }
}
