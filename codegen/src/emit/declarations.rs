//! The symbols that kernels share: strings, foreign functions and casts. Each is declared at its first use.

use std::{cell::RefCell, collections::BTreeMap};

use itertools::Itertools;
use melior::{
    dialect::llvm,
    ir::{Region, Type},
};
use raise_scop::{self as scop, MathFunction};

use super::gpu::Kernels;
use super::layout::{Layout, scalar_type};
use crate::builder::{Builder, Value, results, types};

#[derive(Default)]
pub(super) struct Declarations<'c> {
    symbols: RefCell<BTreeMap<String, Declaration<'c>>>,
    pub kernels: Kernels<'c>,
}

enum Declaration<'c> {
    String(String),
    Function { parameters: Vec<Type<'c>>, results: Vec<Type<'c>> },
    Foreign(Type<'c>),
    Mathematics { function: MathFunction, ty: scop::Type },
    MemrefAt(scop::Type),
}

/// Whether `function` has one right answer, so that LLVM may compute it in any way.
pub(super) fn is_exact(function: MathFunction) -> bool {
    matches!(function.name(), "sqrt" | "floor" | "ceil" | "trunc" | "rint" | "nearbyint" | "round" | "fma")
}

impl<'c> Declarations<'c> {
    /// The address of a C string. Its symbol is `role` and the words of the text, which any assembler can take.
    pub fn string(&self, b: Builder<'c>, role: &str, text: &str) -> Value<'c> {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).join("_");
        let mut name = format!("{role}.{words}");
        while matches!(self.symbols.borrow().get(&name), Some(Declaration::String(other)) if other != text) {
            name.push('_');
        }
        b.address_of(&self.declare(name, Declaration::String(text.into())))
    }

    /// Calls a function that is defined elsewhere.
    pub fn call(&self, b: Builder<'c>, name: &str, arguments: &[Value<'c>], results: &[Type<'c>]) -> Vec<Value<'c>> {
        let function = Declaration::Function { parameters: types(arguments), results: results.into() };
        b.call(&self.declare(name.into(), function), arguments, results)
    }

    /// Calls a C function through its address, since a program may declare one name with several types.
    pub fn call_foreign(
        &self,
        b: Builder<'c>,
        name: &str,
        arguments: &[Value<'c>],
        result: Option<Type<'c>>,
    ) -> Option<Value<'c>> {
        let ty = llvm::r#type::function(result.unwrap_or(llvm::r#type::void(b.context)), &types(arguments), false);
        self.symbols.borrow_mut().entry(name.into()).or_insert(Declaration::Foreign(ty));
        let call = b.op("llvm.call").segments(&[&[&[b.address_of(name)], arguments].concat(), &[]]);
        results(call.attribute("op_bundle_sizes", b.i32_array(&[])).results(result.as_slice()).build()).pop()
    }

    /// Calls the version of `function` for `ty` in the C mathematics library.
    pub fn call_mathematics(
        &self,
        b: Builder<'c>,
        function: MathFunction,
        ty: scop::Type,
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        let call = b.op("llvm.call").attribute("callee", b.symbol(&self.mathematics(function, ty)));
        call.segments(&[arguments, &[]]).attribute("op_bundle_sizes", b.i32_array(&[])).value(scalar_type(b, ty))
    }

    /// The address of a function of the mathematics library, which is null in a program that does not link it.
    pub fn address_of_mathematics(&self, b: Builder<'c>, function: MathFunction, ty: scop::Type) -> Value<'c> {
        b.address_of(&self.mathematics(function, ty))
    }

    /// The memref of the one element at `pointer`.
    pub fn memref_at(&self, b: Builder<'c>, pointer: Value<'c>, element: scop::Type) -> Value<'c> {
        let name = format!("raise.memref_at.{}", scalar_type(b, element));
        let name = self.declare(name, Declaration::MemrefAt(element));
        b.call(&name, &[pointer], &[Layout::scalar(element).memref_type(b)])[0]
    }

    pub fn append_to(self, b: Builder<'c>) {
        self.kernels.append_to(b);
        for (name, declaration) in self.symbols.into_inner() {
            match declaration {
                Declaration::String(text) => b.define_string(&name, &text),
                Declaration::Function { parameters, results } => _ = b.declare(&name, &parameters, &results),
                Declaration::Foreign(ty) => {
                    let attributes = [("sym_name", b.string(&name)), ("function_type", b.type_attribute(ty))];
                    b.op("llvm.func").attributes(&attributes).region(Region::new()).build();
                }
                Declaration::Mathematics { function, ty } => declare_mathematics(b, &name, function, ty),
                Declaration::MemrefAt(element) => define_memref_at(b, &name, element),
            }
        }
    }

    fn mathematics(&self, function: MathFunction, ty: scop::Type) -> String {
        self.declare(function.symbol(ty), Declaration::Mathematics { function, ty })
    }

    fn declare(&self, name: String, declaration: Declaration<'c>) -> String {
        self.symbols.borrow_mut().insert(name.clone(), declaration);
        name
    }
}

/// The reference is weak, because a program whose compiler inlined the call links without the library.
fn declare_mathematics(b: Builder, name: &str, function: MathFunction, ty: scop::Type) {
    let ty = scalar_type(b, ty);
    let mut attributes = vec![
        ("sym_name", b.string(name)),
        ("function_type", b.type_attribute(llvm::r#type::function(ty, &vec![ty; function.arity()], false))),
        ("linkage", b.parse_attribute("#llvm.linkage<extern_weak>")),
    ];
    if !is_exact(function) {
        // LLVM would turn `pow(2, x)` into `exp2(x)`, and the like, whose bits may differ.
        attributes.push(("passthrough", b.array(&[b.string("nobuiltin")])));
    }
    b.op("llvm.func").attributes(&attributes).region(Region::new()).build();
}

/// No operation makes a memref of a pointer, so this function writes out the descriptor that the memref lowers to.
fn define_memref_at(b: Builder, name: &str, element: scop::Type) {
    b.function(name, &[b.pointer_type()], &[b.private()], |b, pointer| {
        let ty = b.parse_type("!llvm.struct<(ptr, ptr, i64)>");
        let (allocated, aligned, offset) = (pointer[0], pointer[0], b.integer(b.integer_type(64), 0));
        let mut descriptor = b.op("llvm.mlir.poison").value(ty);
        for (field, position) in [allocated, aligned, offset].into_iter().zip(0..) {
            let insertion = b.op("llvm.insertvalue").operands(&[descriptor, field]);
            descriptor = insertion.attribute("position", b.i64_array(&[position])).value(ty);
        }
        vec![b.cast("builtin.unrealized_conversion_cast", descriptor, Layout::scalar(element).memref_type(b))]
    });
}
