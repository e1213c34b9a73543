//! Actors on the GPU, against the double of its driver.

use std::fs;

use fastrand::Rng;
use itertools::Itertools;
use raise_double::{Call, read_log};

use super::{project, xcf};
use crate::double::{DOUBLE, assemble};
use crate::project::{Project, assert_contains};

/// The instances of `offload.Top` that can go to the GPU.
const ABLE: &str = "scale split merge thin total again filter";

/// A network that is built for the GPU as `a.out`, with random bytes in `in`.
struct Built {
    project: Project,
    /// The files of its outputs. What the CPU writes has `.cpu` after each name.
    outputs: &'static str,
}

impl Built {
    fn new(network: &str, bytes: usize, outputs: &'static str) -> Self {
        let (project, mut rng) = (project(), Rng::with_seed(6));
        project.write("in", (0..bytes).map(|_| rng.u8(..)).collect_vec());
        project.write("gpu.xcf", xcf(&[("id='0'", "even"), ("id='gpu'", ABLE)]));
        let expected = outputs.split(' ').map(|name| format!("{name}.cpu")).join(" ");
        project.succeeds(&format!("raise cal build --target=cuda {network} -o a.out; ./a.out in {expected}"));
        Self { project, outputs }
    }

    /// Checks that it writes what the CPU does, and gives its statistics and its calls of the driver.
    #[track_caller]
    fn run(&self, variables: &str, flags: &str) -> (String, Vec<Call>) {
        let (driver, outputs, log) = (DOUBLE.display(), self.outputs, self.project.path("log"));
        fs::remove_file(&log).ok();
        let statistics = self.project.succeeds(&format!(
            "LD_LIBRARY_PATH={driver} DOUBLE_LOG=log RAISE_STATS=1 {variables} timeout 100 ./a.out {flags} in {outputs} 2>&1
             for name in {outputs}; do test -s $name; cmp $name $name.cpu; done"
        ));
        (statistics, read_log(&log).unwrap())
    }
}

fn named<'a>(calls: &'a [Call], prefix: &'a str) -> impl Iterator<Item = &'a Call> {
    calls.iter().filter(move |call| call.name.starts_with(prefix))
}

fn launches<'a>(calls: &'a [Call], kernel: &'a str) -> impl Iterator<Item = &'a Call> {
    named(calls, "cuLaunchKernel").filter(move |call| call.text("kernel").unwrap().starts_with(kernel))
}

#[test]
fn the_transform_crosses_the_bus_once_in_wide_launches() {
    const BLOCKS: usize = 40;
    let built = Built::new("-I cal video.Idct", BLOCKS * 128, "out");
    assert_eq!(built.run("", "").1, []);

    let (statistics, calls) = built.run("", "-m cal/video/Idct.gpu.xcf");
    assert_eq!(statistics.matches(", on the GPU").count(), 3);
    let bytes = |name, pinned| {
        named(&calls, name).filter(move |it| it.number("pinned") == Some(pinned)).map(|it| it.number("bytes").unwrap())
    };
    // Apart from the tokens, only the table of cosines travels, once for each run of a pass.
    let passes = statistics.lines().filter(|line| line.contains("video.Pass in"));
    let runs = passes.filter_map(|line| line.split_once("): ran ")?.1.split(' ').next()?.parse::<u64>().ok());
    for (direction, tables) in [("cuMemcpyHtoD", runs.sum()), ("cuMemcpyDtoH", 0)] {
        assert_eq!(bytes(direction, 1).sum::<u64>(), BLOCKS as u64 * 128 + tables * 256);
        assert_eq!(bytes(direction, 0).count(), 0, "pageable memory might change before it is copied");
    }
    let streams =
        ["gpu_0", "gpu_1", "gpu_2"].map(|actor| launches(&calls, actor).map(|it| it.number("stream")).unique());
    assert!(streams.into_iter().flatten().all_unique());

    // On one thread, how the tokens gather does not depend on time.
    let count =
        |variables| launches(&built.run(variables, "-c 1 -m cal/video/Idct.gpu.xcf").1, "gpu_0_0_loops0").count();
    assert!(count("") < BLOCKS / 8);
    assert_eq!(count("RAISE_GPU_FIRINGS=1"), BLOCKS);

    for network in ["video.Idct", "filters.Downsample", "blocks.Multiply", "offload.Top"] {
        built.project.succeeds(&format!("raise cal build -I . -I cal {network} --target=cuda --emit=ptx -o all.ptx"));
        assert_contains(&built.project.succeeds("cat all.ptx"), ".entry gpu_");
        assemble(&built.project.path("all.ptx")).unwrap();
    }
}

