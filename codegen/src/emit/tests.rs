//! Plans built by hand, for the shape of the MLIR. The whole-program tests check what it computes.

use raise_passes::{FloatMode, plan::*};
use raise_scop::{
    ArrayId, BinaryOp, BinaryOp::*, Cause, Comparison, Element, Expr, ExprKind, MathFunction, Remark, Slot, Source,
    Span, Type, VarId,
};

use crate::{Isa, Kernel, Target, builder};

/// A plan whose variables and arrays all arrive in slots.
struct Draft(Plan);

impl Draft {
    fn new() -> Self {
        let (variables, arrays, slots, guard, body, results) = Default::default();
        Self(Plan {
            variables,
            arrays,
            slots,
            evaluated: Vec::new(),
            gate: Expr::truth(true),
            guard,
            body,
            results,
            unprofitable: None,
            offload: None,
        })
    }

    fn variable(&mut self, name: &str, ty: Type) -> (VarId, Expr) {
        self.0.variables.push(Variable { name: name.into(), ty });
        let variable = VarId(self.0.variables.len() - 1);
        (variable, Expr::variable(ty, variable))
    }

    fn slot(&mut self, name: &str, ty: Type) -> (VarId, Expr) {
        let (variable, value) = self.variable(name, ty);
        self.0.slots.push(Slot { source: Source::Value(variable), ty, variable, written: false });
        (variable, value)
    }

    fn temporary(&mut self, name: &str, dimensions: &[(&Expr, &Expr)]) -> ArrayId {
        let storage = if dimensions.is_empty() { Storage::Local } else { Storage::Temporary };
        let dimensions =
            dimensions.iter().map(|&(size, stride)| Dimension { size: size.clone(), stride: stride.clone() });
        self.0.arrays.push(Array { name: name.into(), element: Type::F64, storage, dimensions: dimensions.collect() });
        ArrayId(self.0.arrays.len() - 1)
    }

    fn array(&mut self, name: &str, dimensions: &[(&Expr, &Expr)]) -> ArrayId {
        let (base, _) = self.slot(&format!("{name}_base"), Type::Pointer);
        let array = self.temporary(name, dimensions);
        self.0.arrays[array.0].storage = Storage::Memory(base);
        array
    }

    fn view(&mut self, origin: Element, axes: &[(usize, &Expr)]) -> (View, Expr) {
        let (value, current) = self.variable("element", Type::F64);
        let axis =
            |(dimension, &(index, stride)): (usize, &(usize, &Expr))| Axis { index, dimension, stride: stride.clone() };
        let axes = axes.iter().enumerate().map(axis).collect();
        (View { origin, axes, value }, current)
    }

    /// The module as text, which MLIR must be able to read back, and which must lower.
    fn print(&self, mode: FloatMode) -> String {
        let kernels = [Kernel { symbol: "kernel", origin: "file.c:1 in f", plan: &self.0 }];
        crate::llvm_ir(&kernels, mode, &Target { versions: vec![Isa::Baseline], cpu: None, always_packs: false })
            .unwrap();
        let text = crate::mlir(&kernels, mode).unwrap();
        assert!(melior::ir::Module::parse(&builder::context(), &text).is_some(), "{text}");
        text
    }

    fn print_body(&self) -> String {
        let text = self.print(FloatMode::Strict);
        let lines = text.lines().skip_while(|line| !line.contains("raise.body")).take_while(|line| *line != "  }");
        lines.collect::<Vec<_>>().join("\n")
    }
}

fn at(array: ArrayId, subscripts: &[&Expr]) -> Element {
    Element { array, subscripts: subscripts.iter().copied().cloned().collect() }
}

fn read(element: &Element) -> Expr {
    Expr::new(Type::F64, ExprKind::Element(element.clone()))
}

fn apply(op: BinaryOp, left: &Expr, right: &Expr) -> Expr {
    Expr::binary(op, left.clone(), right.clone())
}

