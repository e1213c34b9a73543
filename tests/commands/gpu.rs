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

/// Runs a command with the double, and gives its output, its statistics and its calls.
fn on_double(project: &Project, command: &str) -> (String, Run) {
    let double = format!("LD_LIBRARY_PATH={} DOUBLE_LOG=log RAISE_STATS=1", DOUBLE.display());
    let output = project.succeeds(&format!("rm -f log; {double} {command} 2>statistics"));
    let statistics = String::from_utf8(project.read("statistics")).unwrap();
    (output, Run { statistics, calls: read_log(&project.path("log")).unwrap() })
}

/// The result must be right, whatever the settings.
#[track_caller]
fn run(project: &Project, settings: &str, work: &str) -> Run {
    let (output, run) = on_double(project, &format!("{settings} ./a.out {work}"));
    assert_eq!(output, project.succeeds(&format!("./plain {work}")), "{settings}");
    run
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

const ALWAYS: &str = "raise-cc --raise-target=cuda --raise-always -O2";

#[test]
fn a_block_too_large_to_keep_is_freed() {
    let project = Project::new();
    project.write(
        "sparse.c",
        "void *calloc(unsigned long, unsigned long);
         __attribute__((noinline)) void f(int n, float *restrict b, const float *restrict a) {
           for (int i = 0; i < n; i++) b[i] = a[i * 70000L] + 1;
         }
         int main(void) {
           volatile int n = 4096;
           float *a = calloc(n * 70000L, 4), *b = calloc(n, 4);
           f(n, b, a), f(n, b, a);
           return b[5] != 1;
         }",
    );
    project.succeeds(&format!("{ALWAYS} sparse.c"));
    // There is room for one such block.
    let (_, run) = on_double(&project, "DOUBLE_MEMORY=1500000000 ./a.out");
    assert_contains(&run.statistics, "(GPU: kernels): ran 2 times");
    assert_eq!(run.named("cuMemFree").count() - run.named("cuMemFreeHost").count(), 2);
}

#[test]
fn a_factor_that_makes_an_operand_infinite_does_not_meet_zeros() {
    let project = Project::new();
    project.write(
        "scaled.c",
        r#"int printf(const char *, ...);
         double A[20][20], B[20][20], C[20][20], x[20], y[20], s[1];
         #define EACH for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)
         __attribute__((noinline)) void triangle(int n, double t) {
           EACH for (int k = 0; k <= j; k++) C[i][j] += s[0] * A[i][k] * B[k][j];
         }
         __attribute__((noinline)) void strict(int n, double t) {
           EACH for (int k = 0; k < j; k++) C[i][j] += t * A[i][k] * B[k][j];
         }
         __attribute__((noinline)) void outer(int n, double t) { EACH C[i][j] += s[0] * x[i] * y[j]; }
         void (*volatile forms[])(int, double) = {triangle, strict, outer};
         int main(void) {
           const double factors[] = {2, 1 / 0., 1e10};
           for (volatile int trial = 0; trial < 9; trial++) {
             for (volatile int at = 0; at < 400; at++) {
               int i = at / 20, j = at % 20;
               A[i][j] = B[i][j] = x[i] = 1, C[i][j] = 0, y[j] = j;
             }
             s[0] = factors[trial % 3], A[0][19] = x[0] = 1e300;
             forms[trial / 3](20, s[0]);
             printf("%g %g\n", __builtin_fabs(C[0][0]), C[3][3]);
           }
         }"#,
    );
    project.succeeds(&format!("{ALWAYS} scaled.c; gcc scaled.c -o plain"));
    let (output, run) = on_double(&project, "./a.out");
    assert_eq!(output, project.succeeds("./plain"));
    for routine in ["dgemm", "dger"] {
        assert_contains(&run.statistics, &format!("{routine}): ran 1 time"));
        assert_contains(&run.statistics, &format!("{routine}): declined 2 times"));
    }
}

#[test]
fn a_kernel_with_too_many_parameters_does_not_spoil_the_others() {
    let project = Project::new();
    let function = |count: usize| {
        let each = |text: &str| (0..count).map(|at| text.replace('#', &at.to_string())).collect::<String>();
        let loops = ["i", "j", "k"].map(|it| format!("for (int {it} = 0; {it} < n; {it}++)")).concat();
        let (arrays, sum) = (each(", double a#[restrict n][n][n]"), each(" + a#[i][j][k]"));
        format!("void f{count}(int n, double o[restrict n][n][n]{arrays}) {{ {loops} o[i][j][k] = 1{sum}; }}\n")
    };
    project.write("many.c", function(2) + &function(63));
    let explained = project.succeeds("raise explain --target=cuda --always many.c");
    assert_contains(&explained, "in `f2` can run on the GPU");
    assert_contains(&explained, "4096 bytes of parameters");
    project.succeeds("raise --emit=ptx --always many.c -o many.ptx");
    assemble(&project.path("many.ptx")).unwrap();
}

#[test]
fn a_library_that_is_opened_again_does_not_start_again() {
    let project = Project::new();
    project.write("fill.c", "void fill(int n, int *a) { for (int i = 0; i < n; i++) a[i] = i * i; }");
    project.write(
        "main.c",
        r#"#include <dlfcn.h>
         int a[400];
         int main(void) {
           for (int i = 0; i < 3; i++) {
             void *library = dlopen("./fill.so", RTLD_NOW);
             ((void (*)(int, int *))dlsym(library, "fill"))(400, a);
             dlclose(library);
           }
           return a[7] != 49;
         }"#,
    );
    project.succeeds(&format!("{ALWAYS} -shared -fPIC fill.c -o fill.so; gcc main.c"));
    let (_, run) = on_double(&project, "./a.out");
    assert_eq!(["cuLaunchKernel", "cuStreamCreate", "cuModuleLoadData"].map(|it| run.named(it).count()), [3, 1, 1]);
}

#[test]
fn the_stub_of_the_toolkit_does_not_hide_the_driver() {
    let project = project();
    project.write("stub.c", "int cuInit(unsigned flags) { return 34; }");
    project.succeeds("mkdir stubs; gcc -shared -Wl,-soname,libcuda.so.1 stub.c -o stubs/libcuda.so");
    let settings = format!("RAISE_GPU=always LD_LIBRARY_PATH=stubs:{}", DOUBLE.display());
    assert_contains(&run(&project, &settings, "steps 32").statistics, "(GPU: kernels): ran 1 time");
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
    assert_eq!(report.matches("The aim of ").count(), 5);
    assert_contains(&project.fails(&format!("DOUBLE_FAIL=cuLaunchKernel {check}")), "5 checks failed");
}
