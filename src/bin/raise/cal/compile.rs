//! From a network to text or to objects. Its actors are compiled in parts, on every core.

use std::num::NonZero;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use itertools::Itertools;
use raise::{handoff, process};
use raise_codegen::dpn::{self, Optimised, Part, Replacement};
use raise_codegen::{Kernel, Target};
use raise_dpn::{Actor, Network};
use raise_passes::{Outcome, Planned};
use raise_scop::program::walk;

use super::Emit;
use super::optimise::Optimiser;
use crate::assembly::Needs;
use crate::host::Host;
use crate::{Error, analysis, clang};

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

/// Optimises some actors of a network, and gives them to `generate`.
fn with_actors<T>(
    network: &Network,
    numbers: Range<usize>,
    optimiser: &Optimiser,
    generate: impl FnOnce(&[Optimised]) -> Result<T, Error>,
) -> Result<T, Error> {
    let all: Vec<_> =
        numbers.map(|number| Ok::<_, Error>((number, kernels(network, number, optimiser)?))).try_collect()?;
    let actors = all.iter().map(|(number, kernels)| {
        let replacements = kernels.iter().map(|Named { planned, symbol, origin }| Replacement {
            region: &planned.region,
            kernel: Kernel { symbol, origin, plan: &planned.plan },
        });
        Optimised { actor: &network.actors[*number], number: *number, replacements: replacements.collect() }
    });
    generate(&actors.collect_vec())
}

fn kernels(network: &Network, number: usize, optimiser: &Optimiser) -> Result<Vec<Named>, Error> {
    let actor = &network.actors[number];
    let (outcomes, _) = optimiser.run(actor);
    if let Some(fault) = analysis::fault(&outcomes).filter(|_| handoff::fallback_is_fatal()) {
        return Err(Error::Fault(fault.clone()));
    }
    let profitable = outcomes.into_iter().filter_map(|outcome| match outcome {
        Outcome::Planned(planned) if planned.plan.unprofitable.is_none() => Some(planned),
        _ => None,
    });
    let named = |(position, planned): (usize, Box<Planned>)| {
        let origin = format!("{} in {}", actor.name, actor.program.functions[planned.region.function].name);
        Named { planned, symbol: format!("kernel.{number}.{position}"), origin }
    };
    Ok(profitable.enumerate().map(named).collect())
}

/// The whole network as one module.
pub fn text(network: &Network, form: Emit, optimiser: &Optimiser, host: &Host) -> Result<String, Error> {
    with_actors(network, 0..network.actors.len(), optimiser, |actors| {
        let part = Part { actors, network: Some(network) };
        Ok(match form {
            Emit::Llvm => dpn::llvm_ir(&part, optimiser.mode, &host.target(optimiser.options))?,
            Emit::Mlir => dpn::mlir(&part, optimiser.mode)?,
            _ => dpn::text(&part, optimiser.mode)?,
        })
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

pub fn objects(network: &Network, optimiser: &Optimiser, host: &Host, folder: &Path) -> Result<Code, Error> {
    let (target, threads) = (host.target(optimiser.options), thread::available_parallelism().map_or(1, NonZero::get));
    let (parts, next) = (parts(network, threads), AtomicUsize::new(0));
    let objects = (0..=parts.len()).map(|position| folder.join(format!("part{position}.o"))).collect_vec();
    // The last object is the network's own.
    let compile = |position: usize| match parts.get(position) {
        Some(numbers) => with_actors(network, numbers.clone(), optimiser, |actors| {
            object(&Part { actors, network: None }, optimiser, &target, &objects[position])
        }),
        None => object(&Part { actors: &[], network: Some(network) }, optimiser, &target, &objects[position]),
    };
    let work = || {
        let positions = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let mut positions = positions.take_while(|position| *position < objects.len() && !process::interrupted());
        let needs = positions.try_fold(Needs::default(), |all, position| Ok::<_, Error>(all.and(compile(position)?)));
        // After a failure, the other threads stop too.
        next.store(objects.len(), Ordering::Relaxed);
        needs
    };
    let needs = thread::scope(|scope| {
        let start = |_| thread::Builder::new().stack_size(handoff::STACK_BYTES).spawn_scoped(scope, work).ok();
        let (helpers, own) = ((1..threads.min(objects.len())).filter_map(start).collect_vec(), work());
        let results =
            helpers.into_iter().map(|helper| helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        results.chain([own]).try_fold(Needs::default(), |all, own| Ok::<_, Error>(all.and(own?)))
    })?;
    Ok(Code { objects, needs })
}

fn object(part: &Part, optimiser: &Optimiser, target: &Target, path: &Path) -> Result<Needs, Error> {
    // Nothing in CAL can read `errno`.
    let ir = clang::define_as_instruction(&dpn::llvm_ir(part, optimiser.mode, target)?, "sqrt", 1);
    let level = if part.actors.is_empty() { "-O0" } else { "-O3" };
    let flags = target.cpu.iter().map(|cpu| format!("-march={cpu}")).chain([level.into()]).collect_vec();
    clang::object(&ir, optimiser.mode, &flags, path)?;
    Ok(Needs::of(&ir))
}
