//! When a network ends, and what it reports.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::thread;

use super::Plan;
use super::actors::{Tape, adder, counter, decimator, head, model, primed, relay};

/// Runs a plan on one thread, on three partitions and with automatic mapping, and gives what `sink` reads.
fn run(build: impl Fn(&mut Plan)) -> (Vec<u32>, Result<(), String>) {
    let [alone, mapped, automatic] =
        [(vec![], "1"), (vec![0, 1, 2], "3"), (vec![], "3")].map(|(partitions, threads)| {
            let (mut plan, tape) = (Plan { partitions, ..Plan::default() }, Tape::default());
            build(plan.add("sink", tape.sink()));
            let result = plan.run(&["-c", threads]);
            (tape.tokens(), result)
        });
    assert!(alone == mapped && alone == automatic);
    alone
}

fn accumulator(plan: &mut Plan, delay: usize) {
    plan.add("count", counter(5)).add("add", adder()).add("delay", primed(relay(), delay));
    plan.link("count.out0", "add.in0").link("add.out0", "delay.in0").link("delay.out0", "add.in1");
    plan.link("add.out0", "sink.in0");
}

#[test]
fn a_cycle_ends_with_its_input() {
    assert_eq!(run(|plan| accumulator(plan, 1)), (vec![0, 1, 3, 6, 10], Ok(())));
}

#[test]
fn a_cycle_without_a_token_is_a_deadlock() {
    let report = "deadlock of 2 actors
  add waits for 1 token on delay.out0 -> add.in1, which holds 0
  delay waits for 1 token on add.out0 -> delay.in0, which holds 0
  count.out0 -> add.in0 holds 5 tokens";
    assert_eq!(run(|plan| accumulator(plan, 0)), (vec![], Err(report.into())));
}

/// The adder reads one token in 10,000 on one side, and every token on the other.
fn uneven_paths(plan: &mut Plan, capacity: Option<usize>) {
    plan.add("count", counter(30_000)).add("thin", decimator(10_000)).add("add", adder());
    plan.link("count.out0", "thin.in0").link("thin.out0", "add.in0").link("add.out0", "sink.in0");
    plan.sized_link("count.out0", "add.in1", capacity);
}

#[test]
fn a_channel_without_a_size_grows_to_end_a_deadlock() {
    assert_eq!(run(|plan| uneven_paths(plan, None)), (vec![9_999, 20_000, 30_001], Ok(())));
}

#[test]
fn a_channel_with_a_size_keeps_it() {
    let report = "deadlock of 3 actors
  count waits for room for 1 token on count.out0 -> add.in1, which holds 8 of 8 (its size was given)
  thin waits for 1 token on count.out0 -> thin.in0, which holds 0
  add waits for 1 token on thin.out0 -> add.in0, which holds 0";
    assert_eq!(run(|plan| uneven_paths(plan, Some(8))), (vec![], Err(report.into())));
}

fn beside_a_reader_that_stops(plan: &mut Plan, capacity: Option<usize>) {
    plan.add("count", counter(100_000)).add("head", head(2));
    plan.link("count.out0", "sink.in0").sized_link("count.out0", "head.in0", capacity);
}

#[test]
fn a_reader_that_stops_does_not_starve_another() {
    assert!(run(|plan| beside_a_reader_that_stops(plan, None)) == ((0..100_000).collect(), Ok(())));
}

#[test]
fn starving_through_a_given_size_is_reported() {
    let report = "deadlock of 2 actors
  count waits for room for 1 token on count.out0 -> head.in0, which holds 3 of 3 (its size was given)
  sink waits for 1 token on count.out0 -> sink.in0, which holds 0";
    assert_eq!(run(|plan| beside_a_reader_that_stops(plan, Some(3))), (vec![0, 1, 2, 3, 4], Err(report.into())));
}

#[test]
fn an_endless_source_ends_when_no_sink_needs_it() {
    let result = run(|plan| {
        plan.add("count", counter(u32::MAX)).add("head", head(3)).add("relay", relay()).add("add", adder());
        plan.sized_link("count.out0", "head.in0", Some(4)).link("count.out0", "relay.in0");
        plan.link("head.out0", "add.in0").link("relay.out0", "add.in1").link("add.out0", "sink.in0");
    });
    assert_eq!(result, (vec![0, 2, 4], Ok(())));
}

