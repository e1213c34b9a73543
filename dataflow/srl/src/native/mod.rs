//! A kernel as a function in MLIR's `vector`, `scf` and `arith` dialects.

mod vectors;

use std::collections::HashMap;
use std::fmt::Write;

use itertools::Itertools;
use raise_scop::{BinaryOp, Comparison, Expr, ExprKind, Type, UnaryOp, VarId};

use self::vectors::Lanes;
use crate::kernel::{Action, Kernel, Loop, Reduction, Step};

const INDEX: Type = Type::INDEX;

#[derive(Clone, Copy)]
pub struct Vectors {
    /// Whether the target is RISC-V, whose vectors have the length of the machine that runs them.
    pub are_scalable: bool,
    /// Whether the terms of a floating-point sum may be added lane by lane.
    pub may_reorder: bool,
}

#[derive(Clone)]
struct Value {
    name: String,
    ty: Type,
    is_vector: bool,
}

struct Emitter<'a> {
    kernel: &'a Kernel,
    vectors: Vectors,
    text: String,
    indent: usize,
    count: usize,
    values: HashMap<VarId, Value>,
    /// In a vector loop, the `16` or `[4]` of its types.
    shape: String,
}

fn scalar_type(ty: Type) -> String {
    match ty {
        Type::Bool => "i1".into(),
        Type::Int { bits, .. } => format!("i{bits}"),
        Type::Pointer => "!llvm.ptr".into(),
        _ => ty.to_string(),
    }
}

impl Kernel {
    pub fn native(&self, vectors: Vectors) -> String {
        let (text, values, shape) = Default::default();
        let mut emitter = Emitter { kernel: self, vectors, text, indent: 2, count: 0, values, shape };
        let passed = |ty: Type| match ty {
            Type::Int { bits: 32, .. } if vectors.are_scalable => "i32 {llvm.signext}".into(),
            Type::Int { bits: ..32, signed: true } => format!("{} {{llvm.signext}}", scalar_type(ty)),
            Type::Int { bits: ..32, .. } | Type::Bool => format!("{} {{llvm.zeroext}}", scalar_type(ty)),
            _ => scalar_type(ty),
        };
        let inputs = (0..self.inputs).map(VarId).map(|input| {
            emitter
                .values
                .insert(input, Value { name: format!("%input{}", input.0), ty: self.ty(input), is_vector: false });
            format!("%input{}: {}", input.0, passed(self.ty(input)))
        });
        let (inputs, result) =
            (inputs.collect_vec().join(", "), self.result.map(|it| passed(self.ty(it))).unwrap_or_default());
        emitter.steps(&self.body, None);
        let returned = self.result.map(|it| emitter.values[&it].clone());
        emitter.terminate("return", returned.as_slice());
        format!("func.func @\"{}\"({inputs}) -> ({result}) {{\n{}}}\n", self.name, emitter.text)
    }
}

