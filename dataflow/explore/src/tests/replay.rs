//! Predictions that can be worked out on paper.

use std::iter;

use super::*;
use crate::Error;
use crate::replay::Growth;
use crate::survey::survey;
use crate::trace::Cursor;

fn nanoseconds(estimator: &Estimator, cores: &[usize]) -> f64 {
    estimator.predict(&on_cores(estimator.model(), cores), NEVER).unwrap() * 1e9
}

/// `join` takes a token from `source` directly, and one that `batch` has held until it had 100.
fn diamond() -> Script {
    let mut script = Script::default();
    let source = script.actor("source", 0, &[&[1]]);
    let batch = script.actor("batch", 1, &[&[100, 100]]);
    let join = script.actor("join", 2, &[&[1, 1]]);
    script.link((source, 0), (batch, 0));
    script.link((source, 0), (join, 0));
    script.link((batch, 1), (join, 1));
    [(source, 1000), (batch, 10), (join, 1000)].iter().for_each(|&(node, times)| script.call(node, 1, &[(0, times)]));
    script
}

#[test]
fn a_pipeline_takes_as_long_as_its_busiest_core() {
    let trace = Script::chain(3, 100_000).trace();
    let estimator = Estimator::new(&trace, ideal_weights(&trace.model, &[100.0, 300.0, 200.0]));
    assert_near(nanoseconds(&estimator, &[0]), 6e7, 1e-9);
    assert_near(nanoseconds(&estimator, &[0, 0, 1]), 4e7, 0.01);
    assert_near(nanoseconds(&estimator, &[0, 1, 0]), 3e7, 0.01);
}

#[test]
fn a_cycle_with_one_token_gains_nothing_and_pays_for_each_crossing() {
    let mut script = Script::default();
    let (ping, pong) = (script.actor("ping", 1, &[&[1, 1], &[0, 1]]), script.actor("pong", 1, &[&[1, 1]]));
    script.link((ping, 1), (pong, 0));
    script.link((pong, 1), (ping, 0));
    for round in 0..1000 {
        script.call(ping, 1, &[((round == 0).into(), 1)]);
        script.call(pong, 1, &[(0, 1)]);
    }
    let trace = script.trace();
    let mut weights = ideal_weights(&trace.model, &[700.0, 300.0]);
    weights.platform.0[Term::Wake as usize] = 250.0;
    let estimator = Estimator::new(&trace, weights);
    assert_near(nanoseconds(&estimator, &[0]), 1e6, 1e-9);
    assert_near(nanoseconds(&estimator, &[0, 1]), 1.5e6, 1e-3);
}

#[test]
fn the_critical_path_lies_in_the_slowest_actor_and_its_input_is_full() {
    let trace = Script::chain(3, 100_000).trace();
    let estimator = Estimator::new(&trace, weights(&trace.model, &[100.0, 900.0, 200.0]));
    let mapping = on_cores(&trace.model, &[0, 1, 2]);
    let findings = survey(&estimator, &mapping, &mapping, None).unwrap();
    let shares = findings.actors.iter().map(|it| it.critical).collect_vec();
    assert_near(shares.iter().sum::<f64>() + findings.critical_overhead, findings.predicted, 1e-9);
    assert!(shares[1] > 0.97 * findings.predicted, "{shares:?}");
    let [before, after] = [0, 1].map(|link| findings.channels[link].mean / findings.channels[link].capacity as f64);
    assert!(before > 0.7 && after < 0.3, "{before} {after}");
    assert_eq!(findings.timeline.iter().map(|call| call.firings).sum::<u64>(), 300_000);
}

#[test]
fn the_smallest_buffers_suffice_and_a_token_less_is_a_deadlock() {
    let trace = diamond().trace();
    let estimator = Estimator::new(&trace, weights(&trace.model, &[1.0; 3]));
    let smallest = estimator.smallest_buffers(NEVER).unwrap();
    assert_eq!(smallest, [100, 100, 100]);
    let sized =
        |sizes: &[u64]| Mapping { sizes: sizes.iter().copied().map(Some).collect(), ..on_cores(&trace.model, &[0, 1]) };
    assert!(estimator.predict(&sized(&smallest), NEVER).is_ok());
    let error = estimator.predict(&sized(&[100, 99, 100]), NEVER).unwrap_err();
    assert!(matches!(&error, Error::Deadlock(full) if full == "source.P0 -> join.P0"), "{error}");
}

