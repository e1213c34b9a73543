//! Decides what each loop nest becomes: from a SCoP to a [`plan::Plan`].

mod accumulators;
mod algebra;
mod blocks;
mod buffers;
mod calls;
mod cases;
mod choices;
mod cost;
mod density;
mod distribute;
mod draft;
mod ends;
mod fusion;
pub mod gpu;
mod graph;
mod guard;
mod hoist;
pub mod library;
mod merges;
mod nodes;
mod note;
mod number;
mod operations;
mod padding;
pub mod plan;
mod prelude;
mod recurrences;
mod reductions;
mod regions;
mod reroll;
mod resets;
mod scalars;
mod scan;
mod schedule;
mod splits;
mod stages;
mod staging;
mod storage;
mod stores;
mod tiles;
mod tiling;
mod unused;
mod vectors;
mod verify;
mod workers;

use std::cell::Cell;

use raise_isl::Schedule;
use raise_matchers::{Algebra, Rule, Tactic};
use raise_scop::program::Region;
use raise_scop::{Cause, Remark, Scop, Span};

use draft::Draft;
pub use note::Note;
use prelude::Prelude;
pub use regions::{optimise, optimise_without_catalogue};
use scan::Scan;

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
pub struct Options<'t> {
    pub float_mode: FloatMode,
    /// Use a kernel for every SCoP at every size, even where it gains nothing.
    pub always: bool,
    /// The user's own, which come before the catalogue.
    pub tactics: &'t [Rule],
}

impl<'t> Options<'t> {
    fn rule(self, tactic: &Tactic) -> Option<&'t Rule> {
        self.tactics.iter().find(|rule| std::ptr::eq(rule.tactic(), tactic))
    }

    fn algebra(self) -> Algebra {
        match self.float_mode {
            FloatMode::Relaxed => Algebra::Associative,
            FloatMode::Strict => Algebra::Exact,
        }
    }
}

/// What one attempt to plan a region may use.
struct Means {
    catalogue: &'static [Tactic],
    /// Present if the plan is for the GPU.
    gpu: Option<gpu::Use>,
    /// Searches for tiles and blocks may run out of the budget, and the next attempt then goes without.
    allows_searches: bool,
    has_searched: Cell<bool>,
}

impl Means {
    fn new(catalogue: &'static [Tactic]) -> Self {
        Self { catalogue, gpu: None, allows_searches: true, has_searched: Cell::new(false) }
    }

    fn may_search(&self) -> bool {
        self.has_searched.set(self.allows_searches);
        self.allows_searches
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
    /// Notes that belong to no one nest, such as what neighbouring nests could gain together.
    Advice {
        function: usize,
        span: Span,
        notes: Vec<Note>,
    },
}

impl Outcome {
    pub fn planned(&self) -> Option<&Planned> {
        if let Self::Planned(planned) = self { Some(planned) } else { None }
    }

    /// A position in the program's functions.
    pub fn function(&self) -> usize {
        match self {
            Self::Planned(planned) => planned.region.function,
            Self::Left { function, .. } | Self::Advice { function, .. } => *function,
        }
    }

    pub fn span(&self) -> Span {
        match self {
            Self::Planned(planned) => planned.region.span,
            Self::Left { span, .. } | Self::Advice { span, .. } => *span,
        }
    }

    /// Those that are true of the code that is compiled.
    pub fn notes(&self) -> Vec<&Note> {
        match self {
            Self::Planned(it) => {
                it.notes.iter().filter(|note| it.plan.unprofitable.is_none() || !note.is_rewrite()).collect()
            }
            Self::Advice { notes, .. } => notes.iter().collect(),
            Self::Left { .. } => Vec::new(),
        }
    }
}

pub struct Planned {
    pub region: Region,
    pub plan: plan::Plan,
    /// The model as it was extracted.
    pub scop: Scop,
    /// The final schedule tree.
    pub tree: Schedule,
    pub notes: Vec<Note>,
}

/// Runs the passes on one SCoP.
fn plan(scop: Scop, region: Region, options: Options, means: &Means) -> Result<Planned> {
    let model = scop.clone();
    let (draft, scans) = raise(scop, options, means)?;
    let (plan, tree, notes) = match means.gpu {
        Some(choice) => gpu::plan(draft, scans, region.span, choice)?,
        None => plan_for_cpu(draft, scans, region.span)?,
    };
    Ok(Planned { region, plan, scop: model, tree, notes })
}

/// The passes that both targets share. Their result is right if the scans pass.
fn raise<'t>(mut scop: Scop, options: Options<'t>, means: &'t Means) -> Result<(Draft<'t>, Vec<Scan>)> {
    let dense = density::take_scan(&mut scop)?;
    hoist::hoist_calls(&mut scop);
    stores::sink(&mut scop);
    let mut webs = scalars::normalise(&mut scop)?;
    unused::skip_harmless_calls(&mut scop);
    let mut scans = padding::skip_zeros(&mut scop, options.algebra());
    accumulators::coalesce(&mut scop, &mut webs, options.algebra())?;
    buffers::privatise(&mut scop, &mut webs)?;
    cases::split(&mut scop);
    if scop.statements.is_empty() {
        return Err(Cause::NoEffect);
    }
    let mut draft = Draft::new(scop, webs, options, means);
    distribute::distribute(&mut draft)?;
    if dense.is_some() && draft.raised.iter().all(|raised| raised.pays.is_none()) {
        return Err(Cause::DataDependent("whether a loop runs"));
    }
    algebra::rewrite(&mut draft)?;
    scans.extend(dense);
    Ok((draft, scans))
}

fn plan_for_cpu(mut draft: Draft, scans: Vec<Scan>, span: Span) -> Result<(plan::Plan, Schedule, Vec<Note>)> {
    algebra::sweeps::fuse(&mut draft)?;
    ends::fuse(&mut draft)?;
    let scheduled = schedule::schedule(&mut draft)?;
    let Draft { mut scop, webs, mut notes, retired, options, .. } = draft;
    storage::contract(&mut scop, &webs);

    let mut prelude = Prelude::covering(scop, retired, &scans);
    let (mut arrays, _) = guard::arrays_and_checks(&mut prelude)?;
    let mut worth = cost::Worth::of(&mut prelude, &scheduled, options)?;
    let (mut body, origins) = nodes::generate(&mut prelude, &scheduled, &arrays, &worth.threads, options)?;
    let vectoriser = vectors::Vectoriser {
        prelude: &mut prelude,
        arrays: &mut arrays,
        scheduled: &scheduled,
        origins: &origins,
        notes: &mut notes,
        options,
    };
    worth.gains.extend(vectoriser.run(&mut body)?);
    workers::separate(&mut prelude, &mut arrays, &mut body);
    scans.into_iter().try_for_each(|scan| scan.add_to(&mut prelude))?;
    let (gate, objection) = worth.gate(options);
    let plan = prelude.finish(arrays, &gate, body, objection.map(|cause| Remark { span, cause }), None);
    Ok((plan, scheduled.tree, notes))
}