fn less(left: &Expr, right: &Expr) -> Expr {
    Expr::compare(Comparison::Lt, left.clone(), right.clone())
}

fn repeat(counter: VarId, lower: &Expr, upper: &Expr, parallel: Option<Parallel>, body: Vec<Node>) -> Node {
    Node::For(Loop { counter, lower: lower.clone(), upper: upper.clone(), step: 1, parallel, body })
}

fn raised(extents: &[&Expr], inputs: &[&View], output: &View, body: Expr) -> Node {
    Node::Raised(Box::new(Operation {
        tactic: "tactic".into(),
        description: String::new(),
        span: Span::default(),
        extents: extents.iter().copied().cloned().collect(),
        inputs: inputs.iter().copied().cloned().collect(),
        output: output.clone(),
        body,
        constraints: Vec::new(),
        start: None,
        finish: None,
        call: None,
    }))
}

#[test]
fn a_kernel_releases_what_it_reserved_however_it_ends() {
    let mut draft = Draft::new();
    let ([zero, one], (_, count)) = ([0, 1].map(Expr::index), draft.slot("count", Type::Pointer));
    let (size, n) = draft.variable("n", Type::INDEX);
    draft.slot("result", Type::F64);
    let loaded = Expr::load(Type::Int { bits: 32, signed: true }, count.clone()).convert(Type::INDEX);
    draft.0.guard = vec![
        Step::Define { variable: size, value: Expr::select(count.convert(Type::Bool), loaded, zero.clone()) },
        Step::Check { condition: less(&zero, &n), claim: "`n` is positive".into() },
    ];
    let [first, second] = ["first", "second"].map(|name| at(draft.temporary(name, &[(&n, &one)]), &[&zero]));
    let sum = at(draft.temporary("sum", &[]), &[]);
    let call = |name, arguments| Expr::new(Type::F64, ExprKind::Math(MathFunction::named(name).unwrap(), arguments));
    let value = call("pow", vec![call("fabs", vec![read(&first)]), call("floor", vec![read(&second)])]);
    draft.0.body = vec![Node::Assign { target: sum.clone(), value: apply(Add, &value, &Expr::float(Type::F64, 0.5)) }];
    draft.0.results = vec![(1, read(&sum))];
    draft.0.unprofitable = Some(Remark { span: Span::default(), cause: Cause::Volatile });
    insta::assert_snapshot!(draft.print(FloatMode::Relaxed));
}

#[test]
fn loops_are_affine_wherever_mlir_allows() {
    let mut draft = Draft::new();
    let [zero, one, four, back] = [0, 1, 4, -1].map(Expr::index);
    let ((_, n), (_, worthwhile)) = (draft.slot("n", Type::INDEX), draft.slot("large", Type::Bool));
    let [(outer, i), (inner, j)] = ["i", "j"].map(|name| draft.variable(name, Type::INDEX));
    let (a, t) = (draft.array("a", &[(&n, &n), (&n, &one)]), draft.temporary("t", &[]));
    let x = draft.array("x", &[(&four, &back)]);
    let (target, below) = (at(a, &[&i, &j]), at(x, &[&apply(FloorMod, &apply(Sub, &j, &one), &four)]));
    let protected = Expr::select(less(&zero, &j), read(&below), read(&target));
    let statements = vec![
        Node::Assign { target: at(t, &[]), value: protected.clone() },
        Node::If {
            condition: less(&i, &j).and(less(&j, &apply(Min, &n, &four))),
            then: vec![Node::Assign { target: target.clone(), value: protected }],
            otherwise: vec![],
        },
    ];
    let lower = apply(Max, &apply(FloorDiv, &i, &four), &apply(Min, &n, &four));
    let upper = apply(Add, &apply(Min, &n, &apply(Add, &i, &four)), &one);
    let body = vec![
        repeat(inner, &lower, &upper, None, statements.clone()),
        repeat(
            inner,
            &zero,
            &apply(Mul, &i, &i),
            Some(Parallel { worthwhile, private: vec![t], worker: None, is_wavefront: false }),
            statements,
        ),
    ];
    draft.0.body = vec![repeat(
        outer,
        &zero,
        &n,
        Some(Parallel { worthwhile: Expr::truth(true), private: vec![t], worker: None, is_wavefront: false }),
        body,
    )];
    insta::assert_snapshot!(draft.print_body());
}

