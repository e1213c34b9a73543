//! When the GPU is used, what is copied, and every way to fail. `tests/programs/cases/gpu` checks what it computes.

use std::sync::LazyLock;

use raise_double::{Call, Libraries, install, read_log};

use crate::double::{DOUBLE, assemble};
use crate::project::{Project, assert_contains};

static OBJECT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let project = Project::new();
    project.succeeds("raise-cc --raise-target=cuda -O2 -march=native -fno-strict-aliasing -fPIC -c offload.c");
    project.read("offload.o")
});

struct Run {
    statistics: String,
    calls: Vec<Call>,
}

impl Run {
    fn named<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a Call> {
        self.calls.iter().filter(move |call| call.name.starts_with(prefix))
    }

    fn numbers(&self, prefix: &str, key: &str) -> Vec<u64> {
        self.named(prefix).map(|call| call.number(key).unwrap()).collect()
    }
}

/// With `a.out`, and a `plain` program to compare it with.
fn project() -> Project {
    let project = Project::new();
    project.write("offload.o", &*OBJECT);
    project.succeeds("gcc offload.o; gcc -O3 -fno-strict-aliasing offload.c -o plain");
    project
}

/// The result must be right, whatever the settings.
#[track_caller]
fn run(project: &Project, settings: &str, work: &str) -> Run {
    let double = format!("LD_LIBRARY_PATH={} DOUBLE_LOG=log RAISE_STATS=1", DOUBLE.display());
    let output = project.succeeds(&format!("rm -f log; {double} {settings} ./a.out {work} 2>statistics"));
    assert_eq!(output, project.succeeds(&format!("./plain {work}")), "{settings}");
    let statistics = String::from_utf8(project.read("statistics")).unwrap();
    Run { statistics, calls: read_log(&project.path("log")).unwrap() }
}

#[test]
fn arrays_stay_on_the_device_and_only_what_is_needed_moves() {
    let project = project();
    let steps = run(&project, "RAISE_GPU=always", "steps 32");
    assert_eq!(steps.named("cuLaunchKernel").count(), 40);
    assert_eq!(steps.numbers("cuMemcpyHtoD", "bytes"), [4096]);
    assert_eq!(steps.numbers("cuMemcpyDtoH", "bytes"), [4096, 4096]);
    assert_eq!(steps.named("cuStreamSynchronize").count(), 1);

    let chain = run(&project, "RAISE_GPU=always", "chain 64");
    let work = ["m", "n", "k"].map(|size| chain.numbers("cublasSgemm", size));
    assert_eq!(work, [[4, 4], [64, 64], [64, 64]], "the chain is reordered, and its rows are cuBLAS's columns");
    assert_eq!(chain.numbers("cuMemcpyDtoH", "bytes"), [64 * 4 * 4]);
}

#[test]
fn the_estimates_decide_unless_a_setting_does() {
    let project = project();
    let memory_bound = run(&project, "", "apply 1000 product 32");
    assert_eq!(memory_bound.statistics.matches("could not confirm that the GPU would be faster").count(), 2);
    assert!(memory_bound.calls.is_empty(), "the driver was started");
    assert_contains(&run(&project, "RAISE_GPU=always", "apply 100").statistics, "(GPU: sgemv): ran 1 time");
    assert!(!run(&project, "RAISE_GPU=always", "product 3").statistics.contains("GPU"));
    assert_contains(&run(&project, "RAISE_GPU=never", "product 32").statistics, "RAISE_GPU allows");

    // Each of these should gain about 45 ms, and starting is taken to cost 500.
    let settings = format!("LD_LIBRARY_PATH={} RAISE_STATS=1 RAISE_NUM_THREADS=1", DOUBLE.display());
    let statistics = project.succeeds(&format!("{settings} ./a.out {} 2>&1", "product 1000 ".repeat(12)));
    assert_contains(&statistics, "times, could not confirm that the gains so far pay for starting the GPU");
    assert_contains(&statistics, "(GPU: sgemm): ran");
}

#[test]
fn tf32_must_be_asked_for() {
    let project = project();
    for (setting, mode) in [("", "default"), ("RAISE_TF32=1", "tf32")] {
        let run = run(&project, &format!("RAISE_GPU=always {setting}"), "product 32");
        assert_eq!(run.named("cublasSgemm").next().unwrap().text("math"), Some(mode));
    }
}

