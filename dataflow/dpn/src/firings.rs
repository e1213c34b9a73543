//! Turns the firings of an action with static rates into a loop, which the optimiser sees like any other.

use std::mem;

use itertools::Itertools;
use raise_scop::program::{Stmt, StmtKind, walk};
use raise_scop::{BinaryOp, Expr, Span, Type};

use crate::code::{add_variable, count, count_by, define, index};
use crate::{Actor, Firings};

/// How far a delay line slides before it is copied back.
const SLIDING_FIRINGS: i128 = 1024;

impl Actor {
    /// Lets one call fire many times, wherever the firings are known beforehand.
    ///
    /// An actor that calls externals keeps its single firings, since a call may end it.
    pub fn group_firings(&mut self) {
        if self.externals.is_empty() {
            self.repeat_firings(SLIDING_FIRINGS);
            self.add_bursts();
        }
    }

    /// Makes each action [repeat](Firings::Repeated) that nothing can interrupt while it has tokens and room: it has no
    /// guard, comes first in some state, and leads back to that state.
    pub(crate) fn repeat_firings(&mut self, sliding: i128) {
        let first = |(number, state): (usize, &crate::State)| {
            state.transitions.first().filter(|it| it.next == number).map(|it| it.action)
        };
        for number in self.states.iter().enumerate().filter_map(first).unique().collect_vec() {
            let action = &self.actions[number];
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
                self.repeat(action.body, &strides, action.span, sliding);
                self.actions[number].firings = Firings::Repeated;
            }
        }
    }

    /// Puts a loop around the body of a function, whose parameters move by so many bytes in each iteration.
    fn repeat(&mut self, function: usize, strides: &[i128], span: Span, sliding: i128) {
        let windows = mem::take(&mut self.program.functions[function].parameters);
        let names = windows.iter().map(|window| self.program.variable(*window).name.clone()).collect_vec();
        let starts = names.iter().map(|name| add_variable(&mut self.program, name, Some(Type::Pointer))).collect_vec();
        let [total, firings, firing, first, element] = ["total", "firings", "firing", "first", "element"]
            .map(|name| add_variable(&mut self.program, name, Some(Type::INDEX)));
        let moved = |position: usize, firings| {
            let offset = Expr::binary(BinaryOp::Mul, index(firings), Expr::index(strides[position]));
            Expr::binary(BinaryOp::Add, Expr::variable(Type::Pointer, starts[position]), offset)
        };

        let mut own = self.program.functions[function].body.clone();
        own.retain(|stmt| !matches!(stmt.kind, StmtKind::Return(_)));
        let lines = self.slide_lines(&mut own, firing, sliding);
        let placed = windows.iter().enumerate().flat_map(|(at, &window)| define(window, moved(at, firing), span));
        let site =
            Stmt { span, kind: StmtKind::Site(count(firing, index(firings), placed.chain(own).collect(), span)) };

        let (last, body) = if lines.is_empty() {
            (firings, vec![site])
        } else {
            let left = Expr::binary(BinaryOp::Sub, index(total), index(first));
            let mut round = define(firings, Expr::binary(BinaryOp::Min, left, Expr::index(sliding)), span).to_vec();
            round.extend(lines.iter().flat_map(|line| line.fill(element, span)).chain([site]));
            round.extend(lines.iter().flat_map(|line| line.empty(element, &index(firings), span)));
            let advance =
                |(at, &variable)| Stmt { span, kind: StmtKind::Assign { variable, value: moved(at, firings) } };
            round.extend(starts.iter().enumerate().map(advance));
            (total, count_by(first, index(total), sliding, round, span))
        };
        let function = &mut self.program.functions[function];
        (function.parameters, function.body) = (starts.into_iter().chain([last]).collect(), body);
    }
}
