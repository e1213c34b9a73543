//! Proves what the model takes for granted, or records it for the guard.

use itertools::Itertools;
use raise_isl::{PwAff, Set};

use super::parameters::Parameters;
use super::{Builder, Result};
use crate::{ArrayId, Assumption, Cause, Cell, Expr, Origin, Polynomial, Source, Type};

/// What was defined and assumed up to some point.
pub struct Checkpoint {
    parameters: Parameters,
    excluded: Set,
    failed: Set,
    assumptions: usize,
}

impl Builder<'_> {
    pub(super) fn checkpoint(&self) -> Checkpoint {
        let (parameters, excluded, failed) = (self.parameters.clone(), self.excluded.clone(), self.failed.clone());
        Checkpoint { parameters, excluded, failed, assumptions: self.scop.assumptions.len() }
    }

    pub(super) fn rewind(&mut self, to: Checkpoint) {
        (self.parameters, self.excluded, self.failed) = (to.parameters, to.excluded, to.failed);
        self.scop.assumptions.truncate(to.assumptions);
    }

    /// The values of the parameters for which some iteration of the enclosing loops is in `set`.
    pub(super) fn sometimes(&self, set: &Set) -> Set {
        self.scop.variables.project_out(set, self.loops.iter().map(|counter| counter.variable))
    }

    /// The values of the parameters for which control gets here.
    pub(super) fn reached(&self) -> Set {
        self.sometimes(&self.path.domain)
    }

    /// Assumes that control gets here only within `valid`. If it never can, that is an error with this `cause`.
    pub(super) fn assume(&mut self, valid: &Set, cause: Cause, claim: String) -> Result<()> {
        if self.rehearsal.is_some() {
            return Ok(());
        }
        let known = &self.parameters.known;
        let violated = self.sometimes(&self.path.domain.intersect(known).subtract(valid));
        if violated.is_subset(&self.excluded)? {
            return Ok(());
        }
        if self.reached().intersect(known).is_subset(&violated)? {
            return Err(cause);
        }
        let condition = self.scop.variables.condition(&known.subtract(&violated), known)?;
        self.scop.assumptions.push(Assumption::Holds { condition, claim });
        self.excluded = self.excluded.union(&violated).coalesce();
        Ok(())
    }

    /// Assumes that an affine expression is within `low..=high` here, so that a `ty` does not wrap.
    pub(super) fn assume_between(&mut self, index: &Expr, (low, high): (i128, i128), ty: Type) -> Result<()> {
        let value = self.scop.function(index)?;
        let valid = PwAff::constant(low).le_set(&value).intersect(&value.le_set(&PwAff::constant(high)));
        self.assume(&valid, Cause::Wraps(ty), format!("an index of type {ty} does not wrap around"))
    }

    /// Assumes that a polynomial is in the range of `ty` here.
    pub(super) fn assume_fits(&mut self, value: &Polynomial, ty: Type) -> Result<()> {
        let Some(range) = ty.range().filter(|_| self.rehearsal.is_none()) else { return Ok(()) };
        let groups = value.collect(|atom| self.scop.variables.varies(atom));
        if groups.iter().all(|(varying, factor)| varying.is_empty() || factor.as_constant().is_some()) {
            let index = self.affine(value)?;
            return self.assume_between(&index, range, ty);
        }
        let mut terms = Vec::new();
        for (varying, factor) in groups {
            terms.push((self.affine(&factor)?, self.affine(&Polynomial::term(varying, 1))?));
        }
        let condition = self.path.domain.clone();
        let implies = |earlier: &Assumption| {
            matches!(earlier, Assumption::Fits { terms: same, condition: wider, ty: same_ty, .. }
                if *same == terms && *same_ty == ty && condition.is_subset(wider) == Ok(true))
        };
        if !self.scop.assumptions.iter().any(implies) {
            let counters = self.loops.iter().map(|counter| counter.variable).collect();
            self.scop.assumptions.push(Assumption::Fits { terms, condition, counters, ty });
        }
        Ok(())
    }

    /// Assumes that nothing written shares memory with anything else that is used.
    pub(super) fn assume_no_overlap(&mut self) {
        let scop = &self.scop;
        let is_used = |array| {
            scop.statements.iter().flat_map(|statement| statement.elements()).any(|element| element.array == array)
        };
        let arrays = (0..scop.arrays.len())
            .map(ArrayId)
            .filter(|array| !scop.array(*array).strides.is_empty() && is_used(*array));
        let mut arrays: Vec<_> = arrays.map(|array| (array, scop.is_written(array))).collect();
        let (named, loaded) = (self.named_cells(), self.loaded_cells());
        let mut assumptions = Vec::new();
        for &(array, written) in &arrays {
            if written && scop.array(array).strides != [Expr::index(1)] {
                assumptions.push(Assumption::Injective(array));
            }
        }
        arrays.retain(|(array, _)| !scop.array(*array).is_owned());
        let pairs = arrays.iter().tuple_combinations().filter(|(a, b)| (a.1 || b.1) && !self.are_interleaved(a.0, b.0));
        assumptions.extend(pairs.map(|(a, b)| Assumption::Disjoint(a.0, b.0)));
        let pairs =
            named.iter().chain(&loaded).cartesian_product(&arrays).filter(|(cell, array)| cell.written || array.1);
        assumptions.extend(pairs.map(|(cell, array)| Assumption::Excludes(array.0, cell.clone())));
        let pairs = named.iter().filter(|cell| cell.written).cartesian_product(&loaded);
        assumptions.extend(pairs.map(|(variable, load)| Assumption::Apart(variable.clone(), load.clone())));
        self.scop.assumptions.extend(assumptions);
    }

    /// Whether two arrays at one address provably share no byte, as the fields in an array of structs do.
    fn are_interleaved(&self, a: ArrayId, b: ArrayId) -> bool {
        let scop = &self.scop;
        let bytes = |array: ArrayId| {
            let (strides, size) = (&scop.array(array).strides, i128::from(scop.array(array).element.size()));
            let mut all = Vec::new();
            for access in scop.accesses(array) {
                let steps = access
                    .element
                    .subscripts
                    .iter()
                    .zip(strides)
                    .map(|(at, stride)| &Polynomial::of(at) * &Polynomial::of(stride));
                let first = scop
                    .variables
                    .function(&steps.fold(Polynomial::default(), |sum, step| &sum + &step).scale(size).to_expr())?;
                let each = (0..size).map(|byte| first.add(&PwAff::constant(byte)));
                all.extend(
                    each.map(|byte| scop.variables.values(&byte, &access.condition, access.statement.counters())),
                );
            }
            all.into_iter().reduce(|all, next| all.union(&next).coalesce())
        };
        matches!(scop.array(a).origin, origin @ Origin::Memory(_) if origin == scop.array(b).origin)
            && bytes(a).zip(bytes(b)).is_some_and(|(a, b)| a.is_disjoint(&b) == Ok(true))
    }

    /// The shared variables that are used by name.
    fn named_cells(&self) -> Vec<Cell> {
        let slots = &self.scop.slots;
        let cells = slots.iter().filter_map(|slot| {
            let Source::Value(variable) = slot.source else { return None };
            let address = slots.iter().find(|other| other.source == Source::Address(variable))?;
            let name = self.program.variable(variable).name.clone();
            Some(Cell { name, address: self.scop.variables.read(address.variable), ty: slot.ty, written: slot.written })
        });
        cells.collect()
    }
}
