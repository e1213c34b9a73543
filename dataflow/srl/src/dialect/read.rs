//! Reads the dialect, as it is written here or printed by `mlir-opt`.

use std::collections::HashMap;

use raise_scop::{Span, Type};

use super::type_named;
use crate::syntax::lexer::{Tokens, too_deep};
use crate::syntax::{
    Binding, Declaration, Dim, Expr, Field, Form, Kind, Loop, MOST_DEPTH, Modifier, Operator, Program, Statement,
    Stream, Ty, VERSION,
};
use crate::{Error, Result};

struct Operation<'a> {
    span: Span,
    result: Option<&'a str>,
    name: String,
    operands: Vec<&'a str>,
    body: Vec<Self>,
    attributes: HashMap<&'a str, String>,
    /// Of its result: the dialect's type around it, if any, and the scalar.
    ty: (Option<&'a str>, Option<Type>),
}

/// A value that its one user has yet to take.
enum Pending {
    /// With its depth.
    Expr(Expr, usize),
    Modifier(Modifier),
    Control(String, usize),
}

#[derive(Default)]
struct Reader<'a> {
    program: Program,
    names: HashMap<&'a str, String>,
    pending: HashMap<&'a str, Pending>,
    /// The greatest depth among the operands of the current operation.
    depth: usize,
}

impl Program {
    pub fn from_mlir(text: &str) -> Result<Self> {
        let mut tokens = Tokens::new(text);
        let has_module = tokens.take("module") && tokens.expect("{").map(|()| true)?;
        let mut kernel = tokens.operation()?;
        if has_module {
            tokens.expect("}")?;
        }
        if kernel.name == "builtin.module" && kernel.body.len() == 1 {
            kernel = kernel.body.remove(0);
        }
        if !tokens.peek().is_empty() {
            return Err(tokens.unexpected("the end of the file, after its one kernel"));
        } else if kernel.name != "srl.kernel" {
            return Err(kernel.error("is no `srl.kernel`"));
        } else if kernel.attribute("version")? != VERSION.to_string() {
            return Err(kernel.error(&format!("is not of version {VERSION}, which this release reads")));
        }
        let mut reader = Reader::default();
        let body = reader.block(&kernel.body, true)?;
        Ok(Self { version: VERSION, name: kernel.attribute("name")?, body, ..reader.program })
    }
}

fn unquoted(token: &str) -> Option<String> {
    let (mut rest, mut bytes) = (token.strip_prefix('"')?.strip_suffix('"')?.as_bytes(), Vec::new());
    while let Some(&byte) = rest.split_off_first() {
        bytes.push(match (byte, rest) {
            (b'\\', [b'\\' | b'"', ..]) => *rest.split_off_first()?,
            (b'\\', _) => u8::from_str_radix(str::from_utf8(rest.split_off(..2)?).ok()?, 16).ok()?,
            _ => byte,
        });
    }
    String::from_utf8(bytes).ok()
}

