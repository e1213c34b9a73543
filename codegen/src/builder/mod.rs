//! A cursor that builds MLIR, over melior.
//!
//! Building never fails: a mistake is found by [`verify`]. Handles borrow the context and not the module that owns what
//! they name, so none may be kept after its module is dropped or a pass has run.

mod arithmetic;
mod control;
mod memory;
mod types;

use std::{cell::RefCell, rc::Rc};

use melior::{
    Context,
    diagnostic::DiagnosticSeverity,
    dialect::DialectRegistry,
    ir::{
        Attribute, Block, BlockLike, Identifier, Location, Module, Operation, Region, RegionLike, Type,
        operation::{OperationBuilder, OperationLike},
    },
    utility,
};

pub(crate) use self::{arithmetic::Comparison, control::types};
use crate::Error;

pub(crate) type Value<'c> = melior::ir::Value<'c, 'c>;
pub(crate) type Op<'c> = melior::ir::OperationRef<'c, 'c>;
pub(crate) type BlockRef<'c> = melior::ir::BlockRef<'c, 'c>;

/// A context with the dialects that kernels are written in and lowered through.
pub(crate) fn context() -> Context {
    let registry = DialectRegistry::new();
    utility::register_all_dialects(&registry);
    let context = Context::new_with_registry(&registry, false);
    for dialect in ["affine", "arith", "cf", "func", "gpu", "linalg", "llvm", "math", "memref", "scf", "vector"] {
        context.get_or_load_dialect(dialect);
    }
    context
}

/// An empty module, and a cursor at its end.
pub(crate) fn module(context: &Context) -> (Module<'_>, Builder<'_>) {
    let module = Module::new(Location::unknown(context));
    let builder = Builder::in_module(context, &module);
    (module, builder)
}

/// Checks `module`, which `stage` made, as in "emitting".
pub(crate) fn verify(context: &Context, module: &Module, stage: &'static str) -> Result<(), Error> {
    diagnose(context, stage, || module.as_operation().verify().then_some(()))
}

/// Runs `action`, and if it gives nothing, makes an error of what MLIR would have printed.
pub(crate) fn diagnose<T>(
    context: &Context,
    stage: &'static str,
    action: impl FnOnce() -> Option<T>,
) -> Result<T, Error> {
    let messages = Rc::new(RefCell::new(Vec::new()));
    let sink = Rc::clone(&messages);
    let handler = context.attach_diagnostic_handler(move |diagnostic| {
        if matches!(diagnostic.severity(), DiagnosticSeverity::Error) {
            sink.borrow_mut().push(diagnostic.to_string());
        }
        true
    });
    let result = action();
    context.detach_diagnostic_handler(handler);
    result.ok_or_else(|| Error::Invalid { stage, diagnostics: messages.borrow().join("; ") })
}

/// The first block of an operation's first region.
pub(crate) fn body<'c>(operation: &Operation<'c>) -> Option<BlockRef<'c>> {
    OperationLike::<'c, 'c>::first_region(operation)?.first_block()
}

