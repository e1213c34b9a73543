//! Operations with constraints, windows, many indices, and steps before and after.

use raise_passes::FloatMode::{Relaxed, Strict};

use super::{
    PACKED, PARTLY_PACKED, SERIAL, STREAMED,
    case::{Case, Step},
    check,
};

const SQUARES: &[&[usize]] = &[&[1, 1, 1], &[5, 5, 5], &[70, 70, 70], &[67, 131, 99], &[203, 203, 203]];
/// Filters, rows, columns, channels, and the rows and the columns of a window.
const IMAGES: &[&[usize]] =
    &[&[1, 1, 1, 1, 3, 3], &[5, 2, 3, 2, 3, 3], &[13, 9, 21, 5, 3, 3], &[7, 3, 150, 3, 2, 5], &[37, 23, 19, 33, 3, 3]];
const PADDING: &[&str] = &["j +m -1", "J -j -m", "k +n -1", "K -k -n"];
/// Channels, rows, columns, and the rows and the columns of a window.
const PLANES: &[&[usize]] = &[&[1, 1, 1, 3, 3], &[3, 2, 5, 2, 2], &[19, 7, 83, 3, 3], &[70, 31, 37, 3, 3]];
const PLANE_PADDING: &[&str] = &["j +l -1", "J -j -l", "k +m -1", "K -k -m"];

const GREATEST: &str = "%more = arith.cmpf ogt, %a, %z : T\n%r = arith.select %more, %a, %z : T";

#[test]
fn triangles_and_bands_of_vectors_touch_nothing_outside() {
    let quotient = "%q = arith.divsi %a, %b : T\n%r = arith.addi %z, %q : T";
    for mode in [Strict, Relaxed] {
        check(
            mode,
            &[
                (Case::product("f64 ij, f64 j -> f64 i").within(&["i -j -1"]), STREAMED),
                (Case::product("f32 ij, f32 i -> f32 j").within(&["j -i +20", "i -j +37"]), STREAMED),
                (Case::product("f64 i, f64 j -> f64 ij").within(&["s*j -2*i -5", "2*J -s*j -i"]), STREAMED),
                (Case::new("i32 ij, i32 j -> i32 i", quotient, "z + a / b").within(&["j -i"]), STREAMED),
            ],
        );
    }
}

#[test]
fn triangular_products_touch_nothing_outside() {
    let product = |signature, constraints| Case::product(signature).within(constraints).sized(SQUARES);
    check(
        Strict,
        &[
            (product("f64 ik, f64 jk -> f64 ij", &["i -j"]), PACKED),
            (product("f32 ki, f32 kj -> f32 ij", &["k -i -1"]), PACKED),
            (product("f32 ik, f32 kj -> f32 ij", &["k -j +9", "j -k +70"]), PACKED),
            (product("f64 ik, f64 kj -> f64 ij", &["i -k", "k -j"]), STREAMED),
        ],
    );
}

#[test]
fn convolutions_skip_their_padding() {
    let convolution = |signature, constraints| Case::product(signature).within(constraints).sized(IMAGES);
    check(
        Strict,
        &[
            (convolution("f32 lj+mk+n, f32 ilmn -> f32 ijk", PADDING), PACKED),
            (convolution("f32 j+mk+nl, f32 ilmn -> f32 jki", PADDING), PACKED),
            (convolution("f64 l2j+m2k+n, f64 ilmn -> f64 ijk", &[]), PACKED),
        ],
    );
}

#[test]
fn windows_without_filters_are_not_packed() {
    let greatest = |signature| Case::new(signature, GREATEST, "a > z ? a : z");
    let cases = [
        greatest("f32 i2j+l2k+m -> f32 ijk"),
        greatest("f32 j+lk+mi -> f32 jki").within(PLANE_PADDING),
        Case::product("f32 ij+lk+m, f32 ilm -> f32 ijk").within(PLANE_PADDING),
        Case::product("f64 i2j+l2k+m, f64 lm -> f64 ijk").within(&["2*k +m -1", "2*K -2*k -m -1"]),
    ];
    check(Strict, &cases.map(|case| (case.sized(PLANES), STREAMED)));
}

