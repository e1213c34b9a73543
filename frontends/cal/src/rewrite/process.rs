//! From a process description to actions and a state machine.
//!
//! An action either reads at its start or writes at its end, so the actor waits just where the process would. A
//! statement that touches no port stays whole, and the optimiser sees its loops.

use raise_scop::Span;

use super::rename::Renaming;
use super::{integer, variable};
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::{
    Action, Actor, BinaryOp, Expr, ExprKind, Generator, Name, Pattern, Place, Schedule, Stmt, StmtKind, Transition,
    Type, TypeKind, Unsupported, Variable,
};

/// It is built from the end of the process to its start.
#[derive(Default)]
struct Machine {
    states: usize,
    /// Each between two states. Of those that leave one state, the earlier is tried first.
    steps: Vec<(usize, Action, usize)>,
    /// The variables that live across a read or a write.
    state: Vec<Variable>,
}

pub fn rewrite(actor: &mut Actor) -> Result<(), Diagnostic> {
    let Some(process) = actor.process.take() else { return Ok(()) };
    if let Some(action) = actor.actions.first() {
        let error = Diagnostic::error(action.span, "an actor that has a process has no actions");
        return Err(error.label(process.span, "its process"));
    }
    let mut machine = Machine::default();
    let last = machine.new_state();
    let first = machine.sequence(process.body, last)?;

    let name = |what: &str, number: usize, span| Name { text: format!("{what}{number}"), span };
    let state = |number| name("s", machine.states - 1 - number, process.span);
    let mut transitions = Vec::new();
    for (number, (from, action, to)) in machine.steps.into_iter().enumerate() {
        let tag = name("step", number, action.span);
        let to = if process.repeats && to == last { first } else { to };
        transitions.push(Transition { from: state(from), tag: tag.clone().into(), to: state(to) });
        actor.actions.push(Action { tag: Some(tag.into()), ..action });
    }
    actor.schedule = Some(Schedule::Fsm { initial: state(first), transitions });
    actor.variables.extend(machine.state);
    Ok(())
}

impl Machine {
    fn new_state(&mut self) -> usize {
        self.states += 1;
        self.states - 1
    }

    /// Returns the state from which the statements lead to `next`.
    fn sequence(&mut self, mut statements: Vec<Stmt>, mut next: usize) -> Result<usize, Diagnostic> {
        while !statements.is_empty() {
            let Some(Stmt { kind, span }) = statements.pop_if(|last| touches_port(last)) else {
                next = self.plain(&mut statements, next);
                continue;
            };
            next = match kind {
                StmtKind::Read(pattern) => self.step(reading(pattern, Vec::new()), next),
                StmtKind::Write(pattern) => {
                    let body = take_plain(&mut statements);
                    self.step(Action { span, outputs: vec![pattern], body, ..Action::default() }, next)
                }
                StmtKind::If(branches, otherwise) => {
                    let fork = self.new_state();
                    let bodies = branches.into_iter().map(|(condition, body)| (Some(condition), body));
                    for (condition, body) in bodies.chain([(None, otherwise)]) {
                        let start = self.sequence(body, next)?;
                        self.branch(fork, condition, start, span);
                    }
                    fork
                }
                StmtKind::While(condition, body) => {
                    let fork = self.new_state();
                    let start = self.sequence(body, fork)?;
                    self.branch(fork, Some(condition), start, span);
                    self.branch(fork, None, next, span);
                    fork
                }
                StmtKind::Foreach(generators, body) => {
                    statements.extend(generators.into_iter().try_rfold(body, |body, it| counted(it, body, span))?);
                    next
                }
                StmtKind::Block(variables, body) => {
                    statements.extend(self.hoist(variables, body)?);
                    next
                }
                StmtKind::Assign(..) | StmtKind::Call(..) | StmtKind::Unsupported(_) => next,
            };
        }
        Ok(next)
    }

    /// Makes an action of the last statements that touch no port, and of a read before them.
    fn plain(&mut self, statements: &mut Vec<Stmt>, next: usize) -> usize {
        let body = take_plain(statements);
        let Some(span) = body.first().map(|first| first.span) else { return next };
        match statements.pop_if(|last| matches!(last.kind, StmtKind::Read(_))) {
            Some(Stmt { kind: StmtKind::Read(pattern), .. }) => self.step(reading(pattern, body), next),
            _ => self.step(Action { span, body, ..Action::default() }, next),
        }
    }

