//! Builds functions, statements and variables of the program form.

use std::collections::{BTreeMap, HashSet};
use std::mem;

use raise_dpn::{Lifetime, Memory};
use raise_scop::program::{Function, Loop, Stmt, StmtKind, Variable};
use raise_scop::{BinaryOp, Expr, ExprKind, Span, Type, VarId};

use super::Lowering;

/// An expression with no more parts than this is repeated where it is needed twice.
const MAX_REPEATED: usize = 16;

/// The function under construction.
#[derive(Default)]
pub struct Code {
    parameters: Vec<VarId>,
    /// The innermost open list.
    statements: Vec<Stmt>,
    /// The source of what is being emitted.
    span: Span,
    sites: HashSet<Span>,
}

impl Lowering<'_> {
    /// Gives its position. `build` gives its result.
    pub(super) fn function(
        &mut self,
        name: String,
        span: Span,
        build: impl FnOnce(&mut Self) -> Option<Expr>,
    ) -> usize {
        self.code = Code { span, ..Code::default() };
        let result = build(self);
        self.emit(StmtKind::Return(result));
        let Code { parameters, statements: body, .. } = mem::take(&mut self.code);
        let (marked, dead, ignored, statics) = Default::default();
        let functions = &mut self.actor.program.functions;
        functions.push(Function { name, span, parameters, body, marked, dead, ignored, statics, inlinable: true });
        functions.len() - 1
    }

    pub(super) fn emit(&mut self, kind: StmtKind) {
        self.code.statements.push(Stmt { span: self.code.span, kind });
    }

    pub(super) fn at<T>(&mut self, span: Span, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = mem::replace(&mut self.code.span, span);
        let result = build(self);
        self.code.span = outer;
        result
    }

    /// Keeps what `build` emits in a list of its own.
    pub(super) fn apart<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> (Vec<Stmt>, T) {
        let outer = mem::take(&mut self.code.statements);
        let result = build(self);
        (mem::replace(&mut self.code.statements, outer), result)
    }

    /// Offers the loop that `build` emits to the optimiser.
    pub(super) fn site(&mut self, span: Span, build: impl FnOnce(&mut Self)) {
        self.at(span, |this| match this.code.sites.insert(span) {
            true => {
                let (body, ()) = this.apart(build);
                this.emit(StmtKind::Site(body));
            }
            false => build(this),
        });
    }

    pub(super) fn branch(&mut self, condition: Expr, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let ((then, ()), (otherwise, ())) = (self.apart(then), self.apart(otherwise));
        self.emit(StmtKind::If { condition, then, otherwise });
    }

    /// Only the statements of the chosen arm run.
    pub(super) fn choose(
        &mut self,
        condition: Expr,
        then: impl FnOnce(&mut Self) -> Expr,
        otherwise: impl FnOnce(&mut Self) -> Expr,
    ) -> Expr {
        let ((mut then, first), (mut otherwise, second)) = (self.apart(then), self.apart(otherwise));
        if then.is_empty() && otherwise.is_empty() {
            return Expr::select(condition, first, second);
        }
        let ty = first.ty;
        let variable = self.local("choice", ty);
        for (arm, value) in [(&mut then, first), (&mut otherwise, second)] {
            arm.push(Stmt { span: self.code.span, kind: StmtKind::Assign { variable, value } });
        }
        self.emit(StmtKind::If { condition, then, otherwise });
        Expr::variable(ty, variable)
    }

    pub(super) fn repeat(&mut self, condition: impl FnOnce(&mut Self) -> Expr, body: impl FnOnce(&mut Self)) {
        let ((header, condition), (body, ())) = (self.apart(condition), self.apart(body));
        self.emit(StmtKind::Loop(Loop { header, condition, body, runs_once: false }));
    }

    pub(super) fn invoke(&mut self, function: &str, arguments: Vec<Expr>, ty: Option<Type>) -> Option<Expr> {
        let result = ty.map(|ty| self.local("result", ty));
        self.emit(StmtKind::Call { result, function: function.into(), arguments });
        ty.zip(result).map(|(ty, result)| Expr::variable(ty, result))
    }

    pub(super) fn invoke_for(&mut self, ty: Type, function: &str, arguments: Vec<Expr>) -> Expr {
        self.invoke(function, arguments, Some(ty)).unwrap_or(Expr::zero(ty))
    }

    fn variable(&mut self, name: &str, ty: Option<Type>, shared: bool) -> VarId {
        let variables = &mut self.actor.program.variables;
        variables.push(Variable { name: name.into(), ty, shared, fields: BTreeMap::new() });
        VarId(variables.len() - 1)
    }

    pub(super) fn parameter(&mut self, name: &str, ty: Type) -> Expr {
        let variable = self.variable(name, Some(ty), false);
        self.code.parameters.push(variable);
        Expr::variable(ty, variable)
    }

    fn local(&mut self, name: &str, ty: Type) -> VarId {
        let variable = self.variable(name, Some(ty), false);
        self.emit(StmtKind::Declare(variable));
        variable
    }

    /// An array, unless it has the type of a scalar.
    pub(super) fn memory(&mut self, name: &str, scalar: Option<Type>, memory: Memory) -> VarId {
        let variable = self.variable(name, scalar, memory.lifetime != Lifetime::Local);
        if memory.lifetime == Lifetime::Local {
            self.emit(StmtKind::Declare(variable));
        }
        self.actor.memory.insert(variable, Memory { length: memory.length.max(1), ..memory });
        variable
    }

    /// A new variable that starts with this value.
    pub(super) fn define(&mut self, name: &str, value: Expr) -> Expr {
        let variable = Expr::variable(value.ty, self.local(name, value.ty));
        self.set(&variable, value);
        variable
    }

    pub(super) fn set(&mut self, target: &Expr, value: Expr) {
        let ExprKind::Variable(variable) = target.kind else { unreachable!("what is assigned is bound to a variable") };
        self.emit(StmtKind::Assign { variable, value: value.convert(target.ty) });
    }

    pub(super) fn increment(&mut self, counter: &Expr) {
        self.set(counter, with(BinaryOp::Add, counter.clone(), 1));
    }

    /// The value that an expression has now, whatever is assigned later.
    pub(super) fn freeze(&mut self, name: &str, value: Expr) -> Expr {
        let is_constant = matches!(value.kind, ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Address(_));
        if is_constant { value } else { self.define(name, value) }
    }

    /// An expression that is cheap to use several times.
    pub(super) fn share(&mut self, value: Expr) -> Expr {
        if value.walk().nth(MAX_REPEATED).is_none() { value } else { self.define("shared", value) }
    }
}

/// An operation whose second operand is a constant.
pub fn with(op: BinaryOp, left: Expr, right: i128) -> Expr {
    match (op, right) {
        (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Shl | BinaryOp::Shr, 0) | (BinaryOp::Mul, 1) => left,
        _ => {
            let right = Expr::int(left.ty, right);
            Expr::binary(op, left, right)
        }
    }
}

pub fn address_of(variable: VarId) -> Expr {
    Expr::new(Type::Pointer, ExprKind::Address(variable))
}
