//! From the program form of an actor to `scf`, `arith` and plain pointers, with kernels in place of their loops.
//!
//! A local variable is on the stack, where LLVM finds it again. The state is reached through `dpn` operations.

mod expression;
mod kernels;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use melior::ir::{BlockLike, Region, Type, r#type::TupleType};
use raise_dpn::{Actor, Lifetime};
use raise_passes::FloatMode;
use raise_scop::program::{Function, Loop, Stmt, StmtKind, walk};
use raise_scop::{self as scop, Expr, VarId};

use super::declarations::Declarations;
use super::{layout, names};
use crate::builder::{Builder, Value, results, types};
use crate::dpn::Replacement;

/// What the functions of one actor share.
pub(super) struct Unit<'a, 'c> {
    pub actor: &'a Actor,
    pub symbol: &'a str,
    pub replacements: &'a [Replacement<'a>],
    /// Whether the call ends when a kernel declines, since the tokens may not be on the host.
    pub is_tentative: bool,
    pub mode: FloatMode,
    pub declarations: &'a Declarations<'c>,
    /// The symbol of each variable that is state or constant.
    pub symbols: HashMap<VarId, String>,
    /// The positions of the functions by their names.
    pub functions: HashMap<&'a str, usize>,
}

/// The code of a function, which still lacks its terminator.
pub(super) struct Body<'c> {
    pub region: Region<'c>,
    pub end: Builder<'c>,
    pub parameters: Vec<Type<'c>>,
    pub result: Option<Value<'c>>,
}

/// A function under construction.
struct Frame<'a, 'c> {
    unit: &'a Unit<'a, 'c>,
    /// The end of its first block. An operation is inserted after its regions are built, so this is before them.
    top: Builder<'c>,
    /// The parameters that are never assigned.
    values: HashMap<VarId, Value<'c>>,
    places: RefCell<HashMap<VarId, Value<'c>>>,
    constants: RefCell<HashMap<String, Value<'c>>>,
    replacements: Vec<&'a Replacement<'a>>,
}

/// Unlike in a kernel, an address is a pointer, so that LLVM knows what it may reach.
pub(super) fn value_type(b: Builder, ty: scop::Type) -> Type {
    if ty == scop::Type::Pointer { b.pointer_type() } else { layout::scalar_type(b, ty) }
}

impl<'c> Unit<'_, 'c> {
    pub fn function_symbol(&self, function: &Function) -> String {
        format!("{}::{}", self.symbol, function.name)
    }

    pub fn body(&self, b: Builder<'c>, position: usize) -> Body<'c> {
        let (function, program) = (&self.actor.program.functions[position], &self.actor.program);
        let (region, top, _) = b.region(&[]);
        let (values, places, constants) = Default::default();
        let replacements = kernels::placeable(self, position);
        let mut frame = Frame { unit: self, top, values, places, constants, replacements };
        let assigned: BTreeSet<VarId> = walk(&function.body).filter_map(Stmt::target).collect();
        let mut parameters = Vec::new();
        for &parameter in &function.parameters {
            let ty = frame.type_of(parameter);
            let value = top.block().add_argument(ty, names::location(top, &program.variable(parameter).name));
            parameters.push(ty);
            if assigned.contains(&parameter) {
                frame.assign(top, parameter, value);
            } else {
                frame.values.insert(parameter, value);
            }
        }
        let (body, result) = match &function.body[..] {
            [body @ .., Stmt { kind: StmtKind::Return(result), .. }] => (body, result.as_ref()),
            body => (body, None),
        };
        frame.list(top, body);
        Body { result: result.map(|result| frame.value(top, result)), region, end: top, parameters }
    }
}

