//! From a network to text or to objects. Its actors are compiled in parts, on every core.

use std::num::NonZero;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use itertools::Itertools;
use raise::{handoff, process};
use raise_cal::{Location, Sources};
use raise_codegen::dpn::{self, OnGpu, Optimised, Part, Replacement};
use raise_codegen::{Kernel, Target};
use raise_dpn::{Actor, Network};
use raise_passes::{Outcome, Planned};
use raise_scop::program::walk;

use super::offload::{self, Refusal, Version};
use super::optimise::Optimiser;
use super::{Emit, show};
use crate::assembly::Needs;
use crate::host::Host;
use crate::{Error, clang};

/// The statements in one part. They bound the memory of MLIR and LLVM, and keep their time linear.
const LARGEST_PART: usize = 2000;
/// A smaller one is not worth starting clang.
const SMALLEST_PART: usize = 100;
/// What the scheduler of an actor weighs for each transition, in statements.
const TRANSITION_WEIGHT: usize = 8;

pub struct Code {
    pub objects: Vec<PathBuf>,
    pub needs: Needs,
}

/// A kernel, with the names that code generation needs.
struct Named {
    planned: Box<Planned>,
    symbol: String,
    origin: String,
}

/// An actor, or its version for the GPU, with its kernels.
struct Compiled<'a> {
    actor: &'a Actor,
    number: usize,
    kernels: Vec<Named>,
    on_gpu: Option<OnGpu>,
}

/// For each of some actors by its number, why it cannot go to the GPU, if it cannot. Empty if the target is the CPU.
type Verdicts = Vec<(usize, Option<Refusal>)>;

impl<'a> Compiled<'a> {
    fn new(actor: &'a Actor, number: usize, outcomes: Vec<Outcome>, on_gpu: Option<OnGpu>) -> Self {
        let profitable = outcomes.into_iter().filter_map(|outcome| match outcome {
            Outcome::Planned(planned) if planned.plan.unprofitable.is_none() => Some(planned),
            _ => None,
        });
        let prefix = if on_gpu.is_some() { "gpu" } else { "kernel" };
        let named = |(position, planned): (usize, Box<Planned>)| {
            let origin = format!("{} in {}", actor.name, actor.program.functions[planned.region.function].name);
            Named { planned, symbol: format!("{prefix}.{number}.{position}"), origin }
        };
        Self { actor, number, kernels: profitable.enumerate().map(named).collect(), on_gpu }
    }

    fn optimised(&self) -> Optimised<'_> {
        let replacements = self.kernels.iter().map(|Named { planned, symbol, origin }| Replacement {
            region: &planned.region,
            kernel: Kernel { symbol, origin, plan: &planned.plan },
        });
        let (replacements, on_gpu) = (replacements.collect(), self.on_gpu.as_ref());
        Optimised { actor: self.actor, number: self.number, replacements, on_gpu }
    }
}

fn optimise<'a>(
    network: &'a Network,
    numbers: Range<usize>,
    optimiser: &Optimiser,
) -> Result<(Vec<Compiled<'a>>, Verdicts), Error> {
    let (mut compiled, mut verdicts) = (Vec::new(), Verdicts::new());
    for number in numbers {
        let actor = &network.actors[number];
        let (outcomes, _) = optimiser.run(actor);
        optimiser.check(&outcomes)?;
        compiled.push(Compiled::new(actor, number, outcomes, None));
        if let Some(version) = &actor.gpu_version {
            let add =
                |Version { regions, traits }| compiled.push(Compiled::new(version, number, regions, Some(traits)));
            verdicts.push((number, offload::plan(version, optimiser)?.map(add).err()));
        }
    }
    Ok((compiled, verdicts))
}

/// Warns of mappings that cannot be followed, and gives the reasons for the runtime. `verdicts` are for every actor.
fn reasons(network: &Network, verdicts: Verdicts, sources: &Sources) -> Vec<Option<String>> {
    let refusals = verdicts.into_iter().sorted_by_key(|(number, _)| *number).map(|(_, refusal)| refusal).collect_vec();
    show(&offload::warnings(network, &refusals), sources);
    let reason = |Refusal { span, reason }| {
        let Location { path, line, .. } = sources.locate(span);
        // Without the folder, the program does not depend on where it was built.
        format!("{reason} ({}:{line})", path.file_name().unwrap_or_default().display())
    };
    refusals.into_iter().map(|refusal| refusal.map(reason)).collect()
}

