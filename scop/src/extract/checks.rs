//! Assumes that the source's own checks pass. Where one would fail, the kernel declines and the source fails by itself.

use raise_isl::Set;

use super::{Builder, Result};
use crate::obstacles::Check;
use crate::{Assumption, BinaryOp, Expr, ExprKind};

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
        let known = self.parameters.known.clone();
        let failed = self.sometimes(&failing);
        if failed.intersect(&known).is_subset(&self.failed)? {
            return Ok(());
        }
        let excluded = self.excluded.union(&failed).coalesce();
        if self.is_periodic(check.condition) || self.busy()?.intersect(&known).is_subset(&excluded)? {
            self.span = check.obstacle.span;
            return Err(check.obstacle.cause.clone());
        }
        let condition = self.scop.variables.condition(&known.subtract(&failed), &known)?;
        let claim = "no branch is taken that only the original loops can follow".into();
        self.scop.assumptions.push(Assumption::Holds { condition, claim });
        self.excluded = excluded;
        self.failed = self.failed.union(&failed).coalesce();
        self.withhold(&failed)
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
