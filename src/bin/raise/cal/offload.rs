//! Decides what of an actor runs on the GPU, or why none of it can.

use itertools::Itertools;
use raise_cal::Diagnostic;
use raise_codegen::dpn::OnGpu;
use raise_dpn::{Action, Actor, Instance, Network, Rate};
use raise_passes::gpu::Use;
use raise_passes::plan::{Plan, Step};
use raise_passes::{Outcome, Planned};
use raise_scop::{Cause, ExprKind, Remark, Span};

use super::optimise::Optimiser;
use crate::Error;

pub struct Version {
    /// Each is planned.
    pub regions: Vec<Outcome>,
    pub traits: OnGpu,
}

#[derive(Clone)]
pub struct Refusal {
    pub span: Span,
    /// A clause.
    pub reason: String,
}

impl From<&Remark> for Refusal {
    fn from(Remark { span, cause }: &Remark) -> Self {
        let reason = if let Cause::NotOnGpu(reason) = cause { reason.clone() } else { cause.to_string() };
        Self { span: *span, reason }
    }
}

/// `actor` is a [version for the GPU](Actor::gpu_version).
pub fn plan(actor: &Actor, optimiser: &Optimiser) -> Result<Result<Version, Refusal>, Error> {
    if let Some(external) = actor.externals.first() {
        let reason = format!("it calls `{}`, which is outside CAL", external.name);
        return Ok(Err(Refusal { span: external.span, reason }));
    }
    let mut outcomes = optimiser.offload(actor, Use::Always);
    optimiser.check(&outcomes)?;
    leave_small_parts(actor, optimiser, &mut outcomes);
    let regions = outcomes.iter().filter_map(Outcome::planned).map(|it| &it.region).collect_vec();
    let functions = actor.functions_outside(&regions);
    outcomes.retain(|outcome| functions.contains(&outcome.function()));

    let (regions, others): (Vec<_>, Vec<_>) = outcomes.into_iter().partition(|it| it.planned().is_some());
    if !regions.is_empty() {
        let traits = traits(actor, &regions.iter().filter_map(Outcome::planned).collect_vec());
        return Ok(Ok(Version { regions, traits }));
    }
    let refusal =
        others.iter().find_map(|it| if let Outcome::Left { remark, .. } = it { Some(remark.into()) } else { None });
    let reason = "no action has a loop, or fires again and again without a guard".into();
    Ok(Err(refusal.unwrap_or(Refusal { span: actor.span, reason })))
}

fn is_whole(actor: &Actor, planned: &Planned) -> bool {
    actor.actions.iter().any(|action| actor.is_whole(action, &planned.region))
}

/// A mapping asks for the actor, not for a launch in place of every short loop of an action that stays on the host.
fn leave_small_parts(actor: &Actor, optimiser: &Optimiser, outcomes: &mut [Outcome]) {
    let functions =
        actor.functions_outside(&outcomes.iter().filter_map(Outcome::planned).map(|it| &it.region).collect_vec());
    let is_part = |it: &Planned| functions.contains(&it.region.function) && !is_whole(actor, it);
    if optimiser.options.always || !outcomes.iter().filter_map(Outcome::planned).any(is_part) {
        return;
    }
    let judged = optimiser.offload(actor, Use::WhereFaster);
    for outcome in outcomes.iter_mut().filter(|it| it.planned().is_none_or(|it| !is_whole(actor, it))) {
        let (function, span) = (outcome.function(), outcome.span());
        let same = judged.iter().find(|it| (it.function(), it.span()) == (function, span));
        if let Some(remark) = same.and_then(|it| it.planned()?.plan.unprofitable.clone()) {
            *outcome = Outcome::Left { function, span, remark };
        }
    }
}

fn traits(actor: &Actor, regions: &[&Planned]) -> OnGpu {
    // A call that has printed cannot be taken back.
    let is_tentative = actor.is_silent() && regions.iter().all(|it| is_whole(actor, it));
    let is_on_device =
        |action: &Action| regions.iter().any(|it| actor.is_whole(action, &it.region) && !reads_on_host(&it.plan));
    let users = |rates: fn(&Action) -> &[Rate], port: usize| {
        actor.actions.iter().filter(move |action| rates(action).iter().any(|rate| rate.port == port))
    };
    let inputs = (0..actor.inputs.len())
        .map(|port| users(|it| &it.inputs, port).all(|it| is_on_device(it) && !actor.peeks(it, port)));
    let outputs = (0..actor.outputs.len()).map(|port| users(|it| &it.outputs, port).all(is_on_device));
    OnGpu {
        is_tentative,
        resident: inputs.chain(outputs).positions(|is_resident| is_tentative && is_resident).collect(),
    }
}

/// Whether a kernel looks at memory, which may be tokens, before it opens its session.
fn reads_on_host(plan: &Plan) -> bool {
    let calls = plan.evaluated.iter().map(|(_, call)| call);
    let mut parts =
        plan.guard.iter().flat_map(Step::expressions).chain(calls).chain([&plan.gate]).flat_map(|it| it.walk());
    parts.any(|part| matches!(part.kind, ExprKind::Load(_) | ExprKind::Element(_)))
}

/// About the instances that are mapped to the GPU in vain. There is a refusal or none for each actor, or none at all.
pub fn warnings(network: &Network, refusals: &[Option<Refusal>]) -> Vec<Diagnostic> {
    let mut mapped = network.instances.iter().filter_map(|instance| Some((instance, instance.on_gpu?)));
    if refusals.is_empty() {
        let warning = |(_, span)| Diagnostic::warning(span, "the GPU's partition is a thread of the CPU");
        return mapped.next().map(|first| warning(first).help("build with `--target=cuda`")).into_iter().collect();
    }
    let warning = |(Instance { name, actor, .. }, place): (&Instance, Span)| {
        let Refusal { span, reason } = refusals[*actor].as_ref()?;
        let warning = Diagnostic::warning(*span, format!("`{name}` cannot go to the GPU: {reason}"));
        Some(warning.label(place, "this maps it to the GPU").help("it runs on the CPU"))
    };
    mapped.filter_map(warning).collect()
}
