//! Writes out each [`Run`] of firings as one action, which has no guards inside, no counters and no tests for tokens.

use std::collections::BTreeMap;

use itertools::Itertools;
use raise_scop::program::{Function, Stmt, StmtKind};
use raise_scop::{BinaryOp, Comparison, Expr, Type, VarId};

use crate::counters::{Counters, MOST_WEIGHT, Run};
use crate::{Action, Actor, Firings, Port, Rate, Transition};

/// Each costs a test whenever the state fires an action the slow way.
const MOST_IN_A_STATE: usize = 3;
/// Bounds the code that one actor gains.
const MOST_TOTAL_WEIGHT: usize = 4 * MOST_WEIGHT;

impl Actor {
    pub(crate) fn add_bursts(&mut self) {
        let counters = Counters::of(self);
        let is_single = |state: &usize| {
            self.states[*state].transitions.first().is_some_and(|it| self.actions[it.action].firings == Firings::One)
        };
        let runs = |state| counters.runs(state).into_iter().take(MOST_IN_A_STATE).map(move |run| (state, run));
        let runs = (0..self.states.len()).filter(is_single).flat_map(runs).collect_vec();
        let mut room = MOST_TOTAL_WEIGHT;
        for (state, run) in runs {
            let Some(left) = room.checked_sub(run.weight) else { continue };
            room = left;
            let burst = self.burst(&run);
            self.states[state].transitions.insert(0, Transition { action: self.actions.len(), next: state });
            self.actions.push(burst);
        }
    }

    fn burst(&mut self, run: &Run) -> Action {
        let Action { span, ref name, .. } = self.actions[run.actions[0]];
        // No name in a source has a space.
        let name = format!("{name} burst {}", self.actions.len());
        let stmt = |kind| Stmt { span, kind };
        let ty = |variable: &VarId| self.memory[variable].element;
        let start =
            run.start.iter().map(|(variable, &value)| (*variable, Expr::int(ty(variable), value))).collect_vec();

        let [inputs, outputs] = [|it: &Action| it.inputs.clone(), |it: &Action| it.outputs.clone()].map(|rates| {
            let all = run.actions.iter().flat_map(|&action| rates(&self.actions[action]));
            let totals = all.map(|rate| (rate.port, rate.tokens)).into_grouping_map().sum();
            totals.into_iter().sorted().map(|(port, tokens)| Rate { port, tokens }).collect_vec()
        });
        let mut windows = BTreeMap::new();
        for (is_output, rates, ports) in [(false, &inputs, &self.inputs), (true, &outputs, &self.outputs)] {
            for rate in rates {
                let Port { name, token, .. } = &ports[rate.port];
                let base = crate::firings::add_variable(&mut self.program, name, Type::Pointer);
                windows.insert((is_output, rate.port), Window { base, token_bytes: token.size().into(), used: 0 });
            }
        }

        // The counters hold these values already, and LLVM now knows so.
        let mut body =
            start.iter().cloned().map(|(variable, value)| stmt(StmtKind::Assign { variable, value })).collect_vec();
        for action in run.actions.iter().map(|&action| &self.actions[action]) {
            let function = &self.program.functions[action.body];
            let rates = action.inputs.iter().map(|it| (false, it)).chain(action.outputs.iter().map(|it| (true, it)));
            for (&variable, (is_output, rate)) in function.parameters.iter().zip(rates) {
                let value = windows.get_mut(&(is_output, rate.port)).expect("each port has a window").take(rate.tokens);
                body.extend([StmtKind::Declare(variable), StmtKind::Assign { variable, value }].map(stmt));
            }
            body.extend(function.body.iter().filter(|it| !matches!(it.kind, StmtKind::Return(_))).cloned());
        }
        let holds =
            |(variable, value): (VarId, Expr)| Expr::compare(Comparison::Eq, Expr::variable(value.ty, variable), value);
        let test = start.into_iter().map(holds).fold(Expr::truth(true), Expr::and);

        let parameters = windows.values().map(|window| window.base).collect_vec();
        let mut define = |name: String, parameters: &[VarId], body| {
            let (marked, dead, ignored, statics) = Default::default();
            let (parameters, inlinable) = (parameters.into(), false);
            self.program.functions.push(Function {
                name,
                span,
                parameters,
                body,
                marked,
                dead,
                ignored,
                statics,
                inlinable,
            });
            self.program.functions.len() - 1
        };
        let guard =
            define(format!("{name}.guard"), &parameters[..inputs.len()], vec![stmt(StmtKind::Return(Some(test)))]);
        let body = define(name.clone(), &parameters, body);
        Action { name, span, inputs, outputs, guard: Some(guard), body, firings: Firings::Burst }
    }
}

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
