//! The private function of a kernel: its loops, branches and assignments.

use melior::ir::{Region, Type, attribute::IntegerAttribute};
use raise_passes::plan::{Loop, Node, Parallel};
use raise_scop::{BinaryOp, Element, Expr, ExprKind, UnaryOp, VarId};

use super::{
    Emitter,
    affine::Applied,
    names,
    scope::{Function, Name, Role, Scope},
};
use crate::{
    builder::{self, Builder, Op, types},
    lower::{BODY, USE_THREADS_IF, WAVEFRONT_IF, WORKER},
};

/// The function that runs some nodes and returns some results.
pub(super) struct Body<'c> {
    pub operation: Op<'c>,
    pub name: String,
    pub parameters: Vec<Name>,
    pub results: Vec<Type<'c>>,
}

pub(super) fn define<'c>(
    emitter: Emitter<'_, 'c>,
    b: Builder<'c>,
    name: &str,
    nodes: &[Node],
    results: &[&Expr],
) -> Body<'c> {
    let (region, top, _) = b.region(&[]);
    let function = Function::new(emitter, top);
    let mut scope = function.scope();
    scope.nodes(nodes);
    let values: Vec<_> = results.iter().map(|value| scope.value(value)).collect();
    top.op("func.return").operands(&values).build();

    let (parameters, results) = (function.parameters(), types(&values));
    // The guard has shown that an array which is written overlaps no other.
    let promise = |parameter: &Name| if matches!(parameter, Name::Array(_)) { "{llvm.noalias}" } else { "{}" };
    let promises: Vec<_> = parameters.iter().map(|parameter| b.parse_attribute(promise(parameter))).collect();
    let mut attributes = vec![b.private(), ("arg_attrs", b.array(&promises))];
    attributes.extend(emitter.plan.offload.is_none().then(|| (BODY, b.unit())));
    let operation = b.function_of(name, &types(&builder::arguments(top.block())), &results, &attributes, region);
    Body { operation, name: name.into(), parameters, results }
}

