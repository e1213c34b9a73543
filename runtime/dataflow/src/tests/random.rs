//! Random networks, whose actors have rates that depend on their data, against queues without bounds.

use std::collections::VecDeque;

use fastrand::Rng;

use super::Plan;
use super::actors::{Tape, model, primed};

/// An actor whose next rates, and whose tokens, depend on all that it has read.
#[derive(Clone)]
struct Mixer {
    inputs: Vec<usize>,
    outputs: Vec<usize>,
    zeros: usize,
    firings: usize,
    hash: u32,
}

impl Mixer {
    /// Inputs first. Each is from 0 to the port's window.
    fn rates(&self) -> Vec<usize> {
        let windows = self.inputs.iter().chain(&self.outputs).enumerate();
        windows.map(|(port, window)| (self.hash.rotate_left(5 * port as u32) >> 8) as usize % (window + 1)).collect()
    }

    fn mix(&mut self, token: u32) -> u32 {
        self.hash = (self.hash.rotate_left(13) ^ token).wrapping_mul(0x9e37_79b1).wrapping_add(1);
        self.hash
    }

    fn end_firing(&mut self) {
        self.firings -= 1;
        self.mix(self.firings as u32);
    }
}

/// An actor and one of its ports.
type End = (usize, usize);

struct Case {
    mixers: Vec<Mixer>,
    /// From an output to an input. Besides, a sink reads every output.
    links: Vec<(End, End)>,
}

impl Case {
    fn new(random: &mut Rng, firings: usize) -> Self {
        let (mut mixers, mut links) = (Vec::new(), Vec::new());
        let (count, widest) = (random.usize(2..10), random.choice([1, 3, 17, 70]).unwrap());
        for index in 0..count {
            let (inputs, outputs) = (random.usize(0..=index.min(2)), random.usize(1..3));
            let [inputs, outputs] =
                [inputs, outputs].map(|ports| (0..ports).map(|_| random.usize(1..=widest)).collect());
            let (zeros, firings) = (random.usize(..300), random.usize(firings / 8..firings));
            mixers.push(Mixer { inputs, outputs, zeros, firings, hash: random.u32(..) });
        }
        for (reader, mixer) in mixers.iter().enumerate() {
            for input in 0..mixer.inputs.len() {
                let writer = match random.u8(..16) {
                    0 => continue,
                    1 | 2 => random.usize(..count),
                    _ => random.usize(..reader),
                };
                links.push(((writer, random.usize(..mixers[writer].outputs.len())), (reader, input)));
            }
        }
        Self { mixers, links }
    }

    /// All that each output sends.
    fn expected(&self) -> Vec<Vec<u32>> {
        let mut mixers = self.mixers.clone();
        let mut queues: Vec<_> = mixers.iter().map(|mixer| vec![VecDeque::new(); mixer.inputs.len()]).collect();
        let mut sent: Vec<_> = mixers.iter().map(|mixer| vec![Vec::new(); mixer.outputs.len()]).collect();
        let mut send = |queues: &mut Vec<Vec<VecDeque<u32>>>, from: End, token| {
            sent[from.0][from.1].push(token);
            self.links.iter().filter(|link| link.0 == from).for_each(|(_, to)| queues[to.0][to.1].push_back(token));
        };
        for (index, mixer) in mixers.iter().enumerate() {
            (0..mixer.zeros).for_each(|_| send(&mut queues, (index, 0), 0));
        }
        let mut has_fired = true;
        while std::mem::take(&mut has_fired) {
            for (index, mixer) in mixers.iter_mut().enumerate().filter(|(_, mixer)| mixer.firings > 0) {
                let rates = mixer.rates();
                let (reads, writes) = rates.split_at(mixer.inputs.len());
                if queues[index].iter().zip(reads).all(|(queue, &rate)| queue.len() >= rate) {
                    for (queue, &rate) in queues[index].iter_mut().zip(reads) {
                        queue.drain(..rate).for_each(|token| _ = mixer.mix(token));
                    }
                    for (port, &rate) in writes.iter().enumerate() {
                        (0..rate).for_each(|_| send(&mut queues, (index, port), mixer.mix(0)));
                    }
                    mixer.end_firing();
                    has_fired = true;
                }
            }
        }
        sent.concat()
    }

