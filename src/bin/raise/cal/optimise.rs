//! Sends the code of an actor through the passes that C gets.

use raise::options::{Fp, Options, Target};
use raise::{handoff, tactics};
use raise_codegen::dpn::can_call;
use raise_dpn::Actor;
use raise_matchers::Rule;
use raise_passes::gpu::Use;
use raise_passes::library::{self, Choice};
use raise_passes::{FloatMode, Outcome};
use raise_scop::{Cause, Remark};

use crate::filter::{self, Excluded};
use crate::{Error, analysis, blas};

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

    /// Groups the firings of an actor, for each target.
    pub fn prepare(options: &Options, actor: &mut Actor) {
        if options.target == Target::Cuda {
            actor.add_gpu_version();
        }
        actor.group_firings();
    }

    fn passes(&self) -> raise_passes::Options<'_> {
        raise_passes::Options { float_mode: self.mode, always: self.options.always, tactics: &self.tactics }
    }

    pub fn run(&self, actor: &Actor) -> (Vec<Outcome>, Vec<Excluded>) {
        let (outcomes, excluded) = filter::optimise(&actor.program, self.options, self.passes());
        let mut outcomes: Vec<_> = outcomes.into_iter().map(|outcome| callable(actor, outcome)).collect();
        for outcome in &mut outcomes {
            if let (Outcome::Planned(planned), Some(choice)) = (outcome, self.blas) {
                library::offer(&mut planned.plan, choice, self.passes());
            }
        }
        (outcomes, excluded)
    }

    /// A fault of the analysis only leaves loops as they are, unless the user wants to hear of it.
    pub fn check(&self, outcomes: &[Outcome]) -> Result<(), Error> {
        let fault = analysis::fault(outcomes).filter(|_| handoff::fallback_is_fatal());
        fault.map_or(Ok(()), |fault| Err(Error::Fault(fault.clone())))
    }

    pub fn offload(&self, actor: &Actor, choice: Use) -> Vec<Outcome> {
        let outcomes = filter::offload(&actor.program, self.options, self.passes(), choice, &[]);
        outcomes.into_iter().map(|outcome| callable(actor, outcome)).collect()
    }
}

fn callable(actor: &Actor, outcome: Outcome) -> Outcome {
    if outcome.planned().is_none_or(|planned| can_call(actor, &planned.plan)) {
        return outcome;
    }
    let cause = Cause::Unsupported("a nest that needs the variables of a function that it calls".into());
    Outcome::Left { function: outcome.function(), span: outcome.span(), remark: Remark { span: outcome.span(), cause } }
}
