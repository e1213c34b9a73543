//! Tabu search over places and buffer sizes, in several walks from different starts.

mod judge;
mod loads;
mod moves;

use std::collections::HashMap;
use std::mem;
use std::ops::RangeInclusive;
use std::time::Instant;

use fastrand::Rng;
use itertools::Itertools;

pub use self::judge::Evaluation;
pub(crate) use self::judge::Judge;
use self::loads::Loads;
pub use self::moves::Moves;
use self::moves::{Move, Space, Subject};
use crate::findings::Progress;
use crate::mapping::Mapping;
use crate::replay::Stop;
use crate::{Error, Result};

/// For how many steps what has moved may not move again, unless that beats the best.
const TENURE: RangeInclusive<usize> = 5..=15;
/// A step judges so many of the moves that look best, of the others, and of new sizes.
const SAMPLE: [usize; 3] = [3, 2, 1];
/// A walk ends after so many steps that do not better its best, and the search after so many such walks.
const PATIENT_STEPS: usize = 12;
const PATIENT_WALKS: usize = 24;
/// The starts that are judged for one walk.
const STARTS: usize = 6;
/// A channel with a size never grows, so another input may deadlock. Each must gain this part of the time.
const PRICE_OF_A_SIZE: f64 = 0.005;
/// What a gain must be, as a part of the time, to renew the patience.
const LEAST_GAIN: f64 = 1e-4;
/// The most that the search keeps of its best mappings.
const MOST_KEPT: usize = 64;

/// What mappings are ranked by.
pub(crate) fn score(time: f64, mapping: &Mapping, given: &Mapping) -> f64 {
    let sized = mapping.sizes.iter().zip(&given.sizes).filter(|(size, given)| size != given).count();
    time * (1.0 + PRICE_OF_A_SIZE * sized as f64)
}

pub(crate) struct Search<'a, 'r, 's> {
    judge: &'s mut Judge<'a, 'r>,
    loads: Loads,
    given: &'s Mapping,
    cores: usize,
    kind: Moves,
    random: Rng,
    /// How much each simple kind of move has helped.
    merits: [f64; 4],
    stop: Stop<'s>,
    start: Instant,
    /// With their scores, the best first.
    pub best: Vec<(f64, Mapping)>,
    pub progress: Vec<Progress>,
}

impl<'a, 'r, 's> Search<'a, 'r, 's> {
    pub fn new(judge: &'s mut Judge<'a, 'r>, given: &'s Mapping, plan: &crate::Plan, stop: Stop<'s>) -> Result<Self> {
        let (cores, kind, random) = (plan.cores, plan.moves, Rng::with_seed(plan.seed));
        let (loads, start) = (Loads::new(&judge.estimator, given, cores, stop)?, Instant::now());
        let (best, progress) = Default::default();
        Ok(Self { judge, loads, given, cores, kind, random, merits: [1.0; 4], stop, start, best, progress })
    }

    /// Goes on until it has long found nothing, or is stopped. `report` hears the best time after each step.
    pub fn run(&mut self, starts: &[Mapping], report: &mut dyn FnMut(f64)) -> Result<()> {
        match self.walk_often(starts, report).and_then(|()| self.exhaust(report)) {
            Err(Error::Interrupted) => Ok(()),
            other => other,
        }
    }

    fn walk_often(&mut self, starts: &[Mapping], report: &mut dyn FnMut(f64)) -> Result<()> {
        let (mut starts, mut idle_walks) = (starts.to_vec(), 0);
        for walk in 0.. {
            let before = self.best_score();
            starts.extend(self.fresh_starts(walk));
            self.walk(&mem::take(&mut starts), report)?;
            idle_walks = if self.best_score() < before * (1.0 - LEAST_GAIN) { 0 } else { idle_walks + 1 };
            match idle_walks {
                0 => self.reprofile()?,
                PATIENT_WALKS => break,
                _ => {}
            }
        }
        Ok(())
    }

    /// If there are few mappings, it judges those that the walks have missed, and walks on from the best.
    fn exhaust(&mut self, report: &mut dyn FnMut(f64)) -> Result<()> {
        let all = self.space().all();
        if all.is_empty() { Ok(()) } else { self.walk(&all, report) }
    }

