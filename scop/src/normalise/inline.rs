//! Replaces calls inside loops by the bodies of the functions that they call.

use std::collections::{BTreeMap, HashMap};

use crate::obstacles::unavoidable;
use crate::program::{Function, Label, Program, Stmt, StmtKind, Variable, walk};
use crate::{Expr, ExprKind, Type, VarId};

/// How many statements inlining may add to one call in a function, with the calls inside it.
const MAX_STATEMENTS: usize = 600;
/// A function with deeper loops is optimised well enough by itself.
const MAX_LOOP_DEPTH: usize = 2;
/// Inside so many loops, a function may have one level more: it may be multiplying one block of a larger product.
const BLOCKING_DEPTH: usize = 2;

impl Program {
    /// Inlines each call in a loop whose function can be part of a SCoP. Inlined code has no sites.
    pub(super) fn inline_calls(&mut self) {
        self.inline(false, |_| true);
    }

    /// The program with every call of the `chosen` functions inlined, outside loops too.
    #[must_use]
    pub fn with_inlined(&self, chosen: impl Fn(&Function) -> bool) -> Self {
        let mut program = self.clone();
        program.inline(true, chosen);
        program
    }

    fn inline(&mut self, everywhere: bool, chosen: impl Fn(&Function) -> bool) {
        let candidates = self.functions.iter().filter(|function| chosen(function) && can_inline(function));
        let callees: HashMap<String, Function> =
            candidates.map(|function| (function.name.clone(), function.clone())).collect();
        for function in &mut self.functions {
            let labels = function.label_count();
            Inliner {
                callees: &callees,
                variables: &mut self.variables,
                labels,
                active: Vec::new(),
                added: 0,
                allows_obstacles: everywhere,
            }
            .list(&mut function.body, if everywhere { BLOCKING_DEPTH } else { 0 });
        }
    }
}

fn loop_depth(body: &[Stmt]) -> usize {
    let depth = |stmt: &Stmt| {
        usize::from(matches!(stmt.kind, StmtKind::Loop(_)))
            + stmt.bodies().into_iter().map(loop_depth).max().unwrap_or(0)
    };
    body.iter().map(depth).max().unwrap_or(0)
}

fn can_inline(function: &Function) -> bool {
    let is_plain = |stmt: &Stmt| {
        !matches!(stmt.kind, StmtKind::Opaque { jumps: true, .. } | StmtKind::Goto(_) | StmtKind::Label(_))
    };
    function.inlinable
        && walk(&function.body).all(is_plain)
        && walk(&function.body).count() <= MAX_STATEMENTS
        && loop_depth(&function.body) <= MAX_LOOP_DEPTH + 1
}

/// Whether a function uses a pointer parameter only to load and store the one `ty` that it points to.
fn only_dereferences(function: &Function, parameter: VarId, ty: Type) -> bool {
    let pointer = Expr::variable(Type::Pointer, parameter);
    walk(&function.body).all(|stmt| {
        let parts = || stmt.expressions().into_iter().flat_map(Expr::walk);
        let mentions = parts().filter(|part| **part == pointer || part.kind == ExprKind::Address(parameter)).count();
        let loads = parts().filter(|part| **part == Expr::load(ty, pointer.clone())).count();
        match &stmt.kind {
            StmtKind::Assign { variable, .. } | StmtKind::Call { result: Some(variable), .. }
                if *variable == parameter =>
            {
                false
            }
            StmtKind::Opaque { variables, .. } => !variables.contains(&parameter),
            StmtKind::Store { address, value } if *address == pointer => value.ty == ty && mentions == loads + 1,
            _ => mentions == loads,
        }
    })
}

fn mentions(function: &Function, variable: VarId) -> bool {
    let is_it = |part: &Expr| matches!(part.kind, ExprKind::Variable(it) | ExprKind::Address(it) if it == variable);
    walk(&function.body).any(|stmt| match &stmt.kind {
        StmtKind::Assign { variable: it, .. } | StmtKind::Call { result: Some(it), .. } if *it == variable => true,
        StmtKind::Opaque { variables, .. } => variables.contains(&variable),
        _ => stmt.expressions().into_iter().flat_map(Expr::walk).any(is_it),
    })
}

struct Inliner<'a> {
    callees: &'a HashMap<String, Function>,
    variables: &'a mut Vec<Variable>,
    /// The first label that is still free.
    labels: usize,
    /// The functions being inlined, outermost first.
    active: Vec<&'a str>,
    added: usize,
    /// Whether a body may come with calls, such as a `memset` that becomes loops later.
    allows_obstacles: bool,
}

impl<'a> Inliner<'a> {
    /// `depth` counts the loops around the list.
    fn list(&mut self, body: &mut [Stmt], depth: usize) {
        for stmt in body {
            if depth > 0
                && let Some(inlined) = self.call(stmt, depth)
            {
                stmt.kind = inlined;
            } else {
                let depth = depth + usize::from(matches!(stmt.kind, StmtKind::Loop(_)));
                stmt.bodies_mut().into_iter().for_each(|body| self.list(body, depth));
            }
        }
    }