#[test]
fn contractions_have_any_rank() {
    let tensors: &[&[usize]] =
        &[&[1, 1, 1, 1, 1, 1], &[3, 2, 5, 7, 2, 3], &[2, 9, 3, 32, 3, 16], &[7, 9, 11, 13, 17, 19]];
    let batches: &[&[usize]] = &[&[2, 3, 4, 5], &[3, 31, 77, 45], &[11, 33, 70, 190]];
    check(
        Strict,
        &[
            (Case::product("f64 imjn, f64 lnkm -> f64 ijkl").sized(tensors), PACKED),
            (Case::product("f32 mnki, f32 nmjl -> f32 ijkl").sized(tensors), PACKED),
            (Case::product("f32 ijl, f32 ilk -> f32 ijk").sized(batches), PACKED),
        ],
    );
}

#[test]
fn sums_of_products_are_regrouped() {
    let difference = "%p = arith.mulf %a, %b : T\n%q = arith.mulf %c, %d : T\n%t = arith.subf %p, %q : T";
    let scaled = format!("{difference}\n%u = arith.mulf %s, %t : T\n%r = arith.subf %z, %u : T");
    let complex = "f64 i2k, f64 j2k, f64 i2k, f64 j2k -> f64 i2j";
    let scaled = |signature| Case::new(signature, &scaled, "z - s * (a * b - c * d)");
    let triangle = scaled("f32 ik, f32 jk, f32 ik, f32 jk -> f32 ij").within(&["i -j"]).sized(SQUARES);
    check(Relaxed, &[(scaled(complex), PACKED), (triangle, PACKED)]);
}

#[test]
fn short_integers_are_exact_in_pairs() {
    let widened = |signature, [left, right]: [&str; 2], expression| {
        let sum = "%p = arith.muli %x, %y : T\n%r = arith.addi %z, %p : T";
        Case::new(signature, &format!("%x = arith.{left} to T\n%y = arith.{right} to T\n{sum}"), expression)
    };
    let bytes = ["extsi %a : i8", "extsi %b : i8"];
    let cleared = Some(Step::new("%r = arith.constant 0 : T", "0"));
    let extreme = "%k = arith.constant -32768 : i16\n%c = arith.andi %a, %k : i16\n%d = arith.andi %b, %k : i16
        %x = arith.extsi %c : i16 to T\n%y = arith.extsi %d : i16 to T\n%p = arith.muli %x, %y : T
        %r = arith.addi %z, %p : T";
    let cases = [
        Case { start: cleared, ..widened("i8 ik, i8 kj -> i32 ij", bytes, "z + a * b") },
        widened("i8 ki, i16 jk -> i32 ij", ["extui %a : i8", "extsi %b : i16"], "z + (uint8_t)a * b"),
        widened("i8 lj+mk+n, i8 ilmn -> i32 ijk", bytes, "z + a * b").within(PADDING).sized(IMAGES),
        Case::new("i16 ik, i16 kj -> i32 ij", extreme, "z + (a & -32768) * (b & -32768)"),
    ];
    // A last, odd step is streamed.
    check(Strict, &cases.map(|case| (case, PARTLY_PACKED)));
    let too_wide = widened("i16 ik, i16 kj -> i32 ij", ["extui %a : i16", "extsi %b : i16"], "z + (uint16_t)a * b");
    check(Strict, &[(too_wide, PACKED)]);
}

