//! Functions that use the values around them, which become extra parameters.

use std::collections::{HashMap, HashSet};

use melior::{
    dialect::llvm,
    ir::{
        Attribute, BlockLike, Location, Region, RegionLike, Type, TypeLike, ValueLike,
        operation::{OperationLike, OperationMutLike},
        r#type::{FunctionType, MemRefType},
    },
};

use super::{Code, Descriptor, Int};
use crate::{
    builder::{self, BlockRef, Builder, Value},
    lower::edit,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Inlining {
    Allowed,
    /// For a function that is called from several places, or whose loops need all the registers.
    Never,
}

/// A closure. It can be called wherever the values that it captures can be used.
#[derive(Clone)]
pub struct Function<'c> {
    code: Code<'c>,
    name: String,
    captured: Vec<Value<'c>>,
    results: Vec<Type<'c>>,
}

impl<'c> Function<'c> {
    pub fn call(&self, arguments: &[Value<'c>]) -> Vec<Value<'c>> {
        let b = self.code.builder();
        b.call(&self.name, &[arguments, &flatten(b, &self.captured)].concat(), &self.results)
    }
}

impl<'c> Code<'c> {
    /// Defines a closure with parameters of the types of `like`. The memory at each pointer in `like` is not written
    /// through another while the closure runs, nor read through another if the closure writes it.
    pub fn function(
        self,
        role: &str,
        inlining: Inlining,
        like: &[Value<'c>],
        body: impl FnOnce(&[Value<'c>]),
    ) -> Function<'c> {
        self.function_over(like, role, inlining, like, |parameters| {
            body(parameters);
            Vec::new()
        })
    }

    /// As [`Self::function`], with results, and with that promise only for `exclusive`, be they in `like` or captured.
    pub fn function_over(
        self,
        exclusive: &[Value<'c>],
        role: &str,
        inlining: Inlining,
        like: &[Value<'c>],
        body: impl FnOnce(&[Value<'c>]) -> Vec<Value<'c>>,
    ) -> Function<'c> {
        let b = self.builder();
        let (region, inside, parameters) = b.region(&builder::types(like));
        let returned = self.at(inside, || body(&parameters));
        inside.op("func.return").operands(&returned).build();

        let block = inside.block();
        let captured = capture(inside, |_, types| {
            types.iter().map(|&ty| block.add_argument(ty, Location::unknown(b.context))).collect()
        });
        // A view that was made outside is a second way to the memory of an exclusive value.
        let is_view = |&value: &Value<'c>| is_address(b, value.r#type()) && !is_root(value);
        let own = like.iter().map(|value| (value.r#type(), exclusive.contains(value)));
        let exclusive = if captured.iter().any(is_view) { &[] } else { exclusive };
        let promises = own.chain(captured.iter().flat_map(|value| {
            flat_types(b, value.r#type()).into_iter().map(move |ty| (ty, exclusive.contains(value)))
        }));
        let [unaliased, plain] = ["{llvm.noalias}", "{}"].map(|text| b.parse_attribute(text));
        let promises: Vec<_> =
            promises.map(|(ty, promised)| if promised && ty == b.pointer_type() { unaliased } else { plain }).collect();

        let results = builder::types(&returned);
        let name = self.define(role, inlining, region, &results, &[("arg_attrs", b.array(&promises))]);
        Function { code: self, name, captured, results }
    }

    /// Runs `task` on the runtime's threads. It takes each index in `0..count`, and the number of the worker.
    pub fn in_parallel(self, role: &str, count: Int<'c>, task: impl FnOnce(Int<'c>, Int<'c>)) {
        let b = self.builder();
        let signature = [b.pointer_type(), b.integer_type(64), b.integer_type(64)];
        let (region, inside, parameters) = b.region(&signature);
        self.at(inside, || task(self.int(parameters[1]), self.int(parameters[2])));
        inside.op("func.return").build();

        let frame_type = |types: &[Type<'c>]| llvm::r#type::r#struct(b.context, types, false);
        let captured = capture(inside, |start, types| {
            let frame = self.at(start, || self.pointer(parameters[0], frame_type(types)).load(1, 1));
            (0..).zip(types).map(|(position, &ty)| start.field(frame, &[position], ty)).collect()
        });
        let name = self.define(role, Inlining::Allowed, region, &[], &[]);

        let fields = flatten(b, &captured);
        let frame = self.stack(frame_type(&builder::types(&fields)), 1);
        let empty = b.op("llvm.mlir.poison").value(frame.element);
        frame.store((0..).zip(fields).fold(empty, |whole, (at, field)| b.with_field(whole, &[at], field)), 1);
        let ty = FunctionType::new(b.context, &signature, &[]).into();
        let task = b.op("func.constant").attribute("value", b.symbol(&name)).value(ty);
        let task = b.cast("builtin.unrealized_conversion_cast", task, b.pointer_type());
        self.runtime("parallel", &[task, frame.address, count.value()], &[]);
    }

    fn define(
        self,
        role: &str,
        inlining: Inlining,
        region: Region<'c>,
        results: &[Type<'c>],
        attributes: &[(&str, Attribute<'c>)],
    ) -> String {
        let (b, number) = (self.0.module, self.0.functions.replace(self.0.functions.get() + 1));
        let name = format!("{role}.{}.{number}", self.isa().name());
        let pair = |key, value| b.array(&[b.string(key), b.string(value)]);
        let mut for_llvm = vec![b.string("mustprogress"), pair("target-features", self.isa().features())];
        for_llvm.push(pair("tune-cpu", self.0.cpu.unwrap_or("generic")));
        for_llvm.extend((inlining == Inlining::Never).then(|| b.string("noinline")));

        let block = region.first_block().expect("a closure has a block");
        hoist_stack_memory(block);
        let attributes = [attributes, &[b.private(), ("passthrough", b.array(&for_llvm))]].concat();
        b.function_of(&name, &builder::types(&builder::arguments(block)), results, &attributes, region);
        name
    }
}

/// Makes the block of `inside` use nothing from outside, and gives the values that it used, less the constants.
/// `receive` supplies their [`flatten`]ed forms at the start of the block.
fn capture<'c>(
    inside: Builder<'c>,
    receive: impl FnOnce(Builder<'c>, &[Type<'c>]) -> Vec<Value<'c>>,
) -> Vec<Value<'c>> {
    let key = |value: Value| value.to_raw().ptr;
    let operations = edit::descendants(inside.block());
    let blocks = operations.iter().flat_map(|&operation| edit::blocks(operation)).chain([inside.block()]);
    let defined = operations.iter().flat_map(|&operation| builder::results(operation));
    let mut seen: HashSet<_> = defined.chain(blocks.flat_map(builder::arguments)).map(key).collect();
    let used = operations.iter().flat_map(|operation| operation.operands());
    let free = used.filter(|&value| seen.insert(key(value)));

    let start = inside.at_start(inside.block());
    let mut copies = HashMap::new();
    let mut captured = Vec::new();
    for value in free {
        match edit::constant(value) {
            Some(constant) => drop(copies.insert(key(value), start.constant(value.r#type(), constant))),
            None => captured.push(value),
        }
    }
    let types: Vec<_> = captured.iter().flat_map(|value| flat_types(start, value.r#type())).collect();
    let mut received = receive(start, &types).into_iter();
    for &value in &captured {
        let parts: Vec<_> = received.by_ref().take(flat_types(start, value.r#type()).len()).collect();
        let whole = match MemRefType::try_from(value.r#type()) {
            Ok(ty) => Descriptor::assemble(start, ty, &parts),
            Err(_) => start.cast("arith.index_cast", parts[0], value.r#type()),
        };
        copies.insert(key(value), whole);
    }
    for &operation in &operations {
        for (position, operand) in operation.operands().enumerate() {
            if let Some(&copy) = copies.get(&key(operand)) {
                edit::mutable(operation).set_operand(position, copy);
            }
        }
    }
    captured
}

/// `values` in LLVM's types. MLIR can pass a memref whole, but then forgets that nothing aliases it.
fn flatten<'c>(b: Builder<'c>, values: &[Value<'c>]) -> Vec<Value<'c>> {
    let parts = |&value: &Value<'c>| match Descriptor::of(b, value) {
        Some(descriptor) => descriptor.fields(),
        None => vec![b.cast("arith.index_cast", value, flat_types(b, value.r#type())[0])],
    };
    values.iter().flat_map(parts).collect()
}

fn flat_types<'c>(b: Builder<'c>, ty: Type<'c>) -> Vec<Type<'c>> {
    match MemRefType::try_from(ty) {
        Ok(memref) => Descriptor::field_types(b, memref),
        Err(_) => vec![if ty.is_index() { b.integer_type(64) } else { ty }],
    }
}

fn is_address<'c>(b: Builder<'c>, ty: Type<'c>) -> bool {
    ty.is_mem_ref() || ty == b.pointer_type()
}

fn is_root(value: Value) -> bool {
    edit::definition(value).is_none_or(|operation| edit::is(operation, "memref.alloca"))
}

/// Anywhere but in a function's first block, an allocation takes more stack each time that it runs.
fn hoist_stack_memory(entry: BlockRef) {
    for operation in edit::descendants(entry) {
        let allocates = edit::is(operation, "memref.alloca") || edit::is(operation, "llvm.alloca");
        if allocates && operation.operands().all(|size| edit::constant(size).is_some()) {
            edit::move_to_start(operation, entry);
            operation.operands().filter_map(edit::definition).for_each(|size| edit::move_to_start(size, entry));
        }
    }
}