/// The whole network as one module.
pub fn text(
    network: &Network,
    sources: &Sources,
    form: Emit,
    optimiser: &Optimiser,
    host: &Host,
) -> Result<String, Error> {
    let (compiled, verdicts) = optimise(network, 0..network.actors.len(), optimiser)?;
    let actors = compiled.iter().map(Compiled::optimised).collect_vec();
    let part = Part { actors: &actors, network: Some(network), refusals: &reasons(network, verdicts, sources) };
    Ok(match form {
        Emit::Llvm => dpn::llvm_ir(&part, optimiser.mode, &host.target(optimiser.options))?,
        Emit::Mlir => dpn::mlir(&part, optimiser.mode)?,
        Emit::Ptx => dpn::ptx(&part, optimiser.mode)?,
        _ => dpn::text(&part, optimiser.mode)?,
    })
}

/// Runs of neighbouring actors, the heaviest first.
fn parts(network: &Network, threads: usize) -> Vec<Range<usize>> {
    let weight = |actor: &Actor| {
        let statements: usize = actor.program.functions.iter().map(|function| walk(&function.body).count()).sum();
        statements + actor.states.iter().map(|state| (state.transitions.len() + 1) * TRANSITION_WEIGHT).sum::<usize>()
    };
    let weights = network.actors.iter().map(weight).collect_vec();
    let most = (weights.iter().sum::<usize>() / (4 * threads)).clamp(SMALLEST_PART, LARGEST_PART);
    let mut parts: Vec<(usize, Range<usize>)> = Vec::new();
    for (number, weight) in weights.into_iter().enumerate() {
        match parts.last_mut() {
            Some((sum, numbers)) if *sum + weight <= most => (*sum, numbers.end) = (*sum + weight, number + 1),
            _ => parts.push((weight, number..number + 1)),
        }
    }
    parts.into_iter().sorted_by_key(|(sum, _)| *sum).rev().map(|(_, numbers)| numbers).collect()
}

pub fn objects(
    network: &Network,
    sources: &Sources,
    optimiser: &Optimiser,
    host: &Host,
    folder: &Path,
) -> Result<Code, Error> {
    let (target, threads) = (host.target(optimiser.options), thread::available_parallelism().map_or(1, NonZero::get));
    let (parts, next) = (parts(network, threads), AtomicUsize::new(0));
    let objects = (0..=parts.len()).map(|position| folder.join(format!("part{position}.o"))).collect_vec();
    let compile = |position: usize| {
        let (compiled, verdicts) = optimise(network, parts[position].clone(), optimiser)?;
        let part =
            Part { actors: &compiled.iter().map(Compiled::optimised).collect_vec(), network: None, refusals: &[] };
        Ok::<_, Error>((object(&part, optimiser, &target, &objects[position])?, verdicts))
    };
    let work = || {
        let positions = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let positions = positions.take_while(|position| *position < parts.len() && !process::interrupted());
        let results: Result<Vec<_>, _> = positions.map(compile).collect();
        // After a failure, the other threads stop too.
        next.store(parts.len(), Ordering::Relaxed);
        results
    };
    let (needs, verdicts): (Vec<Needs>, Vec<Verdicts>) = thread::scope(|scope| {
        let start = |_| thread::Builder::new().stack_size(handoff::STACK_BYTES).spawn_scoped(scope, work).ok();
        let (helpers, own) = ((1..threads.min(parts.len())).filter_map(start).collect_vec(), work());
        let results =
            helpers.into_iter().map(|helper| helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        results.chain([own]).flatten_ok().collect::<Result<_, _>>()
    })?;
    // The last object is the network's own, which says what became of its actors.
    if needs.len() == parts.len() {
        let refusals = &reasons(network, verdicts.concat(), sources);
        object(&Part { actors: &[], network: Some(network), refusals }, optimiser, &target, &objects[parts.len()])?;
    }
    Ok(Code { objects, needs: needs.into_iter().fold(Needs::default(), Needs::and) })
}

fn object(part: &Part, optimiser: &Optimiser, target: &Target, path: &Path) -> Result<Needs, Error> {
    // Nothing in CAL can read `errno`.
    let ir = clang::define_as_instruction(&dpn::llvm_ir(part, optimiser.mode, target)?, "sqrt", 1);
    let level = if part.actors.is_empty() { "-O0" } else { "-O3" };
    let flags = target.cpu.iter().map(|cpu| format!("-march={cpu}")).chain([level.into()]).collect_vec();
    clang::object(&ir, optimiser.mode, &flags, path)?;
    Ok(Needs::of(&ir))
}
