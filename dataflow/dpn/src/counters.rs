//! Finds the runs of firings that an actor's counters decide alone.
//!
//! Many actors take a block a token at a time, in one state, and count the tokens. From the values to which the counters
//! were reset, every guard until the end of the block is known, and so the firings are.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;
use raise_scop::program::{Stmt, StmtKind, walk};
use raise_scop::{Comparison, Expr, ExprKind, VarId};

use crate::known::{self, Known, Machine};
use crate::{Actor, Lifetime};

/// The combinations of values that are tried in one state.
const MOST_STARTS: usize = 16;
const FEWEST_FIRINGS: usize = 8;
/// The most parts of expressions in one run, which is written out.
pub const MOST_WEIGHT: usize = 16_000;

/// Actions that fire one after the other, and stay in their state.
#[derive(Debug, PartialEq, Eq)]
pub struct Run {
    /// The values of the counters at its start.
    pub start: Known,
    pub actions: Vec<usize>,
    pub weight: usize,
}

/// A variable of the state that a run never changes, and the constants with which it compares it.
pub type Mode = (VarId, BTreeSet<i128>);

pub struct Counters<'a> {
    actor: &'a Actor,
    machine: Machine<'a>,
    /// For each state, the actions that lead to it and the states in which they fire.
    arrivals: Vec<Vec<(usize, usize)>>,
    /// For each action, the statements of its body and of all that it calls.
    code: Vec<Vec<&'a Stmt>>,
    /// Of each action's body, unless it has a loop: firing then costs little beside its work.
    weights: Vec<Option<usize>>,
}

impl<'a> Counters<'a> {
    pub fn of(actor: &'a Actor) -> Self {
        let mut arrivals = vec![Vec::new(); actor.states.len()];
        for (number, state) in actor.states.iter().enumerate() {
            state.transitions.iter().for_each(|it| arrivals[it.next].push((it.action, number)));
        }
        let mut counters =
            Self { actor, machine: Machine::new(&actor.program), arrivals, code: Vec::new(), weights: Vec::new() };
        counters.code = actor.actions.iter().map(|action| counters.reached(action.body)).collect();
        let weight = |code: &Vec<&Stmt>| {
            let parts = code.iter().flat_map(|stmt| stmt.expressions()).flat_map(Expr::walk);
            code.iter().all(|stmt| !matches!(stmt.kind, StmtKind::Loop(_))).then(|| 1 + parts.count())
        };
        counters.weights = counters.code.iter().map(weight).collect();
        counters
    }

    /// The longest first.
    pub fn runs(&self, state: usize) -> Vec<Run> {
        let transitions = &self.actor.states[state].transitions;
        let staying = transitions.iter().filter(|it| it.next == state && self.weights[it.action].is_some());
        let bodies = staying.flat_map(|it| self.code[it.action].iter().copied()).collect_vec();
        if bodies.is_empty() {
            return Vec::new();
        }
        let guards = transitions.iter().filter_map(|it| self.actor.actions[it.action].guard);
        let code = guards.flat_map(|guard| self.reached(guard)).chain(bodies);
        let read: BTreeSet<_> = code.flat_map(Stmt::expressions).flat_map(Expr::variables).collect();
        let choices =
            read.into_iter().map(|it| self.resets(it, state).into_iter().map(|value| (it, value)).collect_vec());
        let starts = choices.filter(|values| !values.is_empty()).multi_cartesian_product().take(MOST_STARTS);
        let runs = starts.filter_map(|start| self.run(state, start.into_iter().collect()));
        let runs = runs.map(|run| self.generalised(state, run)).unique_by(|run| run.start.clone());
        runs.sorted_by_key(|run| usize::MAX - run.actions.len()).collect()
    }

