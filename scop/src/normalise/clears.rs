//! Reads `memset(c, 0, rows * columns * sizeof *c)` as two loops.

use itertools::Itertools;

use crate::program::{Function, Loop, Program, Stmt, StmtKind, Variable, walk};
use crate::{BinaryOp, Comparison, Expr, ExprKind, Span, Type, VarId};

/// The call clears `sizes[0] * sizes[1]` elements of `element_size` bytes.
struct Clear<'a> {
    target: &'a Expr,
    bytes: &'a Expr,
    sizes: [Expr; 2],
    element_size: i128,
}

impl<'a> Clear<'a> {
    fn of(stmt: &'a Stmt) -> Option<Self> {
        let StmtKind::Call { result: None, function, arguments } = &stmt.kind else { return None };
        let [target, value, bytes] = &arguments[..] else { return None };
        let (mut pending, mut element_size, mut sizes) = (vec![bytes], 1i128, Vec::new());
        while let Some(factor) = pending.pop() {
            match &factor.kind {
                ExprKind::Int(value) => element_size = element_size.saturating_mul(*value),
                ExprKind::Binary(BinaryOp::Mul, left, right) => pending.extend([&**right, &**left]),
                ExprKind::Convert(from) if from.ty.size() <= factor.ty.size() => pending.push(from),
                _ => sizes.push(factor.clone()),
            }
        }
        let is_clear =
            function == "memset" && value.as_int() == Some(0) && sizes.iter().all(|size| size.ty.is_integer());
        let sizes = sizes.into_iter().map(|size| size.convert(Type::INDEX)).collect_array()?;
        is_clear.then_some(Self { target, bytes, sizes, element_size })
    }

    /// The loops, and the call for any sizes at which they would differ from it.
    fn spelled_out(mut self, call: &Stmt, ty: Type, counters: [VarId; 2], is_swapped: bool) -> StmtKind {
        if is_swapped {
            self.sizes.reverse();
        }
        let (at, times) = (
            |kind| Stmt { span: call.span, kind },
            |a: &Expr, b: &Expr| Expr::binary(BinaryOp::Mul, a.clone(), b.clone()),
        );
        let ([row, column], size) =
            (counters.map(|it| Expr::variable(Type::INDEX, it)), Expr::index(self.element_size));
        let offset = times(&Expr::binary(BinaryOp::Add, times(&row, &self.sizes[1]), column), &size);
        let mut body = vec![at(StmtKind::Store {
            address: Expr::binary(BinaryOp::Add, self.target.clone(), offset),
            value: Expr::zero(ty),
        })];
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
        // Below this, no product of 32 bits or more wraps around.
        let limit = Expr::index(i128::from(i32::MAX) / self.element_size);
        let is_narrow = self
            .bytes
            .walk()
            .any(|part| matches!(part.kind, ExprKind::Binary(BinaryOp::Mul, ..)) && part.ty.size() < 8);
        let fits = Expr::compare(Comparison::Le, times(&self.sizes[0], &self.sizes[1]), limit);
        let tests = self.sizes.iter().map(|size| Expr::compare(Comparison::Gt, size.clone(), Expr::index(0)));
        let condition = tests.chain(is_narrow.then_some(fits)).fold(Expr::truth(true), Expr::and);
        StmtKind::If { condition, then: body, otherwise: vec![call.clone()] }
    }
}

impl Program {
    /// A function as it is or, if it has such calls among the sites in `span`, with each choice of which size counts rows.
    ///
    /// Both name the right bytes. Only one agrees with how the loops around use the matrix.
    pub fn spellings_of_clears(&mut self, function: usize, span: Span) -> Vec<Function> {
        let own = self.functions[function].clone();
        let sites = walk(&own.body).filter(|stmt| matches!(stmt.kind, StmtKind::Site(_)) && span.contains(stmt.span));
        let inside = sites.flat_map(|site| walk(std::slice::from_ref(site))).collect_vec();
        let stored = inside
            .iter()
            .filter_map(|stmt| if let StmtKind::Store { value, .. } = &stmt.kind { Some(value.ty) } else { None });
        let is_library = self.functions.iter().all(|defined| defined.name != "memset");
        let (Ok(ty), true) =
            (stored.unique().exactly_one(), is_library && inside.iter().any(|it| Clear::of(it).is_some()))
        else {
            return vec![own];
        };
        let spelling = |is_swapped| {
            let mut function = own.clone();
            self.spell_out(&mut function.body, ty, is_swapped);
            function
        };
        [false, true].map(spelling).into()
    }

    fn spell_out(&mut self, body: &mut [Stmt], ty: Type, is_swapped: bool) {
        for stmt in body {
            if let Some(clear) = Clear::of(stmt).filter(|clear| clear.element_size == i128::from(ty.size())) {
                let counters = ["row", "column"].map(|name| {
                    self.variables.push(Variable {
                        name: name.into(),
                        ty: Some(Type::INDEX),
                        shared: false,
                        fields: Default::default(),
                    });
                    VarId(self.variables.len() - 1)
                });
                stmt.kind = clear.spelled_out(stmt, ty, counters, is_swapped);
            } else {
                stmt.bodies_mut().into_iter().for_each(|body| self.spell_out(body, ty, is_swapped));
            }
        }
    }
}
