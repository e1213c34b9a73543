//! Optimised objects link in any way that plain ones do.

use crate::project::{HOSTS, Project, assert_contains};

/// Two objects from one source, by different compilers, and a `main.o` that calls both.
fn objects() -> Project {
    let project = Project::new();
    project.succeeds(
        "raise-cc gcc -O2 -fPIC -fcf-protection -DNAME=first -c product.c -o first.o
         raise-cc clang-22 -O2 -fPIC -fcf-protection -DNAME=second -c product.c -o second.o
         gcc -fPIC -DPRODUCTS=first,second -c main.c",
    );
    project
}

#[test]
fn every_linker_uses_one_runtime() {
    let project = objects();
    for driver in ["gcc", "g++", "gcc -fuse-ld=gold", "clang-22 -fuse-ld=lld"] {
        for flags in ["-pie", "-no-pie", "-static", "-Wl,--gc-sections"] {
            let link = format!("{driver} {flags} -Wl,--fatal-warnings main.o first.o second.o");
            assert_eq!(project.kernels_run(&link), 2, "{link}");
            assert_eq!(project.succeeds("nm a.out | grep -c '__raise1_begin$'"), "1\n", "{link}");
            assert_eq!(project.succeeds("readelf -lW a.out | awk '/GNU_STACK/ { print $7 }'"), "RW\n", "{link}");
        }
    }
}

#[test]
fn archives_and_partial_links_work() {
    let project = objects();
    assert_eq!(project.kernels_run("ar rc both.a first.o second.o; gcc main.o both.a"), 2);
    assert_eq!(project.kernels_run("ld -r first.o second.o -o both.o; gcc main.o both.o"), 2);
    assert_eq!(project.kernels_run("ld -r first.o main.o -o some.o; gcc second.o some.o"), 2);
}

#[test]
fn an_object_with_localised_symbols_links_beside_another() {
    let project = objects();
    for option in ["--localize-hidden", "-G first"] {
        for order in ["second.o local.o", "local.o second.o"] {
            let link = format!("ld -r first.o -o local.o; objcopy {option} local.o; gcc main.o {order}");
            assert_eq!(project.kernels_run(&link), 2, "{link}");
        }
    }
}

#[test]
fn shared_libraries_export_nothing_of_ours_and_coexist() {
    let project = objects();
    let link = "gcc -shared -Wl,--no-undefined first.o -o first.so; gcc -shared -nostartfiles second.o -o second.so
                gcc main.o ./first.so ./second.so";
    assert_eq!(project.kernels_run(link), 2);
    assert_eq!(project.succeeds("nm -Dj --defined-only first.so"), "first\n");
}

#[test]
fn control_flow_protection_is_still_claimed() {
    let project = objects();
    for object in ["first.o", "second.o"] {
        assert_contains(&project.succeeds(&format!("readelf -n {object}")), "IBT, SHSTK");
    }
}

#[test]
fn a_program_may_use_the_names_of_system_calls() {
    let project = Project::new();
    project.write("names.c", "#include \"product.c\"\nint open, read, write, close, mmap, syscall, sched_yield;\n");
    for host in HOSTS {
        assert_eq!(project.kernels_run(&format!("raise-cc {host} -w -O2 names.c main.c")), 1);
    }
}

#[test]
fn a_file_that_hides_a_library_function_stays_as_written() {
    let project = Project::new();
    for (name, own) in [
        ("sysconf", "static volatile int sysconf; int get(void) { return sysconf; }"),
        ("getenv", "__attribute__((used)) static void getenv(void) { __builtin_trap(); }"),
        ("memset", "static volatile int other __asm__(\"memset\") = 1; int get(void) { return other; }"),
        ("floorf", "static volatile int floorf; int get(void) { return floorf; }"),
    ] {
        let nest = "double x[9] = {4.5};
                    int main(int n, char **words) {
                      for (int i = 0; i < n; i++) x[i] = __builtin_floor(x[i]);
                      return x[0] != 4;
                    }";
        project.write("own.c", format!("{own}\n{nest}"));
        for host in HOSTS {
            project.succeeds(&format!("raise-cc {host} --raise-always -w -O2 own.c -lm; RAISE_STATS=1 ./a.out"));
        }
        assert_contains(&project.succeeds("raise explain --always own.c"), &format!("own `{name}` hides"));
    }
}

#[test]
fn constant_calls_have_the_compilers_bits_and_need_no_library() {
    let project = Project::new();
    project.write(
        "constant.c",
        "#include <math.h>
         double x[9] = {1}, y[9] = {1};
         static inline __attribute__((always_inline)) void scale(int n, double by) {
           for (int i = 0; i < n; i++) x[i] *= cbrt(by), y[i] = y[i] > 0 ? cbrt(2.0) : 0;
         }
         int main(int n, char **words) {
           scale(n, 2);
           return x[0] != cbrt(2.0) || y[0] != cbrt(2.0);
         }",
    );
    assert_eq!(project.kernels_run("raise-cc gcc --raise-always --raise-fp=strict -O2 constant.c"), 1);
    assert_eq!(project.kernels_run("raise-cc clang-22 --raise-always --raise-fp=strict -O2 constant.c -lm"), 1);
}

#[test]
fn square_roots_need_no_library_without_errno() {
    let project = Project::new();
    project.write(
        "roots.c",
        "#include <math.h>
         double x[9] = {4}; float y[9] = {9};
         int main(int n, char **words) {
           for (int i = 0; i < n; i++) x[i] = sqrt(x[i]), y[i] = sqrtf(y[i]);
           return x[0] + y[0] != 5;
         }",
    );
    for host in HOSTS {
        assert_eq!(project.kernels_run(&format!("raise-cc {host} --raise-always -O2 -fno-math-errno roots.c")), 1);
    }
}
