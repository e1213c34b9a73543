//! Which variables may still be read after a statement.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::VarId;
use crate::program::{Function, Label, Loop, Stmt, StmtKind, walk};

pub type VarSet = BTreeSet<VarId>;

/// The uses by name within one function. Shared variables have others, which the caller must consider.
pub struct Liveness {
    /// By the address of each site and loop.
    after: HashMap<*const Stmt, VarSet>,
    /// What a jump backward may lead to a use of.
    all: VarSet,
    /// The labels that a jump backward leads to.
    backward: BTreeSet<Label>,
    /// Whether control may leave any statement for any other.
    unstructured: bool,
}

impl Liveness {
    pub fn of(function: &Function) -> Self {
        let all: VarSet = walk(&function.body).flat_map(uses).collect();
        let unstructured = walk(&function.body).any(|stmt| matches!(stmt.kind, StmtKind::Opaque { jumps: true, .. }));
        let (mut passed, mut backward) = (BTreeSet::new(), BTreeSet::new());
        for stmt in walk(&function.body) {
            match stmt.kind {
                StmtKind::Label(label) => _ = passed.insert(label),
                StmtKind::Goto(label) if passed.contains(&label) => _ = backward.insert(label),
                _ => {}
            }
        }
        let mut flow = Flow { all: &all, backward: &backward, exits: BTreeMap::new(), after: Some(HashMap::new()) };
        flow.before(&function.body, VarSet::new());
        Self { after: flow.after.unwrap_or_default(), all, backward, unstructured }
    }

    /// The variables that are live after a site or a loop of the function.
    pub fn after(&self, stmt: &Stmt) -> &VarSet {
        self.after.get(&std::ptr::from_ref(stmt)).filter(|_| !self.unstructured).unwrap_or(&self.all)
    }

    /// The variables that an iteration may read before it assigns them.
    pub fn exposed(&self, repeated: &Loop) -> VarSet {
        Flow { all: &self.all, backward: &self.backward, exits: BTreeMap::new(), after: None }.iteration(
            repeated,
            VarSet::new(),
            &VarSet::new(),
        )
    }
}

/// The variables that a statement itself reads.
fn uses(stmt: &Stmt) -> Vec<VarId> {
    match &stmt.kind {
        StmtKind::Opaque { variables, .. } => variables.clone(),
        _ => stmt.expressions().into_iter().flat_map(|expr| expr.variables()).collect(),
    }
}

struct Flow<'a> {
    all: &'a VarSet,
    backward: &'a BTreeSet<Label>,
    /// What is live after each enclosing block, and at each later label.
    exits: BTreeMap<Label, VarSet>,
    /// Absent while only the result for a whole list is wanted, for which one pass over a loop is enough.
    after: Option<HashMap<*const Stmt, VarSet>>,
}

impl Flow<'_> {
    fn before(&mut self, body: &[Stmt], live: VarSet) -> VarSet {
        body.iter().rev().fold(live, |live, stmt| self.step_back(stmt, live))
    }

    fn step_back(&mut self, stmt: &Stmt, mut live: VarSet) -> VarSet {
        if let (Some(after), StmtKind::Site(_) | StmtKind::Loop(_)) = (&mut self.after, &stmt.kind) {
            after.insert(stmt, live.clone());
        }
        match &stmt.kind {
            StmtKind::Declare(variable)
            | StmtKind::Assign { variable, .. }
            | StmtKind::Call { result: Some(variable), .. } => {
                live.remove(variable);
            }
            StmtKind::If { then, otherwise, .. } => {
                live = &self.before(otherwise, live.clone()) | &self.before(then, live)
            }
            StmtKind::Loop(repeated) => return self.repeat(|flow, again| flow.iteration(repeated, again, &live)),
            StmtKind::Opaque { variables, body, .. } => {
                live.extend(variables);
                live = self.repeat(|flow, again| &flow.before(body, &again | &live) | &live);
            }
            StmtKind::Block { label, body } => {
                self.exits.insert(*label, live.clone());
                live = self.before(body, live);
            }
            StmtKind::Site(body) => live = self.before(body, live),
            StmtKind::Exit(label) => live = self.exits.get(label).cloned().unwrap_or_default(),
            StmtKind::Return(_) => live.clear(),
            StmtKind::Goto(label) => live.clone_from(self.exits.get(label).unwrap_or(self.all)),
            StmtKind::Label(label) if !self.backward.contains(label) => _ = self.exits.insert(*label, live.clone()),
            StmtKind::Store { .. } | StmtKind::Call { .. } | StmtKind::Label(_) => {}
        }
        live.extend(uses(stmt));
        live
    }

    /// What is live before code that may run again, given what is live before it for each guess at that.
    fn repeat(&mut self, mut once: impl FnMut(&mut Self, VarSet) -> VarSet) -> VarSet {
        let after = self.after.take();
        let live = once(self, VarSet::new());
        self.after = after;
        if self.after.is_some() { once(self, live) } else { live }
    }

    fn iteration(&mut self, repeated: &Loop, again: VarSet, done: &VarSet) -> VarSet {
        let before_test = |live: VarSet| live.union(done).copied().chain(repeated.condition.variables()).collect();
        if repeated.runs_once {
            return self.before(&repeated.body, before_test(again));
        }
        let live = before_test(self.before(&repeated.body, again));
        self.before(&repeated.header, live)
    }
}