#[test]
fn a_start_and_a_finish_happen_once() {
    let scale = || Some(Step::new("%r = arith.mulf %z, %s : T", "z * s"));
    let bias = || Some(Step::new("%r = arith.negf %c : T", "-c"));
    let rectify =
        "%o = arith.constant 0.0 : T\n%more = arith.cmpf ogt, %z, %o : T\n%r = arith.select %more, %z, %o : T";
    let rectify = || Some(Step::new(rectify, "z > 0 ? z : 0"));
    let squash = || Some(Step::new("%r = llvm.call @tanhf(%z) : (T) -> T", "tanhf(z)"));
    // Fusing needs a box that the constraints do not shrink.
    let tight: &[&[usize]] = &[&[5, 5, 5], &[70, 70, 70], &[131, 131, 99], &[203, 203, 203]];
    let product = |signature, start, finish| Case { start, finish, ..Case::product(signature) };
    check(
        Strict,
        &[
            (product("f32 ik, f32 jk, f32 j -> f32 ij", bias(), squash()), PACKED),
            (product("f32 ik, f32 jk -> f32 ij", squash(), squash()).within(&["i -j"]).sized(tight), PACKED),
            (product("f64 ik, f64 jk -> f64 ij", scale(), None).within(&["i -j"]).sized(tight), PACKED),
            (
                product("f64 ik, f64 kj -> f64 ij", scale(), rectify()).within(&["k -i -1"]).sized(SQUARES),
                PARTLY_PACKED,
            ),
            (product("f64 ik, f64 kj -> f64 ij", scale(), rectify()).within(&["i -k"]).sized(tight), PACKED),
            (
                product("f32 lj+mk+n, f32 ilmn, f32 i -> f32 ijk", bias(), rectify()).within(PADDING).sized(IMAGES),
                PACKED,
            ),
        ],
    );
}

#[test]
fn streams_and_windows_start_and_finish_once() {
    let bias = || Some(Step::new("%r = arith.subf %c, %z : T", "c - z"));
    let scale = || Some(Step::new("%r = arith.mulf %z, %s : T", "z * s"));
    let squash = || Some(Step::new("%r = llvm.call @tanhf(%z) : (T) -> T", "tanhf(z)"));
    let product = |signature, start, finish| Case { start, finish, ..Case::product(signature) };
    let pooling =
        |signature| Case { start: scale(), finish: scale(), ..Case::new(signature, GREATEST, "a > z ? a : z") };
    let depthwise = |finish| product("f32 ij+lk+m, f32 ilm, f32 i -> f32 ijk", bias(), finish).sized(PLANES);
    let long: &[&[usize]] = &[&[1, 1], &[9, 17], &[9001, 5], &[5, 9001], &[700, 700]];
    let cases = [
        product("f32 ij, f32 j, f32 i? -> f32 i", bias(), squash()).sized(long),
        product("f64 ij, f64 i, f64 j -> f64 j", bias(), scale()).sized(long),
        product("f32 ijk, f32 jk -> f32 i", squash(), scale()),
        product("f32 ij, f32 j -> f32 i", scale(), squash()).within(&["i -j"]),
        pooling("f32 i2j+l2k+m -> f32 ijk").sized(PLANES),
        pooling("f32 j+lk+mi -> f32 jki").within(PLANE_PADDING).sized(PLANES),
        depthwise(scale()).within(PLANE_PADDING),
        depthwise(scale()).within(&["3*k -7*m", "7*m -3*k +3", "2*j -5*l", "5*l -2*j +40"]),
        depthwise(scale()).within(&["k -j"]),
        depthwise(squash()).within(PLANE_PADDING),
    ];
    check(Strict, &cases.map(|case| (case, STREAMED)));
}

#[test]
fn operations_need_neither_a_reduction_nor_an_output_index() {
    let copy = |signature| Case::new(signature, "%r = arith.negf %a : T", "-a");
    let fused = |signature| Case::new(signature, "%r = math.fma %a, %b, %z : T", "fma(a, b, z)");
    let least = Case::new("f32 ij -> f32", "%r = arith.minnumf %a, %z : T", "fminf(a, z)");
    check(
        Relaxed,
        &[
            (copy("f32 ji -> f32 ij"), STREAMED),
            (copy("f64 kij -> f64 ijk"), STREAMED),
            (copy("f64 ji -> f64 ij").within(&["j -i -1"]), STREAMED),
            (copy("f64 i2j -> f64 i3j"), STREAMED),
            (fused("f64 ij, f64 ij -> f64").within(&["i -j"]), STREAMED),
            (least, SERIAL),
            (
                Case::new(
                    "f32 ij -> f32 i",
                    &format!("%m = math.absf %a : T\n{}", GREATEST.replace("%a,", "%m,")),
                    "fabsf(a) > z ? fabsf(a) : z",
                ),
                STREAMED,
            ),
            (Case::product("f32 ji, f32 ij -> f32 ij"), STREAMED),
        ],
    );
}