    /// The one with the most values.
    pub fn mode(&self, run: &Run) -> Option<Mode> {
        let code = run.actions.iter().unique().flat_map(|&action| self.code[action].iter().copied()).collect_vec();
        let is_fixed = |variable: &VarId| {
            let is_state = self.actor.memory.contains_key(variable) && !run.start.contains_key(variable);
            is_state && code.iter().all(|stmt| stmt.target() != Some(*variable))
        };
        let tests = code.iter().flat_map(|stmt| stmt.expressions()).flat_map(Expr::walk).filter_map(|part| {
            let ExprKind::Compare(Comparison::Eq | Comparison::Ne, left, right) = &part.kind else { return None };
            let ExprKind::Variable(variable) = left.unconverted().kind else { return None };
            let (low, high) = left.unconverted().ty.range()?;
            Some((variable, right.as_int().filter(|value| (low..=high).contains(value))?))
        });
        let values = tests.filter(|(variable, _)| is_fixed(variable)).into_grouping_map().collect::<BTreeSet<_>>();
        values
            .into_iter()
            .filter(|(_, values)| values.len() > 1)
            .max_by_key(|(variable, values)| (values.len(), *variable))
    }

    fn reached(&self, function: usize) -> Vec<&'a Stmt> {
        let body = &self.actor.program.functions[function].body;
        walk(body).chain(self.actor.called_from(body)).collect()
    }

    /// The constants that a variable of the state may hold in a state. It is only a guess, which the run's guard tests.
    fn resets(&self, variable: VarId, state: usize) -> BTreeSet<i128> {
        let mut values = BTreeSet::new();
        let memory = self.actor.memory.get(&variable).filter(|memory| memory.lifetime == Lifetime::State);
        let Some(memory) = memory.filter(|memory| memory.element.range().is_some()) else { return values };
        let (mut pending, mut seen) = (vec![state], HashSet::from([state]));
        while let Some(state) = pending.pop() {
            if state == 0 {
                let bits = memory.contents.iter().rev().fold(0, |bits, &byte| bits << 8 | i128::from(byte));
                values.extend(known::value(&Expr::int(memory.element, bits), &Known::new()));
            }
            for &(action, from) in &self.arrivals[state] {
                let assigned = self.code[action].iter().filter_map(|stmt| match &stmt.kind {
                    StmtKind::Assign { variable: target, value } if *target == variable => Some(value),
                    _ => None,
                });
                let assigned = assigned.map(|value| known::value(value, &Known::new())).collect_vec();
                pending.extend((assigned.is_empty() && seen.insert(from)).then_some(from));
                values.extend(assigned.into_iter().flatten());
            }
        }
        values
    }

    /// It ends where the tokens decide, where the actor leaves the state, or where the counters are back at their start.
    fn run(&self, state: usize, start: Known) -> Option<Run> {
        let (mut known, mut run) = (start.clone(), Run { start, actions: Vec::new(), weight: 0 });
        while let Some(action) = self.next(state, &known)
            && let Some(weight) = self.weights[action]
        {
            run.actions.push(action);
            run.weight = Some(run.weight + weight).filter(|&weight| weight <= MOST_WEIGHT)?;
            self.machine.run(&self.actor.program.functions[self.actor.actions[action].body], &mut known);
            if run.start.iter().all(|(variable, value)| known.get(variable).is_none_or(|now| now == value)) {
                break;
            }
        }
        (run.actions.len() >= FEWEST_FIRINGS).then_some(run)
    }

    /// The action that fires once it has its tokens, whatever other tokens there are, if it stays in the state.
    fn next(&self, state: usize, known: &Known) -> Option<usize> {
        for transition in &self.actor.states[state].transitions {
            let holds = |guard: usize| self.machine.run(&self.actor.program.functions[guard], &mut known.clone());
            if self.actor.actions[transition.action].guard.map_or(Some(1), holds)? != 0 {
                return (transition.next == state).then_some(transition.action);
            }
        }
        None
    }

    /// Forgets the values on which the firings do not depend.
    fn generalised(&self, state: usize, run: Run) -> Run {
        run.start.keys().copied().collect_vec().into_iter().fold(run, |run, variable| {
            let mut start = run.start.clone();
            start.remove(&variable);
            self.run(state, start).filter(|wider| wider.actions == run.actions).unwrap_or(run)
        })
    }
}
