//! Plans neighbouring operations as one region, where algebra between them gains something. On the GPU any
//! neighbours gain, since their arrays then stay there.
//!
//! Each keeps its own kernel too, so one overlap between two of them does not send both to the original loops.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use raise_scop::program::{Function, Program, Stmt, StmtKind, walk};
use raise_scop::{Expr, ExprKind, Span, Type, VarId};

use crate::plan::{self, Node};
use crate::regions::{Aim, Context, has_loop};
use crate::{Note, Options, Outcome, Planned};

/// Analysis grows with the square of a region's statements.
const MAX_OPERATIONS: usize = 8;

/// What a statement can be in a merged region.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    /// A nest with an operation, or the call of a function that has nothing but such nests.
    Operation,
    /// Something that may prepare an operation's output.
    Reset,
    /// Anything else that a SCoP can hold.
    Filler,
    Barrier,
}

/// `outcomes` are those of the program's nests, each by itself.
pub fn search(program: &Program, outcomes: &[Outcome], options: Options, aim: Aim) -> Vec<Outcome> {
    let by_function = outcomes.iter().into_group_map_by(|outcome| outcome.function());
    let is_all_operations = |own: &[&Outcome]| {
        own.iter().all(|outcome| outcome.planned().is_some())
            && own.iter().filter_map(|it| it.planned()).any(has_operation)
    };
    let callees = by_function.iter().filter(|(_, own)| is_all_operations(own)).map(|(at, _)| &program.functions[*at]);
    let callees: HashSet<_> = callees.filter(|callee| callee.inlinable).map(|callee| callee.name.as_str()).collect();

    let (mut inlined, mut found) = (None, Vec::new());
    for (position, function) in program.functions.iter().enumerate() {
        let own = by_function.get(&position).into_iter().flatten().filter_map(|outcome| outcome.planned());
        let (plans, mut runs) = (own.map(|it| (it.region.span.start, it)).collect(), Vec::new());
        Finder { plans: &plans, callees: &callees, runs: &mut runs }.list(&function.body);
        if runs.is_empty() {
            continue;
        }
        let program =
            inlined.get_or_insert_with(|| program.with_inlined(|callee| callees.contains(callee.name.as_str())));
        found.extend(runs.into_iter().filter_map(|span| attempt(program, position, span, options, aim)));
    }
    found
}

/// The merged region if it has a rewrite, or else what keeps it from having one.
fn attempt(program: &mut Program, position: usize, span: Span, options: Options, aim: Aim) -> Option<Outcome> {
    let plan = |program: &Program, function: &Function| {
        let mut lists = std::iter::once(&function.body[..]).chain(walk(&function.body).flat_map(Stmt::bodies));
        let sites = lists.find_map(|list| {
            let first = list.iter().position(|stmt| stmt.is_site() && stmt.span.start == span.start)?;
            list.get(first..=list.iter().position(|stmt| stmt.is_site() && stmt.span.end == span.end)?)
        })?;
        Context::new(program, function, position, options, aim).plan(sites).ok()
    };
    let spellings = program.spellings_of_clears(position, span);
    let mut plans = spellings.iter().filter_map(|it| plan(program, it));
    if aim.gpu.is_some() {
        let best = plans.min_by_key(|it| !it.notes.iter().any(|note| note.is_algebra() && note.is_rewrite()))?;
        return Some(Outcome::Planned(best.into()));
    }
    let mut planned = plans.find(|it| it.notes.iter().any(Note::is_algebra))?;
    planned.notes.retain(Note::is_algebra);
    planned.notes.iter_mut().filter(|note| !span.contains(note.span)).for_each(|note| note.span = span);
    let is_rewritten = planned.notes.iter().any(Note::is_rewrite) && planned.plan.unprofitable.is_none();
    Some(if is_rewritten {
        Outcome::Planned(planned.into())
    } else {
        planned.notes.retain(|note| !note.is_rewrite());
        Outcome::Advice { function: position, span, notes: planned.notes }
    })
}

