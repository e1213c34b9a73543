//! Executes statements: assignments, branches and blocks.

use raise_isl::Set;

use super::{Builder, MAX_STATEMENTS, Result, roles};
use crate::program::{Label, Stmt, StmtKind};
use crate::{Cause, Element, Expr, Statement, Type, UnaryOp, VarId};

/// When control reaches a point.
#[derive(Clone)]
pub struct Path {
    /// The affine part, with the counters as parameters.
    pub domain: Set,
    /// The part that depends on data: all of these hold.
    pub predicate: Vec<Expr>,
}

impl Path {
    pub fn everywhere() -> Self {
        Self { domain: Set::universe(), predicate: Vec::new() }
    }

    fn test(&self) -> Expr {
        self.predicate.iter().cloned().fold(Expr::truth(true), Expr::and)
    }
}

impl Builder<'_> {
    pub(super) fn execute(&mut self, body: &[Stmt]) -> Result<()> {
        for stmt in body {
            if self.path.domain.is_empty()? {
                break;
            }
            if self.rehearsal.as_ref().is_none_or(|wanted| roles::affects(stmt, wanted)) {
                let outer = std::mem::replace(&mut self.span, stmt.span);
                self.execute_one(stmt)?;
                self.span = outer;
            }
        }
        Ok(())
    }

    fn execute_one(&mut self, stmt: &Stmt) -> Result<()> {
        self.purpose = "an index";
        match &stmt.kind {
            StmtKind::Declare(variable) => match self.program.variable(*variable).ty {
                // Any value will do, and it shows that none is carried over from the last iteration.
                Some(ty) if self.roles.assigned.contains(variable) && !self.roles.tracked.contains(variable) => {
                    let target = self.scalar(*variable, ty);
                    self.record(target, Expr::zero(ty.in_memory()))
                }
                _ => Ok(()),
            },
            StmtKind::Assign { variable, value } if self.roles.tracked.contains(variable) => {
                let value = self.integer(value)?;
                self.bind(*variable, value)
            }
            StmtKind::Assign { .. } if self.rehearsal.is_some() => Ok(()),
            StmtKind::Assign { variable, value } => {
                let value = self.data(value)?;
                self.assign_scalar(*variable, value)
            }
            StmtKind::Store { address, value } => {
                let (target, value) = (self.element(address, value.ty)?, self.data(value)?);
                self.store(target, value)
            }
            StmtKind::If { condition, then, otherwise } => self.branch(condition, then, otherwise),
            StmtKind::Loop(repeated) => self.repeat(stmt, repeated),
            StmtKind::Block { label, body } => self.block(*label, body),
            StmtKind::Exit(label) => {
                let (_, exits) = self.blocks.iter_mut().find(|(open, _)| open == label).ok_or(Cause::EarlyExit)?;
                exits.push(self.path.clone());
                self.path.domain = Set::empty();
                Ok(())
            }
            StmtKind::Site(body) => self.execute(body),
            _ => Err(Cause::EarlyExit),
        }
    }

    pub(super) fn assign_scalar(&mut self, variable: VarId, value: Expr) -> Result<()> {
        let ty = value.ty;
        let target = self.scalar(variable, ty);
        self.store(target, value.convert(ty.in_memory()))
    }

    /// Adds a statement that keeps the old value unless the path's predicate holds.
    fn store(&mut self, target: Element, value: Expr) -> Result<()> {
        let old = self.scop.read(target.clone());
        self.record(target, Expr::select(self.path.test(), value, old))
    }

    fn record(&mut self, target: Element, value: Expr) -> Result<()> {
        let number = self.scop.statements.len();
        if number == MAX_STATEMENTS {
            return Err(Cause::TooLarge { limit: MAX_STATEMENTS, what: "statements" });
        }
        let (loops, condition) = (self.loops.clone(), self.path.domain.clone());
        self.scop.statements.push(Statement { number, span: self.span, loops, condition, target, value });
        Ok(())
    }

    fn branch(&mut self, test: &Expr, then: &[Stmt], otherwise: &[Stmt]) -> Result<()> {
        let entry = self.path.clone();
        let mut arms = [entry.clone(), entry.clone()];
        if let Some(holds) = self.try_condition(test)? {
            arms[0].domain = entry.domain.intersect(&holds).coalesce();
            arms[1].domain = entry.domain.subtract(&holds).coalesce();
        } else {
            let flag = self.flag(test)?;
            arms[1].predicate.push(Expr::unary(UnaryOp::Not, flag.clone()));
            arms[0].predicate.push(flag);
        }
        let (exits, mut ends) = (self.exit_count(), Vec::new());
        for (path, body) in arms.into_iter().zip([then, otherwise]) {
            self.path = path;
            self.execute(body)?;
            ends.push(self.path.clone());
        }
        self.path = if self.exit_count() == exits { entry } else { self.join(ends)? };
        Ok(())
    }

    /// Keeps the outcome of a test in a scalar, since the arms may change what it reads.
    fn flag(&mut self, test: &Expr) -> Result<Expr> {
        let array = self.scop.add_array("test", Type::Bool.in_memory(), None);
        let flag = Element { array, subscripts: Vec::new() };
        if self.rehearsal.is_none() {
            let value = self.path.test().and(self.data(test)?);
            self.record(flag.clone(), value.convert(Type::Bool.in_memory()))?;
        }
        Ok(self.scop.read(flag).convert(Type::Bool))
    }

    fn block(&mut self, label: Label, body: &[Stmt]) -> Result<()> {
        let (entry, exits) = (self.path.clone(), self.exit_count());
        self.blocks.push((label, Vec::new()));
        self.execute(body)?;
        let mut ends = self.blocks.pop().map(|(_, ends)| ends).unwrap_or_default();
        ends.push(self.path.clone());
        self.path = if self.exit_count() == exits { entry } else { self.join(ends)? };
        Ok(())
    }

    fn exit_count(&self) -> usize {
        self.blocks.iter().map(|(_, exits)| exits.len()).sum()
    }

    fn join(&self, paths: Vec<Path>) -> Result<Path> {
        let mut taken = Vec::new();
        for path in paths {
            if !path.domain.is_empty()? {
                taken.push(path);
            }
        }
        let domain = taken.iter().fold(Set::empty(), |all, path| all.union(&path.domain)).coalesce();
        let mut predicate = taken.first().map(|path| path.predicate.clone()).unwrap_or_default();
        if taken.iter().any(|path| path.predicate != predicate) {
            while !taken.iter().all(|path| path.predicate.starts_with(&predicate)) {
                predicate.pop();
            }
            let any = taken.iter().try_fold(Expr::truth(false), |any, path| {
                Ok::<_, Cause>(any.or(self.scop.variables.condition(&path.domain, &domain)?.and(path.test())))
            })?;
            predicate.push(any);
        }
        Ok(Path { domain, predicate })
    }
}
