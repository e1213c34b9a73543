//! What the plan's variables and arrays stand for in the function that is being built.

use std::{cell::RefCell, collections::HashMap};

use melior::ir::{BlockLike, Region, Type};
use raise_passes::plan::Storage;
use raise_scop::{self as scop, ArrayId, Expr, VarId};

use super::{
    Emitter,
    lanes::Vectors,
    layout::{Layout, scalar_type},
    names,
};
use crate::builder::{Builder, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Name {
    Array(ArrayId),
    Variable(VarId),
}

/// How an affine map may use a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// It is fixed for the whole function.
    Symbol,
    /// It is the counter of an affine loop.
    Dimension,
    /// Not at all.
    Opaque,
}

#[derive(Clone, Copy)]
struct Binding<'c> {
    value: Value<'c>,
    role: Role,
}

/// A function under construction. It gains a parameter for each name that it uses and does not bind.
pub(super) struct Function<'a, 'c> {
    pub emitter: Emitter<'a, 'c>,
    /// The end of the first block. An operation is inserted after its regions are built, so this is before them.
    top: Builder<'c>,
    bindings: RefCell<HashMap<Name, Binding<'c>>>,
    /// Sorted, like the first block's arguments.
    parameters: RefCell<Vec<Name>>,
    constants: RefCell<HashMap<String, Value<'c>>>,
    symbols: RefCell<HashMap<Expr, Value<'c>>>,
}

impl<'a, 'c> Function<'a, 'c> {
    pub fn new(emitter: Emitter<'a, 'c>, top: Builder<'c>) -> Self {
        let (bindings, parameters, constants, symbols) = Default::default();
        Self { emitter, top, bindings, parameters, constants, symbols }
    }

    /// The scope of the first block.
    pub fn scope(&'a self) -> Scope<'a, 'c> {
        Scope { b: self.top, function: self, known: HashMap::new(), eager: false, vectors: None }
    }

    /// See [`Builder::table`].
    pub fn table(&self, b: Builder<'c>, values: &[Value<'c>]) -> Value<'c> {
        b.table(self.top.block(), values)
    }

    pub fn parameters(&self) -> Vec<Name> {
        self.parameters.borrow().clone()
    }

    pub fn name(&self, name: Name) -> &'a str {
        match name {
            Name::Array(array) => &self.emitter.plan.arrays[array.0].name,
            Name::Variable(variable) => &self.emitter.plan.variables[variable.0].name,
        }
    }

    /// The type of a parameter.
    pub fn type_of(&self, name: Name) -> Type<'c> {
        match name {
            Name::Array(array) => {
                let array = &self.emitter.plan.arrays[array.0];
                let space =
                    if matches!(array.storage, Storage::Shared) { ", #gpu.address_space<workgroup>" } else { "" };
                Layout::of_parameter(array).memref_type_in(self.top, space)
            }
            Name::Variable(variable) => match self.emitter.plan.variables[variable.0].ty {
                scop::Type::INDEX => self.top.index_type(),
                ty => scalar_type(self.top, ty),
            },
        }
    }

    pub fn bind(&self, name: Name, value: Value<'c>, role: Role) {
        self.bindings.borrow_mut().insert(name, Binding { value, role });
    }

    /// Runs `action` with new copies of some local `arrays`, which are allocated at `b`.
    pub fn with_own_copies(&self, b: Builder<'c>, arrays: &[ArrayId], action: impl FnOnce()) {
        let take = |array: &ArrayId| self.bindings.borrow_mut().remove_entry(&Name::Array(*array));
        let outer: Vec<_> = arrays.iter().filter_map(take).collect();
        arrays.iter().for_each(|&array| self.bind(Name::Array(array), self.allocate(b, array), Role::Opaque));
        action();
        arrays.iter().for_each(|array| _ = take(array));
        self.bindings.borrow_mut().extend(outer);
    }

    pub fn role(&self, variable: VarId) -> Role {
        self.bindings.borrow().get(&Name::Variable(variable)).map_or(Role::Symbol, |binding| binding.role)
    }

    pub fn lookup(&self, name: Name) -> Value<'c> {
        if let Some(binding) = self.bindings.borrow().get(&name) {
            return binding.value;
        }
        let value = match name {
            Name::Array(array) if matches!(self.emitter.plan.arrays[array.0].storage, Storage::Local) => {
                self.allocate(self.top, array)
            }
            // A kernel's shared arrays follow its parameters.
            Name::Array(array) if matches!(self.emitter.plan.arrays[array.0].storage, Storage::Shared) => {
                self.top.block().add_argument(self.type_of(name), names::location(self.top, self.name(name)))
            }
            _ => {
                let mut parameters = self.parameters.borrow_mut();
                let position = parameters.partition_point(|&other| other < name);
                parameters.insert(position, name);
                let location = names::location(self.top, self.name(name));
                self.top.block().insert_argument(position, self.type_of(name), location)
            }
        };
        self.bind(name, value, Role::Symbol);
        value
    }

    /// Whether `array` is one value that the kernel owns.
    pub fn is_scalar(&self, array: ArrayId) -> bool {
        let array = &self.emitter.plan.arrays[array.0];
        matches!(array.storage, Storage::Local) && array.dimensions.is_empty()
    }

    fn allocate(&self, b: Builder<'c>, array: ArrayId) -> Value<'c> {
        let name = Name::Array(array);
        names::give(b, b.op("memref.alloca").segments(&[&[], &[]]).value(self.type_of(name)), self.name(name))
    }

    /// The function's one copy of the constant that MLIR writes as `literal`.
    pub fn constant(&self, literal: impl std::fmt::Display, ty: Type<'c>) -> Value<'c> {
        let mut constants = self.constants.borrow_mut();
        *constants
            .entry(format!("{literal} : {ty}"))
            .or_insert_with_key(|text| self.top.at_start(self.top.block()).constant(ty, self.top.parse_attribute(text)))
    }

    /// An index that is the same throughout the function, computed outside every loop so that it is an affine symbol.
    pub fn symbol(&'a self, invariant: &Expr) -> Value<'c> {
        if let Some(&value) = self.symbols.borrow().get(invariant) {
            return value;
        }
        let value = self.scope().computed_index(invariant);
        self.symbols.borrow_mut().insert(invariant.clone(), value);
        value
    }
}

/// A place in a function, with the values that are at hand there. One never outlives a store.
#[derive(Clone)]
pub(super) struct Scope<'a, 'c> {
    pub b: Builder<'c>,
    pub function: &'a Function<'a, 'c>,
    pub known: HashMap<Expr, Value<'c>>,
    /// Whether both arms of every selection are safe to evaluate.
    pub eager: bool,
    /// Present inside vector code.
    pub vectors: Option<Vectors<'c>>,
}

impl<'c> Scope<'_, 'c> {
    /// The scope of a block that this one dominates.
    pub fn at(&self, b: Builder<'c>) -> Self {
        Self { b, ..self.clone() }
    }

    /// A region whose arguments are `variables`, and the scope of its one block. A repeated variable means the first.
    pub fn region(&self, variables: &[(VarId, Type<'c>)], role: Role) -> (Region<'c>, Self) {
        let (region, inside, _) = self.b.region(&[]);
        for (position, &(variable, ty)) in variables.iter().enumerate() {
            let name = Name::Variable(variable);
            let argument = inside.block().add_argument(ty, names::location(inside, self.function.name(name)));
            if variables[..position].iter().all(|(earlier, _)| *earlier != variable) {
                self.function.bind(name, argument, role);
            }
        }
        (region, self.at(inside))
    }
}
