//! Keeps the passes out of the functions that `--only` and `--skip` exclude.

use std::borrow::Cow;

use raise::options::Options;
use raise_passes::Outcome;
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
    let filter = &options.filter;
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
    let plan = if options.no_catalogue { raise_passes::optimise_without_catalogue } else { raise_passes::optimise };
    let mut outcomes = plan(&visible, passes);
    outcomes.retain(|outcome| filter.objection(&program.functions[outcome.function()].name).is_none());
    (outcomes, excluded)
}