#[test]
fn tokens_that_nobody_reads_need_room_only_if_their_writer_has_an_effect() {
    for (is_silent, size) in [(true, 1), (false, 990)] {
        let mut script = Script::default();
        let (source, sink) = (script.actor("source", 0, &[&[1]]), script.actor("sink", 1, &[&[1]]));
        script.model.nodes[source].is_silent = is_silent;
        script.link((source, 0), (sink, 0));
        script.call(source, 1, &[(0, 1000)]);
        script.call(sink, 1, &[(0, 10)]);
        let trace = script.trace();
        let estimator = Estimator::new(&trace, weights(&trace.model, &[1.0; 2]));
        assert_eq!(estimator.smallest_buffers(NEVER).unwrap(), [size]);
        let short = Mapping { sizes: vec![Some(500)], ..on_cores(&trace.model, &[0]) };
        assert_eq!(estimator.predict(&short, NEVER).is_ok(), is_silent);
    }
}

#[test]
fn every_firing_is_replayed_under_any_mapping() {
    let mut random = Rng::with_seed(1);
    for _ in 0..40 {
        let (actors, firings) = (random.usize(1..12), random.u64(1..3000));
        let trace = Script::random(actors, firings, &mut random).trace();
        let times = iter::repeat_with(|| random.f64() * 1e4).take(actors).collect_vec();
        let estimator = Estimator::new(&trace, ideal_weights(&trace.model, &times));
        let mut mapping = on_cores(&trace.model, &times.iter().map(|_| random.usize(..4)).collect_vec());
        mapping.sizes.fill_with(|| random.bool().then(|| random.u64(1..500)));
        let (account, path) = Account::of(&estimator, &mapping, NEVER).unwrap();
        for (terms, time) in account.nodes.iter().zip(&times) {
            assert_near(terms.iter().sum(), time * firings as f64, 1e-9);
        }
        let time = estimator.replay(&mapping, Growth::Unsized, &mut (), NEVER).unwrap().time;
        assert_near(path.iter().sum(), time, 1e-9);
        let all = times.iter().sum::<f64>() * firings as f64;
        assert!((0.999 * all / mapping.cores() as f64..1.001 * all).contains(&time));
    }
}

#[test]
fn a_call_leaps_to_where_single_firings_would_stop() {
    let (mut script, mut random) = (Script::default(), Rng::with_seed(2));
    let rates: [&[u64]; 4] = [&[1, 0], &[0, 3], &[2, 2], &[2, 3]];
    script.actor("source", 0, &rates);
    script.model.nodes[0].actions[3].parts = vec![0, 1, 0];
    let runs = iter::repeat_with(|| (random.u64(..4), random.u64(1..4))).take(3000).collect_vec();
    script.call(0, 1, &runs);
    let trace = script.trace();
    let (node, history, times) = (&trace.model.nodes[0], &trace.histories[0], [1.0, 10.0, 100.0, 0.0]);
    let firings = runs.iter().flat_map(|&(action, times)| node.parts(&(action as usize)).repeat(times as usize));
    let (mut firings, work) = (firings.peekable(), history.work(node, &times));
    let (mut cursor, mut found, mut expected, mut time) = (Cursor::default(), [0; 2], [0; 2], 0.0);
    while firings.peek().is_some() {
        let reach = 1 << random.u32(..10);
        let limits = expected.map(|position| position + random.u64(..=reach));
        while let Some(next) =
            firings.next_if(|&it| (0..2).all(|port| expected[port] + rates[it][port] <= limits[port]))
        {
            (expected, time) = ([0, 1].map(|port| expected[port] + rates[next][port]), time + times[next]);
        }
        let wanted = cursor.advance((node, history, &work), &mut found, &limits);
        assert_eq!((found, cursor.work, wanted.is_some()), (expected, time, firings.peek().is_some()));
    }
    assert_eq!(cursor.firings, trace.firings);
}
