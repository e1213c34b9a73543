//! What a trace of an actor's firings needs: a report from each action, and the state that each touches.

use std::collections::BTreeSet;

use raise_scop::program::{Stmt, StmtKind, walk};
use raise_scop::{BinaryOp, Expr, ExprKind, VarId};

use crate::code::index;
use crate::{Actor, Firings, Lifetime};

/// The runtime's function. It takes the number of an action, and how many times it is about to fire.
const REPORT: &str = "__raise1_dpn_fired";

/// Variables of the state. An array counts as one.
#[derive(Default)]
pub struct Footprint {
    pub reads: BTreeSet<VarId>,
    pub writes: BTreeSet<VarId>,
}

impl Actor {
    /// Makes each action report its firings. The initialisers are numbered after the others.
    pub fn instrument(&mut self) {
        for (number, action) in self.actions.iter().chain(&self.initialisers).enumerate() {
            let function = &mut self.program.functions[action.body];
            let times = function.parameters.last().filter(|_| action.firings == Firings::Repeated);
            let arguments = vec![Expr::index(number as i128), times.map_or(Expr::index(1), |&times| index(times))];
            let kind = StmtKind::Call { result: None, function: REPORT.into(), arguments };
            function.body.insert(0, Stmt { span: action.span, kind });
        }
    }

    /// What a function, or any that it calls, may read and write.
    pub fn footprint(&self, function: usize) -> Footprint {
        let (body, mut footprint) = (&self.program.functions[function].body, Footprint::default());
        for stmt in walk(body).chain(self.called_from(body)) {
            footprint.writes.extend(stmt.target());
            match &stmt.kind {
                StmtKind::Store { address, value } => {
                    let array = footprint.array_at(address);
                    footprint.writes.extend(array);
                    footprint.evaluate(value);
                }
                _ => stmt.expressions().into_iter().for_each(|expr| footprint.evaluate(expr)),
            }
        }
        let is_state = |it: &VarId| self.memory.get(it).is_some_and(|memory| memory.lifetime == Lifetime::State);
        footprint.reads.retain(is_state);
        footprint.writes.retain(is_state);
        footprint
    }
}

impl Footprint {
    fn evaluate(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Variable(variable) => _ = self.reads.insert(*variable),
            ExprKind::Load(address) => {
                let array = self.array_at(address);
                self.reads.extend(array);
            }
            // Whoever gets the address may do either.
            ExprKind::Address(array) => _ = [self.reads.insert(*array), self.writes.insert(*array)],
            _ => expr.operands().into_iter().for_each(|operand| self.evaluate(operand)),
        }
    }

    /// Evaluates an address, and gives the array that it plainly lies in.
    fn array_at(&mut self, address: &Expr) -> Option<VarId> {
        match &address.kind {
            ExprKind::Address(array) => return Some(*array),
            ExprKind::Binary(BinaryOp::Add, base, offset) => {
                self.evaluate(offset);
                return self.array_at(base);
            }
            _ => self.evaluate(address),
        }
        None
    }
}
