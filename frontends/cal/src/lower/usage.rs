//! What an actor reaches, and which of it is ever written.

use std::collections::BTreeSet;

use crate::check::tree::{
    Actor, Body, Definitions, Expr, ExprKind, Role, RoutineId, Stmt, StmtKind, VariableId, statements,
};

#[derive(Default)]
pub struct Usage {
    /// Its own state, and the global constants.
    pub state: BTreeSet<VariableId>,
    pub routines: BTreeSet<RoutineId>,
    /// The variables that may change after they get their first value.
    written: BTreeSet<VariableId>,
}

struct Search<'t> {
    definitions: &'t Definitions,
    usage: Usage,
    expressions: Vec<&'t Expr>,
    bodies: Vec<&'t [Stmt]>,
    /// Each parameter with a variable that is passed to it by reference.
    references: Vec<(VariableId, VariableId)>,
}

impl Usage {
    pub fn of(definitions: &Definitions, actor: &Actor) -> Self {
        let mut search = Search::new(definitions);
        // Computing a value may call an external, whether or not it is used.
        actor.state.iter().filter(|id| definitions[**id].initial().is_none()).for_each(|id| search.variable(*id));
        for action in actor.initialisers.iter().chain(&actor.actions) {
            let outputs = action.outputs.iter().flat_map(|pattern| &pattern.tokens);
            search.expressions.extend(definitions.values(&action.variables).chain(&action.guard).chain(outputs));
            search.bodies.push(&action.body);
        }
        search.finish()
    }

    pub fn is_written(&self, variable: VariableId) -> bool {
        self.written.contains(&variable)
    }
}

/// Whether computing an expression may read the memory of a list.
pub fn may_read(definitions: &Definitions, expr: &Expr, list: VariableId) -> bool {
    let mut search = Search::new(definitions);
    search.expressions.push(expr);
    let mut read = definitions.named([expr]).into_iter().chain(search.finish().state);
    read.any(|other| may_overlap(definitions, list, other))
}

/// Whether running some statements may write the memory of a list.
pub fn may_write(definitions: &Definitions, body: &[Stmt], list: VariableId) -> bool {
    statements(body).any(|stmt| match &stmt.kind {
        StmtKind::Assign(target, _) => target.root().is_some_and(|other| may_overlap(definitions, list, other)),
        kind => matches!(kind, StmtKind::Call(..)),
    })
}

fn may_overlap(definitions: &Definitions, list: VariableId, other: VariableId) -> bool {
    let roles = (definitions[list].role, definitions[other].role);
    let may_be_passed =
        matches!(roles, (Role::Parameter, Role::Parameter | Role::State) | (Role::State, Role::Parameter));
    list == other || (may_be_passed && definitions[other].ty.is_list() && definitions[other].is_assignable)
}

impl<'t> Search<'t> {
    fn new(definitions: &'t Definitions) -> Self {
        let (usage, expressions, bodies, references) = Default::default();
        Self { definitions, usage, expressions, bodies, references }
    }

    fn finish(mut self) -> Usage {
        while !(self.bodies.is_empty() && self.expressions.is_empty()) {
            std::mem::take(&mut self.bodies).into_iter().for_each(|body| self.body(body));
            for expr in self.definitions.walk(std::mem::take(&mut self.expressions)) {
                match &expr.kind {
                    ExprKind::Variable(id) => self.variable(*id),
                    ExprKind::Call(routine, arguments) => self.call(*routine, arguments),
                    _ => {}
                }
            }
        }
        let written = &mut self.usage.written;
        loop {
            let before = written.len();
            for (parameter, argument) in &self.references {
                if written.contains(parameter) {
                    written.insert(*argument);
                }
            }
            if written.len() == before {
                return self.usage;
            }
        }
    }

    fn body(&mut self, body: &'t [Stmt]) {
        self.expressions.extend(self.definitions.expressions(body));
        for stmt in statements(body) {
            match &stmt.kind {
                StmtKind::Assign(target, _) => self.usage.written.extend(target.root()),
                StmtKind::Call(routine, arguments) => self.call(*routine, arguments),
                _ => {}
            }
        }
    }

    fn variable(&mut self, id: VariableId) {
        let variable = &self.definitions[id];
        if matches!(variable.role, Role::State | Role::Unknown) && self.usage.state.insert(id) {
            self.expressions.extend(&variable.value);
        }
    }

    fn call(&mut self, id: RoutineId, arguments: &[Expr]) {
        let (definitions, routine) = (self.definitions, &self.definitions[id]);
        let lists = routine.parameters.iter().zip(arguments).filter(|(_, argument)| argument.ty.is_list());
        let roots = lists.filter_map(|(parameter, argument)| Some((*parameter, argument.root()?)));
        self.references.extend(roots.filter(|(_, root)| definitions[*root].is_assignable));
        if self.usage.routines.insert(id) {
            match &routine.body {
                Body::Value(value) => self.expressions.push(value),
                Body::Statements(body) => self.bodies.push(body),
                _ => self.usage.written.extend(&routine.parameters),
            }
        }
    }
}