    fn space(&self) -> Space<'_> {
        Space { estimator: &self.judge.estimator, loads: &self.loads, given: self.given, cores: self.cores }
    }

    fn best_score(&self) -> f64 {
        self.best.first().map_or(f64::INFINITY, |best| best.0)
    }

    /// Walks take turns to start from balanced runs, from the best so far, and from chance.
    fn fresh_starts(&mut self, walk: usize) -> Vec<Mapping> {
        let (mut random, space) = (self.random.fork(), self.space());
        if let (1, Some((_, best))) = (walk % 3, self.best.first()) {
            return vec![best.clone()];
        }
        let start = |number: usize| {
            let rough = if walk.is_multiple_of(3) { space.in_runs(&mut random) } else { space.random(&mut random) };
            if number.is_multiple_of(3) { rough } else { space.descend(&rough, &mut random) }
        };
        (0..STARTS).map(start).collect()
    }

    fn reprofile(&mut self) -> Result<()> {
        let leaders = self.best.iter().take(STARTS).map(|(_, mapping)| mapping.clone()).collect_vec();
        if !leaders.is_empty() && self.judge.reprofile(&leaders[0], self.stop)? {
            self.judge.judge(&leaders, self.stop)?;
            self.best.clear();
            self.scores(&leaders)?;
        }
        Ok(())
    }

    /// Judges mappings, and keeps those that are among the best, even if it is stopped before the last.
    fn scores(&mut self, mappings: &[Mapping]) -> Result<Vec<f64>> {
        let judged = if (self.stop)() { Err(Error::Interrupted) } else { self.judge.judge(mappings, self.stop) };
        let score = |it| self.judge.times.get(it).map_or(f64::INFINITY, |&time| score(time, it, self.given));
        let scores = mappings.iter().map(score).collect_vec();
        for (&score, mapping) in scores.iter().zip(mappings).filter(|(score, _)| score.is_finite()) {
            if self.best.iter().all(|(_, kept)| kept != mapping) {
                self.best.insert(self.best.partition_point(|kept| kept.0 <= score), (score, mapping.clone()));
                self.best.truncate(MOST_KEPT);
            }
        }
        judged.map(|()| scores)
    }

    fn walk(&mut self, starts: &[Mapping], report: &mut dyn FnMut(f64)) -> Result<()> {
        let scores = self.scores(starts)?;
        let Some(first) = scores.iter().position_min_by(|a, b| a.total_cmp(b)) else { return Ok(()) };
        let (mut current, mut score) = (starts[first].clone(), scores[first]);
        let (mut tabu, mut own_best, mut last_gain) = (HashMap::<Subject, usize>::new(), score, 0);
        for step in 0.. {
            if let Some((_, best)) = self.best.first().filter(|_| score.is_finite()) {
                let (current, best) = (self.judge.times[&current], self.judge.times[best]);
                self.progress.push(Progress { elapsed: self.start.elapsed().as_secs_f64(), current, best });
                report(best);
            }
            if step > last_gain + PATIENT_STEPS {
                break;
            }
            let is_tabu =
                |change: &Move| change.subjects().iter().any(|it| tabu.get(it).is_some_and(|&end| step < end));
            let (kind, best) = (self.choose_kind(), self.best_score());
            let (changes, neighbours): (Vec<_>, Vec<_>) =
                self.sample(kind, &current, score, is_tabu).into_iter().unzip();
            let scores = self.scores(&neighbours)?;
            let allowed =
                (0..scores.len()).filter(|&at| scores[at] < best || (!is_tabu(&changes[at]) && scores[at].is_finite()));
            let Some(chosen) = allowed.min_by(|&a, &b| scores[a].total_cmp(&scores[b])) else { continue };
            if let Some(at) = Moves::SIMPLE.iter().position(|&simple| simple == kind) {
                self.merits[at] = 0.8 * self.merits[at] + if scores[chosen] < score { 1.0 } else { 0.1 };
            }
            tabu.extend(changes[chosen].subjects().into_iter().map(|it| (it, step + 1 + self.random.usize(TENURE))));
            (current, score) = (neighbours[chosen].clone(), scores[chosen]);
            if score < own_best * (1.0 - LEAST_GAIN) {
                (own_best, last_gain) = (score, step);
            }
        }
        Ok(())
    }

    fn choose_kind(&mut self) -> Moves {
        if self.kind != Moves::Probabilistic {
            return self.kind;
        }
        let mut rest = self.random.f64() * self.merits.iter().sum::<f64>();
        let chosen = self.merits.iter().position(|merit| {
            rest -= merit;
            rest < 0.0
        });
        chosen.map_or(Moves::Random, |at| Moves::SIMPLE[at])
    }

    /// A replay is dear, so a step judges only some of the neighbours. Those that have been judged are free.
    fn sample(
        &mut self,
        kind: Moves,
        current: &Mapping,
        score: f64,
        is_tabu: impl Fn(&Move) -> bool,
    ) -> Vec<(Move, Mapping)> {
        let (mut random, space) = (self.random.fork(), self.space());
        let kinds = if kind == Moves::Joint { &Moves::SIMPLE[..] } else { &[kind] };
        let moves = kinds.iter().flat_map(|&kind| space.moves(kind, current, score * 1e9, &mut random)).collect_vec();
        let reach = |moves: Vec<Move>| {
            let reached = moves.into_iter().unique().map(|change| (space.apply(current, &change), change));
            reached.filter(|(next, _)| next != current).unique_by(|(next, _)| next.clone()).map(|(next, it)| (it, next))
        };
        let (known, new): (Vec<_>, Vec<_>) = reach(moves).partition(|(_, next)| self.judge.times.contains_key(next));
        let (forbidden, free): (Vec<_>, Vec<_>) = new.into_iter().partition(|(change, _)| is_tabu(change));
        let ranked = free.into_iter().map(|it| (self.loads.estimate(&it.1.places), it));
        let mut ranked = ranked.sorted_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, it)| it);
        let mut chosen = ranked.by_ref().take(SAMPLE[0]).collect_vec();
        chosen.extend(random.choose_multiple(ranked.chain(forbidden), SAMPLE[1]));
        let resizings = reach(space.resizings(current, 4 * SAMPLE[2], &mut random));
        chosen.into_iter().chain(resizings.take(SAMPLE[2])).chain(known).collect()
    }
}
