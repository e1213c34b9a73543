//! The search, and what is recommended after it.

use std::iter;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::*;
use crate::replay::Stop;
use crate::search::Judge;
use crate::{Advice, Evaluation, Exploration, Moves, Plan, Stage};

/// Its search ends by itself, long before its budget.
const PLAN: Plan = Plan {
    cores: 2,
    processors: 2,
    budget: Duration::from_secs(3600),
    seed: 1,
    moves: Moves::Joint,
    evaluation: Evaluation::Static,
    samples: 0,
};

fn explore(trace: &Trace, weights: &Weights, plan: Plan, runner: Option<&mut dyn Runner>) -> Advice {
    explore_until(trace, weights, plan, runner, NEVER, &mut |_| {})
}

fn explore_until(
    trace: &Trace,
    weights: &Weights,
    plan: Plan,
    runner: Option<&mut dyn Runner>,
    is_interrupted: Stop,
    report: &mut dyn FnMut(Stage),
) -> Advice {
    let (given, runner) = (&on_cores(&trace.model, &[0]), runner.map(|it| it as &mut dyn Runner));
    let exploration = Exploration { plan, given, is_placed: false, runner, is_interrupted, report };
    exploration.run(Estimator::new(trace, weights.clone())).unwrap()
}

fn random_case(actors: usize, seed: u64) -> (Trace, Weights) {
    let mut random = Rng::with_seed(seed);
    let trace = Script::random(actors, 1500, &mut random).trace();
    let times = iter::repeat_with(|| 3e3 * random.f64().powi(2)).take(actors).collect_vec();
    let weights = super::weights(&trace.model, &times);
    (trace, weights)
}

#[test]
fn a_small_network_gets_the_optimum_of_the_estimate() {
    let kinds = Moves::SIMPLE.into_iter().chain([Moves::Joint, Moves::Probabilistic]);
    for (moves, (seed, (actors, cores))) in kinds.cartesian_product([(9, 2), (7, 3)].into_iter().enumerate()) {
        let (trace, weights) = random_case(actors, seed as u64 + 10 * moves as u64);
        let found = explore(&trace, &weights, Plan { cores, moves, ..PLAN }, None).findings.predicted;
        let estimator = Estimator::new(&trace, weights);
        let all = iter::repeat_n(0..cores, actors).multi_cartesian_product().map(|it| on_cores(&trace.model, &it));
        let optimum = all.unique().map(|it| estimator.predict(&it, NEVER).unwrap()).fold(f64::INFINITY, f64::min);
        assert!(found <= optimum, "{moves:?} finds {found} for {optimum}");
    }
}

#[test]
fn a_network_too_large_to_enumerate_is_balanced_and_the_seed_decides_how() {
    let trace = Script::chain(24, 400).trace();
    let times = (1..=24).map(|step| f64::from(step) * 1e5).collect_vec();
    let weights = ideal_weights(&trace.model, &times);
    let [first, second] = [(); 2].map(|()| explore(&trace, &weights, Plan { cores: 4, ..PLAN }, None));
    assert_eq!(first.mapping, second.mapping);
    assert_near(first.findings.predicted, times.iter().sum::<f64>() * 400.0 / 4e9, 0.1);
}

#[test]
fn a_channel_that_is_too_short_for_two_cores_is_lengthened() {
    let trace = Script::chain(2, 2000).trace();
    let given = &Mapping { sizes: vec![Some(128)], ..on_cores(&trace.model, &[0]) };
    let estimator = Estimator::new(&trace, super::weights(&trace.model, &[1e3, 1e3]));
    let report = &mut |_| {};
    let exploration = Exploration { plan: PLAN, given, is_placed: false, runner: None, is_interrupted: NEVER, report };
    let Advice { mapping, findings, .. } = exploration.run(estimator).unwrap();
    assert!(mapping.cores() == 2 && mapping.sizes[0] >= Some(1024) && findings.channels[0].is_chosen, "{mapping:?}");
}

#[test]
fn each_size_that_is_recommended_repays_its_price() {
    let trace = Script::random(8, 1500, &mut Rng::with_seed(9)).trace();
    let estimator = Estimator::new(&trace, super::weights(&trace.model, &[1e3; 8]));
    let given = Mapping { sizes: vec![None; trace.model.links.len()], ..on_cores(&trace.model, &[0]) };
    let mut judge =
        Judge { estimator, evaluation: Evaluation::Static, runner: None, processors: 1, times: Default::default() };
    let sized = Mapping { sizes: vec![Some(1 << 14); given.sizes.len()], ..given.clone() };
    assert_eq!(judge.prune(sized, &given, NEVER).unwrap(), given);
}

