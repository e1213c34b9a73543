//! Executes a loop: finds its induction variables and its trip count, whatever its spelling.
//!
//! A rehearsal of one iteration guesses each variable's step. The real pass then proves the guess.

use std::slice;

use raise_isl::{PwAff, Set};

use super::bindings::{Bindings, Piece};
use super::control::Path;
use super::inductions::{Induction, Phase};
use super::integers::Number;
use super::{Builder, MAX_DEPTH, Result, roles};
use crate::liveness::VarSet;
use crate::program::{self, Loop, Stmt};
use crate::{BinaryOp, Cause, Comparison, Counter, Expr, ExprKind, Polynomial, Role, Type, VarId};

pub const LOOP_BOUND: &str = "a loop bound";

/// A loop with a counter of its own.
struct Counted<'a> {
    repeated: &'a Loop,
    /// The tracked variables that it assigns.
    assigned: VarSet,
    inductions: Vec<Induction>,
    phases: Vec<Phase>,
    counter: Counter,
    /// How many iterations came before this one, in terms of the counter.
    iteration: Polynomial,
}

impl Builder<'_> {
    pub(super) fn repeat(&mut self, stmt: &Stmt, repeated: &Loop) -> Result<()> {
        if self.loops.len() == MAX_DEPTH {
            return Err(Cause::TooLarge { limit: MAX_DEPTH, what: "loops inside each other" });
        }
        self.assume_dense()?;
        let mut assigned = &program::assigned(slice::from_ref(stmt)) & &self.roles.tracked;
        assigned.retain(|variable| self.rehearsal.as_ref().is_none_or(|wanted| wanted.contains(variable)));
        // With no block open, an exit from the loop finds none to go to.
        let (entry, bindings, blocks) = (self.path.clone(), self.bindings.clone(), std::mem::take(&mut self.blocks));

        let (inductions, phases) = self.guess(stmt, repeated, &assigned)?;
        let (counter, iteration) = self.counter(repeated, &inductions);
        let counted = Counted { repeated, assigned, inductions, phases, counter, iteration };
        let count = self.trip_count(stmt, &counted)?;
        let mut last = Bindings::new();
        for phase in 0..counted.phases.len() {
            self.iterate(&counted, &count, phase)?;
            for variable in &counted.assigned {
                last.entry(*variable).or_default().extend(self.bindings.remove(variable).into_iter().flatten());
            }
            self.path = entry.clone();
        }

        self.bindings = bindings;
        let number = self.plainest(&count)?;
        self.leave(stmt, &counted, &number)?;
        for (&variable, pieces) in &last {
            if counted.inductions.iter().all(|it| it.variable != variable) && self.is_live(variable, stmt) {
                self.keep_last(variable, pieces, counter)?;
            }
        }
        self.blocks = blocks;
        Ok(())
    }

    /// A trip count as a polynomial. isl may give it in pieces of which one is right everywhere.
    fn plainest(&self, count: &PwAff) -> Result<Polynomial> {
        let possible = self.path.domain.intersect(&self.parameters.known).intersect(&count.domain());
        let whole = self.scop.variables.expression(count, &self.path.domain)?;
        let pieces = whole.walk().filter_map(|part| match &part.kind {
            ExprKind::Select(_, then, otherwise) if part.ty == Type::INDEX => Some([then, otherwise]),
            _ => None,
        });
        for piece in pieces.flatten() {
            if let Some(function) = self.scop.variables.function(piece)
                && possible.is_subset(&function.eq_set(count))?
            {
                return Polynomial::of(piece).try_map_atoms(|atom| Ok(plain_quotient(atom)));
            }
        }
        Ok(Polynomial::of(&whole))
    }

    /// Gives the induction variables their values after so many iterations, and after the header of the last test.
    fn leave(&mut self, stmt: &Stmt, counted: &Counted, iterations: &Polynomial) -> Result<()> {
        let (header, before) = (&counted.repeated.header, self.bindings.clone());
        self.bindings.retain(|variable, _| !counted.assigned.contains(variable));
        counted.inductions.iter().try_for_each(|induction| self.bind(induction.variable, induction.at(iterations)))?;
        let inductions: VarSet = counted.inductions.iter().map(|induction| induction.variable).collect();
        let stepped = &program::assigned(header) & &inductions;
        if !stepped.is_empty() {
            let wanted = roles::deciders(stmt, stepped.into_iter().chain(roles::checked(header)).collect());
            self.rehearse(wanted, true, |builder| builder.execute(header))?;
        }
        let after = std::mem::replace(&mut self.bindings, before);
        // On other paths, such as the other arm of an `if`, they keep the values that they had.
        for (variable, pieces) in after.into_iter().filter(|(variable, _)| inductions.contains(variable)) {
            pieces.into_iter().try_for_each(|piece| self.add_piece(variable, piece))?;
        }
        Ok(())
    }

    /// A counter for the loop: the tested variable itself if it moves by one, else the number of the iteration.
    fn counter(&mut self, repeated: &Loop, inductions: &[Induction]) -> (Counter, Polynomial) {
        let header = program::walk(&repeated.header).flat_map(Stmt::expressions);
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
                (Counter { variable, descending: step.as_constant() == Some(-1), copy: 0 }, &(&value - start) * step)
            }
            None => (Counter { variable, descending: false, copy: 0 }, value),
        }
    }

    /// Starts an arbitrary iteration within `domain`.
    fn enter(&mut self, counted: &Counted, domain: Set) -> Result<()> {
        self.path.domain = domain;
        self.bindings.retain(|variable, _| !counted.assigned.contains(variable));
        counted
            .inductions
            .iter()
            .try_for_each(|induction| self.bind(induction.variable, induction.at(&counted.iteration)))
    }

    /// Runs from the start of an iteration to the test, and gives where it holds.
    fn test(&mut self, repeated: &Loop) -> Result<Set> {
        self.execute(if repeated.runs_once { &repeated.body } else { &repeated.header })?;
        self.purpose = LOOP_BOUND;
        self.condition(&repeated.condition)
    }

    /// The iterations from the first on, without end, and the number of each.
    fn started(&mut self, counted: &Counted) -> Result<(Set, PwAff)> {
        let iteration = self.affine(&counted.iteration)?;
        let started = self.compare_with_zero(Comparison::Ge, &counted.iteration)?;
        Ok((self.path.domain.intersect(&started), self.scop.function(&iteration)?))
    }

    /// Where the test holds, among some iterations.
    fn rehearse_test(&mut self, stmt: &Stmt, counted: &Counted, iterations: Set, certain: bool) -> Result<Set> {
        let entry = self.path.clone();
        self.enter(counted, iterations)?;
        self.loops.push(counted.counter);
        let Loop { header, condition, body, runs_once } = counted.repeated;
        let checked = roles::checked(if *runs_once { body } else { header }).filter(|_| certain);
        let wanted = roles::deciders(stmt, condition.variables().chain(checked).collect());
        let holds = self.rehearse(wanted, certain, |builder| builder.test(counted.repeated))?;
        self.loops.pop();
        self.path = entry;
        Ok(holds)
    }

    /// How often the body runs. The loop is assumed to end.
    fn trip_count(&mut self, stmt: &Stmt, counted: &Counted) -> Result<PwAff> {
        let (started, iteration) = self.started(counted)?;
        if self.certain {
            // Later tests happen only for some values of a loaded bound, so they cannot justify loading it.
            self.rehearse_test(stmt, counted, started.intersect(&iteration.eq_set(&PwAff::constant(0))), true)?;
        }
        let holds = self.rehearse_test(stmt, counted, started.clone(), false)?;
        let failures = self.scop.variables.values(&iteration, &started.subtract(&holds), [counted.counter.variable]);
        let count = failures.dim_min(0).add(&PwAff::constant(counted.repeated.runs_once.into())).coalesce();
        self.assume(&count.domain(), Cause::Endless, "each loop ends without its counter wrapping around".into())?;
        Ok(count)
    }

    /// Records the statements of the iterations in one phase, and proves the guesses.
    fn iterate(&mut self, counted: &Counted, count: &PwAff, phase: usize) -> Result<()> {
        let (repeated, (started, iteration)) = (counted.repeated, self.started(counted)?);
        let tested = if repeated.runs_once { iteration.lt_set(count) } else { iteration.le_set(count) };
        let period = counted.phases.len();
        let in_phase = iteration.floor_mod(period as i128).eq_set(&PwAff::constant(phase as i128));
        let started = if period > 1 { started.intersect(&in_phase) } else { started };
        self.enter(counted, started.intersect(&tested).coalesce())?;
        counted.phases[phase].iter().try_for_each(|(variable, value)| self.bind(*variable, value.clone()))?;
        self.loops.push(counted.counter);
        self.repeats
            .push(started.intersect(&PwAff::constant(0).lt_set(&iteration)).intersect(&iteration.lt_set(count)));
        let holds = self.test(repeated)?;
        let goes_on = iteration.add(&PwAff::constant(repeated.runs_once.into())).lt_set(count);
        if !self.path.domain.intersect(&holds).is_equal(&self.path.domain.intersect(&goes_on))? {
            return Err(Cause::NotAffine(LOOP_BOUND));
        }
        if !repeated.runs_once {
            // The test itself is the neater description, where it is a complete one.
            let (running, neater) = (started.intersect(&iteration.lt_set(count)), started.intersect(&holds));
            self.path.domain = if neater.is_equal(&running)? { neater } else { running }.coalesce();
            self.execute(&repeated.body)?;
        }
        if !self.path.domain.is_empty()? {
            let next = &counted.iteration + &Polynomial::constant(1);
            counted.inductions.iter().try_for_each(|induction| self.prove(induction.variable, &induction.at(&next)))?;
            counted.phases[(phase + 1) % period]
                .iter()
                .try_for_each(|(variable, guess)| self.prove(*variable, guess))?;
        }
        self.loops.pop();
        self.repeats.pop();
        Ok(())
    }

    /// Checks, at the end of an iteration, that a variable has the value guessed for the next one.
    fn prove(&mut self, variable: VarId, guess: &Number) -> Result<()> {
        let actual = self.lookup(variable)?;
        let error = &actual.value - &self.simplify(&guess.value)?;
        let agrees = error.is_zero()
            || self
                .compare_with_zero(Comparison::Eq, &error)
                .is_ok_and(|equal| self.path.domain.is_subset(&equal) == Ok(true));
        let variable = self.program.variable(variable);
        match variable.ty {
            Some(ty) if agrees && guess.exact => self.exact(actual, ty).map(drop),
            _ if agrees => Ok(()),
            _ => Err(Cause::Irregular(variable.name.clone())),
        }
    }

    /// After a loop, gives a variable its value from the last iteration that assigned it.
    fn keep_last(&mut self, variable: VarId, pieces: &[Piece], counter: Counter) -> Result<()> {
        if pieces.iter().any(|piece| self.outlives_its_loop(&piece.value.value)) {
            return Err(Cause::Unsupported("memory that outlives the loop that allocates it".into()));
        }
        let variables = self.scop.variables.clone();
        let assigning = pieces.iter().fold(Set::empty(), |all, piece| all.union(&piece.path.domain));
        let value = PwAff::parameter(variables.name(counter.variable));
        let values = variables.values(&value, &assigning, [counter.variable]);
        let last = if counter.descending { values.dim_min(0) } else { values.dim_max(0) };
        for Piece { path, value: number } in pieces {
            let domain = variables.project_out(&path.domain.intersect(&value.eq_set(&last)), [counter.variable]);
            if domain.is_empty()? {
                continue;
            }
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

/// isl writes `n / 4` as `n - (3 * n + 3) / 4`, whose first term would be taken for a whole row. This turns it back.
fn plain_quotient(atom: &Expr) -> Polynomial {
    if let ExprKind::Binary(BinaryOp::FloorDiv, dividend, divisor) = &atom.kind
        && let Some(length) = divisor.as_int()
    {
        let dividend = Polynomial::of(dividend);
        let large = dividend.terms().filter(|(atoms, coefficient)| !atoms.is_empty() && 2 * coefficient > length);
        let whole: Polynomial = large.map(|(atoms, _)| (atoms.to_vec(), 1)).collect();
        if !whole.is_zero() {
            let rest = &(&whole.scale(length) - &dividend) + &Polynomial::constant(length - 1);
            return &whole - &Polynomial::atom(Expr::binary(BinaryOp::FloorDiv, rest.to_expr(), Expr::index(length)));
        }
    }
    Polynomial::atom(atom.clone())
}
