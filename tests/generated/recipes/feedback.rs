//! Nests that feed on their own results: factorisations, closures, tables and recurrences along lines.

use super::catalogue::{keep_extreme, pair};
use crate::builder::{Array, Builder};
use crate::tree::{Expr, Op};

fn square(b: &mut Builder) -> (Expr, Array) {
    let n = b.size();
    (n.clone(), b.array(&[n.clone(), n]))
}

/// A square matrix, which may be one of a batch.
struct Matrix {
    array: Array,
    member: Option<Expr>,
}

impl Matrix {
    fn subscripts(&self, own: [&Expr; 2]) -> Vec<Expr> {
        self.member.iter().chain(own).cloned().collect()
    }
}

fn on_matrices(b: &mut Builder, work: fn(&mut Builder, Expr, Matrix)) {
    if !b.choices.percent("batch", 20) {
        let (n, array) = square(b);
        return work(b, n, Matrix { array, member: None });
    }
    let (n, count) = (b.size(), Expr::from(3));
    let array = b.array(&[count.clone(), n.clone(), n.clone()]);
    b.repeat(0, count, |b, member| work(b, n, Matrix { array, member: Some(member.clone()) }));
}

fn at(b: &mut Builder, matrix: &Matrix, subscripts: [&Expr; 2]) -> Expr {
    b.at(&matrix.array, &matrix.subscripts(subscripts))
}

fn read(b: &mut Builder, matrix: &Matrix, subscripts: [&Expr; 2]) -> Expr {
    b.read(&matrix.array, &matrix.subscripts(subscripts))
}

/// LU and Cholesky decompositions, with a multiplication where those divide.
pub fn factorisation(b: &mut Builder) {
    on_matrices(b, factorise);
}

fn factorise(b: &mut Builder, n: Expr, a: Matrix) {
    let is_symmetric = b.choices.percent("symmetric", 40);
    let term = |b: &mut Builder, target: &Expr, [i, j, k]: [&Expr; 3]| {
        let product = read(b, &a, [i, k]) * read(b, &a, if is_symmetric { [j, k] } else { [k, j] });
        b.update(target, Op::Sub, product);
    };
    let scale = |b: &mut Builder, value: Expr, [i, j]: [&Expr; 2]| {
        let (target, pivot) = (at(b, &a, [i, j]), read(b, &a, [j, j]));
        b.assign(&target, value * pivot);
    };
    let sum = |b: &mut Builder, [i, j, end]: [&Expr; 3]| {
        let own = at(b, &a, [i, j]);
        let sum = if b.choices.percent("accumulator", 40) { b.temporary(b.element, own) } else { own };
        b.repeat(0, end, |b, k| term(b, &sum, [i, j, k]));
        sum
    };
    if b.choices.percent("by rows", 50) {
        return b.repeat(0, &n, |b, i| {
            b.repeat(0, i, |b, j| {
                let value = sum(b, [i, j, j]);
                scale(b, value, [i, j]);
            });
            b.repeat(i, if is_symmetric { i + 1 } else { n.clone() }, |b, j| {
                let (value, target) = (sum(b, [i, j, i]), at(b, &a, [i, j]));
                b.assign(&target, value);
            });
        });
    }
    b.repeat(0, &n, |b, k| {
        b.repeat(k + 1, &n, |b, i| {
            let value = at(b, &a, [i, k]);
            scale(b, value, [i, k]);
            b.repeat(k + 1, if is_symmetric { i + 1 } else { n.clone() }, |b, j| {
                let target = at(b, &a, [i, j]);
                term(b, &target, [i, j, k]);
            });
        });
    });
}

/// Shortest paths and their relatives.
pub fn closure(b: &mut Builder) {
    on_matrices(b, close);
}

fn close(b: &mut Builder, n: Expr, d: Matrix) {
    let step = |b: &mut Builder, to_pivot: Expr, [i, j, k]: [&Expr; 3]| {
        let (target, from_pivot) = (at(b, &d, [i, j]), read(b, &d, [k, j]));
        match b.choices.weighted("operation", &[(4, 0), (1, 1), (2, 2)]) {
            0 => keep_extreme(b, &target, to_pivot + from_pivot),
            1 => keep_extreme(b, &target, to_pivot.with(Op::Lt, &from_pivot).select(&to_pivot, &from_pivot)),
            _ => b.update(&target, Op::Add, to_pivot * from_pivot),
        }
    };
    b.repeat(0, &n, |b, k| {
        b.repeat(0, &n, |b, outer| {
            let hoisted = b.choices.percent("hoisted", 25).then(|| read(b, &d, [outer, k]));
            let hoisted = hoisted.map(|value| b.temporary(b.element, value));
            b.repeat(0, &n, |b, inner| {
                let [i, j] = if hoisted.is_some() { [outer.clone(), inner.clone()] } else { pair(b, outer, inner) };
                let to_pivot = hoisted.unwrap_or_else(|| read(b, &d, [&i, k]));
                step(b, to_pivot, [&i, &j, k]);
            });
        });
    });
}

