//! `raise-cc` stands in for the compiler.

use crate::project::{HOSTS, Project, assert_contains};

/// Checks that each script makes a program that runs one kernel, with each compiler as `$CC`.
#[track_caller]
fn each_optimises(project: &Project, scripts: &[&str]) {
    for host in HOSTS {
        for script in scripts {
            assert_eq!(
                project.kernels_run(&format!("export RAISE_CC={host} CC={host}; {script}")),
                1,
                "{host}: {script}"
            );
        }
    }
    project.assert_no_temporaries();
}

#[test]
fn every_stage_is_optimised() {
    each_optimises(
        &Project::new(),
        &[
            "raise-cc main.c product.c",
            "raise-cc -O2 -c product.c main.c; $CC main.o product.o",
            "raise-cc -O2 -S product.c; $CC main.c product.s",
            "raise-cc -O2 -S product.c -o - >printed.s; $CC main.c printed.s",
        ],
    );
}

#[test]
fn inputs_come_in_every_form() {
    let project = Project::new();
    project.write("outer.rsp", "-O2 @inner.rsp main.c");
    project.write("inner.rsp", "-x c 'a \"product\".txt' -x none");
    each_optimises(
        &project,
        &[
            "raise-cc -xc - main.c <product.c",
            "cp product.c 'a \"product\".txt'; raise-cc @outer.rsp",
            r#"name=$(printf 'caf\351\\ ?.c'); cp product.c "$name"; raise-cc -g -c "$name" -oobj; $CC main.c obj"#,
        ],
    );
}

#[test]
fn common_flags_are_served() {
    each_optimises(
        &Project::new(),
        &[
            "raise-cc -std=c89 -pedantic-errors -Wall -Wextra -Werror -O0 -Os -flto -fno-lto product.c main.c",
            "raise-cc -O3 -march=native -g3 -fno-asynchronous-unwind-tables -ffunction-sections product.c main.c",
            "raise-cc -O2 -g -gsplit-dwarf -fno-pic -c product.c; rm product.dwo; $CC -no-pie main.c product.o",
        ],
    );
}

