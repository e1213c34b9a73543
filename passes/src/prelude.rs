//! The steps that a kernel takes before its body, and the assembly of the whole plan around them.

use std::collections::{BTreeMap, BTreeSet};

use raise_scop::{Assumption, Expr, ExprKind, Remark, Role, Scop, Source, Statement, Type, VarId};

use crate::cost::START_UNITS;
use crate::number::Number;
use crate::plan::{self, Fact, Node, Offload, Plan, Step, Storage};
use crate::scan::Scan;

/// A gate with more nodes would cost more than the call that it may save, so the kernel tests it.
const MAX_GATE_SIZE: usize = 400;

/// Expressions in the caller's variables. None where one would be too long.
type Values = BTreeMap<VarId, Option<Expr>>;

pub struct Prelude {
    pub scop: Scop,
    steps: Vec<Step>,
}

impl Prelude {
    /// Starts with the SCoP's definitions, and checks each affine assumption as soon as its variables are defined.
    fn new(scop: Scop) -> Self {
        let defined_at: BTreeMap<VarId, usize> =
            scop.definitions.iter().zip(1..).map(|(definition, at)| (definition.variable, at)).collect();
        let definitions = scop.definitions.iter().map(|definition| {
            (
                defined_at[&definition.variable],
                Step::Define { variable: definition.variable, value: definition.value.clone() },
            )
        });
        let checks = scop.assumptions.iter().filter_map(|assumption| {
            let Assumption::Holds { condition, claim } = assumption else { return None };
            let ready = condition.variables().filter_map(|variable| defined_at.get(&variable)).max();
            Some((ready.copied().unwrap_or(0), Step::Check { condition: condition.clone(), claim: claim.clone() }))
        });
        let mut steps: Vec<_> = definitions.chain(checks).collect();
        steps.sort_by_key(|(at, _)| *at);
        Self { steps: steps.into_iter().map(|(_, step)| step).collect(), scop }
    }

    /// The same for a SCoP with some statements that are not in the body, but count when the arrays are laid out.
    pub fn covering(mut scop: Scop, retired: Vec<Statement>, scans: &[Scan]) -> Self {
        scop.statements.extend(retired);
        scop.statements.extend(scans.iter().flat_map(|scan| scan.statements.clone()));
        Self::new(scop)
    }

    /// A constant or a variable that has this value.
    pub fn define(&mut self, hint: &str, value: Expr) -> Expr {
        if matches!(value.kind, ExprKind::Int(_) | ExprKind::Variable(_)) {
            return value;
        }
        let earlier = self.steps.iter().find_map(|step| match step {
            Step::Define { variable, value: same } if *same == value => Some(*variable),
            _ => None,
        });
        let variable = earlier.unwrap_or_else(|| {
            let variable = self.scop.variables.add(hint, value.ty, Role::Value);
            self.steps.push(Step::Define { variable, value });
            variable
        });
        self.scop.variables.read(variable)
    }

    /// See [`Fact::Threads`].
    pub fn threads(&mut self, work: Number) -> Number {
        if work.0.as_int() == Some(0) { 1.into() } else { self.ask(Fact::Threads(work.0)).into() }
    }

    /// How many threads there are, if `are_wanted` holds.
    pub fn all_threads(&mut self, are_wanted: &Expr) -> Number {
        self.threads(Number::select(are_wanted.clone(), START_UNITS, 0))
    }

    pub fn ask(&mut self, fact: Fact) -> Expr {
        let earlier = self.steps.iter().find_map(|step| match step {
            Step::Ask { variable, fact: same } if *same == fact => Some(*variable),
            _ => None,
        });
        let variable = earlier.unwrap_or_else(|| {
            let name = if matches!(fact, Fact::Threads(_)) { "workers" } else { "cache" };
            let variable = self.scop.variables.add(name, Type::INDEX, Role::Value);
            self.steps.push(Step::Ask { variable, fact });
            variable
        });
        self.scop.variables.read(variable)
    }

    pub fn push(&mut self, step: Step) {
        self.steps.push(step);
    }

    pub fn check(&mut self, condition: Expr, claim: String) {
        if condition != Expr::truth(true) {
            self.steps.push(Step::Check { condition, claim });
        }
    }

