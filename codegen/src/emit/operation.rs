//! Raised operations, as `linalg` operations on views.

use itertools::Itertools;
use melior::ir::{Attribute, Region};
use raise_passes::plan::{Constraint, Operation, Pointwise, View};
use raise_scop::{Expr, VarId};

use super::{
    layout::{Layout, scalar_type},
    named, names,
    scope::{Name, Role, Scope},
};
use crate::builder::{Builder, Comparison, Value};

/// One `linalg` operation, before it has a name.
pub(super) struct Computation<'a> {
    pub label: &'a str,
    pub extents: &'a [Expr],
    /// The indices that it runs through.
    pub loops: Vec<usize>,
    pub constraints: Vec<&'a Constraint>,
    pub inputs: &'a [View],
    pub output: &'a View,
    pub body: &'a Expr,
}

/// The `linalg` operation that says the most about a computation.
pub(super) struct Form<'a, 'c> {
    pub name: &'static str,
    /// In the order that the operation takes them, so the output comes last.
    pub operands: Vec<Operand<'a>>,
    pub attributes: Vec<(&'static str, Attribute<'c>)>,
}

/// A view, with the size and the stride of each dimension that its memref has.
pub(super) struct Operand<'a> {
    pub view: &'a View,
    pub dimensions: Vec<(Expr, Expr)>,
}

impl<'a> Operand<'a> {
    /// With a dimension for each axis.
    pub fn plain(view: &'a View, extents: &[Expr]) -> Self {
        Self {
            view,
            dimensions: view.axes.iter().map(|axis| (extents[axis.index].clone(), axis.stride.clone())).collect(),
        }
    }
}

impl<'a> Computation<'a> {
    /// The start, the operation itself and the finish.
    pub fn parts(operation: &'a Operation) -> [Option<Self>; 3] {
        let Operation { tactic, extents, constraints, inputs, output, body, .. } = operation;
        let pointwise = |label, step: &'a Option<Pointwise>| {
            let (Pointwise { inputs, body }, constraints) = (step.as_ref()?, operation.output_constraints().collect());
            Some(Self { label, extents, loops: output.indices(), constraints, inputs, output, body })
        };
        let (loops, constraints) = ((0..extents.len()).collect(), constraints.iter().collect());
        let main = Self { label: tactic, extents, loops, constraints, inputs, output, body };
        [pointwise("start", &operation.start), Some(main), pointwise("finish", &operation.finish)]
    }

    fn generic<'c>(&self, b: Builder<'c>) -> Form<'a, 'c> {
        let kinds = self.loops.iter().map(|index| if self.output.has(*index) { "parallel" } else { "reduction" });
        let kinds = kinds.map(|kind| b.parse_attribute(&format!("#linalg.iterator_type<{kind}>"))).collect_vec();
        let views = self.inputs.iter().chain([self.output]);
        let attributes = vec![
            ("doc", b.string(self.label)),
            ("indexing_maps", indexing_maps(b, &self.loops, views.clone())),
            ("iterator_types", b.array(&kinds)),
        ];
        Form {
            name: "linalg.generic",
            operands: views.map(|view| Operand::plain(view, self.extents)).collect(),
            attributes,
        }
    }
}