#[test]
fn the_real_compiler_is_found_behind_any_disguise() {
    let project = Project::new();
    project.script("scripts/cc", r#"exec raise-cc "$@""#);
    project.succeeds(r#"mkdir links; ln -s "$(command -v raise-cc)" links/cc"#);
    for script in [
        "PATH=$PWD/links:$PATH cc",
        "PATH=$PWD/scripts:$PATH cc",
        "RAISE_CC=raise-cc raise-cc",
        "RAISE_CC='env gcc -O2' raise-cc",
        "raise-cc raise-cc",
        "raise-cc env gcc",
    ] {
        assert_eq!(project.kernels_run(&format!("{script} product.c main.c")), 1, "{script}");
    }
    assert_contains(&project.fails("RAISE_CC=absent raise-cc product.c"), "cannot find `absent`: install it");
}

#[test]
fn either_wrapper_optimises_either_language() {
    let project = Project::new();
    assert_eq!(project.kernels_run("raise-c++ product.c main.c"), 1);
    assert_eq!(project.kernels_run("cp product.c product.cc; raise-cc product.cc -x c++ main.c"), 1);
    assert_eq!(project.kernels_run("gcc -c main.c; raise-c++ main.o -x c product.c"), 1);
}

#[test]
fn messages_statuses_and_depfiles_are_the_compilers() {
    let project = Project::new();
    project.write("broken.c", "#include \"product.c\"\nint f(void) { return missing; }\n");
    project.write("warns.c", "#include \"product.c\"\nint t[2];\nint f(void) { int unused, i = 2; return t[i]; }\n");
    for host in HOSTS {
        for arguments in [
            "-c broken.c",
            "-O2 -Wall -c warns.c -MMD -MP",
            "-O2 -Wall -Werror -c warns.c",
            "-c product.c -Wp,-MD,kept.d -o /dev/null",
            "product.c main.c -MD -o program",
            "product.c",
            "-c absent.c",
            "-c product.c -o",
            "-E product.c",
            "-MM warns.c",
            "--version",
            "-dumpmachine",
            "",
        ] {
            let observe = |compiler: &str| {
                let script = format!("rm -f *.d; {compiler} {arguments} 2>&1 || echo status $?; cat *.d 2>&- || true");
                // The linker's messages name temporary objects.
                project.succeeds(&script).lines().filter(|line| !line.contains("/tmp/")).collect::<Vec<_>>().join("\n")
            };
            assert_eq!(observe(&format!("raise-cc {host}")), observe(host), "{host} {arguments}");
        }
    }
}

#[test]
fn it_steps_aside_without_changing_a_byte() {
    let project = Project::new();
    for flags in [
        "-O2 -O0",
        "-Og",
        "-fsanitize=address",
        "--coverage",
        "-flto",
        "-m32",
        "-ffreestanding",
        "-mfpmath=387",
        "-ftrapv",
        "-fsingle-precision-constant",
        "-save-temps",
    ] {
        let compile = format!("gcc {flags} -frandom-seed=1 -c product.c");
        project.succeeds(&format!("{compile}; mv product.o plain.o; raise-cc {compile}; cmp product.o plain.o"));
        assert_contains(&project.succeeds(&format!("raise explain {flags} product.c")), "steps aside");
    }
    let compile = "clang-22 --target=aarch64-linux-gnu -c product.c";
    project.succeeds(&format!("{compile} -o plain.o; raise-cc {compile}; cmp product.o plain.o"));
}

#[test]
fn a_macro_in_a_pragma_keeps_its_meaning() {
    let project = Project::new();
    let packed = "#pragma pack(push, PACKING)\nstruct s { char c; int i; };\n#pragma pack(pop)\n#include \"product.c\"
                  int main(void) { return sizeof(struct s) != 5; }\n";
    project.write("macro.c", packed);
    project.write("literal.c", packed.replace("PACKING", "1"));
    project.succeeds("raise-cc clang-22 -DPACKING=1 macro.c; ./a.out");
    project.succeeds("raise-cc clang-22 literal.c; ./a.out; nm a.out | grep -q __raise1");
}

#[test]
fn output_is_reproducible_and_names_the_users_file() {
    let project = Project::new();
    for host in HOSTS {
        let compile = format!("raise-cc {host} -O2 -g product.c");
        project.succeeds(&format!("{compile} -c -o one.o; {compile} -c -o two.o; cmp one.o two.o"));
        project.succeeds(&format!("{compile} main.c -o one; {compile} main.c -o two; cmp one two"));
        assert_contains(&project.succeeds("readelf -wi one.o | grep -m1 DW_AT_name"), " product.c");
        assert_contains(
            &project.succeeds("addr2line -e one $(nm one | awk '/ multiply$/ { print $1 }')"),
            "/product.c:",
        );
    }
}

#[test]
fn output_keeps_its_links_and_permissions() {
    let project = Project::new();
    let listing =
        project.succeeds("umask 027; raise-cc product.c main.c; raise-cc -c product.c; stat -c %a a.out product.o");
    assert_eq!(listing, "750\n640\n");
    project
        .succeeds("ln -s elsewhere.s link.s; raise-cc -S product.c -o link.s; test -L link.s; grep -q __raise1 link.s");
    project.succeeds("TMPDIR=/absent raise-cc -S product.c; grep -q __raise1 product.s");
}

#[test]
fn strict_mode_reaches_the_code_outside_kernels() {
    let project = Project::new();
    project.write("fuses.c", "#include \"product.c\"\ndouble f(double a, double b) { return a * b + b; }\n");
    project.write("alone.c", "double f(double a, double b) { return a * b + b; }\n");
    let fuses = |command: &str| project.succeeds(&format!("{command} -O2 -march=x86-64-v3 -S -o -")).contains("vfmadd");
    assert!(fuses("raise-cc fuses.c"));
    assert!(!fuses("raise-cc --raise-fp=strict fuses.c"));
    assert!(!fuses("raise-cc -frounding-math fuses.c"));
    assert!(!fuses("RAISE_FLAGS=--fp=strict raise-cc -ffp-contract=fast alone.c"));
    assert_contains(
        &project.fails("raise-cc --raise-blas=atlas alone.c"),
        "possible values: auto, mkl, openblas, none",
    );
}

#[test]
fn flags_choose_the_instruction_sets() {
    let project = Project::new();
    for (flags, ymm, zmm, dispatches) in [
        ("", true, true, true),
        ("-march=x86-64", true, true, true),
        ("-mavx2 -mfma", true, false, false),
        ("-mno-avx512f", true, false, true),
        ("-mno-avx", false, false, false),
    ] {
        let code = project.succeeds(&format!("raise-cc -O1 {flags} -S product.c -o -"));
        let found = (code.contains("%ymm"), code.contains("%zmm"), code.contains("callq __raise1_isa"));
        assert_eq!(found, (ymm, zmm, dispatches), "{flags}");
    }
}

#[test]
fn encodings_and_line_ends_change_no_byte() {
    let project = Project::new();
    let clean = format!("/* café */\n{}", include_str!("programs/product.c"));
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let latin_1: Vec<_> = clean.chars().map(|character| character as u8).collect();
    for host in HOSTS {
        let compile = |text: &[u8]| {
            project.write("text.c", text);
            project.succeeds(&format!("raise-cc {host} -O2 -mno-avx -S text.c -o -"))
        };
        let expected = compile(clean.as_bytes());
        assert_contains(&expected, "__raise1");
        assert!(compile(windows.as_bytes()) == expected && compile(&latin_1) == expected, "{host}");
    }
}

#[test]
fn a_nest_is_found_however_it_is_included() {
    let project = Project::new();
    project.succeeds("mkdir headers; mv product.c headers");
    for (text, command) in [
        ("\u{feff} # include <product.c>\r\n", "raise-cc -I headers"),
        ("#include PRODUCT\n", r#"raise-cc -DPRODUCT='"headers/product.c"'"#),
        ("#include \"product.c\"\n", "raise-cc -iquote headers"),
        ("#include <product.c>\n", "CPATH=headers raise-cc"),
        ("", "raise-cc -include headers/product.c"),
    ] {
        project.write("outer.c", text);
        assert_contains(&project.succeeds(&format!("{command} -mno-avx -S outer.c -o -")), "__raise1");
    }
}

#[test]
fn a_file_with_only_single_loops_is_not_even_preprocessed() {
    let project = Project::new();
    project.script("logged", r#"echo run >>log; exec gcc "$@""#);
    project.write("loops.h", "#include \"loops.c\"\nvoid g(int n, int *a) { while (n--) a[n] = 1; }\n");
    project.write("loops.c", "#if 0\n#include \"loops.h\"\n#endif\nvoid f(int n, int *a) { while (n--) a[n] = 0; }\n");
    assert_eq!(project.succeeds("raise-cc ./logged -O2 -c loops.c; cat log"), "run\n");

    project.write("plain.h", "int plain;\n");
    project.write("nested.h", "static void h(int n, int *a) { while (n--) for (int i = 0; i < n; i++) a[i]++; }\n");
    let runs = |flags| project.succeeds(&format!("rm log; raise-cc ./logged -O2 {flags} -c loops.c; cat log"));
    assert_eq!(runs("-iquote . -idirafter . -include plain.h -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=2"), "run\n");
    assert_ne!(runs("-include nested.h"), "run\n");
}