    /// The value of each slot and definition in the caller's variables.
    fn for_caller(&self) -> Values {
        let mut values = Values::new();
        for slot in &self.scop.slots {
            let kind = match slot.source {
                Source::Value(variable) => ExprKind::Variable(variable),
                Source::Address(variable) => ExprKind::Address(variable),
            };
            values.insert(slot.variable, Some(Expr::new(slot.ty, kind)));
        }
        let mut checked = Some(Expr::truth(true));
        for step in &self.steps {
            match step {
                Step::Check { condition, .. } => {
                    checked = checked.zip(inline(condition, &values)).map(|(all, next)| all.and(next))
                }
                Step::Define { variable, value } => {
                    // A conditional definition is safe only once the checks before it have passed.
                    let passed = if matches!(value.kind, ExprKind::Select(..)) {
                        checked.clone()
                    } else {
                        Some(Expr::truth(true))
                    };
                    let safe = passed
                        .zip(inline(value, &values))
                        .map(|(passed, inlined)| Expr::select(passed, inlined, Expr::zero(value.ty)));
                    values.insert(*variable, safe);
                }
                _ => {}
            }
        }
        values
    }

    /// The plan, without the definitions and slots that nothing uses.
    pub fn finish(
        self,
        arrays: Vec<plan::Array>,
        gate: &Expr,
        body: Vec<Node>,
        unprofitable: Option<Remark>,
        offload: Option<Offload>,
    ) -> Plan {
        let values = self.for_caller();
        let Self { scop, mut steps } = self;
        let gate = inline(gate, &values).unwrap_or_else(|| {
            steps.push(Step::Check { condition: gate.clone(), claim: "the sizes are worth a kernel".into() });
            Expr::truth(true)
        });
        let sizes = arrays
            .iter()
            .flat_map(|array| &array.dimensions)
            .flat_map(|dimension| [&dimension.size, &dimension.stride]);
        let expressions = plan::walk(&body)
            .flat_map(Node::expressions)
            .chain(sizes)
            .chain(offload.iter().flat_map(Offload::expressions))
            .chain(scop.results.iter().map(|(_, value)| value));
        let mut used: BTreeSet<VarId> = expressions.flat_map(Expr::variables).collect();
        used.extend(arrays.iter().filter_map(|array| {
            if let Storage::Memory(base) | Storage::Rows(base) = array.storage { Some(base) } else { None }
        }));
        let mut evaluated = Vec::new();
        steps.reverse();
        steps.retain(|step| {
            if let Step::Define { variable, value } = step
                && let Some(Some(call)) = values.get(variable).filter(|_| used.contains(variable) && is_foldable(value))
            {
                evaluated.insert(0, (*variable, call.clone()));
                return false;
            }
            let is_needed =
                !matches!(step, Step::Define { variable, .. } | Step::Ask { variable, .. } if !used.contains(variable));
            used.extend(step.expressions().into_iter().flat_map(Expr::variables).filter(|_| is_needed));
            is_needed
        });
        steps.reverse();

        let (positions, slots): (Vec<usize>, _) = scop
            .slots
            .into_iter()
            .enumerate()
            .filter(|(_, slot)| slot.written || used.contains(&slot.variable))
            .unzip();
        let results = scop
            .results
            .into_iter()
            .map(|(slot, value)| (positions.partition_point(|kept| *kept < slot), value))
            .collect();
        let variable =
            |variable| plan::Variable { name: scop.variables.name(variable).into(), ty: scop.variables.ty(variable) };
        Plan {
            variables: scop.variables.all().map(variable).collect(),
            arrays,
            slots,
            evaluated,
            gate,
            guard: steps,
            body,
            results,
            unprofitable,
            offload,
        }
    }
}

fn inline(expr: &Expr, values: &Values) -> Option<Expr> {
    let value = |variable| values.get(&variable).cloned().flatten();
    let inlined = expr.variables().all(|variable| value(variable).is_some()).then(|| expr.substitute(value));
    inlined.filter(|inlined| inlined.walk().count() <= MAX_GATE_SIZE)
}

/// Whether a number comes from calls of the mathematics library, all of which every compiler has built in.
fn is_foldable(value: &Expr) -> bool {
    let mut calls = value
        .walk()
        .filter_map(|part| if let ExprKind::Math(function, _) = part.kind { Some(function) } else { None })
        .peekable();
    value.ty.is_float()
        && calls.peek().is_some()
        && calls.all(|function| !matches!(function.name(), "exp10" | "j0" | "j1" | "y0" | "y1"))
}
