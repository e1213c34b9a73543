//! The runtime by itself. `programs/runtime.c` has the scenarios.

use crate::project::{Project, assert_contains};

fn built() -> Project {
    let project = Project::new();
    project.write("runtime.s", include_str!(concat!(env!("OUT_DIR"), "/runtime.s")));
    project.succeeds("gcc -O1 -Wall runtime.c runtime.s -lm");
    project
}

macro_rules! scenarios {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            built().succeeds(concat!("RAISE_NUM_THREADS=4 ./a.out ", stringify!($name)));
        }
    )*};
}

scenarios! {
    each_task_once many_callers sleeps_and_retires thread_state signals fork exit_in_task main_exits_first
    without_memory scratch caches
}

#[test]
fn a_library_can_be_unloaded_while_its_workers_are_alive() {
    built()
        .succeeds("gcc -shared -fPIC runtime.c runtime.s -o lib.so -lm; RAISE_NUM_THREADS=4 ./a.out unload ./lib.so");
}

#[test]
fn the_environment_outranks_affinity() {
    let project = built();
    for (environment, threads) in [
        ("", "1"),
        ("OMP_NUM_THREADS=5,2", "5"),
        ("OMP_NUM_THREADS=5 RAISE_NUM_THREADS=3", "3"),
        ("OMP_NUM_THREADS=many RAISE_NUM_THREADS=0", "1"),
        ("RAISE_NUM_THREADS=100000", "1024"),
    ] {
        assert_eq!(project.succeeds(&format!("{environment} ./a.out pinned_threads")), threads, "{environment}");
    }
}

#[test]
fn the_instruction_set_can_only_be_lowered() {
    let project = built();
    let best: u8 = project.succeeds("./a.out best_isa").parse().unwrap();
    for (name, cap) in [("baseline", 0), ("avx2", 1), ("avx512", 2), ("", 2)] {
        assert_eq!(project.succeeds(&format!("RAISE_ISA={name} ./a.out isa")), best.min(cap).to_string());
    }
}

#[test]
fn statistics_come_once_and_only_on_request() {
    let project = built();
    project.succeeds("RAISE_NUM_THREADS=2 ./a.out stats");
    let report = project.succeeds("RAISE_NUM_THREADS=2 RAISE_STATS=1 ./a.out stats 2>&1");
    let [ran, declined] = report.lines().collect::<Vec<_>>()[..] else { panic!("{report}") };
    assert_contains(ran, "raise: a.c:1 in f (gemm): ran 3 times, ");
    assert_eq!(
        declined,
        "raise: a.c:1 in f (gemm): declined 1 time, could not confirm that `a` and `c` do not overlap"
    );
}

#[test]
fn it_needs_nothing_but_libc() {
    built().succeeds("gcc -shared -nostdlib -Wl,--no-undefined runtime.s -lc");
}
