//! Writes a checked program in the dialect.

use std::collections::HashMap;
use std::fmt::Write;

use itertools::Itertools;
use raise_scop::Type;

use super::type_name;
use crate::syntax::{Binding, Dim, Expr, Form, Kind, Loop, Operator, Program, Statement, Stream, Ty};

const DIM: &str = "!srl.dimension";

#[derive(Clone)]
struct Value {
    number: usize,
    ty: String,
}

#[derive(Default)]
struct Writer<'a> {
    text: String,
    indent: usize,
    values: usize,
    names: HashMap<&'a str, Value>,
}

fn quoted(text: &str) -> String {
    let byte = |it: u8| {
        if it == b' ' || it.is_ascii_graphic() && !b"\"\\".contains(&it) {
            char::from(it).into()
        } else {
            format!("\\{it:02X}")
        }
    };
    format!("\"{}\"", text.bytes().map(byte).collect::<String>())
}

fn wrapped(kind: &str, ty: Type) -> String {
    format!("!srl.{kind}<{}>", type_name(ty))
}

impl Program {
    /// It must have been checked.
    pub fn mlir(&self) -> String {
        let mut writer = Writer::default();
        let attributes = format!(" {{name = {}, version = {} : i64}}", quoted(&self.name), self.version);
        writer.region("kernel", &[], &attributes, |writer| {
            for text in &self.assumptions {
                writer.operation("assume", &[], &format!("text = {}", quoted(text)), None);
            }
            for input in &self.inputs {
                let ty =
                    if let Ty::PointerTo(ty) = input.ty { wrapped("pointer", ty) } else { type_name(input.ty.value()) };
                writer.define("input", &input.name, &[], ty);
            }
            self.outputs
                .iter()
                .for_each(|it| writer.define("output", &it.name, &[], wrapped("variable", it.ty.value())));
            self.body.iter().for_each(|statement| writer.statement(statement));
        });
        writer.text
    }
}

impl<'a> Writer<'a> {
    fn line(&mut self, line: &str) {
        writeln!(self.text, "{:1$}{line}", "", self.indent).ok();
    }

    /// The value is of use only if there is a result.
    fn operation(&mut self, name: &str, operands: &[Value], attributes: &str, result: Option<String>) -> Value {
        let (numbers, types) = (operands.iter().map(|it| format!("%{}", it.number)), operands.iter().map(|it| &it.ty));
        let target = result.as_ref().map(|_| format!("%{} = ", self.values)).unwrap_or_default();
        let attributes = if attributes.is_empty() { String::new() } else { format!(" {{{attributes}}}") };
        let value = Value { number: self.values, ty: result.clone().unwrap_or("()".into()) };
        self.line(&format!(
            "{target}\"srl.{name}\"({}){attributes} : ({}) -> {}",
            numbers.format(", "),
            types.format(", "),
            value.ty
        ));
        self.values += usize::from(result.is_some());
        value
    }

    fn region(&mut self, name: &str, operands: &[Value], attributes: &str, body: impl FnOnce(&mut Self)) {
        self.line(&format!("\"srl.{name}\"({}) ({{", operands.iter().map(|it| format!("%{}", it.number)).format(", ")));
        self.indent += 2;
        body(self);
        self.line("llvm.unreachable");
        self.indent -= 2;
        self.line(&format!("}}){attributes} : ({}) -> ()", operands.iter().map(|it| &it.ty).format(", ")));
    }

    fn define(&mut self, operation: &str, name: &'a str, operands: &[Value], ty: String) {
        let value = self.operation(operation, operands, &format!("name = {}", quoted(name)), Some(ty));
        self.names.insert(name, value);
    }

    fn statement(&mut self, statement: &'a Statement) {
        match &statement.kind {
            Kind::Dim(Dim { name, init, step, length, modifiers }) => {
                let mut operands = [init, step, length].map(|it| self.expression(it)).to_vec();
                for modifier in modifiers {
                    let (by, field) = (self.expression(&modifier.by), modifier.field.name());
                    let attributes = format!("dim = {} : i64, field = \"{field}\"", modifier.dim);
                    operands.push(self.operation("modifier", &[by], &attributes, Some("!srl.modification".into())));
                }
                self.define("dim", name, &operands, DIM.into());
            }
            Kind::InputStream(stream) => self.stream("input_stream", stream),
            Kind::OutputStream(stream) => self.stream("output_stream", stream),
            Kind::Let(Binding { name, value, .. }) => {
                let value = self.expression(value);
                self.define("let", name, std::slice::from_ref(&value), value.ty.clone());
            }
            Kind::Var(Binding { name, value, .. }) => {
                let value = self.expression(value);
                self.define("var", name, std::slice::from_ref(&value), format!("!srl.variable<{}>", value.ty));
            }
            Kind::Assign { target, value } => {
                let operands = [self.names[target.as_str()].clone(), self.expression(value)];
                self.operation("write", &operands, "", None);
            }
            Kind::Require(condition) => {
                let condition = self.expression(condition);
                self.operation("require", &[condition], "", None);
            }
            Kind::WhilePresent(Loop { over, dim, index, body }) => {
                let mut over = self.names[over.as_str()].clone();
                if let Some(dim) = dim {
                    over = self.operation("get_control_dim", &[over], &format!("dim = {dim} : i64"), Some(DIM.into()));
                }
                self.region("while_present", &[over], "", |this| {
                    index.iter().for_each(|name| this.define("index", name, &[], type_name(Type::INDEX)));
                    body.iter().for_each(|inner| this.statement(inner));
                });
            }
        }
    }

    fn stream(&mut self, kind: &str, Stream { name, ty, base, dims }: &'a Stream) {
        let operands = [base].into_iter().chain(dims).map(|it| self.names[it.as_str()].clone()).collect_vec();
        self.define(&format!("create_{kind}"), name, &operands, wrapped(kind, ty.value()));
    }

    fn expression(&mut self, expr: &Expr) -> Value {
        let ty = type_name(expr.ty.expect("the program has been checked"));
        match &expr.form {
            Form::Name(name) => match self.names[name.as_str()].clone() {
                value if value.ty.starts_with("!srl.variable") || value.ty.starts_with("!srl.input") => {
                    self.operation("read", &[value], "", Some(ty))
                }
                value if value.ty != ty && expr.ty != Some(Type::Pointer) => {
                    self.operation("widen", &[value], "", Some(ty))
                }
                value => value,
            },
            Form::Number(text) => self.operation("constant", &[], &format!("value = {}", quoted(text)), Some(ty)),
            Form::Apply { operator, operands } => {
                let operands = operands.iter().map(|it| self.expression(it)).collect_vec();
                let name = if let Operator::Convert(_) = operator { "convert".into() } else { String::from(*operator) };
                self.operation(&name, &operands, "", Some(ty))
            }
        }
    }
}
