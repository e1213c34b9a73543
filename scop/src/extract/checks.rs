//! Assumes that the source's own checks pass. Where one would fail, the kernel declines and the source fails by itself.

use raise_isl::Set;

use super::{Builder, Result};
use crate::obstacles::{Check, may_leave};
use crate::program::{Stmt, StmtKind, walk};
use crate::{Assumption, BinaryOp, Comparison, Expr, ExprKind, Type, UnaryOp};

impl Builder<'_> {
    /// Rules out the values of the parameters for which the check ever fails, unless the loops are idle without them.
    pub(super) fn pass(&mut self, check: &Check) -> Result<()> {
        // Loads that a rehearsal does not justify need no protection.
        if self.rehearsal.is_some() && !self.certain {
            return Ok(());
        }
        self.shallowest_check = self.shallowest_check.min(self.loops.len());
        // The guard confirms that nothing overwrites a loaded bound. Other data is expected to change.
        let is_data = |part: &Expr| part.ty.is_float() && matches!(part.kind, ExprKind::Load(_));
        let may_change = check.condition.walk().any(|part| is_data(part) && self.roles.stored.contains(&part.ty));
        let holds = if may_change { None } else { self.condition_if_affine(check.condition, usize::MAX)? };
        let failing = match holds {
            Some(holds) if check.fails_if => self.path.domain.intersect(&holds),
            Some(holds) => self.path.domain.subtract(&holds),
            None => self.path.domain.clone(),
        };
        let (is_routine, claim) =
            (self.is_periodic(check.condition), "no branch is taken that only the original loops can follow");
        if self.is_ruled_out(&failing)? || !is_routine && self.rule_out(&failing, claim)? {
            return Ok(());
        }
        self.span = check.obstacle.span;
        Err(check.obstacle.cause.clone())
    }

    fn is_ruled_out(&self, iterations: &Set) -> Result<bool> {
        Ok(self.sometimes(iterations).intersect(&self.parameters.known).is_subset(&self.failed)?)
    }

    /// Assumes that there are no such iterations, unless the loops are idle without them. Says whether it did.
    fn rule_out(&mut self, iterations: &Set, claim: &str) -> Result<bool> {
        let (known, failed) = (self.parameters.known.clone(), self.sometimes(iterations));
        let excluded = self.excluded.union(&failed).coalesce();
        if self.busy()?.intersect(&known).is_subset(&excluded)? {
            return Ok(false);
        }
        let condition = self.scop.variables.condition(&known.subtract(&failed), &known)?;
        self.scop.assumptions.push(Assumption::Holds { condition, claim: claim.into() });
        self.excluded = excluded;
        self.failed = self.failed.union(&failed).coalesce();
        self.withhold(&failed)?;
        Ok(true)
    }

    /// Like [`Self::assume`], where what the source goes on to load depends on it. Says whether it may ever hold.
    pub(super) fn suppose(&mut self, valid: &Set, claim: &str) -> Result<bool> {
        if self.rehearsal.is_some() && !self.certain {
            return Ok(true);
        }
        let failing = self.path.domain.subtract(valid);
        let is_hopeless = self.reached().intersect(&self.parameters.known).is_subset(&self.sometimes(&failing))?;
        Ok(self.is_ruled_out(&failing)? || !is_hopeless && self.rule_out(&failing, claim)?)
    }

    /// If a statement of an accessor keeps it from memory when an index is out of range, assumes that none is.
    ///
    /// Gives the arm that is then taken.
    pub(super) fn pass_bounds_check<'s>(&mut self, stmt: &'s Stmt, rest: &[Stmt]) -> Result<Option<&'s [Stmt]>> {
        let StmtKind::If { condition, then, otherwise } = &stmt.kind else { return Ok(None) };
        let [if_true, if_false] = [then, otherwise].map(|arm| uses_memory(arm) || !may_leave(arm) && uses_memory(rest));
        let passes = if_true != if_false && self.stays_in_bounds(condition, if_true)?;
        Ok(passes.then_some(if if_true { then } else { otherwise }))
    }

    /// Assumes that an inlined test has this outcome, if it compares nothing but plain counters and fixed values.
    ///
    /// A test of `i + k - padding` is meant to fail now and then, and stays.
    pub(super) fn stays_in_bounds(&mut self, test: &Expr, outcome: bool) -> Result<bool> {
        if self.rehearsal.is_some() || self.region.contains(self.span) || !self.is_range_test(test) {
            return Ok(false);
        }
        let Some(holds) = self.condition_if_affine(test, usize::MAX)? else { return Ok(false) };
        self.suppose(&if outcome { holds } else { holds.complement() }, "no accessor finds its index out of range")
    }

    pub(super) fn is_range_test(&mut self, test: &Expr) -> bool {
        match &test.kind {
            ExprKind::Int(_) => true,
            ExprKind::Variable(variable) => self.range_tests.contains(variable),
            ExprKind::Compare(_, left, _) if left.ty == Type::Pointer => self.is_fixed(test),
            ExprKind::Compare(Comparison::Eq | Comparison::Ne, operand, zero) => {
                zero.as_int() == Some(0) && operand.ty.is_integer() && self.is_range_test(operand)
            }
            ExprKind::Compare(_, left, right) => {
                self.is_counter(left) && self.is_fixed(right) || self.is_fixed(left) && self.is_counter(right)
            }
            ExprKind::Convert(operand) if operand.ty == Type::Pointer => self.is_fixed(test),
            ExprKind::Convert(_)
            | ExprKind::Select(..)
            | ExprKind::Unary(UnaryOp::Not, _)
            | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) => {
                test.operands().into_iter().all(|operand| self.is_range_test(operand))
            }
            _ => false,
        }
    }

    fn is_counter(&mut self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Convert(operand) => self.is_counter(operand),
            ExprKind::Variable(variable) => self.lookup(*variable).is_ok_and(|number| {
                self.loops.iter().any(|counter| number.value.to_expr() == self.scop.variables.read(counter.variable))
            }),
            _ => false,
        }
    }

    /// Whether a test is like `step % 100 == 0`, which is meant to hold now and then.
    fn is_periodic(&mut self, test: &Expr) -> bool {
        test.walk().any(|part| {
            matches!(part.kind, ExprKind::Binary(BinaryOp::Rem | BinaryOp::And, ..))
                && part.ty.is_integer()
                && !self.is_fixed(part)
        })
    }

    /// The values of the parameters for which each enclosing loop repeats, if it ever can.
    fn busy(&self) -> Result<Set> {
        let mut busy = Set::universe();
        for repeats in &self.repeats {
            let narrower = busy.intersect(repeats);
            if !narrower.is_empty()? {
                busy = narrower;
            }
        }
        Ok(self.sometimes(&busy))
    }
}

fn uses_memory(body: &[Stmt]) -> bool {
    let uses =
        |stmt: &Stmt| matches!(stmt.kind, StmtKind::Store { .. }) || stmt.expressions().into_iter().any(Expr::has_load);
    walk(body).any(uses)
}
