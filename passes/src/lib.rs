//! Decides what each loop nest becomes: from a SCoP to a [`plan::Plan`].

pub mod plan;

use raise_scop::program::{Program, Region};
use raise_scop::{Remark, Span};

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

/// Plans every loop nest of a program, in source order.
pub fn optimise(_program: &Program, _options: Options) -> Vec<Outcome> {
    Vec::new()
}