pub(crate) fn arguments(block: BlockRef<'_>) -> Vec<Value<'_>> {
    (0..block.argument_count()).filter_map(|position| Some(block.argument(position).ok()?.into())).collect()
}

pub(crate) fn results(operation: Op<'_>) -> Vec<Value<'_>> {
    operation.results().map(Value::from).collect()
}

/// A place where operations are inserted, each after the last.
#[derive(Clone, Copy)]
pub(crate) struct Builder<'c> {
    pub context: &'c Context,
    block: BlockRef<'c>,
    /// The end of the block, if there is none.
    before: Option<Op<'c>>,
    location: Location<'c>,
}

impl<'c> Builder<'c> {
    pub fn in_module(context: &'c Context, module: &Module<'c>) -> Self {
        let block = body(&module.as_operation()).expect("a module has a block");
        Self { context, block, before: None, location: Location::unknown(context) }
    }

    pub fn at_end(self, block: BlockRef<'c>) -> Self {
        Self { block, before: None, ..self }
    }

    pub fn at_start(self, block: BlockRef<'c>) -> Self {
        Self { block, before: block.first_operation(), ..self }
    }

    pub fn before(self, operation: Op<'c>) -> Self {
        Self { block: operation.block().expect("the operation is in a block"), before: Some(operation), ..self }
    }

    pub fn block(self) -> BlockRef<'c> {
        self.block
    }

    /// Starts any operation, as in `b.op("arith.negf").operands(&[x]).value(ty)`.
    pub fn op(self, name: &str) -> Pending<'c> {
        // The state keeps a pointer to the name, so the context must own it.
        let name = Identifier::new(self.context, name);
        let state = OperationBuilder::new(name.as_string_ref().as_str().unwrap_or_default(), self.location);
        Pending { builder: self, state }
    }

    pub fn insert(self, operation: Operation<'c>) -> Op<'c> {
        match self.before {
            Some(next) => self.block.insert_operation_before(next, operation),
            None => self.block.append_operation(operation),
        }
    }

    /// A region with one empty block, a cursor in that block, and the block's arguments.
    pub fn region(self, parameters: &[Type<'c>]) -> (Region<'c>, Self, Vec<Value<'c>>) {
        let region = Region::new();
        let (inside, arguments) = self.append_block(&region, parameters);
        (region, inside, arguments)
    }

    /// Adds an empty block to `region`, and gives a cursor in it and its arguments.
    pub fn append_block(self, region: &Region<'c>, parameters: &[Type<'c>]) -> (Self, Vec<Value<'c>>) {
        let parameters: Vec<_> = parameters.iter().map(|&ty| (ty, self.location)).collect();
        let block = region.append_block(Block::new(&parameters));
        (self.at_end(block), arguments(block))
    }
}

/// An operation that is being described.
#[must_use = "nothing is inserted until `build` or `value`"]
pub(crate) struct Pending<'c> {
    builder: Builder<'c>,
    state: OperationBuilder<'c>,
}

impl<'c> Pending<'c> {
    pub fn operands(self, operands: &[Value<'c>]) -> Self {
        Self { state: self.state.add_operands(operands), ..self }
    }

    /// The operands of an operation that has several lists of them.
    pub fn segments(self, segments: &[&[Value<'c>]]) -> Self {
        let sizes: Vec<_> = segments.iter().map(|segment| segment.len() as i32).collect();
        let sizes = self.builder.i32_array(&sizes);
        self.operands(&segments.concat()).attribute("operandSegmentSizes", sizes)
    }

    pub fn results(self, types: &[Type<'c>]) -> Self {
        Self { state: self.state.add_results(types), ..self }
    }

    pub fn attribute(self, name: &str, value: impl Into<Attribute<'c>>) -> Self {
        let name = Identifier::new(self.builder.context, name);
        Self { state: self.state.add_attributes(&[(name, value.into())]), ..self }
    }

    pub fn attributes(self, attributes: &[(&str, Attribute<'c>)]) -> Self {
        attributes.iter().fold(self, |pending, &(name, value)| pending.attribute(name, value))
    }

    pub fn region(self, region: Region<'c>) -> Self {
        Self { state: self.state.add_regions([region]), ..self }
    }

    pub fn successors(self, blocks: &[BlockRef<'c>]) -> Self {
        let blocks: Vec<&Block> = blocks.iter().map(|block| &**block).collect();
        Self { state: self.state.add_successors(&blocks), ..self }
    }

    pub fn build(self) -> Op<'c> {
        self.builder.insert(self.state.build().expect("only type inference can fail, and none is asked for"))
    }

    /// Builds the operation with one result.
    pub fn value(self, ty: Type<'c>) -> Value<'c> {
        results(self.results(&[ty]).build())[0]
    }
}
