//! Executes statements: assignments, branches and blocks.

use raise_isl::Set;

use super::memory::Allocation;
use super::{Builder, MAX_STATEMENTS, Result, layouts, roles};
use crate::obstacles::{Check, obstacle};
use crate::program::{self, Label, Stmt, StmtKind, walk};
use crate::{BinaryOp, Cause, Comparison, Element, Expr, ExprKind, Origin, Statement, Type, UnaryOp, VarId};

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
        for (position, stmt) in body.iter().enumerate() {
            if self.path.domain.is_empty()? {
                break;
            }
            let rest = &body[position + 1..];
            // A check protects the loads after it.
            let protects = || self.certain && walk(std::slice::from_ref(stmt)).any(|inner| obstacle(inner).is_some());
            if self.rehearsal.as_ref().is_none_or(|wanted| roles::affects(stmt, wanted) || protects()) {
                let outer = std::mem::replace(&mut self.span, stmt.span);
                match Check::of(stmt, rest) {
                    Some(check) => self.pass(&check).and_then(|()| self.execute(check.passed))?,
                    None if let Some(passed) = self.pass_bounds_check(stmt, rest)? => self.execute(passed)?,
                    None => self.execute_one(stmt)?,
                }
                self.span = outer;
                if let Some(domains) = self.diverged(stmt, rest) {
                    let paths = domains.into_iter().map(|domain| Path { domain, ..self.path.clone() });
                    return self.fork(paths.map(|path| (path, rest)).collect());
                }
            }
        }
        Ok(())
    }

    /// The cases to tell apart if `stmt` has left a variable that `rest` uses with values that cannot be merged.
    fn diverged(&self, stmt: &Stmt, rest: &[Stmt]) -> Option<Vec<Set>> {
        let is_used =
            |variable| walk(rest).flat_map(Stmt::expressions).flat_map(Expr::variables).any(|used| used == variable);
        let assigned = program::assigned(std::slice::from_ref(stmt)).into_iter();
        let in_pieces = assigned.filter(|variable| self.bindings.get(variable).is_some_and(|pieces| pieces.len() > 1));
        in_pieces.filter(|variable| is_used(*variable)).find_map(|variable| self.alternatives(variable))
    }

    /// Executes each list on its own path. Together the paths are the current one.
    fn fork(&mut self, arms: Vec<(Path, &[Stmt])>) -> Result<()> {
        let (entry, exits, mut ends) = (self.path.clone(), self.exit_count(), Vec::new());
        for (path, body) in arms {
            self.path = path;
            self.execute(body)?;
            ends.push(self.path.clone());
        }
        self.path = if self.exit_count() == exits { entry } else { self.join(ends)? };
        Ok(())
    }

    /// Assigns a tracked variable. A pointer that the counters choose, or an offset that a flag does, gets each of its
    /// values where it has them.
    fn assign_tracked(&mut self, variable: VarId, value: &Expr) -> Result<()> {
        let test = match &value.kind {
            ExprKind::Select(test, ..) if value.ty == Type::Pointer && !self.is_fixed(test) => Some(&**test),
            _ => self.layout_flag(value),
        };
        if let Some(test) = test {
            let (holds, [then, otherwise]) = (self.condition(test)?, layouts::cases(value, test));
            return self
                .arms(&holds, &then, &otherwise, |builder, arm| builder.assign_tracked(variable, arm))
                .map(drop);
        }
        if matches!(&value.kind, ExprKind::Convert(test) if test.ty == Type::Bool && self.is_range_test(test)) {
            self.range_tests.insert(variable);
        }
        let value = self.integer(value)?;
        self.bind(variable, value)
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
                Some(_) => Ok(()),
                None => {
                    self.allocate(Allocation::Variable(*variable), *variable);
                    Ok(())
                }
            },
            StmtKind::Assign { variable, value } if self.roles.tracked.contains(variable) => {
                self.assign_tracked(*variable, value)
            }
            StmtKind::Assign { .. } if self.rehearsal.is_some() => Ok(()),
            StmtKind::Assign { variable, value } => {
                let value = self.data(value)?;
                self.assign_scalar(*variable, value)
            }
            StmtKind::Store { address, value } if let Some(flag) = self.layout_flag(address) => {
                let cases = layouts::cases(address, flag).into_iter().zip(layouts::cases(value, flag));
                let store = |(address, value)| Stmt { span: stmt.span, kind: StmtKind::Store { address, value } };
                let stores: Vec<Stmt> = cases.map(store).collect();
                self.branch(flag, &stores[..1], &stores[1..])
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
            StmtKind::Call { result, function, arguments } => self.call(stmt, function, arguments, *result),
            _ => Err(obstacle(stmt).map_or(Cause::EarlyExit, |remark| remark.cause)),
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

    pub(super) fn record(&mut self, target: Element, value: Expr) -> Result<()> {
        // A scalar that is declared with a value needs one statement, not two.
        self.scop.statements.pop_if(|last| {
            let is_overwritten =
                last.target == target && target.subscripts.is_empty() && !value.elements().any(|read| *read == target);
            is_overwritten
                && last.value == Expr::zero(value.ty)
                && last.loops == self.loops
                && last.condition.is_equal(&self.path.domain) == Ok(true)
        });
        if self.scop.statements.len() == MAX_STATEMENTS {
            return Err(Cause::TooLarge { limit: MAX_STATEMENTS, what: "statements" });
        }
        let (number, loops, condition) = (self.scop.fresh_number(), self.loops.clone(), self.path.domain.clone());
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
        self.fork(arms.into_iter().zip([then, otherwise]).collect())
    }

    /// Whether the guard cannot know that control gets here. Its scan for zeros comes after all that it loads.
    pub(super) fn depends_on_data(&self) -> bool {
        !self.path.predicate.is_empty() || self.scop.no_zero_factor.is_some()
    }

    /// Before a loop that runs only if a factor is not zero, assumes that none is. Sparse data then keeps its loops.
    pub(super) fn assume_dense(&mut self) -> Result<()> {
        let dependent = Cause::DataDependent("whether a loop runs");
        let (flag, skipping) = match self.path.predicate.as_slice() {
            // A rehearsal does not compute tests, and the real pass judges them.
            all if all.iter().all(Expr::tests_indices) || self.rehearsal.is_some() => return Ok(()),
            [Expr { kind: ExprKind::Unary(UnaryOp::Not, flag), .. }] => (&**flag, Comparison::Ne),
            [flag] => (flag, Comparison::Eq),
            _ => return Err(dependent),
        };
        let test = self.scop.statements.iter().rfind(|statement| flag.elements().eq([&statement.target]));
        let compares_factor = |part: &Expr| matches!(&part.kind, ExprKind::Compare(comparison @ (Comparison::Eq | Comparison::Ne), _, zero) if *comparison != skipping && **zero == Expr::zero(zero.ty));
        if !test.is_some_and(|test| test.value.operands().into_iter().all(compares_factor)) {
            return Err(dependent);
        }
        let (ty, holds) = (Type::Bool.in_memory(), self.path.predicate.remove(0));
        for piece in self.bindings.values_mut().flatten() {
            if piece.path.predicate == std::slice::from_ref(&holds) && piece.path.domain.is_subset(&self.path.domain)? {
                piece.path.predicate.clear();
            }
        }
        let array = self.scop.no_zero_factor.unwrap_or_else(|| self.scop.add_array("dense", ty, Origin::TEMPORARY));
        self.scop.no_zero_factor = Some(array);
        let so_far = Element { array, subscripts: Vec::new() };
        self.record(so_far.clone(), Expr::binary(BinaryOp::And, self.scop.read(so_far), holds.convert(ty)))
    }

    /// Keeps the outcome of a test in a scalar, since the arms may change what it reads. Indices they cannot.
    fn flag(&mut self, test: &Expr) -> Result<Expr> {
        let array = self.scop.add_array("test", Type::Bool.in_memory(), Origin::TEMPORARY);
        let flag = Element { array, subscripts: Vec::new() };
        if self.rehearsal.is_none() {
            let outcome = self.data(test)?;
            if outcome.tests_indices() {
                return Ok(outcome);
            }
            let value = self.path.test().and(outcome);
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