#[test]
fn after_any_failure_the_cpu_gives_the_answer_and_statistics_say_why() {
    let project = project();
    install(&project.path("driver"), Libraries::Driver).unwrap();
    let failures = [
        ("DOUBLE_DEVICES=0", "a GPU is present (CUDA_ERROR_NO_DEVICE)"),
        ("DOUBLE_CAPABILITY=5.2", "the GPU is recent enough"),
        ("DOUBLE_MEMORY=1000", "the GPU has enough memory (CUDA_ERROR_OUT_OF_MEMORY)"),
        ("DOUBLE_FAIL=cuDevicePrimaryCtxRetain", "the GPU can be used"),
        ("DOUBLE_FAIL=cuMemHostAlloc", "enough memory can be pinned"),
        ("DOUBLE_FAIL=cuMemcpyHtoDAsync", "the arrays can be copied"),
        ("DOUBLE_FAIL=cuMemcpyDtoHAsync:2", "the arrays can be copied"),
        ("DOUBLE_FAIL=cuModuleLoadData", "the driver compiles the kernels"),
        ("DOUBLE_FAIL=cuLaunchKernel:7", "a kernel can be launched"),
        ("DOUBLE_FAIL=fault:33", "every kernel ends well (CUDA_ERROR_LAUNCH_FAILED)"),
        ("DOUBLE_FAIL=cublasCreate", "cuBLAS starts"),
        ("DOUBLE_FAIL=cublasSgemm", "cuBLAS accepts each call"),
    ];
    let work = "steps 32 product 40 steps 32";
    for (setting, claim) in failures {
        let statistics = run(&project, &format!("RAISE_GPU=always {setting}"), work).statistics;
        assert_contains(&statistics, &format!("could not confirm that {claim}"));
    }
    // A machine that has the real libraries finds those instead.
    let has = |library: &str| project.succeeds("/sbin/ldconfig -p").contains(library);
    for (folder, library, claim) in
        [("", "libcuda.so", "(libcuda.so.1) is installed"), ("driver", "libcublas.so", "cuBLAS is installed")]
    {
        if has(library) {
            eprintln!("not tested, because this machine has {library}: its absence");
        } else {
            assert_contains(
                &run(&project, &format!("RAISE_GPU=always LD_LIBRARY_PATH={folder}"), work).statistics,
                claim,
            );
        }
    }
}

#[test]
fn a_child_uses_the_gpu_only_if_its_parent_has_not() {
    let project = project();
    let late = run(&project, "RAISE_GPU=always", "product 32 fork 1 product 32").statistics;
    assert_contains(&late, "could not confirm that this process was not forked");
    assert_contains(&run(&project, "RAISE_GPU=always", "fork 1 product 32").statistics, "(GPU: sgemm): ran 1 time");
}

#[test]
fn objects_link_with_no_flags() {
    let project = project();
    for driver in ["gcc -fuse-ld=gold -no-pie", "clang-22 -fuse-ld=lld -Wl,--gc-sections", "g++"] {
        project.succeeds(&format!("{driver} -Wl,--fatal-warnings offload.o"));
        assert_contains(&run(&project, "RAISE_GPU=always", "steps 32").statistics, "(GPU: kernels): ran 1 time");
    }
    project.succeeds("gcc -shared -Wl,--no-undefined offload.o -o offload.so; gcc ./offload.so");
    assert_contains(&run(&project, "RAISE_GPU=always", "steps 32").statistics, "(GPU: kernels): ran 1 time");
    project.succeeds("gcc -Wl,--fatal-warnings -static offload.o");
    assert_contains(&run(&project, "RAISE_GPU=always", "steps 32").statistics, "the program is linked dynamically");
}

#[test]
fn ptx_and_reasons_are_printed() {
    let project = Project::new();
    let nest = |body: &str| format!("for (int i = 1; i < n; i++) for (int j = 1; j < n; j++) {body};");
    let bodies = [
        "b[i][j] = a[i - 1][j] * a[i + 1][j] + a[i][j]",
        "a[i][j] = a[i - 1][j] / a[i][j - 1]",
        "b[i][j] = sin(a[i][j])",
    ];
    let function = |(at, body)| format!("void f{at}(int n, float a[n][n], float b[n][n]) {{ {} }}\n", nest(body));
    project.write("nests.c", format!("double sin(double);\n{}", (0..).zip(bodies).map(function).collect::<String>()));
    let explained = project.succeeds("raise explain --target=cuda nests.c");
    for part in
        ["in `f0` can run on the GPU, as 1 kernel", "no loop has independent iterations", "`sin` has no version"]
    {
        assert_contains(&explained, part);
    }
    assert_contains(&project.succeeds("raise --target=cuda nests.c | mlir-opt-22"), "gpu.launch_func");
    for (mode, is_fused) in [("relaxed", true), ("strict", false)] {
        project.succeeds(&format!("CUDA_HOME=/absent raise --emit=ptx --fp={mode} nests.c -o nests.ptx"));
        assemble(&project.path("nests.ptx")).unwrap();
        let ptx = String::from_utf8(project.read("nests.ptx")).unwrap();
        assert_contains(&ptx, "ld.shared");
        assert_eq!([ptx.contains("fma.rn.f32"), ptx.contains("mul.rn.f32")], [is_fused, !is_fused]);
    }
    project.succeeds("echo 'int none;' | raise --emit=ptx - -o none.ptx");
    assemble(&project.path("none.ptx")).unwrap();
}

#[test]
fn the_check_for_real_machines_passes_on_the_double_and_notices_a_fallback() {
    let project = Project::new();
    project.succeeds(concat!(
        env!("CARGO_MANIFEST_DIR"),
        r#"/bench/gpu/build "$(dirname "$(command -v raise)")" folder memory"#
    ));
    let check = format!("LD_LIBRARY_PATH={} folder/check 40", DOUBLE.display());
    let report = project.succeeds(&check);
    assert_eq!(report.matches("ok  ").count(), 5);
    assert_contains(&report, "| 3mm |");
    assert_contains(&project.fails(&format!("DOUBLE_FAIL=cuLaunchKernel {check}")), "5 checks failed");
}