fn has_operation(planned: &Planned) -> bool {
    let is_large = |node: &Node| matches!(node, Node::Raised(operation) if operation.extents.len() > 1);
    planned.plan.offload.is_some() || plan::walk(&planned.plan.body).any(is_large)
}

/// The variables through which a statement reaches memory.
fn pointers(stmt: &Stmt) -> BTreeSet<VarId> {
    let parts = walk(std::slice::from_ref(stmt)).flat_map(Stmt::expressions).flat_map(Expr::walk);
    let pointer = |part: &Expr| match part.kind {
        ExprKind::Variable(variable) | ExprKind::Address(variable) if part.ty == Type::Pointer => Some(variable),
        _ => None,
    };
    parts.filter_map(pointer).collect()
}

struct Finder<'a> {
    /// Those of one function, by where each starts.
    plans: &'a HashMap<usize, &'a Planned>,
    callees: &'a HashSet<&'a str>,
    runs: &'a mut Vec<Span>,
}

impl Finder<'_> {
    fn list(&mut self, body: &[Stmt]) {
        let (mut run, mut region) = (Vec::new(), None);
        for stmt in body {
            region = self.plans.get(&stmt.span.start).map(|planned| planned.region.span).or(region);
            // A marked run is one region already.
            let is_within = region.is_some_and(|span| span.contains(stmt.span) && span != stmt.span);
            let part = if is_within { Part::Barrier } else { self.part(stmt) };
            if part == Part::Barrier
                || run.iter().filter(|(_, part)| *part == Part::Operation).count() == MAX_OPERATIONS
            {
                self.close(&std::mem::take(&mut run));
            }
            if part != Part::Barrier {
                run.push((stmt, part));
            } else if !is_within {
                stmt.bodies().into_iter().for_each(|inner| self.list(inner));
            }
        }
        self.close(&run);
    }

    fn part(&self, stmt: &Stmt) -> Part {
        let StmtKind::Site(body) = &stmt.kind else { return Part::Barrier };
        if let Some(planned) = self.plans.get(&stmt.span.start).filter(|it| it.region.span == stmt.span) {
            let is_reset = planned.scop.statements.iter().any(|it| it.value == Expr::zero(it.value.ty));
            return [(has_operation(planned), Part::Operation), (is_reset, Part::Reset)]
                .iter()
                .find(|it| it.0)
                .map_or(Part::Filler, |it| it.1);
        }
        let is_plain = |stmt: &&Stmt| matches!(stmt.kind, StmtKind::Declare(_) | StmtKind::Assign { .. });
        match body.iter().filter(|stmt| !is_plain(stmt)).map(|stmt| &stmt.kind).at_most_one() {
            Ok(None) => Part::Filler,
            Ok(Some(StmtKind::Call { function, .. })) if self.callees.contains(function.as_str()) => Part::Operation,
            Ok(Some(StmtKind::Call { function, .. })) if function == "memset" => Part::Reset,
            // A row's `memset`, or a call that is already inlined.
            Ok(Some(StmtKind::If { then, .. })) if has_loop(then) && !walk(then).any(Stmt::is_site) => Part::Reset,
            Ok(Some(StmtKind::Block { body, .. })) if has_loop(body) && !walk(body).any(Stmt::is_site) => {
                Part::Operation
            }
            _ => Part::Barrier,
        }
    }

    /// Keeps a run from its first operation, with the resets before that, to its last, if two share an array.
    fn close(&mut self, run: &[(&Stmt, Part)]) {
        let operations = run.iter().positions(|(_, part)| *part == Part::Operation).collect_vec();
        let used = operations.iter().map(|at| pointers(run[*at].0)).collect_vec();
        if let [first, .., last] = operations[..]
            && used.iter().tuple_combinations().any(|(a, b)| !a.is_disjoint(b))
        {
            let resets = run[..first].iter().rev().take_while(|(_, part)| *part == Part::Reset).count();
            self.runs.push(Span { start: run[first - resets].0.span.start, end: run[last].0.span.end });
        }
    }
}
