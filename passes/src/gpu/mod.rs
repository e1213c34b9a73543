//! Plans regions for the GPU. Each is a kernel of its own, which is tried before the one for the CPU.
//!
//! The statements are dealt into [jobs](Job), each of which is one launch or one call of cuBLAS. Loops that carry a
//! dependence between jobs stay on the host. Every array is a dense box on the device, from the first job to the last.

mod arithmetic;
mod cost;
mod kernels;
mod library;
mod mapping;
mod memory;
mod parameters;
mod space;

use itertools::Itertools;
use raise_cuda_loader::interface::region;
use raise_isl::{Schedule, Set};
use raise_matchers::catalogue;
use raise_scop::program::Program;
use raise_scop::{ArrayId, Cause, Element, Expr, Remark, Role, Scop, Span, Statement, Type, VarId};

pub use self::arithmetic::would_set_errno;
use self::kernels::{Kernels, Sides};
use self::memory::Memory;
use crate::draft::{Draft, existence};
use crate::plan::{Node, Plan, Step};
use crate::prelude::Prelude;
use crate::regions::{Aim, optimise_with};
use crate::scan::Scan;
use crate::{FloatMode, Note, Options, Outcome, Result, nodes, verify};

/// When a region goes to the GPU, if there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    WhereFaster,
    Always,
}

/// Plans every loop nest of a program, in source order. A user's tactics are for the CPU, and are not tried.
pub fn optimise(program: &Program, options: Options, choice: Use) -> Vec<Outcome> {
    optimise_with(program, Options { tactics: &[], ..options }, Aim { catalogue: catalogue(), gpu: Some(choice) })
}

/// Statements that share their outermost `depth` loops, which run on the host.
struct Job {
    statements: Vec<Statement>,
    depth: usize,
    /// The counters whose iterations are independent, whatever the other loops do.
    threads: Vec<VarId>,
    method: Method,
}

enum Method {
    /// Each thread runs the other loops.
    Loops,
    /// The statement is a contraction, whose operands go through shared memory.
    Product(Sides),
    /// The threads of a block share the terms of the statement.
    Reduction,
    /// The statement is a sum of matrix products.
    Products(Vec<library::Term>),
    Cublas(Box<library::Call>),
}

impl Job {
    fn is_serial(&self) -> bool {
        self.threads.is_empty() && matches!(self.method, Method::Loops)
    }

    fn edit_elements(&mut self, edit: &mut impl FnMut(&mut Element)) {
        self.statements.iter_mut().for_each(|statement| statement.edit_elements(&mut *edit));
        if let Method::Products(terms) = &mut self.method {
            terms.iter_mut().for_each(|term| term.edit_elements(edit));
        }
    }

    /// The values of the host's counters for which it has anything to do.
    fn existence(&self, scop: &Scop) -> Set {
        let own = self.statements.iter().map(|statement| existence(scop, statement, self.depth));
        own.fold(Set::empty(), |all, next| all.union(&next)).coalesce()
    }
}

fn statements(jobs: &[Job]) -> Vec<Statement> {
    jobs.iter().flat_map(|job| job.statements.clone()).collect()
}

pub(crate) fn plan(mut draft: Draft, scans: Vec<Scan>, span: Span, choice: Use) -> Result<(Plan, Schedule, Vec<Note>)> {
    let mode = draft.options.float_mode;
    draft.scop.statements.iter().try_for_each(|statement| arithmetic::check(statement, mode))?;
    let mut jobs = mapping::deal(&mut draft)?;
    if jobs.iter().all(Job::is_serial) {
        return Err(Cause::NotOnGpu("no loop has independent iterations".into()));
    }
    draft.scop.statements = statements(&jobs);
    verify::check(&draft, &[])?;
    let tree = draft.scop.schedule();
    let private = memory::contract(&mut draft.scop, &mut jobs, &draft.webs)?;
    let Draft { scop, retired, mut notes, .. } = draft;
    notes.retain(Note::is_rewrite);

    let mut prelude = Prelude::covering(scop, retired, &scans);
    let mut memory = Memory::on_host(&mut prelude, statements(&jobs))?;
    let mut all = Vec::new();
    for job in jobs {
        all.extend(library::expand(&mut prelude.scop, job, memory.alarm_array())?);
    }
    memory.lay_out(&mut prelude, statements(&all), &private)?;
    let estimate = cost::Estimate::of(&prelude.scop, &all, &memory)?;
    let body = host_loops(&mut prelude, &mut memory, &all)?;

    let flags = [
        (choice == Use::Always, region::FORCED),
        (mode == FloatMode::Strict, region::STRICT),
        (all.iter().any(|job| matches!(job.method, Method::Cublas(_))), region::CALLS_CUBLAS),
    ];
    let flags = flags.into_iter().filter(|(holds, _)| *holds).map(|(_, flag)| flag).sum();
    prelude.push(Step::ChooseGpu { flags, seconds: estimate.seconds });
    scans.into_iter().try_for_each(|scan| scan.add_to(&mut prelude))?;
    let gate = if choice == Use::Always { Expr::truth(true) } else { estimate.gate };
    let objection = (gate == Expr::truth(false)).then_some(Remark { span, cause: Cause::TooSmall });
    let (arrays, offload) = memory.finish(prelude.scop.variables.add("session", Type::Pointer, Role::Value));
    parameters::check(&body, &arrays)?;
    Ok((prelude.finish(arrays, &gate, body, objection, Some(offload)), tree, notes))
}

/// The loops on the host, around the nodes of each job.
fn host_loops(prelude: &mut Prelude, memory: &mut Memory, jobs: &[Job]) -> Result<Vec<Node>> {
    let counters = |job: &Job| job.statements[0].counters().take(job.depth).collect_vec();
    // isl generates loops around a store that names the job, and that has its counters for subscripts.
    let marker = |(position, job): (usize, &Job)| {
        let (first, scop) = (&job.statements[0], &prelude.scop);
        let subscripts = counters(job).into_iter().map(|counter| scop.variables.read(counter)).collect();
        let (target, loops) = (Element { array: ArrayId(position), subscripts }, first.loops[..job.depth].into());
        Statement { loops, condition: job.existence(scop), target, value: Expr::index(0), ..first.clone() }
    };
    let markers = jobs.iter().enumerate().map(marker).collect();
    let mut body = nodes::plain(prelude, markers, &Set::universe())?;

    let mut kernels = Kernels::new(prelude, memory);
    let queued: Vec<Vec<Node>> = jobs.iter().map(|job| kernels.of(job)).try_collect()?;
    replace_stores(&mut body, &|Element { array: ArrayId(position), subscripts }| {
        let values = counters(&jobs[position]).into_iter().zip(subscripts);
        values.map(|(variable, value)| Node::Define { variable, value }).chain(queued[position].clone()).collect()
    });
    Ok(body)
}

fn replace_stores(nodes: &mut Vec<Node>, replacement: &impl Fn(Element) -> Vec<Node>) {
    for mut node in std::mem::take(nodes) {
        if let Node::Assign { target, .. } = node {
            nodes.extend(replacement(target));
        } else {
            node.bodies_mut().into_iter().for_each(|body| replace_stores(body, replacement));
            nodes.push(node);
        }
    }
}
