//! Products of every rank, in the ways that people write them.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::builder::{Array, Builder, Mutation};
use crate::tree::{Expr, Op, Stmt, Type};

/// The subscripts of the output and of the two inputs. Each is a letter, or the sum of several.
const PRODUCTS: [(usize, [&str; 3]); 14] = [
    (16, ["i j", "i k", "k j"]),
    (5, ["i", "i k", "k"]),
    (3, ["j", "k", "k j"]),
    (4, ["i j", "i", "j"]),
    (1, ["", "k", "k"]),
    (1, ["i", "i k", "i k"]),
    (1, ["i j", "i j", "j"]),
    (2, ["b i j", "b i k", "k j"]),
    (1, ["b i j", "b i k", "b k j"]),
    (2, ["i j", "i k l", "k l j"]),
    (1, ["i", "i k l", "k l"]),
    (1, ["i", "ik", "k"]),
    (1, ["i j", "i k l", "k jl"]),
    (1, ["ij", "i", "j"]),
];

/// The value of each letter.
type Indices = BTreeMap<char, Expr>;

struct Operand {
    array: Array,
    subscripts: &'static str,
}

fn subscripts(letters: &str, indices: &Indices) -> Vec<Expr> {
    let sum = |letters: &str| letters.chars().fold(Expr::from(0), |sum, letter| sum + &indices[&letter]);
    letters.split_whitespace().map(sum).collect()
}

impl Operand {
    fn new(b: &mut Builder, letters: &'static str, sizes: &Indices) -> Self {
        Self { array: b.array(&subscripts(letters, sizes)), subscripts: letters }
    }

    fn at(&self, b: &mut Builder, indices: &Indices) -> Expr {
        b.at(&self.array, &subscripts(self.subscripts, indices))
    }

    fn read(&self, b: &mut Builder, indices: &Indices) -> Expr {
        b.read(&self.array, &subscripts(self.subscripts, indices))
    }
}

/// What the output holds before the products are added.
#[derive(Clone)]
enum Start {
    Itself,
    Zero,
    Scaled(Expr),
    Bias(Array),
}

struct Product {
    output: Operand,
    inputs: [Operand; 2],
    sizes: Indices,
    /// The first value and the end of each letter, where they are not zero and its size.
    ranges: BTreeMap<char, (Expr, Expr)>,
    alpha: Option<Expr>,
    start: Start,
    sign: Op,
}

fn sizes(b: &mut Builder, letters: impl Iterator<Item = char>) -> Indices {
    let mut sizes = Indices::new();
    for letter in letters.filter(char::is_ascii_alphabetic).unique() {
        let square = sizes.values().next().cloned().filter(|_| b.choices.percent("square", 15));
        sizes.insert(letter, square.unwrap_or_else(|| b.size()));
    }
    sizes
}

pub fn single(b: &mut Builder) {
    let letters = b.choices.weighted("product", &PRODUCTS);
    let sizes = sizes(b, letters.concat().chars());
    let [output, left, right] = letters.map(|letters| Operand::new(b, letters, &sizes));
    let mut product = Product::new(b, output, [left, right], sizes);
    if b.choices.percent("repeated", 8) {
        let times = b.size();
        b.repeat(0, times, |b, _| product.build(b));
    } else {
        product.build(b);
    }
}

/// Two products, of which the second reads the first.
pub fn chain(b: &mut Builder) {
    let sizes = sizes(b, "ijkl".chars());
    let [a, x, c, d] = ["i k", "k l", "l j", "i j"].map(|letters| Operand::new(b, letters, &sizes));
    let both = |b: &mut Builder, between: &Array| {
        let between = || Operand { array: between.clone(), subscripts: "i l" };
        Product { start: Start::Zero, ..Product::new(b, between(), [a, x], sizes.clone()) }.build(b);
        Product::new(b, d, [between(), c], sizes.clone()).build(b);
    };
    let extents = subscripts("i l", &sizes);
    if b.choices.percent("temporary between", 70) {
        b.scratch(&extents, both);
    } else {
        let between = b.array(&extents);
        both(b, &between);
    }
}

