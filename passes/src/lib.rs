//! Decides what each loop nest becomes: from a SCoP to a [`plan::Plan`].

mod accumulators;
mod cases;
mod cost;
mod density;
mod distribute;
mod graph;
mod guard;
mod hoist;
pub mod library;
mod nodes;
pub mod plan;
mod prelude;
mod regions;
mod reroll;
mod resets;
mod scalars;
mod schedule;
mod staging;
mod storage;
mod stores;
mod unused;

use raise_isl::Schedule;
use raise_matchers::Algebra;
use raise_scop::program::Region;
use raise_scop::{Cause, Remark, Scop, Span};

pub use regions::optimise;

type Result<T> = std::result::Result<T, Cause>;

/// What floating-point rewrites are allowed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FloatMode {
    /// Sums may be reordered, scalar factors moved, and multiplications fused with additions.
    #[default]
    Relaxed,
    /// Every result has the bits that the source gives without contraction.
    Strict,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub float_mode: FloatMode,
    /// Use a kernel for every SCoP at every size, even where it gains nothing.
    pub always: bool,
}

impl Options {
    fn algebra(self) -> Algebra {
        match self.float_mode {
            FloatMode::Relaxed => Algebra::Associative,
            FloatMode::Strict => Algebra::Exact,
        }
    }
}

/// What became of one loop nest, or of one marked run of them.
pub enum Outcome {
    Planned(Box<Planned>),
    /// The nest at `span` stays as written. Nests inside it have outcomes of their own.
    Left {
        function: usize,
        span: Span,
        remark: Remark,
    },
}

pub struct Planned {
    pub region: Region,
    pub plan: plan::Plan,
    /// The model as it was extracted.
    pub scop: Scop,
    /// The final schedule tree.
    pub tree: Schedule,
}

/// Runs the passes on one SCoP.
fn plan(mut scop: Scop, region: Region, options: Options) -> Result<Planned> {
    let model = scop.clone();
    let scan = density::take_scan(&mut scop)?;
    hoist::hoist_calls(&mut scop);
    stores::sink(&mut scop);
    let mut webs = scalars::normalise(&mut scop)?;
    unused::skip_harmless_calls(&mut scop);
    accumulators::coalesce(&mut scop, &mut webs, options.algebra())?;
    cases::split(&mut scop);
    if scop.statements.is_empty() {
        return Err(Cause::NoEffect);
    }
    let raised = distribute::distribute(&mut scop, &webs, options)?;
    if raised.is_empty() && scan.is_some() {
        return Err(Cause::DataDependent("whether a loop runs"));
    }
    let scheduled = schedule::schedule(&mut scop, &webs, raised, options)?;
    storage::contract(&mut scop, &webs);

    // The scan reads arrays too, so its statements count when those are laid out.
    let main = scop.statements.len();
    scop.statements.extend(scan.iter().flat_map(|scan| scan.statements.clone()));
    let mut prelude = prelude::Prelude::new(scop);
    let arrays = guard::arrays_and_checks(&mut prelude)?;
    let worth = cost::Worth::of(&mut prelude, &scheduled, options)?;
    let body = nodes::generate(&mut prelude.scop, &scheduled, &arrays, &worth.threads, options)?;
    if let Some(density::Scan { condition, .. }) = scan {
        prelude.scop.statements.drain(..main);
        let plain = schedule::Scheduled { tree: prelude.scop.schedule(), raised: Vec::new(), parallel: Vec::new() };
        let body = nodes::generate(&mut prelude.scop, &plain, &arrays, &[], options)?;
        prelude.push(plan::Step::Scan { body, condition, claim: density::CLAIM.into() });
    }
    let unprofitable = worth.objection().map(|cause| Remark { span: region.span, cause });
    let plan = prelude.finish(arrays, &worth.gate, body, unprofitable);
    Ok(Planned { region, plan, scop: model, tree: scheduled.tree })
}
