//! Several operations in a row: chains through transposes and down to vectors, and sweeps over one matrix.

use crate::builder::{Array, Builder, Mutation};
use crate::tree::{Expr, Op};

/// An array that holds a matrix or its transpose. A vector lacks a side.
#[derive(Clone)]
struct Matrix {
    array: Array,
    is_transposed: bool,
}

type Side = Option<Expr>;

fn ordered(sides: [&Side; 2], is_transposed: bool) -> Vec<Expr> {
    let [rows, columns] = sides;
    if is_transposed { [columns, rows] } else { sides }.into_iter().flatten().cloned().collect()
}

impl Matrix {
    fn new(b: &mut Builder, sides: [&Side; 2]) -> Self {
        let is_transposed = b.choices.percent("transposed", 30);
        Self { array: b.array(&ordered(sides, is_transposed)), is_transposed }
    }

    fn temporary(b: &mut Builder, sides: [&Side; 2], user: impl FnOnce(&mut Builder, &Self)) {
        let is_transposed = b.choices.percent("transposed", 30);
        b.scratch(&ordered(sides, is_transposed), |b, array| user(b, &Self { array: array.clone(), is_transposed }));
    }

    fn at(&self, b: &mut Builder, row: &Side, column: &Side) -> Expr {
        b.at(&self.array, &ordered([row, column], self.is_transposed))
    }
}

fn each(b: &mut Builder, size: &Side, body: impl FnOnce(&mut Builder, &Side)) {
    match size {
        Some(size) => b.repeat(0, size, |b, index| body(b, &Some(index.clone()))),
        None => body(b, &None),
    }
}

fn multiply(b: &mut Builder, [output, left, right]: [&Matrix; 3], [m, p, n]: [&Side; 3], resets: bool) {
    let alpha = if b.choices.percent("scaled", 25) { b.factor() } else { 1.into() };
    let sign = b.choices.weighted("sign", &[(6, Op::Add), (1, Op::Sub)]);
    each(b, m, |b, i| {
        each(b, n, |b, j| {
            let target = output.at(b, i, j);
            if resets && !b.mutates(Mutation::Stale) {
                b.assign(&target, 0.into());
            }
            each(b, p, |b, k| {
                let term = alpha * left.at(b, i, k) * right.at(b, k, j);
                b.update(&target, sign, term);
            });
        });
    });
}

/// Three or four matrices, from left to right. One may be copied on the way.
pub fn chain(b: &mut Builder) {
    let count = 3 + b.choices.below("matrices", 2);
    let sides: Vec<Side> = (0..=count)
        .map(|at| (!b.choices.percent("vector", if at % count == 0 { 30 } else { 5 })).then(|| b.size()))
        .collect();
    let factors: Vec<_> = sides.windows(2).map(|pair| Matrix::new(b, [&pair[0], &pair[1]])).collect();
    let result = Matrix::new(b, [&sides[0], &sides[count]]);
    with_temporaries(b, &sides, &[], &|b, temporaries| {
        let mut left = &factors[0];
        if b.choices.percent("copied", 35) {
            each(b, &sides[0], |b, i| {
                each(b, &sides[1], |b, j| {
                    let (target, value) = (temporaries[0].at(b, i, j), left.at(b, i, j));
                    b.assign(&target, value);
                });
            });
            left = &temporaries[0];
        }
        for at in 1..count {
            let output =
                if b.mutates(Mutation::Feedback) { &factors[0] } else { temporaries.get(at).unwrap_or(&result) };
            let resets = at + 1 < count || b.choices.percent("result starts at zero", 50);
            multiply(b, [output, left, &factors[at]], [&sides[0], &sides[at], &sides[at + 1]], resets);
            left = output;
        }
    });
}

/// With one for each product of the first matrices, short of all.
fn with_temporaries(b: &mut Builder, sides: &[Side], known: &[Matrix], body: &dyn Fn(&mut Builder, &[Matrix])) {
    if known.len() + 2 == sides.len() {
        return body(b, known);
    }
    Matrix::temporary(b, [&sides[0], &sides[known.len() + 1]], |b, next| {
        with_temporaries(b, sides, &[known, std::slice::from_ref(next)].concat(), body);
    });
}

/// Products of one matrix with vectors on either side, updates of it, and steps on the vectors in between.
pub fn sweep(b: &mut Builder) {
    let (m, n, none) = (Some(b.size()), Some(b.size()), None);
    let matrix = Matrix::new(b, [&m, &n]);
    let (columns, rows) =
        ([(); 2].map(|()| Matrix::new(b, [&m, &none])), [(); 2].map(|()| Matrix::new(b, [&none, &n])));
    let step = |b: &mut Builder, i: &Side| {
        let (column, row) = (b.choices.pick("column", &columns), b.choices.pick("row", &rows));
        let kind = b.choices.weighted("step", &[(4, 0), (4, 1), (2, 2), (2, 3)]);
        let own = column.at(b, i, &none);
        if kind == 3 {
            let value = b.choices.pick("new value", &[0.into(), &own * 2, &own + 1]);
            return b.assign(&own, value);
        }
        each(b, &n, |b, j| {
            let mut operands = [own, row.at(b, &none, j), matrix.at(b, i, j)];
            operands.swap(0, kind);
            let [target, left, right] = operands;
            b.update(&target, Op::Add, left * right);
        });
    };
    let steps = 2 + b.choices.below("steps", 3);
    if b.choices.percent("one loop over the rows", 40) {
        each(b, &m, |b, i| (0..steps).for_each(|_| step(b, i)));
    } else {
        (0..steps).for_each(|_| each(b, &m, step));
    }
}