impl Emitter<'_> {
    fn line(&mut self, line: &str) {
        writeln!(self.text, "{:1$}{line}", "", self.indent).ok();
    }

    fn fresh(&mut self, ty: Type, is_vector: bool) -> Value {
        self.count += 1;
        Value { name: format!("%v{}", self.count), ty, is_vector }
    }

    fn define(&mut self, ty: Type, is_vector: bool, operation: &str) -> Value {
        let value = self.fresh(ty, is_vector);
        self.line(&format!("{} = {operation}", value.name));
        value
    }

    /// A value of a type that SRL lacks.
    fn other(&mut self, operation: &str) -> String {
        self.define(INDEX, false, operation).name
    }

    fn type_name(&self, ty: Type, is_vector: bool) -> String {
        if is_vector { format!("vector<{}x{}>", self.shape, scalar_type(ty)) } else { scalar_type(ty) }
    }

    fn type_of(&self, value: &Value) -> String {
        self.type_name(value.ty, value.is_vector)
    }

    fn terminate(&mut self, operation: &str, values: &[Value]) {
        let types = if values.is_empty() {
            String::new()
        } else {
            format!(" : {}", values.iter().map(|it| self.type_of(it)).join(", "))
        };
        self.line(&format!("{operation} {}{types}", values.iter().map(|it| &it.name).join(", ")));
    }

    /// Starts an operation with a region, which gives values like some others.
    fn open(&mut self, like: &[Value], head: &str) -> Vec<Value> {
        let results = like.iter().map(|it| self.fresh(it.ty, it.is_vector)).collect_vec();
        let (names, types) =
            (results.iter().map(|it| &it.name).join(", "), results.iter().map(|it| self.type_of(it)).join(", "));
        self.line(&if like.is_empty() { format!("{head} {{") } else { format!("{names} = {head} -> ({types}) {{") });
        self.indent += 2;
        results
    }

    fn close(&mut self, values: &[Value], tail: &str) {
        self.terminate("scf.yield", values);
        self.indent -= 2;
        self.line(tail);
    }

    fn repeat(
        &mut self,
        [from, to, by]: [&Value; 3],
        carried: &[Value],
        body: impl FnOnce(&mut Self, Value, Vec<Value>) -> Vec<Value>,
    ) -> Vec<Value> {
        let (index, inside) =
            (self.fresh(INDEX, false), carried.iter().map(|it| self.fresh(it.ty, it.is_vector)).collect_vec());
        let results = carried.iter().map(|it| self.fresh(it.ty, it.is_vector)).collect_vec();
        let mut head = format!("scf.for {} = {} to {} step {}", index.name, from.name, to.name, by.name);
        if !carried.is_empty() {
            let (names, types) =
                (results.iter().map(|it| &it.name).join(", "), results.iter().map(|it| self.type_of(it)).join(", "));
            let arguments =
                inside.iter().zip(carried).map(|(own, first)| format!("{} = {}", own.name, first.name)).join(", ");
            head = format!("{names} = {head} iter_args({arguments}) -> ({types})");
        }
        self.line(&format!("{head} : i64 {{"));
        self.indent += 2;
        let next = body(self, index, inside);
        self.close(&next, "}");
        results
    }

    fn branch(
        &mut self,
        condition: &Value,
        like: &[Value],
        mut arm: impl FnMut(&mut Self, bool) -> Vec<Value>,
    ) -> Vec<Value> {
        let results = self.open(like, &format!("scf.if {}", condition.name));
        let then = arm(self, true);
        self.close(&then, "} else {");
        self.indent += 2;
        let otherwise = arm(self, false);
        self.close(&otherwise, "}");
        results
    }

    fn broadcast(&mut self, value: Value) -> Value {
        let operation = format!(
            "vector.broadcast {} : {} to {}",
            value.name,
            scalar_type(value.ty),
            self.type_name(value.ty, true)
        );
        if value.is_vector { value } else { self.define(value.ty, true, &operation) }
    }

    /// An operation whose text ends in the type of its last operand.
    fn apply(&mut self, operation: &str, ty: Type, operands: &[Value]) -> Value {
        let is_vector = operands.iter().any(|it| it.is_vector);
        let operands =
            operands.iter().map(|it| if is_vector { self.broadcast(it.clone()) } else { it.clone() }).collect_vec();
        let (names, last) =
            (operands.iter().map(|it| &it.name).join(", "), self.type_of(&operands[operands.len() - 1]));
        let text = match operation.split(['.', ' ']).next_back() {
            _ if operation.starts_with("llvm.intr") => format!("{operation}({names}) : ({last}) -> {last}"),
            Some("select") => format!("{operation} {names} : {}, {last}", self.type_of(&operands[0])),
            _ if operands.len() == 1 && operands[0].ty != ty => {
                format!("{operation} {names} : {last} to {}", self.type_name(ty, is_vector))
            }
            _ => format!("{operation} {names} : {last}"),
        };
        self.define(ty, is_vector, &text)
    }

    fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let (ty, name) = (left.ty, format!("{op:?}").to_lowercase());
        let suffix = match op {
            _ if ty.is_float() => "f",
            BinaryOp::Div | BinaryOp::Rem | BinaryOp::Shr | BinaryOp::Max => {
                if ty.is_signed() {
                    "si"
                } else {
                    "ui"
                }
            }
            _ => "i",
        };
        self.apply(&format!("arith.{name}{suffix}"), ty, &[left, right])
    }

    fn compare(&mut self, comparison: Comparison, left: Value, right: Value) -> Value {
        let (name, is_order) =
            (format!("{comparison:?}").to_lowercase(), !matches!(comparison, Comparison::Eq | Comparison::Ne));
        let predicate = match left.ty {
            ty if ty.is_float() => format!("f {}", if comparison == Comparison::Ne { 'u' } else { 'o' }),
            ty if is_order => format!("i {}", if ty.is_signed() { 's' } else { 'u' }),
            _ => "i ".into(),
        };
        self.apply(&format!("arith.cmp{predicate}{name},"), Type::Bool, &[left, right])
    }

    fn convert(&mut self, value: Value, to: Type) -> Value {
        let (from, sign) = (value.ty, |ty: Type| if ty.is_signed() { 's' } else { 'u' });
        let operation = match (from.is_float(), to.is_float()) {
            _ if from == Type::Pointer => "llvm.ptrtoint".into(),
            (false, false) if from.size() == to.size() => return Value { ty: to, ..value },
            (false, false) if from.size() > to.size() => "arith.trunci".into(),
            (false, false) => format!("arith.ext{}i", sign(from)),
            (true, true) => format!("arith.{}f", if to == Type::F64 { "ext" } else { "trunc" }),
            (true, false) => format!("arith.fpto{}i", sign(to)),
            (false, true) => format!("arith.{}itofp", sign(from)),
        };
        self.apply(&operation, to, &[value])
    }

    fn expression(&mut self, expr: &Expr) -> Value {
        let (ty, operands) = (expr.ty, expr.operands().into_iter().map(|it| self.expression(it)).collect_vec());
        let constant = |text: String| format!("arith.constant {text} : {}", scalar_type(ty));
        match (&expr.kind, &operands[..]) {
            (ExprKind::Int(value), _) => self.define(ty, false, &constant(value.to_string())),
            (&ExprKind::Float(bits), _) => {
                let bits = if ty == Type::F32 { (f64::from_bits(bits) as f32).to_bits().into() } else { bits };
                self.define(ty, false, &constant(format!("{bits:#x}")))
            }
            (ExprKind::Variable(variable), _) => self.values[variable].clone(),
            (ExprKind::Unary(..), _) if ty.is_float() => self.apply("arith.negf", ty, &operands),
            (ExprKind::Unary(op, _), [operand]) => {
                let (op, other) = if *op == UnaryOp::Not { (BinaryOp::Xor, -1) } else { (BinaryOp::Sub, 0) };
                let other = self.expression(&Expr::int(ty, other));
                self.binary(op, other, operand.clone())
            }
            (ExprKind::Binary(op, ..), [left, right]) => self.binary(*op, left.clone(), right.clone()),
            (ExprKind::Compare(comparison, ..), [left, right]) => {
                self.compare(*comparison, left.clone(), right.clone())
            }
            (ExprKind::Convert(_), [operand]) => self.convert(operand.clone(), ty),
            (ExprKind::Math(function, _), _) => self.apply(&format!("llvm.intr.{}", function.name()), ty, &operands),
            _ => self.apply("arith.select", ty, &operands),
        }
    }

    fn steps(&mut self, steps: &[Step], lanes: Option<&Lanes>) {
        for step in steps {
            match &step.action {
                Action::Open(_) => {}
                Action::Assign(variable, value) => {
                    let value = self.expression(value);
                    self.values.insert(*variable, value);
                }
                Action::Read(variable, stream) => {
                    let value = self.access(*stream, None, lanes);
                    self.values.extend(value.map(|it| (*variable, it)));
                }
                Action::Write(stream, value) => {
                    let value = self.expression(value);
                    self.access(*stream, Some(value), lanes);
                }
                Action::Require(holds) => {
                    self.branch(&self.values[holds].clone(), &[], |this, holds| {
                        (!holds).then(|| this.line("llvm.intr.trap"));
                        Vec::new()
                    });
                }
                Action::Loop(repeated) => self.counted(repeated),
            }
        }
    }

    fn counted(&mut self, repeated: &Loop) {
        let may_reorder =
            |all: &Vec<Reduction>| self.vectors.may_reorder || all.iter().all(|it| !it.term.ty.is_float());
        // QEMU 7.2 aborts at the instructions that truncate a vector of floats.
        let truncates =
            |it: &Expr| matches!(&it.kind, ExprKind::Convert(from) if from.ty.is_float() && it.ty.is_integer());
        let is_unsafe = self.vectors.are_scalable
            && repeated.body.iter().filter_map(Step::value).flat_map(Expr::walk).any(truncates);
        let (variables, reductions) =
            (repeated.carried(), repeated.reductions().filter(|it| may_reorder(it) && !is_unsafe));
        let carried = variables.iter().map(|it| self.values[it].clone()).collect_vec();
        let [zero, count, one] = [&Expr::index(0), &repeated.count, &Expr::index(1)].map(|it| self.expression(it));
        let results = match reductions {
            Some(reductions) => self.in_vectors(repeated, &reductions, &carried, count),
            None => self.repeat([&zero, &count, &one], &carried, |this, index, inside| {
                this.values.extend(variables.iter().copied().zip(inside).chain([(repeated.index, index)]));
                this.steps(&repeated.body, None);
                variables.iter().map(|it| this.values[it].clone()).collect()
            }),
        };
        self.values.extend(variables.into_iter().zip(results));
    }
}
