//! The threads of a block share the terms of a sum, a least or a greatest value, and combine their parts in a tree.
//!
//! The order is fixed by the sizes alone, so a result is the same in every run.

use std::iter::successors;

use raise_scop::{Expr, ExprKind, Fold, Statement};

use super::{Kernels, THREADS, below, when};
use crate::draft::existence;
use crate::gpu::space::{Range, boxed, is_below, rows_walked, volume};
use crate::number::Number;
use crate::operations::{Instance, element_at, value_at};
use crate::plan::{Node, Storage};
use crate::reductions::folded;
use crate::{Result, cost};

/// So many terms take less time than another launch.
const MOST_IN_ONE_BLOCK: i128 = 1 << 14;

/// What changes no result of a statement's fold.
fn identity(statement: &Statement) -> Expr {
    let (ty, is_least) = (statement.value.ty, statement.fold() == Some(Fold::Least));
    match (statement.fold(), &statement.value.kind, ty.range()) {
        (Some(Fold::Sum) | None, ..) => Expr::nothing(ty),
        (_, ExprKind::Math(..), _) => Expr::float(ty, f64::NAN),
        (.., Some((least, greatest))) => Expr::int(ty, if is_least { greatest } else { least }),
        (.., None) => Expr::float(ty, if is_least { f64::INFINITY } else { f64::NEG_INFINITY }),
    }
}

impl Kernels<'_> {
    pub(super) fn reduction(&mut self, statement: &Statement, depth: usize) -> Result<()> {
        let (scop, ty) = (&self.prelude.scop, statement.value.ty);
        let (kept, mut summed) = cost::kept_and_summed(statement, depth);
        summed.sort_by_key(|counter| rows_walked(std::slice::from_ref(statement), *counter));
        let (results, terms) =
            (Range::all(scop, statement, depth, &kept)?, Range::all(scop, statement, depth, &summed)?);
        let outputs = boxed(scop, &results, &existence(scop, statement, depth))?;
        let is_term = scop.variables.condition(&statement.condition, &boxed(scop, &terms, &outputs)?)?;
        let is_result =
            scop.variables.condition(&scop.variables.project_out(&statement.condition, summed.clone()), &outputs)?;
        // A single result may take as many blocks as a block has threads, and then one more launch.
        let parts =
            if kept.is_empty() && !is_below(scop, statement, &summed, MOST_IN_ONE_BLOCK)? { THREADS } else { 1 };
        let (results, terms) = (self.sized(results), self.sized(terms));

        let (own, mut body) = (self.array("own", ty, Storage::Local, &[]), Vec::new());
        let result = self.point(self.block.into(), &results, &mut body);
        let first = if parts == 1 { self.thread.into() } else { Number::from(self.block) * THREADS + self.thread };
        body.push(own.set([], identity(statement)));
        body.push(self.repeat([first, volume(&terms)], THREADS * parts, |it, flat, body| {
            let point: Instance = it.point(flat, &terms, body).into_iter().chain(result.clone()).collect();
            let (mut value, old) = (statement.value.clone(), it.prelude.scop.read(statement.target.clone()));
            value.replace(&mut |part| (*part == old).then(|| own.read([])));
            body.extend(when(value_at(&is_term, &point), vec![own.set([], value_at(&value, &point))]));
        }));
        let mut total = self.combine(statement, own.read([]), &mut body);
        let is_first = below(&self.thread.into(), 1);
        if parts > 1 {
            let partial = self.array("partial", ty, Storage::Device, &[parts]);
            body.extend(when(is_first.clone(), vec![partial.set([self.block.into()], total)]));
            let (blocks, own) =
                (self.on_host("parts", volume(&terms).div_ceil(THREADS).min(parts)), self.thread.into());
            self.launch("terms", blocks.clone(), THREADS, std::mem::take(&mut body));
            let part = Expr::select(below(&own, blocks), partial.read([own]), identity(statement));
            total = self.combine(statement, part, &mut body);
        }
        let target = element_at(&statement.target, &result);
        let value = folded(statement, self.prelude.scop.read(target.clone()), total);
        body.extend(when(is_first.and(value_at(&is_result, &result)), vec![Node::Assign { target, value }]));
        self.launch("reduction", volume(&results), THREADS, body);
        Ok(())
    }

    /// Folds a value of each thread, and gives what reads the result.
    fn combine(&mut self, statement: &Statement, value: Expr, body: &mut Vec<Node>) -> Expr {
        let (parts, own) = (self.array("parts", value.ty, Storage::Shared, &[THREADS]), Number::from(self.thread));
        body.push(parts.set([own.clone()], value));
        for half in successors(Some(THREADS / 2), |half| (*half > 1).then_some(half / 2)) {
            let both = folded(statement, parts.read([own.clone()]), parts.read([own.clone() + half]));
            body.extend([Node::Barrier, Node::when(below(&own, half), vec![parts.set([own.clone()], both)])]);
        }
        parts.read([0.into()])
    }
}
