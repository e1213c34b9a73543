//! Decides whether the results of a run are right.

use std::cell::OnceCell;
use std::time::Duration;

use crate::contender::{Contender, Role};
use crate::report::{Check, Failure};
use crate::results::{Distance, Results};
use crate::suite::Case;
use crate::workshop::{Run, Workshop};

/// In an ill-conditioned kernel, how much further than contraction alone a reordered sum may move the results.
const LATITUDE: f64 = 1000.0;

pub struct Judge<'a> {
    workshop: &'a Workshop<'a>,
    case: Case<'a>,
    compiler: Contender,
    reference: Run,
    /// How far fused multiply-adds alone move the reference, in tolerances. This and the next cost a run each, so they
    /// are found only when needed.
    movement: OnceCell<Result<f64, Failure>>,
    /// What the compiler that `raise-cc` wraps gives under `-ffp-contract=off`.
    strict: OnceCell<Result<Results, Failure>>,
}

impl<'a> Judge<'a> {
    /// `reference` is a run of what `compiler` built.
    pub fn new(workshop: &'a Workshop, case: Case<'a>, compiler: Contender, reference: Run) -> Self {
        Self { workshop, case, compiler, reference, movement: OnceCell::new(), strict: OnceCell::new() }
    }

    pub fn reference(&self) -> &Run {
        &self.reference
    }

    /// The longest that another run may take.
    pub fn limit(&self) -> Duration {
        self.workshop.settings.timeout.unwrap_or(Duration::from_secs(10) + 20 * self.reference.elapsed)
    }

    /// `earlier` is how an earlier run of the same program passed.
    pub fn check(&self, contender: &Contender, results: &Results, earlier: Option<Check>) -> Result<Check, Failure> {
        if contender.role == (Role::Ours { is_strict: true }) {
            return self.check_bits(results).map(|()| Check::Strict);
        }
        let Distance { tolerances, relative } = self.distance_to(results)?;
        if tolerances <= 1.0 {
            return Ok(earlier.unwrap_or(Check::Tolerance));
        }
        if !self.reference.results.has_floating_point() || tolerances > LATITUDE * self.movement()? {
            return Err(Failure::Wrong(format!("its relative error is {relative:.1e}")));
        }
        if !contender.is_ours() {
            return Ok(Check::IllConditioned);
        }
        if earlier != Some(Check::Strict) {
            self.check_bits(&self.results_of(&contender.clone().with(["--raise-fp=strict"]))?)?;
        }
        Ok(Check::Strict)
    }

    fn movement(&self) -> Result<f64, Failure> {
        let measure = || Ok(self.distance_to(&self.uncontracted(self.compiler.clone())?)?.tolerances);
        self.movement.get_or_init(measure).clone()
    }

    fn check_bits(&self, results: &Results) -> Result<(), Failure> {
        let strict = self.strict.get_or_init(|| self.uncontracted(Contender::plain(self.workshop.tools)));
        match strict.as_ref().map_err(Failure::clone)?.are_identical(results) {
            true => Ok(()),
            false => Err(Failure::Wrong("under --fp=strict, it lacks the bits of -ffp-contract=off".into())),
        }
    }

    fn distance_to(&self, results: &Results) -> Result<Distance, Failure> {
        self.reference.results.distance_to(results).ok_or_else(|| Failure::Wrong("its arrays have other sizes".into()))
    }

    fn uncontracted(&self, compiler: Contender) -> Result<Results, Failure> {
        self.results_of(&compiler.with(["-ffp-contract=off"])).map_err(|failure| failure.of_reference())
    }

    fn results_of(&self, contender: &Contender) -> Result<Results, Failure> {
        Ok(self.workshop.run(&self.workshop.build(self.case, contender)?, self.limit())?.results)
    }
}