impl<'a> Tokens<'a> {
    fn value(&mut self) -> Result<&'a str> {
        self.expect("%").map(|()| self.next())
    }

    fn mlir_type(&mut self) -> Result<(Option<&'a str>, Option<Type>)> {
        if !self.take("!") {
            return Ok((None, Some(self.read("a type", type_named)?)));
        }
        let (dialect, name) = (self.next(), self.expect(".").map(|()| self.next())?);
        if dialect == "llvm" {
            return Ok((None, Some(Type::Pointer)));
        } else if !self.take("<") {
            return Ok((Some(name), None));
        }
        let (_, element) = self.nested(Self::mlir_type)?;
        self.expect(">").map(|()| (Some(name), element))
    }

    fn operation(&mut self) -> Result<Operation<'a>> {
        let result =
            (self.peek() == "%").then(|| self.value().and_then(|it| self.expect("=").map(|()| it))).transpose()?;
        let (span, name) = (self.span, self.read("an operation in quotes", unquoted)?);
        self.expect("(")?;
        let (operands, mut body, mut attributes) = (self.list(")", Self::value)?, Vec::new(), HashMap::new());
        if self.take("(") {
            self.expect("{")?;
            while !self.take("}") {
                if self.take("llvm") {
                    self.expect(".").and_then(|()| self.expect("unreachable"))?;
                } else {
                    body.extend(Some(self.nested(Self::operation)?).filter(|it| it.name != "llvm.unreachable"));
                }
            }
            self.expect(")")?;
        }
        if self.take("{") {
            attributes.extend(self.list("}", |this| {
                let key = this.next();
                this.expect("=")?;
                let value =
                    this.read("a string or a number", |it| unquoted(it).or(it.parse::<u64>().ok().map(|_| it.into())))?;
                this.take(":").then(|| this.next());
                Ok((key, value))
            })?);
        }
        self.expect(":").and_then(|()| self.expect("("))?;
        self.list(")", Self::mlir_type).and_then(|_| self.expect("->"))?;
        let ty = if self.take("(") { self.expect(")").map(|()| (None, None)) } else { self.mlir_type() }?;
        Ok(Operation { span, result, name, operands, body, attributes, ty })
    }
}

impl Operation<'_> {
    fn error(&self, what: &str) -> Error {
        Error::at(self.span, format!("`{}` {what}", self.name))
    }

    fn attribute(&self, key: &str) -> Result<String> {
        self.attributes.get(key).cloned().ok_or_else(|| self.error(&format!("needs the attribute `{key}`")))
    }

    fn dim(&self) -> Result<usize> {
        self.attribute("dim")?.parse().map_err(|_| self.error("needs a number as its `dim`"))
    }

    fn scalar(&self) -> Result<Type> {
        self.ty.1.ok_or_else(|| self.error("has the wrong type of result"))
    }
}