impl<'c> Frame<'_, 'c> {
    fn list(&self, b: Builder<'c>, body: &[Stmt]) {
        self.list_within(b, body, usize::MAX);
    }

    /// Only a kernel for at most `most` sites may start at the first statement.
    fn list_within(&self, b: Builder<'c>, mut body: &[Stmt], mut most: usize) {
        while let Some(first) = body.first() {
            let taken = match self.replacement_at(body, most) {
                Some((replacement, sites)) => {
                    let declined = self.try_kernel(b, replacement);
                    b.if_then(declined, |b| match self.unit.is_tentative {
                        true => _ = self.unit.declarations.call(b, "__raise1_dpn_abandon", &[], &[]),
                        false => self.list_within(b, &body[..sites], sites - 1),
                    });
                    sites
                }
                None => {
                    self.statement(b, first);
                    1
                }
            };
            (body, most) = (&body[taken..], usize::MAX);
        }
    }

    fn statement(&self, b: Builder<'c>, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Declare(_) => {}
            StmtKind::Assign { variable, value } => self.assign(b, *variable, self.value(b, value)),
            StmtKind::Store { address, value } => b.store(self.value(b, value), self.value(b, address)),
            StmtKind::If { condition, then, otherwise } if otherwise.is_empty() => {
                b.if_then(self.value(b, condition), |b| self.list(b, then));
            }
            StmtKind::If { condition, then, otherwise } => {
                b.if_else(self.value(b, condition), |b| self.list(b, then), |b| self.list(b, otherwise));
            }
            StmtKind::Loop(repeated) => self.repeat(b, repeated),
            StmtKind::Site(body) => self.list(b, body),
            StmtKind::Call { result, function, arguments } => self.call(b, *result, function, arguments),
            StmtKind::Block { .. }
            | StmtKind::Exit(_)
            | StmtKind::Return(_)
            | StmtKind::Label(_)
            | StmtKind::Goto(_)
            | StmtKind::Opaque { .. } => {
                unreachable!("the control of an actor is structured")
            }
        }
    }

    fn repeat(&self, b: Builder<'c>, Loop { header, condition, body, runs_once }: &Loop) {
        let ((test, before, _), (rest, after, _)) = (b.region(&[]), b.region(&[]));
        self.list(before, header);
        self.list(if *runs_once { before } else { after }, body);
        before.op("scf.condition").operands(&[self.value(before, condition)]).build();
        after.op("scf.yield").build();
        b.op("scf.while").region(test).region(rest).build();
    }

    fn call(&self, b: Builder<'c>, result: Option<VarId>, function: &str, arguments: &[Expr]) {
        let arguments: Vec<_> = arguments.iter().map(|argument| self.value(b, argument)).collect();
        let returned = match self.unit.functions.get(function) {
            Some(&position) => {
                let callee = &self.unit.actor.program.functions[position];
                let ty = callee.body.last().and_then(|last| match &last.kind {
                    StmtKind::Return(value) => Some(value_type(b, value.as_ref()?.ty)),
                    _ => None,
                });
                let tuple = TupleType::new(b.context, &types(&arguments)).into();
                let tuple = b.op("builtin.unrealized_conversion_cast").operands(&arguments).value(tuple);
                let call = b.op("dpn.call").attribute("callee", b.symbol(&self.unit.function_symbol(callee)));
                results(call.operands(&[tuple]).results(ty.as_slice()).build()).pop()
            }
            None => self.unit.declarations.call_foreign(b, function, &arguments, result.map(|it| self.type_of(it))),
        };
        if let Some((variable, value)) = result.zip(returned) {
            self.assign(b, variable, value);
        }
    }

    fn type_of(&self, variable: VarId) -> Type<'c> {
        value_type(self.top, self.unit.actor.program.variable(variable).ty.unwrap_or(scop::Type::Pointer))
    }

    /// The symbol of a variable that is part of the state.
    fn state(&self, variable: VarId) -> Option<&str> {
        let memory = self.unit.actor.memory.get(&variable)?;
        (memory.lifetime == Lifetime::State).then(|| self.unit.symbols[&variable].as_str())
    }

    fn read(&self, b: Builder<'c>, variable: VarId) -> Value<'c> {
        match (self.values.get(&variable), self.state(variable)) {
            (Some(&value), _) => value,
            (_, Some(symbol)) => {
                b.op("dpn.dereference").attribute("variable", b.symbol(symbol)).value(self.type_of(variable))
            }
            _ => b.load(self.address(b, variable), self.type_of(variable)),
        }
    }

    fn assign(&self, b: Builder<'c>, variable: VarId, value: Value<'c>) {
        match self.state(variable) {
            Some(symbol) => _ = b.op("dpn.store").attribute("variable", b.symbol(symbol)).operands(&[value]).build(),
            None => b.store(value, self.address(b, variable)),
        }
    }

    fn address(&self, b: Builder<'c>, variable: VarId) -> Value<'c> {
        let (element, length) = match self.unit.actor.memory.get(&variable) {
            Some(memory) => match memory.lifetime {
                Lifetime::State => {
                    let symbol = b.symbol(&self.unit.symbols[&variable]);
                    return b.op("dpn.address").attribute("variable", symbol).value(b.pointer_type());
                }
                Lifetime::Constant => return b.address_of(&self.unit.symbols[&variable]),
                Lifetime::Local => (value_type(b, memory.element), memory.length as i64),
            },
            None => (self.type_of(variable), 1),
        };
        let name = &self.unit.actor.program.variable(variable).name;
        *self
            .places
            .borrow_mut()
            .entry(variable)
            .or_insert_with(|| names::give(b, self.top.allocate(element, length), name))
    }
}