impl<'c> Scope<'_, 'c> {
    /// The start and the finish are operations of their own, with the same output. Lowering fuses them again.
    pub fn raised(&mut self, operation: &Operation) {
        self.computations(Computation::parts(operation).into_iter().flatten());
    }

    pub fn computations<'a>(&mut self, parts: impl IntoIterator<Item = Computation<'a>>) {
        let mut memrefs = Vec::new();
        for part in parts {
            let b = self.b;
            let form = named::form(b, &part, self.function.emitter.mode).unwrap_or_else(|| part.generic(b));
            let mut operands = form.operands.iter().map(|operand| self.memref(operand, &mut memrefs)).collect_vec();
            let region = if form.name == named::FILL {
                let value = self.value(part.body);
                operands.insert(0, value);
                let (region, inside, arguments) = b.region(&[scalar_type(b, part.body.ty); 2]);
                inside.op("linalg.yield").operands(&arguments[..1]).build();
                region
            } else {
                self.payload(&form.operands.iter().map(|operand| operand.view).collect_vec(), &part)
            };
            let (read, written) = operands.split_at(operands.len() - 1);
            let op = b.op(form.name);
            let op = if form.name == named::TRANSPOSE { op.operands(&operands) } else { op.segments(&[read, written]) };
            op.attributes(&form.attributes).region(region).build();
        }
    }

    /// `known` holds the memrefs that the operation already has.
    fn memref(&mut self, operand: &Operand, known: &mut Vec<(VarId, Layout, Value<'c>)>) -> Value<'c> {
        let view = operand.view;
        let (name, whole) =
            (Name::Array(view.origin.array), Layout::of(&self.function.emitter.plan.arrays[view.origin.array.0]));
        let origin = &view.origin.subscripts[view.origin.subscripts.len() - whole.strides.len()..];
        let offset = whole.offset_of(origin);
        let (sizes, strides) = operand.dimensions.iter().cloned().unzip();
        let window = Layout { element: whole.element, offset, sizes, strides };
        if let Some((.., memref)) = known.iter().find(|(value, layout, _)| *value == view.value && *layout == window) {
            return *memref;
        }
        let (b, (mut memref, _)) = (self.b, self.locate(&view.origin));
        if window != whole {
            memref = window.cast(b, memref, |number| self.index(number));
            memref = names::give(b, memref, &format!("{}_view", self.function.name(name)));
        }
        known.push((view.value, window, memref));
        memref
    }

    /// The region that computes the body from one element of each view. Outside the constraints it keeps the old value.
    fn payload(&self, views: &[&View], computation: &Computation) -> Region<'c> {
        let mut outside = Self { eager: true, ..self.clone() };
        outside.hoist(computation.body, &views.iter().map(|view| view.value).collect_vec());
        for Constraint { terms, offset } in &computation.constraints {
            terms
                .iter()
                .map(|(_, coefficient)| coefficient)
                .chain([offset])
                .for_each(|number| _ = outside.value(number));
        }
        let variables = &self.function.emitter.plan.variables;
        let elements = views.iter().map(|view| (view.value, scalar_type(self.b, variables[view.value.0].ty)));
        let (region, mut inside) = outside.region(&elements.collect_vec(), Role::Opaque);
        let (b, mut value) = (inside.b, inside.value(computation.body));
        let tests = computation.constraints.iter().map(|constraint| inside.meets(constraint, &computation.loops));
        if let Some(is_inside) = tests.reduce(|all, next| b.and(all, next)) {
            value = b.select(
                is_inside,
                value,
                inside.value(&Expr::variable(computation.body.ty, computation.output.value)),
            );
        }
        b.op("linalg.yield").operands(&[value]).build();
        region
    }

    fn meets(&mut self, constraint: &Constraint, loops: &[usize]) -> Value<'c> {
        let (b, mut sum) = (self.b, self.value(&constraint.offset));
        for (index, coefficient) in &constraint.terms {
            let position = b.i64_attribute(loops.iter().take_while(|other| *other != index).count() as i64);
            let counter = b.op("linalg.index").attribute("dim", position).value(b.index_type());
            let term = b.mul(b.cast("arith.index_cast", counter, b.integer_type(64)), self.value(coefficient));
            sum = b.binary("arith.addi", sum, term);
        }
        b.compare(sum, Comparison::GreaterOrEqual, self.value(&Expr::index(0)))
    }

    /// Computes here the parts of `expr` that do not depend on `elements`.
    fn hoist(&mut self, expr: &Expr, elements: &[VarId]) {
        if expr.variables().any(|variable| elements.contains(&variable)) {
            expr.operands().into_iter().for_each(|operand| self.hoist(operand, elements));
        } else {
            self.value(expr);
        }
    }
}

/// The map of each view, from loops that take the indices in `order`.
pub(super) fn indexing_maps<'a, 'c>(
    b: Builder<'c>,
    order: &[usize],
    views: impl IntoIterator<Item = &'a View>,
) -> Attribute<'c> {
    let list = |indices: &[usize]| indices.iter().map(|index| format!("i{index}")).join(", ");
    let map = |view: &View| b.parse_attribute(&format!("affine_map<({}) -> ({})>", list(order), list(&view.indices())));
    b.array(&views.into_iter().map(map).collect_vec())
}
