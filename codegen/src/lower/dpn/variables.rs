//! Lays out an actor's state, and passes it to each of its functions.
//!
//! The scalars come first, and travel apart from the arrays. So LLVM knows that no subscript reaches one, and keeps
//! them in registers from one firing to the next.

use std::collections::HashMap;

use itertools::Itertools;
use melior::ir::operation::{OperationLike, OperationMutLike};
use melior::ir::r#type::{FunctionType, RankedTensorType};
use melior::ir::{AttributeLike, BlockLike, Location, ShapedTypeLike, ValueLike};

use super::OWNER;
use super::read::{Actor, bytes, reference};
use crate::builder::{self, Builder, Op, Value};
use crate::lower::code::CACHE_LINE;
use crate::lower::edit;

/// The number of the current state comes before the variables.
const STATE_NUMBER_BYTES: i64 = 8;

pub struct Layout<'c> {
    /// Whether each variable is an array, and its offset among those or among the scalars.
    places: HashMap<&'c str, (bool, i64)>,
    /// Multiples of a cache line.
    pub scalar_bytes: i64,
    pub array_bytes: i64,
}

/// The addresses of the scalars and of the arrays.
pub type Bases<'c> = [Value<'c>; 2];

fn aligned(offset: i64, alignment: i64) -> i64 {
    (offset + alignment - 1) / alignment * alignment
}

impl<'c> Layout<'c> {
    pub fn of(actor: &Actor<'c>) -> Self {
        let (mut places, mut ends) = (HashMap::new(), [STATE_NUMBER_BYTES, 0]);
        for variable in &actor.variables {
            let (is_array, size) = (variable.length.is_some(), bytes(variable.element) * variable.length.unwrap_or(1));
            let end = &mut ends[usize::from(is_array)];
            let start = aligned(*end, if size >= CACHE_LINE { CACHE_LINE } else { bytes(variable.element) });
            places.insert(variable.name, (is_array, start));
            *end = start + size;
        }
        let [scalar_bytes, array_bytes] = ends.map(|end| aligned(end, CACHE_LINE));
        Self { places, scalar_bytes, array_bytes }
    }

    fn address(&self, b: Builder<'c>, bases: Bases<'c>, variable: &str) -> Value<'c> {
        let (is_array, offset) = self.places[variable];
        b.moved_by(bases[usize::from(is_array)], offset)
    }

    /// Gives a function the [`Bases`] as its last parameters, and replaces the operations that need them.
    pub fn pass_to(&self, b: Builder<'c>, function: Op<'c>) {
        let Some(entry) = builder::body(&function) else { return };
        let bases = [(); 2].map(|()| entry.add_argument(b.pointer_type(), Location::unknown(b.context)));
        let results = entry.terminator().iter().flat_map(|end| end.operands()).collect_vec();
        let ty = FunctionType::new(b.context, &builder::types(&builder::arguments(entry)), &builder::types(&results));
        edit::mutable(function).set_attribute("function_type", b.type_attribute(ty));
        edit::mutable(function).remove_attribute(OWNER).ok();

        for operation in edit::descendants(entry) {
            let b = b.before(operation);
            let address = || self.address(b, bases, reference(operation, "variable").unwrap_or_default());
            let (operands, results) = (operation.operands().collect_vec(), builder::results(operation));
            match edit::name(operation).as_str() {
                "dpn.address" => edit::replace(operation, &[address()]),
                "dpn.dereference" => edit::replace(operation, &[b.load(address(), results[0].r#type())]),
                "dpn.store" => {
                    b.store(operands[0], address());
                    edit::erase(operation);
                }
                "dpn.call" => {
                    let tuple = edit::definition(operands[0]);
                    let arguments = tuple.iter().flat_map(|tuple| tuple.operands()).chain(bases).collect_vec();
                    let callee = reference(operation, "callee").unwrap_or_default();
                    edit::replace(operation, &b.call(callee, &arguments, &builder::types(&results)));
                    tuple.into_iter().for_each(edit::erase);
                }
                _ => {}
            }
        }
    }

    /// Gives the variables their first values, from constants that are defined in `module`.
    pub fn initialise(&self, module: Builder<'c>, b: Builder<'c>, actor: &Actor<'c>, bases: Bases<'c>) {
        for (variable, value) in actor.variables.iter().filter_map(|variable| Some((variable, variable.value?))) {
            let Ok(ty) = RankedTensorType::try_from(value.r#type()) else { continue };
            let (symbol, length) = (format!("{}.{}.value", actor.symbol, variable.name), dimension(ty));
            module.define_constant(&symbol, ty.element(), length, value);
            b.copy(self.address(b, bases, variable.name), b.address_of(&symbol), length * bytes(ty.element()));
        }
    }
}

fn dimension(ty: RankedTensorType) -> i64 {
    match ty.dim_size(0) {
        Ok(melior::ir::r#type::DimSize::Static(length)) => length as i64,
        _ => 0,
    }
}
