//! Calls of the program's own functions, and of those of the C library that manage memory.

use std::mem;

use raise_scop::program::Function;
use raise_scop::{BinaryOp, Comparison, Expr, Type, VarId};

use super::control::{EXIT, RETURN};
use super::{INT, Slot, Translator};
use crate::graph::{Input, Kind, Operator};
use crate::value::Arithmetic;
use crate::{Error, Result};

/// A longer copy or fill is a loop.
const MOST_UNROLLED: u64 = 4;

impl<'a> Translator<'a> {
    pub(super) fn call(&mut self, name: &str, arguments: &[Expr], result: Option<VarId>) -> Result<()> {
        let arguments = arguments.iter().map(|it| self.expression(it)).collect::<Result<Vec<_>>>()?;
        let value = match self.functions.get(name) {
            Some(function) => self.own_call(function, &arguments)?,
            None => self.library_call(name, &arguments)?,
        };
        result.map_or(Ok(()), |result| self.assign(result, value.unwrap_or(Input::int(Type::INDEX, 0))))
    }

    pub(super) fn unknown(&self, function: &str) -> Error {
        self.refusal(match function.trim_start_matches('_') {
            jump @ ("setjmp" | "sigsetjmp" | "longjmp" | "siglongjmp") => format!("`{jump}` is not supported"),
            _ if self.functions.contains_key(function) => format!("this call of `{function}` is not supported"),
            _ => format!("the external function `{function}` is not supported"),
        })
    }

    fn own_call(&mut self, function: &'a Function, arguments: &[Input]) -> Result<Option<Input>> {
        if self.callers.contains(&function.name.as_str()) {
            return Err(self.refusal(format!("the recursive call of `{}` is not supported", function.name)));
        }
        let (outer, line) = (self.draft.region, self.draft.line);
        let call = self.draft.graph.open(Kind::Call, outer);
        self.draft.region = call;
        let result = self.run_body(function, arguments)?;
        (self.draft.region, self.draft.line) = (outer, line);
        self.state.values.values_mut().for_each(|value| *value = self.draft.exit(call, *value));
        Ok(result.map(|value| self.draft.exit(call, value)))
    }

    pub(super) fn run_body(&mut self, function: &'a Function, arguments: &[Input]) -> Result<Option<Input>> {
        // One that could not be parsed has no parameters, and its body says why.
        if arguments.len() < function.parameters.len() {
            return Err(self.refusal(format!("`{}` gets too few arguments", function.name)));
        }
        let (state, locals) = (mem::take(&mut self.state), mem::take(&mut self.locals));
        self.callers.push(&function.name);
        function.parameters.iter().zip(arguments).try_for_each(|(&parameter, &value)| self.assign(parameter, value))?;
        self.list(&function.body)?;
        self.callers.pop();
        self.land(RETURN);
        let mut end = mem::replace(&mut self.state, state);
        self.locals = locals;
        if let Some((_, &line)) = end.targets.iter().find(|&(&target, _)| target != EXIT) {
            self.draft.line = line;
            return Err(self.refusal("a jump into an expression is not supported"));
        }
        // Only an `exit` outlasts the function.
        self.state.targets.append(&mut end.targets);
        self.state.values.extend([Slot::Jump, Slot::Status].iter().filter_map(|slot| end.values.remove_entry(slot)));
        Ok(end.values.get(&Slot::Returned).copied())
    }