#[test]
fn every_mapping_gives_the_same_tokens() {
    let built = Built::new("offload.Top --config gpu.xcf", 12_000, "out copy");
    let (statistics, calls) = built.run("", "-c 1");
    assert_eq!(statistics.matches(", on the GPU").count(), 7);
    assert!(!statistics.contains("could not confirm"), "{statistics}");
    // `ping` and `pong` are both launched, on streams of their own, before anything waits.
    let later = calls.iter().skip_while(|it| it.text("kernel").is_none_or(|name| !name.starts_with("gpu_1_")));
    let unawaited = later.take_while(|it| it.name != "cuStreamSynchronize").cloned().collect_vec();
    let [ping, pong] = ["gpu_1_0", "gpu_1_1"].map(|it| launches(&unawaited, it).next().unwrap().number("stream"));
    assert_ne!(ping, pong);

    let mut rng = Rng::with_seed(7);
    let spellings = ["id='gpu'", "id='PG'", "id='7' pe='GPU0'", "id='7' code-generator='cuda'"];
    for (spelling, size) in spellings.into_iter().cartesian_product([101, 433, 2100]) {
        let mut names = ABLE.split(' ').collect_vec();
        rng.shuffle(&mut names);
        let (on_cpu, on_gpu) = names.split_at(rng.usize(..5));
        let [on_cpu, gpu] = [[on_cpu, &["even"]].concat().join(" "), on_gpu.join(" ")];
        built.project.write("start.xcf", xcf(&[(spelling, &gpu), ("id='0'", &on_cpu)]));
        built.project.write("sizes.bxdf", format!("<bxdf default-size='{size}'/>"));
        let (statistics, _) = built.run("", "-m start.xcf -m sizes.bxdf");
        assert_eq!(statistics.matches(", on the GPU").count(), on_gpu.len());
        assert!(!statistics.contains("could not confirm"), "{statistics}");
    }
}

#[test]
fn after_any_failure_the_cpu_gives_the_same_tokens() {
    let built = Built::new("offload.Top", 12_000, "out copy");
    built.project.write("sizes.bxdf", "<bxdf default-size='700'/>");
    let explains = |variables: &str, flags: &str, claim: &str| {
        let (statistics, _) = built.run(variables, &format!("-m gpu.xcf -m sizes.bxdf {flags}"));
        assert_contains(&statistics, &format!("could not confirm that {claim}"));
        statistics
    };
    // The driver that a machine may have finds no device either.
    explains("LD_LIBRARY_PATH= CUDA_VISIBLE_DEVICES=", "", "");
    explains("DOUBLE_DEVICES=0", "", "a GPU is present");
    explains("RAISE_GPU=never", "", "RAISE_GPU allows the GPU");
    for bytes in [1000, 30_000, 200_000] {
        explains(&format!("DOUBLE_MEMORY={bytes}"), "", "the GPU has enough memory");
    }
    for (function, claim, calls) in [
        ("cuMemHostRegister", "enough memory can be pinned", &[1, 3][..]),
        ("cuMemHostAlloc", "enough memory can be pinned", &[1, 4]),
        ("cuMemAlloc", "the GPU has enough memory", &[1, 4, 9]),
        ("cuStreamCreate", "the GPU can be used", &[1, 4]),
        ("cuModuleLoadData", "the driver compiles the kernels", &[1]),
        ("cuLaunchKernel", "a kernel can be launched", &[1, 5, 30, 80]),
        ("cuMemcpyHtoDAsync", "the ", &[1, 4, 9]),
        ("cuMemcpyDtoHAsync", "the ", &[1, 2, 3, 5, 9]),
        ("cuMemcpyDtoDAsync", "the tokens can be copied", &[1, 3, 6]),
        ("cuStreamSynchronize", "", &[1, 9, 25, 60]),
    ] {
        for (call, flags) in calls.iter().cartesian_product(["", "-c 1"]) {
            explains(&format!("DOUBLE_FAIL={function}:{call}"), flags, claim);
        }
    }
    let faults = (1..90).step_by(4).zip(["", "-c 1"].into_iter().cycle());
    let statistics = faults.map(|(launch, flags)| explains(&format!("DOUBLE_FAIL=fault:{launch}"), flags, "")).join("");
    assert_contains(&statistics, "the CPU computed lost tokens again");
}

