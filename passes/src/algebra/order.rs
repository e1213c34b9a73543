//! The cheapest way to bracket a chain of matrices, by dynamic programming.
//!
//! It is written once, over expressions. Known sizes fold to constants, and others leave definitions for the guard.

use std::collections::BTreeMap;

use itertools::Itertools;
use raise_scop::{BinaryOp, Comparison, Definition, Expr, ExprKind, Role, Scop, Type};

pub struct Order {
    /// For the matrices from the first size to the second: the size at which their product is split, or zero if it is
    /// not computed.
    pub splits: BTreeMap<(usize, usize), Expr>,
    /// How many multiplications it takes.
    pub cost: Expr,
}

/// The value of a number that has folded.
pub fn known(number: &Expr) -> Option<f64> {
    match number.kind {
        ExprKind::Float(bits) => Some(f64::from_bits(bits)),
        _ => number.as_int().map(|value| value as f64),
    }
}

/// Counts are `f64`, which cannot overflow and is exact for any chain that would end within a year.
fn combine(op: BinaryOp, numbers: impl IntoIterator<Item = Expr>) -> Expr {
    let apply = |a: Expr, b: Expr| match known(&a).zip(known(&b)) {
        Some((a, b)) => Expr::float(Type::F64, if op == BinaryOp::Add { a + b } else { a * b }),
        None => Expr::binary(op, a.convert(Type::F64), b.convert(Type::F64)),
    };
    numbers.into_iter().reduce(apply).unwrap_or_else(|| Expr::zero(Type::F64))
}

fn compare(comparison: Comparison, a: &Expr, b: &Expr) -> Expr {
    match known(a).zip(known(b)) {
        Some((a, b)) => Expr::truth(if comparison == Comparison::Eq { a == b } else { a < b }),
        None => Expr::compare(comparison, a.clone(), b.clone()),
    }
}

fn define(scop: &mut Scop, hint: &str, role: Role, value: Expr) -> Expr {
    if known(&value).is_some() {
        return value;
    }
    let variable = scop.variables.add(hint, value.ty, role);
    scop.definitions.push(Definition { variable, value });
    scop.variables.read(variable)
}

impl Order {
    /// Matrix `n` has `sizes[n]` rows and `sizes[n + 1]` columns.
    pub fn cheapest(scop: &mut Scop, sizes: &[Expr]) -> Self {
        let last = sizes.len() - 1;
        let spans =
            (2..=last).flat_map(|length| (0..=last - length).map(move |from| (from, from + length))).collect_vec();
        let (mut costs, mut best) = (BTreeMap::<_, Expr>::new(), BTreeMap::new());
        for &(from, to) in &spans {
            let (mut cost, mut split) = (Expr::float(Type::F64, f64::INFINITY), Expr::index(from as i128 + 1));
            for middle in from + 1..to {
                let own = combine(BinaryOp::Mul, [from, middle, to].map(|at| sizes[at].clone()));
                let parts = [(from, middle), (middle, to)].into_iter().filter_map(|span| costs.get(&span).cloned());
                let total = define(scop, "cost", Role::Value, combine(BinaryOp::Add, parts.chain([own])));
                let is_better =
                    if middle == from + 1 { Expr::truth(true) } else { compare(Comparison::Lt, &total, &cost) };
                split = Expr::select(is_better.clone(), Expr::index(middle as i128), split);
                cost = define(scop, "least", Role::Value, Expr::select(is_better, total, cost));
            }
            costs.insert((from, to), cost);
            best.insert((from, to), split);
        }
        let mut splits = BTreeMap::<(usize, usize), Expr>::new();
        for &(from, to) in spans.iter().rev() {
            let uses = splits.iter().filter_map(|(&(start, end), split)| {
                let at = if start == from { to } else { Some(from).filter(|_| end == to)? };
                Some(compare(Comparison::Eq, split, &Expr::index(at as i128)))
            });
            let is_used = uses.fold(Expr::truth((from, to) == (0, last)), Expr::or);
            let split = Expr::select(is_used, best[&(from, to)].clone(), Expr::index(0));
            splits.insert((from, to), define(scop, "split", Role::Parameter, split));
        }
        Self { splits, cost: costs.remove(&(0, last)).unwrap_or_else(|| Expr::zero(Type::F64)) }
    }
}
