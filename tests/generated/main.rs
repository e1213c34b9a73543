//! Generates loop nests, and checks that `raise-cc` gives the bits that gcc gives.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `FUZZ_SEED` | Decides every nest and every argument |
//! | `FUZZ_COUNT` | How many nests |
//! | `FUZZ_FIRST` | The number of the first, so that a part of a run can be repeated |
//! | `FUZZ_GPU=1` | Every file, and not one in five, also runs on the double of a GPU |
//! | `FUZZ_JOBS` | How many files are built at once; by default, one for each core |
//! | `FUZZ_SHRINK` | How many failures are shrunk; all are saved |
//!
//! A recipe says what a nest computes, and the builder spells it and may mutate one thing. An interpreter then keeps
//! the calls whose behaviour is defined. In relaxed mode, floating point must also be exact in any order.

mod builder;
mod calls;
mod case;
mod choices;
mod compare;
#[path = "../support/gpu.rs"]
#[allow(dead_code, reason = "other tests use more of it")]
mod gpu;
mod interpret;
#[path = "../support/libraries.rs"]
#[allow(dead_code, reason = "other tests use more of it")]
mod libraries;
mod print;
mod recipes;
mod shrink;
mod tree;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, fs, thread};

use itertools::Itertools;

use crate::case::Case;
use crate::compare::{Agreement, Bench, Fault, Setting};

const NESTS_PER_FILE: u64 = 20;

fn variable(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

fn setting(file: u64) -> Setting {
    let flags: &[&str] = match file % 11 {
        2 => &["-mno-avx"],
        5 => &["-march=native", "-mno-avx512f"],
        7 => &["-march=native", "-fwrapv", "-fno-strict-aliasing"],
        _ => &["-march=native"],
    };
    let gpu = file % 5 == 1 || variable("FUZZ_GPU", 0) == 1;
    Setting { gpu, relaxed: file % 3 == 1, always: file % 13 != 12, flags, threads: [3, 2, 4, 1][file as usize % 4] }
}

struct Run {
    seed: u64,
    bench: Bench,
    to_shrink: u64,
    failures: AtomicU64,
    agreements: Mutex<Vec<Agreement>>,
}

impl Run {
    fn check(&self, numbers: &[u64]) {
        let setting = setting(numbers[0] / NESTS_PER_FILE);
        let cases = numbers.iter().map(|number| Case::new(self.seed, *number, setting.relaxed)).collect_vec();
        for (verdict, case) in self.bench.compare(&cases, setting).into_iter().zip(cases) {
            match verdict {
                Ok(agreement) => self.agreements.lock().unwrap().push(agreement),
                Err(fault) => self.save(case, setting, fault),
            }
        }
    }

    fn save(&self, mut case: Case, setting: Setting, mut fault: Fault) {
        if self.failures.fetch_add(1, Ordering::Relaxed) < self.to_shrink {
            (case, fault) = shrink::shrink(&self.bench, setting, case, fault);
        }
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("seed{}_{}.c", self.seed, case.name));
        fs::write(&path, compare::standalone(&case, setting, &fault)).unwrap();
        println!("{}: {}", path.display(), fault.details);
    }
}

#[test]
fn generated_nests_give_the_bits_of_gcc() {
    let (first, count) = (variable("FUZZ_FIRST", 0), variable("FUZZ_COUNT", 60));
    let run = Run {
        seed: variable("FUZZ_SEED", 1),
        bench: Bench::new(),
        to_shrink: variable("FUZZ_SHRINK", 3),
        failures: AtomicU64::new(0),
        agreements: Mutex::default(),
    };
    let numbers = (first..first + count).collect_vec();
    let files = Mutex::new(numbers.chunk_by(|a, b| a / NESTS_PER_FILE == b / NESTS_PER_FILE));
    let next = || files.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..variable("FUZZ_JOBS", thread::available_parallelism().map_or(1, |cores| cores.get() as u64)) {
            scope.spawn(|| std::iter::from_fn(next).for_each(|numbers| run.check(numbers)));
        }
    });

    let (agreements, failures) = (run.agreements.into_inner().unwrap(), run.failures.into_inner());
    let fast = agreements.iter().filter(|nest| nest.ran_a_kernel).count() as u64;
    let declined = agreements.iter().filter(|nest| nest.declined).count();
    let calls: usize = agreements.iter().map(|nest| nest.calls).sum();
    println!("seed {}: {count} nests, {calls} calls, {failures} failures", run.seed);
    println!("{fast} nests took the fast path, and a guard declined a call of {declined}");
    let notes: BTreeMap<_, _> =
        agreements.iter().flat_map(|nest| nest.notes.iter().unique()).counts().into_iter().collect();
    notes.iter().for_each(|(note, nests)| println!("{nests:6} {note}"));
    assert_eq!(failures, 0, "the files named above show the failures");
    assert!(2 * fast >= count, "fewer than half of the nests took the fast path");
}