#[test]
fn a_given_mapping_that_the_plan_does_not_allow_is_passed_over() {
    let trace = Script::chain(4, 1500).trace();
    let wide = on_cores(&trace.model, &[0, 1, 2, 3]);
    let on_gpu = wide.placed(&trace.model, |node| if node == 1 { Place::Gpu } else { Place::Core(0) });
    for (given, cause) in [(&wide, "too many cores"), (&on_gpu, "no weights there")] {
        let (estimator, report) = (Estimator::new(&trace, super::weights(&trace.model, &[1e4; 4])), &mut |_| {});
        let exploration =
            Exploration { plan: PLAN, given, is_placed: true, runner: None, is_interrupted: NEVER, report };
        let Advice { mapping, findings, .. } = exploration.run(estimator).unwrap();
        assert!(mapping.cores() == 2 && !mapping.uses_gpu());
        assert!(findings.remarks.iter().any(|it| it.contains(cause)), "{:?}", findings.remarks);
    }
}

#[test]
fn the_gpu_gets_only_an_actor_that_repays_its_start() {
    for (firings, place) in [(2000, Place::Core(0)), (20_000, Place::Gpu)] {
        let trace = Script::chain(3, firings).trace();
        let mut weights = super::weights(&trace.model, &[10.0, 1e5, 10.0]);
        weights.gpu[1] = Some(Costs { actions: vec![100.0], call: 2e4 });
        assert_eq!(explore(&trace, &weights, Plan { cores: 1, ..PLAN }, None).mapping.places[1], place);
    }
}

#[test]
fn runs_correct_wrong_weights() {
    let trace = Script::chain(6, 1500).trace();
    let truth = Estimator::new(&trace, super::weights(&trace.model, &[1e4, 1e4, 1e4, 1e4, 1e4, 5e4]));
    let best = truth.predict(&on_cores(&trace.model, &[0, 0, 0, 0, 0, 1]), NEVER).unwrap();
    let (mut machine, wrong) = (Simulated { truth, runs: 0 }, super::weights(&trace.model, &[1.6e4; 6]));
    for evaluation in [Evaluation::Reprofiled, Evaluation::Measured] {
        let findings = explore(&trace, &wrong, Plan { evaluation, ..PLAN }, Some(&mut machine)).findings;
        assert!(findings.measured.unwrap() < 1.02 * best, "{evaluation:?}: {:?} for {best}", findings.measured);
    }
}

#[test]
fn the_candidate_that_measures_fastest_is_recommended() {
    let trace = Script::chain(4, 1500).trace();
    let (hopeful, mut truth) = (super::weights(&trace.model, &[1e4; 4]), super::weights(&trace.model, &[1e4; 4]));
    truth.platform.0[Term::Hire as usize] = 1e9;
    let mut machine = Simulated { truth: Estimator::new(&trace, truth), runs: 0 };
    assert_eq!(explore(&trace, &hopeful, PLAN, None).mapping.cores(), 2);
    assert_eq!(explore(&trace, &hopeful, PLAN, Some(&mut machine)).mapping.cores(), 1);
}

#[test]
fn more_cores_than_the_machine_has_are_predicted_and_said_to_be() {
    let trace = Script::chain(6, 1500).trace();
    let weights = super::weights(&trace.model, &[1e5; 6]);
    let mut machine = Simulated { truth: Estimator::new(&trace, weights.clone()), runs: 0 };
    let Advice { mapping, findings, .. } = explore(&trace, &weights, Plan { cores: 6, ..PLAN }, Some(&mut machine));
    assert_eq!((mapping.cores(), findings.measured), (6, None));
    assert_eq!(findings.remarks[0], "This machine has 2 of the 6 cores, so times for more than that are predictions.");
}

#[test]
fn an_interrupted_search_keeps_its_best_and_runs_nothing_more() {
    let ((trace, weights), steps, mut best) = (random_case(20, 7), AtomicUsize::new(0), 0.0);
    let mut machine = Simulated { truth: Estimator::new(&trace, weights.clone()), runs: 0 };
    let report = &mut |stage| {
        if let Stage::Searching(time) = stage {
            best = time;
            steps.fetch_add(1, Relaxed);
        }
    };
    let findings =
        explore_until(&trace, &weights, PLAN, Some(&mut machine), &|| steps.load(Relaxed) >= 5, report).findings;
    assert!(findings.predicted <= best && findings.predicted < findings.candidates[0].predicted.unwrap());
    assert_eq!((steps.into_inner(), machine.runs), (5, 0));
    assert!(findings.remarks.iter().any(|it| it.contains("interrupted")));
}
