//! Triangles, recurrences, windows, and contractions over other operations.

use crate::builder::Builder;
use crate::tree::{Expr, Op, Stmt, Type};

/// A loop over all values, or over those on one side of an outer index.
fn cut(b: &mut Builder, n: &Expr, percent: usize, body: impl FnOnce(&mut Builder, &Expr)) {
    let is_cut = b.depth() > 0 && b.choices.percent("cut", percent);
    let (first, end) = if is_cut { b.triangle(0.into(), n.clone()) } else { (0.into(), n.clone()) };
    b.repeat(first, end, body);
}

pub fn pair(b: &mut Builder, row: &Expr, column: &Expr) -> [Expr; 2] {
    let both = [row.clone(), column.clone()];
    if b.choices.percent("transposed", 35) { [column.clone(), row.clone()] } else { both }
}

/// Adds to `target` in a loop that `terms` writes, directly or through an accumulator, and perhaps finishes the sum.
fn accumulate(b: &mut Builder, target: &Expr, terms: impl FnOnce(&mut Builder, &Expr)) {
    let start = b.choices.weighted("start", &[(3, None), (2, Some(Expr::from(0))), (1, Some(target * 2))]);
    if b.choices.percent("accumulator", 40) {
        let sum = b.temporary(b.element, start.unwrap_or(target.clone()));
        terms(b, &sum);
        let value = if b.choices.percent("function of the sum", 30) { b.activated(sum) } else { sum };
        return b.assign(target, value);
    }
    start.into_iter().for_each(|start| b.assign(target, start));
    terms(b, target);
}

/// Products of square matrices in which any loop may stop at a diagonal, or mirror its operand there.
pub fn triangle(b: &mut Builder) {
    let (n, is_vector) = (b.size(), b.choices.percent("vector", 35));
    let square = [n.clone(), n.clone()];
    let a = b.array(&square);
    let [x, c] = [(); 2].map(|()| b.array(&square[usize::from(is_vector)..]));
    let x = if !is_vector && b.choices.percent("one input", 30) { a.clone() } else { x };
    let element = |b: &mut Builder, i: &Expr, j: &Expr| {
        let target = b.at(&c, &[i.clone(), j.clone()]);
        accumulate(b, &target, |b, sum| {
            cut(b, &n, 60, |b, k| {
                let (at, other) = (pair(b, i, k), if is_vector { [k.clone(), 0.into()] } else { pair(b, k, j) });
                let mut factor = b.read(&a, &at);
                if b.choices.percent("mirrored", 20) {
                    factor = k.with(Op::Le, i).select(factor, b.read(&a, &[at[1].clone(), at[0].clone()]));
                }
                let term = &factor * b.read(&x, &other);
                b.update(sum, Op::Add, term);
                if b.choices.percent("both halves", 25) {
                    let (target, term) =
                        (b.at(&c, &[k.clone(), j.clone()]), factor * b.read(&x, &[i.clone(), j.clone()]));
                    b.update(&target, Op::Add, term);
                }
            });
        });
    };
    b.repeat(0, &n, |b, i| if is_vector { element(b, i, &0.into()) } else { cut(b, &n, 40, |b, j| element(b, i, j)) });
}

/// Triangular solves and products in place, by rows or by columns, for one vector or several.
pub fn recurrence(b: &mut Builder) {
    let (n, columns) = (b.size(), b.choices.percent("several vectors", 60).then(|| b.size()));
    let t = b.array(&[n.clone(), n.clone()]);
    let x = b.array(&[n.clone()].into_iter().chain(columns.clone()).collect::<Vec<_>>());
    let t = if columns.is_some() && b.choices.percent("factorisation", 15) { x.clone() } else { t };
    let row = |b: &mut Builder, i: &Expr, j: &Expr| {
        let (first, end) = b.choices.pick("side", &[(0.into(), i.clone()), (i + 1, n.clone()), (0.into(), i + 1)]);
        let (own, scatters) = (b.at(&x, &[i.clone(), j.clone()]), b.choices.percent("by columns", 30));
        let sum = if !scatters && b.choices.percent("accumulator", 40) {
            b.temporary(b.element, own.clone())
        } else {
            own.clone()
        };
        b.repeat(first, end, |b, k| {
            let (at, other) = (pair(b, i, k), b.at(&x, &[k.clone(), j.clone()]));
            let (factor, (target, source)) = (b.read(&t, &at), if scatters { (&other, &sum) } else { (&sum, &other) });
            b.update(target, Op::Sub, factor * source);
        });
        let scale = if b.choices.percent("diagonal", 50) { b.read(&t, &[i.clone(), i.clone()]) } else { b.constant() };
        b.assign(&own, sum * scale);
    };
    match columns {
        None => b.repeat(0, &n, |b, i| row(b, i, &0.into())),
        Some(p) if b.choices.percent("columns outside", 50) => {
            b.repeat(0, p, |b, j| b.repeat(0, &n, |b, i| row(b, i, j)))
        }
        Some(p) => b.repeat(0, &n, |b, i| b.repeat(0, p, |b, j| row(b, i, j))),
    }
}

/// `target = min(target, value)` or the maximum, by a choice or by a test.
pub fn keep_extreme(b: &mut Builder, target: &Expr, value: Expr) {
    let op = b.choices.pick("comparison", &[Op::Gt, Op::Lt, Op::Ge, Op::Le]);
    match b.choices.below("extreme", 3) {
        0 => b.assign(target, value.with(op, target).select(&value, target)),
        1 => b.assign(target, target.with(op, &value).select(target, &value)),
        _ => b.when(value.with(op, target), |b| b.assign(target, value.clone())),
    }
}