#[test]
fn an_operation_is_named_when_it_has_the_properties_of_the_name() {
    let mut draft = Draft::new();
    let [zero, one, four] = [0, 1, 4].map(Expr::index);
    let ((_, n), (_, alpha)) = (draft.slot("n", Type::INDEX), draft.slot("alpha", Type::F64));
    let [a, b, c] = ["a", "b", "c"].map(|name| draft.array(name, &[(&n, &n), (&n, &one)]));
    let sum = draft.temporary("sum", &[]);
    let product = |sum: &Expr, left, right| apply(Add, &apply(Mul, left, right), sum);

    let (transposed, x) = draft.view(at(a, &[&zero, &zero]), &[(0, &n), (1, &one)]);
    let (right, y) = draft.view(at(b, &[&zero, &zero]), &[(0, &n), (2, &one)]);
    let (matrix, z) = draft.view(at(c, &[&zero, &zero]), &[(1, &n), (2, &one)]);
    draft.0.body.push(raised(&[&n, &n, &n], &[&right, &transposed], &matrix, product(&z, &x, &y)));

    let (row, y) = draft.view(at(b, &[&one, &four]), &[(0, &one)]);
    let (column, z) = draft.view(at(c, &[&zero, &one]), &[(1, &n)]);
    draft.0.body.push(raised(&[&four, &n], &[&transposed, &row], &column, product(&z, &x, &y)));
    draft.0.body.push(raised(&[&n, &n], &[&column, &transposed], &row, product(&y, &x, &z)));

    let (scalar, total) = draft.view(at(sum, &[]), &[]);
    draft.0.body.push(raised(&[&n], &[&row], &scalar, product(&total, &apply(Mul, &alpha, &alpha), &y)));
    insta::assert_snapshot!(draft.print_body());
}

#[test]
fn a_call_stands_in_for_an_operation_between_its_start_and_its_finish() {
    let mut draft = Draft::new();
    let [zero, one, four] = [0, 1, 4].map(Expr::index);
    let ((_, n), (_, flag)) = (draft.slot("n", Type::INDEX), draft.slot("flag", Type::Bool));
    let (a, y) = (draft.array("a", &[(&n, &n), (&n, &one)]), draft.array("y", &[(&n, &one)]));
    let (matrix, x) = draft.view(at(a, &[&four, &one]), &[(0, &n), (1, &one)]);
    let (sums, sum) = draft.view(at(y, &[&zero]), &[(0, &one)]);
    let Node::Raised(mut operation) = raised(&[&n, &n], &[&matrix], &sums, apply(Add, &sum, &x)) else {
        unreachable!()
    };
    operation.start = Some(Pointwise { inputs: Vec::new(), body: Expr::zero(Type::F64) });
    operation.finish = Some(Pointwise { inputs: Vec::new(), body: apply(Mul, &sum, &sum) });
    let mut arguments = vec![Argument::Value(n.clone()), Argument::Value(flag)];
    arguments.extend([matrix.origin, sums.origin].map(Argument::Address));
    let (function, condition) = ("add_rows".to_owned(), less(&four, &n));
    let asked = Call {
        function,
        arguments,
        condition,
        consent: Some("can_add_rows".into()),
        includes_start: false,
        includes_next: false,
    };
    let certain = Call { condition: Expr::truth(true), consent: None, includes_start: true, ..asked.clone() };
    draft.0.body = [asked, certain]
        .map(|call| Node::Raised(Box::new(Operation { call: Some(call), ..*operation.clone() })))
        .into();
    insta::assert_snapshot!(draft.print_body());
}