#[test]
fn a_library_takes_a_mapping_and_goes_on_in_a_forked_child() {
    let project = project();
    // A sum of what comes out, with a fork while there are tokens between the actors.
    project.write(
        "main.c",
        r#"#include <stdio.h>
        #include <sys/wait.h>
        #include <unistd.h>
        #include "idct.h"
        int main(int argc, char **argv) {
          video_Idct *idct = video_Idct_init(argc, argv);
          int16_t tokens[64 * 3];
          for (int i = 0; i < 64 * 3; i++) tokens[i] = i * i % 97 - 48;
          video_Idct_push_In(idct, tokens, 64 * 3);
          for (int round = 0; round < 2; round++) video_Idct_step(idct);
          if (fork()) wait(NULL);
          unsigned sum = 0, total = 0;
          for (int busy = 1; busy;) {
            busy = video_Idct_step(idct) > 0;
            int count = video_Idct_pop_Out(idct, tokens, 64);
            for (int i = 0; i < count; i++) sum = sum * 31 + tokens[i], total++, busy = 1;
          }
          printf("%u %u\n", total, sum);
          video_Idct_destroy(idct);
        }"#,
    );
    project
        .write("narrow.bxdf", "<bxdf><connection source='clip' source-port='Out' target-port='Out' size='8'/></bxdf>");
    let expected = project.succeeds(
        "raise cal build -I cal video.Idct --target=cuda -o libidct.a
         gcc -Wall -Werror main.c libidct.a -lm -pthread; ./a.out",
    );
    assert!(expected.starts_with("192 "), "{expected}");
    let driver = DOUBLE.display();
    let run = format!("LD_LIBRARY_PATH={driver} ./a.out -v 1 -m cal/video/Idct.gpu.xcf -m narrow.bxdf 2>statistics");
    assert_eq!(project.succeeds(&run), expected);
    let statistics = project.succeeds("cat statistics");
    assert_contains(&statistics, "lost tokens again: could not confirm that this process was not forked");
}

#[test]
fn a_long_action_of_small_functions_is_one_launch() {
    let (statistics, calls) = Built::new("offload.Stir", 800, "out").run("RAISE_GPU=always", "-c 1");
    assert_contains(&statistics, "offload.Stir in action (GPU: kernels): ran");
    assert_eq!(launches(&calls, "").map(|it| it.text("kernel")).unique().count(), 1);
}

#[test]
fn a_token_may_choose_between_loops() {
    let (_, calls) = Built::new("offload.Choose", 1600, "out").run("RAISE_GPU=always", "-c 1");
    assert!((1..20).contains(&launches(&calls, "").count()), "{calls:?}");
}

#[test]
fn a_line_of_input_is_answered_before_the_next() {
    let built = Built::new("offload.Scale -D BY=1", 4, "out");
    let driver = DOUBLE.display();
    built.project.succeeds(&format!(
        "mkfifo question answer
         LD_LIBRARY_PATH={driver} RAISE_GPU=always DOUBLE_LOG=log timeout 100 ./a.out question answer &
         exec 3>question 4<answer
         for turn in 1 2 3; do printf abcd >&3; test $(head -c 4 <&4) = bbcd; done
         exec 3>&-; wait $!; test $(grep -c cuLaunchKernel log) = 3",
    ));
}

#[test]
fn an_actor_that_cannot_go_is_reported_with_its_reason() {
    let project = Project::new();
    project.write(
        "stay.cal",
        "external function outside(int x) --> int end
         actor Calls() int In ==> int Out : action In:[x] ==> Out:[outside(x)] end end
         actor Hashes() int In ==> int Out : int h := 0; action In:[x] ==> Out:[h] do h := 31 * h + x; end end
         actor Drops() int In ==> int Out : action In:[x] ==> Out:[x] guard x > 0 end end
         network Stay() int In ==> int Out : entities calls = Calls(); hashes = Hashes(); drops = Drops();
         structure In --> calls.In; calls.Out --> hashes.In; hashes.Out --> drops.In; drops.Out --> Out; end",
    );
    project.write("outside.c", "int outside(int x) { return x; }");
    project.write("all.xcf", xcf(&[("id='gpu'", "calls hashes drops")]));
    let built = project.succeeds("raise cal build Stay outside.c --target=cuda --config all.xcf 2>&1");
    let started = project.succeeds("echo 123 >in; ./Stay in expected; ./Stay -m all.xcf in out 2>&1; cmp out expected");
    let explained = project.succeeds("raise explain --target=cuda stay.cal");
    for (name, line, reason) in [
        ("calls", 1, "it calls `outside`, which is outside CAL"),
        ("hashes", 3, "no loop has independent iterations"),
        ("drops", 4, "no action has a loop, or fires again and again without a guard"),
    ] {
        let warning = format!("`{name}` cannot go to the GPU: {reason}");
        assert_contains(&built, &format!("{warning}\n --> stay.cal:{line}:"));
        assert_contains(&started, &format!("{warning} (stay.cal:{line})"));
        assert_contains(&explained, reason);
    }
    let for_cpu =
        project.succeeds("raise cal build Stay outside.c --config all.xcf 2>&1; ./Stay in out; cmp out expected");
    assert_contains(&for_cpu, "build with `--target=cuda`");
}
