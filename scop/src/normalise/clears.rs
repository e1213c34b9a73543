//! Reads what clears `rows * columns` elements in one go, be it `memset` or a flat loop, as two loops.

use itertools::Itertools;

use super::flat::{Counting, narrowest};
use crate::program::{Function, Loop, Program, Stmt, StmtKind, Variable, walk};
use crate::{BinaryOp, Cause, Comparison, Expr, ExprKind, Span, Type, VarId};

/// A statement that clears `sizes[0] * sizes[1]` elements of `element_size` bytes.
struct Clear {
    target: Expr,
    sizes: [Expr; 2],
    element_size: i128,
    /// Whether the source multiplies the sizes in fewer than 64 bits.
    is_narrow: bool,
    /// Of a loop.
    counter: Option<(VarId, Type)>,
}

impl Clear {
    fn of(stmt: &Stmt) -> Option<Self> {
        match &stmt.kind {
            StmtKind::Call { result: None, function, arguments } if function == "memset" => {
                let [target, value, bytes] = &arguments[..] else { return None };
                Self::new(target, bytes, 1, None).filter(|_| value.as_int() == Some(0))
            }
            StmtKind::Loop(repeated) => {
                let Counting { counter, ty, end, body } = Counting::of(repeated)?;
                let stores = walk(body).filter(|inner| !inner.is_site());
                let StmtKind::Store { address, value } = &stores.exactly_one().ok()?.kind else { return None };
                let ExprKind::Binary(BinaryOp::Add, target, offset) = &address.kind else { return None };
                let ExprKind::Binary(BinaryOp::Mul, index, size) = &offset.kind else { return None };
                let is_fixed = |it: &Expr| !it.has_load() && !it.variables().contains(&counter);
                let is_dense =
                    *narrowest(index) == Expr::variable(ty, counter) && size.as_int() == Some(value.ty.size().into());
                let is_clear =
                    is_dense && *value == Expr::zero(value.ty) && ty.size() >= 4 && is_fixed(target) && is_fixed(end);
                Self::new(target, end, size.as_int()?, Some((counter, ty)))
                    .filter(|it| is_clear && Some(it.element_size) == size.as_int())
            }
            _ => None,
        }
    }

    /// It covers `count` units of so many bytes.
    fn new(target: &Expr, count: &Expr, unit: i128, counter: Option<(VarId, Type)>) -> Option<Self> {
        let (mut pending, mut element_size, mut sizes) = (vec![count], unit, Vec::new());
        let mut is_narrow = counter.is_some_and(|(_, ty)| ty.size() < 8);
        while let Some(factor) = pending.pop() {
            is_narrow |= factor.ty.size() < 8 && matches!(factor.kind, ExprKind::Binary(BinaryOp::Mul, ..));
            match &factor.kind {
                _ if !factor.ty.is_integer() => return None,
                ExprKind::Int(value) => element_size = element_size.saturating_mul(*value),
                ExprKind::Binary(BinaryOp::Mul, left, right) => pending.extend([&**right, &**left]),
                ExprKind::Convert(from) if from.ty.size() <= factor.ty.size() => pending.push(from),
                _ => sizes.push(factor.clone().convert(Type::INDEX)),
            }
        }
        Some(Self {
            target: target.clone(),
            sizes: sizes.into_iter().collect_array()?,
            element_size,
            is_narrow,
            counter,
        })
    }

