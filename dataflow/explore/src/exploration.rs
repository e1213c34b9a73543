//! From a trace and its weights to a recommendation: search, measure the best few, and look closely at the winner.

use std::time::{Duration, Instant};

use fastrand::Rng;
use itertools::Itertools;

use crate::contest::{Contest, ONE_THREAD, Verdict};
use crate::findings::{Findings, Progress, Sample};
use crate::mapping::{Mapping, Place};
use crate::replay::{Estimator, Stop};
use crate::runner::{self, Kind, Runner, Subject};
use crate::search::{Evaluation, Judge, Moves, Search};
use crate::survey::survey;
use crate::{Error, Result};

/// The part of the budget that the search gets, if its results are to be measured in the rest.
const SEARCH_SHARE: f64 = 0.75;
const FINALISTS: usize = 5;
/// How long the smallest buffers are looked for.
const SMALLEST_BUFFERS: Duration = Duration::from_secs(30);
const MOST_PROGRESS: usize = 2000;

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
        let new = found.into_iter().unique().filter(|it| named.iter().all(|(_, known)| known != it)).collect_vec();
        named.extend(new.into_iter().zip(1..).map(|(mapping, number)| (format!("search {number}"), mapping)));

        self.runner.take_if(|_| (self.is_interrupted)());
        let mut contest = Contest::new(&estimator, self.plan, self.given, named)?;
        if let Some(runner) = self.runner.as_deref_mut() {
            (self.report)(Stage::Measuring);
            unless_interrupted(contest.measure(runner, &|| start.elapsed() > self.plan.budget))?;
        }
        (self.report)(Stage::Sampling);
        let samples = unless_interrupted(self.sample(&estimator, contest.shortest, &mut remarks))?.unwrap_or_default();
        let Verdict { mapping, measured, candidates, remarks: verdicts } = contest.decide()?;
        remarks.extend(verdicts);

        (self.report)(Stage::Surveying);
        let (deadline, is_interrupted) = (Instant::now() + SMALLEST_BUFFERS, self.is_interrupted);
        let smallest =
            unless_interrupted(estimator.smallest_buffers(&|| is_interrupted() || Instant::now() > deadline))?;
        remarks.extend(is_interrupted().then(|| "It was interrupted, and this is the best mapping until then.".into()));
        remarks.extend(smallest.is_none().then(|| "There was no time to find the smallest buffers.".into()));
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
        let (mut found, mut progress) = (Vec::new(), Vec::new());
        if let Some(mut search) = unless_interrupted(Search::new(&mut judge, self.given, &plan, &stop))? {
            search.run(&starts, &mut |best| (self.report)(Stage::Searching(best)))?;
            let (stride, last) = (search.progress.len().div_ceil(MOST_PROGRESS).max(1), search.progress.pop());
            progress = search.progress.iter().copied().step_by(stride).chain(last).collect();
            found = finalists(search.best.into_iter().map(|(_, mapping)| mapping).collect(), self.given);
        }
        for mapping in &mut found {
            if let Some(pruned) = unless_interrupted(judge.prune(mapping.clone(), self.given, is_interrupted))? {
                *mapping = pruned;
            }
        }
        Ok((judge.estimator, found, progress))
    }

    fn sample(&mut self, estimator: &Estimator, seconds: f64, remarks: &mut Vec<String>) -> Result<Vec<Sample>> {
        let Some(runner) = self.runner.as_deref_mut() else { return Ok(Vec::new()) };
        let (mut random, cores) = (Rng::with_seed(!self.plan.seed), self.plan.cores.min(self.plan.processors));
        let mapping = |_| self.given.placed(estimator.model(), |_| Place::Core(random.usize(..cores)));
        let drawn = (0..self.plan.samples).map(mapping).collect_vec();
        let subjects = drawn.iter().unique().map(|it| Subject { mapping: it.clone(), kind: Kind::Plain }).collect_vec();
        let mut samples = Vec::new();
        let runs = runner::fastest(runner, &subjects, runner::rounds(seconds, subjects.len()), &|| false)?;
        for (subject, run) in subjects.iter().zip(runs) {
            match (estimator.predict(&subject.mapping, self.is_interrupted), run) {
                (Ok(predicted), Ok(run)) => {
                    let sample = Sample { predicted, measured: run.time / 1e9 };
                    samples.extend(drawn.iter().filter(|&it| *it == subject.mapping).map(|_| sample));
                }
                (Err(Error::Interrupted), _) => return Err(Error::Interrupted),
                _ => {}
            }
        }
        let failed = drawn.len() - samples.len();
        remarks.extend((failed > 0).then(|| format!("The program failed with {failed} of the random mappings.")));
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