impl<'c> Scope<'_, 'c> {
    /// Each node starts from a scope in which nothing is known, because the one before may have stored anything.
    pub fn nodes(&self, nodes: &[Node]) {
        for group in nodes.chunk_by(|node, _| node.call().is_some_and(|call| call.includes_next)) {
            let mut scope = Self { b: self.b, vectors: self.vectors.clone(), ..self.function.scope() };
            match &group[0] {
                Node::For(repeated) => scope.repeat(repeated),
                Node::If { condition, then, otherwise } => scope.branch(condition, then, otherwise),
                Node::Assign { target, value } => scope.assign(target, value),
                Node::Define { variable, value } => scope.define(*variable, value),
                Node::Prefetch(element) => scope.prefetch(element),
                Node::Lanes(lanes) => scope.lanes(lanes),
                Node::Launch(launch) => scope.launch(launch),
                Node::Cublas(call) => scope.call_cublas(call),
                Node::Barrier => _ = self.b.op("gpu.barrier").build(),
                Node::Raised(operation) => match &operation.call {
                    Some(call) => scope.call_or_compute(group, call),
                    None => scope.raised(operation),
                },
            }
        }
    }

    fn define(&mut self, variable: VarId, value: &Expr) {
        let (name, value) = (Name::Variable(variable), self.computed_index(value));
        self.function.bind(name, names::give(self.b, value, self.function.name(name)), Role::Opaque);
    }

    fn repeat(&mut self, repeated: &Loop) {
        let parallel = repeated.parallel.as_ref().filter(|parallel| parallel.worthwhile != Expr::truth(false));
        match (self.bound(&repeated.lower, BinaryOp::Max), self.bound(&repeated.upper, BinaryOp::Min)) {
            (Some(lower), Some(upper)) => self.affine_loop(repeated, parallel, [lower, upper]),
            _ => self.general_loop(repeated, parallel),
        }
    }

    fn affine_loop(&mut self, repeated: &Loop, parallel: Option<&Parallel>, [lower, upper]: [Applied<'c>; 2]) {
        let b = self.b;
        let group = |bound: &Applied| b.parse_attribute(&format!("dense<{}> : tensor<1xi32>", bound.count));
        let op = match parallel.filter(|parallel| !parallel.is_wavefront) {
            Some(_) => b.op("affine.parallel").operands(&lower.operands).operands(&upper.operands).attributes(&[
                ("lowerBoundsMap", lower.attribute),
                ("lowerBoundsGroups", group(&lower)),
                ("upperBoundsMap", upper.attribute),
                ("upperBoundsGroups", group(&upper)),
                ("steps", b.array(&[b.i64_attribute(repeated.step)])),
                ("reductions", b.array(&[])),
            ]),
            None => b.op("affine.for").segments(&[&lower.operands, &upper.operands, &[]]).attributes(&[
                ("lowerBoundMap", lower.attribute),
                ("upperBoundMap", upper.attribute),
                ("step", IntegerAttribute::new(b.index_type(), repeated.step).into()),
            ]),
        };
        op.region(self.iteration(repeated, parallel, Role::Dimension, "affine.yield")).build();
    }

    fn general_loop(&mut self, repeated: &Loop, parallel: Option<&Parallel>) {
        let step = Expr::index(repeated.step.into());
        let [lower, upper, step] = [&repeated.lower, &repeated.upper, &step].map(|number| self.index(number));
        let (op, terminator) = match parallel.filter(|parallel| !parallel.is_wavefront) {
            Some(_) => (self.b.op("scf.parallel").segments(&[&[lower], &[upper], &[step], &[]]), "scf.reduce"),
            None => (self.b.op("scf.for").operands(&[lower, upper, step]), "scf.yield"),
        };
        op.region(self.iteration(repeated, parallel, Role::Opaque, terminator)).build();
    }

    /// The region of a loop.
    fn iteration(
        &mut self,
        repeated: &Loop,
        parallel: Option<&Parallel>,
        role: Role,
        terminator: &'static str,
    ) -> Region<'c> {
        let function = self.function;
        let (region, inside) = self.region(&[(repeated.counter, self.b.index_type())], role);
        if let Some(Parallel { worthwhile, worker, is_wavefront, .. }) = parallel {
            let declarations = function.emitter.declarations;
            if *is_wavefront || *worthwhile != Expr::truth(true) {
                let marker = if *is_wavefront { WAVEFRONT_IF } else { USE_THREADS_IF };
                declarations.call(inside.b, marker, &[self.value(worthwhile)], &[]);
            }
            if let Some(worker) = worker {
                let number = declarations.call(inside.b, WORKER, &[], &[self.b.index_type()])[0];
                function.bind(Name::Variable(*worker), number, Role::Opaque);
            }
        }
        let private = parallel.map_or(&[][..], |parallel| &parallel.private);
        function.with_own_copies(inside.b, private, || inside.nodes(&repeated.body));
        inside.b.op(terminator).build();
        region
    }

    fn branch(&mut self, condition: &Expr, then: &[Node], otherwise: &[Node]) {
        let (op, terminator) = match self.set(condition) {
            Some(set) => {
                (self.b.op("affine.if").operands(&set.operands).attribute("condition", set.attribute), "affine.yield")
            }
            None => (self.b.op("scf.if").operands(&[self.value(condition)]), "scf.yield"),
        };
        let arm = |nodes| {
            let (region, inside) = self.region(&[], Role::Opaque);
            inside.nodes(nodes);
            inside.b.op(terminator).build();
            region
        };
        op.region(arm(then)).region(if otherwise.is_empty() { Region::new() } else { arm(otherwise) }).build();
    }

    /// An arm that keeps the target's old value stores nothing: the source did not, and the page may be read-only.
    fn assign(&mut self, target: &Element, value: &Expr) {
        let old = Expr::new(value.ty, ExprKind::Element(target.clone()));
        match &value.kind {
            ExprKind::Select(condition, then, otherwise) if may_keep(value, &old) => {
                self.load_unconditional(condition);
                let b = self.b;
                let negated = Expr::unary(UnaryOp::Not, Expr::clone(condition));
                let condition = self.value(if **then == old { &negated } else { condition });
                if self.is_vector(&negated) {
                    let arms = if **then == old { [otherwise, then] } else { [then, otherwise] };
                    for (mut scope, arm) in self.on_either_side(condition).into_iter().zip(arms) {
                        scope.assign(target, arm);
                    }
                    return;
                }
                let arm = |inside, value| self.at(inside).assign(target, value);
                match (**then == old, **otherwise == old) {
                    (true, _) => b.if_then(condition, |inside| arm(inside, otherwise)),
                    (_, true) => b.if_then(condition, |inside| arm(inside, then)),
                    _ => b.if_else(condition, |inside| arm(inside, then), |inside| arm(inside, otherwise)),
                }
            }
            _ if *value == old => {}
            _ => {
                self.load_unconditional(value);
                let value = self.value(value);
                if self.vectors.is_some() { self.store_lanes(value, target) } else { self.store(value, target) }
            }
        }
    }
}

/// Whether some choice of arms makes `value` be `old`.
fn may_keep(value: &Expr, old: &Expr) -> bool {
    match &value.kind {
        ExprKind::Select(_, then, otherwise) => may_keep(then, old) || may_keep(otherwise, old),
        _ => value == old,
    }
}
