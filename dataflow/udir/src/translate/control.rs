//! Branches, loops and jumps.
//!
//! A dataflow graph has no jumps. So a jump only notes its target in a value, what follows runs if that value is zero,
//! and the target clears it. A jump backwards is a loop.

use std::collections::BTreeSet;
use std::{mem, slice};

use itertools::Itertools;
use raise_scop::program::{Label, Loop, Stmt, StmtKind, walk};
use raise_scop::{BinaryOp, Comparison, Expr, Type};
use rustc_hash::FxHashMap;

use super::draft::Start;
use super::{INT, Slot, State, Translator};
use crate::Result;
use crate::graph::{Input, Kind, Operator, RegionId};

pub const EXIT: i128 = 1;
pub const RETURN: i128 = 2;

pub fn target_of(label: Label) -> i128 {
    label.0 as i128 + RETURN + 1
}

enum Arms<T> {
    /// The condition is known.
    One(T),
    Both(RegionId, [T; 2]),
}

/// Runs an arm, given whether the condition holds there.
type Arm<'f, 'a, T> = &'f mut dyn FnMut(&mut Translator<'a>, bool) -> Result<T>;

impl<'a> Translator<'a> {
    /// What has no value yet is zero.
    pub(super) fn value(&self, slot: Slot, ty: Type) -> Input {
        self.state.values.get(&slot).copied().unwrap_or(Input::int(ty, 0))
    }

    fn arms<T>(&mut self, condition: Input, arm: Arm<'_, 'a, T>) -> Result<Arms<T>> {
        let ((condition, is_same), graph) = (self.draft.plain(condition), &self.draft.graph);
        let decides = |&it: &RegionId| {
            matches!(graph.kind(it), Kind::Then | Kind::Else) && self.draft.deciders[&graph.construct(it)] == condition
        };
        let enclosing = || graph.ancestors(self.draft.region).find(decides).map(|it| graph.kind(it) == Kind::Then);
        if let Some(holds) = condition.bits().map(|bits| bits != 0).or_else(enclosing) {
            return Ok(Arms::One(arm(self, holds == is_same)?));
        }
        let (outer, line) = (self.draft.region, self.draft.line);
        let branch = self.draft.graph.open(Kind::Then, outer);
        self.draft.deciders.insert(branch, condition);
        let mut run = |region, holds| {
            self.draft.region = region;
            let value = arm(self, holds);
            (self.draft.region, self.draft.line) = (outer, line);
            value
        };
        Ok(Arms::Both(branch, [run(branch, is_same)?, run(branch + 1, !is_same)?]))
    }

    /// The value of the arm that a condition chooses.
    pub(super) fn choose(&mut self, condition: Input, ty: Type, arm: Arm<'_, 'a, Input>) -> Result<Input> {
        Ok(match self.arms(condition, arm)? {
            Arms::One(value) => value,
            Arms::Both(branch, values) => self.draft.merge(branch, Some(ty), values),
        })
    }

    pub(super) fn branch(&mut self, condition: Input, arm: Arm<'_, 'a, ()>) -> Result<()> {
        if let Some(bits) = condition.bits() {
            return arm(self, bits != 0);
        }
        let before = mem::take(&mut self.state);
        let arms = self.arms(condition, &mut |this, holds| {
            this.state = before.clone();
            arm(this, holds).map(|()| mem::take(&mut this.state))
        });
        self.state = match arms? {
            Arms::One(state) => state,
            Arms::Both(branch, states) => self.merge(branch, states),
        };
        Ok(())
    }

    fn merge(&mut self, branch: RegionId, [mut then, mut otherwise]: [State; 2]) -> State {
        let mut values = Vec::new();
        for &slot in then.values.keys().merge(otherwise.values.keys()).dedup() {
            let arms = [&then, &otherwise].map(|state| state.values.get(&slot).copied());
            let known = arms[0].or(arms[1]).expect("one arm has the slot");
            let (ty, graph) = (self.draft.type_of(known), &self.draft.graph);
            // Where there is none, any value will do.
            let serves_both = slot != Slot::Jump && graph.construct(graph.region_of(known)) != branch;
            let arms = arms.map(|arm| arm.unwrap_or(if serves_both { known } else { Input::int(ty, 0) }));
            values.push((slot, self.draft.merge(branch, Some(ty), arms)));
        }
        then.targets.append(&mut otherwise.targets);
        State { values: values.into_iter().collect(), targets: then.targets }
    }