/// The best or the sum of the ways to split each interval.
pub fn table(b: &mut Builder) {
    on_matrices(b, fill_table);
}

fn fill_table(b: &mut Builder, n: Expr, t: Matrix) {
    let entry = |b: &mut Builder, i: &Expr, j: &Expr| {
        let own = at(b, &t, [i, j]);
        let best = if b.choices.percent("accumulator", 30) { b.temporary(b.element, own.clone()) } else { own.clone() };
        if b.choices.percent("neighbour", 50) {
            let inside = read(b, &t, [&(i + 1), &(j - 1)]);
            keep_extreme(b, &best, inside);
        }
        b.repeat(i + 1, j, |b, k| {
            let skipped = b.choices.pick("gap", &[0, 1]);
            let (left, right) = (read(b, &t, [i, k]), read(b, &t, [&(k + skipped), j]));
            if b.choices.percent("counted", 30) {
                b.update(&best, Op::Add, left * right)
            } else {
                keep_extreme(b, &best, left + right)
            }
        });
        b.assign(&own, best);
    };
    match b.choices.below("order", 3) {
        0 => b.repeat(0, &n, |b, row| b.repeat(&n - row, &n, |b, j| entry(b, &(&n - row - 1), j))),
        1 => b.repeat(0, &n, |b, j| b.repeat(0, j, |b, length| entry(b, &(j - length - 1), j))),
        _ => b.repeat(1, &n, |b, length| b.repeat(0, &n - length, |b, i| entry(b, i, &(i + length)))),
    }
}

/// Filters and solvers that run along the rows or the columns, one after another.
pub fn lines(b: &mut Builder) {
    let (n, x) = square(b);
    let (y, buffer) = (b.twin(&x), b.array(std::slice::from_ref(&n)));
    for _ in 0..=b.choices.below("more sweeps", 3) {
        let ([from, to], is_transposed) =
            (if b.choices.percent("back", 40) { [&y, &x] } else { [&x, &y] }, b.choices.percent("columns", 50));
        let place = |line: &Expr, step: &Expr| {
            if is_transposed { [step.clone(), line.clone()] } else { [line.clone(), step.clone()] }
        };
        let state = b.choices.below("state", 4);
        b.repeat(0, &n, |b, line| {
            let last = b.temporary(b.element, 0.into());
            if state == 2 {
                let first = b.at(&buffer, &[0.into()]);
                b.assign(&first, last.clone());
            }
            b.repeat(1, &n, |b, step| {
                let (input, output) = (b.read(from, &place(line, step)), b.at(to, &place(line, step)));
                let [before, after] = match state {
                    0 => [last.clone(), last.clone()],
                    1 => [b.read(to, &place(line, &(step - 1))), output.clone()],
                    2 => [b.read(&buffer, &[step - 1]), b.at(&buffer, std::slice::from_ref(step))],
                    _ => [b.factor(), last.clone()],
                };
                let value = input + b.constant() * before;
                let value = if b.choices.percent("function of the state", 25) { b.activated(value) } else { value };
                b.assign(&after, value);
                b.assign(&output, after);
            });
        });
    }
}

/// Sums and extremes of a whole matrix, or of its columns, that no tactic takes.
pub fn totals(b: &mut Builder) {
    let (n, a) = square(b);
    let (total, columns) = (b.total(b.element), b.array(std::slice::from_ref(&n)));
    b.repeat(0, &n, |b, i| {
        b.repeat(0, &n, |b, j| {
            let value = b.read(&a, &[i.clone(), j.clone()]);
            let value = b.activated(value);
            let value = b.temporary(b.element, value);
            for target in [total.clone(), b.at(&columns, std::slice::from_ref(j))] {
                match b.choices.below("total", 3) {
                    0 => b.update(&target, Op::Add, value.clone()),
                    1 => keep_extreme(b, &target, value.clone()),
                    _ => {}
                }
            }
        });
    });
}