#[test]
fn a_silent_source_without_readers_is_not_run() {
    let result = run(|plan| {
        plan.add("dangling", model(&[], &[1], |_| unreachable!()).with("silent"));
        plan.add("count", counter(3).with("silent")).link("count.out0", "sink.in0");
    });
    assert_eq!(result, (vec![0, 1, 2], Ok(())));
}

#[test]
fn unconnected_and_unused_ports_hold_nothing_up() {
    let result = run(|plan| {
        plan.add("count", counter(50_000)).add("open", relay()).add("deaf", model(&[0], &[], |_| false));
        plan.add("unfed", adder());
        plan.link("count.out0", "sink.in0").sized_link("count.out0", "open.in0", Some(7));
        plan.sized_link("count.out0", "deaf.in0", Some(1));
    });
    assert!(result == ((0..50_000).collect(), Ok(())));
}

#[test]
fn an_actor_that_fires_to_no_effect_lets_the_network_end() {
    let result = run(|plan| {
        let mut idler = relay();
        let mut behaviour = idler.behaviour;
        idler.behaviour = Box::new(move |ports| behaviour(ports) | 1);
        plan.add("count", counter(20_000)).add("idler", idler);
        plan.link("count.out0", "idler.in0").link("idler.out0", "sink.in0");
    });
    assert!(result == ((0..20_000).collect(), Ok(())));
}

#[test]
fn one_token_goes_round_many_threads() {
    let result = run(|plan| {
        plan.add("head", primed(head(2_000), 1)).add("first", relay()).add("second", relay());
        plan.link("head.out0", "first.in0").link("first.out0", "second.in0").link("second.out0", "head.in0");
        plan.link("second.out0", "sink.in0");
    });
    assert_eq!(result, (vec![0; 2_001], Ok(())));
}

#[test]
fn a_chain_of_7500_actors_passes_every_token() {
    let result = run(|plan| {
        plan.add("a0", counter(20));
        for index in 1..7_500 {
            plan.add(&format!("a{index}"), relay()).link(&format!("a{}.out0", index - 1), &format!("a{index}.in0"));
        }
        plan.link("a7499.out0", "sink.in0");
    });
    assert_eq!(result, ((0..20).collect(), Ok(())));
}

#[test]
fn a_partition_is_a_thread_unless_fewer_are_allowed() {
    for (arguments, expected) in [(&[][..], 5), (&["-c", "2"], 2), (&["-c1"], 1)] {
        let mut plan = Plan { partitions: vec![0, 3, 4, 9, 20], ..Plan::default() };
        let threads = Arc::new(Mutex::new(HashSet::new()));
        for index in 0..5 {
            let threads = threads.clone();
            let note = move |_: &mut _| threads.lock().unwrap().insert(thread::current().id());
            plan.add(&format!("a{index}"), model(&[], &[], note));
        }
        plan.run(arguments).unwrap();
        assert_eq!(threads.lock().unwrap().len(), expected);
    }
}

#[test]
fn a_paced_source_has_no_token_in_flight_when_it_fires() {
    let (mut plan, tape, in_flight) = (Plan { may_exit: true, ..Plan::default() }, Tape::default(), Tape::default());
    let (arrived, noted, mut sent) = (tape.clone(), in_flight.clone(), 0);
    let source = model(&[], &[1], move |ports| {
        let fires = sent < 100 && ports[0].has(1);
        if fires {
            noted.push(sent - arrived.tokens().len() as u32);
            ports[0].take(1)[0] = sent;
            sent += 1;
        }
        fires
    });
    plan.add("source", source.with("serial")).add("relay", relay()).add("sink", tape.sink());
    plan.link("source.out0", "relay.in0").link("relay.out0", "sink.in0").run(&[]).unwrap();
    assert_eq!((tape.tokens(), in_flight.tokens()), ((0..100).collect(), vec![0; 100]));
}

#[test]
fn an_actor_gets_the_stack_that_it_asks_for() {
    const BYTES: usize = 24 << 20;
    let result = run(|plan| {
        let mut is_done = false;
        let actor = model(&[], &[1], move |ports| {
            if !std::mem::replace(&mut is_done, true) {
                ports[0].take(1)[0] = std::hint::black_box(&mut [7u8; BYTES])[BYTES - 1].into();
            }
            false
        });
        plan.add("deep", actor.with(&format!("stack\t{BYTES}"))).link("deep.out0", "sink.in0");
    });
    assert_eq!(result, (vec![7], Ok(())));
}
