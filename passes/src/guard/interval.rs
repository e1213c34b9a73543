//! Interval arithmetic on expressions that the guard evaluates.

use raise_scop::{BinaryOp, Cell, Comparison, Expr, Polynomial, Type, UnaryOp};

/// The least and the greatest of some values.
pub type Interval = [Expr; 2];

/// The `Min` or `Max` of some indices. Of those that differ by a constant, only one can matter.
pub fn extreme(op: BinaryOp, candidates: &[Expr]) -> Expr {
    let mut kept: Vec<Polynomial> = Vec::new();
    for candidate in candidates.iter().map(Polynomial::of) {
        match kept.iter_mut().find_map(|rival| Some(((&candidate - rival).as_constant()?, rival))) {
            Some((excess, rival)) if (excess > 0) == (op == BinaryOp::Max) => *rival = candidate,
            Some(_) => {}
            None => kept.push(candidate),
        }
    }
    kept.iter().map(Polynomial::to_expr).reduce(|a, b| Expr::binary(op, a, b)).unwrap_or(Expr::index(0))
}

/// The interval of a sum of `factor * index`, from the interval of each index.
pub fn weighted_sum(terms: &[(Expr, Interval)]) -> Interval {
    let mut sum = [Expr::zero(Type::WIDE), Expr::zero(Type::WIDE)];
    for (factor, interval) in terms {
        let [low, high] = interval
            .clone()
            .map(|bound| fold(BinaryOp::Mul, factor.clone().convert(Type::WIDE), bound.convert(Type::WIDE)));
        let term = match factor.as_int() {
            Some(0..) => [low, high],
            _ => [BinaryOp::Min, BinaryOp::Max].map(|op| fold(op, low.clone(), high.clone())),
        };
        sum = [0, 1].map(|end| fold(BinaryOp::Add, sum[end].clone(), term[end].clone()));
    }
    sum
}

/// The absolute value of an index, as a wide integer.
pub fn magnitude(index: &Expr) -> Expr {
    let wide = index.clone().convert(Type::WIDE);
    match index.as_int() {
        Some(value) => Expr::int(Type::WIDE, value.abs()),
        None => Expr::binary(BinaryOp::Max, wide.clone(), Expr::unary(UnaryOp::Negate, wide)),
    }
}

/// The nearest indices to two wide integers.
pub fn narrow(bytes: &Interval) -> Interval {
    let limit = |op, byte, limit: i64| fold(op, byte, Expr::int(Type::WIDE, limit.into()));
    bytes.clone().map(|byte| limit(BinaryOp::Min, limit(BinaryOp::Max, byte, i64::MIN), i64::MAX).convert(Type::INDEX))
}

pub fn address(pointer: Expr) -> Expr {
    pointer.convert(Type::Int { bits: 64, signed: false }).convert(Type::WIDE)
}

pub fn cell_bytes(cell: &Cell) -> Interval {
    let first = address(cell.address.clone());
    [first.clone(), fold(BinaryOp::Add, first, Expr::int(Type::WIDE, cell.ty.size().into()))]
}

pub fn are_apart([a_first, a_end]: Interval, [b_first, b_end]: Interval) -> Expr {
    at_most(a_end, b_first).or(at_most(b_end, a_first))
}

pub fn at_most(left: Expr, right: Expr) -> Expr {
    match (left.as_int(), right.as_int()) {
        (Some(left), Some(right)) => Expr::truth(left <= right),
        _ => Expr::compare(Comparison::Le, left, right),
    }
}

/// `left op right`, without the operation where a constant decides it.
pub fn fold(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    match (op, left.as_int(), right.as_int()) {
        (BinaryOp::Add, Some(0), _) | (BinaryOp::Mul, Some(1), _) | (BinaryOp::Mul, _, Some(0)) => right,
        (BinaryOp::Add, _, Some(0)) | (BinaryOp::Mul, _, Some(1)) | (BinaryOp::Mul, Some(0), _) => left,
        (BinaryOp::Min, Some(a), Some(b)) => Expr::int(left.ty, a.min(b)),
        (BinaryOp::Max, Some(a), Some(b)) => Expr::int(left.ty, a.max(b)),
        (BinaryOp::Add, Some(a), Some(b)) if left.ty == Type::WIDE => Expr::int(Type::WIDE, a + b),
        (BinaryOp::Mul, Some(a), Some(b))
            if let Some(product) = a.checked_mul(b).filter(|product| i64::try_from(*product).is_ok()) =>
        {
            Expr::int(left.ty, product)
        }
        _ => Expr::binary(op, left, right),
    }
}
