//! From a trace and its weights to a recommendation: search, measure the best few, and look closely at the winner.

use std::time::{Duration, Instant};

use fastrand::Rng;
use itertools::Itertools;

use crate::findings::{Candidate, Findings, Progress, Sample};
use crate::mapping::{Mapping, Place};
use crate::replay::{Estimator, Stop};
use crate::runner::{self, Kind, Runner, Subject};
use crate::search::{Evaluation, Judge, Moves, Search, score};
use crate::survey::survey;
use crate::{Error, Result};

/// The part of the budget that the search gets, if its results are to be measured in the rest.
const SEARCH_SHARE: f64 = 0.75;
const FINALISTS: usize = 5;
/// How long the smallest buffers are looked for.
const SMALLEST_BUFFERS: Duration = Duration::from_secs(30);
/// The automatic mapping is worth a remark if it is faster by this factor.
const CLEAR_LEAD: f64 = 1.03;
const MOST_PROGRESS: usize = 2000;
/// The candidates that the others are compared with.
const ONE_THREAD: &str = "one thread";
const AUTOMATIC: &str = "automatic";

#[derive(Clone, Copy)]
pub struct Plan {
    /// Those to map to, and those of this machine.
    pub cores: usize,
    pub processors: usize,
    pub budget: Duration,
    pub seed: u64,
    pub moves: Moves,
    pub evaluation: Evaluation,
    /// How many random mappings are predicted and measured, to judge the estimate by.
    pub samples: usize,
}

/// What an exploration is doing.
pub enum Stage {
    /// With the best time so far.
    Searching(f64),
    Measuring,
    Sampling,
    Surveying,
}

pub struct Exploration<'a> {
    pub plan: Plan,
    /// Its sizes are those to start from. If it `is_placed`, it is a candidate too.
    pub given: &'a Mapping,
    pub is_placed: bool,
    /// Without one, all times are predictions.
    pub runner: Option<&'a mut dyn Runner>,
    pub is_interrupted: Stop<'a>,
    pub report: &'a mut dyn FnMut(Stage),
}

pub struct Advice {
    pub mapping: Mapping,
    /// The same places with the smallest buffers, if there was time to find those.
    pub smallest: Option<Mapping>,
    pub findings: Findings,
}

type Named = (String, Mapping);

