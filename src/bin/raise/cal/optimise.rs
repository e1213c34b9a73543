//! Sends the code of an actor through the passes that C gets.

use raise::options::{Fp, Options};
use raise::tactics;
use raise_codegen::dpn::can_call;
use raise_dpn::Actor;
use raise_matchers::Rule;
use raise_passes::library::{self, Choice};
use raise_passes::{FloatMode, Outcome};
use raise_scop::{Cause, Remark};

use crate::filter::{self, Excluded};
use crate::{Error, blas};

pub struct Optimiser<'a> {
    pub options: &'a Options,
    tactics: Vec<Rule>,
    pub mode: FloatMode,
    pub blas: Option<Choice>,
}

impl<'a> Optimiser<'a> {
    pub fn new(options: &'a Options) -> Result<Self, Error> {
        let tactics = options.tactics.as_deref().map(tactics::load).transpose()?.unwrap_or_default();
        let mode = if options.fp == Fp::Strict { FloatMode::Strict } else { FloatMode::Relaxed };
        Ok(Self { options, tactics, mode, blas: blas::choice(options.blas) })
    }

    pub fn run(&self, actor: &Actor) -> (Vec<Outcome>, Vec<Excluded>) {
        let passes =
            raise_passes::Options { float_mode: self.mode, always: self.options.always, tactics: &self.tactics };
        let (mut outcomes, excluded) = filter::optimise(&actor.program, self.options, passes);
        for outcome in &mut outcomes {
            let Outcome::Planned(planned) = outcome else { continue };
            if !can_call(actor, &planned.plan) {
                let (span, cause) = (
                    planned.region.span,
                    Cause::Unsupported("a nest that needs the variables of a function that it calls".into()),
                );
                *outcome = Outcome::Left { function: planned.region.function, span, remark: Remark { span, cause } };
            } else if let Some(choice) = self.blas {
                library::offer(&mut planned.plan, choice, passes);
            }
        }
        (outcomes, excluded)
    }
}