/// Multiplies each row by a matrix, by way of a scratch row.
pub fn in_place(b: &mut Builder) {
    let (rows, n) = (b.size(), b.size());
    let sizes = Indices::from([('j', n.clone()), ('k', n.clone())]);
    let (data, matrix) = (b.array(&[rows.clone(), n.clone()]), Operand::new(b, "k j", &sizes));
    b.repeat(0, rows, |b, i| {
        b.scratch(std::slice::from_ref(&n), |b, row| {
            b.repeat(0, &n, |b, j| {
                let sum = b.at(row, std::slice::from_ref(j));
                if !b.mutates(Mutation::Stale) {
                    b.assign(&sum, 0.into());
                }
                b.repeat(0, &n, |b, k| {
                    let term = b.read(&data, &[i.clone(), k.clone()]) * b.read(&matrix.array, &[k.clone(), j.clone()]);
                    b.update(&sum, Op::Add, term);
                });
            });
            b.repeat(0, &n, |b, j| {
                let (target, value) = (b.at(&data, &[i.clone(), j.clone()]), b.read(row, std::slice::from_ref(j)));
                b.assign(&target, value);
            });
        });
    });
}

type Body<'a> = &'a dyn Fn(&mut Builder, &Indices);

impl Product {
    fn new(b: &mut Builder, output: Operand, mut inputs: [Operand; 2], sizes: Indices) -> Self {
        if b.mutates(Mutation::Feedback) {
            inputs[b.choices.below("fed input", 2)].array = output.array.clone();
        } else if b.choices.percent("one input", 6) {
            inputs[1].array = inputs[0].array.clone();
        }
        let start = match b.choices.weighted("start", &[(4, 0), (3, 1), (2, 2), (1, 3)]) {
            0 => Start::Itself,
            1 => Start::Zero,
            2 => Start::Scaled(b.factor()),
            _ => Start::Bias(b.array(&subscripts(output.subscripts, &sizes).into_iter().rev().take(1).collect_vec())),
        };
        let alpha = b.choices.percent("scaled", 45).then(|| b.factor());
        let sign = b.choices.weighted("sign", &[(6, Op::Add), (1, Op::Sub)]);
        Self { output, inputs, sizes, ranges: BTreeMap::new(), alpha, start, sign }
    }

    /// The letters of the output, and those that are summed over.
    fn letters(&self) -> (Vec<char>, Vec<char>) {
        let all = [&self.output, &self.inputs[0], &self.inputs[1]].map(|operand| operand.subscripts).concat();
        all.chars().filter(char::is_ascii_alphabetic).unique().partition(|at| self.output.subscripts.contains(*at))
    }

    fn range(&self, letter: char) -> (Expr, Expr) {
        self.ranges.get(&letter).cloned().unwrap_or_else(|| (0.into(), self.sizes[&letter].clone()))
    }

    fn build(&mut self, b: &mut Builder) {
        match b.choices.weighted("way", &[(7, 0), (7, 1), (4, 2), (3, 3), (3, 4)]) {
            0 => self.by_updates(b, true),
            1 => self.by_sums(b),
            2 => self.by_rows(b),
            3 => self.by_scratch(b),
            _ => {
                self.initialise(b, &self.letters().0, &Indices::new());
                self.start = Start::Itself;
                let letters = <[_; 2]>::from(self.letters()).concat();
                let mut blocked = b.choices.shuffled("order", letters);
                blocked.truncate(1 + b.choices.below("blocked loops", 3));
                self.by_blocks(b, &blocked);
            }
        }
    }

    fn loops(&self, b: &mut Builder, letters: &[char], indices: &Indices, body: Body) {
        let Some((&letter, inner)) = letters.split_first() else { return body(b, indices) };
        let (first, end) = self.range(letter);
        let with = |index: Expr| indices.clone().into_iter().chain([(letter, index)]).collect();
        if b.depth() > 3 || !b.choices.percent("unrolled", if inner.is_empty() { 5 } else { 3 }) {
            return b.repeat(first, end, |b, index| self.loops(b, inner, &with(index.clone()), body));
        }
        let copies = b.choices.pick("copies", &[2, 3, 4]);
        let whole = &end - (&end - &first) % copies;
        let main_end = if b.choices.percent("rounded end", 50) { whole.clone() } else { &end - (copies - 1) };
        b.repeat_by(first, main_end, copies, |b, index| {
            self.loops(b, inner, &with(index.clone()), &|b, indices| {
                for copy in 0..copies {
                    body(b, &indices.clone().into_iter().chain([(letter, index + copy)]).collect());
                }
            });
        });
        b.repeat(whole, end, |b, index| self.loops(b, inner, &with(index.clone()), body));
    }