impl<'a> Reader<'a> {
    fn block(&mut self, operations: &[Operation<'a>], is_outermost: bool) -> Result<Vec<Statement>> {
        let mut body = Vec::new();
        for operation in operations {
            self.depth = 0;
            let name = operation.name.strip_prefix("srl.").unwrap_or_default();
            if matches!(name, "assume" | "input" | "output") && is_outermost && body.is_empty() {
                self.declaration(name, operation)?;
            } else if let Some(kind) = self.statement(name, operation)? {
                body.push(Statement { kind, span: operation.span });
                self.check_all_taken(operation)?;
            } else {
                let value = self.pending_value(name, operation)?;
                self.pending.insert(operation.result.ok_or_else(|| operation.error("needs a result"))?, value);
            }
        }
        operations.last().map_or(Ok(()), |last| self.check_all_taken(last)).map(|()| body)
    }

    fn check_all_taken(&self, operation: &Operation) -> Result<()> {
        let left = self.pending.keys().min();
        left.map_or(Ok(()), |left| {
            Err(Error::at(operation.span, format!("`%{left}` has no name, and the next statement does not use it")))
        })
    }

    fn define(&mut self, operation: &Operation<'a>) -> Result<String> {
        let name = operation.attribute("name")?;
        self.names.insert(operation.result.ok_or_else(|| operation.error("needs a result"))?, name.clone());
        Ok(name)
    }

    fn declaration(&mut self, name: &str, operation: &Operation<'a>) -> Result<()> {
        if name == "assume" {
            self.program.assumptions.push(operation.attribute("text")?);
            return Ok(());
        }
        let ty = if operation.ty.0 == Some("pointer") { Ty::PointerTo } else { Ty::Scalar }(operation.scalar()?);
        let declaration = Declaration { name: self.define(operation)?, ty, span: operation.span };
        if name == "input" { &mut self.program.inputs } else { &mut self.program.outputs }.push(declaration);
        Ok(())
    }

    fn named(&self, operation: &Operation, value: &str) -> Result<String> {
        self.names.get(value).cloned().ok_or_else(|| operation.error(&format!("cannot use `%{value}` here")))
    }

    fn expression(&mut self, operation: &Operation, value: &str) -> Result<Expr> {
        let Some(Pending::Expr(expr, depth)) = self.pending.remove(value) else {
            return Ok(Expr { span: operation.span, ..Expr::name(self.named(operation, value)?) });
        };
        self.depth = self.depth.max(depth);
        Ok(expr)
    }

    fn statement(&mut self, name: &str, operation: &Operation<'a>) -> Result<Option<Kind>> {
        Ok(Some(match (name, &operation.operands[..]) {
            ("dim", [init, step, length, modifiers @ ..]) => {
                let [init, step, length] = [init, step, length].map(|it| self.expression(operation, it));
                let modifier = |value| match self.pending.remove(value) {
                    Some(Pending::Modifier(modifier)) => Ok(modifier),
                    _ => Err(operation.error("takes only modifiers after its length")),
                };
                let modifiers = modifiers.iter().map(modifier).collect::<Result<_>>()?;
                Kind::Dim(Dim { name: self.define(operation)?, init: init?, step: step?, length: length?, modifiers })
            }
            ("create_input_stream" | "create_output_stream", [base, dims @ ..]) => {
                let dims = dims.iter().map(|it| self.named(operation, it)).collect::<Result<_>>()?;
                let (base, ty) = (self.named(operation, base)?, Ty::Scalar(operation.scalar()?));
                let stream = Stream { name: self.define(operation)?, ty, base, dims };
                if name == "create_input_stream" { Kind::InputStream(stream) } else { Kind::OutputStream(stream) }
            }
            ("let" | "var", [value]) => {
                let (value, ty) = (self.expression(operation, value)?, Some(Ty::Scalar(operation.scalar()?)));
                (if name == "let" { Kind::Let } else { Kind::Var })(Binding {
                    name: self.define(operation)?,
                    ty,
                    value,
                })
            }
            ("write", [target, value]) => {
                Kind::Assign { target: self.named(operation, target)?, value: self.expression(operation, value)? }
            }
            ("require", [condition]) => Kind::Require(self.expression(operation, condition)?),
            ("while_present", [over]) => {
                let (over, dim) = match self.pending.remove(over) {
                    Some(Pending::Control(stream, dim)) => (stream, Some(dim)),
                    _ => (self.named(operation, over)?, None),
                };
                self.check_all_taken(operation)?;
                let index =
                    operation.body.first().filter(|it| it.name == "srl.index").map(|it| self.define(it)).transpose()?;
                Kind::WhilePresent(Loop {
                    body: self.block(&operation.body[usize::from(index.is_some())..], false)?,
                    over,
                    dim,
                    index,
                })
            }
            _ => return Ok(None),
        }))
    }

    fn pending_value(&mut self, name: &str, operation: &Operation<'a>) -> Result<Pending> {
        let form = match (name, &operation.operands[..]) {
            ("get_control_dim", [stream]) => {
                return Ok(Pending::Control(self.named(operation, stream)?, operation.dim()?));
            }
            ("modifier", [by]) => {
                let field =
                    Field::named(&operation.attribute("field")?).ok_or_else(|| operation.error("names no field"))?;
                return Ok(Pending::Modifier(Modifier {
                    dim: operation.dim()?,
                    field,
                    by: self.expression(operation, by)?,
                }));
            }
            ("read" | "widen", [source]) => Form::Name(self.named(operation, source)?),
            ("constant", []) => Form::Number(operation.attribute("value")?),
            (_, operands) => {
                let operator = if name == "convert" {
                    Some(Operator::Convert(operation.scalar()?))
                } else {
                    name.to_owned().try_into().ok()
                };
                let operator = operator
                    .ok_or_else(|| operation.error("is unknown, is out of place, or has the wrong operands"))?;
                Form::Apply {
                    operator,
                    operands: operands.iter().map(|it| self.expression(operation, it)).collect::<Result<_>>()?,
                }
            }
        };
        if self.depth >= MOST_DEPTH {
            return Err(too_deep(operation.span));
        }
        Ok(Pending::Expr(Expr { form, ty: Some(operation.scalar()?), span: operation.span }, self.depth + 1))
    }
}
