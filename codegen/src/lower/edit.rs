//! Reading and changing operations that exist already.

use std::iter::successors;

use melior::{
    IrRewriter,
    ir::{
        Attribute, BlockLike, RegionLike,
        attribute::{FlatSymbolRefAttribute, IntegerAttribute, StringAttribute},
        operation::{OperationLike, OperationMutLike, OperationRefMut, OperationResult},
    },
};

use crate::builder::{BlockRef, Builder, Op, Value};

pub fn name(operation: Op) -> String {
    operation.name().as_string_ref().as_str().unwrap_or_default().to_owned()
}

pub fn is(operation: Op, name: &str) -> bool {
    operation.name().as_string_ref().as_str() == Ok(name)
}

/// The name of the function or global that `operation` defines or declares.
pub fn symbol(operation: Op<'_>) -> Option<&str> {
    Some(StringAttribute::try_from(operation.attribute("sym_name").ok()?).ok()?.value())
}

pub fn calls(operation: Op, function: &str) -> bool {
    let callee = operation.attribute("callee").and_then(FlatSymbolRefAttribute::try_from);
    callee.is_ok_and(|callee| callee.value() == function)
}

/// The operation of which `value` is a result.
pub fn definition(value: Value<'_>) -> Option<Op<'_>> {
    Some(OperationResult::try_from(value).ok()?.owner())
}

/// The attribute that `value` equals, if it is a constant.
pub fn constant(value: Value<'_>) -> Option<Attribute<'_>> {
    definition(value).filter(|&operation| is(operation, "arith.constant"))?.attribute("value").ok()
}

pub fn integer(value: Value) -> Option<i64> {
    Some(IntegerAttribute::try_from(constant(value)?).ok()?.value())
}

/// `value`, and the values that the operations of `block` compute it from.
pub fn sources<'c>(block: BlockRef<'c>, value: Value<'c>) -> Vec<Value<'c>> {
    children(block).into_iter().rev().fold(vec![value], |mut used, operation| {
        if operation.results().any(|result| used.contains(&result.into())) {
            used.extend(operation.operands());
        }
        used
    })
}

pub fn children(block: BlockRef<'_>) -> Vec<Op<'_>> {
    successors(block.first_operation(), |operation| operation.next_in_block()).collect()
}

pub fn blocks(operation: Op<'_>) -> Vec<BlockRef<'_>> {
    operation.regions().flat_map(|region| successors(region.first_block(), |block| block.next_in_region())).collect()
}

/// The operations in `block` at any depth, each before those that it holds.
pub fn descendants(block: BlockRef<'_>) -> Vec<Op<'_>> {
    let with_descendants =
        |operation| [operation].into_iter().chain(blocks(operation).into_iter().flat_map(descendants));
    children(block).into_iter().flat_map(with_descendants).collect()
}

#[allow(unsafe_code)]
pub fn mutable(operation: Op<'_>) -> OperationRefMut<'_, '_> {
    // SAFETY: the handle is that of a live operation, and neither kind of handle is a Rust reference into it.
    unsafe { OperationRefMut::from_raw(operation.to_raw()) }
}

pub fn move_to_start(operation: Op, block: BlockRef) {
    if let Some(first) = block.first_operation().filter(|first| first.to_raw().ptr != operation.to_raw().ptr) {
        mutable(operation).move_before(first);
    }
}

pub fn replace_uses<'c>(block: BlockRef<'c>, old: Value<'c>, new: Value<'c>) {
    for user in descendants(block) {
        for (position, _) in user.operands().enumerate().filter(|(_, operand)| *operand == old) {
            mutable(user).set_operand(position, new);
        }
    }
}

/// Puts `values` in place of the operation's results, and erases it.
pub fn replace(operation: Op, values: &[Value]) {
    IrRewriter::from_op(operation).as_rewriter_base().replace_op_with_values(operation, values);
}

/// Nothing may use the operation's results, or its handle, afterwards.
pub fn erase(operation: Op) {
    IrRewriter::from_op(operation).as_rewriter_base().erase_op(operation);
}

/// Moves the operations of `source` to the end of `builder`'s block, with `arguments` in place of its own. Gives the
/// operands of its terminator, which is dropped.
pub fn splice<'c>(builder: Builder<'c>, source: BlockRef<'c>, arguments: &[Value<'c>]) -> Vec<Value<'c>> {
    let terminator = source.terminator();
    IrRewriter::new(builder.context).as_rewriter_base().merge_blocks(source, builder.block(), arguments);
    let yielded = terminator.iter().flat_map(|terminator| terminator.operands()).collect();
    terminator.into_iter().for_each(erase);
    yielded
}