    fn starting_value(&self, b: &mut Builder, indices: &Indices) -> Expr {
        match &self.start {
            Start::Itself => self.output.read(b, indices),
            Start::Zero => 0.into(),
            Start::Scaled(beta) => beta * self.output.read(b, indices),
            Start::Bias(bias) => {
                b.read(bias, &subscripts(self.output.subscripts, indices).into_iter().rev().collect_vec())
            }
        }
    }

    fn initialise(&self, b: &mut Builder, letters: &[char], indices: &Indices) {
        if !matches!(self.start, Start::Itself) {
            self.loops(b, letters, indices, &|b, indices| {
                let (target, value) = (self.output.at(b, indices), self.starting_value(b, indices));
                b.assign(&target, value);
            });
        }
    }

    fn term(&self, b: &mut Builder, indices: &Indices, alpha: Option<&Expr>) -> Expr {
        let [left, right] = self.inputs.each_ref().map(|input| input.read(b, indices));
        let left = if b.choices.percent("widened", 6) { left.cast(b.sum_type()) } else { left };
        let left = if b.choices.percent("function of an input", 5) { b.activated(left) } else { left };
        let factors = b.choices.shuffled("factors", alpha.cloned().into_iter().chain([left, right]).collect());
        match &factors[..] {
            [x, y, z] if b.choices.percent("grouped to the right", 30) => x * (y * z),
            _ => factors.iter().fold(Expr::from(1), |product, factor| product * factor),
        }
    }

    /// The loops in any order, around an update of the output.
    fn by_updates(&self, b: &mut Builder, may_fuse: bool) {
        let (kept, summed) = self.letters();
        let order = b.choices.shuffled("order", [&kept[..], &summed].concat());
        let common = order.iter().take_while(|letter| kept.contains(letter)).count();
        let shared = if may_fuse { common - b.choices.below("unshared loops", 2 * common + 1) / 2 } else { 0 };
        self.loops(b, &order[..shared], &Indices::new(), &|b, indices| {
            let rest = order[shared..].iter().copied().filter(|letter| kept.contains(letter)).collect_vec();
            self.initialise(b, &rest, indices);
            self.loops(b, &order[shared..], indices, &|b, indices| {
                let (target, term) = (self.output.at(b, indices), self.term(b, indices, self.alpha.as_ref()));
                b.update(&target, self.sign, term);
            });
        });
    }

    /// Each element from an accumulator.
    fn by_sums(&self, b: &mut Builder) {
        let (kept, summed) = self.letters();
        let (kept, summed) = (b.choices.shuffled("order", kept), b.choices.shuffled("order", summed));
        let (ty, starts_the_sum) = (b.sum_type(), b.choices.percent("start in the accumulator", 35));
        self.loops(b, &kept, &Indices::new(), &|b, indices| {
            let start = if starts_the_sum { self.starting_value(b, indices) } else { 0.into() };
            let sum = b.temporary(ty, start);
            self.loops(b, &summed, indices, &|b, indices| {
                let term = self.term(b, indices, self.alpha.as_ref().filter(|_| starts_the_sum));
                b.update(&sum, self.sign, term);
            });
            self.store_sum(b, indices, sum, starts_the_sum);
        });
    }

    fn store_sum(&self, b: &mut Builder, indices: &Indices, mut value: Expr, is_complete: bool) {
        if !is_complete {
            value = self.starting_value(b, indices) + self.alpha.clone().unwrap_or(1.into()) * value;
        }
        if b.choices.percent("function of the sum", 15) {
            value = b.activated(value);
        }
        let target = self.output.at(b, indices);
        b.assign(&target, value);
    }

