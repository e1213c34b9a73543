//! Turns the firings of an action with static rates into a loop, which the optimiser sees like any other.

use std::collections::BTreeMap;
use std::mem;

use itertools::Itertools;
use raise_scop::program::{Loop, Program, Stmt, StmtKind, Variable, walk};
use raise_scop::{BinaryOp, Comparison, Expr, Span, Type, VarId};

use crate::{Actor, Firings};

impl Actor {
    /// Lets one call fire many times, wherever the firings are known beforehand.
    ///
    /// An actor that calls externals keeps its single firings, since a call may end it.
    pub fn group_firings(&mut self) {
        if self.externals.is_empty() {
            self.repeat_firings();
            self.add_bursts();
        }
    }

    /// Makes each action [repeat](Firings::Repeated) that nothing can interrupt while it has tokens and room: it has no
    /// guard, comes first in some state, and leads back to that state.
    fn repeat_firings(&mut self) {
        let first = |(number, state): (usize, &crate::State)| {
            state.transitions.first().filter(|it| it.next == number).map(|it| it.action)
        };
        for number in self.states.iter().enumerate().filter_map(first).unique().collect_vec() {
            let action = &mut self.actions[number];
            let inputs = action.inputs.iter().map(|rate| (rate, &self.inputs));
            let outputs = action.outputs.iter().map(|rate| (rate, &self.outputs));
            let strides = inputs
                .chain(outputs)
                .map(|(rate, ports)| rate.tokens as i128 * i128::from(ports[rate.port].token.size()));
            let strides = strides.collect_vec();
            // A region is known by its span.
            let is_ambiguous =
                walk(&self.program.functions[action.body].body).any(|it| it.is_site() && it.span == action.span);
            if action.guard.is_none() && action.firings == Firings::One && !strides.is_empty() && !is_ambiguous {
                repeat(&mut self.program, action.body, &strides, action.span);
                action.firings = Firings::Repeated;
            }
        }
    }
}

pub(crate) fn add_variable(program: &mut Program, name: &str, ty: Type) -> VarId {
    program.variables.push(Variable { name: name.into(), ty: Some(ty), shared: false, fields: BTreeMap::new() });
    VarId(program.variables.len() - 1)
}

/// Puts a loop around the body of a function, whose parameters move by so many bytes in each iteration.
fn repeat(program: &mut Program, function: usize, strides: &[i128], span: Span) {
    let stmt = |kind| Stmt { span, kind };
    let windows = mem::take(&mut program.functions[function].parameters);
    let starts = windows.iter().map(|window| program.variable(*window).name.clone()).collect_vec();
    let starts = starts.iter().map(|name| add_variable(program, name, Type::Pointer)).collect_vec();
    let [count, firing] = ["firings", "firing"].map(|name| add_variable(program, name, Type::INDEX));
    let index = |variable| Expr::variable(Type::INDEX, variable);

    let function = &mut program.functions[function];
    let mut body = Vec::new();
    for ((&window, &start), &stride) in windows.iter().zip(&starts).zip(strides) {
        let offset = Expr::binary(BinaryOp::Mul, index(firing), Expr::index(stride));
        let value = Expr::binary(BinaryOp::Add, Expr::variable(Type::Pointer, start), offset);
        body.extend([StmtKind::Declare(window), StmtKind::Assign { variable: window, value }].map(stmt));
    }
    body.extend(function.body.drain(..).filter(|it| !matches!(it.kind, StmtKind::Return(_))));
    let next = Expr::binary(BinaryOp::Add, index(firing), Expr::index(1));
    body.push(stmt(StmtKind::Assign { variable: firing, value: next }));

    let condition = Expr::compare(Comparison::Lt, index(firing), index(count));
    let repeated = StmtKind::Loop(Loop { header: Vec::new(), condition, body, runs_once: false });
    let site = [StmtKind::Declare(firing), StmtKind::Assign { variable: firing, value: Expr::index(0) }, repeated];
    function.body = vec![stmt(StmtKind::Site(site.map(stmt).into()))];
    function.parameters = starts.into_iter().chain([count]).collect();
}
