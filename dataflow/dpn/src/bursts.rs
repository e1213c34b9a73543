//! Writes out each [`Run`] of firings as one action, which has no guards inside, no counters and no tests for tokens.

use std::collections::BTreeMap;

use itertools::Itertools;
use raise_scop::program::{Function, Stmt, StmtKind};
use raise_scop::{BinaryOp, Comparison, Expr, Type, VarId};

use crate::code::{add_variable, define};
use crate::counters::{Counters, MOST_WEIGHT, Mode, Run};
use crate::{Action, Actor, Firings, Port, Rate, Transition};

/// Each costs a test whenever the state fires an action the slow way.
const MOST_IN_A_STATE: usize = 3;
/// Bounds the code that one actor gains.
const MOST_TOTAL_WEIGHT: usize = 3 * MOST_WEIGHT;

impl Actor {
    pub(crate) fn add_bursts(&mut self) {
        let counters = Counters::of(self);
        let is_single = |state: &usize| {
            self.states[*state].transitions.first().is_some_and(|it| self.actions[it.action].firings == Firings::One)
        };
        let runs = |state| counters.runs(state).into_iter().take(MOST_IN_A_STATE).map(move |run| (state, run));
        let runs = (0..self.states.len()).filter(is_single).flat_map(runs);
        let mut room = MOST_TOTAL_WEIGHT;
        for (mode, state, run) in runs.map(|(state, run)| (counters.mode(&run), state, run)).collect_vec() {
            let copies = |mode: &Option<Mode>| mode.as_ref().map_or(1, |(_, values)| values.len() + 1);
            let mode = if copies(&mode) * run.weight <= room { mode } else { None };
            let Some(left) = room.checked_sub(copies(&mode) * run.weight) else { continue };
            room = left;
            let burst = self.burst(&run, mode);
            self.states[state].transitions.insert(0, Transition { action: self.actions.len(), next: state });
            self.bursts.insert(self.actions.len(), run.actions);
            self.actions.push(burst);
        }
    }

    fn burst(&mut self, run: &Run, mode: Option<Mode>) -> Action {
        let Action { span, ref name, .. } = self.actions[run.actions[0]];
        // No name in a source has a space.
        let name = format!("{name} burst {}", self.actions.len());
        let [inputs, outputs] = [|it: &Action| it.inputs.clone(), |it: &Action| it.outputs.clone()].map(|rates| {
            let all = run.actions.iter().flat_map(|&action| rates(&self.actions[action]));
            let totals = all.map(|rate| (rate.port, rate.tokens)).into_grouping_map().sum();
            totals.into_iter().sorted().map(|(port, tokens)| Rate { port, tokens }).collect_vec()
        });
        let mut windows = Windows::new();
        for (is_output, rates, ports) in [(false, &inputs, &self.inputs), (true, &outputs, &self.outputs)] {
            for rate in rates {
                let Port { name, token, .. } = &ports[rate.port];
                let base = add_variable(&mut self.program, name, Some(Type::Pointer));
                windows.insert((is_output, rate.port), Window { base, token_bytes: token.size().into(), used: 0 });
            }
        }
        let parameters = windows.values().map(|window| window.base).collect_vec();

        // Assigning a variable the value that it was just found to have lets LLVM fold what depends on it.
        let stmt = |kind| Stmt { span, kind };
        let constant = |variable, value| Expr::int(self.memory[&variable].element, value);
        let assign = |variable, value| stmt(StmtKind::Assign { variable, value: constant(variable, value) });
        let holds = |variable, value| {
            let value = constant(variable, value);
            Expr::compare(Comparison::Eq, Expr::variable(value.ty, variable), value)
        };
        let start = || run.start.iter().map(|(&variable, &value)| (variable, value));
        let test = start().map(|(variable, value)| holds(variable, value)).fold(Expr::truth(true), Expr::and);
        let firings = start().map(|(variable, value)| assign(variable, value)).chain(self.write_out(run, windows));
        let firings = firings.collect_vec();
        let cases = mode.iter().flat_map(|(variable, values)| values.iter().map(|&value| (*variable, value)));
        let body = cases.fold(firings.clone(), |otherwise, (variable, value)| {
            let then = [assign(variable, value)].into_iter().chain(firings.iter().cloned()).collect();
            vec![stmt(StmtKind::If { condition: holds(variable, value), then, otherwise })]
        });

        let mut add_function = |name: String, parameters: &[VarId], body| {
            let (marked, dead, ignored, statics) = Default::default();
            let (functions, parameters) = (&mut self.program.functions, parameters.into());
            functions.push(Function { name, span, parameters, body, marked, dead, ignored, statics, inlinable: false });
            functions.len() - 1
        };
        let test = vec![stmt(StmtKind::Return(Some(test)))];
        let guard = Some(add_function(format!("{name}.guard"), &parameters[..inputs.len()], test));
        let body = add_function(name.clone(), &parameters, body);
        Action { name, span, inputs, outputs, guard, body, firings: Firings::Burst }
    }

    fn write_out(&self, run: &Run, mut windows: Windows) -> Vec<Stmt> {
        let mut body = Vec::new();
        for action in run.actions.iter().map(|&action| &self.actions[action]) {
            let function = &self.program.functions[action.body];
            let rates = action.inputs.iter().map(|it| (false, it)).chain(action.outputs.iter().map(|it| (true, it)));
            for (&variable, (is_output, rate)) in function.parameters.iter().zip(rates) {
                let value = windows.get_mut(&(is_output, rate.port)).expect("each port has a window").take(rate.tokens);
                body.extend(define(variable, value, action.span));
            }
            body.extend(function.body.iter().filter(|it| !matches!(it.kind, StmtKind::Return(_))).cloned());
        }
        body
    }
}

/// By whether the port is an output, and its position.
type Windows = BTreeMap<(bool, usize), Window>;

/// The tokens of a whole burst at one port.
struct Window {
    base: VarId,
    token_bytes: i128,
    used: usize,
}

impl Window {
    /// The address of the next tokens.
    fn take(&mut self, tokens: usize) -> Expr {
        let offset = Expr::index(self.used as i128 * self.token_bytes);
        self.used += tokens;
        Expr::binary(BinaryOp::Add, Expr::variable(Type::Pointer, self.base), offset)
    }
}
