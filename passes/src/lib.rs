//! Decides what each loop nest becomes: from a SCoP to a [`plan::Plan`].

mod cost;
mod guard;
mod nodes;
pub mod plan;
mod prelude;
mod regions;
mod scalars;
mod schedule;
mod storage;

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
    /// The model, as text.
    pub scop: String,
    /// The final schedule tree, as text.
    pub tree: String,
}

/// Runs the passes on one SCoP.
fn plan(mut scop: Scop, region: Region, options: Options) -> Result<Planned> {
    let model = scop.to_string();
    let webs = scalars::normalise(&mut scop)?;
    if scop.statements.is_empty() {
        return Err(Cause::NoEffect);
    }
    let mut scheduled = schedule::schedule(&scop, &webs, options)?;
    let dropped = storage::place(&mut scop, &webs, &scheduled.splits)?;
    scheduled.drop_statements(&dropped);

    let mut prelude = prelude::Prelude::new(scop);
    let arrays = guard::arrays_and_checks(&mut prelude)?;
    let worth = cost::Worth::of(&mut prelude, &scheduled, options)?;
    let body = nodes::generate(&mut prelude.scop, &scheduled, &arrays, &worth, options)?;
    let unprofitable = worth.objection().map(|cause| Remark { span: region.span, cause });
    let plan = prelude.finish(arrays, &worth.gate, body, unprofitable);
    Ok(Planned { region, plan, scop: model, tree: scheduled.tree.outline()? })
}
