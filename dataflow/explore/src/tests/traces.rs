//! The file of a trace.

use super::*;
use crate::Error;
use crate::trace::dependences;

fn error(bytes: &[u8]) -> Error {
    Trace::read(bytes).err().expect("the trace is faulty")
}

#[test]
fn a_trace_that_is_cut_anywhere_is_truncated() {
    let bytes = Script::chain(3, 1000).bytes();
    for length in 0..bytes.len() {
        assert!(matches!(error(&bytes[..length]), Error::Truncated { .. }), "at {length}");
    }
    assert_eq!(error(&bytes[..bytes.len() - 1]).to_string(), "the trace is truncated, after 3000 firings");
}

#[test]
fn other_faults_are_named() {
    assert_eq!(error(b"raise trace 2\n").to_string(), "it is a trace of version 2, and this release reads version 1");
    assert!(matches!(error(b"<?xml version='1.0'?>\n"), Error::NotATrace));
    let damaged = |node, runs: &[(u64, u64)]| {
        let mut script = Script::chain(2, 5);
        script.call(node, 1, runs);
        error(&script.bytes()).to_string()
    };
    assert_eq!(damaged(1, &[(0, 1)]), "the trace is damaged: after 10 firings, a token is read before it is written");
    assert!(damaged(2, &[]).ends_with("names no actor"));
    assert!(damaged(0, &[(1, 1)]).ends_with("names no action"));
    assert!(damaged(0, &[(0, 1 << 60)]).ends_with("too large"));
    assert!(error(&Script::chain(2, 5).bytes().repeat(2)).to_string().ends_with("data follows its end"));
}

#[test]
fn any_changed_byte_is_noticed() {
    let bytes = Script::chain(2, 5).bytes();
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 1;
        assert!(Trace::read(&changed[..]).is_err(), "at {at}");
    }
}

#[test]
fn a_faulty_writer_gets_an_error_or_a_trace_that_can_be_replayed() {
    let mut random = Rng::with_seed(3);
    let (bytes, mut read) = (Script::random(4, 20, &mut random).unsealed(), 0);
    for _ in 0..20_000 {
        let (mut changed, at) = (bytes.clone(), random.usize(..bytes.len()));
        changed[at] = if bytes[at].is_ascii_digit() { random.u8(b'0'..=b'9') } else { random.u8(..0x80) };
        let changed = sealed(changed);
        let Ok(trace) = Trace::read(&changed[..]) else { continue };
        let estimator = Estimator::new(&trace, weights(&trace.model, &[1.0; 4]));
        assert!(estimator.predict(&on_cores(&trace.model, &[0, 1]), NEVER).unwrap().is_finite());
        let mut firings = 0;
        let count = |_: &dependences::Firing| {
            firings += 1;
            Ok(())
        };
        dependences::for_each(&changed[..], count).unwrap();
        assert_eq!(firings, trace.firings);
        read += 1;
    }
    assert!(read > 100, "only {read} were read");
}

#[test]
fn a_write_follows_every_read_since_the_last() {
    let mut script = Script::default();
    script.actor("source", 0, &[&[0], &[0], &[0]]);
    script.model.nodes[0].actions[0].reads = vec!["v".into()];
    script.model.nodes[0].actions[2].writes = vec!["v".into()];
    script.call(0, 1, &[(0, 2), (1, 1), (0, 1), (2, 1)]);
    let mut last = Vec::new();
    let note = |firing: &dependences::Firing| {
        last = firing.after.iter().map(|it| it.firing).collect();
        Ok(())
    };
    dependences::for_each(&script.bytes()[..], note).unwrap();
    assert_eq!(last, [0, 1, 3]);
}

#[test]
fn the_times_of_whole_calls_give_those_of_actions() {
    let (mut script, mut random) = (Script::default(), Rng::with_seed(4));
    script.actor("source", 0, &[&[1], &[1]]);
    for _ in 0..500 {
        let (cheap, dear) = (random.u64(1..200), random.u64(1..20));
        script.call(0, 300 + 10 * cheap + 400 * dear, &[(0, cheap), (1, dear)]);
    }
    let found = &script.trace().proportions[0];
    assert_near(found[0], 10.0, 0.1);
    assert_near(found[1], 400.0, 0.02);
}
