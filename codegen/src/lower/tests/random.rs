//! Seeded random operations. `RAISE_KERNEL_SEEDS=100..200` tries others.

use fastrand::Rng;
use itertools::Itertools;
use raise_passes::FloatMode::{Relaxed, Strict};

use super::{
    case::{Case, Step},
    ways,
};

const LETTERS: [char; 5] = ['i', 'j', 'k', 'l', 'm'];

/// The axes in any order, with some short strides, unknown strides and, in an input, windows.
fn spelling(rng: &mut Rng, mut axes: Vec<char>, is_input: bool) -> String {
    if rng.u8(..3) == 0 {
        rng.shuffle(&mut axes);
    }
    let axis = |(position, letter): (usize, &char)| {
        let slides = if is_input && position > 0 && rng.u8(..5) == 0 { "+" } else { "" };
        format!("{slides}{}{letter}", rng.choice(["", "", "", "", "", "", "", "2", "3"]).unwrap())
    };
    axes.iter().enumerate().map(axis).join("") + if rng.u8(..8) == 0 { "?" } else { "" }
}

fn constraint(rng: &mut Rng, indices: &[char]) -> &'static str {
    let term = |letter: &char| match rng.choice(["+", "+", "-", "-", "+2*", "-2*", "+s*", "-s*"]).unwrap() {
        falls if falls.starts_with('-') && rng.bool() => format!("{falls}{letter} +{}", letter.to_ascii_uppercase()),
        coefficient => format!("{coefficient}{letter}"),
    };
    format!("{} {:+}", indices.iter().map(term).join(" "), rng.i8(-4..9)).leak()
}

fn sizes(rng: &mut Rng, indices: usize, points: f64) -> &'static [usize] {
    let shares = (0..indices).map(|_| 0.4 + rng.f64()).collect_vec();
    shares.iter().map(|share| points.powf(share / shares.iter().sum::<f64>()) as usize).collect_vec().leak()
}

fn case(rng: &mut Rng) -> Case {
    let letters = &LETTERS[..rng.choice([1, 2, 3, 3, 3, 4, 4, 5]).unwrap()];
    // Which of the left input, the right input and the output each index moves. The first three make a product.
    let mut roles = [0b101, 0b110, 0b011];
    let others = [0b101, 0b110, 0b011, 0b111, 0b100, 0b001];
    if rng.u8(..3) == 0 {
        roles.fill_with(|| rng.choice(others).unwrap());
    }
    let roles = roles.into_iter().chain([(); 2].map(|()| rng.choice(others).unwrap())).collect_vec();
    let axes =
        |bit: u8| letters.iter().zip(&roles).filter(|(_, role)| *role & bit != 0).map(|(at, _)| *at).collect_vec();
    let ty = rng.choice(["f32", "f32", "f64", "f64", "i32", "i16", "i8"]).unwrap();
    let bias = axes(4).into_iter().filter(|_| rng.bool()).collect();
    let inputs = [axes(1), axes(2), bias].map(|axes| format!("{ty} {}", spelling(rng, axes, true)));
    let signature = format!("{} -> {ty} {}", inputs.join(", "), spelling(rng, axes(4), false));

    let mut constraints = Vec::new();
    for _ in 0..if letters.len() > 1 { rng.choice([0, 0, 1, 1, 1, 2]).unwrap() } else { 0 } {
        let count = rng.choice([2, 2, 2, 3]).unwrap();
        let indices = rng.choose_multiple(letters.iter().copied(), count);
        constraints.extend((0..rng.usize(1..3)).map(|_| constraint(rng, &indices)));
    }
    let kind = &ty[..1];
    let start = rng.bool().then(|| Step::new(&format!("%r = arith.sub{kind} %c, %z : T"), "c - z"));
    let finish = rng.bool().then(|| Step::new(&format!("%r = arith.add{kind} %z, %s : T"), "z + s"));
    let sizes = [30., 2e3, 3e4, 1e5, 6e5].map(|points| sizes(rng, letters.len(), points)).to_vec();
    Case { start, finish, ..Case::product(signature.leak()) }.within(constraints.leak()).sized(sizes.leak())
}

#[test]
fn random_operations_give_the_bits_of_plain_loops() {
    let seeds = std::env::var("RAISE_KERNEL_SEEDS").unwrap_or_else(|_| "0..10".into());
    let (first, end) = seeds.split("..").map(|number| number.parse::<u64>().unwrap()).collect_tuple().unwrap();
    let way = |seed| ways([Strict, Relaxed][seed as usize % 2], [case(&mut Rng::with_seed(seed))].iter());
    let ways = (first..end).map(way).join("");
    assert!(ways.contains("packed") && ways.contains("streamed"), "{ways}");
}
