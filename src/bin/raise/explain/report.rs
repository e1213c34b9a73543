//! What became of each nest. These types are the JSON format.

use std::path::Path;

use itertools::Itertools;
use raise::invocation::StepAside;
use raise_passes::plan::{self, Node, Plan, Step};
use raise_passes::{FloatMode, Outcome};
use raise_scop::{ExprKind, Span};
use serde::Serialize;

use super::source::{Place, Sources};
use crate::analysis::Analysis;

#[derive(Serialize)]
pub struct Report {
    pub file: String,
    /// Absent if the file was not analysed.
    pub fp: Option<&'static str>,
    /// Why `raise-cc` would compile the whole file as written.
    pub steps_aside: Option<String>,
    pub nests: Vec<Nest>,
}

#[derive(Serialize)]
pub struct Nest {
    pub function: String,
    pub location: Place,
    pub outcome: Fate,
    pub operations: Vec<Operation>,
    /// Whether the kernel has statements that no tactic matched.
    pub loops: bool,
    /// Whether any of its own loops may run on threads.
    pub parallel: bool,
    /// What must hold at run time for the kernel to be used.
    pub checks: Vec<String>,
    /// Whether small sizes stay in the original loops.
    pub gated: bool,
    /// Why the nest stays as written.
    pub remark: Option<Remark>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    /// A kernel with at least one operation.
    Raised,
    /// A kernel of affine loops alone.
    Loops,
    /// It could have a kernel, which would gain nothing.
    Unprofitable,
    Left,
}

#[derive(Serialize)]
pub struct Operation {
    pub tactic: String,
    pub description: String,
    pub location: Place,
}

#[derive(Serialize)]
pub struct Remark {
    pub code: &'static str,
    pub message: String,
    pub help: Option<&'static str>,
    pub location: Place,
}

impl Report {
    pub fn stepping_aside(file: &Path, reason: &StepAside) -> Self {
        Self { file: file.display().to_string(), fp: None, steps_aside: Some(reason.to_string()), nests: Vec::new() }
    }

    pub fn of(file: &Path, analysis: &Analysis) -> Self {
        let mut sources = Sources::new(analysis);
        let name = |function: usize| analysis.unit.program().functions[function].name.clone();
        let nests = analysis.outcomes.iter().map(|outcome| match outcome {
            Outcome::Left { function, span, remark } => Nest::left(name(*function), *span, Some(remark), &mut sources),
            Outcome::Planned(planned) => {
                Nest::planned(name(planned.region.function), planned.region.span, &planned.plan, &mut sources)
            }
        });
        let fp = Some(if analysis.mode == FloatMode::Strict { "strict" } else { "relaxed" });
        Self { file: file.display().to_string(), fp, steps_aside: None, nests: nests.collect() }
    }
}

impl Nest {
    fn left(function: String, span: Span, remark: Option<&raise_scop::Remark>, sources: &mut Sources) -> Self {
        let remark = remark.map(|raise_scop::Remark { span, cause }| Remark {
            code: cause.code(),
            message: cause.to_string(),
            help: cause.help(),
            location: sources.place(*span),
        });
        Self {
            function,
            location: sources.place(span),
            outcome: Fate::Left,
            operations: Vec::new(),
            loops: false,
            parallel: false,
            checks: Vec::new(),
            gated: false,
            remark,
        }
    }

    fn planned(function: String, span: Span, plan: &Plan, sources: &mut Sources) -> Self {
        let mut nest = Self::left(function, span, plan.unprofitable.as_ref(), sources);
        for node in plan::walk(&plan.body) {
            match node {
                Node::Raised(operation) => nest.operations.push(Operation {
                    tactic: operation.tactic.clone(),
                    description: operation.description.clone(),
                    location: sources.place(operation.span),
                }),
                Node::For(repeated) => {
                    nest.parallel |= repeated.parallel.is_some();
                    nest.loops |= plan::walk(&repeated.body).any(|node| matches!(node, Node::Assign { .. }));
                }
                Node::If { .. } | Node::Assign { .. } => {}
            }
        }
        let claims = plan.guard.iter().filter_map(|step| match step {
            Step::Check { claim, .. } => Some(claim),
            Step::Define { .. } => None,
        });
        nest.checks = claims.unique().cloned().collect();
        nest.gated = !matches!(plan.gate.kind, ExprKind::Int(_));
        nest.outcome = match (&plan.unprofitable, nest.operations.is_empty()) {
            (Some(_), _) => Fate::Unprofitable,
            (None, true) => Fate::Loops,
            (None, false) => Fate::Raised,
        };
        nest
    }
}
