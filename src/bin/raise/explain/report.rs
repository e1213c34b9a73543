//! What became of each nest. These types are the JSON format.

use std::collections::HashSet;
use std::path::Path;

use itertools::Itertools;
use raise_passes::library::{self, Choice};
use raise_passes::plan::{self, Node, Plan, Step};
use raise_passes::{FloatMode, Outcome};
use raise_scop::{ExprKind, Span};
use serde::{Deserialize, Serialize};

use super::source::{Place, Places, Sources};
use crate::analysis::Analysis;
use crate::filter::Excluded;

#[derive(Deserialize, Serialize)]
pub struct Report {
    pub file: String,
    /// Absent if the file was not analysed.
    pub fp: Option<String>,
    /// Why `raise-cc` would compile the whole file as written.
    pub steps_aside: Option<String>,
    pub nests: Vec<Nest>,
    /// Rewrites, suggestions and near misses.
    pub notes: Vec<Remark>,
    /// With `--target=cuda`, the regions that can go to the GPU, and the nests that cannot.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gpu: Vec<OnGpu>,
}

#[derive(Deserialize, Serialize)]
pub struct OnGpu {
    pub function: String,
    pub location: Place,
    /// Those of cuBLAS.
    pub routines: Vec<String>,
    /// The names of its kernels, without the region's prefix.
    pub kernels: Vec<String>,
    /// Why it stays on the CPU.
    pub remark: Option<Remark>,
}

#[derive(Deserialize, Serialize)]
pub struct Nest {
    /// In the text that the front end read.
    #[serde(skip)]
    offset: usize,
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

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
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

#[derive(Deserialize, Serialize)]
pub struct Operation {
    pub tactic: String,
    pub description: String,
    pub location: Place,
    /// What computes it instead of generated code, where it can.
    pub blas: Option<Blas>,
}

#[derive(Deserialize, Serialize, PartialEq, Eq, Hash)]
pub struct Blas {
    pub routine: String,
    /// Absent if the processor and the size decide.
    pub library: Option<String>,
}

#[derive(Deserialize, Serialize)]
pub struct Remark {
    pub code: String,
    pub message: String,
    pub help: Option<String>,
    pub location: Place,
}

impl Report {
    pub fn stepping_aside(file: &Path, reason: impl ToString) -> Self {
        Self {
            file: file.display().to_string(),
            fp: None,
            steps_aside: Some(reason.to_string()),
            nests: Vec::new(),
            notes: Vec::new(),
            gpu: Vec::new(),
        }
    }

    pub fn empty(file: &Path, mode: FloatMode) -> Self {
        let fp = Some(if mode == FloatMode::Strict { "strict" } else { "relaxed" }.into());
        Self {
            file: file.display().to_string(),
            fp,
            steps_aside: None,
            nests: Vec::new(),
            notes: Vec::new(),
            gpu: Vec::new(),
        }
    }

    pub fn of(file: &Path, analysis: &Analysis) -> Self {
        let mut report = Self::empty(file, analysis.mode);
        let name = |function: usize| analysis.unit.program().functions[function].name.clone();
        let sources = &mut Sources::new(analysis);
        report.add(&analysis.outcomes, &analysis.excluded, name, analysis.blas, sources);
        report.add_gpu(&analysis.on_gpu, name, sources);
        report
    }

    /// Adds the nests of one program. `name` gives that of a function.
    pub fn add(
        &mut self,
        outcomes: &[Outcome],
        excluded: &[Excluded],
        name: impl Fn(usize) -> String,
        blas: Option<Choice>,
        sources: &mut impl Places,
    ) {
        let nests = outcomes.iter().filter_map(|outcome| match outcome {
            Outcome::Left { function, span, remark } => Some(Nest::left(name(*function), *span, Some(remark), sources)),
            Outcome::Planned(it) => {
                Some(Nest::planned(name(it.region.function), it.region.span, &it.plan, blas, sources))
            }
            Outcome::Advice { .. } => None,
        });
        let mut nests: Vec<_> = nests.collect();
        for Excluded { function, span, reason } in excluded {
            let mut nest = Nest::left(name(*function), *span, None, sources);
            let location = nest.location.clone();
            nest.remark = Some(Remark { code: "filter".into(), message: reason.clone(), help: None, location });
            nests.push(nest);
        }
        self.nests.extend(nests.into_iter().sorted_by_key(|nest| nest.offset));
        let notes = outcomes.iter().flat_map(Outcome::notes).sorted_by_key(|note| note.span);
        self.notes.extend(notes.unique_by(|note| (note.span, note.code())).map(|note| Remark {
            code: note.code().into(),
            message: note.message(|span| sources.place(span).line),
            help: note.help(),
            location: sources.place(note.span),
        }));
    }

