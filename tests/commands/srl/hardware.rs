//! SystemVerilog in Verilator and Yosys.

use itertools::Itertools;

use super::cases::{Call, Case, EXAMPLES, KINDS};
use super::project;
use crate::project::{Project, assert_contains};

/// ccache shares Verilator's own sources among the kernels.
fn build(project: &Project, case: &Case) {
    let cache = concat!(env!("CARGO_TARGET_TMPDIR"), "/verilator");
    project.succeeds(&format!(
        "{} --emit sv -o kernel.sv 2>warnings; rm -rf obj_dir
         CCACHE_DIR='{cache}' verilator --binary --top-module {}_testbench -GBYTES=81920 kernel.sv -o simulator \
             -MAKEFLAGS 'OBJCACHE=ccache OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0' >log",
        case.command(),
        case.1
    ));
}

/// Gives the memory, and the cycles. Each port of the memory stalls in a percentage of them.
fn simulate(project: &Project, call: &Call, stall: u32) -> (Vec<u8>, u64) {
    project.write("memory.hex", call.memory.iter().map(|it| format!("{it:02x}\n")).join(""));
    let inputs = call.arguments.iter().map(|(name, _, bits)| format!("+in_{name}={bits:x}")).join(" ");
    let output =
        project.succeeds(&format!("obj_dir/simulator +memory=memory.hex +dump=found.hex +stall={stall} {inputs}"));
    let figure = |name: &str| output.lines().find_map(|it| it.strip_prefix(name));
    let dump = String::from_utf8(project.read("found.hex")).unwrap();
    let mut memory = dump.lines().map(|it| u8::from_str_radix(it, 16).unwrap()).collect_vec();
    if let Some(result) = figure("result ") {
        memory.splice(memory.len() - 8.., u64::from_str_radix(result, 16).unwrap().to_le_bytes());
    }
    (memory, figure("cycles ").unwrap().parse().unwrap())
}

fn assert_bits_of_c(cases: &[Case]) {
    let project = project();
    for case in cases {
        build(&project, case);
        for call in case.calls(&project) {
            let expected = call.expected(&project, case.0);
            for stall in [0, 60] {
                call.assert_close(&simulate(&project, &call, stall).0, &expected, 0.0);
            }
        }
    }
}

#[test]
fn the_examples_give_the_bits_of_c_under_stalls() {
    assert_bits_of_c(&EXAMPLES);
}

#[test]
fn other_kinds_of_loop_give_the_bits_of_c_under_stalls() {
    assert_bits_of_c(&KINDS[..KINDS.len() - 1]);
}

#[test]
fn saxpy_takes_an_element_in_each_cycle() {
    let (project, case) = (project(), Case("kernels.c", "saxpy", &["500 2 0 1", "1500 2 0 1"]));
    build(&project, &case);
    let cycles = |stall| case.calls(&project).iter().map(|call| simulate(&project, call, stall).1).collect_vec();
    let (free, stalled) = (cycles(0), cycles(50));
    assert_eq!(free[1] - free[0], 1000);
    assert!(stalled[1] - stalled[0] > 1500, "{stalled:?}");
}

#[test]
fn float_arithmetic_is_that_of_ieee_754() {
    const EDGES: [u32; 12] = [
        0,
        1,
        2,
        0x7f_ffff,
        0x80_0000,
        0x80_0001,
        0x3f00_0000,
        0x3f80_0000,
        0x3f80_0001,
        0x4b00_0000,
        0x7f7f_ffff,
        0x7f80_0000,
    ];
    let (project, case) = (project(), Case("floats.c", "floats", &["2048 0 1 2 3 4 5 6 7 8"]));
    project.write(
        "floats.c",
        "void floats(int n, float *a, float *b, unsigned *c, float *sum, float *product, float *quotient, float *near,
                     int *order, int *whole) {
             for (int i = 0; i < n; i++) {
                 sum[i] = a[i] + b[i], product[i] = a[i] * b[i], quotient[i] = a[i] / b[i];
                 near[i] = c[i] & 1 ? (float)c[i] : (float)(int)c[i];
                 order[i] = (a[i] < b[i]) + 2 * (a[i] == b[i]) + 4 * (a[i] >= b[i]);
                 whole[i] = a[i] > -2e9f && a[i] < 2e9f ? (int)a[i] : 0;
             }
         }",
    );
    build(&project, &case);
    let (mut call, mut random) = (case.calls(&project).remove(0), fastrand::Rng::with_seed(1));
    for _ in 0..4 {
        let around = random.u32(..);
        for word in call.memory[..2 * 8192].chunks_mut(4) {
            let choices =
                [EDGES[random.usize(..EDGES.len())], random.u32(..), around ^ random.u32(..) >> random.u32(6..32)];
            word.copy_from_slice(&(choices[random.usize(..3)] ^ u32::from(random.bool()) << 31).to_le_bytes());
        }
        // IEEE 754 leaves open which NaN a result is.
        let [found, expected] = [simulate(&project, &call, 0).0, call.expected(&project, case.0)].map(|memory| {
            let words = memory.chunks(4).map(|it| f32::from_le_bytes(it.try_into().unwrap()));
            words.flat_map(|it| if it.is_nan() { f32::NAN } else { it }.to_le_bytes()).collect_vec()
        });
        call.assert_close(&found, &expected, 0.0);
    }
}

#[test]
fn yosys_synthesises_it_without_latches() {
    let project = project();
    for (file, name, passes) in
        [("kernels.c", "saxpy", ""), ("kernels.c", "trisolv", "-run :fine"), ("kinds.c", "widening", "-run :fine")]
    {
        project.succeeds(&format!(
            "raise srl {file} --function {name} --emit sv -o kernel.sv
             yosys -q -p 'read_verilog -sv kernel.sv; synth -noabc -top {name}_kernel {passes}; check -assert
                          select -assert-none t:*latch* t:*LATCH*; tee -q -o cells stat'"
        ));
        assert_contains(&project.succeeds("cat cells").to_lowercase(), "dff");
    }
}

#[test]
fn what_hardware_lacks_is_refused() {
    assert_contains(
        &project().fails("raise srl kinds.c --function norm --emit sv"),
        "hardware has integers and f32, but no f64",
    );
}