impl Exploration<'_> {
    pub fn run(mut self, estimator: Estimator) -> Result<Advice> {
        let (model, start) = (estimator.model(), Instant::now());
        let mut remarks = self.remarks(&estimator);
        if model.is_paced() {
            self.plan.cores = 1;
        }
        let mut named = self.baselines(&estimator);
        let (estimator, found, progress) = self.search(estimator, &named, start)?;
        let new = found.into_iter().filter(|it| named.iter().all(|(_, known)| known != it)).collect_vec();
        named.extend(new.into_iter().zip(1..).map(|(mapping, number)| (format!("search {number}"), mapping)));

        self.runner.take_if(|_| (self.is_interrupted)());
        let predictions = named.iter().map(|(_, mapping)| estimator.predict(mapping, &|| false)).collect_vec();
        let candidate = |((name, _), predicted): (&Named, &Result<f64>)| Candidate {
            name: name.clone(),
            predicted: predicted.as_ref().ok().copied(),
            measured: None,
            is_recommended: false,
        };
        let mut candidates = named.iter().zip(&predictions).map(candidate).collect_vec();
        let Some(shortest) = candidates.iter().filter_map(|it| it.predicted).reduce(f64::min) else {
            return Err(predictions.into_iter().find_map(Result::err).unwrap_or(Error::Interrupted));
        };
        (self.report)(Stage::Measuring);
        let left = self.plan.budget.saturating_sub(start.elapsed()).as_secs_f64();
        let failed = unless_interrupted(self.measure(&named, &mut candidates, shortest, left))?.unwrap_or_default();
        remarks.extend(failed.iter().map(|&at| format!("The program failed with the mapping `{}`.", named[at].0)));
        let usable =
            (0..named.len()).filter(|at| !failed.contains(at) && candidates[*at].predicted.is_some()).collect_vec();
        let is_measured = usable.iter().all(|&at| candidates[at].measured.is_some());
        let time = |at: usize| if is_measured { candidates[at].measured } else { candidates[at].predicted };
        let score = |&at: &usize| score(time(at).unwrap_or(0.0), &named[at].1, self.given);
        let chosen = usable.iter().copied().min_by(|a, b| score(a).total_cmp(&score(b)));
        let chosen = chosen.ok_or_else(|| Error::Run("the program failed with every mapping".into()))?;
        candidates[chosen].is_recommended = true;
        let (mapping, measured) = (named.swap_remove(chosen).1, candidates[chosen].measured);

        (self.report)(Stage::Sampling);
        let samples = unless_interrupted(self.sample(&estimator, shortest))?.unwrap_or_default();
        (self.report)(Stage::Surveying);
        let (deadline, is_interrupted) = (Instant::now() + SMALLEST_BUFFERS, self.is_interrupted);
        let smallest =
            unless_interrupted(estimator.smallest_buffers(&|| is_interrupted() || Instant::now() > deadline))?;
        remarks.extend(self.verdicts(&mapping, &candidates, measured));
        candidates.sort_by_key(|it| ![ONE_THREAD, AUTOMATIC].contains(&it.name.as_str()));
        let Plan { cores, processors, .. } = self.plan;
        let surveyed = survey(&estimator, &mapping, self.given, smallest.as_deref())?;
        let findings = Findings { cores, processors, measured, remarks, candidates, samples, progress, ..surveyed };
        let smallest = smallest.map(|it| Mapping { sizes: it.into_iter().map(Some).collect(), ..mapping.clone() });
        Ok(Advice { mapping, smallest, findings })
    }

    fn remarks(&self, estimator: &Estimator) -> Vec<String> {
        let Plan { cores, processors, .. } = self.plan;
        let remark = if estimator.model().is_paced() {
            "The program's C may exit, so it runs on one thread under any mapping.".into()
        } else if self.runner.is_none() {
            "Nothing was run, so all times are predictions.".into()
        } else if cores > processors {
            format!("This machine has {processors} of the {cores} cores, so times for more than that are predictions.")
        } else {
            return Vec::new();
        };
        vec![remark]
    }

    fn verdicts(&self, mapping: &Mapping, candidates: &[Candidate], measured: Option<f64>) -> Vec<String> {
        let automatic = candidates.last().filter(|it| it.predicted.is_none()).and_then(|it| it.measured);
        let verdicts = [
            ((self.is_interrupted)(), "It was interrupted, and this is the best mapping until then."),
            (
                automatic.zip(measured).is_some_and(|(automatic, own)| automatic * CLEAR_LEAD < own),
                "The automatic mapping measured faster than any fixed one: the program is best left without one.",
            ),
            (
                mapping.sizes != self.given.sizes,
                "A channel with a size does not grow, so try the sizes on other inputs too.",
            ),
        ];
        verdicts.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.into()).collect()
    }

    fn baselines(&self, estimator: &Estimator) -> Vec<Named> {
        let (model, cores) = (estimator.model(), self.plan.cores);
        let given = self.is_placed.then(|| ("given", self.given.clone()));
        let others = [(ONE_THREAD, 1), ("round robin", cores)]
            .map(|(name, cores)| (name, self.given.placed(model, |node| Place::Core(node % cores))));
        let all = given.into_iter().chain(others).unique_by(|(_, mapping)| mapping.clone());
        all.map(|(name, mapping)| (name.into(), mapping)).collect()
    }

    /// Gives the estimator back, since it may have been profiled again, with the finalists and the search's progress.
    fn search<'e>(
        &mut self,
        estimator: Estimator<'e>,
        named: &[Named],
        start: Instant,
    ) -> Result<(Estimator<'e>, Vec<Mapping>, Vec<Progress>)> {
        let (plan, is_interrupted) = (self.plan, self.is_interrupted);
        let share = plan.budget.mul_f64(if self.runner.is_some() { SEARCH_SHARE } else { 1.0 });
        let stop = move || is_interrupted() || start.elapsed() >= share;
        let can_start = |it: &&Mapping| it.cores() <= plan.cores && !it.uses_gpu();
        let starts = named.iter().map(|(_, it)| it).filter(can_start).cloned().collect_vec();
        let runner = self.runner.as_deref_mut().map(|runner| runner as &mut dyn Runner);
        let (evaluation, processors) = (plan.evaluation, plan.processors);
        let mut judge = Judge { estimator, evaluation, runner, processors, times: Default::default() };
        let (mut found, mut progress) = Default::default();
        if let Some(mut search) = unless_interrupted(Search::new(&mut judge, self.given, &plan, &stop))? {
            search.run(&starts, &mut |best| (self.report)(Stage::Searching(best)))?;
            let (stride, last) = (search.progress.len().div_ceil(MOST_PROGRESS).max(1), search.progress.pop());
            progress = search.progress.iter().copied().step_by(stride).chain(last).collect();
            found = finalists(search.best.into_iter().map(|(_, mapping)| mapping).collect(), self.given);
        }
        Ok((judge.estimator, found, progress))
    }

    /// Measures what this machine has the cores for, and the automatic mapping. Gives the candidates that failed.
    fn measure(
        &mut self,
        named: &[Named],
        candidates: &mut Vec<Candidate>,
        seconds: f64,
        left: f64,
    ) -> Result<Vec<usize>> {
        let Some(runner) = self.runner.as_deref_mut() else { return Ok(Vec::new()) };
        let fits = |&at: &usize| named[at].1.cores() <= self.plan.processors && candidates[at].predicted.is_some();
        let chosen = (0..named.len()).filter(fits).collect_vec();
        let automatic =
            Subject { mapping: self.given.clone(), kind: Kind::Automatic(self.plan.cores.min(self.plan.processors)) };
        let subjects = chosen.iter().map(|&at| Subject { mapping: named[at].1.clone(), kind: Kind::Plain });
        let subjects = subjects.chain([automatic]).collect_vec();
        // A mistake here is the user's loss, so it takes more runs if there is time.
        let affordable = (left / (1.5 * seconds * subjects.len() as f64)) as usize;
        let (least, most) = runner::rounds(seconds, subjects.len()).into_inner();
        let most = affordable.clamp(least.min(3), most);
        let mut times =
            runner::fastest(runner, &subjects, 3 * least..=most)?.into_iter().map(|run| Some(run.ok()?.time / 1e9));
        chosen.iter().zip(&mut times).for_each(|(&at, time)| candidates[at].measured = time);
        let measured = times.next().flatten();
        candidates.push(Candidate { name: AUTOMATIC.into(), predicted: None, measured, is_recommended: false });
        Ok(chosen.into_iter().filter(|&at| candidates[at].measured.is_none()).collect())
    }

    fn sample(&mut self, estimator: &Estimator, seconds: f64) -> Result<Vec<Sample>> {
        let Some(runner) = self.runner.as_deref_mut() else { return Ok(Vec::new()) };
        let (mut random, cores) = (Rng::with_seed(!self.plan.seed), self.plan.cores.min(self.plan.processors));
        let mapping = |_| self.given.placed(estimator.model(), |_| Place::Core(random.usize(..cores)));
        let drawn = (0..self.plan.samples).map(mapping).collect_vec();
        let subjects = drawn.iter().unique().map(|it| Subject { mapping: it.clone(), kind: Kind::Plain }).collect_vec();
        let mut samples = Vec::new();
        for (subject, run) in
            subjects.iter().zip(runner::fastest(runner, &subjects, runner::rounds(seconds, subjects.len()))?)
        {
            match (estimator.predict(&subject.mapping, self.is_interrupted), run) {
                (Ok(predicted), Ok(run)) => {
                    let sample = Sample { predicted, measured: run.time / 1e9 };
                    samples.extend(drawn.iter().filter(|&it| *it == subject.mapping).map(|_| sample));
                }
                (Err(Error::Interrupted), _) => return Err(Error::Interrupted),
                _ => {}
            }
        }
        Ok(samples)
    }
}

/// The best, the same without its sizes, and then those that differ most: the nearest would only measure the same.
fn finalists(best: Vec<Mapping>, given: &Mapping) -> Vec<Mapping> {
    let Some(first) = best.first() else { return best };
    let mut chosen = vec![first.clone(), Mapping { sizes: given.sizes.clone(), ..first.clone() }];
    chosen.dedup();
    let distance = |a: &Mapping, b: &Mapping| a.places.iter().zip(&b.places).filter(|(a, b)| a != b).count();
    for least in [first.places.len() / 6 + 1, 1] {
        for mapping in &best {
            if chosen.len() < FINALISTS && chosen.iter().all(|other| distance(mapping, other) >= least) {
                chosen.push(mapping.clone());
            }
        }
    }
    chosen
}

fn unless_interrupted<T>(result: Result<T>) -> Result<Option<T>> {
    if let Err(Error::Interrupted) = result { Ok(None) } else { result.map(Some) }
}