/// How one dimension of an image is read.
struct Window {
    length: Expr,
    outputs: Expr,
    size: Expr,
    stride: Expr,
    dilation: Expr,
    padding: Option<Expr>,
}

impl Window {
    fn new(b: &mut Builder) -> Self {
        let small = |b: &mut Builder, name, constants: &[i64]| match b.choices.percent("size at run time", 30) {
            true => b.size() % 4,
            false => b.choices.pick(name, constants).into(),
        };
        let (size, stride, dilation) =
            (small(b, "window", &[3, 2, 1]), small(b, "stride", &[1, 1, 2]), small(b, "dilation", &[1, 1, 2]));
        let padding = b.choices.percent("padded", 55).then(|| small(b, "padding", &[1, 2, 0]));
        let [size, stride, dilation] = [size, stride, dilation].map(|value| b.bound(value));
        let outputs = b.size();
        let length = if padding.is_some() { b.size() } else { &outputs * &stride + &size * &dilation };
        Self { length, outputs, size, stride, dilation, padding }
    }

    /// The place in the image, and whether it is inside if it may not be.
    fn place(&self, output: &Expr, offset: &Expr) -> (Expr, Option<Expr>) {
        let place = output * &self.stride + offset * &self.dilation - self.padding.clone().unwrap_or(0.into());
        let inside =
            self.padding.as_ref().map(|_| place.with(Op::Ge, 0).with(Op::And, place.with(Op::Lt, &self.length)));
        (place, inside)
    }
}

fn loops(b: &mut Builder, ends: &[Expr], outer: &[Expr], body: &dyn Fn(&mut Builder, &[Expr])) {
    let Some(end) = ends.get(outer.len()) else { return body(b, outer) };
    b.repeat(0, end, |b, index| loops(b, ends, &[outer, std::slice::from_ref(index)].concat(), body));
}

/// Convolutions and pooling, in one or two dimensions.
pub fn windows(b: &mut Builder) {
    let windows: Vec<_> = (0..=b.choices.below("dimensions", 2)).map(|_| Window::new(b)).collect();
    let (pools, mixes) = (b.choices.percent("pooling", 30), b.choices.percent("sum over channels", 50));
    let (filters, channels) = (b.size() % 7, b.size() % 4);
    let with = |first: &Expr, part: fn(&Window) -> &Expr| {
        [first].into_iter().chain(windows.iter().map(part)).cloned().collect::<Vec<_>>()
    };
    let (kept, summed) = (with(&filters, |it| &it.outputs), with(&channels, |it| &it.size));
    let (image, output) = (b.array(&with(&channels, |it| &it.length)), b.array(&kept));
    let weights = b.array(&[&kept[..1], &summed].concat());
    loops(b, &kept, &[], &|b, point| {
        let target = b.at(&output, point);
        accumulate(b, &target, |b, sum| {
            loops(b, &summed[usize::from(!mixes)..], &[], &|b, offsets| {
                let offsets = if mixes { offsets.to_vec() } else { [&point[..1], offsets].concat() };
                let places = windows.iter().zip(&point[1..]).zip(&offsets[1..]).map(|((it, at), by)| it.place(at, by));
                let (places, tests): (Vec<_>, Vec<_>) = places.unzip();
                let (mut pixel, mut inside) = (
                    b.read(&image, &[&offsets[..1], &places].concat()),
                    tests.into_iter().flatten().reduce(|a, b| a.with(Op::And, b)),
                );
                if let Some(inside) = inside.take_if(|_| b.choices.percent("padded with zeros", 25)) {
                    pixel = inside.select(pixel, 0);
                }
                let update = b.block(|b| {
                    if pools && b.choices.percent("extreme pooling", 60) {
                        return keep_extreme(b, sum, pixel);
                    }
                    let term = if pools { pixel } else { pixel * b.read(&weights, &[&point[..1], &offsets].concat()) };
                    b.update(sum, Op::Add, term);
                });
                match inside {
                    Some(inside) => b.push(Stmt::If(inside, update, Vec::new())),
                    None => update.into_iter().for_each(|stmt| b.push(stmt)),
                }
            });
        });
    });
}

/// Min-plus and its relatives, and distances.
pub fn other_operation(b: &mut Builder) {
    let [m, n, p] = [(); 3].map(|()| b.size());
    let (left, right, output) =
        (b.array(&[m.clone(), p.clone()]), b.array(&[p.clone(), n.clone()]), b.array(&[m.clone(), n.clone()]));
    loops(b, &[m, n], &[], &|b, point| {
        let target = b.at(&output, point);
        accumulate(b, &target, |b, sum| {
            cut(b, &p, 15, |b, k| {
                let (x, y) =
                    (b.read(&left, &[point[0].clone(), k.clone()]), b.read(&right, &[k.clone(), point[1].clone()]));
                match b.choices.below("operation", 5) {
                    0 => keep_extreme(b, sum, x + y),
                    1 => keep_extreme(b, sum, x * y),
                    2 => keep_extreme(b, sum, x.with(Op::Lt, &y).select(&x, &y)),
                    3 => b.update(
                        sum,
                        Op::Add,
                        Expr::Math("fabs", if x.ty() == Type::F32 { Type::F32 } else { Type::F64 }, (x - y).into()),
                    ),
                    _ => {
                        let difference = b.temporary(b.element, x - y);
                        b.update(sum, Op::Add, &difference * &difference);
                    }
                }
            });
        });
    });
}
