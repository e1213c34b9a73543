//! Finding, missing and sharing a BLAS library. `tests/programs/cases/libraries` checks what the routines compute.

use crate::libraries::{MKL, OPENBLAS};
use crate::project::{Project, assert_contains};

/// With a `main.o`, and a `product.o` that calls a library, which the returned command names.
fn calling(library: &str) -> (Project, String) {
    let (project, export) = (Project::new(), format!("export RAISE_MKL='{}'", *MKL));
    project.succeeds(&format!("{export}; raise-cc --raise-blas={library} -O2 -fPIC -c product.c; gcc -c main.c"));
    (project, export)
}

fn statistics(project: &Project, setting: &str) -> String {
    project.succeeds(&format!("{setting} RAISE_STATS=1 RAISE_NUM_THREADS=2 ./a.out 2>&1"))
}

#[test]
fn a_missing_library_is_a_warning_and_the_program_runs_with_or_without_it() {
    let project = Project::new();
    let said = project.succeeds("RAISE_MKL=/absent raise-cc --raise-blas=mkl -O2 product.c main.c 2>&1");
    assert_contains(&said, "warning: product.c: generated kernels will run wherever MKL is missing, as it is here");
    assert_contains(&said, "RAISE_MKL names `/absent`, which cannot be loaded");
    assert_contains(
        &project.succeeds("RAISE_MKL=/absent raise --blas=mkl product.c 2>&1"),
        "raise: warning: generated",
    );

    let without = statistics(&project, "RAISE_MKL=/absent");
    assert_contains(&without, "dgemm (MKL): declined 1 time, could not confirm that the library can be loaded");
    assert_contains(&without, "(gemm): ran 1 time");
    assert_contains(
        &statistics(&project, "RAISE_MKL=libm.so.6"),
        "could not confirm that the library has every routine",
    );
    let root = MKL.rsplit_once("/lib/").unwrap().0;
    for setting in [format!("MKLROOT='{root}'"), format!("LD_LIBRARY_PATH='{root}/lib' MKL_INTERFACE_LAYER=ILP64")] {
        assert_contains(&statistics(&project, &setting), "dgemm (MKL): ran 1 time");
    }
}

#[test]
fn objects_that_call_a_library_link_with_no_flags() {
    let (project, _) = calling("openblas");
    for driver in ["gcc", "gcc -fuse-ld=gold -no-pie", "clang-22 -fuse-ld=lld -Wl,--gc-sections"] {
        project.succeeds(&format!("{driver} -Wl,--fatal-warnings main.o product.o"));
        assert_contains(&statistics(&project, ""), "dgemm (OpenBLAS): ran 1 time");
        project.succeeds(&format!("{driver} -Wl,--fatal-warnings -static main.o product.o"));
        assert_contains(&statistics(&project, ""), "could not confirm that the library can be loaded");
    }
    project.succeeds("gcc -shared -Wl,--no-undefined product.o -o product.so; gcc main.o ./product.so");
    assert_contains(&statistics(&project, ""), "dgemm (OpenBLAS): ran 1 time");
    assert_eq!(project.succeeds("nm -Dj --defined-only product.so | grep -c raise || true"), "0\n");
}

#[test]
fn objects_with_different_choices_share_a_program() {
    let project = Project::new();
    project.succeeds(&format!(
        "export RAISE_MKL='{}'
         for choice in none openblas mkl; do raise-cc --raise-blas=$choice -O2 -DNAME=$choice -c product.c -o $choice.o; done
         raise-cc --raise-blas=mkl --raise-fp=strict -O2 -DNAME=strict -c product.c -o strict.o
         gcc -DPRODUCTS=none,openblas,mkl,strict main.c none.o openblas.o mkl.o strict.o",
        *MKL
    ));
    let all = statistics(&project, &format!("RAISE_MKL='{}'", *MKL));
    assert_contains(&all, "dgemm (OpenBLAS): ran 1 time");
    assert_contains(&all, "dgemm (MKL): ran 1 time");
    assert_eq!(project.succeeds("nm none.o strict.o | grep -c raise1_blas || true"), "0\n");
}

