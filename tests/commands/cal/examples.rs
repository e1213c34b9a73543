//! The examples, against references that share nothing with them.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use fastrand::Rng;
use itertools::{Itertools, iproduct};

use super::project;
use crate::project::{Project, assert_contains};

fn bytes<const N: usize, T: Copy>(tokens: &[T], encode: fn(T) -> [u8; N]) -> Vec<u8> {
    tokens.iter().copied().flat_map(encode).collect()
}

fn tokens<const N: usize, T>(project: &Project, name: &str, decode: fn([u8; N]) -> T) -> Vec<T> {
    project.read(name).as_chunks().0.iter().copied().map(decode).collect()
}

/// Runs `a.out` on one thread and on three, which must write the same `out`. Gives the statistics.
fn run(project: &Project, inputs: &str) -> String {
    project.succeeds(&format!("RAISE_NUM_THREADS=3 ./a.out {inputs} shared"));
    project.succeeds(&format!("RAISE_STATS=1 RAISE_NUM_THREADS=1 ./a.out {inputs} out 2>&1; cmp out shared"))
}

#[test]
fn the_filter_convolves_and_decimates() {
    let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
    let hamming = |tap: f64| 0.54 - 0.46 * (PI * tap / 11.0).cos();
    let shape = (0..23).map(f64::from).map(|tap| sinc((tap - 11.0) / 2.0) * hamming(tap)).collect_vec();
    let weights = shape.iter().map(|it| (it / shape.iter().sum::<f64>() * 32768.0).round() as i32).collect_vec();

    let (project, mut rng) = (project(), Rng::with_seed(1));
    let samples = (0..50 << 10).map(|_| rng.i16(-20000..20000)).collect_vec();
    project.write("in", bytes(&samples, i16::to_le_bytes));
    project.succeeds("raise cal build -I cal filters.Downsample -o a.out");
    assert_contains(&run(&project, "in"), "raise: filters.Fir in filter");

    let filtered = |n: usize| {
        let terms = samples[..=n].iter().rev().zip(&weights).map(|(&sample, weight)| i32::from(sample) * weight);
        ((terms.sum::<i32>() + (1 << 14)) >> 15) as i16
    };
    assert_eq!(tokens(&project, "out", i16::from_le_bytes), (0..samples.len()).step_by(2).map(filtered).collect_vec());
}

#[test]
fn the_transform_is_within_one_of_its_definition() {
    let (project, mut rng) = (project(), Rng::with_seed(2));
    let coefficients = (0..500 * 64).map(|at| rng.i16(-600..600) / (1 + at % 8 + at / 8 % 8)).collect_vec();
    project.write("in", bytes(&coefficients, i16::to_le_bytes));
    project.succeeds("raise cal build -I cal video.Idct -o a.out");
    run(&project, "in");

    let basis = |x: usize, u: usize| if u == 0 { FRAC_1_SQRT_2 } else { (((2 * x + 1) * u) as f64 * PI / 16.0).cos() };
    let found = tokens(&project, "out", i16::from_le_bytes);
    for ((block, y, x), found) in iproduct!(coefficients.chunks(64), 0..8, 0..8).zip_eq(found) {
        let terms = iproduct!(0..8, 0..8).map(|(v, u)| f64::from(block[8 * v + u]) * basis(y, v) * basis(x, u));
        let exact = (terms.sum::<f64>() / 4.0).clamp(-256.0, 255.0);
        assert!((f64::from(found) - exact).abs() < 1.0, "{found} for {exact}");
    }
}

fn best_alignment(query: &[u8], text: &[u8]) -> i32 {
    let mut table = vec![vec![0; text.len() + 1]; query.len() + 1];
    for (i, j) in iproduct!(0..query.len(), 0..text.len()) {
        let paired = table[i][j] + if query[i] == text[j] { 3 } else { -3 };
        table[i + 1][j + 1] = paired.max(table[i][j + 1] - 2).max(table[i + 1][j] - 2).max(0);
    }
    table.into_iter().flatten().max().unwrap()
}

#[test]
fn the_systolic_array_finds_the_best_alignments() {
    let (project, mut rng) = (project(), Rng::with_seed(3));
    let mut genes = |length| (0..length).map(|_| rng.choice(*b"ACGT").unwrap()).collect_vec();
    let (query, lines) = (genes(40), (0..200).map(&mut genes).collect_vec());
    project.write("in", lines.iter().flat_map(|line| line.iter().chain(b"\n")).copied().collect_vec());
    project.succeeds(&format!("raise cal build -I cal genes.SmithWaterman -D LENGTH=40 -D 'QUERY={query:?}'"));

    let expected = lines.iter().map(|line| format!("{}\n", best_alignment(&query, line))).join("");
    for threads in [1, 2, 5] {
        assert_eq!(project.succeeds(&format!("./SmithWaterman -c {threads} - <in")), expected);
    }
}

#[test]
fn a_product_of_blocks_is_raised_and_wraps() {
    const N: usize = 256;
    let (project, mut rng) = (project(), Rng::with_seed(4));
    let [a, b] = [(); 2].map(|()| (0..2 * N * N).map(|_| rng.i32(..)).collect_vec());
    project.write("a", bytes(&a, i32::to_le_bytes));
    project.write("b", bytes(&b, i32::to_le_bytes));
    assert_contains(&project.succeeds("raise explain cal/blocks/Multiply.cal"), "matrix product");
    project.succeeds("raise cal build cal/blocks/Multiply.cal -o a.out");
    assert_contains(&run(&project, "a b"), "raise: blocks.Multiply in multiply (batch_gemm): ran");

    let element = |(start, i, j): (usize, usize, usize)| {
        (0..N).map(|k| a[start + i * N + k].wrapping_mul(b[start + k * N + j])).fold(0, i32::wrapping_add)
    };
    let expected = iproduct!([0, N * N], 0..N, 0..N).map(element).collect_vec();
    assert!(tokens(&project, "out", i32::from_le_bytes) == expected);
}
