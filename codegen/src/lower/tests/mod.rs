//! Lowers MLIR text, and runs the version for each instruction set.

mod case;
mod named;
mod random;
mod shapes;

use std::{fs, path::Path, process::Command};

use itertools::{Itertools, izip};
use melior::ir::Module;
use raise_passes::FloatMode::{self, Relaxed, Strict};

use self::case::Case;
use crate::{Error, Isa, Target, builder};

const ALL: [Isa; 3] = [Isa::Baseline, Isa::Avx2, Isa::Avx512];

fn lower(mlir: &str, mode: FloatMode, versions: &[Isa]) -> Result<String, Error> {
    let context = builder::context();
    let module = Module::parse(&context, mlir).expect("the test's MLIR parses");
    super::to_llvm_ir(&context, module, mode, &Target { versions: versions.into(), cpu: None, always_packs: true })
}

/// What `command` prints. It must succeed without a warning.
fn output(command: &mut Command) -> String {
    let output = command.output().expect("the program starts");
    let [printed, warned] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success() && warned.is_empty(), "{command:?}: {}\n{printed}{warned}", output.status);
    printed
}

fn clang(folder: &Path, arguments: &str) -> String {
    output(Command::new("clang-22").current_dir(folder).args(arguments.split(' ')))
}

fn assembly(ir: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("kernels.ll"), ir).unwrap();
    clang(folder.path(), "-O3 -fPIC -S kernels.ll -o -")
}

/// Versions that this processor cannot run keep their shape, and LLVM builds their vectors from narrower ones.
fn runnable(ir: &str) -> String {
    let has_avx2 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    let best = if is_x86_feature_detected!("avx512vl") {
        Isa::Avx512
    } else if has_avx2 {
        Isa::Avx2
    } else {
        Isa::Baseline
    };
    let too_new = ALL.iter().rev().filter(|&&isa| isa > best);
    too_new.fold(ir.to_owned(), |ir, isa| ir.replace(isa.features(), best.features()))
}

/// Links `mlir` with `c`, and gives what the program prints.
fn run(mlir: &str, mode: FloatMode, c: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("kernels.ll"), runnable(&lower(mlir, mode, &ALL).unwrap())).unwrap();
    fs::write(folder.path().join("main.c"), [include_str!("harness.h"), c].concat()).unwrap();
    clang(folder.path(), "-O3 -fPIC -c kernels.ll");
    clang(folder.path(), "-std=gnu23 -O1 -fwrapv -ffp-contract=off main.c kernels.o -lm -o main");
    output(&mut Command::new(folder.path().join("main")))
}

/// Checks that each case gives the bits of plain loops, and says in which way it ran.
fn ways<'a>(mode: FloatMode, cases: impl Iterator<Item = &'a Case> + Clone) -> String {
    let named = || cases.clone().enumerate().map(|(number, case)| (format!("case{number}"), case));
    let mlir = named().map(|(symbol, case)| case.mlir(&symbol)).join("") + "llvm.func @tanhf(f32) -> f32";
    let definitions = named().map(|(symbol, case)| case.c(&symbol)).join("");
    let checks = named().map(|(symbol, _)| format!("check({symbol}_operation, {});", mode == Strict)).join("");
    run(&mlir, mode, &format!("{definitions} int main(void) {{ {checks} }}"))
}

fn check(mode: FloatMode, cases: &[(Case, &str)]) {
    for ((case, expected), way) in cases.iter().zip_eq(ways(mode, cases.iter().map(|(case, _)| case)).lines()) {
        assert_eq!(way, *expected, "{}", case.name());
    }
}

const PACKED: &str = "packed on threads";
const PARTLY_PACKED: &str = "partly packed on threads";
const STREAMED: &str = "streamed on threads";
const SERIAL: &str = "streamed";

#[test]
fn strict_products_keep_their_bits_in_every_layout() {
    let signatures = [
        "f64 ik, f64 kj -> f64 ij",
        "f64 ki, f64 jk -> f64 ij",
        "f32 ik, f32 jk -> f32 ji",
        "f64 ik?, f64 kj? -> f64 ij?",
    ];
    check(Strict, &signatures.map(|signature| (Case::product(signature), PACKED)));
}