    /// Makes a loop, in which the `changing` values go from one iteration to the next. `body` gives its decider.
    pub(super) fn repeat(
        &mut self,
        changing: &[(Slot, Type)],
        body: impl FnOnce(&mut Self) -> Result<Input>,
    ) -> Result<()> {
        let (outer, line) = (self.draft.region, self.draft.line);
        let repeated = self.draft.graph.open(Kind::Loop, outer);
        self.draft.starts.insert(repeated, Start { line, node: self.draft.graph.nodes.len() });
        self.remembered.clear();
        let enter = |&(slot, ty): &(Slot, Type)| self.draft.enter(repeated, Some(ty), self.value(slot, ty));
        let entered = changing.iter().map(enter).collect_vec();
        self.state.values.extend(changing.iter().map(|&(slot, _)| slot).zip(entered.iter().copied()));
        self.draft.region = repeated;
        let decider = body(self)?;
        (self.draft.region, self.draft.line) = (outer, line);
        self.draft.deciders.insert(repeated, decider);
        // A `break` skips the step of a counter, but then there is no next iteration.
        let facts = self.consequences(decider);
        for (&(slot, ty), entered) in changing.iter().zip(entered) {
            let next =
                facts.iter().fold(self.value(slot, ty), |next, &(fact, holds)| self.draft.assuming(next, fact, holds));
            self.draft.carry(entered, next);
        }
        self.state.values.values_mut().for_each(|value| *value = self.draft.exit(repeated, *value));
        Ok(())
    }

    /// Conditions that have these values if one is true.
    fn consequences(&self, condition: Input) -> Vec<(Input, bool)> {
        let choice =
            self.draft.operands(condition, Operator::Select).or(self.draft.operands(condition, Operator::Merge));
        let chosen = choice.and_then(|[first, then, otherwise]| {
            [otherwise, then].iter().position(|&arm| arm == Input::truth(false)).map(|arm| (first, arm == 0))
        });
        [self.draft.plain(condition)].into_iter().chain(chosen).filter(|(it, _)| it.node().is_some()).collect()
    }

    fn assigned_in(&self, body: &[Stmt]) -> Result<Vec<(Slot, Type)>> {
        let declared = |stmt: &Stmt| if let StmtKind::Declare(it) = stmt.kind { Some(it) } else { None };
        let variables: BTreeSet<_> = walk(body).filter_map(Stmt::target).collect();
        let (program, mut changing) = (self.source.program, Vec::new());
        // A jump backwards may come to a variable that was declared before its target, in the same iteration.
        let has_labels = walk(body).any(|stmt| matches!(stmt.kind, StmtKind::Label(_)));
        let own: BTreeSet<_> = walk(body).filter_map(declared).filter(|_| !has_labels).collect();
        for &variable in variables.difference(&own).filter(|&&it| !program.variable(it).shared) {
            changing.push((Slot::Variable(variable), self.type_of(variable)?));
        }
        Ok(changing)
    }

    /// Whether a condition holds and control is on its way nowhere, or else it is on its way to one of some `entries`.
    fn leads_in(&mut self, condition: &Expr, entries: &[i128]) -> Result<Input> {
        let is_running = self.is_running();
        self.choose(is_running, Type::Bool, &mut |this, is_running| {
            if is_running { this.expression(condition) } else { Ok(this.goes_to_any(entries)) }
        })
    }

    /// The labels in some code that control may be on its way to.
    fn entries(&self, body: &[Stmt]) -> Vec<i128> {
        let labels = labels(if self.state.targets.is_empty() { &[] } else { body }).map(target_of);
        labels.filter(|target| self.state.targets.contains_key(target)).collect()
    }

    fn keep_targets(&mut self, is_kept: impl Fn(&i128) -> bool) {
        self.state.targets.retain(|target, _| is_kept(target));
        if self.state.targets.is_empty() {
            self.state.values.remove(&Slot::Jump);
        }
    }

    pub(super) fn source_branch(&mut self, condition: &Expr, then: &'a [Stmt], otherwise: &'a [Stmt]) -> Result<()> {
        let entries = self.entries(then);
        let condition = self.leads_in(condition, &entries)?;
        self.branch(condition, &mut |this, holds| {
            this.keep_targets(|target| entries.contains(target) == holds);
            this.list(if holds { then } else { otherwise })
        })
    }

    /// A loop that tests first becomes a branch around one that tests last.
    pub(super) fn source_loop(&mut self, stmt: &'a Stmt, repeated: &'a Loop) -> Result<()> {
        let test = |this: &mut Self, condition: &Expr, entries: &[i128]| {
            this.list(&repeated.header)?;
            this.locate(stmt.span);
            this.leads_in(condition, entries)
        };
        let (entries, mut changing) = (self.entries(&repeated.body), self.assigned_in(slice::from_ref(stmt))?);
        changing.extend((!entries.is_empty()).then_some((Slot::Jump, INT)));
        let always = Expr::truth(true);
        let starts = test(self, if repeated.runs_once { &always } else { &repeated.condition }, &entries)?;
        self.branch(starts, &mut |this, starts| {
            this.keep_targets(|target| entries.contains(target) == starts);
            let iteration =
                |this: &mut Self| this.list(&repeated.body).and_then(|()| test(this, &repeated.condition, &[]));
            if starts { this.repeat(&changing, iteration) } else { Ok(()) }
        })
    }

    pub(super) fn goes_to(&mut self, target: i128) -> Input {
        self.draft.compare(Comparison::Eq, self.value(Slot::Jump, INT), Input::int(INT, target))
    }

