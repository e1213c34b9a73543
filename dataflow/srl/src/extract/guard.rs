//! The tests that a guarded kernel makes first: that its SCoP holds, and that arrays and written rows do not overlap.

use itertools::Itertools;
use raise_scop::{ArrayId, Assumption, BinaryOp, Comparison, Expr, Origin, Polynomial, Scop, Type};

use super::function::Model;
use crate::Result;
use crate::syntax::{self, Binding, Dim, Form, Kind, Loop, Operator, Statement, Ty};

pub fn covers(assumption: &Assumption) -> bool {
    matches!(assumption, Assumption::Disjoint(..) | Assumption::Injective(_))
}

/// There is none if nothing need be tested.
pub fn test(model: &Model) -> raise_isl::Result<Option<Expr>> {
    let (scop, mut tests) = (&model.scop, Vec::new());
    let at_most = |a: &Expr, b: &Expr| Expr::compare(Comparison::Le, a.clone(), b.clone());
    for assumption in model.assumptions() {
        match *assumption {
            Assumption::Disjoint(a, b) => {
                let (Some([a_start, a_end]), Some([b_start, b_end])) = (addresses(scop, a)?, addresses(scop, b)?)
                else {
                    continue;
                };
                tests.push(Expr::binary(BinaryOp::Or, at_most(&a_end, &b_start), at_most(&b_end, &a_start)));
            }
            Assumption::Injective(array) => {
                let mut extent = Polynomial::constant(1);
                for (stride, [low, high]) in scop.array(array).strides.iter().zip(subscripts(scop, array)?).rev() {
                    let size = Expr::binary(BinaryOp::Max, stride.clone(), Polynomial::of(stride).scale(-1).to_expr());
                    let size = stride.as_int().map_or(size, |it| Expr::index(it.abs()));
                    tests.extend(
                        (extent.as_constant() != size.as_int() || size.as_int().is_none())
                            .then(|| at_most(&extent.to_expr(), &size)),
                    );
                    extent = &extent + &(&Polynomial::of(&size) * &(&Polynomial::of(&high) - &Polynomial::of(&low)));
                }
            }
            _ => {}
        }
    }
    Ok(tests.into_iter().tree_reduce(|a, b| Expr::binary(BinaryOp::And, a, b)))
}

/// The least and the greatest of each. An access that never happens can only widen them.
fn subscripts(scop: &Scop, array: ArrayId) -> raise_isl::Result<Vec<[Expr; 2]>> {
    let accesses = scop.accesses(array);
    let range = |dimension: usize| {
        let bounds = accesses
            .iter()
            .map(|it| scop.bounds(&it.element.subscripts[dimension], &it.condition, it.statement.counters()));
        let (lows, highs): (Vec<_>, Vec<_>) =
            bounds.map_ok(|[low, high]| (low, high)).collect::<raise_isl::Result<_>>()?;
        Ok([extreme(lows, BinaryOp::Min), extreme(highs, BinaryOp::Max)])
    };
    (0..scop.array(array).strides.len()).map(range).collect()
}

/// Of those that differ only by a constant, one is enough.
fn extreme(bounds: Vec<Expr>, op: BinaryOp) -> Expr {
    let sign = if op == BinaryOp::Min { 1 } else { -1 };
    let is_beaten = |own: &Expr| {
        bounds
            .iter()
            .any(|it| (&Polynomial::of(own) - &Polynomial::of(it)).as_constant().is_some_and(|by| sign * by > 0))
    };
    bounds
        .iter()
        .filter(|it| !is_beaten(it))
        .unique()
        .cloned()
        .tree_reduce(|a, b| Expr::binary(op, a, b))
        .unwrap_or(Expr::index(0))
}

/// Its first byte, and the one after its last.
fn addresses(scop: &Scop, array: ArrayId) -> raise_isl::Result<Option<[Expr; 2]>> {
    let Origin::Memory(base) = scop.array(array).origin else { return Ok(None) };
    let size = i128::from(scop.array(array).element.size());
    let start = Polynomial::atom(scop.variables.read(base).convert(Type::INDEX));
    let mut ends = [start.clone(), &start + &Polynomial::constant(size)];
    for (stride, range) in scop.array(array).strides.iter().zip(subscripts(scop, array)?) {
        let offsets = range.map(|it| (&Polynomial::of(stride) * &Polynomial::of(&it)).scale(size).to_expr());
        for (side, op) in [BinaryOp::Min, BinaryOp::Max].into_iter().enumerate() {
            let is_forward = stride.as_int().is_some_and(|it| it >= 0);
            let offset = if is_forward {
                offsets[side].clone()
            } else {
                Expr::binary(op, offsets[0].clone(), offsets[1].clone())
            };
            ends[side] = &ends[side] + &Polynomial::of(&offset);
        }
    }
    Ok(Some(ends.map(|it| it.to_expr())))
}

impl Model {
    /// Without the original loops, a kernel can only stop where the SCoP does not hold.
    pub fn requirements(&mut self) -> Result<Vec<Statement>> {
        let condition =
            |it: &Assumption| if let Assumption::Holds { condition, .. } = it { Some(condition.clone()) } else { None };
        let conditions = self.assumptions().filter_map(condition).unique().collect_vec();
        conditions.iter().map(|it| Ok(Statement { kind: Kind::Require(self.value(it)?), span: self.span })).collect()
    }

    /// Gives a `let` to each least and greatest of two indices, which would otherwise nest deeper than registers allow.
    fn name_extremes(&mut self, expr: &mut syntax::Expr, named: &mut Vec<Binding>) {
        let Form::Apply { operator, operands } = &mut expr.form else { return };
        operands.iter_mut().for_each(|it| self.name_extremes(it, named));
        if matches!(operator, Operator::Min | Operator::Max) {
            let known = named.iter().find(|it| it.value.to_string() == expr.to_string()).map(|it| it.name.clone());
            let name = known.clone().unwrap_or_else(|| self.fresh("bound"));
            let value = std::mem::replace(expr, syntax::Expr::name(&name));
            named.extend(known.is_none().then_some(Binding { name, ty: Some(Ty::Scalar(Type::INDEX)), value }));
        }
    }

    /// Runs one of two lists, each as a loop of one iteration or none.
    pub fn choose(&mut self, test: &Expr, then: Vec<Statement>, otherwise: Vec<Statement>) -> Result<Vec<Statement>> {
        let (name, mut value, mut bindings) = (self.fresh("are_apart"), self.value(test)?, Vec::new());
        self.name_extremes(&mut value, &mut bindings);
        bindings.push(Binding { name: name.clone(), ty: None, value });
        let mut kinds = bindings.into_iter().map(Kind::Let).collect_vec();
        for (hint, body, lengths) in [("if_apart", then, [1, 0]), ("if_overlapping", otherwise, [0, 1])] {
            let ([once, never], over) = (lengths.map(syntax::Expr::number), self.fresh(hint));
            let length = syntax::Expr::apply(Operator::Select, [syntax::Expr::name(&name), once, never]);
            let [init, step] = [0, 0].map(syntax::Expr::number);
            kinds.push(Kind::Dim(Dim { name: over.clone(), init, step, length, modifiers: Vec::new() }));
            kinds.push(Kind::WhilePresent(Loop { over, dim: None, index: None, body }));
        }
        Ok(kinds.into_iter().map(|kind| Statement { kind, span: self.span }).collect())
    }
}