    /// The loops, and an obstacle for any sizes at which they would differ from the source.
    fn spelled_out(&self, span: Span, ty: Type, counters: [VarId; 2]) -> StmtKind {
        let (at, times) =
            (|kind| Stmt { span, kind }, |a: &Expr, b: &Expr| Expr::binary(BinaryOp::Mul, a.clone(), b.clone()));
        let ([row, column], count) =
            (counters.map(|it| Expr::variable(Type::INDEX, it)), times(&self.sizes[0], &self.sizes[1]));
        let offset =
            times(&Expr::binary(BinaryOp::Add, times(&row, &self.sizes[1]), column), &Expr::index(self.element_size));
        let address = Expr::binary(BinaryOp::Add, self.target.clone(), offset);
        let mut body = vec![at(StmtKind::Store { address, value: Expr::zero(ty) })];
        for (variable, end) in counters.into_iter().zip(&self.sizes).rev() {
            let counter = Expr::variable(Type::INDEX, variable);
            body.push(at(StmtKind::Assign {
                variable,
                value: Expr::binary(BinaryOp::Add, counter.clone(), Expr::index(1)),
            }));
            let repeated = Loop {
                header: Vec::new(),
                condition: Expr::compare(Comparison::Lt, counter, end.clone()),
                body,
                runs_once: false,
            };
            body = [
                StmtKind::Declare(variable),
                StmtKind::Assign { variable, value: Expr::index(0) },
                StmtKind::Loop(repeated),
            ]
            .map(at)
            .into();
        }
        let mut tests =
            self.sizes.iter().map(|size| Expr::compare(Comparison::Gt, size.clone(), Expr::index(0))).collect_vec();
        // Below this, no product of 32 bits wraps around.
        let limit = Expr::index(i128::from(i32::MAX) / self.element_size);
        tests.extend(self.is_narrow.then(|| Expr::compare(Comparison::Le, count.clone(), limit)));
        if let Some((variable, ty)) = self.counter {
            tests.push(Expr::compare(Comparison::Eq, Expr::variable(ty, variable), Expr::zero(ty)));
            body.push(at(StmtKind::Assign { variable, value: count.convert(ty) }));
        }
        let obstacle = StmtKind::Opaque {
            cause: Cause::NotAffine("a subscript"),
            variables: Vec::new(),
            body: Vec::new(),
            jumps: false,
        };
        StmtKind::If {
            condition: tests.into_iter().fold(Expr::truth(true), Expr::and),
            then: body,
            otherwise: vec![at(obstacle)],
        }
    }
}

impl Program {
    /// A function as it is or, if the sites in `span` clear a matrix so, with each choice of which size counts its rows.
    ///
    /// Both name the right bytes. Only one agrees with how the loops around use the matrix.
    pub fn spellings_of_clears(&mut self, function: usize, span: Span) -> Vec<Function> {
        let own = self.functions[function].clone();
        let inside = walk(&own.body)
            .filter(|stmt| is_site_in(stmt, span))
            .flat_map(|site| walk(std::slice::from_ref(site)))
            .collect_vec();
        let stored = inside
            .iter()
            .filter_map(|stmt| if let StmtKind::Store { value, .. } = &stmt.kind { Some(value.ty) } else { None });
        let (Ok(ty), true) = (
            stored.unique().exactly_one(),
            self.is_library("memset") && inside.iter().any(|it| Clear::of(it).is_some()),
        ) else {
            return vec![own];
        };
        let spelling = |is_swapped| {
            let mut function = own.clone();
            Speller { variables: &mut self.variables, span, ty, is_swapped }.list(&mut function.body, false);
            function
        };
        [false, true].map(spelling).into()
    }
}

fn is_site_in(stmt: &Stmt, span: Span) -> bool {
    stmt.is_site() && span.contains(stmt.span)
}

struct Speller<'a> {
    variables: &'a mut Vec<Variable>,
    span: Span,
    ty: Type,
    is_swapped: bool,
}

impl Speller<'_> {
    fn list(&mut self, body: &mut [Stmt], is_inside: bool) {
        for stmt in body {
            if let Some(mut clear) =
                Clear::of(stmt).filter(|clear| is_inside && clear.element_size == i128::from(self.ty.size()))
            {
                clear.sizes.rotate_left(self.is_swapped.into());
                let counters = ["row", "column"].map(|name| Variable::add(self.variables, name, Type::INDEX));
                stmt.kind = clear.spelled_out(stmt.span, self.ty, counters);
            } else {
                let is_inside = is_inside || is_site_in(stmt, self.span);
                stmt.bodies_mut().into_iter().for_each(|body| self.list(body, is_inside));
            }
        }
    }
}