#[test]
fn products_take_any_types_and_inner_operation() {
    let scaled = "%x = arith.mulf %s, %a : T\n%p = arith.mulf %x, %b : T\n%r = arith.subf %z, %p : T";
    let twice = "%p = arith.mulf %a, %b : T\n%q = arith.mulf %c, %d : T\n%t = arith.addf %p, %q : T
        %r = arith.addf %z, %t : T";
    let widened = "%x = arith.extsi %a : i8 to T\n%y = arith.extsi %b : i8 to T\n%p = arith.muli %x, %y : T
        %r = arith.addi %z, %p overflow<nsw> : T";
    let shortest =
        "%p = arith.addi %a, %b : T\n%less = arith.cmpi slt, %p, %z : T\n%r = arith.select %less, %p, %z : T";
    let masked = "%less = arith.cmpi slt, %a, %s : T\n%p = arith.select %less, %b, %a : T\n%r = arith.xori %z, %p : T";
    check(
        Relaxed,
        &[
            (Case::new("i16 ki, i16 kj -> i16 ij", masked, "z ^ (a < s ? b : a)"), PACKED),
            (Case::new("f32 ik, f32 kj -> f32 ij", scaled, "z - s * a * b"), PACKED),
            (Case::new("f64 ik, f64 jk, f64 ki, f64 j -> f64 ij", twice, "z + (a * b + c * d)"), PACKED),
            (Case::new("i8 ik, i8 jk -> i32 ij", widened, "z + a * b"), PARTLY_PACKED),
            (Case::new("i32 ik, i32 kj -> i32 ij", shortest, "a + b < z ? a + b : z"), PACKED),
        ],
    );
}

#[test]
fn padding_neither_traps_nor_raises_flags() {
    let integers = "%q = arith.divsi %a, %b : T\n%r = arith.addi %z, %q : T";
    let floats = "%q = arith.divf %a, %b : T\n%r = arith.addf %z, %q : T";
    check(
        Strict,
        &[
            (Case::new("i64 ik, i64 kj -> i64 ij", integers, "z + a / b"), PACKED),
            (Case::new("f64 ik, f64 kj -> f64 ij", floats, "z + a / b"), PACKED),
        ],
    );
}

#[test]
fn products_with_vectors_stream_in_both_orders() {
    for mode in [Strict, Relaxed] {
        let signatures = [
            "f64 ij, f64 j -> f64 i",
            "f32 ij, f32 i -> f32 j",
            "f32 ij, f32 j? -> f32 i?",
            "f64 ij?, f64 i? -> f64 j?",
        ];
        check(mode, &signatures.map(|signature| (Case::product(signature), STREAMED)));
    }
}

#[test]
fn other_shapes_stream() {
    let least = "%p = arith.addi %a, %b : T\n%r = arith.minsi %z, %p : T";
    let damped = "%p = arith.mulf %a, %b : T\n%r = arith.subf %p, %z : T";
    let weighted = "%p = arith.mulf %a, %b : T\n%q = arith.mulf %p, %c : T\n%r = arith.addf %z, %q : T";
    check(
        Relaxed,
        &[
            (Case::product("f64 i, f64 j -> f64 ij"), STREAMED),
            (Case::product("i32 ij, i32 j -> i32 i"), STREAMED),
            (Case::product("f32 i, f32 i -> f32"), STREAMED),
            (Case::product("f64 ijk, f64 jk -> f64 i"), STREAMED),
            (Case::new("i32 ij, i32 j -> i32 i", least, "a + b < z ? a + b : z"), STREAMED),
            (Case::new("f64 ij, f64 j -> f64 i", damped, "a * b - z"), STREAMED),
            (Case::new("f64 ik, f64 kj, f64 ij -> f64 ij", weighted, "z + a * b * c"), STREAMED),
            (Case { fixed: [4, 4, 4], ..Case::product("f32 ik, f32 jk -> f32 ij") }, SERIAL),
            (Case { fixed: [0, 16, 9], ..Case::product("f64 ik, f64 kj -> f64 ij") }, "packed"),
            (Case { fixed: [0, 3, 3], ..Case::product("f64 ik, f64 kj -> f64 ij") }, SERIAL),
        ],
    );
}

#[test]
fn a_region_that_is_not_arithmetic_becomes_plain_loops() {
    let region = "%less = arith.cmpi slt, %a, %b : T
        %r = scf.if %less -> T { scf.yield %a : T } else { scf.yield %z : T }";
    check(Strict, &[(Case::new("i32 ij?, i32 j -> i32 i", region, "a < b ? a : z"), SERIAL)]);
}

