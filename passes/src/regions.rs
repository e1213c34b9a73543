//! Chooses the regions to plan: each marked run of statements, and each outermost loop nest that is a SCoP.

use std::cmp::Reverse;
use std::time::Duration;

use raise_isl::Budget;
use raise_matchers::{Tactic, catalogue};
use raise_scop::program::{Function, Program, Region, Stmt, StmtKind, walk};
use raise_scop::{Cause, Extractor, Remark, Span};

use crate::note::Kind;
use crate::{Means, Note, Options, Outcome, Planned, gpu, merges};

/// For one region. The largest of PolyBench needs a fifth of the operations, and a tenth of the time.
const BUDGET: Budget = Budget { operations: 10_000_000, processor_time: Duration::from_secs(15) };

/// Plans every loop nest of a program, in source order.
pub fn optimise(program: &Program, options: Options) -> Vec<Outcome> {
    optimise_with(program, options, Aim { catalogue: catalogue(), gpu: None })
}

/// The same with none of the built-in tactics, which shows what the loop optimiser does alone.
pub fn optimise_without_catalogue(program: &Program, options: Options) -> Vec<Outcome> {
    optimise_with(program, options, Aim { catalogue: &[], gpu: None })
}

/// With which tactics, and for which processor.
#[derive(Clone, Copy)]
pub struct Aim {
    pub catalogue: &'static [Tactic],
    pub gpu: Option<gpu::Use>,
}

pub fn optimise_with(program: &Program, options: Options, aim: Aim) -> Vec<Outcome> {
    let (mut program, mut outcomes) = (program.clone(), Vec::new());
    program.normalise();
    for (position, function) in program.functions.iter().enumerate().filter(|(_, function)| has_loop(&function.body)) {
        let context = Context::new(&program, function, position, options, aim);
        Search { context, outcomes: &mut outcomes }.list(&function.body);
    }
    if !aim.catalogue.is_empty() {
        outcomes.extend(merges::search(&program, &outcomes, options, aim));
    }
    for (function, own) in program.functions.iter().enumerate() {
        let note = |(span, reason)| Outcome::Advice {
            function,
            span,
            notes: vec![Note { span, kind: Kind::Ignored { reason } }],
        };
        outcomes.extend(own.ignored.iter().cloned().map(note));
    }
    outcomes.sort_by_key(|outcome| (outcome.function(), outcome.span().start, Reverse(outcome.span().end)));
    outcomes
}

pub fn has_loop(body: &[Stmt]) -> bool {
    walk(body).any(|stmt| matches!(stmt.kind, StmtKind::Loop(_)))
}

/// Whether a site is a loop statement, and not just around one.
fn is_nest(site: &Stmt) -> bool {
    site.bodies().into_iter().flatten().any(|stmt| match stmt.kind {
        // An inlined loop is written elsewhere.
        StmtKind::Loop(_) => site.span.contains(stmt.span),
        StmtKind::Block { .. } => is_nest(stmt),
        _ => false,
    })
}

/// What the regions of one function have in common.
pub struct Context<'a> {
    program: &'a Program,
    extractor: Extractor<'a>,
    function: &'a Function,
    position: usize,
    options: Options<'a>,
    aim: Aim,
}

fn span_of(sites: &[Stmt]) -> Span {
    Span { start: sites[0].span.start, end: sites[sites.len() - 1].span.end }
}

impl<'a> Context<'a> {
    pub fn new(program: &'a Program, function: &'a Function, position: usize, options: Options<'a>, aim: Aim) -> Self {
        Self { program, extractor: Extractor::new(program, function), function, position, options, aim }
    }

    /// Plans consecutive sites as one region.
    pub fn plan(&self, sites: &'a [Stmt]) -> Result<Planned, Remark> {
        let means = Means { gpu: self.aim.gpu, ..Means::new(self.aim.catalogue) };
        match self.attempt(sites, &means) {
            Err(Remark { cause: Cause::OverBudget, .. }) if means.has_searched.get() => {
                self.attempt(sites, &Means { allows_searches: false, ..means })
            }
            outcome => outcome,
        }
    }

    fn attempt(&self, sites: &'a [Stmt], means: &Means) -> Result<Planned, Remark> {
        let span = span_of(sites);
        BUDGET.run(|| {
            let mut scop = self.extractor.extract(sites)?;
            let searched = scop.find_scratch(self.program, self.function, sites).map_err(Cause::from);
            let region = Region { function: self.position, span };
            let planned = searched.and_then(|()| crate::plan(scop, region, self.options, means));
            planned.map_err(|cause| Remark { span, cause })
        })
    }
}

struct Search<'a> {
    context: Context<'a>,
    outcomes: &'a mut Vec<Outcome>,
}

impl<'a> Search<'a> {
    fn list(&mut self, body: &'a [Stmt]) {
        let function = self.context.function;
        let mark = |stmt: &Stmt| function.marked.iter().find(|marked| stmt.is_site() && marked.contains(stmt.span));
        for run in body.chunk_by(|a, b| mark(a).is_some() && mark(a) == mark(b)) {
            if !(run.len() > 1 && has_loop(run) && self.attempt(run)) {
                run.iter().for_each(|stmt| self.statement(stmt));
            }
        }
    }

    fn statement(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            StmtKind::Site(_) if is_nest(stmt) && self.attempt(std::slice::from_ref(stmt)) => return,
            StmtKind::Opaque { cause, body, .. }
                if has_loop(body) || matches!(cause, Cause::Unparsed(_) | Cause::Pragma(_)) =>
            {
                self.leave(stmt.span, Remark { span: stmt.span, cause: cause.clone() });
            }
            _ => {}
        }
        stmt.bodies().into_iter().for_each(|body| self.list(body));
    }

    /// Plans some sites as one region, and says whether that settles the nests inside them too.
    fn attempt(&mut self, sites: &'a [Stmt]) -> bool {
        match self.context.plan(sites) {
            Ok(planned) => {
                let settles = !planned.scop.checks_around_nest;
                self.outcomes.push(Outcome::Planned(planned.into()));
                settles
            }
            Err(remark) => {
                let gives_up = remark.cause == Cause::OverBudget && sites.len() == 1;
                self.leave(span_of(sites), remark);
                gives_up
            }
        }
    }

    fn leave(&mut self, span: Span, remark: Remark) {
        self.outcomes.push(Outcome::Left { function: self.context.position, span, remark });
    }
}