    fn goes_to_any(&mut self, targets: &[i128]) -> Input {
        let arrivals = targets.iter().map(|&target| self.goes_to(target)).collect_vec();
        arrivals.into_iter().reduce(|a, b| self.draft.binary(BinaryOp::Or, a, b)).unwrap_or(Input::truth(false))
    }

    fn is_running(&mut self) -> Input {
        self.goes_to(0)
    }

    pub(super) fn jump(&mut self, target: i128) {
        self.state.values.insert(Slot::Jump, Input::int(INT, target));
        self.state.targets.insert(target, self.draft.line);
    }

    pub(super) fn land(&mut self, target: i128) {
        if self.state.targets.remove(&target).is_none() {
            return;
        }
        let (arrives, jump) = (self.goes_to(target), self.value(Slot::Jump, INT));
        self.state.values.remove(&Slot::Jump);
        if !self.state.targets.is_empty() {
            self.state.values.insert(Slot::Jump, self.draft.select(arrives, Input::int(INT, 0), jump));
        }
    }

    pub(super) fn list(&mut self, list: &'a [Stmt]) -> Result<()> {
        let (backward, mut start) = (backward_jumps(list), 0);
        let mut jumps = backward.iter().peekable();
        while let Some(&(first, mut last, label)) = jumps.next() {
            let mut targets = vec![target_of(label)];
            while let Some(&(_, end, label)) = jumps.next_if(|next| next.0 <= last) {
                last = last.max(end);
                targets.push(target_of(label));
            }
            self.forward(&list[start..first])?;
            self.locate(list[first].span);
            self.goto_loop(&list[first..=last], &targets)?;
            start = last + 1;
        }
        self.forward(&list[start..])
    }

    fn goto_loop(&mut self, body: &'a [Stmt], targets: &[i128]) -> Result<()> {
        let changing = [self.assigned_in(body)?, vec![(Slot::Jump, INT)]].concat();
        self.repeat(&changing, |this| {
            this.state.targets.extend(targets.iter().map(|&target| (target, this.draft.line)));
            this.forward(body)?;
            Ok(this.goes_to_any(targets))
        })?;
        self.keep_targets(|target| !targets.contains(target));
        Ok(())
    }

    /// Runs a list as if every jump in it went forward.
    fn forward(&mut self, mut rest: &'a [Stmt]) -> Result<()> {
        while let Some(first) = rest.first() {
            let is_entered = |stmt: &Stmt| !self.entries(slice::from_ref(stmt)).is_empty();
            if self.state.targets.is_empty() || is_entered(first) {
                self.statement(first)?;
                rest = &rest[1..];
                continue;
            }
            let length = rest.iter().take_while(|it| !is_entered(it)).take_while_inclusive(|it| !may_jump(it)).count();
            let is_running = self.is_running();
            self.branch(is_running, &mut |this, is_running| {
                this.keep_targets(|_| !is_running);
                this.forward(&rest[..if is_running { length } else { 0 }])
            })?;
            rest = &rest[length..];
        }
        Ok(())
    }
}

fn labels(body: &[Stmt]) -> impl Iterator<Item = Label> {
    walk(body).filter_map(|stmt| if let StmtKind::Label(label) = stmt.kind { Some(label) } else { None })
}

fn gotos(body: &[Stmt]) -> impl Iterator<Item = Label> {
    walk(body).filter_map(|stmt| if let StmtKind::Goto(label) = stmt.kind { Some(label) } else { None })
}

/// For each label in a list that a later statement, or the other arm of its `if`, jumps to: the position of its
/// statement, that of the last to jump, and itself.
fn backward_jumps(list: &[Stmt]) -> Vec<(usize, usize, Label)> {
    let (mut positions, mut jumps) = (FxHashMap::default(), FxHashMap::default());
    for (position, stmt) in list.iter().enumerate() {
        let own = slice::from_ref(stmt);
        jumps.extend(gotos(own).filter_map(|label| Some((label, (*positions.get(&label)?, position, label)))));
        if let StmtKind::If { then, otherwise, .. } = &stmt.kind {
            let across = |from, to| labels(to).filter(move |label| gotos(from).contains(label));
            jumps.extend(
                across(then, otherwise).chain(across(otherwise, then)).map(|it| (it, (position, position, it))),
            );
        }
        positions.extend(labels(own).map(|label| (label, position)));
    }
    jumps.into_values().sorted().collect()
}

/// Whether control may leave a statement other than at its end. A call may `exit`.
fn may_jump(stmt: &Stmt) -> bool {
    let mut own = BTreeSet::new();
    walk(slice::from_ref(stmt)).any(|inner| match inner.kind {
        StmtKind::Block { label, .. } => !own.insert(label),
        StmtKind::Exit(label) => !own.contains(&label),
        StmtKind::Goto(_) | StmtKind::Return(_) | StmtKind::Call { .. } => true,
        _ => false,
    })
}