#[test]
fn parallel_loops_run_each_iteration_once() {
    let mlir = "
        func.func private @raise.use_threads_if(i1)
        func.func @count(%a: memref<?xi64> {llvm.noalias}, %lower: index, %upper: index, %threads: i1) -> i64
            attributes {raise.body} {
          %one = arith.constant 1 : i64
          %shared = memref.alloca() : memref<i64>
          affine.store %one, %shared[] : memref<i64>
          affine.parallel (%i) = (symbol(%lower)) to (symbol(%upper)) step (3) {
            func.call @raise.use_threads_if(%threads) : (i1) -> ()
            %private = memref.alloca() : memref<i64>
            %old = affine.load %a[%i] : memref<?xi64>
            affine.store %old, %private[] : memref<i64>
            %x = affine.load %private[] : memref<i64>
            %y = affine.load %shared[] : memref<i64>
            %new = arith.addi %x, %y : i64
            affine.store %new, %a[%i] : memref<?xi64>
          }
          return %one : i64
        }";
    let c = r#"
        long count(long *, long *, long, long, long, long lower, long upper, bool threads);
        int main(void) {
          threads = 3;
          for (isa = 0; isa < 3; isa++)
            for (int together = 0; together < 2; together++)
              for (long upper = -60; upper < 100; upper++) {
                long a[200] = {0};
                parallel_calls = 0;
                require(count(0, a + 100, 0, 100, 1, -50, upper, together) == 1);
                require(parallel_calls == (together && upper > -47));
                for (long i = -100; i < 100; i++) require(a[i + 100] == (i >= -50 && i < upper && (i + 50) % 3 == 0));
              }
          puts("done");
        }"#;
    assert_eq!(run(mlir, Strict, c), "done\n");
    let ir = lower(mlir, Strict, &[Isa::Avx2]).unwrap();
    assert!(ir.lines().any(|line| line.starts_with("define internal void @chunk") && line.contains("ptr noalias")));
    assert!(!ir.contains("nuw") && !ir.contains("inbounds") && !ir.contains("__raise1_isa"), "{ir}");
}

#[test]
fn tiles_keep_their_accumulators_in_registers() {
    let least = "%p = arith.addf %a, %b : T\n%less = arith.cmpf olt, %p, %z : T\n%r = arith.select %less, %p, %z : T";
    let widened = "%x = arith.extsi %a : i8 to T\n%y = arith.extsi %b : i8 to T\n%p = arith.muli %x, %y : T
        %r = arith.addi %z, %p : T";
    let twice = "%p = arith.mulf %a, %b : T\n%q = arith.mulf %c, %d : T\n%t = arith.subf %p, %q : T
        %r = arith.addf %z, %t : T";
    let cases = [
        (Relaxed, Case::product("f64 ik, f64 kj -> f64 ij"), &["vfmadd231pd", "vfmadd231pd", "mulpd"][..]),
        (Strict, Case::product("f32 ki, f32 kj -> f32 ij"), &["vmulps", "vmulps", "mulps"]),
        (Strict, Case::new("i8 ik, i8 kj -> i32 ij", widened, ""), &["vpmaddwd", "vpmaddwd"]),
        (Relaxed, Case::new("f64 ik, f64 jk, f64 ik, f64 jk -> f64 ij", twice, ""), &["vfnmadd231pd", "vfnmadd231pd"]),
        // SSE2's minimum overwrites the term and not the accumulator, and LLVM spills around that.
        (Strict, Case::new("f32 ik, f32 kj -> f32 ij", least, ""), &["vminps", "vminps"]),
    ];
    for (mode, case, instructions) in cases {
        let assembly = assembly(&lower(&case.mlir("product"), mode, &ALL).unwrap());
        for (isa, register, instruction) in izip!(ALL.iter().rev(), ["zmm", "ymm", "xmm"], instructions) {
            let lines = assembly.lines().skip_while(|line| !line.starts_with(&format!("tile.{}", isa.name())));
            let tile = lines.take_while(|line| !line.contains(".cfi_endproc")).join("\n");
            let count =
                |words: [&str; 2]| tile.lines().filter(|line| words.iter().all(|word| line.contains(word))).count();
            assert!(count([instruction, register]) >= 8, "{tile}");
            assert_eq!(count(["mm", "Spill"]), 0, "{tile}");
        }
    }
}

#[test]
fn operations_of_one_shape_share_their_code() {
    let case = Case::product("f64 ik, f64 kj -> f64 ij");
    let ir = lower(&(case.mlir("first") + &case.mlir("second")), Relaxed, &[Isa::Avx2]).unwrap();
    let definitions = |start: &str| ir.lines().filter(|line| line.starts_with(&format!("define {start}"))).count();
    assert_eq!((definitions("internal void @tile"), definitions("hidden")), (1, 2));
    assert!(
        ir.lines()
            .filter(|line| line.contains("declare") && line.contains("__raise1"))
            .all(|line| line.contains("hidden"))
    );
}

#[test]
fn an_operation_that_cannot_be_lowered_is_an_error() {
    let mlir = "func.func @error(%x: f64) -> f64 { %y = math.erf %x : f64\nreturn %y : f64 }";
    assert!(matches!(lower(mlir, Strict, &ALL), Err(Error::Unsupported(what)) if what.contains("math.erf")));
    let region =
        "%less = arith.cmpi slt, %a, %b : T\n%r = scf.if %less -> T { scf.yield %a : T } else { scf.yield %z : T }";
    let mlir = Case::new("i32 ij, i32 j -> i32 i", region, "").within(&["i -j"]).mlir("branch");
    assert!(matches!(lower(&mlir, Strict, &ALL), Err(Error::Unsupported(what)) if what.contains("constraints")));
}
