//! Checks the names, the types and the streams of a program, and makes a kernel of it.

mod expression;
mod streams;

use std::collections::HashMap;

use raise_scop::{Expr, Polynomial, Span, Type, VarId};

pub use self::expression::comparison;
use self::streams::{Declared, Dimension};
use crate::kernel::{Action, Kernel, Level, Loop, Step, Stream, Variable};
use crate::syntax::lexer::too_deep;
use crate::syntax::{self, Binding, Declaration, Kind, MOST_DEPTH, Program, Statement, Ty, is_name};
use crate::{Error, Result};

#[derive(Clone)]
enum Meaning {
    /// An input, an index or a `let`, with what it points at.
    Constant(VarId, Option<Type>),
    Variable(VarId),
    Dimension(Dimension),
    Stream(usize),
}

/// The body of a loop, or of the kernel, so far.
#[derive(Default)]
struct Block {
    steps: Vec<Step>,
    names: Vec<String>,
}

struct Checker {
    kernel: Kernel,
    names: HashMap<String, Meaning>,
    streams: Vec<Declared>,
    /// There is one more block than there are loops. Both are from the outside.
    blocks: Vec<Block>,
    loops: Vec<Level>,
    /// Of the current statement.
    span: Span,
    depth: usize,
}

impl Program {
    /// It also fills in the types that the program leaves unsaid.
    pub fn check(&mut self) -> Result<Kernel> {
        if !is_name(&self.name) {
            return Err(Error::at(
                Span::default(),
                format!("`{}` is no name for a kernel: give it one, as in `kernel saxpy;`", self.name),
            ));
        }
        let (name, assumptions, (variables, streams, body)) =
            (self.name.clone(), self.assumptions.clone(), Default::default());
        let kernel = Kernel { name, assumptions, variables, inputs: 0, result: None, streams, body };
        let (names, streams, loops, span) = Default::default();
        let mut checker = Checker { kernel, names, streams, blocks: vec![Block::default()], loops, span, depth: 0 };
        for Declaration { name, ty, span } in &self.inputs {
            checker.span = *span;
            let variable = checker.variable(name, ty.value());
            checker.declare(
                name,
                Meaning::Constant(variable, if let Ty::PointerTo(it) = *ty { Some(it) } else { None }),
            )?;
        }
        // The first output is returned, and each other is stored through one more input.
        let pointers: Vec<_> =
            self.outputs.iter().skip(1).map(|it| checker.variable(&it.name, Type::Pointer)).collect();
        checker.kernel.inputs = checker.kernel.variables.len();
        let outputs = self.outputs.iter().map(|it| checker.output(it)).collect::<Result<Vec<_>>>()?;
        self.body.iter_mut().try_for_each(|statement| checker.statement(statement))?;
        pointers.into_iter().zip(outputs.iter().skip(1)).for_each(|(base, &output)| checker.store_output(base, output));
        Ok(Kernel { result: outputs.first().copied(), body: checker.blocks.remove(0).steps, ..checker.kernel })
    }
}

impl Checker {
    fn error(&self, message: impl Into<String>) -> Error {
        Error::at(self.span, message)
    }

    fn variable(&mut self, name: &str, ty: Type) -> VarId {
        self.kernel.variables.push(Variable { name: name.into(), ty, span: self.span });
        VarId(self.kernel.variables.len() - 1)
    }

    fn block(&mut self) -> &mut Block {
        &mut self.blocks[self.loops.len()]
    }

    fn emit(&mut self, action: Action) {
        let span = self.span;
        self.block().steps.push(Step { span, action });
    }

    fn declare(&mut self, name: &str, meaning: Meaning) -> Result<()> {
        if !is_name(name) {
            return Err(self.error(format!("`{name}` is no name")));
        } else if self.names.insert(name.into(), meaning).is_some() {
            return Err(self.error(format!("`{name}` is declared twice")));
        }
        self.block().names.push(name.into());
        Ok(())
    }

    fn meaning(&self, name: &str) -> Result<Meaning> {
        self.names.get(name).cloned().ok_or_else(|| self.error(format!("`{name}` is not declared")))
    }

    fn number_type(&self, ty: Ty) -> Result<Type> {
        Some(ty.value()).filter(|&it| it != Type::Pointer).ok_or_else(|| self.error("only an input can be a pointer"))
    }

