//! From the program form to a SCoP, by symbolic execution.
//!
//! Variables that feed addresses and loop bounds are *tracked*: their values are polynomials in the counters and the
//! parameters, and no statement computes them. Every other assigned variable becomes an array without dimensions.

mod assumptions;
mod bindings;
mod checks;
mod conditions;
mod control;
mod dimensions;
mod homes;
mod inductions;
mod integers;
mod layouts;
mod loops;
mod memory;
mod parameters;
mod partitions;
mod roles;
mod strides;
mod values;
mod whole;

use std::collections::BTreeMap;

use raise_isl::Set;

use self::bindings::Bindings;
use self::control::Path;
use self::memory::Memory;
use self::parameters::Parameters;
use self::roles::Roles;
use crate::liveness::{Liveness, VarSet};
use crate::obstacles;
use crate::program::{Function, Label, Program, Stmt};
use crate::{ArrayId, Cause, Counter, Expr, Remark, Scop, Source, Span, Type, VarId};

const MAX_DEPTH: usize = 12;
const MAX_STATEMENTS: usize = 200;

type Result<T> = std::result::Result<T, Cause>;

/// Extracts SCoPs from one function.
pub struct Extractor<'a> {
    program: &'a Program,
    liveness: Liveness,
}

impl<'a> Extractor<'a> {
    pub fn new(program: &'a Program, function: &'a Function) -> Self {
        Self { program, liveness: Liveness::of(function) }
    }

    /// The model of consecutive sites of the function.
    pub fn extract(&self, sites: &'a [Stmt]) -> std::result::Result<Scop, Remark> {
        if let Some(remark) = obstacles::unavoidable(sites) {
            return Err(remark);
        }
        // Tracking the variables of an `if` makes it exact when it works, and they can be data when it does not.
        let needed = Roles::new(self.program, sites);
        let hopeful = needed.with_tests(self.program, sites);
        let attempt = |roles| self.attempt(roles, sites, Memory::default());
        match hopeful.map(attempt) {
            Some(Err(remark)) if remark.cause != Cause::OverBudget => attempt(needed),
            Some(outcome) => outcome,
            None => attempt(needed),
        }
    }

    fn attempt(&self, roles: Roles, sites: &[Stmt], memory: Memory) -> std::result::Result<Scop, Remark> {
        let mut builder = Builder::new(self, roles, sites, memory);
        builder.run(sites).map_err(|cause| Remark { span: builder.span, cause })?;
        let tables = builder.mixed_tables();
        if tables.is_empty() || !builder.memory.tables.is_empty() {
            return Ok(builder.scop);
        }
        let mut memory = Memory::default();
        memory.tables = tables;
        self.attempt(builder.roles, sites, memory)
    }
}

/// The state of the execution. Its methods are spread over this module's files by subject.
struct Builder<'a> {
    program: &'a Program,
    liveness: &'a Liveness,
    roles: Roles,
    scop: Scop,
    parameters: Parameters,
    /// The values of the parameters that the assumptions so far rule out.
    excluded: Set,
    /// The values for which one of the source's checks so far fails.
    failed: Set,
    /// The fewest loops around any check.
    shallowest_check: usize,
    bindings: Bindings,
    /// The variables that hold the outcome of comparing counters with fixed values.
    range_tests: VarSet,
    /// The array of each variable that is assigned and not tracked.
    scalars: BTreeMap<VarId, ArrayId>,
    /// The array for each pointer, number of subscripts and type of element.
    arrays: BTreeMap<((VarId, usize), Type), ArrayId>,
    memory: Memory,
    loops: Vec<Counter>,
    /// For each enclosing loop, its iterations after the first.
    repeats: Vec<Set>,
    path: Path,
    /// The blocks that are open within the innermost loop, with the paths that have left each.
    blocks: Vec<(Label, Vec<Path>)>,
    /// In a rehearsal, only these variables are computed, and nothing is recorded.
    rehearsal: Option<VarSet>,
    /// Whether the source really does what is being executed, so that its loads may be hoisted.
    certain: bool,
    /// The text of the region. Code from elsewhere was inlined.
    region: Span,
    /// The statement being executed, for remarks.
    span: Span,
    /// What the integer being evaluated is for, for remarks.
    purpose: &'static str,
}

impl<'a> Builder<'a> {
    fn new(extractor: &'a Extractor, roles: Roles, sites: &[Stmt], memory: Memory) -> Self {
        let span = sites.first().map(|site| site.span).unwrap_or_default();
        Self {
            program: extractor.program,
            liveness: &extractor.liveness,
            roles,
            scop: Scop::default(),
            parameters: Parameters::new(),
            excluded: Set::empty(),
            failed: Set::empty(),
            shallowest_check: MAX_DEPTH,
            bindings: Bindings::new(),
            range_tests: VarSet::new(),
            scalars: BTreeMap::new(),
            arrays: BTreeMap::new(),
            memory,
            loops: Vec::new(),
            repeats: Vec::new(),
            path: Path::everywhere(),
            blocks: Vec::new(),
            rehearsal: None,
            certain: true,
            region: Span { start: span.start, end: sites.last().map_or(0, |site| site.span.end) },
            span,
            purpose: "an index",
        }
    }

    fn run(&mut self, sites: &[Stmt]) -> Result<()> {
        let whole = self.span;
        self.check_homes(sites)?;
        let outer = self.roles.assigned.difference(&self.roles.declared).copied();
        let (in_memory, outer): (Vec<_>, Vec<_>) = outer.partition(|it| self.program.homes.contains_key(it));
        for &variable in &outer {
            let arrived = self.slot(Source::Value(variable))?;
            if self.roles.tracked.contains(&variable) {
                let value = self.number(arrived, &self.program.variable(variable).name)?;
                self.bind(variable, value)?;
            } else {
                self.assign_scalar(variable, arrived)?;
            }
        }
        self.execute(sites)?;
        self.span = whole;
        self.scop.checks_around_nest =
            self.scop.statements.iter().any(|statement| statement.loops.len() >= self.shallowest_check + 2);
        in_memory.into_iter().try_for_each(|counter| self.store_at_home(counter))?;
        if let Some(last) = sites.last() {
            for variable in outer {
                if self.is_live(variable, last) {
                    self.add_result(variable)?;
                }
            }
        }
        self.separate_partitions();
        self.recover_dimensions()?;
        self.define_parameters()?;
        self.assume_no_overlap();
        self.check_addresses()
    }

    fn is_live(&self, variable: VarId, after: &Stmt) -> bool {
        self.program.variable(variable).shared
            || self.liveness.after(after).contains(&variable)
            || self.concerns_a_home(variable)
    }

    fn add_result(&mut self, variable: VarId) -> Result<()> {
        let Some(position) = self.scop.slots.iter().position(|slot| slot.source == Source::Value(variable)) else {
            return Err(Cause::Failed("a variable has no slot".into()));
        };
        let ty = self.scop.slots[position].ty;
        let value = if self.roles.tracked.contains(&variable) {
            self.final_value(variable)?.convert(ty)
        } else {
            self.data(&Expr::variable(ty, variable))?
        };
        self.scop.slots[position].written = true;
        self.scop.results.push((position, value));
        Ok(())
    }
}