#[test]
fn the_default_takes_a_library_only_where_one_is_faster_and_installed() {
    let project = Project::new();
    project.succeeds("RAISE_OPENBLAS=/absent raise-cc -O2 complex.c; raise-cc -O2 -c product.c");
    assert_eq!(project.succeeds("(nm product.o; readelf -d a.out) | grep -ci blas || true"), "0\n");
    let calls_library = |setting: &str, size: u32| {
        let said = project
            .succeeds(&format!("RAISE_STATS=1 RAISE_NUM_THREADS=1 RAISE_MKL=/absent {setting} ./a.out {size} 2>&1"));
        assert!(said.contains("gemm): ran 1 time") && !said.contains("declined"), "{said}");
        said.contains("zgemm (OpenBLAS): ran 1 time")
    };
    assert!(calls_library("RAISE_ISA=baseline", 520));
    assert!(!calls_library("RAISE_ISA=baseline", 200));
    assert!(!calls_library("RAISE_ISA=baseline RAISE_OPENBLAS=/absent", 520));
    // Its code for SSE3 is no match for kernels with wider vectors.
    assert_eq!(calls_library("RAISE_ISA=avx2 OPENBLAS_CORETYPE=Prescott", 520), !is_x86_feature_detected!("avx2"));
    assert!(!is_x86_feature_detected!("avx512vl") || !calls_library("", 520));
}

#[test]
fn a_child_stays_out_of_a_library_that_a_thread_was_in_at_fork() {
    let (project, _) = calling("openblas");
    project.succeeds("gcc -c -Dmain=work main.c; gcc forking.c main.o product.o");
    let said = statistics(&project, "timeout 100 env");
    assert_contains(&said, "dgemm (OpenBLAS): declined 1 time, could not confirm that no thread was in the library");
    assert_contains(&said, "dgemm (OpenBLAS): ran 1 time");
}

#[test]
fn a_file_that_hides_the_dynamic_linker_uses_generated_kernels() {
    let project = Project::new();
    project.succeeds("echo '__attribute__((used)) static void dlsym(void) { __builtin_trap(); }' >>product.c");
    assert_eq!(project.kernels_run("raise-cc --raise-blas=openblas -O2 product.c main.c"), 1);
}

#[test]
fn a_program_keeps_its_own_library_and_its_settings() {
    let (project, _) = calling("openblas");
    for file in OPENBLAS {
        project.succeeds(&format!("gcc main.o product.o sharing.c {file}"));
        let folder = file.rsplit_once('/').unwrap().0;
        let said = statistics(&project, &format!("LD_LIBRARY_PATH={folder} RAISE_OPENBLAS=/absent"));
        assert_contains(&said, "dgemm (OpenBLAS): ran 1 time");
        assert_contains(&said, "3 threads");
    }
}

#[test]
fn loading_leaves_no_thread_to_outlive_main() {
    let (project, _) = calling("openblas");
    project.write("exit.c", "#include <pthread.h>\nint work(void);\nint main(void) { work(); pthread_exit(0); }");
    project.succeeds("gcc -c -Dmain=work main.c; gcc exit.c main.o product.o");
    assert_contains(&statistics(&project, "OPENBLAS_NUM_THREADS=2 timeout 100 env"), "dgemm (OpenBLAS): ran 1 time");
}

#[test]
fn explain_and_doctor_name_the_library() {
    let (project, export) = calling("mkl");
    assert_contains(&project.succeeds(&format!("{export}; raise explain --blas=mkl product.c")), "calls dgemm of MKL");
    assert_contains(&project.succeeds("raise --blas=openblas product.c"), "call @__raise1_blas(");
    let report = project.succeeds(&format!("{export}; RAISE_OPENBLAS=/absent raise doctor"));
    assert_contains(&report, "computed a product, so --blas=mkl works");
    assert_contains(&report, "needed only for --blas=openblas: RAISE_OPENBLAS names `/absent`");
}
