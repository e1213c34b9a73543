//! Guesses how the variables that a loop carries change, by rehearsing one iteration from unknown values.

use std::collections::BTreeMap;

use raise_isl::Set;

use super::integers::Number;
use super::{Builder, Result, roles};
use crate::liveness::VarSet;
use crate::program::{Loop, Stmt, StmtKind};
use crate::{Comparison, Expr, Polynomial, Role, Type, VarId};

/// The most iterations after which swapped or rotated variables are back at their start.
const MAX_PERIOD: usize = 4;
/// A value with more nodes is growing, and not on its way back.
const MAX_PHASE_SIZE: usize = 32;

/// A variable whose value is `start + step * iteration`.
pub struct Induction {
    pub variable: VarId,
    pub start: Polynomial,
    pub step: Polynomial,
    exact: bool,
}

impl Induction {
    pub fn at(&self, iteration: &Polynomial) -> Number {
        Number { value: &self.start + &(&self.step * iteration), exact: self.exact }
    }
}

/// The values of some variables in one iteration of those that repeat, such as two buffers that change places.
pub type Phase = BTreeMap<VarId, Number>;

/// What one iteration makes of a variable.
struct Change {
    variable: VarId,
    start: Number,
    /// Stands for the value before the iteration.
    unknown: VarId,
    end: Number,
}

