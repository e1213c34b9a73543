//! Makes `if (...) break;` part of its loop's condition. What comes before it in the body moves to the header.

use crate::obstacles::may_leave;
use crate::program::{Label, Loop, Program, Stmt, StmtKind, Variable, walk};
use crate::{Expr, Span, Type, UnaryOp};

/// Each one nests the header a level deeper.
const MAX_BREAKS: usize = 4;

impl Program {
    /// Rewrites the loops that a test of integers leaves, wherever each iteration makes that test.
    pub(super) fn fold_breaks(&mut self) {
        for function in &mut self.functions {
            list(&mut function.body, &[], &mut self.variables);
        }
    }
}

/// An exit from one of the blocks in `ends` goes to the end of `body`.
fn list(body: &mut [Stmt], ends: &[Label], variables: &mut Vec<Variable>) {
    let count = body.len();
    for (position, stmt) in body.iter_mut().enumerate() {
        let mut ends = if position + 1 == count { ends.to_vec() } else { Vec::new() };
        match &mut stmt.kind {
            StmtKind::Block { label, .. } => ends.push(*label),
            StmtKind::Loop(repeated) => {
                fold(repeated, &ends, stmt.span, variables);
                ends.clear();
            }
            StmtKind::Opaque { .. } => ends.clear(),
            _ => {}
        }
        stmt.bodies_mut().into_iter().for_each(|inner| list(inner, &ends, variables));
    }
}

fn fold(repeated: &mut Loop, ends: &[Label], span: Span, variables: &mut Vec<Variable>) {
    let is_endless = repeated.condition == Expr::truth(true);
    let has_label = || walk(&repeated.body).any(|stmt| matches!(stmt.kind, StmtKind::Label(_)));
    if ends.is_empty() || repeated.runs_once && !is_endless || has_label() {
        return;
    }
    for _ in 0..MAX_BREAKS {
        let Some(Break { mut before, stays, last_words }) = take_break(&mut repeated.body, ends) else { return };
        let condition = std::mem::replace(&mut repeated.condition, Expr::truth(true));
        repeated.runs_once = false;
        if last_words.is_empty() && (before.is_empty() || condition == Expr::truth(true)) {
            repeated.header.extend(before);
            repeated.condition = condition.and(stays);
            continue;
        }
        let variable = Variable::add(variables, "stays", Type::Bool);
        repeated.condition = Expr::variable(Type::Bool, variable);
        let stmt = |kind| Stmt { span, kind };
        let set = |value| stmt(StmtKind::Assign { variable, value });
        before.push(set(stays));
        if !last_words.is_empty() {
            let condition = repeated.condition.clone();
            before.push(stmt(StmtKind::If { condition, then: Vec::new(), otherwise: last_words }));
        }
        let test = StmtKind::If { condition, then: before, otherwise: vec![set(Expr::truth(false))] };
        repeated.header.extend([StmtKind::Declare(variable), test].map(stmt));
    }
}

struct Break {
    before: Vec<Stmt>,
    /// Whether the loop goes on.
    stays: Expr,
    /// What runs if it does not.
    last_words: Vec<Stmt>,
}

/// Removes all up to the first statement that may leave `body`, if that is a break which can be folded.
fn take_break(body: &mut Vec<Stmt>, ends: &[Label]) -> Option<Break> {
    let position = body.iter().position(|stmt| may_leave(std::slice::from_ref(stmt)))?;
    let (mut found, remainder) = match &mut body[position].kind {
        StmtKind::Site(inner) => (take_break(inner, ends)?, std::mem::take(inner)),
        StmtKind::Block { body: inner, .. } => (take_break(inner, ends)?, vec![body[position].clone()]),
        StmtKind::If { condition, then, otherwise } if !condition.walk().any(|part| part.ty.is_float()) => {
            let (stays, last_words, remainder) = match (before_exit(then, ends), before_exit(otherwise, ends)) {
                (Some(last_words), _) => (Expr::unary(UnaryOp::Not, condition.clone()), last_words, otherwise),
                (None, last_words) => (condition.clone(), last_words?, then),
            };
            (Break { before: Vec::new(), stays, last_words }, std::mem::take(remainder))
        }
        _ => return None,
    };
    found.before.splice(..0, body.splice(..=position, remainder).take(position));
    Some(found)
}

/// The other statements of a list that ends with an exit from one of `ends`, and has no other.
fn before_exit(arm: &[Stmt], ends: &[Label]) -> Option<Vec<Stmt>> {
    let (last, others) = arm.split_last().filter(|(_, others)| !may_leave(others))?;
    match &last.kind {
        StmtKind::Exit(label) if ends.contains(label) => Some(others.to_vec()),
        StmtKind::Site(inner) => before_exit(inner, ends).map(|inner| [others, &inner].concat()),
        _ => None,
    }
}