    fn output(&mut self, Declaration { name, ty, span }: &Declaration) -> Result<VarId> {
        self.span = *span;
        let variable = self.variable(name, self.number_type(*ty)?);
        self.emit(Action::Assign(variable, Expr::zero(ty.value())));
        self.declare(name, Meaning::Variable(variable)).map(|()| variable)
    }

    fn store_output(&mut self, base: VarId, output: VarId) {
        let (Variable { name, ty, span }, number) = (&self.kernel.variables[output.0], self.kernel.streams.len());
        let (name, value, offset, levels) =
            (name.clone(), Expr::variable(*ty, output).convert(ty.in_memory()), Polynomial::default(), Vec::new());
        self.kernel.streams.push(Stream { name, span: *span, ty: value.ty, is_output: true, base, offset, levels });
        self.emit(Action::Open(number));
        self.emit(Action::Write(number, value));
    }

    fn statement(&mut self, Statement { kind, span }: &mut Statement) -> Result<()> {
        self.span = *span;
        let is_output = matches!(kind, Kind::OutputStream(_));
        match kind {
            Kind::Dim(dim) => self.dimension(dim),
            Kind::InputStream(stream) | Kind::OutputStream(stream) => self.stream(stream, is_output),
            Kind::Let(binding) => self.binding(binding, |it| Meaning::Constant(it, None)),
            Kind::Var(binding) => self.binding(binding, Meaning::Variable),
            Kind::Assign { target, value } => {
                let action = match self.meaning(target)? {
                    Meaning::Variable(variable) => {
                        Action::Assign(variable, self.typed(value, self.kernel.ty(variable))?)
                    }
                    Meaning::Stream(stream) if self.streams[stream].is_output => {
                        let value = self.typed(value, self.streams[stream].ty)?;
                        Action::Write(self.take_element(stream)?, value)
                    }
                    Meaning::Stream(_) => {
                        return Err(self.error(format!("`{target}` is an input stream, and cannot be written")));
                    }
                    _ => {
                        return Err(self.error(format!(
                            "`{target}` is no `var`, output or output stream, and cannot be assigned"
                        )));
                    }
                };
                self.emit(action);
                Ok(())
            }
            Kind::Require(condition) => {
                let (value, holds) = (self.typed(condition, Type::Bool)?, self.variable("holds", Type::Bool));
                [Action::Assign(holds, value), Action::Require(holds)].into_iter().for_each(|it| self.emit(it));
                Ok(())
            }
            Kind::WhilePresent(repeated) => self.repetition(repeated),
        }
    }

    fn binding(&mut self, Binding { name, ty, value }: &mut Binding, meaning: fn(VarId) -> Meaning) -> Result<()> {
        let value = match *ty {
            Some(ty) => self.typed(value, self.number_type(ty)?)?,
            None => self.expression(value, None, false)?,
        };
        let variable = self.variable(name, self.number_type(*ty.insert(Ty::Scalar(value.ty)))?);
        self.emit(Action::Assign(variable, value));
        self.declare(name, meaning(variable))
    }

    fn repetition(&mut self, syntax::Loop { over, dim, index, body }: &mut syntax::Loop) -> Result<()> {
        let (span, outer) = (self.span, self.loops.len());
        // A body that uses the stream itself runs for all the inner dimensions too.
        let is_flat =
            body.iter().all(|it| !matches!(it.kind, Kind::WhilePresent(_))) && body.iter().any(|it| it.mentions(over));
        for inner in 0..=dim.filter(|_| is_flat).unwrap_or(0) {
            let count = self.count(over, dim.map(|dim| dim - inner))?;
            let variable = self.variable(index.as_deref().unwrap_or("index"), Type::INDEX);
            self.loops.push(Level { index: variable, count });
            self.blocks.push(Block::default());
            index
                .iter()
                .filter(|_| inner == 0)
                .try_for_each(|name| self.declare(name, Meaning::Constant(variable, None)))?;
        }
        if self.loops.len() > MOST_DEPTH {
            return Err(too_deep(span));
        }
        body.iter_mut().try_for_each(|statement| self.statement(statement))?;
        self.span = span;
        while let Some(Level { index, count }) = self.loops.pop_if(|_| self.blocks.len() > outer + 1) {
            let Block { mut steps, names } = self.blocks.pop().unwrap_or_default();
            names.iter().for_each(|name| _ = self.names.remove(name));
            if steps.iter().all(Step::is_straight) {
                steps.sort_by_key(|step| !matches!(step.action, Action::Read(..)));
            }
            self.emit(Action::Loop(Loop { index, count: count.to_expr(), body: steps }));
        }
        Ok(())
    }
}
