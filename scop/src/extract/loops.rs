//! Executes a loop: finds its induction variables and its trip count, whatever its spelling.
//!
//! A rehearsal of one iteration guesses each variable's step. The real pass then proves the guess.

use std::slice;

use raise_isl::{PwAff, Set};

use super::bindings::Piece;
use super::control::Path;
use super::integers::Number;
use super::{Builder, MAX_DEPTH, Result, roles};
use crate::liveness::VarSet;
use crate::program::{Loop, Stmt};
use crate::{Cause, Comparison, Counter, Expr, Polynomial, Role, Type, VarId};

/// A variable whose value is `start + step * iteration`.
struct Induction {
    variable: VarId,
    start: Polynomial,
    step: Polynomial,
    exact: bool,
}

impl Induction {
    fn at(&self, iteration: &Polynomial) -> Number {
        Number { value: &self.start + &(&self.step * iteration), exact: self.exact }
    }
}

/// A loop with a counter of its own.
struct Counted<'a> {
    repeated: &'a Loop,
    /// The tracked variables that it assigns.
    assigned: VarSet,
    inductions: Vec<Induction>,
    counter: Counter,
    /// How many iterations came before this one, in terms of the counter.
    iteration: Polynomial,
}

impl Builder<'_> {
    pub(super) fn repeat(&mut self, stmt: &Stmt, repeated: &Loop) -> Result<()> {
        if self.loops.len() == MAX_DEPTH {
            return Err(Cause::TooLarge { limit: MAX_DEPTH, what: "loops inside each other" });
        }
        if !self.path.predicate.is_empty() {
            return Err(Cause::DataDependent("whether a loop runs"));
        }
        let mut assigned = &roles::assigned(slice::from_ref(stmt)) & &self.roles.tracked;
        assigned.retain(|variable| self.rehearsal.as_ref().is_none_or(|wanted| wanted.contains(variable)));
        // With no block open, an exit from the loop finds none to go to.
        let (entry, bindings, blocks) = (self.path.clone(), self.bindings.clone(), std::mem::take(&mut self.blocks));

        let inductions = self.inductions(stmt, repeated, &assigned)?;
        let (counter, iteration) = self.counter(repeated, &inductions);
        let counted = Counted { repeated, assigned, inductions, counter, iteration };
        let count = self.trip_count(stmt, &counted)?;
        self.iterate(&counted, &count)?;

        let last = std::mem::replace(&mut self.bindings, bindings);
        self.path = entry;
        let count = Polynomial::of(&self.scop.variables.expression(&count, &self.path.domain)?);
        for induction in &counted.inductions {
            self.bind(induction.variable, induction.at(&count))?;
        }
        for &variable in &counted.assigned {
            let is_induction = counted.inductions.iter().any(|induction| induction.variable == variable);
            if let Some(pieces) = last.get(&variable).filter(|_| !is_induction && self.is_live(variable, stmt)) {
                self.keep_last(variable, pieces, counter)?;
            }
        }
        self.rehearse(counted.assigned, |builder| builder.execute(&repeated.header))?;
        self.blocks = blocks;
        Ok(())
    }

    fn rehearse<T>(&mut self, wanted: VarSet, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.rehearsal.replace(wanted);
        let outcome = work(self);
        self.rehearsal = outer;
        outcome
    }

    /// Guesses the inductions, by running one iteration from unknown values.
    fn inductions(&mut self, stmt: &Stmt, repeated: &Loop, assigned: &VarSet) -> Result<Vec<Induction>> {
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
        let ends = self.rehearse(roles::deciders(stmt, carried.clone()), |builder| {
            builder.execute(&repeated.header)?;
            builder.execute(&repeated.body)?;
            builder.path = entry.clone();
            Ok(carried.iter().map(|&variable| builder.lookup(variable).ok()).collect::<Vec<_>>())
        })?;
        self.bindings = bindings;

        let guess = |(&variable, start, end, &unknown): (&VarId, Option<Number>, Option<Number>, &VarId)| {
            let (start, end) = (start?, end?);
            let step = &end.value - &Polynomial::atom(self.scop.variables.read(unknown));
            let is_constant = !step.atoms().flat_map(Expr::variables).any(|variable| unknowns.contains(&variable));
            is_constant.then_some(Induction { variable, start: start.value, step, exact: start.exact && end.exact })
        };
        Ok(itertools::izip!(&carried, starts, ends, &unknowns).filter_map(guess).collect())
    }

    /// A counter for the loop: the tested variable itself if it moves by one, else the number of the iteration.
    fn counter(&mut self, repeated: &Loop, inductions: &[Induction]) -> (Counter, Polynomial) {
        let header = crate::program::walk(&repeated.header).flat_map(Stmt::expressions);
        let tested: VarSet = header.chain([&repeated.condition]).flat_map(Expr::variables).collect();
        let natural = inductions.iter().find(|induction| {
            tested.contains(&induction.variable)
                && matches!(induction.step.as_constant(), Some(1 | -1))
                && self.scop.variables.function(&induction.start.to_expr()).is_some()
        });
        let name = natural
            .filter(|_| self.rehearsal.is_none())
            .map_or("t", |induction| &self.program.variable(induction.variable).name);
        let variable = self.scop.variables.add(name, Type::INDEX, Role::Counter);
        let value = Polynomial::atom(self.scop.variables.read(variable));
        match natural {
            Some(Induction { start, step, .. }) => {
                (Counter { variable, descending: step.as_constant() == Some(-1) }, &(&value - start) * step)
            }
            None => (Counter { variable, descending: false }, value),
        }
    }

    /// Starts an arbitrary iteration within `domain`.
    fn enter(&mut self, counted: &Counted, domain: Set) -> Result<()> {
        self.path = Path { domain, predicate: Vec::new() };
        self.bindings.retain(|variable, _| !counted.assigned.contains(variable));
        counted
            .inductions
            .iter()
            .try_for_each(|induction| self.bind(induction.variable, induction.at(&counted.iteration)))
    }

    /// Runs from the start of an iteration to the test, and gives where it holds.
    fn test(&mut self, repeated: &Loop) -> Result<Set> {
        self.execute(if repeated.runs_once { &repeated.body } else { &repeated.header })?;
        self.purpose = "a loop bound";
        self.condition(&repeated.condition)
    }

    /// The iterations from the first on, without end, and the number of each.
    fn started(&mut self, counted: &Counted) -> Result<(Set, PwAff)> {
        let iteration = self.affine(&counted.iteration)?;
        let started = self.compare_with_zero(Comparison::Ge, &counted.iteration)?;
        Ok((self.path.domain.intersect(&started), self.scop.function(&iteration)?))
    }

    /// How often the body runs. The loop is assumed to end.
    fn trip_count(&mut self, stmt: &Stmt, counted: &Counted) -> Result<PwAff> {
        let (entry, (started, iteration)) = (self.path.clone(), self.started(counted)?);
        self.enter(counted, started.clone())?;
        self.loops.push(counted.counter);
        let wanted = roles::deciders(stmt, counted.repeated.condition.variables().collect());
        let holds = self.rehearse(wanted, |builder| builder.test(counted.repeated))?;
        self.loops.pop();
        self.path = entry;

        let failures = self.scop.variables.values(&iteration, &started.subtract(&holds), [counted.counter.variable]);
        let count = failures.dim_min(0).add(&PwAff::constant(counted.repeated.runs_once.into())).coalesce();
        self.assume(&count.domain(), Cause::Endless, "each loop ends without its counter wrapping around".into())?;
        Ok(count)
    }

    /// Records the statements of the loop, and proves its inductions.
    fn iterate(&mut self, counted: &Counted, count: &PwAff) -> Result<()> {
        let (repeated, (started, iteration)) = (counted.repeated, self.started(counted)?);
        let tested = if repeated.runs_once { iteration.lt_set(count) } else { iteration.le_set(count) };
        self.enter(counted, started.intersect(&tested).coalesce())?;
        self.loops.push(counted.counter);
        let holds = self.test(repeated)?;
        if !repeated.runs_once {
            // The test itself is the neater description, where it is a complete one.
            let (running, neater) = (started.intersect(&iteration.lt_set(count)), started.intersect(&holds));
            self.path.domain = if neater.is_equal(&running)? { neater } else { running }.coalesce();
            self.execute(&repeated.body)?;
        }
        if !self.path.domain.is_empty()? {
            counted.inductions.iter().try_for_each(|induction| self.prove(induction, &counted.iteration))?;
        }
        self.loops.pop();
        Ok(())
    }

    /// Checks, at the end of an iteration, that a variable has the value guessed for the next one.
    fn prove(&mut self, induction: &Induction, iteration: &Polynomial) -> Result<()> {
        let (actual, guess) = (self.lookup(induction.variable)?, induction.at(&(iteration + &Polynomial::constant(1))));
        let error = &actual.value - &self.simplify(&guess.value)?;
        let agrees = error.is_zero()
            || self
                .compare_with_zero(Comparison::Eq, &error)
                .is_ok_and(|equal| self.path.domain.is_subset(&equal) == Ok(true));
        let variable = self.program.variable(induction.variable);
        match variable.ty {
            Some(ty) if agrees && guess.exact => self.exact(actual, ty).map(drop),
            _ if agrees => Ok(()),
            _ => Err(Cause::Irregular(variable.name.clone())),
        }
    }

    /// After a loop, gives a variable its value from the last iteration that assigned it.
    fn keep_last(&mut self, variable: VarId, pieces: &[Piece], counter: Counter) -> Result<()> {
        let variables = self.scop.variables.clone();
        let assigning = pieces.iter().fold(Set::empty(), |all, piece| all.union(&piece.path.domain));
        let value = PwAff::parameter(variables.name(counter.variable));
        let values = variables.values(&value, &assigning, [counter.variable]);
        let last = if counter.descending { values.dim_min(0) } else { values.dim_max(0) };
        for Piece { path, value: number } in pieces {
            let domain = variables.project_out(&path.domain.intersect(&value.eq_set(&last)), [counter.variable]);
            let at = variables.expression(&last, &domain)?;
            let substituted =
                number.value.to_expr().substitute(|other| (other == counter.variable).then(|| at.clone()));
            let value =
                if number.value.as_constant().is_some() { number.value.clone() } else { Polynomial::of(&substituted) };
            self.add_piece(
                variable,
                Piece { path: Path { domain, ..path.clone() }, value: Number { value, ..*number } },
            )?;
        }
        Ok(())
    }
}