impl Builder<'_> {
    pub(super) fn rehearse<T>(
        &mut self,
        wanted: VarSet,
        certain: bool,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = (self.rehearsal.replace(wanted), self.certain);
        self.certain &= certain;
        let outcome = work(self);
        (self.rehearsal, self.certain) = outer;
        outcome
    }

    /// The inductions among the `assigned` variables, and at least one phase.
    pub(super) fn guess(
        &mut self,
        stmt: &Stmt,
        repeated: &Loop,
        assigned: &VarSet,
    ) -> Result<(Vec<Induction>, Vec<Phase>)> {
        let carried = assigned & &self.liveness.exposed(repeated);
        let starts: Vec<_> = carried.iter().map(|&variable| self.lookup(variable).ok()).collect();
        let (entry, bindings) = (self.path.clone(), self.bindings.clone());
        self.bindings.retain(|variable, _| !assigned.contains(variable));
        let mut unknowns = Vec::new();
        for &variable in &carried {
            let unknown = self.scop.variables.add("unknown", Type::INDEX, Role::Counter);
            self.bind(variable, Number::exact(Polynomial::atom(self.scop.variables.read(unknown))))?;
            unknowns.push(unknown);
        }
        let ends = self.rehearse(roles::deciders(stmt, carried.clone()), false, |builder| {
            builder.execute(&repeated.header)?;
            // What the header does only if the loop goes on is part of every step.
            if repeated.header.iter().any(|stmt| matches!(stmt.kind, StmtKind::If { .. }))
                && let Some(goes_on) = builder.try_condition(&repeated.condition)?
            {
                builder.path.domain = entry.domain.intersect(&goes_on);
            }
            let running = builder.path.clone();
            builder.execute(&repeated.body)?;
            builder.path = running;
            Ok(carried.iter().map(|&variable| builder.lookup(variable).ok()).collect::<Vec<_>>())
        })?;
        (self.path, self.bindings) = (entry, bindings);

        let (mut inductions, mut others) = (Vec::new(), Vec::new());
        for (&variable, start, end, &unknown) in itertools::izip!(&carried, starts, ends, &unknowns) {
            let (Some(start), Some(end)) = (start, end) else { continue };
            let step = &end.value - &Polynomial::atom(self.scop.variables.read(unknown));
            if step.atoms().flat_map(Expr::variables).any(|used| unknowns.contains(&used)) {
                others.push(Change { variable, start, unknown, end });
            } else {
                inductions.push(Induction { variable, start: start.value, step, exact: start.exact && end.exact });
            }
        }
        let stepped: Vec<_> = carried.iter().copied().zip(unknowns).collect();
        let mut cyclic = Vec::new();
        for change in others {
            match self.reset(&change, &inductions, &stepped)? {
                Some(induction) => inductions.push(induction),
                None => cyclic.push(change),
            }
        }
        Ok((inductions, self.phases(&cyclic)?))
    }

    /// A variable that each iteration sets afresh for the next, as an induction. `unknowns` pairs each with its own.
    ///
    /// It must start as if an earlier iteration had set it. If it arrives from elsewhere, that is assumed.
    fn reset(
        &mut self,
        change: &Change,
        inductions: &[Induction],
        unknowns: &[(VarId, VarId)],
    ) -> Result<Option<Induction>> {
        let end = change.end.value.to_expr();
        let after = |iteration| {
            let value = end.substitute(|used| {
                let induction = inductions.iter().find(|it| unknowns.contains(&(it.variable, used)))?;
                Some(induction.at(&Polynomial::constant(iteration)).value.to_expr())
            });
            Some(Polynomial::of(&value))
                .filter(|_| value.variables().all(|used| unknowns.iter().all(|(_, unknown)| *unknown != used)))
        };
        let (Some(first), Some(second)) = (after(-1), after(0)) else { return Ok(None) };
        let (step, error) = (&second - &first, &change.start.value - &first);
        // A flag such as `is_first` is meant to start with another value.
        if self.roles.tested.contains(&change.variable) || step.atoms().any(|atom| self.scop.variables.varies(atom)) {
            return Ok(None);
        }
        if !error.is_zero() && (self.rehearsal.is_none() || self.certain) {
            let Ok(same) = self.compare_with_zero(Comparison::Eq, &error) else { return Ok(None) };
            let claim = format!("`{}` starts as each iteration leaves it", self.program.variable(change.variable).name);
            if !self.suppose(&same, &claim)? {
                return Ok(None);
            }
            self.shallowest_check = self.shallowest_check.min(self.loops.len() + 1);
        }
        let exact = change.start.exact && change.end.exact;
        Ok(Some(Induction { variable: change.variable, start: first, step, exact }))
    }

    /// The values that the variables run through, if they soon return to their start. Else one phase that has none.
    fn phases(&self, changes: &[Change]) -> Result<Vec<Phase>> {
        let exact = changes.iter().all(|change| change.start.exact && change.end.exact);
        let phase = |values: &[Polynomial]| {
            changes
                .iter()
                .zip(values)
                .map(|(change, value)| (change.variable, Number { value: value.clone(), exact }))
                .collect()
        };
        let first: Vec<Polynomial> = changes.iter().map(|change| change.start.value.clone()).collect();
        let (mut values, mut phases) = (first.clone(), Vec::new());
        while phases.len() < MAX_PERIOD && values.iter().all(|value| value.to_expr().walk().count() <= MAX_PHASE_SIZE) {
            phases.push(phase(&values));
            let value_of =
                |unknown| changes.iter().position(|change| change.unknown == unknown).map(|at| values[at].to_expr());
            values = changes
                .iter()
                .map(|change| self.fold(&change.end.value.to_expr().substitute(value_of)))
                .collect::<Result<_>>()?;
            if values.iter().zip(&first).all(|(value, start)| self.is_always_zero(&(value - start))) {
                return Ok(phases);
            }
        }
        Ok(vec![Phase::new()])
    }

    fn is_always_zero(&self, value: &Polynomial) -> bool {
        let nonzero = Expr::compare(Comparison::Ne, value.to_expr(), Expr::index(0));
        self.scop.variables.set(&nonzero).is_some_and(|nonzero| nonzero.is_empty() == Ok(true))
    }

    /// An index as a polynomial, in which each atom that has no variables is evaluated.
    fn fold(&self, index: &Expr) -> Result<Polynomial> {
        let variables = &self.scop.variables;
        Polynomial::of(index).try_map_atoms(|atom| {
            match variables.function(atom).filter(|_| atom.variables().next().is_none()) {
                Some(constant) => Ok(Polynomial::of(&variables.expression(&constant, &Set::universe())?)),
                None => Ok(Polynomial::atom(atom.clone())),
            }
        })
    }
}
