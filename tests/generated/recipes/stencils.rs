//! Stencils in time loops.

use itertools::Itertools;

use crate::builder::{Array, Builder, Mutation};
use crate::tree::{Expr, Op, Stmt};

#[derive(Clone, Copy)]
enum Buffering {
    InPlace,
    BackAndForth,
    CopyBack,
    Scratch,
    Swap,
    Parity,
    ParityOfPointers,
}

pub fn time_loop(b: &mut Builder) {
    use Buffering::*;
    let steps = b.size();
    let steps = if b.choices.percent("few steps", 50) { steps % 5 } else { steps };
    let extents = (0..b.choices.weighted("rank", &[(3, 1), (5, 2), (1, 3)])).map(|_| b.size()).collect_vec();
    let buffering =
        b.choices.pick("buffering", &[InPlace, BackAndForth, CopyBack, Scratch, Swap, Parity, ParityOfPointers]);
    if let Parity = buffering {
        let both = b.array(&[&[2.into()], &extents[..]].concat());
        return b.repeat(0, steps, |b, t| {
            let next = b.choices.pick("other parity", &[(t + 1) % 2, Expr::from(1) - t % 2, (t + 1).with(Op::Mask, 1)]);
            sweep(b, &extents, (&both, &[next]), (&both, &[t % 2]), false);
        });
    }
    let old = b.array(&extents);
    let new = b.twin(&old);
    let step = |b: &mut Builder, to: &Array, from: &Array, copies| sweep(b, &extents, (to, &[]), (from, &[]), copies);
    let pointer = |b: &mut Builder, value: Expr| {
        old.unhoisted().at_address(b.local("buffer", old.ty(), old.base.shape.clone(), value))
    };
    let [first, second] = [&old, &new].map(|array| Expr::from(&array.base));
    match buffering {
        InPlace => b.repeat(0, steps, |b, _| step(b, &old, &old, false)),
        Scratch => b.repeat(0, steps, |b, _| {
            b.scratch(&extents, |b, new| {
                step(b, new, &old, false);
                step(b, &old, new, true);
            });
        }),
        Swap => {
            let (from, to) = match b.choices.percent("swap of the inputs", 35) {
                true => (old.unhoisted(), new.unhoisted()),
                false => (pointer(b, first), pointer(b, second)),
            };
            b.repeat(0, steps, |b, _| {
                step(b, &to, &from, false);
                let held = pointer(b, (&from.base).into());
                b.push(Stmt::Assign((&from.base).into(), None, (&to.base).into()));
                if !b.mutates(Mutation::Stale) {
                    b.push(Stmt::Assign((&to.base).into(), None, (&held.base).into()));
                }
            });
            if b.choices.percent("buffer used afterwards", 60) {
                let result = b.array(&extents);
                step(b, &result, &from, true);
            }
        }
        ParityOfPointers => b.repeat(0, steps, |b, t| {
            let (from, to) = (pointer(b, (t % 2).select(&second, &first)), pointer(b, (t % 2).select(&first, &second)));
            step(b, &to, &from, false);
        }),
        BackAndForth | CopyBack | Parity => b.repeat(0, steps, |b, _| {
            step(b, &new, &old, false);
            step(b, &old, &new, matches!(buffering, CopyBack));
        }),
    }
}

/// An array, and the subscripts that come before those of the point.
type Buffer<'a> = (&'a Array, &'a [Expr]);

/// Computes or copies the inner points of a buffer.
fn sweep(b: &mut Builder, extents: &[Expr], to: Buffer, from: Buffer, copies: bool) {
    interior(b, extents, &[], &|b, point| {
        let from = if b.mutates(Mutation::Feedback) { to } else { from };
        let mut value = b.read(from.0, &[from.1, point].concat());
        if !copies {
            for _ in 0..=b.choices.below("neighbours", 4) {
                let neighbour = point.iter().map(|index| index + b.choices.pick("distance", &[0, -1, 1]));
                let subscripts = from.1.iter().cloned().chain(neighbour).collect_vec();
                value = value + b.read(from.0, &subscripts);
            }
            value = if b.choices.percent("weighted", 60) { b.constant() * value } else { value };
        }
        let target = b.at(to.0, &[to.1, point].concat());
        b.assign(&target, value);
    });
}

fn interior(b: &mut Builder, extents: &[Expr], point: &[Expr], body: &dyn Fn(&mut Builder, &[Expr])) {
    let Some(extent) = extents.get(point.len()) else { return body(b, point) };
    b.repeat(1, extent - 1, |b, index| interior(b, extents, &[point, std::slice::from_ref(index)].concat(), body));
}
