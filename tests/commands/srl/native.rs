//! Objects for this machine and for RISC-V, against the plain compiler.

use super::cases::{Case, EXAMPLES, KINDS};
use super::project;
use crate::project::assert_contains;

const OVERLAPS: [Case; 4] = [
    Case("kernels.c", "saxpy", &["77 0.5 0 0+4", "77 0.5 0+4 0", "77 0.5 0 0"]),
    Case("kernels.c", "mvt", &["9 0 0+8 0+16 1 0+40"]),
    Case("kernels.c", "convolution", &["5 21 0 1 0+8", "4 4 0 1 1"]),
    Case("kinds.c", "guarded", &["77 0 0+40"]),
];

/// `link` makes a program of each object, which must leave what C does under each of the `runners`.
fn assert_results_of_c(flags: &str, link: &str, runners: &[String], fraction: f64) {
    let project = project();
    for case in EXAMPLES.iter().chain(&KINDS).chain(&OVERLAPS) {
        project.succeeds(&format!("{} --emit obj {flags} -o kernel.o 2>warnings", case.command()));
        for call in case.calls(&project) {
            let expected = call.expected(&project, case.0);
            project.succeeds(&format!("{link} driver.c kernel.o"));
            for runner in runners {
                project.succeeds(&format!("{runner} ./a.out <memory >found"));
                call.assert_close(&project.read("found"), &expected, fraction);
            }
        }
    }
}

#[test]
fn objects_give_the_results_of_c() {
    assert_results_of_c("", "gcc", &[String::new()], 1e-3);
}

#[test]
fn strict_objects_give_the_bits_of_c() {
    assert_results_of_c("--fp strict -march=x86-64", "gcc", &[String::new()], 0.0);
}

#[test]
fn objects_for_riscv_give_the_results_of_c_at_any_vector_length() {
    let qemu = [128, 512].map(|bits| format!("qemu-riscv64 -cpu rv64,v=true,vlen={bits},vext_spec=v1.0"));
    assert_results_of_c("--target riscv64", "riscv64-linux-gnu-gcc -static", &qemu, 1e-3);
}

#[test]
fn the_examples_compute_in_vectors() {
    let project = project();
    for case in &EXAMPLES {
        let command = case.command();
        assert_contains(&project.succeeds(&format!("{command} --emit vector")), "vector<16xf32>");
        let assembly =
            format!("{command} --emit obj --target riscv64 -o kernel.o; riscv64-linux-gnu-objdump -d kernel.o");
        assert_contains(&project.succeeds(&assembly), "vfmul");
    }
}

#[test]
fn a_program_by_hand_gives_the_results_of_its_c() {
    let (project, case) = (project(), Case("triangle.c", "triangle", &["21 0 1"]));
    project.write(
        "triangle.c",
        "float triangle(int n, float *matrix, float *sums) {
             float largest = 0;
             for (int i = 0; i < n; i++) {
                 sums[i] = 0;
                 for (int j = 0; j <= i; j++) sums[i] += matrix[i * n + j];
                 if (sums[i] > largest) largest = sums[i];
             }
             return largest;
         }",
    );
    let call = case.calls(&project).remove(0);
    let expected = call.expected(&project, case.0);
    project.succeeds("raise srl triangle.srl --emit obj; gcc driver.c triangle.o; ./a.out <memory >found");
    call.assert_close(&project.read("found"), &expected, 1e-5);
}

#[test]
fn an_object_stops_where_its_model_does_not_hold() {
    let project = project();
    project.write(
        "main.c",
        "#include <stdlib.h>\nint k(size_t, size_t); int main(int n, char **words) { return k(10, strtoul(words[1], 0, 0)); }",
    );
    for (body, good, count, bad) in [("i < limit", "4", "4", "-1"), ("i - limit < 3", "0", "3", "4")] {
        let function = format!("int s = 0; for (unsigned long i = 0; i < n; i++) if ({body}) s++; return s;");
        project.write("k.c", format!("int k(unsigned long n, unsigned long limit) {{ {function} }}"));
        project.succeeds("raise srl k.c --emit obj 2>warnings; gcc main.c k.o");
        assert_eq!(project.succeeds(&format!("./a.out {good} || echo $?")).trim(), count);
        assert_contains(&project.fails(&format!("./a.out {bad}; true")), "Illegal instruction");
    }
}
