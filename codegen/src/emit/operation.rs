//! Raised operations, as `linalg` operations on views.

use itertools::Itertools;
use melior::ir::{Attribute, Region};
use raise_passes::plan::{Operation, View};
use raise_scop::{BinaryOp, Expr, ExprKind, VarId};

use super::{
    layout::{Layout, scalar_type},
    names,
    scope::{Name, Role, Scope},
};
use crate::builder::{Builder, Value};

impl<'c> Scope<'_, 'c> {
    pub fn raised(&mut self, operation: &Operation) {
        let b = self.b;
        let Form { name, inputs, attributes } =
            Form::product(b, operation).unwrap_or_else(|| Form::generic(b, operation));
        let views = [&inputs[..], &[&operation.output]].concat();
        let memrefs = views.iter().map(|view| self.view(view, &operation.extents)).collect_vec();
        let (read, written) = memrefs.split_at(inputs.len());
        let region = self.payload(&views, &operation.body);
        b.op(name).segments(&[read, written]).attributes(&attributes).region(region).build();
    }

    fn view(&mut self, view: &View, extents: &[Expr]) -> Value<'c> {
        let name = Name::Array(view.origin.array);
        let (array, origin) = self.locate(&view.origin);
        let whole = Layout::of(&self.function.emitter.plan.arrays[view.origin.array.0]);
        let steps = origin.iter().zip(&whole.strides).filter(|(subscript, _)| subscript.as_int() != Some(0));
        let offset = steps
            .map(|(subscript, stride)| match stride.as_int() {
                Some(1) => subscript.clone(),
                _ => Expr::binary(BinaryOp::Mul, subscript.clone(), stride.clone()),
            })
            .reduce(|sum, term| Expr::binary(BinaryOp::Add, sum, term));
        let (sizes, strides) = view.axes.iter().map(|axis| (extents[axis.index].clone(), axis.stride.clone())).unzip();
        let window = Layout { element: whole.element, offset, sizes, strides };
        let b = self.b;
        if window == whole {
            return array;
        }
        let memref = window.cast(b, array, |number| self.index(number));
        names::give(b, memref, &format!("{}_view", self.function.name(name)))
    }

    /// The region that computes `body` from one element of each view.
    fn payload(&mut self, views: &[&View], body: &Expr) -> Region<'c> {
        self.eager = true;
        self.hoist(body, &views.iter().map(|view| view.value).collect_vec());
        let variables = &self.function.emitter.plan.variables;
        let elements = views.iter().map(|view| (view.value, scalar_type(self.b, variables[view.value.0].ty)));
        let (region, mut inside) = self.region(&elements.collect_vec(), Role::Opaque);
        let value = inside.value(body);
        inside.b.op("linalg.yield").operands(&[value]).build();
        region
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

/// The `linalg` operation that says the most about a computation.
struct Form<'a, 'c> {
    name: &'static str,
    /// In the order that the operation takes them.
    inputs: Vec<&'a View>,
    attributes: Vec<(&'static str, Attribute<'c>)>,
}

impl<'a, 'c> Form<'a, 'c> {
    fn generic(b: Builder<'c>, operation: &'a Operation) -> Self {
        let (order, kept) = ((0..operation.extents.len()).collect_vec(), indices(&operation.output));
        let kinds = order.iter().map(|index| if kept.contains(index) { "parallel" } else { "reduction" });
        let kinds = kinds.map(|kind| b.parse_attribute(&format!("#linalg.iterator_type<{kind}>"))).collect_vec();
        let attributes = vec![
            ("doc", b.string(&operation.tactic)),
            ("indexing_maps", indexing_maps(b, &order, operation.inputs.iter().chain([&operation.output]))),
            ("iterator_types", b.array(&kinds)),
        ];
        Self { name: "linalg.generic", inputs: operation.inputs.iter().collect(), attributes }
    }

    /// A named operation, if the computation is a plain sum of products over one index.
    fn product(b: Builder<'c>, operation: &'a Operation) -> Option<Self> {
        let [first, second] = &operation.inputs[..] else { return None };
        let output = &operation.output;
        let kept = indices(output);
        let k = (0..operation.extents.len()).filter(|index| !kept.contains(index)).exactly_one().ok()?;
        if !adds_product(&operation.body, output.value, [first.value, second.value]) {
            return None;
        }
        let spans = |view, [row, column]: [usize; 2]| indices(view) == [row, column] || indices(view) == [column, row];
        [(first, second), (second, first)].into_iter().find_map(|(left, right)| {
            let (name, attributes) = match kept[..] {
                [i] if indices(left) == [i, k] && indices(right) == [k] => ("linalg.matvec", vec![]),
                [j] if indices(left) == [k] && indices(right) == [k, j] => ("linalg.vecmat", vec![]),
                [i, j] if spans(left, [i, k]) && spans(right, [k, j]) => {
                    ("linalg.matmul", vec![("indexing_maps", indexing_maps(b, &[i, j, k], [left, right, output]))])
                }
                _ => return None,
            };
            Some(Self { name, inputs: vec![left, right], attributes })
        })
    }
}

/// Whether `body` is `sum + factors[0] * factors[1]`, with the operands in any order.
fn adds_product(body: &Expr, sum: VarId, factors: [VarId; 2]) -> bool {
    let ExprKind::Binary(BinaryOp::Add, left, right) = &body.kind else { return false };
    let [sum, x, y] = [sum, factors[0], factors[1]].map(|variable| Expr::variable(body.ty, variable));
    let products = [Expr::binary(BinaryOp::Mul, x.clone(), y.clone()), Expr::binary(BinaryOp::Mul, y, x)];
    (**left == sum && products.contains(right)) || (**right == sum && products.contains(left))
}

fn indices(view: &View) -> Vec<usize> {
    view.axes.iter().map(|axis| axis.index).collect()
}

/// The map of each view, from loops that take the indices in `order`.
fn indexing_maps<'a, 'c>(b: Builder<'c>, order: &[usize], views: impl IntoIterator<Item = &'a View>) -> Attribute<'c> {
    let list = |indices: &[usize]| indices.iter().map(|index| format!("i{index}")).join(", ");
    let map = |view| b.parse_attribute(&format!("affine_map<({}) -> ({})>", list(order), list(&indices(view))));
    b.array(&views.into_iter().map(map).collect_vec())
}