    /// A sink's channel may be of any size, since it always drains. The others get one if `are_sized`.
    fn run(&self, random: &mut Rng, mut plan: Plan, are_sized: bool, threads: &str) -> (Vec<Vec<u32>>, Option<String>) {
        let mut tapes = Vec::new();
        for (index, original) in self.mixers.iter().enumerate() {
            let mut mixer = original.clone();
            let actor = model(&original.inputs, &original.outputs, move |ports| {
                let rates = mixer.rates();
                if mixer.firings == 0 || !ports.iter_mut().zip(&rates).all(|(port, &rate)| port.has(rate)) {
                    return false;
                }
                for (position, (port, rate)) in ports.iter_mut().zip(rates).enumerate() {
                    match position < mixer.inputs.len() {
                        true => port.take(rate).iter().for_each(|&token| _ = mixer.mix(token)),
                        false => port.take(rate).fill_with(|| mixer.mix(0)),
                    }
                }
                mixer.end_firing();
                true
            });
            plan.add(&format!("m{index}"), primed(actor, original.zeros));
            for port in 0..original.outputs.len() {
                let (tape, capacity) = (Tape::default(), random.bool().then(|| random.usize(1..100)));
                plan.add(&format!("s{index}_{port}"), tape.sink());
                plan.sized_link(&format!("m{index}.out{port}"), &format!("s{index}_{port}.in0"), capacity);
                tapes.push(tape);
            }
        }
        for ((writer, output), (reader, input)) in &self.links {
            let capacity = are_sized.then(|| random.usize(1..2000));
            plan.sized_link(&format!("m{writer}.out{output}"), &format!("m{reader}.in{input}"), capacity);
        }
        let failure = plan.run(&["-c", threads]).err();
        (tapes.iter().map(Tape::tokens).collect(), failure)
    }
}

/// Checks some seeds, and says how many of their runs ended normally.
fn check(seeds: std::ops::Range<u64>, are_sized: bool, threads: &str, partitions: fn(&mut Rng) -> Vec<usize>) -> usize {
    let ends_normally = |&seed: &u64| {
        let random = &mut Rng::with_seed(seed);
        let case = Case::new(random, 2000);
        let partitions = partitions(random);
        let (sent, failure) = case.run(random, Plan { partitions, ..Plan::default() }, are_sized, threads);
        let expected = case.expected();
        assert!(failure.as_ref().is_none_or(|message| message.starts_with("deadlock")), "seed {seed}: {failure:?}");
        // Only a size that was given may cost tokens, and then the report says so.
        if failure.as_ref().is_some_and(|message| are_sized && message.contains("its size was given")) {
            assert!(expected.iter().zip(&sent).all(|(all, some)| all.starts_with(some)), "seed {seed}");
        } else {
            assert!(sent == expected, "seed {seed}: {failure:?}");
        }
        failure.is_none()
    };
    seeds.filter(ends_normally).count()
}

fn scattered(random: &mut Rng) -> Vec<usize> {
    let threads = random.usize(2..9);
    (0..30).map(|_| random.usize(..threads)).collect()
}

#[test]
fn one_thread_gives_what_unbounded_queues_do() {
    assert!(check(0..40, false, "1", |_| Vec::new()) > 20);
}

#[test]
fn any_partitions_give_the_same() {
    assert!(check(100..140, false, "8", scattered) > 20);
}

#[test]
fn automatic_mapping_gives_the_same() {
    assert!(check(200..240, false, "4", |_| Vec::new()) > 20);
}

#[test]
fn given_sizes_give_the_same_or_a_deadlock() {
    assert!((5..35).contains(&check(300..340, true, "8", scattered)));
}
