//! Keeps the passes out of the functions that `--only` and `--skip` exclude.

use std::borrow::Cow;

use itertools::Itertools;
use raise::options::{Filter, Options};
use raise_passes::gpu::{self, Use};
use raise_passes::plan::{self, Node};
use raise_passes::{Outcome, Planned, library};
use raise_scop::Span;
use raise_scop::program::{Program, StmtKind, walk};

/// An outermost loop that was not considered.
pub struct Excluded {
    pub function: usize,
    pub span: Span,
    /// The option that excludes it, as a sentence.
    pub reason: String,
}

/// The outcomes of the functions that pass the filter, and the loops of the rest.
pub fn optimise(program: &Program, options: &Options, passes: raise_passes::Options) -> (Vec<Outcome>, Vec<Excluded>) {
    let plan = if options.no_catalogue { raise_passes::optimise_without_catalogue } else { raise_passes::optimise };
    through(&options.filter, program, |visible| plan(visible, passes))
}

/// The same for the GPU. Regions that cross one of the CPU's, or that hold a call of the user's own, are left out.
pub fn offload(
    program: &Program,
    options: &Options,
    passes: raise_passes::Options,
    choice: Use,
    on_cpu: &[Outcome],
) -> Vec<Outcome> {
    let (mut outcomes, _) = through(&options.filter, program, |visible| gpu::optimise(visible, passes, choice));
    let is_users = |node: &Node| node.operation().is_some_and(|it| it.call.is_some() && library::routine(it).is_none());
    let by_function = on_cpu.iter().filter_map(Outcome::planned).into_group_map_by(|it| it.region.function);
    outcomes.retain(|outcome| {
        let conflicts = |other: &&Planned| {
            let (own, span) = (outcome.span(), other.region.span);
            let is_nested = own.contains(span) || span.contains(own);
            own.start < span.end && span.start < own.end && (!is_nested || plan::walk(&other.plan.body).any(is_users))
        };
        !by_function.get(&outcome.function()).is_some_and(|others| others.iter().any(conflicts))
    });
    outcomes
}

fn through(
    filter: &Filter,
    program: &Program,
    plan: impl FnOnce(&Program) -> Vec<Outcome>,
) -> (Vec<Outcome>, Vec<Excluded>) {
    let (mut visible, mut excluded) = (Cow::Borrowed(program), Vec::new());
    for (position, function) in program.functions.iter().enumerate() {
        let Some(reason) = filter.objection(&function.name) else { continue };
        let loops = walk(&function.body).filter(|stmt| matches!(stmt.kind, StmtKind::Loop(_)));
        let mut spans: Vec<_> = loops.map(|stmt| stmt.span).collect();
        spans.dedup_by(|inner, outer| outer.contains(*inner));
        excluded.extend(spans.into_iter().map(|span| Excluded { function: position, span, reason: reason.clone() }));
        // A function that `--only` merely omits may still be inlined into one that it names.
        if filter.skips(&function.name) || !function.inlinable {
            let hidden = &mut visible.to_mut().functions[position];
            hidden.body.clear();
            hidden.inlinable = false;
        }
    }
    let mut outcomes = plan(&visible);
    outcomes.retain(|outcome| filter.objection(&program.functions[outcome.function()].name).is_none());
    (outcomes, excluded)
}
