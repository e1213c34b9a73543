//! Nests that compute nothing in particular.

use std::slice;

use itertools::Itertools;

use crate::builder::{Builder, Mutation};
use crate::tree::{Expr, Op, Stmt};

const MAX_DEPTH: usize = 3;

pub fn loops(b: &mut Builder) {
    let sizes = (0..=b.choices.below("sizes", 3)).map(|_| b.size()).collect_vec();
    for _ in 0..=b.choices.below("arrays", 4) {
        let extents = (0..b.choices.pick("rank", &[1, 2, 2])).map(|_| b.choices.pick("extent", &sizes)).collect_vec();
        b.array(&extents);
    }
    let totals = (0..b.choices.pick("totals", &[0, 0, 1, 2])).map(|_| b.total(b.element)).collect_vec();
    let mut budget = 2 + b.choices.below("statements", 5);
    repeat(b, &sizes, &totals, &mut budget);
}

fn repeat(b: &mut Builder, sizes: &[Expr], scalars: &[Expr], budget: &mut usize) {
    let (mut first, mut end) =
        (Expr::from(b.choices.weighted("first", &[(4, 0), (1, 1)])), b.choices.pick("end", sizes));
    if b.depth() > 0 && b.choices.percent("triangular", 25) {
        (first, end) = b.triangle(first, end);
    }
    let step = b.choices.weighted("stepping", &[(12, 1), (1, 2), (1, 3)]);
    b.repeat_by(first, end, step, |b, _| {
        let mut scalars = scalars.to_vec();
        for _ in 0..=b.choices.below("length", 3) {
            let deeper = [0, 10, 4, 0][b.depth().min(MAX_DEPTH)];
            match b.choices.weighted("statement", &[(6, 0), (deeper, 1), (3, 2), (2, 3), (1, 4)]) {
                _ if *budget == 0 => break,
                1 => repeat(b, sizes, &scalars, budget),
                2 => {
                    let (ty, value) = (b.sum_type(), b.arithmetic(&scalars, 1));
                    scalars.push(b.temporary(ty, value));
                }
                3 => branch(b, sizes, &scalars, budget),
                4 => b.maybe_continue(),
                _ => {
                    *budget -= 1;
                    store(b, &scalars, true);
                }
            }
        }
        if b.depth() == 1 && *budget > 0 || b.choices.percent("last store", 40) {
            store(b, &scalars, false);
        }
    });
}

fn branch(b: &mut Builder, sizes: &[Expr], scalars: &[Expr], budget: &mut usize) {
    *budget -= 1;
    if b.depth() < MAX_DEPTH && b.choices.percent("loop in a branch", 25) {
        let test = b.affine_condition();
        return b.when(test, |b| repeat(b, sizes, scalars, budget));
    }
    let (test, then) = (b.condition(), b.block(|b| store(b, scalars, true)));
    let otherwise = if b.choices.percent("else", 40) { b.block(|b| store(b, scalars, true)) } else { Vec::new() };
    b.push(Stmt::If(test, then, otherwise));
}

fn store(b: &mut Builder, scalars: &[Expr], may_be_scalar: bool) {
    let is_scalar = may_be_scalar && !scalars.is_empty() && b.choices.percent("scalar target", 45);
    let target = if is_scalar { b.choices.pick("scalar", scalars) } else { b.any_element() };
    let value = b.arithmetic(scalars, 2);
    match b.choices.weighted("assignment", &[(5, None), (5, Some(Op::Add)), (1, Some(Op::Sub)), (1, Some(Op::Mul))]) {
        Some(op) => b.update(&target, op, value),
        None => b.assign(&target, value),
    }
}

/// Fills a scratch row, reduces it and uses both, as a softmax does.
pub fn rows_with_scratch(b: &mut Builder) {
    let extents = [b.size(), b.size()];
    let (input, output, n) = (b.array(&extents), b.array(&extents), &extents[1]);
    b.repeat(0, &extents[0], |b, i| {
        b.scratch(slice::from_ref(n), |b, row| {
            let ty = b.sum_type();
            let total = b.temporary(ty, 0.into());
            b.repeat(0, n, |b, j| {
                let (cell, value) = (b.at(row, slice::from_ref(j)), b.read(&input, &[i.clone(), j.clone()]));
                let value = if b.mutates(Mutation::Feedback) { value + &cell } else { b.activated(value) };
                b.assign(&cell, value);
                if b.choices.percent("maximum", 40) {
                    b.when(cell.with(Op::Gt, &total), |b| b.assign(&total, cell.clone()));
                } else {
                    b.update(&total, Op::Add, cell);
                }
            });
            b.repeat(0, n, |b, j| {
                let from = if b.choices.percent("reversed", 30) { n - 1 - j } else { j.clone() };
                let (target, value) = (b.at(&output, &[i.clone(), j.clone()]), b.read(row, &[from]));
                b.assign(&target, value * &total);
            });
        });
    });
}