    fn library_call(&mut self, name: &str, arguments: &[Input]) -> Result<Option<Input>> {
        let types = arguments.iter().map(|&it| self.draft.type_of(it)).collect::<Vec<_>>();
        let mut integer = |position: usize| self.draft.convert(arguments[position], Type::INDEX);
        match (name.trim_start_matches("__builtin_"), &types[..]) {
            ("realloc", [Type::Pointer, Type::Int { .. }]) => {
                let inputs = [arguments[0], integer(1)];
                self.remembered.clear();
                return Ok(Some(self.draft.add(Operator::Allocate, Some(Type::Pointer), inputs)));
            }
            ("malloc" | "alloca", [_]) => {
                return self.library_call("realloc", &[Input::int(Type::Pointer, 0), arguments[0]]);
            }
            ("free", [_]) => return self.library_call("realloc", &[arguments[0], Input::int(Type::INDEX, 0)]),
            ("exit", [Type::Int { .. }]) => {
                self.state.values.insert(Slot::Status, self.draft.convert(arguments[0], INT));
                self.jump(EXIT);
            }
            ("calloc", [Type::Int { .. }, Type::Int { .. }]) => {
                let (count, size) = (integer(0), integer(1));
                let bytes = self.draft.binary(BinaryOp::Mul, count, size);
                return self.library_call("malloc", &[bytes]);
            }
            ("abort", []) => _ = self.draft.add(Operator::Abort, None, [Input::READY]),
            ("memset", [Type::Pointer, Type::Int { .. }, Type::Int { .. }]) => {
                let bytes = integer(2);
                self.fill(arguments[0], arguments[1], bytes)?;
            }
            ("memcpy", [Type::Pointer, Type::Pointer, Type::Int { .. }]) => {
                let bytes = integer(2);
                self.copy(arguments[0], arguments[1], bytes, false)?;
            }
            ("memmove", [Type::Pointer, Type::Pointer, Type::Int { .. }]) => {
                let bytes = integer(2);
                let is_higher = self.draft.compare(Comparison::Gt, arguments[0], arguments[1]);
                self.branch(is_higher, &mut |this, descends| this.copy(arguments[0], arguments[1], bytes, descends))?;
            }
            _ => return Err(self.unknown(name)),
        }
        Ok(arguments.first().copied())
    }

    fn fill(&mut self, target: Input, byte: Input, bytes: Input) -> Result<()> {
        let ty = self.word_for(bytes);
        let byte = self.draft.convert(byte, Type::Bool.in_memory());
        let byte = self.draft.convert(byte, ty);
        let word = self.draft.binary(BinaryOp::Mul, byte, Input::int(ty, (u64::MAX / 0xff).into()));
        self.each_word(ty, bytes, &mut |this, offset| {
            let address = this.draft.binary(BinaryOp::Add, target, offset);
            this.store(address, word)
        })
    }

    fn copy(&mut self, target: Input, source: Input, bytes: Input, descends: bool) -> Result<()> {
        let ty = self.word_for(bytes);
        let last = self.draft.binary(BinaryOp::Sub, bytes, Input::int(Type::INDEX, ty.size().into()));
        self.each_word(ty, bytes, &mut |this, offset| {
            let offset = if descends { this.draft.binary(BinaryOp::Sub, last, offset) } else { offset };
            let [to, from] = [target, source].map(|it| this.draft.binary(BinaryOp::Add, it, offset));
            let word = this.draft.add(Operator::Load, Some(ty), [from]);
            this.store(to, word)
        })
    }

    /// The widest integer whose size is known to divide so many bytes.
    fn word_for(&self, mut bytes: Input) -> Type {
        while let Some(node) = self.draft.graph.source(bytes) {
            bytes = match node.operator {
                Operator::Arithmetic(Arithmetic::Convert(from)) if from.is_integer() => node.inputs[0],
                Operator::Arithmetic(Arithmetic::Binary(BinaryOp::Mul)) => node.inputs[1],
                _ => break,
            };
        }
        Type::Int { bits: 8 << bytes.bits().map_or(0, |factor| factor.trailing_zeros().min(3)), signed: false }
    }

    fn each_word(
        &mut self,
        ty: Type,
        bytes: Input,
        body: &mut dyn FnMut(&mut Self, Input) -> Result<()>,
    ) -> Result<()> {
        let (size, index) = (u64::from(ty.size()), |value: u64| Input::int(Type::INDEX, value.into()));
        if let Some(bytes) = bytes.bits().filter(|&it| it <= MOST_UNROLLED * size) {
            return (0..bytes / size).try_for_each(|word| body(self, index(word * size)));
        }
        let has_any = self.draft.compare(Comparison::Lt, index(0), bytes);
        self.branch(has_any, &mut |this, has_any| {
            if has_any {
                this.repeat(&[(Slot::Scratch, Type::INDEX)], |this| {
                    let offset = this.value(Slot::Scratch, Type::INDEX);
                    body(this, offset)?;
                    let next = this.draft.binary(BinaryOp::Add, offset, index(size));
                    this.state.values.insert(Slot::Scratch, next);
                    Ok(this.draft.compare(Comparison::Lt, next, bytes))
                })?;
                this.state.values.remove(&Slot::Scratch);
            }
            Ok(())
        })
    }
}