    /// A row or more of the output at a time, from an array of accumulators.
    fn by_scratch(&self, b: &mut Builder) {
        let (kept, summed) = self.letters();
        let kept = b.choices.shuffled("order", kept);
        let (outer, row) = kept.split_at(kept.len().saturating_sub(b.choices.pick("scratch rank", &[1, 1, 2])));
        let of_row = |values: &Indices| row.iter().map(|letter| values[letter].clone()).collect_vec();
        let starts_the_sum = b.choices.percent("start in the accumulator", 35);
        self.loops(b, outer, &Indices::new(), &|b, indices| {
            b.scratch(&of_row(&self.sizes), |b, sums| {
                if !b.mutates(Mutation::Stale) {
                    self.loops(b, row, indices, &|b, indices| {
                        let start = if starts_the_sum { self.starting_value(b, indices) } else { 0.into() };
                        let sum = b.at(sums, &of_row(indices));
                        b.assign(&sum, start);
                    });
                }
                let order = b.choices.shuffled("order", [&summed[..], row].concat());
                self.loops(b, &order, indices, &|b, indices| {
                    let sum = b.at(sums, &of_row(indices));
                    let term = self.term(b, indices, self.alpha.as_ref().filter(|_| starts_the_sum));
                    b.update(&sum, self.sign, term);
                });
                self.loops(b, row, indices, &|b, indices| {
                    let sum = b.read(sums, &of_row(indices));
                    self.store_sum(b, indices, sum, starts_the_sum);
                });
            });
        });
    }

    /// One input is read ahead of the loops that do not move it, which may be skipped if it is zero.
    fn by_rows(&self, b: &mut Builder) {
        let (kept, summed) = self.letters();
        self.initialise(b, &kept, &Indices::new());
        let held = b.choices.below("held input", 2);
        let (outer, inner): (Vec<_>, Vec<_>) =
            kept.iter().chain(&summed).partition(|letter| self.inputs[held].subscripts.contains(**letter));
        let outer = b.choices.shuffled("order", outer);
        self.loops(b, &outer, &Indices::new(), &|b, indices| {
            let value = self.alpha.clone().unwrap_or(1.into()) * self.inputs[held].read(b, indices);
            let factor = b.temporary(b.element, value);
            let rest = b.block(|b| {
                self.loops(b, &inner, indices, &|b, indices| {
                    let (target, other) = (self.output.at(b, indices), self.inputs[1 - held].read(b, indices));
                    b.update(&target, self.sign, &factor * other);
                });
            });
            match b.choices.weighted("skip", &[(4, None), (5, Some(Op::Ne)), (1, Some(Op::Gt))]) {
                Some(op) => {
                    let otherwise = b.block(|b| {
                        if b.choices.percent("else", 15) {
                            let victim = b.any_element();
                            b.update(&victim, Op::Add, 1.into());
                        }
                    });
                    b.push(Stmt::If(factor.with(op, 0), rest, otherwise));
                }
                None => rest.into_iter().for_each(|stmt| b.push(stmt)),
            }
        });
    }

    fn by_blocks(&mut self, b: &mut Builder, blocked: &[char]) {
        let Some((&letter, rest)) = blocked.split_first() else {
            return if b.choices.percent("sums in blocks", 35) { self.by_sums(b) } else { self.by_updates(b, false) };
        };
        let (size, length) = (self.sizes[&letter].clone(), b.choices.pick("block", &[4, 2, 3, 8, 16]));
        b.repeat_by(0.into(), size.clone(), length, |b, first| {
            let next = first + length;
            let end = match b.choices.weighted("end of a block", &[(6, 0), (2, 1), (1, 2), (1, 3)]) {
                0 => next.with(Op::Lt, &size).select(&next, &size),
                1 => first + (&size - first).with(Op::Gt, length).select(length, &size - first),
                2 => {
                    let (next, size) = (next.cast(Type::I32), size.cast(Type::I32));
                    let least = next.with(Op::Lt, &size).select(&next, &size);
                    Expr::Helper("smaller".into(), vec![next, size], least.into())
                }
                _ => next,
            };
            self.ranges.insert(letter, (first.clone(), b.bound(end)));
            self.by_blocks(b, rest);
        });
    }
}