    fn call(&mut self, call: &Stmt, depth: usize) -> Option<StmtKind> {
        let StmtKind::Call { result, function, arguments } = &call.kind else { return None };
        let callee = self.callees.get(function).filter(|callee| callee.parameters.len() == arguments.len())?;
        if depth < BLOCKING_DEPTH && loop_depth(&callee.body) > MAX_LOOP_DEPTH {
            return None;
        }
        let ty = |variable: &VarId| self.variables[variable.0].ty;
        // Without a prototype, arguments arrive promoted, and may be anything.
        let fits = |(parameter, argument): (&VarId, &Expr)| {
            ty(parameter).is_some_and(|ty| ty.is_float() == argument.ty.is_float() && ty.size() <= argument.ty.size())
        };
        let returns_result = |stmt: &Stmt| match (&stmt.kind, result) {
            (StmtKind::Return(value), Some(result)) => value.as_ref().map(|value| value.ty) == ty(result),
            _ => true,
        };
        self.added = walk(&callee.body).count() + if self.active.is_empty() { 0 } else { self.added };
        let is_typed = callee.parameters.iter().zip(arguments).all(fits) && walk(&callee.body).all(returns_result);
        if !is_typed || self.added > MAX_STATEMENTS || self.active.contains(&function.as_str()) {
            return None;
        }

        let declared = walk(&callee.body)
            .filter_map(|stmt| if let StmtKind::Declare(variable) = stmt.kind { Some(variable) } else { None });
        let mut locals = BTreeMap::new();
        for local in callee.parameters.iter().copied().chain(declared) {
            locals.insert(local, VarId(self.variables.len()));
            self.variables.push(self.variables[local.0].clone());
        }
        let by_name = |(parameter, argument): (&VarId, &Expr)| match argument.kind {
            ExprKind::Address(variable) if only_dereferences(callee, *parameter, self.variables[variable.0].ty?) => {
                Some((*parameter, variable))
            }
            _ => None,
        };
        let pointees = callee.parameters.iter().zip(arguments).filter_map(by_name).collect();
        let copy = Copy { locals, pointees, end: Label(self.labels), result: *result };
        self.labels += 1 + callee.label_count();

        let mut body = Vec::new();
        let is_needed = |parameter: &VarId| !copy.pointees.contains_key(parameter) && mentions(callee, *parameter);
        for (parameter, argument) in callee.parameters.iter().zip(arguments).filter(|(it, _)| is_needed(it)) {
            let (variable, value) =
                (copy.variable(*parameter), argument.clone().convert(self.variables[parameter.0].ty?));
            body.extend(
                [StmtKind::Declare(variable), StmtKind::Assign { variable, value }]
                    .map(|kind| Stmt { span: call.span, kind }),
            );
        }
        body.extend(copy.list(&callee.body));
        self.active.push(&callee.name);
        self.list(&mut body, depth);
        self.active.pop();
        // Otherwise this call is the better thing to blame.
        (self.allows_obstacles || unavoidable(&body).is_none()).then_some(StmtKind::Block { label: copy.end, body })
    }
}

/// One copy of a function's body, with variables and labels of its own.
struct Copy {
    locals: BTreeMap<VarId, VarId>,
    /// The parameters that stand for a scalar of the caller's, which the copy then uses by name.
    pointees: BTreeMap<VarId, VarId>,
    /// The block that `return` leaves. The copy's other labels follow it.
    end: Label,
    result: Option<VarId>,
}

impl Copy {
    fn variable(&self, variable: VarId) -> VarId {
        self.locals.get(&variable).copied().unwrap_or(variable)
    }

    fn pointee(&self, address: &Expr) -> Option<VarId> {
        if let ExprKind::Variable(pointer) = address.kind { self.pointees.get(&pointer).copied() } else { None }
    }

    fn list(&self, body: &[Stmt]) -> Vec<Stmt> {
        body.iter().flat_map(|stmt| self.statement(stmt)).collect()
    }

    fn statement(&self, original: &Stmt) -> Vec<Stmt> {
        if let StmtKind::Site(body) = &original.kind {
            return self.list(body);
        }
        let mut stmt = original.clone();
        stmt.bodies_mut().into_iter().for_each(|body| *body = self.list(body));
        for expr in stmt.expressions_mut() {
            expr.replace(&mut |part| match part.kind {
                ExprKind::Load(ref address) => self.pointee(address).map(|variable| Expr::variable(part.ty, variable)),
                ExprKind::Variable(variable) => Some(Expr::variable(part.ty, self.variable(variable))),
                ExprKind::Address(variable) => Some(Expr::new(part.ty, ExprKind::Address(self.variable(variable)))),
                _ => None,
            });
        }
        match &mut stmt.kind {
            StmtKind::Declare(variable)
            | StmtKind::Assign { variable, .. }
            | StmtKind::Call { result: Some(variable), .. } => {
                *variable = self.variable(*variable);
            }
            StmtKind::Store { value, .. }
                if let Some(variable) = original.expressions().first().and_then(|address| self.pointee(address)) =>
            {
                stmt.kind = StmtKind::Assign { variable, value: value.clone() };
            }
            StmtKind::Opaque { variables, .. } => variables.iter_mut().for_each(|it| *it = self.variable(*it)),
            StmtKind::Block { label, .. } | StmtKind::Exit(label) => label.0 += self.end.0 + 1,
            StmtKind::Return(value) => {
                let assign =
                    self.result.zip(value.take()).map(|(variable, value)| StmtKind::Assign { variable, value });
                return assign
                    .into_iter()
                    .chain([StmtKind::Exit(self.end)])
                    .map(|kind| Stmt { span: original.span, kind })
                    .collect();
            }
            _ => {}
        }
        vec![stmt]
    }
}