    fn step(&mut self, action: Action, next: usize) -> usize {
        let state = self.new_state();
        self.steps.push((state, action, next));
        state
    }

    fn branch(&mut self, fork: usize, condition: Option<Expr>, target: usize, span: Span) {
        self.steps.push((fork, Action { span, guards: condition.into_iter().collect(), ..Action::default() }, target));
    }

    /// Moves the variables of a block into the actor's state, and returns the statements that stand for the block.
    fn hoist(&mut self, mut variables: Vec<Variable>, mut body: Vec<Stmt>) -> Result<Vec<Stmt>, Diagnostic> {
        let renaming = Renaming::new(&variables, self.state.len());
        renaming.variables(&mut variables);
        renaming.statements(&mut body);
        let mut statements = Vec::new();
        for Variable { name, ty, value, .. } in variables {
            if ty.is_none() {
                return Err(Diagnostic::error(
                    name.span,
                    "a variable that lives across a read or a write needs a type",
                ));
            }
            statements.extend(value.map(|value| assignment(&name, value)));
            self.state.push(Variable { name, ty, value: None, is_constant: false });
        }
        statements.extend(body);
        Ok(statements)
    }
}

fn touches_port(statement: &Stmt) -> bool {
    match &statement.kind {
        StmtKind::Read(_) | StmtKind::Write(_) => true,
        StmtKind::If(branches, last) => branches.iter().flat_map(|(_, body)| body).chain(last).any(touches_port),
        StmtKind::While(_, body) | StmtKind::Foreach(_, body) | StmtKind::Block(_, body) => {
            body.iter().any(touches_port)
        }
        StmtKind::Assign(..) | StmtKind::Call(..) | StmtKind::Unsupported(_) => false,
    }
}

fn take_plain(statements: &mut Vec<Stmt>) -> Vec<Stmt> {
    statements.split_off(statements.iter().rposition(touches_port).map_or(0, |last| last + 1))
}

fn reading(Pattern { port, index, tokens: places, repeat, span }: Pattern<Place>, rest: Vec<Stmt>) -> Action {
    let (mut tokens, mut body) = (Vec::new(), Vec::new());
    for (position, place) in places.into_iter().enumerate() {
        let token = Name { text: format!("token${position}"), span: place.span };
        body.push(Stmt { span: place.span, kind: StmtKind::Assign(place, variable(&token)) });
        tokens.push(token);
    }
    body.extend(rest);
    Action { span, inputs: vec![Pattern { port, index, tokens, repeat, span }], body, ..Action::default() }
}

fn assignment(name: &Name, value: Expr) -> Stmt {
    let place = Place { variable: name.clone().into(), indices: Vec::new(), span: name.span };
    Stmt { kind: StmtKind::Assign(place, value), span: name.span }
}

/// A loop over a range as a `while`. It counts apart from its variable, whose type may end where the range does.
fn counted(
    Generator { name, ty, collection, filters }: Generator,
    body: Vec<Stmt>,
    span: Span,
) -> Result<Vec<Stmt>, Diagnostic> {
    let ExprKind::Range(low, high) = collection.kind else {
        return Err(Unsupported { what: "reads and writes in loops over lists", span: collection.span }.into());
    };
    let only = |kind| vec![Stmt { kind, span }];
    let int = |bits| Type { kind: TypeKind::Int { is_signed: true, size: Some(integer(bits, span).into()) }, span };
    let declare =
        |name: &Name, ty, value| Variable { name: name.clone(), ty: Some(ty), value: Some(value), is_constant: false };
    let binary = |op, left: Expr, right: Expr| Expr { kind: ExprKind::Binary(op, left.into(), right.into()), span };
    let [at, end] = ["$at", "$end"].map(|text| Name { text: text.to_owned(), span: name.span });

    let body = filters.into_iter().rfold(body, |body, filter| only(StmtKind::If(vec![(filter, body)], Vec::new())));
    let mut pass = only(StmtKind::Block(vec![declare(&name, ty.unwrap_or_else(|| int(32)), variable(&at))], body));
    pass.push(assignment(&at, binary(BinaryOp::Add, variable(&at), integer(1, span))));
    let passes = only(StmtKind::While(binary(BinaryOp::LessEqual, variable(&at), variable(&end)), pass));
    Ok(only(StmtKind::Block(vec![declare(&at, int(64), *low), declare(&end, int(64), *high)], passes)))
}