    /// Adds what becomes of them on the GPU. A reason that keeps a nest from any kernel is not given again.
    pub fn add_gpu(&mut self, outcomes: &[Outcome], name: impl Fn(usize) -> String, sources: &mut impl Places) {
        for outcome in outcomes {
            let (body, remark) = match outcome {
                Outcome::Planned(planned) => (&planned.plan.body[..], planned.plan.unprofitable.as_ref()),
                Outcome::Left { remark, .. } => (&[][..], Some(remark)),
                Outcome::Advice { .. } => continue,
            };
            let Nest { function, location, remark, .. } =
                Nest::left(name(outcome.function()), outcome.span(), remark, sources);
            let is_known = |nest: &Nest| {
                let codes = nest.remark.as_ref().zip(remark.as_ref());
                (&nest.function, nest.offset) == (&function, outcome.span().start)
                    && codes.is_some_and(|(a, b)| a.code == b.code)
            };
            let (mut routines, mut kernels) = (Vec::new(), Vec::new());
            for node in plan::walk(body) {
                match node {
                    Node::Cublas(call) => routines.push(call.routine.name().to_string_lossy().into()),
                    Node::Launch(launch) => kernels.push(launch.name.clone()),
                    _ => {}
                }
            }
            let [routines, kernels] = [routines, kernels].map(|names| names.into_iter().unique().collect());
            if !self.nests.iter().any(is_known) {
                self.gpu.push(OnGpu { function, location, routines, kernels, remark });
            }
        }
    }

    pub fn places(&mut self) -> impl Iterator<Item = &mut Place> {
        let nests = self.nests.iter_mut().flat_map(|Nest { location, operations, remark, .. }| {
            let operations = operations.iter_mut().map(|operation| &mut operation.location);
            operations.chain([location]).chain(remark.as_mut().map(|remark| &mut remark.location))
        });
        let gpu = self.gpu.iter_mut().flat_map(|OnGpu { location, remark, .. }| {
            remark.iter_mut().map(|remark| &mut remark.location).chain([location])
        });
        nests.chain(gpu).chain(self.notes.iter_mut().map(|note| &mut note.location))
    }
}

impl Nest {
    pub fn is_optimised(&self) -> bool {
        matches!(self.outcome, Fate::Raised | Fate::Loops)
    }

    fn left(function: String, span: Span, remark: Option<&raise_scop::Remark>, sources: &mut impl Places) -> Self {
        let remark = remark.map(|raise_scop::Remark { span, cause }| Remark {
            code: cause.code().into(),
            message: cause.to_string(),
            help: cause.help().map(Into::into),
            location: sources.place(*span),
        });
        Self {
            offset: span.start,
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

    fn planned(function: String, span: Span, plan: &Plan, blas: Option<Choice>, sources: &mut impl Places) -> Self {
        let chosen = || match blas? {
            Choice::Always(library) => Some(library.name().into()),
            Choice::Automatic => None,
        };
        let mut nest = Self::left(function, span, plan.unprofitable.as_ref(), sources);
        for node in plan::walk(&plan.body) {
            match node {
                Node::Raised(operation) => nest.operations.push(Operation {
                    tactic: operation.tactic.clone(),
                    description: operation.description.clone(),
                    location: sources.place(operation.span),
                    blas: library::routine(operation)
                        .map(|routine| Blas { routine: routine.into(), library: chosen() }),
                }),
                Node::For(repeated) => {
                    nest.parallel |= repeated.parallel.is_some();
                    nest.loops |= plan::walk(&repeated.body).any(|node| matches!(node, Node::Assign { .. }));
                }
                _ => {}
            }
        }
        // Blocks, versions and the other bracketings of a chain repeat a statement.
        let identity =
            |it: &Operation| (it.tactic.clone(), it.location.file.clone(), it.location.line, it.location.column);
        let mut seen = HashSet::new();
        nest.operations.retain(|operation| seen.insert(identity(operation)));
        nest.checks = plan.guard.iter().filter_map(Step::claim).unique().map(String::from).collect();
        nest.gated = !matches!(plan.gate.kind, ExprKind::Int(_));
        nest.outcome = match (&plan.unprofitable, nest.operations.is_empty()) {
            (Some(_), _) => Fate::Unprofitable,
            (None, true) => Fate::Loops,
            (None, false) => Fate::Raised,
        };
        nest
    }
}
